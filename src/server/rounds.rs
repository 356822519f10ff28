//! Gives each review exactly one check run, whatever happened to the job before.

use anyhow::Result;

use super::queue::Run;
use crate::github::{CheckRun, Conclusion, Repository, Status, Verdict};
use crate::store::{Round, random_token};

/// The check runs of one pull request or merge group.
pub struct Rounds<'a> {
    pub run: &'a Run,
    pub repository: &'a Repository,
    pub subject: String,
}

pub struct Open {
    round: Round,
    pub check: CheckRun,
    /// Whether nothing can have been posted on the subject yet.
    pub is_first: bool,
}

impl Rounds<'_> {
    /// `None` if this head has had the review that the job asks for.
    pub async fn open(&self, head: &str, base: &str, status: Status) -> Result<Option<Open>> {
        let request = &self.run.job.request;
        let latest = self.latest().await?;
        let is_first = latest.is_none();
        let answers = |round: &Round| {
            round.head == head
                && round.base == base
                && (request.is_empty() || round.request == *request)
        };
        let mut round = Round {
            head: head.into(),
            base: base.into(),
            request: request.clone(),
            external_id: random_token()?,
            finished: false,
        };
        match latest {
            Some(latest) if latest.finished && answers(&latest) => return Ok(None),
            Some(latest) if !latest.finished => match self.check_of(&latest).await? {
                Some(check) if check.is_completed() && answers(&latest) => {
                    self.save(&Round { finished: true, ..latest }).await?;
                    return Ok(None);
                }
                Some(check) if check.is_completed() => {}
                // Annotations cannot be taken back, so another question needs a run without any.
                Some(check)
                    if answers(&latest) || (latest.head == head && check.annotations() == 0) =>
                {
                    round.external_id = latest.external_id;
                    self.save(&round).await?;
                    if status == Status::InProgress {
                        self.repository.start_check(&check).await?;
                    }
                    return Ok(Some(Open { round, check, is_first }));
                }
                Some(check) => {
                    self.cancel(&check, "A newer review took the place of this one.").await?
                }
                None if latest.head == head => round.external_id = latest.external_id,
                None => {}
            },
            _ => {}
        }
        // Saved first, so that after a crash the run is looked for and not made again.
        self.save(&round).await?;
        let check = self.repository.create_check(head, &round.external_id, status).await?;
        Ok(Some(Open { round, check, is_first }))
    }

    pub async fn conclude(&self, open: &Open, verdict: &Verdict) -> Result<()> {
        self.repository.complete_check(&open.check, verdict).await?;
        self.save(&Round { finished: true, ..open.round.clone() }).await
    }

    /// Ends the run that is still open, if one is.
    pub async fn close(&self) -> Result<()> {
        let Some(round) = self.latest().await?.filter(|round| !round.finished) else {
            return Ok(());
        };
        if let Some(check) = self.check_of(&round).await?.filter(|check| !check.is_completed()) {
            self.cancel(&check, "The pull request was closed.").await?;
        }
        self.save(&Round { finished: true, ..round }).await
    }

    pub async fn latest(&self) -> Result<Option<Round>> {
        self.run.server.store.latest_round(self.run.job.scope, &self.subject).await
    }

    async fn save(&self, round: &Round) -> Result<()> {
        self.run.server.store.save_round(self.run.job.scope, &self.subject, round).await
    }

    async fn check_of(&self, round: &Round) -> Result<Option<CheckRun>> {
        Ok(self.repository.find_check(&round.head, &round.external_id).await?)
    }

    async fn cancel(&self, check: &CheckRun, why: &str) -> Result<()> {
        Ok(self
            .repository
            .complete_check(
                check,
                &Verdict::plain(Conclusion::Cancelled, "Not reviewed", why.into()),
            )
            .await?)
    }
}
