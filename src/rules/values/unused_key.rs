use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::experiment::{self, Batch};
use super::suggestion::Guide;
use super::written::{Files, keys_where};
use crate::manifest::{FieldPath, Value};
use crate::model::{ChartKeys, KeyUse, Release, ValuesFile, WrittenKey};
use crate::rules::{Change, Finding, Outcome, Place, Probe, Rule};

pub const RULE: Rule = Rule::probing("values/unused-key", include_str!("unused_key.md"), probe);

/// A release, the changed files that may give it values, and what its chart reads.
struct Subject<'a> {
    release: Release<'a>,
    files: Vec<Arc<ValuesFile>>,
    /// `None` if the chart is out of sight.
    keys: Option<Arc<ChartKeys>>,
}

/// A written key that no chart's text reads.
struct Suspect {
    file: Arc<ValuesFile>,
    written: WrittenKey,
    line: usize,
    /// The subjects that get it, and as which key.
    getters: Vec<(usize, FieldPath)>,
}

fn probe<'a>(change: &'a Change) -> Vec<Probe<'a>> {
    if change.is_no_change() {
        return Vec::new();
    }
    let in_scope: HashSet<_> = change.files.iter().map(String::as_str).collect();
    let mut files = Files::of(change.after);
    let releases = change.applications().flat_map(|own| change.after.releases_of(own));
    let (releases, files): (Vec<_>, Vec<_>) = releases
        .map(|release| (files.behind(&release, |file| in_scope.contains(file)), release))
        .filter(|(files, release)| files.iter().any(|file| file.gives_values_to(release)))
        .map(|(files, release)| (release, files))
        .unzip();
    vec![Probe::reading(releases.clone(), move |keys| {
        let all = releases.into_iter().zip(files).zip(keys);
        let subjects: Vec<_> =
            all.map(|((release, files), keys)| Subject { release, files, keys }).collect();
        tried(suspects(change, &subjects), subjects)
    })]
}

fn suspects(change: &Change, subjects: &[Subject]) -> Vec<Suspect> {
    let mut found = BTreeMap::new();
    for (index, Subject { release, files, keys }) in subjects.iter().enumerate() {
        let Some(keys) = keys else { continue };
        let unread = keys_where(&release.values, &|key, value| is_suspect(keys, key, value));
        let earlier = release.counterpart(change.before).filter(|_| !unread.is_empty());
        let is_old = |key: &FieldPath| {
            earlier.as_ref().is_some_and(|old| key.get(&old.values) == key.get(&release.values))
        };
        for (key, file) in unread
            .iter()
            .filter(|key| !is_old(key))
            .flat_map(|key| files.iter().map(move |file| (key, file)))
        {
            for written in file.find(release, key).into_iter().filter(|own| !own.is_shared) {
                let edits = change.lines_of(&file.name);
                let is_new = |line: &usize| change.is_audit() || edits.is_new(*line);
                let Some(line) = written.lines.clone().find(is_new) else { continue };
                let suspect = || Suspect {
                    file: file.clone(),
                    written: written.clone(),
                    line,
                    getters: Vec::new(),
                };
                let place = (&file.name, line, written.column, written.lines.clone().next());
                found.entry(place).or_insert_with(suspect).getters.push((index, key.clone()));
            }
        }
    }
    found.into_values().filter(|suspect| !may_serve_another(suspect, subjects)).collect()
}

fn is_suspect(keys: &ChartKeys, key: &FieldPath, value: &Value) -> bool {
    let name = key.last_key().unwrap_or_default();
    // Null takes a key away, and these prefixes mark what is meant for other readers.
    if value.is_null()
        || name.starts_with(['_', '.', '$'])
        || name.starts_with("x-")
        || keys.declares(key)
    {
        return false;
    }
    match keys.use_of(key) {
        KeyUse::Named => false,
        KeyUse::Unread => true,
        KeyUse::Covered => !keys.spells(name) && misspells_a_neighbour(keys, key, name),
    }
}

/// Where any key may be read, one slip of the keyboard from a known one is still worth a trial.
fn misspells_a_neighbour(keys: &ChartKeys, key: &FieldPath, name: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|own: char| !own.is_alphanumeric(), "");
    let is_slip = |known: &str| strsim::osa_distance(&letters(name), &letters(known)) <= 1;
    (4..100).contains(&name.len())
        && !name.contains(|own: char| own.is_ascii_digit())
        && keys.below(&key.parent().unwrap_or_default()).into_iter().any(is_slip)
}

/// One file may go to several charts, and one that reads the key is enough.
fn may_serve_another(suspect: &Suspect, subjects: &[Subject]) -> bool {
    let getters: HashSet<_> = suspect.getters.iter().map(|(index, _)| *index).collect();
    let lineages = getters
        .iter()
        .map(|index| &subjects[*index].release)
        .flat_map(|release| release.snapshot.lineage(release.application).into_iter().skip(1));
    let ancestors: HashSet<_> = lineages.map(|application| &application.key).collect();
    let others = subjects.iter().enumerate().filter(|(index, other)| {
        !getters.contains(index) && other.files.iter().any(|own| own.name == suspect.file.name)
    });
    others.map(|(_, other)| other).any(|other| {
        let passes_it_on = ancestors.contains(&other.release.application.key);
        let may_read = |key: &FieldPath| match other.keys.as_ref().map(|keys| keys.use_of(key)) {
            Some(KeyUse::Unread) => false,
            Some(KeyUse::Covered) => !passes_it_on,
            Some(KeyUse::Named) | None => true,
        };
        suspect.file.keys_at(&other.release, &suspect.written).into_iter().any(may_read)
    })
}

/// A key is tried once for each chart, however many releases get it.
fn tried<'a>(suspects: Vec<Suspect>, subjects: Vec<Subject<'a>>) -> Probe<'a> {
    let chart = |subjects: &[Subject], index: usize| subjects[index].release.chart_identity();
    let mut trials = BTreeMap::new();
    for (index, key) in suspects.iter().flat_map(|suspect| &suspect.getters) {
        trials.entry((chart(&subjects, *index), key.clone())).or_insert(*index);
    }
    let mut batches = BTreeMap::new();
    for ((_, key), index) in &trials {
        let batch = || Batch { release: subjects[*index].release.clone(), keys: Vec::new() };
        batches.entry(*index).or_insert_with(batch).keys.push(key.clone());
    }
    experiment::idle(batches.into_values().collect(), move |idle| {
        let is_idle = |(index, key): &(usize, FieldPath)| {
            let tried = trials.get(&(chart(&subjects, *index), key.clone()));
            tried.is_some_and(|tried| {
                let is_it = |batch: &&Batch| {
                    std::ptr::eq(batch.release.helm, subjects[*tried].release.helm)
                };
                idle.iter().filter(is_it).any(|batch| batch.keys.contains(key))
            })
        };
        let mut guides = HashMap::new();
        let proved = suspects.iter().filter(|suspect| suspect.getters.iter().all(is_idle));
        Probe::Done(proved.filter_map(|suspect| finding(suspect, &subjects, &mut guides)).collect())
    })
}

fn finding<'a>(
    suspect: &Suspect,
    subjects: &'a [Subject],
    guides: &mut HashMap<usize, Guide<'a>>,
) -> Option<Finding> {
    let Suspect { file, written, line, getters } = suspect;
    let (index, key) = getters.first()?;
    let (release, keys) = (&subjects[*index].release, subjects[*index].keys.as_ref()?);
    let guide = guides.entry(*index).or_insert_with(|| Guide::new(keys, None));
    let meant = guide.instead_of(key, key.get(&release.values)?, written.follows.as_deref());
    let advice = match &meant {
        Some(meant) if meant.is_beside(key) => {
            format!("It reads {}: use that name.", meant.named())
        }
        Some(meant) => format!("It reads {}: move the value there.", meant.named()),
        None => "Look in the chart's values for the key that you mean, or remove this one.".into(),
    };
    let message = format!(
        "`{key}` will do nothing: no template of {} reads it, and the render is the same without it. {advice}",
        release.title()
    );
    let finding = Finding::warning(Outcome::NoEffect, Place::line(&file.name, *line), message)
        .about(key.identity(&release.values));
    let finding = getters.iter().fold(finding, |finding, (index, _)| {
        finding.concerning(subjects[*index].release.application)
    });
    Some(match meant {
        Some(meant) => meant.mending(finding, key, &file.name, written),
        None => finding,
    })
}
