//! Collects what a build reads. Remote pieces are fetched here or left out, never left to kustomize.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::charts::{self, Charts};
use super::lists::Lists;
use super::references::{self, FILE_NAMES, Reference, Role};
use super::site::Site;
use super::{edits, flux};
use crate::git::{ReadError, decode, path};
use crate::limits;
use crate::manifest::{self, FieldPath, Map, Node, Value, ValueExt};
use crate::render::directory::syntax_fault;
use crate::render::job::{Job, Mount};
use crate::render::workspace::{Workspace, may_configure_argo};
use crate::render::{Gap, Kustomize, Limit, Stop, UnreadField};

pub const NAMESPACE_PLUGIN: &str = "NamespaceTransformer";
const NO_SCHEMA: &str = "no-schema.json";

/// The configurations of the NamespaceTransformers, by the file of their kustomization.
pub type NamespacePlugins<'a> = BTreeMap<&'a String, Vec<Value>>;

/// How a build differs from the controller's.
#[derive(Clone, Copy)]
pub struct Manner<'a> {
    /// What would fail for want of a missing piece is loosened or left out.
    pub is_tolerant: bool,
    pub notes_origins: bool,
    pub skips_schema: bool,
    pub spells_out: Option<&'a Lists>,
}

pub struct Gathering<'j, 'a> {
    pub job: &'j mut Job<'a>,
    pub files: Workspace,
    /// The files that must parse as YAML, by their paths in the workspace.
    pub manifests: BTreeSet<String>,
    /// Those of them that are resources.
    pub resources: BTreeSet<String>,
    /// Those that no kustomization names, and that Flux takes from their folder.
    pub listed: BTreeSet<String>,
    pub charts: Charts,
    pub kustomizations: BTreeMap<String, Value>,
    /// The kinds of the generators and transformers that they configure.
    pub plugins: BTreeSet<String>,
    entered: BTreeSet<String>,
    depth: usize,
    earlier_gaps: usize,
}

impl<'j, 'a> Gathering<'j, 'a> {
    pub fn new(job: &'j mut Job<'a>) -> Self {
        let earlier_gaps = job.render.gaps.len();
        Self {
            job,
            files: Workspace::default(),
            manifests: BTreeSet::new(),
            resources: BTreeSet::new(),
            listed: BTreeSet::new(),
            charts: Charts::default(),
            kustomizations: BTreeMap::new(),
            plugins: BTreeSet::new(),
            entered: BTreeSet::new(),
            depth: 0,
            earlier_gaps,
        }
    }

    pub fn is_partial(&self) -> bool {
        self.job.render.gaps.len() > self.earlier_gaps
    }

    /// The text of a file that a kustomization names.
    pub fn text_beside(&self, kustomization: &str, name: &str) -> Option<String> {
        self.files.files.get(&path::join(path::parent(kustomization), name)?).map(decode)
    }

    /// `None` if a folder could hold one.
    pub fn namespace_plugins(&self) -> Option<NamespacePlugins<'_>> {
        let all = self.kustomizations.iter();
        all.map(|(file, own)| Some((file, self.namespace_plugins_of(file, own)?))).collect()
    }

    fn namespace_plugins_of(&self, file: &str, kustomization: &Value) -> Option<Vec<Value>> {
        let entries = kustomization.strings_at("transformers").into_iter();
        let mut found = Vec::new();
        for entry in entries.filter(|_| self.plugins.contains(NAMESPACE_PLUGIN)) {
            let inline = references::is_inline(entry).then(|| entry.into());
            let documents =
                manifest::parse(&inline.or_else(|| self.text_beside(file, entry))?).ok()?;
            found.extend(
                documents.iter().map(Node::to_value).filter(|own| own["kind"] == NAMESPACE_PLUGIN),
            );
        }
        Some(found)
    }

    pub fn may_configure_argo(&self) -> bool {
        let charts = self.charts.by_folder.values().flat_map(|chart| chart.files().values());
        let mut files = self.files.files.values().chain(charts);
        files.any(|content| may_configure_argo(content))
            || self
                .kustomizations
                .values()
                .any(|own| own.has_text(&|text| may_configure_argo(text.as_bytes())))
    }

    /// With its file. Both are named as in the workspace.
    pub fn kustomization_in(&self, folder: &str) -> Option<(&String, &Value)> {
        FILE_NAMES
            .iter()
            .find_map(|name| self.kustomizations.get_key_value(&path::child(folder, name)))
    }

    pub fn workspace(&self, root: &str, manner: Manner) -> Result<Workspace, Gap> {
        let mut workspace = self.files.clone();
        for (folder, chart) in &self.charts.by_folder {
            chart.write_to(&mut workspace, folder)?;
        }
        for (file, kustomization) in &self.kustomizations {
            let mut kustomization = kustomization.clone();
            manner.spells_out.inspect(|own| own.spell_out(path::parent(file), &mut kustomization));
            if manner.is_tolerant {
                edits::tolerate_missing_targets(&mut kustomization, |patch| {
                    self.text_beside(file, patch)
                });
            }
            if path::parent(file) == root {
                edits::allow_emptiness(&mut kustomization);
                let mut asked = Map::new();
                if manner.notes_origins {
                    asked.insert("buildMetadata".into(), json!(["originAnnotations"]));
                }
                if manner.skips_schema {
                    asked
                        .insert("openapi".into(), json!({"path": path::relative(root, NO_SCHEMA)}));
                    workspace.add(NO_SCHEMA.into(), b"{}".into())?;
                }
                edits::apply(&mut kustomization, &asked);
            }
            workspace.add(file.clone(), kustomization.to_string().into())?;
        }
        Ok(workspace)
    }

    pub fn add_root(
        &mut self,
        mount: &Mount,
        folder: &str,
        source: &Kustomize,
    ) -> Result<(), Stop> {
        match self.add_folder(mount, folder, Some(source), None)? {
            true => Ok(()),
            false => Err(Stop::declared(folder, format!("`{folder}` has no kustomization.yaml"))),
        }
    }

    /// False if the folder has no kustomization.
    fn add_folder(
        &mut self,
        mount: &Mount,
        folder: &str,
        root: Option<&Kustomize>,
        plugins_for: Option<&str>,
    ) -> Result<bool, Stop> {
        if self.entered.contains(&mount.in_workspace(folder)) {
            return Ok(true);
        }
        let present: Vec<_> = FILE_NAMES
            .iter()
            .map(|name| path::child(folder, name))
            .inspect(|file| self.job.note(mount, file))
            .filter(|file| mount.tree.is_file(file))
            .collect();
        let listing = root.and_then(|root| root.listing);
        let (file, node, mut kustomization) = match present.as_slice() {
            [] => {
                let Some(listing) = listing else { return Ok(false) };
                self.job.note(mount, folder);
                let entries = flux::listed(mount, folder, listing);
                self.listed.extend(entries.iter().map(|entry| mount.in_workspace(entry)));
                (path::child(folder, FILE_NAMES[0]), None, flux::kustomization_of(folder, &entries))
            }
            [file] => {
                let text = self.job.read_text(mount, file)?.unwrap_or_default();
                self.job.render.kustomizations.extend(mount.is_here().then(|| file.clone()));
                let node = manifest::parse(&text)
                    .map_err(|error| syntax_fault(mount, file, &error))?
                    .into_iter()
                    .next();
                let value = match node.as_ref().map(Node::to_value).unwrap_or_default() {
                    Value::Null if listing.is_some() => Some(Value::Object(Default::default())),
                    value => Some(value).filter(Value::is_object),
                };
                (
                    file.clone(),
                    node,
                    value.ok_or_else(|| {
                        mount.fault(file, 1, format!("`{file}` is empty, or not a map"))
                    })?,
                )
            }
            [_, second, ..] => {
                return Err(mount.fault(
                    second,
                    1,
                    format!("`{folder}` has more than one kustomization file"),
                ));
            }
        };
        self.entered.insert(mount.in_workspace(folder));
        if let Some(root) = root {
            let mut own = root.edits.clone();
            if listing.is_some() {
                let mut dropped = Vec::new();
                flux::drop_unknown_fields(&mut kustomization, &FieldPath::default(), &mut dropped);
                flux::complete_images(&kustomization, &mut own);
                let located = |field| {
                    let line = node.as_ref().filter(|_| mount.is_here())?.span_of(&field).line;
                    Some(UnreadField { field, file: file.clone(), line })
                };
                self.job.render.unread_fields.extend(dropped.into_iter().filter_map(located));
            }
            if root.optional_components {
                edits::drop_missing_components(self.job, mount, folder, &mut own);
            }
            edits::apply(&mut kustomization, &own);
        }
        let site = Site { mount, folder, file: &file, node: node.as_ref(), plugins_for };
        self.depth += 1;
        let added = self.add_references(&site, &mut kustomization);
        self.depth -= 1;
        if added.is_err() {
            self.entered.remove(&mount.in_workspace(folder));
        }
        added?;
        self.kustomizations.insert(mount.in_workspace(&file), kustomization);
        Ok(true)
    }

    fn add_references(&mut self, site: &Site, kustomization: &mut Value) -> Result<(), Stop> {
        if self.depth > limits::NESTING {
            return Err(Gap::Limit(Limit::KustomizationDepth).into());
        }
        let mut missing = Vec::new();
        for reference in references::of_kustomization(kustomization) {
            match self.add_reference(site, &reference) {
                Ok(None) => {}
                Ok(Some(local)) => {
                    reference.field.get_mut(kustomization).into_iter().for_each(|entry| {
                        *entry = entry
                            .as_str()
                            .unwrap_or_default()
                            .replace(&reference.target, &local)
                            .into()
                    })
                }
                // Without one of these the rest still means what it will mean in the cluster.
                Err(Stop::Gap(gap)) if matches!(reference.role, Role::Resource | Role::Plugin) => {
                    self.job.render.gaps.push(gap);
                    missing.push(reference.field);
                }
                // It only tells patches how to merge the lists of custom resources.
                Err(Stop::Gap(gap)) if reference.field == FieldPath::of("openapi.path") => {
                    self.job.render.gaps.push(gap);
                    kustomization["openapi"] = Value::Null;
                }
                Err(stop) => return Err(stop),
            }
        }
        missing.extend(self.charts.add_all(self.job, site, kustomization)?);
        edits::leave_out(kustomization, &missing);
        Ok(())
    }

    /// Returns the path to write instead, if the piece is not where the kustomization says.
    fn add_reference(
        &mut self,
        site: &Site,
        reference: &Reference,
    ) -> Result<Option<String>, Stop> {
        let Reference { field, target, role } = reference;
        if references::is_inline(target) {
            return self.add_plugin_inputs(site, target).map(|()| None);
        }
        let relative = path::join(site.folder, target).filter(|_| !target.starts_with('/'));
        let is_remote = references::is_remote(target)
            && !relative.as_ref().is_some_and(|relative| site.mount.tree.exists(relative));
        let (mount, name) = match relative {
            _ if is_remote => {
                self.job.open(&references::locate(target, *role, &self.job.trees.home))?
            }
            Some(relative) => (site.mount.clone(), relative),
            None => {
                return Err(site.fault(
                    field,
                    target,
                    format!("`{target}` is outside the repository"),
                ));
            }
        };
        let plugins_for = if *role == Role::Plugin {
            Some(site.folder)
        } else {
            site.plugins_for.filter(|_| *role == Role::Resource)
        };
        let written =
            if mount.tree.is_folder(&name) && matches!(role, Role::Resource | Role::Plugin) {
                let folder =
                    mount.tree.resolve(&name).map_err(|error| Gap::unreadable(&name, error))?;
                if !self.add_folder(&mount, &folder, None, plugins_for)? {
                    return Err(site.fault(
                        field,
                        target,
                        format!("the folder `{target}` has no kustomization.yaml"),
                    ));
                }
                folder
            } else {
                let Some(content) = self.job.read(&mount, &name)? else {
                    return Err(site.fault(
                        field,
                        target,
                        format!("`{}` names `{target}`, which {}", site.file, ReadError::Absent),
                    ));
                };
                if let Some(folder) = plugins_for {
                    self.add_plugin_inputs(
                        &Site { folder, node: None, plugins_for: None, ..*site },
                        &decode(&content),
                    )?;
                }
                if !is_remote && path::within(&name, site.folder).is_none() {
                    site.needs_option(self.job, field, "LoadRestrictionsNone");
                }
                self.manifests.extend((*role != Role::Data).then(|| mount.in_workspace(&name)));
                self.resources.extend((*role == Role::Resource).then(|| mount.in_workspace(&name)));
                self.files.add(mount.in_workspace(&name), content)?;
                name.clone()
            };
        let has_moved = references::is_remote(target) || written != name;
        Ok(has_moved.then(|| {
            format!(
                "./{}",
                path::relative(
                    &site.mount.in_workspace(site.folder),
                    &mount.in_workspace(&written)
                )
            )
        }))
    }

    fn add_plugin_inputs(&mut self, site: &Site, configurations: &str) -> Result<(), Stop> {
        for configuration in
            manifest::parse(configurations).unwrap_or_default().iter().map(Node::to_value)
        {
            let kind = configuration.str_at("kind").unwrap_or_default();
            let references = references::of_plugin(&configuration);
            let is_remote =
                references.iter().any(|reference| references::is_remote(&reference.target));
            if configuration["apiVersion"] != "builtin" || is_remote {
                for file in references
                    .iter()
                    .filter_map(|reference| path::join(site.folder, &reference.target))
                {
                    self.job.note(site.mount, &file);
                }
                return Err(Gap::KustomizePlugin(kind.into()).into());
            }
            self.plugins.insert(kind.into());
            for reference in references {
                self.add_reference(&Site { node: None, plugins_for: None, ..*site }, &reference)?;
            }
            if kind == "HelmChartInflationGenerator" {
                let home = configuration.str_at("chartHome").unwrap_or(charts::HOME);
                let site = Site { node: None, ..*site };
                self.charts.add(self.job, &site, home, &configuration, &FieldPath::default())?;
            }
        }
        Ok(())
    }
}
