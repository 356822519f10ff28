//! The fields that a `jqPathExpressions` entry selects.
//!
//! A running filter cannot be stopped, so only expressions that are sure to end soon are run: those without
//! definitions, variables or arithmetic, and with few enough branches and loops for the object at hand.

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data};
use jaq_json::Val;
use serde_json::Value;

use super::server::children;

const WORDS: &str = "select has not and or if then elif else end true false null empty type length keys contains startswith endswith test \
                     any all objects arrays strings values tostring ascii_downcase ltrimstr rtrimstr first last";
const MOST_STEPS: usize = 5_000_000;

/// The paths in any of `objects`; `None` if the expression cannot be evaluated here. In an object on which it fails,
/// it selects nothing, as in Argo CD.
pub(super) fn paths(expression: &str, objects: &[&Value]) -> Option<Vec<Vec<String>>> {
    if !objects.iter().all(|object| ends_soon(expression, object)) {
        return None;
    }
    let (code, arena) = (format!("[path({expression})]"), Arena::default());
    let loader = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()));
    let modules = loader.load(&arena, File { code: code.as_str(), path: () }).ok()?;
    let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let filter = Compiler::default().with_funs(functions).compile(modules).ok()?;
    let mut paths = Vec::new();
    for object in objects {
        let input = jaq_json::read::parse_single(object.to_string().as_bytes()).ok()?;
        let context = Ctx::<data::JustLut<Val>>::new(&filter.lut, Vars::new([]));
        if let Some(Ok(found)) = filter.id.run((context, input)).next() {
            let found: Vec<Vec<Value>> = serde_json::from_str(&found.to_string()).ok()?;
            for path in found {
                // A slice or a negative index names no single field.
                let step = |step: &Value| {
                    step.as_str()
                        .map(str::to_owned)
                        .or(step.as_u64().map(|index| index.to_string()))
                };
                paths.push(path.iter().map(step).collect::<Option<_>>()?);
            }
        }
    }
    Some(paths)
}

fn ends_soon(expression: &str, object: &Value) -> bool {
    let Some(code) = without_strings(expression).filter(|code| code.len() <= 1000) else {
        return false;
    };
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut words =
        code.split(|c: char| !is_word(c) && c != '.').filter_map(|run| run.split('.').next());
    let is_plain = words.all(|word| {
        word.bytes().all(|c| c.is_ascii_digit())
            || WORDS.split_whitespace().any(|known| known == word)
    }) && !code.contains(['$', '*', '+', '@', '{', '#'])
        && !code
            .replace("==", "")
            .replace("!=", "")
            .replace("<=", "")
            .replace(">=", "")
            .contains('=');
    let code = code.replace(char::is_whitespace, "");
    let (widest, size) = measure(object);
    let power = |base: usize, marks: &[&str]| {
        base.saturating_pow(
            marks
                .iter()
                .map(|mark| code.matches(mark).count())
                .sum::<usize>()
                .try_into()
                .unwrap_or(u32::MAX),
        )
    };
    let steps = power(widest.max(2), &["[]", "any", "all"])
        .saturating_mul(power(2, &[",", "tostring"]))
        .saturating_mul(power(size.max(2), &[".."]));
    is_plain && code.matches(['(', '[']).count() <= 40 && steps <= MOST_STEPS
}

/// `None` if a string runs code or never ends.
fn without_strings(expression: &str) -> Option<String> {
    let (mut code, mut chars) = (String::new(), expression.chars());
    while let Some(c) = chars.next() {
        code.push(c);
        while code.ends_with('"') {
            match chars.next()? {
                '"' => code.push('\''),
                '\\' if chars.next()? == '(' => return None,
                _ => {}
            }
        }
    }
    Some(code)
}

/// The most children that any list or map has, and the number of values.
fn measure(value: &Value) -> (usize, usize) {
    children(value)
        .map(|(_, child)| measure(child))
        .fold((children(value).count(), 1), |(widest, size), child| {
            (widest.max(child.0), size + child.1)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn selected(expression: &str) -> Option<Vec<String>> {
        let object =
            json!({"spec": {"rules": [{"name": "a.b", "refs": [{"weight": 1}]}, {"name": "c"}]}});
        Some(paths(expression, &[&object])?.iter().map(|path| path.join("/")).collect())
    }

    #[test]
    fn expressions_select_what_jq_would_delete() {
        assert_eq!(
            selected(".spec.rules[].refs[]?.weight").unwrap(),
            ["spec/rules/0/refs/0/weight"]
        );
        assert_eq!(
            selected(r#".spec.rules[] | select(.name == "c") | .refs"#).unwrap(),
            ["spec/rules/1/refs"]
        );
        assert_eq!(
            selected(r#".spec.rules[] | select(.name | test("^a\\.")).name"#).unwrap(),
            ["spec/rules/0/name"]
        );
        assert_eq!(
            selected(r#".metadata.annotations."a.io/b""#).unwrap(),
            ["metadata/annotations/a.io/b"]
        );
    }

    #[test]
    fn an_expression_that_fails_on_one_item_selects_nothing() {
        assert!(selected(".spec.rules[].refs[].weight").unwrap().is_empty());
    }

    #[test]
    fn expressions_that_might_not_end_are_not_run() {
        let doubling = vec!["(.,.)"; 35].join("|");
        for expression in [
            "def f: f; f",
            "repeat(.)",
            "range(1e18)",
            r#"select("\(repeat(.))")"#,
            r#"select("a" * 1e12)"#,
            &doubling,
        ] {
            assert_eq!(selected(expression), None, "{expression}");
        }
    }
}
