//! A review's process and all that it starts.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System};

/// For git to remove its lock files.
const GRACE: Duration = Duration::from_millis(100);

/// Dropping it ends whatever is left of it.
pub struct Session {
    /// `None` once nothing is left.
    leader: Option<Pid>,
    system: System,
    /// Those that have ended still count.
    cpu_millis: HashMap<Pid, u64>,
}

impl Session {
    pub fn of(leader: u32) -> Result<Self> {
        Ok(Self {
            leader: Some(Pid::from_u32(leader)),
            system: System::new().context("cannot watch processes")?,
            cpu_millis: HashMap::new(),
        })
    }

    fn members(&mut self) -> Vec<&Process> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let is_member =
            |process: &&Process| self.leader.is_some() && process.session_id() == self.leader;
        self.system.processes().values().filter(is_member).collect()
    }

    /// The bytes that it holds now, and the CPU time that it was seen to take.
    pub fn usage(&mut self) -> (u64, Duration) {
        let members = self.members();
        let bytes = members.iter().map(|process| process.memory()).sum();
        let times: Vec<_> =
            members.iter().map(|own| (own.pid(), own.accumulated_cpu_time())).collect();
        self.cpu_millis.extend(times);
        (bytes, Duration::from_millis(self.cpu_millis.values().sum()))
    }

    /// The leader waited for all that it started.
    pub fn has_ended(&mut self) {
        self.leader = None;
    }

    /// The leader goes last, since it may be the caller.
    pub fn end(&mut self) {
        let leader = self.leader;
        for process in self.members().iter().filter(|process| Some(process.pid()) != leader) {
            process.kill_with(Signal::Term);
        }
        std::thread::sleep(GRACE);
        let mut members = self.members();
        members.sort_by_key(|process| Some(process.pid()) == leader);
        members.iter().for_each(|process| _ = process.kill());
        self.has_ended();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            std::thread::spawn(move || Self::of(leader.as_u32()).map(|mut session| session.end()));
        }
    }
}
