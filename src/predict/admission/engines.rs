//! The policies and webhooks that presync does not run, and which requests they may be about.

use super::matching::{self, matches};
use super::{Cluster, Request};
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::kyverno::{matched_kinds, wildcard};
use crate::model::{Namespace, Placed};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    Kyverno,
    Gatekeeper,
    /// Its own mutating policies, and webhooks.
    Kubernetes,
}

#[derive(Clone, Copy)]
pub struct Foreign<'a> {
    pub engine: Engine,
    pub placed: Placed<'a>,
}

impl<'a> Foreign<'a> {
    pub fn all_in(cluster: &Cluster<'a>) -> Vec<Self> {
        let foreign = cluster.of_engines().iter().copied().filter_map(|placed| {
            let engine = match (placed.id.group.as_str(), placed.id.kind.as_str()) {
                ("kyverno.io", "ClusterPolicy" | "Policy") => Engine::Kyverno,
                ("policies.kyverno.io", kind)
                    if kind.ends_with("Policy") && !kind.contains("Deleting") =>
                {
                    Engine::Kyverno
                }
                ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh", _) => Engine::Gatekeeper,
                (
                    "admissionregistration.k8s.io",
                    "MutatingWebhookConfiguration" | "MutatingAdmissionPolicy",
                ) => Engine::Kubernetes,
                _ => return None,
            };
            Some(Self { engine, placed })
        });
        foreign.collect()
    }

    /// Its rules or webhooks that may be about the request.
    pub fn parts_about(&self, request: &Request) -> Vec<&'a Value> {
        let (body, own) = (self.placed.body(), self.placed.key().namespace);
        let may = |terms: &Value| matches(terms, request) != Some(false);
        let spec = &body["spec"];
        let whole = |is_about: bool| Vec::from_iter(is_about.then_some(spec));
        let is_namespaced = matches!(self.placed.id.kind.as_str(), "Policy")
            || self.placed.id.kind.starts_with("Namespaced");
        match (self.placed.id.group.as_str(), self.engine) {
            _ if is_namespaced
                && matches!(own, Namespace::Named(name) if name != request.space.name()) =>
            {
                Vec::new()
            }
            ("kyverno.io", _) => spec
                .items_at("rules")
                .iter()
                .filter(|rule| kyverno_matches(rule, request))
                .collect(),
            (_, Engine::Gatekeeper) => whole(gatekeeper_matches(spec, request)),
            _ if body.get("webhooks").is_some() => body
                .items_at("webhooks")
                .iter()
                .filter(|hook| !hook.items_at("rules").is_empty() && may(hook))
                .collect(),
            _ => whole(spec.get("matchConstraints").is_some_and(may)),
        }
    }

    /// Those of them that may change the object.
    pub fn mutations_of(&self, request: &Request) -> Vec<&'a Value> {
        let id = &self.placed.id;
        let mutates = id.kind.contains("Mutating") || id.group == "mutations.gatekeeper.sh";
        if !mutates && id.group != "kyverno.io" {
            return Vec::new();
        }
        let mut parts = self.parts_about(request);
        parts.retain(|part| mutates || part.get("mutate").is_some());
        parts
    }

    /// Whether Kyverno may make objects of this kind, which git then does not show.
    pub fn generates(&self, kind: &str) -> bool {
        let body = self.placed.body();
        let makers =
            body.items_at("spec.rules").iter().chain([&body["spec"]]).map(|own| &own["generate"]);
        self.engine == Engine::Kyverno
            && makers.into_iter().any(|own| own.has_text(&|text| text.contains(kind)))
    }
}

fn kyverno_matches(rule: &Value, request: &Request) -> bool {
    matched_kinds(rule, &FieldPath::default()).iter().any(|matched| {
        let (wanted, resources) = (matched.selector, matched.resources);
        let allows = |key, name: &str| {
            let patterns = resources.strings_at(key);
            patterns.is_empty() || name.is_empty() || patterns.iter().any(|own| wildcard(own, name))
        };
        wanted.subresource.is_empty()
            && wildcard(wanted.group, request.group)
            && wildcard(wanted.kind, request.kind)
            && allows("namespaces", request.space.name())
            && (request.kind == "Pod" || allows("names", &request.name))
            && may_select(&resources["selector"], &resources["namespaceSelector"], request)
    })
}

fn gatekeeper_matches(spec: &Value, request: &Request) -> bool {
    let (terms, namespace) = (&spec["match"], request.space.name());
    let has = |own: &Value, key, name| own.strings_at(key).iter().any(|own| wildcard(own, name));
    let lists = |list: &[Value], groups| {
        let is_listed = |own: &Value| {
            (own[groups].is_null() || has(own, groups, request.group))
                && has(own, "kinds", request.kind)
        };
        list.is_empty() || list.iter().any(is_listed)
    };
    lists(terms.items_at("kinds"), "apiGroups")
        && lists(spec.items_at("applyTo"), "groups")
        && (namespace.is_empty()
            || (terms["namespaces"].is_null() || has(terms, "namespaces", namespace))
                && !has(terms, "excludedNamespaces", namespace))
        && may_select(&terms["labelSelector"], &terms["namespaceSelector"], request)
}

fn may_select(objects: &Value, namespaces: &Value, request: &Request) -> bool {
    let [object, _] = request.objects();
    matching::picks(objects, object.at("metadata.labels"), false) != Some(false)
        && matching::in_namespace(namespaces, request) != Some(false)
}
