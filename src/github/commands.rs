//! Slash commands in a comment.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::{Deserialize, Serialize};

const MOST_PER_COMMENT: usize = 10;
const LONGEST_ARGUMENT: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Command {
    Review,
    /// A rule and a reason; in a finding's thread, perhaps only a reason.
    Ignore(String),
    /// A rule; in a finding's thread, perhaps nothing.
    Unignore(String),
    Explain(String),
    Help,
    Unknown,
}

impl Command {
    /// A command is a line of an ordinary paragraph, so quotes, lists and code hold none.
    pub fn all_in(comment: &str) -> Vec<Self> {
        let mut depth = 0_usize;
        let mut in_paragraph = false;
        let mut starts_line = false;
        let mut commands = Vec::new();
        for (event, span) in Parser::new_ext(comment, Options::ENABLE_TABLES).into_offset_iter() {
            let at_start = std::mem::take(&mut starts_line);
            match event {
                Event::Start(tag) => {
                    if depth == 0 {
                        in_paragraph = tag == Tag::Paragraph;
                        starts_line = true;
                    }
                    depth += 1;
                }
                Event::End(_) => depth = depth.saturating_sub(1),
                Event::SoftBreak | Event::HardBreak => starts_line = true,
                Event::Text(_) if at_start && in_paragraph && depth == 1 => {
                    // From the line's own start, so that an escaped `\/presync` is none.
                    let start = comment[..span.start].rfind(['\r', '\n']).map_or(0, |end| end + 1);
                    let line = comment[start..].split(['\r', '\n']).next();
                    commands.extend(line.and_then(Self::parse));
                }
                _ => {}
            }
        }
        commands.dedup();
        commands.truncate(MOST_PER_COMMENT);
        commands
    }

    fn parse(line: &str) -> Option<Self> {
        let (prefix, rest) = first_word(line);
        let (verb, argument) = first_word(rest);
        let argument = || argument.chars().take(LONGEST_ARGUMENT).collect();
        prefix.eq_ignore_ascii_case("/presync").then(|| match verb.to_ascii_lowercase().as_str() {
            "review" => Self::Review,
            "ignore" => Self::Ignore(argument()),
            "unignore" => Self::Unignore(argument()),
            "explain" => Self::Explain(argument()),
            "help" | "" => Self::Help,
            _ => Self::Unknown,
        })
    }

    pub fn changes_something(&self) -> bool {
        matches!(self, Self::Review | Self::Ignore(_) | Self::Unignore(_))
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_starts_a_line() {
        assert_eq!(Command::all_in("/presync review"), [Command::Review]);
        assert_eq!(Command::all_in("Thanks.\r\n  /Presync  REVIEW\r\n"), [Command::Review]);
        assert_eq!(
            Command::all_in(
                "/presync ignore `wave/misplaced` it *is* meant\n/presync frobnicate\n\n/presync"
            ),
            [
                Command::Ignore("`wave/misplaced` it *is* meant".into()),
                Command::Unknown,
                Command::Help
            ]
        );
    }

    #[test]
    fn a_command_that_is_only_mentioned_is_none() {
        for comment in [
            "> /presync review",
            "> quoted\n/presync review",
            "```\n/presync review\n```",
            "    /presync review",
            "`/presync review`",
            "`a\n/presync review`",
            "- /presync review",
            "<!--\n/presync review\n-->",
            "try /presync review",
            "\\/presync review",
            "**now** /presync review",
            "/presynchronise review",
        ] {
            assert_eq!(Command::all_in(comment), [], "{comment}");
        }
    }

    proptest::proptest! {
        #[test]
        fn nothing_quoted_is_a_command(lines in proptest::collection::vec("(/presync review|[ `*é#<-]{0,6})", 0..8)) {
            let quoted: String = lines.iter().map(|line| format!("> {line}\n")).collect();
            proptest::prop_assert!(Command::all_in(&quoted).is_empty());
            proptest::prop_assert!(Command::all_in(&lines.join("\n")).len() <= lines.len());
        }
    }
}
