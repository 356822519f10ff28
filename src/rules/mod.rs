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
mod reference;
mod snapshot;
mod wave;

pub use change::{Change, WhatIf};
pub use finding::{Edit, Finding, Fix, Outcome, Place, Severity};
pub use snapshot::{Placed, Snapshot};

pub struct Rule {
    pub id: &'static str,
    /// Markdown, in the form of `wave/misplaced.md`. A test runs its examples.
    pub page: &'static str,
    pub check: fn(&Change) -> Vec<Finding>,
}

impl Rule {
    /// The first paragraph of its page.
    pub fn summary(&self) -> String {
        self.page.lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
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
    ]
    .into_iter()
    .flatten()
}

pub fn named(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}
