//! The tree as a Flux source serves it, and the way back from its paths to the repository's.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use globset::GlobMatcher;

use super::artifact::{contents_of, is_glob};
use super::source_ignore::Ignore;
use super::{Artifact, Copying, Gap, Input, Location, Render, Strategy};
use crate::git::{Entry, Tree, path};
use crate::limits;
use crate::manifest::{self, Resource};

pub struct View {
    pub tree: Tree,
    /// Differs whenever the ignore patterns do, which the ids of folders do not show.
    pub patterns: String,
    keeps_tree: bool,
    /// For each copy, the files of the repository that it was made from.
    copied: BTreeMap<String, Vec<String>>,
    /// Where a source that is out of reach would have been copied to.
    missing: Vec<(String, Gap)>,
}

impl View {
    pub fn of(
        tree: &Tree,
        artifact: &Artifact,
        open: &dyn Fn(&Location) -> Result<Tree, Gap>,
    ) -> Self {
        let ignore = artifact.keeps.as_ref().map(|filter| Ignore::of(tree, filter));
        let mut view = Self {
            tree: tree.without(|file| ignore.as_ref().is_none_or(|ignore| ignore.hides(file))),
            keeps_tree: ignore.is_some(),
            patterns: ignore.map(|ignore| ignore.key).unwrap_or_default(),
            copied: BTreeMap::new(),
            missing: Vec::new(),
        };
        for copying in &artifact.copies {
            let opened = copying.from.clone().and_then(|from| Ok((open(&from)?, from)));
            if let Err(gap) = opened.and_then(|(source, from)| view.copy(&source, &from, copying)) {
                let to = path::join("", &copying.to).unwrap_or_default();
                if view.keeps_tree && !view.tree.exists(&to) {
                    view.tree = view.tree.with_entries(vec![(to.clone(), Entry::Unseen)]);
                }
                view.missing.push((to, gap));
            }
        }
        view
    }

    fn copy(&mut self, source: &Tree, from: &Location, copying: &Copying) -> Result<(), Gap> {
        let ignore = copying.filter.as_ref().map(|filter| Ignore::of(source, filter));
        let mut entries = Vec::new();
        for (file, to) in targets(source, from.path(), copying, &self.tree) {
            if ignore.as_ref().is_some_and(|ignore| ignore.hides(file)) {
                continue;
            }
            if self.copied.len() >= limits::RENDER_FILES {
                return Err(Gap::Limit(super::Limit::Input));
            }
            let merged = (copying.strategy == Strategy::Merge)
                .then(|| merged(&self.tree.text(&to).ok()?, &source.text(file).ok()?))
                .flatten();
            let origins = self.copied.entry(to.clone()).or_default();
            if merged.is_none() {
                origins.clear();
            }
            origins.extend(from.here().map(|_| file.to_owned()));
            entries.push((
                to,
                match merged {
                    Some(content) => Entry::Content(content),
                    None if from.here().is_some() => Entry::CopyOf(source, file),
                    None => source.bytes(file).map_or(Entry::Unseen, Entry::Content),
                },
            ));
        }
        self.tree = self.tree.with_entries(entries);
        Ok(())
    }

    /// Whether a file of the repository is nowhere in it.
    pub fn lacks(&self, file: &str) -> bool {
        let is_kept = self.keeps_tree && self.tree.exists(file);
        !is_kept && self.copied.values().flatten().all(|origin| origin != file)
    }

    /// A render of this view, with the paths of `repository` and with what the view lacks.
    pub fn in_repository(&self, render: Arc<Render>, repository: &Tree) -> Arc<Render> {
        let is_plain = self.keeps_tree && self.copied.is_empty() && self.missing.is_empty();
        if is_plain && render.failure.is_none() {
            return render;
        }
        let mut render = Arc::unwrap_or_clone(render);
        self.add_gaps(&mut render);
        let is_left_out = |input: &&Input| input.id.is_none() && repository.exists(&input.path);
        let left_out = render.inputs.iter().find(is_left_out);
        if let Some(failure) = &mut render.failure {
            match left_out {
                _ if !self.keeps_tree => {
                    failure.cause += ". Its source holds only what the ArtifactGenerator copies"
                }
                Some(input) => failure.cause += &format!(". Its source ignores `{}`", input.path),
                None => {}
            }
            failure.at =
                failure.at.take().and_then(|(file, line)| Some((self.origin(&file)?, line)));
        }
        let read = self.copied.iter().filter(|(copy, _)| render.reads(copy));
        let read: Vec<_> = read.flat_map(|(_, origins)| origins).collect();
        render.inputs.retain(|input| self.keeps_tree && !self.copied.contains_key(&input.path));
        render.inputs.extend(read.into_iter().map(|file| Input {
            path: file.clone(),
            id: repository.id(file).map(String::from),
            whole: false,
        }));
        for files in [&mut render.kustomizations, &mut render.barren] {
            *files = files.iter().filter_map(|file| self.origin(file)).collect();
        }
        for resource in &mut render.resources {
            let file = resource.origin.file.as_deref().and_then(|file| self.origin(file));
            if file != resource.origin.file {
                Arc::<Resource>::make_mut(resource).origin.file = file;
            }
        }
        Arc::new(render)
    }

    fn add_gaps(&self, render: &mut Render) {
        for (folder, gap) in &self.missing {
            let is_inside = |own: &Gap| matches!(own, Gap::Unreadable { file, .. } if path::within(file, folder).is_some());
            let looks_inside = |input: &Input| path::within(&input.path, folder).is_some();
            if !self.keeps_tree
                || render.gaps.iter().any(is_inside)
                || render.inputs.iter().any(looks_inside)
            {
                render.gaps.retain(|own| !is_inside(own));
                render.gaps.push(gap.clone());
                // What it misses may well be in there.
                render.failure = None;
            }
        }
    }

    fn origin(&self, file: &str) -> Option<String> {
        match self.copied.get(file) {
            Some(origins) => origins.last().cloned(),
            None => self.keeps_tree.then(|| file.to_owned()),
        }
    }
}

/// Each file that a copy takes, and where it goes. As with `cp`, a folder goes into the target.
fn targets<'a>(
    source: &'a Tree,
    pattern: &str,
    copying: &Copying,
    so_far: &Tree,
) -> Vec<(&'a str, String)> {
    let to = path::join("", &copying.to).unwrap_or_default();
    let fixed: Vec<_> = pattern.split('/').take_while(|name| !is_glob(name)).collect();
    let fixed = fixed.join("/");
    let (files, dropped) = if is_glob(pattern) {
        let dropped = contents_of(pattern).filter(|folder| !is_glob(folder));
        let is_plain_folder = dropped.is_some_and(|own| !own.contains(['{', '}', '\\']));
        let wanted = LazyCell::new(|| glob(pattern));
        let is_wanted = |file: &&str| {
            let mut places = path::ancestors(file).chain([*file]);
            is_plain_folder
                || wanted.as_ref().is_some_and(|wanted| places.any(|place| wanted.is_match(place)))
        };
        (source.files(&fixed).into_iter().filter(is_wanted).collect(), dropped.unwrap_or_default())
    } else if source.is_folder(pattern) {
        (source.files(pattern), path::parent(pattern))
    } else {
        let files = source.files(path::parent(pattern)).into_iter().filter(|file| *file == pattern);
        if !copying.to.ends_with('/') && !to.is_empty() && !so_far.is_folder(&to) {
            return files.map(|file| (file, to.clone())).collect();
        }
        (files.collect::<Vec<_>>(), path::parent(pattern))
    };
    let excluded: Vec<_> = copying.exclude.iter().filter_map(|pattern| glob(pattern)).collect();
    let is_kept = |file: &&str| {
        let names = [file, path::within(file, &fixed).unwrap_or(file), path::name(file)];
        !excluded.iter().any(|glob| names.iter().any(|name| glob.is_match(name)))
    };
    let target = |file| Some((file, path::child(&to, path::within(file, dropped)?)));
    files.into_iter().filter(is_kept).filter_map(target).collect()
}

fn glob(pattern: &str) -> Option<GlobMatcher> {
    crate::patterns::glob(pattern, true).ok()
}

fn merged(under: &str, over: &str) -> Option<Vec<u8>> {
    let mut values = manifest::parse_value(under).ok()?;
    manifest::merge(&mut values, &manifest::parse_value(over).ok()?);
    Some(values.to_string().into())
}
