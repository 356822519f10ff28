use crate::manifest::{FieldPath, Value, ValueExt, is_unknown, scalar_text};
use crate::model::workload::Workload;
use crate::model::{Placed, Role};
use crate::rules::{Change, Finding, Outcome, Rule, listed};

pub const RULE: Rule = Rule::new("configmap/no-rollout", include_str!("no_rollout.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    change
        .resources()
        .filter(|placed| placed.is("", "ConfigMap") || placed.is("", "Secret"))
        .filter_map(|placed| unread(change, placed))
        .collect()
}

/// The keys that get a new value, each with its field.
fn changed_keys<'a>(old: &Value, new: &'a Value) -> Vec<(&'a str, FieldPath)> {
    let meaning = |value: &Value| {
        let lines = value.as_str().unwrap_or_default().lines().map(str::trim_end);
        let is_file = lines.clone().count() > 1;
        lines
            .filter(|line| !is_file || !line.is_empty() && !line.trim_start().starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let entries = ["data", "stringData", "binaryData"]
        .into_iter()
        .flat_map(|map| new.entries_at(map).into_iter().map(move |(key, value)| (map, key, value)));
    let has_moved = |map: &str, key: &str| {
        old[map].get(key).is_none()
            && ["data", "stringData"].iter().any(|other| old[other].get(key).is_some())
    };
    let changed = entries.filter(|(map, key, value)| {
        !is_unknown(value)
            && !is_unknown(&old[map][key])
            && !has_moved(map, key)
            && meaning(&old[map][key]) != meaning(value)
    });
    changed.map(|(map, key, _)| (key, FieldPath::of(map).key(key))).collect()
}

fn unread(change: &Change, config: Placed) -> Option<Finding> {
    let old = change.earlier(config).filter(|old| old.digest != config.digest)?;
    let changed = changed_keys(old.body(), config.body());
    let mut stale = Vec::new();
    for workload in Workload::in_namespace(change.after, config.cluster(), config.namespace()) {
        let keeps_its_pods =
            change.earlier(workload.placed).and_then(Workload::of).is_some_and(|old| {
                old.template() == workload.template() && old.placed.body().at("spec.replicas") != 0
            });
        if !workload.is_lasting()
            || !keeps_its_pods
            || workload.placed.body().at("spec.replicas") == 0
            || is_reloaded(change, workload, config)
        {
            continue;
        }
        let mut at_start = workload.placed.references().into_iter().filter(|used| {
            used.to == config.key() && matches!(used.role, Role::Environment | Role::SubPath)
        });
        stale.extend(at_start.find_map(|used| {
            let key = changed.iter().find(|(key, _)| used.key.is_none_or(|own| own == *key))?;
            Some((workload.placed, used.role, key))
        }));
    }
    let (_, role, (key, field)) = stale.first()?;
    let how = if *role == Role::SubPath {
        "mount it with `subPath`, which is never updated"
    } else {
        "read it into their environment only when they start"
    };
    let workloads = listed(stale.iter().map(|(workload, ..)| workload.title()));
    let remedy = if config.application.kustomizations().is_empty() {
        "Add a checksum of it to the pod template's annotations"
    } else {
        "Let a generator with a name hash make it"
    };
    let message = format!(
        "The running pods of {workloads} will keep the old `{key}`: they {how}, and this change does not restart them. {remedy}, or restart them after the sync."
    );
    Some(config.warning(Outcome::NoEffect, field.clone(), message))
}

fn is_reloaded(change: &Change, workload: Workload, config: Placed) -> bool {
    let annotations = [
        workload.placed.body().entries_at("metadata.annotations"),
        workload.template().entries_at("metadata.annotations"),
    ]
    .concat();
    let kind = config.id.kind.to_lowercase();
    let covers = |(key, value): &(&str, &Value)| {
        let value = value.as_str().unwrap_or_default();
        let names_it =
            || value.split(',').any(|name| crate::patterns::may_name(name.trim(), &config.id.name));
        match key.strip_prefix(&format!("{kind}.")).unwrap_or(key) {
            "reloader.stakater.com/auto" | "wave.pusher.com/update-on-config-change" => {
                value == "true"
            }
            "reloader.stakater.com/search" => {
                config.annotation("reloader.stakater.com/match") == Some("true")
            }
            "reloader.stakater.com/reload" => names_it(),
            _ => false,
        }
    };
    let is_ignored = config.annotation("reloader.stakater.com/ignore") == Some("true");
    !is_ignored && (annotations.iter().any(covers) || reloads_everything(change, config.cluster()))
}

fn reloads_everything(change: &Change, cluster: &str) -> bool {
    let mut reloaders = change.after.applications().iter().filter(|application| {
        application.cluster == cluster && application.name.contains("reloader")
    });
    reloaders.any(|reloader| {
        let configuration = change.after.configuration_of(reloader);
        let is_on = |(field, value): &(FieldPath, &Value)| {
            field.last_key() == Some("autoReloadAll")
                && scalar_text(value).as_deref() == Some("true")
        };
        FieldPath::leaves(&configuration).iter().any(is_on)
            || configuration.has_text(&|text| {
                text.contains("autoReloadAll: true") || text.contains("--auto-reload-all=true")
            })
    })
}
