//! Reads each companion as far as is needed to know where its declarations start.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::Request;
use super::elsewhere::{self, Opened};
use super::request::Elsewhere;
use crate::discover::{self, Companion, Context, GitSource, Live, Survey, Surveyor};
use crate::git::{Address, Repository, Tree};
use crate::render::{Cache, Gap, Home, Memory, Reached, Remote, RemotePolicy, Renderer, Trees};
use crate::rules;
use crate::settings::{self, Settings};

#[derive(Default)]
pub struct Companions {
    pub all: Vec<Companion>,
    /// Those that can be read.
    pub reached: Vec<(Home, Reached)>,
}

/// The repository under review.
pub struct Own<'a> {
    pub request: &'a Request,
    pub repository: &'a Repository,
    pub url: Option<&'a str>,
    pub survey: &'a Survey,
}

impl Companions {
    /// Adds to `settings` what theirs say of the clusters.
    pub fn open(own: &Own, settings: &mut Settings, remote: &Remote) -> Result<Self> {
        let mut companions = Self::default();
        let mut taken = Vec::from_iter(own.url.map(Address::new));
        for given in &own.request.companions {
            let opened = elsewhere::open(given, own.url, remote)?;
            companions.add(own, opened, &mut taken, settings)?;
        }
        for named in settings.companions.clone() {
            if named.url(own.url).is_none_or(|url| !taken.contains(&Address::new(&url))) {
                companions.add(own, open_named(own, named, remote)?, &mut taken, settings)?;
            }
        }
        Ok(companions)
    }

    /// The sources by which the repository under review is recognised.
    pub fn sources_for<'a>(&'a self, own: &Own<'a>) -> impl Iterator<Item = &'a GitSource> {
        let address = own.url.map(Address::new);
        let theirs = self.all.iter().flat_map(|companion| companion.survey.sources());
        let is_theirs = |url: &str| self.all.iter().any(|companion| companion.home.is_at(url));
        (own.survey.sources().filter(move |source| !is_theirs(&source.url)))
            .chain(theirs.filter(move |source| Some(Address::new(&source.url)) == address))
    }

    fn add(
        &mut self,
        own: &Own,
        Opened { name, url, found }: Opened,
        taken: &mut Vec<Address>,
        settings: &mut Settings,
    ) -> Result<()> {
        if url.as_deref().is_some_and(|url| taken.contains(&Address::new(url))) {
            return Ok(());
        }
        let companion = match found {
            Ok((reached, tree)) => {
                let (its_settings, _) = Settings::load(&tree, &rules::ids());
                settings.learn_from(&its_settings);
                let companion = read(own, name, url.as_deref(), &reached, tree, &its_settings)?;
                self.reached.push((companion.home.clone(), reached));
                companion
            }
            Err(why) => unread(name, url.as_deref(), why),
        };
        taken.extend(companion.home.addresses.iter().cloned());
        self.all.push(companion);
        Ok(())
    }
}

fn open_named(own: &Own, named: settings::Companion, remote: &Remote) -> Result<Opened> {
    let beside = || elsewhere::open_beside(own.repository, &named, own.url);
    match own.request.has_neighbours.then(beside).flatten() {
        Some(opened) => Ok(opened),
        None => elsewhere::open(&Elsewhere::Remote(named), own.url, remote),
    }
}

fn unread(name: String, url: Option<&str>, why: Gap) -> Companion {
    Companion {
        entries: vec![discover::unread_companion(&name, why)],
        name,
        home: Home { addresses: Vec::from_iter(url.map(Address::new)), branches: Vec::new() },
        tree: Tree::of_files(Vec::new()),
        survey: Arc::default(),
    }
}

fn read(
    own: &Own,
    name: String,
    url: Option<&str>,
    reached: &Reached,
    tree: Tree,
    settings: &Settings,
) -> Result<Companion> {
    let cache = Cache::new(&own.request.cache);
    let mut surveyor = Surveyor::new(&cache, &format!("companion {name}"));
    let survey = surveyor.survey(&tree, settings, true);
    surveyor.save();
    let repository = match reached {
        Reached::Locally(repository, _) => Some(repository.clone()),
        Reached::At(_) => None,
    };
    // Only one without an address is recognised by its folders.
    let (address, own_address) = (url.map(Address::new), own.url.map(Address::new));
    let may_name_it = |source: &&GitSource| {
        let named = Some(Address::new(&source.url));
        named == address || address.is_none() && named != own_address
    };
    let sources = survey.sources().chain(own.survey.sources()).filter(may_name_it);
    let branch = repository.as_ref().and_then(Repository::default_branch_name);
    let mut home = discover::home(&tree, sources, url, branch.as_deref(), branch.as_deref());
    if home.addresses.is_empty() {
        home.addresses.push(Address::new(&format!("companion.invalid/{name}")));
    }
    let companion = Companion { name, home, tree, survey, entries: Vec::new() };

    // Its entries do not depend on what is remote, which the review's own walk will fetch.
    let offline = RemotePolicy { offline: true, ..RemotePolicy::default() };
    let entries_with = |recall| {
        let remote = Remote::new(offline.clone(), &Cache::new(&own.request.cache.join("nothing")));
        let trees = Trees::new(companion.home.clone(), repository.clone(), Vec::new(), remote);
        let memory = Memory::open(&cache, &format!("{:?}", companion.home), recall);
        let renderer = Arc::new(Renderer::new(trees, &cache, memory));
        let (live, served) = (&Live::default(), &|_: &str| false);
        let context = Context {
            renderer: &renderer,
            on_demand: recall,
            settings,
            live,
            companions: &[],
            served,
            changed: &[],
            archive: None,
            on_rendered: &|_| {},
        };
        (discover::entries_of(&context, &companion), renderer)
    };
    let (entries, renderer) = match entries_with(true) {
        (_, renderer) if renderer.is_unsound() => entries_with(false),
        sound => sound,
    };
    renderer.save();
    let entries = entries.with_context(|| format!("in the companion `{}`", companion.name))?;
    Ok(Companion { entries, ..companion })
}
