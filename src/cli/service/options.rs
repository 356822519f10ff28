//! The flags that several of the service's commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::files::user_folder;
use crate::github::{Host, Transport};
use crate::review::Stored;
use crate::store::{Credentials, OPERATOR, SchemaCache, Seal, Store};

#[derive(clap::Args)]
pub struct Database {
    /// `postgres://…`, or `sqlite:FILE` [default: a file under $XDG_DATA_HOME/presync]
    #[arg(long, env = "PRESYNC_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,
}

#[derive(clap::Args)]
pub struct GitHub {
    /// For GitHub Enterprise Server, https://HOST/api/v3
    #[arg(
        long,
        env = "PRESYNC_GITHUB_API_URL",
        default_value = "https://api.github.com",
        value_name = "URL"
    )]
    github_api_url: Host,
    /// Leave out this and the next two to create the App on the set-up page
    #[arg(long, env = "PRESYNC_APP_ID", value_name = "ID")]
    app_id: Option<i64>,
    /// The App's private key, as GitHub hands it out
    #[arg(long, env = "PRESYNC_PRIVATE_KEY_FILE", value_name = "FILE")]
    pub private_key_file: Option<PathBuf>,
    /// Better given as a variable, which other users of the machine cannot read
    #[arg(long, env = "PRESYNC_WEBHOOK_SECRET", hide_env_values = true, value_name = "SECRET")]
    webhook_secret: Option<String>,
    /// Encrypts the App that the set-up page stores; 32 random characters or more
    #[arg(long, env = "PRESYNC_ENCRYPTION_KEY", hide_env_values = true, value_name = "KEY")]
    encryption_key: Option<String>,
}

impl Database {
    pub fn url(&self) -> Result<String> {
        match self.database_url.clone().filter(|url| !url.is_empty()) {
            Some(url) => Ok(url),
            None => Ok(format!(
                "sqlite:{}/presync.db",
                user_folder("XDG_DATA_HOME", ".local/share")?.display()
            )),
        }
    }

    /// Those of SQLite.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let url = self.url()?;
        let file = url.strip_prefix("sqlite:").map(crate::store::sqlite_file);
        let with_log = |file: &Path| {
            ["", "-wal", "-shm"].map(|ending| format!("{}{ending}", file.display()).into())
        };
        Ok(file.into_iter().flat_map(with_log).collect())
    }

    pub async fn open(&self) -> Result<Store> {
        Store::open(&self.url()?).await
    }
}

impl GitHub {
    pub fn transport(&self) -> Result<Transport> {
        Transport::new(self.github_api_url.clone())
    }

    pub fn seal(&self) -> Result<Seal> {
        self.encryption_key.as_deref().map_or_else(|| Ok(Seal::default()), Seal::new)
    }

    /// Those given as settings, or else those that the set-up page stored.
    pub async fn credentials(&self, store: &Store) -> Result<Option<Credentials>> {
        match (self.app_id, &self.private_key_file, &self.webhook_secret) {
            (None, None, None) => store.credentials(&self.seal()?).await,
            (Some(id), Some(file), Some(secret)) => {
                // A secret made from a file often ends in a line break that GitHub never saw.
                let secret = secret.trim_end_matches(['\r', '\n']);
                ensure!(
                    !secret.is_empty(),
                    "the webhook secret is empty, so anyone could sign an event"
                );
                let key = std::fs::read_to_string(file)
                    .with_context(|| format!("cannot read the private key {}", file.display()))?;
                Ok(Some(Credentials { id, private_key: key.into(), webhook_secret: secret.into() }))
            }
            _ => bail!(
                "set all of PRESYNC_APP_ID, PRESYNC_PRIVATE_KEY_FILE and PRESYNC_WEBHOOK_SECRET, or none of them"
            ),
        }
    }
}

/// The operator's schemas, if there is a store. A review never creates one.
pub fn stored(offline: bool) -> Result<Stored> {
    let database = Database { database_url: std::env::var("PRESYNC_DATABASE_URL").ok() };
    let is_there = match database.url()?.strip_prefix("sqlite:") {
        Some(address) => crate::store::sqlite_file(address).exists(),
        None => !offline,
    };
    if !is_there {
        return Ok(Stored::default());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let read = runtime.block_on(async {
        SchemaCache::default().stored(&database.open().await?, OPERATOR, |_| true).await
    });
    read.context("the stored schemas cannot be read")
}
