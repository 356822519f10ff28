//! `presync serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use tracing_subscriber::filter::LevelFilter;

use super::{log, options};
use crate::cli::catalogs::Catalogs;
use crate::cli::files::user_folder;
use crate::cli::mirrors::Mirrors;
use crate::render::RemotePolicy;
use crate::server::{self, Config, Isolation};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, env = "PRESYNC_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: String,
    /// Where GitHub and browsers reach this server
    #[arg(long, env = "PRESYNC_PUBLIC_URL", value_name = "URL")]
    public_url: Option<url::Url>,
    #[command(flatten)]
    database: options::Database,
    #[command(flatten)]
    github: options::GitHub,
    /// How many reviews run at once
    #[arg(long, env = "PRESYNC_WORKERS", default_value_t = 2, value_parser = value_parser!(u8).range(1..))]
    workers: u8,
    /// The memory that one review may take, with its renderers
    #[arg(long, env = "PRESYNC_REVIEW_MIB", default_value_t = 2048, value_name = "MIB", value_parser = value_parser!(u32).range(64..))]
    review_mib: u32,
    /// The CPU time that one review may take, with its renderers
    #[arg(long, env = "PRESYNC_REVIEW_CPU_SECONDS", default_value_t = 600, value_name = "SECONDS", value_parser = value_parser!(u16).range(1..))]
    review_cpu_seconds: u16,
    /// How long one review may take, after its repository is fetched
    #[arg(long, env = "PRESYNC_REVIEW_SECONDS", default_value_t = 900, value_name = "SECONDS", value_parser = value_parser!(u16).range(1..))]
    review_seconds: u16,
    /// How long a client may take over its request and the answer
    #[arg(long, env = "PRESYNC_CONNECTION_SECONDS", default_value_t = 60, value_name = "SECONDS", value_parser = value_parser!(u16).range(1..))]
    connection_seconds: u16,
    /// Fetch no charts, bases or schemas
    #[arg(long, env = "PRESYNC_OFFLINE", conflicts_with = "allow_remote")]
    offline: bool,
    /// Fetch charts, bases and schemas only from these, public or not; `https://` is any public host
    #[arg(long, env = "PRESYNC_ALLOW_REMOTE", value_name = "URL_PREFIX", num_args = 1.., value_delimiter = ',')]
    allow_remote: Vec<String>,
    #[command(flatten)]
    catalogs: Catalogs,
    #[command(flatten)]
    mirrors: Mirrors,
    /// Let no review read another repository of its installation, but for the organisation's settings
    #[arg(long, env = "PRESYNC_NO_SIBLINGS")]
    no_siblings: bool,
    /// Credentials for private sources: `owner.repository.yml` for one repository, `owner.yml` for all that are not public
    #[arg(long, env = "PRESYNC_CREDENTIALS_DIR", value_name = "DIR")]
    credentials_dir: Option<PathBuf>,
    /// Keep a page for each report this long, for anyone who has its link; 0 keeps none
    #[arg(long, env = "PRESYNC_REPORT_DAYS", default_value_t = 0, value_name = "DAYS")]
    report_days: u16,
    /// The size to which the cache is trimmed
    #[arg(long, env = "PRESYNC_CACHE_GIB", default_value_t = 10, value_name = "GIB")]
    cache_gib: u16,
    /// How long the job of a server that died waits for another
    #[arg(long, env = "PRESYNC_LEASE_SECONDS", default_value_t = 30, value_name = "SECONDS", value_parser = value_parser!(u16).range(2..))]
    lease_seconds: u16,
    /// The wait before a failed job's first retry; it doubles each time
    #[arg(long, env = "PRESYNC_RETRY_MILLIS", default_value_t = 1000, value_name = "MILLISECONDS")]
    retry_millis: u32,
    /// The time between one installation's writes to GitHub, past the first few
    #[arg(long, env = "PRESYNC_WRITE_MILLIS", default_value_t = 1000, value_name = "MILLISECONDS")]
    write_millis: u16,
    /// error, warn, info or debug
    #[arg(long, env = "PRESYNC_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
    #[arg(long, env = "PRESYNC_LOG_FORMAT", value_enum, default_value = "text")]
    log_format: log::Format,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    log::start(arguments.log, arguments.log_format);
    ensure!(
        arguments.report_days == 0 || arguments.public_url.is_some(),
        "report pages need PRESYNC_PUBLIC_URL"
    );
    if let Some(folder) = &arguments.credentials_dir {
        folder
            .read_dir()
            .with_context(|| format!("cannot read the credentials in {}", folder.display()))?;
    }
    let store = arguments.database.open().await?;
    let credentials = arguments.github.credentials(&store).await?;
    let cache = user_folder("XDG_CACHE_HOME", ".cache")?;
    let secret_files =
        [arguments.github.private_key_file.clone(), arguments.credentials_dir.clone()];
    let hidden = secret_files
        .into_iter()
        .flatten()
        .chain(arguments.database.files()?)
        .chain([cache.clone()]);
    let seconds = |count: u16| Duration::from_secs(count.into());
    let config = Config {
        isolation: Isolation {
            memory_bytes: u64::from(arguments.review_mib) << 20,
            cpu: seconds(arguments.review_cpu_seconds),
            time: seconds(arguments.review_seconds),
            hidden: hidden.collect(),
        },
        connection_life: seconds(arguments.connection_seconds),
        seal: arguments.github.seal()?,
        listen: arguments.listen,
        public_url: arguments.public_url.map(|url| url.as_str().trim_end_matches('/').to_owned()),
        workers: arguments.workers.into(),
        cache,
        cache_bytes: u64::from(arguments.cache_gib) << 30,
        schema_locations: arguments.catalogs.locations()?,
        remote: RemotePolicy {
            offline: arguments.offline,
            allowed: arguments.allow_remote,
            public_only: true,
            mirrors: arguments.mirrors.by_prefix(),
            ..RemotePolicy::default()
        },
        reads_siblings: !arguments.no_siblings,
        credentials_folder: arguments.credentials_dir,
        page_life: (arguments.report_days > 0)
            .then(|| Duration::from_hours(24 * u64::from(arguments.report_days))),
        lease: seconds(arguments.lease_seconds),
        retry_delay: Duration::from_millis(arguments.retry_millis.into()),
    };
    let between_writes = Duration::from_millis(arguments.write_millis.into());
    let transport = arguments.github.transport()?.with_waits(config.retry_delay, between_writes);
    server::serve(config, store, transport, credentials).await
}
