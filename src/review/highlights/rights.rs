//! What an application's roles and bindings allow that they did not.

use std::collections::BTreeMap;

use super::point::Point;
use super::resources::title;
use crate::manifest::{Value, ValueExt};
use crate::model::Placed;
use crate::report::{Topic, listed};
use crate::review::Sides;
use crate::review::rendered_diff::Difference;

const RBAC: &str = "rbac.authorization.k8s.io";
/// A rule's groups, resources and verbs multiply.
const RIGHTS_PER_ROLE: usize = 5_000;
const EARLIER_RULES: usize = 2_000;
const GRAVE: [&str; 7] =
    ["*", "secrets", "pods/exec", "nodes/proxy", "escalate", "bind", "impersonate"];

pub fn gained(sides: &Sides, key: &str, differences: &[Difference]) -> Vec<Point> {
    let of_rbac = || differences.iter().filter(|own| own.resource().id.group == RBAC);
    // A new name is no new right.
    let gone: Vec<_> =
        of_rbac().filter(|own| own.new.is_none()).filter_map(|own| own.old).collect();
    let mut points = Vec::new();
    for (old, new) in of_rbac().filter_map(|own| Some((own.old, own.new?))) {
        let reaches_as_far = |old: &&Placed| {
            old.id.kind.starts_with("Cluster")
                || old.id.kind == new.id.kind && old.namespace() == new.namespace()
        };
        let earlier: Vec<_> = match old {
            Some(old) => vec![old.body()],
            None => gone.iter().filter(reaches_as_far).map(|own| own.body()).collect(),
        };
        points.extend(of_role(new, &earlier));
        let brings_the_role = sides.after.resources_in(key).any(|own| {
            let role = &new.body()["roleRef"];
            role["kind"] == own.id.kind && role["name"] == own.id.name
        });
        // The rights of a role that comes with its first binding are told as the role's.
        if old.is_some() || !brings_the_role {
            points.extend(of_binding(new, &earlier));
        }
    }
    points
}

struct Right<'a> {
    group: &'a str,
    /// Or a URL that is no resource.
    resource: &'a str,
    verb: &'a str,
    /// Empty for all.
    names: &'a [Value],
}

fn of_role(role: Placed, earlier: &[&Value]) -> Vec<Point> {
    let had: Vec<_> =
        earlier.iter().flat_map(|role| role.items_at("rules")).take(EARLIER_RULES).collect();
    let rules = role.body().items_at("rules").iter().filter(|rule| !had.contains(rule));
    let mut verbs: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for right in rules.flat_map(rights_of).take(RIGHTS_PER_ROLE) {
        if !had.iter().any(|rule| allows(rule, &right)) {
            verbs.entry(right.resource).or_default().push(right.verb);
        }
    }
    let mut resources: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (resource, mut verbs) in verbs {
        verbs.sort_unstable();
        verbs.dedup();
        let is_grave = verbs.iter().chain([&resource]).any(|word| GRAVE.contains(word));
        let only_reads = verbs.iter().all(|verb| ["get", "list", "watch"].contains(verb));
        let rank = if is_grave { 0 } else { 1 + usize::from(only_reads) };
        resources.entry((rank, verbs)).or_default().push(resource.into());
    }
    let point = |((rank, verbs), resources): ((usize, Vec<&str>), Vec<String>)| {
        let resources = listed(&resources, |own| format!("`{own}`"));
        let text = format!("{} may `{}` {resources}", title(role.resource), verbs.join(", "));
        Point { topic: Topic::Rights, rank, text }
    };
    resources.into_iter().map(point).collect()
}

fn rights_of(rule: &Value) -> impl Iterator<Item = Right<'_>> {
    let groups = rule.strings_at("apiGroups").into_iter();
    let resources = groups.flat_map(|group| {
        rule.strings_at("resources").into_iter().map(move |resource| (group, resource))
    });
    let urls = rule.strings_at("nonResourceURLs").into_iter().map(|url| ("", url));
    resources.chain(urls).flat_map(move |(group, resource)| {
        let names = rule.items_at("resourceNames");
        rule.strings_at("verbs").into_iter().map(move |verb| Right { group, resource, verb, names })
    })
}

fn allows(rule: &Value, right: &Right) -> bool {
    let lists = |key, wanted| rule.items_at(key).iter().any(|own| own == "*" || own == wanted);
    let names = rule.items_at("resourceNames");
    let has_names = names.is_empty()
        || !right.names.is_empty() && right.names.iter().all(|name| names.contains(name));
    let has_target = match right.resource.starts_with('/') {
        true => lists("nonResourceURLs", right.resource),
        false => lists("apiGroups", right.group) && lists("resources", right.resource),
    };
    has_target && has_names && lists("verbs", right.verb)
}

fn of_binding(binding: Placed, earlier: &[&Value]) -> Option<Point> {
    let role = binding.body().str_at("roleRef.name")?;
    let same_role = earlier.iter().filter(|old| old.str_at("roleRef.name") == Some(role));
    let had: Vec<_> = same_role.flat_map(|old| old.items_at("subjects")).collect();
    let is_new = |subject: &&Value| {
        let fields = ["kind", "name", "namespace"];
        !had.iter().any(|old| fields.iter().all(|field| old[field] == subject[field]))
    };
    let subjects = binding.body().items_at("subjects").iter().filter(is_new);
    let names: Vec<_> = subjects.filter_map(|subject| subject.text_at("name")).collect();
    let rank = usize::from(!["cluster-admin", "admin", "edit"].contains(&role));
    let text = format!("the role `{role}` goes to {}", listed(&names, |own| format!("`{own}`")));
    (!names.is_empty()).then_some(Point { topic: Topic::Rights, rank, text })
}
