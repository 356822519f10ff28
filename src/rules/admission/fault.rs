//! From what admission has against objects to findings: only what is new, and where the change made it.

use indexmap::{IndexMap, IndexSet};

use super::comparison::{Spaces, Write};
use super::doubt::Doubt;
use crate::manifest::FieldPath;
use crate::model::Placed;
use crate::predict::admission::{Pod, Space};
use crate::predict::is_hook;
use crate::rules::{Finding, Outcome, Place, Severity, listed};

#[derive(Clone, Copy, PartialEq)]
pub enum Refused {
    Object,
    Pods,
    Claims,
    /// Only an object that is made anew.
    Creation,
    /// By no cluster, but by the repository's own policy.
    InReview,
}

pub struct Fault<'a> {
    /// The faults that one source finds in one object are one finding.
    pub source: String,
    /// With the source, equal before and after a change.
    pub identity: String,
    pub field: FieldPath,
    pub refused: Refused,
    /// A clause that can start a sentence.
    pub why: String,
    /// In the imperative, in lower case.
    pub remedy: String,
    /// Where the demand is written.
    pub written: Vec<(Placed<'a>, FieldPath)>,
    /// The field that something else may add, which would end the fault.
    pub lacks: Option<String>,
    pub most: Severity,
}

impl Refused {
    pub fn of(pod: &Pod) -> Self {
        if pod.is_bare() { Self::Object } else { Self::Pods }
    }
}

impl<'a> Spaces<'a> {
    /// `judge` is asked about each object after the change, and if it finds fault, about the one before.
    pub fn new_faults(
        &self,
        objects: Vec<Placed<'a>>,
        judge: impl Fn(&Space<'a>, Placed<'a>, Write<'a>) -> Vec<Fault<'a>>,
    ) -> Vec<Finding> {
        let (mut findings, mut left_alone) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for placed in objects {
            let write = self.write_of(placed);
            let mut faults = judge(&self.after, placed, write);
            if let Some(old) = self
                .change
                .earlier(placed)
                .filter(|_| !faults.is_empty() && !self.change.is_no_change())
            {
                let known = judge(&self.before, old, write);
                faults.retain(|new| {
                    !known
                        .iter()
                        .any(|old| (&old.source, &old.identity) == (&new.source, &new.identity))
                });
            }
            let mut by_source = IndexMap::<_, Vec<_>>::new();
            for fault in faults {
                by_source.entry(fault.source.clone()).or_default().push((placed, fault));
            }
            for (source, faults) in by_source {
                match write {
                    Write::Nothing => left_alone.entry(source).or_default().extend(faults),
                    _ => findings.extend(self.finding(faults, true)),
                }
            }
        }
        findings.extend(left_alone.into_values().filter_map(|faults| self.finding(faults, false)));
        findings
    }

    /// It tells the surest of the faults. Those of objects that are left alone stand where the demand changed.
    fn finding(&self, faults: Vec<(Placed<'a>, Fault<'a>)>, is_written: bool) -> Option<Finding> {
        let doubted = faults.into_iter().map(|(placed, fault)| {
            let doubt = Doubt::about(
                &self.after,
                placed,
                fault.refused == Refused::Pods,
                fault.lacks.as_deref(),
                &fault.written,
            );
            let doubt = if fault.refused == Refused::InReview { Doubt::NONE } else { doubt };
            (doubt.most.min(fault.most), placed, fault, doubt)
        });
        let mut all: Vec<_> = doubted.collect();
        let most = all.iter().map(|(most, ..)| *most).max()?;
        all.retain(|(own, ..)| *own == most);
        let (_, placed, first, doubt) = all.first()?;
        let joined = |text: &dyn Fn(Placed, &Fault) -> String, of_all: bool| {
            let told = all.iter().filter(|(_, own, fault, _)| {
                if of_all { fault.refused == first.refused } else { own.key() == placed.key() }
            });
            listed(told.map(|(_, own, fault, _)| text(*own, fault)).collect::<IndexSet<_>>())
        };
        let (why, remedy) =
            (joined(&|_, own| own.why.clone(), false), joined(&|_, own| own.remedy.clone(), false));
        if is_written {
            let (outcome, consequence) =
                consequence(*placed, first.refused, most == Severity::Error);
            let message = format!("{consequence}{}. {why}. To pass, {remedy}.", doubt.unless);
            let finding = Finding::new(most, outcome, placed.place(first.field.clone()), message);
            return Some(finding.about(format!("{} {}", first.source, first.identity)));
        }
        let titles = joined(&|own, _| own.title(), true);
        let (outcome, consequence) = match first.refused {
            Refused::Pods => (
                Outcome::Runtime,
                format!("The running pods stay, but new ones of {titles} will be refused"),
            ),
            Refused::Claims => {
                (Outcome::Runtime, format!("New claims of {titles} will be refused"))
            }
            Refused::Creation => {
                (Outcome::SyncFails, format!("{titles} could not be created again"))
            }
            Refused::Object | Refused::InReview => {
                (Outcome::SyncFails, format!("The next update of {titles} will be refused"))
            }
        };
        let message = format!(
            "{consequence}{}. {why}. For {} to pass, {remedy}.",
            doubt.unless,
            placed.title()
        );
        let mut demands = first.written.iter().chain(&self.after.writers);
        let place = demands.find_map(|(own, at)| self.edit_in(*own, at));
        let place = place.unwrap_or_else(|| placed.place(first.field.clone()));
        let finding = Finding::new(most.min(Severity::Warning), outcome, place, message);
        let finding = finding.about(format!("{} in {}", first.source, self.after.name()));
        Some(all.iter().fold(finding, |finding, (_, own, ..)| finding.concerning(own.application)))
    }

    /// What the change edits in an object, at or below `at` if it can be. `None` if it edits nothing there.
    fn edit_in(&self, placed: Placed, at: &FieldPath) -> Option<Place> {
        let Some(old) = self.change.earlier(placed) else { return Some(placed.place(at.clone())) };
        let leaves = FieldPath::leaves(placed.body()).into_iter();
        let mut edited = leaves.filter(|(field, value)| field.get(old.body()) != Some(value));
        let field =
            edited.find(|(field, _)| field.starts_with(at)).map_or(at.clone(), |(field, _)| field);
        (old.digest != placed.digest).then(|| placed.place(field))
    }
}

/// For an object that the change writes.
pub fn consequence(placed: Placed, refused: Refused, is_sure: bool) -> (Outcome, String) {
    let (title, fails) = (placed.title(), placed.will_fail(is_sure));
    let will = if is_sure { "will" } else { "may" };
    match refused {
        Refused::Pods if is_hook(&placed) => (
            Outcome::SyncFails,
            format!("{fails}: its hook, {title}, is accepted and its pods are refused"),
        ),
        Refused::Pods => {
            (Outcome::Runtime, format!("{title} will be accepted, but its pods {will} be refused"))
        }
        Refused::Claims => (
            Outcome::Runtime,
            format!("{title} will be accepted, but its claims {will} be refused"),
        ),
        Refused::Object | Refused::Creation => {
            (Outcome::SyncFails, format!("{fails}: the API server refuses {title}"))
        }
        Refused::InReview => {
            (Outcome::AgainstPolicy, format!("{title} breaks a policy of this repository"))
        }
    }
}
