//! `presync schemas`: the CRDs that reviews know beyond those in the repository.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::cluster::Cluster;
use super::import::Sources;
use super::options;
use crate::cli::output::say;
use crate::store::{Bundle, OPERATOR, SetId, Store, now};

const AFTER_A_FAILURE: Duration = Duration::from_secs(30);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store the CRDs, version and Argo CD settings of a live cluster
    Sync(Live),
    /// Store the CRDs of files, folders, charts or URLs
    Import {
        #[command(flatten)]
        sources: Sources,
        #[command(flatten)]
        owner: Owner,
    },
    /// Show what is stored, with its source and age
    List {
        /// Only what this installation sees
        #[arg(long, value_name = "ID")]
        installation: Option<i64>,
        #[command(flatten)]
        database: options::Database,
    },
    /// Delete what came from one source
    Remove {
        /// As `schemas list` shows it
        source: String,
        #[command(flatten)]
        owner: Owner,
    },
    /// Print a new token with which `schemas sync --upload` sends one cluster's schemas to the server
    Token(Owner),
}

#[derive(clap::Args)]
pub struct Owner {
    /// The cluster that these are for, as Applications or settings name it [default: every cluster]
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// The App's installation that may use them; 0 is every one, and the command line
    #[arg(long, value_name = "ID", default_value_t = OPERATOR, value_parser = clap::value_parser!(i64).range(0..))]
    installation: i64,
    #[command(flatten)]
    database: options::Database,
}

#[derive(clap::Args)]
pub struct Live {
    /// The kubeconfig's context [default: the current one, or in a pod its own cluster]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Where to look for Argo CD
    #[arg(long, value_name = "NAMESPACE", default_value = "argocd")]
    argo_namespace: String,
    /// Keep running, and sync again whenever a CRD changes
    #[arg(long)]
    watch: bool,
    /// Send them to the presync server at this address, with the token in PRESYNC_UPLOAD_TOKEN
    #[arg(long, value_name = "URL", conflicts_with_all = ["cluster", "installation"])]
    upload: Option<String>,
    #[command(flatten)]
    owner: Owner,
}

impl Owner {
    fn set(&self, source: &str) -> SetId {
        SetId {
            installation: self.installation,
            cluster: self.cluster.clone().unwrap_or_default(),
            source: source.into(),
        }
    }

    async fn save(&self, store: &Store, source: &str, bundle: &Bundle) -> Result<()> {
        let version = store.save_schemas(&self.set(source), 0, bundle).await?;
        say(&format!("Stored {} CRDs from {source} as version {version}.", bundle.len()));
        Ok(())
    }
}

pub async fn run(command: Command) -> Result<()> {
    match command {
        Command::Sync(args) => sync(&args).await?,
        Command::Import { sources, owner } => {
            // Everything is read first, so that one bad source stores nothing.
            let bundles = tokio::task::spawn_blocking(move || sources.read()).await??;
            let store = owner.database.open().await?;
            for (source, bundle) in bundles {
                owner.save(&store, &source, &bundle).await?;
            }
        }
        Command::List { installation, database } => {
            list(&database.open().await?, installation).await?
        }
        Command::Remove { source, owner } => {
            let removed = owner.database.open().await?.remove_schemas(&owner.set(&source)).await?;
            ensure!(
                removed,
                "nothing from `{source}` is stored for that cluster and installation; see `presync schemas list`"
            );
        }
        Command::Token(owner) => {
            let SetId { installation, cluster, .. } = owner.set(SetId::LIVE);
            say(&owner.database.open().await?.replace_upload_token(installation, &cluster).await?);
        }
    }
    Ok(())
}

async fn sync(args: &Live) -> Result<()> {
    let cluster = Cluster::connect(args.context.clone(), args.argo_namespace.clone()).await?;
    let once = async || -> Result<String> {
        let (bundle, seen) = cluster.read().await?;
        match &args.upload {
            Some(server) => upload(server, &bundle).await?,
            None => {
                args.owner.save(&args.owner.database.open().await?, SetId::LIVE, &bundle).await?
            }
        }
        Ok(seen)
    };
    if !args.watch {
        return once().await.map(drop);
    }
    loop {
        if let Err(error) = async { cluster.wait_for_change(&once().await?).await }.await {
            eprintln!("warning: {error:#}; the schemas stored before stay in place");
            tokio::time::sleep(AFTER_A_FAILURE).await;
        }
    }
}

async fn upload(server: &str, bundle: &Bundle) -> Result<()> {
    let token = std::env::var("PRESYNC_UPLOAD_TOKEN")
        .ok()
        .context("--upload needs PRESYNC_UPLOAD_TOKEN, from `presync schemas token`")?;
    let request = reqwest::Client::builder()
        .timeout(Duration::from_secs(300))
        .build()?
        .put(format!("{}/schemas", server.trim_end_matches('/')));
    let response = request
        .bearer_auth(token.trim())
        .json(bundle)
        .send()
        .await
        .context("cannot reach the server")?;
    let (status, answer) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "the server answered {status}: {}", answer.trim());
    say(answer.trim());
    Ok(())
}

async fn list(store: &Store, installation: Option<i64>) -> Result<()> {
    let sets = store.schema_sets(installation).await?;
    if sets.is_empty() {
        say(
            "No schemas are stored. `presync schemas sync` and `presync schemas import` store some.",
        );
    }
    for set in sets {
        let SetId { installation, cluster, source } = &set.id;
        let cluster =
            if cluster.is_empty() { "every cluster".into() } else { format!("cluster {cluster}") };
        let installation = if *installation == OPERATOR {
            "every installation".into()
        } else {
            format!("installation {installation}")
        };
        say(&format!(
            "{source}\n  for {cluster}, {installation}; version {}, changed {}, read {}",
            set.version,
            age(set.stored_at),
            age(set.checked_at)
        ));
        store.schema_content(&set).await?.names().for_each(|name| say(&format!("    {name}")));
    }
    Ok(())
}

pub fn age(time: i64) -> String {
    match (now() - time) / 60_000 {
        ..2 => "just now".into(),
        minutes @ ..120 => format!("{minutes} minutes ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
