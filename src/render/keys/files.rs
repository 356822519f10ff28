//! Which of its files a chart's templates can read through `.Files`.

use super::paths::Segment;
use super::thing::{Thing, Things};
use crate::render::Choices;

/// Past these a name is open from where it has got to.
const MOST_SPELLINGS: usize = 64;

/// A stretch of a file's name.
pub enum Part {
    Written(String),
    WorkedOut(Things),
}

#[derive(Default)]
pub struct FileReads {
    /// Each with whether it is a glob.
    names: Vec<(Vec<Part>, bool)>,
    /// `.Files`, or the object that holds it, goes where it cannot be followed.
    pub(super) are_unbounded: bool,
    /// A variable or a map is written to, so one may hold other than it seems to.
    pub(super) has_writes: bool,
}

/// Gives the text at a path of the values, if that is sure to be one.
pub type ValueAt<'a> = &'a dyn Fn(&[&str]) -> Option<String>;

impl FileReads {
    pub(super) fn note(&mut self, method: &str, name: Vec<Part>) {
        let was_matched = matches!(&name[..], [Part::WorkedOut(things)]
            if !things.is_empty() && things.iter().all(|own| *own == Thing::MatchedFile));
        if !was_matched || method == "Glob" {
            self.names.push((name, method == "Glob"));
        }
    }

    /// The paths that they can ask for with these values.
    pub fn given(&self, value_at: ValueAt) -> Choices {
        if self.are_unbounded {
            return Choices::anything();
        }
        let mut paths = Choices::default();
        for (name, is_glob) in &self.names {
            for spelling in self.spellings(name, value_at) {
                match is_glob {
                    // Helm takes a glob that it cannot read for one that matches everything.
                    true if spelling.contains(['[', '{', '\\']) => paths.add_start(""),
                    true => paths.add(&spelling.replace('?', "*")),
                    false => paths.add(&spelling),
                }
            }
        }
        paths
    }

    /// With `*` for what is not known.
    fn spellings(&self, name: &[Part], value_at: ValueAt) -> Vec<String> {
        let text_of = |thing: &Thing| match thing {
            Thing::Text(text) => Some(text.to_string()),
            Thing::Given(path, _) => {
                value_at(&path.iter().map(Segment::as_deref).collect::<Option<Vec<_>>>()?)
            }
            _ => None,
        };
        name.iter().fold(vec![String::new()], |starts, part| {
            let texts = match part {
                Part::Written(text) => Some(vec![text.clone()]),
                Part::WorkedOut(_) if self.has_writes => None,
                Part::WorkedOut(things) => things.iter().map(text_of).collect(),
            };
            let are_few = |all: &Vec<_>| (1..=MOST_SPELLINGS).contains(&(all.len() * starts.len()));
            let texts = texts.filter(are_few).unwrap_or_else(|| vec!["*".into()]);
            let each = |start| texts.iter().map(move |text| format!("{start}{text}"));
            starts.iter().flat_map(each).collect()
        })
    }
}

/// What `printf` makes of them, up to the first verb that may not print a text as it is.
pub fn formatted(format: &str, arguments: Vec<Things>) -> Vec<Part> {
    let (mut stretches, mut arguments) = (format.split('%'), arguments.into_iter());
    let mut parts = Vec::from_iter(stretches.next().map(|own| Part::Written(own.into())));
    for stretch in stretches {
        let Some((rest, argument)) = stretch.strip_prefix(['s', 'v']).zip(arguments.next()) else {
            return parts.into_iter().chain([Part::Written("*".into())]).collect();
        };
        parts.extend([Part::WorkedOut(argument), Part::Written(rest.into())]);
    }
    parts
}
