//! Stored schemas. A set is one document in one row, so it is replaced whole or not at all.

use anyhow::Result;

use super::{Bundle, OPERATOR, Store, add_installation, digest, now, random_token};

const VERSIONS_KEPT: i64 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash, sqlx::FromRow)]
pub struct SetId {
    pub installation: i64,
    /// Empty for every cluster.
    pub cluster: String,
    pub source: String,
}

impl SetId {
    /// The source of what was read from the cluster itself.
    pub const LIVE: &str = "cluster";
}

/// The newest version of a set, without its content.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct SchemaSet {
    #[sqlx(flatten)]
    pub id: SetId,
    pub version: i64,
    /// The repository whose default branch it came from, or 0.
    pub repository: i64,
    pub digest: String,
    pub definitions: i64,
    pub stored_at: i64,
    /// When its source was last seen to hold the same.
    pub checked_at: i64,
}

impl Store {
    /// Returns the version, which stays the same when the content does.
    pub async fn save_schemas(&self, id: &SetId, repository: i64, bundle: &Bundle) -> Result<i64> {
        let content = serde_json::to_string(bundle)?;
        let digest = digest(&content);
        let mut transaction = self.pool.begin().await?;
        add_installation(&mut transaction, id.installation).await?;
        let sql = "SELECT version, digest FROM schema_sets
            WHERE installation = $1 AND cluster = $2 AND source = $3 ORDER BY version DESC LIMIT 1";
        let newest: Option<(i64, String)> =
            bind!(sqlx::query_as(sql), id.installation, &id.cluster, &id.source)
                .fetch_optional(&mut *transaction)
                .await?;
        let version = newest.map_or(1, |(version, known)| version + i64::from(known != digest));
        let sql =
            "INSERT INTO schema_sets (installation, cluster, source, version, repository, digest,
                                     definitions, content, stored_at, checked_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)
            ON CONFLICT (installation, cluster, source, version)
            DO UPDATE SET checked_at = excluded.checked_at";
        bind!(
            sqlx::query(sql),
            id.installation,
            &id.cluster,
            &id.source,
            version,
            repository,
            digest,
            i64::try_from(bundle.len())?,
            content,
            now()
        )
        .execute(&mut *transaction)
        .await?;
        delete_versions(&mut transaction, id, version - VERSIONS_KEPT).await?;
        transaction.commit().await?;
        Ok(version)
    }

    /// False if there was no such set.
    pub async fn remove_schemas(&self, id: &SetId) -> Result<bool> {
        Ok(delete_versions(&mut *self.pool.acquire().await?, id, i64::MAX).await? > 0)
    }

    /// The sets that an installation may see: its own and the operator's. Without one, all.
    pub async fn schema_sets(&self, installation: Option<i64>) -> Result<Vec<SchemaSet>> {
        let sql = "SELECT installation, cluster, source, version, repository, digest, definitions,
                   stored_at, checked_at
            FROM schema_sets AS sets
            WHERE (installation IN ($1, $2) OR $3 = 1) AND version = (
              SELECT MAX(version) FROM schema_sets
              WHERE installation = sets.installation AND cluster = sets.cluster
                AND source = sets.source)
            ORDER BY installation, cluster, source";
        let (own, all) = (installation.unwrap_or(OPERATOR), i64::from(installation.is_none()));
        Ok(bind!(sqlx::query_as(sql), own, OPERATOR, all).fetch_all(&self.pool).await?)
    }

    pub async fn schema_content(&self, set: &SchemaSet) -> Result<Bundle> {
        let sql = "SELECT content FROM schema_sets
            WHERE installation = $1 AND cluster = $2 AND source = $3 AND version = $4";
        let content: String = bind!(
            sqlx::query_scalar(sql),
            set.id.installation,
            &set.id.cluster,
            &set.id.source,
            set.version
        )
        .fetch_one(&self.pool)
        .await?;
        tokio::task::spawn_blocking(move || Bundle::parse(content.as_bytes())).await?
    }

    /// Returns a token that uploads one cluster's schemas, and ends the one before it.
    pub async fn replace_upload_token(&self, installation: i64, cluster: &str) -> Result<String> {
        let token = random_token()?;
        let mut connection = self.pool.acquire().await?;
        add_installation(&mut connection, installation).await?;
        let sql = "INSERT INTO upload_tokens (installation, cluster, digest) VALUES ($1, $2, $3)
            ON CONFLICT (installation, cluster) DO UPDATE SET digest = excluded.digest";
        bind!(sqlx::query(sql), installation, cluster, digest(&token))
            .execute(&mut *connection)
            .await?;
        Ok(token)
    }

    /// The installation and cluster that a token uploads for.
    pub async fn uploader(&self, token: &str) -> Result<Option<(i64, String)>> {
        Ok(sqlx::query_as("SELECT installation, cluster FROM upload_tokens WHERE digest = $1")
            .bind(digest(token))
            .fetch_optional(&self.pool)
            .await?)
    }
}

async fn delete_versions(
    connection: &mut sqlx::AnyConnection,
    id: &SetId,
    up_to: i64,
) -> Result<u64> {
    let sql = "DELETE FROM schema_sets
        WHERE installation = $1 AND cluster = $2 AND source = $3 AND version <= $4";
    let deleted = bind!(sqlx::query(sql), id.installation, &id.cluster, &id.source, up_to)
        .execute(connection)
        .await?;
    Ok(deleted.rows_affected())
}
