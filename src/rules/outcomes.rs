//! Predictions that several rules read, made once for each change.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Change, Finding, Severity};
use crate::budget::Bound;
use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, Resource, Value};
use crate::model::Placed;
use crate::predict::{
    Admission, Alteration, Delivery, DiffMode, Ground, Ignored, Method, Refusal, admit,
    diff_refusals, differences, null_annotations,
};
use crate::schema::{Basis, Schema, Source};

#[derive(Default)]
pub struct Memo {
    predictions: OnceLock<Vec<Prediction>>,
}

/// What becomes of one resource.
pub(super) struct Prediction {
    application: Arc<Application>,
    resource: Arc<Resource>,
    pub schema: Arc<Schema>,
    /// One, or one for each mode when the controller is not in sight.
    pub runs: Vec<Run>,
}

pub(super) struct Run {
    pub delivery: Delivery,
    pub admission: Admission,
    /// What keeps the diff open after the sync, and is not ignored.
    pub differences: Vec<Alteration>,
    /// The identities of the fields that did so before the change.
    pub earlier_differences: Vec<String>,
    /// The limit past which it is not known whether a fault is ignored.
    pub passed: Option<Bound>,
}

impl<'a> Change<'a> {
    /// The resources in scope, less those for which nothing changed.
    pub(super) fn predictions(&self) -> impl Iterator<Item = (Placed<'_>, &Prediction)> {
        let all = self.memo.predictions.get_or_init(|| {
            let resources: Vec<_> = self.resources().collect();
            resources.into_par_iter().filter_map(|placed| self.predict(placed)).collect()
        });
        all.iter().map(|prediction| {
            (
                Placed {
                    snapshot: self.after,
                    application: &prediction.application,
                    resource: &prediction.resource,
                },
                prediction,
            )
        })
    }

    fn predict(&self, placed: Placed) -> Option<Prediction> {
        let earlier = self.earlier(placed).filter(|_| !self.is_no_change());
        if earlier.is_some_and(|earlier| has_the_same_fate(earlier, placed)) {
            return None;
        }
        let earlier_runs = earlier.map(|earlier| runs(earlier, None)).unwrap_or_default();
        // A manifest that the server refused never became the live object.
        let previous =
            earlier.filter(|_| earlier_runs.iter().any(|run| run.admission.refusals.is_empty()));
        let mut runs = runs(placed, previous.map(|earlier| earlier.body()));
        for (run, old) in runs.iter_mut().zip(&earlier_runs) {
            run.earlier_differences = old
                .differences
                .iter()
                .filter_map(|old| Some(old.path.identity(earlier?.body())))
                .collect();
        }
        let (application, resource) = (placed.application.clone(), placed.resource.clone());
        Some(Prediction { application, resource, schema: placed.schema(), runs })
    }
}

fn has_the_same_fate(before: Placed, after: Placed) -> bool {
    let (old, new) = (before.application, after.application);
    let schema =
        |placed: Placed| placed.snapshot.schemas.fingerprint(&placed.application.cluster, &placed);
    before.digest == after.digest
        && (&old.key, old.controller, old.policy().options, old.server_side_diff)
            == (&new.key, new.controller, new.policy().options, new.server_side_diff)
        && old.manifest()["spec"]["ignoreDifferences"]
            == new.manifest()["spec"]["ignoreDifferences"]
        && old.argo == new.argo
        && schema(before) == schema(after)
}

fn runs(placed: Placed, previous: Option<&Value>) -> Vec<Run> {
    let (schema, manifest) = (placed.schema(), placed.body());
    let run = |delivery: Delivery| {
        let mut admission =
            admit(&schema, manifest, previous.filter(|_| !delivery.recreates), delivery.method);
        admission.refusals.extend(diff_refusals(&schema, manifest, delivery));
        if placed.application.controller == Controller::Argo {
            admission.refusals.extend(null_annotations(manifest));
        }
        let mut differences = differences(&schema, manifest, &admission, delivery);
        let mut passed = None;
        let is_immutable = |refusal: &Refusal| refusal.ground == Ground::Immutable;
        if !differences.is_empty() || admission.refusals.iter().any(is_immutable) {
            let ignored = placed.ignored(&[manifest, &admission.stored]);
            passed = ignored.passed;
            differences
                .retain(|difference| !ignored.covers(&as_compared(placed, &difference.path)));
        }
        Run { delivery, admission, differences, earlier_differences: Vec::new(), passed }
    };
    placed.deliveries().into_iter().map(run).collect()
}

/// Argo CD folds a Secret's `stringData` into `data` before it compares.
pub(super) fn as_compared(placed: Placed, field: &FieldPath) -> FieldPath {
    match field.0.split_first() {
        Some((_, rest))
            if placed.is("", "Secret") && field.starts_with(&FieldPath::of("stringData")) =>
        {
            FieldPath([&FieldPath::of("data").0, rest].concat())
        }
        _ => field.clone(),
    }
}

impl Prediction {
    /// Each refusal on one of these grounds, the run that meets it, and whether every run does.
    pub fn refusals(&self, grounds: &[Ground]) -> Vec<(&Refusal, &Run, bool)> {
        let mut found: Vec<(&Refusal, &Run, bool)> = Vec::new();
        for run in &self.runs {
            for refusal in
                run.admission.refusals.iter().filter(|refusal| grounds.contains(&refusal.ground))
            {
                let meets = |run: &Run| {
                    run.admission.refusals.iter().any(|other| other.path == refusal.path)
                };
                if !found.iter().any(|(known, ..)| known.path == refusal.path) {
                    found.push((refusal, run, self.runs.iter().all(meets)));
                }
            }
        }
        found
    }

    /// The runs whose sync succeeds.
    pub fn synced(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.admission.refusals.is_empty())
    }

    /// How sure a finding about `field` is. What depends on a mode that is not in sight is only a notice.
    pub fn severity(&self, field: &FieldPath, in_every_mode: bool) -> Severity {
        if !in_every_mode {
            Severity::Notice
        } else if is_doubtful(&self.schema.basis, &self.application) && !is_metadata(field) {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    /// The schema that says what `field` may hold, as the subject of a sentence after "the".
    pub fn authority(&self, field: &FieldPath) -> String {
        if is_metadata(field) {
            "built-in schema of object metadata".to_owned()
        } else {
            self.schema.basis.to_string()
        }
    }
}

/// Whether the cluster may well have another schema. Which cluster a bare root goes to is a guess.
pub(super) fn is_doubtful(basis: &Basis, application: &Application) -> bool {
    match basis {
        Basis::Crd(Source::File(_)) => true,
        Basis::Crd(Source::Rendered(by)) => {
            application.controller == Controller::Unknown && *by != application.name
        }
        _ => false,
    }
}

fn is_metadata(field: &FieldPath) -> bool {
    field.starts_with(&FieldPath::of("metadata"))
}

impl Run {
    /// The mode, as a phrase such as "with `ServerSideApply=true`".
    pub fn mode(&self, application: &Application) -> &'static str {
        match (application.controller, self.delivery.method, self.delivery.diff) {
            (Controller::FluxKustomization, ..) => "with Flux's server-side apply",
            (Controller::FluxHelmRelease, ..) => "with Helm",
            (_, Method::ServerSide, _) | (_, _, Some(DiffMode::StructuredMerge)) => {
                "with `ServerSideApply=true`"
            }
            (_, _, Some(DiffMode::ServerSide)) => "with `ServerSideDiff=true`",
            (_, Method::Whole, _) => "with `Replace=true`",
            _ => "with client-side apply",
        }
    }
}

impl Placed<'_> {
    pub(super) fn schema(&self) -> Arc<Schema> {
        self.snapshot.schemas.of(&self.application.cluster, self)
    }

    pub(super) fn deliveries(&self) -> Vec<Delivery> {
        Delivery::of(self.application, self)
    }

    pub(super) fn ignored(&self, sides: &[&Value]) -> Ignored {
        Ignored::of(self.application, self, self.namespace(), sides)
    }

    /// For a fault that would be told, if it were known not to be ignored.
    pub(super) fn unjudged(&self, ignored: &Ignored) -> Option<Finding> {
        ignored.passed.map(|bound| Finding::unjudged(self.place(FieldPath::default()), bound))
    }

    /// "Deployment `web`".
    pub(super) fn title(&self) -> String {
        format!("{} `{}`", self.id.kind, self.id.name)
    }

    /// The start of a message about a sync that fails. `sure` is false when that depends on something unseen.
    pub(super) fn will_fail(&self, sure: bool) -> String {
        format!("`{}` {} fail to sync", self.application.name, if sure { "will" } else { "may" })
    }

    pub(super) fn will_drift(&self, sure: bool) -> String {
        format!(
            "`{}` {} stay OutOfSync after every sync",
            self.application.name,
            if sure { "will" } else { "may" }
        )
    }
}
