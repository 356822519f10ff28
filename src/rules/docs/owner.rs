//! Whether a page speaks of the thing that a word was taken from.

use std::collections::{BTreeSet, HashSet};

use super::search::Mention;
use super::taken::{self, Holder, Shape, Taken};
use crate::discover::{Application, is_bootstrap};
use crate::git::path;
use crate::model::workload::Workload;
use crate::model::{Placed, Sought, kinds};
use crate::prose::code::{self, Code};
use crate::prose::wording::{environments, names};
use crate::rules::Change;

/// Too common to say which thing a page speaks of.
const COMMON: &str = "app apps base bases main default config values server controller controllers \
    infrastructure kustomization overlays k8s charts templates patches components resources manifests clusters";

/// A thing has a few environments. More namesakes than this are other things.
const TWINS: usize = 20;
/// An application has a few folders for its parts.
const PARTS: usize = 4;

pub fn is_telling(name: &str) -> bool {
    name.len() > 2
        && !COMMON.split(' ').any(|common| common == name)
        && (name.contains('-') || environments(name).is_empty())
}

/// The names of all that a page may speak of.
pub struct Owners<'a> {
    change: &'a Change<'a>,
    applications: HashSet<&'a str>,
}

impl<'a> Owners<'a> {
    pub fn new(change: &'a Change<'a>) -> Self {
        let applications = change.after.applications().iter().map(|own| own.name.as_str());
        Self { change, applications: applications.collect() }
    }

    /// Whether an application or a workload has one of these names. Only a workload can take a render.
    fn is_any_a_name(&self, words: &[&str]) -> bool {
        let has_pods =
            |kind: &str| kinds::all().any(|(_, own, about)| own == kind && about.pods.is_some());
        let is_a_workload = |word: &&str| {
            self.change
                .after
                .named(word, has_pods)
                .into_iter()
                .any(|own| Workload::of(own).is_some())
        };
        let mut telling = words.iter().filter(|word| word.len() > 3 && is_telling(word));
        telling.clone().any(|word| self.applications.contains(word)) || telling.any(is_a_workload)
    }

    /// By name, by heading, or by where the page stands. The nearest name decides.
    pub fn is_meant(&self, mention: &Mention<Taken>) -> bool {
        let (statement, [before, _, rest]) = (mention.statement(), mention.parts());
        let own = self.names_of(mention.of);
        let has_own = |text: &str| own.iter().any(|name| names(text, name));
        let has_other = |text: &str| {
            let lower = text.to_lowercase();
            let words = code::tokens(&lower).map(|(_, word, _)| word);
            self.is_any_a_name(&Vec::from_iter(words.filter(|word| !own.contains(word))))
        };
        // In "Unlike `web`, `api` runs 3 replicas" the clause says whose they are, and in a row the first cell.
        let is_anothers = || match statement.columns {
            Some(_) => before
                .trim_start_matches(['|', ' '])
                .split_once('|')
                .is_some_and(|(first, _)| !has_own(first) && has_other(first)),
            None => {
                let (start, end) =
                    (before.rsplit([',', ';']).next(), rest.split([',', ';']).next());
                !start.into_iter().chain(end).any(has_own) && start.is_some_and(has_other)
            }
        };
        let host = before.strip_suffix(':').and_then(|start| code::tokens(start).last());
        let is_anothers_port = mention.of.word.key().to_lowercase().ends_with("port")
            && host.is_some_and(|(_, host, _)| host.contains('-') && !has_own(host));
        let is_plain = mention.of.shape != Shape::Telling;
        // A paragraph may wander from one thing to another.
        let contexts = statement.contexts().skip(usize::from(is_plain && !statement.is_code));
        let texts = Vec::from_iter([statement.text.as_str()].into_iter().chain(contexts));
        let verdict = |(distance, text)| match has_own(text) {
            true => Some(distance == 0 || !is_plain || !has_other(text)),
            false => (is_plain && has_other(text)).then_some(false),
        };
        // Another's name can only speak against it.
        let may_be_meant =
            texts.iter().any(|text| has_own(text)) || !own.is_empty() && self.is_beside(mention);
        may_be_meant
            && !is_anothers_port
            && texts.into_iter().enumerate().find_map(verdict).unwrap_or(true)
            && !is_anothers()
            && self.holds_where_it_says(mention)
    }

    fn names_of<'b>(&self, taken: &Taken<'b>) -> BTreeSet<&'b str> {
        let is_rendered = |file: &str| {
            self.change.resources().any(|own| own.origin.file.as_deref() == Some(file))
        };
        let is_a_figure =
            taken.shape == Shape::Telling && taken.word.text.contains(char::is_numeric);
        let counts_pods = ["replicas", "instances"].contains(&taken.word.key());
        let all = match &taken.holder {
            // A folder's name is a guess, which a rendered object spares.
            Holder::File { file, .. } if !is_a_figure && is_rendered(file) => Vec::new(),
            Holder::File { file, .. } => {
                Vec::from_iter(path::ancestors(file).map(path::name).find(|name| is_telling(name)))
            }
            Holder::Objects(all) => {
                let of = |own: &Placed<'b>| {
                    let workloads =
                        own.snapshot.resources_of(own.application).filter_map(Workload::of);
                    // A database that an operator runs has its own pods.
                    let is_another = counts_pods && Workload::of(*own).is_none();
                    let count = workloads.take(2).count() + usize::from(is_another);
                    let is_alone = count <= 1 && !is_bootstrap(own);
                    let application = is_alone.then_some(own.application.name.as_str());
                    application.into_iter().chain([own.resource.lasting_name()])
                };
                all.iter().take(TWINS).flat_map(of).collect()
            }
        };
        all.into_iter().filter(|name| is_telling(name)).collect()
    }

    /// Whether the page's folder holds the source, and is one application's and not a shelf of many.
    fn is_beside(&self, mention: &Mention<Taken>) -> bool {
        let (folder, after) = (path::parent(mention.file), self.change.after);
        let is_source = |file: &str| match &mention.of.holder {
            Holder::File { file: own, .. } => *own == file,
            Holder::Objects(all) => all.iter().take(TWINS).any(|own| own.application.reads(file)),
        };
        let is_near = |file: &String| {
            path::within(file, folder).is_some_and(|below| below.matches('/').count() <= 2)
                && is_source(file)
        };
        let inside = after.files().into_iter().filter(|file| path::is_yaml(file));
        let parts =
            inside.filter_map(|file| path::within(path::parent(file), folder)).map(path::name);
        let is_one =
            || parts.filter(|name| is_telling(name)).collect::<HashSet<_>>().len() <= PARTS;
        !folder.is_empty() && self.change.files.iter().any(is_near) && is_one()
    }

    /// A statement about one environment is not touched by a change to another, nor a general one by a change to some.
    fn holds_where_it_says(&self, mention: &Mention<Taken>) -> bool {
        let statement = mention.statement();
        let contexts = [statement.text.as_str(), statement.columns.as_deref().unwrap_or_default()]
            .into_iter()
            .chain(statement.headings.iter().rev().map(String::as_str))
            .chain([mention.file]);
        let said = contexts.map(environments).find(|said| !said.is_empty()).unwrap_or_default();
        let (changed_in, kept_in) = self.environments_of(mention.of);
        let is_named = |all: &[Vec<String>]| all.iter().flatten().any(|own| said.contains(own));
        match said.is_empty() || changed_in.iter().all(Vec::is_empty) {
            true => kept_in.is_empty(),
            false => is_named(&changed_in) && !is_named(&kept_in),
        }
    }

    /// Where the word goes, and where the same thing keeps it.
    fn environments_of(&self, taken: &Taken) -> (Vec<Vec<String>>, Vec<Vec<String>>) {
        let of = |own: &Placed| {
            let Application { cluster, name, recipe, .. } = &**own.application;
            environments(&format!(
                "{cluster} {name} {} {}",
                own.namespace(),
                recipe.folders().join(" ")
            ))
        };
        let changed = match &taken.holder {
            // The file of one environment leaves the default as it is.
            Holder::File { file, .. } => {
                let own = environments(file);
                return (vec![own.clone()], Vec::from_iter((!own.is_empty()).then(Vec::new)));
            }
            Holder::Objects(all) => all,
        };
        let twins = changed.first().into_iter().flat_map(|first| {
            let (kind, origin) =
                (Sought::kind(&first.id.group, &first.id.kind), &first.resource.origin);
            let file = origin.file.as_deref().filter(|_| !origin.generated);
            let of_its_file = file.map(|_| Sought { file, ..kind });
            let all = self
                .change
                .after
                .search(of_its_file.into_iter().chain([kind.named(&first.id.name)]));
            all.into_iter().filter(move |twin| {
                twin.application.key != first.application.key
                    && (twin.id.name == first.id.name || twin.origin == *origin)
            })
        });
        let keeps_it = |twin: &Placed| {
            let text = taken::as_text(*twin);
            let code = Code::of(&text);
            let lines =
                (0..).zip(&code.lines).filter(|(_, line)| line.code.contains(&taken.word.text));
            let mut words = lines.flat_map(|(index, _)| code.words_at(index));
            words.any(|own| own.text == taken.word.text && own.keys == taken.word.keys)
        };
        (
            changed.iter().map(of).collect(),
            twins.take(TWINS).filter(keeps_it).map(|own| of(&own)).collect(),
        )
    }
}
