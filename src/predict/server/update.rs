//! How the live object shows through an update.

use serde_json::Value;

use super::refusal::{Ground, Refusals};
use super::validate::walk_update;
use super::{Method, children};
use crate::manifest::{FieldPath, ValueExt};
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
    pub fn carry_over(&self, schema: &Schema, stored: &mut Value) {
        match self.manifest["kind"].as_str().filter(|_| schema.is_built_in()) {
            Some("Secret") if self.method != Method::Whole => self.keep_string_data(stored),
            Some("Service") => self.clear_fields_of_the_old_type(stored),
            Some(_) => {}
            None if self.method == Method::ServerSide => self.keep_defaults_under_null(stored),
            None => {}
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

    fn clear_fields_of_the_old_type(&self, stored: &mut Value) {
        let (old, new_type) = (&self.live["spec"], stored["spec"]["type"].clone());
        let Some(spec) = stored
            .get_mut("spec")
            .and_then(Value::as_object_mut)
            .filter(|_| old["type"] != new_type && new_type != "LoadBalancer")
        else {
            return;
        };
        let cleared =
            ["allocateLoadBalancerNodePorts", "loadBalancerClass", "externalTrafficPolicy"];
        spec.retain(|key, value| !cleared.contains(&key.as_str()) || old[key] != *value);
        for port in spec
            .get_mut("ports")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
        {
            port.retain(|key, value| {
                key != "nodePort" || !old.items_at("ports").iter().any(|old| old[key] == *value)
            });
        }
    }

    /// Nobody owns a default, so a null on the map around it removes only what git had set.
    fn keep_defaults_under_null(&self, stored: &mut Value) {
        let nulls: Vec<_> = FieldPath::leaves(stored)
            .into_iter()
            .filter(|(_, value)| value.is_null())
            .map(|(path, _)| path)
            .collect();
        for path in nulls {
            let live = path
                .get(&self.live)
                .filter(|live| live.is_object() && path.get(self.previous) != Some(live));
            if let (Some(live), Some(slot)) = (live, path.get_mut(stored)) {
                *slot = live.clone();
            }
        }
    }

    /// When server-side apply removes the last key of a map, it leaves a null, which a CRD's schema refuses.
    pub fn refuse_emptied_maps(&self, root: &Node, refusals: &mut Refusals) {
        walk_update(
            root,
            self.manifest,
            Some(self.previous),
            false,
            &mut Vec::new(),
            &mut |visit| {
                let node = visit.node;
                let merges = node.go.is_none()
                    && matches!(node.holds, Type::Object | Type::List)
                    && !node.is_atomic();
                let is_emptied = (visit.value.is_object() || visit.value.is_array())
                    && children(visit.value).next().is_none()
                    && visit.old.is_some_and(|old| children(old).next().is_some());
                let path = || FieldPath(visit.path.to_vec());
                if self.method == Method::ServerSide
                    && merges
                    && is_emptied
                    && !node.nullable
                    && node.default.is_none()
                    && path().get(&self.live) == visit.old
                {
                    let is_in_atomic = (1..visit.path.len()).any(|depth| {
                        visit
                            .path
                            .get(..depth)
                            .and_then(|above| root.at(above))
                            .is_some_and(Node::is_atomic)
                    });
                    if !is_in_atomic {
                        refusals.push(
                            Ground::Emptied,
                            visit.path,
                            "loses its last entry, and the merge leaves a null in its place",
                        );
                    }
                }
            },
        );
    }
}
