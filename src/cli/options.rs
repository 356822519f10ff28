//! The flags that say which repository to read, and with what.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::catalogs::Catalogs;
use super::files::{read_crds, user_folder};
use super::mirrors::Mirrors;
use super::service;
use crate::render::{RemotePolicy, read_credentials};
use crate::review::{Elsewhere, Request};

#[derive(clap::Args)]
pub struct Options {
    /// The repository, which may be bare
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// The address by which manifests refer to this repository [default: the origin remote]
    #[arg(long, value_name = "URL")]
    repo_url: Option<String>,
    /// A clone or the address of a repository with this one's Applications or manifests, besides the `companions` of the settings
    #[arg(long, value_name = "DIR_OR_URL", value_parser = elsewhere)]
    companion: Vec<Elsewhere>,
    /// A clone or the address of the organisation's `.github` repository, whose settings this one's extend
    #[arg(long, value_name = "DIR_OR_URL", env = "PRESYNC_ORG_SETTINGS", value_parser = elsewhere)]
    org_settings: Option<Elsewhere>,
    /// CRDs to check against, before those in the store
    #[arg(long, value_name = "FILE_OR_DIR")]
    schemas: Vec<PathBuf>,
    #[command(flatten)]
    catalogs: Catalogs,
    /// Open no connection
    #[arg(long, conflicts_with = "allow_remote")]
    offline: bool,
    /// Fetch charts, bases and schemas, and look up images, only at addresses that start like this
    #[arg(long, value_name = "URL_PREFIX", num_args = 1..)]
    allow_remote: Vec<String>,
    /// Logins for private sources: Docker's config.json, Helm's repositories.yaml, an SSH key, or a list of `url`, `username` and `password`
    #[arg(long, value_name = "FILE", env = "PRESYNC_CREDENTIALS_FILE")]
    credentials: Vec<PathBuf>,
    #[command(flatten)]
    mirrors: Mirrors,
}

fn elsewhere(written: &str) -> Result<Elsewhere, &'static str> {
    if Path::new(written).is_dir() {
        return Ok(Elsewhere::Local { folder: written.into(), commit: None });
    }
    let named = written.to_owned().try_into().ok().filter(|_| !written.starts_with('.'));
    named.map(Elsewhere::Remote).ok_or("it is no folder, `owner/name` or git address")
}

impl Options {
    pub fn request(&self, base: Option<&String>, head: Option<&String>) -> Result<Request> {
        let mut stored = service::stored(self.offline)?;
        let mut given = Vec::new();
        for path in &self.schemas {
            let earlier = given.len();
            read_crds(path, &mut given)?;
            ensure!(given.len() > earlier, "{} holds no CustomResourceDefinition", path.display());
        }
        stored.crds.splice(..0, given);
        let remote = RemotePolicy {
            offline: self.offline,
            allowed: self.allow_remote.clone(),
            public_only: false,
            credentials: read_credentials(&self.credentials)?,
            mirrors: self.mirrors.by_prefix(),
            siblings: None,
        };
        Ok(Request {
            repo: self.repo.clone(),
            base: base.cloned(),
            head: head.cloned(),
            repo_url: self.repo_url.clone(),
            organisation: self.org_settings.clone(),
            companions: self.companion.clone(),
            has_neighbours: true,
            stored,
            remote,
            schema_locations: self.catalogs.locations()?,
            cache: user_folder("XDG_CACHE_HOME", ".cache")?,
            ..Request::default()
        })
    }
}
