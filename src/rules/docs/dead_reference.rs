use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::budget::{Budget, steps_for, weight};
use crate::git::path;
use crate::manifest::ValueExt;
use crate::model::workload::Workload;
use crate::model::{Placed, Snapshot};
use crate::prose::kubectl::SHORT_NAMES;
use crate::prose::passages::{self, is_doc};
use crate::prose::statements::Statement;
use crate::prose::wording::{any_of, is_past, occurrences, pattern, quote};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("docs/dead-reference", include_str!("dead_reference.md"), check);

static PATH: LazyLock<Regex> = pattern!(r"[a-z0-9_./:@%-]*[a-z0-9_/]");
static SAYS_GONE: LazyLock<Regex> = pattern!(
    r"\b(removed?|deleted?|dropped|retired|gone|no longer|former|old|legacy|renamed|moved|replaced|superseded|instead of|e\.g|example|create)\b"
);
static NAMESPACE_FLAG: LazyLock<Regex> = pattern!(r"(?:\s-n|--namespace)[ =]([a-z0-9-]+)");

/// A name in a statement that led somewhere before the change.
struct Dead {
    at: usize,
    written: String,
    fate: String,
    successor: Option<String>,
}

struct Losses<'a> {
    change: &'a Change<'a>,
    /// Files and folders that are gone, each with its new name if it has one.
    paths: BTreeMap<&'a str, Option<&'a str>>,
    resources: Vec<(Placed<'a>, Option<&'a str>)>,
    /// The last parts of `paths`.
    names: HashSet<&'a str>,
}

fn check(change: &Change) -> Vec<Finding> {
    let paths = lost_paths(change);
    let names = paths.keys().map(|lost| path::name(lost)).collect();
    let losses = Losses { change, paths, names, resources: lost_resources(change) };
    let needles: BTreeSet<_> = losses
        .names
        .iter()
        .copied()
        .chain(losses.resources.iter().map(|(lost, _)| lost.resource.id.name.as_str()))
        .collect();
    if needles.is_empty() {
        return Vec::new();
    }
    let needles = any_of(needles);
    let folders: HashSet<_> = change.files.iter().map(|file| path::parent(file)).collect();
    let has_comments_to_read = |file: &str| {
        let may_name_a_loss = !losses.paths.is_empty() || folders.contains(path::parent(file));
        may_name_a_loss && (path::is_yaml(file) || file.ends_with(".sh"))
    };
    let files = change.after.files().into_iter();
    let files = files.filter(|file| is_doc(file) || has_comments_to_read(file));
    let finding = |file: &str| {
        let document = change.texts.prose(file)?;
        needles.as_ref().is_none_or(|needles| needles.is_match(&document.text)).then_some(())?;
        let current = document.statements().iter().filter(|statement| !is_excused(statement));
        let (budget, mut dead, mut unjudged) = (passages::budget(), Vec::new(), None);
        for statement in current {
            let found = losses
                .path_in(file, statement, &budget)
                .or_else(|| losses.resource_in(statement, &budget));
            if let Err(bound) = budget.check() {
                unjudged = Some(Finding::unjudged(Place::line(file, statement.line_at(0)), bound));
                break;
            }
            dead.extend(found.map(|found| (statement, found)));
        }
        let told =
            dead.first().map(|(statement, first)| tell(file, statement, first, dead.len() - 1));
        Some(told.into_iter().chain(unjudged))
    };
    files.filter_map(finding).flatten().collect()
}

fn is_excused(statement: &Statement) -> bool {
    // Words in a path, such as `old-shop`, say nothing.
    let words = statement
        .text
        .split_whitespace()
        .filter(|word| !word.contains('/') && !word.contains(".y"))
        .collect::<Vec<_>>()
        .join(" ");
    SAYS_GONE.is_match(&words) || !statement.is_code && is_past(&words)
}

fn tell(file: &str, statement: &Statement, dead: &Dead, more: usize) -> Finding {
    let line = statement.line_at(dead.at);
    let others = if more == 0 {
        String::new()
    } else {
        format!(" {more} more in this file lead nowhere too.")
    };
    let message = format!(
        "This will lead nowhere: it says {}, and the change {}. Update it too.{others}",
        quote(&statement.text),
        dead.fate
    );
    let finding =
        Finding::warning(Outcome::Misleads, Place::line(file, line), message).about(&dead.written);
    match &dead.successor {
        Some(new) => finding.unsafe_fix([Edit::Text {
            path: file.into(),
            line,
            old: dead.written.clone(),
            new: new.clone(),
        }]),
        None => finding,
    }
}

fn lost_paths<'a>(change: &Change<'a>) -> BTreeMap<&'a str, Option<&'a str>> {
    let mut lost = BTreeMap::new();
    for file in &change.diff.files {
        let Some(old) = file.before.as_deref().filter(|old| !change.after.has_path(old)) else {
            continue;
        };
        lost.insert(old, file.after.as_deref());
        lost.extend(
            path::ancestors(old)
                .filter(|folder| !change.after.has_path(folder))
                .map(|folder| (folder, None)),
        );
    }
    lost
}

/// Those that no application has any more, each with the one that took its place.
fn lost_resources<'a>(change: &Change<'a>) -> Vec<(Placed<'a>, Option<&'a str>)> {
    let is_seen = |key: &&String| {
        change.after.application(key).is_none_or(|application| application.is_seen_whole())
    };
    let old = change.scope.iter().filter(is_seen).flat_map(|key| change.before.resources_in(key));
    let is_gone = |old: &Placed| {
        let is_it = |other: Placed| {
            other.id.kind == old.id.kind && other.lasting_name() == old.lasting_name()
        };
        // Another kind, such as an ExternalSecret, may produce it.
        let may_produce = |other: Placed| {
            old.id.kind == "Secret"
                && other.id.kind.contains("Secret")
                && other.body().has_text(&|text| text == old.id.name)
        };
        let mut own = change.after.resources_in(&old.application.key);
        !own.any(|other| is_it(other) || may_produce(other))
            && !change.after.of_kind(&old.id.group, &old.id.kind).into_iter().any(is_it)
    };
    let successor = |old: Placed<'a>| {
        let mut new = change
            .after
            .resources_in(&old.application.key)
            .filter(|new| new.id.kind == old.id.kind && change.earlier(*new).is_none());
        new.next().filter(|_| new.next().is_none()).map(|new| new.resource.id.name.as_str())
    };
    let mut seen = HashSet::new();
    old.filter(is_gone)
        .filter(|old| seen.insert(&old.resource.id))
        .map(|old| (old, successor(old)))
        .collect()
}

/// What a written path means in a tree: from the doc's folder, from the root, or as the end of just one path.
fn meanings<'a>(
    snapshot: &'a Snapshot,
    folder: &str,
    written: &str,
    budget: &Budget,
) -> Vec<String> {
    let direct = path::ancestors(&path::child(folder, "_"))
        .filter_map(|above| path::join(above, written))
        .find(|meant| !meant.is_empty() && snapshot.has_path(meant));
    let ending = format!("/{}", written.trim_matches('/'));
    let by_ending = || {
        let all = [snapshot.files(), snapshot.folders()].concat();
        let _ = budget.spend(all.len());
        all.into_iter()
            .filter(|candidate: &&'a str| candidate.ends_with(&ending))
            .map(String::from)
            .collect()
    };
    direct.map_or_else(by_ending, |meant| vec![meant])
}

impl Losses<'_> {
    fn path_in(&self, file: &str, statement: &Statement, budget: &Budget) -> Option<Dead> {
        let (before, after) = (self.change.before, self.change.after);
        let old_folder = path::parent(self.change.diff.old_name(file).unwrap_or(file));
        PATH.find_iter(&statement.text).find_map(|found| {
            let on_github = ["/blob/", "/tree/"].iter().find_map(|view| {
                found
                    .as_str()
                    .split_once(view)?
                    .1
                    .split_once('/')
                    .filter(|(branch, _)| matches!(*branch, "main" | "master" | "HEAD"))
                    .filter(|_| self.may_be_this_repository(found.as_str()))
            });
            let written = on_github.map_or(found.as_str(), |(_, inside)| inside);
            let last = path::name(written.trim_end_matches('/'));
            if !(written.contains('/') || written.contains('.'))
                || written.contains(':')
                || !self.names.contains(last)
            {
                return None;
            }
            // Text about a tool's dotfiles describes the tool, wherever it is used.
            if written
                .strip_prefix('.')
                .is_some_and(|rest| !rest.starts_with(['.', '/']) && !rest.starts_with("github"))
            {
                return None;
            }
            budget.spend(20).ok()?;
            let meant = meanings(before, old_folder, written, budget);
            let [meant] = meant.as_slice() else { return None };
            // A link from the doc's own folder has one meaning. A looser mention lives while anything fits it.
            let is_link =
                written.contains('/') && path::join(old_folder, written).as_ref() == Some(meant);
            let still_resolves = match is_link {
                true => {
                    path::join(path::parent(file), written).is_some_and(|now| after.has_path(&now))
                }
                false => !meanings(after, path::parent(file), written, budget).is_empty(),
            };
            if still_resolves {
                return None;
            }
            let new = *self.paths.get(meant.as_str())?;
            let successor = new.map(|new| match written {
                _ if written == meant => new.into(),
                _ if !written.contains('/') => path::name(new).into(),
                _ => path::relative(path::parent(file), new),
            });
            let fate = new.map_or_else(
                || format!("removes `{meant}`"),
                |new| format!("renames `{meant}` to `{new}`"),
            );
            Some(Dead { at: found.start(), written: written.into(), fate, successor })
        })
    }

    /// Whether a link leads into the repository under review, as far as its applications tell its name.
    fn may_be_this_repository(&self, link: &str) -> bool {
        let applications = self.change.after.applications().iter();
        let sources = applications.flat_map(|application| {
            let spec = application.manifest().at("spec");
            spec.items_at("sources").iter().chain([&spec["source"]])
        });
        let mut names = sources
            .filter(|source| source.get("chart").is_none())
            .filter_map(|source| source.str_at("repoURL"))
            .map(|url| path::name(url.trim_end_matches('/').trim_end_matches(".git")))
            .peekable();
        names.peek().is_none() || names.any(|name| link.contains(&format!("/{name}/")))
    }

    /// Whether the name alone can only mean what is lost: it is no plain word, and its application knows it no more.
    fn is_unmistakable(&self, lost: Placed, budget: &Budget) -> bool {
        let (after, name) = (self.change.after, &lost.id.name);
        let is_known_by_name = Workload::of(lost).is_some() || lost.id.group.is_empty();
        let lives_on = || {
            after.applications().iter().any(|application| {
                budget.spend(1 + application.resources().len() / 4).is_err()
                    || application.name == *name
                    || application.resources().iter().any(|other| other.lasting_name() == name)
            })
        };
        let is_still_mentioned = || {
            let Some(application) = after.application(&lost.application.key) else { return true };
            application.resources().iter().map(|other| other.body()).any(|other| {
                budget.spend(weight(other)).is_err() || other.has_text(&|text| text == name)
            })
        };
        is_known_by_name && name.contains('-') && !lives_on() && !is_still_mentioned()
    }

    fn resource_in(&self, statement: &Statement, budget: &Budget) -> Option<Dead> {
        let text = statement.text.to_ascii_lowercase();
        let namespace = NAMESPACE_FLAG.captures(&text).map(|found| found[1].to_owned());
        let size = steps_for(text.len());
        budget.spend(self.resources.len() * size / 4).ok()?;
        let mut named = self.resources.iter().filter(|(lost, _)| text.contains(&lost.id.name));
        named.find_map(|(lost, successor)| {
            budget.spend(20 * size).ok()?;
            let (kind, name) = (lost.id.kind.to_lowercase(), lost.id.name.as_str());
            let short = SHORT_NAMES
                .iter()
                .find(|(_, long)| *long == kind)
                .map(|(short, _)| short.to_string());
            let is_command =
                text.contains("kubectl ") || text.contains("oc ") || text.contains("flux ");
            let ways = |kind: String| {
                [
                    (format!("{kind}/{name}"), true),
                    (format!("{kind} {name}"), is_command),
                    (format!("{kind} `{name}`"), true),
                    (format!("`{name}` {kind}"), true),
                ]
            };
            let mut ways = [kind.clone(), format!("{kind}s")]
                .into_iter()
                .chain(short)
                .flat_map(ways)
                .filter(|(_, applies)| *applies);
            let address = format!("{name}.{}.svc", lost.namespace());
            let by_address = || {
                text.match_indices(&address).map(|(at, _)| at).find(|at| {
                    kind == "service"
                        && !text[..*at]
                            .ends_with(|letter: char| letter.is_alphanumeric() || letter == '-')
                })
            };
            let by_name = || {
                let at = text.find(&format!("`{name}`"))? + 1;
                self.is_unmistakable(*lost, budget).then(|| (at, name.to_owned()))
            };
            let (at, way) = ways
                .find_map(|(way, _)| Some((occurrences(&text, &way).next()?, way.clone())))
                .or_else(|| Some((by_address()?, address.clone())))
                .or_else(by_name)?;
            let is_elsewhere = namespace.as_ref().is_some_and(|namespace| {
                !lost.namespace().is_empty() && namespace != lost.namespace()
            });
            let written = statement
                .text
                .get(at..at + way.len())
                .filter(|_| !is_elsewhere && !text[at + way.len()..].starts_with('/'))?;
            let fate = successor.map_or_else(
                || format!("removes {}", lost.title()),
                |new| format!("renames {} to `{new}`", lost.title()),
            );
            Some(Dead {
                at,
                written: written.into(),
                fate,
                successor: successor.map(|new| written.replacen(name, new, 1)),
            })
        })
    }
}
