//! One render in progress: it notes everything that it reads and everything that it misses.

use std::sync::Arc;

use super::objects::{self, Object};
use super::{
    Fault, Flaw, Gap, Input, Limit, Location, Recipe, Render, Renderer, Served, Source, Stop,
    cache, directory, helm, kustomize, substitute,
};
use crate::budget::Budget;
use crate::git::{ReadError, Tree, decode};
use crate::limits;
use crate::manifest::Origin;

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

pub struct Job<'a> {
    pub renderer: &'a Renderer,
    pub here: Mount,
    pub served: Served<'a>,
    pub render: Render,
}

impl<'a> Job<'a> {
    pub fn new(renderer: &'a Renderer, tree: &Tree, served: Served<'a>) -> Self {
        Self {
            renderer,
            here: Mount { tree: tree.clone(), folder: HERE.into() },
            served,
            render: Render::default(),
        }
    }

    pub fn run(mut self, recipe: &Recipe) -> Render {
        let mut objects: Vec<Object> = Vec::new();
        for (index, source) in recipe.sources.iter().enumerate() {
            match self.objects_of(source).and_then(|found| self.all_typed(found)) {
                Ok(mut found) => {
                    found.iter_mut().for_each(|object| object.origin.source = index);
                    // Of two sources that give one resource, Argo CD takes the later.
                    objects.retain(|earlier| {
                        !found.iter().any(|later| later.has_identity_of(earlier))
                    });
                    objects.extend(found);
                }
                Err(Stop::Gap(gap)) => self.render.gaps.push(gap),
                Err(Stop::Failure(failure)) => drop(self.render.failure.get_or_insert(failure)),
            }
        }
        if objects.len() > limits::RESOURCES_PER_APPLICATION {
            self.render.gaps.push(Gap::Limit(Limit::Resources));
        } else if self.render.failure.is_none() {
            let budget = substitute::budget();
            objects.into_iter().for_each(|object| self.keep(object, recipe, &budget));
            self.render.gaps.extend(budget.check().err().map(Gap::from));
        }
        self.render.inputs.sort();
        self.render.inputs.dedup();
        self.render.gaps.sort();
        self.render.gaps.dedup();
        self.render
    }

    /// Both renderers print an object without an `apiVersion`, which no controller can apply.
    fn all_typed(&self, found: Vec<Object>) -> Result<Vec<Object>, Stop> {
        let untyped = found.iter().find_map(|object| Some((object, object.missing_key()?)));
        let Some((object, key)) = untyped else { return Ok(found) };
        let Some(file) = &object.origin.file else {
            return Err(Stop::declared("", format!("an object has no `{key}`")));
        };
        let line = match objects::flaw_of(&self.here.tree.text(file).unwrap_or_default()) {
            Some(Flaw::Lacks { line, .. }) => line,
            _ => 0,
        };
        Err(Stop::at(file, line, format!("an object in `{file}` has no `{key}`")))
    }

    fn keep(&mut self, mut object: Object, recipe: &Recipe, budget: &Budget) {
        objects::hide_encrypted(&mut object.body);
        let index = self.render.resources.len();
        let lost = recipe
            .variables
            .as_ref()
            .map(|variables| substitute::apply(&mut object.body, variables, index, budget));
        if let Some(resource) = object.into_resource() {
            self.render.lost.extend(lost.into_iter().flatten());
            self.render.resources.push(Arc::new(resource));
        }
    }

    fn objects_of(&mut self, source: &Source) -> Result<Vec<Object>, Stop> {
        match source {
            Source::File(file) => directory::read_file(self, &self.here.clone(), file),
            Source::Directory(directory) => directory::render(self, directory),
            // A build stops at its first fault, and the files after that one concern it too.
            Source::Kustomize(source) => kustomize::render(self, source).inspect_err(|_| {
                source.at.here().into_iter().for_each(|root| kustomize::note_named(self, root))
            }),
            Source::Objects { bodies, file } => {
                let origin = Origin { file: file.clone(), generated: true, source: 0 };
                Ok(objects::of_values(bodies.clone(), &origin))
            }
            Source::Helm(helm) => helm::render(self, helm),
            Source::Stopped { stop, folder } => {
                if let Some(folder) = folder {
                    kustomize::note_reachable(self, folder);
                }
                Err(stop.clone())
            }
        }
    }

    /// The tree of a location, and the path in it.
    pub fn open(&mut self, location: &Location) -> Result<(Mount, String), Gap> {
        let remote = &self.renderer.remote;
        let (tree, path, is_fixed) = match location {
            Location::Here(path) => return Ok((self.here.clone(), path.clone())),
            Location::Git { url, revision, path } => {
                (self.renderer.tree_at(url, revision), path.as_str(), revision.len() == 40)
            }
            Location::Artifact { url, version, path } => {
                (remote.artifact(url, version), path.as_str(), version.starts_with("sha256:"))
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
        let is_pinned_here =
            matches!(location, Location::Git { url, .. } if self.renderer.home.is_at(url));
        self.render.volatile |=
            !(is_fixed && tree.is_ok()) && (is_pinned_here || self.renderer.remote.is_online());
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
        Ok(self.read(mount, file)?.map(decode))
    }
}
