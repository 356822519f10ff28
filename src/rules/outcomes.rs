//! Predictions that several rules read, made once for each change.

use std::sync::Arc;

use rayon::prelude::*;

use super::prediction::{Prediction, Run};
use super::{Change, Finding};
use crate::discover::Controller;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::Placed;
use crate::predict::{
    Cause, Delivery, Ground, Ignored, diff_refusals, differences, null_annotations,
};
use crate::schema::{Basis, Schema};

impl<'a> Change<'a> {
    pub(super) fn judge_predictions<Found: IntoIterator<Item = Finding>>(
        &self,
        judge: impl Fn(Placed, &Prediction) -> Found,
    ) -> Vec<Finding> {
        let findings = self.predictions().flat_map(|(placed, prediction)| {
            judge(placed, prediction).into_iter().map(|finding| prediction.hedged(finding))
        });
        findings.collect()
    }

    /// The resources in scope, less those for which nothing changed.
    pub(super) fn predictions(&self) -> impl Iterator<Item = (Placed<'_>, &Prediction)> {
        let all = self.predicted.get_or_init(|| {
            let resources: Vec<_> = self.resources().collect();
            resources.into_par_iter().filter_map(|placed| self.predict(placed)).collect()
        });
        all.iter().map(|prediction @ Prediction { application, resource, .. }| {
            (Placed { snapshot: self.after, application, resource }, prediction)
        })
    }

    fn predict(&self, placed: Placed) -> Option<Prediction> {
        let earlier = self.earlier(placed).filter(|_| !self.is_no_change());
        if earlier.is_some_and(|old| has_the_same_fate(old, placed) || placed.is_created_once()) {
            return None;
        }
        let own = self.predict_by(placed, earlier, |placed| placed.schema());
        // The bundled lists of fields have few constraints, and a catalog has them all.
        let is_sound = |run: &Run| {
            run.admission.refusals.is_empty()
                && run.admission.alterations.iter().all(|own| own.cause != Cause::Unknown)
        };
        let is_unproven = own.schema.basis == Basis::Listed && own.runs.iter().all(is_sound);
        let stricter =
            is_unproven.then(|| self.after.schemas.in_catalog(placed.cluster(), &placed));
        let stricter =
            stricter.flatten().map(|own| self.predict_by(placed, earlier, |_| own.clone()));
        let refuses =
            |own: &Prediction| !own.refusals(&[Ground::Invalid, Ground::Immutable]).is_empty();
        Some(stricter.filter(refuses).unwrap_or(own))
    }

    fn predict_by(
        &self,
        placed: Placed,
        earlier: Option<Placed>,
        schema_of: impl Fn(Placed) -> Arc<Schema>,
    ) -> Prediction {
        let earlier_runs = earlier.map(|old| runs(old, &schema_of(old), None, false));
        let earlier_runs = earlier_runs.unwrap_or_default();
        let is_install = match self.before.application(&placed.application.key) {
            Some(old) => placed.application.reinstalled_for(old).is_some(),
            None => earlier.is_none() && !self.is_audit(),
        };
        // A manifest that the server refused never became the live object, and an uninstall deletes that.
        let previous = earlier.filter(|earlier| {
            earlier_runs.iter().any(|run| run.admission.refusals.is_empty())
                && (!is_install || earlier.is_spared_from_prune())
        });
        let schema = schema_of(placed);
        let mut runs = runs(placed, &schema, previous.map(|earlier| earlier.body()), is_install);
        for (run, old) in runs.iter_mut().zip(&earlier_runs) {
            run.earlier_differences = old
                .differences
                .iter()
                .filter_map(|old| Some(old.path.identity(earlier?.body())))
                .collect();
        }
        let (application, resource) = (placed.application.clone(), placed.resource.clone());
        Prediction { application, resource, schema, runs }
    }
}

fn has_the_same_fate(before: Placed, after: Placed) -> bool {
    let (old, new) = (before.application, after.application);
    let schema = |placed: Placed| placed.snapshot.schemas.fingerprint(placed.cluster(), &placed);
    before.digest == after.digest
        && (&old.key, old.controller, old.policy().options, old.server_side_diff)
            == (&new.key, new.controller, new.policy().options, new.server_side_diff)
        && ["spec.ignoreDifferences", "spec.upgrade.serverSideApply"]
            .iter()
            .all(|field| old.manifest().at(field) == new.manifest().at(field))
        && old.argo == new.argo
        && schema(before) == schema(after)
}

fn runs(placed: Placed, schema: &Schema, previous: Option<&Value>, is_install: bool) -> Vec<Run> {
    let manifest = placed.body();
    let run = |delivery: Delivery| {
        let mut admission = delivery.admit(schema, manifest, previous);
        admission.refusals.extend(diff_refusals(schema, manifest, delivery));
        if placed.application.controller == Controller::Argo {
            admission.refusals.extend(null_annotations(manifest));
        }
        let mut differences = differences(schema, manifest, &admission, delivery);
        let mut passed = None;
        let is_immutable = admission.refusals.iter().any(|own| own.ground == Ground::Immutable);
        if !differences.is_empty() || is_immutable {
            let ignored = placed.ignored(&[manifest, &admission.stored]);
            passed = ignored.passed;
            differences
                .retain(|difference| !ignored.covers(&as_compared(placed, &difference.path)));
        }
        Run { delivery, admission, differences, earlier_differences: Vec::new(), passed }
    };
    Delivery::of(placed, is_install).into_iter().map(run).collect()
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

impl Placed<'_> {
    pub(super) fn schema(&self) -> Arc<Schema> {
        self.snapshot.schemas.of(&self.application.cluster, self)
    }

    pub(super) fn deliveries(&self) -> Vec<Delivery> {
        Delivery::of(*self, false)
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
