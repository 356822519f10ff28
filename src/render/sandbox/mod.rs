//! Runs a renderer with an empty environment, no network, no files but its workspace, and
//! bounded time, memory and output.
//!
//! The limits are set by a second presync process, which then becomes the renderer.

#[cfg(target_os = "linux")]
mod linux;

use std::ffi::OsString;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal};

use super::{Gap, Tool};
use crate::limits;

/// The first argument of the process that confines itself. Not part of the command line's contract.
pub const ENTRY: &str = "--confined";
const PROBE: &str = "--probe";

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

fn confined() -> std::io::Result<Command> {
    // This name still works after an upgrade has replaced the file.
    let own =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(own);
    command.arg(ENTRY).env_clear().stdin(Stdio::null());
    Ok(command)
}

pub fn enforcement() -> Enforcement {
    let answer = confined()
        .and_then(|mut command| command.arg(PROBE).output())
        .map(|output| output.stdout)
        .unwrap_or_default();
    let answer = String::from_utf8_lossy(&answer);
    Enforcement { files: answer.contains("files: true"), network: answer.contains("network: true") }
}

pub(super) fn run(tool: Tool, args: &[String], workspace: &Path) -> Result<Ended, Gap> {
    let name = tool.name();
    let program = tool.path().ok_or_else(|| {
        Gap::new(format!("{name} is not installed"), format!("Put `{name}` on the PATH."))
    })?;
    let ended = supervise(program, args, workspace).map_err(|error| {
        Gap::new(format!("{name} could not run: {error}"), "Run `presync doctor`.")
    })?;
    let passed = |limit: String| {
        Err(Gap::new(
            format!("{name} passed the limit of {limit}"),
            "Split the application, or mend the loop in its templates.",
        ))
    };
    match ended {
        None => passed(format!("{} seconds", limits::RENDER_TIME.as_secs())),
        Some(ended) if ended.stdout.len() >= limits::RENDER_BYTES => {
            passed(format!("{} MiB of output", limits::RENDER_BYTES >> 20))
        }
        Some(ended)
            if ended.status == Some(2)
                && ["out of memory", "cannot allocate"]
                    .iter()
                    .any(|sign| ended.stderr.contains(sign)) =>
        {
            passed(format!("{} GiB of memory", limits::RENDER_MEMORY_BYTES >> 30))
        }
        Some(ended) => Ok(ended),
    }
}

/// `None` if it ran out of time.
fn supervise(program: &Path, args: &[String], workspace: &Path) -> std::io::Result<Option<Ended>> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = confined()?;
    // kustomize calls helm, so the child must be allowed to run both.
    command.arg(Tool::Helm.path().unwrap_or(program)).arg(program).args(args);
    // A render is short, and collecting garbage less often shortens it further.
    command
        .env("HOME", workspace)
        .env("TMPDIR", workspace)
        .env("GOGC", "400")
        .env("GOMEMLIMIT", "1GiB");
    command.current_dir(workspace).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let Some(status) = wait_at_most(&mut command, limits::RENDER_TIME)? else { return Ok(None) };
    Ok(Some(Ended {
        status: status.code(),
        stdout: written_to(stdout)?,
        stderr: written_to(stderr)?,
    }))
}

/// Runs a command. `None` if its time ran out, and it was killed with its children.
pub(super) fn wait_at_most(
    command: &mut Command,
    time: Duration,
) -> std::io::Result<Option<ExitStatus>> {
    let mut child = command.process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    let (finished, waiting) = mpsc::channel::<()>();
    let watchdog = std::thread::spawn(move || {
        let is_late = waiting.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
        is_late && rustix::process::kill_process_group(group, Signal::KILL).is_ok()
    });
    let status = child.wait()?;
    drop(finished);
    Ok((!watchdog.join().unwrap_or(false)).then_some(status))
}

fn written_to(mut file: std::fs::File) -> std::io::Result<String> {
    let mut content = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut content)?;
    Ok(crate::git::decode(content))
}

/// The confined process: `HELM PROGRAM ARGS...`, in the workspace.
pub fn enter(args: &[OsString]) -> ExitCode {
    let [helm, program, args @ ..] = args else {
        println!("{:?}", confine(&[]));
        return ExitCode::SUCCESS;
    };
    let bounds = [
        (Resource::Data, limits::RENDER_MEMORY_BYTES),
        (Resource::Fsize, limits::RENDER_BYTES as u64),
        (Resource::Cpu, 4 * limits::RENDER_TIME.as_secs()),
        (Resource::Core, 0),
    ];
    for (resource, bound) in bounds {
        // It fails only where a lower limit is already in force.
        let _ = rustix::process::setrlimit(
            resource,
            Rlimit { current: Some(bound), maximum: Some(bound) },
        );
    }
    confine(&[helm.as_ref(), program.as_ref()]);
    eprintln!("{}", Command::new(program).args(args).exec());
    ExitCode::from(126)
}

#[cfg(target_os = "linux")]
use linux::confine;

#[cfg(not(target_os = "linux"))]
fn confine(_programs: &[&Path]) -> Enforcement {
    Enforcement::default()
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
