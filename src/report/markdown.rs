//! A report as GitHub comments.

use super::escape::{cell, code, fenced, message, text, url_path};
use super::sections::{Cut, Section, fit};
use super::{
    CONFLICT_NOTE, Finding, Fix, Report, Severity, Topic, counted, highlights, listed, mermaid,
};

/// With the marker and the links that are added to it, a comment stays under 10 KB.
pub const COMMENT_BYTES: usize = 9_300;
const HIGHLIGHT_BYTES: usize = 450;

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The head commit's files on the web, such as `https://github.com/o/r/blob/SHA`.
    pub files_url: Option<&'a str>,
    /// Trusted Markdown that says where the rest is: "in the check's details".
    pub overflow: &'a str,
    /// In bytes.
    pub budget: usize,
}

fn label(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "🔴 **Error**",
        Severity::Warning => "🟡 **Warning**",
        Severity::Notice => "🔵 Notice",
    }
}

/// An inline comment. `as_suggestion` is for a comment that stands on exactly the fix's lines.
pub fn comment(finding: &Finding, as_suggestion: bool) -> String {
    let mut body = format!(
        "{} {}\n\n{}\n",
        label(finding.severity),
        code(&finding.rule),
        message(&finding.message)
    );
    if finding.applications.len() > 1 {
        body += &format!("\nAffects {}.\n", listed(&finding.applications, code));
    }
    body + &finding.fix.as_ref().map(|fix| offered(fix, as_suggestion)).unwrap_or_default()
}

fn offered(fix: &Fix, as_suggestion: bool) -> String {
    let caution = if fix.safe { "" } else { " It may not be what you meant." };
    // A suggestion is applied as it stands, so one that had to be made safe to show is only shown.
    let block = fenced("suggestion", &fix.replacement);
    let (lines, path) = (fix.lines(), code(&fix.path));
    if as_suggestion && block.contains(&fix.replacement.replace("\r\n", "\n")) {
        format!("\n{block}\nRendered again with this fix, the finding is gone.{caution}\n")
    } else if fix.replacement.is_empty() {
        format!("\nDeleting {lines} of {path} ends the finding.{caution}\n")
    } else {
        let block = fenced("yaml", &fix.replacement);
        format!("\nThis ends the finding, in place of {lines} of {path}.{caution}\n\n{block}")
    }
}

/// For where inline comments have the fixes.
pub fn summary(report: &Report, layout: &Layout) -> String {
    page(report, layout, |finding| listed_finding(finding, layout))
}

pub fn summary_with_fixes(report: &Report, layout: &Layout) -> String {
    page(report, layout, |finding| {
        let fix = finding.fix.as_ref().map(|fix| offered(fix, false)).unwrap_or_default();
        let indented = fix.lines().map(|line| format!("  {line}\n"));
        listed_finding(finding, layout) + &indented.collect::<String>()
    })
}

fn page(report: &Report, layout: &Layout, entry: impl Fn(&Finding) -> String) -> String {
    let conflict = if report.conflict { format!("\n{CONFLICT_NOTE}\n") } else { String::new() };
    let keeping = |keeping| Cut::Last { keeping };
    let groups = report.findings_by_heading().into_iter();
    let mut sections: Vec<_> = groups
        .map(|(heading, findings)| {
            Section::new(
                "findings",
                format!("#### {heading}\n\n"),
                findings.into_iter().map(&entry),
                keeping(600),
            )
        })
        .collect();
    let unseen = report.unseen.iter().map(|unseen| {
        format!(
            "- {}: {}. {}\n",
            listed(&unseen.subjects, code),
            message(&unseen.reason),
            message(&unseen.remedy)
        )
    });
    let assumed = report.assumed.iter().map(|assumed| {
        format!("- That {}. {}\n", message(&assumed.assumption), message(&assumed.remedy))
    });
    let not_evaluated = report
        .not_evaluated
        .iter()
        .map(|own| format!("- {}: {}\n", listed(&own.policies, code), text(&own.remark())));
    let dismissed = report.dismissed.iter().map(|ignored| {
        format!(
            "- {} at {}, by {}: {}\n",
            code(&ignored.finding.rule),
            place(&ignored.finding, layout),
            text(&ignored.by),
            text(&ignored.reason)
        )
    });
    let applications = report.applications.iter().map(|application| {
        format!(
            "| {} | {} | {} | {} |\n",
            cell(&application.label),
            cell(&application.cluster),
            application.status.name(),
            report.effect_on(application)
        )
    });
    let images = report.images.iter().map(|image| {
        format!(
            "| {} | {} | {} |\n",
            image.before.as_deref().map_or("new".into(), cell),
            cell(&image.after),
            listed(&image.applications, cell)
        )
    });
    let orders = report.sync_orders.iter().map(|order| {
        format!("{}\n\n{}\n", code(&order.application), fenced("mermaid", &mermaid::picture(order)))
    });
    let history = report.history.iter().map(|earlier| {
        let name = earlier.pull_request.map_or_else(
            || code(earlier.commit.get(..8).unwrap_or_default()),
            |number| format!("#{number}"),
        );
        let mark = if earlier.was_reverted {
            " **(reverted)**"
        } else if earlier.is_revert {
            " **(a revert)**"
        } else {
            ""
        };
        format!("- {name} {}, {}{mark}\n", text(&earlier.title), text(&earlier.date))
    });
    let highlights = report.highlights_by_topic().map(|(topic, highlights)| {
        // The lines of like changes name the same workloads.
        let bytes = if topic == Topic::Restart { HIGHLIGHT_BYTES / 3 } else { HIGHLIGHT_BYTES };
        let line = highlights::line(highlights, bytes, message);
        format!("- **{}:** {line}\n", topic.title())
    });
    let edits = report.first_like_changes(message).map(|line| format!("- {line}\n"));
    let applications_head = "| Application | Cluster | Status | Resources |\n|---|---|---|---|\n";
    let images_head = "| Image before | Image after | In |\n|---|---|---|\n";
    let policies_head = "#### Policies not evaluated\n\n";
    sections.extend([
        Section::new("changes", "#### What changes\n\n", highlights.chain(edits), keeping(4000)),
        Section::new("unchecked items", "#### Not checked\n\n", unseen, keeping(1500)).leading(),
        Section::new("assumptions", "#### Assumed\n\n", assumed, keeping(600)),
        Section::new("policies not evaluated", policies_head, not_evaluated, keeping(300)),
        Section::new("ignored findings", "#### Ignored\n\n", dismissed, keeping(300)),
        Section::new("applications", applications_head, applications, keeping(400))
            .folded(&counted(report.applications.len(), "application")),
        Section::new("image changes", images_head, images, Cut::All).folded("Images in full"),
        Section::new("sync orders", "", orders, Cut::Largest).folded("Sync order"),
        Section::new("earlier changes", "", history, keeping(0))
            .folded("Earlier changes to these resources"),
        Section::new("changed resources", "", diffs(report), Cut::All)
            .folded(&format!("Rendered diff: {}", counted(report.changes.len(), "resource"))),
    ]);
    let title = format!("### presync: {}\n{conflict}", report.verdict());
    fit(title, sections, layout.overflow, layout.budget)
}

/// What a summary has no room for: every highlight, and the rendered diff.
pub fn details(report: &Report, layout: &Layout) -> String {
    let highlights = report.highlights_by_topic().map(|(topic, highlights)| {
        let lines = highlights.iter().map(|highlight| format!("- {}\n", message(&highlight.text)));
        Section::new("highlights", "", lines, Cut::Last { keeping: 2000 }).folded(topic.title())
    });
    let diff =
        Section::new("changed resources", "### Rendered diff\n\n", diffs(report), Cut::Largest);
    // A long list gives way to the diff, so it is the later section.
    let sections = [diff].into_iter().chain(highlights).collect();
    fit(String::new(), sections, layout.overflow, layout.budget)
}

fn diffs(report: &Report) -> impl Iterator<Item = String> {
    report.changes.iter().map(|change| {
        let title = format!("{} {} in {} on {}\n\n", code(&change.resource), change.action.name(), listed(&change.applications, code), listed(&change.clusters, code));
        let diff = if change.diff.is_empty() { String::new() } else { fenced("diff", &change.diff) + "\n" };
        let folded = match change.folded.len() {
            0 => String::new(),
            lines => format!("<details><summary>{} of chart versions and checksums</summary>\n\n{}\n</details>\n\n", counted(lines, "line"), fenced("", &change.folded.join("\n"))),
        };
        title + &diff + &folded
    })
}

fn place(finding: &Finding, layout: &Layout) -> String {
    let name = code(&format!("{}:{}", finding.path, finding.line));
    let plain = if finding.path.ends_with(".md") { "?plain=1" } else { "" };
    layout.files_url.map_or(name.clone(), |files| {
        format!("[{name}]({files}/{}{plain}#L{})", url_path(&finding.path), finding.line)
    })
}

fn listed_finding(finding: &Finding, layout: &Layout) -> String {
    let shared = if finding.applications.len() > 1 {
        format!(" Affects {}.", listed(&finding.applications, code))
    } else {
        String::new()
    };
    format!(
        "- {} {} at {}: {}{shared}\n",
        label(finding.severity),
        code(&finding.rule),
        place(finding, layout),
        message(&finding.message)
    )
}
