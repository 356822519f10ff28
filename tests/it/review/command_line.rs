use std::process::Output;

use crate::repo::{Repo, Review, service, service_account};

fn failure(output: Output) -> String {
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

fn with_bad_port() -> Repo {
    Repo::argo_app().base("app/service.yaml", service("web", "80")).edit(
        "app/service.yaml",
        "80",
        "80800",
    )
}

#[test]
fn an_error_shows_its_line_and_gives_status_1() {
    let output = with_bad_port().run(&["review", "--offline"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("--> app/service.yaml:8:") && text.contains("8 |     - port: 80800"),
        "{text}"
    );
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_warning_blocks_only_when_asked() {
    let repo = with_bad_port();
    repo.git(&["stash", "-q"]);
    repo.write(".github/presync.yml", "rules:\n  apply/invalid: {severity: warning}\n");
    repo.commit("settings");
    repo.git(&["stash", "pop", "-q"]);
    let status = |args: &[&str]| {
        repo.command()
            .args(["review", "--offline", "--base", "HEAD"])
            .args(args)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!((status(&[]), status(&["--fail-on", "warning"])), (Some(0), Some(1)));
}

#[test]
fn what_prevents_a_review_gives_status_2_and_the_cause() {
    let repo = with_bad_port();
    assert!(
        failure(repo.run(&["review", "--base", "nowhere"])).contains("`nowhere` is not a commit")
    );
    assert!(failure(repo.run(&["review", "--base=--output=x"])).contains("is not a commit"));
    assert!(failure(repo.run(&["review", "--repo", "/"])).contains("is not a git repository"));
    assert!(
        failure(repo.run(&["review", "--schemas", "app"]))
            .contains("holds no CustomResourceDefinition")
    );
    assert!(
        failure(repo.run(&["explain", "wave/misplace"])).contains("did you mean `wave/misplaced`")
    );
}

#[test]
fn a_finding_names_the_file_as_the_head_has_it_though_the_base_renamed_it() {
    let repo = with_bad_port();
    repo.commit("change");
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["mv", "app/service.yaml", "app/web.yaml"]);
    repo.write("app/web.yaml", format!("# Renamed\n{}", repo.read("app/web.yaml")));
    repo.commit("rename");
    repo.git(&["checkout", "-q", "change"]);
    assert_eq!(repo.review().places(), ["apply/invalid app/service.yaml:8"]);

    let repo = repo.edit("app/service.yaml", "80800", "'81'");
    let review = repo.review();
    let fix = &review.finding("apply/invalid")["fix"];
    assert_eq!((&fix["path"], &fix["first_line"]), (&"app/service.yaml".into(), &8.into()));
}

#[test]
fn a_change_cannot_switch_its_own_findings_off() {
    let review = with_bad_port().head(".github/presync.yml", "exclude: [app]\n").review();
    assert_eq!(review.places(), ["apply/invalid app/service.yaml:8"]);
}

#[test]
fn settings_and_comments_silence_a_rule() {
    let with = |settings: &str| {
        Repo::argo_app()
            .base(".github/presync.yml", settings)
            .head("app/service.yaml", service("web", "0"))
            .review()
    };
    with("rules:\n  apply/invalid: {severity: off}\n").assert_quiet();
    with("rules:\n  apply/invalid: {exclude: ['app/*.yaml']}\n").assert_quiet();
    assert_eq!(with("rules:\n  apply/invalid: {paths: [app]}\n").places().len(), 1);

    let review = with_bad_port()
        .edit(
            "app/service.yaml",
            "80800",
            "80800 # presync: ignore apply/invalid a webhook maps it",
        )
        .review();
    review.assert_quiet();
    assert_eq!(review.0["dismissed"][0]["reason"], "a webhook maps it");
}

#[test]
fn a_review_writes_nothing_to_the_repository() {
    let repo = with_bad_port().head("app/new.yaml", service_account("new"));
    let state =
        || (repo.git(&["count-objects"]), std::fs::read(repo.path().join(".git/index")).unwrap());
    let before = state();
    assert_eq!(repo.review().places().len(), 1);
    assert!(state() == before);
}

#[test]
fn lines_are_those_of_the_head_although_the_base_moved_on() {
    let repo = with_bad_port();
    repo.commit("change");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("app/service.yaml", format!("# one\n# two\n{}", service("web", "80")));
    repo.commit("meanwhile");
    let review = repo.review_with(&["--offline", "--head", "change"]);
    assert_eq!(
        (review.places(), &review.0["conflict"]),
        (vec!["apply/invalid app/service.yaml:8".into()], &false.into())
    );

    repo.write("app/service.yaml", service("web", "81"));
    repo.commit("conflict");
    let review = repo.review_with(&["--offline", "--head", "change"]);
    assert_eq!((review.places().len(), &review.0["conflict"]), (1, &true.into()));
}

#[test]
fn an_audit_finds_old_faults_and_a_baseline_accepts_them() {
    let repo = Repo::argo_app().base("app/old.yaml", service("old", "0")).branch();
    let check = |args: &[&str]| {
        repo.command().args(["check", "--offline", "--format", "json"]).args(args).output().unwrap()
    };
    assert_eq!(Review::from(check(&[])).places(), ["apply/invalid app/old.yaml:8"]);
    assert!(check(&["--baseline", "accepted.json", "--write-baseline"]).status.success());
    repo.write("app/old.yaml", format!("# moved down\n{}", service("old", "0")));
    repo.write("app/new.yaml", service("new", "0"));
    assert_eq!(
        Review::from(check(&["--baseline", "accepted.json"])).places(),
        ["apply/invalid app/new.yaml:8"]
    );
}

#[test]
fn completions_name_the_subcommands() {
    assert!(
        String::from_utf8(Repo::new().run(&["completions", "zsh"]).stdout)
            .unwrap()
            .contains("review")
    );
}
