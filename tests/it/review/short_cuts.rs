//! What helm and kustomize are spared changes nothing that they print.

use serde_json::Value;

use super::on_demand::{Dice, review};
use crate::repo::{Repo, application, chart_file, deployment, service_account, syncing};

/// Each leaves text in `data`, which shows whether the files that it reads were there.
const ACTIONS: [&str; 16] = [
    r#"{{ .Files.Get "a.txt" }}"#,
    r#"{{ .Files.Get (printf "env/%s/a" .Values.env) }}"#,
    r#"{{ .Files.Get (printf "env/%s/%s" .Values.deep.env .Release.Name) }}"#,
    r#"{{ .Files.Get (.Values.none | default "other/a") }}"#,
    r#"{{ with .Values.deep }}{{ $.Files.Get (printf "env/%v/a" .env) }}{{ end }}"#,
    r#"{{ range $name, $_ := .Files.Glob "other/*" }}{{ $.Files.Get $name }}{{ end }}"#,
    r#"{{ (.Files.Glob (printf "env/%s/?" .Values.env)).AsConfig | sha256sum }}"#,
    r#"{{ $env := "prod" }}{{ range until 2 }}{{ $.Files.Get (printf "env/%s/a" $env) }}{{ $env = "test" }}{{ end }}"#,
    r#"{{ include "of.env" . }}"#,
    r#"{{ include "of.env" (merge (dict "Values" (dict "env" "test")) .) }}"#,
    r#"{{ include "of.env" (mergeOverwrite (deepCopy .) (dict "Values" (dict "env" "lab"))) }}"#,
    r#"{{ $_ := set .Values "env" "lab" }}"#,
    r#"{{ $deep := .Values.deep }}{{ $_ := mergeOverwrite $deep (dict "env" "test") }}"#,
    r#"{{ $_ := set . "Values" (dict "env" "test" "deep" (dict "env" "test")) }}"#,
    r#"{{ toJson . | sha256sum }}"#,
    r#"{{ tpl "{{ .Files.Get `other/a` }}" . }}"#,
];
const VALUES: [&str; 5] = [
    "{}",
    "{values: 'env: test'}",
    "{valueFiles: [values-lab.yaml]}",
    "{parameters: [{name: env, value: lab}]}",
    "{valueFiles: [values-lab.yaml], valuesObject: {deep: {env: test}}}",
];

fn with_chart(repo: Repo, folder: &str, data: &str) -> Repo {
    let helper =
        r#"{{ define "of.env" }}{{ .Files.Get (printf "env/%s/a" .Values.env) }}{{ end }}"#;
    let map =
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a: '{data}'\n");
    let texts = ["a.txt", "env/prod/a", "env/test/a", "env/lab/a", "env/lab/web", "other/a"];
    let others = [
        ("Chart.yaml", &*chart_file("web")),
        ("values.yaml", "{env: prod, deep: {env: prod}}"),
        ("values-lab.yaml", "{env: lab, deep: {env: lab}}"),
        ("templates/_helpers.tpl", helper),
        ("templates/a.yaml", &map),
    ];
    let all = texts.map(|file| (file, file)).into_iter().chain(others);
    all.fold(repo, |repo, (file, text)| repo.base(&format!("{folder}/{file}"), text))
}

fn given(name: &str, folder: &str, values: &str) -> String {
    let path = format!("    path: {folder}");
    syncing(name, folder).replace(&path, &format!("{path}\n    helm: {values}"))
}

fn manifests(repo: &Repo, is_plain: bool) -> Value {
    let mut presync = repo.command();
    presync.args(["apps", "--format", "json", "--manifests", "--offline"]);
    presync.env("XDG_CACHE_HOME", repo.scratch().join(is_plain.to_string()));
    let output = presync.envs(is_plain.then_some(("PRESYNC_PLAIN_RUNS", "1"))).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// `PRESYNC_TEST_SEEDS` asks for more charts.
#[test]
fn random_charts_print_what_they_would_with_all_their_files() {
    let count = std::env::var("PRESYNC_TEST_SEEDS").map_or(40, |count| count.parse().unwrap());
    let (mut dice, mut repo) = (Dice(1), Repo::new());
    for name in (0..count).map(|index| format!("chart-{index}")) {
        let data = [(); 2].map(|()| ACTIONS[dice.below(ACTIONS.len())]).concat();
        let declared = given(&name, &name, VALUES[dice.below(VALUES.len())]);
        repo = with_chart(repo, &name, &data).base(&format!("argocd/{name}.yaml"), declared);
    }
    let repo = repo.branch();
    let (spared, plain) = (manifests(&repo, false), manifests(&repo, true));
    assert_eq!(spared, plain);
    for file in ["env/prod/a", "env/test/a", "env/lab/a", "other/a"] {
        assert!(plain.to_string().contains(file), "no chart read {file}");
    }
}

#[test]
fn a_file_of_one_environment_costs_the_others_no_run() {
    let repo = ["prod", "test", "lab"].iter().fold(Repo::new(), |repo, env| {
        let declared = given(env, "web", &format!("{{values: 'env: {env}'}}"));
        repo.base(&format!("argocd/{env}.yaml"), declared)
    });
    let repo = with_chart(repo, "web", ACTIONS[1]).head("web/env/test/a", "new");
    let (report, runs) = review(&repo, "empty");
    assert_eq!((report.applications(), runs), (vec!["test rendered".to_owned()], 4));
}

/// Ten kustomizations that each declare an application, with one more object beside it.
fn declaring(beside: impl Fn(usize) -> String) -> Repo {
    let repo = (0..10).fold(Repo::new(), |repo, index| {
        let name = format!("app-{index}");
        let list = format!(
            "resources: [all.yaml]\nnamespace: team-{index}\ncommonLabels: {{team: t{index}}}\n"
        );
        repo.base(&format!("teams/{name}/kustomization.yaml"), list)
            .base(&format!("teams/{name}/all.yaml"), application(&name) + "---\n" + &beside(index))
            .base(&format!("{name}/all.yaml"), service_account("web"))
    });
    repo.edit("teams/app-1/all.yaml", "prune: true", "prune: false")
}

/// With the report of a full render, in which each runs alone.
fn runs_on_two_cores(repo: &Repo) -> usize {
    let (report, runs) = review(repo, "empty");
    assert_eq!(report, review(repo, "full").0);
    // What the first review kept.
    let kept = |cache: &str| {
        let mut presync = repo.command();
        presync.args(["apps", "--format", "json", "--manifests", "--offline"]);
        presync.env("XDG_CACHE_HOME", repo.scratch().join(cache)).output().unwrap().stdout
    };
    let [shared, alone] = ["empty", "other"].map(|own| String::from_utf8(kept(own)).unwrap());
    assert!(alone.contains("team-9"));
    assert_eq!(shared, alone);
    runs
}

#[test]
fn small_builds_share_a_run() {
    let runs = runs_on_two_cores(&declaring(|index| deployment(&format!("web-{index}"), "")));
    assert!(runs <= 5, "{runs} runs");
}

#[test]
fn those_that_could_be_mixed_up_or_bear_on_each_other_run_alone() {
    assert_eq!(runs_on_two_cores(&declaring(|_| service_account("web"))), 11);
    let binding = |index: usize| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: b-{index}}}, subjects: [{{kind: ServiceAccount, name: web-{}}}]}}",
            index - 1
        )
    };
    runs_on_two_cores(&declaring(|index| match index % 2 {
        0 => service_account(&format!("web-{index}")),
        _ => binding(index),
    }));
}

#[test]
fn one_that_fails_does_not_fail_the_others() {
    let twice = || [service_account("twice"), service_account("twice")].join("---\n");
    runs_on_two_cores(&declaring(|index| if index == 4 { twice() } else { String::new() }));
}
