//! Answers what rules ask: trial renders, and questions to registries.

use super::session::Session;
use crate::model::are_alike;
use crate::rules::{Effect, Finding, Probe, Trial};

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
