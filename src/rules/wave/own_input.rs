//! A Flux application that needs, before it applies anything, what only it can bring about.

use std::sync::Arc;

use super::across::{Wait, waits};
use crate::discover::Application;
use crate::manifest::FieldPath;
use crate::model::{Lookup, Reference, Role};
use crate::rules::{Change, Finding, Outcome};

pub fn findings(change: &Change, application: &Arc<Application>) -> Vec<Finding> {
    // A root is applied by hand the first time, and with its old spec from then on.
    let declared = change.after.declaration_of(application).filter(|own| {
        application.is_flux() && own.application.is_flux() && own.application.key != application.key
    });
    let Some(declared) = declared.filter(|_| !change.is_audit()) else { return Vec::new() };
    let is_input = |own: &Reference| {
        own.is_required()
            && own.role != Role::Dependency
            && !own.field.starts_with(&FieldPath::of("spec.healthChecks"))
    };
    let inputs = declared.references().into_iter().filter(is_input);
    inputs.filter_map(|input| comes_too_late(change, application, &input)).collect()
}

fn comes_too_late(
    change: &Change,
    application: &Application,
    input: &Reference,
) -> Option<Finding> {
    let suppliers = Some(change.after.suppliers(input.to)).filter(|all| !all.is_empty())?;
    let lack = change.before.resolve_behind(input.to, |own| own.key == application.key);
    // What was named before without being in git has been made by hand.
    let is_old = || {
        let old = change
            .before
            .application(&application.key)
            .and_then(|old| change.before.declaration_of(old));
        old.is_some_and(|old| old.references().iter().any(|own| own.to == input.to))
    };
    let comes_after = |other: &Application| {
        other.key == application.key || waits(change.after, other, application) == Wait::Yes
    };
    if !matches!(lack, Lookup::Absent)
        || is_old()
        || !suppliers.iter().all(|own| comes_after(own.placed.application))
    {
        return None;
    }
    let supplier = suppliers.first()?.placed.application;
    let source = match supplier.key == application.key {
        true => "only it would create that".to_owned(),
        false => format!("`{}`, which would create that, comes after it", supplier.name),
    };
    let message = format!(
        "`{}` may never be applied: it reads {} before it applies anything, and {source}. Deploy it from the parent, or merge it first.",
        application.name, input.to
    );
    Some(
        input
            .from
            .warning(Outcome::SyncFails, input.field.clone(), message)
            .about(input.to.to_string()),
    )
}
