//! What presync renders, against `kustomize build` and `helm template` run by hand.

use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::repo::{ORIGIN, Repo, application, config_map, deployment, service};

fn by_hand(repo: &Repo, folder: &str, command: &str) -> Vec<Value> {
    let output = Command::new("sh")
        .args(["-ec", command])
        .current_dir(repo.path().join(folder))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let documents = serde_yaml::Deserializer::from_slice(&output.stdout)
        .map(|document| Value::deserialize(document).unwrap());
    documents.filter(|document| !document.is_null()).collect()
}

fn assert_renders_as(repo: &Repo, folder: &str, command: &str) {
    let rendered = repo.apps(&["--offline"]).into_iter().find(|row| row["name"] == "app").unwrap();
    let expected = by_hand(repo, folder, command);
    assert!(!expected.is_empty());
    assert_eq!(rendered["manifests"], Value::from(expected), "{}", rendered["reason"]);
}

fn with_options(options: &str) -> Repo {
    Repo::new().base(
        "argocd/app.yaml",
        application("app").replace("path: app", &format!("path: app\n    {options}")),
    )
}

fn with_base(repo: Repo) -> Repo {
    repo.base("base/kustomization.yaml", "resources: [web.yaml, service.yaml]\nconfigMapGenerator:\n  - {name: env, envs: [web.env], files: [other=web.conf]}\n")
        .base("base/web.yaml", deployment("web", "envFrom: [{configMapRef: {name: env}}]"))
        .base("base/service.yaml", service("web", "80"))
        .base("base/web.env", "MODE=on\n")
        .base("base/web.conf", "a = 1\n")
        .base("debug/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {debug: 'yes'}\n")
}

#[test]
fn an_overlay_renders_as_kustomize_builds_it() {
    let overlay = "resources: [../base]
components: [../debug]
namePrefix: prod-
namespace: shop
labels: [{pairs: {team: shop}, includeSelectors: true}]
images: [{name: nginx, newTag: '1.28'}]
transformers: [suffix.yaml]
patches:
  - path: replicas.yaml
  - {target: {kind: Service}, patch: '- {op: add, path: /spec/type, value: NodePort}'}
replacements: [{path: replace.yaml}]
helmGlobals: {chartHome: ../charts}
helmCharts: [{name: web, releaseName: other, valuesInline: {port: 81}, namespace: other}]
";
    let repo = with_base(Repo::argo_app())
        .base_chart("charts/web")
        .base("charts/web/templates/service.yaml", service("other", "{{ .Values.port }}"))
        .base("app/kustomization.yaml", overlay)
        .base("app/suffix.yaml", "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: note.yaml\ntarget: {kind: Deployment}\n")
        .base("app/note.yaml", "- {op: add, path: /spec/paused, value: true}")
        .base("app/replicas.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 5}\n")
        .base("app/replace.yaml", "source: {kind: Deployment, fieldPath: spec.replicas}\ntargets: [{select: {kind: Deployment}, fieldPaths: [spec.minReadySeconds], options: {create: true}}]\n");
    assert_renders_as(
        &repo,
        "app",
        "kustomize build --enable-helm --load-restrictor LoadRestrictionsNone",
    );
}

#[test]
fn argo_cds_kustomize_options_are_those_of_kustomize_edit() {
    let options = "kustomize: {namePrefix: a-, namespace: b, images: ['nginx=proxy:2'], replicas: [{name: web, count: '7'}], commonLabels: {team: c}, components: [../debug]}";
    let repo = with_base(with_options(options)).base(
        "app/kustomization.yaml",
        "resources: [../base]\nimages: [{name: nginx, newTag: '1'}]\n",
    );
    let edits = [
        "set nameprefix a-",
        "set namespace b",
        "set image nginx=proxy:2",
        "set replicas web=7",
        "add label team:c",
        "add component ../debug",
    ];
    assert_renders_as(
        &repo,
        "app",
        &(edits.map(|edit| format!("kustomize edit {edit}; ")).concat() + "kustomize build"),
    );
}

fn with_chart(repo: Repo) -> Repo {
    let data = "values: {{ toJson .Values | quote }}\n  release: {{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Minor }}\n  asked: '{{ .Capabilities.APIVersions.Has \"example.com/v1\" }}'";
    repo.base_chart("library")
        .base("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: web, version: 1.0.0, repository: 'file://../library'}]\n")
        .base("app/values.yaml", "{a: chart, b: chart, c: chart, d: chart, e: chart}\n")
        .base("app/templates/settings.yaml", config_map("settings", data))
        .base("app/crds/crd.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.org}\n")
        .base("app/first.yaml", "{b: first, c: first, d: first, e: first}\n")
        .base("shared/second.yaml", "{c: second, d: second, e: second, web: {port: 81}}\n")
}

#[test]
fn argo_cds_helm_options_apply_in_its_order() {
    let options = "helm:
      releaseName: shop
      kubeVersion: 1.31.0
      apiVersions: [example.com/v1]
      ignoreMissingValueFiles: true
      valueFiles: [first.yaml, gone.yaml, /shared/second.yaml]
      values: 'd: text'
      valuesObject: {d: object, e: object}
      parameters: [{name: e, value: 'x,y'}, {name: f, value: '1', forceString: true}, {name: g, value: $ARGOCD_APP_NAME}]
      fileParameters: [{name: h, path: first.yaml}]";
    let command = "helm dependency build --skip-refresh >&2; helm template shop . -n app --include-crds --kube-version 1.31.0 -a example.com/v1 \
                   -f first.yaml -f ../shared/second.yaml --set d=object --set 'e=x\\,y' --set-string f=1 --set g=app --set-file h=first.yaml";
    assert_renders_as(&with_chart(with_options(options)), "app", command);
}

#[test]
fn a_source_file_overrides_the_application_and_a_ref_lends_values() {
    let sources = format!(
        "  sources:\n    - {{repoURL: '{ORIGIN}', ref: lent}}\n    - helm: {{valueFiles: [$lent/shared/second.yaml], releaseName: old}}\n"
    );
    let declared = application("app")
        .replace("\n    repoURL", "\n      repoURL")
        .replace("\n    target", "\n      target")
        .replace("\n    path", "\n      path")
        .replace("  source:\n", &sources);
    let repo = with_chart(Repo::new().base("argocd/app.yaml", declared))
        .base("app/.argocd-source.yaml", "helm: {releaseName: new, skipCrds: true}\n")
        .base(".github/presync.yml", "clusters: {in-cluster: {kubernetesVersion: '1.30'}}\n");
    assert_renders_as(
        &repo,
        "app",
        "helm dependency build --skip-refresh >&2; helm template new . -n app --kube-version 1.30 -f ../shared/second.yaml",
    );
}

#[test]
fn a_chart_is_told_of_a_crd_that_another_chart_brings() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: 'things.{{ .Values.group }}'}\nspec: {versions: [{name: v1}]}\n";
    let repo = with_chart(Repo::argo_app())
        .base("argocd/crds.yaml", application("crds"))
        .base_chart("crds")
        .base("crds/values.yaml", "{port: 1, group: example.com}")
        .base("crds/templates/crd.yaml", crd);
    let app = repo.apps(&["--offline"]).into_iter().find(|row| row["name"] == "app").unwrap();
    assert!(
        app["manifests"].as_array().unwrap().iter().any(|object| object["data"]["asked"] == "true"),
        "{app:#}"
    );
}

#[test]
fn values_that_a_helm_plugin_loads_leave_the_chart_rendered() {
    let with = |entry: &str| {
        let helm = format!("path: app\n    helm: {{valueFiles: ['{entry}']}}");
        Repo::new()
            .base("argocd/app.yaml", application("app").replace("path: app", &helm))
            .base_chart("app")
            .base(
                "keys/app.yaml",
                "token: ENC[AES256_GCM,data:x=,type:str]\nsops: {version: 3.9.0}\n",
            )
            .edit("app/values.yaml", "80", "0")
            .review()
    };
    for entry in ["secrets://../keys/app.yaml", "secrets+age-import:///key.txt?../keys/app.yaml"] {
        assert_eq!(
            (with(entry).applications(), with(entry).places().len()),
            (vec!["app rendered".into()], 1)
        );
    }
    let other = with("s3://bucket/app.yaml");
    assert_eq!(
        (other.applications(), other.places().len()),
        (vec!["app partly-rendered".into()], 1)
    );
}

#[test]
fn a_blank_that_a_missing_dependency_would_fill_is_not_judged() {
    let dependency =
        "dependencies: [{name: db, version: 1.0.0, repository: 'https://charts.example.com'}]\n";
    let repo = Repo::argo_app()
        .base("app/Chart.yaml", crate::repo::chart_file("app") + dependency)
        .base("app/values.yaml", "db: {}\n");
    let review = repo
        .head("app/templates/a.yaml", crate::repo::service_account("{{ .Values.db.name | quote }}"))
        .review();
    assert_eq!(
        (review.applications(), review.places()),
        (vec!["app partly-rendered".into()], vec![])
    );
}

#[test]
fn a_failure_that_prints_addresses_in_memory_stays_an_old_one() {
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", "resources: [map.yaml]\nconfigMapGenerator: [{name: a}]\n")
        .base("app/map.yaml", config_map("a", "b: c"));
    let review = repo.edit("app/map.yaml", "b: c", "b: d").review();
    let reason = review.0["applications"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("merging from generator") && !reason.contains("0x"), "{reason}");
    assert_eq!(review.places(), [""; 0]);
}
