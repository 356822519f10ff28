//! What is at each path of one of git's trees, read as its difference from a tree that is known.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::objects::Objects;
use super::path;
use super::store::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    File = b'f',
    Folder = b'd',
    Link = b'l',
    Submodule = b's',
}

#[derive(Clone, PartialEq)]
pub struct Item {
    pub kind: Kind,
    pub id: Box<str>,
    /// Content that git does not have: an edit that is being tried.
    pub edited: Option<Arc<[u8]>>,
}

/// In the order of their names. The root's is empty.
pub type Items = IndexMap<String, Item, RandomState>;

/// What differs from some items. `None` is a deletion.
pub type Overlay = BTreeMap<String, Option<Item>>;

impl Item {
    pub fn new(kind: Kind, id: &str) -> Self {
        Self { kind, id: id.into(), edited: None }
    }
}

/// The items of the tree `id`. The more of them are among the `known`, the less is read.
pub fn items_of(objects: &Objects, id: &str, Listing(known): Listing) -> Result<Items> {
    // Git may have forgotten that tree.
    let (mut items, overlay) = match difference(objects, known.get(""), id) {
        Err(_) if !known.is_empty() => (Items::default(), difference(objects, None, id)?),
        overlay => (known, overlay?),
    };
    if overlay.is_empty() {
        return Ok(items);
    }
    if overlay.values().any(Option::is_none) {
        items.retain(|name, _| !matches!(overlay.get(name), Some(None)));
    }
    items.extend(overlay.into_iter().filter_map(|(name, item)| Some((name, item?))));
    if !items.keys().is_sorted() {
        items.sort_keys();
    }
    Ok(items)
}

/// Only the folders that differ are opened, a level at a time.
pub fn difference(objects: &Objects, root: Option<&Item>, id: &str) -> Result<Overlay> {
    let mut overlay = Vec::new();
    let mut level = vec![(String::new(), [root.cloned(), Some(Item::new(Kind::Folder, id))])];
    level.retain(|(_, [old, new])| old != new);
    let is_folder = |item: &Item| item.kind == Kind::Folder;
    while !level.is_empty() {
        let folders =
            level.iter().flat_map(|(_, sides)| sides).flatten().filter(|own| is_folder(own));
        let trees = objects.read_all(&Vec::from_iter(folders.map(|own| &*own.id)));
        let mut trees =
            trees.map_err(|why| anyhow!("a folder of the tree {id} {why}"))?.into_iter();
        for (place, sides) in std::mem::take(&mut level) {
            let opened = sides
                .each_ref()
                .map(|own| own.as_ref().filter(|own| is_folder(own)).and_then(|_| trees.next()));
            let children =
                children_apart(&opened).with_context(|| format!("`{place}` is damaged in {id}"))?;
            let safe = children.into_iter().filter(|(name, _)| is_safe(name));
            level.extend(safe.map(|(name, own)| (path::child(&place, &name), own)));
            let [_, new] = sides;
            overlay.push((place, new));
        }
    }
    Ok(overlay.into_iter().collect())
}

/// What each of two folders has under the names at which they differ.
fn children_apart(folders: &[Option<Object>; 2]) -> Option<BTreeMap<String, [Option<Item>; 2]>> {
    let [old, new] =
        folders.each_ref().map(|own| own.as_ref().map_or(Some(Vec::new()), entries_of));
    let (old, new) = (old?, new?);
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let mut children = BTreeMap::<_, [_; 2]>::new();
    for (side, entries) in [old, new].into_iter().enumerate() {
        for (about, id) in &entries[..entries.len() - end] {
            let about = String::from_utf8_lossy(about);
            let (mode, name) = about.split_once(' ')?;
            let kind = match u32::from_str_radix(mode, 8).ok()? & 0o170_000 {
                0o100_000 => Kind::File,
                0o040_000 => Kind::Folder,
                0o120_000 => Kind::Link,
                _ => Kind::Submodule,
            };
            children.entry(name.to_owned()).or_default()[side] =
                Some(Item::new(kind, &hex::encode(id)));
        }
    }
    children.retain(|_, [old, new]| old != new);
    Some(children)
}

/// Each is a mode in octal with a name, then a zero byte, and an id as long as the tree's own.
fn entries_of(tree: &Object) -> Option<Vec<(&[u8], &[u8])>> {
    let (mut rest, mut entries) = (&tree.content[..], Vec::new());
    while !rest.is_empty() {
        let (about, more) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
        let (id, more) = more[1..].split_at_checked(tree.id.len() / 2)?;
        entries.push((about, id));
        rest = more;
    }
    Some(entries)
}

/// A crafted tree can hold names that would leave the folder that it is written to.
pub fn is_safe(name: &str) -> bool {
    name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

pub fn write(items: &Items) -> String {
    let mut text = String::new();
    for (name, item) in items {
        text.push(item.kind as u8 as char);
        text.extend([&item.id, " ", name, "\0"]);
    }
    text
}

/// The items of a tree that was loaded earlier.
#[derive(Default)]
pub struct Listing(Items);

impl Listing {
    /// `None` unless `write` wrote it.
    pub fn read(text: &str) -> Option<Self> {
        let item = |row: &str| {
            let mut kinds = [Kind::File, Kind::Folder, Kind::Link, Kind::Submodule].into_iter();
            let (kind, rest) =
                kinds.find_map(|own| Some((own, row.strip_prefix(own as u8 as char)?)))?;
            let (id, name) = rest.split_once(' ')?;
            Some((name.to_owned(), Item::new(kind, id)))
        };
        let rows: Option<Vec<_>> = text.par_split_terminator('\0').map(item).collect();
        Some(Self(rows?.into_iter().collect()))
    }

    /// Of the tree.
    pub fn id(&self) -> Option<&str> {
        self.0.get("").map(|root| &*root.id)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;
    use crate::git::objects::run;

    /// Of few names, so that a path is now a file and now a folder. Git sorts `a.b` before `a/`.
    fn drawn_tree(
        objects: &Objects,
        random: &mut TestRng,
        blobs: &[String],
        depth: usize,
    ) -> String {
        let mut rows = tempfile::tempfile().unwrap();
        for name in ["a", "a.b", "a b", "é\n"] {
            let blob = &blobs[random.random_range(0..blobs.len())];
            let about = match random.random_range(0..10) {
                0..3 if depth > 0 => {
                    format!("040000 tree {}", drawn_tree(objects, random, blobs, depth - 1))
                }
                3..5 => format!("100644 blob {blob}"),
                5 => format!("100755 blob {blob}"),
                6 => format!("120000 blob {blob}"),
                7 => format!("160000 commit {}", "1".repeat(blob.len())),
                _ => continue,
            };
            write!(rows, "{about}\t{name}\0").unwrap();
        }
        rows.rewind().unwrap();
        let id = run(objects.command().args(["mktree", "-z"]).stdin(rows)).unwrap();
        String::from_utf8(id).unwrap().trim().into()
    }

    fn as_git_lists(objects: &Objects, id: &str) -> String {
        let format = "--format=%(objectmode) %(objectname)";
        let about = objects.text(&["ls-tree", "-r", "-t", format, id]).unwrap();
        let names = objects.bytes(&["ls-tree", "-r", "-t", "-z", "--name-only", id]).unwrap();
        let mut rows = BTreeMap::from([(String::new(), format!("d{id}"))]);
        for (name, about) in String::from_utf8(names).unwrap().split('\0').zip(about.lines()) {
            let kind = match &about[..2] {
                "04" => 'd',
                "12" => 'l',
                "16" => 's',
                _ => 'f',
            };
            rows.insert(name.into(), format!("{kind}{}", &about[7..]));
        }
        rows.iter().map(|(name, about)| format!("{about} {name}\0")).collect()
    }

    #[test]
    fn a_tree_is_listed_as_git_lists_it_whichever_was_known_before() {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]);
        // The second repository starts from a tree that it does not have.
        let mut kept = String::new();
        for format in ["sha1", "sha256"] {
            let folder = tempfile::tempdir().unwrap();
            Objects::through_git(folder.path()).text(&["init", "--object-format", format]).unwrap();
            let objects = Objects::open(folder.path()).unwrap();
            let blobs = ["one", "two"].map(|name| {
                std::fs::write(folder.path().join(name), name).unwrap();
                objects.text(&["hash-object", "-w", name]).unwrap()
            });
            for _ in 0..40 {
                let id = drawn_tree(&objects, &mut random, &blobs, 3);
                kept = write(&items_of(&objects, &id, Listing::read(&kept).unwrap()).unwrap());
                assert_eq!(kept, as_git_lists(&objects, &id));
            }
            assert!(items_of(&objects, &blobs[0], Listing::default()).is_err());
        }
    }
}
