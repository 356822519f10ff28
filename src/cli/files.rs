//! presync's own folders, and the CRDs in files that a flag names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::git;
use crate::manifest::{self, Node, Origin, Resource, ValueExt};
use crate::schema::{Crd, Source};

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
    let text = git::read_text(path).with_context(unreadable)?;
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
