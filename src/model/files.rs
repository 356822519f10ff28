//! The names of a snapshot's files and folders, without their content.

use super::Snapshot;
use crate::discover::Application;
use crate::git::path;
use crate::render::{self, Source};

impl Snapshot {
    /// Sorted.
    pub fn files(&self) -> Vec<&str> {
        self.tree.files("")
    }

    /// Sorted.
    pub fn docs(&self) -> Vec<&str> {
        let list =
            || self.files().into_iter().filter(|own| path::is_doc(own)).map(String::from).collect();
        self.docs.get_or_init(list).iter().map(String::as_str).collect()
    }

    /// All but the root, sorted.
    pub fn folders(&self) -> Vec<&str> {
        self.tree.folders()
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.tree.exists(path)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.tree.is_folder(path)
    }

    /// With symbolic links followed.
    pub fn real_path(&self, path: &str) -> Option<String> {
        self.tree.resolve(path).ok()
    }

    pub fn kustomization_in(&self, folder: &str) -> Option<String> {
        render::kustomization_in(&self.tree, folder)
    }
}

impl Application {
    /// The folders that it syncs without their subfolders.
    pub fn shallow_folders(&self) -> impl Iterator<Item = &str> {
        self.recipe.sources.iter().filter_map(|source| match source {
            Source::Directory(own) if !own.recurse && own.include.is_none() => own.at.here(),
            _ => None,
        })
    }
}
