//! Reads a repository, and runs git on it, without writing to it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use foldhash::HashMap;
use tempfile::TempDir;

use super::ReadError;
use super::cat_file::{Reader, next_object};
use super::store::{Object, Store};
use crate::locks::lock;

/// Of the first files that are read. Most are asked for several times.
const KEPT_BYTES: usize = 32 << 20;
/// Fewer are not worth a process or a file of their own.
pub const MANY_BLOBS: usize = 32;

pub struct Objects {
    folder: PathBuf,
    pub store: Option<Store>,
    /// Holds what merging and reading the working tree write, beside the repository's own objects.
    scratch: OnceLock<(TempDir, PathBuf)>,
    reader: Mutex<Option<Reader>>,
    kept: Mutex<Kept>,
    /// Held meanwhile, so that two who want the same files start one process.
    reading_ahead: Mutex<()>,
    /// How often a blob was asked for that a partial clone lacks.
    pub misses: AtomicUsize,
}

#[derive(Default)]
struct Kept {
    by_id: HashMap<String, Vec<u8>>,
    bytes: usize,
}

impl Kept {
    /// `None` if there is no room.
    fn add(&mut self, Object { id, content }: Object) -> Option<()> {
        self.bytes = Some(self.bytes + content.len()).filter(|total| *total <= KEPT_BYTES)?;
        self.bytes -= self.by_id.insert(id, content).map_or(0, |same| same.len());
        Some(())
    }
}

impl Objects {
    pub fn open(folder: &Path) -> Result<Self> {
        let at = |top: &Path| Self { store: Store::open(top), ..Self::through_git(top) };
        let here = at(folder);
        // Names of files start at the top, so git must run there.
        Ok(if here.store.is_some() { here } else { at(&here.top()?) })
    }

    pub fn through_git(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            store: None,
            scratch: OnceLock::new(),
            reader: Mutex::default(),
            kept: Mutex::default(),
            reading_ahead: Mutex::default(),
            misses: 0.into(),
        }
    }

    /// Fails unless git can read the repository.
    pub fn top(&self) -> Result<PathBuf> {
        let folder = self.folder.display();
        let way_up = self.text(&["rev-parse", "--show-cdup"]);
        let top = way_up.map(|way| self.folder.join(way));
        top.with_context(|| format!("{folder} is not a git repository that can be read"))
    }

    pub fn command(&self) -> Command {
        let mut git = Command::new("git");
        // A hook that calls presync sets these for another repository.
        for variable in
            ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"]
        {
            git.env_remove(variable);
        }
        git.arg("-C").arg(&self.folder).args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.splitIndex=false",
        ]);
        // A partial clone must not fetch what it lacks.
        git.envs([
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("LC_ALL", "C"),
        ]);
        if let Some((scratch, objects)) = self.scratch.get() {
            git.env("GIT_OBJECT_DIRECTORY", scratch.path())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("{objects:?}"));
        }
        git.stdin(Stdio::null());
        git
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        run(self.command().args(args))
    }

    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim().into())
    }

    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.text(&["rev-parse", "--path-format=absolute", "--git-path", name])?.into())
    }

    /// From now on git writes new objects to a temporary folder, which is returned.
    pub fn divert_writes(&self) -> Result<&Path> {
        if self.scratch.get().is_none() {
            let folder = tempfile::tempdir().context("no temporary folder can be made")?;
            let _ = self.scratch.set((folder, self.git_path("objects")?));
            *lock(&self.reader) = None;
        }
        Ok(self.scratch.get().context("no temporary folder")?.0.path())
    }

    /// Where git may have to be asked, asks for all at once. What fails is left to `blob`.
    pub fn read_ahead<'a>(&self, ids: impl Iterator<Item = &'a str>) {
        // The store does not see the scratch folder.
        if self.store.is_some() && self.scratch.get().is_none() {
            return;
        }
        let _turn = lock(&self.reading_ahead);
        let ids = self.not_kept(ids);
        if ids.len() >= MANY_BLOBS {
            self.keep_from_git(&ids);
        }
    }

    /// As far as there is room. With a process of its own, so that a single file need not wait.
    fn keep_from_git(&self, ids: &[&str]) -> Option<()> {
        let mut reader = Reader::start(self.command()).ok()?;
        reader.ask(ids).ok()?;
        for _ in ids {
            let Ok(blob) = reader.answer().ok()? else { continue };
            lock(&self.kept).add(blob)?;
        }
        Some(())
    }

    pub fn not_kept<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let kept = lock(&self.kept);
        ids.filter(|id| !kept.by_id.contains_key(*id)).collect()
    }

    /// Those of these blobs that have been read and kept.
    pub fn pack<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let (kept, mut pack) = (lock(&self.kept), Vec::new());
        for (id, content) in ids.filter_map(|id| kept.by_id.get_key_value(id)) {
            pack.extend(format!("{id} blob {}\n", content.len()).as_bytes());
            pack.extend(content);
            pack.push(b'\n');
        }
        pack
    }

    /// Takes them as read.
    pub fn unpack(&self, mut pack: &[u8]) {
        while let Ok(Ok(blob)) = next_object(&mut pack)
            && lock(&self.kept).add(blob).is_some()
        {}
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>, ReadError> {
        if let Some(content) = lock(&self.kept).by_id.get(id) {
            return Ok(content.clone());
        }
        let read = self.read(id);
        let is_missing = matches!(read, Err(ReadError::NotInClone));
        self.misses.fetch_add(usize::from(is_missing), Ordering::Relaxed);
        let blob = read?;
        let content = blob.content.clone();
        lock(&self.kept).add(blob);
        Ok(content)
    }

    /// By any name that git knows.
    pub fn read(&self, name: &str) -> Result<Object, ReadError> {
        self.read_all(&[name])?.pop().ok_or(ReadError::NotInClone)
    }

    pub fn read_all(&self, names: &[&str]) -> Result<Vec<Object>, ReadError> {
        let stored = names.iter().map(|name| self.store.as_ref()?.object(name));
        Option::from_iter(stored).map_or_else(|| self.ask_git(names), Ok)
    }

    fn ask_git(&self, names: &[&str]) -> Result<Vec<Object>, ReadError> {
        if names.iter().any(|name| name.contains(['\n', '\0'])) {
            return Err(ReadError::Absent);
        }
        let mut slot = lock(&self.reader);
        if slot.is_none() {
            *slot = Reader::start(self.command()).ok();
        }
        let reader = slot.as_mut().ok_or(ReadError::NotInClone)?;
        let answers: io::Result<Vec<_>> =
            reader.ask(names).and_then(|()| names.iter().map(|_| reader.answer()).collect());
        answers.map(Result::from_iter).unwrap_or_else(|_| {
            // Some versions of git exit at a blob that a partial clone lacks.
            *slot = None;
            Err(ReadError::NotInClone)
        })
    }
}

pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = output_of(command)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(&output)) }
}

pub fn output_of(command: &mut Command) -> Result<Output> {
    command.output().context("git could not be started; is it installed?")
}

pub fn failure(output: &Output) -> anyhow::Error {
    match String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ") {
        "" => anyhow!("git ended with {}", output.status),
        said => anyhow!("{said}"),
    }
}
