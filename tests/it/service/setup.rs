//! The set-up page, and `presync doctor`.

use super::browser::Browser;
use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::process::{Server, eventually};
use super::standin::{APP_ID, GitHub, WEBHOOK_SECRET};

const ENCRYPTION_KEY: &str = "thirty-two characters, or a few more";

fn page_of(server: &Server) -> String {
    eventually("the set-up address", || server.logged_after(0, "create one at "))
}

#[test]
fn a_browser_creates_the_app_and_the_server_keeps_it() {
    let github = GitHub::start();
    github.state().permissions.clear();
    let mut server = Server::new(binary(), &github).with("PRESYNC_ENCRYPTION_KEY", ENCRYPTION_KEY);
    server.launch();
    let mut browser = Browser::start();
    browser.open(&page_of(&server));
    browser.sees("Set up presync");
    browser.screenshot("setup-ask");
    browser.fill("url", &server.url);
    browser.fill("organization", "acme\"><b>");
    browser.click("button");
    browser.sees("organization's name");
    assert_eq!(browser.evaluate("document.querySelector('b')").unwrap(), serde_json::Value::Null);
    browser.fill("organization", "acme");

    browser.click("button");
    assert_says(
        &browser.sees("Create the App"),
        &["pull requests", &format!("{}/webhook", server.url)],
    );
    browser.resize(360);
    assert!(!browser.scrolls_sideways());
    browser.screenshot("setup-confirm");
    browser.click("button");
    browser.sees("The App is ready");
    assert!(browser.requests.iter().any(|url| {
        url.starts_with(&format!("{}/organizations/acme/settings/apps/new?state=", github.url))
    }));

    // The manifest has told the stand-in where to deliver, and what to allow.
    let repo = gitops(&github);
    assert_eq!(github.finished_check(&open_faulty(repo, &["a"]).head, 1)["conclusion"], "failure");
    assert_eq!(server.get(page_of(&server).strip_prefix(&server.url).unwrap()).0, 404);
    server.kill();
    server.launch();
    github.finished_check(&open_faulty(repo, &["b"]).head, 1);
    let mut grep = std::process::Command::new("grep");
    assert_eq!(
        grep.args(["-rq", "PRIVATE KEY"]).arg(server.folder()).status().unwrap().code(),
        Some(1)
    );
    assert_conforms(&github);
}

#[test]
fn every_step_of_the_set_up_needs_the_token() {
    let github = GitHub::start();
    let server = Server::new(binary(), &github).start(&github);
    let token = page_of(&server).split_once("token=").unwrap().1.to_owned();
    for step in [
        "/setup?token=",
        "/setup/confirm?url=https://presync.example.test&token=",
        "/setup/done?code=abc&state=",
    ] {
        assert_eq!(
            [server.get(step).0, server.get(&format!("{step}{}", &token[1..])).0],
            [403, 403],
            "{step}"
        );
    }
    assert!(github.state().calls.is_empty());
    assert_eq!(server.get(&format!("/setup?token={token}")).0, 200);
    assert_eq!(server.get(&format!("/setup/done?code=unknown&state={token}")).0, 502);
    assert_eq!(github.event("ping", serde_json::json!({})).post(&server.url), 503);
}

#[test]
fn doctor_names_what_is_wrong() {
    let github = GitHub::start();
    gitops(&github);
    let doctor = |server: Server| {
        let output = server.command().arg("doctor").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        (output.status.code().unwrap(), text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let (status, text) = doctor(server(&github));
    assert_eq!(status, 0, "{text}");
    assert_says(
        &text,
        &[
            "ok git",
            "ok kustomize v",
            "ok helm v",
            " sandbox ",
            "ok database",
            "warning schemas",
            "ok credentials",
            "installed on acme (1)",
        ],
    );
    assert_conforms(&github);

    github.state().permissions.insert("checks".into(), "read".into());
    for (server, complaint) in [
        (server(&github), "error permissions the App lacks checks: write"),
        (server(&github).with("PRESYNC_APP_ID", 8), "error credentials GitHub answered 401"),
        (server(&github).with("PRESYNC_PRIVATE_KEY_FILE", "/dev/null"), "not an RSA key"),
        (server(&github).with("PRESYNC_DATABASE_URL", "mysql://db"), "error database"),
        (
            server(&github).with("PATH", github.folder().display()),
            "error helm it is not on the PATH",
        ),
    ] {
        let (status, text) = doctor(server);
        assert_eq!(status, 1);
        assert_says(&text, &[complaint]);
    }
}

on_both_databases!(a_stored_key_is_encrypted_once_the_operator_gives_a_key);

fn a_stored_key_is_encrypted_once_the_operator_gives_a_key(database: Database) {
    let github = GitHub::start();
    let server = || Server::new(binary(), &github).with("PRESYNC_DATABASE_URL", &database.url);
    let doctor = |server: Server| {
        String::from_utf8(server.command().arg("doctor").output().unwrap().stdout).unwrap()
    };
    assert_says(&doctor(server()), &["there is no App yet"]);
    let key = std::fs::read_to_string(github.folder().join("key.pem")).unwrap();
    database.execute(&format!("INSERT INTO app VALUES (1, {APP_ID}, '{key}', '{WEBHOOK_SECRET}')"));

    let repo = gitops(&github);
    for name in ["sealed", "opened"] {
        let _server = server().with("PRESYNC_ENCRYPTION_KEY", ENCRYPTION_KEY).start(&github);
        github.finished_check(&open_faulty(repo, &[name]).head, 1);
        assert_eq!(
            database.count("app WHERE private_key LIKE '%PRIVATE%' OR webhook_secret LIKE '% %'"),
            0
        );
    }
    assert_says(&doctor(server()), &["is encrypted; set PRESYNC_ENCRYPTION_KEY"]);
    assert_says(
        &doctor(server().with("PRESYNC_ENCRYPTION_KEY", ENCRYPTION_KEY.repeat(2))),
        &["is not the key"],
    );
    assert_says(
        &doctor(server().with("PRESYNC_ENCRYPTION_KEY", "short")),
        &["32 characters or more"],
    );
}
