//! The fields that a `jqPathExpressions` entry selects.
//!
//! A running filter cannot be stopped, so only expressions that are sure to end soon are run: those without
//! definitions, variables or arithmetic, and with few enough branches and loops for the object at hand.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data};
use jaq_json::Val;
use regex::Regex;
use serde_json::Value;

use super::server::children;
use crate::budget::{Bound, Budget, weight};
use crate::limits;
use crate::patterns::{self, Refused};

const WORDS: &str = "select has not and or if then elif else end true false null empty type length keys contains startswith endswith test \
                     any all objects arrays strings values tostring ascii_downcase ltrimstr rtrimstr first last";
const KEYWORDS: [&str; 4] = ["and", "or", "if", "elif"];
static LOOP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\s*\]").expect("valid pattern"));
/// Each expression is compiled together with jq's library.
const STEPS_TO_COMPILE: usize = 5_000;

type Filter = jaq_core::Filter<data::JustLut<Val>>;

thread_local! {
    /// One expression is run on each object of an application.
    static COMPILED: RefCell<HashMap<String, Option<Rc<Filter>>>> = RefCell::default();
}

/// The paths in any of `objects`; `None` if the expression cannot be evaluated here. In an object on which it fails,
/// it selects nothing, as in Argo CD.
pub(super) fn paths(
    expression: &str,
    objects: &[&Value],
    budget: &Budget,
) -> Result<Option<Vec<Vec<String>>>, Bound> {
    budget.spend(STEPS_TO_COMPILE + objects.iter().map(|object| weight(object)).sum::<usize>())?;
    let most = objects.iter().map(|object| most_steps(expression, object).unwrap_or(usize::MAX));
    budget.spend(most.max().unwrap_or(0))?;
    Ok(run(expression, objects))
}

fn compiled(expression: &str) -> Option<Rc<Filter>> {
    let compile = || {
        let (code, arena) = (format!("[path({expression})]"), Arena::default());
        let loader = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()));
        let modules = loader.load(&arena, File { code: code.as_str(), path: () }).ok()?;
        let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
        Compiler::default().with_funs(functions).compile(modules).ok().map(Rc::new)
    };
    COMPILED.with_borrow_mut(|known| {
        if known.len() > limits::JQ_STEPS / STEPS_TO_COMPILE {
            known.clear();
        }
        known.entry(expression.into()).or_insert_with(compile).clone()
    })
}

fn run(expression: &str, objects: &[&Value]) -> Option<Vec<Vec<String>>> {
    let filter = compiled(expression)?;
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

/// `None` if there is no telling.
fn most_steps(expression: &str, object: &Value) -> Option<usize> {
    let code = without_strings(expression).filter(|_| expression.len() <= limits::JQ_BYTES)?;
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
    // The parser and the evaluator recurse at each of these.
    let operators = code.matches(|sign| "|-?,<>=/%([".contains(sign)).count()
        + code.split(|c: char| !is_word(c)).filter(|word| KEYWORDS.contains(word)).count();
    let (widest, size) = measure(object);
    let longest = longest_text(object);
    let each = [
        (code.contains("tostring"), weight(object) / 8),
        (code.contains("contains"), widest + longest / 64),
        (code.contains("test"), steps_to_test(expression, longest)?),
        (true, operators + longest / 1024),
    ];
    let each = each.iter().filter(|(is_used, _)| *is_used).map(|(_, steps)| *steps);
    let each = each.fold(1, usize::saturating_add);
    (is_plain && operators <= limits::JQ_OPERATORS)
        .then(|| most_rounds(&code, widest.max(2), size.max(2)).saturating_mul(each))
}

/// The stages of a pipeline multiply, and the branches of one stage add up.
fn most_rounds(code: &str, widest: usize, size: usize) -> usize {
    let power = |base: usize, count: usize| base.saturating_pow(count as u32);
    let of_branch = |branch: &str| {
        let count = |mark: &str| branch.matches(mark).count();
        // However many loops one path has, it reaches each value only once.
        let paths = branch.split(|c: char| !c.is_ascii_alphanumeric() && !"_.\"'?@".contains(c));
        let loops = paths.map(|path| power(widest, path.matches('@').count()).min(size));
        let others = [
            power(widest, count("any") + count("all")),
            power(size, count("..")),
            power(2, count(",") + count("tostring")),
        ];
        loops.chain(others).fold(1, usize::saturating_mul)
    };
    let code = LOOP.replace_all(code, "@ ").replace("@ .", "@.").replace("@ ?.", "@.");
    if code.contains("then") {
        return of_branch(&code);
    }
    let of_stage = |stage| split_at_top(stage, ',').map(of_branch).fold(0, usize::saturating_add);
    split_at_top(&code, '|').map(of_stage).fold(1, usize::saturating_mul)
}

/// At each `sign` that is in no brackets.
fn split_at_top(code: &str, sign: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    code.split(move |letter| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        letter == sign && depth == 0
    })
}

/// For each call of `test`. `None` if a pattern is not written out, or is past the limits.
fn steps_to_test(expression: &str, longest: usize) -> Option<usize> {
    let arguments =
        expression.split("test").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('('));
    let of_call = |argument: &str| {
        let mut values = serde_json::Deserializer::from_str(argument).into_iter::<String>();
        let pattern = values.next()?.ok()?;
        argument.get(values.byte_offset()..)?.trim_start().strip_prefix([')', ';'])?;
        match patterns::regex(&pattern) {
            Ok(own) => Some(own.steps_on_bytes(longest) / 16 + 10),
            Err(Refused::Invalid(_)) => Some(10),
            Err(Refused::Past(_)) => None,
        }
    };
    arguments.map(of_call).try_fold(0_usize, |all, own| Some(all.saturating_add(own?)))
}

fn longest_text(value: &Value) -> usize {
    let own = value.as_str().map_or(0, str::len);
    children(value).map(|(_, child)| longest_text(child)).fold(own, usize::max)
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
        let budget = Budget::new(limits::JQ_STEPS, Bound::Jq);
        Some(
            paths(expression, &[&object], &budget)
                .ok()?
                .unwrap()
                .iter()
                .map(|path| path.join("/"))
                .collect(),
        )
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
    fn long_paths_and_lists_of_them_are_within_the_limits() {
        let paths = [".spec.rules[]?.refs[]?.a[]?.b[]?.c[]?"; 6].join(", ");
        assert_eq!(selected(&paths), Some(Vec::new()));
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
            r#"select(.spec.rules[0].name | test("((a{99}){99}){99}"))"#,
            "select(.spec.rules[0].name | test(.))",
            &format!("select({})", [".spec.rules[]"; 15].join(" and ")),
            &format!("{}1", "-".repeat(200)),
            &doubling,
        ] {
            assert_eq!(selected(expression), None, "{expression}");
        }
    }
}
