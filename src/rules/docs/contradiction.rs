use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::claims::{self, Claim};
use super::facts::{self, Fact};
use super::passages;
use super::wording::{self, quote};
use crate::git::path;
use crate::rules::configmap::live_writes::{self, LiveWrite, Stance};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule =
    Rule { id: "docs/contradiction", page: include_str!("contradiction.md"), check };

struct Statement<'a> {
    file: &'a str,
    line: usize,
    sentence: String,
    headings: String,
    claim: Claim,
}

/// What one file says, and whether the change wrote each part.
#[derive(Default)]
struct Said<'a> {
    statements: Vec<(bool, Statement<'a>)>,
    writes: Vec<(bool, &'a str, LiveWrite)>,
}

fn check(change: &Change) -> Vec<Finding> {
    if change.diff.files.is_empty() {
        return Vec::new();
    }
    let facts = facts::of(change);
    let applications = change.after.applications().iter();
    // A workload's name that is a plain word, such as `server`, counts only in backticks.
    let workloads = ["Deployment", "StatefulSet"].map(|kind| change.after.of_kind("apps", kind));
    let hyphenated = workloads.iter().flatten().filter(|workload| workload.id.name.contains('-'));
    let names: HashSet<String> = applications
        .map(|application| application.name.to_lowercase())
        .chain(hyphenated.map(|workload| workload.id.name.clone()))
        .chain(facts.iter().map(|fact| fact.name.clone()))
        .collect();
    let mut said = Said::default();
    said.read(change, change.files.iter().map(String::as_str).collect(), &names);
    if facts.is_empty() && said.new_statements().next().is_none() && said.denials().next().is_none()
    {
        return Vec::new();
    }
    said.read(change, untouched_files(change, &said, &facts), &names);

    let (new, old): (Vec<_>, Vec<_>) = said.statements.iter().partition(|(is_new, _)| *is_new);
    let mut findings = Vec::new();
    for (_, old) in old {
        let by_text = new.iter().filter_map(|(_, new)| against_text(old, new));
        let by_fact = facts.iter().filter_map(|fact| against_fact(old, fact));
        // Of equals the last is taken, and a sentence is more telling than a setting.
        findings.extend(by_fact.chain(by_text).max_by_key(|finding| finding.severity));
    }
    let denials: Vec<_> = said.denials().collect();
    for (_, file, old) in
        said.writes.iter().filter(|(is_new, _, live)| !is_new && live.stance == Stance::Prescribed)
    {
        findings.extend(
            denials
                .iter()
                .find_map(|(new_file, new)| against_denial(change, (file, old), (new_file, new))),
        );
    }
    findings
}

/// The files beside those that changed, and the docs that name a subject of the change or lie beside one.
fn untouched_files<'a>(change: &Change<'a>, said: &Said, facts: &[Fact]) -> Vec<&'a str> {
    let changed: HashSet<&str> = change.files.iter().map(|file| path::parent(file)).collect();
    let inputs = facts.iter().flat_map(|fact| &fact.application.render.inputs);
    let beside: HashSet<&str> =
        inputs.flat_map(|input| [input.path.as_str(), path::parent(&input.path)]).collect();
    let subjects: BTreeSet<&str> = said
        .new_statements()
        .flat_map(|statement| &statement.claim.names)
        .chain(facts.iter().map(|fact| &fact.name))
        .chain(said.denials().map(|(_, live)| &live.write.name))
        // A name of several words may be wrapped.
        .filter_map(|name| name.split_whitespace().next())
        .collect();
    let names_a_subject = |file: &str| {
        let text = change.after.tree.text(file).unwrap_or_default().to_lowercase();
        subjects.iter().any(|subject| text.contains(subject))
    };
    let may_matter = |file: &&str| {
        let folder = path::parent(file);
        match passages::is_doc(file) {
            true => changed.contains(folder) || beside.contains(folder) || names_a_subject(file),
            false => path::is_yaml(file) && changed.contains(folder),
        }
    };
    let files = change.after.tree.files("").into_par_iter();
    files.filter(may_matter).filter(|file| !change.diff.touches(file)).collect()
}

impl<'a> Said<'a> {
    fn new_statements(&self) -> impl Iterator<Item = &Statement<'a>> {
        self.statements.iter().filter(|(is_new, _)| *is_new).map(|(_, statement)| statement)
    }

    /// The live writes that the change says not to make, each with its file.
    fn denials(&self) -> impl Iterator<Item = (&'a str, &LiveWrite)> {
        let writes = self.writes.iter();
        let new = writes.filter(|(is_new, _, live)| *is_new && live.stance == Stance::Denied);
        new.map(|(_, file, live)| (*file, live))
    }

    fn read(&mut self, change: &Change, files: Vec<&'a str>, names: &HashSet<String>) {
        let by_file = files.into_par_iter().map(|file| {
            let mut said = Self::default();
            said.read_file(change, file, names);
            said
        });
        for said in by_file.collect::<Vec<_>>() {
            self.statements.extend(said.statements);
            self.writes.extend(said.writes);
        }
    }

    fn read_file(&mut self, change: &Change, file: &'a str, names: &HashSet<String>) {
        let Ok(text) = change.after.tree.text(file) else { return };
        let edits = change.diff.touches(file).then(|| change.lines_of(file));
        let is_new = |line| edits.as_ref().is_some_and(|edits| edits.is_new(line));
        for passage in
            passages::of(file, &text).iter().filter(|passage| !wording::is_history(file, passage))
        {
            for sentence in passage.sentences() {
                for (offset, claim) in
                    claims::in_sentence(&sentence.text, &|word| names.contains(word))
                {
                    let line = sentence.line_at(offset);
                    let headings = passage.headings.join(" ").to_lowercase();
                    self.statements.push((
                        is_new(line),
                        Statement { file, line, sentence: sentence.text.clone(), headings, claim },
                    ));
                }
            }
        }
        self.writes.extend(
            live_writes::in_file(file, &text)
                .into_iter()
                .map(|live| (is_new(live.line), file, live)),
        );
    }
}

impl Statement<'_> {
    /// All that tells which environment it speaks of.
    fn setting(&self) -> String {
        format!("{} {} {}", self.file, self.headings, self.sentence)
    }

    fn finding(&self, severity: Severity, deed: &str) -> Finding {
        let message = format!(
            "Readers will be misled: this still says {}, but the change {deed}. Update or remove it.",
            quote(&self.sentence)
        );
        let subject = format!("{:?} {}", self.claim.names, self.claim.predicate);
        Finding::new(severity, Outcome::Misleads, Place::line(self.file, self.line), message)
            .about(subject)
    }
}

fn in_other_environments(one: &str, other: &str) -> bool {
    let (one, other) = (wording::environments(one), wording::environments(other));
    !one.is_empty()
        && !other.is_empty()
        && !one.iter().any(|environment| other.contains(environment))
}

fn against_text(old: &Statement, new: &Statement) -> Option<Finding> {
    if !old.claim.opposes(&new.claim) || in_other_environments(&old.setting(), &new.setting()) {
        return None;
    }
    let (ours, theirs) = (&old.claim.names, &new.claim.names);
    let severity = if !ours.is_empty() && ours == theirs {
        Severity::Warning
    } else if (ours.is_subset(theirs) || theirs.is_subset(ours))
        && old.claim.topic.len() > 1
        && path::parent(old.file) == path::parent(new.file)
    {
        Severity::Notice
    } else {
        return None;
    };
    Some(old.finding(
        severity,
        &format!("says {} at `{}:{}`", quote(&new.sentence), new.file, new.line),
    ))
}

fn against_fact(old: &Statement, fact: &Fact) -> Option<Finding> {
    let application = fact.application;
    let folder = path::parent(old.file);
    let is_beside = || {
        !folder.is_empty()
            && application
                .render
                .inputs
                .iter()
                .any(|input| input.path == folder || path::parent(&input.path) == folder)
    };
    let own_name = application.name.to_lowercase();
    let names = &old.claim.names;
    let is_about = || match names.is_empty() {
        true => {
            let mut headings = old.headings.split(|c: char| !c.is_alphanumeric() && c != '-');
            fact.name == own_name && is_beside() || headings.any(|word| word == fact.name)
        }
        // "`cart` in `shop`" is not about all of `shop`.
        false if fact.name == own_name => {
            let is_part = |name: &String| {
                *name != own_name
                    && application.render.resources.iter().any(|part| part.id.name == *name)
            };
            names.contains(&own_name) && !names.iter().any(is_part)
        }
        false => names.contains(&fact.name),
    };
    let denied = fact.claims.iter().any(|claim| old.claim.opposes(claim)) && is_about();
    let elsewhere = || {
        in_other_environments(
            &old.setting(),
            &format!("{} {}", application.key, application.cluster),
        )
    };
    (denied && !elsewhere())
        .then(|| old.finding(Severity::Warning, &fact.deed).concerning(application))
}

fn against_denial(
    change: &Change,
    (file, old): (&str, &LiveWrite),
    (new_file, new): (&str, &LiveWrite),
) -> Option<Finding> {
    let target = *old
        .targets(change.after)
        .first()
        .filter(|_| old.write.name == new.write.name && old.write.kind == new.write.kind)?;
    let message = format!(
        "Readers will still change {} `{}` by hand, as this asks them to, although the change says {} at \
         `{new_file}:{}`. Remove the step here too.",
        target.id.kind,
        target.id.name,
        quote(&new.context),
        new.line,
    );
    Some(
        Finding::warning(Outcome::Misleads, Place::line(file, old.line), message)
            .about(&old.write.name)
            .concerning(target.application),
    )
}
