//! Each limit on work, by the refusal that it gives.

use serde_json::{Value, json};

use crate::repo::{ORIGIN, Repo, Review, application, config_map, deployment, kustomization};

/// The review names the limit, has no error or warning, and is complete only if it says so.
#[track_caller]
fn assert_names(review: &Review, limit: &str, is_complete: bool) {
    let is_it = |unseen: &Value| {
        unseen["cause"] == "limit" && unseen["reason"].as_str().unwrap().contains(limit)
    };
    assert!(review.0["unseen"].as_array().unwrap().iter().any(is_it), "{:#}", review.0["unseen"]);
    assert_eq!((review.places(), review.is_complete()), (Vec::new(), is_complete));
}

fn set(is_go: bool, generator: Value, note: &str) -> Review {
    let template = json!({
        "metadata": {"name": "web", "annotations": {"note": note}},
        "spec": {
            "project": "default",
            "source": {"repoURL": ORIGIN, "path": "web"},
            "destination": {"server": "https://kubernetes.default.svc"},
        },
    });
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "web"},
        "spec": {"goTemplate": is_go, "generators": [generator], "template": template},
    });
    let repo = Repo::argo_app().base("web/map.yaml", config_map("web", "a: b"));
    repo.head("argocd/set.yaml", set.to_string()).review()
}

fn list(count: usize, text: &str) -> Value {
    json!({"list": {"elements": vec![json!({"text": text}); count]}})
}

#[test]
fn a_go_template_is_bounded_by_size_depth_and_steps() {
    let wide = r#"{{ $s := printf "%60000s" "a" }}"#;
    let calls_twice = r#"{{ define "a" }}{{ with . }}{{ template "a" rest . }}{{ template "a" rest . }}{{ end }}{{ end }}"#;
    for (template, limit) in [
        (r#"{{ $s := "ab" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}"#, "limit of 2 MiB"),
        (&format!("{wide}{{{{ range 99 }}}}{{{{ $s }}}}{{{{ end }}}}"), "limit of 2 MiB"),
        (&format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(501)), "500 `else`"),
        (r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#, "200 levels"),
        ("{{ range 9999 }}{{ range 9999 }}{{ end }}{{ end }}", "1000000 steps"),
        (
            &format!(r#"{calls_twice}{{{{ template "a" splitList "" "{}" }}}}"#, "x".repeat(60)),
            "1000000 steps",
        ),
        (&format!(r#"{wide}{{{{ replace " " $s $s }}}}"#), "1000000 steps"),
        (&format!(r#"{wide}{{{{ printf (replace " " "%60000[1]s" $s) "" }}}}"#), "1000000 steps"),
        (r#"{{ regexMatch "((a{99}){99}){99}" "a" }}"#, "a regular expression passes the limit"),
    ] {
        assert_names(&set(true, list(1, ""), template), limit, false);
    }
}

#[test]
fn generators_and_plain_templates_are_bounded() {
    let matrix = |one: Value, other: Value| json!({"matrix": {"generators": [one, other]}});
    let long = "x".repeat(100_000);
    assert_names(&set(false, list(1, &long), &"{{text}}".repeat(30)), "limit of 2 MiB", false);
    let many = matrix(list(150, ""), list(150, ""));
    assert_names(&set(false, many, ""), "20000 applications", false);
    let heavy = matrix(list(1, &long), matrix(list(100, ""), list(100, "")));
    assert_names(&set(false, heavy, ""), "10000000 steps", false);
    let glob = "{a,".repeat(300) + &"}".repeat(300);
    let files = json!({"git": {"repoURL": ORIGIN, "revision": "main", "files": [{"path": glob}]}});
    assert_names(&set(false, files, ""), "a glob passes the limit", false);
}

/// Reviews a new object whose `spec.text` has this schema.
fn held_to(schema: Value, text: &str) -> Review {
    let spec = json!({"type": "object", "properties": {"text": schema}});
    let root = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "notes.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Note", "plural": "notes"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": root}],
        },
    });
    let note = json!({"apiVersion": "example.com/v1", "kind": "Note", "metadata": {"name": "a"}, "spec": {"text": text}});
    let repo = Repo::argo_app().base("app/crd.json", crd.to_string());
    repo.head("app/note.json", note.to_string()).review()
}

fn under_rules(rules: &[&str], text: &str) -> Review {
    let rules: Vec<_> = rules.iter().map(|rule| json!({"rule": rule})).collect();
    held_to(json!({"type": "string", "x-kubernetes-validations": rules}), text)
}

#[test]
fn a_cel_rule_past_a_limit_neither_refuses_nor_counts_as_checked() {
    let numbers = (0..2000).map(|n| n.to_string()).collect::<Vec<_>>().join(",");
    let pairs = "self.split(',').all(a, self.split(',').exists_one(b, a == b))";
    for (rule, limit) in [
        (pairs, "CEL rules passes the limit of"),
        ("lists.range(9999999999).size() == 0", "CEL rules passes the limit of"),
        ("self.replace('', self).replace('', self) == ''", "CEL rules passes the limit of"),
        ("self.matches('((a{99}){99}){99}') && false", "CEL rules passes the limit of"),
        (&format!("{}false{}", "(".repeat(40), ")".repeat(40)), "24 open brackets"),
        (&format!("{}1 == 0", "1+".repeat(1001)), "600 operators"),
        (&format!("{}1 == 0", "1+".repeat(590)), "80 levels"),
    ] {
        let review = under_rules(&[rule], &numbers);
        assert_names(&review, limit, false);
        assert_eq!(review.not_checked(), ["example.com/Note/a limit"]);
    }
    assert!(under_rules(&[pairs], "1,2,3").is_complete());
    assert_eq!(under_rules(&[pairs], "1,2,1").places().len(), 1);
    assert_eq!(under_rules(&[pairs, "self == ''"], &numbers).places().len(), 1);
}

#[test]
fn a_schemas_patterns_are_bounded() {
    let matching =
        |pattern, text: &str| held_to(json!({"type": "string", "pattern": pattern}), text);
    assert_names(&matching("((a{99}){99}){99}", "b"), "a regular expression passes", false);
    assert_names(&matching("(a?){900}b", &"a".repeat(100_000)), "10000000 steps", false);
}

#[test]
fn a_difference_that_an_unbounded_jq_expression_may_ignore_is_not_checked() {
    let ignoring = "  ignoreDifferences: [{group: argoproj.io, kind: Application, jqPathExpressions: ['repeat(.)']}]\n";
    let drifting =
        application("other").replace("path: other", "path: other\n    directory: {recurse: false}");
    let repo = Repo::new()
        .base("argocd/app.yaml", application("app") + ignoring)
        .base("app/map.yaml", config_map("web", "a: b"))
        .base("other/map.yaml", config_map("other", "a: b"))
        .head("app/other.yaml", drifting);
    assert_names(&repo.review(), "a jq expression", false);
}

#[test]
fn a_directorys_glob_is_bounded() {
    let include = format!("path: app\n    directory: {{include: '{}'}}", "?".repeat(9000));
    let repo = Repo::argo_app().base("app/map.yaml", config_map("web", "a: b"));
    assert_names(&repo.edit("argocd/app.yaml", "path: app", &include).review(), "a glob", false);
}

fn substituted(value: &str, data: &str) -> Review {
    let declared =
        kustomization("app") + &format!("  postBuild: {{substitute: {{A: '{value}'}}}}\n");
    let repo = Repo::new().base("clusters/app.yaml", declared);
    let repo = repo.base("app/map.yaml", config_map("web", "a: b"));
    repo.head("app/map.yaml", config_map("web", data)).review()
}

#[test]
fn substitution_is_bounded() {
    let review = substituted(&"x".repeat(100_000), &format!("a: {}", "${A}".repeat(700)));
    assert_names(&review, "substituting its variables passes the limit of 1000000 steps", false);
    let undefined: String = (0..501).map(|n| format!("${{UNDEFINED_{n}}}")).collect();
    let review = substituted("", &format!("a: x{undefined}"));
    assert!(!review.is_complete() && review.0["unseen"].to_string().contains("500 undefined"));
}

#[test]
fn text_past_a_limit_is_named_and_leaves_the_review_complete() {
    let heading = format!("# {}\n\n", "word ".repeat(1500));
    for (text, limit) in [
        (
            format!("# Web\n\n{}", "`web` is public, ".repeat(600)),
            "at line 3, a sentence, row or line passes the limit of 8 KiB",
        ),
        (format!("# Web\n\n{}", "`web` is public,\n".repeat(600)), "at line 3, a sentence"),
        ("Short.\n\n".repeat(300_000), "limit of 2 MiB"),
        (
            heading.repeat(2) + &"- a\n".repeat(20_000),
            "reading its text passes the limit of 2000000 steps",
        ),
    ] {
        let repo = Repo::argo_app().head("app/README.md", text);
        assert_names(&repo.review(), limit, true);
        let audit = repo.stdout(&["check", "--offline"]);
        assert!(audit.contains("app/README.md") && audit.contains("passes the limit"), "{audit}");
    }
}

#[test]
fn the_rest_of_a_doc_with_a_long_line_is_still_read() {
    let doc = format!("{}\n\n`web` runs 2 replicas.\n", "word ".repeat(2000));
    let repo =
        Repo::argo_app().base("app/web.yaml", deployment("web", "")).base("app/README.md", doc);
    let review = repo.edit("app/web.yaml", "replicas: 2", "replicas: 3").review();
    assert_eq!(review.places(), ["docs/stale-value app/README.md:3"]);
}

#[test]
fn docs_are_searched_for_only_so_many_values() {
    let map = |value: &str| {
        let keys: Vec<_> = (0..20_001).map(|n| format!("k{n}: {value}")).collect();
        config_map("web", &keys.join("\n  "))
    };
    let repo = Repo::argo_app().base("app/map.yaml", map("old")).head("app/map.yaml", map("new"));
    assert_names(&repo.review(), "20000 values", true);
}
