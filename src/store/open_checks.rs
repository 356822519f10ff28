//! The check runs that were opened and are not known to be completed.

use std::time::Duration;

use anyhow::Result;

use super::{Job, Lane, Scope, Store, millis, now, storable};

pub struct OpenCheck {
    pub external_id: String,
    pub subject: String,
    pub head: String,
    /// Missing if GitHub's answer was lost, or if it never made the run.
    pub id: Option<i64>,
    /// Why its job was abandoned, or nothing.
    pub cause: String,
    pub opened_at: i64,
}

impl Store {
    pub async fn add_open_check(
        &self,
        job: &Job,
        subject: &str,
        head: &str,
        external_id: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO open_checks
              (external_id, installation, repository, job, subject, head, opened_at, swept_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $7)";
        bind!(
            sqlx::query(sql),
            external_id,
            job.scope.installation,
            job.scope.repository,
            &job.id,
            subject,
            head,
            now()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn set_check_id(&self, external_id: &str, id: i64) -> Result<()> {
        let query = sqlx::query("UPDATE open_checks SET check_id = $1 WHERE external_id = $2");
        query.bind(id).bind(external_id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn remove_open_check(&self, external_id: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM open_checks WHERE external_id = $1");
        query.bind(external_id).execute(&self.pool).await?;
        Ok(())
    }

    /// Those that jobs of this id opened, the newest first.
    pub async fn open_checks(&self, job: &Job) -> Result<Vec<OpenCheck>> {
        let sql = "SELECT external_id, subject, head, check_id, cause, opened_at FROM open_checks
            WHERE job = $1 AND installation = $2 ORDER BY opened_at DESC";
        let rows: Vec<(String, String, String, i64, String, i64)> =
            bind!(sqlx::query_as(sql), &job.id, job.scope.installation)
                .fetch_all(&self.pool)
                .await?;
        let checks = rows.into_iter().map(|(external_id, subject, head, id, cause, opened_at)| {
            OpenCheck { external_id, subject, head, id: (id != 0).then_some(id), cause, opened_at }
        });
        Ok(checks.collect())
    }

    /// Removes a job that failed, and keeps the first cause with the checks that it leaves open.
    pub async fn abandon(&self, job: &Job, cause: &str) -> Result<()> {
        let query = sqlx::query("UPDATE open_checks SET cause = $1 WHERE job = $2 AND cause = ''");
        query.bind(storable(cause)).bind(&job.id).execute(&self.pool).await?;
        self.finish(job).await
    }

    /// Queues `task` for the open checks that have no job, under their job's id so that it never
    /// runs beside a review of the same subject. The wait between two sweeps of a check doubles,
    /// from `first_wait` to `longest_wait`.
    pub async fn queue_sweeps(
        &self,
        task: &str,
        first_wait: Duration,
        longest_wait: Duration,
    ) -> Result<()> {
        let sql = "SELECT DISTINCT job, installation, repository FROM open_checks
            WHERE swept_at <= $1 AND ($2 - swept_at >= swept_at - opened_at OR swept_at <= $3)
              AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = open_checks.job)";
        let orphans: Vec<(String, i64, i64)> = bind!(
            sqlx::query_as(sql),
            now() - millis(first_wait),
            now(),
            now() - millis(longest_wait)
        )
        .fetch_all(&self.pool)
        .await?;
        for (job, installation, repository) in orphans {
            self.queue_sweep(&job, Scope { installation, repository }, task).await?;
        }
        Ok(())
    }

    async fn queue_sweep(&self, job: &str, scope: Scope, task: &str) -> Result<()> {
        let sql = "INSERT INTO jobs (id, installation, repository, lane, task, delivery, request,
                              announced, queued_at, run_at)
            VALUES ($1, $2, $3, $4, $5, '', '', 1, $6, $6) ON CONFLICT DO NOTHING";
        bind!(
            sqlx::query(sql),
            job,
            scope.installation,
            scope.repository,
            Lane::Review.name(),
            task,
            now()
        )
        .execute(&self.pool)
        .await?;
        let query = sqlx::query("UPDATE open_checks SET swept_at = $1 WHERE job = $2");
        query.bind(now()).bind(job).execute(&self.pool).await?;
        Ok(())
    }
}
