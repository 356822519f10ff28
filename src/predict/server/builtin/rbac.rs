//! Roles and their bindings.

use super::names::Name;
use super::{Refusals, Spot, one_word_of};

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn role(role: &Spot, refusals: &mut Refusals) {
    for rule in role.key("rules").items() {
        let urls = rule.key("nonResourceURLs");
        if urls.is_missing() {
            refusals.require(&rule.key("apiGroups"));
            refusals.require(&rule.key("resources"));
        } else if urls.is_given() && role.key("kind").is("Role") {
            refusals.invalid(&urls, "can only be set in a ClusterRole");
        } else if let (true, Some(key)) =
            (urls.is_given(), rule.given(&["apiGroups", "resources"]).first())
        {
            refusals.invalid(&urls, format!("cannot share a rule with `{key}`"));
        }
    }
}

pub(super) fn binding(binding: &Spot, refusals: &mut Refusals) {
    let cluster_wide = binding.key("kind").is("ClusterRoleBinding");
    one_word_of(&binding.get("roleRef.apiGroup"), &[GROUP], refusals);
    one_word_of(
        &binding.get("roleRef.kind"),
        if cluster_wide { &["ClusterRole"] } else { &["Role", "ClusterRole"] },
        refusals,
    );
    for subject in binding.key("subjects").items() {
        let (kind, group) = (subject.key("kind"), subject.key("apiGroup"));
        one_word_of(&kind, &["ServiceAccount", "User", "Group"], refusals);
        if kind.is("ServiceAccount") {
            Name::Subdomain.check(&subject.key("name"), refusals);
            if group.is_given() {
                refusals.expected(&group, "empty for a ServiceAccount");
            }
            if cluster_wide {
                refusals.require(&subject.key("namespace"));
            }
        } else if kind.is_given() {
            one_word_of(&group, &[GROUP], refusals);
        }
    }
}
