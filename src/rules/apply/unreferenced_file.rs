use std::collections::HashSet;

use crate::discover::{Survey, is_example};
use crate::git::path;
use crate::manifest::{self, FieldPath, Node, ValueExt};
use crate::render::{self, Source};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};
use crate::settings::Pattern;

pub const RULE: Rule =
    Rule { id: "apply/unreferenced-file", page: include_str!("unreferenced_file.md"), check };

struct Deployed<'a> {
    change: &'a Change<'a>,
    survey: &'a Survey,
    /// The folders that applications name, at whatever revision.
    roots: HashSet<&'a str>,
}

fn check(change: &Change) -> Vec<Finding> {
    let survey = &*change.after.deployment.survey;
    let is_added = |file: &&String| {
        change.diff.old_name(file).is_none_or(|old| old != *file && was_read(change, old))
            || change.is_audit()
    };
    let is_candidate = |file: &&String| {
        (render::is_kustomization(file) || survey.facts(file).is_some_and(|facts| facts.objects))
            && !is_example(file)
            && survey.chart_above(file).is_none()
    };
    let added: Vec<_> = change.files.iter().filter(is_added).filter(is_candidate).collect();
    if added.is_empty() {
        return Vec::new();
    }
    let sources =
        change.after.applications().iter().flat_map(|application| &application.recipe.sources);
    let roots = sources
        .filter_map(Source::folder)
        .chain(
            survey
                .sources()
                .map(|source| source.path.trim_start_matches("./").trim_end_matches('/'))
                .filter(|folder| !folder.is_empty()),
        )
        .collect();
    let deployed = Deployed { change, survey, roots };
    let read: HashSet<_> = change
        .after
        .applications()
        .iter()
        .flat_map(|application| &application.render.inputs)
        .map(|input| input.path.as_str())
        .collect();
    let mut findings: Vec<_> = added
        .into_iter()
        .filter(|file| !read.contains(file.as_str()))
        .filter_map(|file| deployed.left_out(file))
        .collect();
    // A new folder of plain manifests is told once.
    let mut told = HashSet::new();
    findings.retain(|finding| told.insert(finding.subject.clone()));
    findings
}

fn was_read(change: &Change, file: &str) -> bool {
    change.before.applications().iter().any(|application| application.render.reads(file))
}

impl Deployed<'_> {
    /// By the kustomizations' own text, which holds even where a build fails.
    fn includes(&self, place: &str) -> bool {
        let is_generated_into = |folder: &str| {
            render::kustomization_in(&self.change.after.tree, folder)
                .is_some_and(|file| was_read_after(self.change, &file))
        };
        self.roots.contains(place)
            || self
                .survey
                .includers_of(place)
                .into_iter()
                .chain([place])
                .any(|folder| self.roots.contains(folder) || is_generated_into(folder))
    }

    fn left_out(&self, file: &str) -> Option<Finding> {
        let folder = path::parent(file);
        if render::is_kustomization(file) {
            let is_loose = !self.survey.is_included(folder)
                && !self.includes(folder)
                && !self.survey.is_component(folder)
                && !self.gathers_deployed_parts(file);
            return is_loose.then(|| self.folder_left_out(file, folder)).flatten();
        }
        if self.survey.is_included(file)
            || !self.holds_whole_objects(file)
            || was_read_after(self.change, file)
        {
            return None;
        }
        match self.survey.kustomization_above(file) {
            Some(owner)
                if self.includes(owner)
                    && self.roots.iter().all(|root| {
                        *root == owner
                            || path::within(root, owner).is_none()
                            || path::within(file, root).is_none()
                    }) =>
            {
                self.unlisted(file, file, owner)
            }
            Some(_) => None,
            None => self.folder_left_out(file, folder),
        }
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

    /// Not a patch, values or a template.
    fn holds_whole_objects(&self, file: &str) -> bool {
        let text = self.change.after.tree.text(file).unwrap_or_default();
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
            && manifest::parse(&text).is_ok_and(|documents| documents.iter().any(is_object))
    }

    /// `entry`, a file or folder, is missing from the kustomization in `owner`.
    fn unlisted(&self, file: &str, entry: &str, owner: &str) -> Option<Finding> {
        let kustomization = render::kustomization_in(&self.change.after.tree, owner)?;
        let text = self.change.after.tree.text(&kustomization).ok()?;
        let relative = path::relative(owner, entry);
        if manifest::comments(&text)
            .iter()
            .any(|comment| comment.text.contains(relative.trim_end_matches(".yaml")))
            || self.is_used_by_other_means(entry)
        {
            return None;
        }
        let message = format!(
            "`{entry}` will not be applied: no kustomization or application includes it. Add `{relative}` to the `resources` of `{kustomization}`."
        );
        let finding =
            Finding::warning(Outcome::NoEffect, Place::line(file, 1), message).about(entry);
        let last = manifest::parse(&text)
            .ok()?
            .first()
            .and_then(|document| document.child("resources")?.items().last().map(|last| last.span));
        let Some((line, old)) = last.and_then(|last| {
            Some((
                last.line,
                text.lines()
                    .nth(last.line - 1)
                    .filter(|line| line.trim_start().starts_with('-'))?,
            ))
        }) else {
            return Some(finding);
        };
        let new = format!("{old}\n{}- {relative}", &old[..old.len() - old.trim_start().len()]);
        Some(finding.unsafe_fix([Edit::Text { path: kustomization, line, old: old.into(), new }]))
    }

    /// A script or a doc of the same change applies it by hand.
    fn is_used_by_other_means(&self, entry: &str) -> bool {
        let texts = self
            .change
            .files
            .iter()
            .filter(|file| !path::is_manifest(file) || file.starts_with(".github/"))
            .filter_map(|file| self.change.after.tree.text(file).ok());
        texts.into_iter().any(|text| {
            text.lines().any(|line| {
                line.contains(path::name(entry))
                    && ["apply ", "create -f"].iter().any(|verb| line.contains(verb))
            })
        })
    }

    fn folder_left_out(&self, file: &str, folder: &str) -> Option<Finding> {
        if let Some(owner) =
            self.survey.kustomization_above(folder).filter(|owner| self.includes(owner))
        {
            return self.unlisted(file, folder, owner);
        }
        let (tree, above) = (&self.change.after.tree, path::parent(folder));
        let is_new = !self.change.before.tree.is_folder(folder);
        let neighbour = tree
            .folders()
            .into_iter()
            .find(|other| *other != folder && path::parent(other) == above && self.includes(other));
        let cause = match self.shallow_root_above(file) {
            Some(root) => format!(
                "the application that syncs `{root}` does not read its subfolders. Set `directory.recurse`, or move the file up"
            ),
            None if is_new
                && !self.is_excluded_on_purpose(folder)
                && !self.is_parked(folder)
                && !self.is_used_by_other_means(folder) =>
            {
                format!(
                    "no kustomization or application includes it, as one does `{}`. Add it where that is listed",
                    neighbour.filter(|_| !above.is_empty() || render::is_kustomization(file))?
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

    fn shallow_root_above(&self, file: &str) -> Option<&str> {
        let sources = self
            .change
            .after
            .applications()
            .iter()
            .filter(|application| application.declaration.is_some())
            .flat_map(|application| &application.recipe.sources);
        let shallow = sources.filter_map(|source| match source {
            Source::Directory(directory) if !directory.recurse && directory.include.is_none() => {
                directory.at.here()
            }
            _ => None,
        });
        shallow.into_iter().find(|root| {
            !root.is_empty()
                && path::within(path::parent(file), root).is_some_and(|below| !below.is_empty())
                && !self.roots.contains(path::parent(file))
        })
    }

    fn is_parked(&self, folder: &str) -> bool {
        let texts = self
            .change
            .files
            .iter()
            .filter(|file| path::is_yaml(file) && path::within(file, folder).is_none())
            .filter_map(|file| self.change.after.tree.text(file).ok());
        texts.into_iter().any(|text| {
            manifest::comments(&text)
                .iter()
                .any(|comment| comment.text.contains(&format!("/{}", path::name(folder))))
        })
    }

    fn is_excluded_on_purpose(&self, folder: &str) -> bool {
        self.change.after.of_kind("argoproj.io", "ApplicationSet").iter().any(|set| {
            let exclusions = FieldPath::leaves(set.body())
                .into_iter()
                .filter(|(field, value)| field.last_key() == Some("exclude") && **value == true);
            exclusions
                .filter_map(|(field, _)| {
                    Pattern::try_from(field.parent()?.get(set.body())?.text_at("path")?).ok()
                })
                .any(|pattern| pattern.matches(folder))
        })
    }
}

fn was_read_after(change: &Change, file: &str) -> bool {
    change.after.applications().iter().any(|application| application.render.reads(file))
}
