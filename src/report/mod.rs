//! The result of a review, and the forms in which it is shown.
//!
//! The serialised names are the JSON of `--format json`: fields may be added, never changed.

pub mod escape;
pub mod gaps;
mod highlights;
pub mod html;
pub mod inferences;
pub mod markdown;
pub mod mermaid;
pub mod sarif;
mod sections;
pub mod settings_text;
pub mod terminal;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::gaps::{Cause, Unseen};
pub use self::highlights::{Highlight, ImageChange, LikeChanges, Topic};
pub use self::inferences::Assumed;
pub use self::words::{counted, listed};
pub use crate::model::FileStatus;
use crate::render::Statistics;
pub use crate::rules::{Outcome, Severity};
use crate::secrets::Secrets;
pub use crate::settings::FailOn;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    /// Whether all that the change may deploy was rendered in full, and has schemas.
    pub complete: bool,
    pub findings: Vec<Finding>,
    pub applications: Vec<Application>,
    /// Findings that someone has accepted. They block nothing.
    pub dismissed: Vec<Dismissed>,
    pub not_checked: Vec<NotChecked>,
    /// `not_checked` and the applications that were not rendered in full, by cause.
    pub unseen: Vec<Unseen>,
    pub assumed: Vec<Assumed>,
    /// Policies that match the change, of engines that presync does not run. They leave it complete.
    #[serde(default)]
    pub not_evaluated: Vec<NotEvaluated>,
    /// Every changed or deleted file.
    pub files: Vec<File>,
    #[serde(default)]
    pub highlights: Vec<Highlight>,
    /// The largest group first.
    #[serde(default)]
    pub like_changes: Vec<LikeChanges>,
    pub changes: Vec<ResourceChange>,
    pub images: Vec<ImageChange>,
    pub sync_orders: Vec<SyncOrder>,
    pub history: Vec<EarlierChange>,
    /// The head conflicts with the base branch, so it was compared with the merge base.
    pub conflict: bool,
    /// The commit that the change was compared with. Empty in an audit.
    #[serde(default)]
    pub base_commit: String,
    /// It is about a whole repository, and no change.
    #[serde(default)]
    pub audit: bool,
    pub fail_on: FailOn,
    /// A review that is not complete fails.
    pub strict: bool,
    #[serde(skip)]
    pub statistics: Statistics,
    /// What was masked, for whoever shows a part of `rewrites`.
    #[serde(skip)]
    pub secrets: Secrets,
    #[serde(skip)]
    pub rewrites: Vec<Rewrite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub outcome: Outcome,
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub message: String,
    pub resource: Option<String>,
    pub field: Option<String>,
    pub applications: Vec<String>,
    /// Where one line has this fault in several resources or fields: all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// Stays the same from push to push, wherever the line moves.
    pub fingerprint: String,
    /// The line, with secret values masked.
    pub excerpt: String,
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Member {
    pub resource: String,
    pub field: Option<String>,
}

/// Whole lines of a file in the head commit, and what to write instead. It has been tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub path: String,
    pub first_line: usize,
    pub last_line: usize,
    /// With the file's own line ends; empty to delete the lines.
    pub replacement: String,
    pub safe: bool,
}

/// A file with some fixes made, which were proved together with those of the other files.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub path: String,
    pub before: String,
    pub after: String,
    pub fixes: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dismissed {
    pub finding: Finding,
    pub by: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Rendered,
    PartlyRendered,
    NotRendered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Changed,
    Removed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Application {
    pub name: String,
    /// The name, with more if another application in its cluster has it too.
    pub label: String,
    pub status: Status,
    /// What presync assumed to find it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inferred: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    pub cluster: String,
    /// `argo-cd`, `flux` or `unknown`.
    pub controller: String,
    pub action: Action,
    /// How many of its resources are added, changed and removed.
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
}

/// Something that the review could not see, other than an application.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotChecked {
    pub subject: String,
    pub cause: Cause,
    pub reason: String,
    pub remedy: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NotEvaluated {
    pub engine: String,
    pub policies: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub status: FileStatus,
    /// Of the gaps that bear on it.
    pub causes: BTreeSet<Cause>,
}

/// One difference in the rendered output, with every application that has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResourceChange {
    pub resource: String,
    pub action: Action,
    pub applications: Vec<String>,
    pub clusters: Vec<String>,
    /// Unified, without a header. Empty if all that changed is folded.
    pub diff: String,
    /// Chart-version labels and checksums, as `field: before -> after`.
    pub folded: Vec<String>,
}

/// The steps of an application whose order the change affects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyncOrder {
    pub application: String,
    pub steps: Vec<SyncStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyncStep {
    pub title: String,
    /// What the change puts into this step.
    pub arrivals: Vec<String>,
    pub others: Vec<String>,
}

/// A commit of the base branch that changed the same resources.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlierChange {
    pub commit: String,
    pub date: String,
    pub title: String,
    pub pull_request: Option<u64>,
    pub is_revert: bool,
    pub was_reverted: bool,
}

impl Report {
    pub fn highlights_by_topic(&self) -> impl Iterator<Item = (Topic, &[Highlight])> {
        let groups = self.highlights.chunk_by(|one, other| one.topic == other.topic);
        groups.filter_map(|group| Some((group.first()?.topic, group)))
    }

    /// A line for each of the largest groups, and one that counts the others.
    pub fn first_like_changes(
        &self,
        show: impl Fn(&str) -> String,
    ) -> impl Iterator<Item = String> {
        const SHOWN: usize = 8;
        let others = self.like_changes.len().saturating_sub(SHOWN);
        let first = self.like_changes.iter().take(SHOWN).map(move |group| show(&group.told()));
        first.chain((others > 0).then(|| format!("And {}", counted(others, "other edit"))))
    }

    pub fn changes_a_chart(&self) -> bool {
        self.highlights.iter().any(|highlight| highlight.topic == Topic::Chart)
    }

    pub fn unrendered(&self) -> impl Iterator<Item = &Application> {
        self.applications.iter().filter(|application| application.status != Status::Rendered)
    }

    /// The dismissed ones too.
    pub fn all_findings_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.findings.iter_mut().chain(self.dismissed.iter_mut().map(|own| &mut own.finding))
    }

    pub fn blocks(&self) -> bool {
        self.fail_on.least().is_some_and(|least| self.has(least) || self.strict && !self.complete)
    }

    /// Whether a finding is at least this severe.
    pub fn has(&self, least: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= least)
    }

    /// Such as `1 added, 2 changed`.
    pub fn effect_on(&self, application: &Application) -> String {
        match self.audit && application.status != Status::NotRendered {
            true => counted(application.added, "resource"),
            false => application.effect(),
        }
    }

    pub fn touches_nothing(&self) -> bool {
        self.complete
            && self.applications.is_empty()
            && self.findings.is_empty()
            && self.dismissed.is_empty()
    }

    /// Whether a finding that is gone would have been found again. `is_its` picks the name of an application that had it.
    pub fn saw_again(&self, rule: &str, path: &str, is_its: impl Fn(&str) -> bool) -> bool {
        let rests_on_schemas = rule.starts_with("drift/") || rule.starts_with("apply/");
        let hides = |cause: &Cause| *cause != Cause::NoSchema || rests_on_schemas;
        let is_orphan =
            |item: &NotChecked| item.cause == Cause::ParentNotRendered && is_its(&item.subject);
        self.complete
            || !(self.files.iter().any(|file| file.path == path && file.causes.iter().any(hides))
                || self.unrendered().any(|application| is_its(&application.name))
                || self.not_checked.iter().any(is_orphan))
    }

    /// Accepts the findings that `is_meant` picks, and returns how many there were.
    pub fn dismiss(
        &mut self,
        is_meant: impl Fn(&Finding) -> bool,
        by: &str,
        reason: &str,
    ) -> usize {
        let earlier = self.dismissed.len();
        let meant = self.findings.extract_if(.., |finding| is_meant(finding));
        self.dismissed.extend(meant.map(|finding| Dismissed {
            finding,
            by: by.into(),
            reason: reason.into(),
        }));
        self.dismissed.len() - earlier
    }

    /// One line, which holds no text from the repository.
    pub fn verdict(&self) -> String {
        let found = [Severity::Error, Severity::Warning, Severity::Notice].map(|severity| {
            (self.findings.iter().filter(|finding| finding.severity == severity).count(), severity)
        });
        let found: Vec<_> = found
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, severity)| counted(number, severity.name()))
            .collect();
        let all = counted(self.applications.len(), "application");
        match (found.join(", "), self.complete) {
            (found, false) if found.is_empty() => {
                format!("Not fully checked: {}", self.shortfall())
            }
            (found, false) => format!("{found}; {}", self.shortfall()),
            (found, true) if self.applications.is_empty() && found.is_empty() => {
                format!("No application {}", if self.audit { "was found" } else { "is affected" })
            }
            (found, true) if self.applications.is_empty() => found,
            (found, true) if found.is_empty() => format!("No problems found in {all}"),
            (found, true) => format!("{found} in {all}"),
        }
    }

    fn shortfall(&self) -> String {
        let of = |is_meant: &dyn Fn(Cause) -> bool| {
            self.not_checked.iter().filter(|item| is_meant(item.cause)).count()
        };
        let (kinds, orphans) =
            (of(&|cause| cause == Cause::NoSchema), of(&|cause| cause == Cause::ParentNotRendered));
        let is_told = |file: &&File| {
            self.not_checked.binary_search_by(|item| item.subject.cmp(&file.path)).is_ok()
        };
        let files = self
            .files
            .iter()
            .filter(|file| file.status == FileStatus::Unseen)
            .filter(is_told)
            .count();
        let limited = of(&|cause| cause == Cause::Limit);
        let unrendered = self.unrendered().count() + orphans;
        let all = counted(self.applications.len() + orphans, "application");
        let parts = [
            (unrendered, format!("{unrendered} of {all} could not be rendered in full")),
            (files, format!("{} not read", counted(files, "file"))),
            (kinds, format!("{} without a schema", counted(kinds, "kind"))),
            (limited, format!("{} past a limit", counted(limited, "check"))),
        ];
        let parts: Vec<_> =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect();
        parts.join(", ")
    }

    /// The worst outcome first, and notices last.
    pub fn findings_by_heading(&self) -> Vec<(&'static str, Vec<&Finding>)> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for finding in &self.findings {
            let rank =
                if finding.severity == Severity::Notice { Err(()) } else { Ok(finding.outcome) };
            groups.entry((rank, finding.heading())).or_default().push(finding);
        }
        groups.into_iter().map(|((_, heading), findings)| (heading, findings)).collect()
    }
}

pub const CONFLICT_NOTE: &str = "The change conflicts with its base branch, so it was compared with the commit that it branched from.";

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Notice => "notice",
        }
    }
}

impl Finding {
    /// A notice's outcome does not come with this merge, so it is no heading for it.
    pub fn heading(&self) -> &'static str {
        match self.outcome {
            _ if self.severity == Severity::Notice => "Worth knowing",
            Outcome::SyncFails => "The sync fails",
            Outcome::DataLoss => "Data is deleted",
            Outcome::OutOfSync => "It stays OutOfSync",
            Outcome::Runtime => "It syncs, then misbehaves",
            Outcome::NoEffect => "It has no effect",
            Outcome::Misleads => "The text misleads",
            Outcome::AgainstPolicy => "It breaks the repository's policy",
        }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rendered => "rendered",
            Self::PartlyRendered => "partly rendered",
            Self::NotRendered => "not rendered",
        }
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

impl NotEvaluated {
    /// What follows the names of the policies.
    pub fn remark(&self) -> String {
        format!(
            "{} may refuse or alter what they match here. presync does not run it.",
            self.engine
        )
    }
}

impl Fix {
    pub fn lines(&self) -> String {
        match self.first_line == self.last_line {
            true => format!("line {}", self.first_line),
            false => format!("lines {} to {}", self.first_line, self.last_line),
        }
    }
}

impl Application {
    fn effect(&self) -> String {
        let counts = [
            (self.added, Action::Added),
            (self.changed, Action::Changed),
            (self.removed, Action::Removed),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, action)| format!("{number} {}", action.name()))
            .collect();
        match (self.action, counts.join(", ")) {
            (Action::Removed, _) => "the application is removed".into(),
            _ if self.status == Status::NotRendered => "unknown".into(),
            (_, counts) if counts.is_empty() => "none changed".into(),
            (_, counts) => counts,
        }
    }
}
