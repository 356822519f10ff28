//! Which applications and files a change concerns.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::lineage::Lineage;
use crate::discover::{Application, ArgoSettings, Controller, Survey, is_crd};
use crate::git::{Comparison, Diff, path};
use crate::manifest::{Resource, ValueExt};
use crate::model::{Snapshot, Sought, are_alike, is_never_deployed};
use crate::render::{Input, Render, group_defined_by};

#[derive(Default)]
pub struct Scope {
    /// The keys of the applications that are added, changed or removed.
    pub applications: BTreeSet<String>,
    /// Those that are missing afterwards only because what declares them was not rendered, with the name of that.
    pub hidden: BTreeMap<String, String>,
    /// Those of `applications` that were hidden in that way before.
    pub revealed: BTreeSet<String>,
    pub files_before: Vec<String>,
    pub files_after: Vec<String>,
}

/// False if no changed file could be read by a render or by a rule, which saves rendering anything.
pub fn may_matter(diff: &Diff, comparison: &Comparison, survey: &Survey) -> bool {
    const SOURCE_CODE: [&str; 14] =
        ["go", "rs", "java", "kt", "c", "h", "cpp", "cs", "ts", "tsx", "jsx", "tf", "png", "jpg"];
    const INERT_NAMES: [&str; 7] =
        ["LICENSE", ".gitignore", "CODEOWNERS", "go.mod", "go.sum", "Cargo.lock", "Dockerfile"];
    let is_inert = |file: &str| {
        let is_code =
            file.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_CODE.contains(&ending))
                || INERT_NAMES.contains(&path::name(file));
        // A new folder can become an application, and any file can be put into a ConfigMap or a chart.
        let is_named = || {
            survey.is_included(file)
                || survey.chart_above(file).is_some()
                || survey.names_in_declarations(path::name(file))
                || survey.sources().any(|source| source.has_plugin)
        };
        is_code && comparison.base.is_folder(path::parent(file)) && !is_named()
    };
    diff.files.iter().any(|file| {
        file.before.is_some() && file.before != file.after
            || file.after.as_deref().is_some_and(|file| !is_inert(file))
    })
}

impl Scope {
    pub fn everything(snapshot: &Snapshot) -> Self {
        let own = snapshot.applications().iter().filter(|application| !application.is_foreign);
        Self {
            applications: own.map(|application| application.key.clone()).collect(),
            files_after: snapshot.tree.files("").into_iter().map(String::from).collect(),
            ..Self::default()
        }
    }

    pub fn between(before: &Snapshot, after: &Snapshot, diff: &Diff) -> Self {
        let files_before: Vec<_> =
            diff.files.iter().filter_map(|file| file.before.clone()).collect();
        let files_after: Vec<_> = diff.files.iter().filter_map(|file| file.after.clone()).collect();
        let touched: HashSet<_> =
            files_before.iter().chain(&files_after).map(String::as_str).collect();
        let were_entries: HashSet<_> =
            before.deployment.start.entries.iter().map(|entry| entry.key.as_str()).collect();
        let is_affected = |new: &&Arc<Application>| {
            match before.application(&new.key) {
                Some(old) => differs(old, new, &touched, &after.deployment.survey),
                // An entry that its own application deployed comes back when that fails.
                None if were_entries.contains(new.key.as_str()) => {
                    touched.iter().any(|file| new.render.reads(file))
                }
                None => true,
            }
        };
        let mut scope = Self::default();
        let (earlier, later) = (Lineage::new(before, after), Lineage::new(after, before));
        for new in after.applications().iter().filter(is_affected) {
            scope.applications.insert(new.key.clone());
            if before.application(&new.key).is_none() && later.hidden_by(new).is_some() {
                scope.revealed.insert(new.key.clone());
            }
        }
        for old in before.applications().iter().filter(|old| after.application(&old.key).is_none())
        {
            match earlier.hidden_by(old) {
                Some(parent) => drop(scope.hidden.insert(old.key.clone(), parent.into())),
                // A root that is no root any more has not been removed.
                None if old.place.as_ref().is_some_and(|place| after.tree.is_folder(place)) => {}
                None => drop(scope.applications.insert(old.key.clone())),
            }
        }
        scope.applications.extend(users_of_changed_crds(before, after));
        scope.applications.extend(hit_by_a_stricter_flux(before, after));
        for (snapshot, files) in [(after, &files_after), (before, &files_before)] {
            files.iter().for_each(|file| scope.add_readers(snapshot, after, file));
        }
        Self { files_before, files_after, ..scope }
    }

    /// An edit that changes no output is still shown to have been rendered.
    fn add_readers(&mut self, snapshot: &Snapshot, after: &Snapshot, file: &str) {
        let readers = snapshot.deployment.readers_of(file);
        let is_unaccounted = readers.iter().all(|reader| !self.applications.contains(&reader.key));
        if is_unaccounted && !is_never_deployed(&snapshot.deployment.survey, file) {
            let kept =
                readers.into_iter().filter(|reader| after.application(&reader.key).is_some());
            self.applications.extend(kept.map(|reader| reader.key.clone()));
        }
    }
}

/// The settings that bear on what Argo CD applies and compares.
fn diff_settings(argo: &ArgoSettings) -> impl Iterator<Item = (&String, &String)> {
    argo.config.iter().filter(|(key, _)| {
        [
            "resource.customizations.ignoreDifferences",
            "resource.compareoptions",
            "kustomize.buildOptions",
        ]
        .iter()
        .any(|start| key.starts_with(start))
            || *key == "resource.customizations"
    })
}

fn differs(old: &Application, new: &Application, touched: &HashSet<&str>, survey: &Survey) -> bool {
    let is_declared_alike = match (&old.declaration, &new.declaration) {
        (Some(was), Some(is)) if is.generated.is_none() => {
            was.resource.digest == is.resource.digest
        }
        (was, is) => was.as_ref().map(|was| &was.generated) == is.as_ref().map(|is| &is.generated),
    };
    let has_other_settings = new.controller == Controller::Argo
        && !diff_settings(&old.argo).eq(diff_settings(&new.argo));
    if !is_declared_alike || old.server_side_diff != new.server_side_diff || has_other_settings {
        return true;
    }
    if old.renders_as(new) {
        return false;
    }
    // A chart's folder holds the values of every environment, so there only the output counts.
    let reads_touched = |render: &Render| {
        let is_among = |input: &Input, file: &str| {
            path::within(file, &input.path).is_some()
                && !file.ends_with(".md")
                && !survey.is_environment_of(&input.path, file)
        };
        let may_read = |input: &Input| {
            input.whole
                && input.id.is_some()
                && !render.is_complete()
                && touched.iter().any(|file| is_among(input, file))
        };
        render.inputs.iter().any(|input| touched.contains(input.path.as_str()) || may_read(input))
    };
    !are_alike(old.resources(), new.resources())
        || old.render.failure != new.render.failure
        || old.render.gaps != new.render.gaps
        || reads_touched(&old.render)
        || reads_touched(&new.render)
        || !new.render.is_complete() && old.recipe.key() != new.recipe.key()
}

/// An upgrade of Flux is a change to each Kustomization with an undefined variable.
fn hit_by_a_stricter_flux(before: &Snapshot, after: &Snapshot) -> Vec<String> {
    let is_hit = |own: &&Arc<Application>| {
        let is_strict = |side: &Snapshot| side.flux_of(own).is_strict == Some(true);
        (own.render.is_finished()
            || own.recipe.variables.is_some() && is_strict(after) && !is_strict(before))
            && own
                .substitutions()
                .iter()
                .any(|used| after.is_fatal(own, used) && !before.is_fatal(own, used))
    };
    after.applications().iter().filter(is_hit).map(|own| own.key.clone()).collect()
}

/// A new CRD version is a change to every resource of its kind.
fn users_of_changed_crds(before: &Snapshot, after: &Snapshot) -> Vec<String> {
    let (was, is) = (versions_apart(before, after), versions_apart(after, before));
    let groups: HashSet<_> = was.symmetric_difference(&is).map(|(group, ..)| *group).collect();
    let (old, new) = (crds(before, &groups), crds(after, &groups));
    let rendered: HashSet<_> = old
        .keys()
        .chain(new.keys())
        .filter_map(|(cluster, digest)| cluster.and(Some(digest)))
        .collect();
    let changed = old.iter().chain(&new).filter(|(version @ (cluster, digest), _)| {
        old.contains_key(version) != new.contains_key(version)
            && (cluster.is_some() || !rendered.contains(digest))
    });
    let users = changed.flat_map(|((cluster, _), crd)| {
        let text = |field| crd.body().str_at(field).unwrap_or_default();
        let kind = Sought::kind(text("spec.group"), text("spec.names.kind"));
        after.search([Sought { cluster: *cluster, ..kind }])
    });
    users.map(|placed| placed.application.key.clone()).collect()
}

/// The group, cluster and digest of each CRD that the other side is not sure to have too.
fn versions_apart<'a>(
    side: &'a Snapshot,
    other: &Snapshot,
) -> HashSet<(&'a str, Option<&'a str>, u64)> {
    let apart = side.applications().iter().filter(|own| {
        !other
            .application(&own.key)
            .is_some_and(|its| its.cluster == own.cluster && its.renders_as(own))
    });
    let rendered =
        apart.flat_map(|own| side.resources_of(own)).map(|own| (Some(own.cluster()), own.resource));
    let all = rendered.chain(side.deployment.crd_files.iter().map(|crd| (None, crd)));
    let crds = all.filter(|(_, own)| is_crd(own));
    crds.map(|(cluster, crd)| (group_defined_by(&crd.id.name), cluster, crd.digest)).collect()
}

/// Those of these groups, by their cluster, if they are rendered, and their digest.
fn crds<'a>(
    snapshot: &'a Snapshot,
    groups: &HashSet<&str>,
) -> HashMap<(Option<&'a str>, u64), &'a Resource> {
    let rendered = snapshot.search(groups.iter().map(|group| Sought::definitions(group)));
    let rendered = rendered.into_iter().map(|crd| (Some(crd.cluster()), crd.resource));
    let in_files = snapshot
        .deployment
        .crd_files
        .iter()
        .filter(|crd| groups.contains(group_defined_by(&crd.id.name)));
    let all = rendered.chain(in_files.map(|crd| (None, crd)));
    all.map(|(cluster, crd)| ((cluster, crd.digest), crd.as_ref())).collect()
}
