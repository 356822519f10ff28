//! What LimitRanges give to containers, and what they ask of containers, pods and claims.

use std::collections::BTreeMap;

use super::amounts::{self, Amount, LIMITS, REQUESTS};
use crate::manifest::{FieldPath, UNKNOWN, Value, ValueExt};
use crate::model::Placed;
use crate::model::workload::items;
use crate::predict::server::Quantity;

pub struct Breach<'a> {
    pub range: Placed<'a>,
    /// In the range.
    pub bound: FieldPath,
    /// In the pod or claim.
    pub field: FieldPath,
    /// Completes a sentence that starts with the range: "allows a container at most `4Gi` of `memory`".
    pub demand: String,
    pub remedy: String,
    /// Stating an amount would do.
    pub is_unset: bool,
}

/// By side and resource: the range that gives it, where, and the amount.
pub(super) type Defaults<'a> = BTreeMap<(&'static str, &'a str), (Placed<'a>, FieldPath, Value)>;

/// The server reads the ranges in no order, so where they differ the amount is unknown.
pub(super) fn defaults<'a>(ranges: &[Placed<'a>]) -> Defaults<'a> {
    // Of the keys that give a side, the later wins.
    const KEYS: [(&str, &[&str]); 2] =
        [(LIMITS, &["max", "default"]), (REQUESTS, &["min", "max", "default", "defaultRequest"])];
    let mut all = Defaults::new();
    for range in ranges {
        let mut own = Defaults::new();
        for (at, item) in entries(*range, "Container") {
            for (side, key) in
                KEYS.iter().flat_map(|(side, keys)| keys.iter().map(move |key| (*side, key)))
            {
                for (resource, amount) in item.entries_at(key) {
                    let amount = Quantity::of(amount).map_or(UNKNOWN.into(), |own| own.to_string());
                    own.insert(
                        (side, resource),
                        (*range, at.key(key).key(resource), amount.into()),
                    );
                }
            }
        }
        for (key, default) in own {
            let (.., amount) = all.entry(key).or_insert_with(|| default.clone());
            if *amount != default.2 {
                *amount = UNKNOWN.into();
            }
        }
    }
    all
}

fn entries<'a>(range: Placed<'a>, kind: &str) -> Vec<(FieldPath, &'a Value)> {
    let mut all = items(range.body(), &FieldPath::default(), "spec.limits");
    all.retain(|(_, item)| item["type"] == kind);
    all
}

/// What a range measures.
struct Measured<'a> {
    kind: &'static str,
    title: String,
    at: FieldPath,
    amount: &'a dyn Fn(&str, &str) -> Amount,
}

/// `pod` has been given the defaults.
pub fn of_pod<'a>(ranges: &[Placed<'a>], pod: &Value) -> Vec<Breach<'a>> {
    let (mut found, defaults) = (Vec::new(), defaults(ranges));
    for (at, container) in amounts::containers(pod) {
        found.extend(below_request(&defaults, &at, container));
        let amount = &|side: &str, resource: &str| Amount::of(container, side, resource);
        let title = amounts::title(container);
        found.extend(Measured { kind: "Container", title, at, amount }.breaches(ranges));
    }
    found.extend(above_pod(&defaults, pod));
    let amount = &|side: &str, resource: &str| Amount::of_pod(&pod["spec"], side, resource);
    let whole =
        Measured { kind: "Pod", title: "the pod".into(), at: FieldPath::of("spec"), amount };
    found.extend(whole.breaches(ranges));
    found
}

/// `spec` is the claim's, and stands at `at`.
pub fn of_claim<'a>(ranges: &[Placed<'a>], at: FieldPath, spec: &Value) -> Vec<Breach<'a>> {
    let amount = &|side: &str, resource: &str| Amount::of(spec, side, resource);
    Measured { kind: "PersistentVolumeClaim", title: "the claim".into(), at, amount }
        .breaches(ranges)
}

/// A default limit that lies below the container's request makes the pod invalid.
fn below_request<'a>(
    defaults: &Defaults<'a>,
    at: &FieldPath,
    container: &Value,
) -> Vec<Breach<'a>> {
    let limits = defaults.iter().filter(|((side, _), _)| *side == LIMITS);
    let breaches = limits.filter_map(|((_, resource), (range, bound, default))| {
        let [request, limit] = [REQUESTS, LIMITS].map(|side| Amount::of(container, side, resource).known());
        let (request, limit, title) = (request?, limit?, amounts::title(container));
        (Quantity::of(default)?.nanos == limit.nanos && request.nanos > limit.nanos).then(|| Breach {
            range: *range,
            bound: bound.clone(),
            field: at.join("resources.requests").key(resource),
            demand: format!("gives {title} a `{resource}` limit of `{limit}`, below its request of `{request}`"),
            remedy: format!("give {title} a `{resource}` limit of its own"),
            is_unset: true,
        })
    });
    breaches.collect()
}

/// So do defaults that take the containers past what the pod states for itself.
fn above_pod<'a>(defaults: &Defaults<'a>, pod: &Value) -> Vec<Breach<'a>> {
    let breaches = defaults.iter().filter_map(|((side, resource), (range, bound, default))| {
        let (spec, default) = (&pod["spec"], Quantity::of(default)?);
        let own = Amount::of(spec, side, resource).known()?;
        let has_default = |container: &Value| {
            Amount::of(container, side, resource).known().is_some_and(|own| own.nanos == default.nanos)
        };
        let needed = match *side {
            LIMITS => spec.items_at("containers").iter().any(has_default).then_some(default)?,
            _ => Amount::of_containers(spec, side, resource).known()?,
        };
        (needed.nanos > own.nanos).then(|| Breach {
            range: *range,
            bound: bound.clone(),
            field: FieldPath::of("spec.resources").key(side).key(resource),
            demand: format!("takes the containers' `{side}.{resource}` to `{needed}`, above the pod's own `{own}`"),
            remedy: format!("state `{side}.{resource}` on each container"),
            is_unset: true,
        })
    });
    breaches.collect()
}

impl Measured<'_> {
    fn breaches<'a>(&self, ranges: &[Placed<'a>]) -> Vec<Breach<'a>> {
        let mut found = Vec::new();
        for range in ranges {
            for (at, item) in entries(*range, self.kind) {
                for key in ["min", "max", "maxLimitRequestRatio"] {
                    let bounds = item.entries_at(key).into_iter();
                    found.extend(bounds.filter_map(|(resource, bound)| {
                        let at = at.key(key).key(resource);
                        self.breach(*range, at, key, resource, Quantity::of(bound)?)
                    }));
                }
            }
        }
        found
    }

    fn breach<'a>(
        &self,
        range: Placed<'a>,
        at: FieldPath,
        key: &str,
        resource: &str,
        bound: Quantity,
    ) -> Option<Breach<'a>> {
        let is_claim = self.kind == "PersistentVolumeClaim";
        let amount = |side: &str| (self.amount)(side, resource);
        let nanos = |side: &str| amount(side).known().map(|own| own.nanos);
        // The side that must be stated comes first.
        let sides: &[&str] = match key {
            "maxLimitRequestRatio" if is_claim => return None,
            _ if is_claim => &[REQUESTS],
            "max" => &[LIMITS, REQUESTS],
            _ => &[REQUESTS, LIMITS],
        };
        let needed = if key == "maxLimitRequestRatio" { sides } else { sides.get(..1)? };
        let unset = needed.iter().find(|side| amount(side).is_unset());
        let is_past = |side: &&&str| match (key, nanos(side)) {
            (_, None) => false,
            ("min", Some(own)) => own < bound.nanos,
            ("max", Some(own)) => own > bound.nanos,
            (_, Some(own)) => {
                own == 0
                    || **side == LIMITS
                        && nanos(REQUESTS).is_some_and(|request| exceeds(own, request, bound))
            }
        };
        let side = unset.or_else(|| sides.iter().find(is_past))?;
        let (who, title) =
            (if is_claim { "claim".into() } else { self.kind.to_lowercase() }, &self.title);
        let demand = match key {
            "min" => format!("asks each {who} for at least `{bound}` of `{resource}`"),
            "max" => format!("allows a {who} at most `{bound}` of `{resource}`"),
            _ => format!(
                "allows a {who} a `{resource}` limit of at most {} times its request",
                bound.nanos as f64 / 1e9
            ),
        };
        let remedy = match amount(side).known() {
            None => format!("state `{side}.{resource}` for {title}"),
            Some(own) if key == "min" || own.nanos == 0 => {
                format!("raise `{side}.{resource}` of {title} from `{own}`")
            }
            Some(own) => format!("lower `{side}.{resource}` of {title} from `{own}`"),
        };
        let field = self.at.key("resources").key(side).key(resource);
        Some(Breach { range, bound: at, field, demand, remedy, is_unset: unset.is_some() })
    }
}

/// The server divides in floating point, and compares in thousandths.
fn exceeds(limit: i128, request: i128, ratio: Quantity) -> bool {
    let thousandths = |nanos: i128| (nanos as f64 / 1e6).ceil();
    thousandths(limit) / thousandths(request) * 1000.0 > thousandths(ratio.nanos)
}
