//! What is deployed after a few files are edited, where discovery would find the same again. Only
//! what reads them is rendered anew.

use std::sync::Arc;

use rayon::prelude::*;

use super::groundwork::Groundwork;
use super::{Application, Context, Deployment, is_bootstrap, is_crd};
use crate::git::{Tree, path};
use crate::manifest::{Resource, ValueExt};
use crate::render::{Input, Render, Rendering, SOURCE_IGNORE};

/// `None` if discovery could come to something else.
pub fn after_edits(context: &Context, tree: &Tree, earlier: &Deployment) -> Option<Deployment> {
    let laid = earlier.groundwork.as_ref()?;
    let files = tree.files_edited_since(&laid.tree)?;
    let are_only_rendered = !files.iter().any(|file| steers_discovery(earlier, file))
        && laid.survey.holds_after(&laid.tree, tree);
    are_only_rendered.then_some(())?;

    let all = &earlier.applications;
    let mut stale = earlier.touched_by(&files);
    stale.retain(|at| !all[*at].render.known().holds_in(tree));
    // These go first: if one declares something else, the recipes of the others are out of date.
    let declares =
        |at: &usize| all[*at].render.known().resources.iter().any(|own| is_bootstrap(own));
    let (parents, others): (Vec<_>, Vec<_>) = stale.into_iter().partition(declares);
    let mut renewed = Vec::new();
    for positions in [parents, others] {
        let again = |at: &usize| (*at, rendered_again(context, tree, &all[*at]));
        let pairs: Vec<_> = positions.par_iter().map(again).collect();
        Rendering::finish_all(pairs.iter().flat_map(|(at, new)| [&all[*at].render, new]));
        let is_alike = |(at, new): &(usize, Rendering)| {
            let old = &all[*at].render;
            has_the_same_shape(old, new)
                && altered(old, new, &files).all(|own| !is_consulted(earlier, own))
        };
        pairs.iter().all(is_alike).then_some(())?;
        renewed.extend(pairs);
    }

    if let Some(archive) = context.archive {
        archive.note(archive.key_of(tree, &laid.survey, &laid.installation), &laid.plans);
    }
    let groundwork = Some(Groundwork { tree: tree.clone(), ..laid.clone() });
    let mut deployment = Deployment { groundwork, ..earlier.clone() };
    for (at, render) in renewed {
        Arc::make_mut(&mut deployment.applications[at]).render = render.settled();
    }
    Some(deployment)
}

/// Whether discovery reads the file itself.
fn steers_discovery(deployment: &Deployment, file: &str) -> bool {
    let survey = &deployment.survey;
    let declares =
        |chart| survey.files_in(chart).any(|(_, facts)| facts.declares || facts.declares_in_values);
    // It may belong to a root that was tried and passed over.
    let is_unread = || {
        (!survey.is_example(file) || survey.is_included(file))
            && deployment.readers_of(file).is_empty()
    };
    survey.facts(file).is_some_and(|facts| facts.crds || facts.configures_argo || is_unread())
        || path::name(file) == SOURCE_IGNORE
        || deployment.consulted.contains(file)
        || survey.chart_above(file).is_some_and(declares)
}

/// In a cluster that serves what it did.
fn rendered_again(context: &Context, tree: &Tree, old: &Application) -> Rendering {
    context.rendering(tree, &old.recipe, &|api| old.render.known().was_served(api))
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

/// Also those that may only have moved within their file, since a recipe can name a line.
fn altered<'a>(
    old: &'a Render,
    new: &'a Render,
    files: &'a [&str],
) -> impl Iterator<Item = &'a Arc<Resource>> {
    let is_altered = |(old, new): &(&Arc<Resource>, &Arc<Resource>)| {
        (old.digest, &old.origin) != (new.digest, &new.origin)
            || old.origin.file.as_deref().is_some_and(|file| files.binary_search(&file).is_ok())
    };
    old.resources.iter().zip(&new.resources).filter(is_altered).flat_map(|(old, new)| [old, new])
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
