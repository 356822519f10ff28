//! What a rule is given.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::docs::Rewordings;
use super::prediction::Prediction;
use super::{ChangedText, Texts};
use crate::discover::Application;
use crate::git::{Diff, LineChanges, path};
use crate::locks::{Done, once};
use crate::model::{Lookup, Placed, Snapshot};
use crate::prose::Document;
use crate::prose::kubectl::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Review,
    /// The base is both sides, to learn which faults are old.
    NoChange,
    /// The whole repository is judged, with nothing before it.
    Audit,
}

pub struct Change<'a> {
    run: Run,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    /// Empty in the run on "no change", and in an audit.
    pub diff: &'a Diff,
    /// The files in scope, by their names in `after`: those changed, or in an audit all.
    pub files: &'a [String],
    /// The keys of the applications in scope: those whose render, declaration or schemas changed.
    pub scope: &'a BTreeSet<String>,
    pub texts: &'a dyn Texts,
    pub(super) predicted: OnceLock<Vec<Prediction>>,
    pub(super) rewordings: Rewordings,
    /// By file.
    line_changes: Done<Arc<LineChanges>>,
}

impl<'a> Change<'a> {
    pub fn new(
        run: Run,
        before: &'a Snapshot,
        after: &'a Snapshot,
        diff: &'a Diff,
        files: &'a [String],
        scope: &'a BTreeSet<String>,
        texts: &'a dyn Texts,
    ) -> Self {
        let (predicted, rewordings, line_changes) = Default::default();
        Self { run, before, after, diff, files, scope, texts, predicted, rewordings, line_changes }
    }

    pub fn is_audit(&self) -> bool {
        self.run == Run::Audit
    }

    pub fn is_no_change(&self) -> bool {
        self.run == Run::NoChange
    }

    pub fn concerns(&self, placed: Placed) -> bool {
        self.scope.contains(&placed.application.key)
    }

    /// The clusters and namespaces in which the applications in scope have, or had, anything.
    pub fn namespaces(&self) -> BTreeSet<(&'a str, &'a str)> {
        let of = |side: &'a Snapshot| self.scope.iter().flat_map(|key| side.resources_in(key));
        of(self.before).chain(of(self.after)).map(|own| (own.cluster(), own.namespace())).collect()
    }

    /// The applications in scope, as they are after the change.
    pub fn applications(&self) -> impl Iterator<Item = &'a Arc<Application>> + use<'a> {
        let after = self.after;
        self.scope.iter().filter_map(move |key| after.application(key))
    }

    /// Those of them that read a file.
    pub fn readers_of(&self, file: &str) -> Vec<&'a Arc<Application>> {
        let mut all = self.after.deployment.readers_of(file);
        all.retain(|own| self.scope.contains(&own.key));
        all.sort_by_key(|own| &own.key);
        all
    }

    /// The resources of the applications in scope, changed or not.
    pub fn resources(&self) -> impl Iterator<Item = Placed<'a>> + use<'a> {
        let after = self.after;
        self.applications().flat_map(move |application| after.resources_of(application))
    }

    /// The same object before the change, to compare it with. `counterpart` says whether it is new.
    pub fn earlier(&self, placed: Placed) -> Option<Placed<'a>> {
        match self.before.counterpart(placed) {
            Lookup::Found(old) => Some(old),
            Lookup::Absent | Lookup::Unseen(_) => None,
        }
    }

    /// How the change edits a file, named as in `after`.
    pub fn lines_of(&self, file: &str) -> Arc<LineChanges> {
        once(&self.line_changes, file, || {
            let text = self.diff.touches(file).then(|| self.texts.changed(file)).flatten();
            let ChangedText { before, after } = text.unwrap_or_default();
            LineChanges::between(&before.unwrap_or_default(), &after).into()
        })
    }

    /// The docs and these other files, in order.
    pub fn docs_and(&self, others: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut all = self.after.docs();
        all.extend(others.filter(|file| !path::is_doc(file)));
        all.sort();
        all
    }

    /// The docs that pass a test, in order.
    pub fn docs_where(&self, test: impl Fn(&str, &Document) -> bool + Sync) -> Vec<&'a str> {
        let docs = self.after.docs();
        self.texts.expect(&docs);
        let passes = |file: &&str| self.texts.prose(file).is_some_and(|own| test(file, &own));
        docs.into_par_iter().filter(passes).collect()
    }

    /// What git renders that a command would write to, in any cluster.
    pub fn targets_of(&self, write: &Write) -> Vec<Placed<'a>> {
        let mut all = self.after.named(&write.name, |kind| write.is_of_kind(kind));
        all.retain(|own| !own.application.is_entry_file && write.may_be_in(own.namespace()));
        all
    }
}
