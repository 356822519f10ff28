//! A report as GitHub comments.

use super::escape::{cell, code, fenced, message, text, url_path};
use super::{CONFLICT_NOTE, Finding, Report, Severity, counted, listed, mermaid};

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The head commit's files on the web, such as `https://github.com/o/r/blob/SHA`.
    pub files_url: Option<&'a str>,
    /// Trusted Markdown that says where the rest is: "in the check's details".
    pub overflow: &'a str,
    /// In bytes.
    pub budget: usize,
}

impl Layout<'_> {
    pub const UNBOUNDED: Self = Self { files_url: None, overflow: "", budget: usize::MAX };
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
    if let Some(fix) = &finding.fix {
        let caution = if fix.safe { "" } else { " It may not be what you meant." };
        // A suggestion is applied as it stands, so one that had to be made safe to show is only shown.
        let block = fenced("suggestion", &fix.replacement);
        body += &if as_suggestion && block.contains(&fix.replacement.replace("\r\n", "\n")) {
            format!("\n{block}\nRendered again with this fix, the finding is gone.{caution}\n")
        } else {
            format!(
                "\nThis ends the finding, in place of {} of {}.{caution}\n\n{}",
                fix.lines(),
                code(&fix.path),
                fenced("yaml", &fix.replacement)
            )
        };
    }
    body
}

/// A heading with entries, of which the last ones can be left out.
struct Section {
    name: &'static str,
    opening: String,
    entries: Vec<String>,
    closing: &'static str,
    left_out: usize,
}

impl Section {
    fn new(
        name: &'static str,
        opening: impl Into<String>,
        entries: impl IntoIterator<Item = String>,
    ) -> Self {
        Self {
            name,
            opening: opening.into(),
            entries: entries.into_iter().collect(),
            closing: "",
            left_out: 0,
        }
    }

    fn folded(name: &'static str, title: &str, entries: impl IntoIterator<Item = String>) -> Self {
        Self {
            closing: "\n</details>\n",
            ..Self::new(name, format!("<details><summary>{title}</summary>\n\n"), entries)
        }
    }

    fn note(&self, layout: &Layout) -> String {
        if self.left_out == 0 {
            String::new()
        } else {
            format!(
                "\n_For lack of room, {} of the {} are {}._\n",
                self.left_out, self.name, layout.overflow
            )
        }
    }

    fn render(&self, layout: &Layout) -> String {
        let body = if self.entries.is_empty() {
            String::new()
        } else {
            format!("\n{}{}{}", self.opening, self.entries.concat(), self.closing)
        };
        body + &self.note(layout)
    }
}

/// Leaves out entries, from the last section first, until the whole fits.
fn fit(title: String, mut sections: Vec<Section>, layout: &Layout) -> String {
    let mut size =
        title.len() + sections.iter().map(|section| section.render(layout).len()).sum::<usize>();
    for section in sections.iter_mut().rev().filter(|section| !section.entries.is_empty()) {
        if size <= layout.budget {
            break;
        }
        size += 80 + layout.overflow.len();
        while size > layout.budget
            && let Some(entry) = section.entries.pop()
        {
            size -= entry.len();
            section.left_out += 1;
        }
    }
    sections.iter().fold(title, |page, section| page + &section.render(layout))
}

pub fn summary(report: &Report, layout: &Layout) -> String {
    let conflict = if report.conflict { format!("\n{CONFLICT_NOTE}\n") } else { String::new() };
    let groups = report.findings_by_heading().into_iter();
    let mut sections: Vec<_> = groups
        .map(|(heading, findings)| {
            Section::new(
                "findings",
                format!("#### {heading}\n\n"),
                findings.iter().map(|finding| listed_finding(finding, layout)),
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
            application.effect()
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
    sections.extend([
        Section::new("unchecked items", "#### Not checked\n\n", unseen),
        Section::new("assumptions", "#### Assumed\n\n", assumed),
        Section::new("policies not evaluated", "#### Policies not evaluated\n\n", not_evaluated),
        Section::new("ignored findings", "#### Ignored\n\n", dismissed),
        Section::new(
            "applications",
            "| Application | Cluster | Status | Resources |\n|---|---|---|---|\n",
            applications,
        ),
        Section::new(
            "image changes",
            "| Image before | Image after | In |\n|---|---|---|\n",
            images,
        ),
        Section::folded("sync orders", "Sync order", orders),
        Section::folded("earlier changes", "Earlier changes to these resources", history),
        Section::folded(
            "changed resources",
            &format!("Rendered diff: {}", counted(report.changes.len(), "resource")),
            diffs(report),
        ),
    ]);
    fit(format!("### presync: {}\n{conflict}", report.verdict()), sections, layout)
}

/// The rendered diff alone.
pub fn diff(report: &Report, layout: &Layout) -> String {
    fit(
        String::new(),
        vec![Section::new("changed resources", "### Rendered diff\n\n", diffs(report))],
        layout,
    )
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
