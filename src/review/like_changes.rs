//! The edits to rendered resources, with one line for all that are alike.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::churn::is_churn;
use crate::manifest::{FieldPath, Step, Value, holds_unknown, scalar_text};
use crate::model::Placed;
use crate::report::LikeChanges;

const FIELDS_SHOWN: usize = 3;
const VALUE_BYTES: usize = 60;

/// Before and after.
type Edit<'a> = [Option<&'a Value>; 2];
/// By a field's last two keys, which say enough and are alike in all items of a list.
type Edits<'a> = BTreeMap<Vec<String>, Vec<Edit<'a>>>;

#[derive(Default)]
struct Group<'a> {
    names: BTreeSet<&'a str>,
    applications: BTreeSet<String>,
    edits: Edits<'a>,
    /// The lines that the masked diff of every member has.
    shown: Option<HashSet<String>>,
}

/// By kind and fields.
#[derive(Default)]
pub struct Groups<'a>(BTreeMap<(&'a str, Vec<Vec<String>>), Group<'a>>);

impl<'a> Groups<'a> {
    pub fn add(&mut self, old: Placed<'a>, new: Placed<'a>, masked_diff: &str) {
        let edits = between(old, new);
        if edits.is_empty() {
            return;
        }
        let fields = Vec::from_iter(edits.keys().cloned());
        let group = self.0.entry((new.resource.id.kind.as_str(), fields)).or_default();
        group.names.insert(new.resource.lasting_name());
        group.applications.insert(new.application.name.clone());
        edits.into_iter().for_each(|(keys, own)| group.edits.entry(keys).or_default().extend(own));
        let lines = masked_diff.lines().filter(|line| line.starts_with(['+', '-']));
        let bare =
            lines.map(|line| line.trim_start_matches(['+', '-', ' ']).replace(['"', '\''], ""));
        let is_common = |line: &String| group.shown.as_ref().is_none_or(|all| all.contains(line));
        group.shown = Some(bare.filter(is_common).collect());
    }

    /// The largest first.
    pub fn told(self) -> Vec<LikeChanges> {
        let mut groups = Vec::from_iter(self.0);
        groups.sort_by_key(|(_, group)| Reverse((group.applications.len(), group.names.len())));
        groups.into_iter().map(|((kind, _), group)| told(kind, group)).collect()
    }
}

fn between<'a>(old: Placed<'a>, new: Placed<'a>) -> Edits<'a> {
    // List items go by name, so that a new one does not shift all the others.
    let mut fields: HashMap<_, (_, [Vec<_>; 2])> = HashMap::new();
    for (side, body) in [old.resource.body(), new.resource.body()].into_iter().enumerate() {
        for (field, value) in FieldPath::leaves(body).into_iter().filter(|own| !is_churn(&own.0)) {
            let (_, values) = fields.entry(field.identity(body)).or_insert((field, <_>::default()));
            values[side].push(value);
        }
    }
    let mut edits = Edits::new();
    for (field, [before, after]) in fields.into_values().filter(|(_, [old, new])| old != new) {
        let own = edits.entry(last_keys(&field)).or_default();
        let pairs = (0..before.len().max(after.len()))
            .map(|index| [before.get(index).copied(), after.get(index).copied()]);
        own.extend(pairs.filter(|[old, new]| old != new));
    }
    edits
}

fn last_keys(field: &FieldPath) -> Vec<String> {
    let keys = field.0.iter().filter_map(|step| match step {
        Step::Key(key) => Some(key.clone()),
        Step::Index(_) => None,
    });
    let mut keys = Vec::from_iter(keys);
    keys.split_off(keys.len().saturating_sub(2))
}

/// A value that a member's diff masks stays untold.
fn told(kind: &str, group: Group) -> LikeChanges {
    let shown = group.shown.unwrap_or_default();
    let field = |(keys, edits): (&Vec<String>, &Vec<Edit>)| {
        let word = |value: &Value| {
            let text = scalar_text(value).filter(|_| kind != "Secret" && !holds_unknown(value))?;
            let is_shown = shown.contains(&format!("{}: {text}", keys.last()?));
            (is_shown && (1..=VALUE_BYTES).contains(&text.len())).then_some(text)
        };
        let same = edits.first().filter(|first| edits.iter().all(|own| own == *first));
        let all_lack = |side: usize| edits.iter().all(|own| own[side].is_none());
        let fate = match same.map(|edit| edit.map(|value| value.and_then(word))) {
            Some([Some(old), Some(new)]) => format!("from `{old}` to `{new}`"),
            Some([_, Some(new)]) if all_lack(0) => format!("is set to `{new}`"),
            _ if all_lack(0) => "is added".into(),
            _ if all_lack(1) => "is removed".into(),
            _ => "changes".into(),
        };
        format!("`{}` {fate}", keys.join("."))
    };
    let more = |count: usize, joint: &str| match count {
        0 => String::new(),
        _ => format!("{joint}and {count} more"),
    };
    let text = format!(
        "{kind} `{}`{}: {}{}",
        group.names.first().unwrap_or(&""),
        more(group.names.len().saturating_sub(1), " "),
        Vec::from_iter(group.edits.iter().take(FIELDS_SHOWN).map(field)).join(", "),
        more(group.edits.len().saturating_sub(FIELDS_SHOWN), ", "),
    );
    LikeChanges { text, applications: Vec::from_iter(group.applications) }
}
