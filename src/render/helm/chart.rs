//! The files of a chart with its dependencies, and what its templates ask of their surroundings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::git::{Tree, decode, path};
use crate::manifest::{self, Value, ValueExt};
use crate::render::directory::syntax_fault;
use crate::render::job::{Job, Mount};
use crate::render::remote::unpack;
use crate::render::workspace::{Call, Workspace};
use crate::render::{Gap, Limit, Stop};

const DEPENDENCY_DEPTH: usize = 8;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid pattern")
}
static RANDOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)\b(rand[A-Z]\w+|uuidv4|gen(CA|PrivateKey|SelfSignedCert|SignedCert)\w*|htpasswd|bcrypt|encryptAES|shuffle)\b",
    )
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

/// By path inside the chart.
#[derive(Default)]
pub struct ChartFiles(BTreeMap<String, Vec<u8>>);

impl ChartFiles {
    pub fn published(
        job: &mut Job,
        repository: &str,
        name: &str,
        version: &str,
    ) -> Result<Self, Stop> {
        let remote = &job.trees.remote;
        let found = remote.chart(repository, name, version);
        job.render.volatile |= remote.is_online()
            && (found.is_err() || semver::Version::parse(version.trim_start_matches('v')).is_err());
        Ok(Self::of_archive(&found?))
    }

    fn of_archive(archive: &Tree) -> Self {
        let files = archive.files("").into_iter().filter_map(|file| {
            Some((file.split_once('/')?.1.to_owned(), archive.bytes(file).ok()?))
        });
        Self(files.collect())
    }

    pub fn from_folder(job: &mut Job, mount: &Mount, folder: &str) -> Result<Self, Stop> {
        Self::from_folder_at_depth(job, mount, folder, 0)
    }

    fn from_folder_at_depth(
        job: &mut Job,
        mount: &Mount,
        folder: &str,
        depth: usize,
    ) -> Result<Self, Stop> {
        let mut copy = Workspace::default();
        copy_folder(job, mount, folder, "", &mut copy, depth)?;
        let mut chart = Self(copy.files);
        for name in ["Chart.yaml", "values.yaml"] {
            manifest::parse(&chart.text(name))
                .map_err(|error| syntax_fault(mount, &path::child(folder, name), &error))?;
        }
        for list in ["Chart.yaml", "requirements.yaml"] {
            chart.add_dependencies(job, mount, folder, list, depth)?;
        }
        Ok(chart)
    }

    /// With those of its dependencies, under `charts/`.
    pub fn into_files(self) -> BTreeMap<String, Vec<u8>> {
        self.0
    }

    pub fn has(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    fn text(&self, file: &str) -> String {
        self.0.get(file).map(decode).unwrap_or_default()
    }

    /// Does what `helm dependency build` would. A dependency that is out of reach is struck off the list.
    fn add_dependencies(
        &mut self,
        job: &mut Job,
        mount: &Mount,
        folder: &str,
        list: &str,
        depth: usize,
    ) -> Result<(), Stop> {
        let mut listed = manifest::parse_value(&self.text(list)).unwrap_or_default();
        let locked =
            manifest::parse_value(&self.text(&list.replace(".yaml", ".lock"))).unwrap_or_default();
        let mut kept: Vec<Value> = Vec::new();
        for dependency in listed.items_at("dependencies") {
            let name = dependency.str_at("name").unwrap_or_default();
            let is_vendored = self.0.keys().any(|file| {
                file.strip_prefix("charts/")
                    .and_then(|file| file.strip_prefix(name))
                    .is_some_and(|rest| rest.starts_with('/') || rest.ends_with(".tgz"))
            });
            let repository = dependency.str_at("repository").unwrap_or_default();
            let pinned = locked
                .items_at("dependencies")
                .iter()
                .find(|lock| lock["name"] == name)
                .unwrap_or(dependency);
            let found = match repository
                .strip_prefix("file://")
                .and_then(|relative| path::join(folder, relative))
            {
                _ if is_vendored
                    || repository.is_empty()
                    || name.contains('/')
                    || name.starts_with('.') =>
                {
                    Ok(Self::default())
                }
                Some(beside) => Self::from_folder_at_depth(job, mount, &beside, depth + 1),
                None => Self::published(
                    job,
                    repository,
                    name,
                    &pinned.text_at("version").unwrap_or_default(),
                ),
            };
            match found {
                Ok(files) => {
                    self.0.extend(
                        files
                            .0
                            .into_iter()
                            .map(|(file, content)| (format!("charts/{name}/{file}"), content)),
                    );
                    kept.push(dependency.clone());
                }
                Err(Stop::Gap(gap)) => job.render.gaps.push(gap),
                Err(Stop::Failure(failure)) if failure.at.is_none() => {
                    return Err(mount.fault(&path::child(folder, list), 0, failure.cause));
                }
                Err(failure) => return Err(failure),
            }
        }
        if kept.len() < listed.items_at("dependencies").len() {
            listed["dependencies"] = kept.into();
            self.0.insert(list.into(), listed.to_string().into());
        }
        Ok(())
    }

    pub fn write_to(&self, workspace: &mut Workspace, folder: &str) -> Result<(), Gap> {
        self.0.iter().try_for_each(|(file, content)| {
            workspace.add(format!("{folder}/{file}"), content.clone())
        })
    }

    fn templates(&self) -> impl Iterator<Item = &[u8]> {
        self.0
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
                    Some((_, archive)) => archive.files("").into_iter().try_for_each(|inner| {
                        copy.add(
                            format!("charts/{inner}"),
                            archive.bytes(inner).unwrap_or_default(),
                        )
                    })?,
                    None => copy.add(name, content)?,
                }
            }
        }
    }
    Ok(())
}
