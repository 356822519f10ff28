//! Which tree a Flux source stands for.

use super::Reading;
use crate::discover::{Companion, Inference, implied};
use crate::git::path;
use crate::manifest::{Value, ValueExt, holds_unknown};
use crate::render::{
    self, Artifact, Client, Copying, Filter, Gap, Location, OciRepository, Selector, Stop, Strategy,
};

/// A folder of a source.
pub struct Found {
    pub at: Location,
    pub artifact: Option<Artifact>,
    pub inference: Option<Inference>,
}

impl Found {
    pub fn at(at: Location) -> Self {
        Self { at, artifact: None, inference: None }
    }
}

/// The folder `written` of the source that `reference` names.
pub fn folder(reading: &Reading, reference: &Value, written: &str) -> Result<Found, Stop> {
    if is_open(written) {
        return Err(Gap::Placeholder { folder: implied::fixed_folder(written) }.into());
    }
    let folder = path::join("", written).unwrap_or_default();
    let source = reading.find(reference).map(|source| &source.body()["spec"]);
    let copies = match (reference.str_at("kind"), source) {
        (Some("ExternalArtifact"), Some(generator)) if generator.get("artifacts").is_some() => {
            let artifact =
                Artifact { keeps: None, copies: generated(reading, generator, &reference["name"]) };
            return Ok(Found { artifact: Some(artifact), ..Found::at(Location::Here(folder)) });
        }
        (Some("GitRepository"), Some(repository)) => included(reading, repository),
        _ => Vec::new(),
    };
    let (mut found, filter) = plain(reading, reference, folder)?;
    if let Some(filter) = filter {
        let above = path::ancestors(found.at.path()).chain([found.at.path()]);
        above.for_each(|folder| reading.scene.consult(&path::child(folder, render::SOURCE_IGNORE)));
        found.artifact = Some(Artifact { keeps: Some(filter), copies });
    }
    Ok(found)
}

pub fn is_open(text: &str) -> bool {
    holds_unknown(&text.into()) || text.contains("${")
}

/// A source without what it copies in, and what it keeps if it is the tree under review.
fn plain(
    reading: &Reading,
    reference: &Value,
    folder: String,
) -> Result<(Found, Option<Filter>), Gap> {
    let (kind, name) = (
        reference.str_at("kind").unwrap_or_default(),
        reference.str_at("name").unwrap_or_default(),
    );
    let unseen = || Gap::FluxSource { kind: kind.into(), name: name.into() };
    let guessed = |folder: String| Found {
        inference: Some(Inference::Source {
            kind: kind.into(),
            name: name.into(),
            folder: folder.clone(),
        }),
        ..Found::at(Location::Here(folder))
    };
    let (tree, home) = (reading.scene.tree, reading.scene.home());
    let spec = reading.find(reference).map(|source| &source.body()["spec"]);
    let url = spec.and_then(|spec| spec.str_at("url")).filter(|url| !is_open(url));
    let filter = spec.map_or_else(Filter::default, |spec| Filter {
        ignore: Some(spec.text_at("ignore").unwrap_or_default()),
        folders: spec
            .strings_at("sparseCheckout")
            .into_iter()
            .filter_map(|folder| path::join("", folder))
            .collect(),
    });
    let lender = reading.pending.companion.map(|own| &reading.scene.context.companions[own]);
    // A companion's cluster was bootstrapped from the companion.
    let is_own_source = |companion: &&Companion| {
        let is_written_there = reading.pending.resource.origin.file.is_none();
        name == "flux-system" || is_written_there && companion.tree.is_folder(&folder)
    };
    if let Some(companion) = lender.filter(|_| url.is_none()).filter(is_own_source) {
        return Ok((Found::at(companion.locate(folder)), None));
    }
    match (kind, spec.zip(url)) {
        ("GitRepository", Some((spec, url))) => {
            let revision = ["commit", "name", "semver", "tag", "branch"]
                .iter()
                .find_map(|key| spec["ref"].text_at(key));
            // A branch that a variable picks is most likely the one under review.
            let found = match revision.unwrap_or_default() {
                revision if is_open(&revision) && home.is_at(url) => guessed(folder),
                revision => Found::at(home.locate(url, &revision, folder)),
            };
            let is_here = found.at.here().is_some();
            Ok((found, is_here.then_some(filter)))
        }
        // The source that bootstraps a cluster is often made by a tool, not kept in git.
        ("GitRepository", None) if name == "flux-system" => {
            Ok((Found::at(Location::Here(folder)), Some(filter)))
        }
        ("GitRepository", None) if !folder.is_empty() && tree.is_folder(&folder) => {
            Ok((guessed(folder), Some(filter)))
        }
        ("OCIRepository", Some((spec, url))) => {
            let is_ours = name == "flux-system"
                || home.addresses.iter().any(|address| {
                    format!("{}/", url.to_lowercase()).contains(&format!("/{}/", address.path()))
                });
            let is_pinned = spec["ref"].get("digest").is_some()
                || spec.str_at("ref.tag").is_some_and(|tag| tag.contains('.'));
            let here = (is_ours && !is_pinned).then(|| in_artifact(reading, &folder)).flatten();
            let remote = || {
                Found::at(Location::Artifact {
                    url: url.into(),
                    version: version_of(spec),
                    path: folder,
                })
            };
            Ok((here.map_or_else(remote, guessed), None))
        }
        ("GitRepository" | "OCIRepository" | "Bucket", None)
            if spec.is_none() || name == "flux-system" =>
        {
            Ok((guessed(in_artifact(reading, &folder).ok_or_else(unseen)?), None))
        }
        _ => Err(unseen()),
    }
}

fn copying(reading: &Reading, reference: &Value, from: &str, to: &str) -> Copying {
    let found = plain(reading, reference, path::join("", from).unwrap_or_default());
    Copying {
        filter: found.as_ref().ok().and_then(|(_, filter)| filter.clone()),
        from: found.map(|(found, _)| found.at),
        to: to.into(),
        exclude: Vec::new(),
        strategy: Strategy::Overwrite,
    }
}

/// What a GitRepository's `include` copies in.
fn included(reading: &Reading, repository: &Value) -> Vec<Copying> {
    let copy = |entry: &Value| {
        let name = entry.str_at("repository.name").unwrap_or_default();
        let reference = serde_json::json!({"kind": "GitRepository", "name": name});
        let from = format!("{}/**", entry.str_at("fromPath").unwrap_or_default());
        copying(reading, &reference, &from, entry.str_at("toPath").unwrap_or(name))
    };
    repository.items_at("include").iter().map(copy).collect()
}

/// What an ArtifactGenerator copies into one of its artifacts.
fn generated(reading: &Reading, generator: &Value, name: &Value) -> Vec<Copying> {
    let artifacts =
        generator.items_at("artifacts").iter().filter(|artifact| artifact["name"] == *name);
    let copy = |entry: &Value| {
        let from = entry.str_at("from").unwrap_or_default().trim_start_matches('@');
        let (alias, from) = from.split_once('/').unwrap_or((from, ""));
        let reference =
            generator.items_at("sources").iter().find(|source| source["alias"] == alias);
        let to = entry.str_at("to").unwrap_or_default().trim_start_matches("@artifact");
        let mut copying = copying(reading, reference.unwrap_or(&Value::Null), from, to);
        copying.exclude = entry.strings_at("exclude").into_iter().map(String::from).collect();
        match entry.str_at("strategy") {
            None | Some("Overwrite") => {}
            Some("Merge") => copying.strategy = Strategy::Merge,
            Some(_) => {
                let name = name.as_str().unwrap_or_default().into();
                copying.from = Err(Gap::FluxSource { kind: "ExternalArtifact".into(), name })
            }
        }
        copying
    };
    artifacts.flat_map(|artifact| artifact.items_at("copy")).map(copy).collect()
}

pub fn version_of(repository: &Value) -> Selector {
    let given = |key| Some((key, repository["ref"].text_at(key)?));
    let (key, text) =
        ["digest", "semver", "tag"].into_iter().find_map(given).unwrap_or(("tag", "latest".into()));
    let options = OciRepository {
        is_range: key == "semver",
        tag_filter: repository.text_at("ref.semverFilter").filter(|filter| !is_open(filter)),
        media_type: repository.text_at("layerSelector.mediaType"),
    };
    Selector { oci_repository: Some(options), ..Selector::new(text, Client::Flux) }
}

/// An artifact built from this repository starts at some folder above the declaration.
fn in_artifact(reading: &Reading, folder: &str) -> Option<String> {
    let declared_in =
        reading.pending.resource.origin.file.as_deref().filter(|_| !folder.is_empty())?;
    path::ancestors(declared_in)
        .map(|root| path::child(root, folder))
        .filter(|candidate| reading.scene.tree.is_folder(candidate))
        .last()
}
