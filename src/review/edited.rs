//! What is deployed after a few files are edited. Only what reads them is rendered again.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::session::Session;
use crate::discover::{Application, Deployment, Survey, is_bootstrap, is_crd};
use crate::git::{Entry, Tree};
use crate::manifest::{Resource, ValueExt};
use crate::model::Snapshot;
use crate::render::{Input, Render};

/// `texts` are of files that `earlier` has.
pub fn snapshot(session: &Session, earlier: &Snapshot, texts: &[(&str, &str)]) -> Result<Snapshot> {
    let written = |tree: &Tree| {
        let entries = texts.iter().map(|&(file, text)| (file.into(), Entry::Content(text.into())));
        tree.with_entries(entries.collect())
    };
    let (tree, old) = (written(&earlier.tree), &earlier.deployment);
    let survey = session.survey_of(&written(&Tree::of_files(Vec::new())));
    let is_only_rendered = texts.iter().all(|(file, _)| !steers_discovery(old, &survey, file));
    match is_only_rendered.then(|| rendered_again(session, &tree, old)).flatten() {
        Some(deployment) => Ok(Snapshot::new(tree, deployment, earlier.schemas.clone())),
        None => session.snapshot(&tree, Some(old)),
    }
}

/// Whether discovery reads the file itself. `edited` tells what the file is now.
fn steers_discovery(deployment: &Deployment, edited: &Survey, file: &str) -> bool {
    let survey = &deployment.survey;
    let declares = |chart| survey.files_in(chart).any(|(_, facts)| facts.declares);
    let is_telling = survey.facts(file).is_some_and(|facts| {
        // What no application reads may belong to a root that was tried and passed over.
        facts.crds || facts.configures_argo || deployment.readers_of(file).is_empty()
    });
    is_telling
        || survey.facts(file) != edited.facts(file)
        || deployment.consulted.contains(file)
        || survey.chart_above(file).is_some_and(declares)
}

/// `None` if discovery could come to something else from the new renders.
fn rendered_again(session: &Session, tree: &Tree, old: &Deployment) -> Option<Deployment> {
    let mut deployment = old.clone();
    let stale =
        deployment.applications.par_iter_mut().filter(|own| !own.render.known().holds_in(tree));
    stale.try_for_each(|application| {
        let render = session.render_again(tree, application);
        let (was, is) = (&application.render, &render);
        let is_alike =
            has_the_same_shape(was, is) && differing(was, is).all(|own| !is_consulted(old, own));
        is_alike.then(|| {
            *application =
                Arc::new(Application { render: render.into(), ..(**application).clone() })
        })
    })?;
    Some(deployment)
}

/// The same kinds from the same files, seen as far. Argo CD's exclusions go by kind.
fn has_the_same_shape(old: &Render, new: &Render) -> bool {
    fn place(input: &Input) -> (&str, bool, bool) {
        (&input.path, input.whole, input.id.is_some())
    }
    let is_of_one_kind =
        |(old, new): (&Arc<Resource>, &Arc<Resource>)| new.is(&old.id.group, &old.id.kind);
    (&old.gaps, &old.failure, &old.capabilities) == (&new.gaps, &new.failure, &new.capabilities)
        && old.inputs.iter().map(place).eq(new.inputs.iter().map(place))
        && old.resources.len() == new.resources.len()
        && old.resources.iter().zip(&new.resources).all(is_of_one_kind)
}

fn differing<'a>(old: &'a Render, new: &'a Render) -> impl Iterator<Item = &'a Arc<Resource>> {
    let pairs = old.resources.iter().zip(&new.resources);
    pairs.filter(|(old, new)| old.digest != new.digest).flat_map(|(old, new)| [old, new])
}

/// Declarations, CRDs, Flux's sources, Argo CD's settings, and the data that Flux is told to read.
fn is_consulted(deployment: &Deployment, resource: &Resource) -> bool {
    let name = resource.id.name.as_str();
    let is_named = || {
        let mut of_flux = deployment.applications.iter().filter(|own| own.is_flux());
        name.starts_with("argocd-cm")
            || of_flux.any(|own| own.manifest().has_text(&|text| text == name))
    };
    is_bootstrap(resource)
        || is_crd(resource)
        || resource.id.group.contains("fluxcd.")
        || (resource.is("", "ConfigMap") || resource.is("", "Secret")) && is_named()
}
