use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::replaced::{self, Replaced};
use super::spellings::{self, Spelt, is_distinctive};
use crate::budget::steps_for;
use crate::git::path;

use crate::model::workload::Workload;
use crate::prose::Document;
use crate::prose::passages::{self, is_doc};
use crate::prose::statements::Statement;
use crate::prose::wording::{environments, is_past, names, pattern, quote};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("docs/stale-value", include_str!("stale_value.md"), check);

/// Words, just before a value, that make it a bound, an example or a point in time.
static NOT_THE_VALUE: LazyLock<Regex> = pattern!(
    r"\b(from|than|e\.g\.|for example|such as|like|default(s to| is)?|upstream)\b[^,;|]{0,24}$|[<>≥≤]=?\s*`?$"
);
static SUPPOSITION: LazyLock<Regex> =
    pattern!(r"\b(if|suppose|assume|imagine)\b[^,;|]{0,40}$|\b(needs?|requires?) at least $");
/// Words that do so for a version, and are harmless before an amount.
static NOT_THE_VERSION: LazyLock<Regex> = pattern!(
    r"\b(since|before|after|until|least|as of|requires?|needs?|(fixed|added|introduced|removed|changed|broken|landed|tested|verified|shipped|available) (in|on|with|against))\b[^,;|]{0,24}$"
);
static OPEN_ENDED: LazyLock<Regex> = pattern!(
    r"^\S*(\+|\s+(or|and) (later|newer|above|higher|earlier|older|up)\b|\s+(added|adds|introduced|removed|fixed|fixes|changed|dropped|broke)\b|\s*(->|→))"
);

fn check(change: &Change) -> Vec<Finding> {
    let Some(first) = change.files.first().filter(|_| !change.diff.files.is_empty()) else {
        return Vec::new();
    };
    let (replaced, passed) = replaced::by(change);
    let unjudged = passed.map(|bound| Finding::unjudged(Place::line(first, 1), bound));
    if replaced.is_empty() {
        return Vec::from_iter(unjudged);
    }
    let values: Vec<_> = replaced.into_iter().map(Spelt::of).collect();
    let in_file = |file: &str| {
        let Some(document) = change.texts.prose(file) else { return Vec::new() };
        let present: Vec<_> =
            values.iter().filter(|value| value.may_be_in(document.lower())).collect();
        if present.is_empty() { Vec::new() } else { stale_in(change, file, &document, &present) }
    };
    readers(change).into_par_iter().flat_map_iter(in_file).chain(unjudged).collect()
}

/// The changed files' comments, the docs above them, and the docs that belong to no application.
fn readers<'a>(change: &Change<'a>) -> Vec<&'a str> {
    let above: HashSet<_> = change.files.iter().flat_map(|file| path::ancestors(file)).collect();
    let others = change
        .after
        .applications()
        .iter()
        .filter(|application| !change.scope.contains(&application.key))
        .flat_map(|application| application.recipe.folders());
    let others: HashSet<_> = others.filter(|folder| !above.contains(&folder.as_str())).collect();
    let docs = change.after.files().into_iter().filter(|file| {
        is_doc(file) && !path::ancestors(file).any(|folder| others.contains(folder))
    });
    docs.chain(change.files.iter().map(String::as_str).filter(|file| path::is_yaml(file))).collect()
}

fn stale_in(change: &Change, file: &str, document: &Document, values: &[&Spelt]) -> Vec<Finding> {
    let edits = change.lines_of(file);
    let earlier = LazyCell::new(|| {
        change.texts.changed(file).and_then(|text| text.before).unwrap_or_default()
    });
    // To tell whose value it is, a statement's setting is searched for every name.
    let names = LazyCell::new(|| change.after.applications().len() + change.resources().count());
    let budget = passages::budget();
    let mut told = HashSet::new();
    let mut findings = Vec::new();
    for statement in document
        .statements()
        .iter()
        .filter(|statement| statement.is_code || !is_past(&statement.text))
    {
        let lower = statement.text.to_ascii_lowercase();
        let size = steps_for(lower.len());
        let _ = budget.spend(values.len() * size / 4);
        for spelt in values.iter().filter(|spelt| spelt.may_be_in(&lower)) {
            let value = &spelt.replaced;
            if told.contains(value.old.trim_start_matches('v')) || budget.spend(4 * size).is_err() {
                continue;
            }
            let Some(at) = spellings::stated_in(statement, spelt) else {
                continue;
            };
            let setting = statement.contexts().map(str::len);
            let _ =
                budget.spend(20 + *names * steps_for(setting.sum()) / 16 + earlier.len() / 1024);
            let line = statement.line_at(at);
            // What the author has just written is meant. A comment at the end of a changed line is not new for that.
            let is_just_written = edits.is_new(line) && !earlier.contains(&statement.text);
            if !is_just_written
                && !is_bound_or_example(statement, at, value)
                && !is_said_of_a_neighbour(change, statement, at, value)
                && !spells_another_path(statement, value)
                && speaks_of(change, file, line, statement, value)
                && holds_where_it_says(file, statement, value)
                && told.insert(value.old.trim_start_matches('v'))
            {
                findings.push(finding(file, line, statement, value));
            }
        }
        if let Err(bound) = budget.check() {
            findings.push(Finding::unjudged(Place::line(file, statement.line_at(0)), bound));
            break;
        }
    }
    findings
}

fn is_bound_or_example(statement: &Statement, at: usize, value: &Replaced) -> bool {
    let (before, rest) = statement.text.split_at(at);
    let is_a_milestone = is_distinctive(&value.old) && NOT_THE_VERSION.is_match(before);
    let is_supposed = !statement.is_code && SUPPOSITION.is_match(before);
    is_a_milestone || is_supposed || NOT_THE_VALUE.is_match(before) || OPEN_ENDED.is_match(rest)
}

/// A values table gives each key's whole path, and `a.limit` says nothing of `b.limit`.
fn spells_another_path(statement: &Statement, value: &Replaced) -> bool {
    let (own, ending) = (format!(".{}", value.field), format!(".{}", value.key));
    let words =
        statement.text.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    let mut paths = words.filter(|word| word.ends_with(&ending)).peekable();
    value.line.is_some()
        && paths.peek().is_some()
        && paths.all(|path| !own.ends_with(&format!(".{}", path.trim_start_matches('.'))))
}

/// In "Unlike `web`, `api` runs 3 replicas" the clause that holds the value says whose it is.
fn is_said_of_a_neighbour(
    change: &Change,
    statement: &Statement,
    at: usize,
    value: &Replaced,
) -> bool {
    let (before, rest) = statement.text.split_at(at);
    let start = before.rsplit([',', ';']).next().unwrap_or_default();
    let clause = format!("{start}{}", rest.split([',', ';']).next().unwrap_or_default());
    let is_one_of_several = clause.len() < statement.text.len() && statement.columns.is_none();
    let mut workloads = change.resources().filter_map(Workload::of);
    is_one_of_several
        && !value.names.iter().any(|name| names(&clause, name))
        && workloads.any(|workload| names(start, workload.placed.lasting_name()))
}

/// Whether the statement is about the owner of the value: by name, by heading, or by where it stands.
fn speaks_of(
    change: &Change,
    file: &str,
    line: usize,
    statement: &Statement,
    value: &Replaced,
) -> bool {
    let is_distinctive = is_distinctive(&value.old);
    if value.still_has_it
        && (is_distinctive || !statement.text.to_lowercase().contains(&value.key.to_lowercase()))
    {
        return false;
    }
    if !is_doc(file) {
        // A comment that tells what happened stays true.
        let words = statement.text.split_whitespace();
        let is_story = words.filter(|word| word.len() > 4 && word.ends_with("ed")).count() >= 2;
        let is_adjacent = |own: usize| (line..=line + 4).contains(&own);
        return value.files == [file]
            && value.line.is_some_and(|own| {
                is_adjacent(own) || is_distinctive && !value.old.contains(' ') && !is_story
            });
    }
    let has_name = |text: &str| value.names.iter().any(|name| names(text, name));

    if has_name(&statement.text) {
        return true;
    }
    let workloads = change.resources().filter_map(Workload::of);
    let workloads = workloads.map(|workload| workload.placed.resource.lasting_name());
    let own = value.application.as_ref().map(|application| application.name.as_str());
    let applications = change.after.applications().iter().map(|other| other.name.as_str());
    let others: Vec<_> = applications
        .filter(|name| Some(*name) != own)
        .chain(workloads.filter(|name| !value.names.contains(*name)))
        .filter(|name| name.len() > 3)
        .collect();
    let has_other = |text: &str| {
        let lower = text.to_lowercase();
        others.iter().any(|name| lower.contains(name) && names(text, name))
    };
    if has_other(&statement.text) && !is_distinctive {
        return false;
    }
    let context = statement.contexts();
    let nearest =
        context.map(|text| (has_name(text), has_other(text))).find(|(own, other)| *own || *other);
    let folder = path::parent(file);
    let is_near = |source: &String| {
        path::within(source, folder).is_some_and(|below| below.matches('/').count() <= 2)
    };
    let is_beside =
        !value.names.is_empty() && !folder.is_empty() && value.files.iter().any(is_near);
    match nearest {
        Some((own, other)) if !is_distinctive => own && !other,
        Some((true, _)) => true,

        _ => is_beside && is_one_application(change, folder),
    }
}

/// Whether the folder is one application's, with its overlays, and not a shelf of many.
fn is_one_application(change: &Change, folder: &str) -> bool {
    let inside = change.after.applications().iter().filter(|application| {
        application.recipe.folders().iter().any(|own| path::within(own, folder).is_some())
    });
    let names: HashSet<_> = inside
        .flat_map(|application| change.after.resources_of(application))
        .filter_map(Workload::of)
        .map(|workload| workload.placed.resource.origin.file.as_ref())
        .collect();
    names.len() <= 4
}

/// A statement about one environment is not touched by a change to another, nor a general one by a change to some.
fn holds_where_it_says(file: &str, statement: &Statement, value: &Replaced) -> bool {
    let contexts = [statement.text.as_str(), statement.columns.as_deref().unwrap_or_default()]
        .into_iter()
        .chain(statement.headings.iter().rev().map(String::as_str))
        .chain([file]);
    let said = contexts.map(environments).find(|said| !said.is_empty()).unwrap_or_default();
    let is_named = |settings: &[String]| {
        settings.iter().flat_map(|setting| environments(setting)).any(|own| said.contains(&own))
    };
    let has_environment = value.changed_in.iter().any(|setting| !environments(setting).is_empty());
    match said.is_empty() || !has_environment {
        true => value.kept_in.is_empty() && !(value.is_an_override && is_doc(file)),
        false => is_named(&value.changed_in) && !is_named(&value.kept_in),
    }
}

fn finding(file: &str, line: usize, statement: &Statement, value: &Replaced) -> Finding {
    let Replaced { old, new, key, owner, .. } = value;
    let source = match (value.files.as_slice(), value.line) {
        ([_], Some(own)) => format!(" on line {own}"),
        ([source], None) => format!(" (`{source}`)"),
        _ => String::new(),
    };
    let message = format!(
        "This will be out of date: it says {}, and the change takes `{key}` of {owner}{source} from `{old}` to `{new}`. Update it too.",
        quote(&statement.text)
    );
    let mut finding =
        Finding::warning(Outcome::Misleads, Place::line(file, line), message).about(old);
    finding.applications.extend(value.application.clone());
    match statement.text.matches(old.as_str()).count() {
        1 => finding.unsafe_fix([Edit::Text {
            path: file.into(),
            line,
            old: old.clone(),
            new: new.clone(),
        }]),
        _ => finding,
    }
}
