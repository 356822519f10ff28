//! One render in progress: it notes everything that it reads and everything that it misses.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use super::keys::FileReads;
use super::sketch::Sketch;
use super::trees::Trees;
use super::{Cache, Fault, Gap, Input, Location, Outline, Render, Stop, cache};
use crate::git::{ReadError, Text, Tree};
use crate::locks::{Done, lock};

/// Whether the cluster serves `group/version`, or `group/version/Kind`.
pub type Served<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// Where the tree under review is written in a workspace.
pub const HERE: &str = "repo";

/// A tree that a render reads from.
#[derive(Clone)]
pub struct Mount {
    pub tree: Tree,
    /// Its folder in a workspace.
    pub folder: String,
}

impl Mount {
    pub fn is_here(&self) -> bool {
        self.folder == HERE
    }

    pub fn in_workspace(&self, path: &str) -> String {
        format!("{}/{path}", self.folder).trim_end_matches('/').into()
    }

    /// A fault in a file of this tree. One in another tree is blamed on the declaration.
    pub fn fault(&self, file: &str, line: usize, cause: String) -> Stop {
        if self.is_here() { Stop::at(file, line, cause) } else { Stop::declared("", cause) }
    }
}

/// The outputs of kustomize and helm, and how often they were made or reused.
pub struct Outputs {
    pub cache: Cache,
    pub runs: AtomicUsize,
    pub hits: AtomicUsize,
    /// For each run, held while it lasts. It keeps what ended one that gave no output.
    pub turns: Done<Arc<Mutex<Option<Gap>>>>,
    /// What a run would print, by its key, as cut from that of a shared run.
    pub shares: Mutex<HashMap<String, String>>,
    /// The objects in a manifest, by the hash of its content.
    pub sketches: Done<Option<Arc<[Sketch]>>>,
    /// By the hash of a chart's templates.
    pub file_reads: Done<Arc<FileReads>>,
}

impl Outputs {
    pub fn has(&self, key: &str) -> bool {
        lock(&self.shares).contains_key(key) || self.cache.path(cache::OUTPUTS, key).exists()
    }
}

pub struct Job<'a> {
    pub trees: &'a Trees,
    pub outputs: &'a Arc<Outputs>,
    pub here: Mount,
    pub served: Served<'a>,
    pub render: Render,
    /// A renderer is not run where an outline can be made.
    pub is_draft: bool,
}

impl Job<'_> {
    /// The tree of a location, and the path in it.
    pub fn open(&mut self, location: &Location) -> Result<(Mount, String), Gap> {
        let remote = &self.trees.remote;
        let (tree, path, is_fixed) = match location {
            Location::Here(path) => return Ok((self.here.clone(), path.clone())),
            Location::Git { url, revision, path } => {
                let is_sibling = || !self.trees.home.is_at(url) && remote.is_sibling(url);
                let is_fixed = revision.len() == 40 && !is_sibling();
                (self.trees.tree_at(url, revision), path.as_str(), is_fixed)
            }
            Location::Artifact { url, version, path } => {
                (remote.artifact(url, version), path.as_str(), version.digest().is_some())
            }
            Location::InChart(path) => {
                return Err(Gap::InPublishedChart(path.clone()));
            }
            Location::Url(url) => (
                remote.file(url).map(|content| Tree::of_files(vec![("file".into(), content)])),
                "file",
                false,
            ),
        };
        let moves_offline = matches!(location, Location::Git { url, .. }
            if self.trees.home.is_at(url) || self.trees.is_companion(url));
        self.render.volatile |=
            !(is_fixed && tree.is_ok()) && (moves_offline || remote.is_online());
        let whole_tree = match location {
            Location::Url(_) => location.clone(),
            _ => location.with_path(String::new()),
        };
        Ok((
            Mount {
                tree: tree?,
                folder: format!("remote-{}", cache::key_of(format!("{whole_tree:?}").as_bytes())),
            },
            path.into(),
        ))
    }

    /// Like `open`, for the folder that a declaration names.
    pub fn open_folder(&mut self, location: &Location) -> Result<(Mount, String), Stop> {
        let (mount, folder) = self.open(location)?;
        if mount.tree.is_folder(&folder) {
            return Ok((mount.clone(), mount.tree.resolve(&folder).unwrap_or(folder)));
        }
        self.note(&mount, &folder);
        Err(match mount.tree.resolve(&folder) {
            Ok(_) => {
                Stop::declared(&folder, format!("the path `{folder}` is a file, not a folder"))
            }
            Err(ReadError::Absent) => {
                Stop::declared(&folder, format!("the path `{folder}` does not exist"))
                    .of_kind(Fault::NoTarget)
            }
            Err(error) => Gap::unreadable(&folder, error).into(),
        })
    }

    /// Whether an outline takes the place of a renderer's run.
    pub fn outlines(&mut self, outline: Option<Outline>) -> bool {
        outline.map(|own| self.render.outline.get_or_insert_default().merge(own)).is_some()
    }

    /// Makes the render depend on what is at `path`, or on its absence.
    pub fn note(&mut self, mount: &Mount, path: &str) {
        self.note_as(mount, path, false);
    }

    /// Counts every file of a folder as read.
    pub fn note_whole(&mut self, mount: &Mount, folder: &str) {
        self.note_as(mount, folder, true);
    }

    fn note_as(&mut self, mount: &Mount, path: &str, whole: bool) {
        if mount.is_here() {
            let id = mount.tree.id(path).map(String::from);
            let target = mount.tree.resolve(path).ok().filter(|target| target != path);
            self.render.inputs.extend(target.into_iter().chain([path.into()]).map(|path| Input {
                path,
                id: id.clone(),
                whole,
            }));
        }
    }

    /// `Ok(None)` if there is no such file.
    pub fn read(&mut self, mount: &Mount, file: &str) -> Result<Option<Vec<u8>>, Gap> {
        self.note(mount, file);
        match mount.tree.content(file) {
            Ok(content) => Ok(Some(content)),
            Err(ReadError::Absent) => Ok(None),
            Err(error) => {
                if error == ReadError::NotInClone {
                    self.render.volatile |= !mount.is_here();
                    self.render.not_in_clone.push(file.into());
                }
                Err(Gap::unreadable(file, error))
            }
        }
    }

    pub fn read_text(&mut self, mount: &Mount, file: &str) -> Result<Option<String>, Gap> {
        let Some(text) = self.read(mount, file)?.as_deref().map(Text::of) else { return Ok(None) };
        self.render.gaps.extend(text.flaw.map(|why| Gap::unreadable(file, why)));
        Ok(Some(text.content))
    }
}
