//! The fields that a controller leaves out of its comparison.

use super::jq;
use crate::budget::{Bound, Budget};
use crate::discover::{Application, Controller};
use crate::limits;
use crate::manifest::{
    FieldPath, Resource, Step, UNKNOWN, Value, ValueExt, holds_unknown, pointer_steps,
};
use crate::patterns::{glob_matches, may_name};

#[derive(Default)]
pub struct Ignored {
    paths: Vec<Vec<String>>,
    managers: Vec<String>,
    /// They may select what only the live object has.
    expressions: Vec<String>,
    /// A rule could not be evaluated, so any field may be covered.
    everything: bool,
    /// Set if a limit is why.
    pub passed: Option<Bound>,
}

impl Ignored {
    /// `sides` are the objects being compared, which jq expressions run on.
    pub fn of(
        application: &Application,
        resource: &Resource,
        namespace: &str,
        sides: &[&Value],
    ) -> Self {
        let (mut ignored, id, spec) =
            (Self::default(), &resource.id, application.manifest().at("spec"));
        if application.controller != Controller::Argo {
            let rules =
                spec.items_at("ignore").iter().chain(spec.items_at("driftDetection.ignore"));
            for rule in rules.filter(|rule| {
                let fits = |(field, own): &(&str, &str)| {
                    let given = rule.at("target").text_at(field);
                    given.is_none_or(|given| given.contains(UNKNOWN) || may_name(&given, own))
                };
                [("kind", id.kind.as_str()), ("name", &id.name), ("namespace", namespace)]
                    .iter()
                    .all(fits)
            }) {
                ignored
                    .paths
                    .extend(rule.strings_at("paths").into_iter().filter_map(pointer_steps));
            }
            return ignored;
        }
        let budget = Budget::new(limits::JQ_STEPS, Bound::Jq);
        for rule in spec.items_at("ignoreDifferences") {
            let text = |key: &str| rule.str_at(key).unwrap_or_default();
            let names = |key: &str, name: &str| text(key).is_empty() || text(key) == name;
            if holds_unknown(rule) {
                ignored.everything = true;
            } else if glob_matches(text("group"), &id.group)
                && glob_matches(text("kind"), &id.kind)
                && names("name", &id.name)
                && names("namespace", namespace)
            {
                ignored.add(rule, sides, &budget);
            }
        }
        for rule in application.argo.ignore_rules(&id.group, &id.kind) {
            ignored.add(&rule, sides, &budget);
        }
        ignored
    }

    fn add(&mut self, rule: &Value, sides: &[&Value], budget: &Budget) {
        self.paths.extend(
            rule.strings_at("jsonPointers")
                .into_iter()
                .filter_map(pointer_steps)
                .filter(|steps| !steps.is_empty()),
        );
        self.managers
            .extend(rule.strings_at("managedFieldsManagers").into_iter().map(str::to_owned));
        for expression in rule.strings_at("jqPathExpressions") {
            self.expressions.push(expression.into());
            match jq::paths(expression, sides, budget) {
                Ok(Some(paths)) => self.paths.extend(paths),
                unknown => (self.everything, self.passed) = (true, self.passed.or(unknown.err())),
            }
        }
    }

    pub fn covers(&self, field: &FieldPath) -> bool {
        self.reaches(field, field.0.len())
    }

    /// Whether it covers the field, or may cover a part of it.
    pub fn touches(&self, field: &FieldPath) -> bool {
        let is_named =
            |key: &str| self.expressions.iter().any(|own| crate::spelling::has_word(own, key));
        self.reaches(field, usize::MAX)
            || field.0.len() == 1 && field.last_key().is_some_and(is_named)
    }

    fn reaches(&self, field: &FieldPath, deepest: usize) -> bool {
        let is = |text: &String, step: &Step| match step {
            Step::Key(key) => key == text,
            Step::Index(index) => text.parse() == Ok(*index),
        };
        self.everything
            || self.trusts(|manager| manager == "argocd-controller")
            || self.paths.iter().any(|path| {
                path.len() <= deepest
                    && path.iter().zip(&field.0).all(|(text, step)| is(text, step))
            })
    }

    /// Whether `managedFieldsManagers` names a manager that passes `test`.
    pub fn trusts(&self, test: impl Fn(&str) -> bool) -> bool {
        self.managers.iter().any(|manager| test(manager))
    }
}
