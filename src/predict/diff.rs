//! Argo CD's diff after a successful sync: which of the server's alterations it counts as a difference.
//!
//! Argo CD has the Go types of most built-in kinds. It passes their manifests through those types and applies their
//! defaults to both sides, so few alterations show. Any other kind it compares as plain JSON.

use serde_json::Value;

use super::{Admission, Alteration, Cause, Delivery, DiffMode, Ground, Method, Refusal, admit};
use crate::manifest::{FieldPath, Step, ValueExt};
use crate::schema::{Node, Schema, Type};

/// They are compared with each other, so the work grows with the square of this.
const MOST_ALTERATIONS: usize = 3000;

pub fn differences(
    schema: &Schema,
    manifest: &Value,
    admission: &Admission,
    delivery: Delivery,
) -> Vec<Alteration> {
    let Some(mode) = delivery.diff.filter(|mode| *mode != DiffMode::ServerSide) else {
        return Vec::new();
    };
    let compared = admission
        .alterations
        .iter()
        .filter(|alteration| !is_never_compared(&alteration.path))
        .take(MOST_ALTERATIONS)
        .collect();
    let diff = Diff {
        root: &schema.root,
        manifest,
        stored: &admission.stored,
        alterations: compared,
        mode,
        method: delivery.method,
    };
    let is_typed = is_typed(schema, manifest);
    let round_trips = diff.alterations.iter().all(|alteration| {
        alteration.cause != Cause::Unknown || is_in_the_wrong_case(&schema.root, &alteration.path)
    });
    let shows = |alteration: &Alteration| {
        if is_typed {
            diff.shows_typed(alteration, round_trips)
        } else {
            diff.shows_plain(alteration)
        }
    };

    let mut found: Vec<Alteration> = Vec::new();
    for alteration in diff.alterations.iter().filter(|alteration| shows(alteration)) {
        // A default inside a default is one difference.
        let is_default = |alteration: &Alteration| {
            matches!(alteration.cause, Cause::Defaulted | Cause::Serialized)
        };
        if !found.iter().any(|outer| {
            alteration.path.starts_with(&outer.path)
                && (is_default(alteration) || outer.path == alteration.path)
        }) {
            found.push((*alteration).clone());
        }
    }
    found
}

/// Argo CD adds its tracking annotation to the others, and fails on one that is null.
pub fn null_annotations(manifest: &Value) -> Vec<Refusal> {
    let nulls = manifest
        .entries_at("metadata.annotations")
        .into_iter()
        .filter(|(_, value)| value.is_null());
    let refusal = |(key, _)| Refusal {
        shows_value: false,
        ground: Ground::Unreadable,
        path: FieldPath::of("metadata.annotations").key(key),
        problem: "is null, but must be a string".to_owned(),
        instead: Some(super::Meant::Value("".into())),
    };
    nulls.map(refusal).collect()
}

/// What stops a diff that merges by the schema, where the sync itself is not server-side and would pass.
pub fn diff_refusals(schema: &Schema, manifest: &Value, delivery: Delivery) -> Vec<Refusal> {
    if delivery.method == Method::ServerSide
        || delivery.diff.is_none_or(|mode| mode == DiffMode::ThreeWay)
    {
        return Vec::new();
    }
    let mut refusals = admit(schema, manifest, None, Method::ServerSide).refusals;
    refusals.retain(|refusal| match refusal.ground {
        Ground::UnknownField => {
            !(is_typed(schema, manifest) && is_in_the_wrong_case(&schema.root, &refusal.path))
        }
        Ground::Unmergeable => {
            delivery.diff == Some(DiffMode::ServerSide)
                || refusal.path.get(manifest).is_some_and(|value| !value.is_null())
        }
        _ => false,
    });
    refusals
}

fn is_never_compared(path: &FieldPath) -> bool {
    match &path.0[..] {
        [Step::Key(top), ..] if top == "status" => true,
        // Argo CD sets the namespace, and adds an annotation of its own.
        [Step::Key(top), Step::Key(key)] => {
            top == "metadata"
                && matches!(key.as_str(), "creationTimestamp" | "namespace" | "annotations")
        }
        _ => false,
    }
}

struct Diff<'a> {
    root: &'a Node,
    manifest: &'a Value,
    stored: &'a Value,
    alterations: Vec<&'a Alteration>,
    mode: DiffMode,
    method: Method,
}

impl Diff<'_> {
    fn shows_plain(&self, Alteration { path, cause }: &Alteration) -> bool {
        let written = path.get(self.manifest);
        let is_added = matches!(cause, Cause::Defaulted | Cause::Serialized | Cause::Converted);
        match self.mode {
            // A merge keeps what the server added, unless it replaces the value around it whole.
            DiffMode::StructuredMerge if is_added => {
                self.outermost(path, Node::is_atomic).is_some()
            }
            DiffMode::StructuredMerge if *cause == Cause::Null => {
                let merges = self.root.at(&path.0).is_some_and(|node| !node.is_atomic())
                    && self.outermost(path, Node::is_atomic).is_none();
                !(merges
                    && path
                        .get(self.stored)
                        .is_some_and(|live| super::server::children(live).next().is_some()))
            }
            DiffMode::StructuredMerge => true,
            // Fields that git omits are cut from the live object first. But a null makes a list look changed, and
            // the patch then replaces it, defaults and all.
            _ if is_added => self
                .outermost(path, |node| node.holds == Type::List)
                .is_some_and(|list| self.has_within(&list, Cause::Null)),
            _ => written.is_some_and(|value| !is_only_nulls(value)),
        }
    }

    fn shows_typed(&self, Alteration { path, cause }: &Alteration, round_trips: bool) -> bool {
        let written = path.get(self.manifest);
        match cause {
            Cause::Unknown => {
                !round_trips
                    && !self.is_written_anew(path)
                    && written.is_some_and(|value| !is_only_nulls(value))
            }
            Cause::Canonical => !round_trips && !self.is_written_anew(path),
            // The round trip drops it from git's side, so the diff reads it as a wish to delete the live value.
            Cause::Empty | Cause::Null if self.is_assigned(path) => self.method != Method::Whole,
            Cause::Empty => {
                !round_trips && !self.is_written_anew(path) && path.get(self.stored).is_none()
            }
            // In a map the round trip makes a zero value of it, where kubectl dropped the key.
            Cause::Null => {
                let in_map = path
                    .parent()
                    .and_then(|map| self.root.at(&map.0))
                    .is_some_and(|map| map.values.is_some());
                in_map
                    && round_trips
                    && self.method == Method::ClientSide
                    && matches!(path.0.last(), Some(Step::Key(_)))
            }
            Cause::Rewritten => true,
            Cause::Defaulted => false,
            Cause::Converted => {
                self.mode == DiffMode::StructuredMerge
                    && self.outermost(path, Node::is_atomic).is_some()
            }
            Cause::Serialized => {
                let is_lost = match self.mode {
                    DiffMode::StructuredMerge => self.outermost(path, Node::is_atomic).is_some(),
                    _ => self
                        .replaced_list(path)
                        .is_some_and(|list| list.last_key() != Some("volumeClaimTemplates")),
                };
                is_lost && !self.is_written_anew(path)
            }
        }
    }

    /// The list around `path` that a strategic merge patch replaces whole.
    fn replaced_list(&self, path: &FieldPath) -> Option<FieldPath> {
        self.outermost(path, |node| {
            node.holds == Type::List && node.go.as_ref().is_some_and(|go| go.merge_key.is_none())
        })
    }

    /// Defaulting any item of such a list writes all of it out again through its Go type.
    fn is_written_anew(&self, path: &FieldPath) -> bool {
        self.replaced_list(path).is_some_and(|list| self.has_within(&list, Cause::Defaulted))
    }

    /// Whether the cluster fills the field in, other than by a default.
    fn is_assigned(&self, path: &FieldPath) -> bool {
        let spec = &self.stored["spec"];
        let parent =
            path.parent().and_then(|parent| self.root.at(&parent.0)).and_then(Node::type_name);
        let balanced = spec["type"] == "LoadBalancer";
        match (parent, path.last_key()) {
            (
                Some("core.v1.ServiceSpec"),
                Some("clusterIP" | "clusterIPs" | "ipFamilies" | "ipFamilyPolicy"),
            ) => spec["type"] != "ExternalName",
            (Some("core.v1.ServiceSpec"), Some("healthCheckNodePort")) => {
                balanced && spec["externalTrafficPolicy"] == "Local"
            }
            (Some("core.v1.ServicePort"), Some("nodePort")) => {
                spec["type"] == "NodePort"
                    || balanced && spec["allocateLoadBalancerNodePorts"] != false
            }
            _ => false,
        }
    }

    /// The outermost value around `path` that git holds and whose schema passes `test`.
    fn outermost(&self, path: &FieldPath, test: impl Fn(&Node) -> bool) -> Option<FieldPath> {
        let (mut node, mut written) = (self.root, self.manifest);
        for (depth, step) in path.0.iter().enumerate() {
            if depth > 0 && !written.is_null() && test(node) {
                return Some(FieldPath(path.0.iter().take(depth).cloned().collect()));
            }
            (node, written) = (node.child(step)?, step.get(written)?);
        }
        None
    }

    fn has_within(&self, outer: &FieldPath, cause: Cause) -> bool {
        self.alterations.iter().any(|alteration| {
            alteration.cause == cause
                && alteration.path != *outer
                && alteration.path.starts_with(outer)
        })
    }
}

/// A merge patch leaves these out.
fn is_only_nulls(value: &Value) -> bool {
    value.is_null()
        || value
            .as_object()
            .is_some_and(|fields| !fields.is_empty() && fields.values().all(is_only_nulls))
}

/// Whether Argo CD has the kind's Go type.
fn is_typed(schema: &Schema, manifest: &Value) -> bool {
    schema.is_built_in()
        && !matches!(manifest["kind"].as_str(), Some("CustomResourceDefinition" | "APIService"))
}

/// Go's JSON decoder ignores letter case, so the round trip takes such a field for the real one and loses it.
fn is_in_the_wrong_case(root: &Node, path: &FieldPath) -> bool {
    let parent = path.parent().and_then(|parent| root.at(&parent.0));
    parent.zip(path.last_key()).is_some_and(|(parent, key)| {
        parent.fields().keys().any(|known| known.eq_ignore_ascii_case(key))
    })
}
