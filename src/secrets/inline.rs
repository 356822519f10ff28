//! Secrets that show what they are within one line, in a manifest, a command or a sentence.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::outline::quoted;
use super::signs::{Sign, is_literal};
use crate::patterns::fixed;

/// A key that may be sensitive, and what parts it from its value.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"(?i-u)([\w.-]*(?:pass|pw|psk|secret|token|key|auth|cred|salt|sig)[\w.-]*)(?:\\?["']\]?)?(?:[ \t]*(=>|:=|=|:)[ \t]*|(>)|[ \t]+)"#,
    )
});

/// In its expression, the first group is the secret.
struct Shape {
    /// Every match holds one of these. Few texts do, which spares compiling most expressions.
    parts: &'static [&'static str],
    written: &'static str,
    compiled: OnceLock<Regex>,
    sign: Sign,
}

const fn shape(parts: &'static [&str], written: &'static str, sign: Sign) -> Shape {
    Shape { parts, written, compiled: OnceLock::new(), sign }
}

static SHAPES: [Shape; 15] = [
    // A password may hold anything, a slash or an `@` too. Digits before a slash are a port.
    shape(&["@"], r#"://[^\s/:@"'`]*:((?:[0-9]*[^\s0-9/"'`][^\s"'`]*|[0-9]+))@"#, Sign::Certain),
    shape(
        &["@"],
        r#"(?:https?|oci|wss?|nats|rediss?)://([^\s/:@"'`]+)(?::(?:x-oauth-basic)?)?@"#,
        Sign::Likely,
    ),
    shape(&["jdbc:"], r#"jdbc:oracle:[a-z]+:[^\s/@]+/([^\s@]+)@"#, Sign::Certain),
    shape(
        &["/hook", "/webhook"],
        r#"https://[^\s"'`]*/(?:web)?hooks?/(?:[^\s"'`/]+/)*([A-Za-z0-9_-]+)"#,
        Sign::Likely,
    ),
    shape(&["@tcp", "@unix"], r#"[^\s:"'`]+:([^\s"'`]+)@(?:tcp|unix)\("#, Sign::Certain),
    shape(
        &["hooks.slack", "/webhook"],
        r#"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|office\.com/webhookb2)/([^\s"'`\\]+)"#,
        Sign::Certain,
    ),
    shape(
        &["Bearer", "Basic", "uthorization"],
        r#"(?:Bearer|Basic|[Aa]uthorization["':= ]+[A-Za-z]+) +([A-Za-z0-9._~+/=-]+)"#,
        Sign::Likely,
    ),
    shape(
        &["-u"],
        r#"(?:^|[ \t])(?:-u|--user)[ =]["']?[A-Za-z$][^\s:"']*:([^\s"'`]+)"#,
        Sign::Certain,
    ),
    shape(
        &["mysql", "mariadb"],
        r#"(?:mysql|mariadb)[a-z]* (?:[^\n|;&]* )?-p["']?([^\s"'`]+)"#,
        Sign::Certain,
    ),
    shape(
        &[" -p ", " -a "],
        r#"(?:(?:sshpass|login|mongo[a-z]*) (?:[^\n|;&]* )?-p|redis-cli (?:[^\n|;&]* )?-a) +["']?([^\s"'`]+)"#,
        Sign::Certain,
    ),
    shape(&[" '"], r"(?i-u:identified by) '([^'\n]+)'", Sign::Certain),
    shape(
        &["$2", "$apr1", "$argon2", "$1$", "$5$", "$6$"],
        r"(\$(?:2[aby]|apr1|argon2id?|[156])\$[A-Za-z0-9$./+=,]{20,})",
        Sign::Certain,
    ),
    shape(
        &["eyJ"],
        r"(?-u:\b)(eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+)",
        Sign::Certain,
    ),
    shape(
        &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "k_live_",
            "glpat-",
            "xox",
            "hvs.",
            "AIza",
            "AGE-",
        ],
        r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|hvs\.|AIza|AGE-SECRET-KEY-)[A-Za-z0-9_-]{16,})",
        Sign::Certain,
    ),
    shape(&["AKIA", "ASIA"], r"(?-u:\b)(A[KS]IA[A-Z0-9]{16})(?-u:\b)", Sign::Certain),
];

/// Without its last line, a key goes on for as long as there is base 64.
static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"PRIVATE KEY(?: BLOCK)?-----(?:(?s:(.+?))-----END|((?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+))",
    )
});
static WORD: LazyLock<Regex> = LazyLock::new(|| fixed(r#"[^\s"'`:=,;()<>\[\]{}]+"#));
static BASE64_LINE: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?:\\n)?([A-Za-z0-9+/=]{4,})"));

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = pairs(text);
    for Shape { parts, written, compiled, sign } in &SHAPES {
        if !parts.iter().any(|part| text.contains(part)) {
            continue;
        }
        let values = compiled
            .get_or_init(|| fixed(written))
            .captures_iter(text)
            .filter_map(|groups| groups.get(1));
        found.extend(
            values.filter(|value| sign.holds_for(value.as_str())).map(|value| value.range()),
        );
    }
    found.extend(private_keys(text));
    found
}

fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(start) = text[at..].find("-----BEGIN").map(|start| at + start + 1) {
        // Each search ends at the next block, so that many beginnings cost no more than one.
        at = text[start..].find("-----BEGIN").map_or(text.len(), |end| start + end);
        let key = PRIVATE_KEY.captures(&text[start..at]);
        let Some(body) = key.and_then(|groups| groups.get(1).or(groups.get(2))) else { continue };
        let lines = BASE64_LINE.captures_iter(body.as_str()).filter_map(|groups| groups.get(1));
        let offset = start + body.start();
        found.extend(lines.map(|line| offset + line.start()..offset + line.end()));
    }
    found
}

/// `password=x`, `"token": "x"`, `--password x`, `<password>x<` and `requirepass x`.
fn pairs(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(groups) = KEY.captures_at(text, at) {
        let (whole, key) = (groups.get_match(), &groups[1]);
        at = whole.end();
        let sign = Sign::of(key);
        if sign == Sign::None || text[at..].starts_with("//") {
            continue;
        }
        let separator = groups.get(2).or(groups.get(3)).map_or(" ", |separator| separator.as_str());
        let (value, is_quoted) = value_at(text, at, separator == ">");
        let is_flag = key.starts_with('-');
        let sign = match separator {
            // The sentence ends there.
            " " if key.ends_with('.') => Sign::None,
            " " if is_flag && text[value.clone()].starts_with('-') => Sign::None,
            " " if !is_flag && sign < Sign::Certain => sign.min(Sign::Faint),
            // In a sentence the next word is just that.
            " " | ":" if !is_flag && !is_quoted => sign.min(Sign::Likely),
            // In an address even a bare `key` is one.
            "=" if text[..whole.start()].ends_with(['?', '&']) => sign.max(Sign::Likely),
            _ => sign,
        };
        if sign.holds_for(&text[value.clone()])
            && is_literal(&text[at..text.ceil_char_boundary(at + 16)])
        {
            found.push(value.clone());
        }
        // A word that is no secret may be the next key.
        if value.len() > 64 || found.last() == Some(&value) {
            at = value.end;
        }
    }
    found
}

fn value_at(text: &str, start: usize, is_element: bool) -> (Range<usize>, bool) {
    let rest = &text[start..];
    if rest.starts_with(['{', '[', '|', '>']) {
        return (start..start, false);
    }
    // A quote that ends the string which holds the pair is followed by a comma or a bracket.
    let opens = !rest.get(1..).is_some_and(|next| next.starts_with([',', '}', ']', '\n']));
    if let Some(quoted) = quoted(rest).filter(|quoted| opens && !quoted.contains('\n')) {
        return (start + 1..start + quoted.len() - 1, true);
    }
    let skipped = if rest.starts_with("\\\"") { 2 } else { 0 };
    let ends = |letter: char| match is_element {
        true => "<\n".contains(letter),
        false => letter.is_whitespace() || "\"'`\\&;".contains(letter),
    };
    let value =
        rest[skipped..].split(ends).next().unwrap_or_default().trim_end_matches([',', '}', ']']);
    (start + skipped..start + skipped + value.len(), skipped > 0)
}

/// Whatever the syntax of a file, what looks like a password after a word for one probably is one.
pub fn after_sensitive_word(line: &str) -> impl Iterator<Item = Range<usize>> {
    let is_sensitive = move |word: &regex::Match| {
        let is_variable = word.as_str().starts_with('$')
            || line[..word.start()].trim_end_matches(['(', '{']).ends_with('$');
        (word.as_str() == "auth" || Sign::of(word.as_str()) == Sign::Certain) && !is_variable
    };
    let later = WORD.find_iter(line).skip_while(move |word| !is_sensitive(word)).skip(1).take(3);
    let is_mixed = |word: &str| {
        word.len() >= 8 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
    };
    later
        .filter(move |word| is_mixed(word.as_str()) && Sign::Likely.holds_for(word.as_str()))
        .map(|word| word.range())
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn every_match_of_a_shape_holds_one_of_its_parts() {
        let mut runner = TestRunner::deterministic();
        for Shape { parts, written, .. } in &SHAPES {
            let unanchored = written.replace(r"(?-u:\b)", "").replace("(?:^|", "(?:");
            let texts = proptest::string::string_regex(&unanchored).unwrap();
            for _ in 0..200 {
                let text = texts.new_tree(&mut runner).unwrap().current();
                assert!(parts.iter().any(|part| text.contains(part)), "{written}: {text}");
            }
        }
    }
}
