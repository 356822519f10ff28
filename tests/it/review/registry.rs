//! A real OCI registry on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::remote::package;
use crate::service::fixtures::succeeds;

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// The password is `hunter2`.
const LOGINS: &str = "robot:$2b$04$4vbl7RTC.vrKejgtgcIaSelmKLdJ9ulvMXxfqpiVZvRDf60tuIlTq\n";

pub struct Registry {
    pub host: String,
    process: Child,
    pub folder: TempDir,
}

impl Registry {
    pub fn start(needs_login: bool) -> Self {
        Self::serving(needs_login, false)
    }

    /// With a login, behind a CA of its own, and with `charts/web` in it. Helm's login is `config.json`.
    pub fn of_a_company() -> Self {
        let registry = Self::serving(true, true);
        let (host, folder) = (&registry.host, registry.folder.path());
        std::fs::write(folder.join("web.tgz"), package().0).unwrap();
        helm(folder, &format!("registry login {host} --ca-file ca.pem -u robot -p hunter2"));
        helm(folder, &format!("push web.tgz oci://{host}/charts --ca-file ca.pem"));
        registry
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn serving(needs_login: bool, over_tls: bool) -> Self {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let folder = tempfile::tempdir().unwrap();
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let (settings, logins) = (folder.path().join("config.yml"), folder.path().join("logins"));
        let storage = json!({"filesystem": {"rootdirectory": folder.path()}});
        let mut config = json!({"version": "0.1", "storage": storage, "http": {"addr": host}});
        if needs_login {
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": logins}});
        }
        if over_tls {
            issue_certificate(folder.path());
            let [certificate, key] = ["tls.crt", "tls.key"].map(|name| folder.path().join(name));
            config["http"]["tls"] = json!({"certificate": certificate, "key": key});
        }
        std::fs::write(logins, LOGINS).unwrap();
        std::fs::write(&settings, config.to_string()).unwrap();
        let mut serve = Command::new("docker-registry");
        serve.arg("serve").arg(settings).stdout(Stdio::null()).stderr(Stdio::null());
        let process = serve.spawn().expect("docker-registry is on PATH");
        let registry = Self { host, process, folder };
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(50));
            TcpStream::connect(&registry.host).is_ok()
        };
        assert!((0..1200).any(is_up), "the registry did not start");
        registry
    }

    /// Gives the blob's descriptor.
    pub fn put_blob(&self, name: &str, kind: &str, content: &[u8]) -> Value {
        let (client, blob) = (Client::new(), described(kind, content));
        let upload = send(client.post(format!("http://{}/v2/{name}/blobs/uploads/", self.host)));
        let upload = upload.headers()["location"].to_str().unwrap();
        let digest = blob["digest"].as_str().unwrap();
        send(client.put(format!("{upload}&digest={digest}")).body(content.to_vec()));
        blob
    }

    /// Gives the manifest's descriptor.
    pub fn put_manifest(&self, name: &str, tag: &str, manifest: &Value) -> Value {
        let (kind, text) = (manifest["mediaType"].as_str().unwrap(), manifest.to_string());
        let put = Client::new().put(format!("http://{}/v2/{name}/manifests/{tag}", self.host));
        send(put.header("content-type", kind).body(text.clone()));
        described(kind, text.as_bytes())
    }
}

/// Its files are `config.json` and `repositories.yaml` in `folder`.
pub fn helm(folder: &Path, line: &str) {
    let mut helm = Command::new("helm");
    helm.args(line.split(' ')).current_dir(folder);
    helm.envs(["HOME", "DOCKER_CONFIG", "HELM_CACHE_HOME"].map(|name| (name, folder)));
    helm.env("HELM_REGISTRY_CONFIG", folder.join("config.json"));
    succeeds(helm.env("HELM_REPOSITORY_CONFIG", folder.join("repositories.yaml")).output());
}

fn issue_certificate(folder: &Path) {
    for request in [
        "-subj /CN=authority -out ca.pem -keyout ca.key",
        "-subj /CN=registry -out tls.crt -keyout tls.key -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1,DNS:registry.example.test \
         -addext basicConstraints=critical,CA:FALSE",
    ] {
        let mut openssl = Command::new("openssl");
        openssl.current_dir(folder).args(["req", "-x509", "-newkey", "rsa:2048", "-nodes"]);
        succeeds(openssl.args(request.split_whitespace()).output());
    }
}

fn send(request: RequestBuilder) -> Response {
    request.basic_auth("robot", Some("hunter2")).send().unwrap().error_for_status().unwrap()
}

fn described(kind: &str, content: &[u8]) -> Value {
    let digest = format!("sha256:{}", hex::encode(Sha256::digest(content)));
    json!({"mediaType": kind, "size": content.len(), "digest": digest})
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
