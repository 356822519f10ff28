//! docs/rollout.md, followed to the letter from an empty home folder. Only addresses are replaced.
//!
//! `PRESYNC_TEST_RELEASE` may name the folder of a real release. Otherwise this build is packed.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use super::fixtures::{assert_says, binary, places, succeeds};
use super::openapi::assert_conforms;
use super::process::Server;
use super::release::{archive_in, pack, serve};
use super::runner::Runner;
use super::standin::{GitHub, Repo};
use crate::review::registry::Registry;
use crate::review::site::Site;

const PAGES: [&str; 2] =
    [include_str!("../../../docs/install.md"), include_str!("../../../docs/rollout.md")];
const PLANTED: (&str, Option<&str>) = ("prod/values.yaml", Some("port: 0\n"));

static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
    std::env::var_os("PRESYNC_TEST_RELEASE").map(PathBuf::from).unwrap_or_else(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release");
        pack(binary(), &folder);
        folder
    })
});

struct Company {
    github: GitHub,
    registry: Registry,
    releases: Site,
    home: TempDir,
}

impl Company {
    fn new() -> Self {
        let (registry, home) = (Registry::of_a_company(), tempfile::tempdir().unwrap());
        std::fs::copy(registry.file("ca.pem"), home.path().join("company-ca.pem")).unwrap();
        std::fs::write(home.path().join("registry-password"), "hunter2").unwrap();
        Self { github: GitHub::start(), registry, releases: serve(&RELEASE), home }
    }

    /// `shop`, `apps` and `.github`.
    fn repositories(&self) -> [Repo<'_>; 3] {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: shop, namespace: argocd}}
spec:
  project: default
  destination: {{name: in-cluster, namespace: shop}}
  sources:
    - {{repoURL: '{}/charts', chart: web, targetRevision: 1.0.0, helm: {{valueFiles: [$own/prod/values.yaml]}}}}
    - {{repoURL: '{}/acme/shop.git', targetRevision: main, ref: own}}
",
            self.registry.host, self.github.url
        );
        [
            ("acme/shop", PLANTED.0, "port: 8080\n"),
            ("acme/apps", "shop.yaml", &application),
            ("acme/.github", ".github/presync.yml", &self.block("failOn: never")),
        ]
        .map(|(name, file, text)| self.github.repository(1, name, &[(file, Some(text))]))
    }

    /// The first code block that has this text.
    fn block(&self, sign: &str) -> String {
        let mut blocks = PAGES.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
        let (_, text) = blocks.find(|own| own.contains(sign)).unwrap().split_once('\n').unwrap();
        let archive = archive_in(&RELEASE);
        text.replace("https://github.com/OWNER", &format!("{}/owner", self.releases.url))
            .replace("presync-linux-amd64.tar.gz", archive.file_name().unwrap().to_str().unwrap())
            .replace("https://registry.example.com", "<registry>")
            .replace("registry.example.com", &self.registry.host)
            .replace("https://", "http://")
            .replace("<registry>", &format!("https://{}", self.registry.host))
    }

    fn path(&self) -> String {
        format!("{}/.local/bin:{}", self.home.path().display(), std::env::var("PATH").unwrap())
    }

    fn shell(&self, script: &str) -> std::io::Result<Output> {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.home).env_clear().env("PATH", self.path());
        bash.env("HOME", self.home.path()).env("PRESYNC_SCHEMA_LOCATIONS", "").output()
    }

    /// Gives the commands that set up a shell.
    fn install(&self) -> String {
        succeeds(self.shell(&self.block("SHA256SUMS")));
        self.block("helm registry login")
    }
}

#[test]
fn on_the_command_line() {
    let company = Company::new();
    let ([shop, apps, _], logging_in) = (company.repositories(), company.install());
    for (repo, name) in [(shop, "shop"), (apps, "apps")] {
        let (from, url) = (repo.git_dir(), &company.github.url);
        succeeds(company.shell(&format!(
            "git clone -q {from:?} {name}; git -C {name} remote set-url origin {url}/acme/{name}.git"
        )));
    }
    std::fs::write(company.home.path().join("shop").join(PLANTED.0), PLANTED.1.unwrap()).unwrap();
    let output = company.shell(&(logging_in + &company.block("--companion"))).unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_says(&printed, &["error[apply/invalid]", "prod/values.yaml:1", "in: shop"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn through_the_app() {
    let company = Company::new();
    let ([shop, ..], github) = (company.repositories(), &company.github);
    let start = company.home.path().join("start");
    let serving =
        company.block("PRESYNC_CREDENTIALS_DIR=").replace("presync serve", "exec presync serve");
    std::fs::write(&start, format!("#!/usr/bin/env bash\n{}{serving}", company.install())).unwrap();
    std::fs::set_permissions(&start, PermissionsExt::from_mode(0o755)).unwrap();
    let server = Server::new(&start, github).with_app(github).with("PATH", company.path());
    let _server = server.with("HOME", company.home.path().display()).start(github);

    let check = github.finished_check(&shop.open(&[PLANTED]).head, 1);
    assert_eq!(places(&shop.pull(1)), ["prod/values.yaml:1"], "{check:#}");
    assert_says(shop.pull(1).inline[0].body(), &["apply/invalid"]);
    assert_eq!(check["conclusion"], "neutral");
    assert_conforms(github);
}

#[test]
fn through_the_action() {
    let company = Company::new();
    let (repositories @ [shop, ..], github) = (company.repositories(), &company.github);
    let token = github.state().job_token(shop.id, "write");
    github.state().tokens.get_mut(&token).unwrap().repositories =
        repositories.map(|own| own.id).into();
    let text = |name| std::fs::read_to_string(company.registry.file(name)).unwrap();
    let secrets = [
        ("secrets.PRESYNC_TOKEN", token),
        ("secrets.REGISTRY_CONFIG", text("config.json")),
        ("vars.COMPANY_CA", text("ca.pem")),
    ];
    let workflow = secrets.into_iter().fold(
        company.block("OWNER/presync@v0.1.0\n        with"),
        |all, (name, value)| {
            all.replace(&format!("${{{{ {name} }}}}"), &Value::from(value).to_string())
        },
    );
    let workflow: Value = serde_yaml::from_str(&workflow).unwrap();
    let runner = Runner::new(workflow["jobs"]["presync"]["steps"][0]["with"].clone())
        .on(shop.pull_event("opened", shop.propose(&[PLANTED])))
        .with("GITHUB_API_URL", github.api_url())
        .with("GITHUB_SERVER_URL", &company.releases.url);
    for step in ["key", "install", "review"] {
        let (status, printed) = runner.step(step);
        assert!(status == 0 && !printed.contains("::warning"), "{step}: {printed}");
    }
    assert_eq!(places(&shop.pull(1)), ["prod/values.yaml:1"], "{}", runner.read("summary.md"));
    assert!(runner.path().join("presync-cache/presync/downloads").is_dir());
    let mut search = Command::new("grep");
    let left = search.args(["-rl", "cm9ib3Q6aHVudGVyMg"]).arg(runner.path()).output().unwrap();
    assert_eq!(left.status.code(), Some(1), "the login is still on the runner");
    assert_conforms(github);
}
