//! What Go's, Sprig's and Helm's functions do with the values that they are given.

use std::collections::BTreeMap;

use super::reads::Reads;
use super::thing::{Thing, Things, any_of, other};

/// Sprig has most functions a second time, as `mustName`.
pub fn plain_name(name: &str) -> String {
    name.strip_prefix("must").unwrap_or(name).to_ascii_lowercase()
}

/// `name` is a plain one. A function that is not listed uses up all that it is given.
pub fn call(reads: &mut Reads, name: &str, args: &[Things]) -> Things {
    let list_of = |items: Things| [Thing::List(vec![items])].into();
    match (name, args) {
        (
            "not" | "empty" | "len" | "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "kindis" | "kindof"
            | "typeis" | "typeislike" | "typeof" | "all" | "any",
            _,
        ) => other(),
        (
            "and" | "or" | "default" | "coalesce" | "deepcopy" | "merge" | "mergeoverwrite"
            | "toyaml" | "fromyaml" | "tojson" | "fromjson" | "fromyamlarray" | "fromjsonarray",
            _,
        ) => any_of(args),
        ("ternary", [yes, no, _]) => any_of([yes, no]),
        ("required", [_, value]) | ("unset", [value, _]) => value.clone(),
        ("index" | "get", [of, keys @ ..]) => follow(reads, of, keys),
        ("haskey", [of, key]) => {
            reads.entry(of, key);
            other()
        }
        ("dig", [keys @ .., fallback, of]) => any_of([&follow(reads, of, keys), fallback]),
        ("pluck", [key, maps @ ..]) => list_of(reads.entry(&any_of(maps), key)),
        ("keys", _) => {
            reads.field(&any_of(args), &None);
            other()
        }
        ("pick", [of, keys @ ..]) => {
            let picked = keys.iter().flat_map(|key| [key.clone(), reads.entry(of, key)]);
            let pairs: Vec<_> = picked.collect();
            dict(reads, &pairs)
        }
        ("omit", [of, keys @ ..]) => of.iter().map(|map| without(map, keys)).collect(),
        ("dict", _) => dict(reads, args),
        ("list" | "tuple", _) => [Thing::List(args.to_vec())].into(),
        ("first" | "last", [list]) => reads.field(list, &None),
        ("concat", _) => list_of(reads.field(&any_of(args), &None)),
        (
            "values" | "rest" | "initial" | "reverse" | "compact" | "uniq" | "without" | "slice"
            | "sortalpha",
            [list, ..],
        ) => list_of(reads.field(list, &None)),
        ("append" | "push" | "prepend", [list, item]) => {
            list_of(any_of([&reads.field(list, &None), item]))
        }
        _ => reads.use_up(&any_of(args)),
    }
}

fn follow(reads: &mut Reads, of: &Things, keys: &[Things]) -> Things {
    keys.iter().fold(of.clone(), |of, key| reads.entry(&of, key))
}

pub fn dict(reads: &mut Reads, args: &[Things]) -> Things {
    let mut entries = BTreeMap::new();
    for [key, value] in args.as_chunks().0 {
        match only_text(key) {
            Some(key) => drop(entries.insert(key.into(), value.clone())),
            None => drop(reads.use_up(value)),
        }
    }
    [Thing::Dict(entries)].into()
}

fn without(map: &Thing, keys: &[Things]) -> Thing {
    let mut map = map.clone();
    for key in keys.iter().filter_map(only_text) {
        match &mut map {
            Thing::Given(_, omitted) => drop(omitted.insert(key.into())),
            Thing::Dict(entries) => drop(entries.remove(key)),
            _ => {}
        }
    }
    map
}

pub fn only_text(things: &Things) -> Option<&str> {
    things.first().filter(|_| things.len() == 1)?.text().map(|text| &**text)
}
