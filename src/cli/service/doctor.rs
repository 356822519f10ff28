//! `presync doctor`: whether this machine and this App can do a review.

use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::options;
use super::schemas::age;
use crate::cli::output::say;
use crate::github::{App, Manifest};
use crate::render::{Tool, sandbox};
use crate::store::{Store, now};

/// `git merge-tree --write-tree` came with this version.
const OLDEST_GIT: (u32, u32) = (2, 38);
const STALE_SCHEMAS_MILLIS: i64 = 30 * 24 * 60 * 60 * 1000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    database: options::Database,
    #[command(flatten)]
    github: options::GitHub,
}

enum State {
    Good(String),
    Doubtful(String),
}
use State::{Doubtful, Good};

pub async fn run(args: Arguments) -> ExitCode {
    let mut healthy = true;
    let mut tell = |subject: &str, state: Result<State>| {
        healthy &= state.is_ok();
        let (word, detail) = match state {
            Ok(Good(detail)) => ("ok", detail),
            Ok(Doubtful(detail)) => ("warning", detail),
            Err(error) => ("error", crate::secrets::hide(&format!("{error:#}"))),
        };
        say(&format!("{word:<8}{subject:<13}{detail}"));
    };
    tell("git", git());
    for tool in Tool::ALL {
        tell(tool.name(), renderer(tool));
    }
    tell("sandbox", Ok(confinement()));
    match args.database.open().await {
        Err(error) => tell("database", Err(error)),
        Ok(store) => {
            tell(
                "database",
                store.backlog().await.map(|backlog| {
                    Good(format!("up to date, with {} jobs in the queue", backlog.jobs))
                }),
            );
            tell("schemas", schemas(&store).await);
            match app(&args.github, &store).await {
                Ok(Some((app, slug))) => {
                    tell("credentials", Ok(Good(format!("GitHub knows the App as `{slug}`"))));
                    tell("permissions", permissions(&app).await);
                }
                Ok(None) => tell(
                    "credentials",
                    Ok(Doubtful(
                        "there is no App yet; `presync serve` offers a page that creates one"
                            .into(),
                    )),
                ),
                Err(error) => tell("credentials", Err(error)),
            }
        }
    }
    if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn first_line(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run it")?;
    anyhow::ensure!(
        output.status.success(),
        "it fails: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_owned())
}

fn git() -> Result<State> {
    let version = first_line(Command::new("git").arg("--version"))?.replace("git version ", "");
    let mut numbers = version.split('.').map(|part| part.parse().unwrap_or(0));
    let (major, minor) = OLDEST_GIT;
    anyhow::ensure!(
        numbers.next().zip(numbers.next()) >= Some(OLDEST_GIT),
        "{version} is older than {major}.{minor}"
    );
    Ok(Good(version))
}

fn renderer(tool: Tool) -> Result<State> {
    let mut version = Command::new(tool.path().context("it is not on the PATH")?);
    first_line(version.arg("version").args((tool == Tool::Helm).then_some("--short"))).map(Good)
}

fn confinement() -> State {
    let enforced = sandbox::enforcement();
    let lacking =
        [(enforced.files, "other files (Landlock)"), (enforced.network, "the network (seccomp)")];
    let lacking: Vec<_> =
        lacking.into_iter().filter(|(enforced, _)| !enforced).map(|(_, what)| what).collect();
    if lacking.is_empty() {
        Good("the kernel keeps renderers from other files and from the network".into())
    } else {
        Doubtful(format!("this kernel cannot keep renderers from {}", lacking.join(" or ")))
    }
}

async fn schemas(store: &Store) -> Result<State> {
    let sets = store.schema_sets(None).await?;
    let total: i64 = sets.iter().map(|set| set.definitions).sum();
    Ok(match sets.iter().map(|set| set.checked_at).min() {
        None => Doubtful("none are stored, so only CRDs in the repository are known; see `presync schemas --help`".into()),
        Some(oldest) if now() - oldest > STALE_SCHEMAS_MILLIS => Doubtful(format!("some were last read {}; see `presync schemas list`", age(oldest))),
        Some(_) => Good(format!("{total} CRDs are stored")),
    })
}

async fn app(github: &options::GitHub, store: &Store) -> Result<Option<(App, String)>> {
    let Some(credentials) = github.credentials(store).await? else { return Ok(None) };
    let app = App::new(github.transport()?, credentials)?;
    let slug = app.profile().await?.slug.clone();
    Ok(Some((app, slug)))
}

async fn permissions(app: &App) -> Result<State> {
    let (manifest, profile) = (Manifest::bundled()?, app.profile().await?);
    let mut lacking = manifest.lacking(&profile.permissions);
    lacking.extend(
        manifest
            .default_events
            .iter()
            .filter(|event| !profile.events.contains(event))
            .map(|event| format!("the {event} event")),
    );
    anyhow::ensure!(lacking.is_empty(), "the App lacks {}", lacking.join(", "));
    let installations = app.installations().await?;
    let mut names = Vec::new();
    for installation in &installations {
        let name = format!(
            "{} ({})",
            installation.account["login"].as_str().unwrap_or("an enterprise"),
            installation.id
        );
        let lacking = manifest.lacking(&installation.permissions);
        anyhow::ensure!(
            lacking.is_empty(),
            "the installation on {name} has not accepted {}",
            lacking.join(", ")
        );
        names.push(name);
    }
    Ok(if names.is_empty() {
        Doubtful("the App is not installed anywhere yet".into())
    } else {
        Good(format!("installed on {}", names.join(", ")))
    })
}
