//! The files, folders and addresses that a kustomization names.

use crate::git::{Tree, path};
use crate::manifest::{self, FieldPath, Value, ValueExt};
use crate::render::{Home, Location};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.contains(&path::name(file))
}

pub fn kustomization_in(tree: &Tree, folder: &str) -> Option<String> {
    FILE_NAMES.iter().map(|name| path::child(folder, name)).find(|file| tree.is_file(file))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A manifest or a folder with a kustomization.
    Resource,
    /// The same, holding the configuration of generators or transformers.
    Plugin,
    /// YAML that is not a resource, such as a patch.
    Yaml,
    /// Any other file.
    Data,
}

pub struct Reference {
    pub field: FieldPath,
    pub target: String,
    pub role: Role,
}

/// `[]` stands for every item of a list.
const IN_KUSTOMIZATIONS: [(&str, Role); 21] = [
    ("resources.[]", Role::Resource),
    ("bases.[]", Role::Resource),
    ("components.[]", Role::Resource),
    ("generators.[]", Role::Plugin),
    ("transformers.[]", Role::Plugin),
    ("validators.[]", Role::Plugin),
    ("patches.[].path", Role::Yaml),
    ("patchesJson6902.[].path", Role::Yaml),
    ("patchesStrategicMerge.[]", Role::Yaml),
    ("replacements.[].path", Role::Yaml),
    ("configurations.[]", Role::Yaml),
    ("helmCharts.[].valuesFile", Role::Yaml),
    ("helmCharts.[].additionalValuesFiles.[]", Role::Yaml),
    ("crds.[]", Role::Data),
    ("openapi.path", Role::Data),
    ("configMapGenerator.[].files.[]", Role::Data),
    ("configMapGenerator.[].envs.[]", Role::Data),
    ("configMapGenerator.[].env", Role::Data),
    ("secretGenerator.[].files.[]", Role::Data),
    ("secretGenerator.[].envs.[]", Role::Data),
    ("secretGenerator.[].env", Role::Data),
];

const IN_PLUGINS: [(&str, Role); 8] = [
    ("valuesFile", Role::Yaml),
    ("additionalValuesFiles.[]", Role::Yaml),
    ("path", Role::Yaml),
    ("paths.[]", Role::Yaml),
    ("replacements.[].path", Role::Yaml),
    ("targetFilePath", Role::Yaml),
    ("files.[]", Role::Data),
    ("envs.[]", Role::Data),
];

pub fn of_kustomization(kustomization: &Value) -> Vec<Reference> {
    collect(kustomization, &IN_KUSTOMIZATIONS)
}

/// Of the configuration of a built-in generator or transformer.
pub fn of_plugin(configuration: &Value) -> Vec<Reference> {
    collect(configuration, &IN_PLUGINS)
}

fn collect(document: &Value, patterns: &[(&str, Role)]) -> Vec<Reference> {
    let mut found = Vec::new();
    for &(pattern, role) in patterns {
        let mut places = vec![(FieldPath::default(), document)];
        for step in pattern.split('.') {
            places = places
                .into_iter()
                .flat_map(|(field, value)| descend(&field, value, step))
                .collect();
        }
        for (field, value) in places {
            let Some(text) = value.as_str().filter(|text| !text.is_empty()) else { continue };
            let target = if pattern.ends_with("files.[]") {
                text.split_once('=').map_or(text, |(_, file)| file)
            } else {
                text
            };
            if role == Role::Plugin || !is_inline(text) {
                found.push(Reference { field, target: target.into(), role });
            }
        }
    }
    found
}

fn descend<'a>(field: &FieldPath, value: &'a Value, step: &str) -> Vec<(FieldPath, &'a Value)> {
    if step == "[]" {
        return value
            .items_at("")
            .iter()
            .enumerate()
            .map(|(index, item)| (field.index(index), item))
            .collect();
    }
    // kustomize reads its keys in any letter case.
    value
        .entries_at("")
        .into_iter()
        .filter(|(key, _)| key.eq_ignore_ascii_case(step))
        .map(|(key, value)| (field.key(key), value))
        .collect()
}

pub fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || entry.starts_with('{')
}

/// The paths in the repository that a kustomization names, whether or not they exist.
pub fn local_references(file: &str, text: &str) -> Vec<String> {
    let kustomization = manifest::parse_value(text).unwrap_or_default();
    let mut targets: Vec<_> =
        of_kustomization(&kustomization).into_iter().map(|reference| reference.target).collect();
    let chart_home = kustomization.str_at("helmGlobals.chartHome").unwrap_or("charts");
    targets.extend(
        kustomization
            .items_at("helmCharts")
            .iter()
            .filter_map(|chart| Some(format!("{chart_home}/{}", chart.str_at("name")?))),
    );
    targets
        .iter()
        .filter(|target| !is_remote(target) && !is_inline(target))
        .filter_map(|target| path::join(path::parent(file), target))
        .collect()
}

/// Wider than kustomize's own test, so that nothing it would fetch is left to it.
pub fn is_remote(target: &str) -> bool {
    let lower = target.to_lowercase();
    let first = lower.split('/').next().unwrap_or_default();
    first.contains(':')
        || first.contains('@')
        || ["github.com", "gitlab.com", "bitbucket.org"].contains(&first)
        || lower.contains("?ref=")
}

/// What a remote entry points at: a file by its URL, or a folder of a git repository.
pub fn locate(target: &str, role: Role, home: &Home) -> Location {
    let target = target.trim_start_matches("git::");
    let (address, query) = target.split_once('?').unwrap_or((target, ""));
    if target.starts_with("http")
        && (path::is_manifest(address) || !matches!(role, Role::Resource | Role::Plugin))
    {
        return home.locate_url(target);
    }
    let revision = query
        .split('&')
        .find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")))
        .unwrap_or_default();
    let (scheme, rest) = address
        .split_once("://")
        .unwrap_or((if address.contains('@') { "ssh" } else { "https" }, address));
    let rest = if address.contains("://") { rest.to_owned() } else { rest.replacen(':', "/", 1) };
    let after_name = || rest.match_indices('/').nth(2).map(|(at, _)| rest.split_at(at));
    let (repository, folder) = rest
        .split_once("//")
        .or(rest.split_once(".git/"))
        .or_else(after_name)
        .unwrap_or((&rest, ""));
    home.locate(
        &format!("{scheme}://{repository}"),
        revision,
        path::join("", folder).unwrap_or_default(),
    )
}
