//! The report of a chart upgrade, and where a fault in someone else's chart is shown.

use std::process::Command;

use serde_json::json;

use super::site::{Site, found};
use crate::repo::{ORIGIN, Repo, Review, application, chart_file, deployment, service};

type Files<'a> = &'a [(&'a str, &'a str)];

const DECLARED: &str = "argocd/app.yaml";

/// A Helm repository with the chart `web` in the versions 1.0.0 and 2.0.0.
fn published(old: Files, new: Files) -> Site {
    let source = Repo::new();
    let helm = |args: &[&str]| {
        let mut helm = Command::new("helm");
        helm.args(args).current_dir(source.path()).env("HOME", source.scratch());
        assert!(helm.output().expect("helm is on PATH").status.success());
    };
    for (version, files) in [("1.0.0", old), ("2.0.0", new)] {
        source.write(&format!("{version}/Chart.yaml"), chart_file("web"));
        files.iter().for_each(|(name, text)| source.write(&format!("{version}/{name}"), text));
        helm(&["package", version, "--version", version]);
    }
    helm(&["repo", "index", "."]);
    Site::new(move |path, _| std::fs::read(source.path().join(&path[1..])).ok().map(found))
}

/// The version is on line 11, and the values start on line 15.
fn declared(site: &Site, values: &str) -> String {
    let source = format!("chart: web\n    helm:\n      valuesObject:\n        {values}");
    application("app")
        .replace("main", "1.0.0")
        .replace(ORIGIN, &site.url)
        .replace("path: app", &source)
}

fn upgraded(site: &Site, values: &str) -> Repo {
    Repo::new().base(DECLARED, declared(site, values)).edit(
        DECLARED,
        "Revision: 1.0.0",
        "Revision: 2.0.0",
    )
}

fn review(repo: &Repo, site: &Site) -> Review {
    repo.review_with(&["--allow-remote", &site.url])
}

fn highlights(review: &Review) -> Vec<String> {
    let all = review.0["highlights"].as_array().unwrap().iter();
    all.map(|own| format!("{}: {}", own["topic"].as_str().unwrap(), own["text"].as_str().unwrap()))
        .collect()
}

fn crd(versions: &[&str], fields: &[String]) -> String {
    let field = json!({"type": "string", "description": "A field. ".repeat(50)});
    let fields: serde_json::Value = fields.iter().map(|name| (name, field.clone())).collect();
    let spec = json!({"type": "object", "properties": fields});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let version =
        |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "sites.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Site", "plural": "sites"},
            "versions": versions.iter().copied().map(version).collect::<Vec<_>>(),
        },
    });
    serde_yaml::to_string(&crd).unwrap()
}

fn role(name: &str, rules: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: {name}}}\nrules: [{rules}]\n"
    )
}

#[test]
fn an_upgrade_is_told_by_what_matters() {
    let web = deployment(
        "web",
        "args: ['{{ .Values.level }}', '{{ .Values.zone }}', '{{ .Values.password }}']",
    );
    let pods = "{apiGroups: [''], resources: [pods], verbs: ['*']}";
    let more = "{apiGroups: [''], resources: [pods, secrets], verbs: [list, get]}";
    let site = published(
        &[
            ("values.yaml", "{level: info, zone: a, password: first-word}"),
            ("templates/web.yaml", &web),
            ("templates/idle.yaml", &deployment("idle", "")),
            ("templates/service.yaml", &service("web", "80")),
            ("templates/role.yaml", &role("web", pods)),
            ("templates/renamed.yaml", &role("reader", more)),
            ("crds/site.yaml", &crd(&["v1", "v1beta1"], &["host".into(), "port".into()])),
        ],
        &[
            ("values.yaml", "{level: debug, zone: b, password: other-word, novel: 1}"),
            ("templates/web.yaml", &web.replace("1.27.0", "1.28.0")),
            ("templates/idle.yaml", &deployment("idle", "").replace("replicas: 2", "replicas: 3")),
            ("templates/service.yaml", &service("idle", "80")),
            ("templates/role.yaml", &role("web", more)),
            ("templates/renamed.yaml", &role("viewer", more)),
            ("crds/site.yaml", &crd(&["v1"], &["host".into()])),
        ],
    );
    assert_eq!(
        highlights(&review(&upgraded(&site, "zone: c"), &site)),
        [
            "chart: `web` from `1.0.0` to `2.0.0`",
            "image: `nginx` from `1.27.0` to `1.28.0`",
            "removed: ClusterRole `reader`",
            "removed: Service `web`",
            "added: ClusterRole `viewer`",
            "added: Service `idle`",
            "crd: version `v1beta1` of `Site`",
            "crd: `spec.port` of `Site`",
            "rights: ClusterRole `web` may `get, list` `secrets`",
            "default: `level` from `info` to `debug`",
            "default: `password`",
            "restart: Deployment `web`",
        ]
    );
}

#[test]
fn a_large_upgrade_fits_into_a_short_comment_that_keeps_every_topic() {
    let fields: Vec<_> = (0..300).map(|number| format!("field{number}")).collect();
    let services =
        |port| (0..60).map(|n| service(&format!("web{n}"), port) + "---\n").collect::<String>();
    let values: String =
        (0..40).map(|number| format!("key{number}: text{number}\n        ")).collect();
    let reads: String =
        (0..40).map(|number| format!("'{{{{ .Values.key{number} }}}}', ")).collect();
    let site = published(
        &[
            ("crds/site.yaml", &crd(&["v1"], &fields)),
            ("templates/web.yaml", &deployment("web", &format!("args: [{reads}]"))),
        ],
        &[
            ("crds/site.yaml", &crd(&["v1"], &fields[..1])),
            ("templates/web.yaml", &deployment("web", "")),
            ("templates/services.yaml", &services("80")),
        ],
    );
    let repo = upgraded(&site, &values);
    let args = ["review", "--format", "markdown", "--allow-remote", &site.url, "--diff"];
    let (comment, whole) = (repo.stdout(&args[..5]), repo.stdout(&args));
    assert!(comment.len() < 10_000 && whole.len() > 100_000, "{comment}");
    for part in [
        "values/lost-in-upgrade",
        "of the findings are",
        "**Added:**",
        "**Gone from CRDs:**",
        "**Restarts:**",
        "`--diff`",
    ] {
        assert!(comment.contains(part), "no {part} in {comment}");
    }
}

#[test]
fn a_fault_of_the_new_chart_is_on_its_version_and_names_all_that_have_it() {
    let both = |port| {
        service("{{ .Values.name }}-a", port) + "---\n" + &service("{{ .Values.name }}-b", port)
    };
    let site =
        published(&[("templates/a.yaml", &both("80"))], &[("templates/a.yaml", &both("70000"))]);
    let wrapper =
        format!("dependencies:\n  - name: web\n    version: 1.0.0\n    repository: {}\n", site.url);
    let wrapped = Repo::argo_app()
        .base("app/Chart.yaml", chart_file("outer").replace("1.0.0", "0.1.0") + &wrapper)
        .base("app/values.yaml", "web: {name: storefront}")
        .edit("app/Chart.yaml", "1.0.0", "2.0.0")
        .edit("app/Chart.yaml", "0.1.0", "0.2.0");
    for (repo, place) in
        [(upgraded(&site, "name: storefront"), "argocd/app.yaml:11"), (wrapped, "app/Chart.yaml:6")]
    {
        let review = review(&repo, &site);
        assert_eq!(review.places(), [format!("apply/invalid {place}")]);
        let message = review.message("apply/invalid");
        assert!(message.contains("stay on the old version"), "{message}");
        assert!(message.contains("storefront-a") && message.contains("storefront-b"), "{message}");
        assert_eq!(review.finding("apply/invalid")["members"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn each_of_many_faulty_values_gets_its_own_line() {
    let each = "{{ range $name, $own := .Values.sites }}\n---\n".to_owned()
        + &service("{{ $name }}", "80\n      name: x{{ $own.label }}")
        + "{{ end }}";
    let site = published(&[("templates/a.yaml", &each)], &[]);
    let holding_one_another = |number| format!("BAD{number}");
    let all_the_same = |_| "BAD".to_owned();
    for label in [&holding_one_another as &dyn Fn(usize) -> String, &all_the_same] {
        let sites: String =
            (1..=100).map(|n| format!("\n          s{n}: {{label: {}}}", label(n))).collect();
        let repo = Repo::new()
            .base(DECLARED, declared(&site, "sites: {}"))
            .head(DECLARED, declared(&site, &format!("sites:{sites}")));
        let review = review(&repo, &site);
        let findings = review.0["findings"].as_array().unwrap().iter();
        let placed: Vec<_> = findings.map(|own| json!([own["resource"], own["line"]])).collect();
        let wanted: Vec<_> = (1..=100).map(|n| json!([format!("Service/s{n}"), 15 + n])).collect();
        assert_eq!(placed, wanted);
    }
}

#[test]
fn unlike_faults_of_the_new_chart_are_told_apart() {
    let other_kind = crd(&["v1"], &[]).replace("site", "page").replace("Site", "Page");
    let web = deployment("web", "");
    let site = published(
        &[("templates/crd.yaml", &crd(&["v1"], &[])), ("templates/web.yaml", &web)],
        &[
            ("templates/crd.yaml", &other_kind),
            ("templates/web.yaml", &web.replace("replicas: 2", "replicas: -1")),
            ("templates/service.yaml", &service("web", "70000")),
        ],
    );
    let review = review(&upgraded(&site, "{}"), &site);
    let invalid = review.places().into_iter().filter(|own| own.starts_with("apply/invalid "));
    assert_eq!(invalid.count(), 2, "{:#}", review.0);
    assert!(review.message("apply/destructive-prune").contains("no longer rendered"));
}

#[test]
fn what_an_upgrade_breaks_or_deletes_is_shown_on_its_version() {
    let sites = crd(&["v1"], &[]);
    let both = format!("{sites}---\n{}", sites.replace("site", "page").replace("Site", "Page"));
    for (template, rule, count) in [
        ("{{ fail \"no longer supported\" }}".to_owned(), "apply/render-failed", 1),
        (service("web", "80"), "apply/destructive-prune", 2),
    ] {
        let site = published(&[("templates/a.yaml", &both)], &[("templates/a.yaml", &template)]);
        let review = review(&upgraded(&site, "{}"), &site);
        assert_eq!(review.places(), vec![format!("{rule} {DECLARED}:11"); count]);
    }
}
