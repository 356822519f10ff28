//! `# presync: ignore RULE reason`, on a finding's line or alone on the line above.

use std::collections::HashMap;

use super::findings::Located;
use crate::git::Tree;
use crate::report::Dismissed;

pub fn take_ignored(located: &mut Vec<Located>, tree: &Tree) -> Vec<Dismissed> {
    let (mut dismissed, mut files) = (Vec::new(), HashMap::new());
    located.retain(|Located { shown, .. }| {
        let read =
            || tree.text(&shown.path).unwrap_or_default().lines().map(String::from).collect();
        let lines: &Vec<_> = files.entry(shown.path.clone()).or_insert_with(read);
        let reason = reason_to_ignore(&lines[..shown.line.min(lines.len())], &shown.rule);
        dismissed.extend(reason.clone().map(|reason| Dismissed {
            finding: shown.clone(),
            by: "a comment in the file".into(),
            reason,
        }));
        reason.is_none()
    });
    dismissed
}

/// `lines` end with the finding's.
fn reason_to_ignore(lines: &[String], rule: &str) -> Option<String> {
    let (own, above) = lines.split_last()?;
    let comments_above = above.iter().rev().take_while(|line| {
        line.trim_start().starts_with('#')
            || line.trim_start().starts_with("<!--")
            || line.trim_start().starts_with("```")
    });
    std::iter::once(own).chain(comments_above).find_map(|line| {
        let (before, order) = line.split_once("presync: ignore ")?;
        let order = order.trim().trim_end_matches("-->");
        let (rules, reason) = order.split_once(' ').unwrap_or((order, ""));
        let is_comment = before.trim_end().ends_with('#') || before.trim_end().ends_with("<!--");
        (is_comment && rules.split(',').any(|named| named == rule)).then(|| {
            if reason.trim().is_empty() { "no reason given".into() } else { reason.trim().into() }
        })
    })
}
