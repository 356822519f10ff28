//! Holding back every job of an installation, on every replica.

use std::time::Duration;

use anyhow::Result;

use super::{Store, millis, now};

/// Rate limits count as a row while each comes this soon after the pause for the one before.
const SAME_ROW: Duration = Duration::from_secs(5 * 60);

impl Store {
    /// Notes a rate limit, and returns how many the installation has now met in a row. Jobs that
    /// were already running when it was paused have met the same one.
    pub async fn count_limit(&self, installation: i64) -> Result<i64> {
        let sql = "UPDATE installations SET limits =
              CASE WHEN paused_until > $1 THEN limits WHEN paused_until > $2 THEN limits + 1 ELSE 1 END
            WHERE id = $3 RETURNING limits";
        let counts: Vec<i64> =
            bind!(sqlx::query_scalar(sql), now(), now() - millis(SAME_ROW), installation)
                .fetch_all(&self.pool)
                .await?;
        Ok(counts.first().copied().unwrap_or(1))
    }

    pub async fn pause(
        &self,
        installation: i64,
        duration: Duration,
        suspended: bool,
    ) -> Result<()> {
        let sql = "UPDATE installations SET paused_until = $1, suspended = $2
            WHERE id = $3 AND paused_until < $1";
        bind!(sqlx::query(sql), now() + millis(duration), i64::from(suspended), installation)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Ends the pause for a suspension, but not one for a rate limit.
    pub async fn resume(&self, installation: i64) -> Result<()> {
        sqlx::query(
            "UPDATE installations SET paused_until = 0, suspended = 0 WHERE id = $1 AND suspended = 1",
        )
        .bind(installation)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
