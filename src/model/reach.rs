//! How many of a repository's manifests some application reads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::discover::Deployment;
use crate::git::path;

#[derive(Serialize)]
pub struct Reach {
    /// The files that hold Kubernetes objects, apart from examples that nothing reads.
    pub manifests: usize,
    pub read: usize,
    /// The largest first.
    pub unread: Vec<UnreadFolder>,
}

#[derive(Serialize)]
pub struct UnreadFolder {
    pub folder: String,
    pub manifests: usize,
}

impl Reach {
    pub fn of(deployment: &Deployment) -> Self {
        let survey = &deployment.survey;
        let is_read =
            |file: &&str| deployment.deploys(file) || deployment.consulted.contains(*file);
        let (read, mut unread): (Vec<_>, Vec<_>) =
            survey.files_where(|facts| facts.objects).into_iter().partition(is_read);
        unread.retain(|file| !survey.is_example(file));
        let reached: HashSet<_> =
            read.iter().flat_map(|file| path::ancestors(file)).chain([""]).collect();
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for file in &unread {
            let outermost =
                path::ancestors(file).take_while(|folder| !reached.contains(folder)).last();
            *counts.entry(outermost.unwrap_or(path::parent(file))).or_default() += 1;
        }
        let folder = |(folder, manifests): (&str, usize)| UnreadFolder {
            folder: if folder.is_empty() { "." } else { folder }.into(),
            manifests,
        };
        let mut folders: Vec<_> = counts.into_iter().map(folder).collect();
        folders.sort_by_key(|folder| Reverse(folder.manifests));
        Self { manifests: read.len() + unread.len(), read: read.len(), unread: folders }
    }
}
