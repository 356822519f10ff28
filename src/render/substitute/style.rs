//! How kustomize writes a string, which decides what a value that is put into it may hold.

use crate::manifest::{self, Value};

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

impl Style {
    /// Whatever quotes the manifest had are gone by then.
    pub fn of(text: &str) -> Self {
        let needs_escape =
            |letter: char| letter.is_control() && letter != '\n' || letter > '\u{fffd}';
        let has_lines = text.contains('\n');
        if text.contains(needs_escape) || has_lines && (text.contains(" \n") || text.ends_with(' '))
        {
            Self::DoubleQuoted
        } else if has_lines {
            Self::Block
        } else if text.starts_with(|first| " ,[]{}#&*!|>'\"%@`".contains(first))
            || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
            || text.contains(": ")
            || text.contains(" #")
            || text.ends_with([' ', ':'])
        {
            Self::SingleQuoted
        } else {
            Self::Plain
        }
    }

    pub fn write(self, text: &str) -> String {
        match self {
            Self::Plain | Self::Block => text.into(),
            Self::SingleQuoted => format!("'{}'", text.replace('\'', "''")),
            Self::DoubleQuoted => Value::from(text).to_string(),
        }
    }

    /// `None` if it is no YAML. In a list, `a: b` is a map; after a key it is a fault.
    pub fn read(self, written: &str, is_item: bool) -> Option<Value> {
        if let Self::Block = self {
            return Some(written.into());
        }
        let (text, place) = match is_item {
            true => (format!("- {written}"), "/0"),
            false => (format!("v: {written}"), "/v"),
        };
        manifest::parse_value(&text).ok()?.pointer_mut(place).map(Value::take)
    }
}
