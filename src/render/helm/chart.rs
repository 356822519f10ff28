//! The files of a chart with its dependencies, and what its templates ask of their surroundings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{lock, schema};
use crate::git::{Tree, decode, path};
use crate::manifest::{self, Value, ValueExt};
use crate::render::directory::syntax_fault;
use crate::render::job::{Job, Mount};
use crate::render::remote::unpack;
use crate::render::workspace::{Call, Workspace};
use crate::render::{Client, Gap, Limit, Selector, Stop, Unreachable};

const DEPENDENCY_DEPTH: usize = 8;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid pattern")
}
/// Inside an action, which a string in it does not end.
static RANDOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?-u)\{\{(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|[^}]|\}[^}])*?"#,
        r"\b(rand[A-Z]\w+|uuidv4|gen(CA|PrivateKey|SelfSignedCert|SignedCert)\w*|htpasswd|bcrypt|encryptAES|shuffle)\b",
    ))
});
static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\{\{-?\s*(?:[^/}\s][^}\n]*?[\s(|])?now\s*(?:[|)]|-?\}\})"));
static API: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)"([a-z0-9.-]+/v\d\w*(?:/[A-Z]\w+)?)""#));

/// Why two renders of a chart may differ.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chance {
    #[default]
    None,
    Random,
    Clock,
}

impl Chance {
    pub fn second_call<'a>(self, first: &Call<'a>) -> Option<Call<'a>> {
        (self != Self::None).then_some(Call { again: Some(self == Self::Clock), ..*first })
    }
}

#[derive(Clone, Copy)]
struct Building<'a> {
    mount: &'a Mount,
    folder: &'a str,
    client: Client,
    depth: usize,
}

#[derive(Default)]
pub struct ChartFiles {
    /// By path inside the chart.
    files: BTreeMap<String, Vec<u8>>,
    /// The names of the dependencies that its own `charts/` lacks.
    pub not_vendored: BTreeSet<String>,
}

impl ChartFiles {
    pub fn published(
        job: &mut Job,
        repository: &str,
        name: &str,
        version: &Selector,
    ) -> Result<Self, Stop> {
        let remote = &job.trees.remote;
        let found = remote.chart(repository, name, version);
        job.render.volatile |= remote.is_online() && (found.is_err() || !version.is_fixed());
        match found {
            Ok(archive) => Ok(Self::of_archive(&archive)),
            Err(Gap::Remote { address, why: Unreachable::NoVersion(_) })
                if version.is_literal() && !may_appear(&job.here.tree, name, version) =>
            {
                let cause = format!(
                    "`{address}` has no chart `{name}` in a version that matches `{version}`"
                );
                Err(Stop::declared(version, cause))
            }
            Err(why) => Err(Gap::Chart { name: name.into(), why: why.into() }.into()),
        }
    }

    fn of_archive(archive: &Tree) -> Self {
        let files = archive.files("").into_iter().filter_map(|file| {
            Some((file.split_once('/')?.1.to_owned(), archive.bytes(file).ok()?))
        });
        Self { files: files.collect(), ..Self::default() }
    }

    pub fn from_folder(job: &mut Job, mount: &Mount, folder: &str) -> Result<Self, Stop> {
        Self::built_by(job, mount, folder, Client::Helm)
    }

    pub fn built_by(
        job: &mut Job,
        mount: &Mount,
        folder: &str,
        client: Client,
    ) -> Result<Self, Stop> {
        Self::built(job, Building { mount, folder, client, depth: 0 })
    }

    fn built(job: &mut Job, building: Building) -> Result<Self, Stop> {
        let Building { mount, folder, depth, .. } = building;
        let mut copy = Workspace::default();
        copy_folder(job, mount, folder, "", &mut copy, depth)?;
        let mut chart = Self { files: copy.files, ..Self::default() };
        for name in ["Chart.yaml", "values.yaml"] {
            manifest::parse(&chart.text(name))
                .map_err(|error| syntax_fault(mount, &path::child(folder, name), &error))?;
        }
        for list in ["Chart.yaml", "requirements.yaml"] {
            chart.add_dependencies(job, building, list)?;
        }
        Ok(chart)
    }

    /// With those of its dependencies, under `charts/`.
    pub fn into_files(self) -> BTreeMap<String, Vec<u8>> {
        self.files
    }

    pub fn files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.files
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    pub fn text(&self, file: &str) -> String {
        self.files.get(file).map(decode).unwrap_or_default()
    }

    /// A field of the Chart.yaml in a folder of this chart.
    fn about(&self, folder: &str, field: &str) -> Option<String> {
        manifest::parse_value(&self.text(&path::child(folder, "Chart.yaml"))).ok()?.text_at(field)
    }

    /// The names of the charts in `charts/`, and those of their folders and archives.
    fn subcharts(&self) -> BTreeSet<String> {
        let inside = self.files.keys().filter_map(|file| file.strip_prefix("charts/"));
        let entries: BTreeSet<_> = inside.filter_map(|file| file.split('/').next()).collect();
        let names = entries.iter().filter_map(|own| self.about(&format!("charts/{own}"), "name"));
        names.chain(entries.iter().map(|entry| (*entry).to_owned())).collect()
    }

    /// Does what `helm dependency build` would. A dependency that is out of reach is struck off the list.
    fn add_dependencies(
        &mut self,
        job: &mut Job,
        building: Building,
        list: &str,
    ) -> Result<(), Stop> {
        let Building { mount, folder, client, depth } = building;
        let mut listed = manifest::parse_value(&self.text(list)).unwrap_or_default();
        let dependencies = listed.items_at("dependencies");
        if dependencies.is_empty() {
            return Ok(());
        }
        let locked =
            manifest::parse_value(&self.text(&list.replace(".yaml", ".lock"))).unwrap_or_default();
        let vendored = self.subcharts();
        let (mut kept, mut added) = (Vec::<Value>::new(), BTreeSet::new());
        for (index, dependency) in dependencies.iter().enumerate() {
            let name = dependency.str_at("name").unwrap_or_default();
            let repository = dependency.str_at("repository").unwrap_or_default();
            // Flux follows a lock that is out of date. Anyone else must update it first.
            let pinned = lock::entry(&locked, dependencies, index)
                .filter(|entry| client == Client::Flux || lock::fits(entry, dependency))
                .unwrap_or(dependency);
            let version = pinned.text_at("version").unwrap_or_default();
            let is_vendored = vendored.iter().any(|own| {
                own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(".tgz"))
            });
            let has_nothing_to_add = is_vendored
                || added.contains(&(name, repository, version.clone()))
                || repository.is_empty()
                || name.contains('/')
                || name.starts_with('.');
            if has_nothing_to_add {
                kept.push(dependency.clone());
                continue;
            }
            self.not_vendored.insert(name.into());
            let beside = repository.strip_prefix("file://").and_then(|own| path::join(folder, own));
            let found = match beside {
                Some(beside) => {
                    Self::built(job, Building { folder: &beside, depth: depth + 1, ..building })
                }
                None => Self::published(job, repository, name, &Selector::new(&version, client)),
            };
            match found {
                Ok(subchart) => {
                    self.add_subchart(name, index, subchart);
                    added.insert((name, repository, version));
                    kept.push(dependency.clone());
                }
                Err(Stop::Gap(gap)) => job.render.gaps.push(gap),
                Err(Stop::Failure(failure)) if failure.at.is_none() => {
                    return Err(mount.fault(&path::child(folder, list), 0, failure.cause));
                }
                Err(failure) => return Err(failure),
            }
        }
        if kept.len() < dependencies.len() {
            listed["dependencies"] = kept.into();
            self.files.insert(list.into(), listed.to_string().into());
        }
        Ok(())
    }

    /// In `charts/NAME`, or `charts/NAME-INDEX` if another version is there. Helm gives each alias
    /// the one that is in its range.
    fn add_subchart(&mut self, name: &str, index: usize, subchart: Self) {
        let folder = match self.about(&format!("charts/{name}"), "version") {
            None => format!("charts/{name}"),
            other if other == subchart.about("", "version") => return,
            Some(_) => format!("charts/{name}-{index}"),
        };
        let files = subchart.files.into_iter();
        self.files.extend(files.map(|(file, content)| (format!("{folder}/{file}"), content)));
    }

    pub fn write_to(&self, workspace: &mut Workspace, folder: &str) -> Result<(), Gap> {
        let is_usable = |(file, content): &(&String, &Vec<u8>)| {
            path::name(file) != "values.schema.json" || !schema::needs_the_web(content)
        };
        self.files.iter().filter(is_usable).try_for_each(|(file, content)| {
            workspace.add(format!("{folder}/{file}"), content.clone())
        })
    }

    fn templates(&self) -> impl Iterator<Item = &[u8]> {
        self.files
            .iter()
            .filter(|(file, _)| {
                file.contains("templates/")
                    && !file.ends_with("NOTES.txt")
                    && !file.contains("/tests/")
            })
            .map(|(_, content)| content.as_slice())
    }

    pub fn chance(&self) -> Chance {
        let of = |template| {
            if CLOCK.is_match(template) {
                Chance::Clock
            } else if RANDOM.is_match(template) {
                Chance::Random
            } else {
                Chance::None
            }
        };
        self.templates().map(of).max().unwrap_or_default()
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.templates().any(|template| String::from_utf8_lossy(template).contains(word))
    }

    /// The API versions that it may ask about. Telling it of these alone keeps its render from
    /// depending on every CRD in the cluster.
    pub fn apis(&self) -> BTreeSet<String> {
        if !self.mentions("APIVersions") {
            return BTreeSet::new();
        }
        self.templates()
            .flat_map(|template| API.captures_iter(template))
            .map(|found| String::from_utf8_lossy(&found[1]).into_owned())
            .collect()
    }
}

/// Whether its name is not known, or the chart is written here and may be published after the merge.
fn may_appear(tree: &Tree, name: &str, version: &Selector) -> bool {
    let is_it = |file: &str| {
        let chart = manifest::parse_value(&tree.text(file).ok()?).ok()?;
        let own = chart.text_at("version").filter(|_| chart["name"] == name)?;
        // A chart that only wraps the published one often has its name and version.
        let is_wrapper = chart.items_at("dependencies").iter().any(|other| other["name"] == name);
        Some(!is_wrapper && version.choose(&[&own]).is_some())
    };
    let mut charts = tree.files("").into_iter().filter(|file| path::name(file) == "Chart.yaml");
    name.contains(manifest::UNKNOWN)
        || name.contains(['$', '{'])
        || charts.any(|file| is_it(file) == Some(true))
}

fn copy_folder(
    job: &mut Job,
    mount: &Mount,
    folder: &str,
    into: &str,
    copy: &mut Workspace,
    depth: usize,
) -> Result<(), Gap> {
    if depth > DEPENDENCY_DEPTH {
        return Err(Gap::Limit(Limit::ChartDepth {
            folder: folder.into(),
            levels: DEPENDENCY_DEPTH,
        }));
    }
    job.note_whole(mount, folder);
    for file in mount.tree.files(folder) {
        let name = path::child(into, path::within(file, folder).unwrap_or(file));
        match mount.tree.resolve(file) {
            Ok(target) if mount.tree.is_folder(&target) => {
                copy_folder(job, mount, &target, &name, copy, depth + 1)?
            }
            Ok(target) if target == file && !name.ends_with(".tgz") => copy
                .add(name, mount.tree.bytes(file).map_err(|error| Gap::unreadable(file, error))?)?,
            _ => {
                let content = job.read(mount, file)?.unwrap_or_default();
                // Unpacked, a vendored chart's templates can be read like the others.
                match name
                    .strip_suffix(".tgz")
                    .filter(|stem| stem.starts_with("charts/"))
                    .zip(unpack(&content).ok())
                {
                    Some((stem, archive)) => add_unpacked(copy, stem, &archive)?,
                    None => copy.add(name, content)?,
                }
            }
        }
    }
    Ok(())
}

/// In the folder that the archive holds, or under its own name if another version has taken that.
fn add_unpacked(copy: &mut Workspace, stem: &str, archive: &Tree) -> Result<(), Gap> {
    let files = archive.files("");
    let is_taken = files.iter().any(|inner| copy.files.contains_key(&format!("charts/{inner}")));
    files.into_iter().try_for_each(|inner| {
        let name =
            match inner.split_once('/').filter(|_| is_taken && path::parent(stem) == "charts") {
                Some((_, file)) => format!("{stem}/{file}"),
                None => format!("charts/{inner}"),
            };
        copy.add(name, archive.bytes(inner).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_in_an_action_is_a_random_function() {
        for call in
            ["{{ uuidv4 }}", "{{ print \"}}\"\n (htpasswd .a .b) }}", "{{- $a := randInt 1 2 }}"]
        {
            assert!(RANDOM.is_match(call.as_bytes()), "{call}");
        }
        assert!(!RANDOM.is_match(b"{{ .Values.a }} file /etc/htpasswd; {{ .Values.b }}"));
    }
}
