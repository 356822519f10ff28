//! The shape that docs/architecture.md promises: layers, no circles, and rules that do no I/O.

mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sources::Sources;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn presync() -> Sources {
    let sources = Sources::read(&Path::new(ROOT).join("src"));
    assert!(sources.uses().contains_key(&("cli/review.rs", "review/mod.rs")));
    sources
}

/// The first column of the table of layers, from the top.
fn documented_layers() -> Vec<String> {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    rows.map_while(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

/// Each use from which a chain of others leads back.
fn circles(sources: &Sources) -> Vec<String> {
    let uses = sources.uses();
    let mut used_by = BTreeMap::<_, Vec<_>>::new();
    for &(user, used) in uses.keys() {
        used_by.entry(user).or_default().push(used);
    }
    let leads = |from, to| {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(file) = next.pop() {
            next.extend(used_by.get(file).into_iter().flatten().filter(|used| seen.insert(**used)));
        }
        seen.contains(to)
    };
    let in_circles = uses.iter().filter(|((user, used), _)| leads(*used, *user));
    in_circles.map(|((user, used), names)| format!("{user} uses {used}: {names:?}")).collect()
}

/// A file beside `lib.rs` that the table does not list is a helper, which stands above every layer.
fn breaches(sources: &Sources, layers: &[String]) -> Vec<String> {
    let depth = |path: &str| {
        let top = path.split(['/', '.']).next().unwrap();
        let depth = layers.iter().position(|layer| layer == top);
        assert!(depth.is_some() || !path.contains('/'), "the table of layers lacks `{top}`");
        depth
    };
    let uses = sources.uses().into_keys();
    uses.filter(|(user, used)| *user != "lib.rs" && depth(user) < depth(used))
        .map(|(user, used)| format!("{user} uses {used}"))
        .collect()
}

fn impure_rules(sources: &Sources) -> Vec<String> {
    let forbidden: [&[&str]; 5] =
        [&["Tree"], &["Render"], &[".", "tree"], &[".", "render"], &["crate", "::", "render"]];
    let rules = sources.files().filter(|file| file.path.starts_with("rules/"));
    rules
        .flat_map(|file| forbidden.map(|words| (file, words)))
        .filter(|(file, words)| file.tokens.windows(words.len()).any(|tokens| tokens == *words))
        .map(|(file, words)| format!("{} has {}", file.path, words.concat()))
        .collect()
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    assert_none(&circles(&presync()));
}

#[test]
fn a_layer_uses_only_those_above_it() {
    assert_none(&breaches(&presync(), &documented_layers()));
}

#[test]
fn rules_see_neither_trees_nor_renders() {
    assert_none(&impure_rules(&presync()));
}

#[test]
fn each_kind_of_fault_is_found_in_a_made_up_crate() {
    let sources = Sources::of([
        ("lib.rs", "mod git; mod rules;"),
        ("git/mod.rs", "mod diff; mod tree; pub use diff::Diff; pub use self::tree::{Tree, read};"),
        ("git/diff.rs", "use super::{Tree as Side}; pub struct Diff;"),
        ("git/tree.rs", "pub struct Tree; pub fn read() { crate::git::Diff::new(); }"),
        ("git/path.rs", "use crate::rules; fn f() { rules::all(); }"),
        ("rules/mod.rs", "pub fn all() { change.tree.read(); }"),
        ("rules/quiet.rs", "// A Tree.\nfn f<'a>() { ('\"', \"\\\" Render\", r#\"\".tree\"#); }"),
    ]);
    assert_eq!(
        circles(&sources),
        [r#"git/diff.rs uses git/tree.rs: {"Tree"}"#, r#"git/tree.rs uses git/diff.rs: {"Diff"}"#]
    );
    let layers = ["git".to_owned(), "rules".to_owned()];
    assert_eq!(breaches(&sources, &layers), ["git/path.rs uses rules/mod.rs"]);
    assert_eq!(impure_rules(&sources), ["rules/mod.rs has .tree"]);
}
