//! Gives each review exactly one check run, whatever happened to the job before.

use anyhow::Result;

use super::run::Run;
use super::shared_heads;
use crate::github::{
    self, CheckRun, Conclusion, Outcome, Repository, Status, Verdict, unless_missing,
};
use crate::store::{OpenCheck, Round, millis, now, random_token};

/// In retry delays: how long GitHub is given to show a new check run.
const LONGEST_LAG: u32 = 300;

/// The check runs of one pull request or merge group.
pub struct Rounds<'a> {
    pub run: &'a Run,
    pub repository: &'a Repository,
    pub subject: String,
}

pub struct Open {
    pub round: Round,
    pub check: CheckRun,
    /// Whether nothing can have been posted on the subject yet.
    pub is_first: bool,
}

impl Rounds<'_> {
    /// `None` if this head has had the review that the job asks for.
    pub async fn open(&self, head: &str, base: &str, status: Status) -> Result<Option<Open>> {
        let request = &self.run.job.request;
        let mut round = Round {
            subject: self.subject.clone(),
            head: head.into(),
            base: base.into(),
            request: request.clone(),
            external_id: random_token()?,
            finished: false,
            outcome: String::new(),
        };
        let Some(latest) = self.latest().await? else {
            return self.create(round, status, true).await.map(Some);
        };
        let same_head = latest.head == head;
        let answers =
            same_head && latest.base == base && (request.is_empty() || latest.request == *request);
        if latest.finished && answers {
            return Ok(None);
        }
        if same_head {
            round.outcome.clone_from(&latest.outcome);
        }
        match self.unfinished_check(&latest).await? {
            Some(check) if check.is_completed() && answers => {
                return self.finish(&latest).await.map(|()| None);
            }
            // Annotations cannot be taken back, so another question needs a run without any.
            Some(check)
                if !check.is_completed()
                    && (answers || (same_head && check.annotations() == 0)) =>
            {
                round.external_id = latest.external_id;
                self.save(&round).await?;
                if status == Status::InProgress {
                    self.repository.start_check(&check).await?;
                }
                return Ok(Some(Open { round, check, is_first: false }));
            }
            Some(check) => {
                self.cancel(
                    &latest.external_id,
                    &check,
                    "A newer review took the place of this one.",
                )
                .await?
            }
            None => {}
        }
        if !same_head {
            shared_heads::reconsider(self.run, &latest).await?;
        }
        self.create(round, status, false).await.map(Some)
    }

    async fn create(&self, round: Round, status: Status, is_first: bool) -> Result<Open> {
        let (store, Round { head, external_id, .. }) = (&self.run.server.store, &round);
        // Saved first, so that after a crash the run is looked for, and neither made again nor left open.
        store.add_open_check(&self.run.job, &self.subject, head, external_id).await?;
        self.save(&round).await?;
        match self.repository.create_check(head, external_id, status).await {
            Ok(check) => {
                store.set_check_id(external_id, check.id).await?;
                Ok(Open { round, check, is_first })
            }
            Err(unsure @ github::Error::Unavailable(_)) => Err(unsure.into()),
            Err(refusal) => store.remove_open_check(external_id).await.and(Err(refusal.into())),
        }
    }

    pub async fn conclude(&self, open: Open, verdict: Verdict) -> Result<()> {
        let outcome = Outcome::new(&verdict, &open.check);
        let round = Round { outcome: serde_json::to_string(&outcome)?, ..open.round };
        // Saved first, so that of two reviews of one commit the later sees the earlier.
        self.save(&round).await?;
        let verdict = shared_heads::join(self.run, self.repository, &round, verdict).await?;
        self.repository.complete_check(&open.check, &verdict).await?;
        self.finish(&round).await
    }

    /// For a pull request that was closed.
    pub async fn close(&self) -> Result<()> {
        let Some(round) = self.latest().await? else { return Ok(()) };
        if let Some(check) = self.unfinished_check(&round).await? {
            self.cancel(&round.external_id, &check, "The pull request was closed.").await?;
        }
        shared_heads::reconsider(self.run, &round).await?;
        self.save(&Round { finished: true, ..round }).await
    }

    /// For a round whose run is completed.
    pub async fn finish(&self, round: &Round) -> Result<()> {
        shared_heads::reconsider(self.run, round).await?;
        self.save(&Round { finished: true, ..round.clone() }).await?;
        self.run.server.store.remove_open_check(&round.external_id).await
    }

    pub async fn latest(&self) -> Result<Option<Round>> {
        self.run.server.store.latest_round(self.run.job.scope, &self.subject).await
    }

    async fn save(&self, round: &Round) -> Result<()> {
        self.run.server.store.save_round(self.run.job.scope, round).await
    }

    async fn unfinished_check(&self, round: &Round) -> Result<Option<CheckRun>> {
        if round.finished {
            return Ok(None);
        }
        let open = self.run.server.store.open_checks(&self.run.job).await?;
        match open.iter().find(|open| open.external_id == round.external_id) {
            Some(open) => self.look_up(open).await,
            None => Ok(self.repository.find_check(&round.head, &round.external_id).await?),
        }
    }

    /// `None` if GitHub has no such run, or if its id is unknown and it is not listed yet.
    pub async fn look_up(&self, open: &OpenCheck) -> Result<Option<CheckRun>> {
        Ok(match open.id {
            Some(id) if self.may_lag(open) => Some(self.repository.check(id).await?),
            Some(id) => unless_missing(self.repository.check(id).await)?,
            None => self.repository.find_check(&open.head, &open.external_id).await?,
        })
    }

    pub fn may_lag(&self, open: &OpenCheck) -> bool {
        now() - open.opened_at < millis(self.run.server.config.retry_delay * LONGEST_LAG)
    }

    pub async fn cancel(&self, external_id: &str, check: &CheckRun, why: &str) -> Result<()> {
        self.end(
            external_id,
            check,
            Verdict::plain(Conclusion::Cancelled, "Not reviewed", why.into()),
        )
        .await
    }

    /// Leaves a completed run as it is.
    pub async fn end(&self, external_id: &str, check: &CheckRun, verdict: Verdict) -> Result<()> {
        if !check.is_completed() {
            self.repository.complete_check(check, &verdict).await?;
        }
        self.run.server.store.remove_open_check(external_id).await
    }
}
