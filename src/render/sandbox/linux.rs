//! Landlock for files, and seccomp for the network, which Landlock covers only on recent kernels.

use std::error::Error;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::Enforcement;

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

/// Confines this process to the current folder and to running `programs`.
pub fn confine(programs: &[&Path]) -> Enforcement {
    Enforcement { files: confine_files(programs).unwrap_or(false), network: deny_sockets().is_ok() }
}

fn confine_files(programs: &[&Path]) -> Result<bool, Box<dyn Error>> {
    let abi = ABI::V3;
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(programs, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(
            [".", "/dev/null"],
            AccessFs::from_all(abi) & !AccessFs::Execute,
        ))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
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
