use super::comparison::{Clusters, Spaces, Write, makes_more_pods};
use super::doubt::RESOURCES;
use super::excess;
use super::fault::{Fault, Refused};
use crate::manifest::FieldPath;
use crate::model::Placed;
use crate::predict::admission::{Pod, Space, limit_range, quota};
use crate::rules::{Change, Finding, Rule, Severity};

pub const RULE: Rule = Rule::new("admission/quota", include_str!("quota.md"), check);

const QUOTA: &str = "ResourceQuota";

fn check(change: &Change) -> Vec<Finding> {
    let clusters = Clusters::of(change);
    clusters.iter().flat_map(|both| both.in_each(&both.namespaces, in_namespace)).collect()
}

fn in_namespace(spaces: &Spaces) -> Vec<Finding> {
    let (space, quotas) = (&spaces.after, spaces.after.of_kind("", QUOTA));
    if quotas.is_empty() && space.limit_ranges.is_empty() {
        return Vec::new();
    }
    let mut objects = [space.workloads(), space.of_kind("", "PersistentVolumeClaim")].concat();
    let differ = spaces.differ_in(&[QUOTA, "LimitRange"]);
    objects.retain(|placed| differ || spaces.is_written(*placed));
    let mut findings = spaces.new_faults(objects, faults);
    findings.extend(quotas.into_iter().filter_map(|quota| excess::in_quota(spaces, quota)));
    findings
}

fn faults<'a>(space: &Space<'a>, placed: Placed<'a>, write: Write) -> Vec<Fault<'a>> {
    let of_range = |breach: limit_range::Breach<'a>, field: FieldPath, refused| Fault {
        source: breach.range.title(),
        identity: field.identity(placed.body()) + &breach.bound.identity(breach.range.body()),
        field,
        refused,
        why: format!("{} {}", breach.range.title(), breach.demand),
        remedy: breach.remedy,
        written: vec![(breach.range, breach.bound)],
        lacks: breach.is_unset.then(|| RESOURCES.into()),
        most: Severity::Error,
    };
    let mut faults = Vec::new();
    for (at, claim) in quota::claims(placed) {
        let refused =
            if placed.id.kind == "StatefulSet" { Refused::Claims } else { Refused::Object };
        for breach in limit_range::of_claim(&space.limit_ranges, at, claim) {
            let field = breach.field.clone();
            faults.push(of_range(breach, field, refused));
        }
    }
    let Some(pod) = Pod::of(space, placed).filter(|_| makes_more_pods(placed, write)) else {
        return faults;
    };
    for breach in limit_range::of_pod(&space.limit_ranges, &pod.object) {
        let field = pod.written_at(&breach.field);
        faults.push(of_range(breach, field, Refused::of(&pod)));
    }
    for quota in space.of_kind("", QUOTA) {
        faults.extend(quota::unstated(quota, &pod.object).into_iter().map(|unstated| Fault {
            source: quota.title(),
            identity: unstated.field.identity(&pod.object),
            field: pod.written_at(&unstated.field),
            refused: Refused::of(&pod),
            why: format!("{} admits only containers that state what it counts", quota.title()),
            remedy: format!("state `{}` for {}", unstated.amount, unstated.container),
            written: vec![(quota, FieldPath::of("spec.hard").key(&unstated.counted))],
            lacks: Some(RESOURCES.into()),
            most: Severity::Error,
        }));
    }
    faults
}
