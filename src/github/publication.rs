//! A report as a reader meets it on GitHub: comments, a summary and the verdict of a check.

use std::collections::HashSet;

use super::inline::{BODY_BYTES, Inline};
use super::{
    Annotation, Conclusion, Error, Marker, Place, Pull, Repository, Verdict, unless_refused,
};
use crate::report::escape::printable;
use crate::report::markdown::{self, Layout};
use crate::report::{Finding, Report, Severity};

/// Each fifty are a call, and nobody reads further.
const MOST_ANNOTATIONS: usize = 500;
/// Leaves room for the link to a report page.
const SUMMARY_BYTES: usize = BODY_BYTES - 1000;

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
        }
    }

    /// With `is_first` nothing can have been posted before, so an empty pull request is not read.
    pub async fn comment_on(&mut self, pull: &Pull, is_first: bool) -> Result<(), Error> {
        let repository = self.repository;
        let ours = async |place, count| match (is_first, count) {
            (true, Some(0)) => Ok(Vec::new()),
            _ => repository.our_comments(place, pull.number).await,
        };
        let inline = Inline { repository, report: self.report, pull };
        self.commented = inline.converge(&ours(Place::Diff, pull.review_comments).await?).await?;

        let body = Marker::Summary.on(&self.summary(&self.rest, SUMMARY_BYTES));
        let conversation = ours(Place::Conversation, pull.comments).await?;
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
        // A locked conversation takes no comments. The check still has all that they would say.
        unless_refused(sent).map(drop)
    }

    /// `rest` says where to find what does not fit into `budget` bytes.
    pub fn summary(&self, rest: &str, budget: usize) -> String {
        let overflow = self.overflow(rest);
        let summary = markdown::summary(
            self.report,
            &Layout { files_url: Some(&self.files_url), overflow: &overflow, budget },
        );
        summary
            + &self
                .page
                .as_ref()
                .map_or(String::new(), |page| format!("\n[The whole report]({page})\n"))
    }

    fn overflow(&self, otherwise: &str) -> String {
        self.page
            .as_ref()
            .map_or(otherwise.to_owned(), |page| format!("on [the report page]({page})"))
    }

    pub fn verdict(&self) -> Verdict {
        const BY_HAND: &str = "in the output of `presync review --format markdown`";
        let conclusion = if self.report.blocks() {
            Conclusion::Failure
        } else if !self.report.complete {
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
            summary: markdown::summary(&without_diff, &layout),
            text: markdown::diff(self.report, &layout),
            annotations: self.annotations(),
        }
    }

    /// For the errors and warnings that have no comment.
    pub fn annotations(&self) -> Vec<Annotation> {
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
        self.report.findings.iter().filter(is_due).take(MOST_ANNOTATIONS).map(annotate).collect()
    }
}
