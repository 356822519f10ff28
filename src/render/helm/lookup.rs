//! Whether a chart fails only because `lookup` finds nothing without a cluster.
//!
//! The template that failed is run again before all others, with every `lookup` made an error.
//! If it comes to the same failure, it looked nothing up on the way.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::git::path;
use crate::render::Gap;
use crate::render::job::Job;
use crate::render::workspace::{Call, Output, Workspace};

/// A function of one argument, so that a call with `lookup`'s four fails when it is reached.
const TRIPWIRE: &str = "adler32sum";
const FINISHED: &str = "presync-looked-nothing-up";
/// Helm runs the deepest templates first.
const DEPTH: usize = 40;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid pattern")
}
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)([({|=\s])lookup(\s+[\\"$.(`])"#));
/// A write of something computed to what all templates share.
static SHARES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)\b(?:set|(?:mustM|m)erge\w*)\s+\(?(?:[$\w.]*\.Values|[$.]\s)[^}]*(?:\$\w|include|lookup|tpl)",
    )
});
static TEMPLATE: LazyLock<regex::Regex> =
    LazyLock::new(|| crate::patterns::fixed(r"[\w.-]+/((?:charts/[\w.-]+/)*)templates/[\w./-]*\w"));

pub fn may_explain(
    job: &mut Job,
    workspace: &Workspace,
    call: &Call,
    complaint: &str,
) -> Result<bool, Gap> {
    // The outermost template is named first. Without one, it failed before any ran.
    let Some(failed) = TEMPLATE.captures(complaint) else { return Ok(false) };
    let mut trial = workspace.clone();
    let mut looks_up = false;
    for content in trial.files.values_mut().filter(|content| LOOKUP.is_match(content)) {
        let tripped = format!("${{1}}{TRIPWIRE}${{2}}");
        *content = LOOKUP.replace_all(content, tripped.as_bytes()).into_owned();
        looks_up = true;
    }
    let shares = |(file, content): (&String, &Vec<u8>)| {
        file.contains("/templates/") && SHARES.is_match(content)
    };
    if !looks_up || workspace.files.iter().any(shares) {
        return Ok(looks_up);
    }
    let first = format!("chart/templates/{}first.yaml", "z/".repeat(DEPTH));
    trial.add(first, running(&failed[0], &failed[1]).into())?;
    let Output::Refused(again) = trial.run(job, call)? else { return Ok(true) };
    let is_the_same = again.contains(FINISHED) || cause_of(&again) == cause_of(complaint);
    Ok(again.contains(TRIPWIRE) || !is_the_same)
}

/// A template that runs another as Helm would. `subcharts` is like `charts/db/charts/common/`.
fn running(template: &str, subcharts: &str) -> String {
    let names = subcharts.split('/').skip(1).step_by(2);
    let scope = names
        .fold("$".to_owned(), |outer, name| format!(r#"(index {outer} "Subcharts" "{name}")"#));
    let root = template.split('/').next().unwrap_or_default();
    let base = path::child(root, &format!("{subcharts}templates"));
    format!(
        r#"{{{{ $scope := set {scope} "Template" (dict "Name" "{template}" "BasePath" "{base}") }}}}
{{{{ $_ := include "{template}" $scope }}}}{{{{ fail "{FINISHED}" }}}}"#
    )
}

/// Its end, without the positions that lead there.
fn cause_of(complaint: &str) -> &str {
    let said = complaint.split("Use --debug flag").next().unwrap_or_default().trim_end();
    let line = said.lines().next_back().unwrap_or_default();
    line.rsplit(": ").next().unwrap_or_default().trim()
}
