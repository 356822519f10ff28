//! Landlock for files, and seccomp for the network, which Landlock covers only on recent kernels.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};
use rustix::process::{Pid, Resource, Rlimit};
use rustix::thread::CapabilitySet;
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

/// Keeps this thread, and what it starts, from the hidden paths, except for `own` within them. It
/// also cannot read the memory or the environment of a process that it did not start.
pub fn shut_out(hidden: &[PathBuf], own: &[&Path]) {
    let hidden: Vec<_> = hidden.iter().filter_map(|path| path.canonicalize().ok()).collect();
    // Landlock only allows, so allow all that stands beside the way to a hidden path.
    let is_on_the_way = |path: &Path| hidden.iter().any(|hidden| hidden.starts_with(path));
    let folders: BTreeSet<_> = hidden.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let open = folders
        .into_iter()
        .filter(|folder| !hidden.iter().any(|hidden| folder.starts_with(hidden)));
    let entries = open.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let beside =
        entries.map(|entry| entry.path()).filter(|path| !path.is_symlink() && !is_on_the_way(path));
    let all = AccessFs::from_all(ABI::V3);
    let confine = || -> Result<_, landlock::RulesetError> {
        let rules = path_beneath_rules(beside, all).chain(path_beneath_rules(own, all));
        Ruleset::default().handle_access(all)?.create()?.add_rules(rules)?.restrict_self()
    };
    if !hidden.is_empty() {
        // `presync doctor` tells of a kernel that cannot do this.
        let _ = confine();
    }
    // With these, root could read another process's environment all the same.
    if let Ok(mut sets) = rustix::thread::capabilities(None) {
        let prying = CapabilitySet::PERFMON | CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_PTRACE;
        sets.effective -= prying;
        sets.permitted -= prying;
        let _ = rustix::thread::set_capabilities(None, sets);
    }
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
