//! A check run belongs to a commit, so pull requests with the same head share one verdict.

use serde::{Deserialize, Serialize};

use super::{CheckRun, Conclusion, Verdict};
use crate::report::escape::code;

/// The room in a check's summary for the list of those pull requests.
pub(super) const NOTE_BYTES: usize = 4000;

/// What a review concluded by itself. The store holds this as JSON: add to it, but rename nothing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub conclusion: Conclusion,
    pub title: String,
    /// The address of its check run.
    pub details: Option<String>,
}

/// Where one pull request stands.
pub struct Standing {
    pub pull: i64,
    pub base: String,
    pub outcome: Outcome,
}

impl Outcome {
    pub fn new(verdict: &Verdict, run: &CheckRun) -> Self {
        Self {
            conclusion: verdict.conclusion,
            title: verdict.title.clone(),
            details: run.html_url.clone(),
        }
    }

    /// `None` while the run is open.
    pub fn shown_by(run: &CheckRun) -> Option<Self> {
        Some(Self {
            conclusion: run.conclusion?,
            title: run.title().into(),
            details: run.html_url.clone(),
        })
    }

    /// The same verdict, for another run than the one that has the details.
    pub fn repeated(&self) -> Verdict {
        Verdict::plain(self.conclusion, &self.title, self.linked_title())
    }

    fn linked_title(&self) -> String {
        self.details.as_ref().map_or(self.title.clone(), |url| format!("[{}]({url})", self.title))
    }
}

impl Verdict {
    /// The worst of them, with a line on each. `None` if there are none.
    pub fn of_commit(mut standings: Vec<Standing>) -> Option<Self> {
        standings.sort_by_key(|standing| {
            (std::cmp::Reverse(standing.outcome.conclusion), standing.pull)
        });
        let Standing { pull, outcome, .. } = standings.first()?;
        let mut note =
            "A commit has one check, so this is the worst verdict of its open pull requests:\n\n"
                .to_owned();
        for (shown, Standing { pull, base, outcome }) in standings.iter().enumerate() {
            let line = format!("- #{pull} into {}: {}\n", code(base), outcome.linked_title());
            if note.len() + line.len() > NOTE_BYTES {
                note += &format!("- and {} more\n", standings.len() - shown);
                break;
            }
            note += &line;
        }
        Some(Self::plain(outcome.conclusion, &format!("#{pull}: {}", outcome.title), note))
    }

    /// A pull request's own verdict, under that of its commit.
    pub fn under(mut self, of_commit: Self) -> Self {
        if of_commit.conclusion > self.conclusion {
            (self.conclusion, self.title) = (of_commit.conclusion, of_commit.title);
        }
        self.summary = format!("{}\n{}", of_commit.summary, self.summary);
        self
    }
}
