//! The review in a GitHub Actions job, through the script that `action.yml` runs.

use serde_json::json;

use super::fixtures::*;
use super::openapi::assert_conforms;
use super::runner::{Runner, action};
use super::standin::{Event, Fault, GitHub, Repo};

/// Returns the exit status, what the job printed, and its summary.
fn job(github: &GitHub, repo: Repo, access: &str) -> (i32, String, String) {
    let token = github.state().job_token(repo.id, access);
    job_with(github, repo.pull_event("synchronize", 1), &[("GITHUB_TOKEN", &token)])
}

pub fn job_with(
    github: &GitHub,
    event: Event,
    variables: &[(&str, &str)],
) -> (i32, String, String) {
    let runner = Runner::new(json!({"schemas": "my crds.yaml\n", "allow-remote": "http://"}));
    let runner = runner.on(event).with("GITHUB_API_URL", github.api_url());
    let runner = variables.iter().fold(runner, |runner, (name, value)| runner.with(name, value));
    std::fs::create_dir_all(runner.path().join("presync/bin")).unwrap();
    std::os::unix::fs::symlink(binary(), runner.path().join("presync/bin/presync")).unwrap();
    std::fs::write(runner.path().join("my crds.yaml"), widget_crd("example.com", "size")).unwrap();
    let (status, printed) = runner.step("review");
    (status, printed, runner.read("summary.md"))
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

#[test]
fn a_job_that_may_not_comment_says_why_once() {
    let github = GitHub::start();
    let repo = gitops(&github);
    repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    for (fork, cause) in [(false, "pull-requests: write"), (true, "fork")] {
        repo.edit_pull(1, |pull| pull.fork = fork);
        let (_, printed, _) = job(&github, repo, "read");
        let warnings: Vec<_> =
            printed.lines().filter(|line| line.starts_with("::warning")).collect();
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{printed}");
    }
    assert!(!job(&github, repo, "write").1.contains("::warning"));
}

#[test]
fn a_job_knows_its_comments_whoever_owns_its_token() {
    let github = GitHub::start();
    let repo = gitops(&github);
    repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    let token = github.state().job_token(repo.id, "write");
    github.state().tokens.get_mut(&token).unwrap().login = "deployer[bot]".into();
    let comments_after = |login: &[(&str, &str)]| {
        job_with(
            &github,
            repo.pull_event("synchronize", 1),
            &[&[("GITHUB_TOKEN", token.as_str())], login].concat(),
        );
        (repo.pull(1).inline.len(), repo.pull(1).conversation.len())
    };
    assert_eq!([comments_after(&[]), comments_after(&[])], [(1, 1); 2]);
    assert_eq!(comments_after(&[("PRESYNC_LOGIN", "someone-else")]), (2, 2));
}

#[test]
fn a_job_that_is_run_again_after_a_rename_finds_its_repository() {
    let github = GitHub::start();
    let repo = gitops(&github);
    let event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    repo.rename("acme/platform");
    let token = github.state().job_token(repo.id, "write");
    let (status, printed, _) = job_with(&github, event, &[("GITHUB_TOKEN", &token)]);
    assert!(status < 2 && repo.pull(1).conversation.len() == 1, "{printed}");
}

#[test]
fn a_job_prints_no_more_annotations_than_a_step_shows() {
    let github = GitHub::start();
    let repo = gitops(&github);
    let many: Vec<String> = (0..13).map(|index| faulty(&format!("account-{index}"))).collect();
    repo.propose(&[("app/many.yaml", Some(&many.join("---\n")))]);
    let (_, printed, summary) = job(&github, repo, "read");
    assert_eq!(printed.matches("::error ").count(), 10, "{printed}");
    assert_says(&printed, &["3 more findings"]);
    assert_eq!(summary.matches("app/many.yaml#L").count(), 13);
}

/// `actions/cache` itself saves only when the job succeeds, which a blocking finding prevents.
#[test]
fn both_caches_are_saved_whatever_the_verdict_and_renders_only_for_a_pull_request() {
    let action = action();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let name = |step: &serde_json::Value| {
        let used = step["uses"].as_str().and_then(|action| action.split('@').next());
        used.or(step["run"].as_str()).unwrap().rsplit([' ', '/']).next().unwrap().to_owned()
    };
    assert_eq!(
        steps.iter().map(name).collect::<Vec<_>>(),
        ["key", "restore", "install", "save", "restore", "review", "save"]
    );
    assert_eq!(steps[1]["with"], steps[3]["with"]);
    assert!(["path", "key"].iter().all(|key| steps[4]["with"][key] == steps[6]["with"][key]));
    assert_says(steps[4]["if"].as_str().unwrap(), &["event_name == 'pull_request'"]);
    assert_says(steps[6]["if"].as_str().unwrap(), &["!cancelled()", "steps.renders.outcome"]);
    assert_eq!(action["inputs"]["build-only"]["default"], "false");
    assert_eq!(steps[5]["if"], "inputs.build-only != 'true'");
}
