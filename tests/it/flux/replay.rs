//! Holds `presync review` to what Flux was recorded to do. It needs no controller.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use super::changes::{self, chart};
use super::record::{self, CHARTS, Change, Record};
use crate::engine::generate::setting;
use crate::repo::{Repo, Review};

/// Each seed, and how many of its changes are recorded.
const RECORDED: [(u64, u64); 2] = [(1, 500), (2, 200)];
const HOLDERS: [&str; 3] = ["Namespace", "PersistentVolumeClaim", "CustomResourceDefinition"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    FalseAlarm,
    MissedDeletion,
    MissedFailure,
    /// Flux wrote other objects than the report shows.
    OtherObjects,
    Agrees,
}

#[test]
fn verdicts_agree_with_what_flux_was_recorded_to_do() {
    match setting("PRESYNC_TEST_SEED", 0) {
        0 => RECORDED.into_iter().for_each(|(seed, count)| replay(seed, count)),
        seed => replay(seed, setting("PRESYNC_TEST_COUNT", 500)),
    }
}

fn replay(seed: u64, count: u64) {
    let (records, charts) = (record::read(&changes::recorded_in(seed)), chart::repository());
    let judge = |change: &Change| {
        let record = records.get(&change.name).filter(|own| own.digest == change.digest());
        let record = record.unwrap_or_else(|| panic!("{} must be recorded again", change.name));
        let repo = repository(change, &charts.url);
        let review = repo.review_with(&["--allow-remote", &charts.url]);
        let verdict = verdict(record, &review);
        if verdict != Verdict::Agrees {
            let messages = findings(&review).map(|own| own["message"].to_string());
            let told: Vec<_> =
                messages.chain(review.applications()).chain(review.not_checked()).collect();
            let (record, edit) =
                (serde_json::to_string(record).unwrap(), repo.git(&["show", "-U25"]));
            println!("{verdict:?}: {record}\n  {told:?}\n{edit}");
        }
        (ending(record), verdict)
    };
    let verdicts: Vec<_> = changes::of(seed, count).par_iter().map(judge).collect();
    let mut table = BTreeMap::<_, usize>::new();
    verdicts.iter().for_each(|row| *table.entry(row).or_default() += 1);
    table.iter().for_each(|(row, count)| println!("seed {seed}: {row:?}: {count}"));

    let total = |wanted| verdicts.iter().filter(|(_, own)| *own == wanted).count();
    assert_eq!([Verdict::FalseAlarm, Verdict::MissedDeletion].map(total), [0, 0]);
    assert!(total(Verdict::Agrees) * 100 >= verdicts.len() * 99, "agreement is below 99%");
}

fn repository(change: &Change, charts: &str) -> Repo {
    let served = |text: &String| text.replace(CHARTS, charts);
    let mut repo = Repo::new();
    change.base.iter().for_each(|(file, text)| repo.write(file, served(text)));
    repo = repo.branch();
    for file in change.base.keys() {
        repo = repo.delete(file);
    }
    change.head.iter().for_each(|(file, text)| repo.write(file, served(text)));
    repo.commit("change");
    repo
}

fn findings(review: &Review) -> impl Iterator<Item = &Value> {
    review.0["findings"].as_array().unwrap().iter()
}

/// From a record's `Kind/namespace/name` or a report's `group/Kind/name`.
fn kind_and_name(id: &str) -> (&str, &str) {
    (
        id.split('/').find(|part| part.starts_with(char::is_uppercase)).unwrap(),
        id.rsplit('/').next().unwrap(),
    )
}

/// The holders of data that Flux deleted, less those inside a Namespace that it deleted too.
fn losses(record: &Record) -> Vec<(&str, &str)> {
    let goes_with_namespace = |id: &String| match id.split('/').collect::<Vec<_>>()[..] {
        [_, namespace, _] => record.deleted.contains(&format!("Namespace/{namespace}")),
        _ => false,
    };
    let deleted = record.deleted.iter().filter(|id| !goes_with_namespace(id));
    deleted.map(|id| kind_and_name(id)).filter(|(kind, _)| HOLDERS.contains(kind)).collect()
}

fn ending(record: &Record) -> &'static str {
    match (losses(record).is_empty(), record.failed.is_empty()) {
        (false, _) => "loses data",
        (_, false) => "fails",
        _ => "ready",
    }
}

fn verdict(record: &Record, review: &Review) -> Verdict {
    let with =
        |outcome: &'static str| findings(review).filter(move |own| own["outcome"] == outcome);
    let warns_of = |outcome| with(outcome).any(|own| own["severity"] != "notice");
    let is_told = |(kind, name): &(&str, &str)| {
        let title = format!("{kind} `{name}`");
        with("data-loss").any(|own| own["message"].as_str().unwrap().contains(&title))
    };
    let (lost, has_failed) = (losses(record), !record.failed.is_empty());

    let written: BTreeSet<_> =
        record.created.iter().chain(&record.changed).map(|id| kind_and_name(id)).collect();
    let shown = shown_as(review, &["added", "changed"]);
    // One that only changes hands is shown twice, and need not be written.
    let is_all_written = (&shown - &shown_as(review, &["removed"])).is_subset(&written);
    let warns_of_no_deployment = with("no-effect")
        .any(|own| own["rule"] == "apply/never-deployed" && own["severity"] != "notice");
    // What Flux deletes and creates again is written without being changed in git.
    let is_all_shown = written.is_subset(&shown) || !record.deleted.is_empty();

    if warns_of("data-loss") && lost.is_empty()
        || warns_of("sync-fails") && !has_failed
        || warns_of_no_deployment && is_all_written
    {
        Verdict::FalseAlarm
    } else if !lost.iter().all(is_told) {
        Verdict::MissedDeletion
    } else if has_failed && !warns_of("sync-fails") {
        Verdict::MissedFailure
    } else if !has_failed && (!is_all_shown || !is_all_written && with("no-effect").count() == 0) {
        Verdict::OtherObjects
    } else {
        Verdict::Agrees
    }
}

/// Other than Flux's own objects.
fn shown_as<'a>(review: &'a Review, actions: &[&str]) -> BTreeSet<(&'a str, &'a str)> {
    let all = review.0["changes"].as_array().unwrap().iter();
    let wanted = all.filter(|own| actions.iter().any(|action| own["action"] == *action));
    let ids = wanted.map(|own| own["resource"].as_str().unwrap());
    ids.filter(|id| !id.contains("toolkit.fluxcd.io")).map(kind_and_name).collect()
}
