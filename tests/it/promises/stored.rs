//! What a release's server leaves behind in the middle of its work: a database, and comments.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{read, write};
use crate::repo::{ORIGIN, application};
use crate::service::database::Database;
use crate::service::fixtures::*;
use crate::service::process::Server;
use crate::service::standin::{Check, Fault, GitHub, Repo};

/// Each table that must hold something, with its times.
const TABLES: [(&str, &[&str]); 7] = [
    ("installations", &[]),
    ("deliveries", &["received_at"]),
    ("jobs", &["queued_at", "run_at", "leased_until"]),
    ("reviews", &["updated_at"]),
    ("dismissals", &["updated_at"]),
    ("schema_sets", &["stored_at", "checked_at"]),
    ("pages", &["expires_at"]),
];
const REASONS: [&str; 2] = ["only this one", "the whole rule"];

/// What stood outside the database.
#[derive(Serialize, Deserialize)]
struct Surroundings {
    github: String,
    at: u64,
    rows: BTreeMap<String, i64>,
    conversation: Vec<Value>,
    inline: Vec<Value>,
    /// The check runs of the job that was running, which may know one by its id.
    #[serde(default)]
    open_checks: Vec<Value>,
}

fn now() -> u64 {
    jsonwebtoken::get_current_timestamp() * 1000
}

fn rows(database: &Database) -> BTreeMap<String, i64> {
    TABLES.iter().map(|(table, _)| ((*table).to_owned(), database.count(table))).collect()
}

/// The database's file in a release's folder, and that of its surroundings.
fn names(database: &Database) -> (&str, &str) {
    if database.is_postgres() {
        ("postgres.sql", "postgres.json")
    } else {
        ("sqlite.db", "sqlite.json")
    }
}

fn sqlite_file(database: &Database) -> &str {
    database.url.trim_start_matches("sqlite://").split('?').next().unwrap()
}

/// Two pull requests. The address has no port, so that their commits are the same in every run.
fn proposed(github: &GitHub) -> Repo<'_> {
    let app = application("app").replace(ORIGIN, "http://127.0.0.1/acme/gitops.git");
    let repo = repository(github, 1, "acme/gitops", &[("argocd/app.yaml", Some(&app))]);
    let (a, b) = (faulty("a"), faulty("b"));
    repo.propose(&[
        ("app/a.yaml", Some(&a)),
        ("app/b.yaml", Some(&b)),
        ("app/widget.yaml", Some(WIDGET)),
    ]);
    repo.propose(&[("app/widget.yaml", Some(WIDGET))]);
    repo
}

fn serving(binary: &Path, github: &GitHub, database: &Database) -> Server {
    Server::new(binary, github)
        .with_app(github)
        .with("PRESYNC_DATABASE_URL", &database.url)
        .with("PRESYNC_PUBLIC_URL", "https://presync.example.com")
        .with("PRESYNC_REPORT_DAYS", 7)
        .with("PRESYNC_LEASE_SECONDS", 4)
}

pub fn record(binary: &Path, release: &Path, database: &Database) {
    let github = GitHub::start();
    let repo = proposed(&github);
    let mut server = serving(binary, &github, database).start(&github);
    std::fs::write(server.folder().join("crd.yaml"), widget_crd("example.com", "size")).unwrap();
    succeeds(server.command().args(["schemas", "import", "crd.yaml"]).output());
    github.send(&repo.pull_event("opened", 1));
    server.settle();
    let inline = repo.pull(1).inline;
    let on_a = inline.iter().find(|comment| comment.place() == "app/a.yaml:6").unwrap();
    repo.reply(1, on_a.id(), "maintainer", &format!("/presync ignore {}", REASONS[0]));
    server.settle();
    repo.comment(1, "maintainer", &format!("/presync ignore drift/pruned-field {}", REASONS[1]));
    server.settle();
    github.state().faults.push(("git fetch", Fault::Hold));
    github.send(&repo.pull_event("opened", 2));
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    server.kill();
    github.state().held = 0;

    let (pull, (file, surroundings)) = (repo.pull(1), names(database));
    let unfinished = repo.pull(2).head;
    let found = Surroundings {
        github: github.url.clone(),
        at: now(),
        // Closing this connection also moves SQLite's log into its file.
        rows: rows(database),
        conversation: pull.conversation.into_iter().map(|comment| comment.json).collect(),
        inline: pull.inline.into_iter().map(|comment| comment.json).collect(),
        open_checks: github.state().checks_of(&unfinished),
    };
    write(release, surroundings, &found);
    if database.is_postgres() {
        let dump = succeeds(
            Command::new("pg_dump").args(["--inserts", "--no-owner", &database.url]).output(),
        );
        // These lines are for psql.
        let statements = dump.split_inclusive('\n').filter(|line| !line.starts_with('\\'));
        std::fs::write(release.join(file), statements.collect::<String>()).unwrap();
    } else {
        std::fs::copy(sqlite_file(database), release.join(file)).unwrap();
    }
}

/// As if the release had stopped a moment ago, and had worked with this stand-in.
fn restore(release: &Path, database: &Database, github: &GitHub, repo: Repo) -> Surroundings {
    let (file, surroundings) = names(database);
    if database.is_postgres() {
        database.execute(&read(release, file));
    } else {
        std::fs::copy(release.join(file), sqlite_file(database)).unwrap();
    }
    let found: Surroundings = serde_json::from_str(&read(release, surroundings)).unwrap();
    let age = i128::from(now()) - i128::from(found.at);
    for (table, times) in TABLES {
        for time in times {
            database.execute(&format!("UPDATE {table} SET {time} = {time} + ({age})"));
        }
    }
    database.execute(&format!(
        "UPDATE jobs SET task = replace(task, '{}', '{}')",
        found.github, github.url
    ));
    // New comments and deliveries must not get the ids of old ones.
    while github.state().next_id() < 2000 {}
    github.state().checks.extend(found.open_checks.iter().map(|json| Check {
        repository: repo.id,
        json: json.clone(),
        annotations: Vec::new(),
        statuses: Vec::new(),
    }));
    repo.edit_pull(1, |pull| {
        for (comments, kept) in
            [(&mut pull.conversation, &found.conversation), (&mut pull.inline, &found.inline)]
        {
            comments.resize_with(kept.len(), Default::default);
            comments.iter_mut().zip(kept).for_each(|(comment, json)| comment.json = json.clone());
        }
    });
    found
}

pub fn hold(release: &Path, database: &Database) {
    let github = GitHub::start();
    let repo = proposed(&github);
    let found = restore(release, database, &github, repo);
    let server = serving(binary(), &github, database);
    assert_says(&succeeds(server.command().args(["schemas", "list"]).output()), &["crd.yaml"]);
    assert_eq!(rows(database), found.rows);
    assert!(found.rows.values().all(|count| *count > 0), "{:?}", found.rows);

    // The job that was running is finished, with the stored schema.
    let server = server.start(&github);
    github.finished_check(&repo.pull(2).head, 1);
    assert_eq!(places(&repo.pull(2)), ["app/widget.yaml:6"]);

    // The finished review is remembered, and so is its page.
    let before = repo.pull(1);
    github.send(&repo.pull_event("synchronize", 1));
    server.settle();
    assert_eq!(conclusions(&github, &before.head), [""; 0]);
    let page = regex::Regex::new(r"/reports/\w+").unwrap().find(summary(&before)).unwrap();
    assert_eq!(server.get(page.as_str()).0, 200);

    // A new review knows every comment again, and both dismissals hold.
    repo.comment(1, "maintainer", "/presync review");
    assert_eq!(github.finished_check(&before.head, 1)["conclusion"], "failure");
    server.settle();
    let after = repo.pull(1);
    assert_ne!(summary(&after), summary(&before));
    assert_says(summary(&after), &REASONS);
    let markers = |pull: &crate::service::standin::Pull| -> Vec<String> {
        pull.inline
            .iter()
            .map(|comment| comment.body().lines().next().unwrap().to_owned())
            .collect()
    };
    assert_eq!(markers(&after), markers(&before));
    let in_state =
        |state: &str| markers(&after).iter().filter(|line| line.ends_with(state)).count();
    assert_eq!((in_state("ignored -->"), in_state("open -->")), (2, 1));
}
