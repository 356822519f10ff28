//! Which values key or template line set a field. Helm keeps no record, so values are matched by
//! what they hold and by what they are called.

use super::{File, Holds, Locator, Spot, SpotOf, Wanted, Written};
use crate::git::path;
use crate::manifest::{FieldPath, Step, Value, scalar_text};
use crate::render::{Chart, Helm, Values};
use crate::spelling::has_word;

/// A value this long does not turn up twice by chance.
const DISTINCTIVE: usize = 8;
/// A part with more values than this is not any one key's doing, unless that key has just changed.
const SMALL_PART: usize = 12;

pub fn locate(locator: &Locator, wanted: &Wanted, helm: &Helm, depth: usize) -> Option<Spot> {
    let mut search = Search::new(locator, wanted);
    let application = wanted.application;
    let declaration = locator.declaration(application).unwrap_or(&Value::Null);
    let holds_values = |field: &FieldPath| {
        field.0.iter().any(|step| matches!(step, Step::Key(key) if ["values", "valuesObject", "parameters", "postRenderers", "elements"].contains(&key.as_str())))
    };
    let fields = FieldPath::leaves(declaration).into_iter().map(|(field, _)| field);
    for field in fields.filter(holds_values) {
        search.consider_with_text(declaration, &field, &|field| {
            locator.in_declaration(application, field, depth)
        });
    }
    for values in helm.values.iter().rev() {
        if let Values::File { at, .. } = values {
            at.here().into_iter().for_each(|file| search.in_file(file));
        }
    }
    // Values that a ConfigMap or a source file hands over are in some other file of the change.
    let takes_more = declaration["spec"].get("valuesFrom").is_some();
    let hands_over = |file: &&String| {
        path::name(file).starts_with(".argocd-source")
            || takes_more
                && (file.contains("values") || locator.file(file).text.contains("kind: ConfigMap"))
    };
    locator.sides.scope.files_after.iter().filter(hands_over).for_each(|file| search.in_file(file));
    if let Chart::Folder(at) = &helm.chart {
        at.here()
            .into_iter()
            .for_each(|folder| search.in_file(&path::child(folder, "values.yaml")));
    }
    search.best(in_template(locator, wanted))
}

pub struct Search<'a> {
    locator: &'a Locator<'a>,
    wanted: &'a Wanted<'a>,
    leaves: Vec<(FieldPath, String)>,
    /// The resource's name and those of the field's keys and list items.
    names: String,
    /// In order of precedence.
    found: Vec<(Spot, Likeness)>,
}

/// How well a value suits the field. Values may hold one another, or be the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    is_whole: bool,
    /// How many of its last keys are the field's too.
    shared_keys: usize,
    length: usize,
    /// The letters of its keys, and of the names beside it, that turn up in `names`.
    kinship: usize,
}

impl<'a> Search<'a> {
    pub fn new(locator: &'a Locator<'a>, wanted: &'a Wanted<'a>) -> Self {
        let resource = wanted.resource;
        let names = format!("{} {}", resource.id.name, wanted.field.identity(resource.body()));
        Self { locator, wanted, leaves: wanted.leaves(), names, found: Vec::new() }
    }

    pub fn in_file(&mut self, name: &str) {
        let file = self.locator.file(name);
        for (index, document) in file.documents.iter().enumerate() {
            self.in_values(&document.to_value(), &|path| Some(file.spot(index, path, path)));
        }
    }

    pub fn in_values(&mut self, values: &Value, spot_of: &SpotOf) {
        FieldPath::leaves(values)
            .into_iter()
            .for_each(|(path, _)| self.consider_with_text(values, &path, spot_of));
    }

    /// Values and patches are often YAML inside a string.
    fn consider_with_text(&mut self, values: &Value, path: &FieldPath, spot_of: &SpotOf) {
        let Some(text) = path
            .get(values)
            .and_then(Value::as_str)
            .filter(|_| matches!(path.last_key(), Some("values" | "values.yaml" | "patch")))
        else {
            return self.consider(values, path, spot_of);
        };
        let inner = File::embedded(text);
        let values =
            inner.documents.first().map(|document| document.to_value()).unwrap_or_default();
        for (below, _) in FieldPath::leaves(&values) {
            self.consider(&values, &below, &|below| {
                Some(Spot {
                    written: None,
                    ..spot_of(path)?.inside(inner.spot(0, below, below).line)
                })
            });
        }
    }

    fn consider(&mut self, values: &Value, path: &FieldPath, spot_of: &SpotOf) {
        let Some(value) = path.get(values) else { return };
        let Some(text) = scalar_text(value).filter(|text| !text.is_empty()) else { return };
        let is_part_of = |rendered: &str| {
            rendered.trim() == text.trim()
                || text.len() >= 3 && self.leaves.len() == 1 && rendered.contains(&text)
        };
        let shared_keys = |field: &FieldPath| {
            field
                .0
                .iter()
                .rev()
                .zip(path.0.iter().rev())
                .take_while(|steps| {
                    steps.0 == steps.1 || matches!(steps, (Step::Index(_), Step::Index(_)))
                })
                .count()
        };
        let Some((leaf, rendered)) = self
            .leaves
            .iter()
            .filter(|(_, rendered)| is_part_of(rendered))
            .max_by_key(|(leaf, _)| shared_keys(leaf))
        else {
            return;
        };
        // Where the values have the shape of the field, the key that stands for the field is meant.
        let (shared, below) = (shared_keys(leaf), leaf.0.len() - self.wanted.field.0.len());
        let is_copied = shared > below;
        let own = if is_copied {
            FieldPath(path.0[..path.0.len() - below].to_vec())
        } else {
            path.clone()
        };
        let Some(mut spot) = spot_of(&own) else { return };
        let is_plain_truth = matches!(value, Value::Bool(_)) && shared == 0;
        if !is_plain_truth
            && (self.locator.is_changed(&spot)
                || self.leaves.len() <= SMALL_PART && (shared > 0 || text.len() >= DISTINCTIVE))
        {
            spot.written = spot
                .written
                .filter(|_| is_copied || below == 0 && *rendered == text)
                .map(|written| Written { field: self.wanted.field.clone(), ..written });
            let likeness = Likeness {
                is_whole: rendered.trim() == text.trim(),
                shared_keys: shared,
                length: if self.leaves.len() == 1 { text.len() } else { 0 },
                kinship: self.kinship(values, path),
            };
            spot.holds = if is_copied { Holds::TheField } else { Holds::AValue };
            self.found.push((spot, likeness));
        }
    }

    fn kinship(&self, values: &Value, path: &FieldPath) -> usize {
        let paths = std::iter::successors(Some(path.clone()), FieldPath::parent);
        let names = paths.flat_map(|path| {
            let own = path.get(values).and_then(|value| value.get("name")?.as_str());
            own.into_iter().chain(path.last_key()).map(String::from).collect::<Vec<_>>()
        });
        names.filter(|name| has_word(&self.names, name)).map(|name| name.len()).sum()
    }

    /// `template` is the template's line for the field, and whether the value is written out there.
    pub fn best(mut self, template: Option<(Spot, bool)>) -> Option<Spot> {
        self.found.sort_by_key(|(_, likeness)| std::cmp::Reverse(*likeness));
        let values = self.locator.best(self.found.into_iter().map(|(spot, _)| spot).collect());
        match (values, template) {
            (Some(values), Some((template, is_literal)))
                if is_literal
                    || self.locator.is_changed(&template) && !self.locator.is_changed(&values) =>
            {
                Some(template)
            }
            (values, template) => values.or(template.map(|(spot, _)| spot)),
        }
    }
}

fn in_template(locator: &Locator, wanted: &Wanted) -> Option<(Spot, bool)> {
    let file = locator.file(wanted.resource.origin.file.as_deref()?);
    if !file.text.contains("{{") {
        return locator.in_origin(wanted).map(|(spot, _)| (spot, true));
    }
    let lines: Vec<_> =
        file.text.lines().map(|line| line.trim_start_matches([' ', '-', '"'])).collect();
    let kind_line = lines
        .iter()
        .position(|line| line.trim_end().strip_prefix("kind: ") == Some(&wanted.resource.id.kind))
        .unwrap_or(0);
    let mut at = file
        .text
        .lines()
        .take(kind_line)
        .enumerate()
        .filter(|(_, line)| line.starts_with("---"))
        .last()
        .map_or(0, |(index, _)| index);
    let text = scalar_text(wanted.value);
    let mut has_key = false;
    for (position, step) in wanted.field.0.iter().enumerate() {
        let Step::Key(key) = step else { continue };
        let mut holders = (at..lines.len()).filter(|index| {
            lines[*index]
                .strip_prefix(key.as_str())
                .is_some_and(|rest| rest.trim_start_matches('"').starts_with(':'))
        });
        let is_last = position + 1 == wanted.field.0.len();
        let with_value = holders.clone().find(|index| {
            is_last && text.as_ref().is_some_and(|text| lines[*index].contains(text.as_str()))
        });
        let found = with_value.or(holders.next());
        (at, has_key) = (found.unwrap_or(at), found.is_some());
    }
    let line = lines.get(at).copied().unwrap_or_default();
    let is_literal =
        has_key && !line.contains("{{") && text.is_some_and(|text| line.contains(&text));
    let mut spot = Spot::at_line(&file.name, at + 1);
    if has_key && line.trim_end().trim_end_matches(['-', '+']).ends_with('|') {
        let depth = |line: &str| line.len() - line.trim_start().len();
        let own = file.text.lines().nth(at).map_or(0, depth);
        let length = file
            .text
            .lines()
            .skip(at + 1)
            .take_while(|line| line.trim().is_empty() || depth(line) > own)
            .count();
        spot.last_line += length;
        // Only then does each line of the value come from the template's line of the same number.
        spot.block_start =
            wanted.value.as_str().filter(|text| text.lines().count() == length).map(|_| at + 2);
    }
    Some((spot, is_literal))
}
