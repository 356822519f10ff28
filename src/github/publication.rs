//! A report as a reader meets it on GitHub: comments, a summary and the verdict of a check.

use std::collections::HashSet;

use super::error::FirstRefusal;
use super::inline::{BODY_BYTES, Inline};
use super::standing::NOTE_BYTES;
use super::{Annotation, Conclusion, Error, Marker, Place, Pull, Repository, Verdict};
use crate::report::escape::printable;
use crate::report::markdown::{self, Layout};
use crate::report::{Finding, Report, Severity};

/// Each fifty are a call, and nobody reads further.
const MOST_ANNOTATIONS: usize = 500;
/// Leaves room for the links to the base commit and to a report page.
const SUMMARY_BYTES: usize = BODY_BYTES - 1500;

pub struct Publication<'a> {
    repository: &'a Repository,
    report: &'a Report,
    files_url: String,
    /// Markdown that says where a reader finds what the summary comment has no room for.
    pub rest: String,
    /// The address of a page with the whole report.
    pub page: Option<String>,
    /// The fingerprints of the findings that have a comment on their line.
    commented: HashSet<&'a str>,
    /// Of a comment. The check or the job says all that the comment would have.
    pub refusal: FirstRefusal,
}

impl<'a> Publication<'a> {
    pub fn new(repository: &'a Repository, report: &'a Report, head: &str) -> Self {
        let files_url = format!("{}/blob/{head}", repository.web_url());
        Self {
            repository,
            report,
            files_url,
            rest: "in the check's details".into(),
            page: None,
            commented: HashSet::new(),
            refusal: FirstRefusal::default(),
        }
    }

    /// With `is_first` nothing can have been posted before, so an empty pull request is not read.
    pub async fn comment_on(&mut self, pull: &Pull, is_first: bool) -> Result<(), Error> {
        let is_empty = |count| is_first && count == Some(0);
        match self.comment_on_lines(pull, is_empty(pull.review_comments)).await {
            Err(error) if error.bars_further_calls() => Err(error),
            on_lines => self.summarise(pull, is_empty(pull.comments)).await.and(on_lines),
        }
    }

    async fn comment_on_lines(&mut self, pull: &Pull, is_empty: bool) -> Result<(), Error> {
        let (repository, report) = (self.repository, self.report);
        let ours = if is_empty {
            Vec::new()
        } else {
            repository.our_comments(Place::Diff, pull.number).await?
        };
        let mut inline = Inline { repository, report, pull, refusal: &mut self.refusal };
        self.commented = inline.converge(&ours).await?;
        Ok(())
    }

    async fn summarise(&mut self, pull: &Pull, is_empty: bool) -> Result<(), Error> {
        let repository = self.repository;
        let body = Marker::Summary.on(&self.summary(&self.rest, markdown::COMMENT_BYTES));
        let conversation = if is_empty {
            Vec::new()
        } else {
            repository.our_comments(Place::Conversation, pull.number).await?
        };
        let sent = match conversation
            .iter()
            .find(|comment| Marker::of(&comment.body) == Some(Marker::Summary))
        {
            Some(summary) if summary.body != body => {
                repository.edit_comment(Place::Conversation, summary.id, &body).await
            }
            None if !self.report.touches_nothing() => repository.comment(pull.number, &body).await,
            _ => Ok(()),
        };
        // A locked conversation takes no comments.
        self.refusal.forgive(sent).map(drop)
    }

    /// `rest` says where to find what does not fit into `budget` bytes.
    pub fn summary(&self, rest: &str, budget: usize) -> String {
        let overflow = self.overflow(rest);
        let summary = markdown::summary(
            self.report,
            &Layout { files_url: Some(&self.files_url), overflow: &overflow, budget },
        );
        let page = self.page.as_ref().map(|page| format!("\n[The whole report]({page})\n"));
        summary + &self.base_note() + &page.unwrap_or_default()
    }

    /// A push to the base branch starts no review, so a reader needs to know which commit it was.
    fn base_note(&self) -> String {
        let (web, commit) = (self.repository.web_url(), &self.report.base_commit);
        commit.get(..7).map_or(String::new(), |short| {
            format!("\nCompared with [`{short}`]({web}/commit/{commit}) of the base branch.\n")
        })
    }

    fn overflow(&self, otherwise: &str) -> String {
        self.page
            .as_ref()
            .map_or(otherwise.to_owned(), |page| format!("on [the report page]({page})"))
    }

    pub fn verdict(&self) -> Verdict {
        const BY_HAND: &str = "in the output of `presync review --format markdown --diff`";
        let conclusion = if self.report.blocks() {
            Conclusion::Failure
        } else if !self.report.complete || self.report.has(Severity::Error) {
            Conclusion::Neutral
        } else {
            Conclusion::Success
        };
        // The check's text has the diff, so its summary need not.
        let without_diff = Report { changes: Vec::new(), ..self.report.clone() };
        let overflow = self.overflow(BY_HAND);
        let layout =
            Layout { files_url: Some(&self.files_url), overflow: &overflow, budget: BODY_BYTES };
        Verdict {
            conclusion,
            title: self.report.verdict(),
            summary: markdown::summary(
                &without_diff,
                &Layout { budget: SUMMARY_BYTES - NOTE_BYTES, ..layout },
            ) + &self.base_note(),
            text: markdown::details(self.report, &layout),
            annotations: self.annotations().take(MOST_ANNOTATIONS).collect(),
        }
    }

    /// For the errors and warnings that have no comment, the errors first.
    pub fn annotations(&self) -> impl Iterator<Item = Annotation> {
        let is_due = |finding: &&Finding| {
            finding.severity > Severity::Notice
                && !finding.path.is_empty()
                && !self.commented.contains(finding.fingerprint.as_str())
        };
        let annotate = |finding: &Finding| {
            let line = u32::try_from(finding.line).unwrap_or(1).max(1);
            Annotation {
                path: finding.path.clone(),
                start_line: line,
                end_line: line,
                annotation_level: if finding.severity == Severity::Error {
                    "failure"
                } else {
                    "warning"
                },
                title: finding.rule.clone(),
                message: printable(&finding.message).chars().take(4000).collect(),
            }
        };
        let mut due: Vec<&Finding> = self.report.findings.iter().filter(is_due).collect();
        due.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        due.into_iter().map(annotate)
    }
}
