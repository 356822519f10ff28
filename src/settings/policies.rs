//! The ValidatingAdmissionPolicy files that `policies` names.

use std::sync::Arc;

use super::{Invalid, Settings};
use crate::git::{Tree, path};
use crate::manifest::{self, FieldPath, Origin, Resource, ValueExt};

impl Settings {
    /// The objects of the files that are sound, and why the others are not. `is_readable` judges a CEL expression.
    pub fn read_policies(
        &self,
        tree: &Tree,
        is_readable: fn(&str) -> bool,
    ) -> (Vec<Arc<Resource>>, Vec<Invalid>) {
        let (mut objects, mut faults) = (Vec::new(), Vec::new());
        for written in &self.policies {
            let files = match path::join("", written) {
                Some(place) if tree.is_folder(&place) => tree
                    .files(&place)
                    .into_iter()
                    .filter(|file| path::is_manifest(file))
                    .map(String::from)
                    .collect(),
                place => vec![place.unwrap_or(written.clone())],
            };
            let (mut own, mut causes) = (Vec::new(), Vec::new());
            for file in files {
                match read(tree, &file, is_readable) {
                    Ok(found) => own.extend(found),
                    Err(cause) => causes.push(format!("the policy file `{file}` {cause}")),
                }
            }
            if causes.is_empty() && !own.iter().any(|object| is_policy(object)) {
                causes.push(format!("`{written}` holds no ValidatingAdmissionPolicy"));
            }
            objects.extend(own);
            faults.extend(causes.into_iter().map(|cause| fault_at(tree, written, cause)));
        }
        (objects, faults)
    }

    /// Whether `policies` names the file, or a folder above it.
    pub fn is_policy_file(&self, file: &str) -> bool {
        let mut places = self.policies.iter().filter_map(|written| path::join("", written));
        places.any(|place| file == place || path::within(file, &place).is_some())
    }
}

fn is_policy(object: &Resource) -> bool {
    object.is("admissionregistration.k8s.io", "ValidatingAdmissionPolicy")
}

fn read(
    tree: &Tree,
    file: &str,
    is_readable: fn(&str) -> bool,
) -> Result<Vec<Arc<Resource>>, String> {
    let text = tree.text(file).map_err(|error| error.to_string())?;
    let mut objects = Vec::new();
    for document in manifest::parse(&text).map_err(|error| format!("does not parse at {error}"))? {
        let Some(object) = Resource::new(document.to_value(), Origin::default()) else { continue };
        if let Some((field, flaw)) = flaw_of(&object, is_readable) {
            return Err(format!("{flaw} at line {}", document.span_of(&field).line));
        }
        objects.push(Arc::new(object));
    }
    Ok(objects)
}

/// What would have the policy pass everything in silence.
fn flaw_of(object: &Resource, is_readable: fn(&str) -> bool) -> Option<(FieldPath, String)> {
    let body = is_policy(object).then(|| object.body())?;
    for list in ["spec.matchConstraints.resourceRules", "spec.validations"] {
        if body.items_at(list).is_empty() {
            return Some((FieldPath::of(list), format!("lacks `{list}`")));
        }
    }
    for (index, rule) in body.items_at("spec.matchConstraints.resourceRules").iter().enumerate() {
        let keys = ["apiGroups", "apiVersions", "operations", "resources"];
        if let Some(key) = keys.iter().find(|key| rule.items_at(key).is_empty()) {
            let field = FieldPath::of("spec.matchConstraints.resourceRules").index(index);
            return Some((field, format!("lacks the list `{key}` in the rule")));
        }
    }
    ["spec.matchConditions", "spec.variables", "spec.validations"].iter().find_map(|list| {
        let index = body
            .items_at(list)
            .iter()
            .position(|own| !own.str_at("expression").is_some_and(is_readable))?;
        Some((
            FieldPath::of(list).index(index).key("expression"),
            "has an expression that does not parse".into(),
        ))
    })
}

/// On the line of the settings that names the path.
fn fault_at(tree: &Tree, written: &str, cause: String) -> Invalid {
    let file = super::FILES.into_iter().find(|file| tree.exists(file)).unwrap_or(super::FILES[0]);
    let documents = manifest::parse(&tree.text(file).unwrap_or_default()).unwrap_or_default();
    let listed = documents.first().and_then(|settings| settings.child("policies"));
    let entry =
        listed.and_then(|list| list.items().iter().find(|item| item.as_str() == Some(written)));
    Invalid { file, line: entry.map_or(1, |entry| entry.span.line), cause }
}
