//! What is remembered about a pull request. Its comments are not: GitHub is asked for those.

use anyhow::Result;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Scope, Store, now, storable};

/// One review of one head, shown as one check run.
#[derive(Clone, Debug)]
pub struct Round {
    pub subject: String,
    pub head: String,
    pub base: String,
    /// The last forced request that this round answers.
    pub request: String,
    /// Tells our check run from others of the same name.
    pub external_id: String,
    pub finished: bool,
    /// What the last review of this head concluded by itself, as JSON, or nothing.
    pub outcome: String,
}

/// A `/presync ignore`, or its undoing.
#[derive(Clone, Debug)]
pub struct Dismissal {
    pub rule: String,
    /// A fingerprint, or nothing for every finding of the rule.
    pub finding: Option<String>,
    pub author: String,
    pub reason: String,
    pub undone: bool,
    /// When the command was written, which need not be the order in which commands run.
    pub at: i64,
}

impl Dismissal {
    pub fn covers(&self, rule: &str, fingerprint: &str) -> bool {
        self.rule == rule && self.finding.as_ref().is_none_or(|only| only == fingerprint)
    }
}

impl Store {
    pub async fn latest_round(&self, scope: Scope, subject: &str) -> Result<Option<Round>> {
        Ok(self.rounds_with(scope, "subject", subject).await?.pop())
    }

    /// The latest round of each subject, where that is of this commit.
    pub async fn rounds_at(&self, scope: Scope, head: &str) -> Result<Vec<Round>> {
        self.rounds_with(scope, "head", head).await
    }

    async fn rounds_with(
        &self,
        scope: Scope,
        column: &'static str,
        is: &str,
    ) -> Result<Vec<Round>> {
        let query = sqlx::query(sqlx::AssertSqlSafe(format!(
            "SELECT subject, head, base, request, external_id, finished, outcome FROM reviews
             WHERE installation = $1 AND repository = $2 AND {column} = $3"
        )));
        let query = bind!(query, scope.installation, scope.repository, is);
        Ok(query.try_map(round_from).fetch_all(&self.pool).await?)
    }

    pub async fn save_round(&self, scope: Scope, round: &Round) -> Result<()> {
        let sql = "INSERT INTO reviews (installation, repository, subject, head, base, request,
                                 external_id, finished, outcome, updated_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
            ON CONFLICT (installation, repository, subject) DO UPDATE SET
              head = excluded.head, base = excluded.base, request = excluded.request,
              external_id = excluded.external_id, finished = excluded.finished,
              outcome = excluded.outcome, updated_at = excluded.updated_at";
        bind!(
            sqlx::query(sql),
            scope.installation,
            scope.repository,
            &round.subject,
            &round.head,
            &round.base,
            &round.request,
            &round.external_id,
            i64::from(round.finished),
            &round.outcome,
            now()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn dismiss(&self, scope: Scope, pull: i64, dismissal: &Dismissal) -> Result<()> {
        let sql = "INSERT INTO dismissals
              (installation, repository, pull, rule, finding, author, reason, undone, updated_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
            ON CONFLICT (installation, repository, pull, rule, finding) DO UPDATE SET
              author = excluded.author, reason = excluded.reason, undone = excluded.undone,
              updated_at = excluded.updated_at
            WHERE dismissals.updated_at <= excluded.updated_at";
        bind!(
            sqlx::query(sql),
            scope.installation,
            scope.repository,
            pull,
            &dismissal.rule,
            dismissal.finding.as_deref().unwrap_or(""),
            &dismissal.author,
            storable(&dismissal.reason),
            i64::from(dismissal.undone),
            dismissal.at
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Those of single findings come before those of whole rules.
    pub async fn dismissals(&self, scope: Scope, pull: i64) -> Result<Vec<Dismissal>> {
        let sql = "SELECT rule, finding, author, reason, undone, updated_at FROM dismissals
            WHERE installation = $1 AND repository = $2 AND pull = $3 ORDER BY finding DESC, rule";
        let rows: Vec<(String, String, String, String, i64, i64)> =
            bind!(sqlx::query_as(sql), scope.installation, scope.repository, pull)
                .fetch_all(&self.pool)
                .await?;
        let dismissals =
            rows.into_iter().map(|(rule, finding, author, reason, undone, at)| Dismissal {
                rule,
                finding: Some(finding).filter(|finding| !finding.is_empty()),
                author,
                reason,
                undone: undone != 0,
                at,
            });
        Ok(dismissals.collect())
    }
}

fn round_from(row: AnyRow) -> sqlx::Result<Round> {
    Ok(Round {
        subject: row.try_get("subject")?,
        head: row.try_get("head")?,
        base: row.try_get("base")?,
        request: row.try_get("request")?,
        external_id: row.try_get("external_id")?,
        finished: row.try_get::<i64, _>("finished")? != 0,
        outcome: row.try_get("outcome")?,
    })
}
