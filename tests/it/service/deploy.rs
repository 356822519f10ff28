//! The chart, on a real API server.

use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use super::fixtures::{assert_says, succeeds};
use crate::engine::cluster::Cluster;
use crate::repo::{Repo, Review};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");
const EVERYTHING: &str = "replicas=3,database.existingSecret=db,github.existingSecret=app,ingress.host=presync.example.test,\
    ingress.tlsSecret=tls,schemaSync.enabled=true,schemaSync.argoNamespace=default,nodeSelector.pool=tools,\
    credentials.existingSecret=logins,ca.existingConfigMap=ca,serviceAccount.annotations.role=reader,podLabels.identity=true,\
    allowRemote={https://,oci://harbor},mirrors.hub=harbor/hub,extraVolumes[0].name=helpers,extraVolumes[0].emptyDir.medium=Memory,\
    extraVolumeMounts[0].name=helpers,extraVolumeMounts[0].mountPath=/helpers";

fn template(namespace: &str, values: &str) -> std::io::Result<std::process::Output> {
    Command::new("helm")
        .args([
            "template",
            "presync",
            &format!("{DEPLOY}/chart"),
            "--namespace",
            namespace,
            "--set",
            values,
        ])
        .output()
}

#[test]
fn the_chart_installs_under_the_restricted_pod_security_level() {
    let cluster = Cluster::start();
    let folder = tempfile::tempdir().unwrap();
    let kubectl = |args: &[&str]| {
        let mut kubectl = Command::new("kubectl");
        kubectl
            .env("KUBECONFIG", cluster.kubeconfig())
            .env("HOME", folder.path())
            .current_dir(&folder)
            .args(args)
            .output()
    };
    for (namespace, values) in
        [("plain", ""), ("sqlite", "schemaSync.enabled=true"), ("full", EVERYTHING)]
    {
        let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted" });
        cluster
            .create(
                "/api/v1/namespaces",
                &json!({ "metadata": { "name": namespace, "labels": labels } }),
            )
            .unwrap();
        let manifests = succeeds(template(namespace, values));
        let mut helm = Command::new("helm");
        helm.env("KUBECONFIG", cluster.kubeconfig()).env("HOME", folder.path());
        helm.args(["install", "presync", &format!("{DEPLOY}/chart"), "-n", namespace]);
        assert_says(&succeeds(helm.args(["--set", values]).output()), &["STATUS: deployed"]);
        // helm passes over the server's warnings.
        std::fs::write(folder.path().join("chart.yaml"), &manifests).unwrap();
        succeeds(kubectl(&[
            "replace",
            "--dry-run=server",
            "--warnings-as-errors",
            "-f",
            "chart.yaml",
        ]));

        // The level is enforced on pods, and no controller runs here to make them.
        let objects = serde_yaml::Deserializer::from_str(&manifests)
            .map(|document| Value::deserialize(document).unwrap());
        let mut pod = objects.into_iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"].take();
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        pod["metadata"]["generateName"] = json!("presync-");
        cluster.create(&pods, &pod).unwrap();
        pod["spec"]["securityContext"] = json!({});
        assert_says(&cluster.create(&pods, &pod).unwrap_err(), &["restricted"]);
    }

    let installed =
        succeeds(kubectl(&["get", "deployment,serviceaccount", "-n", "full", "-o", "yaml"]));
    assert_says(
        &installed,
        &[
            "role: reader",
            "identity: \"true\"",
            "/helpers",
            "hub=harbor/hub",
            "https://,oci://harbor",
            "/etc/presync-ca/ca.crt",
        ],
    );

    let may = |namespace: &str, verb, resource| {
        kubectl(&[
            "auth",
            "can-i",
            verb,
            resource,
            &format!("--as=system:serviceaccount:{namespace}:presync"),
        ])
        .unwrap()
        .status
        .success()
    };
    let rights = [
        may("full", "list", "crds"),
        may("full", "watch", "crds"),
        may("full", "get", "configmap/argocd-cm"),
    ];
    let too_much = [
        may("full", "update", "crds"),
        may("full", "get", "secrets"),
        may("full", "list", "configmaps"),
        may("plain", "list", "crds"),
    ];
    assert_eq!((rights, too_much), ([true; 3], [false; 4]));
}

#[test]
fn replicas_on_sqlite_are_refused() {
    assert_says(
        &String::from_utf8_lossy(&template("presync", "replicas=2").unwrap().stderr),
        &["needs PostgreSQL"],
    );
}

#[test]
fn presync_finds_nothing_in_its_own_deployment() {
    let repo = Repo::new();
    succeeds(Command::new("cp").args(["-R", DEPLOY]).arg(repo.path()).output());
    repo.write("everything/kustomization.yaml", "resources: [rendered.yaml]\n");
    repo.write("everything/rendered.yaml", succeeds(template("presync", EVERYTHING)));
    repo.commit("deploy");
    let audit = Review::from(repo.run(&["check", "--offline", "--format", "json"]));
    audit.assert_quiet();
    assert_eq!((audit.applications().len(), audit.notices()), (2, Vec::new()));
}
