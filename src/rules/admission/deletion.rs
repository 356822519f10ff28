//! Policies that deny the pruning of what a change removes.

use super::comparison::Spaces;
use super::denial;
use crate::manifest::FieldPath;
use crate::model::{Lookup, Placed};
use crate::predict::admission::{Operation, Policy, Request, budget_for};
use crate::predict::is_hook;
use crate::rules::{Finding, Outcome};

pub fn refused<'a>(policies: &[Policy<'a>], spaces: &Spaces<'a>) -> Vec<Finding> {
    let guards: Vec<_> = policies.iter().filter(|policy| policy.hears(Operation::Delete)).collect();
    let is_pruned = |old: &Placed<'a>| {
        let after = spaces.change.after;
        after.application(&old.application.key).is_some_and(|own| own.policy().prunes)
            && matches!(after.counterpart(*old), Lookup::Absent)
            && !is_hook(old)
            && !old.is_spared_from_prune()
    };
    let pruned =
        if guards.is_empty() { Vec::new() } else { spaces.in_scope(&spaces.before, is_pruned) };
    let refusal = |old: Placed<'a>| {
        let (request, budget) = (Request::deleting(&spaces.after, old), budget_for(old.body()));
        guards.iter().find_map(|policy| {
                let (_, denial) = policy.judge(&request, &|| budget.clone()).denials.into_iter().next()?;
                let message = format!(
                    "{}: the API server refuses to delete {}, which this change removes. {}. Keep it, or first exempt it from the policy.",
                    old.will_fail(false),
                    old.title(),
                    denial::why(policy, &denial)
                );
                let place = policy.placed?.place(FieldPath::of("spec.matchConstraints"));
                let application = spaces.change.after.application(&old.application.key)?;
                Some(Finding::warning(Outcome::SyncFails, place, message).about(old.title()).concerning(application))
            })
    };
    pruned.into_iter().filter_map(refusal).collect()
}
