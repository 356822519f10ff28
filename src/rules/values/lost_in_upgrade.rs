use super::effects::{self, Effect};
use super::experiment::{self, Batch, another, varied};
use super::suggestion::Guide;
use super::written::{Files, keys_where};
use crate::manifest::{FieldPath, Value};
use crate::model::{ChartKeys, KeyUse, Release};
use crate::rules::{Change, Finding, Outcome, Place, Probe, Rule};

pub const RULE: Rule =
    Rule::probing("values/lost-in-upgrade", include_str!("lost_in_upgrade.md"), probe)
        .superseding(&["values/unused-key"]);

/// Each costs a render of the old chart.
const VALUES_PER_KEY: usize = 4;
const KEYS_PER_RELEASE: usize = 50;

fn probe<'a>(change: &'a Change) -> Vec<Probe<'a>> {
    let releases = change.applications().flat_map(|own| change.after.releases_of(own));
    let pairs = releases.filter_map(|new| Some((new.counterpart(change.before)?, new)));
    pairs
        .filter(|(old, new)| new.may_differ_from(old))
        .map(|(old, new)| upgrade(old, new))
        .collect()
}

fn upgrade<'a>(old: Release<'a>, new: Release<'a>) -> Probe<'a> {
    Probe::reading(vec![old.clone(), new.clone()], move |charts| {
        let [Some(before), Some(after)] = charts.as_slice() else { return Probe::Done(Vec::new()) };
        let (before, after) = (before.clone(), after.clone());
        let is_given =
            |key: &FieldPath| key.get(&old.values).is_some() && !new.has_by_default(key, &after);
        let mut keys =
            keys_where(&new.values, &|key, _| is_dropped(key, &before, &after) && is_given(key));
        keys.truncate(KEYS_PER_RELEASE);
        let batch = (!keys.is_empty()).then(|| Batch { release: new.clone(), keys });
        experiment::idle(Vec::from_iter(batch), move |idle| {
            let keys = idle.into_iter().flat_map(|batch| batch.keys).collect();
            with_old_effects(old, new.clone(), keys, move |lost| {
                let (guide, mut files) =
                    (Guide::new(&after, Some(&before)), Files::of(new.snapshot));
                lost.into_iter()
                    .filter_map(|lost| finding(&new, &lost, &guide, &mut files))
                    .collect()
            })
        })
    })
}

fn is_dropped(key: &FieldPath, before: &ChartKeys, after: &ChartKeys) -> bool {
    match (before.use_of(key), after.use_of(key)) {
        (KeyUse::Unread, _) | (_, KeyUse::Named) => false,
        (_, KeyUse::Unread) => true,
        (old, KeyUse::Covered) => {
            (old == KeyUse::Named || before.declares(key)) && !after.declares(key)
        }
    }
}

struct Lost {
    key: FieldPath,
    /// What it used to do.
    effect: String,
}

/// Varies each value in the old chart, to see what it did there.
fn with_old_effects<'a>(
    old: Release<'a>,
    new: Release<'a>,
    keys: Vec<FieldPath>,
    judge: impl FnOnce(Vec<Lost>) -> Vec<Finding> + Send + 'a,
) -> Probe<'a> {
    if keys.is_empty() {
        return Probe::Done(Vec::new());
    }
    let values_of = |key: &FieldPath| -> Vec<_> {
        let leaves = key.get(&old.values).map(FieldPath::leaves).unwrap_or_default();
        let paths =
            leaves.into_iter().map(|(below, _)| FieldPath([key.0.clone(), below.0].concat()));
        paths.take(VALUES_PER_KEY).map(|path| (key.clone(), path)).collect()
    };
    let values: Vec<_> = keys.iter().flat_map(values_of).collect();
    let trials = values.iter().map(|(_, path)| varied(&old, std::slice::from_ref(path), another));
    // A chart may refuse another value, and take none.
    let removals = keys.iter().map(|key| varied(&old, std::slice::from_ref(key), |_| Value::Null));
    let variations =
        [old.with(&[]), new.with(&[])].into_iter().chain(trials).chain(removals).collect();
    Probe::varying(variations, move |renders| {
        let [Some(before), Some(after), rest @ ..] = renders.as_slice() else {
            return Probe::Done(Vec::new());
        };
        let (trials, removals) = rest.split_at(values.len().min(rest.len()));
        let lost = keys.into_iter().zip(removals).filter_map(|(key, removal)| {
            let own = values.iter().zip(trials).filter(|((own, _), _)| *own == key);
            let effect = own.into_iter().find_map(|((_, path), trial)| {
                let varied = trial.as_ref().or(removal.as_ref())?;
                let effects = effects::between(before, varied, path.get(&old.values)?);
                let (kept, lost): (Vec<_>, Vec<_>) =
                    effects.iter().partition(|own| own.holds_in(after));
                lost.first().filter(|_| lost.len() > kept.len()).map(|own| Effect::told(own))
            })?;
            Some(Lost { key, effect })
        });
        Probe::Done(judge(lost.collect()))
    })
}

fn finding(release: &Release, lost: &Lost, guide: &Guide, files: &mut Files) -> Option<Finding> {
    let Lost { key, effect } = lost;
    let meant = guide.instead_of(key, key.get(&release.values)?, None);
    let advice = match &meant {
        // The author has set the new key already, and left the old one behind.
        Some(meant)
            if guide.is_set(&meant.key, release) && !key.get(&release.values)?.is_object() =>
        {
            return None;
        }
        Some(meant) => format!("The new chart seems to want it at {}.", meant.named()),
        None => "The new chart has no key like it: see its upgrade notes.".into(),
    };
    let message = format!(
        "`{key}` will stop working: {} no longer reads it, and it used to {effect}. {advice}",
        release.title()
    );
    let files = files.behind(release, |_| true);
    let written = files.iter().find_map(|file| Some((file, *file.find(release, key).first()?)));
    let place = match written {
        Some((file, written)) => Place::line(&file.name, *written.lines.start()),
        None => release.snapshot.declaration_of(release.application)?.place(FieldPath::of("spec")),
    };
    let finding = Finding::warning(Outcome::NoEffect, place, message)
        .about(key.identity(&release.values))
        .concerning(release.application);
    Some(match meant.zip(written) {
        Some((meant, (file, written))) => meant.mending(finding, key, &file.name, written),
        None => finding,
    })
}
