use std::cell::{LazyCell, RefCell};

use super::comparison::{Clusters, Spaces, Write, makes_more_pods};
use super::deletion;
use super::denial::{self, Denied};
use super::fault::{Fault, Refused};
use crate::model::Placed;
use crate::model::workload::Workload;
use crate::predict::admission::{Pod, Policy, Request, Space, budget_for};
use crate::rules::{Change, Finding, Rule};

pub const RULE: Rule = Rule::new("admission/policy", include_str!("policy.md"), check);

struct Policies<'a> {
    before: Vec<Policy<'a>>,
    after: Vec<Policy<'a>>,
    /// The repository's own.
    own: Vec<Policy<'a>>,
    /// Those of `after` that differ, or whose bindings or parameters do.
    changed: Vec<usize>,
}

fn check(change: &Change) -> Vec<Finding> {
    let clusters = Clusters::of(change);
    clusters.iter().flat_map(in_cluster).collect()
}

fn in_cluster<'a>(both: &'a Clusters<'a>) -> Vec<Finding> {
    let (before, after) = (Policy::deployed(&both.before), Policy::deployed(&both.after));
    let own = Policy::among(&both.after, both.change.texts.own_policies());
    if after.is_empty() && own.is_empty() {
        return Vec::new();
    }
    let is_changed = |index: &usize| !before.iter().any(|old| old.is_alike(&after[*index]));
    let changed: Vec<_> = (0..after.len()).filter(is_changed).collect();
    let mut namespaces = both.namespaces.clone();
    if !changed.is_empty() {
        namespaces.extend(both.after.namespaces());
    }
    let policies = Policies { before, after, own, changed };
    both.in_each(&namespaces, |spaces| {
        [policies.writes(spaces), deletion::refused(&policies.after, spaces)].concat()
    })
}

impl<'a> Policies<'a> {
    fn writes(&self, spaces: &Spaces<'a>) -> Vec<Finding> {
        let is_about = |policy: &Policy, placed: &Placed| {
            policy.lists(&placed.id.group, &|| spaces.after.cluster.plural(placed))
                || Workload::of(*placed).is_some() && policy.lists("", &|| "pods".into())
        };
        let is_relabelled = spaces.differ_in(&[]);
        let is_judged = |placed: &Placed<'a>| {
            self.changed.iter().any(|index| is_about(&self.after[*index], placed))
                || self.after.iter().chain(&self.own).any(|policy| is_about(policy, placed))
                    && (is_relabelled || spaces.is_written(*placed))
        };
        let objects = match self.changed.is_empty() && !is_relabelled {
            true => spaces.in_scope(&spaces.after, is_judged),
            false => spaces.after.objects(is_judged),
        };
        let gaps = RefCell::default();
        let findings = spaces.new_faults(objects, |space, placed, write| {
            let gaps = std::ptr::eq(space, &spaces.after).then_some(&gaps);
            self.faults(space, placed, write, gaps)
        });
        [findings, gaps.into_inner()].concat()
    }

    /// `gaps` takes what could not be judged after the change, and is `None` before it.
    fn faults(
        &self,
        space: &Space<'a>,
        placed: Placed<'a>,
        write: Write<'a>,
        gaps: Option<&RefCell<Vec<Finding>>>,
    ) -> Vec<Fault<'a>> {
        let pod = Pod::of(space, placed).filter(|_| makes_more_pods(placed, write));
        let requests = requests(space, placed, write, pod.as_ref());
        let deployed = if gaps.is_some() { &self.after } else { &self.before };
        let own = self.own.iter().filter(|_| !matches!(write, Write::Nothing));
        let (mut faults, budget) = (Vec::new(), LazyCell::new(|| budget_for(placed.body())));
        for policy in deployed.iter().chain(own) {
            for (request, refused) in &requests {
                let verdict = policy.judge(request, &|| budget.clone());
                gaps.inspect(|gaps| {
                    gaps.borrow_mut().extend(denial::gap(policy, placed, &verdict))
                });
                if verdict.denials.is_empty() {
                    continue;
                }
                let earlier = self.before.iter().find(|old| old.resource.id == policy.resource.id);
                let denied =
                    Denied { policy, earlier, placed, write, refused: *refused, pod: pod.as_ref() };
                faults.extend(verdict.denials.into_iter().map(|(by, why)| denied.fault(by, why)));
                break;
            }
        }
        faults
    }
}

/// What the server will be asked about an object, the soonest first.
fn requests<'s, 'a>(
    space: &'s Space<'a>,
    placed: Placed<'a>,
    write: Write<'a>,
    pod: Option<&Pod<'a>>,
) -> Vec<(Request<'s, 'a>, Refused)> {
    let writing = |live, refused| Some((Request::writing(space, placed, live), refused));
    let of_pods = pod.map(|pod| (Request::creating(space, pod), Refused::of(pod)));
    let all = match write {
        Write::Update(live) if placed.is("", "Pod") => vec![writing(Some(live), Refused::Object)],
        _ if placed.is("", "Pod") => vec![of_pods],
        Write::Creation => vec![writing(None, Refused::Object), of_pods],
        Write::Update(live) => vec![writing(Some(live), Refused::Object), of_pods],
        Write::Nothing => {
            vec![writing(Some(placed), Refused::Object), of_pods, writing(None, Refused::Creation)]
        }
    };
    all.into_iter().flatten().collect()
}
