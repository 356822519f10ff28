//! What is remembered about a pull request. Its comments are not: GitHub is asked for those.

use anyhow::Result;

use super::{Scope, Store, now, storable};

/// One review of one head, shown as one check run.
#[derive(Clone, Debug)]
pub struct Round {
    pub head: String,
    pub base: String,
    /// The last forced request that this round answers.
    pub request: String,
    /// Tells our check run from others of the same name.
    pub external_id: String,
    pub finished: bool,
}

#[derive(Clone, Debug)]
pub struct Dismissal {
    pub rule: String,
    /// A fingerprint, or nothing for every finding of the rule.
    pub finding: Option<String>,
    pub author: String,
    pub reason: String,
}

impl Store {
    pub async fn latest_round(&self, scope: Scope, subject: &str) -> Result<Option<Round>> {
        let row: Option<(String, String, String, String, i64)> = sqlx::query_as(
            "SELECT head, base, request, external_id, finished FROM reviews
             WHERE installation = $1 AND repository = $2 AND subject = $3",
        )
        .bind(scope.installation)
        .bind(scope.repository)
        .bind(subject)
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(head, base, request, external_id, finished)| Round {
            head,
            base,
            request,
            external_id,
            finished: finished != 0,
        }))
    }

    /// The subject and base of each latest round that is of this commit.
    pub async fn subjects_at(&self, scope: Scope, head: &str) -> Result<Vec<(String, String)>> {
        Ok(sqlx::query_as(
            "SELECT subject, base FROM reviews WHERE installation = $1 AND repository = $2 AND head = $3",
        )
        .bind(scope.installation)
        .bind(scope.repository)
        .bind(head)
        .fetch_all(&self.pool)
        .await?)
    }

    pub async fn save_round(&self, scope: Scope, subject: &str, round: &Round) -> Result<()> {
        sqlx::query(
            "INSERT INTO reviews (installation, repository, subject, head, base, request,
                                  external_id, finished, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             ON CONFLICT (installation, repository, subject) DO UPDATE SET
               head = excluded.head, base = excluded.base, request = excluded.request,
               external_id = excluded.external_id, finished = excluded.finished,
               updated_at = excluded.updated_at",
        )
        .bind(scope.installation)
        .bind(scope.repository)
        .bind(subject)
        .bind(&round.head)
        .bind(&round.base)
        .bind(&round.request)
        .bind(&round.external_id)
        .bind(i64::from(round.finished))
        .bind(now())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn dismiss(&self, scope: Scope, pull: i64, dismissal: &Dismissal) -> Result<()> {
        sqlx::query(
            "INSERT INTO dismissals
               (installation, repository, pull, rule, finding, author, reason, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (installation, repository, pull, rule, finding) DO UPDATE SET
               author = excluded.author, reason = excluded.reason, updated_at = excluded.updated_at",
        )
        .bind(scope.installation)
        .bind(scope.repository)
        .bind(pull)
        .bind(&dismissal.rule)
        .bind(dismissal.finding.as_deref().unwrap_or(""))
        .bind(&dismissal.author)
        .bind(storable(&dismissal.reason))
        .bind(now())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Those of single findings come before those of whole rules.
    pub async fn dismissals(&self, scope: Scope, pull: i64) -> Result<Vec<Dismissal>> {
        let rows: Vec<(String, String, String, String)> = sqlx::query_as(
            "SELECT rule, finding, author, reason FROM dismissals
             WHERE installation = $1 AND repository = $2 AND pull = $3 ORDER BY finding DESC, rule",
        )
        .bind(scope.installation)
        .bind(scope.repository)
        .bind(pull)
        .fetch_all(&self.pool)
        .await?;
        let dismissals = rows.into_iter().map(|(rule, finding, author, reason)| Dismissal {
            rule,
            finding: Some(finding).filter(|finding| !finding.is_empty()),
            author,
            reason,
        });
        Ok(dismissals.collect())
    }
}
