//! The files and folders that a change removes or renames, and how a text points at one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::search::Mention;
use crate::git::path;
use crate::model::Snapshot;
use crate::prose::wording::pattern;
use crate::rules::Change;

static ON_GITHUB: LazyLock<Regex> = pattern!(r"^(.*)/(?:blob|tree)/(?:main|master|HEAD)/(.*)$");

/// All that are gone under one last name, each with its new path if it has one.
pub struct Gone<'a> {
    pub name: &'a str,
    paths: BTreeMap<&'a str, Option<&'a str>>,
}

/// A path in a text, as it is written and as it was meant.
pub struct Dead<'a> {
    pub written: String,
    pub meant: &'a str,
    pub new: Option<&'a str>,
}

pub fn of<'a>(change: &Change<'a>) -> Vec<Gone<'a>> {
    let mut by_name = BTreeMap::new();
    for file in &change.diff.files {
        let Some(old) = file.before.as_deref() else { continue };
        let folders = path::ancestors(old).map(|folder| (folder, None));
        let all = [(old, file.after.as_deref())].into_iter().chain(folders);
        for (lost, new) in all.take_while(|(lost, _)| !change.after.has_path(lost)) {
            let name = path::name(lost);
            by_name
                .entry(name)
                .or_insert(Gone { name, paths: BTreeMap::new() })
                .paths
                .insert(lost, new);
        }
    }
    by_name.into_values().collect()
}

pub fn as_path<'a>(change: &Change, mention: &Mention<Gone<'a>>) -> Option<Dead<'a>> {
    let ([before, name, rest], file) = (mention.parts(), mention.file);
    let slash = if rest.starts_with('/') { "/" } else { "" };
    let goes_on = rest[slash.len()..]
        .starts_with(|sign: char| sign.is_alphanumeric() || sign == '.')
        && !slash.is_empty();
    let is_in_path = |sign: char| sign.is_ascii_alphanumeric() || "_./:@%-".contains(sign);
    let start = &before[before.trim_end_matches(is_in_path).len()..];
    let mut written = format!("{start}{name}{slash}");
    if let Some(parts) = ON_GITHUB.captures(&written) {
        let (repository, inside) = (&parts[1], &parts[2]);
        written = change.texts.is_this_repository(repository).then(|| inside.to_owned())?;
    }
    // Text about a tool's dotfiles describes the tool, wherever it is used.
    let is_a_tools = written
        .strip_prefix('.')
        .is_some_and(|rest| !rest.starts_with(['.', '/']) && !rest.starts_with("github"));
    if goes_on || is_a_tools || !written.contains(['/', '.']) || written.contains(':') {
        return None;
    }
    let old_folder = path::parent(change.diff.old_name(file).unwrap_or(file));
    let [meant] = <[String; 1]>::try_from(meanings(change.before, old_folder, &written)).ok()?;
    let (meant, new) = mention.of.paths.get_key_value(meant.as_str())?;
    // One plain name, such as `crds/`, means something in any chart or repository.
    let is_short = !written.trim_end_matches('/').contains('/') && !name.contains(['-', '_']);
    let is_near = path::within(meant, old_folder).is_some()
        || path::within(file, path::parent(meant)).is_some();
    // A link from the doc's own folder has one meaning. A looser mention lives while anything fits it.
    let is_link =
        written.contains('/') && path::join(old_folder, &written).as_deref() == Some(meant);
    let still_resolves = match is_link {
        true => {
            path::join(path::parent(file), &written).is_some_and(|now| change.after.has_path(&now))
        }
        false => !meanings(change.after, path::parent(file), &written).is_empty(),
    };
    (!still_resolves && (!is_short || is_near)).then_some(Dead { written, meant, new: *new })
}

/// What a written path means in a tree: from the doc's folder or one above it, or else as the end of a path.
fn meanings(snapshot: &Snapshot, folder: &str, written: &str) -> Vec<String> {
    if let Some(absolute) = written.strip_prefix('/') {
        return Vec::from_iter(path::join("", absolute).filter(|meant| snapshot.has_path(meant)));
    }
    let direct = path::ancestors(&path::child(folder, "_"))
        .filter_map(|above| path::join(above, written))
        .find(|meant| !meant.is_empty() && snapshot.has_path(meant));
    let ending = format!("/{}", written.trim_matches('/'));
    let by_ending = || {
        let all = snapshot.files().into_iter().chain(snapshot.folders());
        all.filter(|own| own.ends_with(&ending)).map(String::from).collect()
    };
    direct.map_or_else(by_ending, |meant| vec![meant])
}
