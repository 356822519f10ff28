use std::collections::BTreeMap;
use std::sync::Arc;

use crate::discover::{Application, Controller, Inference};
use crate::manifest::{FieldPath, UNKNOWN};
use crate::model::Placed;
use crate::predict::is_hook;
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/shared-resource", include_str!("shared_resource.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = shared_resources(change);
    findings.extend(repeated_names(change));
    findings
}

fn shared_resources(change: &Change) -> Vec<Finding> {
    let is_deployed = |placed: &Placed| placed.application.controller != Controller::Unknown;
    let mut newcomers: Vec<_> = change
        .resources()
        .filter(|placed| is_deployed(placed) && is_new(change, *placed))
        .collect();
    newcomers.sort_by_key(|own| {
        (own.cluster(), &own.resource.id.kind, &own.resource.id.name, &own.resource.id.group)
    });
    // One finding for each pair of applications, on the side that the change adds.
    let mut by_pair: BTreeMap<_, Vec<(Placed, Placed)>> = BTreeMap::new();
    for newcomer in newcomers {
        let is_settled = |other: &Placed| {
            other.application.key < newcomer.application.key || !is_new(change, *other)
        };
        let mut owners = change.after.copies_of(newcomer.key()).into_iter().filter(is_deployed);
        if let Some(owner) = owners.find(|other| clash(newcomer, *other) && is_settled(other)) {
            let pair = (&newcomer.application.key, &owner.application.key);
            by_pair.entry(pair).or_default().push((newcomer, owner));
        }
    }
    by_pair.values().filter_map(|shared| finding(shared)).collect()
}

fn is_new(change: &Change, placed: Placed) -> bool {
    change.is_no_change()
        || change
            .earlier(placed)
            .is_none_or(|earlier| earlier.application.key != placed.application.key)
}

fn clash(one: Placed, other: Placed) -> bool {
    let is_owned = |placed: Placed| {
        !is_hook(&placed)
            && !placed.deliveries().is_empty()
            && placed.body()["metadata"]["name"].is_string()
    };
    let is_known = |text: &str| !text.contains(UNKNOWN);
    one.application.key != other.application.key
        && !may_be_off(one.application)
        && (one.application.name != other.application.name || one.application.is_flux())
        && is_known(one.namespace())
        && is_known(&one.id.name)
        && is_known(&one.application.cluster)
        && is_owned(one)
        && is_owned(other)
}

fn finding(shared: &[(Placed, Placed)]) -> Option<Finding> {
    let &(newcomer, owner) =
        shared.iter().find(|(one, other)| one.digest != other.digest).or(shared.first())?;
    let (new, old) = (newcomer.application, owner.application);
    let by_flux = new.is_flux() && old.is_flux();
    let by_helm =
        [new, old].iter().all(|application| application.controller == Controller::FluxHelmRelease);
    let (severity, outcome, effect) = match by_flux {
        false => (
            Severity::Error,
            Outcome::OutOfSync,
            "each sync of one marks it as its own and turns the other OutOfSync",
        ),
        // Helm installs a CRD only if it is missing.
        true if newcomer.id.kind == "CustomResourceDefinition" && by_helm => return None,
        true if newcomer.digest == owner.digest || newcomer.is("", "Namespace") => {
            (Severity::Notice, Outcome::Runtime, "either may delete it when it drops it")
        }
        true => (
            Severity::Warning,
            Outcome::Runtime,
            "each reconciliation overwrites the other's version",
        ),
    };
    let severity =
        if newcomer.snapshot.surely_installs_both(new, old) { severity } else { Severity::Notice };
    let more = match shared.len() - 1 {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    let message = format!(
        "`{}` and `{}` will fight over {}{more}. Both deploy it to the cluster `{}`, so {effect}. Keep it in one of them, or give one copy another name.",
        new.name,
        old.name,
        newcomer.title(),
        new.cluster,
    );
    Some(newcomer.finding(severity, outcome, FieldPath::of("metadata.name"), message))
}

/// With every switch of a chart on, applications meet that no cluster has together.
fn may_be_off(application: &Application) -> bool {
    application.inferences.iter().any(
        |inference| matches!(&**inference, Inference::Installed(point) if point.has_switches()),
    )
}

/// Two declarations of one Application, be it in files or by an ApplicationSet.
fn repeated_names(change: &Change) -> Vec<Finding> {
    let mut by_name: BTreeMap<_, Vec<(Placed, &Arc<Application>)>> = BTreeMap::new();
    for application in change.after.synced_by(Controller::Argo) {
        if let Some(declared) =
            change.after.declaration_of(application).filter(|_| !application.name.contains(UNKNOWN))
        {
            by_name
                .entry((&application.name, declared.namespace(), declared.cluster()))
                .or_default()
                .push((declared, application));
        }
    }
    let mut findings = Vec::new();
    for namesakes in by_name.values_mut() {
        namesakes.sort_by_key(|(declared, _)| {
            declared.origin.file.as_ref().is_some_and(|file| change.files.contains(file))
        });
        let [(first, one), .., (later, other)] = namesakes[..] else { continue };
        let is_by_hand = first.application.is_entry_file && later.application.is_entry_file;
        let together = if is_by_hand {
            one.declared_in() == other.declared_in()
        } else {
            change.after.surely_installs_both(one, other)
        };
        if together && one.manifest()["spec"] != other.manifest()["spec"] {
            let message = format!(
                "Only one of two Applications named `{}` will exist, and each declaration overwrites the other. The other comes from {} in `{}`. Rename or remove one.",
                other.name,
                first.title(),
                first.origin.file.as_deref().unwrap_or("a chart"),
            );
            // Files that are applied by hand may each be meant for another cluster.
            let severity = if first.application.key == later.application.key || !is_by_hand {
                Severity::Error
            } else {
                Severity::Warning
            };
            findings.push(
                later
                    .finding(severity, Outcome::NoEffect, FieldPath::of("metadata.name"), message)
                    .about(&other.name),
            );
        }
    }
    findings
}
