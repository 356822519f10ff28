//! A bare copy of a repository, kept between jobs so that a fetch brings only what is new.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};
use tokio::process::Command;
use url::Url;

use super::Sha;
use crate::review::Elsewhere;

const FETCH_TIME: Duration = Duration::from_secs(10 * 60);

pub struct Mirror {
    pub git_dir: PathBuf,
}

/// What to fetch besides the branches and tags, to which an application may be pinned.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Pull(i64),
    Commit(&'a Sha),
}

impl Mirror {
    pub fn in_folder(folder: &Path) -> Self {
        Self { git_dir: folder.join("git") }
    }

    pub async fn fetch(
        &self,
        url: &Url,
        token: &SecretString,
        wanted: Option<Wanted<'_>>,
    ) -> Result<()> {
        let _only_fetch = self.lock().await?;
        // A fetch that was killed may have left lock files, or a repository that is half made.
        let unfinished = self.git_dir.with_extension("unfinished");
        if unfinished.exists() || !self.git_dir.join("HEAD").exists() {
            remove_lock_files(&self.git_dir);
            File::create(&unfinished)?;
            run(self.git(&[]).args(["init", "--quiet", "--bare", "--template="])).await?;
        }
        File::create(&unfinished)?;
        let credentials =
            BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose_secret()));
        let mut fetch = self.git(&[
            // In the environment, since anyone on the machine can read a command line.
            ("http.extraHeader", &format!("Authorization: Basic {credentials}")),
            ("http.followRedirects", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "60"),
            ("gc.autoDetach", "false"),
            ("maintenance.autoDetach", "false"),
        ]);
        fetch.args([
            "fetch",
            "--quiet",
            "--prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--",
            url.as_str(),
        ]);
        fetch.args(["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]);
        fetch.args(wanted.map(|wanted| match wanted {
            Wanted::Pull(number) => format!("+refs/pull/{number}/head:refs/pull/{number}"),
            Wanted::Commit(id) => id.to_string(),
        }));
        run(&mut fetch).await.context("cannot fetch the repository")?;
        Ok(std::fs::remove_file(&unfinished)?)
    }

    /// The commit that a branch is at.
    pub async fn tip(&self, branch: &str) -> Result<String> {
        let reference = format!("refs/remotes/origin/{branch}");
        let tip = run(self.git(&[]).args(["show-ref", "--verify", "--hash", &reference])).await;
        Ok(tip
            .with_context(|| format!("the repository has no branch `{branch}`"))?
            .trim()
            .to_owned())
    }

    /// As it is on a branch. `None` for a repository that is still empty.
    pub async fn at(self, branch: Option<&str>) -> Option<Elsewhere> {
        let commit = Some(self.tip(branch?).await.ok()?);
        Some(Elsewhere::Local { folder: self.git_dir, commit })
    }

    pub async fn require(&self, commit: &Sha) -> Result<()> {
        let found = run(self.git(&[]).args(["cat-file", "-e", commit])).await;
        found
            .ok()
            .map(drop)
            .with_context(|| format!("GitHub does not serve commit {commit} yet, or any more"))
    }

    /// Lets git collect what only a closed pull request kept.
    pub async fn forget_pull(&self, number: i64) {
        let _ = run(self.git(&[]).args(["update-ref", "-d", &format!("refs/pull/{number}")])).await;
    }

    async fn lock(&self) -> Result<File> {
        self.git_dir.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::create(self.git_dir.with_extension("fetching"))?;
        Ok(tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await??)
    }

    fn git(&self, settings: &[(&str, &str)]) -> Command {
        let mut git = Command::from(crate::git::fetching_git(settings));
        git.envs(std::env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
        git.env("GIT_DIR", &self.git_dir).kill_on_drop(true);
        git
    }
}

async fn run(git: &mut Command) -> Result<String> {
    let output = tokio::time::timeout(FETCH_TIME, git.output())
        .await
        .context("git took more than ten minutes")?;
    let output = output.context("cannot run git")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn remove_lock_files(folder: &Path) {
    for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    {
        if path.extension().is_some_and(|extension| extension == "lock") {
            let _ = std::fs::remove_file(path);
        } else if path.is_dir() && !path.ends_with("objects") {
            remove_lock_files(&path);
        }
    }
}
