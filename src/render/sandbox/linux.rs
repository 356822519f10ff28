//! Landlock for files, and seccomp for the network, which Landlock covers only on recent kernels.

use std::error::Error;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};
use rustix::process::{Pid, Resource, Rlimit};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::Enforcement;
use crate::limits;

/// What a dynamically linked program or a wrapper script needs in order to start.
const SYSTEM: [&str; 8] = [
    "/lib",
    "/lib64",
    "/bin",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
];

/// Confines this thread, and what it starts, to the workspace and to running `programs`.
pub fn confine(workspace: &Path, programs: &[&Path]) -> Enforcement {
    Enforcement {
        files: confine_files(workspace, programs).unwrap_or(false),
        network: deny_sockets().is_ok(),
    }
}

fn confine_files(workspace: &Path, programs: &[&Path]) -> Result<bool, Box<dyn Error>> {
    let abi = ABI::V3;
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(programs, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(
            [workspace, "/dev/null".as_ref()],
            AccessFs::from_all(abi) & !AccessFs::Execute,
        ))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
}

pub fn bound(process: Pid) {
    let bounds = [
        (Resource::Data, limits::RENDER_MEMORY_BYTES),
        (Resource::Fsize, limits::RENDER_BYTES as u64),
        (Resource::Cpu, 4 * limits::RENDER_TIME.as_secs()),
        (Resource::Core, 0),
    ];
    for (resource, bound) in bounds {
        // It fails only where a lower limit is already in force, or the process has ended.
        let _ = rustix::process::prlimit(
            Some(process),
            resource,
            Rlimit { current: Some(bound), maximum: Some(bound) },
        );
    }
}

pub fn scratch_file() -> std::io::Result<std::fs::File> {
    Ok(rustix::fs::memfd_create("presync", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

fn deny_sockets() -> Result<(), Box<dyn Error>> {
    // io_uring can open a socket without the system call.
    let calls = [libc::SYS_socket, libc::SYS_io_uring_setup]
        .into_iter()
        .map(|call| (call, Vec::new()))
        .collect();
    let filter = SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EACCES as u32),
        std::env::consts::ARCH.try_into()?,
    )?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
