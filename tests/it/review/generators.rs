//! ApplicationSets, against a real ApplicationSet controller.

use std::collections::BTreeMap;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::cluster::{Cluster, Process, free_ports, wait_for};
use crate::repo::Repo;

const ARGO: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd";

fn documents(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).unwrap())
        .collect()
}

/// Each entry of `generators.yaml` as a whole ApplicationSet.
fn sets(url: &str) -> Vec<Value> {
    let set = |mut entry: Value| {
        let mut take = |key: &str| entry.as_object_mut().unwrap().remove(key).unwrap();
        let (name, application, shown) = (take("set"), take("name"), take("shown"));
        let spec = json!({"project": "default", "source": {"repoURL": url, "path": "apps/web"}, "destination": {"name": "in-cluster", "namespace": "default"}});
        entry["template"] = json!({"metadata": {"name": application, "annotations": {"shown": shown}}, "spec": spec});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": name, "namespace": "argocd"}, "spec": entry})
    };
    documents(&include_str!("generators.yaml").replace("THIS", url)).into_iter().map(set).collect()
}

fn cluster_secrets() -> Vec<Value> {
    let secret = |(name, tier): (&str, &str)| {
        let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "tier": tier});
        let data =
            json!({"name": name, "server": format!("https://{tier}.invalid"), "config": "{}"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": tier, "namespace": "argocd", "labels": labels, "annotations": {"zone": "north"}}, "stringData": data})
    };
    [("Edge_1", "prod"), ("lab", "test")].map(secret).into()
}

fn essence(applications: impl IntoIterator<Item = Value>) -> BTreeMap<String, Value> {
    let of = |application: Value| {
        (
            application["metadata"]["name"].as_str().unwrap().into(),
            json!([
                application["metadata"]["annotations"]["shown"],
                application["spec"]["destination"]["namespace"]
            ]),
        )
    };
    applications.into_iter().map(of).collect()
}

fn start_argo(cluster: &Cluster, repo: &Repo) -> [Process; 3] {
    let crd = |kind: &str| {
        let version = json!({"name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
        let plural = format!("{}s", kind.to_lowercase());
        json!({"metadata": {"name": format!("{plural}.argoproj.io")}, "spec": {"group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]}})
    };
    cluster.install(&["Application", "ApplicationSet", "AppProject"].map(crd));
    cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": "argocd"}})).unwrap();
    let own = |name: &str| json!({"metadata": {"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}}, "stringData": {"server.secretkey": "test"}});
    cluster
        .create(
            "/api/v1/namespaces/argocd/configmaps",
            &json!({"metadata": own("argocd-cm")["metadata"]}),
        )
        .unwrap();
    for secret in cluster_secrets().into_iter().chain([own("argocd-secret")]) {
        cluster.create("/api/v1/namespaces/argocd/secrets", &secret).unwrap();
    }
    cluster.create(&format!("{ARGO}/appprojects"), &json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"}, "spec": {}})).unwrap();

    let [redis, repositories, metrics] = free_ports();
    let start = |program: &str, role: &str, flags: String| {
        let mut command = Command::new(program);
        command
            .current_dir(repo.scratch())
            .args(flags.split_whitespace())
            .env("KUBECONFIG", cluster.kubeconfig())
            .env("TMPDIR", repo.scratch());
        command.envs([
            ("ARGOCD_BINARY_NAME", role),
            ("ARGOCD_FAKE_IN_CLUSTER", "true"),
            ("ARGOCD_GPG_ENABLED", "false"),
            ("ARGOCD_GRPC_ENABLE_TXT_SERVICE_CONFIG", "false"),
        ]);
        Process::start(&mut command, &repo.scratch().join(format!("{role}.log")))
    };
    let cache = start("redis-server", "redis", format!("--bind 127.0.0.1 --port {redis}"));
    let server = start(
        "argocd",
        "argocd-repo-server",
        format!(
            "--redis=127.0.0.1:{redis} --address=127.0.0.1 --port={repositories} --metrics-address=127.0.0.1 --metrics-port={metrics} --disable-tls"
        ),
    );
    wait_for(120, || std::net::TcpStream::connect(("127.0.0.1", repositories)).ok())
        .expect("no repository server");
    let flags = format!(
        "-n argocd --argocd-repo-server=127.0.0.1:{repositories} --repo-server-plaintext --metrics-addr=127.0.0.1:0 --probe-addr=127.0.0.1:0 --webhook-addr=127.0.0.1:0"
    );
    [start("argocd", "argocd-applicationset-controller", flags), server, cache]
}

#[test]
fn every_generator_gives_the_applications_that_argo_cd_creates() {
    let repo = Repo::new();
    let url = format!("file://{}", repo.path().display());
    let sets = sets(&url);
    let lines = |objects: &[Value]| {
        objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>()
    };
    let repo = ["apps/web", "apps/My_Api", "apps/old-shop", "apps/.hidden", "apps/web/inner"]
        .iter()
        .fold(repo, |repo, folder| repo.base(&format!("{folder}/.keep"), ""));
    let repo = repo
        .base("envs/prod/env.yaml", "env: {name: prod, size: 3, zones: [a, b]}\napp: web\n")
        .base("envs/eu/test/env.yaml", "env: {name: test, size: 1, zones: [c]}\napp: old-shop\n")
        .base("envs/many.json", r#"[{"name": "one"}, {"name": "two"}]"#)
        .base("argocd/sets.yaml", lines(&sets))
        .base("argocd/clusters.yaml", lines(&cluster_secrets()))
        .branch();
    let found = essence(
        repo.apps(&["--offline", "--repo-url", &url])
            .into_iter()
            .map(|row| row["declaration"].clone())
            .filter(|declared| !declared.is_null()),
    );

    let cluster = Cluster::start();
    let _argo = start_argo(&cluster, &repo);
    sets.iter()
        .for_each(|set| drop(cluster.create(&format!("{ARGO}/applicationsets"), set).unwrap()));
    let items = |kind: &str| {
        cluster.get(&format!("{ARGO}/{kind}")).unwrap()["items"].as_array().unwrap().clone()
    };
    let is_done = |set: &Value| {
        set["status"]["conditions"].as_array().is_some_and(|all| {
            all.iter().any(|condition| {
                condition["type"] == "ResourcesUpToDate" && condition["status"] == "True"
            })
        })
    };
    let unfinished = || {
        items("applicationsets")
            .into_iter()
            .filter(|set| !is_done(set))
            .map(|set| json!([set["metadata"]["name"], set["status"]["conditions"][0]["message"]]))
            .collect::<Vec<_>>()
    };
    assert!(
        wait_for(180, || unfinished().is_empty().then_some(())).is_some(),
        "{:#}",
        json!(unfinished())
    );
    let created = essence(items("applications"));
    assert!(created.len() > 2 * sets.len() - 5);
    assert_eq!(found, created);
}
