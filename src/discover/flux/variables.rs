//! The variables of a Kustomization's `postBuild`.

use super::Reading;
use crate::manifest::{Resource, UNKNOWN, Value, ValueExt, scalar_text};
use crate::render::{Stop, Variables};

/// Those that the declaration itself gives.
pub fn inline(spec: &Value) -> Variables {
    let given = spec.entries_at("postBuild.substitute").into_iter();
    let defined = given.map(|(name, value)| (name.into(), as_substituted(value)));
    Variables { defined: defined.collect(), ..Variables::default() }
}

fn as_substituted(value: &Value) -> String {
    scalar_text(value).unwrap_or_default().replace('\n', "")
}

fn entries(source: &Resource) -> Vec<(&str, &Value)> {
    [source.body().entries_at("data"), source.body().entries_at("stringData")].concat()
}

impl Reading<'_> {
    /// `None` if Flux substitutes nothing. A later source wins, and the declaration over all.
    pub fn variables(&self) -> Option<Variables> {
        let mut all = Variables::default();
        for reference in self.spec.items_at("postBuild.substituteFrom") {
            let Some(source) = self.find(reference) else {
                (all.open, all.overridable) = (true, all.defined.keys().cloned().collect());
                continue;
            };
            for (name, value) in entries(source) {
                // A Secret's values would otherwise show in the objects that they are put into.
                let is_secret = source.id.kind == "Secret";
                all.overridable.remove(name);
                all.defined.insert(
                    name.into(),
                    if is_secret { UNKNOWN.into() } else { as_substituted(value) },
                );
            }
        }
        let own = inline(self.spec).defined;
        all.overridable.retain(|name| !own.contains_key(name));
        all.defined.extend(own);
        let is_asked = self.spec.at("postBuild.substituteStrategy") == "Always";
        (all.open || !all.defined.is_empty() || is_asked).then_some(all)
    }

    /// Flux checks the name of every variable, used or not.
    pub fn misnamed_variable(&self) -> Option<Stop> {
        let references = self.spec.items_at("postBuild.substituteFrom").iter();
        let listed = references.filter_map(|own| self.find(own)).flat_map(|source| {
            entries(source).into_iter().map(move |(name, _)| (name, source.origin.file.as_deref()))
        });
        let own =
            self.spec.entries_at("postBuild.substitute").into_iter().map(|(name, _)| (name, None));
        let is_valid = |name: &str| {
            !name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        let is_open = |name: &str| name.contains(UNKNOWN) || name.contains("${");
        let (name, file) = own.chain(listed).find(|(name, _)| !is_valid(name) && !is_open(name))?;
        let cause = format!(
            "`postBuild` gets a variable `{name}`, and Flux refuses any name that is not made of letters, digits and `_`, or starts with a digit"
        );
        Some(match file {
            Some(file) => Stop::at(file, self.line_of_key(file, name), cause),
            None => Stop::declared(name, cause),
        })
    }

    /// 0 if the file does not show it.
    pub fn line_of_key(&self, file: &str, key: &str) -> usize {
        let text = self.scene.tree.text(file).unwrap_or_default();
        let is_key = |line: &str| {
            let rest = line.trim_start_matches([' ', '-', '"', '\'']).strip_prefix(key);
            rest.is_some_and(|rest| rest.starts_with([':', '=', '"', '\'']))
        };
        text.lines().position(is_key).map_or(0, |index| index + 1)
    }
}
