//! Images, against a real registry on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::blocking::Client;
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::site::{Site, found};
use crate::repo::{Repo, Review, deployment};

const RULE: &str = "reference/missing-image";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";
/// The password is `hunter2`.
const LOGINS: &str = "robot:$2b$04$4vbl7RTC.vrKejgtgcIaSelmKLdJ9ulvMXxfqpiVZvRDf60tuIlTq\n";

struct Registry {
    host: String,
    process: Child,
    folder: TempDir,
}

impl Registry {
    fn start(needs_login: bool) -> Self {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let folder = tempfile::tempdir().unwrap();
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let (settings, logins) = (folder.path().join("config.yml"), folder.path().join("logins"));
        let storage = json!({"filesystem": {"rootdirectory": folder.path()}});
        let mut config = json!({"version": "0.1", "storage": storage, "http": {"addr": host}});
        if needs_login {
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": logins}});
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

    /// Pushes `web:1.0`, and `web:multi` as an index of it. Gives the digest of the first.
    fn push(&self) -> String {
        let (client, at) = (Client::new(), format!("http://{}/v2/web", self.host));
        let send = |request: reqwest::blocking::RequestBuilder| {
            request.basic_auth("robot", Some("hunter2")).send().unwrap().error_for_status().unwrap()
        };
        let described = |kind: &str, text: &str| {
            let digest = format!("sha256:{}", hex::encode(Sha256::digest(text)));
            json!({"mediaType": kind, "size": text.len(), "digest": digest})
        };
        let config = described("application/vnd.oci.image.config.v1+json", "{}");
        let upload = send(client.post(format!("{at}/blobs/uploads/")));
        let upload = upload.headers()["location"].to_str().unwrap();
        send(
            client
                .put(format!("{upload}&digest={}", config["digest"].as_str().unwrap()))
                .body("{}"),
        );
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []});
        let listed = described(MANIFEST, &manifest.to_string());
        let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": [listed]});
        for (tag, kind, body) in [("1.0", MANIFEST, manifest), ("multi", INDEX, index)] {
            let put = client.put(format!("{at}/manifests/{tag}"));
            send(put.header("content-type", kind).body(body.to_string()));
        }
        listed["digest"].as_str().unwrap().into()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn running(image: &str) -> Repo {
    Repo::argo_app().base("app/web.yaml", deployment("web", "")).edit(
        "app/web.yaml",
        "nginx:1.27.0",
        image,
    )
}

fn asking(host: &str, version: &str, more: &[&str]) -> Review {
    let allowed = format!("http://{host}");
    running(&format!("{host}/web{version}"))
        .review_with(&[&["--allow-remote", &allowed], more].concat())
}

#[test]
fn only_a_tag_or_digest_that_the_registry_lacks_is_missing() {
    let registry = Registry::start(false);
    let digest = registry.push();
    for version in [":1.0", ":multi", &format!(":gone@{digest}")] {
        let review = asking(&registry.host, version, &[]);
        review.assert_quiet();
        assert_eq!((review.is_complete(), review.not_checked().len()), (true, 0));
    }
    for version in [":1.1", "", &format!(":1.0@sha256:{}", "0".repeat(64))] {
        let review = asking(&registry.host, version, &[]);
        assert_eq!(review.places(), [format!("{RULE} app/web.yaml:13")], "{version}");
        assert_eq!(review.finding(RULE)["severity"], "warning");
    }
}

#[test]
fn a_registry_that_wants_a_login_is_a_gap_until_it_gets_one() {
    let registry = Registry::start(true);
    registry.push();
    let refused = asking(&registry.host, ":1.1", &[]);
    assert_eq!((refused.places().len(), refused.is_complete()), (0, false));
    let file = registry.folder.path().join("credentials.yml");
    let login = json!([{"url": format!("http://{}", registry.host), "username": "robot", "password": "hunter2"}]);
    std::fs::write(&file, login.to_string()).unwrap();
    let review = asking(&registry.host, ":1.1", &["--credentials", file.to_str().unwrap()]);
    assert_eq!((review.places().len(), review.is_complete()), (1, true));
}

#[test]
fn a_rate_limit_or_an_unknown_repository_is_no_finding() {
    let answers = [("429 Too Many Requests", "TOOMANYREQUESTS"), ("404 Not Found", "NAME_UNKNOWN")];
    for (status, code) in answers {
        let body = json!({"errors": [{"code": code}]}).to_string();
        let site = Site::new(move |_, _| Some((status.into(), body.clone().into())));
        let review = asking(site.url.trim_start_matches("http://"), ":1.1", &[]);
        assert_eq!((review.places().len(), review.is_complete()), (0, false), "{status}");
        assert!(review.0["not_checked"][0]["reason"].as_str().unwrap().contains(&status[..3]));
    }
}

#[test]
fn no_registry_is_asked_offline_outside_the_policy_or_for_an_old_image() {
    let site = Site::new(|_, _| Some(found("")));
    let image = format!("{}/web:1.0", site.url.trim_start_matches("http://"));
    let old = || {
        Repo::argo_app().base("app/web.yaml", deployment("web", "").replace("nginx:1.27.0", &image))
    };
    let off =
        old().base(".github/presync.yml", format!("rules: {{{RULE}: {{severity: 'off'}}}}\n"));
    let reviews = [
        running(&image).review(),
        running(&image).review_with(&["--allow-remote", "https://charts.example.com"]),
        old()
            .edit("app/web.yaml", "replicas: 2", "replicas: 3")
            .review_with(&["--allow-remote", &site.url]),
        off.edit("app/web.yaml", "web:1.0", "web:2.0").review_with(&["--allow-remote", &site.url]),
    ];
    assert!(reviews.iter().all(|review| review.is_complete() && review.not_checked().is_empty()));
    assert_eq!(site.heard().len(), 0);
    running(&image).review_with(&["--allow-remote", &site.url]).assert_quiet();
    assert_eq!(site.heard().len(), 1);
}
