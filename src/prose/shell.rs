//! Splits shell text into simple commands. Docs seldom hold valid shell, so nothing is refused:
//! a quote that never closes ends with its line.

#[derive(Debug, Default, PartialEq)]
pub struct Command {
    pub words: Vec<String>,
    /// Counted from 0 at the start of the text.
    pub line: usize,
    /// Whether the next command reads its output.
    pub piped: bool,
    pub here_document: Option<String>,
}

/// A quoted word may span this many lines.
const LONGEST_QUOTE: usize = 60;

#[derive(Default)]
struct Splitter {
    commands: Vec<Command>,
    current: Command,
    word: Option<String>,
    line: usize,
    /// The first command of this line.
    line_start: usize,
}

pub fn commands(text: &str) -> Vec<Command> {
    let mut splitter = Splitter::default();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        rest = splitter.take(next, rest.get(next.len_utf8()..).unwrap_or_default());
    }
    splitter.end_command(false);
    splitter.commands
}

impl Splitter {
    fn take<'a>(&mut self, next: char, rest: &'a str) -> &'a str {
        match next {
            '\n' => {
                self.end_command(false);
                self.line += 1;
                return self.here_documents(rest);
            }
            '\\' => {
                let mut after = rest.chars();
                match after.next() {
                    Some('\n') => self.line += 1,
                    escaped => self.word().extend(escaped),
                }
                return after.as_str();
            }
            '\'' | '"'
                if self.word.as_ref().is_none_or(|word| {
                    !word.ends_with(char::is_alphabetic) || word.starts_with('-')
                }) =>
            {
                return self.quoted(next, rest);
            }
            '#' if self.word.is_none() => return rest.trim_start_matches(|c| c != '\n'),
            '|' if !rest.starts_with('|') => self.end_command(true),
            '|' | '&' | ';' | '(' | ')' | '`' => {
                self.end_command(false);
                return rest.strip_prefix('|').unwrap_or(rest);
            }
            _ if next.is_whitespace() => self.end_word(),
            _ => self.word().push(next),
        }
        rest
    }

    fn quoted<'a>(&mut self, quote: char, rest: &'a str) -> &'a str {
        let mut content = String::new();
        let (mut characters, mut lines) = (rest.chars(), 0);
        while let Some(next) = characters.next().filter(|_| lines < LONGEST_QUOTE) {
            if next == quote {
                self.word().push_str(&content);
                self.line += lines;
                return characters.as_str();
            }
            let next =
                if next == '\\' && quote == '"' { characters.next().unwrap_or(next) } else { next };
            lines += usize::from(next == '\n');
            content.push(next);
        }
        rest.trim_start_matches(|c| c != '\n')
    }

    /// Gives each `<<END` of the line that just ended its text.
    fn here_documents<'a>(&mut self, mut rest: &'a str) -> &'a str {
        for command in self.commands.iter_mut().skip(self.line_start) {
            let Some(end) = delimiter(&command.words) else { continue };
            let body: Vec<&str> =
                rest.split_inclusive('\n').take_while(|line| line.trim() != end).collect();
            let document = body.concat();
            rest = rest.get(document.len()..).unwrap_or_default().trim_start_matches(|c| c != '\n');
            self.line += body.len();
            command.here_document = Some(document);
        }
        self.line_start = self.commands.len();
        rest
    }

    fn word(&mut self) -> &mut String {
        if self.word.is_none() && self.current.words.is_empty() {
            self.current.line = self.line;
        }
        self.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        self.current.words.extend(self.word.take());
    }

    fn end_command(&mut self, piped: bool) {
        self.end_word();
        if !self.current.words.is_empty() {
            self.commands.push(Command { piped, ..std::mem::take(&mut self.current) });
        }
    }
}

fn delimiter(words: &[String]) -> Option<String> {
    let mut from_operator =
        words.iter().skip_while(|word| !word.starts_with("<<") || word.starts_with("<<<"));
    let attached = from_operator.next()?.trim_start_matches(['<', '-']);
    if attached.is_empty() { from_operator.next().cloned() } else { Some(attached.to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(text: &str) -> Vec<String> {
        let describe = |command: &Command| {
            format!(
                "{} {}{}",
                command.line,
                command.words.join(","),
                if command.piped { "|" } else { "" }
            )
        };
        commands(text).iter().map(describe).collect()
    }

    #[test]
    fn pipes_quotes_and_continued_lines() {
        assert_eq!(
            shape("a -p '{\"x\": 1}' \\\n  b | c # d\ne || f && g"),
            ["0 a,-p,{\"x\": 1},b|", "1 c", "2 e", "2 f", "2 g"]
        );
        assert_eq!(shape("it's prose\na \"open\nb"), ["0 it's,prose", "1 a", "2 b"]);
    }

    #[test]
    fn a_here_document_belongs_to_its_command() {
        let text = "cat <<'END' | apply\nkind: X\nEND\nnext";
        assert_eq!(shape(text), ["0 cat,<<END|", "0 apply", "3 next"]);
        assert_eq!(commands(text)[0].here_document.as_deref(), Some("kind: X\n"));
    }

    proptest::proptest! {
        #[test]
        fn every_command_starts_on_a_line_of_the_text(text in "([a é'\"\\\\|&#\n]|<<a){0,40}") {
            let lines = text.split('\n').count();
            proptest::prop_assert!(commands(&text).iter().all(|command| command.line < lines));
        }
    }
}
