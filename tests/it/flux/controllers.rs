//! source-controller, kustomize-controller and helm-controller as plain processes, from PATH.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::engine::cluster::{Cluster, Process, free_ports, wait_for};
use crate::engine::generate::crds_in;

pub struct Controllers {
    _processes: [Process; 3],
}

impl Controllers {
    /// Their logs go to `scratch`.
    pub fn start(cluster: &Cluster, scratch: &Path) -> Self {
        let folder = std::env::var_os("PRESYNC_TEST_FLUX_CRDS")
            .expect("PRESYNC_TEST_FLUX_CRDS must name a folder with the controllers' CRDs");
        let crds: Vec<Value> = crds_in(folder.as_ref());
        cluster.install(&crds);

        let [artifacts, health @ ..] = free_ports::<4>();
        let storage = format!(
            "--storage-path={} --storage-addr=127.0.0.1:{artifacts} --storage-adv-addr=127.0.0.1:{artifacts}",
            scratch.join("artifacts").display()
        );
        std::fs::create_dir(scratch.join("artifacts")).unwrap();
        let start = |program: &str, health: u16, own: &str| {
            let flags = format!(
                "--metrics-addr=0 --health-addr=127.0.0.1:{health} --log-level=error --concurrent=8 --requeue-dependency=2s {own}"
            );
            let mut command = Command::new(program);
            command.current_dir(scratch).args(flags.split_whitespace());
            command.env("KUBECONFIG", cluster.kubeconfig()).env("TMPDIR", scratch);
            let log = scratch.join(format!("{program}.log"));
            let process = Process::start(&mut command, &log);
            wait_for(120, || std::net::TcpStream::connect(("127.0.0.1", health)).ok())
                .unwrap_or_else(|| panic!("{}", std::fs::read_to_string(log).unwrap()));
            process
        };
        let _processes = [
            start("source-controller", health[0], &storage),
            start("kustomize-controller", health[1], ""),
            start("helm-controller", health[2], ""),
        ];
        Self { _processes }
    }
}
