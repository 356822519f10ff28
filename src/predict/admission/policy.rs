//! ValidatingAdmissionPolicies, their bindings and their parameters.

use std::collections::HashSet;
use std::sync::Arc;

use super::cel::{Expression, Scope, Stop};
use super::matching::{self, matches, picks};
use super::{Cluster, Operation, Request};
use crate::budget::{Bound, Budget};
use crate::limits;
use crate::manifest::{Resource, Value, ValueExt, holds_unknown};
use crate::model::{Lookup, Namespace, ObjectKey, Placed};
use crate::predict::server::{self, cel_steps_on};

const GROUP: &str = "admissionregistration.k8s.io";
const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

pub struct Policy<'a> {
    pub resource: &'a Resource,
    /// `None` for one that only the settings name.
    pub placed: Option<Placed<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// All objects of its `paramKind`, each with its namespace.
    pub parameters: Vec<(&'a str, &'a Resource, Option<Placed<'a>>)>,
    conditions: Vec<Expression<'a>>,
    variables: Vec<(&'a str, Expression<'a>)>,
    validations: Vec<(Expression<'a>, Expression<'a>, &'a Value)>,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: &'a str,
    pub spec: &'a Value,
    pub placed: Option<Placed<'a>>,
}

pub enum Denial<'a> {
    /// The validation of this index is false. With its message, if it has one.
    Broken {
        index: usize,
        expression: &'a str,
        message: Option<String>,
    },
    /// An expression ends in this error, and the policy fails closed.
    Failed {
        expression: &'a str,
        error: String,
    },
    NoParameters,
}

#[derive(Default)]
pub struct Verdict<'a> {
    pub denials: Vec<(Binding<'a>, Denial<'a>)>,
    /// An expression could not be decided here.
    pub is_open: bool,
    pub passed: Option<Bound>,
}

/// For all the policies on one object and its pods.
pub fn budget_for(object: &Value) -> Budget {
    let steps = cel_steps_on(object).max(limits::POLICY_STEPS);
    Budget::new(steps, Bound::CelSteps(steps))
}

impl<'a> Policy<'a> {
    /// Those that git binds in the cluster.
    pub fn deployed(cluster: &Cluster<'a>) -> Vec<Self> {
        let bindings = cluster.of_kind(GROUP, BINDING);
        let policy = |placed: Placed<'a>| {
            let own =
                bindings.iter().filter(|own| own.body().at("spec.policyName") == &placed.id.name);
            let own: Vec<_> = own.map(|own| Binding::new(own.resource, Some(*own))).collect();
            (!own.is_empty()).then(|| Self::new(cluster, placed.resource, Some(placed), own))
        };
        cluster.of_kind(GROUP, POLICY).into_iter().filter_map(policy).collect()
    }

    /// Those among `objects`, which may also hold bindings and parameters. One without a binding holds everywhere.
    pub fn among(cluster: &Cluster<'a>, objects: &'a [Arc<Resource>]) -> Vec<Self> {
        let policy = |resource: &'a Arc<Resource>| {
            let binds = |own: &&Arc<Resource>| {
                own.is(GROUP, BINDING) && own.body().at("spec.policyName") == &resource.id.name
            };
            let mut bindings: Vec<_> =
                objects.iter().filter(binds).map(|own| Binding::new(own, None)).collect();
            if bindings.is_empty() {
                bindings.push(Binding { name: "", spec: &Value::Null, placed: None });
            }
            let mut policy = Self::new(cluster, resource, None, bindings);
            let (group, kind) = policy.parameter_kind().unwrap_or_default();
            let beside = objects.iter().filter(|own| own.is(group, kind));
            let beside: Vec<_> =
                beside.map(|own| (own.id.namespace.as_str(), own.as_ref(), None)).collect();
            if !beside.is_empty() {
                policy.parameters = beside;
            }
            policy
        };
        objects.iter().filter(|own| own.is(GROUP, POLICY)).map(policy).collect()
    }

    fn new(
        cluster: &Cluster<'a>,
        resource: &'a Resource,
        placed: Option<Placed<'a>>,
        bindings: Vec<Binding<'a>>,
    ) -> Self {
        let list = |key| resource.body()["spec"].items_at(key).iter();
        let at = |own: &'a Value, key| Expression::new(own.str_at(key).unwrap_or_default());
        let mut policy = Self {
            resource,
            placed,
            bindings,
            parameters: Vec::new(),
            conditions: list("matchConditions").map(|own| at(own, "expression")).collect(),
            variables: list("variables")
                .map(|own| (own.str_at("name").unwrap_or_default(), at(own, "expression")))
                .collect(),
            validations: list("validations")
                .map(|own| (at(own, "expression"), at(own, "messageExpression"), own))
                .collect(),
        };
        if let Some((group, kind)) = policy.parameter_kind() {
            let all = cluster
                .snapshot
                .of_kind(group, kind)
                .into_iter()
                .filter(|own| cluster.has(own.application));
            policy.parameters =
                all.map(|own| (own.namespace(), own.resource.as_ref(), Some(own))).collect();
        }
        policy
    }

    fn spec(&self) -> &'a Value {
        &self.resource.body()["spec"]
    }

    pub fn parameter_kind(&self) -> Option<(&'a str, &'a str)> {
        let version = self.spec().str_at("paramKind.apiVersion")?;
        Some((
            version.rsplit_once('/').map_or("", |(group, _)| group),
            self.spec().str_at("paramKind.kind")?,
        ))
    }

    /// The parameters that a binding names or selects, in any namespace.
    pub fn parameters_of(
        &self,
        binding: Binding<'a>,
    ) -> impl Iterator<Item = &(&'a str, &'a Resource, Option<Placed<'a>>)> {
        let wanted = &binding.spec["paramRef"];
        self.parameters.iter().filter(move |(_, own, _)| match wanted.get("selector") {
            Some(selector) => {
                picks(selector, own.body().at("metadata.labels"), false) == Some(true)
            }
            None => wanted["name"] == own.id.name,
        })
    }

    /// Whether it can be about objects of this kind. It reads no object.
    pub fn lists(&self, group: &str, plural: &dyn Fn() -> String) -> bool {
        self.spec()
            .items_at("matchConstraints.resourceRules")
            .iter()
            .any(|rule| matching::lists(rule, group, plural))
    }

    pub fn hears(&self, operation: Operation) -> bool {
        let mut rules = self.spec().items_at("matchConstraints.resourceRules").iter();
        rules.any(|rule| {
            rule.strings_at("operations").iter().any(|own| ["*", operation.name()].contains(own))
        })
    }

    /// Whether the two, their bindings and their parameters are the same.
    pub fn is_alike(&self, other: &Self) -> bool {
        let digests = |policy: &Self| -> Vec<_> {
            let bindings = policy.bindings.iter().filter_map(|own| Some(own.placed?.digest));
            let parameters = policy.bindings.iter().flat_map(|own| policy.parameters_of(*own));
            bindings.chain(parameters.map(|(_, own, _)| own.digest)).collect()
        };
        self.resource.digest == other.resource.digest && digests(self) == digests(other)
    }

    /// The names and quoted keys in an expression, and in the variables that it uses.
    pub fn words_behind(&self, expression: &'a str) -> HashSet<&'a str> {
        let words_in = |text: &'a str| {
            text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .chain(text.split(['\'', '"']))
        };
        let mut words: HashSet<_> = words_in(expression).collect();
        for (name, definition) in self.variables.iter().rev() {
            if words.contains(name) {
                words.extend(words_in(definition.text));
            }
        }
        words
    }

    pub fn judge(&self, request: &Request, budget: &dyn Fn() -> Budget) -> Verdict<'a> {
        let mut verdict = Verdict::default();
        let is_exempt = request.group == GROUP && request.kind.contains("AdmissionPolicy");
        if is_exempt
            || !self.lists(request.group, &|| request.plural.clone())
            || matches(&self.spec()["matchConstraints"], request) != Some(true)
        {
            return verdict;
        }
        for binding in &self.bindings {
            if matches(&binding.spec["matchResources"], request) != Some(true) {
                continue;
            }
            let Some(parameters) = self.parameters_for(*binding, request) else { continue };
            // A binding that cannot be set up denies, whatever its actions.
            let is_required = binding.spec.at("paramRef.parameterNotFoundAction") == "Deny";
            if parameters.is_empty() && is_required && self.fails_closed() {
                verdict.denials.push((*binding, Denial::NoParameters));
            }
            for parameters in parameters.iter().filter(|_| binding.denies()) {
                let (whole, mut is_open) = (budget(), false);
                // One costly policy must leave steps for the others.
                let own = whole.half();
                let denials = self.evaluate(request, parameters, &own, &mut is_open);
                verdict.denials.extend(denials.into_iter().map(|denial| (*binding, denial)));
                verdict.is_open |= is_open;
                verdict.passed = verdict.passed.or(own.check().and(whole.spend(own.used())).err());
            }
        }
        verdict
    }

    fn fails_closed(&self) -> bool {
        self.spec().str_at("failurePolicy").is_none_or(|own| own == "Fail")
    }

    /// A null if it takes none, and `None` if they may be out of sight.
    fn parameters_for(&self, binding: Binding<'a>, request: &Request) -> Option<Vec<Value>> {
        let wanted = &binding.spec["paramRef"];
        let Some((group, kind)) = self.parameter_kind().filter(|_| !wanted.is_null()) else {
            return Some(vec![Value::Null]);
        };
        let (snapshot, cluster) = (request.space.cluster.snapshot, request.space.address.cluster);
        let namespace = match wanted.str_at("namespace").filter(|own| !own.is_empty()) {
            _ if holds_unknown(wanted) => return None,
            _ if snapshot.is_cluster_wide(cluster, group, kind) => Namespace::ClusterScoped,
            Some(name) => Namespace::Named(name),
            None => request.space.address.namespace,
        };
        let is_there = |(own, _, placed): &&(&str, _, Option<Placed>)| {
            *own == namespace.name() || placed.is_none() && own.is_empty()
        };
        let stored = |(_, own, _): &(_, &Resource, _)| {
            server::stored(&snapshot.schemas.of(cluster, own), own.body())
        };
        let found: Vec<_> = self.parameters_of(binding).filter(is_there).map(stored).collect();
        let key = ObjectKey {
            cluster,
            group,
            kind,
            namespace,
            name: wanted.str_at("name").unwrap_or_default(),
        };
        (!found.is_empty() || matches!(snapshot.resolve(key), Lookup::Absent)).then_some(found)
    }

    fn evaluate(
        &self,
        request: &Request,
        parameters: &Value,
        budget: &Budget,
        is_open: &mut bool,
    ) -> Vec<Denial<'a>> {
        let [object, old] = request.objects();
        let attributes = request.attributes();
        let given = [
            ("object", object),
            ("oldObject", old),
            ("params", parameters),
            ("request", &attributes),
        ];
        let mut scope = Scope::new(budget, &given);
        // What an expression builds or misses may be made of a Secret's values.
        let is_secret = request.kind == "Secret" || parameters["kind"] == "Secret";
        let failed = |expression: &Expression<'a>, error: String| {
            let error = if is_secret { "an error".into() } else { error };
            self.fails_closed().then_some(Denial::Failed { expression: expression.text, error })
        };
        let mut failure = None;
        for condition in &self.conditions {
            match scope.holds(condition) {
                Ok(true) => {}
                Ok(false) => {
                    *is_open = false;
                    return Vec::new();
                }
                Err(Stop::Error(error)) => failure = failure.or(Some((condition, error))),
                Err(Stop::Unknown) => *is_open = true,
            }
        }
        if *is_open || failure.is_some() {
            return Vec::from_iter(
                failure.filter(|_| !*is_open).and_then(|(own, error)| failed(own, error)),
            );
        }
        scope.give("namespaceObject", &request.namespace());
        self.variables.iter().for_each(|(name, expression)| scope.define(name, expression));
        let denial =
            |(index, (test, message, written)): (usize, &(Expression<'a>, Expression, &Value))| {
                match scope.holds(test) {
                    Ok(true) => None,
                    Ok(false) => {
                        let built = scope
                            .text(message)
                            .filter(|text| !is_secret && !text.trim().is_empty());
                        Some(Denial::Broken {
                            index,
                            expression: test.text,
                            message: built.or(written.text_at("message")),
                        })
                    }
                    Err(Stop::Error(error)) => failed(test, error),
                    Err(Stop::Unknown) => {
                        *is_open = true;
                        None
                    }
                }
            };
        self.validations.iter().enumerate().filter_map(denial).collect()
    }
}

impl<'a> Binding<'a> {
    fn new(resource: &'a Resource, placed: Option<Placed<'a>>) -> Self {
        Self { name: &resource.id.name, spec: &resource.body()["spec"], placed }
    }

    fn denies(&self) -> bool {
        self.spec.is_null() || self.spec.strings_at("validationActions").contains(&"Deny")
    }
}
