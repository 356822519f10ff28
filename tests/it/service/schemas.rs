//! `presync schemas`, against files and a real API server.

use std::process::Command;

use serde_json::{Value, json};

use super::fixtures::*;
use super::guards::Listener;
use super::process::eventually;
use super::standin::GitHub;
use crate::engine::cluster::{Cluster, Process};
use crate::repo::Repo;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn schemas(repo: &Repo, args: &[&str]) -> std::io::Result<std::process::Output> {
    repo.command().arg("schemas").args(args).output()
}

fn with_a_widget() -> Repo {
    Repo::argo_app().head("app/widget.yaml", WIDGET)
}

#[test]
fn imported_schemas_are_used_by_reviews_until_they_are_removed() {
    let repo = with_a_widget();
    assert_eq!(repo.review().places(), [""; 0]);
    let file = repo.scratch().join("crd.yml");
    let source = file.to_str().unwrap();
    let import = |text: String, more: &[&str]| {
        std::fs::write(&file, text).unwrap();
        schemas(&repo, &[&["import", source], more].concat())
    };
    succeeds(import(widget_crd("example.com", "size"), &["--cluster=another"]));
    assert_eq!(repo.review().places(), [""; 0]);

    assert_says(
        &succeeds(import(widget_crd("example.com", "size").replace('\n', "\r\n"), &[])),
        &["version 1"],
    );
    assert_says(&succeeds(import(widget_crd("example.com", "size"), &[])), &["version 1"]);
    assert_says(repo.review().message("drift/pruned-field"), &["size", "crd.yml"]);
    let broken = import(widget_crd("example.com", "size") + "a: [\n", &[]).unwrap();
    assert_eq!(broken.status.code(), Some(2));
    assert_says(&String::from_utf8_lossy(&broken.stderr), &["crd.yml:"]);
    assert_eq!(repo.review().places().len(), 1);

    assert_says(&succeeds(import(widget_crd("example.com", "szie"), &[])), &["version 2"]);
    assert_eq!(repo.review().places(), [""; 0]);
    assert_says(
        &succeeds(schemas(&repo, &["list"])),
        &[source, "version 2", "just now", "widgets.example.com"],
    );
    succeeds(schemas(&repo, &["remove", source]));
    assert!(!succeeds(schemas(&repo, &["list"])).contains("every cluster"));
}

#[test]
fn folders_charts_and_urls_are_imported() {
    let repo = Repo::new();
    repo.write("folder/deep/a.yaml", widget_crd("folder.example.com", "size"));
    repo.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    repo.write("chart/values.yaml", "crds: {enabled: false}\n");
    repo.write("chart/crds/a.yaml", widget_crd("plain.example.com", "size"));
    repo.write(
        "chart/templates/b.yaml",
        format!(
            "{{{{ if .Values.crds.enabled }}}}\n{}{{{{ end }}}}\n",
            widget_crd("templated.example.com", "size")
        ),
    );
    succeeds(Command::new("helm").args(["package", "chart"]).current_dir(repo.path()).output());
    let remote = Listener::answering("200 OK", &widget_crd("remote.example.com", "size"));
    let url = format!("{}/crd.yaml?token=hunter2", remote.url);
    succeeds(schemas(
        &repo,
        &["import", "folder", "chart", "chart-1.0.0.tgz", &url, "--set", "crds.enabled=true"],
    ));
    let listed = succeeds(schemas(&repo, &["list"]));
    let counts = ["folder", "plain", "templated", "remote"]
        .map(|group| listed.matches(&format!("widgets.{group}.")).count());
    assert_eq!(counts, [1, 2, 2, 1]);
    assert!(!listed.contains("hunter2"));
    assert_says(
        &String::from_utf8_lossy(&schemas(&repo, &["import", "chart/values.yaml"]).unwrap().stderr),
        &["no CustomResourceDefinition"],
    );
}

#[test]
fn a_live_cluster_is_synced_page_by_page() {
    let cluster = Cluster::start();
    let crd = |group: &str| serde_yaml::from_str::<Value>(&widget_crd(group, "size")).unwrap();
    // Three pages, the last of which holds the CRD that the review needs.
    for index in 0..104 {
        cluster.create(CRDS, &crd(&format!("a{index}.example.com"))).unwrap();
    }
    let mut applications = crd("argoproj.io");
    applications["metadata"] = json!({ "name": "applications.argoproj.io" });
    applications["spec"]["names"] = json!({ "kind": "Application", "plural": "applications" });
    applications["spec"]["versions"][0]["name"] = json!("v1alpha1");
    applications["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let mut widgets = crd("example.com");
    let part = json!({ "type": "object", "properties": { "name": { "type": "string" }, "size": { "type": "integer", "default": 1 } } });
    widgets["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        ["parts"] = json!({ "type": "array", "items": part });
    cluster.install(&[widgets, applications]);
    for (name, helm) in
        [("app", Value::Null), ("private", json!({ "values": "password: hunter2" }))]
    {
        let manifest = crate::repo::application(name).replace("argocd", "default");
        let mut application: Value = serde_yaml::from_str(&manifest).unwrap();
        application["spec"]["source"]["helm"] = helm;
        application["spec"]["syncPolicy"]["syncOptions"] = json!(["ServerSideApply=true"]);
        cluster
            .create("/apis/argoproj.io/v1alpha1/namespaces/default/applications", &application)
            .unwrap();
    }
    let data = json!({ "oidc.config": "clientSecret: hunter2", "resource.exclusions": "[]" });
    cluster
        .create(
            "/api/v1/namespaces/default/configmaps",
            &json!({ "metadata": { "name": "argocd-cm" }, "data": data }),
        )
        .unwrap();

    // No Application is in this repository, so only the cluster knows that the mode shows defaults.
    let repo = Repo::new()
        .base("app/kustomization.yaml", "resources: []\n")
        .head("app/kustomization.yaml", "resources: [widget.yaml]\n");
    let repo = repo.head("app/widget.yaml", WIDGET.replace("szie: 1", "parts: [{name: a}]"));
    let sync = |more: &[&str]| {
        let mut presync = repo.command();
        presync
            .env("KUBECONFIG", cluster.kubeconfig())
            .args(["schemas", "sync", "--argo-namespace=default"])
            .args(more);
        presync
    };
    assert_says(&succeeds(sync(&["--context=test"]).output()), &["106 CRDs", "version 1"]);
    assert_eq!(repo.review().places(), ["drift/defaulted-field app/widget.yaml:6"]);
    let holds = |text: &str| {
        Command::new("grep")
            .args(["-rqF", text])
            .arg(repo.scratch().join("data"))
            .status()
            .unwrap()
            .success()
    };
    assert_eq!(
        ["resource.exclusions", "selfHeal", "kubernetesVersion", "hunter2"].map(holds),
        [true, true, true, false]
    );

    let github = GitHub::start();
    let server = server(&github).start(&github);
    let token = succeeds(server.command().args(["schemas", "token", "--cluster=edge"]).output());
    assert_says(
        &succeeds(sync(&["--upload", &server.url]).env("PRESYNC_UPLOAD_TOKEN", token).output()),
        &["106 CRDs"],
    );
    assert_says(
        &succeeds(server.command().args(["schemas", "list"]).output()),
        &["cluster edge", "widgets.a103.example.com"],
    );

    let log = repo.scratch().join("watch.log");
    let watching = Process::start(&mut sync(&["--watch"]), &log);
    let logged = |words: &str| {
        eventually(words, || std::fs::read_to_string(&log).unwrap().contains(words).then_some(()))
    };
    logged("106 CRDs");
    cluster.install(&[crd("late.example.com")]);
    logged("107 CRDs");
    drop(watching);

    let mut refused = sync(&[]);
    let kubeconfig = repo.scratch().join("kubeconfig");
    std::fs::write(
        &kubeconfig,
        std::fs::read_to_string(cluster.kubeconfig())
            .unwrap()
            .replace("\"token\":\"", "\"token\":\"x"),
    )
    .unwrap();
    assert_eq!(refused.env("KUBECONFIG", kubeconfig).output().unwrap().status.code(), Some(2));
    assert_says(&succeeds(schemas(&repo, &["list"])), &["version 2", "widgets.late.example.com"]);
}

#[test]
fn a_sync_that_fails_half_way_leaves_the_earlier_schemas() {
    use axum::routing::get;
    let crd: Value = serde_yaml::from_str(&widget_crd("example.com", "size")).unwrap();
    let lists = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    // A real API server cannot be made to fail between two pages.
    let list = async move || match lists.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
        0 => Ok(axum::Json(json!({ "metadata": {}, "items": [crd] }))),
        1 => Ok(axum::Json(json!({ "metadata": { "continue": "more" }, "items": [] }))),
        _ => Err(axum::http::StatusCode::GONE),
    };
    let fields = [
        "major",
        "minor",
        "gitVersion",
        "gitCommit",
        "gitTreeState",
        "buildDate",
        "goVersion",
        "compiler",
        "platform",
    ];
    let version: Value = fields.into_iter().map(|field| (field, "1")).collect();
    let routes =
        axum::Router::new().route(CRDS, get(list)).route("/version", get(axum::Json(version)));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let config = json!({
        "current-context": "test",
        "clusters": [{ "name": "test", "cluster": { "server": format!("http://{}", listener.local_addr().unwrap()) } }],
        "contexts": [{ "name": "test", "context": { "cluster": "test" } }],
    });
    runtime.spawn(axum::serve(listener, routes).into_future());

    let repo = Repo::new();
    repo.write("kubeconfig", config.to_string());
    let sync = || repo.command().env("KUBECONFIG", "kubeconfig").args(["schemas", "sync"]).output();
    succeeds(sync());
    assert_says(&String::from_utf8_lossy(&sync().unwrap().stderr), &["cannot list"]);
    assert_says(&succeeds(schemas(&repo, &["list"])), &["version 1", "widgets.example.com"]);
}
