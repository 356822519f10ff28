//! What keeps the tables bounded, and what an uninstall deletes.

use anyhow::Result;

use super::{OPERATOR, Scope, Store, now};

const DAY: i64 = 24 * 60 * 60 * 1000;

/// Each statement, with how many days its rows live.
const EXPIRY: [(&str, i64); 6] = [
    // Enterprise Server can redeliver for seven days.
    ("DELETE FROM deliveries WHERE received_at < $1", 8),
    // By then GitHub has itself marked the run as stale.
    ("DELETE FROM open_checks WHERE opened_at < $1", 15),
    ("DELETE FROM reviews WHERE updated_at < $1", 90),
    ("DELETE FROM dismissals WHERE updated_at < $1", 365),
    ("DELETE FROM pages WHERE expires_at < $1", 0),
    ("DELETE FROM setup_tokens WHERE expires_at < $1", 0),
];

const OF_REPOSITORY: [&str; 6] = [
    "DELETE FROM open_checks WHERE installation = $1 AND repository = $2",
    "DELETE FROM jobs WHERE installation = $1 AND repository = $2",
    "DELETE FROM reviews WHERE installation = $1 AND repository = $2",
    "DELETE FROM dismissals WHERE installation = $1 AND repository = $2",
    "DELETE FROM schema_sets WHERE installation = $1 AND repository = $2",
    "DELETE FROM pages WHERE installation = $1 AND repository = $2",
];

impl Store {
    pub async fn expire(&self) -> Result<()> {
        for (statement, days) in EXPIRY {
            sqlx::query(statement).bind(now() - days * DAY).execute(&self.pool).await?;
        }
        Ok(())
    }

    pub async fn installations(&self) -> Result<Vec<i64>> {
        Ok(sqlx::query_scalar("SELECT id FROM installations").fetch_all(&self.pool).await?)
    }

    /// The repositories of which anything is stored.
    pub async fn repositories(&self, installation: i64) -> Result<Vec<i64>> {
        let query = sqlx::query_scalar(
            "SELECT repository FROM open_checks WHERE installation = $1
             UNION SELECT repository FROM jobs WHERE installation = $1
             UNION SELECT repository FROM reviews WHERE installation = $1
             UNION SELECT repository FROM dismissals WHERE installation = $1
             UNION SELECT repository FROM schema_sets WHERE installation = $1
             UNION SELECT repository FROM pages WHERE installation = $1",
        );
        Ok(query.bind(installation).fetch_all(&self.pool).await?)
    }

    pub async fn forget_installation(&self, installation: i64) -> Result<()> {
        let sql = "DELETE FROM installations WHERE id = $1 AND id <> $2";
        bind!(sqlx::query(sql), installation, OPERATOR).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn forget_repository(&self, scope: Scope) -> Result<()> {
        for statement in OF_REPOSITORY {
            let query = sqlx::query(statement).bind(scope.installation).bind(scope.repository);
            query.execute(&self.pool).await?;
        }
        Ok(())
    }
}
