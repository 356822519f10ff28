//! A review runs in a process of its own, and one that passes a limit costs nobody else anything.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use super::fixtures::*;
use super::process::{Server, eventually};
use super::standin::{GitHub, Repo, WEBHOOK_SECRET};
use crate::repo::chart_file;

/// Chart templates that take memory, and CPU time, without end.
pub const GREEDY: &str =
    r#"{{ $s := repeat 1000000 "a" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}"#;
pub const ENDLESS: &str =
    "{{ range 100000 }}{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}{{ end }}";

pub fn propose_chart(repo: Repo, template: &str) -> u64 {
    repo.propose(&[
        ("app/Chart.yaml", Some(&chart_file("app"))),
        ("app/templates/all.yaml", Some(template)),
    ])
}

fn open_chart(github: &GitHub, repo: Repo, template: &str) -> String {
    let number = propose_chart(repo, template);
    github.send(&repo.pull_event("opened", number));
    repo.pull(number).head
}

/// Opens a pull request whose chart comes from a host that never answers, and waits until it is asked.
fn open_stalled(repo: Repo, host: &TcpListener) -> (String, TcpStream) {
    let chart = format!(
        "{}dependencies: [{{name: slow, version: 1.0.0, repository: 'http://{}'}}]\n",
        chart_file("app"),
        host.local_addr().unwrap()
    );
    (repo.open(&[("app/Chart.yaml", Some(&chart))]).head, host.accept().unwrap().0)
}

fn with_silent_host(server: Server) -> (Server, TcpListener) {
    let host = TcpListener::bind("127.0.0.1:0").unwrap();
    (server.with("PRESYNC_ALLOW_REMOTE", format!("http://{}", host.local_addr().unwrap())), host)
}

#[track_caller]
fn assert_closed_by_peer(mut stream: TcpStream) {
    stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    stream.read_to_end(&mut Vec::new()).expect("the connection stayed open");
}

#[track_caller]
fn assert_refused(github: &GitHub, server: &Server, head: &str, limit: &str) {
    let check = github.finished_check(head, 1);
    assert_eq!(check["conclusion"], "failure");
    assert_says(check["output"]["summary"].as_str().unwrap(), &[limit]);
    server.settle();
    assert_eq!(server.metric("presync_jobs_total{outcome=\"retried\"}"), 0.0);
}

#[test]
fn a_review_past_its_memory_or_cpu_time_is_refused_once_and_leaves_nothing() {
    for (setting, amount, template, limit) in [
        ("PRESYNC_REVIEW_MIB", 400, GREEDY, "limit of 400 MiB of memory"),
        ("PRESYNC_REVIEW_CPU_SECONDS", 2, ENDLESS, "limit of 2s of CPU time"),
    ] {
        let (github, scratch) = (GitHub::start(), tempfile::tempdir().unwrap());
        let folder = scratch.path().display();
        let server = server(&github)
            .with(setting, amount)
            .with("TMPDIR", &folder)
            .with("XDG_RUNTIME_DIR", &folder)
            .start(&github);
        let repo = gitops(&github);
        assert_refused(&github, &server, &open_chart(&github, repo, template), limit);
        assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
        eventually("the renderer to end", || {
            let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
            let works_there = |process: std::fs::DirEntry| {
                process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(&scratch))
            };
            (!processes.any(works_there)).then_some(())
        });
        assert_says(
            &github.finished_check(&open_faulty(repo, &["a"]).head, 1).to_string(),
            &[RULE],
        );
    }
}

#[test]
fn a_review_past_its_time_is_refused_once() {
    let github = GitHub::start();
    let (server, host) = with_silent_host(server(&github).with("PRESYNC_REVIEW_SECONDS", 5));
    let server = server.start(&github);
    let (head, connection) = open_stalled(gitops(&github), &host);
    assert_refused(&github, &server, &head, "limit of 5s in all");
    assert_closed_by_peer(connection);
}

#[test]
fn an_installation_that_holds_every_worker_delays_no_other() {
    let github = GitHub::start();
    let (server, host) = with_silent_host(server(&github));
    let _server = server.start(&github);
    let slow = gitops(&github);
    let stalled = [(); 2].map(|()| open_stalled(slow, &host));
    let own = open_faulty(slow, &["a"]).head;
    github
        .finished_check(&open_faulty(repository(&github, 2, "other/gitops", &[]), &["b"]).head, 1);
    assert_eq!(conclusions(&github, &own), ["queued"]);
    stalled.iter().for_each(|(head, _)| assert_eq!(conclusions(&github, head), ["in_progress"]));
}

#[test]
fn a_review_ends_with_its_server() {
    let github = GitHub::start();
    let (server, host) = with_silent_host(server(&github));
    let mut server = server.start(&github);
    let (_, connection) = open_stalled(gitops(&github), &host);
    server.kill();
    assert_closed_by_peer(connection);
}

#[test]
fn a_review_can_read_none_of_the_servers_secrets() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_DATABASE_URL", "sqlite:data/queue.db");
    // This git runs in the review's process, and tells what is within its reach.
    let (bin, told) = (server.folder().join("bin"), server.folder().join("bin/told"));
    let path = std::env::var("PATH").unwrap();
    let key = github.folder().join("key.pem");
    let script = format!(
        "#!/bin/sh\nif [ -n \"$RAYON_NUM_THREADS\" ]; then\n  server=$(cut -d' ' -f4 /proc/$PPID/stat)\n  \
         (env; cat {key:?} data/queue.db* /proc/$server/environ; ls .cache/presync/installations) > {told:?} 2>&1\nfi\n\
         PATH={path:?} exec git \"$@\"\n"
    );
    std::fs::create_dir(&bin).unwrap();
    std::fs::write(bin.join("git"), script).unwrap();
    std::fs::set_permissions(bin.join("git"), PermissionsExt::from_mode(0o755)).unwrap();
    let server = server.with("PATH", format!("{}:{path}", bin.display())).start(&github);
    // The base has moved on, so the review needs git for the merge.
    let repo = gitops(&github);
    let number = repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    repo.commit("refs/heads/main", Some("refs/heads/main"), &[("README.md", Some("Later\n"))]);
    github.send(&repo.pull_event("opened", number));
    github.finished_check(&repo.pull(number).head, 1);
    server.settle();
    let told = String::from_utf8_lossy(&std::fs::read(told).unwrap()).into_owned();
    for secret in ["PRESYNC_", WEBHOOK_SECRET, "PRIVATE KEY", "SQLite"] {
        assert!(!told.contains(secret), "{secret} is within reach");
    }
    assert_says(
        &told,
        &[
            "key.pem: Permission denied",
            "environ: Permission denied",
            "installations': Permission denied",
        ],
    );
}

#[test]
fn a_connection_that_idles_or_stalls_is_dropped() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_CONNECTION_SECONDS", 3).start(&github);
    let sent = [
        "",
        "GET /healthz HTTP/1.1\r\n",
        "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n",
        "POST /webhook HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{",
    ];
    let streams = sent.map(|text| {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    });
    streams.into_iter().for_each(assert_closed_by_peer);
    assert_eq!(server.get("/healthz").0, 200);
}
