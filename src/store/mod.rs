//! Everything that outlives a process. The same statements run on SQLite and PostgreSQL.

/// Gives a query the values of its `$1`, `$2` and so on.
macro_rules! bind {
    ($query:expr, $($value:expr),+ $(,)?) => { $query$(.bind($value))+ };
}

mod app;
mod bundle;
mod jobs;
mod known;
mod open_checks;
mod pages;
mod pauses;
mod retention;
mod reviews;
mod schemas;
mod seal;

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool};

pub use app::Credentials;
pub use bundle::{Argo, Bundle};
pub use jobs::{Job, Lane, Lease, NewJob};
pub use known::SchemaCache;
pub use open_checks::OpenCheck;
pub use reviews::{Dismissal, Round};
pub use schemas::{SchemaSet, SetId};
pub use seal::Seal;

/// The installation that stands for the operator.
pub const OPERATOR: i64 = 0;

/// A repository as one installation sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, sqlx::FromRow)]
pub struct Scope {
    pub installation: i64,
    pub repository: i64,
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
}

impl Store {
    /// Opens a `postgres:` or `sqlite:` address and brings its tables up to date.
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new().acquire_timeout(Duration::from_secs(5));
        // An address can hold a password, so no message repeats it.
        let pool = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                let connecting = options.max_connections(10).connect(url);
                connecting.await.context("cannot connect to PostgreSQL")?
            }
            Some(("sqlite", file)) => open_sqlite(options, file).await?,
            _ => bail!("the database address must start with `postgres://` or `sqlite:`"),
        };
        let migrations = sqlx::migrate!();
        migrations.run(&pool).await.context("cannot migrate the database")?;
        Ok(Self { pool })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT id FROM installations WHERE id = 0").fetch_one(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// The file that is named by what follows `sqlite:`.
pub fn sqlite_file(address: &str) -> &Path {
    let address = address.strip_prefix("//").unwrap_or(address);
    Path::new(address.split_once('?').map_or(address, |(file, _)| file))
}

async fn open_sqlite(options: AnyPoolOptions, address: &str) -> Result<AnyPool> {
    let file = sqlite_file(address);
    if file == "" || file == ":memory:" {
        bail!("the SQLite address must name a file, as in `sqlite:/var/lib/presync/presync.db`");
    }
    create_private(file).with_context(|| format!("cannot create {}", file.display()))?;
    // The driver reads the address as a URL, in which these mean something else.
    let path = std::path::absolute(file)?.to_string_lossy().replace('%', "%25").replace('#', "%23");
    options
        // SQLite has one writer. Waiting in the pool is fair; waiting on its lock is not.
        .max_connections(1)
        .after_connect(|connection, _| {
            Box::pin(async move {
                let durable = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
                sqlx::raw_sql(durable).execute(connection).await.map(drop)
            })
        })
        .connect(&format!("sqlite://{path}"))
        .await
        .with_context(|| format!("cannot open {}", file.display()))
}

/// The file may come to hold the App's key.
fn create_private(file: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::OpenOptionsExt;
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::OpenOptions::new().append(true).create(true).mode(0o600).open(file).map(drop)
}

async fn add_installation(connection: &mut AnyConnection, id: i64) -> Result<()> {
    sqlx::query("INSERT INTO installations (id) VALUES ($1) ON CONFLICT DO NOTHING")
        .bind(id)
        .execute(connection)
        .await?;
    Ok(())
}

/// Milliseconds since 1970, as every table keeps time.
pub fn now() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub fn millis(duration: Duration) -> i64 {
    // Half the range, so that adding the present cannot overflow.
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX).min(i64::MAX / 2)
}

/// 192 random bits in hexadecimal.
pub fn random_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

/// PostgreSQL refuses text that holds a zero byte.
fn storable(text: &str) -> String {
    text.replace('\0', "")
}
