//! A namespace that, taken together, does not fit in its quota.

use super::comparison::{Spaces, Write, makes_more_pods};
use super::doubt::Doubt;
use super::fault::{Refused, consequence};
use crate::manifest::{FieldPath, ValueExt};
use crate::model::Placed;
use crate::predict::admission::quota::{self, Account, Share};
use crate::predict::admission::{Pod, Space};
use crate::rules::{Finding, Outcome, Severity, listed};

/// It stands on what grew most, or else on the quota.
pub fn in_quota<'a>(spaces: &Spaces<'a>, quota: Placed<'a>) -> Option<Finding> {
    let after = accounts(&spaces.after, quota, &|placed| spaces.write_of(placed));
    let before_under = |quota: Option<Placed<'a>>| {
        let quota = quota.filter(|_| !spaces.change.is_no_change());
        quota.map_or_else(Vec::new, |quota| accounts(&spaces.before, quota, &|_| Write::Nothing))
    };
    let (as_it_was, under_this) =
        (before_under(spaces.change.earlier(quota)), before_under(Some(quota)));
    let is_worse = |new: &&Account| {
        new.excess() > as_it_was.iter().find(|old| old.name == new.name).map_or(0, Account::excess)
    };
    let worse: Vec<_> = after.iter().filter(is_worse).collect();
    let Some(account) = worse.first() else {
        return under_this
            .iter()
            .zip(&after)
            .find_map(|(old, new)| stalled_rollout(spaces, quota, old, new));
    };
    let sums = worse
        .iter()
        .map(|own| format!("`{}` of `{}` where it allows `{}`", own.used(), own.name, own.hard));
    let why = format!("What git deploys takes from {} at least {}", quota.title(), listed(sums));
    let earlier = |share: &Share<'a>| {
        under_this.iter().find(|old| old.name == account.name)?.share_of(share.placed)
    };
    let growth =
        |share: &&Share<'a>| share.amount.nanos - earlier(share).map_or(0, |old| old.amount.nanos);
    let grown =
        account.shares.iter().filter(|share| spaces.is_written(share.placed) && growth(share) > 0);
    let hard = FieldPath::of("spec.hard").key(account.name);
    let Some(share) = grown.max_by_key(growth) else {
        let users = listed(account.shares.iter().map(|share| share.placed.title()));
        let message = format!(
            "What runs stays, but {users} cannot be made again in full, and rollouts may stall. {why}. Raise the quota, or first ask for less."
        );
        let finding = Finding::warning(Outcome::Runtime, quota.place(hard), message);
        return Some(
            account.shares.iter().fold(finding, |all, own| all.concerning(own.placed.application)),
        );
    };
    let refused = refused(account, share);
    let doubt =
        Doubt::about(&spaces.after, share.placed, refused == Refused::Pods, None, &[(quota, hard)]);
    // What comes and goes may find room before the rest is up.
    let is_sure = account.lasting().max(share.amount).nanos > account.hard.nanos;
    let severity = doubt.most.min(if is_sure { Severity::Error } else { Severity::Warning });
    let (outcome, consequence) = consequence(share.placed, refused, severity == Severity::Error);
    let message = format!(
        "{consequence} once the quota is full{}. {why}. Raise the quota, or ask for less.",
        doubt.unless
    );
    let per_pod = |share: &Share| share.per_pod.map(|own| own.nanos);
    let has_more_pods =
        share.per_pod.is_some() && earlier(share).and_then(per_pod) == per_pod(share);
    let field = if has_more_pods { FieldPath::of("spec.replicas") } else { share.field.clone() };
    Some(Finding::new(severity, outcome, share.placed.place(field), message).about(quota.title()))
}

fn accounts<'a>(
    space: &Space<'a>,
    quota: Placed<'a>,
    write: &dyn Fn(Placed<'a>) -> Write<'a>,
) -> Vec<Account<'a>> {
    // A Pod that is left alone still runs, and a Job has ended.
    let counted = space
        .workloads()
        .into_iter()
        .filter(|own| own.id.kind == "Pod" || makes_more_pods(*own, write(*own)));
    quota::accounts(space, quota, &Vec::from_iter(counted.filter_map(|own| Pod::of(space, own))))
}

fn refused(account: &Account, share: &Share) -> Refused {
    match (share.placed.id.kind.as_str(), share.per_pod) {
        ("Pod", _) => Refused::Object,
        (_, Some(_)) => Refused::Pods,
        ("StatefulSet", _) if account.name != "count/statefulsets.apps" => Refused::Claims,
        _ => Refused::Object,
    }
}

/// A Deployment that may take no pod away must first find room for one more.
fn stalled_rollout<'a>(
    spaces: &Spaces<'a>,
    quota: Placed,
    before: &Account<'a>,
    after: &Account<'a>,
) -> Option<Finding> {
    let stalls = |share: &&Share<'a>| {
        let Some((old, new_pod)) = before.share_of(share.placed).zip(share.per_pod) else {
            return false;
        };
        let rolls =
            || old.placed.body().at("spec.template") != share.placed.body().at("spec.template");
        let at_the_start =
            (after.lasting().nanos - share.amount.nanos).saturating_add(old.amount.nanos);
        at_the_start.saturating_add(new_pod.nanos) > after.hard.nanos
            && rolls()
            && quota::must_surge(&spaces.after, share.placed)
    };
    let share = after.shares.iter().find(stalls)?;
    let message = format!(
        "The rollout of {} may stall: it starts a new pod before it stops an old one, and {} has no `{}` left for that. Raise the quota, or set `maxUnavailable: 1`.",
        share.placed.title(),
        quota.title(),
        after.name
    );
    Some(
        Finding::notice(
            Outcome::Runtime,
            share.placed.place(FieldPath::of("spec.strategy")),
            message,
        )
        .about(quota.title()),
    )
}
