//! The HTML report and the Mermaid picture, in a real browser.

use serde_json::json;

use super::browser::Browser;
use super::fixtures::{assert_says, faulty, fetched};
use crate::repo::{Repo, service_account};

/// A change with a finding, a diff and a sync order, and with markup wherever it can carry text.
fn report(format: &str) -> (Repo, String) {
    let in_wave = |name: &str, wave: i32| {
        format!(
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: {}\n  annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}\n",
            json!(name)
        )
    };
    let repo = Repo::argo_app()
        .base("app/account.yaml", service_account("shop"))
        .head("app/migrate.yaml", faulty("migrate"))
        .head("app/early.yaml", in_wave("end", -1))
        .head("app/late.yaml", in_wave("a\"] --> b[`<img src=x onerror=alert(1)>`;#{{|", 2));
    let output = repo.run(&["review", "--base", "main", "--offline", "--format", format]);
    (repo, String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_html_report_stands_alone_and_its_text_stays_text() {
    let (repo, html) = report("html");
    repo.write("report.html", html);
    let address = format!("file://{}/report.html", repo.path().display());
    let mut browser = Browser::start();
    browser.open(&address);
    assert_says(
        &browser.sees("Rendered diff"),
        &["wave/misplaced", "app/migrate.yaml:6", "Sync order", "<img src=x"],
    );
    assert_eq!(
        browser.evaluate("document.querySelectorAll('img, script, link, iframe').length").unwrap(),
        0
    );
    assert_eq!(browser.evaluate("document.querySelectorAll('.order li').length").unwrap(), 3);
    assert_eq!(browser.requests, [address]);
    browser.screenshot("report");
    browser.resize(360);
    browser.screenshot("report-narrow");
    assert!(!browser.scrolls_sideways());
}

#[test]
fn mermaids_own_parser_accepts_the_picture() {
    let (repo, summary) = report("markdown");
    let picture = summary.split_once("```mermaid\n").unwrap().1.split_once("\n```").unwrap().0;
    let library = fetched("mermaid.min.js");
    repo.write(
        "page.html",
        format!("<meta charset=utf-8><script src='file://{}'></script>loaded", library.display()),
    );
    let mut browser = Browser::start();
    browser.open(&format!("file://{}/page.html", repo.path().display()));
    browser.sees("loaded");
    browser.evaluate(&format!("mermaid.parse({})", json!(picture))).unwrap();
    browser
        .evaluate(&format!("mermaid.parse({})", json!(format!("{picture}\n  a[b"))))
        .unwrap_err();
    browser
        .evaluate(&format!(
            "mermaid.render('order', {}).then(drawn => document.body.innerHTML = drawn.svg)",
            json!(picture)
        ))
        .unwrap();
    assert_says(&browser.sees("migrate"), &["Role/end", "Role/a"]);
    assert_eq!(browser.evaluate("document.querySelectorAll('img').length").unwrap(), 0);
    browser.screenshot("sync-order");
}
