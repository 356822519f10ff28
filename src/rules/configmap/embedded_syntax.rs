use super::embedded;
use crate::manifest::{FieldPath, ValueExt};
use crate::model::Placed;
use crate::rules::{Change, Finding, Outcome, Rule};

pub const RULE: Rule =
    Rule::new("configmap/embedded-syntax", include_str!("embedded_syntax.md"), check);

const TEMPLATE_ACTIONS: [&str; 4] = ["{{", "{%", "<%", "[[ "];
/// The programs that read files of these names allow comments in them.
const WITH_COMMENTS: [&str; 6] =
    ["appsettings", "tsconfig", "devcontainer", "settings.json", "hujson", "json5"];

fn check(change: &Change) -> Vec<Finding> {
    change
        .resources()
        .filter(|placed| placed.is("", "ConfigMap"))
        .flat_map(|placed| broken_files(change, placed))
        .collect()
}

fn broken_files(change: &Change, placed: Placed) -> Vec<Finding> {
    let broken = |(name, text): (&str, &crate::manifest::Value)| {
        let text = text.as_str()?;
        let fault = embedded::parse(name, text)?.err()?;
        let line = text.lines().nth(fault.line.saturating_sub(1)).unwrap_or_default();
        let is_allowed_comment = WITH_COMMENTS.iter().any(|known| name.contains(known))
            && (line.contains("//") || line.contains("/*"));
        // A file that parsed with as many actions holds them in its strings, and is no template itself.
        let earlier = change.earlier(placed).and_then(|old| old.body()["data"][name].as_str());
        let sound =
            earlier.filter(|old| embedded::parse(name, old).is_some_and(|parsed| parsed.is_ok()));
        if is_allowed_comment || actions_in(text) > sound.map_or(0, actions_in) {
            return None;
        }
        let message = format!(
            "Whatever reads `{name}` from {} will fail to load it: it is not valid {}, and the API server does not check that. Line {} of it: {}.",
            placed.title(),
            fault.format,
            fault.line,
            fault.cause
        );
        Some(
            placed
                .warning(Outcome::Runtime, FieldPath::of("data").key(name), message)
                .on_line_of_value(fault.line.min(text.lines().count())),
        )
    };
    placed.body().entries_at("data").into_iter().filter_map(broken).collect()
}

fn actions_in(text: &str) -> usize {
    TEMPLATE_ACTIONS.iter().map(|action| text.matches(action).count()).sum()
}
