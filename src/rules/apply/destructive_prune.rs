use std::sync::Arc;

use crate::discover::{Application, Controller, Inference};
use crate::git::path;
use crate::manifest::{FieldPath, UNKNOWN, ValueExt};
use crate::model::{Lookup, Placed, SyncOptions};
use crate::predict::is_hook;
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule =
    Rule::new("apply/destructive-prune", include_str!("destructive_prune.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for old in change.before.applications() {
        let new = change.after.application(&old.key);
        if !change.scope.contains(&old.key)
            || new.is_some_and(|new| new.sees_less_than(Some(old)))
            || rests_on_a_guess(old, new)
        {
            continue;
        }
        let holders =
            change.before.resources_of(old).filter_map(|holder| Some((holder, contents(holder)?)));
        let (kept, lost): (Vec<_>, Vec<_>) = holders
            .filter(|(holder, _)| !is_hook(holder))
            .partition(|(holder, _)| survives(change, *holder));
        if new.is_none() {
            findings.extend(
                kept.iter()
                    .find_map(|(holder, contents)| lost_in_rename(change, *holder, contents)),
            );
        }
        // A namespace takes its claims with it, and that is one loss.
        let goes_with_namespace = |holder: Placed| {
            lost.iter().any(|(other, _)| {
                other.is("", "Namespace")
                    && other.id.name == holder.namespace()
                    && !other.is_spared_from_prune()
            })
        };
        let mut lost = lost.iter().filter(|(holder, _)| !goes_with_namespace(*holder));
        match new {
            Some(new) => findings.extend(
                lost.filter_map(|(holder, contents)| pruned(change, *holder, contents, new)),
            ),
            None => findings.extend(lost.find_map(|(holder, contents)| {
                removed_with_application(change, *holder, contents)
            })),
        }
    }
    findings
}

/// Whether what seems deleted may only be missing from presync's guess at a source, a cluster or a root.
fn rests_on_a_guess(old: &Application, new: Option<&Arc<Application>>) -> bool {
    let guesses_its_source = |application: &Application| {
        use Inference::{Alone, Folder, Source};
        let mut inferences = application.inferences.iter();
        inferences.any(|own| matches!(**own, Source { .. } | Folder(_) | Alone(_)))
    };
    guesses_its_source(old)
        || new.map_or(old.is_for_assumed_cluster(), |new| guesses_its_source(new))
}

/// What goes with it, if that is data.
fn contents(placed: Placed) -> Option<&'static str> {
    let kind = placed.kind();
    let deletes = |policy: &String| placed.body().at(policy) == "Delete";
    kind.holds.as_deref().filter(|_| kind.holds_by.as_ref().is_none_or(deletes))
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
    change.after.of_kind(&holder.id.group, &holder.id.kind).iter().any(is_same)
}

/// Helm deletes a CRD that moves from the templates to `crds/`, since the release no longer lists it.
fn leaves_the_release(old: Placed, new: Placed) -> bool {
    old.application.crd_policy(&old).is_none() && new.application.crd_policy(&new).is_some()
}

fn outlives_its_application(holder: Placed) -> bool {
    match holder.application.is_flux() {
        true => holder.is_spared_from_prune(),
        false => SyncOptions::of(&holder).spared_from_delete || holder.is_kept_by_helm(),
    }
}

fn pruned(
    change: &Change,
    holder: Placed,
    contents: &str,
    application: &Arc<Application>,
) -> Option<Finding> {
    if !application.policy().prunes || holder.is_spared_from_prune() {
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
    // Flux repositories keep many applications in one Kustomization, a folder each.
    let folder_is_gone = holder
        .origin
        .file
        .as_deref()
        .is_some_and(|file| !change.after.has_folder(path::parent(file)));
    let is_deliberate =
        successor.is_none() && (folder_is_gone || application.resources().is_empty());
    let severity = match application.controller {
        Controller::Unknown => Severity::Notice,
        _ if is_deliberate => Severity::Notice,
        _ if successor.is_some() && matches!(change.after.find(holder.key()), Lookup::Absent) => {
            Severity::Error
        }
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
    let protection = match application.controller {
        Controller::FluxKustomization => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Controller::FluxHelmRelease => "helm.sh/resource-policy: keep",
        _ => "argocd.argoproj.io/sync-options: Prune=false",
    };
    let message = format!(
        "`{}` {} delete {} and {contents}. {cause}, and the application prunes what git drops. To keep it, restore it, or merge the annotation `{protection}` first.",
        application.name,
        if application.controller == Controller::Unknown { "may" } else { "will" },
        holder.title(),
    );
    Some(
        Finding::new(severity, Outcome::DataLoss, place, message)
            .about(holder.id.to_string())
            .concerning(application),
    )
}

/// A CRD replaces another only if it defines the same kind, in another group.
fn may_replace(new: Placed, old: Placed) -> bool {
    let defined = "spec.names.kind";
    new.is(&old.id.group, &old.id.kind) && new.body().at(defined) == old.body().at(defined)
}

/// The edit that dropped it: in its own file, in a kustomization, in another input, or else in the declaration.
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
    let edited = own
        .chain(kustomizations)
        .find(is_edited)
        .or_else(|| inputs.min_by_key(|file| !path::name(file).contains("values")));
    let at_line = |file: &String| {
        let last = change.texts.changed(file).map_or(1, |text| text.after.lines().count().max(1));
        Place::line(file, change.lines_of(file).first().unwrap_or(1).min(last))
    };
    edited
        .map(at_line)
        .or_else(|| Some(change.after.declaration_of(application)?.place(FieldPath::of("spec"))))
}

/// The parent that deletes the holder's application, if that takes the holder with it.
fn deleting_parent<'a>(change: &Change<'a>, holder: Placed) -> Option<&'a Arc<Application>> {
    let old = holder.application;
    let declared = change.before.declaration_of(old)?;
    let parent = change.after.application(&declared.application.key);
    let parent = parent.filter(|parent| {
        parent.is_seen_whole() && (declared.id.kind == "ApplicationSet" || parent.policy().prunes)
    })?;
    (old.policy().cascades && !outlives_its_application(holder)).then_some(parent)
}

/// A renamed application is a deleted one, which may take its objects with it before the new one adopts them.
fn lost_in_rename(change: &Change, holder: Placed, contents: &str) -> Option<Finding> {
    let old = holder.application;
    deleting_parent(change, holder)?;
    let Lookup::Found(Placed { application: new, .. }) = change.after.counterpart(holder) else {
        return None;
    };
    let is_renamed = change.before.application(&new.key).is_none()
        && !change.after.applications().iter().any(|other| {
            other.name == old.name
                && other.controller == old.controller
                && other.cluster == old.cluster
        });
    let declared = change.after.declaration_of(new).filter(|_| is_renamed)?;
    let message = format!(
        "Renaming `{}` to `{}` may delete {} and {contents}: the old application is deleted with its resources, and nothing makes it wait until the new one owns them. Keep the name, or first merge a change that makes the old one leave its resources behind.",
        old.name,
        new.name,
        holder.title(),
    );
    // Flux applies a new Kustomization before it prunes the old one, which then spares what has changed hands.
    let severity = match old.controller {
        Controller::FluxKustomization => Severity::Notice,
        _ => Severity::Warning,
    };
    let place = declared.place(FieldPath::of("metadata.name"));
    Some(
        Finding::new(severity, Outcome::DataLoss, place, message)
            .about(holder.id.to_string())
            .concerning(new),
    )
}

fn removed_with_application(change: &Change, holder: Placed, contents: &str) -> Option<Finding> {
    let old = holder.application;
    let declared = change.before.declaration_of(old)?;
    let parent = deleting_parent(change, holder)?;
    let is_added = |new: &Placed| {
        new.id.name == holder.id.name
            && new.application.cluster == old.cluster
            && new.application.controller == old.controller
            && change.before.application(&new.application.key).is_none()
    };
    let successor =
        change.after.of_kind(&holder.id.group, &holder.id.kind).into_iter().find(is_added);
    let loss = format!("Removing `{}` will delete {} and {contents}", old.name, holder.title());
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
                .resources_of(parent)
                .find(|new| new.id == declared.id)
                .map(|new| new.place(FieldPath::of("metadata.name")));
            Finding::notice(
                Outcome::DataLoss,
                still_declared.or_else(|| dropped_at(change, declared, parent))?,
                format!("{loss}."),
            )
        }
    };
    Some(finding.about(holder.id.to_string()).concerning(old))
}
