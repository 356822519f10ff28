//! Which tree a Flux source stands for.

use super::Reading;
use crate::git::path;
use crate::manifest::{Value, ValueExt, holds_unknown};
use crate::render::{Gap, Location, Stop};

/// The folder `written` of the source that `reference` names.
pub fn folder(reading: &Reading, reference: &Value, written: &str) -> Result<Location, Stop> {
    let (kind, name) = (
        reference.str_at("kind").unwrap_or_default(),
        reference.str_at("name").unwrap_or_default(),
    );
    let folder = path::join("", written).unwrap_or_default();
    let unseen = || {
        Stop::from(Gap::new(
            format!("git does not show what the {kind} `{name}` holds at `{written}`"),
            "Declare the source in this repository, or list the folder under `roots`.",
        ))
    };
    if holds_unknown(&written.into()) || written.contains("${") {
        return Err(unseen());
    }
    let (tree, home) = (reading.scene.tree, &reading.scene.context.renderer.home);
    let Some(source) = reading.find(reference) else {
        // The source that bootstraps a cluster is often made by a tool, not kept in git.
        return match kind {
            "GitRepository"
                if name == "flux-system" || !folder.is_empty() && tree.is_folder(&folder) =>
            {
                Ok(Location::Here(folder))
            }
            _ => in_artifact(reading, &folder).ok_or_else(unseen),
        };
    };
    let spec = &source.body()["spec"];
    let url = spec.str_at("url").unwrap_or_default();
    let is_open = holds_unknown(&spec["url"]) || url.contains("${");
    match kind {
        "GitRepository" if is_open && !folder.is_empty() && tree.is_folder(&folder) => {
            Ok(Location::Here(folder))
        }
        "GitRepository" if !is_open => {
            let revision = ["commit", "name", "semver", "tag", "branch"]
                .iter()
                .find_map(|key| spec["ref"].text_at(key));
            Ok(home.locate(url, &revision.unwrap_or_default(), folder))
        }
        "OCIRepository" => {
            let is_ours = name == "flux-system"
                || home.addresses.iter().any(|address| {
                    format!("{}/", url.to_lowercase()).contains(&format!("/{}/", address.path()))
                });
            let is_pinned = spec["ref"].get("digest").is_some()
                || spec.str_at("ref.tag").is_some_and(|tag| tag.contains('.'));
            let here = (is_ours && !is_pinned).then(|| in_artifact(reading, &folder)).flatten();
            Ok(here.unwrap_or_else(|| Location::Artifact {
                url: url.into(),
                version: version_of(spec),
                path: folder,
            }))
        }
        _ => Err(unseen()),
    }
}

pub fn version_of(repository: &Value) -> String {
    ["digest", "semver", "tag"]
        .iter()
        .find_map(|key| repository["ref"].text_at(key))
        .unwrap_or_else(|| "latest".into())
}

/// An artifact built from this repository starts at some folder above the declaration.
fn in_artifact(reading: &Reading, folder: &str) -> Option<Location> {
    let declared_in =
        reading.pending.resource.origin.file.as_deref().filter(|_| !folder.is_empty())?;
    let found = path::ancestors(declared_in)
        .map(|root| path::child(root, folder))
        .filter(|candidate| reading.scene.tree.is_folder(candidate))
        .last();
    found.map(Location::Here)
}
