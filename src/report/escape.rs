//! Text from a pull request stays text.

/// Breaks a pattern that GitHub would act on, without showing.
const JOINER: char = '\u{2060}';

/// Without the characters that move a terminal's cursor or reorder text.
pub fn printable(text: &str) -> String {
    let is_hidden = |letter: char| {
        letter.is_control() && !matches!(letter, '\n' | '\t')
            || matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n")
        .chars()
        .map(|letter| if is_hidden(letter) { '\u{FFFD}' } else { letter })
        .collect()
}

/// A hidden marker is found by a search of the raw body, so even code must not hold one.
fn without_markers(text: &str) -> String {
    printable(text).replace("<!--", &format!("<{JOINER}!--"))
}

/// Plain text on one line, which mentions, links, embeds and formats nothing.
pub fn text(raw: &str) -> String {
    let mut escaped = String::new();
    for letter in printable(raw).chars() {
        match letter {
            '\n' | '\t' => escaped.push(' '),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' | '#' => escaped.extend(['\\', letter, JOINER]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    ["://", "www.", "WWW.", "GH-", "gh-"].iter().fold(escaped, |escaped, start| {
        escaped.replace(start, &format!("{}{JOINER}{}", &start[..2], &start[2..]))
    })
}

/// A code span on one line.
pub fn code(raw: &str) -> String {
    let content = without_markers(raw).replace(['\n', '\t'], " ").replace('`', "'");
    if content.trim().is_empty() { String::new() } else { format!("`{content}`") }
}

/// A code span for a table, where a bar would end the cell.
pub fn cell(raw: &str) -> String {
    code(&raw.replace('|', "\u{2223}"))
}

/// A rule's message: what it has in backticks is code, and the rest is text.
pub fn message(raw: &str) -> String {
    // Two spans that touched would read as one delimiter of two backticks.
    pieces(raw)
        .map(|(is_code, piece)| {
            if is_code {
                code(piece)
            } else if piece.is_empty() {
                JOINER.into()
            } else {
                text(piece)
            }
        })
        .collect::<String>()
        .trim_matches(JOINER)
        .into()
}

/// The parts of a message, each with whether it is code.
pub fn pieces(message: &str) -> impl Iterator<Item = (bool, &str)> {
    message.split('`').enumerate().map(|(index, piece)| (index % 2 == 1, piece))
}

/// A fence that is longer than any in its content.
pub fn fenced(language: &str, content: &str) -> String {
    let longest = content.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    let content = without_markers(content);
    let end = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{language}\n{content}{end}{fence}\n")
}

/// A path for use in a URL.
pub fn url_path(path: &str) -> String {
    path.bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) {
                char::from(byte).into()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    fn hostile() -> impl Strategy<Value = String> {
        let parts = [
            "`",
            "```",
            "@team",
            "#1",
            "![a](https://b.test/c)",
            "<img src=x>",
            "<!-- presync -->",
            "\n",
            "\r",
            "\\",
            "|",
            "*a*",
            "www.a.test",
            " ",
            "a",
            "&#64;team",
            "~~~",
        ];
        prop::collection::vec(prop::sample::select(parts.to_vec()), 0..12)
            .prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn hostile_text_stays_text(raw in hostile()) {
            let page = format!("a {} {} {}\n\n{}\nend", message(&raw), text(&raw), code(&raw), fenced("diff", &raw));
            prop_assert!(!page.contains("<!--"));
            let (mut prose, mut blocks, mut in_block) = (String::new(), 0, false);
            for event in Parser::new_ext(&page, Options::all()) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => (blocks, in_block) = (blocks + 1, true),
                    Event::Text(text) if !in_block => prose.push_str(&text),
                    Event::End(_) => in_block = false,
                    Event::Start(Tag::Paragraph) | Event::Code(_) | Event::Text(_) => {}
                    other => prop_assert!(false, "{other:?} in {page}"),
                }
            }
            prop_assert!(blocks == 1 && prose.ends_with("end"));
            prop_assert!(["@team", "#1", "://", "www."].iter().all(|live| !prose.contains(live)), "{prose}");
        }
    }
}
