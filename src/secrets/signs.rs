//! What a key's name and a value's look say about whether the value is secret.

pub const MASK: &str = "***";

const PASSWORDS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "requirepass",
    "masterauth",
];
const SHORT_PASSWORDS: [&str; 4] = ["pass", "pwd", "pw", "psk"];
/// Endings that often, but not always, stand over a secret.
const DOUBTFUL: [&str; 14] = [
    "secret",
    "secrets",
    "pass",
    "pw",
    "pwd",
    "passwords",
    "tokens",
    "auth",
    "authorization",
    "credential",
    "credentials",
    "creds",
    "salt",
    "signature",
];
const SHORT_DOUBTFUL: [&str; 5] = ["sig", "pin", "pat", "cookie", "seed"];
/// Before `secret` or `key`, these say that it is one, and not the name of one.
const KINDS: [&str; 18] = [
    "access",
    "api",
    "app",
    "client",
    "consumer",
    "cookie",
    "encryption",
    "hmac",
    "jwt",
    "licence",
    "license",
    "master",
    "private",
    "secret",
    "session",
    "shared",
    "signing",
    "webhook",
];
/// Before `secret` or `key`, these say that it is a name.
const NAMED: [&str; 17] = [
    "ca",
    "cache",
    "cert",
    "certificate",
    "config",
    "from",
    "label",
    "map",
    "password",
    "pull",
    "target",
    "tls",
    "token",
    "topology",
    "user",
    "username",
    "values",
];
/// A last word that only says how the value is written.
const FORMS: [&str; 12] = [
    "b64", "base", "base64", "data", "encoded", "hash", "hex", "json", "pem", "plain", "string",
    "value",
];
/// A last word by which the value names something.
const NAMES: [&str; 14] = [
    "app",
    "chart",
    "cluster",
    "image",
    "instance",
    "kind",
    "name",
    "names",
    "namespace",
    "path",
    "project",
    "ref",
    "repository",
    "resources",
];
/// A last word by which the value tells about a secret, or stands beside one.
const DESCRIPTIONS: [&str; 39] = [
    "address",
    "algorithm",
    "arn",
    "bucket",
    "class",
    "database",
    "db",
    "dbname",
    "dir",
    "domain",
    "email",
    "encryption",
    "endpoint",
    "env",
    "environment",
    "field",
    "file",
    "header",
    "host",
    "hostname",
    "id",
    "level",
    "method",
    "mode",
    "port",
    "prefix",
    "provider",
    "region",
    "role",
    "seconds",
    "server",
    "store",
    "ttl",
    "type",
    "uri",
    "url",
    "user",
    "username",
    "version",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    None,
    /// Secret if the value looks random.
    Faint,
    /// Secret unless the value reads as words.
    Likely,
    Certain,
}

/// In lower case, from `dbPassword`, `DB_PASSWORD`, `--db-password` and `example.com/db.password` alike.
fn words(key: &str) -> Vec<String> {
    let (mut words, mut last) = (vec![String::new()], ' ');
    for letter in key.rsplit('/').next().unwrap_or(key).chars() {
        if !letter.is_alphanumeric() || letter.is_uppercase() && last.is_lowercase() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.push(letter.to_ascii_lowercase());
        }
        last = letter;
    }
    words.retain(|word| word.contains(char::is_alphabetic));
    words
}

fn is_in(list: &[&str], word: &str) -> bool {
    list.contains(&word)
}

impl Sign {
    pub fn of(key: &str) -> Self {
        let mut words = words(key);
        while words.pop_if(|last| is_in(&FORMS, last)).is_some() {}
        let Some((last, earlier)) = words.split_last() else { return Self::None };
        let last = last.trim_end_matches(char::is_numeric);
        let before = earlier.last().map_or("", String::as_str);
        let ends_in = |word: &str, list: &[&str]| list.iter().any(|ending| word.ends_with(ending));
        let is_noun = matches!(last, "secret" | "secrets" | "key");
        if key.contains("checksum")
            || words.iter().any(|word| is_in(&["existing", "public", "max", "per"], word))
            || is_noun && is_in(&NAMED, before)
        {
            Self::None
        } else if ends_in(last, &PASSWORDS)
            || is_noun && is_in(&KINDS, before)
            // A web server's `proxy_pass` is an address.
            || is_in(&SHORT_PASSWORDS, last) && !ends_in(before, &["proxy", "cgi", "wsgi", "grpc"])
        {
            Self::Certain
        } else if last == "key" && earlier.is_empty() {
            Self::Faint
        } else if ends_in(last, &DOUBTFUL)
            || last
                .trim_end_matches('s')
                .strip_suffix("key")
                .is_some_and(|kind| matches!(kind, "" | "auth") || is_in(&KINDS, kind))
            || is_in(&SHORT_DOUBTFUL, last)
            || earlier.iter().any(|word| ends_in(word, &PASSWORDS) || word == "secret")
                && !describes(key)
        {
            Self::Likely
        } else {
            Self::None
        }
    }

    pub fn holds_for(self, value: &str) -> bool {
        let by_look = match self {
            Self::None => false,
            Self::Faint => looks_random(value),
            Self::Likely => !reads_as_words(value),
            Self::Certain => true,
        };
        by_look && is_literal(value)
    }
}

pub fn names(key: &str) -> bool {
    let words = words(key);
    words.last().is_some_and(|last| is_in(&NAMES, last)) && !words.iter().any(|word| word == "user")
        || key.starts_with("existing")
}

pub fn describes(key: &str) -> bool {
    words(key).last().is_some_and(|last| is_in(&NAMES, last) || is_in(&DESCRIPTIONS, last))
}

/// False for a switch, and for what only says where the value comes from.
pub fn is_literal(value: &str) -> bool {
    const EMPTY: [&str; 11] =
        ["", "true", "false", "null", "none", "unset", "disabled", "~", "{}", "[]", MASK];
    const POINTERS: [&str; 6] = ["${", "$(", "<path:", "vault:", "ref+", "ENC["];
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
    });
    let is_file = value.starts_with('/') && value.matches('/').count() > 1 && is_address(value);
    !(EMPTY.iter().any(|empty| empty.eq_ignore_ascii_case(value))
        || POINTERS.iter().any(|pointer| value.starts_with(pointer))
        || value.contains("{{") && value.contains("}}")
        || value.starts_with("}}")
        || is_variable
        || is_file)
}

/// A host, a path or a label's key.
fn is_address(value: &str) -> bool {
    let has_port = value.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    (value.contains('.') || value.matches('/').count() > 1 || has_port)
        && value
            .chars()
            .all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '.' | '/' | ':' | '_' | '-'))
}

pub fn reads_as_words(value: &str) -> bool {
    const LONGEST_WORD: usize = 24;
    let mut parts = value.split(['.', '_', '/', ':', '-']);
    value.len() < 6
        || value.contains(char::is_whitespace)
        || value.contains("://")
        || value.contains('_') && !value.contains(char::is_lowercase) && !looks_random(value)
        || is_address(value) && !value.split(['.', '/', ':']).any(looks_random)
        || parts.all(|part| part.len() <= LONGEST_WORD && part.chars().all(char::is_alphabetic))
}

pub fn looks_random(value: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= 16 && run.contains(char::is_numeric) && run.contains(char::is_alphabetic)
    };
    value.split(['-', '_', '.', ' ']).any(|run| is_random(run) && !is_address(run))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_by_its_words() {
        let keys = [
            (
                Sign::Certain,
                "PGPASSWORD DB_PASS adminPwd --client-secret SECRET_KEY_BASE password2 X-Api-Key APIKey",
            ),
            (Sign::Likely, "SMTP_SECRET STRIPE_KEY DB_PASSWORD_PROD bindpw proxy_pass"),
            (
                Sign::None,
                "existingSecret secretName passwordKey tlsSecret TOKEN_TTL_SECONDS tokenUrl checksum/secret secretKeyRef",
            ),
        ];
        for (sign, keys) in keys {
            keys.split(' ').for_each(|key| assert_eq!(Sign::of(key), sign, "{key}"));
        }
    }
}
