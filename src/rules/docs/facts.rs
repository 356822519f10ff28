//! What a change makes true, as claims that a doc could deny.

use super::claims::{Claim, stem, topic_words};
use crate::discover::Application;
use crate::git::path;
use crate::manifest::{FieldPath, Node, Step, Value, ValueExt, parse};
use crate::rules::{Change, Placed};

pub struct Fact<'a> {
    /// The ways of saying it.
    pub claims: Vec<Claim>,
    pub application: &'a Application,
    /// Completes "this change …".
    pub deed: String,
}

pub fn of<'a>(change: &Change<'a>) -> Vec<Fact<'a>> {
    let mut facts: Vec<Fact> =
        change.applications().flat_map(|application| sync_policy(change, application)).collect();
    facts.extend(change.resources().filter_map(|placed| capability(change, placed)));
    facts.extend(
        change
            .files
            .iter()
            .filter(|file| path::is_yaml(file))
            .flat_map(|file| switches(change, file)),
    );
    facts
}

fn claim(name: &str, topic: &str, predicate: &str, holds: bool, limits: &str) -> Claim {
    Claim {
        names: [name.to_lowercase()].into(),
        topic: topic_words(topic).into_iter().collect(),
        predicate: stem(predicate),
        holds,
        limits: topic_words(limits).into_iter().collect(),
    }
}

fn on_or_off(holds: bool) -> &'static str {
    if holds { "on" } else { "off" }
}

fn sync_policy<'a>(change: &Change, application: &'a Application) -> Vec<Fact<'a>> {
    fn automated(spec: &Value) -> bool {
        spec.at("syncPolicy.automated").is_object()
            && *spec.at("syncPolicy.automated.enabled") != false
    }
    let settings: [(&str, fn(&Value) -> bool); 4] = [
        ("automated sync", automated),
        ("self-heal", |spec| automated(spec) && spec.is_true_at("syncPolicy.automated.selfHeal")),
        ("pruning", |spec| {
            spec.is_true_at("prune")
                || (automated(spec) && spec.is_true_at("syncPolicy.automated.prune"))
        }),
        ("suspension", |spec| spec.is_true_at("suspend")),
    ];
    let Some(old) = change.before.application(&application.key) else { return Vec::new() };
    let name = &application.name;
    let changed = |(topic, read): (&str, fn(&Value) -> bool)| {
        let holds = read(application.manifest().at("spec"));
        let mut claims = vec![claim(name, topic, "enabled", holds, "")];
        claims.extend(match topic {
            "automated sync" => vec![
                claim(name, "sync", "automated", holds, ""),
                claim(name, "", "synced", holds, "automatically"),
                claim(name, "", "synced", !holds, "manually"),
                claim(name, "", "auto-synced", holds, ""),
            ],
            "suspension" => vec![claim(name, "", "suspended", holds, "")],
            _ => vec![claim(name, &format!("automated {topic}"), "enabled", holds, "")],
        });
        let deed = format!("turns {topic} {} for `{name}`", on_or_off(holds));
        (holds != read(old.manifest().at("spec"))).then_some(Fact { claims, application, deed })
    };
    settings.into_iter().filter_map(changed).collect()
}

/// An object that, by being there, gives a workload something that a doc may say it lacks.
fn capability<'a>(change: &Change, placed: Placed<'a>) -> Option<Fact<'a>> {
    let gives = |placed: Placed| match placed.id.kind.as_str() {
        "Service" if placed.body().at("spec.type") == "LoadBalancer" => {
            Some(("exposed", "outside externally cluster"))
        }
        "Ingress" | "HTTPRoute" | "Route" => Some(("exposed", "outside externally cluster")),
        "HorizontalPodAutoscaler" | "ScaledObject" => Some(("autoscaled", "")),
        "ServiceMonitor" | "PodMonitor" => Some(("monitored", "")),
        _ => None,
    };
    let (predicate, limits) = gives(placed)?;
    let was_seen = change
        .before
        .application(&placed.application.key)
        .is_some_and(|old| old.render.is_complete());
    if !was_seen || change.earlier(placed).is_some_and(|old| gives(old).is_some()) {
        return None;
    }
    // A load balancer or gateway may be a private one, so only one that does not say so is public.
    let is_private = ["internal", "private", "tailscale"]
        .iter()
        .any(|word| placed.body().to_string().contains(word));
    let limits = if predicate == "exposed" && !is_private {
        format!("{limits} internet publicly")
    } else {
        limits.to_owned()
    };
    let claims = [&placed.id.name, &placed.application.name]
        .map(|name| claim(name, "", predicate, true, &limits));
    let deed = format!("makes it {predicate} through {} `{}`", placed.id.kind, placed.id.name);
    Some(Fact { claims: claims.into(), application: placed.application, deed })
}

/// Settings such as `metrics.enabled` that the change flips in a file.
fn switches<'a>(change: &Change<'a>, file: &str) -> Vec<Fact<'a>> {
    let old_text = change
        .diff
        .old_name(file)
        .filter(|_| change.diff.touches(file))
        .and_then(|old| change.before.tree.text(old).ok());
    let read = |text: String| parse(&text).unwrap_or_default();
    let (Some(old), Ok(new)) = (old_text.map(read), change.after.tree.text(file).map(read)) else {
        return Vec::new();
    };
    let mut facts = Vec::new();
    for (old, node) in old.iter().map(Node::to_value).zip(&new) {
        for (field, value) in FieldPath::leaves(&node.to_value()) {
            let Some(holds) =
                value.as_bool().filter(|now| field.get(&old) == Some(&Value::Bool(!now)))
            else {
                continue;
            };
            let key = match field.0.as_slice() {
                [.., Step::Key(feature), Step::Key(last)] if last == "enabled" => feature,
                [.., Step::Key(last)] if !last.contains("isable") => last,
                _ => continue,
            };
            let spaced: String = key
                .chars()
                .flat_map(|c| [c.is_uppercase().then_some(' '), Some(c.to_ascii_lowercase())])
                .flatten()
                .collect();
            let topic = spaced.trim_start_matches("enable ").trim_end_matches(" enabled");
            let deed = format!("sets `{field}: {holds}` at `{file}:{}`", node.span_of(&field).line);
            let readers =
                change.applications().filter(|application| application.render.reads(file));
            facts.extend(readers.map(|application| Fact {
                claims: vec![claim(&application.name, topic, "enabled", holds, "")],
                application,
                deed: deed.clone(),
            }));
        }
    }
    facts
}
