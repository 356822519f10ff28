//! The files of a review with their positions, and the search that all renderers have in common.

use std::sync::Arc;

use super::spot::{File, Holds, Spot};
use crate::discover::Application;
use crate::git::LineChanges;
use crate::locks::{Done, once};
use crate::manifest::{self, FieldPath, Node, Resource, Value, ValueExt, scalar_text};
use crate::review::Sides;

use crate::rules::{Finding, Place};
use crate::settings;

/// Comparing every value of a larger part with every value of its sources would find only chance matches.
const LEAVES: usize = 400;

/// The field that is looked for. It exists in the resource.
pub struct Wanted<'a> {
    pub application: &'a Application,
    pub resource: &'a Resource,
    pub field: &'a FieldPath,
    pub value: &'a Value,
}

impl Wanted<'_> {
    /// How far a document that is merged into the resource has the field, and whether it gives its value.
    pub fn in_node(&self, node: &Node) -> (FieldPath, bool) {
        let path = node.follow(self.field, self.resource.body());
        let gives_it = path.0.len() == self.field.0.len()
            && node.get(&path).is_some_and(|found| may_become(&found.to_value(), self.value));
        (path, gives_it)
    }

    /// Its values, each with its whole path.
    pub fn leaves(&self) -> Vec<(FieldPath, String)> {
        let leaves = FieldPath::leaves(self.value).into_iter().take(LEAVES);
        leaves
            .filter_map(|(below, value)| {
                Some((FieldPath([self.field.0.clone(), below.0].concat()), scalar_text(value)?))
            })
            .collect()
    }
}

pub fn may_become(written: &Value, rendered: &Value) -> bool {
    match (scalar_text(written), scalar_text(rendered)) {
        (Some(written), Some(rendered)) => {
            written == rendered || written.contains("${") || rendered.contains(manifest::UNKNOWN)
        }
        (Some(written), None) => written.contains("${"),
        (None, rendered) => rendered.is_none(),
    }
}

/// Searches the source that a resource came from. The number counts the declarations followed so far.
type InSource = fn(&Locator, &Wanted, usize) -> Option<Spot>;

pub struct Locator<'a> {
    in_source: InSource,
    pub sides: &'a Sides<'a>,
    files: Done<Arc<File>>,
}

impl<'a> Locator<'a> {
    pub fn new(sides: &'a Sides<'a>, in_source: InSource) -> Self {
        Self { in_source, sides, files: Done::default() }
    }

    pub fn file(&self, name: &str) -> Arc<File> {
        let read = || {
            let Sides { before, after, diff, .. } = self.sides;
            let text = after.tree.text(name).unwrap_or_default();
            let old = || {
                diff.old_name(name).and_then(|old| before.tree.text(old).ok()).unwrap_or_default()
            };
            let changes = diff.touches(name).then(|| LineChanges::between(&old(), &text));
            Arc::new(File::new(name, text, changes))
        };
        once(&self.files, name, read)
    }

    pub fn is_changed(&self, spot: &Spot) -> bool {
        self.file(&spot.file)
            .changes
            .as_ref()
            .is_some_and(|changes| changes.edits(spot.line, spot.last_line.max(spot.line)))
    }

    pub fn first_change_in(&self, file: &str) -> Option<Spot> {
        let file = self.file(file);
        Some(Spot::at_line(
            &file.name,
            file.changes.as_ref()?.first()?.min(file.text.lines().count()),
        ))
    }

    /// The first that the change edits, or else the first.
    pub fn best(&self, spots: Vec<Spot>) -> Option<Spot> {
        spots.iter().find(|spot| self.is_changed(spot)).or(spots.first()).cloned()
    }

    pub fn spot(&self, finding: &Finding) -> Spot {
        match &finding.place {
            Place::Line { path, line: 0 } => {
                self.first_change_in(path).unwrap_or_else(|| Spot::at_line(path, 1))
            }
            Place::Line { path, line } => {
                Spot::at_line(path, (*line).min(self.file(path).text.lines().count()))
            }
            Place::Field { application, resource, field } => {
                let spot = self.field(application, resource, field, 0);
                finding.line_in_value.map_or(spot.clone(), |line| spot.inside(line))
            }
        }
    }

    pub fn field(
        &self,
        application: &Application,
        resource: &Resource,
        field: &FieldPath,
        depth: usize,
    ) -> Spot {
        let body = resource.body();
        let field = &std::iter::successors(Some(field.clone()), FieldPath::parent)
            .find(|field| field.get(body).is_some())
            .unwrap_or_default();
        let wanted =
            Wanted { application, resource, field, value: field.get(body).unwrap_or(body) };
        let found = (self.in_source)(self, &wanted, depth);
        found.unwrap_or_else(|| self.last_resort(application, depth))
    }

    /// The field, or its nearest parent, in the manifest that the resource came from, and whether that gives its value.
    pub fn in_origin(&self, wanted: &Wanted) -> Option<(Spot, bool)> {
        let file = self.file(
            wanted.resource.origin.file.as_deref().filter(|_| !wanted.resource.origin.generated)?,
        );
        let (document, prefix, node) = file.object_like(&wanted.resource.id)?;
        let (path, gives_it) = wanted.in_node(node);
        let field = FieldPath(wanted.field.0[..path.0.len()].to_vec());
        Some((file.spot(document, &FieldPath([prefix.0, path.0].concat()), &field), gives_it))
    }

    /// The object that declares the application.
    pub fn declaration<'b>(&self, application: &'b Application) -> Option<&'b Value> {
        Some(application.declaration.as_ref()?.resource.body())
    }

    /// A field of the declaration, which may itself have been rendered from something.
    pub fn in_declaration(
        &self,
        application: &Application,
        field: &FieldPath,
        depth: usize,
    ) -> Option<Spot> {
        // An application that deploys its own declaration would lead back here for ever.
        let declared = self.sides.after.declaration_of(application).filter(|_| depth < 8)?;
        let is_here = !declared.application.is_foreign;
        is_here.then(|| self.field(declared.application, declared.resource, field, depth + 1))
    }

    /// For what is written in a companion: the edit that these applications read, or the like.
    pub fn nearest_here(&self, applications: &[&Application]) -> Spot {
        let Sides { before, after, diff, scope, .. } = self.sides;
        let renders = applications.iter().flat_map(|own| {
            let both = [after, before].into_iter().filter_map(|side| side.application(&own.key));
            both.map(|own| &own.render)
        });
        let changed = || scope.files_after.iter().filter(|_| !self.sides.is_audit());
        let read = changed().filter(|file| {
            let old = diff.old_name(file).unwrap_or(file);
            renders.clone().any(|render| render.reads(file) || render.reads(old))
        });
        let deployed = changed().filter(|file| {
            after.deployment.deploys(file) || after.deployment.consulted.contains(*file)
        });
        let edited = read.chain(deployed).next().map(String::as_str);
        // After a deletion no edited line is left.
        let inputs = renders.clone().flat_map(|render| &render.inputs).map(|own| own.path.as_str());
        let kept = settings::FILES.into_iter().chain(inputs).find(|file| after.tree.is_file(file));
        let deleted = scope.files_before.first().map(String::as_str);
        let file = edited.or(kept).or(deleted).unwrap_or_default();
        Spot {
            holds: Holds::Nothing,
            ..self.first_change_in(file).unwrap_or(Spot::at_line(file, 1))
        }
    }

    /// What the change edits in the declaration or in any file that the render reads; else the source's version.
    fn last_resort(&self, application: &Application, depth: usize) -> Spot {
        let declared = self.sides.after.declaration_of(application);
        if declared.is_some_and(|own| own.application.is_foreign) {
            return self.nearest_here(&[application]);
        }
        let body = self.declaration(application).unwrap_or(&Value::Null);
        let earlier =
            self.sides.before.application(&application.key).and_then(|old| self.declaration(old));
        let leaves: Vec<_> = FieldPath::leaves(body)
            .into_iter()
            .filter(|(field, _)| field.starts_with(&FieldPath::of("spec")))
            .collect();
        let edited = earlier.and_then(|earlier| {
            leaves.iter().find(|(field, value)| field.get(earlier) != Some(value))
        });
        let version = ["targetRevision", "version", "chart", "path"]
            .iter()
            .find_map(|key| leaves.iter().find(|(field, _)| field.last_key() == Some(key)));
        let declared = |leaf: Option<&(FieldPath, &Value)>| {
            self.in_declaration(
                application,
                leaf.map_or(&FieldPath::of("metadata.name"), |(field, _)| field),
                depth,
            )
        };
        let files = &self.sides.scope.files_after;
        let spot = edited.and_then(|leaf| declared(Some(leaf)));
        let spot = spot.or_else(|| {
            files
                .iter()
                .filter(|file| application.render.reads(file))
                .find_map(|file| self.first_change_in(file))
        });
        let any_file = || {
            application.render.kustomizations.first().or(files.first()).map_or("", String::as_str)
        };
        Spot {
            written: None,
            holds: Holds::Nothing,
            ..spot.or_else(|| declared(version)).unwrap_or_else(|| Spot::at_line(any_file(), 1))
        }
    }
}

/// Whether a patch's `target`, or the head of a patch without one, can mean this resource.
pub fn targets(selector: &Value, resource: &Resource) -> bool {
    let fits = |pattern: Option<&str>, text: &str| {
        pattern.is_none_or(|pattern| {
            text.contains(pattern) || crate::patterns::may_name(pattern, text)
        })
    };
    let kind_fits = selector.str_at("kind").is_none_or(|kind| {
        kind == resource.id.kind
            || !kind.chars().all(char::is_alphanumeric) && fits(Some(kind), &resource.id.kind)
    });
    kind_fits
        && fits(selector.str_at("name").or(selector.str_at("metadata.name")), &resource.id.name)
}
