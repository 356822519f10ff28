//! A fault in the settings is stopped in its own pull request, and locks nobody out.

use crate::repo::{Repo, service};

const FILE: &str = ".github/presync.yml";
const LENIENT: &str = "rules:\n  apply/invalid: {severity: warning}\n";

/// A broken file, the line of its fault, and words of the cause.
const BROKEN: [(&str, usize, &str); 10] = [
    ("\nstrict: true\nexclde: []\n", 3, "unknown field `exclde`; did you mean `exclude`?"),
    ("failOn: eror\n", 1, "did you mean `error`?"),
    ("strict: true\r\nroots: platform\r\n", 2, "expected a sequence"),
    ("exclude:\n  - a\n  - 'b['\n", 3, "unclosed character class"),
    ("clusters:\n  prod:\n    server: a\n    lables: {}\n", 4, "did you mean `labels`?"),
    ("entryPoints:\n  - {path: ../apps}\n", 2, "outside the repository"),
    ("strict: true\nstrict: false\n", 2, "given twice"),
    ("strict: true\n---\nstrict: false\n", 3, "one document"),
    ("strict: true\nfailOn: a: b\n", 2, "mapping values"),
    ("- strict\n", 1, "a map of keys"),
];

#[test]
fn a_change_that_breaks_the_settings_is_stopped_on_that_line() {
    let unknown_rule =
        ("rules:\n  drift/pruned-feld: {}\n", 2, "did you mean `drift/pruned-field`?");
    for (text, line, cause) in BROKEN.into_iter().chain([unknown_rule]) {
        let review = Repo::argo_app().base(FILE, "exclude: [.github]\n").head(FILE, text).review();
        assert_eq!(review.places(), [format!("settings/invalid {FILE}:{line}")], "{text}");
        assert!(review.message("settings/invalid").contains(cause), "{:#}", review.0);
    }
}

#[test]
fn the_rest_of_broken_settings_holds_and_the_fault_is_told() {
    for (text, line, _) in BROKEN.into_iter().filter(|(text, ..)| !text.starts_with("- ")) {
        let text = format!("{LENIENT}{text}");
        let review =
            Repo::argo_app().base(FILE, &text).head("app/a.yaml", service("web", "0")).review();
        assert_eq!(review.finding("apply/invalid")["severity"], "warning", "{text}");
        assert_eq!(review.places().len(), 1);
        let reason = review.0["not_checked"][0]["reason"].as_str().unwrap();
        assert!(reason.contains(&format!("line {} was left out", line + 2)), "{text}: {reason}");
    }
}

#[test]
fn a_faulty_entry_falls_alone_and_whole() {
    let rules = "rules:\n  wave/misplaced: {severity: off}\n  apply/invalid: {severity: off, pahts: [other]}\n";
    let labelled = service("web", "0")
        .replace("spec:", "  labels: {argocd.argoproj.io/sync-wave: '1'}\nspec:");
    let review = Repo::argo_app().base(FILE, rules).head("app/a.yaml", labelled).review();
    assert_eq!(review.places(), ["apply/invalid app/a.yaml:9"]);
}

#[test]
fn a_repair_passes_even_if_it_is_partial_and_the_review_is_strict() {
    let broken = "strict: true\nfailsOn: notice\nexclde: []\n";
    for repaired in ["strict: true\n", "strict: true\n\nexclde: []\n"] {
        let output =
            Repo::argo_app().base(FILE, broken).head(FILE, repaired).run(&["review", "--offline"]);
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && text.contains("`failsOn`"), "{text}");
    }
}

#[test]
fn in_advisory_mode_nothing_blocks() {
    let status = |settings: &str, flags: &[&str]| {
        let thing = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}";
        let repo = Repo::argo_app().base(FILE, settings).head("app/a.yaml", service("web", "0"));
        let output =
            repo.head("app/b.yaml", thing).run(&[&["review", "--offline"], flags].concat());
        assert!(String::from_utf8_lossy(&output.stdout).contains("error[apply/invalid]"));
        output.status.code().unwrap()
    };
    assert_eq!(status("failOn: never\nstrict: true\n", &[]), 0);
    assert_eq!(status("strict: true\n", &["--fail-on", "never"]), 0);
    assert_eq!(status("failOn: never\n", &["--fail-on", "error"]), 1);
}

#[test]
fn the_json_schema_takes_what_presync_takes() {
    let schema = Repo::new().stdout(&["init", "--json-schema"]);
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let page = include_str!("../../../docs/settings.md");
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    for (text, is_sound) in [
        (example.replace("[policies/]", "[]").as_str(), true),
        ("clusters: {prod: {kubernetesVersion: 1.33, labels: {edge: true}}}", true),
        ("failOn: never", true),
        ("failOn: eror", false),
        ("roots: platform", false),
        ("entryPoints: [{cluster: prod}]", false),
        ("rules: {drift/pruned-feld: {}}", false),
        ("rules: {drift/pruned-field: {pahts: []}}", false),
    ] {
        let by_presync = Repo::argo_app().base(FILE, text).run(&["init"]).status.success();
        let by_schema = validator.is_valid(&serde_yaml::from_str(text).unwrap());
        assert_eq!((by_presync, by_schema), (is_sound, is_sound), "{text}");
    }
}
