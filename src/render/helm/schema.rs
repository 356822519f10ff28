//! A chart's values.schema.json, which helm holds the values to.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::git::decode;
use crate::manifest::{self, FieldPath, Step, Value, ValueExt};
use crate::patterns::fixed;

/// A chart's name, a fault as Helm 4 words it, or one as Helm 3 does.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?m)^([\w.-]+):$",
        r"|^\s*- at '([^']*)': (?:additional propert\w+ '([^']+)')?",
        r"|^- ([\w.()-]+): (?:Additional property (\S+))?",
    ))
});

/// Whether it refers to a schema on the web, which helm cannot fetch from the sandbox.
pub fn needs_the_web(content: &[u8]) -> bool {
    let schema = manifest::parse_value(&decode(content)).unwrap_or_default();
    let (mut held, mut wanted) = (Vec::new(), Vec::new());
    let mut waiting = vec![(&schema, None::<Url>)];
    while let Some((part, outer)) = waiting.pop() {
        let address = |base: &Option<Url>, key| {
            let mut url = Url::options().base_url(base.as_ref()).parse(part.str_at(key)?).ok()?;
            url.set_fragment(None);
            Some(url)
        };
        let id = address(&outer, "$id");
        held.extend(id.clone());
        let base = id.or(outer);
        wanted.extend(address(&base, "$ref").filter(|url| url.scheme().starts_with("http")));
        let entries = part.as_object().into_iter().flat_map(|map| map.values());
        let parts = entries.chain(part.as_array().into_iter().flatten());
        waiting.extend(
            parts
                .filter(|own: &&Value| own.is_object() || own.is_array())
                .map(|own| (own, base.clone())),
        );
    }
    held.sort();
    wanted.iter().any(|url| held.binary_search(url).is_err())
}

/// The keys that helm's complaint may be about. A subchart's are under its name.
pub fn refused_keys(complaint: &str) -> Vec<FieldPath> {
    let Some((_, faults)) = complaint.split_once("specifications of the schema") else {
        return Vec::new();
    };
    let (mut chart, mut keys) = ("", Vec::new());
    for line in LINE.captures_iter(faults) {
        let text = |group| line.get(group).map(|own| own.as_str());
        chart = text(1).unwrap_or(chart);
        let dotted =
            |path: &str| path.split('.').filter(|key| *key != "(root)").map(String::from).collect();
        let Some(mut steps) = text(2).and_then(manifest::pointer_steps).or(text(4).map(dotted))
        else {
            continue;
        };
        steps.extend(text(3).or(text(5)).map(String::from));
        let step = |key: String| key.parse().map_or(Step::Key(key), Step::Index);
        let key: Vec<_> = steps.into_iter().map(step).collect();
        if !key.is_empty() {
            let in_subchart = [vec![Step::Key(chart.into())], key.clone()].concat();
            keys.extend([in_subchart, key].map(FieldPath));
        }
    }
    // Helm lists them in another order each time.
    keys.sort_by_cached_key(|key| (std::cmp::Reverse(key.0.len()), key.to_string()));
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_it_does_not_hold_needs_the_web() {
        for (schema, needs_it) in [
            (r#"{"$ref": "https://example.com/a.json"}"#, true),
            (r#"{"$id": "https://example.com/a.json", "items": [{"$ref": "b.json#/c"}]}"#, true),
            (r##"{"$id": "https://example.com/a.json", "items": {"$ref": "#/c"}}"##, false),
            (
                r#"{"$id": "https://example.com/a", "$ref": "b", "$defs": {"b": {"$id": "b"}}}"#,
                false,
            ),
            (r##"{"$schema": "https://example.com/meta", "$ref": "#/c"}"##, false),
        ] {
            assert_eq!(needs_the_web(schema.as_bytes()), needs_it, "{schema}");
        }
    }

    #[test]
    fn helm_3_names_a_key_with_dots() {
        let complaint = "the specifications of the schema(s) in the following chart(s):
web:
- store: Additional property sise is not allowed";
        assert_eq!(refused_keys(complaint), ["web.store.sise", "store.sise"].map(FieldPath::of));
    }
}
