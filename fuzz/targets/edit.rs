//! The editor behind `presync fix`. The first three bytes choose the edit, and the rest is the file.
#![no_main]

use granit_parser::{Event, Parser};
use presync_fuzz::manifest::edit::{self, Edit};
use presync_fuzz::manifest::{self, FieldPath, Node, Value};
use serde::Deserialize;
use serde_json::json;

fn chosen([kind, one, other]: [usize; 3], root: &Value) -> Option<Edit> {
    let leaves = FieldPath::leaves(root).into_iter().take(40);
    let mut fields: Vec<_> =
        leaves.flat_map(|(leaf, _)| std::iter::successors(Some(leaf), FieldPath::parent)).collect();
    fields.sort();
    fields.dedup();
    let (field, place) = (fields[one % fields.len()].clone(), &fields[other % fields.len()]);
    let values =
        json!(["x", "on", "010", "a, b: #c", "", "a\nb", 1.5, true, {"k": [{"a": 1}]}, []]);
    let value = values[other % 10].clone();
    Some(match kind % 8 {
        0 => Edit::Set(field, value),
        1 => Edit::Set(field.join("new.deep"), value),
        2 => Edit::Set(field.index(field.get(root)?.as_array()?.len()), value),
        3 => Edit::Quote(field),
        4 => Edit::Remove(field),
        5 => Edit::rename(field, "new"),
        6 => Edit::Move(field.clone(), place.key(field.last_key()?)),
        _ => Edit::Move(field.clone(), place.key("new").key(field.last_key()?)),
    })
}

/// Keys too, as they are spelt, without quotes.
fn scalars(text: &str) -> Vec<String> {
    let scalar = |(event, _)| match event {
        Event::Scalar { value, .. } => Some(value.trim_end().to_owned()),
        _ => None,
    };
    Parser::new_from_str(text).map_while(Result::ok).filter_map(scalar).collect()
}

fn comments(text: &str) -> Vec<String> {
    let mut all: Vec<_> = manifest::comments(text).into_iter().map(|own| own.text).collect();
    all.sort();
    all
}

/// Kubernetes' reader descends from libyaml, as this one does.
fn libyaml_reads(text: &str) -> bool {
    let mut documents = serde_yaml::Deserializer::from_str(text);
    documents.all(|document| serde::de::IgnoredAny::deserialize(document).is_ok())
}

fn values(text: &str) -> Option<Vec<Value>> {
    Some(manifest::parse(text).ok()?.iter().map(Node::to_value).collect())
}

fn check(choice: [u8; 3], before: &str) -> Option<()> {
    let old = values(before)?;
    let index = usize::from(choice[0] / 8).checked_rem(old.len())?;
    let edit = chosen(choice.map(usize::from), &old[index])?;
    let after = &edit::apply(before, index, std::slice::from_ref(&edit))?;
    let story = format!("{edit:?} on {before:?} gives {after:?}");

    let new = values(after).expect(&story);
    assert!(libyaml_reads(after) || !libyaml_reads(before), "libyaml refuses: {story}");
    assert!(old.len() == new.len(), "documents: {story}");
    assert!((0..old.len()).all(|other| other == index || old[other] == new[other]), "{story}");
    assert_eq!(comments(before), comments(after), "{story}");

    assert_eq!(before.ends_with('\n'), after.ends_with('\n'), "{story}");
    let only = |text: &str, content: &str| {
        let mut ends = text.split_inclusive('\n').filter_map(|line| line.strip_prefix(content));
        let end = ends.find(|end| matches!(*end, "\n" | "\r\n"))?.len();
        ends.all(|end| !matches!(end, "\n" | "\r\n")).then_some(end)
    };
    let count = |text: &str| (text.matches("\r\n").count(), text.matches('\n').count());
    match (count(before), count(after)) {
        ((0, _), (crlf, _)) => assert_eq!(crlf, 0, "{story}"),
        ((crlf, all), (crlf_after, all_after)) if crlf == all => {
            assert_eq!(crlf_after, all_after, "{story}")
        }
        _ if matches!(edit, Edit::Set(..) | Edit::Quote(_)) => {
            for line in before.lines().filter(|line| line.contains('#')) {
                let ends = only(before, line).zip(only(after, line));
                assert!(ends.is_none_or(|(old, new)| old == new), "line end: {story}");
            }
        }
        _ => {}
    }

    let (old, new) = (&old[index], &new[index]);
    // Through an alias one edit is made in several places.
    let is_plain = !before.contains('*') && !before.contains("<<");
    match &edit {
        Edit::Set(field, value) if is_plain => assert_eq!(field.get(new), Some(value), "{story}"),
        Edit::Quote(_) => assert_eq!(before.replace('"', ""), after.replace('"', ""), "{story}"),
        Edit::Move(from, to) => {
            let kept = scalars(after);
            let may_go = |text: &str| {
                matches!(text, "labels" | "annotations" | "" | "~" | "null" | "Null" | "NULL")
                    || to.last_key() != from.last_key()
            };
            let is_kept = |text: &String| kept.contains(text) || may_go(text);
            assert!(scalars(before).iter().all(is_kept), "spelling: {story}");
            assert!(!is_plain || from.get(old) == to.get(new), "{story}");
        }
        _ => {}
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((choice, text)) = bytes.split_first_chunk() {
        std::str::from_utf8(text).ok().and_then(|text| check(*choice, text));
    }
});
