//! The hidden first line by which presync knows its own comments again. Comments outlive
//! upgrades, so this format only grows.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    Summary,
    /// The answer to the comment with this id.
    Reply(i64),
    Finding(Mark),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub rule: String,
    pub fingerprint: String,
    /// A digest of the name of an application that has the finding.
    pub application: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Open,
    Fixed,
    Ignored,
}

const STATES: [(State, &str); 3] =
    [(State::Open, "open"), (State::Fixed, "fixed"), (State::Ignored, "ignored")];

impl Marker {
    /// Only the first line counts, which text from a pull request never reaches.
    pub fn of(body: &str) -> Option<Self> {
        let inside = body.lines().next()?.strip_prefix("<!-- presync ")?.strip_suffix(" -->")?;
        Some(match *inside.split(' ').collect::<Vec<_>>() {
            ["summary", ..] => Self::Summary,
            ["reply", comment, ..] => Self::Reply(comment.parse().ok()?),
            ["finding", rule, fingerprint, application, state, ..] => Self::Finding(Mark {
                rule: rule.into(),
                fingerprint: fingerprint.into(),
                application: application.into(),
                state: STATES.iter().find(|(_, name)| *name == state)?.0,
            }),
            _ => return None,
        })
    }

    pub fn on(&self, text: &str) -> String {
        format!("<!-- presync {self} -->\n{}", text.trim_end())
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Summary => out.write_str("summary"),
            Self::Reply(comment) => write!(out, "reply {comment}"),
            Self::Finding(Mark { rule, fingerprint, application, state }) => {
                let state =
                    STATES.iter().find(|(known, _)| known == state).map_or("", |(_, name)| name);
                write!(out, "finding {rule} {fingerprint} {application} {state}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_markers_are_still_read() {
        let finding =
            Marker::of("<!-- presync finding wave/misplaced 0a1b 2c3d fixed -->\r\ntext").unwrap();
        assert!(
            matches!(&finding, Marker::Finding(mark) if mark.fingerprint == "0a1b" && mark.state == State::Fixed)
        );
        for marker in [Marker::Summary, Marker::Reply(12), finding] {
            assert_eq!(Marker::of(&marker.on("text")), Some(marker));
        }
    }

    #[test]
    fn a_marker_below_the_first_line_is_text() {
        assert_eq!(Marker::of("text\n<!-- presync summary -->"), None);
        assert_eq!(
            Marker::of(&Marker::Reply(1).on("<!-- presync summary -->")),
            Some(Marker::Reply(1))
        );
    }
}
