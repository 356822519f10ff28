//! The App that the set-up page created, and the tokens that guard that page.

use std::time::Duration;

use anyhow::{Result, ensure};
use secrecy::SecretString;

use super::{Seal, Store, digest, millis, now, random_token};

pub struct Credentials {
    pub id: i64,
    pub private_key: SecretString,
    pub webhook_secret: SecretString,
}

impl Store {
    /// What was stored before there was a key to seal it with is sealed now.
    pub async fn credentials(&self, seal: &Seal) -> Result<Option<Credentials>> {
        let row: Option<(i64, String, String)> =
            sqlx::query_as("SELECT id, private_key, webhook_secret FROM app")
                .fetch_optional(&self.pool)
                .await?;
        let Some((id, stored_key, stored_secret)) = row else { return Ok(None) };
        let (private_key, webhook_secret) = (seal.open(&stored_key)?, seal.open(&stored_secret)?);
        if seal.would_close(&stored_key) {
            let sql = "UPDATE app SET private_key = $1, webhook_secret = $2 WHERE private_key = $3";
            bind!(
                sqlx::query(sql),
                seal.close(&private_key)?,
                seal.close(&webhook_secret)?,
                stored_key
            )
            .execute(&self.pool)
            .await?;
        }
        Ok(Some(Credentials { id, private_key, webhook_secret }))
    }

    /// Stores the App, once, and ends every set-up token.
    pub async fn save_credentials(&self, credentials: &Credentials, seal: &Seal) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let sql =
            "INSERT INTO app (singleton, id, private_key, webhook_secret) VALUES (1, $1, $2, $3)
            ON CONFLICT DO NOTHING";
        let saved = bind!(
            sqlx::query(sql),
            credentials.id,
            seal.close(&credentials.private_key)?,
            seal.close(&credentials.webhook_secret)?
        )
        .execute(&mut *transaction)
        .await?;
        ensure!(saved.rows_affected() == 1, "this server already has an App");
        sqlx::query("DELETE FROM setup_tokens").execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn add_setup_token(&self, life: Duration) -> Result<String> {
        let token = random_token()?;
        let sql = "INSERT INTO setup_tokens (digest, expires_at) VALUES ($1, $2)";
        bind!(sqlx::query(sql), digest(&token), now() + millis(life)).execute(&self.pool).await?;
        Ok(token)
    }

    pub async fn is_setup_token(&self, token: &str) -> Result<bool> {
        let sql = "SELECT digest FROM setup_tokens WHERE digest = $1 AND expires_at > $2";
        let row = bind!(sqlx::query(sql), digest(token), now()).fetch_optional(&self.pool).await?;
        Ok(row.is_some())
    }
}
