//! The entries of other repositories. From them the walk goes on as from this one's own, and
//! their applications read this repository wherever they name it.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::scene::Companion;
use super::walk::{Walk, rendered};
use super::{Application, Controller, DEFAULT_CLUSTER, Scene};
use crate::git::path;
use crate::render::{Chart, Directory, Gap, Location, Recipe, Rendering, Source, Values};

/// An entry of the companion, as the repository under review reads it.
pub fn lent(companion: &Companion, entry: &Application) -> Application {
    let mut sources = entry.recipe.sources.clone();
    sources.iter_mut().for_each(|source| relocate(source, companion));
    let key = format!("{} {}", companion.name, entry.key);
    Application {
        name: format!("{}:{}", companion.name, entry.name),
        root: key.clone(),
        key,
        recipe: Arc::new(Recipe { sources, artifact: None, ..Recipe::clone(&entry.recipe) }),
        render: Rendering::default(),
        ..entry.clone()
    }
}

/// Stands for all the entries of one that cannot be read.
pub fn unread(name: &str, why: Gap) -> Application {
    let recipe = Recipe::of(Source::stopped(Gap::Companion(why.into())));
    let entry = Application::new(name.into(), name, Controller::Unknown, DEFAULT_CLUSTER, recipe);
    Application { is_entry_file: true, ..entry }
}

fn relocate(source: &mut Source, companion: &Companion) {
    let moved = |at: &mut Location| {
        if let Location::Here(path) = at {
            *at = companion.locate(path.clone());
        }
    };
    match source {
        Source::File(file) => {
            let folder = Directory::new(companion.locate(path::parent(file).into()));
            let include = Some(globset::escape(path::name(file)));
            *source = Source::Directory(Directory { include, ..folder });
        }
        Source::Directory(directory) => moved(&mut directory.at),
        Source::Kustomize(kustomize) => moved(&mut kustomize.at),
        Source::Helm(helm) => {
            if let Chart::Folder(at) = &mut helm.chart {
                moved(at);
            }
            for values in &mut helm.values {
                if let Values::File { at, .. } = values {
                    moved(at);
                }
            }
        }
        Source::Objects { .. } | Source::Stopped { .. } => {}
    }
}

/// Less those of these keys.
pub fn follow(scene: &Scene, walk: &mut Walk, deployed: &BTreeSet<String>) -> Result<()> {
    for (position, companion) in scene.context.companions.iter().enumerate() {
        let own = |entry: &Application| Application { companion: Some(position), ..entry.clone() };
        let free = companion.entries.iter().filter(|entry| !deployed.contains(&entry.key));
        walk.follow(scene, rendered(scene, free.map(own).collect()))?;
    }
    Ok(())
}

/// Parents come before their children.
pub fn mark_foreign(applications: &mut [Application]) {
    let mut ours = HashSet::new();
    for application in applications.iter_mut().filter(|own| own.companion.is_some()) {
        application.is_foreign = application.render.known().inputs.is_empty()
            && application.recipe.folders().is_empty()
            && application.declaration.as_ref().is_none_or(|own| !ours.contains(&own.parent));
        ours.extend((!application.is_foreign).then(|| application.key.clone()));
    }
}
