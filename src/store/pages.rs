//! Report pages behind links that cannot be guessed.

use std::time::Duration;

use anyhow::Result;

use super::{Scope, Store, digest, millis, now, random_token, storable};

impl Store {
    /// Returns the token that opens the page.
    pub async fn add_page(&self, scope: Scope, html: &str, life: Duration) -> Result<String> {
        let token = random_token()?;
        let sql = "INSERT INTO pages (digest, installation, repository, html, expires_at)
            VALUES ($1, $2, $3, $4, $5)";
        bind!(
            sqlx::query(sql),
            digest(&token),
            scope.installation,
            scope.repository,
            storable(html),
            now() + millis(life)
        )
        .execute(&self.pool)
        .await?;
        Ok(token)
    }

    pub async fn page(&self, token: &str) -> Result<Option<String>> {
        let sql = "SELECT html FROM pages WHERE digest = $1 AND expires_at > $2";
        Ok(bind!(sqlx::query_scalar(sql), digest(token), now()).fetch_optional(&self.pool).await?)
    }
}
