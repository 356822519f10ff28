//! Runs a renderer with an empty environment, no network, no files but its workspace, and
//! bounded time, memory and output.
//!
//! Linux confines single threads, and a child inherits that. So each run gets a thread that
//! confines itself, starts the renderer, and ends with it.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod system;

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal};

pub use self::system::shut_out;
use super::{Gap, Limit, Tool};
use crate::limits;

pub(super) struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// What the kernel enforces on this machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Enforcement {
    pub files: bool,
    pub network: bool,
}

pub fn enforcement() -> Enforcement {
    std::thread::spawn(|| system::confine(&std::env::temp_dir(), &[])).join().unwrap_or_default()
}

pub(super) fn run(tool: Tool, args: &[String], workspace: &Path) -> Result<Ended, Gap> {
    let program = tool.path().ok_or(Gap::ToolMissing(tool))?;
    let ended = supervise(program, args, workspace)
        .map_err(|error| Gap::ToolBroken { tool, cause: error.to_string() })?;
    match ended {
        None => Err(Gap::Limit(Limit::Time(tool))),
        Some(ended) if ended.stdout.len() >= limits::RENDER_BYTES => {
            Err(Gap::Limit(Limit::Output(tool)))
        }
        Some(ended)
            if ended.status == Some(2)
                && ["out of memory", "cannot allocate"]
                    .iter()
                    .any(|sign| ended.stderr.contains(sign)) =>
        {
            Err(Gap::Limit(Limit::Memory(tool)))
        }
        Some(ended) => Ok(ended),
    }
}

/// `None` if it ran out of time.
fn supervise(program: &Path, args: &[String], workspace: &Path) -> io::Result<Option<Ended>> {
    let (stdout, stderr) = (system::scratch_file()?, system::scratch_file()?);
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(workspace)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    // A render is short, and collecting garbage less often shortens it further.
    command
        .env_clear()
        .env("HOME", workspace)
        .env("TMPDIR", workspace)
        .env("GOGC", "400")
        .env("GOMEMLIMIT", "1GiB");
    // kustomize calls helm, so it must be allowed to run both.
    let programs = [program, Tool::Helm.path().unwrap_or(program)];
    let confined = || {
        system::confine(workspace, &programs);
        wait_at_most(&mut command, limits::RENDER_TIME)
    };
    let ended = std::thread::scope(|scope| scope.spawn(confined).join())
        .map_err(|_| io::Error::other("its thread failed"))?;
    let Some(status) = ended? else { return Ok(None) };
    Ok(Some(Ended {
        status: status.code(),
        stdout: written_to(stdout)?,
        stderr: written_to(stderr)?,
    }))
}

/// Runs a command within the bounds on memory and file size. `None` if its time ran out, and it
/// was killed with its children.
pub(super) fn wait_at_most(
    command: &mut Command,
    time: Duration,
) -> io::Result<Option<ExitStatus>> {
    let mut child = command.process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    system::bound(group);
    let (finished, waiting) = mpsc::channel::<()>();
    let watchdog = std::thread::spawn(move || {
        let is_late = waiting.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
        is_late && rustix::process::kill_process_group(group, Signal::KILL).is_ok()
    });
    let status = child.wait()?;
    drop(finished);
    Ok((!watchdog.join().unwrap_or(false)).then_some(status))
}

pub(super) fn written_to(mut file: std::fs::File) -> io::Result<String> {
    let mut content = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut content)?;
    Ok(crate::git::decode(content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_outstays_its_time_is_killed() {
        assert!(
            wait_at_most(Command::new("sleep").arg("30"), Duration::from_millis(20))
                .unwrap()
                .is_none()
        );
        assert!(
            wait_at_most(&mut Command::new("true"), Duration::from_secs(60)).unwrap().is_some()
        );
    }
}
