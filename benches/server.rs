//! How the server keeps up: `cargo bench --bench server`. Each figure is set beside a baseline
//! from the same run. With PRESYNC_DATABASE_URL set, that database is used, and must be empty.
//! PRESYNC_BINARY names another build to measure.

// The tests use more of these two than the benchmark does.
#[allow(dead_code)]
#[path = "../tests/it/service/process.rs"]
mod process;
#[allow(dead_code, unused_imports)]
#[path = "../tests/it/service/standin/mod.rs"]
mod standin;

use std::path::Path;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use process::Server;
use sqlx::Connection;
use standin::{Event, Fault, GitHub, WEBHOOK_SECRET};

const PER_SECOND: u32 = 200;
const REQUESTS: u32 = 10 * PER_SECOND;
const SENDERS: u32 = 20;
const PULL_REQUESTS: usize = 15;

fn main() {
    let binary = std::env::var("PRESYNC_BINARY").unwrap_or(env!("CARGO_BIN_EXE_presync").into());
    webhook_to_check(Path::new(&binary));
    acknowledgements(Path::new(&binary));
}

/// A change to the only application of a repository, where the server's own work weighs most.
fn webhook_to_check(binary: &Path) {
    let github = GitHub::start();
    // Its pull requests follow each other faster than a server would write to GitHub.
    let server = Server::new(binary, &github).with("PRESYNC_WRITE_MILLIS", 0);
    let _server = server.with_app(&github).start(&github);
    let kustomization = |version: usize| {
        format!("configMapGenerator: [{{name: web, literals: [VERSION={version}]}}]\n")
    };
    let repo =
        github.repository(1, "acme/gitops", &[("web/kustomization.yaml", Some(&kustomization(0)))]);
    let (mut served, mut by_hand, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    let (mut fetched, clone) = (Vec::new(), tempfile::tempdir().unwrap());
    let token = github.state().job_token(repo.id, "read");
    let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    let git = |args: &[&str]| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", &format!("http.extraHeader=Authorization: Basic {login}")]);
        assert!(git.args(args).current_dir(&clone).status().unwrap().success());
    };
    git(&["init", "--quiet", "--bare"]);
    for version in 1..=PULL_REQUESTS {
        let number = repo.propose(&[("web/kustomization.yaml", Some(&kustomization(version)))]);
        let (opened, head, earlier_calls) =
            (repo.pull_event("opened", number), repo.pull(number).head, github.state().calls.len());
        let start = Instant::now();
        github.send(&opened);
        assert_eq!(github.finished_check(&head, 1)["conclusion"], "success");
        served.push(start.elapsed());
        calls.push(github.state().calls.len() - earlier_calls);

        let mut review = std::process::Command::new(binary);
        review
            .args(["review", "--offline", "--base", "main", "--head", &head, "--repo"])
            .arg(repo.git_dir());
        review
            .env("XDG_CACHE_HOME", github.folder())
            .env("XDG_DATA_HOME", github.folder())
            .env_remove("PRESYNC_DATABASE_URL");
        let start = Instant::now();
        assert!(review.output().unwrap().status.success());
        by_hand.push(start.elapsed());

        let url = opened.payload["repository"]["clone_url"].as_str().unwrap();
        let start = Instant::now();
        git(&["fetch", "--quiet", url, "main:main", &format!("pull/{number}/head:pull-{number}")]);
        fetched.push(start.elapsed());
    }
    let [served, by_hand, fetched] =
        [served, by_hand, fetched].map(|mut times| *times.select_nth_unstable(PULL_REQUESTS / 2).1);
    println!(
        "webhook to finished check: {:.1} times the command line ({served:.0?} and {by_hand:.0?}), at most {} API calls",
        served.div_duration_f64(by_hand),
        calls.into_iter().max().unwrap()
    );
    println!(
        "its floor, a plain `git fetch` ({fetched:.0?}) and the command line: {:.1} times",
        (fetched + by_hand).div_duration_f64(by_hand)
    );
}

fn acknowledgements(binary: &Path) {
    let github = GitHub::start();
    let sqlite = format!("sqlite:{}/presync.db", github.folder().display());
    let database = std::env::var("PRESYNC_DATABASE_URL").unwrap_or(sqlite);
    let server = Server::new(binary, &github).with_app(&github);
    let mut server =
        server.with("PRESYNC_DATABASE_URL", &database).with("PRESYNC_WORKERS", 1).start(&github);
    let repo = github.repository(1, "acme/gitops", &[]);
    let opened = repo.pull_event("opened", repo.propose(&[]));
    // The only reviewer is kept waiting, so that every job stays in the queue to be counted.
    github.state().faults.push(("git fetch", Fault::Hold));
    github.send(&opened);
    github.wait_for("the reviewer", |state| (state.held == 1).then_some(()));

    let client = process::http();
    let health = at_a_steady_rate(|_| {
        assert!(client.get(format!("{}/healthz", server.url)).send().unwrap().status().is_success())
    });
    let signed = |index: u32| {
        let mut event = opened.clone();
        event.guid = format!("burst-{index}");
        event.payload["pull_request"]["number"] = (1000 + index).into();
        // GitHub's own payloads are about this large.
        event.payload["pull_request"]["body"] = "x".repeat(25_000).into();
        let body = event.payload.take().to_string().into_bytes();
        (Event::signature(WEBHOOK_SECRET, &body), body, event)
    };
    let deliveries: Vec<_> = (0..REQUESTS).map(signed).collect();
    let acknowledgement = at_a_steady_rate(|index| {
        let (signature, body, event) = &deliveries[index as usize];
        assert_eq!(event.post_raw(&server.url, body.clone(), signature), 202);
    });
    server.kill();
    github.state().held = 0;

    println!(
        "{REQUESTS} deliveries at {PER_SECOND} a second; after SIGKILL the database holds {}",
        stored(&database)
    );
    println!("{:<10}{:>12}{:>12}{:>8}", "", "/webhook", "/healthz", "ratio");
    for (name, share) in [("median", 50), ("99th", 99)] {
        let [ours, baseline] =
            [&acknowledgement, &health].map(|times| times[times.len() * share / 100]);
        println!(
            "{name:<10}{ours:>12.2?}{baseline:>12.2?}{:>8.1}",
            ours.div_duration_f64(baseline)
        );
    }
}

/// Sorted times, each from when its request was due, so that falling behind counts.
fn at_a_steady_rate(send: impl Fn(u32) + Sync) -> Vec<Duration> {
    let start = Instant::now();
    let timed = |index: u32| {
        let due = start + Duration::from_secs(1) * index / PER_SECOND;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        send(index);
        due.elapsed()
    };
    let mut times: Vec<Duration> = std::thread::scope(|scope| {
        let share = |first| {
            scope.spawn(move || {
                (first..REQUESTS).step_by(SENDERS as usize).map(timed).collect::<Vec<_>>()
            })
        };
        let senders: Vec<_> = (0..SENDERS).map(share).collect();
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    });
    times.sort();
    times
}

fn stored(database: &str) -> i64 {
    sqlx::any::install_default_drivers();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = sqlx::AnyConnection::connect(database).await.unwrap();
        let count = sqlx::query_scalar("SELECT COUNT(*) FROM jobs WHERE delivery LIKE 'burst-%'");
        count.fetch_one(&mut connection).await.unwrap()
    })
}
