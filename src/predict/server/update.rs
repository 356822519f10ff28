//! How the live object shows through an update.

use serde_json::Value;

use super::Method;
use super::refusal::{Ground, Refusals};
use super::validate::walk_update;
use crate::manifest::{FieldPath, Step, ValueExt, is_unknown};
use crate::schema::{Node, Schema, Type};

pub(super) struct Update<'a> {
    pub live: Value,
    pub manifest: &'a Value,
    /// The manifest that `live` was made from.
    pub previous: &'a Value,
    pub method: Method,
}

impl Update<'_> {
    /// Brings into `stored` what the server keeps of the live object, or clears for it.
    pub fn carry_over(&self, schema: &Schema, stored: &mut Value, refusals: &mut Refusals) {
        match self.manifest["kind"].as_str().filter(|_| schema.is_built_in()) {
            Some("Secret") if self.method != Method::Whole => self.keep_string_data(stored),
            Some("Service") => {
                self.keep_headless(stored);
                self.clear_fields_of_the_old_type(stored, refusals);
            }
            _ => {}
        }
    }

    /// The server moved these keys to `data`, where removing them from `stringData` does not reach.
    fn keep_string_data(&self, stored: &mut Value) {
        for (key, _) in self.previous.entries_at("stringData") {
            let data = stored.as_object_mut().map(|fields| {
                fields.entry("data").or_insert_with(|| Value::Object(Default::default()))
            });
            if let Some(data) = data.and_then(Value::as_object_mut) {
                data.entry(key).or_insert_with(|| self.live["data"][key].clone());
            }
        }
    }

    fn keep_headless(&self, stored: &mut Value) {
        let stays =
            self.live["spec"]["clusterIP"] == "None" && stored["spec"]["type"] == "ClusterIP";
        if let Some(spec) = stored.get_mut("spec").and_then(Value::as_object_mut).filter(|_| stays)
        {
            spec.entry("clusterIP").or_insert_with(|| "None".into());
        }
    }

    fn clear_fields_of_the_old_type(&self, stored: &mut Value, refusals: &mut Refusals) {
        let (spec, new_type) = (FieldPath::of("spec"), stored["spec"]["type"].clone());
        let mut fields =
            vec![spec.key("allocateLoadBalancerNodePorts"), spec.key("loadBalancerClass")];
        if new_type == "ClusterIP" {
            fields.extend(
                stored["spec"]["externalIPs"].is_null().then(|| spec.key("externalTrafficPolicy")),
            );
            fields.extend(
                (0..stored.items_at("spec.ports").len())
                    .map(|index| spec.key("ports").index(index).key("nodePort")),
            );
        }
        if self.live["spec"]["type"] == new_type
            || new_type == "LoadBalancer"
            || is_unknown(&new_type)
        {
            return;
        }
        for field in fields.iter().filter(|field| {
            field.get(self.manifest).is_some() && field.get(self.manifest) == field.get(&self.live)
        }) {
            field.get_mut(stored).map(Value::take);
            refusals.push(
                Ground::NextSync,
                &field.0,
                "does not fit the new `type`, so it is dropped once and refused from then on",
            );
        }
    }

    /// Nobody owns a default, so a null on the map around it removes only what git had set.
    fn keep_defaults_under_null(&self, manifest: &mut Value) {
        let nulls: Vec<_> = FieldPath::leaves(manifest)
            .into_iter()
            .filter(|(_, value)| value.is_null())
            .map(|(path, _)| path)
            .collect();
        for path in nulls {
            let kept = path
                .get(&self.live)
                .zip(path.get(self.previous))
                .and_then(|(live, previous)| unowned(live, previous));
            if let (Some(kept), Some(slot)) = (kept, path.get_mut(manifest)) {
                *slot = kept;
            }
        }
    }

    /// The manifest as it takes effect: to a Go type, the null that an emptied map leaves means "not set".
    pub fn effective_manifest(&self, root: &Node) -> Value {
        let mut manifest = self.manifest.clone();
        for (path, _) in self.emptied_maps(root).into_iter().filter(|(_, node)| node.go.is_some()) {
            path.get_mut(&mut manifest).map(Value::take);
        }
        if self.method == Method::ServerSide && root.go.is_none() {
            self.keep_defaults_under_null(&mut manifest);
        }
        manifest
    }

    /// A CRD's schema refuses that null, unless a default keeps the map alive.
    pub fn refuse_emptied_maps(&self, root: &Node, refusals: &mut Refusals) {
        for (path, node) in self.emptied_maps(root) {
            if node.go.is_none()
                && !node.nullable
                && node.default.is_none()
                && path.get(&self.live) == path.get(self.previous)
            {
                refusals.push(
                    Ground::Emptied,
                    &path.0,
                    "loses its last key, and the merge leaves a null in its place",
                );
            }
        }
    }

    /// Whether `path` is in a second copy of an item that the live list has. kubectl's patch merges the two.
    pub fn is_merged_away(&self, root: &Node, path: &FieldPath) -> bool {
        let is_copy = |item: FieldPath| {
            let (Some(Step::Index(index)), Some(list)) = (item.0.last(), item.parent()) else {
                return false;
            };
            let merges = root
                .at(&list.0)
                .and_then(|node| node.go.as_ref())
                .is_some_and(|go| go.merge_key.is_some());
            let holds_it = |object, before| {
                list.get(object).and_then(Value::as_array).is_some_and(|items| {
                    items.iter().take(before).any(|other| Some(other) == item.get(self.manifest))
                })
            };
            merges && holds_it(self.manifest, *index) && holds_it(self.previous, usize::MAX)
        };
        self.method == Method::ClientSide
            && std::iter::successors(Some(path.clone()), FieldPath::parent).any(is_copy)
    }

    /// When server-side apply removes the last key of a map, it leaves a null.
    fn emptied_maps<'n>(&self, root: &'n Node) -> Vec<(FieldPath, &'n Node)> {
        let mut emptied = Vec::new();
        let has_keys = |map: &Value| map.as_object().map(|map| !map.is_empty());
        walk_update(
            root,
            self.manifest,
            Some(self.previous),
            false,
            &mut Vec::new(),
            &mut |visit| {
                if self.method == Method::ServerSide
                    && has_keys(visit.value) == Some(false)
                    && visit.old.and_then(has_keys) == Some(true)
                {
                    let is_replaced = (1..=visit.path.len()).any(|depth| {
                        visit
                            .path
                            .get(..depth)
                            .and_then(|above| root.at(above))
                            .is_some_and(Node::is_atomic)
                    });
                    let node = root
                        .at(visit.path)
                        .filter(|node| node.holds == Type::Object && !is_replaced);
                    emptied.extend(node.map(|node| (FieldPath(visit.path.to_vec()), node)));
                }
            },
        );
        emptied
    }
}

/// The part of a live map that its manifest did not set.
fn unowned(live: &Value, manifest: &Value) -> Option<Value> {
    let entries = live.as_object()?.iter().filter_map(|(key, value)| {
        Some((
            key.clone(),
            manifest
                .get(key)
                .map_or_else(|| Some(value.clone()), |written| unowned(value, written))?,
        ))
    });
    Some(Value::Object(entries.collect()))
        .filter(|kept| kept.as_object().is_some_and(|kept| !kept.is_empty()))
}
