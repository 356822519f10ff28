//! What the server refuses. Each test passes only while its guard is in place.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::database::Database;
use super::fixtures::*;
use super::process::http;
use super::standin::{Event, Fault, GitHub, Repo, WEBHOOK_SECRET};

/// A loopback server of the test's own, which notes the head of each request and gives one answer.
pub struct Listener {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Listener {
    pub fn answering(status_and_headers: &str, body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let answer = format!(
            "HTTP/1.1 {status_and_headers}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        let requests = this.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                requests.lock().unwrap().push(head.join("\n").to_lowercase());
                let _ = stream.write_all(answer.as_bytes());
            }
        });
        this
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

#[test]
fn bad_deliveries_are_refused_and_make_no_work() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    let body = event.payload.to_string().into_bytes();
    let signed = |event: &Event, body: &[u8]| {
        event.post_raw(&server.url, body.to_vec(), &Event::signature(WEBHOOK_SECRET, body))
    };

    for signature in [
        "",
        "sha256=",
        "sha256=zz",
        &Event::signature("another secret", &body),
        &Event::signature(WEBHOOK_SECRET, b"{}"),
    ] {
        assert_eq!(event.post_raw(&server.url, body.clone(), signature), 401, "{signature}");
    }
    for malformed in [&b"{"[..], b"[]", b"\xff", br#"{"action": "opened"}"#] {
        assert_eq!(signed(&event, malformed), 400);
    }
    for (pointer, value) in [
        ("/repository/full_name", json!("acme/../../app")),
        ("/pull_request/head/sha", json!("--all")),
        ("/installation/id", json!(0)),
    ] {
        let mut changed = event.clone();
        *changed.payload.pointer_mut(pointer).unwrap() = value;
        assert_eq!(changed.post(&server.url), 400, "{pointer}");
    }
    assert_eq!(Event { guid: String::new(), ..event.clone() }.post(&server.url), 400);
    assert_eq!(Event { name: "star", ..event.clone() }.post(&server.url), 200);
    assert_eq!(repo.pull_event("an_action_of_tomorrow", 1).post(&server.url), 200);

    let padded = |size: usize| format!("{{}}{}", " ".repeat(size - 2)).into_bytes();
    let ping = Event { name: "ping", ..event };
    assert_eq!(signed(&ping, &padded(3 << 20)), 200);
    assert_eq!(ping.post_raw(&server.url, padded((25 << 20) + 1), ""), 413);
    server.settle();
    assert!(github.state().checks.is_empty());
}

#[test]
fn an_empty_webhook_secret_is_refused() {
    let github = GitHub::start();
    let output = server(&github)
        .with("PRESYNC_WEBHOOK_SECRET", "\n")
        .command()
        .arg("doctor")
        .output()
        .unwrap();
    assert_says(&String::from_utf8_lossy(&output.stdout), &["the webhook secret is empty"]);
}

#[test]
fn git_is_given_a_token_only_for_this_github() {
    let github = GitHub::start();
    let _server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
    let (repo, elsewhere) = (gitops(&github), Listener::answering("404 Not Found", ""));
    let mut event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    event.payload["repository"]["clone_url"] = json!(format!("{}/acme/gitops.git", elsewhere.url));
    github.send(&event);
    let check = github.finished_check(&repo.pull(1).head, 1);
    assert_eq!(elsewhere.take(), [""; 0]);
    assert_says(check["output"]["summary"].as_str().unwrap(), &["clone_url"]);
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let (repo, elsewhere) = (gitops(&github), Listener::answering("404 Not Found", ""));
    let event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    github.state().redirects_to.clone_from(&elsewhere.url);
    repo.rename("acme/platform");
    github.send(&event);
    server.settle();
    assert_eq!(elsewhere.take(), [""; 0]);
    assert_says(&server.log(), &["301 Moved Permanently"]);
}

#[test]
fn no_token_reaches_the_log_the_disk_or_a_comment() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_LOG", "debug").start(&github);
    let repo = gitops(&github);
    repository(&github, 1, "acme/other", &[]);
    github.state().faults.push(("git fetch", Fault::Before));
    github.finished_check(&open_faulty(repo, &["a"]).head, 1);
    let secrets =
        ["t0ken", "x-access-token", "eC1hY2Nlc3MtdG9rZW46", "PRIVATE KEY", WEBHOOK_SECRET];
    assert!(github.state().tokens.keys().all(|token| token.contains(secrets[0])));
    let mut grep = std::process::Command::new("grep");
    grep.arg("-rl").args(secrets.iter().flat_map(|secret| ["-e", secret])).arg(server.folder());
    let found = grep.output().unwrap();
    assert_eq!(
        (found.status.code(), String::from_utf8_lossy(&found.stdout).as_ref()),
        (Some(1), "")
    );
    assert!(github.state().calls.iter().all(|call| !call.request.to_string().contains(secrets[0])));
    for token in github.state().tokens.values().filter(|own| own.repositories != [repo.id]) {
        assert_eq!(json!(token.permissions), json!({"metadata": "read"}));
    }
}

#[test]
fn a_copied_marker_does_not_make_a_comment_ours() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a"]).head, 1);
    // The same comments, as if someone else had written them.
    repo.edit_pull(1, |pull| {
        pull.inline
            .iter_mut()
            .chain(&mut pull.conversation)
            .for_each(|comment| comment.json["user"]["login"] = json!("visitor"));
    });
    let copies = repo.pull(1);
    github.finished_check(&repo.push(1, &[("notes.txt", Some("x"))]), 1);
    let pull = repo.pull(1);
    assert_eq!((pull.inline.len(), pull.said().len()), (2, 1));
    assert_eq!(pull.conversation[0].body(), copies.conversation[0].body());
}

/// Proposes a remote resource, and returns what its server was then sent.
fn requests_for(
    github: &GitHub,
    repo: Repo,
    remote: &Listener,
    fork: bool,
) -> (Vec<String>, String) {
    let kustomization = format!("resources: [account.yaml, '{}/private.yaml']\n", remote.url);
    let number = repo.propose(&[("app/kustomization.yaml", Some(&kustomization))]);
    repo.edit_pull(number, |pull| pull.fork = fork);
    github.send(&repo.pull_event("opened", number));
    let check = github.finished_check(&repo.pull(number).head, 1);
    (remote.take(), check["output"].to_string())
}

#[test]
fn an_address_that_is_not_public_is_fetched_only_if_allowed() {
    let remote = Listener::answering("200 OK", &mended("remote"));
    for allowed in [false, true] {
        let github = GitHub::start();
        let server = server(&github);
        let _server =
            if allowed { server.with("PRESYNC_ALLOW_REMOTE", &remote.url) } else { server }
                .start(&github);
        let (requests, output) = requests_for(&github, gitops(&github), &remote, false);
        assert_eq!(
            (requests.is_empty(), output.contains("not at a public address")),
            (!allowed, !allowed),
            "{output}"
        );
    }
}

#[test]
fn credentials_and_what_they_fetched_stay_with_their_repository_and_from_forks() {
    let (github, remote) = (GitHub::start(), Listener::answering("200 OK", &mended("remote")));
    let credentials = format!("- {{url: '{}', username: robot, password: hunter2}}\n", remote.url);
    std::fs::write(github.folder().join("acme.gitops.yml"), credentials).unwrap();
    let server = server(&github)
        .with("PRESYNC_ALLOW_REMOTE", &remote.url)
        .with("PRESYNC_CREDENTIALS_DIR", github.folder().display());
    let _server = server.start(&github);
    let (own, other) = (gitops(&github), repository(&github, 1, "acme/other", &[]));
    for (repo, fork, signed_in) in [(own, false, true), (own, true, false), (other, false, false)] {
        // A request each time shows that no cache answered in the server's place.
        let (requests, _) = requests_for(&github, repo, &remote, fork);
        assert!(!requests.is_empty());
        assert_eq!(requests.iter().any(|request| request.contains("authorization:")), signed_in);
    }
}

#[test]
fn a_report_page_needs_its_token_and_expires() {
    let (github, database) = (GitHub::start(), Database::sqlite());
    let server =
        server_on(&github, &database).with("PRESYNC_PUBLIC_URL", "https://presync.example.test");
    let server = server.with("PRESYNC_REPORT_DAYS", 1).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["migrate"]).head, 1);
    let pull = repo.pull(1);
    let token = summary(&pull)
        .split_once("https://presync.example.test/reports/")
        .unwrap()
        .1
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap();
    let response = http().get(format!("{}/reports/{token}", server.url)).send().unwrap();
    assert_says(
        response.headers()["content-security-policy"].to_str().unwrap(),
        &["default-src 'none'"],
    );
    assert_says(&response.text().unwrap(), &["migrate"]);
    assert_eq!(server.get(&format!("/reports/{}", &token[1..])).0, 404);
    assert_eq!(database.count(&format!("pages WHERE digest = '{token}'")), 0);
    database.execute("UPDATE pages SET expires_at = expires_at - 86400000");
    assert_eq!(server.get(&format!("/reports/{token}")).0, 404);
}

#[test]
fn an_upload_needs_the_latest_token_and_lands_with_its_installation() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let token = || {
        succeeds(server.command().args(["schemas", "token", "--installation=1"]).output())
            .trim()
            .to_owned()
    };
    let (replaced, current) = (token(), token());
    let crd: serde_json::Value = serde_yaml::from_str(&widget_crd("example.com", "size")).unwrap();
    let upload = |token: &str, body: serde_json::Value| {
        http()
            .put(format!("{}/schemas", server.url))
            .bearer_auth(token)
            .json(&body)
            .send()
            .unwrap()
            .status()
            .as_u16()
    };
    let bundle = json!({ "crds": { "widgets.example.com": crd } });
    assert_eq!(
        [upload("", bundle.clone()), upload(&replaced, bundle.clone()), upload(&current, bundle)],
        [401, 401, 200]
    );
    assert_eq!(upload(&current, json!({ "crds": { "widgets.example.com": {} } })), 400);
    let sees = |installation| {
        succeeds(
            server.command().args(["schemas", "list", "--installation", installation]).output(),
        )
        .contains("widgets.example.com")
    };
    assert_eq!([sees("1"), sees("2"), sees("0")], [true, false, false]);
}
