use std::sync::Arc;

use super::holders::{
    Holder, Removal, holders_of, is_in_doubt, named, protection, prunes, removal,
};
use super::recreation;
use crate::discover::{Application, Controller};
use crate::git::path;
use crate::manifest::{FieldPath, UNKNOWN, ValueExt};
use crate::model::{Lookup, Placed, SOURCE_IGNORE, Sought};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule =
    Rule::new("apply/destructive-prune", include_str!("destructive_prune.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = recreation::findings(change);
    for old in change.before.applications() {
        if !change.scope.contains(&old.key) || is_in_doubt(change, old) {
            continue;
        }
        let mut lost = holders_of(change.before, old);
        lost.retain(|holder| !survives(change, holder.placed));
        // A namespace takes its claims with it, and that is one loss.
        let is_deleted =
            |own: &&Holder| own.placed.is("", "Namespace") && !own.placed.is_spared_from_prune();
        let namespaces: Vec<_> =
            lost.iter().filter(is_deleted).map(|own| &own.placed.resource.id.name).collect();
        lost.retain(|holder| namespaces.iter().all(|name| *name != holder.placed.namespace()));
        match change.after.application(&old.key) {
            Some(new) => {
                findings.extend(lost.iter().filter_map(|holder| pruned(change, *holder, new)))
            }
            None => findings.extend(removed_with_application(change, lost)),
        }
    }
    findings
}

fn survives(change: &Change, holder: Placed) -> bool {
    let is_same = |other: &Placed| {
        let names_match =
            other.id.name == holder.id.name && other.namespace() == holder.namespace();
        let is_uncertain = [&other.id.name, other.namespace(), &holder.id.name, holder.namespace()]
            .iter()
            .any(|text| text.contains(UNKNOWN));
        let is_own = other.application.key == holder.application.key;
        // A folder that nothing lists any more is rendered as a root of its own, but is not deployed.
        let is_deployed = other.application.controller != Controller::Unknown
            && other.application.cluster == holder.application.cluster;
        names_match
            && !(is_own && leaves_the_release(holder, *other))
            && (is_own || is_deployed || holder.application.controller == Controller::Unknown)
            || is_uncertain && is_own
    };
    let (after, id) = (change.after, &holder.resource.id);
    let (key, kind) = (&holder.application.key, Sought::kind(&id.group, &id.kind));
    let is_kept = |other: Placed| other.is(&id.group, &id.kind) && is_same(&other);
    after.named_in(key, &id.name).into_iter().any(is_kept)
        || after.resources_in(key).any(is_kept)
        || after.search([kind.named(&id.name)]).into_iter().any(is_kept)
}

/// Helm deletes a CRD that moves from the templates to `crds/`, since the release no longer lists it.
fn leaves_the_release(old: Placed, new: Placed) -> bool {
    old.application.crd_policy(&old).is_none() && new.application.crd_policy(&new).is_some()
}

fn pruned(change: &Change, lost: Holder, application: &Arc<Application>) -> Option<Finding> {
    let (holder, policy) = (lost.placed, application.policy());
    if !prunes(holder.application, application) || holder.is_spared_from_prune() {
        return None;
    }
    let newcomers: Vec<_> = change
        .after
        .resources_of(application)
        .filter(|new| may_replace(*new, holder) && change.earlier(*new).is_none())
        .collect();
    let successor = newcomers
        .iter()
        .find(|new| new.id.name == holder.id.name)
        .or_else(|| newcomers.iter().find(|new| new.origin.file == holder.origin.file))
        .or(newcomers.first());
    if is_left_in_its_namespace(holder, application) {
        return successor.map(|new| left_behind(lost, *new));
    }
    // Flux repositories keep many applications in one Kustomization, a folder each.
    let folder_is_gone = holder
        .origin
        .file
        .as_deref()
        .is_some_and(|file| !change.after.has_folder(path::parent(file)));
    // Argo CD does not prune an application down to nothing, and Flux does.
    let is_forgotten = application.controller == Controller::FluxKustomization
        && holder
            .origin
            .file
            .as_deref()
            .is_some_and(|file| change.after.has_path(file) && !change.diff.touches(file));
    let is_deliberate = successor.is_none()
        && (folder_is_gone || application.resources().is_empty() && !is_forgotten);
    let (doubt, most) = match () {
        _ if application.controller == Controller::Unknown => ("", Severity::Notice),
        _ if policy.suspended => (" once it is resumed", Severity::Notice),
        _ if holder.is_passed_over() => {
            (", if Flux made it and the live one lacks the mark that git has", Severity::Notice)
        }
        _ if !policy.prunes => {
            (", if it gets to this commit before `prune: false` reaches it", Severity::Warning)
        }
        _ => ("", Severity::Error),
    };
    let severity = match successor {
        _ if is_deliberate => Severity::Notice,
        Some(_) if matches!(change.after.find(holder.key()), Lookup::Absent) => Severity::Error,
        _ => Severity::Warning,
    };
    let (cause, place) = match successor {
        Some(new) if new.id.name == holder.id.name => (
            format!("The one in the namespace `{}` starts empty", new.namespace()),
            new.place(FieldPath::of("metadata.namespace")),
        ),
        Some(new) => (
            format!("{} takes its place and starts empty", new.title()),
            new.place(FieldPath::of("metadata.name")),
        ),
        None if application.crd_policy(&holder).is_some() => (
            "It moves to the chart's `crds/`, which is no part of the release".to_owned(),
            dropped_at(change, holder, application)?,
        ),
        None => ("It is no longer rendered".to_owned(), dropped_at(change, holder, application)?),
    };
    let message = format!(
        "`{}` {} delete {}. {cause}, and the application prunes what git drops{doubt}. To keep it, restore it, or merge the annotation `{}` first.",
        application.name,
        if most == Severity::Error { "will" } else { "may" },
        named(&[lost]),
        protection(application),
    );
    Some(
        Finding::new(severity.min(most), Outcome::DataLoss, place, message)
            .about(holder.id.to_string())
            .concerning(application),
    )
}

/// Flux uninstalls a release that moves as if it were in its new namespace already.
fn is_left_in_its_namespace(holder: Placed, release: &Application) -> bool {
    release.controller == Controller::FluxHelmRelease
        && holder.application.namespace != release.namespace
        && holder.id.namespace.is_empty()
        && !holder.namespace().is_empty()
}

fn left_behind(old: Holder, new: Placed) -> Finding {
    let message = format!(
        "`{}` will leave {} behind in `{}`, where nothing manages it any more. The one in `{}` starts empty. Undo the move, or copy the data.",
        new.application.name,
        named(&[old]),
        old.placed.namespace(),
        new.namespace()
    );
    let declared = new.snapshot.declaration_of(new.application);
    let place = declared.map_or_else(
        || new.place(FieldPath::of("metadata.name")),
        |own| own.place(FieldPath::of("spec.targetNamespace")),
    );
    Finding::warning(Outcome::Runtime, place, message)
        .about(old.placed.id.to_string())
        .concerning(new.application)
}

/// A CRD replaces another only if it defines the same kind, in another group.
fn may_replace(new: Placed, old: Placed) -> bool {
    let defined = "spec.names.kind";
    new.is(&old.id.group, &old.id.kind) && new.body().at(defined) == old.body().at(defined)
}

/// The edit that dropped it: in its own file, in a kustomization, in another input, in what its
/// source ignores, or else in the declaration.
fn dropped_at(change: &Change, holder: Placed, application: &Arc<Application>) -> Option<Place> {
    let own = holder.origin.file.iter();
    let folder = holder.origin.file.as_deref().map_or("", path::parent);
    let mut kustomizations: Vec<_> = application.kustomizations().iter().collect();
    kustomizations
        .sort_by_key(|file| path::within(folder, path::parent(file)).map_or(usize::MAX, str::len));
    let is_edited = |file: &&String| change.diff.touches(file);
    let inputs = change
        .files
        .iter()
        .filter(|file| application.reads(file) && change.diff.old_name(file).is_some());
    let ignores_it = |file: &&String| {
        path::name(file) == SOURCE_IGNORE && path::within(folder, path::parent(file)).is_some()
    };
    let edited = own
        .chain(kustomizations)
        .find(is_edited)
        .or_else(|| inputs.min_by_key(|file| !path::name(file).contains("values")))
        .or_else(|| change.files.iter().find(ignores_it));
    let at_line = |file: &String| {
        let last = change.texts.changed(file).map_or(1, |text| text.after.lines().count().max(1));
        Place::line(file, change.lines_of(file).first().unwrap_or(1).min(last))
    };
    edited.map(at_line).or_else(|| in_declarations(change, holder.application, application))
}

/// The first field of the declaration or of its source that differs, or else its spec.
fn in_declarations(change: &Change, old: &Application, new: &Application) -> Option<Place> {
    let declared = change.after.declaration_of(new)?;
    let path = FieldPath::of("spec.path");
    if path.get(old.manifest()) != path.get(new.manifest()) {
        return Some(declared.place(path));
    }
    let in_source = declared.references().into_iter().find_map(|reference| {
        let (was, is) =
            (change.before.in_sight(reference.to)?, change.after.in_sight(reference.to)?);
        let mut fields = ["spec.ignore", "spec.sparseCheckout"].into_iter();
        Some(is.place(FieldPath::of(fields.find(|own| was.body().at(own) != is.body().at(own))?)))
    });
    in_source.or_else(|| Some(declared.place(FieldPath::of("spec"))))
}

fn removed_with_application(change: &Change, mut lost: Vec<Holder>) -> Option<Finding> {
    lost.retain(|holder| removal(change, holder.placed).is_some());
    let holder = lost.first()?.placed;
    let (old, Removal { declared, pruner }) = (holder.application, removal(change, holder)?);
    let is_added = |new: &Placed| {
        new.application.controller == old.controller
            && change.before.application(&new.application.key).is_none()
    };
    let namesakes = Sought::kind(&holder.id.group, &holder.id.kind).named(&holder.id.name);
    let successor =
        change.after.search([namesakes.in_cluster(&old.cluster)]).into_iter().find(is_added);
    let loss = format!("Removing `{}` will delete {}", old.name, named(&lost));
    let finding = match successor {
        Some(new) => {
            let message = format!(
                "{loss}. The one that `{}` deploys is a new object and starts empty. Copy the data, or keep the old name and namespace.",
                new.application.name
            );
            new.warning(Outcome::DataLoss, FieldPath::of("metadata.name"), message)
        }
        None => {
            let still_declared = change
                .after
                .resources_of(pruner)
                .find(|new| new.id == declared.id)
                .map(|new| new.place(FieldPath::of("metadata.name")));
            Finding::notice(
                Outcome::DataLoss,
                still_declared.or_else(|| dropped_at(change, declared, pruner))?,
                format!("{loss}."),
            )
        }
    };
    Some(finding.about(holder.id.to_string()).concerning(old))
}
