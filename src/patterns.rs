//! Regular expressions and globs that the repository wrote, compiled only within limits.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::LocalKey;

use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::budget::Bound;
use crate::limits;

/// Rules try one pattern on many names.
const REMEMBERED: usize = 64;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refused {
    #[error("{0}")]
    Invalid(String),
    #[error("a pattern passes the limit of {} KiB or {} groups", limits::PATTERN_BYTES >> 10, limits::GLOB_GROUPS)]
    Past(Bound),
}

pub struct Expression {
    pub regex: Regex,
    /// The steps that it takes to compile.
    pub size: usize,
    /// How many places in it a search may have to follow at once.
    width: usize,
}

impl Expression {
    /// The most steps that finding one match may take.
    pub fn steps_on(&self, text: &str) -> usize {
        self.steps_on_bytes(text.len())
    }

    pub fn steps_on_bytes(&self, bytes: usize) -> usize {
        1 + self.width.saturating_mul(bytes) / 8
    }

    /// The same for all matches, each of which may read on to the end.
    pub fn steps_on_all_of(&self, text: &str) -> usize {
        self.steps_on(text).saturating_mul(1 + text.len() / 64)
    }
}

type Memory<K, T> = RefCell<HashMap<K, Result<T, Refused>>>;

thread_local! {
    static REGEXES: Memory<String, Arc<Expression>> = RefCell::default();
    static GLOBS: Memory<(String, bool), GlobMatcher> = RefCell::default();
}

fn remembered<K: Eq + std::hash::Hash, T: Clone>(
    memory: &'static LocalKey<Memory<K, T>>,
    key: K,
    make: impl FnOnce() -> Result<T, Refused>,
) -> Result<T, Refused> {
    memory.with_borrow_mut(|known| {
        if known.len() >= REMEMBERED && !known.contains_key(&key) {
            known.clear();
        }
        known.entry(key).or_insert_with(make).clone()
    })
}

pub fn regex(text: &str) -> Result<Arc<Expression>, Refused> {
    if text.len() > limits::PATTERN_BYTES {
        return Err(Refused::Past(Bound::Regex));
    }
    remembered(&REGEXES, text.into(), || {
        let within = |size| (size <= limits::REGEX_STEPS).then_some(size);
        let reading = within(steps_to_read(text)).ok_or(Refused::Past(Bound::Regex))?;
        let tree =
            regex_syntax::parse(text).map_err(|error| Refused::Invalid(error.to_string()))?;
        let size = within(reading.saturating_add(spelt_out(&tree, &ranges_in)));
        let compiled = size.and_then(|size| Some((Regex::new(text).ok()?, size)));
        let (regex, size) = compiled.ok_or(Refused::Past(Bound::Regex))?;
        Ok(Arc::new(Expression { regex, size, width: spelt_out(&tree, &|_| 1) }))
    })
}

/// Whether the expression matches all of a name. One past the limits may, so no rule rests on it.
pub fn may_name(expression: &str, name: &str) -> bool {
    if expression.chars().all(|letter| letter.is_alphanumeric() || letter == '-') {
        return expression == name;
    }
    match regex(&format!("^(?:{expression})$")) {
        Ok(own) => own.steps_on(name) > limits::REGEX_STEPS || own.regex.is_match(name),
        Err(refused) => matches!(refused, Refused::Past(_)),
    }
}

/// A Unicode class is a table to copy, and without regard to case a walk over all its letters.
fn steps_to_read(text: &str) -> usize {
    let ignores_case =
        |flags: &str| flags.chars().take(8).take_while(|c| *c != ')').any(|c| c == 'i');
    let folds = text.split("(?").skip(1).any(ignores_case);
    let count = |signs: &[&str]| signs.iter().map(|sign| text.matches(sign).count()).sum::<usize>();
    let wide = count(&[r"\p", r"\P", r"\x{", r"\u", r"\U", r"\W", r"\S", r"\D"])
        + text.chars().filter(|letter| *letter > '\u{7FF}').count();
    500 + 10 * text.len() + 200 * count(&[r"\w"]) + wide * if folds { 50_000 } else { 200 }
}

fn ranges_in(class: &Class) -> usize {
    match class {
        Class::Unicode(class) => 4 * class.ranges().len(),
        Class::Bytes(class) => class.ranges().len(),
    }
}

/// Its size with every counted repetition written out.
fn spelt_out(tree: &Hir, of_class: &dyn Fn(&Class) -> usize) -> usize {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(class) => of_class(class).max(1),
        HirKind::Capture(capture) => spelt_out(&capture.sub, of_class).saturating_add(1),
        HirKind::Repetition(repeated) => spelt_out(&repeated.sub, of_class)
            .saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(|part| spelt_out(part, of_class)).fold(0, usize::saturating_add)
        }
    }
}

/// The crate panics on a glob that is too large or too deep for its regular expression.
pub fn check_glob(text: &str) -> Result<(), Bound> {
    let fits =
        text.len() <= limits::PATTERN_BYTES && text.matches('{').count() <= limits::GLOB_GROUPS;
    if fits { Ok(()) } else { Err(Bound::Glob) }
}

/// With `within_folder`, `*` stops at a slash.
pub fn glob(text: &str, within_folder: bool) -> Result<GlobMatcher, Refused> {
    check_glob(text).map_err(Refused::Past)?;
    remembered(&GLOBS, (text.into(), within_folder), || {
        let glob = GlobBuilder::new(text).literal_separator(within_folder).build();
        Ok(glob.map_err(|error| Refused::Invalid(error.to_string()))?.compile_matcher())
    })
}

/// One of presync's own.
pub fn fixed(text: &str) -> Regex {
    Regex::new(text).expect("valid pattern")
}

/// Argo CD's globs, in which `*` matches any text.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    match pattern {
        "*" => true,
        _ if !pattern.contains(['*', '?', '[', '{']) => pattern == text,
        _ => glob(&pattern.replace("**", "*"), false).is_ok_and(|glob| glob.is_match(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_compiled_up_to_their_limits() {
        for sound in
            [r"^[a-z0-9]([-a-z0-9]{0,251}[a-z0-9])?$", r"(?i)^[\p{L}\p{N}_.]*$", r"\w{1,63}"]
        {
            assert!(regex(sound).is_ok(), "{sound}");
        }
        for vast in ["((a{100}){100}){100}", &r"(?i)\p{Any}".repeat(40), &"a".repeat(9000)] {
            assert_eq!(regex(vast).err(), Some(Refused::Past(Bound::Regex)));
            assert!(may_name(&format!("{vast}."), "b"));
        }
        assert!(may_name("web-.*", "web-1") && !may_name("web", "web-1") && !may_name("(", "("));

        let nested = |depth| "{a,".repeat(depth) + "b" + &"}".repeat(depth);
        assert!(glob(&nested(limits::GLOB_GROUPS), true).unwrap().is_match("b"));
        assert!(glob(&"?*".repeat(limits::PATTERN_BYTES / 2), true).is_ok());
        assert_eq!(glob(&nested(300), true).err(), Some(Refused::Past(Bound::Glob)));
    }
}
