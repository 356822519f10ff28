use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::facts::{self, Fact};
use crate::budget::{Bound, Budget, steps_for};
use crate::git::path;
use crate::model::Placed;
use crate::prose::claims::{self, Claim};
use crate::prose::live_writes::{LiveWrite, Stance, Write};
use crate::prose::passages::{self, Form, Passage};
use crate::prose::wording::{self, quote};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule = Rule::new("docs/contradiction", include_str!("contradiction.md"), check);

/// Each is located and shown with a new look at its whole file.
const STEPS_PER_FINDING: usize = 10_000;

struct Statement<'a> {
    is_new: bool,
    file: &'a str,
    line: usize,
    sentence: Arc<str>,
    headings: Arc<str>,
    claim: Claim,
}

/// What one file says, and whether the change wrote each part.
#[derive(Default)]
struct Said<'a> {
    statements: Vec<Statement<'a>>,
    writes: Vec<(bool, &'a str, LiveWrite)>,
    unjudged: Vec<Finding>,
}

/// Which passages are read for their statements.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    New,
    All,
}

fn check(change: &Change) -> Vec<Finding> {
    if change.diff.files.is_empty() {
        return Vec::new();
    }
    let facts = facts::of(change);
    let applications = change.after.applications().iter();
    let names: HashSet<String> = applications
        .map(|application| application.name.to_lowercase())
        .chain(facts.iter().map(|fact| fact.name.clone()))
        .collect();
    let mut said = Said::default();
    let changed = || change.files.iter().map(String::as_str).collect();
    said.read(change, changed(), &names, Extent::New);
    if facts.is_empty() && said.new_statements().next().is_none() && said.denials().next().is_none()
    {
        return said.unjudged;
    }
    let files = [changed(), untouched_files(change, &said, &facts)].concat();
    let mut said = Said::default();
    said.read(change, files, &names, Extent::All);

    let mut findings = std::mem::take(&mut said.unjudged);
    let mut new: HashMap<_, Vec<_>> = HashMap::new();
    for statement in said.new_statements() {
        let Claim { predicate, topic, holds, .. } = &statement.claim;
        new.entry((predicate, topic, *holds)).or_default().push(statement);
    }
    for of_file in said.statements.chunk_by(|one, other| one.file == other.file) {
        let budget = passages::budget();
        for old in of_file.iter().filter(|statement| !statement.is_new) {
            let Claim { predicate, topic, holds, .. } = &old.claim;
            let opposed = new.get(&(predicate, topic, !holds)).map_or(&[][..], Vec::as_slice);
            match strongest_against(old, opposed, &facts, &budget) {
                Ok(finding) => findings.extend(finding),
                Err(bound) => {
                    findings.push(Finding::unjudged(Place::line(old.file, old.line), bound));
                    break;
                }
            }
        }
    }
    let mut denials = HashMap::new();
    for (file, new) in said.denials() {
        denials.entry((&new.write.kind, &new.write.name)).or_insert((file, new));
    }
    let (mut targets, mut budgets) = (HashMap::new(), HashMap::new());
    for (_, file, old) in
        said.writes.iter().filter(|(is_new, _, live)| !is_new && live.stance == Stance::Prescribed)
    {
        let Write { kind, name, namespace, .. } = &old.write;
        let Some(denial) = denials.get(&(kind, name)) else { continue };
        let target = targets
            .entry((kind, name, namespace))
            .or_insert_with(|| change.targets_of(&old.write).first().copied());
        let budget = budgets.entry(file).or_insert_with(passages::budget);
        let Some(target) = target.filter(|_| budget.check().is_ok()) else { continue };
        findings.push(match budget.spend(STEPS_PER_FINDING) {
            Ok(()) => against_denial(target, (file, old), *denial),
            Err(bound) => Finding::unjudged(Place::line(file, old.line), bound),
        });
    }
    findings
}

fn strongest_against(
    old: &Statement,
    opposed: &[&Statement],
    facts: &[Fact],
    budget: &Budget,
) -> Result<Option<Finding>, Bound> {
    budget.spend((opposed.len() + facts.len()) / 4)?;
    let mut found: Vec<_> = facts.iter().filter_map(|fact| against_fact(old, fact)).collect();
    for new in opposed {
        let Some(severity) = severity_between(old, new) else { continue };
        let texts = [&old.sentence, &old.headings, &new.sentence, &new.headings];
        budget.spend(texts.iter().map(|text| 8 * steps_for(text.len())).sum())?;
        if !in_other_environments(&old.setting(), &new.setting()) {
            let deed = format!("says {} at `{}:{}`", quote(&new.sentence), new.file, new.line);
            found.push(old.finding(severity, &deed));
        }
    }
    budget.spend(if found.is_empty() { 0 } else { STEPS_PER_FINDING })?;
    // Of equals the last is taken, and a sentence is more telling than a setting.
    Ok(found.into_iter().max_by_key(|finding| finding.severity))
}

/// The files beside those that changed, and the docs that name a subject of the change or lie beside one.
fn untouched_files<'a>(change: &Change<'a>, said: &Said, facts: &[Fact]) -> Vec<&'a str> {
    let changed: HashSet<&str> = change.files.iter().map(|file| path::parent(file)).collect();
    let inputs = facts.iter().flat_map(|fact| fact.application.inputs());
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
    let subjects = wording::any_of(subjects);
    let mut files = change.docs_where(|file, document| {
        let folder = path::parent(file);
        changed.contains(folder)
            || beside.contains(folder)
            || subjects.as_ref().is_none_or(|subjects| subjects.is_match(document.lower()))
    });
    let is_near = |file: &&str| path::is_yaml(file) && changed.contains(path::parent(file));
    files.extend(change.after.files().into_iter().filter(is_near));
    files.retain(|file| !change.diff.touches(file));
    files.sort_unstable();
    files
}

impl<'a> Said<'a> {
    fn new_statements(&self) -> impl Iterator<Item = &Statement<'a>> {
        self.statements.iter().filter(|statement| statement.is_new)
    }

    /// The live writes that the change says not to make, each with its file.
    fn denials(&self) -> impl Iterator<Item = (&'a str, &LiveWrite)> {
        let writes = self.writes.iter();
        let new = writes.filter(|(is_new, _, live)| *is_new && live.stance == Stance::Denied);
        new.map(|(_, file, live)| (*file, live))
    }

    fn read(
        &mut self,
        change: &Change,
        files: Vec<&'a str>,
        names: &HashSet<String>,
        extent: Extent,
    ) {
        let by_file = files.into_par_iter().map(|file| {
            let mut said = Self::default();
            said.read_file(change, file, names, extent);
            said
        });
        for said in by_file.collect::<Vec<_>>() {
            self.statements.extend(said.statements);
            self.writes.extend(said.writes);
            self.unjudged.extend(said.unjudged);
        }
    }

    fn read_file(
        &mut self,
        change: &Change,
        file: &'a str,
        names: &HashSet<String>,
        extent: Extent,
    ) {
        let Some(document) = change.texts.prose(file) else { return };
        let edits = LazyCell::new(|| change.lines_of(file));
        let is_new = |line| edits.is_new(line);
        let reading = document.reading();
        // A long comment that the change does not touch is no news.
        let skipped = reading.skipped.iter().find(|(line, _)| path::is_doc(file) || is_new(*line));
        self.unjudged.extend(
            skipped.map(|(line, bound)| Finding::unjudged(Place::line(file, *line), *bound)),
        );
        let is_read = |passage: &&Passage| {
            let mut lines = (passage.line..).take(passage.text.lines().count());
            passage.form == Form::Prose
                && (extent == Extent::All || lines.any(is_new))
                && !wording::is_history(file, passage)
        };
        for passage in reading.passages.iter().filter(is_read) {
            let headings: Arc<str> = passage.headings.join(" ").to_lowercase().into();
            for sentence in passage.sentences() {
                let shared: Arc<str> = sentence.text.as_str().into();
                for (offset, claim) in claims::in_sentence(&shared, &|word| names.contains(word)) {
                    let (line, sentence, headings) =
                        (sentence.line_at(offset), shared.clone(), headings.clone());
                    let is_new = is_new(line);
                    self.statements.push(Statement {
                        is_new,
                        file,
                        line,
                        sentence,
                        headings,
                        claim,
                    });
                }
            }
        }
        self.writes.extend(
            document.live_writes().iter().cloned().map(|live| (is_new(live.line), file, live)),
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

/// `None` unless the two are of one thing, and cannot both be true.
fn severity_between(old: &Statement, new: &Statement) -> Option<Severity> {
    let (ours, theirs) = (&old.claim.names, &new.claim.names);
    let severity = if !ours.is_empty() && ours == theirs {
        Severity::Warning
    } else if old.claim.topic.len() > 1
        && (ours.is_subset(theirs) || theirs.is_subset(ours))
        && path::parent(old.file) == path::parent(new.file)
    {
        Severity::Notice
    } else {
        return None;
    };
    old.claim.opposes(&new.claim).then_some(severity)
}

fn against_fact(old: &Statement, fact: &Fact) -> Option<Finding> {
    let application = fact.application;
    let folder = path::parent(old.file);
    let is_here = |input: &str| input == folder || path::parent(input) == folder;
    let declared_in =
        application.declaration.as_ref().and_then(|own| own.resource.origin.file.as_deref());
    let is_in_declaration = declared_in == Some(old.file);
    let is_beside = || {
        is_in_declaration
            || !folder.is_empty() && application.inputs().iter().any(|input| is_here(&input.path))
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
                    && application.resources().iter().any(|part| part.id.name == *name)
            };
            names.contains(&own_name) && !names.iter().any(is_part)
        }
        false => names.contains(&fact.name),
    };
    let denied = fact.claims.iter().any(|claim| old.claim.opposes(claim)) && is_about();
    let setting = || format!("{} {}", application.key, application.cluster);
    (denied && !in_other_environments(&old.setting(), &setting()))
        .then(|| old.finding(Severity::Warning, &fact.deed).concerning(application))
}

fn against_denial(
    target: Placed,
    (file, old): (&str, &LiveWrite),
    (new_file, new): (&str, &LiveWrite),
) -> Finding {
    let message = format!(
        "Readers will still change {} `{}` by hand, as this asks them to, although the change says {} at \
         `{new_file}:{}`. Remove the step here too.",
        target.id.kind,
        target.id.name,
        quote(&new.context),
        new.line,
    );
    Finding::warning(Outcome::Misleads, Place::line(file, old.line), message)
        .about(&old.write.name)
        .concerning(target.application)
}
