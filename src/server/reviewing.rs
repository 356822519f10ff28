//! The job for a pull request or a merge group: from its current head to a concluded check.

use anyhow::{Context, Result, bail, ensure};

use super::engine::{self, Target};
use super::rounds::{Open, Rounds};
use super::run::{ATTEMPTS, Run};
use crate::github::{
    self, Mirror, Publication, Remote, Repository, Seen, Sha, Status, Task, Verdict, unless_denied,
};
use crate::report::{Finding, Report, html};
use crate::store::Dismissal;

struct Subject<'a> {
    rounds: Rounds<'a>,
    task: &'a Task,
    remote: &'a Remote,
}

pub fn task_of_subject(subject: &str, remote: &Remote, head: &Sha, base: String) -> Result<Task> {
    let (remote, head) = (remote.clone(), head.clone());
    Ok(match *subject.splitn(4, '/').collect::<Vec<_>>() {
        ["pull", number] => Task::Pull {
            remote,
            number: number.parse()?,
            seen: Some(Seen { head, base, at: None }),
        },
        ["group", pull, _, branch] => Task::MergeGroup {
            remote,
            pull: pull.parse()?,
            head,
            base: base.try_into()?,
            branch: branch.into(),
        },
        _ => bail!("`{subject}` is not something that presync reviews"),
    })
}

fn parts(task: &Task) -> Result<(Remote, String)> {
    match task {
        Task::Pull { remote, number, .. } => Ok((remote.clone(), format!("pull/{number}"))),
        Task::MergeGroup { remote, pull, head, branch, .. } => {
            Ok((remote.clone(), format!("group/{pull}/{head}/{branch}")))
        }
        _ => bail!("this job is no review"),
    }
}

/// Shows the check as queued.
pub async fn announce(run: &Run) -> Result<()> {
    let task = run.task()?;
    let (remote, subject) = parts(&task)?;
    let (repository, remote) = &run.repository(remote).await?;
    let subject = Subject { rounds: Rounds { run, repository, subject }, task: &task, remote };
    if let Some(target) = subject.target().await? {
        subject.rounds.open(&target.head, target.base(), Status::Queued).await?;
    }
    Ok(())
}

pub async fn review(run: &Run) -> Result<()> {
    let task = run.task()?;
    let (remote, subject) = parts(&task)?;
    let (repository, remote) = &run.repository(remote).await?;
    let subject = Subject { rounds: Rounds { run, repository, subject }, task: &task, remote };
    if run.is_out_of_attempts() {
        let cause = Some(run.job.last_error.as_str()).filter(|cause| !cause.is_empty());
        return subject.fail(cause.unwrap_or("the server ended each time that it tried")).await;
    }
    subject.review().await
}

/// Of the commands that cover a finding, the one that was written last decides whether it blocks.
fn apply_dismissals(report: &mut Report, dismissals: &[Dismissal]) {
    for dismissal in dismissals.iter().filter(|dismissal| !dismissal.undone) {
        let is_meant = |Finding { rule, fingerprint, .. }: &Finding| {
            let undoes = |other: &Dismissal| {
                other.undone && other.at >= dismissal.at && other.covers(rule, fingerprint)
            };
            dismissal.covers(rule, fingerprint) && !dismissals.iter().any(undoes)
        };
        let reason =
            if dismissal.reason.is_empty() { "no reason given" } else { &dismissal.reason };
        report.dismiss(is_meant, &dismissal.author, reason);
    }
}

impl Subject<'_> {
    fn repository(&self) -> &Repository {
        self.rounds.repository
    }

    /// `None` for a pull request that is closed.
    async fn target(&self) -> Result<Option<Target>> {
        match self.task {
            Task::Pull { number, seen, .. } => {
                let pull = self.repository().pull(*number).await?;
                ensure!(
                    pull.belongs_to(self.rounds.run.job.scope.repository),
                    "another repository has this name now"
                );
                let is_ahead = |seen: &Seen| {
                    seen.head != pull.head.sha
                        && seen.at.zip(pull.updated_at).is_some_and(|(event, api)| event > api)
                };
                ensure!(
                    !seen.as_ref().is_some_and(is_ahead),
                    "GitHub's API does not show the latest push yet"
                );
                let (head, branch) = (pull.head.sha.clone(), pull.base.name.clone());
                Ok(pull.is_open().then_some(Target {
                    head,
                    branch,
                    group_base: None,
                    pull: Some(pull),
                }))
            }
            Task::MergeGroup { pull, head, base, branch, .. } => {
                let pull = unless_denied(self.repository().pull(*pull).await)?;
                Ok(Some(Target {
                    head: head.clone(),
                    branch: branch.clone(),
                    group_base: Some(base.clone()),
                    pull,
                }))
            }
            _ => Ok(None),
        }
    }

    async fn review(&self) -> Result<()> {
        let run = self.rounds.run;
        let Some(target) = self.target().await? else {
            if let Task::Pull { number, .. } = self.task {
                Mirror::in_folder(&run.server.workspaces.folder(run.job.scope))
                    .forget_pull(*number)
                    .await;
            }
            return self.rounds.close().await;
        };
        let Some(open) = self.rounds.open(&target.head, target.base(), Status::InProgress).await?
        else {
            return Ok(());
        };
        // If it is cancelled, the newer event's run takes this check over or ends it.
        let Some(report) = run.unless_cancelled(engine::review(run, self.remote, &target)).await?
        else {
            return Ok(());
        };
        let verdict = self.publish(&target, &open, report).await?;
        self.rounds.conclude(open, verdict).await
    }

    async fn publish(&self, target: &Target, open: &Open, mut report: Report) -> Result<Verdict> {
        let run = self.rounds.run;
        let (store, config) = (&run.server.store, &run.server.config);
        if let Some(pull) = &target.pull {
            apply_dismissals(&mut report, &store.dismissals(run.job.scope, pull.number).await?);
        }
        let mut publication = Publication::new(self.repository(), &report, &target.head);
        if let Some(check) = &open.check.html_url {
            publication.rest = format!("in [the check's details]({check})");
        }
        if let Some((url, life)) =
            config.public_url.as_ref().zip(config.page_life).filter(|_| !report.touches_nothing())
        {
            let token = store.add_page(run.job.scope, &html::render(&report), life).await?;
            publication.page = Some(format!("{url}/reports/{token}"));
        }
        if let Some(pull) = target.own_pull() {
            match publication.comment_on(pull, open.is_first).await {
                // A finished review is not thrown away over its comments.
                Err(error)
                    if error.is_lasting()
                        || (run.job.attempts >= ATTEMPTS && !error.bars_further_calls()) =>
                {
                    tracing::warn!("the findings are annotations: {error}");
                }
                commented => commented?,
            }
        }
        Ok(publication.verdict())
    }

    /// Ends the check as failed, on the head that the event named if GitHub will not say.
    async fn fail(&self, cause: &str) -> Result<()> {
        let (head, base) = match (self.target().await, self.task) {
            (Ok(None), _) => return self.rounds.close().await,
            (Ok(Some(target)), _) => (target.head.to_string(), target.base().to_owned()),
            (Err(error), _)
                if error.downcast_ref().is_some_and(github::Error::bars_further_calls) =>
            {
                return Err(error);
            }
            (Err(_), Task::Pull { seen: Some(seen), .. }) => {
                (seen.head.to_string(), seen.base.clone())
            }
            (Err(_), Task::MergeGroup { head, base, .. }) => (head.to_string(), base.to_string()),
            (Err(error), _) => self
                .rounds
                .latest()
                .await?
                .map(|round| (round.head, round.base))
                .with_context(|| error)?,
        };
        match self.rounds.open(&head, &base, Status::InProgress).await? {
            Some(open) => self.rounds.conclude(open, Verdict::of_failure(cause)).await,
            None => Ok(()),
        }
    }
}
