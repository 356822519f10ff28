use crate::rules::{Change, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("settings/invalid", include_str!("invalid.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let findings = change.texts.settings_faults().into_iter().map(|fault| {
        let message = format!(
            "Reviews will leave this setting out, since presync cannot read it: {}",
            fault.cause
        );
        let message = if message.ends_with('?') { message } else { message + "." };
        // The cause may count the entries of a list.
        let subject = fault.cause.replace(char::is_numeric, "");
        Finding::error(Outcome::NoEffect, Place::line(fault.file, fault.line), message)
            .about(subject)
    });
    findings.collect()
}
