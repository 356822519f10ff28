//! A policy's denial in words, and the field that it is about.

use super::comparison::Write;
use super::fault::{Fault, Refused};
use crate::manifest::{FieldPath, Step, Value};
use crate::model::Placed;
use crate::predict::admission::{Binding, Denial, Pod, Policy, Verdict};
use crate::rules::{Finding, Outcome, Severity};

pub struct Denied<'d, 'a> {
    pub policy: &'d Policy<'a>,
    /// The same policy before the change.
    pub earlier: Option<&'d Policy<'a>>,
    pub placed: Placed<'a>,
    pub write: Write<'a>,
    pub refused: Refused,
    pub pod: Option<&'d Pod<'a>>,
}

impl<'a> Denied<'_, 'a> {
    pub fn fault(&self, binding: Binding<'a>, denial: Denial<'a>) -> Fault<'a> {
        let (policy, placed) = (self.policy, self.placed);
        let (identity, expression, at, remedy) = match &denial {
            Denial::Broken { index, expression, .. } => (
                "broken",
                *expression,
                FieldPath::of("spec.validations").index(*index),
                "meet the policy, or exempt this from it",
            ),
            Denial::Failed { expression, .. } => (
                "failed",
                *expression,
                FieldPath::of("spec.validations"),
                "give what it reads, or have the policy test for that with `has()`",
            ),
            Denial::NoParameters => (
                "unset",
                "",
                FieldPath::of("spec.paramKind"),
                "deploy the object that `paramRef` names",
            ),
        };
        let most = match denial {
            _ if self.refused == Refused::Creation => Severity::Notice,
            Denial::NoParameters if self.expects_parameters(binding) => Severity::Warning,
            Denial::NoParameters => Severity::Notice,
            // Its CRD may add defaults.
            _ if self.refused != Refused::Pods
                && !placed.snapshot.schemas.knows(placed.cluster(), &placed) =>
            {
                Severity::Warning
            }
            _ => Severity::Error,
        };
        let parameters = policy
            .parameters_of(binding)
            .filter_map(|(.., own)| Some(((*own)?, FieldPath::default())));
        let written = [
            policy.placed.map(|own| (own, at)),
            binding.placed.map(|own| (own, FieldPath::of("spec"))),
        ];
        Fault {
            source: policy.resource.id.name.clone(),
            identity: format!("{identity} {expression}"),
            field: self.field_meant(expression),
            refused: if policy.placed.is_some() { self.refused } else { Refused::InReview },
            why: why(policy, &denial),
            remedy: remedy.into(),
            written: written.into_iter().flatten().chain(parameters).collect(),
            lacks: last_field(expression).map(String::from),
            most,
        }
    }

    /// Whether the repository shows that they come from git, and not from a person or an operator.
    fn expects_parameters(&self, binding: Binding<'a>) -> bool {
        let had_them = |old: &Policy<'a>| {
            old.bindings
                .iter()
                .any(|own| own.name == binding.name && old.parameters_of(*own).next().is_some())
        };
        self.policy.parameters_of(binding).next().is_some() || self.earlier.is_some_and(had_them)
    }

    /// CEL does not say which field it minded. This is the one whose path the expression names
    /// most of, among those that the change edits if it names any of them.
    fn field_meant(&self, expression: &str) -> FieldPath {
        let words = self.policy.words_behind(expression);
        let is_named = |step: &Step| matches!(step, Step::Key(key) if words.contains(key.as_str()));
        let pod = self.pod.filter(|_| self.refused == Refused::Pods);
        let within = pod.map(|pod| pod.written_at(&FieldPath::default())).unwrap_or_default();
        let is_edited = |field: &FieldPath, value: &Value| matches!(self.write, Write::Update(live) if field.get(live.body()) != Some(value));
        let leaves = FieldPath::leaves(self.placed.body())
            .into_iter()
            .filter(|(field, _)| field.starts_with(&within));
        let ranked = leaves.rev().max_by_key(|(field, value)| {
            let named = field.0[within.0.len()..].iter().filter(|step| is_named(step)).count();
            (
                field.0.last().is_some_and(is_named) && is_edited(field, value),
                named,
                is_edited(field, value),
            )
        });
        let Some((mut field, _)) = ranked else { return within };
        let depth = field.0.iter().rposition(is_named).map_or(0, |last| last + 1);
        field.0.truncate(depth.max(within.0.len()));
        field
    }
}

/// The last field that an expression selects, and does not call.
fn last_field(expression: &str) -> Option<&str> {
    expression.rsplit('.').filter(|part| part.len() < expression.len()).find_map(|part| {
        let part = part.trim_start_matches('?');
        let (name, rest) =
            part.split_at(part.find(|c: char| !c.is_alphanumeric()).unwrap_or(part.len()));
        (name.len() > 3 && !rest.starts_with('(')).then_some(name)
    })
}

pub fn why(policy: &Policy, denial: &Denial) -> String {
    let one_line =
        |text: &str| text.replace('`', "'").split_whitespace().collect::<Vec<_>>().join(" ");
    let title = format!("ValidatingAdmissionPolicy `{}`", policy.resource.id.name);
    match denial {
        Denial::Broken { message: Some(text), .. } => {
            format!("{title} says \"{}\"", one_line(text).trim_end_matches('.'))
        }
        Denial::Broken { expression, .. } => format!("{title} asks for `{}`", one_line(expression)),
        Denial::Failed { error, .. } => {
            format!("{title} denies when an expression fails, and here one ends in {error}")
        }
        Denial::NoParameters => format!(
            "{title} denies everything while its parameters are missing, and git has none for it here"
        ),
    }
}

/// A cluster enforces its policies whatever presync can tell. The repository's own have only presync.
pub fn gap(policy: &Policy, placed: Placed, verdict: &Verdict) -> Option<Finding> {
    let (place, name) = (placed.place(FieldPath::of("kind")), &policy.resource.id.name);
    if let Some(bound) = verdict.passed {
        return Some(Finding::unjudged(place, bound));
    }
    (verdict.is_open && policy.placed.is_none()).then(|| {
        let message = format!(
            "{} was not held to all of the policy `{name}`: it needs a value that git does not show, or CEL that presync lacks.",
            placed.title()
        );
        Finding::notice(Outcome::AgainstPolicy, place, message).about(name)
    })
}
