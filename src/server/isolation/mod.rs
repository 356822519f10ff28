//! Runs a review in a process of its own, so that whatever it does costs the server nothing.

mod order;
mod process;
mod questions;
mod session;

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

pub use self::order::{Reviewed, Work};
pub use self::process::review_for_server;
use self::session::Session;
use super::faults::Final;
use crate::render::{self, Sibling, sandbox};
use crate::review::Request;

pub const REVIEW_COMMAND: &str = "review-for-server";
const ANSWER_BYTES: usize = 64 << 20;
const COMPLAINT_BYTES: usize = 64 << 10;
/// What one renderer is expected to take at most, which decides how many run at once.
const RENDERER_BYTES: u64 = 1 << 30;
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Each limit is for the review and its renderers together.
pub struct Isolation {
    pub memory_bytes: u64,
    pub cpu: Duration,
    pub time: Duration,
    /// The files and folders of the server that a review must not read.
    pub hidden: Vec<PathBuf>,
}

/// Why a review was ended, as its check says it.
enum Limit {
    Memory,
    Cpu,
    Time,
    Stack,
    Answer,
}

impl Isolation {
    /// Dropping the future ends the process. `workspace` is the one folder of the cache that it may use.
    /// `open` answers for the siblings that it asks for.
    pub async fn run<T: DeserializeOwned, F: Future<Output = Result<Option<Sibling>>>>(
        &self,
        work: Work,
        request: Request,
        workspace: &Path,
        open: Option<impl Fn(String) -> F>,
    ) -> Result<T> {
        let order = tokio::task::spawn_blocking(move || order::write(work, request)).await??;
        // A process that is killed cannot clear up after itself.
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let in_memory = tempfile::tempdir_in(render::folder_in_memory()).ok();
        let folders = [workspace, scratch.path(), in_memory.as_ref().unwrap_or(&scratch).path()];
        let mut child = self.start(folders).context("cannot start the review's process")?;
        let mut session = Session::of(child.id().context("the review's process has no id")?)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.context("the review's process has no pipes")?;
        let ended = async {
            let (answer, complaint) = tokio::try_join!(
                self.converse(&order, &mut stdin, stdout, open),
                read_at_most(stderr, COMPLAINT_BYTES)
            )?;
            anyhow::Ok((answer, complaint, child.wait().await?))
        };
        let (answer, complaint, status) = tokio::select! {
            ended = ended => ended?,
            limit = self.passed_by(&mut session) => return Err(self.refusal(limit)),
            () = tokio::time::sleep(self.time) => return Err(self.refusal(Limit::Time)),
        };
        self.judge(status, &String::from_utf8_lossy(&complaint))?;
        session.has_ended();
        let answer: Result<T, String> =
            serde_json::from_slice(&answer).context("the review's answer cannot be read")?;
        answer.map_err(|cause| Final(anyhow!(cause)).into())
    }

    /// Returns its answer. If it cannot take what is written to it, its status says why.
    async fn converse<F: Future<Output = Result<Option<Sibling>>>>(
        &self,
        order: &[u8],
        stdin: &mut ChildStdin,
        stdout: ChildStdout,
        open: Option<impl Fn(String) -> F>,
    ) -> Result<Vec<u8>> {
        let _ = stdin.write_all(order).await;
        let mut lines = BufReader::new(stdout).take(ANSWER_BYTES as u64);
        loop {
            let mut line = Vec::new();
            lines.read_until(b'\n', &mut line).await?;
            let sibling = match (questions::question_in(&line), &open) {
                _ if lines.limit() == 0 => return Err(self.refusal(Limit::Answer)),
                (None, _) => return Ok(line),
                (Some(address), Some(open)) => open(address).await?,
                (Some(_), None) => None,
            };
            let _ = stdin.write_all(questions::reply(sibling)?.as_bytes()).await;
        }
    }

    fn start(&self, folders @ [_, scratch, in_memory]: [&Path; 3]) -> Result<Child> {
        // This stays the running program when an upgrade replaces its file.
        let program = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        };
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        let threads = (self.memory_bytes / RENDERER_BYTES).clamp(1, cores);
        let mut command = Command::new(&program);
        command
            .arg0("presync")
            .arg(REVIEW_COMMAND)
            .env_clear()
            .envs(crate::git::network_variables());
        command.env("HOME", scratch).env("TMPDIR", scratch).env("XDG_RUNTIME_DIR", in_memory);
        command.env("RAYON_NUM_THREADS", threads.to_string()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let runtime = tokio::runtime::Handle::current();
        let confined = || {
            let _entered = runtime.enter();
            sandbox::shut_out(&self.hidden, &[&folders[..], &[&program]].concat());
            command.spawn()
        };
        Ok(std::thread::scope(|scope| scope.spawn(confined).join())
            .map_err(|_| anyhow!("its thread failed"))??)
    }

    async fn passed_by(&self, session: &mut Session) -> Limit {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let (memory_bytes, cpu) = tokio::task::block_in_place(|| session.usage());
            if memory_bytes > self.memory_bytes {
                return Limit::Memory;
            } else if cpu > self.cpu {
                return Limit::Cpu;
            }
        }
    }

    fn judge(&self, status: ExitStatus, complaint: &str) -> Result<()> {
        use rustix::process::Signal;
        let is_from_outside = [Signal::KILL, Signal::TERM]
            .iter()
            .any(|signal| status.signal() == Some(signal.as_raw()));
        // These two are the last words of Rust's runtime.
        if status.success() {
            Ok(())
        } else if complaint.contains("memory allocation of") {
            Err(self.refusal(Limit::Memory))
        } else if complaint.contains("has overflowed its stack") {
            Err(self.refusal(Limit::Stack))
        } else if is_from_outside {
            bail!("the review's process was killed, perhaps since the machine ran out of memory")
        } else {
            tracing::error!("the review's process ended with {status}: {}", complaint.trim());
            Err(Final(anyhow!("presync crashed, which is a bug; the server's log says where"))
                .into())
        }
    }

    fn refusal(&self, limit: Limit) -> anyhow::Error {
        let limit = match limit {
            Limit::Memory => {
                format!("{} MiB of memory (PRESYNC_REVIEW_MIB)", self.memory_bytes >> 20)
            }
            Limit::Cpu => format!("{:?} of CPU time (PRESYNC_REVIEW_CPU_SECONDS)", self.cpu),
            Limit::Time => format!("{:?} in all (PRESYNC_REVIEW_SECONDS)", self.time),
            Limit::Stack => "nesting that its stack can hold".into(),
            Limit::Answer => format!("{} MiB for a report", ANSWER_BYTES >> 20),
        };
        Final(anyhow!("the review passed the limit of {limit}")).into()
    }
}

async fn read_at_most(pipe: impl AsyncRead + Unpin, bytes: usize) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    pipe.take(bytes as u64).read_to_end(&mut content).await?;
    Ok(content)
}
