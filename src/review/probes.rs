//! Answers what rules ask: trial renders, and questions to registries.

use std::sync::Arc;

use rayon::prelude::*;

use super::session::Session;
use crate::discover::Application;
use crate::model::{ChartKeys, Release, Variation, are_alike};
use crate::render::{Recipe, Source};
use crate::rules::{Effect, Finding, Probe, Rendered, Trial};

pub fn settle(session: &Session, mut probe: Probe) -> Vec<Finding> {
    loop {
        match probe {
            Probe::Done(findings) => return findings,
            Probe::Pending(trial, judge) => probe = judge(effect_of(session, &trial)),
            Probe::Asking { image, position, judge } => {
                match session.renderer.trees.remote.has_image(&image, position) {
                    Some(answer) => probe = judge(answer),
                    None => return Vec::new(),
                }
            }
            Probe::Reading(releases, judge) => {
                probe = judge(releases.par_iter().map(|own| keys_of(session, own)).collect())
            }
            Probe::Varying(variations, judge) => {
                probe =
                    judge(variations.into_par_iter().map(|own| render_of(session, own)).collect())
            }
        }
    }
}

fn effect_of(session: &Session, trial: &Trial) -> Effect {
    let tree = trial.snapshot.tree.with_file(&trial.file, trial.text.as_bytes());
    for application in &trial.applications {
        let render = session.render_again(&tree, application);
        if !render.is_complete() {
            return Effect::Differs(Vec::new());
        }
        if !are_alike(&render.resources, application.resources()) {
            return Effect::Differs(render.resources.clone());
        }
    }
    Effect::None
}

pub fn keys_of(session: &Session, release: &Release) -> Option<Arc<ChartKeys>> {
    let (renderer, tree) = (&session.renderer, &release.snapshot.tree);
    let served =
        release.application.recipe.artifact.as_ref().map(|own| renderer.served_by(tree, own));
    renderer
        .keys_of(served.as_ref().unwrap_or(tree), &release.helm.chart, &release.values)
        .map(Arc::new)
}

fn render_of(session: &Session, Variation { snapshot, application, helm }: Variation) -> Rendered {
    let recipe =
        Recipe { sources: vec![Source::Helm(helm.into())], ..(*application.recipe).clone() };
    let varied = Application { recipe: recipe.into(), ..application.clone() };
    let render = session.render_again(&snapshot.tree, &varied);
    render.is_complete().then(|| render.resources.clone())
}
