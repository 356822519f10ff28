//! A report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::escape::url_path;
use super::{Finding, Report, Severity};
use crate::rules;

pub fn render(report: &Report) -> Value {
    let ids: BTreeSet<_> = report.findings.iter().map(|finding| finding.rule.as_str()).collect();
    let described = ids.into_iter().filter_map(rules::named).map(|rule| json!({"id": rule.id, "shortDescription": {"text": rule.summary()}, "help": {"text": rule.page, "markdown": rule.page}}));
    let unseen = report.unseen.iter().map(|unseen| json!({"level": "warning", "message": plain(&format!("Not checked: {}: {}. {}", unseen.subjects.join(", "), unseen.reason, unseen.remedy))}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "presync", "version": env!("CARGO_PKG_VERSION"), "rules": described.collect::<Vec<_>>()}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": unseen.collect::<Vec<_>>()}],
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

/// SARIF reads brackets in a message as a link.
fn plain(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn result(finding: &Finding) -> Value {
    let level = if finding.severity == Severity::Notice { "note" } else { finding.severity.name() };
    let fixes = finding.fix.iter().map(|fix| {
        let region = json!({"startLine": fix.first_line, "startColumn": 1, "endLine": fix.last_line + 1, "endColumn": 1});
        json!({"artifactChanges": [{"artifactLocation": {"uri": url_path(&fix.path)}, "replacements": [{"deletedRegion": region, "insertedContent": {"text": fix.replacement}}]}]})
    });
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": plain(&finding.message),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": url_path(&finding.path)}, "region": {"startLine": finding.line, "startColumn": finding.column}}}],
        "partialFingerprints": {"presync/v1": finding.fingerprint},
        "fixes": fixes.collect::<Vec<_>>(),
    })
}
