//! What a chart could print, going by the words of its templates and values.

use std::sync::LazyLock;

use regex::Regex;

use crate::git::{decode, path};
use crate::patterns::fixed;
use crate::render::{Choices, Outline, Shape};

/// As YAML, JSON, `--set` and `dict` write them: the key, a literal, and a sign that more follows.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"(?:(?-u:\b)(kind|namespace|group)\\?["']?[ \t]*[:=]\s*|"(kind|namespace|group)" +)\\?["']?([a-zA-Z0-9][a-zA-Z0-9_.-]*)?(\s*\{\{-|\{\{|[$%*|>&!.(])?"#,
    )
});
static RELEASE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r#"(?mR)\A\{\{-? *\$?\.Release\.Namespace *(\| *quote *)?\}\}["']? *$"#)
});
static GROUP: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"([a-z0-9][a-z0-9.-]*)/(?:v[0-9]|\{\{|%|\$)"));
static COMPUTED_GROUP: LazyLock<Regex> = LazyLock::new(|| fixed(r"apiVersion.*(\}|%s)/"));
/// The keys under which an object is only named.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| fixed(r"(Refs?|subjects):\s*$"));

/// Of the paths and contents of all that helm is given.
pub fn of<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Option<Outline> {
    let (mut shape, mut defines) =
        (Shape { names: Choices::anything(), ..Shape::default() }, Choices::default());
    shape.groups.add("");
    shape.namespaces.add("");
    for (file, content) in files {
        match path::name(file) {
            "Chart.yaml" | "README.md" | "NOTES.txt" | "values.schema.json" => continue,
            name if name.ends_with(".tgz") => return None,
            _ => read(&decode(content), &mut shape, &mut defines),
        }
    }
    let defines = if shape.may_be_a_crd() { defines } else { Choices::default() };
    Some(Outline { shapes: vec![shape], defines })
}

fn read(text: &str, shape: &mut Shape, defines: &mut Choices) {
    GROUP.captures_iter(text).for_each(|found| shape.groups.add(&found[1]));
    if COMPUTED_GROUP.is_match(text) {
        shape.groups.add_start("");
    }
    let mut from = 0;
    while let Some(found) = SETTING.captures_at(text, from)
        && let Some(key) = found.get(1).or(found.get(2))
    {
        // After a key without a value, the literal is the next key.
        from = key.end();
        let literal = found.get(3).map_or("", |own| own.as_str());
        let choices = match key.as_str() {
            "kind" => &mut shape.kinds,
            "namespace" => &mut shape.namespaces,
            _ => &mut *defines,
        };
        match found.get(4) {
            None => choices.add(literal),
            Some(more) if literal.is_empty() && RELEASE.is_match(&text[more.start()..]) => {}
            Some(_) if is_in_reference(&text[..key.start()]) => {}
            Some(_) => choices.add_start(literal),
        }
    }
}

/// Whether the key that follows this text is in a block such as `roleRef`.
fn is_in_reference(before: &str) -> bool {
    const NEAR: usize = 8;
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let mut lines =
        before[before.floor_char_boundary(before.len().saturating_sub(NEAR * 200))..].rsplit('\n');
    let own = lines.next().map_or(0, depth);
    let mut keys = lines.take(NEAR).filter(|line| !line.trim_start().starts_with("{{"));
    keys.find(|line| depth(line) < own).is_some_and(|holder| REFERENCE.is_match(holder))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(text: &str) -> Shape {
        of([("templates/a.yaml", text.as_bytes())].into_iter()).unwrap().shapes.remove(0)
    }

    #[test]
    fn a_kind_is_allowed_for_however_it_is_written() {
        for text in [
            "kind: Job",
            "kind:\r\n  'Job' # a comment",
            r#"{"extra":"{\"kind\":\"Job\"}"}"#,
            "--set=extra.kind=Job",
            r#"{{ dict "kind" "Job" | toYaml }}"#,
            r#"{{ dict "kind" $kind | toYaml }}"#,
            "kind: {{ .Values.kind }}",
            "kind: J {{- .Values.rest }}",
            "kind: *anchor",
            "items:\n  - kind: {{ .kind }}",
        ] {
            assert!(shape(text).kinds.has("Job"), "{text}");
        }
        assert!(!shape("kind: Role\nroleRef:\n  kind: {{ .Values.kind }}").kinds.has("Job"));
    }

    #[test]
    fn only_a_computed_namespace_or_group_is_open() {
        let own = shape("apiVersion: apps/v1\nnamespace: {{ .Release.Namespace | quote }}\n");
        assert!(own.groups.has("apps") && !own.groups.has("batch") && !own.namespaces.has("shop"));
        let open = shape("apiVersion: {{ .group }}/v1\nnamespace: {{ .Release.Namespace }}-db\n");
        assert!(open.groups.has("batch") && open.namespaces.has("shop-db"));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn no_text_before_it_hides_a_kind(text in r#"(kind|:|Ref|\{\{|-| |\n|"|é|a){0,20}"#) {
            proptest::prop_assert!(shape(&(text + "\nkind: Job\n")).kinds.has("Job"));
        }
    }
}
