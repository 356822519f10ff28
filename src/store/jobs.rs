//! The queue. A job is one row for each subject, so no two workers ever hold the same pull
//! request, and a burst of events about it costs one review.

use std::time::Duration;

use anyhow::Result;

use super::{Scope, Store, add_installation, millis, now, random_token, storable};

/// Each lane has its own workers, so that a command never waits behind a render.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Quick,
    Review,
    /// Shares the workers of `Review`, but nobody waits for it.
    Background,
}

impl Lane {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Quick => "quick",
            Self::Review => "review",
            Self::Background => "background",
        }
    }
}

impl From<String> for Lane {
    fn from(name: String) -> Self {
        [Self::Review, Self::Background]
            .into_iter()
            .find(|own| own.name() == name)
            .unwrap_or(Self::Quick)
    }
}

pub struct NewJob {
    /// Names the subject. A job with the same id is replaced, and restarted if it is running.
    pub id: String,
    pub scope: Scope,
    pub lane: Lane,
    pub task: String,
    /// Whether to do the work even if it was done before.
    pub forced: bool,
}

/// A job under a lease.
#[derive(sqlx::FromRow)]
pub struct Job {
    pub id: String,
    #[sqlx(flatten)]
    pub scope: Scope,
    #[sqlx(try_from = "String")]
    pub lane: Lane,
    pub task: String,
    pub delivery: String,
    /// The delivery that last forced this job, or nothing.
    pub request: String,
    /// Runs begun, this one included, so that a job which kills its process still runs out.
    pub attempts: i64,
    pub last_error: String,
    generation: i64,
    lease: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lease {
    Held,
    /// Still held, but a newer event is waiting.
    Superseded,
    Lost,
}

pub struct Backlog {
    pub jobs: i64,
    pub oldest_millis: i64,
}

impl Store {
    /// Stores the job together with its delivery. False if that delivery was stored before.
    pub async fn enqueue(&self, delivery: &str, job: &NewJob) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let sql =
            "INSERT INTO deliveries (guid, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        let recorded = bind!(sqlx::query(sql), delivery, now()).execute(&mut *transaction).await?;
        if recorded.rows_affected() == 0 {
            return Ok(false);
        }
        add_installation(&mut transaction, job.scope.installation).await?;
        let sql = "INSERT INTO jobs
              (id, installation, repository, lane, task, delivery, request, queued_at, run_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)
            ON CONFLICT (id) DO UPDATE SET
              installation = excluded.installation, task = excluded.task,
              delivery = excluded.delivery, run_at = excluded.run_at,
              request = COALESCE(NULLIF(excluded.request, ''), jobs.request),
              generation = jobs.generation + 1, announced = 0, attempts = 0, last_error = ''";
        bind!(
            sqlx::query(sql),
            &job.id,
            job.scope.installation,
            job.scope.repository,
            job.lane.name(),
            &job.task,
            delivery,
            if job.forced { delivery } else { "" },
            now()
        )
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn has_delivery(&self, guid: &str) -> Result<bool> {
        let query = sqlx::query("SELECT guid FROM deliveries WHERE guid = $1").bind(guid);
        Ok(query.fetch_optional(&self.pool).await?.is_some())
    }

    /// Leases the next job of a lane. Installations take turns, however many jobs each has.
    pub async fn claim(&self, lane: Lane, term: Duration) -> Result<Option<Job>> {
        let sql = "SELECT jobs.id FROM jobs JOIN installations ON installations.id = installation
            WHERE lane = $1 AND run_at <= $2 AND leased_until <= $2 AND paused_until <= $2
            ORDER BY served_at, run_at LIMIT 16";
        let candidates: Vec<String> =
            bind!(sqlx::query_scalar(sql), lane.name(), now()).fetch_all(&self.pool).await?;
        self.serve_first(candidates, term).await
    }

    /// Leases a review that has waited, of an installation for which no review is running.
    pub async fn claim_starved(&self, waited: Duration, term: Duration) -> Result<Option<Job>> {
        let sql = "SELECT jobs.id FROM jobs JOIN installations ON installations.id = installation
            WHERE lane = $1 AND run_at <= $2 AND paused_until <= $3 AND installation NOT IN
              (SELECT installation FROM jobs WHERE lane = $1 AND leased_until > $3)
            ORDER BY served_at, run_at LIMIT 16";
        let candidates =
            bind!(sqlx::query_scalar(sql), Lane::Review.name(), now() - millis(waited), now())
                .fetch_all(&self.pool)
                .await?;
        self.serve_first(candidates, term).await
    }

    async fn serve_first(&self, candidates: Vec<String>, term: Duration) -> Result<Option<Job>> {
        let Some(job) = self.lease_first(candidates, term, 1).await? else {
            return Ok(None);
        };
        let sql = "UPDATE installations SET served_at = $1 WHERE id = $2";
        bind!(sqlx::query(sql), now(), job.scope.installation).execute(&self.pool).await?;
        Ok(Some(job))
    }

    /// Leases a review that has waited for a worker, once, so that GitHub can show it as queued.
    pub async fn claim_waiting(&self, waited: Duration, term: Duration) -> Result<Option<Job>> {
        let sql = "SELECT jobs.id FROM jobs JOIN installations ON installations.id = installation
            WHERE lane = $1 AND announced = 0 AND run_at <= $2
              AND leased_until <= $3 AND paused_until <= $3
            ORDER BY served_at, run_at DESC LIMIT 16";
        let candidates =
            bind!(sqlx::query_scalar(sql), Lane::Review.name(), now() - millis(waited), now())
                .fetch_all(&self.pool)
                .await?;
        self.lease_first(candidates, term, 0).await
    }

    /// The condition in the update decides between replicas that chose the same candidate.
    async fn lease_first(
        &self,
        ids: Vec<String>,
        term: Duration,
        runs: i64,
    ) -> Result<Option<Job>> {
        for id in ids {
            let sql = "UPDATE jobs SET lease = $1, leased_until = $2, announced = 1, attempts = attempts + $3
                WHERE id = $4 AND leased_until <= $5 AND run_at <= $5 RETURNING *";
            let mut leased =
                bind!(sqlx::query_as(sql), random_token()?, now() + millis(term), runs, id, now())
                    // Reading every row lets SQLite finish the statement, which is when it commits.
                    .fetch_all(&self.pool)
                    .await?;
            if let Some(job) = leased.pop() {
                return Ok(Some(job));
            }
        }
        Ok(None)
    }

    pub async fn renew(&self, job: &Job, term: Duration) -> Result<Lease> {
        let sql =
            "UPDATE jobs SET leased_until = $1 WHERE id = $2 AND lease = $3 RETURNING generation";
        let generations: Vec<i64> =
            bind!(sqlx::query_scalar(sql), now() + millis(term), &job.id, &job.lease)
                .fetch_all(&self.pool)
                .await?;
        Ok(match generations.first() {
            None => Lease::Lost,
            Some(&generation) if generation == job.generation => Lease::Held,
            Some(_) => Lease::Superseded,
        })
    }

    /// Removes the job, unless a newer event wants it to run again.
    pub async fn finish(&self, job: &Job) -> Result<()> {
        let sql = "DELETE FROM jobs WHERE id = $1 AND lease = $2 AND generation = $3";
        let removed = bind!(sqlx::query(sql), &job.id, &job.lease, job.generation)
            .execute(&self.pool)
            .await?;
        if removed.rows_affected() == 0 {
            self.release(job).await?;
        }
        Ok(())
    }

    pub async fn retry(&self, job: &Job, after: Duration, cause: &str) -> Result<()> {
        self.put_back(job, job.attempts, now() + millis(after), cause).await
    }

    /// Like `retry`, as if it had had this many attempts, and ahead of the installation's other jobs.
    pub async fn skip_to(&self, job: &Job, attempts: i64, cause: &str) -> Result<()> {
        self.put_back(job, attempts, 0, cause).await
    }

    /// Like `retry`, for a run that was not at fault and does not count.
    pub async fn interrupt(&self, job: &Job, after: Duration) -> Result<()> {
        self.put_back(job, job.attempts - 1, now() + millis(after), &job.last_error).await
    }

    async fn put_back(&self, job: &Job, attempts: i64, run_at: i64, cause: &str) -> Result<()> {
        let sql = "UPDATE jobs SET attempts = $1, run_at = $2, last_error = $3
            WHERE id = $4 AND lease = $5 AND generation = $6";
        bind!(
            sqlx::query(sql),
            attempts,
            run_at,
            storable(cause),
            &job.id,
            &job.lease,
            job.generation
        )
        .execute(&self.pool)
        .await?;
        self.release(job).await
    }

    pub async fn release(&self, job: &Job) -> Result<()> {
        let sql = "UPDATE jobs SET lease = '', leased_until = 0 WHERE id = $1 AND lease = $2";
        bind!(sqlx::query(sql), &job.id, &job.lease).execute(&self.pool).await?;
        Ok(())
    }

    /// Leaves out the jobs that a suspension holds, which may wait for months.
    pub async fn backlog(&self) -> Result<Backlog> {
        let (jobs, oldest): (i64, i64) = sqlx::query_as(
            "SELECT COUNT(*), COALESCE(MIN(queued_at), $1)
             FROM jobs JOIN installations ON installations.id = installation
             WHERE suspended = 0 OR paused_until <= $1",
        )
        .bind(now())
        .fetch_one(&self.pool)
        .await?;
        Ok(Backlog { jobs, oldest_millis: if jobs == 0 { 0 } else { now() - oldest } })
    }

    pub async fn mark(&self, name: &str) -> Result<Option<i64>> {
        let query = sqlx::query_scalar("SELECT marked_at FROM marks WHERE name = $1").bind(name);
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn set_mark(&self, name: &str, time: i64) -> Result<()> {
        let sql = "INSERT INTO marks (name, marked_at) VALUES ($1, $2)
            ON CONFLICT (name) DO UPDATE SET marked_at = excluded.marked_at";
        bind!(sqlx::query(sql), name, time).execute(&self.pool).await?;
        Ok(())
    }
}
