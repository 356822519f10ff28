//! A report as a compiler would print it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::escape::printable;
use super::{CONFLICT_NOTE, Finding, Report, Severity, Topic, counted, highlights, listed};

const WIDTH: usize = 96;

pub fn render(report: &Report, colour: bool, with_diff: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let mut sections = Vec::new();
    if with_diff {
        sections.push(diff(report, colour));
    }
    sections.extend(report.findings.iter().map(|finding| diagnostic(finding, &renderer)));
    // The images have a section of their own.
    let topics = report.highlights_by_topic().filter(|(topic, _)| *topic != Topic::Image);
    let highlights = topics.map(|(topic, highlights)| {
        format!("{}: {}", topic.title(), highlights::line(highlights, 4 * WIDTH, str::to_owned))
    });
    let changes = highlights.chain(report.first_like_changes(str::to_owned));
    let changes = changes.map(|line| format!("  {}", wrapped(&line).replace('\n', "\n    ")));
    sections.push(titled("What changes", changes.collect()));
    let mut lines = Vec::new();
    for application in &report.applications {
        lines.push(format!(
            "  {} ({}): {}; {}",
            application.label,
            application.cluster,
            application.status.name(),
            report.effect_on(application)
        ));
    }
    sections.push(titled("Applications", lines));
    let images = report.images.iter().map(|image| {
        format!(
            "  {} -> {} in {}",
            image.before.as_deref().unwrap_or("(new)"),
            image.after,
            listed(&image.applications, str::to_owned)
        )
    });
    sections.push(titled("Images", images.collect()));
    let unseen = report.unseen.iter().map(|unseen| {
        format!(
            "  {}: {}. {}",
            listed(&unseen.subjects, str::to_owned),
            unseen.reason,
            unseen.remedy
        )
    });
    sections.push(titled("Not checked", unseen.collect()));
    let assumed = report
        .assumed
        .iter()
        .map(|assumed| format!("  That {}. {}", assumed.assumption, assumed.remedy));
    sections.push(titled("Assumed", assumed.collect()));
    let not_evaluated = report
        .not_evaluated
        .iter()
        .map(|own| format!("  {}: {}", listed(&own.policies, str::to_owned), own.remark()));
    sections.push(titled("Policies not evaluated", not_evaluated.collect()));
    let dismissed = report.dismissed.iter().map(|dismissed| {
        format!(
            "  {} at {}:{}, by {}: {}",
            dismissed.finding.rule,
            dismissed.finding.path,
            dismissed.finding.line,
            dismissed.by,
            dismissed.reason
        )
    });
    sections.push(titled("Ignored", dismissed.collect()));
    sections.extend(report.conflict.then(|| CONFLICT_NOTE.into()));
    sections.push(format!("{}.\n", report.verdict()));
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n")
}

fn titled(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        String::new()
    } else {
        printable(&format!("{title}:\n{}", lines.join("\n")))
    }
}

fn diagnostic(finding: &Finding, renderer: &Renderer) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Notice => Level::NOTE.with_name("notice"),
    };
    let excerpt = printable(&finding.excerpt);
    let marked = excerpt.len() - excerpt.trim_start().len()
        ..excerpt.trim_end().len().max(excerpt.len() - excerpt.trim_start().len());
    let source = Snippet::source(&excerpt)
        .line_start(finding.line)
        .path(printable(&finding.path))
        .annotation(AnnotationKind::Primary.span(marked));
    let mut group = level
        .primary_title(finding.heading())
        .id(&finding.rule)
        .element(source)
        .element(Level::NOTE.no_name().message(wrapped(&printable(&finding.message))));
    if !finding.applications.is_empty() {
        group = group
            .element(Level::NOTE.with_name("in").message(listed(&finding.applications, printable)));
    }
    if let Some(fix) = &finding.fix {
        let command = if fix.safe { "presync fix" } else { "presync fix --unsafe" };
        let text = match printable(fix.replacement.trim_end()) {
            nothing if nothing.is_empty() => format!("`{command}` deletes {}", fix.lines()),
            lines => format!("`{command}` writes\n{lines}"),
        };
        group = group.element(Level::HELP.message(text));
    }
    renderer.render(&[group])
}

fn wrapped(text: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.is_empty() => line.push_str(word),
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines.join("\n")
}

fn diff(report: &Report, colour: bool) -> String {
    let mut lines = Vec::new();
    for change in &report.changes {
        lines.push(format!(
            "{} {} in {}",
            change.resource,
            change.action.name(),
            listed(&change.applications, str::to_owned)
        ));
        lines.extend(change.diff.lines().map(String::from));
        lines.extend((!change.folded.is_empty()).then(|| {
            format!(
                "  ({} of chart versions and checksums folded)",
                counted(change.folded.len(), "line")
            )
        }));
        lines.push(String::new());
    }
    let painted = |line: &String| match (printable(line), line.chars().next()) {
        (line, Some('+')) if colour => format!("\x1b[32m{line}\x1b[0m"),
        (line, Some('-')) if colour => format!("\x1b[31m{line}\x1b[0m"),
        (line, _) => line,
    };
    lines.iter().map(painted).collect::<Vec<_>>().join("\n").trim_end().into()
}
