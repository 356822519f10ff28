//! What a build could print: the objects of its files, as far as its kustomizations could rename them.

use super::effects::{Aimed, Effect, Effects};
use super::foresight::Foresight;
use super::gather::Gathering;
use super::written::{Role, Written};
use crate::manifest::{ResourceId, Value, ValueExt};
use crate::render::{CRD, Choices, Outline, helm};

/// Each effect is tried on each kind. Past this a build, which has its own limits, is the cheaper way.
const MOST_KINDS: usize = 256;

pub(super) fn of(gathering: &Gathering, foresight: &Foresight) -> Option<Outline> {
    let (files, kustomizations) = (&gathering.files.files, &gathering.kustomizations);
    let mut outline =
        Outline::of(Vec::from_iter(foresight.written.iter().flat_map(identities)).iter());
    (outline.shapes.len() <= MOST_KINDS).then_some(())?;
    if !gathering.charts.by_folder.is_empty() {
        let entries =
            Value::from_iter(kustomizations.values().map(|own| own["helmCharts"].clone()));
        let entries = entries.to_string();
        let others = files.iter().filter(|(file, _)| !gathering.resources.contains(*file));
        let charts = gathering.charts.by_folder.values().flat_map(|chart| chart.files());
        let all = others.chain(charts).map(|(file, content)| (file.as_str(), content.as_slice()));
        let mut inflated = helm::outline::of(all.chain([("", entries.as_bytes())]))?;
        let namespaces = kustomizations.values().filter_map(|own| own.text_at("namespace"));
        for namespace in namespaces.chain(["default".into()]) {
            inflated.shapes.iter_mut().for_each(|shape| shape.namespaces.add(&namespace));
        }
        outline.merge(inflated);
    }
    allow_for(&mut outline, &foresight.effects);
    kustomizations.values().for_each(|own| add_affixes(&mut outline, own));
    Some(outline)
}

/// The outline with the fields of one more kustomization, which names no file.
pub fn after(mut outline: Outline, kustomization: &Value) -> Option<Outline> {
    allow_for(&mut outline, &Effects::of_last(kustomization)?);
    add_affixes(&mut outline, kustomization);
    Some(outline)
}

/// As it is written, and as the outermost `namespace` above it leaves it.
fn identities(written: &Written) -> impl Iterator<Item = ResourceId> {
    let (id, moved) = (&written.sketch.id, written.moved());
    // A kind without namespaces keeps what is written.
    let may_stay = moved.is_none() || !id.namespace.is_empty() || id.kind == "Namespace";
    let hash = if written.role == Role::Manifest { "" } else { "*" };
    let all = moved.into_iter().chain(may_stay.then(|| id.clone()));
    all.map(move |id| ResourceId { name: id.name + hash, ..id })
}

fn allow_for(outline: &mut Outline, effects: &Effects) {
    for Aimed { kind, effect } in &effects.0 {
        let (Effect::Renames(value) | Effect::Moves(value)) = effect else { continue };
        let (renames, value) = (matches!(effect, Effect::Renames(_)), value.as_deref());
        let shapes = outline.shapes.iter_mut();
        for shape in shapes.filter(|own| kind.as_ref().is_none_or(|kind| own.kinds.has(kind))) {
            let may_hit_a_crd = kind.as_ref().is_none_or(|kind| kind == CRD.1);
            if renames && may_hit_a_crd && shape.may_be_a_crd() {
                outline.defines = Choices::anything();
            }
            if renames { &mut shape.names } else { &mut shape.namespaces }
                .add(value.unwrap_or("*"));
        }
    }
}

fn add_affixes(outline: &mut Outline, kustomization: &Value) {
    let affix = |field| kustomization.text_at(field).filter(|text| !text.is_empty());
    for shape in &mut outline.shapes {
        affix("namePrefix").iter().for_each(|prefix| shape.names.add_start(prefix));
        affix("nameSuffix").iter().for_each(|_| shape.names.allow_any_ending());
    }
}
