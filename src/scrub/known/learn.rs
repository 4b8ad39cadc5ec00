//! Extracts the secrets from a protected file or a variable, and ignores the ordinary settings.

use super::readings;
use super::worth::{LONG, is_secret};
use crate::decode::base64;
use crate::json::Json;
use crate::scrub;
use crate::scrub::dotenv;
use crate::scrub::known::{SHORTEST, Value, is_generated};
use crate::scrub::named::{Label, label};
use crate::text::names::{is_among, words};
use crate::text::unescape;
use zeroize::Zeroizing;

const MAX_NAME: usize = 64;
/// A shorter segment of a path is taken for a name or an id.
const MIN_PATH_KEY: usize = 20;
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Words that make a name's value public, unless the name also says that it is secret.
const PUBLIC: &str = "public publishable anon pub cert certificate ca";
/// Final words of names such as `TENANT_ID`, whose values look generated but are not secret.
const IDENTIFYING: &str = "id ids uuid guid sid arn host hostname domain endpoint region model deployment bucket name \
    user username email project account org tenant version sha commit revision hash digest checksum fingerprint tag \
    image address path dir file database db queue topic channel etag lineage";

/// The secrets found so far.
#[derive(Default)]
pub struct Learned {
    /// Each secret, in the order found.
    pub values: Vec<Value>,
    /// Whether a generated-looking value is a secret whatever its name, as it is in a protected file.
    accepts_any_name: bool,
}

impl Learned {
    /// The secrets in the protected file `name`, whatever its format.
    pub fn of_file(name: &str, text: &str) -> Self {
        // Terraform's state is mostly ids.
        let mut learned = Self { values: Vec::new(), accepts_any_name: !name.contains(".tfstate") };
        match Json::parse(text) {
            Ok(json @ (Json::Map(_) | Json::List(_))) => {
                json.each_string("", &mut |key, text| learned.setting(key, &text.value));
            }
            _ => {
                learned.keys(text);
                for entry in dotenv::parse(text).entries {
                    learned.setting(&entry.key, &entry.value);
                    readings::of(&entry.value).iter().for_each(|reading| learned.setting(&entry.key, reading));
                }
                learned.lines(name, text);
                learned.shapes(text);
            }
        }
        learned
    }

    /// The secrets in a file of settings that may be read, such as a Compose file: those that masking finds in it.
    pub fn of_settings(text: &str) -> Self {
        let mut learned = Self::default();
        learned.shapes(text);
        learned
    }

    /// Learns the secrets in `value`, which belongs to the variable, header or JSON member `name`.
    pub fn setting(&mut self, name: &str, value: &str) {
        let first = self.values.len();
        self.unnamed_setting(name, value);
        // What stands before an `=` in a file of any format may be part of a secret itself.
        let is_name =
            || name.len() <= MAX_NAME && !is_generated(name.as_bytes()) && scrub::find(name.as_bytes()).is_empty();
        if self.values.len() > first && is_name() {
            for value in &mut self.values[first..] {
                value.name = name.into();
            }
        }
    }

    fn unnamed_setting(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if value.len() < SHORTEST {
            return;
        } else if value.contains("-----BEGIN ") {
            return self.keys(value);
        } else if value.contains("://") {
            return value.split([' ', '\n']).for_each(|url| self.url(name, url));
        }
        let (label, words) = (label(name.as_bytes()).filter(|&label| label != Label::Cursor), words(name));
        let is_public = words.iter().any(|word| is_among(PUBLIC, word))
            && !words.iter().any(|word| is_among("secret private password pass passphrase", word));
        if is_public || value.starts_with("pk_") || value.starts_with("ssh-") {
            return;
        }
        // A connection string or a document holds its secrets among ordinary settings.
        if value.starts_with(['{', '[']) && value.contains('"') || value.contains(';') && value.matches('=').count() > 1
        {
            self.parts(value);
            if label.is_none() || value.contains([' ', '"']) {
                return;
            }
        }
        if label.is_some() || self.accepts_any_name && !words.last().is_some_and(|word| is_among(IDENTIFYING, word)) {
            let credential = value.split_once(' ').filter(|(scheme, _)| is_among("bearer basic token bot", scheme));
            self.candidate(label, credential.map_or(value, |(_, credential)| credential));
        }
    }

    fn candidate(&mut self, label: Option<Label>, value: &str) {
        if !is_secret(label, value) {
            return;
        }
        // Docker keeps `user:password` in base64, and Kubernetes whole keys.
        if base64::DIGITS.skip(value.as_bytes(), 0) == value.trim_end_matches('=').len() {
            let bytes = Zeroizing::new(base64::decode(value.trim_end_matches('=').as_bytes()));
            match str::from_utf8(&bytes) {
                Ok(text) if text.contains("-----BEGIN ") => return self.keys(text),
                Ok(text) if !text.trim_end().contains(char::is_control) => {
                    self.candidate(label, text.split_once(':').map_or(text, |(_, password)| password).trim_end());
                }
                _ => {}
            }
        }
        self.values.push(Value::new(value));
    }

    /// Learns from the members of a JSON document, or from a connection string: `Server=db;Password=…`.
    fn parts(&mut self, text: &str) {
        let accepts_any_name = std::mem::take(&mut self.accepts_any_name);
        match Json::parse(text) {
            Ok(json) => json.each_string("", &mut |key, text| self.setting(key, &text.value)),
            Err(_) if text.starts_with(['{', '[']) => {}
            Err(_) => text
                .split(';')
                .filter_map(|pair| pair.split_once('='))
                .for_each(|(key, value)| self.setting(key.trim(), value.trim_matches(QUOTES))),
        }
        self.accepts_any_name = accepts_any_name;
        self.shapes(text);
    }

    /// Learns a percent-encoded part of a URL, both as written and decoded.
    fn escaped(&mut self, label: Option<Label>, written: &str) {
        let plain = Zeroizing::new(percent_encoding::percent_decode_str(written).decode_utf8_lossy().into_owned());
        if is_secret(label, &plain) {
            self.values.push(Value::new(written));
            self.candidate(label, &plain);
        }
    }

    fn url(&mut self, name: &str, url: &str) {
        let Some((_, rest)) = url.split_once("://") else { return };
        // People leave `/`, `#` and `@` in passwords unescaped, which a URL parser refuses.
        let is_port = |after: &str| after.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok());
        let login = rest.rsplit_once('@').filter(|(login, _)| {
            login.split_once(':').map_or(!login.contains('/'), |(user, after)| {
                !(user.contains('/') || after.contains('/') && is_port(after))
            })
        });
        if let Some((login, _)) = login {
            let (label, secret) =
                login.split_once(':').map_or((None, login), |(_, password)| (Some(Label::Password), password));
            self.escaped(label, secret);
        }
        let place = login.map_or(rest, |(_, place)| place);
        let (path, query) = place.split_once(['?', ';']).unwrap_or((place, ""));
        for (key, value) in query.split(['&', ';']).filter_map(|pair| pair.split_once('=')) {
            if let Some(label) = label(key.as_bytes()).or((key == "sig").then_some(Label::Secret)) {
                self.escaped(Some(label), value);
            }
        }
        // The last segment of a webhook's URL is its password.
        let may_end_in_secret =
            label(name.as_bytes()).is_some() || [name, path].iter().any(|text| text.to_lowercase().contains("hook"));
        // Some MCP servers have the user's key as a segment, as in `/s/KEY/mcp`. A UUID there names a tenant.
        if name == "MCP_SERVER_URL" {
            let is_key = |segment: &&str| segment.len() >= MIN_PATH_KEY && segment.matches('-').count() != 4;
            path.split('/').skip(1).filter(is_key).for_each(|segment| self.candidate(None, segment));
        }
        if may_end_in_secret && let Some(last) = path.split('/').skip(1).last() {
            self.candidate(None, last);
        }
    }

    /// Learns the bodies of the private keys in `text`, whose line breaks may be a literal `\n` or a space.
    fn keys(&mut self, text: &str) {
        for block in text.split("-----BEGIN ").skip(1) {
            let mut parts = block.split("-----");
            let Some(body) = parts.next().filter(|title| title.contains("PRIVATE KEY")).and(parts.next()) else {
                continue;
            };
            let body = Zeroizing::new(unescape(body.as_bytes()).map_or_else(|| body.into(), |view| view.bytes));
            let lines = body.split(|&byte| byte == b'\n').filter(|line| !line.contains(&b':'));
            let mut digits = Zeroizing::new(String::with_capacity(body.len()));
            digits.extend(lines.flatten().filter(|&&byte| base64::DIGITS.has(byte)).map(|&byte| char::from(byte)));
            self.values.extend((digits.len() >= 2 * LONG).then(|| Value::key(&digits)));
        }
    }

    /// Learns from line formats: INI, TOML, YAML, netrc, pgpass, CSV, bare tokens, and commented-out assignments.
    fn lines(&mut self, file: &str, text: &str) {
        let mut is_fenced = false;
        for line in text.lines().map(|line| line.trim().trim_start_matches(['#', ';', ' '])) {
            is_fenced = (is_fenced || line.contains("-----BEGIN ")) && !line.contains("-----END ");
            if is_fenced || line.contains("-----END ") {
                continue;
            }
            for (name, value) in readings::assignments(line) {
                self.setting(name, value);
            }
            let pair = line.trim_end_matches('=').find('=').into_iter().chain(line.find(": ")).min();
            if file.contains("netrc") {
                let tokens: Vec<&str> = line.split_whitespace().collect();
                let passwords = tokens.windows(2).filter(|pair| pair[0] == "password");
                passwords.for_each(|pair| self.setting("password", pair[1].trim_matches(QUOTES)));
            } else if file.contains("pgpass") {
                self.setting("password", line.splitn(5, ':').nth(4).unwrap_or_default());
            } else if let Some(at) = pair.filter(|&at| !line[..at].contains("://")) {
                let value = line[at + 1..].trim();
                let quoted = value.strip_prefix(QUOTES).and_then(|rest| rest.split(&value[..1]).next());
                let name = line[..at].trim().trim_matches(QUOTES).rsplit([' ', ':']).next().unwrap_or_default();
                let name = if line[..at].to_lowercase().contains("public") { "public" } else { name };
                self.setting(name, quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or(value)));
            } else if !line.contains(' ') && !line.starts_with(['[', '<']) {
                line.split(',').for_each(|token| self.setting("", token.trim_matches(QUOTES)));
            }
        }
    }

    /// Learns what [`scrub::find`] reports, so that those values are later masked even without a name beside them.
    fn shapes(&mut self, text: &str) {
        for finding in scrub::find(text.as_bytes()) {
            let before = text.get(..finding.range.start).and_then(|before| before.rsplit('\n').next());
            let is_public = before.is_some_and(|before| before.len() < 80 && before.to_lowercase().contains("public"));
            // `SECRET_BACKEND` labels a secret only if its value looks like one.
            let name = before
                .unwrap_or_default()
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .find(|word| !word.is_empty());
            let label = name.filter(|_| finding.is_generic()).and_then(|name| label(name.as_bytes()));
            match text.get(finding.range) {
                Some(key) if key.contains("-----") => self.keys(key),
                Some(value) if !is_public && finding.kind != "private-key" && !value.contains("://") => {
                    self.candidate(label.or(Some(Label::Password)), value);
                    readings::of(value)
                        .iter()
                        .for_each(|reading| self.candidate(label.or(Some(Label::Password)), reading));
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random;
    use std::collections::BTreeSet;

    fn learned(file: &str, text: &str) -> BTreeSet<String> {
        Learned::of_file(file, text).values.iter().map(|value| String::from_utf8_lossy(value.expose()).into()).collect()
    }

    #[test]
    fn each_format_gives_its_secret_and_nothing_else() {
        let secret = random(24, 1);
        for (file, text) in [
            (".env", "PORT=3000\nexport ANYTHING='<T>' # note\r\n"),
            (".env", "# OLD_TOKEN=<T>\n"),
            (".env", "DATABASE_URL=postgres://app:<T>@db.internal:5432/app?sslmode=require"),
            (".env", "CACHE=redis://:<T>@cache"),
            (".env", "MAPS=https://maps.example.org/v1?region=eu&api_key=<T>"),
            (".env", "ALERTS=https://hooks.example.org/services/T01/B02/<T>"),
            (".env", "DB=\"Server=db.internal;User Id=app;Password=<T>;Encrypt=true\""),
            ("credentials", "[default]\nregion = eu-west-1\naws_secret_access_key = <T>\n"),
            ("credentials.json", r#"{"client_id":"7f3k2m9x1q8w5z0r4t6y","nested":[{"client_secret":"<T>"}]}"#),
            ("credentials.csv", "User name,Secret access key\napp,<T>\n"),
            ("hosts.yml", "github.com:\n  user: someone\n  oauth_token: <T>\n"),
            ("secrets.toml", "[db]\npassword = \"<T>\"\n"),
            (".npmrc", "registry=https://registry.example.org/\n//registry.example.org/:_authToken=<T>\n"),
            (".netrc", "machine example.org login someone password <T>\n"),
            (".pgpass", "db.internal:5433:app:app:<T>\n"),
            (".git-credentials", "https://someone:<T>@example.org\n"),
            (".vault-token", "<T>\n"),
        ] {
            assert_eq!(learned(file, &text.replace("<T>", &secret)), [secret.clone()].into(), "{text}");
        }
    }

    #[test]
    fn chosen_passwords_are_learned() {
        for password in [
            "Tr0ub4dor&3",
            "Heron2031!",
            "$uperHeron77",
            "correct horse battery staple",
            "p/w#x@9Lq",
            "/x7K2m4Q8w1+Z5",
            "Möwe-am-Deich",
            "серая цапля",
            "сераяЦапля",
            "苍鹭项目五月结束",
        ] {
            assert!(learned(".env", &format!("DB_PASSWORD='{password}'")).contains(password), "{password}");
        }
        for line in [
            "URL=mysql://app:grey%20heron%407@db/app",
            "URL=jdbc:mysql://db/app?user=app&password=grey%20heron%407",
            "DB='Server=db;User Id=app;Password=grey heron@7;'",
            r#"DB='{"host": "db", "password": "grey heron\u00407"}'"#,
        ] {
            assert!(learned(".env", line).contains("grey heron@7"), "{line}");
        }
    }

    #[test]
    fn settings_are_not_learned() {
        for line in [
            "NODE_ENV=production",
            "DB_PASSWORD=postgres",
            "DB_PASSWORD=password123",
            "DB_URL=postgres://postgres:postgres@localhost:5432/app_development",
            "JWT_SECRET=my-super-secret-jwt-key",
            "API_KEY=your-api-key-here",
            "API_KEY=${OTHER_API_KEY}",
            "AUTH=kerberos",
            "SECRET_BACKEND=aws-secrets-manager",
            "TOKEN_MODEL=text-embedding-3-small",
            "DB_PASSWORD=$MYSQL8PASSWORD",
            "DB_PASSWORD=••••••••••",
            "GREETING=欢迎光临我们的商店",
            "TOKEN_TTL=86400000",
            "LLM=claude-3-5-sonnet-20241022",
            "LLM=meta-llama/Meta-Llama-3.1-70B-Instruct",
            "UPSTREAM=c9x7k2m4q8w1z5.eu-west-1.rds.amazonaws.com:5432",
            "SITE=https://d1x7k2m4q8w1z5.cloudfront.net:8443/@scope/x7k2m4q8w1z5r9t3y",
            "SENDER=no-reply@example.org",
            "TENANT=3f2b8c1e-7a4d-4e9b-b6c2-1d5f8a0e9c37",
            "GIT_COMMIT=3f2b8c1e7a4d4e9bb6c21d5f8a0e9c373f2b8c1e",
            "NEXT_PUBLIC_MAPS_KEY=x7K2m4Q8w1Z5r9T3y6U0",
            "GOOGLE_APPLICATION_CREDENTIALS=/run/keys/app-3f2b8c1e7a4d.json",
            "PWD=/tmp/build-x7K2m4Q8w1Z5",
        ] {
            assert_eq!(learned(".env", line), [].into(), "{line}");
        }
    }

    #[test]
    fn a_key_is_learned_without_its_fences_and_a_certificate_not_at_all() {
        let body = random(128, 2);
        let pem = |title| format!("-----BEGIN {title}-----\n{}\n{}\n-----END {title}-----\n", &body[..64], &body[64..]);
        let key = pem("PRIVATE KEY");
        for text in [key.clone(), format!("KEY={key:?}"), format!("{{\"private_key\": {key:?}}}")] {
            assert_eq!(learned("a.pem", &text), [body.clone()].into());
        }
        assert_eq!(learned("a.pem", &pem("CERTIFICATE")), [].into());
    }
}
