//! The cache changes how long a review takes, and nothing else.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::repo::{ORIGIN, Repo, Review, application, application_set, config_map, service};

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: 80}}}}}
";

fn sample() -> Repo {
    let repo = ["a", "b", "chart", "plain"].iter().fold(Repo::new(), |repo, name| {
        repo.base(&format!("argocd/{name}.yaml"), application(name))
    });
    repo.base_chart("chart")
        .base("base/kustomization.yaml", "resources: [service.yaml]\n")
        .base("base/service.yaml", service("web", "80"))
        .base("part/kustomization.yaml", component(80))
        .base("a/kustomization.yaml", "resources: [../base]\n")
        .base("b/kustomization.yaml", "resources: [../base, thing.yaml]\ncomponents: [../part]\n")
        .base(
            "b/thing.yaml",
            "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, size: 50}\n",
        )
        .base("plain/crd-0.yaml", CRD)
        .branch()
}

fn component(port: u64) -> String {
    let patch = format!("- {{op: add, path: /spec/ports/0/targetPort, value: {port}}}");
    format!(
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{{target: {{kind: Service}}, patch: '{patch}'}}]\n"
    )
}

/// Stands for a version of kustomize, whose output differs from that of any other.
fn install_kustomize(folder: &Path, version: u64) {
    let script = format!(
        "#!/bin/sh\necho '{{\"apiVersion\": \"v1\", \"kind\": \"Service\", \"metadata\": {{\"name\": \"v{version}\"}}}}'\n"
    );
    std::fs::write(folder.join("kustomize"), script).unwrap();
    std::fs::set_permissions(folder.join("kustomize"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
}

fn review(repo: &Repo, cache: &str) -> Review {
    let path = format!("{}:{}", repo.scratch().display(), std::env::var("PATH").unwrap());
    let mut command = repo.command();
    Review::from(
        command
            .args(["review", "--offline", "--format", "json", "--base", "HEAD"])
            .env("PATH", path)
            .env("XDG_CACHE_HOME", repo.scratch().join(cache))
            .output()
            .unwrap(),
    )
}

#[test]
fn warm_and_cold_reviews_agree_over_random_edits() {
    let repo = sample();
    let mut state = 7_u64;
    let mut draw = |below: u64| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % below
    };
    let (mut crd, mut findings) = ("plain/crd-0.yaml".to_owned(), 0);
    for step in 1..=21 {
        // Each kind of edit comes up, with one more at random.
        for kind in [step % 7, draw(6)] {
            let number = [1, 40, 81, 70_000][draw(4) as usize];
            match kind {
                0 => repo.write("base/service.yaml", service("web", &number.to_string())),
                1 => repo.write("part/kustomization.yaml", component(number)),
                2 => repo.write("chart/values.yaml", format!("port: {number}\n")),
                3 => repo.write(&crd, CRD.replace("80", &number.to_string())),
                4 => {
                    let old = std::mem::replace(
                        &mut crd,
                        format!("plain/crd-{step}-{}.yaml", draw(1000)),
                    );
                    std::fs::rename(repo.path().join(old), repo.path().join(&crd)).unwrap();
                }
                5 => repo.write(
                    ".github/presync.yml",
                    [
                        "exclude: [argocd/a.yaml]",
                        "clusters: {in-cluster: {kubernetesVersion: '1.31'}}",
                        "",
                    ][draw(3) as usize],
                ),
                _ => install_kustomize(repo.scratch(), step),
            }
        }
        let warm = review(&repo, "warm");
        assert_eq!(warm, review(&repo, &format!("cold-{step}")), "step {step}");
        findings += warm.places().len();
        repo.commit("step");
        let _ = std::fs::remove_file(repo.scratch().join("kustomize"));
    }
    assert!(findings > 3);
}

/// Enough applications for the index to get a supplement, and enough docs to be kept.
fn fleet() -> Repo {
    let git = |choice: &str| format!("git: {{repoURL: '{ORIGIN}', revision: main, {choice}}}");
    let set = |name, generator: &str, suffix, folder| {
        application_set(name, generator, suffix, folder)
            .replace("{{server}}", "https://kubernetes.default.svc")
    };
    let clusters = "clusters: {selector: {matchLabels: {tier: edge}}}";
    let repo = Repo::new()
        .base(
            "argocd/apps.yaml",
            set("apps", &git("directories: [{path: apps/*}]"), "{{path.basename}}", "{{path}}"),
        )
        .base(
            "argocd/sites.yaml",
            set("sites", &git("files: [{path: site.json}]"), "{{site}}", "shared"),
        )
        .base("argocd/edge.yaml", application_set("edge", clusters, "{{name}}", "shared"))
        .base("site.json", r#"{"site": "a"}"#)
        .base("shared/map.yaml", config_map("shared", "a: b"));
    (0..40).for_each(|index| write_member(&repo, index, "1.0.0"));
    repo.branch()
}

fn write_member(repo: &Repo, index: usize, version: &str) {
    let name = format!("member-{index}");
    repo.write(&format!("apps/{name}/map.yaml"), config_map(&name, &format!("version: {version}")));
    repo.write(&format!("apps/{name}/README.md"), format!("`{name}` has version {version}.\n"));
}

fn cluster_secret(name: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: far, labels: {{argocd.argoproj.io/secret-type: cluster, tier: edge}}}}, stringData: {{name: {name}, server: 'https://far'}}}}"
    )
}

#[test]
fn kept_plans_listings_and_docs_follow_every_kind_of_edit() {
    let repo = fleet();
    // Each review touches what the sets deploy, and a value that a README states.
    let mut number = 0;
    let mut reviewed_after = |edit: &dyn Fn()| {
        number += 1;
        write_member(&repo, 0, &format!("1.{number}.0"));
        edit();
        repo.commit("edit");
        repo.write("shared/map.yaml", config_map("shared", &format!("a: b{number}")));
        repo.write("apps/member-0/map.yaml", config_map("member-0", "version: 9.9.9"));
        let warm = review(&repo, "warm");
        assert_eq!(warm, review(&repo, &format!("cold-{number}")), "step {number}");
        assert_eq!(warm, review(&repo, "warm"), "step {number}, again");
        assert!(warm.message("docs/stale-value").contains(&format!("1.{number}.0")));
        warm.applications().join(", ")
    };
    assert!(reviewed_after(&|| {}).contains("sites-a "));
    assert!(reviewed_after(&|| repo.write("site.json", r#"{"site": "b"}"#)).contains("sites-b "));
    for name in ["oslo", "lima"] {
        let secret = || repo.write("argocd/far.yaml", cluster_secret(name));
        assert!(reviewed_after(&secret).contains(&format!("edge-{name} ")));
    }
    let settings = "clusters: {rome: {server: 'https://rome', labels: {tier: edge}}}";
    assert!(reviewed_after(&|| repo.write(".github/presync.yml", settings)).contains("edge-rome "));
    reviewed_after(&|| std::fs::remove_dir_all(repo.path().join("apps/member-7")).unwrap());
    repo.commit("reviewed");
    write_member(&repo, 40, "1.0.0");
    assert_eq!(review(&repo, "warm").applications(), ["apps-member-40 rendered"]);

    let kept = |shelf: &str| files_in(&repo.scratch().join("warm/presync").join(shelf));
    let has_rows = |file: &&PathBuf| file.metadata().unwrap().len() > 200;
    assert_eq!((kept("docs").len(), kept("index").iter().filter(has_rows).count()), (1, 2));
}

#[test]
fn a_plan_that_rests_on_another_branch_is_not_kept() {
    let generator =
        format!("git: {{repoURL: '{ORIGIN}', revision: sites, files: [{{path: site.json}}]}}");
    let repo = Repo::new()
        .base("argocd/own.yaml", application("own"))
        .base("own/map.yaml", config_map("own", "a: b"))
        .base("argocd/sites.yaml", application_set("sites", &generator, "{{site}}", "shared"))
        .base("shared/map.yaml", config_map("shared", "a: b"))
        .branch();
    for site in ["a", "b"] {
        repo.git(&["checkout", "-q", "-f", "-B", "sites"]);
        repo.write("site.json", format!(r#"{{"site": "{site}", "server": "https://near"}}"#));
        repo.commit("site");
        repo.git(&["checkout", "-q", "change"]);
        repo.write("shared/map.yaml", config_map("shared", "a: c"));
        assert_eq!(review(&repo, "warm").applications(), [format!("sites-{site} rendered")]);
    }
}

#[test]
fn a_plan_that_lacked_a_file_is_made_again_once_the_clone_has_it() {
    for file in ["site.json", "argocd/far.yaml"] {
        let repo = fleet();
        repo.write("argocd/far.yaml", cluster_secret("oslo"));
        repo.commit("cluster");
        repo.write("shared/map.yaml", config_map("shared", "a: c"));
        repo.commit("change");
        let applications = || {
            let review = repo.run(&[
                "review",
                "--offline",
                "--format",
                "json",
                "--base",
                "HEAD~",
                "--head",
                "HEAD",
            ]);
            Review::from(review).applications()
        };
        let id = repo.git(&["rev-parse", &format!("HEAD:{file}")]);
        std::fs::remove_file(repo.path().join(".git/objects").join(&id[..2]).join(&id[2..]))
            .unwrap();
        let without = applications();
        repo.git(&["hash-object", "-w", file]);
        let with = applications();
        assert_eq!(with, ["edge-oslo rendered", "sites-a rendered"]);
        assert_ne!(with, without);
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_truncated_or_corrupt_entry_is_rebuilt() {
    let repo =
        sample().edit("plain/crd-0.yaml", "size", "width").edit("base/service.yaml", "80", "0");
    let expected = review(&repo, "cache");
    assert_eq!(expected.places().len(), 2);
    let cache = repo.scratch().join("cache/presync");
    let damages: [fn(&mut Vec<u8>); 2] = [
        |content| content.truncate(content.len() / 2),
        |content| content.iter_mut().filter(|byte| **byte == b'0').for_each(|byte| *byte = b'9'),
    ];
    for damage in damages {
        for shelves in [
            &["bodies"][..],
            &["index"],
            &["surveys"],
            &["listings"],
            &["plans"],
            &["index", "outputs"],
        ] {
            let files: Vec<_> =
                shelves.iter().flat_map(|shelf| files_in(&cache.join(shelf))).collect();
            assert!(!files.is_empty());
            for file in files {
                let mut content = std::fs::read(&file).unwrap();
                damage(&mut content);
                std::fs::write(file, content).unwrap();
            }
            assert_eq!(review(&repo, "cache"), expected, "{shelves:?}");
            let again = repo.run(&["review", "--offline", "--statistics", "--base", "HEAD"]);
            assert!(String::from_utf8_lossy(&again.stderr).starts_with("renderer runs: 0,"));
        }
    }
}
