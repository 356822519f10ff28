//! What becomes of one resource, and how sure that is.

use std::sync::Arc;

use super::{Finding, Place, Severity};
use crate::budget::Bound;
use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, Resource, Value};
use crate::predict::{Admission, Alteration, Delivery, DiffMode, Ground, Method, Refusal};
use crate::schema::{Basis, Schema, Source};

pub(super) struct Prediction {
    pub application: Arc<Application>,
    pub resource: Arc<Resource>,
    pub schema: Arc<Schema>,
    /// One, or one for each mode when git does not show which.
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

pub(super) struct Refused<'a> {
    pub refusal: &'a Refusal,
    /// The first that meets it.
    pub run: &'a Run,
    pub in_every_mode: bool,
}

impl Prediction {
    /// Those on one of these grounds, one for each field.
    pub fn refusals(&self, grounds: &[Ground]) -> Vec<Refused<'_>> {
        let mut found: Vec<Refused> = Vec::new();
        for run in &self.runs {
            for refusal in &run.admission.refusals {
                let is_here = |other: &Refusal| other.path == refusal.path;
                if grounds.contains(&refusal.ground)
                    && !found.iter().any(|own| is_here(own.refusal))
                {
                    let meets = |run: &Run| run.admission.refusals.iter().any(is_here);
                    found.push(Refused {
                        refusal,
                        run,
                        in_every_mode: self.runs.iter().all(meets),
                    });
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
        // A schema that was made from Go types requires whatever lacks `omitempty`, and allows no null.
        let may_be_optional = matches!(self.schema.basis, Basis::Catalog { is_crd: false, .. })
            && field.get(self.resource.body()).is_none_or(Value::is_null);
        if !in_every_mode || may_be_optional {
            Severity::Notice
        } else if is_doubtful(&self.schema.basis, &self.application) && !is_metadata(field) {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    /// Whether Argo CD is known to compare it, by the schema that the cluster has.
    pub fn is_sure_to_drift(&self) -> bool {
        self.application.controller == Controller::Argo && !self.schema.is_from_catalog()
    }

    /// What rests on a catalog's schema says so, and its fix may not suit the installed version.
    pub fn hedged(&self, mut finding: Finding) -> Finding {
        let is_exempt = matches!(&finding.place, Place::Field { field, .. } if field.is_root() || is_metadata(field));
        if self.schema.is_from_catalog() && !is_exempt && finding.gap.is_none() {
            let source = self.schema.basis.to_string();
            finding.message += &match finding.message.contains(&source) {
                true => " The installed version may differ.".into(),
                false => format!(" This goes by the {source}; the installed version may differ."),
            };
            finding.fix.iter_mut().for_each(|fix| fix.safe = false);
        }
        finding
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
        Basis::Crd(Source::File(_) | Source::Offered(_) | Source::Kept(_))
        | Basis::Catalog { .. } => true,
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
            (Controller::FluxHelmRelease, Method::ServerSide, _) => "with Helm's server-side apply",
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
