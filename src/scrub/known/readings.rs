//! What the common loaders make of a dotenv value: npm's, Python's, Ruby's and PHP's, Compose, and a shell.

use zeroize::Zeroizing;

/// The other values that `written`, which is without its quotes, may stand for. Some may repeat it.
pub fn of(written: &str) -> Vec<Zeroizing<String>> {
    let mut readings = Vec::new();
    // `${NAME:-value}` is the value, unless the variable is set.
    let reference = written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    let default = reference.and_then(|inner| inner.split_once(['-', '=']).filter(|(name, _)| !name.contains('}')));
    readings.extend(default.map(|(_, value)| value.trim_matches(['"', '\'']).to_owned()));
    if written.contains('\\') {
        let mut characters = written.chars();
        let mut unescaped = String::with_capacity(written.len());
        while let Some(character) = characters.next() {
            unescaped.push(if character == '\\' { characters.next().unwrap_or(character) } else { character });
        }
        // Most loaders undo only some escapes, and a shell outside quotes undoes all.
        let partly = written.replace(r"\$", "$").replace(r#"\""#, "\"").replace(r"\'", "'").replace(r"\\", r"\");
        readings.extend([unescaped, written.replace(r"\$", "$"), partly]);
    }
    if written.contains("$$") {
        readings.push(written.replace("$$", "$"));
    }
    // A shell writes `it's` as `'it'\''s'`.
    if written.contains(r"'\''") {
        readings.push(written.replace(r"'\''", "'"));
    }
    readings.into_iter().map(Zeroizing::new).collect()
}

/// The assignments on a line that a shell reads as several, such as `export A=1 B=2`.
pub fn assignments(line: &str) -> Vec<(&str, &str)> {
    let (mut rest, mut pairs) = (line.strip_prefix("export ").unwrap_or(line), Vec::new());
    while let Some((name, after)) = rest.trim_start_matches([' ', ';']).trim_start_matches("export ").split_once('=')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        let quoted = after.strip_prefix(['"', '\'']).and_then(|inner| inner.split_once(&after[..1]));
        let value;
        (value, rest) = quoted.or_else(|| after.split_once([' ', ';'])).unwrap_or((after, ""));
        pairs.push((name, value));
    }
    if pairs.len() > 1 { pairs } else { Vec::new() }
}
