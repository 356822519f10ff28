//! Earlier changes to the files that define the changed resources.

use std::collections::BTreeSet;

use super::Sides;
use super::rendered_diff::differences;
use crate::git::{Commit, Log, Repository};
use crate::report::EarlierChange;

const FILES: usize = 50;
const SHOWN: usize = 5;

pub struct History<'a> {
    repository: &'a Repository,
    base_commit: &'a str,
    /// A search that was started on a guess, with its files.
    early: Option<(Vec<String>, Log)>,
}

impl<'a> History<'a> {
    pub fn new(repository: &'a Repository, base_commit: &'a str) -> Self {
        Self { repository, base_commit, early: None }
    }

    /// Most changes edit the very manifests whose objects then differ, so git can search while
    /// those are rendered.
    pub fn expect(&mut self, manifests: &[&str]) {
        let files = Vec::from_iter(BTreeSet::from_iter(manifests).into_iter().take(FILES).copied());
        let log = self.repository.log(self.base_commit, &files, SHOWN);
        self.early = Some((files.into_iter().map(String::from).collect(), log));
    }

    pub fn of(self, sides: &Sides) -> Vec<EarlierChange> {
        let files = defining_files(sides);
        let early = self.early.filter(|(guess, _)| *guess == files).map(|(_, log)| log);
        let log = early.unwrap_or_else(|| self.repository.log(self.base_commit, &files, SHOWN));
        told(&log.commits())
    }
}

fn defining_files<'a>(sides: &Sides<'a>) -> Vec<&'a str> {
    let changed = sides.scope.applications.iter().flat_map(|key| differences(sides, key));
    let mut files = BTreeSet::new();
    for old in changed.filter_map(|difference| difference.old) {
        files.extend(old.resource.origin.file.as_deref());
        files.extend(
            sides
                .scope
                .files_before
                .iter()
                .map(String::as_str)
                .filter(|file| old.application.render.reads(file)),
        );
        if files.len() >= FILES {
            break;
        }
    }
    files.into_iter().take(FILES).collect()
}

fn told(commits: &[Commit]) -> Vec<EarlierChange> {
    let entry = |(index, commit): (usize, &Commit)| {
        let (title, pull_request) = title_of(commit);
        let reverts_it = |later: &Commit| {
            later.body.contains(&commit.id)
                || is_revert(&title_of(later).0)
                    && title_of(later).0.contains(&format!("\"{title}"))
        };
        let was_reverted = commits[..index].iter().any(reverts_it);
        EarlierChange {
            commit: commit.id.clone(),
            date: commit.date.clone(),
            is_revert: is_revert(&title),
            title: title.chars().take(120).collect(),
            pull_request,
            was_reverted,
        }
    };
    commits.iter().enumerate().map(entry).collect()
}

fn is_revert(title: &str) -> bool {
    title.to_lowercase().starts_with("revert")
}

/// The title and the pull request's number, as GitHub's merges and squashes write them.
fn title_of(commit: &Commit) -> (String, Option<u64>) {
    if let Some(rest) = commit.subject.strip_prefix("Merge pull request #") {
        return (
            commit.body.lines().next().unwrap_or_default().into(),
            rest.split(' ').next().and_then(|number| number.parse().ok()),
        );
    }
    let squashed = commit.subject.strip_suffix(')').and_then(|subject| subject.rsplit_once(" (#"));
    match squashed.and_then(|(title, number)| Some((title, number.parse().ok()?))) {
        Some((title, number)) => (title.into(), Some(number)),
        None => (commit.subject.clone(), None),
    }
}
