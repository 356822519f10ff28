use crate::manifest::FieldPath;
use crate::model::SYNC_OPTIONS;
use crate::predict::Ground;
use crate::rules::prediction::Refused;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("apply/too-large", include_str!("too_large.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    change.judge_predictions(|placed, prediction| {
        let mut findings = Vec::new();
        for Refused { refusal, in_every_mode, .. } in
            prediction.refusals(&[Ground::LastAppliedTooLarge, Ground::TooLarge])
        {
            let (consequence, title, problem) =
                (placed.will_fail(in_every_mode), placed.title(), &refusal.problem);
            let severity = if in_every_mode { Severity::Error } else { Severity::Notice };
            let finding = |message| {
                placed.finding(severity, Outcome::SyncFails, refusal.path.clone(), message)
            };
            findings.push(if refusal.ground == Ground::TooLarge {
                finding(format!("{consequence}. {title} {problem}. Split it, or keep the content outside the cluster's API."))
            } else {
                let options = placed.annotation(SYNC_OPTIONS).map_or_else(String::new, |options| format!("{options},")) + "ServerSideApply=true";
                finding(format!(
                    "{consequence}. Client-side apply copies each object into an annotation, but {title} {problem}. \
                     Add the sync option `ServerSideApply=true` to the application or to this object."
                ))
                .fix([Edit::Set(FieldPath::of("metadata.annotations").key(SYNC_OPTIONS), options.into())])
            });
        }
        findings
    })
}
