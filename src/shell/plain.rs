//! Reads lines that are plain enough to be given a secret: nothing in them could print it in pieces or keep it.
//!
//! A plain line is remote commands with literal words, besides `cd`, `echo` and filters that only lay output out.

use super::programs::Invocation;
use super::remote::is_url;
use super::roles::{Role, Trait};
use super::syntax::{self, Join, Kind, Part, Redirect, Word};
use super::value::Value;
use crate::text::names::is_among;
use once_cell::sync::Lazy;
use regex::Regex;
use std::ops::Range;

/// For each HTTP client, the options that neither show its request nor send it anywhere but to its URL.
const HTTP_CLIENTS: [(&str, &str); 3] = [
    (
        "curl",
        "-s -S -f -i -I -L -k -G -g -X -H -d -u -b -o -O -m -A -F -T -w -N -4 -D -c --silent --show-error --fail \
         --fail-with-body --include --head --location --insecure --get --globoff --request --header --data --data-raw \
         --data-binary --data-urlencode --json --form --form-string --user --cookie --oauth2-bearer --output \
         --remote-name --max-time --connect-timeout --retry --retry-delay --user-agent --upload-file --write-out \
         --compressed --no-buffer --no-progress-meter --url --dump-header --cookie-jar",
    ),
    (
        "wget",
        "-q -O -T -t --quiet --output-document --header --post-data --body-data --method --user --password --timeout",
    ),
    ("http https xh xhs", "-a -A -b -f -j -o --auth --auth-type --body --form --json --output --ignore-stdin"),
];

/// Commands that lay out what is piped into them, and cannot cut up or recode a value that a server repeats.
static LAYOUT: Lazy<Regex> = Lazy::new(|| {
    let jq = r"jq( -[rcSM]+)*( \.[\w.\[\]]*( ?\| ?(\.[\w.\[\]]*|length|keys))*)?";
    Regex::new(&format!(r"^({jq}|(head|tail)( -n)?( -?[0-9]+)?|cat|wc( -[lc])?|python3? -m json\.tool)$"))
        .expect("the pattern is valid")
});

/// One word of a remote command that holds a marker.
pub struct PlainUse {
    /// The program, with its subcommands.
    pub program: String,
    /// The option that the word is the value of, if any.
    pub option: String,
    /// The word, without its quotes or an option that is joined to it.
    pub word: String,
    /// Whether the program is an HTTP client.
    pub is_http: bool,
}

/// The word around each `marker` in `source`, in order; `None` unless the line is plain and all are in remote commands.
pub fn uses(source: &str, marker: &str) -> Option<Vec<PlainUse>> {
    let mut uses = Vec::new();
    for (join, words) in commands(source)? {
        let (program, arguments) = words.split_first()?;
        if join == Join::Pipe {
            if !LAYOUT.is_match(&words.join(" ")) {
                return None;
            }
        } else if !is_among("cd echo sleep true", program) {
            let call = Invocation::new(program, &Vec::from_iter(arguments.iter().map(Value::new)));
            let is_http = is_safe_client(&call, arguments)?;
            for pair in words.windows(2).filter(|pair| pair[1].contains(marker)) {
                let (option, word) = match pair[1].split_once('=') {
                    Some((option, word)) if option.starts_with("--") => (option, word),
                    _ if pair[1].starts_with('-') => pair[1].split_at_checked(2)?,
                    _ => (if pair[0].starts_with('-') && !pair[0].contains('=') { &*pair[0] } else { "" }, &*pair[1]),
                };
                if !is_only_sent(&call, (option, word), marker, is_http) {
                    return None;
                }
                let used = || PlainUse {
                    program: call.name.replace('/', " "),
                    option: option.into(),
                    word: word.into(),
                    is_http,
                };
                uses.extend(word.matches(marker).map(|_| used()));
            }
        }
    }
    (uses.len() == source.matches(marker).count()).then_some(uses)
}

/// Whether `call` is an HTTP client rather than some other remote program; `None` if it is neither, or is told to show
/// what it sends.
fn is_safe_client(call: &Invocation, arguments: &[String]) -> Option<bool> {
    let Some((_, safe)) = HTTP_CLIENTS.iter().find(|(names, _)| is_among(names, &call.name)) else {
        return (call.is(Trait::Remote) || call.takes(Role::Host)).then_some(false);
    };
    // Each `%{…}` of curl's `-w` prints a fact about the transfer, and some of those hold the request.
    let prints_request = |word: &String| {
        let mut facts = word.split("%{").skip(1);
        word.contains("%output{")
            || facts.any(|fact| !["http_code", "response_code", "time_", "size_"].iter().any(|it| fact.starts_with(it)))
    };
    // An unknown variable at the start of a word could be any option, and so could the file behind `-w @file`.
    let is_unknown = |word: &String| word.starts_with("${") && !word.contains('/');
    let is_hidden = call.all(&[Role::Text, Role::Format]).any(|word| word.text.starts_with('@'));
    let has_safe_options = call.options().all(|option| safe.split_whitespace().any(|listed| listed == option));
    (has_safe_options && !is_hidden && !arguments.iter().any(|word| prints_request(word) || is_unknown(word)))
        .then_some(true)
}

/// Whether `call` does nothing with the `marker` in `word` but send it.
fn is_only_sent(call: &Invocation, (option, word): (&str, &str), marker: &str, is_http: bool) -> bool {
    let has_role = |roles| call.all(roles).any(|value| value.text == word);
    if is_http {
        // `curl -O`, and `wget` without `-O`, name the saved file after its URL.
        let names_file = match &*call.name {
            "wget" => call.all(&[Role::Write]).next().is_none(),
            _ => call.has_flag("-O") || call.has_flag("--remote-name"),
        };
        let in_name = if call.name == "wget" { word } else { word.split('?').next().unwrap_or(word) };
        let is_printed = option == "--write-out" || !option.starts_with("--") && option.ends_with('w');
        let is_in_file_name = names_file && has_role(&[Role::Url]) && in_name.contains(marker);
        return !is_printed && !is_in_file_name;
    }
    // Amid other text the marker may be in code that the program runs here, as in `mysql -e "system …"`.
    match call.is(Trait::Shell) {
        true => has_role(&[Role::Away]) && !call.all(&[Role::Text, Role::Load]).any(|it| it.text.contains(marker)),
        false => {
            word == marker && !has_role(&[Role::Load]) || is_url(word) && !word.contains(' ') || has_role(&[Role::Body])
        }
    }
}

/// `value` as it must be written at `place` in the plain line `source`, so that the shell takes it as it is.
pub fn quoted_at(source: &str, place: Range<usize>, value: &str) -> Option<String> {
    const MARK: &str = "%value%";
    /// Only the right way to quote gets this through unchanged.
    const PROBE: &str = "a b'c\"d$e";
    let words_with = |written: &str| {
        let commands = commands(&[&source[..place.start], written, &source[place.end..]].concat())?;
        Some(Vec::from_iter(commands.into_iter().flat_map(|(_, words)| words)))
    };
    let marked = words_with(MARK)?;
    let reads_as = |written: &str, text: &str| {
        words_with(written)
            .is_some_and(|words| words.into_iter().eq(marked.iter().map(|word| word.replace(MARK, text))))
    };
    if is_inert(value) && reads_as(value, value) {
        return Some(value.into());
    }
    // Outside quotes, inside single ones, and inside double ones.
    let quote = |text: &str, (open, close): (&str, &str)| [open, &text.replace('\'', r"'\''"), close].concat();
    let around = [("'", "'"), ("", ""), ("\"'", "'\"")].into_iter().find(|&it| reads_as(&quote(PROBE, it), PROBE))?;
    Some(quote(value, around)).filter(|written| reads_as(written, value))
}

/// Whether `value` means only itself in a shell, in SQL and in code, with or without quotes around it.
pub fn is_inert(value: &str) -> bool {
    !value.starts_with(['-', '@', '=']) && value.chars().all(|c| c.is_ascii_alphanumeric() || "._+/=:@%,-".contains(c))
}

/// The words of each command; `None` if `source` has anything but simple commands of literal words.
fn commands(source: &str) -> Option<Vec<(Join, Vec<String>)>> {
    let mut commands = Vec::new();
    for (join, stage) in syntax::parse(source, 0)?.stages {
        let Kind::Simple(words) = &stage.kind else { return None };
        // An error message may quote the request, so only the answer may go into a file.
        let is_to_file = |redirect: &Redirect| match redirect {
            Redirect::To(word) | Redirect::Append(word) | Redirect::Aside(word)
                if literal(word).is_some_and(|it| it == "/dev/null") =>
            {
                true
            }
            Redirect::To(word) | Redirect::Append(word) => {
                !source.contains(">&")
                    && !source.contains("&>")
                    && literal(word).is_some_and(|file| !file.starts_with('$') && !file.starts_with("/dev/"))
            }
            _ => false,
        };
        // An assignment before a command, or a path to it, could make it another program or send it elsewhere.
        let words: Vec<_> = words.iter().map(literal).collect::<Option<_>>()?;
        if words.first().is_some_and(|program| program.contains(['=', '/', '$']))
            || !stage.redirects.iter().all(is_to_file)
        {
            return None;
        }
        commands.extend((!words.is_empty()).then_some((join, words)));
    }
    Some(commands)
}

fn literal(word: &Word) -> Option<String> {
    let text = |part: &Part| match part {
        // Braces make several words of one.
        Part::Bare(text) => (!text.contains('{')).then(|| text.clone()),
        Part::Quoted(text) => Some(text.clone()),
        Part::Variable { name, operator: "", is_quoted: true, .. } => Some(format!("${{{name}}}")),
        _ => None,
    };
    word.iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_cannot_show_or_keep_the_value_is_plain() {
        let plain = r#"curl -sS -H "Authorization: Bearer §" a.test|cd app && curl -u me:§ a.test ¦ jq -r .items[0].id; echo|
            curl -o q3.pdf -w '%{http_code}' 'a.test/?t=§' 2>/dev/null|gh secret set A --body §|mysql -h db -p§|
            psql postgres://me:§@db/app|wget -O f a.test/§|ssh a.test login §|curl -D - -H"A: §" a.test ¦¦ true"#;
        let other = r#"echo §|T=§; curl -H "A: $T" a.test|curl -v -H 'A: §' a.test|curl --trace log -d § a.test|
            curl -sw § a.test|curl -w '%{url}' a.test/§|curl -x b.test -d § a.test|curl -K more -d § a.test|
            curl -d § a.test ¦ rev|curl -d § a.test ¦ jq explode|curl -d § a.test ¦ head -c 5|set -x; curl -d § a.test|
            ./curl -d § a.test|http_proxy=b.test curl -d § a.test|curl -d "$(echo §)" a.test|curl $more -d § a.test|
            curl() { rev; }; curl -d § a.test|mytool --host a.test §|curl a.test # §|curl -d § a.test > /dev/tcp/b/1|
            curl -d § a.test {-v,}|node run.js https://a.test §|wget a.test/?t=§|curl -O a.test/§|curl -w @f a.test/§|
            curl a.test/§ 2>log|curl a.test/§ >log 2>&1|ssh -o "ProxyCommand=echo §" a.test|ssh -E § a.test|
            mysql -h db -e "system echo §"|gh api user --jq '"§"'"#;
        for (lines, expected) in [(plain, true), (other, false)] {
            for line in lines.split('|').map(|line| line.trim().replace('¦', "|")) {
                assert_eq!(uses(&line, "§").is_some(), expected, "{line}");
            }
        }
    }

    #[cfg(unix)]
    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(48))]

        #[test]
        fn bash_reads_a_quoted_value_as_it_is(value in r#"[a-c'"$`\\ *!;&(){}#~é-]{1,12}"#, quote in r#"['"]?"#) {
            let line = format!("printf %s {quote}x=§{quote}");
            let at = line.find('§').unwrap();
            let line = line.replace('§', &quoted_at(&line, at..at + '§'.len_utf8(), &value).unwrap());
            let printed = std::process::Command::new("bash").args(["-c", &line]).env_clear().output().unwrap().stdout;
            proptest::prop_assert_eq!(String::from_utf8(printed).unwrap(), format!("x={value}"));
        }
    }
}
