//! No format and no command prints a secret.

use serde_json::Value;

use crate::repo::{Repo, application, chart_file, config_map, deployment};

const SECRET: &str = "plum-kettle-41";
const COMMANDS: [&str; 11] = [
    "review --base main --diff",
    "review --base main --format json",
    "review --base main --format sarif",
    "review --base main --format markdown",
    "review --base main --format html",
    "check --format json",
    "fix --base main --diff --unsafe",
    "apps",
    "apps --format json",
    "apps --format json --manifests",
    "init",
];

/// Returns the text of the review.
#[track_caller]
fn assert_masked(repo: &Repo, secret: &str) -> String {
    let printed = COMMANDS.map(|command| {
        let output = repo.command().args(command.split(' ')).arg("--offline").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() < Some(2) && !printed.contains(secret),
            "{command}:\n{printed}"
        );
        printed
    });
    assert!(printed[0].contains("***"), "{}", printed[0]);
    printed[0].clone()
}

fn chart(values: &str, template: &str) -> Repo {
    Repo::argo_app()
        .base("app/Chart.yaml", chart_file("app"))
        .base("app/values.yaml", values)
        .base("app/templates/all.yaml", template)
}

#[test]
fn a_refused_password_is_in_no_message_excerpt_or_fix_and_is_still_mended() {
    for number in ["80417263", "123"] {
        let variable = format!("env:\n          - name: DB_PASS\n            value: {number}");
        let repo = Repo::argo_app().head("app/web.yaml", deployment("web", &variable));
        // Three digits also turn up in a fingerprint.
        let text = assert_masked(
            &repo,
            &if number.len() > 3 { number.into() } else { format!(" {number}") },
        );
        assert!(text.contains("value: ***") && !text.contains(number), "{text}");
        assert_eq!(repo.review().finding("apply/invalid")["fix"], Value::Null);
        assert!(repo.with_fixes_applied().read("app/web.yaml").contains(&format!("\"{number}\"")));
    }
}

#[test]
fn a_value_stays_masked_wherever_a_chart_puts_it() {
    let copies =
        "a: {{ .Values.auth.password }}\n  b: {{ printf \"u:%s\" .Values.auth.password | b64enc }}";
    let repo = chart("auth: {password: earlier-one-1}\n", &config_map("copies", copies))
        .head("app/values.yaml", format!("auth: {{password: {SECRET}}}\n"));
    for secret in [SECRET, "earlier-one-1", "dTpwbHVtLWtldHRsZS00MQ"] {
        assert_masked(&repo, secret);
    }
}

#[test]
fn what_ends_in_a_secret_is_masked_where_it_is_written() {
    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: {{ b64enc .Values.word }} }\n";
    let inline = format!(
        "    helm:\n      valuesObject:\n        word: {SECRET}\n      skipCrds: 'yes'\n    path:"
    );
    let repo = chart("word: none\n", template)
        .base("argocd/root.yaml", application("argocd"))
        .head("argocd/app.yaml", application("app").replace("    path:", &inline));
    assert_masked(&repo, SECRET);
}

#[test]
fn a_token_in_an_address_is_masked_in_reasons_and_errors() {
    let address = format!("https://{SECRET}@git.example.com/a.git");
    let repo = Repo::argo_app()
        .base("argocd/root.yaml", application("argocd"))
        .head("argocd/b.yaml", application("b").replace(crate::repo::ORIGIN, &address))
        .head("app/kustomization.yaml", format!("resources: ['{address}//b?ref=v1']\n"));
    assert_masked(&repo, SECRET);
    let refused = String::from_utf8(repo.run(&["review", "--base", &address]).stderr).unwrap();
    assert!(refused.contains("https://***@git.example.com"), "{refused}");
}

#[test]
fn a_diff_shows_that_a_secret_changed_and_all_else() {
    let file = |password: &str, size: u8| {
        config_map("redis", &format!("conf: |\n    requirepass {password}\n    maxmemory {size}gb"))
    };
    let repo = Repo::argo_app()
        .base("app/a.yaml", file("swordfish", 1))
        .head("app/a.yaml", file(SECRET, 2));
    assert_masked(&repo, "swordfish");
    let text = assert_masked(&repo, SECRET);
    assert!(
        text.contains("+    requirepass *** (changed)") && text.contains("+    maxmemory 2gb"),
        "{text}"
    );
}
