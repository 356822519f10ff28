//! `presync action`: the App's review inside a GitHub Actions job, which is itself the check.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::StatusCode;
use secrecy::SecretString;
use tokio::runtime::Runtime;

use super::job_token::JobToken;
use crate::cli::catalogs::Catalogs;
use crate::cli::files::{read_crds, user_folder};
use crate::cli::mirrors::Mirrors;
use crate::cli::output::say;
use crate::git::Address;
use crate::github::{
    self, Annotation, Host, Mirror, Publication, Repository, Task, Transport, Wanted,
};
use crate::render::{RemotePolicy, read_credentials};
use crate::report::counted;
use crate::review::{self, Request};

/// GitHub takes a job summary of 1 MiB.
const JOB_SUMMARY_BYTES: usize = 1_000_000;
/// GitHub shows this many annotations of each level for a step.
const SHOWN_ANNOTATIONS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// CRDs to check against
    #[arg(long, value_name = "FILE_OR_DIR")]
    schemas: Vec<PathBuf>,
    /// Fetch charts, bases and schemas only from these, public or not; `https://` is any public host
    #[arg(long, env = "PRESYNC_ALLOW_REMOTE", value_name = "URL_PREFIX", num_args = 1.., value_delimiter = ',')]
    allow_remote: Vec<String>,
    #[command(flatten)]
    catalogs: Catalogs,
    /// Logins for private sources, as for `review`; a pull request from a fork does not get them
    #[arg(long, env = "PRESYNC_CREDENTIALS_FILE", value_name = "FILE")]
    credentials: Vec<PathBuf>,
    #[command(flatten)]
    mirrors: Mirrors,
    /// Whose token GITHUB_TOKEN is [default: as GitHub says]
    #[arg(long, env = "PRESYNC_LOGIN")]
    login: Option<String>,
}

fn variable(name: &str) -> Result<String> {
    std::env::var(name)
        .ok()
        .with_context(|| format!("{name} is not set; this command is for GitHub Actions"))
}

pub fn run(arguments: &Arguments, runtime: &Runtime) -> Result<ExitCode> {
    let event =
        std::fs::read(variable("GITHUB_EVENT_PATH")?).context("the job's event cannot be read")?;
    let task =
        Task::of_workflow(&event).context("the job must run on `pull_request` or `merge_group`")?;
    let (remote, number, head, branch, group_base) = match &task {
        Task::Pull { remote, number, seen: Some(seen) } => {
            (remote, *number, &seen.head, &seen.base, None)
        }
        Task::MergeGroup { remote, pull, head, base, branch } => {
            (remote, *pull, head, branch, Some(base.to_string()))
        }
        _ => bail!("the job's event names no change"),
    };
    let (host, token): (Host, SecretString) =
        (variable("GITHUB_API_URL")?.parse()?, variable("GITHUB_TOKEN")?.into());
    let repository = Arc::new(Repository::with_token(
        runtime.block_on(async { Transport::new(host.clone()) })?,
        token.clone(),
        &remote.full_name,
        arguments.login.clone().filter(|login| !login.is_empty()),
    ));
    let is_group = group_base.is_some();
    let pull = match runtime.block_on(patiently(async || repository.pull(number).await)) {
        Err(refusal @ github::Error::Refused { .. }) => Err(refusal),
        answer => Ok(answer?),
    };
    let clone_url =
        pull.as_ref().ok().and_then(github::Pull::clone_url).unwrap_or(&remote.clone_url);
    let url = host.clone_url(clone_url)?;
    // A copy of its own, since the job's checkout is shallow, if there is one.
    let scratch = tempfile::tempdir()?;
    let mirror = Mirror::in_folder(scratch.path());
    runtime.block_on(mirror.fetch(&url, &token, Some(Wanted::Commit(head))))?;

    let mut stored = super::stored(false)?;
    let mut given = Vec::new();
    arguments.schemas.iter().try_for_each(|path| read_crds(path, &mut given))?;
    stored.crds.splice(..0, given);
    let is_trusted = pull.as_ref().is_ok_and(|pull| pull.fork().is_none());
    let credentials = read_credentials(if is_trusted { &arguments.credentials[..] } else { &[] })?;
    let job_token = JobToken {
        token,
        host,
        repository: repository.clone(),
        address: Address::new(clone_url),
        audience: pull.as_ref().map(github::Pull::audience).unwrap_or_default(),
        runtime: runtime.handle().clone(),
    };
    let request = Request {
        organisation: runtime.block_on(job_token.settings(&scratch.path().join("organisation")))?,
        base: Some(group_base.map_or_else(|| runtime.block_on(mirror.tip(branch)), Ok)?),
        head: Some(head.to_string()),
        repo: mirror.git_dir,
        repo_url: Some(clone_url.to_owned()),
        base_branch: Some(branch.clone()),
        default_branch: remote.default_branch.clone(),
        stored,
        schema_locations: arguments.catalogs.locations()?,
        remote: RemotePolicy {
            offline: false,
            allowed: arguments.allow_remote.clone(),
            public_only: true,
            credentials,
            mirrors: arguments.mirrors.by_prefix(),
            siblings: is_trusted.then(|| job_token.siblings()),
        },
        cache: if is_trusted {
            user_folder("XDG_CACHE_HOME", ".cache")?
        } else {
            scratch.path().join("cache")
        },
        ..Request::default()
    };
    let report = review::review(&request)?;

    let mut publication = Publication::new(&repository, &report, head);
    publication.rest = "in the job's summary".into();
    let warning = match pull {
        _ if is_group => None,
        // After a newer push, the comments are that job's to write.
        Ok(pull) if pull.head.sha != *head => None,
        Ok(pull) => {
            // Commenting looks at what is there first, so it is safe to try again.
            let commented =
                runtime.block_on(patiently(async || publication.comment_on(&pull, false).await));
            let failure = commented.err().or(publication.refusal.0.take());
            failure.map(|error| why_no_comments(&error, pull.fork().is_some()))
        }
        Err(refusal) => Some(why_no_comments(&refusal, false)),
    };
    let mut summary = std::fs::File::options()
        .append(true)
        .create(true)
        .open(variable("GITHUB_STEP_SUMMARY")?)?;
    summary.write_all(
        publication
            .summary(
                "in the output of `presync review --format markdown --diff`",
                JOB_SUMMARY_BYTES,
            )
            .as_bytes(),
    )?;
    annotate(warning.as_deref(), publication.annotations());
    say(&report.verdict());
    Ok(ExitCode::from(u8::from(report.blocks())))
}

async fn patiently<T>(
    mut call: impl AsyncFnMut() -> Result<T, github::Error>,
) -> Result<T, github::Error> {
    for seconds in [1, 5] {
        match call().await {
            Err(error) if !error.is_lasting() && !error.bars_further_calls() => {
                tokio::time::sleep(Duration::from_secs(seconds)).await;
            }
            settled => return settled,
        }
    }
    call().await
}

fn why_no_comments(error: &github::Error, is_fork: bool) -> String {
    let reason = match (error.is(StatusCode::FORBIDDEN), is_fork) {
        (true, true) => " The token of a pull request from a fork is read-only.",
        (true, false) => " The workflow needs `pull-requests: write`.",
        (false, _) => "",
    };
    format!("presync cannot comment, so see the annotations and the job's summary.{reason} {error}")
}

/// The warning is an annotation too, and takes the place of one.
fn annotate(warning: Option<&str>, annotations: impl Iterator<Item = Annotation>) {
    if let Some(warning) = warning {
        say(&format!("::warning title=presync::{}", data(warning)));
    }
    let (mut errors, mut warnings, mut left_out) = (0, usize::from(warning.is_some()), 0);
    for annotation in annotations {
        let shown =
            if annotation.annotation_level == "failure" { &mut errors } else { &mut warnings };
        if *shown < SHOWN_ANNOTATIONS {
            *shown += 1;
            say(&workflow_command(&annotation));
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        say(&format!(
            "::notice title=presync::The job's summary has {}.",
            counted(left_out, "more finding")
        ));
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn workflow_command(annotation: &Annotation) -> String {
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = annotation.annotation_level.replace("failure", "error");
    let (file, title) = (property(&annotation.path), property(&annotation.title));
    format!(
        "::{level} file={file},line={},title={title}::{}",
        annotation.start_line,
        data(&annotation.message)
    )
}
