//! Whatever is added later, a database that the first release wrote must still be understood.
//! The statements here are that release's: they are never to be changed.

use serde_json::json;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::process::{Server, http};
use super::standin::{Check, GitHub, WEBHOOK_SECRET};

on_both_databases!(
    everything_in_a_database_of_the_first_migration_is_found,
    the_checks_of_the_first_release_are_swept_and_counted
);

/// sqlx refuses a database whose migration has since been edited.
const FIRST_MIGRATION: &str = "99e7b4a5ec06cc1a03229867fcadc6c999668ea51a4b2dfa3a1271418eef776b";

fn migrate_as_the_first_release(github: &GitHub, database: &Database) {
    let statements = include_str!("../../../migrations/0001_initial.sql");
    assert_eq!(blake3::hash(statements.as_bytes()).to_string(), FIRST_MIGRATION);
    std::fs::write(github.folder().join("0001_initial.sql"), statements).unwrap();
    database
        .with_connection(async |connection| {
            sqlx::migrate::Migrator::new(github.folder())
                .await
                .unwrap()
                .run(connection)
                .await
                .unwrap()
        })
        .unwrap();
}

fn everything_in_a_database_of_the_first_migration_is_found(database: Database) {
    let github = GitHub::start();
    migrate_as_the_first_release(&github, &database);
    let repo = gitops(&github);
    let waiting = repo
        .pull(
            repo.propose(&[("app/a.yaml", Some(&faulty("a"))), ("app/widget.yaml", Some(WIDGET))]),
        )
        .head;
    let reviewed = repo.pull(repo.propose(&[("app/b.yaml", Some(&faulty("b")))])).head;
    let remote = json!({ "full_name": "acme/gitops", "clone_url": format!("{}/acme/gitops.git", github.url), "default_branch": "main" });
    let task = json!({ "kind": "pull", "remote": remote, "number": 1, "seen": { "head": waiting, "base": "main", "at": null } });
    let crd: serde_json::Value = serde_yaml::from_str(&widget_crd("example.com", "size")).unwrap();
    let bundle = json!({ "crds": { "widgets.example.com": crd }, "kubernetesVersion": "1.34" });
    let key = std::fs::read_to_string(github.folder().join("key.pem")).unwrap();
    let (id, now, digest) =
        (repo.id, jsonwebtoken::get_current_timestamp() * 1000, blake3::hash(b"token"));
    database.execute(&format!(
        "INSERT INTO app VALUES (1, 7, '{key}', '{WEBHOOK_SECRET}');
         INSERT INTO installations VALUES (1, 0, 0);
         INSERT INTO deliveries VALUES ('old', {now});
         INSERT INTO jobs VALUES ('{id}/pull/1', 1, {id}, 'review', '{task}', 'old', '', 0, 0, 0, '', {now}, {now}, '', 0);
         INSERT INTO reviews VALUES (1, {id}, 'pull/2', '{reviewed}', 'main', '', 'external', 1, {now});
         INSERT INTO dismissals VALUES (1, {id}, 1, '{RULE}', '', 'maintainer', 'agreed long ago', {now});
         INSERT INTO schema_sets VALUES (1, '', 'cluster', 4, 0, 'digest', 1, '{bundle}', {now}, {now});
         INSERT INTO upload_tokens VALUES (1, 'edge', '{digest}');
         INSERT INTO pages VALUES ('{digest}', 1, {id}, 'an old report', {now} + 3600000);
         INSERT INTO marks VALUES ('redeliver', {now});"
    ));

    let server =
        Server::new(binary(), &github).with("PRESYNC_DATABASE_URL", &database.url).start(&github);
    github.finished_check(&waiting, 1);
    assert_eq!(places(&repo.pull(1)), ["app/widget.yaml:6"]);
    assert_says(summary(&repo.pull(1)), &["agreed long ago"]);
    let mut event = repo.pull_event("synchronize", 2);
    assert_eq!(event.post(&server.url), 202);
    event.guid = "old".into();
    assert_eq!(event.post(&server.url), 200);
    server.settle();
    assert_eq!(conclusions(&github, &reviewed), [""; 0]);
    assert_eq!(server.get("/reports/token"), (200, "an old report".into()));
    assert_eq!(
        http()
            .put(format!("{}/schemas", server.url))
            .bearer_auth("token")
            .json(&bundle)
            .send()
            .unwrap()
            .status(),
        200
    );
    assert_says(
        &succeeds(server.command().args(["schemas", "list"]).output()),
        &["version 4", "cluster edge"],
    );
}

fn the_checks_of_the_first_release_are_swept_and_counted(database: Database) {
    let github = GitHub::start();
    migrate_as_the_first_release(&github, &database);
    database.execute("INSERT INTO installations VALUES (1, 0, 0)");
    let repo = gitops(&github);
    let (id, then) = (repo.id, (jsonwebtoken::get_current_timestamp() - 3600) * 1000);
    let runs = [("completed", Some("failure")), ("in_progress", None)];
    let [failed, left_open] = runs.map(|(status, conclusion)| {
        let number = repo.propose(&[("app/a.yaml", Some(&mended("a")))]);
        let (head, finished) = (repo.pull(number).head, u8::from(conclusion.is_some()));
        database.execute(&format!(
            "INSERT INTO reviews VALUES (1, {id}, 'pull/{number}', '{head}', 'main', '', 'run-{number}', {finished}, {then})"
        ));
        let json = json!({
            "id": number, "name": "presync", "head_sha": head, "external_id": format!("run-{number}"),
            "status": status, "conclusion": conclusion,
        });
        let run = Check { repository: id, json, annotations: Vec::new(), statuses: Vec::new() };
        github.state().checks.push(run);
        head
    });
    let _server = server_on(&github, &database).start(&github);
    assert_eq!(github.finished_check(&left_open, 1)["conclusion"], "failure");
    repo.open_again(1, "main");
    assert_eq!(github.finished_check(&failed, 2)["conclusion"], "failure");
}
