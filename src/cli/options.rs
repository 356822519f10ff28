//! The flags that say which repository to read, and with what.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::service;
use crate::git;
use crate::manifest::{self, Node, Origin, Resource, ValueExt};
use crate::render::RemotePolicy;
use crate::review::Request;
use crate::schema::{Crd, Source};

#[derive(clap::Args)]
pub struct Options {
    /// The repository, which may be bare
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// The address by which manifests refer to this repository [default: the origin remote]
    #[arg(long, value_name = "URL")]
    repo_url: Option<String>,
    /// CRDs to check against, before those in the store
    #[arg(long, value_name = "FILE_OR_DIR")]
    schemas: Vec<PathBuf>,
    /// Open no connection
    #[arg(long, conflicts_with = "allow_remote")]
    offline: bool,
    /// Fetch charts and bases only from addresses that start like this
    #[arg(long, value_name = "URL_PREFIX", num_args = 1..)]
    allow_remote: Vec<String>,
    /// A YAML list of `url`, `username` and `password` for private charts and bases
    #[arg(long, value_name = "FILE", env = "PRESYNC_CREDENTIALS_FILE")]
    credentials: Option<PathBuf>,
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
        let credentials = self
            .credentials
            .as_deref()
            .map(RemotePolicy::read_credentials)
            .transpose()?
            .unwrap_or_default();
        let remote = RemotePolicy {
            offline: self.offline,
            allowed: self.allow_remote.clone(),
            public_only: false,
            credentials,
        };
        Ok(Request {
            repo: self.repo.clone(),
            base: base.cloned(),
            head: head.cloned(),
            repo_url: self.repo_url.clone(),
            stored,
            remote,
            cache: user_folder("XDG_CACHE_HOME", ".cache")?,
            ..Request::default()
        })
    }
}

/// presync's folder under an XDG base directory.
pub fn user_folder(variable: &str, under_home: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    let base = named
        .or_else(|| Some(std::env::home_dir()?.join(under_home)))
        .with_context(|| format!("neither {variable} nor HOME is set"))?;
    Ok(base.join("presync"))
}

/// The CRDs in a file, or in the manifests under a folder.
pub fn read_crds(path: &Path, crds: &mut Vec<Crd>) -> Result<()> {
    let unreadable = || format!("{} cannot be read", path.display());
    if path.is_dir() {
        let mut entries = std::fs::read_dir(path)
            .and_then(|entries| {
                entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()
            })
            .with_context(unreadable)?;
        entries.sort();
        let is_wanted = |entry: &&PathBuf| {
            if entry.is_dir() {
                !entry.is_symlink()
            } else {
                git::path::is_manifest(&entry.to_string_lossy())
            }
        };
        return entries.iter().filter(is_wanted).try_for_each(|entry| read_crds(entry, crds));
    }
    let text = git::decode(std::fs::read(path).with_context(unreadable)?);
    let documents = match text.contains("CustomResourceDefinition").then(|| manifest::parse(&text))
    {
        Some(Err(error)) => bail!("{}:{}: {}", path.display(), error.line, error.cause),
        parsed => parsed.and_then(Result::ok).unwrap_or_default(),
    };
    let objects = documents.iter().map(Node::to_value).flat_map(|document| {
        if document["items"].is_array() {
            document.items_at("items").to_vec()
        } else {
            vec![document]
        }
    });
    let found = objects
        .filter_map(|object| Resource::new(object, Origin::default()))
        .filter(crate::discover::is_crd);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    crds.extend(found.map(|crd| Crd {
        resource: Arc::new(crd),
        source: Source::Supplied(format!("`{name}`")),
        cluster: None,
    }));
    Ok(())
}
