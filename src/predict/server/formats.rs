//! String formats and patterns. Each check accepts at least what the server does.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::budget::{Bound, Budget};
use crate::limits;
use crate::patterns::{self, Expression, Refused};
use crate::schema::{Node, Pattern};

static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{1,2}:[0-9]{2}:[0-9]{2}(.[0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})$").ok()
});

/// What a value of this format must be, if it is not.
pub(super) fn violation(format: &str, value: &Value) -> Option<&'static str> {
    let (holds, expected) = match (format, value) {
        ("int32", Value::Number(number)) => (
            number.as_f64()?.abs() <= f64::from(i32::MAX) || *value == i32::MIN,
            "a 32-bit integer",
        ),
        ("date-time", Value::String(text)) => {
            (TIME.as_ref()?.is_match(text), "a time such as `2025-01-31T12:00:00Z`")
        }
        ("byte", Value::String(text)) => (is_base64(text), "base64"),
        ("duration", Value::String(text)) => {
            (text.contains(|c: char| c.is_ascii_digit()), "a duration such as `30s`")
        }
        ("ipv4", Value::String(text)) => (is_ip(text) && text.contains('.'), "an IPv4 address"),
        ("ipv6", Value::String(text)) => (is_ip(text) && text.contains(':'), "an IPv6 address"),
        ("cidr", Value::String(text)) => (is_cidr(text), "a range such as `10.0.0.0/8`"),
        ("uri", Value::String(text)) => {
            (text.starts_with('/') || text.contains(':') || text == "*", "a URI")
        }
        ("uuid", Value::String(text)) => {
            (text.bytes().filter(u8::is_ascii_hexdigit).count() == 32, "a UUID")
        }
        ("email", Value::String(text)) => (text.contains('@'), "an e-mail address"),
        _ => return None,
    };
    (!holds).then_some(expected)
}

fn is_base64(text: &str) -> bool {
    let text = text.replace(['\r', '\n'], "");
    let digits = text.trim_end_matches('=');
    text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'+' || c == b'/')
}

/// Kubernetes, unlike Rust, allows leading zeros.
pub(super) fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
        || text.split('.').count() == 4 && text.split('.').all(|part| part.parse::<u8>().is_ok())
}

pub(super) fn is_cidr(text: &str) -> bool {
    let widest = if text.contains(':') { 128 } else { 32 };
    text.split_once('/').is_some_and(|(address, bits)| {
        is_ip(address) && bits.parse::<u8>().is_ok_and(|bits| bits <= widest)
    })
}

/// A pattern that cannot be carried over from Go's syntax matches everything, as does one past a limit.
pub(super) fn matches(pattern: &Pattern, text: &str) -> bool {
    let fails = |own: &Arc<Expression>| {
        own.steps_on(text) <= limits::PATTERN_STEPS && !own.regex.is_match(text)
    };
    !compiled(pattern).as_ref().is_ok_and(fails)
}

fn compiled(pattern: &Pattern) -> &Result<Arc<Expression>, Refused> {
    let text = || from_go(&pattern.text).ok_or(Refused::Invalid(String::new()));
    pattern.compiled.get_or_init(|| patterns::regex(&text()?))
}

/// What matching the object against its schema's patterns would pass.
pub(super) fn limit_passed(root: &Node, object: &Value) -> Option<Bound> {
    let budget = Budget::new(limits::PATTERN_STEPS, Bound::PatternSteps);
    let (mut passed, mut paid_for) = (None, HashSet::new());
    super::walk(root, object, &mut Vec::new(), &mut |node, value, _| {
        let Some((pattern, text)) = node.constraints.pattern.as_ref().zip(value.as_str()) else {
            return;
        };
        let is_new = paid_for.insert(std::ptr::from_ref(pattern));
        let size = |steps| if is_new { steps } else { 0 };
        let _ = budget.check().and_then(|()| match compiled(pattern) {
            Ok(own) => budget.spend(own.steps_on(text).saturating_add(size(own.size))),
            Err(Refused::Past(bound)) => {
                passed = Some(*bound);
                budget.spend(size(limits::REGEX_STEPS))
            }
            Err(Refused::Invalid(_)) => Ok(()),
        });
    });
    budget.check().err().or(passed)
}

/// Go's classes are ASCII, do not nest and have no set operators.
pub fn from_go(pattern: &str) -> Option<String> {
    let (mut out, mut in_class, mut chars) = (String::new(), false, pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next()? {
                'd' => out.push_str("[0-9]"),
                'D' => out.push_str("[^0-9]"),
                'w' => out.push_str("[0-9A-Za-z_]"),
                'W' => out.push_str("[^0-9A-Za-z_]"),
                's' => out.push_str(r"[\t\n\f\r ]"),
                'S' => out.push_str(r"[^\t\n\f\r ]"),
                literal @ ('<' | '>') => out.push(literal),
                other => out.extend(['\\', other]),
            },
            '[' if in_class && chars.peek() == Some(&':') => {
                out.push('[');
                out.extend(chars.by_ref().take_while(|c| *c != ']').chain([']']));
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', c]),
            '-' if in_class && chars.peek() == Some(&'-') => return None,
            _ => {
                in_class = c == '[' || in_class && c != ']';
                out.push(c);
            }
        }
    }
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        let matches = |text: &str, value| {
            matches(&Pattern { text: text.to_owned(), compiled: Default::default() }, value)
        };
        assert!(matches(r"^[a&&b]+$", "a&b"));
        assert!(matches(r"^[[\]a]+$", "[a]"));
        assert!(matches(r"^\<[[:alpha:]\d]+\>$", "<a1>"));
        assert!(!matches(r"^\w+$", "é"));
        assert!(matches(r"^(unclosed", "anything"));
    }
}
