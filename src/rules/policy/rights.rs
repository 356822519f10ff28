//! What one of Kyverno's controllers may do in a cluster.

use crate::discover::selects;
use crate::manifest::{Value, ValueExt};
use crate::model::{Placed, Snapshot, Sought};
use crate::schema::is_built_in_group;

const RBAC: &str = "rbac.authorization.k8s.io";
/// What the chart itself lets the background controller write.
const WRITABLE_BY_DEFAULT: [&str; 9] = [
    "configmaps",
    "secrets",
    "resourcequotas",
    "limitranges",
    "networkpolicies",
    "ingresses",
    "ingressclasses",
    "roles",
    "rolebindings",
];

pub struct Rights<'a> {
    rules: Vec<&'a Value>,
    /// The values of Kyverno's chart, if that could not be rendered.
    unrendered_chart: Option<Value>,
    is_admin: bool,
}

impl<'a> Rights<'a> {
    /// `controller` is `background`, `reports` or `cleanup`. `None` if the repository does not install Kyverno.
    pub fn of(snapshot: &'a Snapshot, cluster: &str, controller: &str) -> Option<Self> {
        let roles = snapshot.in_cluster(cluster, RBAC, "ClusterRole");
        let suffix = format!("{controller}-controller");
        let is_its_account = |subject: &Value| {
            subject
                .str_at("name")
                .is_some_and(|name| name.contains("kyverno") && name.ends_with(&suffix))
        };
        let bindings = ["ClusterRoleBinding", "RoleBinding"]
            .into_iter()
            .flat_map(|kind| snapshot.in_cluster(cluster, RBAC, kind));
        let bound: Vec<_> = bindings
            .filter(|binding| binding.body().items_at("subjects").iter().any(is_its_account))
            .filter_map(|binding| binding.body().str_at("roleRef.name"))
            .collect();
        let own: Vec<_> = roles
            .iter()
            .filter(|role| {
                role.id.name.contains("kyverno")
                    && role.id.name.ends_with(&suffix)
                    && role.body().get("aggregationRule").is_some()
            })
            .collect();
        let is_aggregated = |role: &Placed| match own.as_slice() {
            [] => {
                role.label(&format!("rbac.kyverno.io/aggregate-to-{suffix}")) == Some("true")
                    || role.label("app.kubernetes.io/component") == Some(&suffix)
            }
            own => own
                .iter()
                .flat_map(|own| own.body().items_at("aggregationRule.clusterRoleSelectors"))
                .any(|selector| {
                    selects(selector, role.body().at("metadata.labels")) != Some(false)
                }),
        };
        // The chart binds every controller to `view`.
        let is_viewable = |role: &Placed| {
            role.label("rbac.authorization.k8s.io/aggregate-to-view") == Some("true")
        };
        let namespaced =
            snapshot.search(bound.iter().map(|name| Sought::kind(RBAC, "Role").named(name)));
        let granted = roles
            .iter()
            .copied()
            .filter(|role| {
                is_aggregated(role) || is_viewable(role) || bound.contains(&role.id.name.as_str())
            })
            .chain(namespaced);
        let mut applications = snapshot.applications().iter();
        let chart = applications.find(|own| own.cluster == cluster && own.lacks_chart("kyverno"));
        let unrendered_chart =
            chart.filter(|_| own.is_empty()).map(|chart| snapshot.configuration_of(chart));
        (!own.is_empty() || unrendered_chart.is_some()).then(|| Self {
            rules: granted.flat_map(|role| role.body().items_at("rules")).collect(),
            unrendered_chart,
            is_admin: bound.iter().any(|role| matches!(*role, "cluster-admin" | "admin" | "edit")),
        })
    }

    pub fn allow(&self, verb: &str, group: Option<&str>, plural: &str) -> bool {
        let lists = |rule: &Value, key: &str, wanted: &str| {
            rule.strings_at(key).iter().any(|listed| *listed == "*" || *listed == wanted)
        };
        let by_chart = |values: &Value| {
            let says = |word: &str| values.has_text(&|text| text.contains(word));
            group.is_none_or(is_built_in_group) && WRITABLE_BY_DEFAULT.contains(&plural)
                || says(plural)
                || says("extraResources") && says("*")
        };
        self.is_admin
            || self.unrendered_chart.as_ref().is_some_and(by_chart)
            || self.rules.iter().any(|rule| {
                lists(rule, "verbs", verb)
                    && lists(rule, "resources", plural)
                    && group.is_none_or(|group| lists(rule, "apiGroups", group))
            })
    }
}
