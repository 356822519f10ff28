//! The files that source-controller leaves out of a GitRepository's artifact.
//!
//! The patterns are written as for git, but the last one to match a file or any folder above it
//! decides. So, unlike in git, a file can be let back in below an ignored folder.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Filter;
use crate::git::{Tree, path};

pub const FILE_NAME: &str = ".sourceignore";
const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// These hold only until any pattern is given.
const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ \
    .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

pub struct Ignore<'a> {
    globs: GlobSet,
    /// For each glob.
    entries: Vec<Entry>,
    folders: &'a [String],
    /// Differs whenever the patterns do.
    pub key: String,
}

struct Entry {
    lets_in: bool,
    is_for_folders: bool,
}

impl<'a> Ignore<'a> {
    pub fn of(tree: &Tree, filter: &'a Filter) -> Self {
        let mut files = tree.files("");
        files.retain(|file| path::name(file) == FILE_NAME);
        files.sort_by_key(|file| file.matches('/').count());
        let texts: Vec<_> = files
            .into_iter()
            .map(|file| (path::parent(file), tree.text(file).unwrap_or_default()))
            .chain(filter.ignore.clone().map(|text| ("", text)))
            .collect();
        let given: Vec<_> = texts
            .iter()
            .flat_map(|(folder, text)| text.lines().map(|line| (*folder, line.trim_end())))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .collect();
        let defaults = if given.is_empty() && filter.ignore.is_some() { BY_DEFAULT } else { "" };
        let built_in = ALWAYS.split(' ').chain(defaults.split_whitespace()).map(|line| ("", line));

        let (mut globs, mut entries) = (GlobSetBuilder::new(), Vec::new());
        for (folder, line) in built_in.chain(given.iter().copied()) {
            let glob = glob_of(folder, line.strip_prefix('!').unwrap_or(line));
            if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
                globs.add(glob);
                entries.push(Entry {
                    lets_in: line.starts_with('!'),
                    is_for_folders: line.ends_with('/'),
                });
            }
        }
        let key = super::key_of(format!("{given:?}").as_bytes());
        Self { globs: globs.build().unwrap_or_default(), entries, folders: &filter.folders, key }
    }

    pub fn hides(&self, file: &str) -> bool {
        let is_checked_out = self.folders.is_empty()
            || self.folders.iter().any(|folder| path::within(file, folder).is_some());
        let of_file =
            self.globs.matches(file).into_iter().filter(|own| !self.entries[*own].is_for_folders);
        let above = path::ancestors(file).filter(|folder| !folder.is_empty());
        let last = of_file.chain(above.flat_map(|folder| self.globs.matches(folder))).max();
        !is_checked_out || last.is_some_and(|last| !self.entries[last].lets_in)
    }
}

/// Most are a name or an ending, for which no regular expression is compiled.
fn glob_of(folder: &str, pattern: &str) -> String {
    let name = pattern.trim_end_matches('/').replace('{', "[{]").replace('}', "[}]");
    let below = match name.contains('/') {
        true => name.trim_start_matches('/').to_owned(),
        false => format!("**/{name}"),
    };
    path::child(&globset::escape(folder), &below)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(ignore_files: &[(&str, &str)], spec: Option<&str>) -> Vec<&'static str> {
        let files =
            ignore_files.iter().map(|(file, text)| (file.to_string(), text.as_bytes().into()));
        let filter = Filter { ignore: spec.map(String::from), folders: Vec::new() };
        let ignore = Ignore::of(&Tree::of_files(files.collect()), &filter);
        let all = ["a/x.yaml", "a/b/x.yaml", "a/logo.png", "b/x.yaml", "x.yaml"];
        all.into_iter().filter(|file| ignore.hides(file)).collect()
    }

    #[test]
    fn the_default_list_holds_until_a_pattern_is_given() {
        assert_eq!(hidden(&[], Some("")), ["a/logo.png"]);
        assert_eq!(hidden(&[], Some("/x.yaml")), ["x.yaml"]);
        assert_eq!(hidden(&[], None), [""; 0]);
    }

    #[test]
    fn the_last_pattern_to_match_decides_at_any_depth() {
        let allow_list = [(".sourceignore", "# all\r\n*\r\n!/a/\r\n")];
        assert_eq!(hidden(&allow_list, Some("")), ["b/x.yaml", "x.yaml"]);
        assert_eq!(hidden(&allow_list, Some("b/")), ["a/b/x.yaml", "b/x.yaml", "x.yaml"]);
        assert_eq!(hidden(&[("a/.sourceignore", "b")], Some("")), ["a/b/x.yaml"]);
    }
}
