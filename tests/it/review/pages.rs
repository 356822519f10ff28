//! The examples on each rule's page do what the page says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::repo::Repo;

fn explain(args: &[&str]) -> String {
    String::from_utf8(Repo::new().command().arg("explain").args(args).output().unwrap().stdout)
        .unwrap()
}

fn section<'a>(page: &'a str, title: &str) -> &'a str {
    page.split_once(&format!("\n## {title}\n"))
        .map_or("", |(_, rest)| rest.split("\n## ").next().unwrap())
}

fn files(section: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut lines = section.lines();
    while let Some(line) = lines.next() {
        if let Some((opening, file)) = line.split_once(" file=").filter(|_| line.starts_with("```"))
        {
            let fence = opening.trim_end_matches(char::is_alphabetic);
            found.push((
                file.into(),
                lines
                    .by_ref()
                    .take_while(|line| *line != fence)
                    .map(|line| format!("{line}\n"))
                    .collect(),
            ));
        }
    }
    found
}

/// The files of a base, and what a change does to them.
#[derive(Serialize, Deserialize)]
pub struct Example {
    base: BTreeMap<String, String>,
    deleted: Vec<String>,
    head: BTreeMap<String, String>,
}

impl Example {
    pub fn on(page: &str, title: &str) -> Self {
        let deleted = section(page, title)
            .lines()
            .filter_map(|line| line.strip_prefix("The change deletes `")?.strip_suffix("`."));
        Self {
            base: files(section(page, "Before")).into_iter().collect(),
            deleted: deleted.map(String::from).collect(),
            head: files(section(page, title)).into_iter().collect(),
        }
    }

    pub fn repo(&self) -> Repo {
        let repo =
            self.base.iter().fold(Repo::argo_app(), |repo, (file, text)| repo.base(file, text));
        let repo = self.deleted.iter().fold(repo.branch(), |repo, file| repo.delete(file));
        self.head.iter().fold(repo, |repo, (file, text)| repo.head(file, text))
    }
}

#[test]
fn each_bad_example_gives_its_rule_and_each_good_one_does_not() {
    let list = explain(&[]);
    let mut faults = Vec::new();
    for id in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let page = explain(&[id]);
        let has_it = |title: &str| {
            let review = Example::on(&page, title).repo().review();
            [review.places(), review.notices()].concat().iter().any(|place| place.starts_with(id))
        };
        faults.extend((!has_it("Bad")).then(|| format!("{id}: the bad example is quiet")));
        faults.extend(has_it("Good").then(|| format!("{id}: the good example is reported")));
        faults.extend(
            section(&page, "When it stays quiet")
                .is_empty()
                .then(|| format!("{id}: it does not say when it stays quiet")),
        );
    }
    assert!(list.lines().count() > 30 && faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_rule_reference_is_the_pages() {
    let written =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md")).unwrap();
    assert!(written == explain(&["--all"]), "run `presync explain --all > docs/rules.md`");
}
