//! What a rule says. `review` finds the line, drops what is old, merges repeats and proves the fix.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::budget::Bound;
use crate::discover::{Application, Controller, Inference};
pub use crate::manifest::edit::Edit;
use crate::manifest::{FieldPath, Resource};
use crate::model::{Gap, Placed};
pub use crate::settings::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    SyncFails,
    DataLoss,
    OutOfSync,
    Runtime,
    NoEffect,
    Misleads,
    AgainstPolicy,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// A field of a rendered resource. If git omits the field, its nearest parent is shown.
    Field { application: Arc<Application>, resource: Arc<Resource>, field: FieldPath },
    /// A line of a file as it is after the change. Line 0 stands for the first that changed.
    Line { path: String, line: usize },
}

impl Place {
    pub fn application(&self) -> Option<&Application> {
        match self {
            Self::Field { application, .. } => Some(application),
            Self::Line { .. } => None,
        }
    }

    pub fn line(path: &str, line: usize) -> Self {
        Self::Line { path: path.into(), line }
    }
}

#[derive(Clone, Debug)]
pub struct Fix {
    /// Fields are those of the finding's resource. They must all be written in one file.
    pub edits: Vec<Edit>,
    /// False if it may not be what the author meant.
    pub safe: bool,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    pub outcome: Outcome,
    pub place: Place,
    /// Two or three sentences, consequence first. Names and quoted text go in backticks.
    pub message: String,
    /// With the rule and the resource and field (or the file), this is the finding's identity.
    /// It never holds a line number or a list index.
    pub subject: String,
    /// For a finding on a line: the applications concerned.
    pub applications: Vec<Arc<Application>>,
    pub fix: Option<Fix>,
    /// For a field that holds text of many lines: the line meant, from 1.
    pub line_in_value: Option<usize>,
    /// Set if this tells no fault, but that the rule gave up here. It is listed as not checked.
    pub gap: Option<Gap>,
}

impl Finding {
    pub fn new(
        severity: Severity,
        outcome: Outcome,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self {
            severity,
            outcome,
            place,
            message: message.into(),
            subject: String::new(),
            applications: Vec::new(),
            fix: None,
            line_in_value: None,
            gap: None,
        }
    }

    pub fn error(outcome: Outcome, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, outcome, place, message)
    }

    pub fn warning(outcome: Outcome, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, outcome, place, message)
    }

    pub fn notice(outcome: Outcome, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Notice, outcome, place, message)
    }

    /// On a line, it is about docs or comments.
    pub fn unjudged(place: Place, bound: Bound) -> Self {
        let gap = match place {
            Place::Line { line, .. } => Gap::Prose { line, bound },
            Place::Field { .. } => bound.into(),
        };
        Self::unseen(place, gap)
    }

    pub fn unseen(place: Place, gap: Gap) -> Self {
        let finding = Self::notice(Outcome::NoEffect, place, "").about(format!("{gap:?}"));
        Self { gap: Some(gap), ..finding }
    }

    /// Tells this finding from others of its rule on the same field or in the same file.
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    pub fn on_line_of_value(self, line: usize) -> Self {
        Self { line_in_value: Some(line), ..self }
    }

    pub fn concerning(mut self, application: &Arc<Application>) -> Self {
        self.applications.push(application.clone());
        self
    }

    /// Those that it names, or else the one that it stands in.
    pub fn concerned(&self) -> impl Iterator<Item = &Application> {
        let own = self.place.application().filter(|_| self.applications.is_empty());
        own.into_iter().chain(self.applications.iter().map(Arc::as_ref))
    }

    /// Whether it lies wholly in a companion.
    pub fn is_foreign(&self) -> bool {
        self.concerned().next().is_some() && self.concerned().all(|own| own.is_foreign)
    }

    /// What it rests on: nothing, if it holds for an application that git declares.
    pub fn inferences(&self) -> &[Arc<Inference>] {
        let all = self.concerned().map(|application| application.inferences.as_slice());
        all.min_by_key(|inferences| inferences.len()).unwrap_or_default()
    }

    pub fn fix(self, edits: impl Into<Vec<Edit>>) -> Self {
        Self { fix: Some(Fix { edits: edits.into(), safe: true }), ..self }
    }

    pub fn unsafe_fix(self, edits: impl Into<Vec<Edit>>) -> Self {
        Self { fix: Some(Fix { edits: edits.into(), safe: false }), ..self }
    }
}

impl Placed<'_> {
    pub fn finding(
        &self,
        severity: Severity,
        outcome: Outcome,
        field: FieldPath,
        message: String,
    ) -> Finding {
        Finding::new(severity, outcome, self.place(field), message)
    }

    pub fn error(&self, outcome: Outcome, field: FieldPath, message: String) -> Finding {
        self.finding(Severity::Error, outcome, field, message)
    }

    pub fn warning(&self, outcome: Outcome, field: FieldPath, message: String) -> Finding {
        self.finding(Severity::Warning, outcome, field, message)
    }

    pub fn notice(&self, outcome: Outcome, field: FieldPath, message: String) -> Finding {
        self.finding(Severity::Notice, outcome, field, message)
    }

    /// For what is a fault only if Argo CD syncs it.
    pub fn severity_under_argo(&self) -> Severity {
        let is_sure = self.application.controller == Controller::Argo;
        if is_sure { Severity::Error } else { Severity::Warning }
    }

    pub fn place(&self, field: FieldPath) -> Place {
        Place::Field {
            application: self.application.clone(),
            resource: self.resource.clone(),
            field,
        }
    }
}
