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
    for found in SETTING.captures_iter(text) {
        let Some(key) = found.get(1).or(found.get(2)) else { continue };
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
