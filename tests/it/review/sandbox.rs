//! What a renderer can reach, and what of its words is shown.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::site::Site;
use crate::repo::{Repo, Review, application, config_map, service};

/// The bounds are set just after a renderer has started, the one on processor time after those on size.
const AWAIT_BOUNDS: &str = "for _ in {1..50}; do [ $(ulimit -t) = unlimited ] && sleep 0.1; done";

/// Reviews with a script in kustomize's place, and returns what `probe` printed in there.
fn seen_by_renderer(repo: Repo, probe: &str) -> String {
    let repo = repo.head("app/kustomization.yaml", "resources: []\n");
    let script = repo.scratch().join("kustomize");
    let object = r#"{\"apiVersion\": \"v1\", \"kind\": \"Probe\", \"metadata\": {\"name\": \"a\"}, \"seen\": \"$seen\"}"#;
    std::fs::write(
        &script,
        format!("#!/bin/bash\n{AWAIT_BOUNDS}\nseen=$({probe})\necho \"{object}\"\n"),
    )
    .unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", repo.scratch().display(), std::env::var("PATH").unwrap());
    let apps = Review::from(
        repo.command()
            .args(["apps", "--offline", "--format", "json", "--manifests"])
            .env("PATH", path)
            .env("TOKEN", "hunter2")
            .output()
            .unwrap(),
    );
    let app =
        apps.0["applications"].as_array().unwrap().iter().find(|row| row["name"] == "app").unwrap();
    app["manifests"][0]["seen"].as_str().unwrap_or_else(|| panic!("{app:#}")).into()
}

#[test]
fn a_renderer_inherits_no_environment() {
    assert_eq!(seen_by_renderer(Repo::argo_app(), "echo ${TOKEN:-none}"), "none");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux enforces this")]
fn a_renderer_has_bounded_memory_and_output() {
    assert_eq!(
        seen_by_renderer(Repo::argo_app(), "echo $(ulimit -d) $(ulimit -f)"),
        "4194304 262144"
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux enforces this")]
fn a_renderer_reads_its_workspace_and_no_other_file() {
    let repo = Repo::argo_app();
    let outside = repo.scratch().join("outside");
    std::fs::write(&outside, "hunter2").unwrap();
    let probe = format!(
        "true <repo/app/kustomization.yaml && echo -n own; cat {} || echo ' refused'",
        outside.display()
    );
    assert_eq!(seen_by_renderer(repo, &probe), "own refused");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux enforces this")]
fn a_renderer_opens_no_connection() {
    let site = Site::new(|_, _| None);
    let port = site.url.rsplit(':').next().unwrap();
    assert_eq!(
        seen_by_renderer(
            Repo::argo_app(),
            &format!("true >/dev/tcp/127.0.0.1/{port} && echo open || echo refused")
        ),
        "refused"
    );
}

#[test]
fn no_link_or_path_leads_out_of_the_repository() {
    for entry in ["link.yaml", "../../outside.yaml", "ABSOLUTE"] {
        let repo = Repo::argo_app().branch();
        let outside = repo.scratch().join("outside.yaml");
        std::fs::write(&outside, config_map("outside", "token: hunter2")).unwrap();
        symlink(&outside, repo.path().join("app/link.yaml")).unwrap();
        let review = repo
            .head(
                "app/kustomization.yaml",
                format!("resources: [{}]\n", entry.replace("ABSOLUTE", outside.to_str().unwrap())),
            )
            .review();
        assert_eq!(review.applications(), ["app not-rendered"], "{entry}");
        assert!(
            review.0["applications"][0]["reason"].as_str().unwrap().contains("the repository")
                && !review.0.to_string().contains("outside\\n")
        );
    }
}

#[test]
fn a_link_inside_the_repository_is_followed() {
    let repo = Repo::argo_app().base("shared/service.yaml", service("web", "80"));
    symlink("../shared/service.yaml", repo.path().join("app/link.yaml")).unwrap();
    assert_eq!(
        repo.edit("shared/service.yaml", "80", "0").review().places(),
        ["apply/invalid shared/service.yaml:8"]
    );
}

#[test]
fn a_kustomize_plugin_is_left_out_and_named() {
    let plugin = "apiVersion: example.com/v1\nkind: Decrypt\nmetadata:\n  name: a\n  annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}\n";
    let review = Repo::argo_app()
        .head("app/kustomization.yaml", "generators: [plugin.yaml]\n")
        .head("app/plugin.yaml", plugin)
        .review();
    assert!(
        review.0["applications"][0]["reason"].as_str().unwrap().contains("runs no plugins")
            && review.places().is_empty()
    );
}

#[test]
fn a_name_cannot_become_an_option() {
    let declared =
        application("app").replace("path: app", "path: app\n    helm: {releaseName: --version}");
    let review = Repo::argo_app().base_chart("app").head("argocd/app.yaml", declared).review();
    assert!(review.message("apply/render-failed").contains("release name"), "{review:?}");
}

#[test]
fn secret_values_reach_no_output() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  url: hunter2\n";
    let repos = [
        Repo::argo_app()
            .base("app/secret.yaml", secret.replace("hunter2", "hunter1"))
            .head("app/secret.yaml", secret),
        Repo::argo_app().head("app/secret.yaml", secret.replace("hunter2", "hunter2: [")),
        Repo::argo_app().head("app/secret.yaml", secret.replace("stringData", "stringdata")),
        Repo::argo_app()
            .head("app/secret.yaml", secret.replace("name: login", ""))
            .head("app/kustomization.yaml", "resources: [secret.yaml]\n"),
        Repo::argo_app().head(
            "app/kustomization.yaml",
            "secretGenerator:\n  - name: login\n    literals:\n      - hunter2\n",
        ),
        Repo::argo_app()
            .base_chart("app")
            .head("app/values.yaml", "password: hunter2\n")
            .head("app/templates/stop.yaml", "{{ fail .Values.password }}"),
    ];
    for repo in repos {
        for format in ["text", "json"] {
            let output = repo.run(&["review", "--offline", "--diff", "--format", format]);
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!text.contains("hunter") && text.contains("app"), "{text}");
        }
    }
}
