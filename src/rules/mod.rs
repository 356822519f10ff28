//! Rules: pure functions from a change to findings.
//!
//! A review runs each rule twice, on the change and on "no change" (`after` is then the base too,
//! with the same applications and files in scope), and keeps the findings that only the first has.
//! So a rule about a state need not ask what is new, and a rule about a transition finds nothing
//! the second time.

mod admission;
mod alterations;
mod apply;
mod change;
mod configmap;
mod docs;
mod drift;
mod finding;
mod load;
mod outcomes;
mod policy;
mod prediction;
mod probe;
mod reference;
mod rule;
mod settings;
mod texts;
mod values;
mod wave;
mod words;

pub use admission::policies_not_run;
pub use change::{Change, Run};
pub use docs::prepare;
pub use finding::{Edit, Finding, Outcome, Place, Severity};
pub use probe::{Effect, Probe, Rendered, Trial};
pub use rule::Rule;
pub use texts::{ChangedText, Texts};
use words::listed;

pub fn ids() -> Vec<&'static str> {
    all().map(|rule| rule.id).collect()
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    [
        drift::RULES,
        apply::RULES,
        wave::RULES,
        configmap::RULES,
        values::RULES,
        docs::RULES,
        reference::RULES,
        admission::RULES,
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
