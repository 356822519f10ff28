//! Which files and lines differ between two trees.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use similar::{DiffTag, TextDiff};

use super::Tree;

/// An added file has no `before`, a deleted one no `after`, and a renamed one two names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub files: Vec<ChangedFile>,
    /// The old name of each changed file that exists afterwards.
    by_new_name: HashMap<String, Option<String>>,
}

impl Diff {
    pub fn between(before: &Tree, after: &Tree) -> Result<Self> {
        let name_in = |tree: &Tree, name: &str| {
            (tree.is_file(name)
                || !tree.exists(name) && tree.resolve(name) != Err(super::ReadError::Absent))
            .then(|| name.to_owned())
        };
        let names = before.files_differing_from(after);
        let mut files: Vec<_> = names
            .into_iter()
            .map(|name| ChangedFile { before: name_in(before, name), after: name_in(after, name) })
            .collect();
        if files.iter().any(|file| file.before.is_none())
            && files.iter().any(|file| file.after.is_none())
        {
            let old_names = renames(before, after)?;
            let moved: std::collections::HashSet<_> = old_names.values().collect();
            files.retain(|file| {
                file.after.is_some() || !file.before.as_ref().is_some_and(|old| moved.contains(old))
            });
            for file in files.iter_mut().filter(|file| file.before.is_none()) {
                file.before = file.after.as_ref().and_then(|new| old_names.get(new)).cloned();
            }
        }
        Ok(Self::of(files))
    }

    pub fn of(files: Vec<ChangedFile>) -> Self {
        let by_new_name = files
            .iter()
            .filter_map(|file| Some((file.after.clone()?, file.before.clone())))
            .collect();
        Self { files, by_new_name }
    }

    /// Whether the file, by its name after the change, was added, edited or renamed.
    pub fn touches(&self, file: &str) -> bool {
        self.by_new_name.contains_key(file)
    }

    /// What the file was called before the change; `None` if it is new.
    pub fn old_name<'a>(&'a self, file: &'a str) -> Option<&'a str> {
        self.by_new_name.get(file).map_or(Some(file), Option::as_deref)
    }
}

/// Old names by new name. Telling an edited rename needs blobs, which a partial clone may lack.
fn renames(before: &Tree, after: &Tree) -> Result<BTreeMap<String, String>> {
    let (old, new) = (before.id("").unwrap_or_default(), after.id("").unwrap_or_default());
    let ask = |likeness| {
        before.objects().bytes(&[
            "diff-tree",
            "-r",
            "-z",
            likeness,
            "--diff-filter=R",
            "--name-status",
            old,
            new,
        ])
    };
    let listing = ask("-M").or_else(|_| ask("-M100%"));
    // This may be the first that a review needs of git.
    let listing = listing.or_else(|_| before.objects().top().map(|_| Vec::new()))?;
    let listing = String::from_utf8_lossy(&listing);
    let fields: Vec<_> = listing.split('\0').collect();
    Ok(fields
        .as_chunks()
        .0
        .iter()
        .map(|[_, old, new]| (new.to_string(), old.to_string()))
        .collect())
}

/// How the lines of one text became those of another. Lines count from 1.
pub struct LineChanges(Vec<(DiffTag, Range<usize>, Range<usize>)>);

impl LineChanges {
    pub fn between(before: &str, after: &str) -> Self {
        let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
        let diff =
            TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&before, &after);
        Self(diff.ops().iter().map(|op| op.as_tag_tuple()).collect())
    }

    /// Each run of old lines with the new ones in its place. Unlike all else here, these count from 0.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let groups = self.0.split(|(tag, ..)| *tag == DiffTag::Equal);
        groups.filter_map(|group| {
            let ((_, old, new), (_, last_old, last_new)) = (group.first()?, group.last()?);
            Some((old.start..last_old.end, new.start..last_new.end))
        })
    }

    /// Whether this line of the new text was added or edited.
    pub fn is_new(&self, line: usize) -> bool {
        let index = line.wrapping_sub(1);
        let holder = self.0.get(self.0.partition_point(|(_, _, new)| new.end <= index));
        holder.is_some_and(|(tag, _, new)| *tag != DiffTag::Equal && new.contains(&index))
    }

    /// Whether any of these lines of the new text was added or edited, or one between them removed.
    pub fn edits(&self, first: usize, last: usize) -> bool {
        self.0
            .iter()
            .any(|(tag, _, new)| *tag != DiffTag::Equal && new.start < last && new.end >= first)
    }

    /// The first line of the new text at which anything was added, edited or removed.
    pub fn first(&self) -> Option<usize> {
        self.0.iter().find(|(tag, ..)| *tag != DiffTag::Equal).map(|(_, _, new)| new.start + 1)
    }

    /// The line of the new text that stands where this line of the old one stood.
    pub fn forward(&self, line: usize) -> usize {
        let index = line.saturating_sub(1);
        let last = self.0.last().map_or(0, |(_, _, new)| new.end);
        let found = self.0.iter().find(|(_, old, _)| old.contains(&index));
        let moved = found.map_or(line, |(_, old, new)| {
            new.start + (index - old.start).min(new.len().saturating_sub(1)) + 1
        });
        moved.min(last).max(1)
    }
}
