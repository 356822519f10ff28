//! The files and folders that a change removes or renames, and how a text points at one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::owner::is_telling;
use super::search::Mention;
use crate::discover::sources_of;
use crate::git::path;
use crate::manifest::ValueExt;
use crate::model::Snapshot;
use crate::prose::passages::is_doc;
use crate::prose::wording::pattern;
use crate::rules::Change;

static START: LazyLock<Regex> = pattern!(r"[a-z0-9_./:@%-]*$");
static ON_GITHUB: LazyLock<Regex> = pattern!(r"/([^/]+)/(?:blob|tree)/(?:main|master|HEAD)/(.*)$");

/// All that are gone under one last name, each with its new path if it has one.
pub struct Gone<'a> {
    pub name: &'a str,
    paths: BTreeMap<&'a str, Option<&'a str>>,
    /// One is a folder of manifests, so the name may be an application's.
    was_deployed: bool,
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
            let gone = by_name.entry(name).or_insert(Gone {
                name,
                paths: BTreeMap::new(),
                was_deployed: false,
            });
            gone.paths.insert(lost, new);
            gone.was_deployed |=
                lost != old && file.after.is_none() && path::is_yaml(old) && is_telling(name);
        }
    }
    by_name.into_values().collect()
}

impl Gone<'_> {
    pub fn spellings(&self) -> Vec<String> {
        let name = self.name.to_lowercase();
        Vec::from_iter(self.was_deployed.then(|| name.replace('-', " ")).into_iter().chain([name]))
    }
}

/// A list of what runs here opens each entry with a name, in a link, in bold or in a cell.
pub fn in_inventory<'a>(change: &Change, mention: &Mention<Gone<'a>>) -> Option<Dead<'a>> {
    let ([before, written, rest], gone) = (mention.parts(), mention.of);
    let is_a_cell = mention.statement().columns.is_some() && rest.trim_start().starts_with('|');
    let is_marked = !before.is_empty() && rest.starts_with([']', '*', '`']);
    let opens = before.chars().all(|sign| "[*`| ".contains(sign)) && (is_a_cell || is_marked);
    let meant =
        gone.paths.keys().next().filter(|_| gone.was_deployed && opens && is_doc(mention.file))?;
    let mut names = (change.after.applications().iter().map(|own| own.name.as_str()))
        .chain(change.after.resources().map(|own| own.resource.id.name.as_str()))
        .chain(change.after.folders().into_iter().map(path::name));
    names.all(|name| name != gone.name).then(|| Dead { written: written.into(), meant, new: None })
}

pub fn as_path<'a>(change: &Change, mention: &Mention<Gone<'a>>) -> Option<Dead<'a>> {
    let ([before, name, rest], file) = (mention.parts(), mention.file);
    let slash = if rest.starts_with('/') { "/" } else { "" };
    let goes_on = rest[slash.len()..]
        .starts_with(|sign: char| sign.is_alphanumeric() || sign == '.')
        && !slash.is_empty();
    let mut written = format!("{}{name}{slash}", START.find(before)?.as_str());
    if let Some((_, [repository, inside])) =
        ON_GITHUB.captures(&written).map(|parts| parts.extract())
    {
        written = may_be_this_one(change.after, repository).then(|| inside.to_owned())?;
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

/// As far as its applications tell the name of the repository under review.
fn may_be_this_one(snapshot: &Snapshot, repository: &str) -> bool {
    let sources = snapshot.applications().iter().flat_map(|own| sources_of(own.manifest()));
    let urls = sources
        .filter(|source| source.get("chart").is_none())
        .filter_map(|own| own.str_at("repoURL"));
    let mut names =
        urls.map(|url| path::name(url.trim_end_matches('/').trim_end_matches(".git"))).peekable();
    names.peek().is_none() || names.any(|name| name == repository)
}
