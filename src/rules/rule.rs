//! What a rule consists of.

use super::{Change, Finding, Probe};

pub struct Rule {
    pub id: &'static str,
    /// Markdown, in the form of `wave/misplaced.md`. A test runs its examples.
    pub page: &'static str,
    /// The rules that add nothing where this one tells of the same field and outcome.
    pub supersedes: &'static [&'static str],
    pub check: fn(&Change) -> Vec<Finding>,
    /// For a rule that needs trial renders.
    pub probe: for<'a> fn(&'a Change) -> Vec<Probe<'a>>,
}

impl Rule {
    pub(super) const fn new(
        id: &'static str,
        page: &'static str,
        check: fn(&Change) -> Vec<Finding>,
    ) -> Self {
        Self { id, page, supersedes: &[], check, probe: |_| Vec::new() }
    }

    pub(super) const fn probing(
        id: &'static str,
        page: &'static str,
        probe: for<'a> fn(&'a Change) -> Vec<Probe<'a>>,
    ) -> Self {
        Self { probe, ..Self::new(id, page, |_| Vec::new()) }
    }

    pub(super) const fn superseding(self, supersedes: &'static [&'static str]) -> Self {
        Self { supersedes, ..self }
    }

    /// The first paragraph of its page.
    pub fn summary(&self) -> String {
        self.page.lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}
