//! What a program can rely on, as one line for each item, found by asking the binary.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use super::{read, sample};
use crate::repo::{Repo, Review};
use crate::service::fixtures::{binary, gitops, succeeds};
use crate::service::process::{Server, http};
use crate::service::standin::GitHub;

const LIST: &str = "interface.txt";
/// A server cannot be asked for its routes, so these are tried.
const ROUTES: [&str; 9] = [
    "POST /webhook",
    "GET /healthz",
    "GET /readyz",
    "GET /metrics",
    "GET /setup",
    "GET /setup/confirm",
    "GET /setup/done",
    "PUT /schemas",
    "GET /reports/token",
];

pub fn record(binary: &Path, release: &Path) {
    let lines: String = items(binary, release).into_iter().map(|item| item + "\n").collect();
    std::fs::write(release.join(LIST), lines).unwrap();
}

pub fn hold(release: &Path) {
    let (released, present) = (read(release, LIST), items(binary(), release));
    let lost: Vec<_> = released.lines().filter(|item| !present.contains(*item)).collect();
    assert!(!released.is_empty() && lost.is_empty(), "{lost:#?}");
}

fn items(binary: &Path, release: &Path) -> BTreeSet<String> {
    let repo = sample::change(release);
    let mut items = BTreeSet::new();
    command_line(binary, &repo, &[], &mut items);
    let rules = succeeds(repo.command_of(binary).arg("explain").output());
    items.extend(captured(r"(?m)^(\S+)", &rules).map(|rule| format!("rule {rule}")));
    for line in [
        "review --base main --format json",
        "review --base main --format sarif",
        "check --format json",
        "apps --format json --manifests",
    ] {
        let output =
            repo.command_of(binary).args(line.split(' ')).arg("--offline").output().unwrap();
        items.insert(format!("exit {line}: {}", output.status.code().unwrap()));
        fields(&format!("field {line}: "), &Review::from(output).0, &mut items);
    }
    let refused = repo.command_of(binary).args(["review", "--base", "none"]).output().unwrap();
    items.insert(format!("exit review --base none: {}", refused.status.code().unwrap()));
    service(binary, &mut items);
    items
}

fn captured(pattern: &str, text: &str) -> impl Iterator<Item = String> + use<> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect::<Vec<_>>().into_iter()
}

fn command_line(binary: &Path, repo: &Repo, words: &[&str], items: &mut BTreeSet<String>) {
    let help = succeeds(repo.command_of(binary).args(words).arg("-h").output());
    let command = [&["presync"], words].concat().join(" ");
    let (about, options) = help.split_once("\nOptions:").unwrap();
    for option in Regex::new(r"\n  (?:-\w, | {4})--").unwrap().split(options).skip(1) {
        let flag = format!("flag {command} --{}", option.split_whitespace().next().unwrap());
        items.extend(captured(r"\[env: (\w+)", option).map(|name| format!("{flag} ${name}")));
        for values in captured(r"\[possible values: ([^\]]+)", option) {
            items.extend(values.split(", ").map(|value| format!("{flag} {value}")));
        }
        items.insert(flag);
    }
    let listed = about.split_once("\nCommands:").map_or("", |(_, listed)| listed);
    for name in captured(r"(?m)^  ([a-z-]+) ", listed).filter(|name| name != "help") {
        command_line(binary, repo, &[words, &[&name]].concat(), items);
    }
}

fn fields(path: &str, value: &Value, items: &mut BTreeSet<String>) {
    // What lies below these is the repository's, not presync's.
    let is_foreign = [".manifests[]", ".declaration"].iter().any(|end| path.ends_with(end));
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(list) => {
            list.iter().for_each(|item| fields(&format!("{path}[]"), item, items));
            "list"
        }
        Value::Object(map) => {
            let own = map.iter().filter(|_| !is_foreign);
            own.for_each(|(key, item)| fields(&format!("{path}.{key}"), item, items));
            "object"
        }
    };
    items.insert(format!("{path} {kind}"));
}

fn service(binary: &Path, items: &mut BTreeSet<String>) {
    let github = GitHub::start();
    let server = Server::new(binary, &github).with_app(&github).start(&github);
    let answer = |route: &str| {
        let (method, path) = route.split_once(' ').unwrap();
        let request = http().request(method.parse().unwrap(), format!("{}{path}", server.url));
        let response = request.send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    };
    let unrouted = answer("GET /none");
    for route in ROUTES {
        let answered = answer(route);
        items.extend((answered != unrouted).then(|| format!("route {route} {}", answered.0)));
    }
    let repo = gitops(&github);
    repo.comment(repo.propose(&[("README.md", Some("text"))]), "visitor", "/presync help");
    server.settle();
    let help = repo.pull(1).said().concat();
    items.extend(captured(r"`(/presync \w+)", &help).map(|name| format!("slash-command {name}")));
    let metrics = server.get("/metrics").1;
    items.extend(captured(r"# TYPE (.+)", &metrics).map(|name| format!("metric {name}")));
}
