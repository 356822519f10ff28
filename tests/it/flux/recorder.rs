//! Takes changes through the real controllers, and writes down what happens.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};

use super::changes::{self, chart};
use super::controllers::Controllers;
use super::live::{self, Object};
use super::record::{self, CHARTS, Change, Files, Record};
use crate::engine::cluster::Cluster;
use crate::engine::generate::{documents, setting};
use crate::repo::ORIGIN;
use crate::review::site::Site;
use crate::service::standin::git;

const BATCH: usize = 50;
const REQUESTED: &str = "reconcile.fluxcd.io/requestedAt";
/// Longer than the controllers wait before they look at a dependency again.
const QUIET: Duration = Duration::from_secs(4);

/// Keeps the records that are there, unless their change is another by now.
#[test]
#[ignore = "long, and needs Flux's controllers on PATH"]
fn record_what_flux_does() {
    let (seed, count) = (setting("PRESYNC_TEST_SEED", 1), setting("PRESYNC_TEST_COUNT", 500));
    let (changes, file) = match std::env::var_os("PRESYNC_TEST_CHANGES").map(PathBuf::from) {
        Some(given) => (
            serde_json::from_slice(&std::fs::read(&given).unwrap()).unwrap(),
            given.with_extension("jsonl"),
        ),
        None => (changes::of(seed, count), changes::recorded_in(seed)),
    };
    let mut records = record::read(&file);
    let is_new = |own: &Change| records.get(&own.name).is_none_or(|old| old.digest != own.digest());
    let changes: Vec<_> = changes.into_iter().filter(is_new).collect();

    let scratch = tempfile::tempdir().unwrap();
    let cluster = Cluster::without_plugins(
        "ServiceAccount,StorageObjectInUseProtection,PersistentVolumeClaimResize",
    );
    let _controllers = Controllers::start(&cluster, scratch.path());
    let repositories = scratch.path().join("git");
    let (git, charts) = (serve_git(repositories.clone()), chart::repository());
    let recorder = Recorder { cluster: &cluster, repositories: &repositories, git, charts };
    let mut unfit = Vec::new();
    for batch in changes.chunks(BATCH) {
        for result in recorder.record(batch) {
            match result {
                Ok(record) => drop(records.insert(record.name.clone(), record)),
                Err(why) => {
                    println!("{why}");
                    unfit.push(why);
                }
            }
        }
        record::write(&file, &records);
    }
    assert!(unfit.is_empty(), "{} changes were not recorded", unfit.len());
}

fn serve_git(repositories: PathBuf) -> Site {
    Site::with_bodies(move |address, _, body| {
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let (name, inside) = path[1..].split_once('/')?;
        let (kind, answer) = git::serve(
            &repositories.join(name),
            &[
                ("PATH_INFO", &format!("/{inside}")),
                ("QUERY_STRING", query),
                ("REQUEST_METHOD", if body.is_empty() { "GET" } else { "POST" }),
                ("CONTENT_TYPE", "application/x-git-upload-pack-request"),
            ],
            body,
        );
        Some((format!("200 OK\r\nContent-Type: {kind}"), answer))
    })
}

struct Recorder<'a> {
    cluster: &'a Cluster,
    repositories: &'a Path,
    git: Site,
    charts: Site,
}

impl Recorder<'_> {
    /// A change whose base does not come up has no record.
    fn record(&self, batch: &[Change]) -> Vec<Result<Record, String>> {
        batch.iter().for_each(|change| self.bootstrap(change));
        self.settle(batch, false);
        for (change, earlier) in batch.iter().filter_map(|own| Some((own, own.earlier.as_ref()?))) {
            self.push(change, Some(earlier), &change.base);
        }
        self.notify_sources();
        let at_base = self.settle(batch, false);
        let before = live::deployed_objects(self.cluster);

        // To be suspended for a while is to be slow, as far as the others can tell.
        let is_late = |object: &&Object| {
            let late = |own: &Change| own.late.as_deref() == Some(object.name());
            batch.iter().any(|own| object.belongs_to(&own.name) && late(own))
                && matches!(object.kind, "Kustomization" | "HelmRelease")
                && !object.is_suspended()
        };
        let late: Vec<_> = at_base.iter().filter(is_late).collect();
        let suspend = |value: Value| {
            let patch = json!({"spec": {"suspend": value}});
            late.iter().for_each(|object| object.patch(self.cluster, "", &patch));
        };
        suspend(true.into());
        batch.iter().for_each(|change| self.push(change, Some(&change.base), &change.head));
        self.notify_sources();
        if !late.is_empty() {
            self.wait_until_quiet(batch);
            suspend(Value::Null);
        }
        self.wait_until_quiet(batch);
        // A new `ignore` or a cycle of dependencies shows only when the next commit comes.
        batch.iter().for_each(|change| self.push(change, Some(&change.head), &change.head));
        self.notify_sources();
        let at_head = self.settle(batch, true);
        let after = live::deployed_objects(self.cluster);
        self.clear(&after);

        let record = |change: &Change| match self.failures(change, &at_base) {
            failed if failed.is_empty() => Ok(Record {
                failed: self.failures(change, &at_head),
                ..differences(change, &before, &after)
            }),
            failed => Err(format!("the base of {} ({}): {failed:?}", change.name, change.about)),
        };
        batch.iter().map(record).collect()
    }

    fn as_served(&self, change: &Change, text: &str) -> String {
        let address = format!("{}/{}", self.git.url, change.name);
        text.replace(ORIGIN, &address).replace(CHARTS, &self.charts.url)
    }

    fn bootstrap(&self, change: &Change) {
        let first = change.earlier.as_ref().unwrap_or(&change.base);
        git::init(&self.repositories.join(&change.name));
        self.push(change, None, first);
        let (_, sync) = first.iter().find(|(file, _)| file.ends_with("sync.yaml")).unwrap();
        let objects = documents(&self.as_served(change, sync));
        let namespace = json!({"metadata": {"name": objects[0]["metadata"]["namespace"]}});
        self.cluster.create("/api/v1/namespaces", &namespace).unwrap();
        objects.iter().for_each(|object| live::bootstrap(self.cluster, object));
    }

    fn push(&self, change: &Change, old: Option<&Files>, new: &Files) {
        let texts: Vec<_> = new.values().map(|text| self.as_served(change, text)).collect();
        let gone = old.into_iter().flat_map(Files::keys).map(|file| (file.as_str(), None));
        let written = new.keys().zip(&texts).map(|(file, text)| (file.as_str(), Some(&**text)));
        let files: Vec<_> = gone.chain(written).collect();
        let (folder, branch) = (self.repositories.join(&change.name), "refs/heads/main");
        git::commit(&folder, branch, old.map(|_| branch), &files);
    }

    /// As a webhook would.
    fn notify_sources(&self) {
        let all = live::flux_objects(self.cluster).into_iter();
        all.filter(|own| own.kind == "GitRepository").for_each(|own| self.request(&own));
    }

    fn request(&self, object: &Object) {
        let now = format!("{:?}", Instant::now());
        object.patch(self.cluster, "", &json!({"metadata": {"annotations": {REQUESTED: now}}}));
    }

    /// In place of the intervals: what has failed is tried again until nothing more mends. With
    /// `rereads`, so is a release with `valuesFrom`, which may have changed since it looked.
    fn settle(&self, batch: &[Change], mut rereads: bool) -> Vec<Object> {
        let mut failed_before = None;
        loop {
            let all = self.wait_until_quiet(batch);
            let has_failed = |own: &&Object| !own.is_suspended() && own.ready()["status"] != "True";
            let reads = |own: &&Object| own.body["spec"]["valuesFrom"].is_array();
            let failed: Vec<_> = all.iter().filter(has_failed).map(Object::id).collect();
            if !rereads && (failed.is_empty() || failed_before.as_ref() == Some(&failed)) {
                return all;
            }
            let again = all.iter().filter(|own| has_failed(own) || rereads && reads(own));
            again.for_each(|own| self.request(own));
            (failed_before, rereads) = (Some(failed), false);
        }
    }

    fn wait_until_quiet(&self, batch: &[Change]) -> Vec<Object> {
        let (start, mut since, mut last) = (Instant::now(), Instant::now(), Vec::new());
        loop {
            live::report_health(self.cluster);
            live::finish_deletions(self.cluster);
            let all = live::flux_objects(self.cluster);
            let state = |own: &Object| {
                let (ready, status) = (own.ready(), &own.body["status"]);
                json!([own.id(), ready["status"], ready["reason"], status["artifact"]["digest"]])
            };
            let states: Vec<_> = all.iter().map(state).collect();
            let busy: Vec<_> = all.iter().filter(|own| is_busy(own, &all)).map(state).collect();
            if states != last {
                (since, last) = (Instant::now(), states);
            } else if since.elapsed() > QUIET && busy.is_empty() {
                return all;
            } else if since.elapsed() > QUIET {
                // A cycle of dependencies keeps a source from waking any of its Kustomizations.
                all.iter().filter(|own| is_behind(own, &all)).for_each(|own| self.request(own));
            }
            if !busy.is_empty() && !all.iter().any(|own| is_behind(own, &all)) {
                since = Instant::now();
            }
            let first = &batch[0].name;
            assert!(start.elapsed().as_secs() < 600, "from {first} on, no end: {}", json!(busy));
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    fn failures(&self, change: &Change, all: &[Object]) -> BTreeMap<String, String> {
        // Temporary folders, addresses and times differ from one run to the next.
        let noise =
            Regex::new(r"/[\w./-]*/kustomization-\d+|127\.0\.0\.1:\d+|\d+\.\d+m?s").unwrap();
        let own = all.iter().filter(|own| own.belongs_to(&change.name) && !own.is_suspended());
        let message = |own: &Object| {
            let text = noise.replace_all(own.ready()["message"].as_str().unwrap_or_default(), "…");
            (own.id(), text.trim().chars().take(300).collect())
        };
        own.filter(|own| own.ready()["status"] != "True").map(message).collect()
    }

    /// Leaves the controllers nothing to do, and the next batch little to list.
    fn clear(&self, deployed: &BTreeMap<String, Object>) {
        for object in live::flux_objects(self.cluster) {
            let let_go = json!({"metadata": {"finalizers": null}, "spec": {"suspend": true}});
            object.patch(self.cluster, "", &let_go);
            object.delete(self.cluster);
        }
        let own = deployed.values().filter(|own| own.kind != "Namespace");
        let is_ours = |own: &&Object| {
            own.body["metadata"]["labels"].to_string().contains("toolkit.fluxcd.io/name")
        };
        own.filter(is_ours).for_each(|own| own.delete(self.cluster));
    }
}

/// Whether its controller has yet to deal with its spec, a request or its source's revision.
fn is_busy(object: &Object, all: &[Object]) -> bool {
    let Value::Object(body) = &object.body else { return false };
    let (metadata, status, ready) = (&body["metadata"], &object.body["status"], object.ready());
    if object.is_terminating() || object.is_suspended() {
        return object.is_terminating();
    }
    ready["status"] == "Unknown"
        || ready["observedGeneration"] != metadata["generation"]
        || status["lastHandledReconcileAt"] != metadata["annotations"][REQUESTED]
        || is_behind(object, all)
}

fn is_behind(object: &Object, all: &[Object]) -> bool {
    let Object { kind, body, .. } = object;
    let reason = &object.ready()["reason"];
    let is_source = |own: &&Object| {
        own.kind == "GitRepository"
            && own.body["metadata"]["namespace"] == body["metadata"]["namespace"]
            && body["spec"]["sourceRef"]["name"] == own.name()
    };
    let has_more = |source: &Object| {
        source.body["status"]["artifact"]["revision"] != body["status"]["lastAttemptedRevision"]
    };
    *kind == "Kustomization"
        && !object.is_suspended()
        && reason != "DependencyNotReady"
        && reason != "ArtifactFailed"
        && all.iter().find(is_source).is_some_and(has_more)
}

fn differences(
    change: &Change,
    before: &BTreeMap<String, Object>,
    after: &BTreeMap<String, Object>,
) -> Record {
    let (name, about) = (change.name.clone(), change.about.clone());
    let mut record = Record { name, about, digest: change.digest(), ..Record::default() };
    let all = before.iter().chain(after).filter(|(_, own)| own.belongs_to(&change.name));
    for (id, _) in all {
        let (old, new) = (before.get(id), after.get(id));
        let uid = |own: Option<&Object>| own.map(|own| own.body["metadata"]["uid"].clone());
        if uid(old) != uid(new) {
            record.deleted.extend(old.map(Object::id));
            record.created.extend(new.map(Object::id));
        } else if old.map(Object::content) != new.map(Object::content) {
            record.changed.insert(id.clone());
        }
    }
    record
}
