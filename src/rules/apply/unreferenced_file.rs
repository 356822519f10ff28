use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::discover::Survey;
use crate::git::path;
use crate::manifest::{self, FieldPath, Node, ValueExt};
use crate::model::{Placed, is_kustomization};

use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};
use crate::settings::Pattern;

pub const RULE: Rule =
    Rule::new("apply/unreferenced-file", include_str!("unreferenced_file.md"), check);

/// Read once, and only if some file needs it.
type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;

struct Deployed<'a> {
    change: &'a Change<'a>,
    survey: &'a Survey,
    /// The folders that applications name, at whatever revision.
    roots: HashSet<String>,
    subfolders: HashMap<&'a str, Vec<&'a str>>,
    /// The lines of the change's scripts and docs that apply something by hand.
    commands: Lazy<'a, Vec<String>>,
    /// The comments of the change's YAML that hold a path, each with its file.
    comments: Lazy<'a, Vec<(&'a str, String)>>,
    /// The folders that ApplicationSets leave out.
    exclusions: Lazy<'a, Vec<Pattern>>,
    /// The folders that are synced without their subfolders.
    shallow: HashSet<&'a str>,
}

fn check(change: &Change) -> Vec<Finding> {
    let survey = &*change.after.deployment.survey;
    let is_added = |file: &&String| {
        change
            .diff
            .old_name(file)
            .is_none_or(|old| old != *file && change.before.deployment.deploys(old))
            || change.is_audit()
    };
    let is_candidate = |file: &&String| {
        (is_kustomization(file) || survey.facts(file).is_some_and(|facts| facts.objects))
            && !survey.is_example(file)
            && survey.chart_above(file).is_none()
            && !change.after.deployment.deploys(file)
    };
    let added: Vec<_> = change.files.iter().filter(is_added).filter(is_candidate).collect();
    if added.is_empty() {
        return Vec::new();
    }
    let deployed = Deployed::new(change);
    let mut findings: Vec<_> =
        added.into_iter().filter_map(|file| deployed.left_out(file)).collect();
    // A new folder of plain manifests is told once.
    let mut told = HashSet::new();
    findings.retain(|finding| told.insert(finding.subject.clone()));
    findings
}

impl<'a> Deployed<'a> {
    fn new(change: &'a Change<'a>) -> Self {
        let survey = &*change.after.deployment.survey;
        let applications =
            || change.after.applications().iter().filter(|application| !application.is_stray());
        let named = survey
            .sources()
            .filter_map(|source| path::join("", &source.path))
            .filter(|folder| !folder.is_empty());
        let texts = move |is_wanted: fn(&str) -> bool| {
            let files = change.files.iter().filter(move |file| is_wanted(file));
            files.filter_map(move |file| Some((file.as_str(), change.texts.changed(file)?.after)))
        };
        let mut subfolders: HashMap<_, Vec<_>> = HashMap::new();
        for folder in change.after.folders() {
            subfolders.entry(path::parent(folder)).or_default().push(folder);
        }
        let commands = move || {
            let applies = |line: &&str| line.contains("apply ") || line.contains("create -f");
            texts(|file| !path::is_manifest(file) || file.starts_with(".github/"))
                .flat_map(|(_, text)| {
                    text.lines().filter(applies).map(String::from).collect::<Vec<_>>()
                })
                .collect()
        };
        let comments = move || {
            let of = |(file, text): (&'a str, String)| {
                manifest::comments(&text).into_iter().map(move |comment| (file, comment.text))
            };
            texts(path::is_yaml).flat_map(of).filter(|(_, comment)| comment.contains('/')).collect()
        };
        let declared = applications().filter(|application| application.declaration.is_some());
        let roots = applications().flat_map(|application| application.recipe.folders());
        Self {
            change,
            survey,
            roots: roots.chain(named).collect(),
            subfolders,
            commands: LazyCell::new(Box::new(commands)),
            comments: LazyCell::new(Box::new(comments)),
            exclusions: LazyCell::new(Box::new(move || exclusions(change))),
            shallow: declared.flat_map(|application| application.shallow_folders()).collect(),
        }
    }

    /// By the kustomizations' own text, which holds even where a build fails.
    fn includes(&self, place: &str) -> bool {
        let is_generated_into = |folder: &str| {
            self.change
                .after
                .kustomization_in(folder)
                .is_some_and(|file| self.change.after.deployment.deploys(&file))
        };
        self.survey
            .includers_of(place)
            .into_iter()
            .chain([place])
            .any(|folder| self.roots.contains(folder) || is_generated_into(folder))
    }

    fn left_out(&self, file: &str) -> Option<Finding> {
        let folder = path::parent(file);
        if is_kustomization(file) {
            // In an audit a folder that nothing includes is as likely parked, and is listed as not checked.
            let is_loose = !self.change.is_audit()
                && !self.survey.is_included(folder)
                && !self.includes(folder)
                && !self.survey.is_component(folder)
                && !self.gathers_deployed_parts(file);
            return is_loose.then(|| self.folder_left_out(file, folder)).flatten();
        }
        if self.survey.is_included(file)
            || !self.holds_whole_objects(file)
            || self.is_left_over(file)
        {
            return None;
        }
        match self.survey.kustomization_above(file) {
            Some(owner)
                if self.includes(owner)
                    && path::ancestors(file)
                        .take_while(|above| *above != owner)
                        .all(|above| !self.roots.contains(above)) =>
            {
                self.unlisted(file, file, owner)
            }
            Some(_) => None,
            None => self.folder_left_out(file, folder),
        }
    }

    /// An audit cannot tell what was meant to be applied. Old patches and test data are left to its
    /// account of unread files: they lie apart from a kustomization, or repeat what it deploys.
    fn is_left_over(&self, file: &str) -> bool {
        if !self.change.is_audit() {
            return false;
        }
        let after = self.change.after;
        let Some(kustomization) = after.kustomization_in(path::parent(file)) else {
            return self.shallow_root_above(file).is_none();
        };
        let documents = manifest::parse(&self.text_of(file)).unwrap_or_default();
        let written: Vec<_> = documents.iter().map(Node::to_value).collect();
        let users = after.deployment.readers_of(&kustomization);
        users.iter().flat_map(|user| user.resources()).any(|resource| {
            written.iter().any(|own| {
                own["kind"] == resource.id.kind && own.at("metadata.name") == &resource.id.name
            })
        })
    }

    /// Whether two kustomizations beside this one leave out an entry of the same name, as they would a generator's input.
    fn is_customary(&self, owner: &str, relative: &str) -> bool {
        let leaves_it_out = |other: &&&str| {
            let twin = path::child(other, relative);
            **other != owner
                && (self.change.is_audit() || self.change.before.has_path(&twin))
                && self.change.after.has_path(&twin)
                && !self.survey.is_included(&twin)
                && self.includes(other)
        };
        self.subfolders
            .get(path::parent(owner))
            .into_iter()
            .flatten()
            .filter(leaves_it_out)
            .nth(1)
            .is_some()
    }

    /// Such a kustomization is a convenience for building everything at once, not a thing to deploy.
    fn gathers_deployed_parts(&self, file: &str) -> bool {
        let inner = self
            .survey
            .facts(file)
            .into_iter()
            .flat_map(|facts| &facts.references)
            .filter(|target| path::within(target, path::parent(file)).is_some());
        inner.into_iter().any(|target| self.includes(target))
    }

    fn text_of(&self, file: &str) -> String {
        self.change.texts.changed(file).map(|text| text.after).unwrap_or_default()
    }

    /// Not a patch, values or a template.
    fn holds_whole_objects(&self, file: &str) -> bool {
        let text = self.text_of(file);
        let is_object = |document: &Node| {
            document.get(&FieldPath::of("metadata.name")).is_some()
                && document.child("apiVersion").and_then(Node::as_str).is_some_and(|version| {
                    version != "builtin" && !version.starts_with("kustomize.config")
                })
        };
        let is_by_name_something_else =
            ["patch", "values", "template", "example", "sample"].iter().any(|word| {
                path::name(file).contains(word) || path::name(path::parent(file)).contains(word)
            });
        let is_applied_by_hand = text.lines().any(|line| {
            line.trim_start().starts_with('#')
                && (line.contains("apply -f")
                    || line.contains("create -f")
                    || line.to_lowercase().contains("manually"))
        });
        !is_by_name_something_else
            && !is_applied_by_hand
            && !text.contains("$patch")
            && match manifest::parse(&text) {
                Ok(documents) => documents.iter().any(is_object),
                Err(_) => !text.contains("{{") && !text.contains("{%"),
            }
    }

    /// `entry`, a file or folder, is missing from the kustomization in `owner`.
    fn unlisted(&self, file: &str, entry: &str, owner: &str) -> Option<Finding> {
        let kustomization = self.change.after.kustomization_in(owner)?;
        let written = self.change.after.kustomization(&kustomization)?;
        let relative = path::relative(owner, entry);
        if written.has_in_a_comment(relative.trim_end_matches(".yaml"))
            || self.is_used_by_other_means(entry)
            || self.is_customary(owner, &relative)
        {
            return None;
        }
        let message = format!(
            "`{entry}` will not be applied: no kustomization or application includes it. Add `{relative}` to the `resources` of `{kustomization}`."
        );
        let finding =
            Finding::warning(Outcome::NoEffect, Place::line(file, 1), message).about(entry);
        let Some((line, old)) = written.last_resource() else { return Some(finding) };
        let new = format!("{old}\n{}- {relative}", &old[..old.len() - old.trim_start().len()]);
        Some(finding.unsafe_fix([Edit::Text { path: kustomization, line, old: old.into(), new }]))
    }

    /// A script or a doc of the same change applies it by hand.
    fn is_used_by_other_means(&self, entry: &str) -> bool {
        self.commands.iter().any(|line| line.contains(path::name(entry)))
    }

    fn folder_left_out(&self, file: &str, folder: &str) -> Option<Finding> {
        if let Some(owner) =
            self.survey.kustomization_above(folder).filter(|owner| self.includes(owner))
        {
            return self.unlisted(file, folder, owner);
        }
        let above = path::parent(folder);
        let is_new = !self.change.before.has_folder(folder);
        let neighbour = || {
            self.subfolders
                .get(above)?
                .iter()
                .find(|other| **other != folder && self.includes(other))
        };
        let cause = match self.shallow_root_above(file) {
            Some(root) => format!(
                "the application that syncs `{root}` does not read its subfolders. Set `directory.recurse`, or move the file up"
            ),
            None if is_new
                && !self.exclusions.iter().any(|pattern| pattern.matches(folder))
                && !self.is_parked(folder)
                && !self.is_used_by_other_means(folder) =>
            {
                format!(
                    "no kustomization or application includes it, as one does `{}`. Add it where that is listed",
                    neighbour().filter(|_| !above.is_empty() || is_kustomization(file))?
                )
            }
            None => return None,
        };
        Some(
            Finding::warning(
                Outcome::NoEffect,
                Place::line(file, 1),
                format!("`{folder}` will not be applied: {cause}."),
            )
            .about(folder),
        )
    }

    fn shallow_root_above<'f>(&self, file: &'f str) -> Option<&'f str> {
        let folder = Some(path::parent(file)).filter(|folder| !self.roots.contains(*folder))?;
        path::ancestors(folder).find(|root| !root.is_empty() && self.shallow.contains(root))
    }

    fn is_parked(&self, folder: &str) -> bool {
        let mention = format!("/{}", path::name(folder));
        self.comments.iter().any(|(file, comment)| {
            comment.contains(&mention) && path::within(file, folder).is_none()
        })
    }
}

fn exclusions(change: &Change) -> Vec<Pattern> {
    let of = |set: Placed| -> Vec<_> {
        let excluding = FieldPath::leaves(set.body())
            .into_iter()
            .filter(|(field, value)| field.last_key() == Some("exclude") && **value == true);
        excluding
            .filter_map(|(field, _)| {
                Pattern::try_from(field.parent()?.get(set.body())?.text_at("path")?).ok()
            })
            .collect()
    };
    change.after.of_kind("argoproj.io", "ApplicationSet").into_iter().flat_map(of).collect()
}
