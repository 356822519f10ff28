//! Keeps secret values out of text that is shown.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

const MASK: &str = "***";
/// Masking a shorter value would garble the text and hide nothing.
const SHORTEST: usize = 4;

static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w.-]+)["']?[ \t]*(?::[ \t]|:"|=)[ \t]*("[^"]*"|'[^']*'|[^,{}\n]*)"#)
        .expect("valid pattern")
});
static SENSITIVE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(password|passwd|passphrase|token|(client|webhook|jwt|cookie|session)[_-]?secret|(api|access|private|secret)[_-]?key)$").expect("valid pattern")
});
static URL_USER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"://[^/\s@]+:[^/\s@]+@").expect("valid pattern"));

/// Values that files hold as secrets. It reads lines, not YAML, since the file may be broken.
#[derive(Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn of(path: &str, text: &str) -> Self {
        let mut secrets = Self::default();
        secrets.learn(path, text);
        secrets
    }

    pub fn learn(&mut self, path: &str, text: &str) {
        let is_secret_file = path.ends_with(".env")
            || !crate::git::path::is_manifest(path)
                && path.to_lowercase().contains("secret")
                && !path.ends_with(".md");
        for document in text.split("\n---") {
            let is_secret = PAIR
                .captures_iter(document)
                .any(|pair| &pair[1] == "kind" && unquoted(&pair[2]) == "Secret");
            // There `secretKey` is the name of a key, and no value is secret.
            if document.contains("remoteRef:") && !is_secret {
                continue;
            }
            let generates = document.contains("secretGenerator");
            let mut block: Option<usize> = None;
            for line in document.lines().filter(|line| !line.trim().is_empty()) {
                let content = line.trim_start();
                let indent = line.len() - content.len();
                block = block.filter(|opened| {
                    indent > *opened || indent == *opened && content.starts_with('-')
                });
                let opens = |key: &str| {
                    content.contains(&format!("{key}:")) && !content.contains("metadata:")
                        || content.contains(&format!("\"{key}\""))
                };
                let starts_block = is_secret && (opens("data") || opens("stringData"))
                    || generates && opens("literals");
                self.learn_line(
                    content,
                    is_secret_file || block.is_some() || starts_block,
                    !starts_block,
                );
                if starts_block && block.is_none() {
                    block = Some(indent);
                }
            }
        }
    }

    fn learn_line(&mut self, line: &str, all_secret: bool, whole: bool) {
        let pairs =
            PAIR.captures_iter(line).filter(|pair| all_secret || Self::is_sensitive_key(&pair[1]));
        let mut values: Vec<_> = pairs.filter_map(|pair| Some(pair.get(2)?.as_str())).collect();
        if all_secret && whole {
            let item = line.trim_start_matches("- ");
            values.push(
                item.split_once(": ").or(item.split_once('=')).map_or(item, |(_, value)| value),
            );
        }
        let values = values.into_iter().map(unquoted).filter(|value| {
            value.len() >= SHORTEST
                && !matches!(*value, "true" | "false" | "null")
                && !value.ends_with(':')
        });
        self.0.extend(
            values
                .filter(|value| !value.starts_with("{{") && !value.starts_with("${"))
                .map(String::from),
        );
    }

    pub fn hide(&self, text: &str) -> String {
        let mut longest_first: Vec<_> =
            self.0.iter().filter(|secret| text.contains(*secret)).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let text = longest_first
            .into_iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        URL_USER.replace_all(&text, format!("://{MASK}@")).into_owned()
    }

    /// Like `hide`, but spares a value that `source` also uses as the name of something.
    pub fn hide_outside_names(&self, text: &str, source: &str) -> String {
        if self.0.is_empty() {
            return self.hide(text);
        }
        let names = PAIR.captures_iter(source).filter(|pair| {
            matches!(&pair[1], "name" | "namespace" | "secretName" | "existingSecret" | "app")
        });
        let names: BTreeSet<_> =
            names.filter_map(|pair| Some(unquoted(pair.get(2)?.as_str()).to_owned())).collect();
        Self(&self.0 - &names).hide(text)
    }

    /// Whether a value under this key is usually a secret.
    pub fn is_sensitive_key(key: &str) -> bool {
        // `existingSecret` and `tlsSecret` name a Secret; `clientSecret` is one.
        SENSITIVE_KEY.is_match(key)
    }
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\''])
}
