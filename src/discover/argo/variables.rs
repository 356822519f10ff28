//! Argo CD's build environment, which it fills into some options of a source.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::manifest::{UNKNOWN, Value, ValueExt};
use crate::patterns::fixed;

/// As Go's `os.Expand` finds them: a digit or a shell's special sign is a name of its own.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|[A-Za-z_][A-Za-z0-9_]*)|\{)"));

pub struct Variables<'a> {
    pub application: &'a Value,
    pub source: &'a Value,
    /// Whoever applies the Application, or a plugin, may fill in variables of their own.
    pub may_be_filled_in: bool,
}

impl Variables<'_> {
    /// `$$` gives a `$`, and a name that Argo CD lacks gives nothing.
    pub fn expand(&self, text: &str) -> String {
        if text.contains(UNKNOWN) && text.contains('$') {
            return UNKNOWN.into();
        }
        let value = |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            self.value(name).unwrap_or_else(|| self.otherwise(name).into())
        };
        VARIABLE.replace_all(text, value).into()
    }

    /// The same for a path, whose `$name/` stands for another source.
    pub fn expand_path(&self, path: &str) -> String {
        let is_ref = |name: &str| !name.contains(['{', '$']) && !name.starts_with("ARGOCD_");
        match path.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            Some((name, file)) if is_ref(name) => format!("${name}/{}", self.expand(file)),
            _ => self.expand(path),
        }
    }

    pub fn expand_values(&self, map: &Value) -> Value {
        let expanded = |(key, value): (&str, &Value)| {
            (key.to_owned(), value.as_str().map_or(value.clone(), |text| self.expand(text).into()))
        };
        map.entries_at("").into_iter().map(expanded).collect()
    }

    fn value(&self, name: &str) -> Option<String> {
        let given = match name {
            "$" => Some("$".into()),
            "ARGOCD_APP_NAME" => self.application.text_at("metadata.name"),
            "ARGOCD_APP_NAMESPACE" => self.application.text_at("spec.destination.namespace"),
            "ARGOCD_APP_PROJECT_NAME" => self.application.text_at("spec.project"),
            "ARGOCD_APP_SOURCE_PATH" => self.source.text_at("path"),
            "ARGOCD_APP_SOURCE_REPO_URL" => self.source.text_at("repoURL"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.source.text_at("targetRevision"),
            "ARGOCD_APP_REVISION"
            | "ARGOCD_APP_REVISION_SHORT"
            | "ARGOCD_APP_REVISION_SHORT_8"
            | "KUBE_VERSION"
            | "KUBE_API_VERSIONS" => None,
            _ => return None,
        };
        Some(given.unwrap_or(UNKNOWN.into()))
    }

    fn otherwise(&self, name: &str) -> &'static str {
        if self.may_be_filled_in && !name.starts_with("ARGOCD_APP_") { UNKNOWN } else { "" }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_expand_as_in_go() {
        let application = json!({"metadata": {"name": "web"}});
        let own =
            Variables { application: &application, source: &json!({}), may_be_filled_in: false };
        for (text, expanded) in [
            ("${ARGOCD_APP_NAME}-1 $ARGOCD_APP_NAME-2", "web-1 web-2"),
            ("$ARGOCD_APP_NAME_2.", "."),
            ("$$HOME costs 5$", "$HOME costs 5$"),
            ("$2a$10$x/y $(POD)", "a0/y $(POD)"),
            ("a${}b${c", "abc"),
            ("$ARGOCD_APP_REVISION", UNKNOWN),
        ] {
            assert_eq!(own.expand(text), expanded, "{text}");
        }
        assert_eq!(own.expand_path("$values/$ARGOCD_APP_NAME.yaml"), "$values/web.yaml");
        let by_hand = Variables { may_be_filled_in: true, ..own };
        assert_eq!(by_hand.expand("${REGION}$ARGOCD_APP_COMMIT"), UNKNOWN);
    }
}
