//! The review in a GitHub Actions job, through the script that `action.yml` runs.

use std::process::Command;

use super::fixtures::*;
use super::openapi::assert_conforms;
use super::standin::{Fault, GitHub, Repo};

/// Returns the exit status, what the job printed, and its summary.
fn job(github: &GitHub, repo: Repo, access: &str) -> (i32, String, String) {
    let runner = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(runner.path().join("presync/bin")).unwrap();
    std::os::unix::fs::symlink(binary(), runner.path().join("presync/bin/presync")).unwrap();
    let mut event = repo.pull_event("synchronize", 1).payload;
    event.as_object_mut().unwrap().remove("installation");
    std::fs::write(runner.path().join("event.json"), event.to_string()).unwrap();
    std::fs::write(runner.path().join("my crds.yaml"), widget_crd("example.com", "size")).unwrap();
    let token = github.state().job_token(repo.id, access);
    let mut step = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action"));
    step.arg("review")
        .current_dir(&runner)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    step.env("HOME", runner.path())
        .env("RUNNER_TEMP", runner.path())
        .env("SCHEMAS", "my crds.yaml\n");
    step.envs([("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_STEP_SUMMARY", "summary.md")]);
    let output =
        step.env("GITHUB_API_URL", github.api_url()).env("GITHUB_TOKEN", token).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (
        output.status.code().unwrap(),
        printed,
        std::fs::read_to_string(runner.path().join("summary.md")).unwrap_or_default(),
    )
}

#[test]
fn a_job_comments_once_and_ends_with_the_verdict() {
    let github = GitHub::start();
    let repo = gitops(&github);
    let head = repo
        .pull(
            repo.propose(&[("app/a.yaml", Some(&faulty("a"))), ("app/widget.yaml", Some(WIDGET))]),
        )
        .head;
    github.state().faults.push(("POST /reviews", Fault::AfterTakingEffect));
    for _ in 0..2 {
        let (status, printed, summary) = job(&github, repo, "write");
        assert!(status == 1 && !printed.contains("::error"), "{printed}");
        assert_says(&summary, &[RULE]);
        let pull = repo.pull(1);
        assert_eq!((pull.inline.len(), pull.conversation.len()), (2, 1));
    }
    repo.rewrite(1, &head, &[("app/a.yaml", Some(&mended("a"))), ("app/widget.yaml", None)]);
    assert_eq!(job(&github, repo, "write").0, 0);
    assert!(repo.pull(1).inline.iter().all(|comment| comment.folded));
    assert_conforms(&github);
}

#[test]
fn with_a_read_only_token_the_findings_are_annotations() {
    let github = GitHub::start();
    let repo = gitops(&github);
    repo.propose(&[("app/a,line=1::b.yaml", Some(&faulty("a")))]);
    let (status, printed, summary) = job(&github, repo, "read");
    assert_eq!(status, 1, "{printed}");
    assert_says(
        &printed,
        &["::error file=app/a%2Cline=1%3A%3Ab.yaml,line=6,title=wave/misplaced::"],
    );
    assert_says(&summary, &[RULE]);
    assert!(repo.pull(1).inline.is_empty());
}
