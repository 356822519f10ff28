//! What ten times as much of one thing costs.

use crate::generate::{Files, SET, repository};
use crate::subject::Subject;
use crate::table::{median, slower};

/// Gives the files of a size, before the change or after it.
type Make = fn(usize, bool) -> Files;

const KINDS: [(&str, usize, Make); 5] = [
    ("resources in one application", 500, |size, is_after| {
        one("all.yaml", maps(size, &format!("data: {{new: '{is_after}'}}")))
    }),
    ("findings", 100, |size, is_after| {
        one("all.yaml", maps(size, if is_after { "data: {port: 80}" } else { "data: {}" }))
    }),
    ("Helm values", 500, values),
    ("docs", 200, docs),
    ("folders", 400, |size, is_after| {
        let file = |index| {
            (format!("apps/app-{index}/all.yaml"), maps(1, &format!("data: {{new: '{is_after}'}}")))
        };
        (0..size).map(file).collect()
    }),
];

pub fn rows() {
    for (what, size, make) in KINDS {
        let [small, large] = [size, size * 10].map(|size| {
            let base = [make(size, false), vec![("argocd/all.yaml".into(), SET.into())]].concat();
            let repo = repository(base, [("head".to_owned(), make(size, true))]);
            median((0..3).map(|_| {
                let run = Subject::new(repo.path()).review("main", "head");
                assert!(run.affected > 0);
                run.seconds
            }))
        });
        slower(&format!("Ten times {size} {what}, cold"), large, small, 15.0);
    }
}

fn one(name: &str, text: String) -> Files {
    vec![(format!("apps/web/{name}"), text)]
}

fn maps(count: usize, rest: &str) -> String {
    let map = |index| {
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: map-{index}}}\n{rest}\n")
    };
    (0..count).map(map).collect()
}

fn values(size: usize, is_after: bool) -> Files {
    let lines: String =
        (0..size).map(|index| format!("  key{index}: {is_after}-{index}\n")).collect();
    [
        one("Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n".into()),
        one("templates/map.yaml", maps(1, "data: {{ toJson .Values.data }}")),
        one("values.yaml", format!("data:\n{lines}")),
    ]
    .concat()
}

fn docs(size: usize, is_after: bool) -> Files {
    let page = |index| {
        let lines = (0..10).map(|line| format!("`job-{index}-{line}` is private.\n"));
        (format!("docs/{is_after}-{index}.md"), lines.collect())
    };
    let manifest = one("all.yaml", maps(1, &format!("data: {{mode: mode-{is_after}}}")));
    (0..size).map(page).chain(manifest).collect()
}
