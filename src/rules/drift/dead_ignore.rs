use std::cell::LazyCell;

use crate::discover::Application;
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown, pointer_steps};
use crate::model::Placed;
use crate::patterns::glob_matches;
use crate::rules::{Change, Edit, Finding, Outcome, Rule};
use crate::schema::{Node, Type};
use crate::spelling;

pub const RULE: Rule = Rule::new("drift/dead-ignore", include_str!("dead_ignore.md"), check);

/// Why a value matches nothing, and what to write instead.
struct Fault {
    field: FieldPath,
    cause: String,
    instead: Option<String>,
}

fn check(change: &Change) -> Vec<Finding> {
    let mut declarations: Vec<Placed> = change
        .applications()
        .filter_map(|application| change.after.declaration_of(application))
        .collect();
    declarations.extend(change.resources().filter(|placed| placed.id.group == "argoproj.io"));
    declarations.sort_by_key(|placed| (placed.digest, &placed.application.key));
    declarations.dedup_by_key(|placed| (placed.digest, &placed.application.key));
    let fields = |own: Placed| {
        let all = Vec::from_iter(FieldPath::leaves(own.body()).into_iter().map(|(field, _)| field));
        Some((all, own.version.clone(), own.snapshot.schemas.fingerprint(own.cluster(), &own)))
    };
    let alters_fields = LazyCell::new(|| change.alters(fields));
    declarations.retain(|own| {
        list_in(*own).is_some_and(|list| !own.body().items_at(list).is_empty())
            && (change.earlier(*own).is_none_or(|old| old.digest != own.digest) || *alters_fields)
    });
    declarations.into_iter().filter_map(dead_entries).flatten().collect()
}

fn list_in(declaration: Placed) -> Option<&'static str> {
    match declaration.id.kind.as_str() {
        "Application" => Some("spec.ignoreDifferences"),
        "ApplicationSet" => Some("spec.template.spec.ignoreDifferences"),
        _ => None,
    }
}

fn dead_entries(declaration: Placed) -> Option<Vec<Finding>> {
    let list = list_in(declaration)?;
    let (entries, snapshot) = (declaration.body().items_at(list), declaration.snapshot);
    let is_its = |own: &Application| {
        snapshot.declaration_of(own).is_some_and(|by| by.digest == declaration.digest)
    };
    let complete = snapshot.not_seen_whole(is_its).is_empty();
    let applications = snapshot.applications().iter().filter(|own| is_its(own));
    let rendered: Vec<_> = applications.flat_map(|own| snapshot.resources_of(own)).collect();

    let mut faults = Vec::new();
    for (index, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| !holds_unknown(entry) && !entry.has_text(&|text| text.contains("{{")))
    {
        let at = FieldPath::of(list).index(index);
        match wrong_target(entry, &at, &rendered, complete) {
            Some(fault) => faults.push(fault),
            None => faults.extend(wrong_paths(entry, &at, &rendered)),
        }
    }
    Some(faults.into_iter().map(|fault| finding(declaration, fault)).collect())
}

fn finding(declaration: Placed, Fault { field, cause, instead }: Fault) -> Finding {
    let written = field.get(declaration.body()).map(Value::to_string).unwrap_or_default();
    let remedy = instead
        .as_ref()
        .map(|instead| format!(" Write `{}`.", if instead.is_empty() { "\"\"" } else { instead }))
        .unwrap_or_default();
    let message =
        format!("This entry of `ignoreDifferences` will ignore nothing: {cause}.{remedy}");
    let finding = declaration.warning(Outcome::NoEffect, field.clone(), message).about(written);
    match instead {
        Some(instead) => finding.fix([Edit::Set(field, instead.into())]),
        None => finding,
    }
}

fn wrong_target(
    entry: &Value,
    at: &FieldPath,
    rendered: &[Placed],
    complete: bool,
) -> Option<Fault> {
    let text = |key: &str| entry.str_at(key).unwrap_or_default();
    let fault = |key: &str, cause: String, instead: Option<&str>| {
        Some(Fault { field: at.key(key), cause, instead: instead.map(str::to_owned) })
    };
    let (group, kind, name) = (text("group"), text("kind"), text("name"));
    if let Some((bare, _)) = group.split_once('/') {
        return fault(
            "group",
            format!("`group` takes an API group without a version, not `{group}`"),
            Some(bare),
        );
    }
    if matches!(group, "v1" | "core") {
        return fault(
            "group",
            format!("the core group is the empty string, not `{group}`"),
            Some(""),
        );
    }
    if name.contains('*') {
        return fault(
            "name",
            "`name` is compared as exact text, without wildcards. Leave it out to cover every name"
                .to_owned(),
            None,
        );
    }
    let of_kind: Vec<_> =
        rendered.iter().filter(|placed| glob_matches(kind, &placed.id.kind)).collect();
    let in_group: Vec<_> =
        of_kind.iter().filter(|placed| glob_matches(group, &placed.id.group)).collect();
    if !complete {
        return None;
    }
    // An entry for a kind that is not there may be shared between applications, so only a near miss counts.
    let Some(example) = of_kind.first() else {
        let is_meant = |known: &&str| {
            known.eq_ignore_ascii_case(kind)
                || format!("{known}s").eq_ignore_ascii_case(kind)
                || strsim::osa_distance(known, kind) == 1
        };
        let meant = rendered
            .iter()
            .filter(|placed| placed.id.group == group)
            .map(|placed| placed.id.kind.as_str())
            .find(is_meant)?;
        return fault(
            "kind",
            format!("`kind` is compared as exact text, and `{kind}` is no kind"),
            Some(meant),
        );
    };
    if in_group.is_empty() {
        let real = &example.id.group;
        let exists =
            example.snapshot.schemas.is_cluster_scoped(example.cluster(), group, kind).is_some();
        let is_slip = group.is_empty()
            || !group.contains('.')
            || real.contains(group)
            || spelling::nearest(group, [real.as_str()]).is_some();
        return fault(
            "group",
            format!("{kind} is in the group `{real}`, and the entry names `{group}`"),
            Some(real),
        )
        .filter(|_| is_slip && !exists && !kind.contains('*'));
    }
    let names = || in_group.iter().map(|placed| placed.id.name.as_str());
    if name.is_empty() || names().any(|known| known == name) {
        return None;
    }
    let meant = names()
        .find(|known| known.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('-')))
        .or_else(|| spelling::nearest(name, names()))?;
    fault("name", format!("no {kind} is named `{name}` once rendered"), Some(meant))
}

fn wrong_paths(entry: &Value, at: &FieldPath, rendered: &[Placed]) -> Vec<Fault> {
    let text = |key: &str| entry.str_at(key).unwrap_or_default();
    let targets: Vec<_> =
        rendered.iter().filter(|placed| placed.is(text("group"), text("kind"))).collect();
    let unknown_step = |steps: &[String]| {
        // The installed version may have fields that a catalog's lacks.
        let mut verdicts = targets.iter().map(|placed| {
            let schema = placed.schema();
            let is_firm =
                !schema.is_from_catalog() || steps.first().is_some_and(|top| top == "metadata");
            unknown_step(&schema.root, placed.body(), steps)
                .filter(|(_, respelt)| is_firm || respelt.is_some())
        });
        let first = verdicts.next()??;
        verdicts.all(|verdict| verdict.is_some()).then_some(first)
    };
    let mut faults = Vec::new();
    for (index, pointer) in entry
        .items_at("jsonPointers")
        .iter()
        .enumerate()
        .filter_map(|(index, pointer)| Some((index, pointer.as_str()?)))
    {
        let steps = pointer_steps(pointer).unwrap_or_default();
        let verdict = if !pointer.starts_with('/') {
            let is_simple = !pointer.contains(['[', '"', '|']);
            let meant = if pointer.contains('/') { format!("/{pointer}") } else { format!("/{}", pointer.trim_start_matches('.').replace('.', "/")) };
            Some((format!("`{pointer}` is not a JSON pointer, which starts with `/`"), is_simple.then_some(meant)))
        } else if steps.iter().any(|step| step == "*" || step.ends_with("[]") || step.ends_with("[*]")) {
            Some(("a JSON pointer has no wildcards. Use `jqPathExpressions`, with `[]` for every item".to_owned(), None))
        } else if let Some(position) = steps.windows(3).position(|run| matches!(run, [map, domain, _] if (map == "annotations" || map == "labels") && domain.contains('.'))) {
            let (map, key) = steps.split_at(position + 1);
            Some(("a `/` inside a key must be written as `~1`".to_owned(), Some(format!("/{}/{}", map.join("/"), key.join("~1")))))
        } else {
            unknown_step(&steps).map(|(cause, respelt)| (cause, respelt.map(|(wrong, right)| pointer.replacen(&format!("/{wrong}"), &format!("/{right}"), 1))))
        };
        faults.extend(verdict.map(|(cause, instead)| Fault {
            field: at.key("jsonPointers").index(index),
            cause,
            instead,
        }));
    }
    for (index, expression) in entry
        .items_at("jqPathExpressions")
        .iter()
        .enumerate()
        .filter_map(|(index, text)| Some((index, text.as_str()?)))
    {
        let verdict = if expression.starts_with('/') {
            Some((format!("`{expression}` is a JSON pointer, and belongs in `jsonPointers`"), None))
        } else {
            let verdict = plain_jq_steps(expression).and_then(|steps| unknown_step(&steps));
            verdict.map(|(cause, respelt)| {
                (
                    cause,
                    respelt.map(|(wrong, right)| {
                        expression.replacen(&format!(".{wrong}"), &format!(".{right}"), 1)
                    }),
                )
            })
        };
        faults.extend(verdict.map(|(cause, instead)| Fault {
            field: at.key("jqPathExpressions").index(index),
            cause,
            instead,
        }));
    }
    faults
}

/// The steps of an expression that is only a path, such as `.spec.rules[]?.name`.
fn plain_jq_steps(expression: &str) -> Option<Vec<String>> {
    let path =
        expression.trim().replace('?', "").replace("[]", ".0").replace('[', ".").replace(']', "");
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_')
        && !expression.contains("..");
    Some(
        path.strip_prefix('.')
            .filter(|_| is_plain)?
            .split('.')
            .filter(|step| !step.is_empty())
            .map(str::to_owned)
            .collect(),
    )
}

/// The first step that neither git nor the schema has, and that step respelt.
fn unknown_step(
    root: &Node,
    manifest: &Value,
    steps: &[String],
) -> Option<(String, Option<(String, String)>)> {
    let (mut node, mut written) = (root, vec![manifest]);
    for step in steps {
        if node.holds == Type::List {
            if step.parse::<usize>().is_err() {
                return Some((
                    format!("`{step}` follows a list, where an item must be chosen first"),
                    None,
                ));
            }
            (node, written) = (
                node.items.as_deref()?,
                written.iter().flat_map(|list| list.items_at("")).collect(),
            );
            continue;
        }
        written = written.iter().filter_map(|value| value.get(step)).collect();
        node = match node.field(step) {
            Some(field) => field,
            None if node.open
                || node.holds != Type::Object
                || !written.is_empty()
                || step == "status"
                || step == "0" =>
            {
                return None;
            }
            None => {
                let meant = spelling::nearest(step, node.fields().keys().map(String::as_str));
                return Some((
                    format!("neither git nor the schema has `{step}` there"),
                    meant.map(|meant| (step.clone(), meant.to_owned())),
                ));
            }
        };
    }
    None
}
