//! Runs git on a repository without writing to it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::ReadError;
use crate::limits;
use crate::locks::lock;

/// Of what was read ahead.
const KEPT_BYTES: usize = 32 << 20;
/// For fewer files, asking one by one costs less than another process.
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

    /// Asks for many blobs at once, as far as there is room. What fails is left to `blob`.
    pub fn read_ahead<'a>(&self, ids: impl Iterator<Item = &'a str>) {
        let mut used = lock(&self.bytes_read_ahead);
        let kept = lock(&self.kept);
        let ids: Vec<_> = ids.filter(|id| !kept.contains_key(*id)).collect();
        drop(kept);
        let mut read = || -> io::Result<()> {
            let mut questions = tempfile::tempfile()?;
            questions.write_all((ids.join("\n") + "\n").as_bytes())?;
            questions.rewind()?;
            let mut batch =
                Batch::start(self.command().args(["cat-file", "--buffer"]).stdin(questions))?;
            for id in &ids {
                let Ok(Object { content, .. }) = batch.next()? else { continue };
                let total = Some(*used + content.len()).filter(|total| *total <= KEPT_BYTES);
                *used = total.ok_or(io::ErrorKind::OutOfMemory)?;
                lock(&self.kept).insert(id.to_string(), content);
            }
            Ok(())
        };
        if ids.len() >= LEAST_READ_AHEAD {
            let _ = read();
        }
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
        self.read(id).map(|object| object.content)
    }

    /// By any name that git knows, without another process.
    pub fn read(&self, name: &str) -> Result<Object, ReadError> {
        if name.contains(['\n', '\0']) {
            return Err(ReadError::Absent);
        }
        let mut reader = lock(&self.reader);
        if reader.is_none() {
            *reader = Reader::start(self.command()).ok();
        }
        let answer = reader.as_mut().ok_or(ReadError::NotInClone)?.read(name);
        answer.unwrap_or_else(|_| {
            // Some versions of git exit at a blob that a partial clone lacks.
            *reader = None;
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

/// One `git cat-file --batch` that answers for the whole review.
struct Reader {
    batch: Batch,
    questions: ChildStdin,
}

impl Reader {
    fn start(mut git: Command) -> io::Result<Self> {
        let mut batch = Batch::start(git.arg("cat-file").stdin(Stdio::piped()))?;
        let questions = batch.child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { batch, questions })
    }

    fn read(&mut self, name: &str) -> io::Result<Result<Object, ReadError>> {
        self.questions.write_all(format!("{name}\n").as_bytes())?;
        self.batch.next()
    }
}

struct Batch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(cat_file: &mut Command) -> io::Result<Self> {
        let mut child =
            cat_file.arg("--batch").stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    fn next(&mut self) -> io::Result<Result<Object, ReadError>> {
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut words = header.split_whitespace();
        let (Some(id), Some(Ok(size))) = (words.next(), words.next_back().map(str::parse::<usize>))
        else {
            return Ok(Err(ReadError::NotInClone));
        };
        if size > limits::FILE_BYTES {
            io::copy(&mut (&mut self.answers).take(size as u64 + 1), &mut io::sink())?;
            return Ok(Err(ReadError::TooLarge));
        }
        let mut content = vec![0; size + 1];
        self.answers.read_exact(&mut content)?;
        content.pop();
        Ok(Ok(Object { id: id.into(), content }))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
