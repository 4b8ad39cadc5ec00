//! Decides whether a file with a sensitive name, such as `.npmrc` or `chain.pem`, holds no secret after all, and
//! whether a dotenv file's variable names can be listed. In doubt, the answer is no.

use super::dotenv;
use super::known::{Learned, is_commonplace, is_generated};
use super::named::{self, Label, is_placeholder};
use crate::text::names::{is_among, words};
use once_cell::sync::Lazy;
use regex::Regex;

/// Words with which a file's name says that it is a template.
const TEMPLATE: &str = "example examples sample template tmpl tpl dist";
/// Extensions of code. Those that also name a country or a stage, as in `.env.pl`, are left out.
const SOURCE: &str = "ts tsx mts cts js mjs cjs py rb go php";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static PUBLIC_BLOCK: Lazy<Regex> = Lazy::new(|| {
    let title = "((TRUSTED |NEW )?CERTIFICATE( REQUEST)?|(RSA |PGP )?PUBLIC KEY( BLOCK)?|X509 CRL|(DH|EC) PARAMETERS)";
    pattern(&format!(r"-----BEGIN {title}-----\s+(Version: .*\s)?[A-Za-z0-9+/=\s]+-----END {title}-----"))
});
/// What OpenSSL and the makers of bundles write between certificates: comments, names and underlined titles.
static BLOCK_LABEL: Lazy<Regex> = Lazy::new(|| pattern(r"(?m)^(#.*|(subject|issuer) ?=.*|.*\n=+\r?$)"));
/// A name, and the value that is assigned to it with its opening quote.
static ASSIGNMENT: Lazy<Regex> = Lazy::new(|| pattern(r#"([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*["'`]?([^\s,;"'`]*)"#));
/// A string in code, and whether it names a module.
static LITERAL: Lazy<Regex> =
    Lazy::new(|| pattern(r#"(\b(?:from|import|require)[ (]+|types=)?(?:"([^"\n]*)"|'([^'\n]*)'|`([^`]*)`)"#));
/// A statement that only shapes tables.
static SQL_SCHEMA: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)^(create|alter|drop)\s+(or\s+replace\s+|unique\s+|virtual\s+)?(table|index|type|view|sequence|trigger|extension|schema|policy)\b",
    )
});

/// Whether `text`, the content of the file `name`, is certificates alone, or is a registry's settings, a template or
/// code without anything that could be a secret.
pub fn holds_no_secret(name: &str, text: &str) -> bool {
    if text.contains("-----BEGIN ") {
        let rest = PUBLIC_BLOCK.replace_all(text, "");
        return BLOCK_LABEL.replace_all(&rest, "").trim().is_empty() && super::find(rest.as_bytes()).is_empty();
    }
    let name = name.to_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    let words = words(&name);
    // `example.com.env` is a site's own file, and `.env.dist.local` a machine's.
    let is_template = words.iter().any(|word| is_among(TEMPLATE, word))
        && !words.iter().any(|word| is_among("com org net local", word));
    let has_no_value = |is_stand_in: fn(&str) -> bool| {
        Learned::of_file(&name, text).values.is_empty()
            && ASSIGNMENT.captures_iter(text).all(|found| !names_secret(&found[1]) || is_stand_in(&found[2]))
    };
    !has_secret(text)
        && match extension {
            "sql" => is_schema(text),
            // An empty value may go on in the next line, and `user:password@host` needs no name.
            "npmrc" | "pypirc" => has_no_value(is_reference_or_flag) && !text.lines().any(has_login),
            "pem" | "key" | "ppk" | "p8" | "p12" | "pfx" | "jks" | "keystore" | "kdbx" | "csv" | "txt" => false,
            _ if is_among(SOURCE, extension) => has_only_plain_strings(text),
            _ => is_template && !has_word_like_password(text) && has_no_value(is_stand_in),
        }
}

/// Whether every string in the code `text` is a module, a variable's name or a stock word.
fn has_only_plain_strings(text: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    // A file of assignments with no spaces in them is a dotenv file, whatever its name ends in.
    dotenv::parse(text).entries.iter().all(|entry| {
        !names_secret(&entry.key) || entry.value.contains(['.', '(', '[', ';', ',']) || is_stand_in(&entry.value)
    }) && text.lines().all(|line| {
        LITERAL.captures_iter(line).all(|found| {
            let string = found.iter().skip(2).flatten().next().map_or("", |it| it.as_str());
            let is_about_secret = || line.split(|c: char| !c.is_alphanumeric() && c != '_').any(names_secret);
            found.get(1).is_some() || is_variable(string) || is_commonplace(string.as_bytes()) && !is_about_secret()
        })
    }) && !has_word_like_password(text)
}

/// Whether the SQL `text` holds no rows and no password. A statement with a string in it must be about a table.
fn is_schema(text: &str) -> bool {
    let code: Vec<_> = text.lines().map(|line| line.split("--").next().unwrap_or_default()).collect();
    let names_in = |line: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(names_secret);
    let is_harmless = |statement: &str| match SQL_SCHEMA.is_match(statement.trim_start()) {
        true => {
            statement.split([',', '\n']).all(|column| !column.replace("''", "").contains('\'') || !names_in(column))
        }
        false => {
            !statement.contains(['\'', '"'])
                && !statement.split_whitespace().any(|it| is_among("values stdin identified", it))
        }
    };
    code.join("\n").split(';').all(is_harmless)
        && !has_word_like_password(&String::from_iter(
            text.lines().filter_map(|line| line.split_once("--")).map(|it| it.1),
        ))
}

fn has_login(line: &str) -> bool {
    let value = line.split_once('=').map_or(line, |(_, value)| value);
    value.split_once('@').is_some_and(|(user, _)| user.contains(':'))
}

/// Whether `text` has a word that mixes small letters and digits, as chosen passwords do.
fn has_word_like_password(text: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric()).any(|word| {
        let letters = word.trim_end_matches(|last: char| last.is_ascii_digit());
        word.len() >= 8
            && word.contains(|c: char| c.is_ascii_digit())
            && word.contains(char::is_lowercase)
            && !is_commonplace(letters.as_bytes())
    })
}

fn is_stand_in(value: &str) -> bool {
    value.is_empty()
        || is_reference_or_flag(value)
        || is_placeholder(value.as_bytes())
        || is_commonplace(value.as_bytes())
}

/// Whether printing each line of the dotenv `text` up to its `=` shows no secret, and each of `sought` is in a name.
pub fn has_only_names_before_values(text: &str, sought: &[String]) -> bool {
    let file = dotenv::parse(text);
    let mut assignments = file.entries.iter().peekable();
    let lines_are_plain = (1..).zip(text.lines()).all(|(number, line)| {
        let (shown, value) = line.split_once('=').map_or((line, None), |(name, value)| (name, Some(value)));
        match assignments.next_if(|entry| entry.line == number) {
            Some(entry) => entry.last_line == number && value.is_some() && shown.trim_end().ends_with(&entry.key),
            None => {
                let is_comment = shown.trim_start().starts_with('#');
                line.trim().is_empty() || is_comment && !has_secret(shown) && !has_word_like_password(shown)
            }
        }
    });
    let is_name = |word: &String| {
        file.entries.iter().any(|entry| entry.key == *word || entry.key.split('_').any(|part| part == word))
    };
    // sed's `.*` stops at a byte that is not text, and would print the rest of the value.
    lines_are_plain && assignments.next().is_none() && sought.iter().all(is_name) && !text.contains('\u{fffd}')
}

fn has_secret(text: &str) -> bool {
    !super::find(text.as_bytes()).is_empty() || text.split_whitespace().any(|word| is_generated(word.as_bytes()))
}

fn names_secret(name: &str) -> bool {
    named::label(name.as_bytes()).is_some_and(|label| label <= Label::Hint)
}

fn is_reference_or_flag(value: &str) -> bool {
    value.starts_with("${") && value.ends_with('}') && !value.contains(':') || is_among("true false", value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random;

    #[test]
    fn a_file_is_harmless_only_if_its_kind_and_its_content_are() {
        let block = |title| format!("-----BEGIN {title}-----\r\n{}\r\n-----END {title}-----\r\n", random(64, 1));
        let (certificate, key) = (block("CERTIFICATE"), block(concat!("PRIVATE", " KEY")));
        for (name, text, expected) in [
            ("chain.pem", format!("# Issuer: Acme\n{certificate}\nsubject=CN = a\n{certificate}"), true),
            ("site.pem", format!("{certificate}{key}"), false),
            ("site.pem", format!("{certificate}hunter2"), false),
            ("site.pem", certificate.replace("-----END", ""), false),
            ("example.key", "hunter2".into(), false),
            (".npmrc", "always-auth=true\n//r.test/:_authToken=${NPM_TOKEN}\nregistry=https://r.test/".into(), true),
            (".npmrc", "//r.test/:_authToken=abc1".into(), false),
            (".npmrc", "_auth=dTpw".into(), false),
            (".npmrc", "; _password=aHVudGVy".into(), false),
            (".npmrc", "registry=https://me:heron7@r.test/".into(), false),
            ("example.env", "PORT=80\nAPI_KEY=your-key-here\nDB_PASSWORD=".into(), true),
            ("example.env", "DB_PASSWORD=heron7".into(), false),
            ("sample.env", format!("VENDOR={}", random(24, 2)), false),
            ("prod.env", "PORT=80".into(), false),
            (".env.d.ts", "declare const API_TOKEN: Token\nconst password = process.env.PASSWORD".into(), true),
            (".env.js", "export default { password: 'heron' }".into(), false),
            ("add_credentials.sql", "create table credentials (password text not null);".into(), true),
            ("seed_credentials.sql", "INSERT INTO credentials\nVALUES ('ann', 'heron');".into(), false),
            (
                "add_credentials.sql",
                "-- Logins\nCREATE TABLE \"a\" (\n\"password\" text,\nkind text default 'a');".into(),
                true,
            ),
            ("credentials.sql", "SET PASSWORD FOR 'app'@'%' = 'heron';".into(), false),
            ("credentials.sql", "CREATE ROLE app PASSWORD E'heron';".into(), false),
            ("credentials.sql", "create table a (password text default 'heron');".into(), false),
            (
                ".env.ts",
                "import { z } from 'zod'\nexport const MODE = z.enum(['development', 'production'])".into(),
                true,
            ),
            (".env.ts", "export const DB_PASSWORD: string = 'sunflower'".into(), false),
            (".env.rb", "ENV['DB_PASSWORD'] ||= 'heron'".into(), false),
            (".env.py", "DB_PASSWORD=heron".into(), false),
            (".npmrc", "@acme:registry=https://r.test/\nproxy=ann:heron@proxy.test".into(), false),
            (".pypirc", "password =\n  heron".into(), false),
            ("example.com.env", "ADMIN=ann/heron".into(), false),
            ("example.env", "ADMIN=heronLake7".into(), false),
            ("cacert.pem", format!("Acme Root CA\r\n============\r\n{certificate}"), true),
            ("credentials.json", "{}".into(), false),
        ] {
            assert_eq!(holds_no_secret(name, &text), expected, "{name}: {text}");
        }
    }

    #[test]
    fn names_are_listed_only_if_no_other_line_holds_a_secret() {
        let lists = |text: &str| has_only_names_before_values(text, &[]);
        assert!(lists(
            "# By create-t3-app, for Postgres16: https://a.test/v2\r\n\r\nexport A=1\r\nB = \"x\\ny\"\r\n# C=old"
        ));
        for text in ["A=\"x\ny=z\"", "A=\"x\n# y\"", "heron", "A: b=c", "# the old one: Heron2031", "A=\u{fffd}b"] {
            assert!(!lists(text), "{text}");
        }
        let seeks = |word: &str| has_only_names_before_values("DB_PORT=heron", &[word.into()]);
        assert_eq!(["DB_PORT", "PORT", "heron", "POR"].map(seeks), [true, true, false, false]);
    }
}
