//! Git over SSH, from a real sshd on loopback.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::engine::cluster::{Process, free_ports, wait_for};
use crate::repo::{Repo, service};
use crate::service::fixtures::succeeds;

/// It serves a repository whose `base` has a Service with a bad port.
pub struct Host {
    pub url: String,
    _sshd: Process,
    served: Repo,
}

impl Host {
    pub fn start() -> Self {
        let served = Repo::new()
            .base("base/kustomization.yaml", "resources: [service.yaml]\n")
            .base("base/service.yaml", service("web", "0"))
            .branch();
        let (folder, [port]) = (served.scratch(), free_ports());
        for name in ["host", "user", "stranger"] {
            let mut keygen = Command::new("ssh-keygen");
            succeeds(
                keygen.current_dir(folder).args(["-qted25519", "-N", "", "-f", name]).output(),
            );
        }
        let host_key = std::fs::read_to_string(folder.join("host.pub")).unwrap();
        std::fs::write(folder.join("known_hosts"), format!("[127.0.0.1]:{port} {host_key}"))
            .unwrap();
        // Run by root, sshd needs this folder.
        let _ = std::fs::create_dir("/run/sshd");
        let found = succeeds(Command::new("sh").args(["-c", "command -v sshd"]).output());
        let mut sshd = Command::new(found.trim());
        sshd.args(["-De", "-f/dev/null", "-oStrictModes=no", "-oPidFile=none", "-oUsePAM=yes"]);
        sshd.args([
            "-oAuthenticationMethods=publickey",
            &format!("-oListenAddress=127.0.0.1:{port}"),
        ]);
        sshd.arg(format!("-oAuthorizedKeysFile={}/user.pub", folder.display()));
        sshd.arg(format!("-oForceCommand=git upload-pack {}", served.path().display()));
        let _sshd = Process::start(sshd.arg("-h").arg(folder.join("host")), &folder.join("log"));
        wait_for(60, || TcpStream::connect(("127.0.0.1", port)).ok()).expect("sshd listens");
        let user = succeeds(Command::new("id").arg("-un").output());
        Self { url: format!("ssh://{}@127.0.0.1:{port}", user.trim()), _sshd, served }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.served.scratch().join(name)
    }

    pub fn kustomization(&self) -> String {
        format!("resources: ['{}/team/other.git//base?ref=main']\n", self.url)
    }

    /// As presync's own list has them, from an editor that writes CRLF.
    pub fn credentials(&self) -> String {
        let text = |name| std::fs::read_to_string(self.file(name)).unwrap().replace('\n', "\r\n");
        let url = format!("{}/team", self.url);
        json!([{"url": url, "sshKey": text("user").trim(), "knownHosts": text("known_hosts")}])
            .to_string()
    }
}

#[test]
fn a_base_is_fetched_with_a_key_from_a_known_host() {
    let host = Host::start();
    let review = |key: &str| {
        let (repo, key) = (Repo::argo_app(), host.file(key));
        let flags = ["--credentials", key.to_str().unwrap(), "--allow-remote", &host.url];
        repo.head("app/kustomization.yaml", host.kustomization()).review_with(&flags)
    };
    let reason = |key| review(key).0["applications"][0]["reason"].to_string();
    std::fs::write(host.file("list.yml"), host.credentials()).unwrap();
    for key in ["user", "list.yml"] {
        assert_eq!(
            review(key).places(),
            ["apply/invalid app/kustomization.yaml:1"],
            "{}",
            reason(key)
        );
    }
    assert!(reason("stranger").contains("Permission denied"), "{}", reason("stranger"));
    std::fs::remove_file(host.file("known_hosts")).unwrap();
    assert!(reason("user").contains("host key"), "{}", reason("user"));
}

#[test]
fn an_https_address_can_have_an_ssh_mirror() {
    let host = Host::start();
    let base = "resources: ['https://git.example.test/team/other//base?ref=main']\n";
    let (key, mirror) = (host.file("user"), format!("https://git.example.test={}", host.url));
    let flags =
        ["--credentials", key.to_str().unwrap(), "--mirror", &mirror, "--allow-remote", &host.url];
    assert_eq!(
        Repo::argo_app().head("app/kustomization.yaml", base).review_with(&flags).places().len(),
        1
    );
}
