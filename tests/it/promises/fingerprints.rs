//! Baselines, dismissals, comments and SARIF all know a finding by its fingerprint.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{read, sample, write};
use crate::repo::{Repo, Review};
use crate::review::pages::Example;
use crate::service::fixtures::{binary, succeeds};

const EXAMPLES: &str = "fingerprints.json";
const BASELINE: &str = "baseline.json";

/// The bad example of a rule's page, as the release had it.
#[derive(Serialize, Deserialize)]
struct Recorded {
    fingerprints: BTreeSet<String>,
    example: Example,
}

fn texts<'a>(items: impl IntoIterator<Item = &'a Value>, key: &str) -> BTreeSet<String> {
    items.into_iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn fingerprints_of(binary: &Path, rule: &str, example: &Example) -> BTreeSet<String> {
    let (repo, review) =
        (example.repo(), ["review", "--base", "main", "--offline", "--format", "json"]);
    let report = Review::from(repo.command_of(binary).args(review).output().unwrap()).0;
    let findings = report["findings"].as_array().unwrap();
    texts(findings.iter().filter(|finding| finding["rule"] == rule), "fingerprint")
}

pub fn record(binary: &Path, release: &Path) {
    let repo = Repo::new();
    let explain =
        |rule: Option<&str>| succeeds(repo.command_of(binary).arg("explain").args(rule).output());
    let mut recorded = BTreeMap::new();
    for rule in explain(None).lines().filter_map(|line| line.split(' ').next()) {
        let example = Example::on(&explain(Some(rule)), "Bad");
        let fingerprints = fingerprints_of(binary, rule, &example);
        recorded.insert(rule.to_owned(), Recorded { fingerprints, example });
    }
    write(release, EXAMPLES, &recorded);
    let check = ["check", "--offline", "--write-baseline", "--baseline"];
    let repo = sample::change(release);
    succeeds(repo.command_of(binary).args(check).arg(release.join(BASELINE)).output());
}

pub fn hold_rules(release: &Path) {
    let recorded: BTreeMap<String, Recorded> =
        serde_json::from_str(&read(release, EXAMPLES)).unwrap();
    let has_moved = |(rule, Recorded { fingerprints, example }): &(&String, &Recorded)| {
        fingerprints.is_empty()
            || !fingerprints.is_subset(&fingerprints_of(binary(), rule, example))
    };
    let moved: Vec<_> = recorded.iter().filter(has_moved).map(|(rule, _)| rule).collect();
    assert!(!recorded.is_empty() && moved.is_empty(), "{moved:?}");
}

pub fn hold_baseline(release: &Path) {
    let (repo, check) =
        (sample::change(release), ["check", "--offline", "--format", "json", "--baseline"]);
    let review =
        Review::from(repo.command().args(check).arg(release.join(BASELINE)).output().unwrap());
    let baseline: Value = serde_json::from_str(&read(release, BASELINE)).unwrap();
    let accepted = texts(baseline["accepted"].as_array().unwrap(), "fingerprint");
    let dismissed = review.0["dismissed"].as_array().unwrap().iter();
    let matched: Vec<_> = dismissed
        .filter(|item| item["by"] == "the baseline")
        .map(|item| &item["finding"])
        .collect();
    assert_eq!(texts(matched.iter().copied(), "fingerprint"), accepted);
    assert_eq!(review.places(), [""; 0]);

    let waves = matched.iter().copied().filter(|finding| finding["rule"] == "wave/misplaced");
    assert_eq!(Vec::from_iter(texts(waves.clone(), "severity")), ["warning"]);
    assert_eq!(
        Vec::from_iter(texts(waves, "path")),
        ["app/account.yaml", "platform/prod/account.yaml"]
    );
    assert_eq!((&review.0["fail_on"], &review.0["strict"]), (&"warning".into(), &true.into()));
}
