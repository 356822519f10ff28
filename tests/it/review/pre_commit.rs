//! The hook, run by pre-commit itself.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::repo::{Repo, service};
use crate::service::fixtures::{assert_says, binary};

#[test]
fn a_commit_is_stopped_for_what_is_staged_and_not_for_the_rest() {
    let hooks = include_str!("../../../.pre-commit-hooks.yaml");
    let hooks = Repo::new().base(".pre-commit-hooks.yaml", hooks).branch();
    let (revision, hook) =
        (hooks.git(&["rev-parse", "HEAD"]), json!({"id": "presync", "args": ["--offline"]}));
    let config = json!({"repos": [{"repo": hooks.path(), "rev": revision, "hooks": [hook]}]});
    let repo = Repo::argo_app()
        .base(".pre-commit-config.yaml", config.to_string())
        .base("app/web.yaml", service("web", "80"))
        .edit("app/web.yaml", "80", "0");
    let run = || {
        let own = binary().parent().map(Path::display).unwrap();
        let mut pre_commit = Command::new("pre-commit");
        pre_commit.arg("run").current_dir(repo.path());
        pre_commit.env("PATH", format!("{own}:{}", std::env::var("PATH").unwrap()));
        pre_commit.envs(["XDG_CACHE_HOME", "XDG_DATA_HOME"].map(|name| (name, repo.scratch())));
        let output = pre_commit.output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    let (passes, printed) = run();
    assert!(passes && printed.contains("Passed"), "{printed}");
    repo.git(&["add", "-A"]);
    let (passes, printed) = run();
    assert!(!passes);
    assert_says(&printed, &["apply/invalid", "app/web.yaml:8"]);
}
