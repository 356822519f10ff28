//! Runs git on a repository without writing to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use foldhash::HashMap;
use tempfile::TempDir;

use super::ReadError;
use crate::limits;
use crate::locks::lock;

/// Of what was read ahead.
const KEPT_BYTES: usize = 32 << 20;
/// Of the first files that are read one by one. Several rules ask for each that changed.
const KEPT_SINGLY_BYTES: usize = 2 << 20;
/// Fewer files are not worth another process.
const LEAST_READ_AHEAD: usize = 32;

pub struct Objects {
    folder: PathBuf,
    /// Holds what merging and reading the working tree write, beside the repository's own store.
    scratch: OnceLock<(TempDir, PathBuf)>,
    reader: Mutex<Option<Reader>>,
    /// By id.
    kept: Mutex<HashMap<String, Vec<u8>>>,
    /// Held while reading, so that two who want the same files start one process.
    bytes_read_ahead: Mutex<usize>,
    bytes_read_singly: AtomicUsize,
    /// How often a blob was asked for that a partial clone lacks.
    pub misses: AtomicUsize,
}

pub struct Object {
    pub id: String,
    pub content: Vec<u8>,
}

impl Objects {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            scratch: OnceLock::new(),
            reader: Mutex::default(),
            kept: Mutex::default(),
            bytes_read_ahead: Mutex::default(),
            bytes_read_singly: 0.into(),
            misses: 0.into(),
        }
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

    /// Asks for blobs at once, as far as there is room, and tells whether they were many.
    /// What fails is left to `blob`.
    pub fn read_ahead<'a>(&self, ids: impl Iterator<Item = &'a str>) -> bool {
        let mut used = lock(&self.bytes_read_ahead);
        let kept = lock(&self.kept);
        let ids: Vec<_> = ids.filter(|id| !kept.contains_key(*id)).collect();
        drop(kept);
        let mut read = || -> io::Result<()> {
            // With a process of its own, so that a single file need not wait for these.
            let mut reader = Reader::start(self.command())?;
            reader.ask(&ids)?;
            for _ in &ids {
                let Ok(blob) = reader.answer()? else { continue };
                self.keep(&mut used, blob).ok_or(io::ErrorKind::OutOfMemory)?;
            }
            Ok(())
        };
        let are_many = ids.len() >= LEAST_READ_AHEAD;
        if are_many {
            let _ = read();
        } else if ids.len() > 1 {
            let blobs = self.read_all(&ids).unwrap_or_default();
            blobs.into_iter().try_for_each(|blob| self.keep(&mut used, blob));
        }
        are_many
    }

    fn keep(&self, used: &mut usize, Object { id, content }: Object) -> Option<()> {
        *used = Some(*used + content.len()).filter(|total| *total <= KEPT_BYTES)?;
        lock(&self.kept).insert(id, content);
        Some(())
    }

    /// Those of these blobs that were read ahead.
    pub fn pack<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let (kept, mut pack) = (lock(&self.kept), Vec::new());
        for (id, content) in ids.filter_map(|id| kept.get_key_value(id)) {
            pack.extend(format!("{id} blob {}\n", content.len()).as_bytes());
            pack.extend(content);
            pack.push(b'\n');
        }
        pack
    }

    /// Takes them as read ahead.
    pub fn unpack(&self, mut pack: &[u8]) {
        let mut used = lock(&self.bytes_read_ahead);
        while let Ok(Ok(blob)) = next_object(&mut pack)
            && self.keep(&mut used, blob).is_some()
        {}
    }

    /// Where a symbolic link points, which is asked again for every path through it.
    pub fn link(&self, id: &str) -> Result<String, ReadError> {
        const PATH_BYTES: usize = 4096;
        let content = self.blob(id)?;
        let target = String::from_utf8_lossy(&content).into_owned();
        lock(&self.kept).extend((content.len() <= PATH_BYTES).then(|| (id.into(), content)));
        Ok(target)
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>, ReadError> {
        if let Some(content) = lock(&self.kept).get(id) {
            return Ok(content.clone());
        }
        let read = self.read(id).map(|object| object.content);
        self.misses.fetch_add(usize::from(read == Err(ReadError::NotInClone)), Ordering::Relaxed);
        read.inspect(|content| {
            let earlier = self.bytes_read_singly.fetch_add(content.len(), Ordering::Relaxed);
            if earlier + content.len() <= KEPT_SINGLY_BYTES {
                lock(&self.kept).insert(id.into(), content.clone());
            }
        })
    }

    /// By any name that git knows, without another process.
    pub fn read(&self, name: &str) -> Result<Object, ReadError> {
        self.read_all(&[name])?.pop().ok_or(ReadError::NotInClone)
    }

    pub fn read_all(&self, names: &[&str]) -> Result<Vec<Object>, ReadError> {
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

/// One `git cat-file`, which answers until it is dropped.
struct Reader {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn start(mut git: Command) -> io::Result<Self> {
        git.args(["cat-file", "--batch-command", "--buffer"]).stdin(Stdio::piped());
        let mut child = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let questions = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, questions, answers })
    }

    /// Git reads all the questions before it answers one, so no pipe fills up.
    fn ask(&mut self, names: &[&str]) -> io::Result<()> {
        let lines = names.iter().flat_map(|name| ["contents ", name, "\n"]);
        self.questions.write_all(String::from_iter(lines.chain(["flush\n"])).as_bytes())
    }

    fn answer(&mut self) -> io::Result<Result<Object, ReadError>> {
        next_object(&mut self.answers)
    }
}

/// In the form that `git cat-file --batch` prints.
fn next_object(stream: &mut impl BufRead) -> io::Result<Result<Object, ReadError>> {
    let mut header = String::new();
    if stream.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut words = header.split_ascii_whitespace();
    let (Some(id), Some(Ok(size))) = (words.next(), words.next_back().map(str::parse::<usize>))
    else {
        return Ok(Err(ReadError::NotInClone));
    };
    if size > limits::FILE_BYTES {
        io::copy(&mut stream.take(size as u64 + 1), &mut io::sink())?;
        return Ok(Err(ReadError::TooLarge));
    }
    let mut content = vec![0; size + 1];
    stream.read_exact(&mut content)?;
    content.pop();
    Ok(Ok(Object { id: id.into(), content }))
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
