//! Rules: pure functions from a change to findings.
//!
//! A review runs each rule twice, on the change and on "no change" (`after` is then the base too,
//! with the same applications and files in scope), and keeps the findings that only the first has.
//! So a rule about a state need not ask what is new, and a rule about a transition finds nothing
//! the second time.

mod apply;
mod change;
mod configmap;
mod docs;
mod drift;
mod finding;
mod load;
mod outcomes;
mod policy;
mod probe;
mod reference;
mod settings;
mod texts;
mod wave;

pub use change::{Change, Run};
pub use finding::{Edit, Finding, Outcome, Place, Severity};
pub use probe::{Effect, Probe, Trial};
pub use texts::{ChangedText, Texts};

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
    const fn new(id: &'static str, page: &'static str, check: fn(&Change) -> Vec<Finding>) -> Self {
        Self { id, page, supersedes: &[], check, probe: |_| Vec::new() }
    }

    const fn probing(
        id: &'static str,
        page: &'static str,
        probe: for<'a> fn(&'a Change) -> Vec<Probe<'a>>,
    ) -> Self {
        Self { probe, ..Self::new(id, page, |_| Vec::new()) }
    }

    const fn superseding(self, supersedes: &'static [&'static str]) -> Self {
        Self { supersedes, ..self }
    }

    /// The first paragraph of its page.
    pub fn summary(&self) -> String {
        self.page.lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// "a, b and c", cut short if there are many.
fn listed(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

pub fn ids() -> Vec<&'static str> {
    all().map(|rule| rule.id).collect()
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    [
        drift::RULES,
        apply::RULES,
        wave::RULES,
        configmap::RULES,
        docs::RULES,
        reference::RULES,
        policy::RULES,
        load::RULES,
        settings::RULES,
    ]
    .into_iter()
    .flatten()
}

pub fn named(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}
