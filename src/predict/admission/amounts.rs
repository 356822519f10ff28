//! How much of a resource a container or a pod asks for.

use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::predict::server::Quantity;

pub const REQUESTS: &str = "requests";
pub const LIMITS: &str = "limits";

#[derive(Clone, Copy)]
pub enum Amount {
    Unset,
    Unknown,
    Known(Quantity),
}

impl Amount {
    /// `holder` has `resources`, and `side` is `REQUESTS` or `LIMITS`.
    pub fn of(holder: &Value, side: &str, resource: &str) -> Self {
        let mut value = holder;
        for key in ["resources", side, resource] {
            value = match value {
                Value::Null => return Self::Unset,
                Value::Object(fields) => fields.get(key).unwrap_or(&Value::Null),
                _ => return Self::Unknown,
            };
        }
        match value {
            Value::Null => Self::Unset,
            given => Quantity::of(given).map_or(Self::Unknown, Self::Known),
        }
    }

    /// What the pod states for itself, or else what its containers come to.
    pub fn of_pod(spec: &Value, side: &str, resource: &str) -> Self {
        match Self::of(spec, side, resource) {
            Self::Unset => Self::of_containers(spec, side, resource),
            own => own,
        }
    }

    /// The most that they hold at any one time. Sidecars run beside all that starts after them.
    pub fn of_containers(spec: &Value, side: &str, resource: &str) -> Self {
        if spec["initContainers"].is_string() {
            return Self::Unknown;
        }
        let (mut running, mut peak) = (Self::Unset, Self::Unset);
        for init in spec.items_at("initContainers") {
            let with_it = running.joined(Self::of(init, side, resource), Quantity::plus);
            peak = peak.joined(with_it, Quantity::max);
            if init["restartPolicy"] == "Always" {
                running = with_it;
            }
        }
        let own = spec.items_at("containers").iter().map(|own| Self::of(own, side, resource));
        own.fold(running, |sum, own| sum.joined(own, Quantity::plus)).joined(peak, Quantity::max)
    }

    pub fn known(self) -> Option<Quantity> {
        if let Self::Known(quantity) = self { Some(quantity) } else { None }
    }

    pub fn is_unset(self) -> bool {
        matches!(self, Self::Unset)
    }

    fn joined(self, other: Self, join: fn(Quantity, Quantity) -> Quantity) -> Self {
        match (self, other) {
            (Self::Known(own), Self::Known(other)) => Self::Known(join(own, other)),
            (Self::Unset, either) | (either, Self::Unset) => either,
            _ => Self::Unknown,
        }
    }
}

/// Each with its place in the pod.
pub fn containers(pod: &Value) -> impl Iterator<Item = (FieldPath, &Value)> {
    ["spec.initContainers", "spec.containers"]
        .into_iter()
        .flat_map(|list| crate::model::workload::items(pod, &FieldPath::default(), list))
}

/// "container `web`".
pub fn title(container: &Value) -> String {
    format!("container `{}`", container.str_at("name").unwrap_or_default())
}

/// Gives `holder` the amount, unless it states one or may do so.
pub fn fill(holder: &mut Value, side: &str, resource: &str, amount: &Value) {
    let is_named = !holds_unknown(&resource.into());
    if holder.is_object() && is_named && Amount::of(holder, side, resource).is_unset() {
        holder["resources"][side][resource] = amount.clone();
    }
}
