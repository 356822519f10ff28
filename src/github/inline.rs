//! Brings a pull request's inline comments into line with a report. It reads what is there and
//! sends only the difference, so it can be stopped at any point and run again.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use http::StatusCode;

use super::error::FirstRefusal;
use super::hunks::Hunks;
use super::marker::{Mark, Marker, State};
use super::repository::Draft;
use super::{Comment, Error, Place, Pull, Repository};
use crate::report::escape::{code, message, text};
use crate::report::{Dismissed, Finding, Report, Severity, counted, markdown};

/// Open comments on one pull request; further findings stand only in the summary and the check.
const MOST_COMMENTS: usize = 25;
/// GitHub's limit, less room for a marker.
pub(super) const BODY_BYTES: usize = 65_000;

pub(super) struct Inline<'a, 'p> {
    pub repository: &'a Repository,
    pub report: &'a Report,
    pub pull: &'p Pull,
    pub refusal: &'p mut FirstRefusal,
}

impl<'a> Inline<'a, '_> {
    /// Returns the fingerprints of the findings that have a comment on their line.
    pub async fn converge(&mut self, existing: &[Comment]) -> Result<HashSet<&'a str>, Error> {
        let mut missing: HashMap<&str, &Finding> = self
            .report
            .findings
            .iter()
            .map(|finding| (finding.fingerprint.as_str(), finding))
            .collect();
        let (mut shown, mut open) = (HashSet::new(), 0);
        for comment in existing {
            let Some(Marker::Finding(mark)) = Marker::of(&comment.body) else { continue };
            let (state, body) = if let Some(finding) = missing.remove(mark.fingerprint.as_str()) {
                open += 1;
                let lines = comment.line.map(|last| comment.start_line.unwrap_or(last)..=last);
                shown.extend(lines.is_some().then_some(finding.fingerprint.as_str()));
                (State::Open, open_body(finding, lines.is_some() && lines == lines_of_fix(finding)))
            } else if let Some(dismissed) = self.dismissal(&mark) {
                (State::Ignored, ignored_body(dismissed))
            } else if mark.state != State::Fixed && self.could_be_seen(comment, &mark) {
                (State::Fixed, self.fixed_body(comment, &mark))
            } else {
                continue;
            };
            // Folded before it is edited: the marker is what says that both are done.
            if (mark.state == State::Open) != (state == State::Open) {
                self.refusal.forgive(
                    self.repository
                        .set_folded(self.pull.number, comment, state != State::Open)
                        .await,
                )?;
            }
            if body != comment.body {
                self.refusal
                    .forgive(self.repository.edit_comment(Place::Diff, comment.id, &body).await)?;
            }
        }
        let is_missing = |finding: &&Finding| {
            finding.severity > Severity::Notice
                && missing.remove(finding.fingerprint.as_str()).is_some()
        };
        let new = self.report.findings.iter().filter(is_missing).collect();
        shown.extend(self.post(new, MOST_COMMENTS.saturating_sub(open)).await?);
        Ok(shown)
    }

    fn dismissal(&self, mark: &Mark) -> Option<&Dismissed> {
        self.report
            .dismissed
            .iter()
            .find(|dismissed| dismissed.finding.fingerprint == mark.fingerprint)
    }

    /// A finding is also missing when its place is out of sight, which mends nothing.
    fn could_be_seen(&self, comment: &Comment, mark: &Mark) -> bool {
        self.report.saw_again(&mark.rule, &comment.path, |name| digest(name) == mark.application)
    }

    fn fixed_body(&self, comment: &Comment, mark: &Mark) -> String {
        // In an open comment the message is the paragraph after the rule's name.
        let said = comment.body.split("\n\n").nth(1).unwrap_or_default().trim_start_matches("> ");
        let head = self.pull.head.sha.get(..7).unwrap_or_default();
        let marker = Marker::Finding(Mark { state: State::Fixed, ..mark.clone() });
        marker.on(&format!("✅ **Fixed** in {head}: {}\n\n> {said}", code(&mark.rule)))
    }

    async fn post(
        &mut self,
        mut findings: Vec<&'a Finding>,
        room: usize,
    ) -> Result<Vec<&'a str>, Error> {
        if findings.is_empty() || room == 0 {
            return Ok(Vec::new());
        }
        let Some(hunks) = self.repository.hunks(self.pull.number).await? else {
            return Ok(Vec::new());
        };
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let placed = findings
            .into_iter()
            .filter_map(|finding| Some((finding.fingerprint.as_str(), draft(finding, &hunks)?)));
        let (fingerprints, drafts): (Vec<_>, Vec<_>) = placed.take(room).unzip();
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let body = format!(
            "presync has {} on this change. Its summary comment has the whole review.",
            counted(drafts.len(), "new finding")
        );
        match self.repository.review(self.pull, &body, &drafts).await {
            // One comment spoils the whole review, and GitHub does not say which.
            Err(error) if error.is(StatusCode::UNPROCESSABLE_ENTITY) => {
                let mut posted = Vec::new();
                for (fingerprint, draft) in fingerprints.into_iter().zip(&drafts) {
                    posted.extend(
                        self.refusal
                            .forgive(self.repository.comment_inline(self.pull, draft).await)?
                            .map(|()| fingerprint),
                    );
                }
                Ok(posted)
            }
            posted => Ok(self.refusal.forgive(posted)?.map(|()| fingerprints).unwrap_or_default()),
        }
    }
}

fn draft<'a>(finding: &'a Finding, hunks: &Hunks) -> Option<Draft<'a>> {
    let line = u32::try_from(finding.line).ok()?;
    let of_fix = lines_of_fix(finding).filter(|lines| hunks.hold(&finding.path, lines));
    let body = open_body(finding, of_fix.is_some());
    let lines = of_fix.or(Some(line..=line).filter(|lines| hunks.hold(&finding.path, lines)))?;
    Some(Draft { path: &finding.path, lines, body })
}

/// A suggestion replaces the lines that its comment stands on.
fn lines_of_fix(finding: &Finding) -> Option<RangeInclusive<u32>> {
    let fix = finding
        .fix
        .as_ref()
        .filter(|fix| fix.path == finding.path && fix.first_line <= fix.last_line)?;
    Some(fix.first_line.try_into().ok()?..=fix.last_line.try_into().ok()?)
}

fn digest(application: &str) -> String {
    hex::encode(&blake3::hash(application.as_bytes()).as_bytes()[..6])
}

fn marker(finding: &Finding, state: State) -> Marker {
    let application = digest(finding.applications.first().map_or("", String::as_str));
    Marker::Finding(Mark {
        rule: finding.rule.clone(),
        fingerprint: finding.fingerprint.clone(),
        application,
        state,
    })
}

fn open_body(finding: &Finding, as_suggestion: bool) -> String {
    let mut body = markdown::comment(finding, as_suggestion);
    if body.len() > BODY_BYTES {
        body = markdown::comment(&Finding { fix: None, ..finding.clone() }, false);
    }
    marker(finding, State::Open).on(&body)
}

fn ignored_body(Dismissed { finding, by, reason }: &Dismissed) -> String {
    let said = format!(
        "**Ignored** by {}: {}. {}\n\n> {}",
        text(by),
        text(reason.trim_end_matches('.')),
        code(&finding.rule),
        message(&finding.message)
    );
    marker(finding, State::Ignored).on(&said)
}
