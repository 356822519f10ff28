//! Finds the two trees that a review compares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::objects::{Objects, failure, output_of, run};
use super::store::{Object, Store};
use super::{Listing, Log, Tree};

#[derive(Clone)]
pub struct Repository {
    objects: Arc<Objects>,
}

pub struct Comparison {
    /// The tip of the base branch; after a conflict, the merge base.
    pub base: Tree,
    pub base_commit: String,
    /// What merging gives; after a conflict, the head.
    pub merged: Tree,
    pub head: Tree,
    pub conflict: bool,
}

/// What a commit points at.
struct Links {
    id: String,
    tree: String,
    parents: Vec<String>,
}

impl Links {
    fn of(Object { id, content }: Object) -> Option<Self> {
        let text = String::from_utf8_lossy(&content);
        let mut lines = text.lines();
        let tree = lines.next()?.strip_prefix("tree ")?.into();
        let parents = lines.map_while(|line| line.strip_prefix("parent ")).map(String::from);
        Some(Self { id, tree, parents: parents.collect() })
    }
}

impl Repository {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { objects: Arc::new(Objects::open(folder)?) })
    }

    fn store(&self) -> Option<&Store> {
        self.objects.store.as_ref()
    }

    pub fn origin_url(&self) -> Option<String> {
        const KEY: &str = "remote.origin.url";
        match self.store() {
            Some(store) => store.setting(KEY),
            None => self.objects.text(&["config", "--get", KEY]).ok(),
        }
    }

    pub fn work_tree(&self) -> Result<PathBuf> {
        Ok(self
            .objects
            .text(&["rev-parse", "--show-toplevel"])
            .context("a bare repository has no working tree")?
            .into())
    }

    /// The ref of the branch that pull requests usually merge into.
    pub fn default_branch(&self) -> Result<String> {
        let named =
            self.objects.text(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).ok();
        let usual = ["origin/main", "origin/master", "main", "master"].map(String::from);
        named
            .into_iter()
            .chain(usual)
            .find(|name| self.commit(name).is_ok())
            .context("no default branch was found; name one with --base")
    }

    /// Its name, if the clone has recorded it.
    pub fn default_branch_name(&self) -> Option<String> {
        const REFERENCE: &str = "refs/remotes/origin/HEAD";
        let is_unrecorded = self.store().is_some_and(|store| store.lacks_ref(REFERENCE));
        (!is_unrecorded && self.commit(REFERENCE).is_ok()).then(|| self.branch_name(REFERENCE))?
    }

    /// The latest commits on a branch that changed any of the files.
    pub fn log(&self, tip: &str, files: &[&str], most: usize) -> Log {
        Log::start(&self.objects, tip, files, most)
    }

    /// The branch that `reference` names, without its remote.
    pub fn branch_name(&self, reference: &str) -> Option<String> {
        let is_an_id =
            reference.len() == 40 && reference.bytes().all(|own| own.is_ascii_hexdigit());
        (!is_an_id).then_some(())?;
        let ask = ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", reference];
        let stored = self.store().and_then(|store| store.full_name(reference));
        let full = stored.or_else(|| self.objects.text(&ask).ok())?;
        let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        full.strip_prefix("refs/heads/").or_else(remote).map(String::from)
    }

    fn commit(&self, reference: &str) -> Result<Links> {
        let stored = self.store().and_then(|store| store.commit(reference));
        let found = stored.or_else(|| self.objects.read(&format!("{reference}^{{commit}}")).ok());
        found
            .and_then(Links::of)
            .with_context(|| format!("`{reference}` is not a commit in this repository"))
    }

    /// Without a reference, the working tree with its untracked files.
    fn commit_or_working_tree(&self, reference: Option<&str>) -> Result<Links> {
        match reference {
            Some(reference) => self.commit(reference),
            None => self.commit(&self.commit_working_tree()?),
        }
    }

    /// The tree of a commit, or without one the working tree.
    pub fn tree(&self, reference: Option<&str>) -> Result<Tree> {
        Tree::load(&self.objects, &self.commit_or_working_tree(reference)?.tree, Listing::default())
    }

    /// The more the base is like `known`, the less is read.
    pub fn compare(&self, base: &str, head: Option<&str>, known: Listing) -> Result<Comparison> {
        let (tip, head) = (self.commit(base)?, self.commit_or_working_tree(head)?);
        let fork = match head.parents.contains(&tip.id) {
            true => Some(tip.id.clone()),
            false => self.objects.text(&["merge-base", &tip.id, &head.id]).ok(),
        };
        let fork = fork.with_context(|| format!("`{base}` and the head share no history here; a shallow clone needs `git fetch --unshallow`"))?;
        let merged = if fork == tip.id { None } else { self.merge(&tip.id, &head.id)? };
        let conflict = merged.is_none() && fork != tip.id;
        let start = if conflict { self.commit(&fork)? } else { tip };
        let base = Tree::load(&self.objects, &start.tree, known)?;
        let head = base.load_next(&head.tree)?;
        let merged = merged.map_or_else(|| Ok(head.clone()), |id| base.load_next(&id))?;
        Ok(Comparison { base, base_commit: start.id, merged, head, conflict })
    }

    /// The merged tree, unless the two conflict.
    fn merge(&self, base: &str, head: &str) -> Result<Option<String>> {
        self.objects.divert_writes()?;
        let arguments = ["merge-tree", "--write-tree", "--no-messages", base, head];
        let output = output_of(self.objects.command().args(arguments))?;
        let (listing, complaints) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        // Git also exits with 1 when it cannot start the merge, or cannot store a merged file.
        let is_sound = !complaints.lines().any(|line| line.starts_with("error:"));
        match (output.status.code(), listing.lines().next()) {
            (Some(0), Some(tree)) => Ok(Some(tree.into())),
            (Some(1), Some(_)) if is_sound => Ok(None),
            _ => Err(failure(&output).context("git could not merge the change into its base")),
        }
    }

    fn commit_working_tree(&self) -> Result<String> {
        let top = self.work_tree().context("name a commit with --head")?;
        let own_index = self.objects.git_path("index")?;
        let index = self.objects.divert_writes()?.join("index");
        // With the copy git reads only the files that changed. Its age tells git which to distrust.
        if own_index.exists() {
            std::fs::copy(&own_index, &index)
                .with_context(|| format!("{} cannot be written", index.display()))?;
            std::fs::File::options()
                .write(true)
                .open(&index)?
                .set_modified(own_index.metadata()?.modified()?)?;
        }
        let git = |args: &[&str]| -> Result<String> {
            let mut git = self.objects.command();
            git.arg("-C").arg(&top).args([
                "-c",
                "user.name=presync",
                "-c",
                "user.email=presync@localhost",
            ]);
            Ok(String::from_utf8_lossy(&run(git.args(args).env("GIT_INDEX_FILE", &index))?)
                .trim()
                .into())
        };
        git(&["add", "--all"]).context("the working tree could not be read")?;
        let tree = git(&["write-tree"])?;
        let mut args = vec!["commit-tree", "--no-gpg-sign", "-m", "working tree", &tree];
        if self.commit("HEAD").is_ok() {
            args.extend(["-p", "HEAD"]);
        }
        git(&args)
    }
}
