//! A real kube-apiserver and etcd on free loopback ports. Both must be on PATH, with openssl.

use std::fs::File;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Killed when dropped.
pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let log = File::create(log).unwrap();
        let child =
            command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self(
            child.unwrap_or_else(|error| {
                panic!("cannot start {:?}: {error}", command.get_program())
            }),
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn free_ports<const N: usize>() -> [u16; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|listener| listener.local_addr().unwrap().port())
}

pub fn wait_for<T>(seconds: u64, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        match attempt() {
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(250)),
            result => return result,
        }
    }
}

pub struct Cluster {
    client: reqwest::blocking::Client,
    address: String,
    token: String,
    _processes: [Process; 2],
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        Self::without_plugins("ServiceAccount,StorageObjectInUseProtection")
    }

    pub fn without_plugins(disabled: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str| folder.path().join(name);
        let openssl = |args: &[&str]| {
            String::from_utf8(
                Command::new("openssl").args(args).output().expect("openssl is needed").stdout,
            )
            .unwrap()
        };
        let token = openssl(&["rand", "-hex", "16"]).trim().to_owned();
        std::fs::write(file("tokens.csv"), format!("{token},admin,1,system:masters\n")).unwrap();
        std::fs::write(file("sa.key"), openssl(&["genrsa", "2048"])).unwrap();

        let [port, client, peer] = free_ports();
        let (client, peer) =
            (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        let start = |program: &str, flags: String| {
            Process::start(
                Command::new(program).current_dir(&folder).args(flags.split_whitespace()),
                &file(&format!("{program}.log")),
            )
        };
        let etcd = start(
            "etcd",
            format!(
                "--unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client} --listen-peer-urls={peer}
                 --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
            ),
        );
        let server = start(
            "kube-apiserver",
            format!(
                "--etcd-servers={client} --cert-dir=certs --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
                 --endpoint-reconciler-type=none --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged
                 --service-account-key-file=sa.key --service-account-signing-key-file=sa.key --service-account-issuer=https://127.0.0.1
                 --service-cluster-ip-range=10.96.0.0/16 --disable-admission-plugins={disabled}"
            ),
        );
        let (address, certificate) =
            (format!("https://127.0.0.1:{port}"), file("certs/apiserver.crt"));
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let client = wait_for(120, || {
            let roots =
                reqwest::Certificate::from_pem_bundle(&std::fs::read(&certificate).ok()?).ok()?;
            let client = reqwest::blocking::Client::builder()
                .no_proxy()
                .tls_certs_only(roots)
                .build()
                .ok()?;
            let is_up = |path| {
                client
                    .get(format!("{address}{path}"))
                    .bearer_auth(&token)
                    .send()
                    .is_ok_and(|answer| answer.status().is_success())
            };
            (is_up("/readyz") && is_up("/api/v1/namespaces/default")).then_some(client)
        });
        let client = client.unwrap_or_else(|| {
            panic!(
                "no API server:\n{}",
                std::fs::read_to_string(file("kube-apiserver.log")).unwrap()
            )
        });
        let cluster = Self { client, address, token, _processes: [server, etcd], folder };
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": cluster.address, "certificate-authority": certificate}}],
            "users": [{"name": "test", "user": {"token": cluster.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        std::fs::write(cluster.kubeconfig(), config.to_string()).unwrap();
        cluster
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// The object, or the server's reason to refuse.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, String> {
        let request =
            self.client.request(method, format!("{}{path}", self.address)).bearer_auth(&self.token);
        let request = if body.is_null() {
            request
        } else {
            request.header("Content-Type", content_type).body(body.to_string())
        };
        let answer = request.send().unwrap();
        let succeeded = answer.status().is_success();
        let body: Value = answer.json().unwrap_or_default();
        if succeeded { Ok(body) } else { Err(body["message"].to_string()) }
    }

    pub fn get(&self, path: &str) -> Result<Value, String> {
        self.send(Method::GET, path, "", &Value::Null)
    }

    pub fn create(&self, collection: &str, object: &Value) -> Result<Value, String> {
        self.send(Method::POST, collection, "application/json", object)
    }

    /// Creates CRDs and waits until they are served.
    pub fn install(&self, crds: &[Value]) {
        for crd in crds {
            self.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd).unwrap();
        }
        for spec in crds.iter().map(|crd| &crd["spec"]) {
            let version = spec["versions"]
                .as_array()
                .unwrap()
                .iter()
                .find(|version| version["storage"] == true)
                .unwrap();
            let parts = [&spec["group"], &version["name"], &spec["names"]["plural"]]
                .map(|part| part.as_str().unwrap());
            wait_for(60, || self.get(&format!("/apis/{}", parts.join("/"))).ok())
                .expect("the CRD is not served");
        }
    }
}
