use std::collections::{BTreeMap, HashSet};

use super::lost_objects::{self, Lost};
use super::lost_paths::{self, Dead};
use super::search::{self, Mention};
use super::{excuses, lost_applications, stale, taken};
use crate::git::path;
use crate::prose::wording::quote;
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("docs/dead-reference", include_str!("dead_reference.md"), check);

#[derive(Default)]
struct Found {
    /// By file: the first, and the lines of all. Paths are the surest, and are looked for first.
    dead: BTreeMap<String, (Finding, HashSet<usize>)>,
    unjudged: Vec<Finding>,
}

fn check(change: &Change) -> Vec<Finding> {
    if change.diff.files.is_empty() {
        return Vec::new();
    }
    let (mut found, lost) = (Found::default(), lost_objects::of(change));
    found.paths(change);
    found.objects(change, &lost);
    found.applications(change, &lost);
    found.words(change, &lost);
    let firsts = found.dead.into_values().map(|(mut first, lines)| {
        if lines.len() > 1 {
            first.message += &format!(" {} more in this file lead nowhere too.", lines.len() - 1);
        }
        first
    });
    firsts.chain(found.unjudged).collect()
}

impl Found {
    fn paths(&mut self, change: &Change) {
        let gone = lost_paths::of(change);
        let has_comments = |file: &&str| path::is_yaml(file) || file.ends_with(".sh");
        let files = || change.docs_and(change.after.files().into_iter().filter(has_comments));
        let spelt = gone.iter().map(|own| (own, vec![own.name.to_lowercase()]));
        let (mentions, unjudged) = search::mentions(change, files, spelt, |_| true);
        for mention in &mentions {
            let Some(Dead { written, meant, new }) = lost_paths::as_path(change, mention) else {
                continue;
            };
            let successor = new.map(|new| match &written {
                _ if written == meant => new.into(),
                _ if !written.contains('/') => path::name(new).into(),
                _ => path::relative(path::parent(mention.file), new),
            });
            let fate = new.map_or_else(
                || format!("removes `{meant}`"),
                |new| format!("renames `{meant}` to `{new}`"),
            );
            self.add(mention, &written, &fate, successor);
        }
        self.unjudged.extend(unjudged);
    }

    fn objects(&mut self, change: &Change, lost: &[Lost]) {
        let folders: HashSet<_> = change.files.iter().map(|file| path::parent(file)).collect();
        let is_near = |file: &&str| folders.contains(path::parent(file));
        let files = || change.docs_and(change.after.files().into_iter().filter(is_near));
        let spelt = lost.iter().map(|own| (own, own.spellings()));
        let (mentions, unjudged) = search::mentions(change, files, spelt, lost_objects::is_meant);
        for mention in &mentions {
            let (lost, written) =
                (mention.of, mention.parts()[1].trim_end_matches(".cluster.local"));
            let successor =
                lost.successor.map(|new| written.replacen(&lost.placed.id.name, new, 1));
            self.add(mention, written, &lost.fate(), successor);
        }
        self.unjudged.extend(unjudged);
    }

    fn applications<'a>(&mut self, change: &Change<'a>, lost: &[Lost<'a>]) {
        let (names, files) = (lost_applications::of(change, lost), || change.after.docs());
        let spelt = names.iter().map(|name| (name, lost_applications::spellings(name)));
        let (mentions, unjudged) =
            search::mentions(change, files, spelt, lost_applications::is_listed);
        for mention in &mentions {
            self.add(mention, mention.parts()[1], &format!("removes `{}`", mention.of), None);
        }
        self.unjudged.extend(unjudged);
    }

    fn words<'a>(&mut self, change: &Change<'a>, lost: &[Lost<'a>]) {
        let (taken, _) = taken::by(change, lost);
        let (mentions, unjudged) = stale::mentions(change, &taken);
        for mention in &mentions {
            let (name, holder) = (&mention.of.word.text, &mention.of.holder);
            match lost.iter().find(|own| own.placed.lasting_name() == name) {
                Some(lost) => {
                    self.add(mention, name, &lost.fate(), lost.successor.map(String::from))
                }
                None => self.add(mention, name, &format!("removes `{name}` from {holder}"), None),
            }
        }
        self.unjudged.extend(unjudged);
    }

    fn add<T>(
        &mut self,
        mention: &Mention<T>,
        written: &str,
        fate: &str,
        successor: Option<String>,
    ) {
        if excuses::says_it_is_gone(mention.statement()) {
            return;
        }
        let (path, line, said) =
            (mention.file.to_owned(), mention.line, quote(&mention.statement().text));
        let message = format!(
            "This will lead nowhere: it says {said}, and the change {fate}. Update it too."
        );
        let mut finding =
            Finding::warning(Outcome::Misleads, Place::line(&path, line), message).about(written);
        if let Some(new) = successor {
            finding = finding.unsafe_fix([Edit::Text {
                path: path.clone(),
                line,
                old: written.into(),
                new,
            }]);
        }
        self.dead.entry(path).or_insert((finding, HashSet::new())).1.insert(line);
    }
}
