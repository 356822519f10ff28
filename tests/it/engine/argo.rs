//! A real Argo CD (repository server, application controller and Redis) in front of a test cluster.
//!
//! The controller's metrics port listens on every interface. On a shared machine, run in a network namespace:
//! `unshare -rn sh -c 'ip link set lo up; cargo test …'`.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use super::cluster::{Cluster, Process, free_ports, wait_for};

const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";
const REFRESH: &str = "argocd.argoproj.io/refresh";

pub struct Argo<'a> {
    cluster: &'a Cluster,
    _processes: [Process; 3],
}

/// `synced`, `out-of-sync` or `sync-fails`, and what Argo CD said.
pub type Verdict = (&'static str, String);

impl<'a> Argo<'a> {
    pub fn start(cluster: &'a Cluster, scratch: &Path) -> Self {
        cluster.install(&["Application", "ApplicationSet", "AppProject"].map(open_crd));
        cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": "argocd"}})).unwrap();
        let metadata =
            |name: &str| json!({"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}});
        // No operator runs, and some health checks fail on an object without a status.
        let healthy = "'*/*':\n  health.lua: return {status = \"Healthy\"}\n";
        let settings = json!({"metadata": metadata("argocd-cm"), "data": {"resource.customizations": healthy}});
        cluster.create("/api/v1/namespaces/argocd/configmaps", &settings).unwrap();
        let secret = json!({"metadata": metadata("argocd-secret"), "stringData": {"server.secretkey": "test"}});
        cluster.create("/api/v1/namespaces/argocd/secrets", &secret).unwrap();
        let project = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"}, "spec": {
            "sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]}});
        cluster
            .create("/apis/argoproj.io/v1alpha1/namespaces/argocd/appprojects", &project)
            .unwrap();

        let [redis, repositories, repository_metrics, metrics] = free_ports();
        let start = |program: &str, role: &str, flags: String| {
            let mut command = Command::new(program);
            command
                .current_dir(scratch)
                .args(flags.split_whitespace())
                .env("KUBECONFIG", cluster.kubeconfig());
            command
                .envs([("TMPDIR", scratch), ("ARGOCD_PLUGINSOCKFILEPATH", scratch)])
                .env("ARGOCD_BINARY_NAME", role);
            command.envs([
                ("ARGOCD_FAKE_IN_CLUSTER", "true"),
                ("ARGOCD_GPG_ENABLED", "false"),
                ("ARGOCD_GRPC_ENABLE_TXT_SERVICE_CONFIG", "false"),
            ]);
            Process::start(&mut command, &scratch.join(format!("{role}.log")))
        };
        let common = format!("--redis=127.0.0.1:{redis} --loglevel=warn");
        let cache = start("redis-server", "redis", format!("--bind 127.0.0.1 --port {redis}"));
        let server = start(
            "argocd",
            "argocd-repo-server",
            format!(
                "{common} --address=127.0.0.1 --port={repositories} --metrics-address=127.0.0.1 --metrics-port={repository_metrics} --disable-tls"
            ),
        );
        wait_for(60, || std::net::TcpStream::connect(("127.0.0.1", repositories)).ok())
            .expect("no repository server");
        let controller = start(
            "argocd",
            "argocd-application-controller",
            format!(
                "{common} -n argocd --repo-server=127.0.0.1:{repositories} --repo-server-plaintext --metrics-port={metrics}
                 --status-processors=3 --operation-processors=3 --app-resync=0"
            ),
        );
        Self { cluster, _processes: [controller, server, cache] }
    }

    /// Syncs each application once, compares it afresh, and returns the verdicts by name.
    pub fn sync(&self, applications: &[Value]) -> HashMap<String, Verdict> {
        let mut verdicts = HashMap::new();
        for batch in applications.chunks(60) {
            let names: Vec<_> = batch
                .iter()
                .map(|application| application["metadata"]["name"].as_str().unwrap())
                .collect();
            for (application, name) in batch.iter().zip(&names) {
                let mut application = application.clone();
                application["operation"] = json!({"sync": {"syncOptions": application["spec"]["syncPolicy"]["syncOptions"]}});
                self.cluster
                    .create(APPLICATIONS, &application)
                    .unwrap_or_else(|error| panic!("{name}: {error}"));
            }
            self.wait(|application| {
                application["status"]["operationState"]["finishedAt"].is_string()
            });
            for name in &names {
                let patch = json!({"metadata": {"annotations": {REFRESH: "normal"}}});
                self.cluster
                    .send(
                        Method::PATCH,
                        &format!("{APPLICATIONS}/{name}"),
                        "application/merge-patch+json",
                        &patch,
                    )
                    .unwrap();
            }
            for application in
                self.wait(|application| application["metadata"]["annotations"][REFRESH].is_null())
            {
                verdicts.insert(
                    application["metadata"]["name"].as_str().unwrap().to_owned(),
                    verdict(&application["status"]),
                );
            }
            // Without a finalizer this leaves the objects in place, for a later update.
            self.cluster.send(Method::DELETE, APPLICATIONS, "", &Value::Null).unwrap();
        }
        verdicts
    }

    fn wait(&self, is_done: impl Fn(&Value) -> bool) -> Vec<Value> {
        let all_done = || {
            std::thread::sleep(std::time::Duration::from_secs(2));
            self.cluster.get(APPLICATIONS).unwrap()["items"]
                .as_array()
                .filter(|all| all.iter().all(&is_done))
                .cloned()
        };
        wait_for(900, all_done).expect("Argo CD did not finish")
    }
}

fn verdict(status: &Value) -> Verdict {
    let conditions = status["conditions"].as_array().into_iter().flatten();
    let errors: Vec<_> = conditions
        .filter(|condition| condition["type"].as_str().is_some_and(|name| name.ends_with("Error")))
        .collect();
    if status["operationState"]["phase"] != "Succeeded" {
        ("sync-fails", status["operationState"]["message"].to_string())
    } else if let Some(error) = errors.first() {
        ("sync-fails", error["message"].to_string())
    } else {
        (if status["sync"]["status"] == "Synced" { "synced" } else { "out-of-sync" }, String::new())
    }
}

fn open_crd(kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({"metadata": {"name": format!("{plural}.argoproj.io")}, "spec": {
        "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}]}})
}
