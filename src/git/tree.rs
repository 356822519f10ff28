//! The files of one commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::listing::{self, Item, Items, Kind, Listing, Overlay, is_safe};
use super::objects::{MANY_BLOBS, Objects};
use super::{ReadError, decode, path};

/// Cheap to clone. Symbolic links are followed while they stay inside the tree.
#[derive(Clone)]
pub struct Tree {
    objects: Arc<Objects>,
    /// Many trees share them.
    items: Arc<Items>,
    overlay: Arc<Overlay>,
}

/// What `Tree::with_entries` puts at a path.
pub enum Entry<'a> {
    Content(Vec<u8>),
    /// A file of a tree of the same repository.
    CopyOf(&'a Tree, &'a str),
    /// Something whose content is elsewhere, as a submodule's is.
    Unseen,
}

const LINK_HOPS: usize = 16;

impl Tree {
    pub(super) fn load(objects: &Arc<Objects>, id: &str, known: Listing) -> Result<Self> {
        let items = listing::items_of(objects, id, known)?;
        Ok(Self::of_items(objects.clone(), items))
    }

    fn of_items(objects: Arc<Objects>, items: Items) -> Self {
        Self { objects, items: Arc::new(items), overlay: Arc::default() }
    }

    /// The tree `id`, which shares with this one all that is alike.
    pub(super) fn load_next(&self, id: &str) -> Result<Self> {
        let overlay = listing::difference(&self.objects, self.items.get(""), id)?;
        Ok(Self { overlay: Arc::new(overlay), ..self.clone() })
    }

    /// Of the tree that was loaded first, to load later ones by.
    pub fn listing(&self) -> String {
        listing::write(&self.items)
    }

    /// Files that are in no repository, such as those of an archive.
    pub fn of_files(files: Vec<(String, Vec<u8>)>) -> Self {
        let mut items = BTreeMap::new();
        for (name, content) in files.into_iter().filter(|(name, _)| is_safe(name)) {
            items.extend(
                path::ancestors(&name)
                    .map(|folder| (folder.to_owned(), Item::new(Kind::Folder, ""))),
            );
            items.insert(
                name,
                Item { kind: Kind::File, id: "".into(), edited: Some(content.into()) },
            );
        }
        Self::of_items(Arc::new(Objects::through_git("".as_ref())), items.into_iter().collect())
    }

    /// This tree with one file written.
    pub fn with_file(&self, file: &str, content: &[u8]) -> Self {
        self.with_entries(vec![(file.into(), Entry::Content(content.into()))])
    }

    pub fn with_entries(&self, entries: Vec<(String, Entry)>) -> Self {
        let mut tree = self.clone();
        for (file, entry) in entries.into_iter().filter(|(file, _)| is_safe(file)) {
            let unseen = || Item::new(Kind::Submodule, "");
            let item = match entry {
                Entry::Content(content) => Item {
                    kind: Kind::File,
                    id: blake3::hash(&content).to_hex().as_str().into(),
                    edited: Some(content.into()),
                },
                Entry::CopyOf(source, name) => {
                    source.target(name).map_or_else(|_| unseen(), Item::clone)
                }
                Entry::Unseen => unseen(),
            };
            for folder in path::ancestors(&file) {
                let id =
                    blake3::hash(format!("{:?} {file} {}", tree.id(folder), item.id).as_bytes());
                Arc::make_mut(&mut tree.overlay)
                    .insert(folder.into(), Some(Item::new(Kind::Folder, &id.to_hex())));
            }
            Arc::make_mut(&mut tree.overlay).insert(file, Some(item));
        }
        tree
    }

    /// This tree less some files, and less the folders that only they were in. Other folders keep their ids.
    pub fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Self {
        let (gone, kept): (Vec<_>, Vec<_>) =
            self.files("").into_iter().partition(|file| is_left_out(file));
        let mut emptied: HashSet<_> = gone.iter().flat_map(|file| path::ancestors(file)).collect();
        for folder in kept.into_iter().flat_map(path::ancestors).chain([""]) {
            emptied.remove(folder);
        }
        let mut overlay = (*self.overlay).clone();
        overlay.extend(gone.into_iter().chain(emptied).map(|name| (name.to_owned(), None)));
        Self { overlay: Arc::new(overlay), ..self.clone() }
    }

    fn item(&self, name: &str) -> Option<&Item> {
        self.overlay.get(name).map_or_else(|| self.items.get(name), Option::as_ref)
    }

    /// The path with symbolic links followed.
    pub fn resolve(&self, name: &str) -> Result<String, ReadError> {
        let mut name = name.to_owned();
        for _ in 0..LINK_HOPS {
            let nearest = std::iter::once(name.as_str())
                .chain(path::ancestors(&name))
                .find_map(|at| Some((at, self.item(at)?)));
            let Some((at, item)) = nearest else { break };
            match item.kind {
                Kind::Submodule => break,
                Kind::Link => {
                    let target = self.objects.blob(&item.id)?;
                    let target = String::from_utf8_lossy(&target);
                    let rest = path::within(&name, at).unwrap_or_default();
                    let inside = path::join(path::parent(at), &format!("{target}/{rest}"))
                        .filter(|_| !target.starts_with('/'));
                    name = inside.ok_or(ReadError::Outside)?;
                }
                _ if at == name => return Ok(name),
                _ => return Err(ReadError::Absent),
            }
        }
        Err(ReadError::Outside)
    }

    fn target(&self, name: &str) -> Result<&Item, ReadError> {
        match self.item(name) {
            Some(item) if matches!(item.kind, Kind::File | Kind::Folder) => Ok(item),
            None if self.item(path::parent(name)).is_some_and(|own| own.kind == Kind::Folder) => {
                Err(ReadError::Absent)
            }
            _ => self.item(&self.resolve(name)?).ok_or(ReadError::Absent),
        }
    }

    /// Changes whenever the file, or anything in the folder, does.
    pub fn id(&self, name: &str) -> Option<&str> {
        self.target(name).ok().map(|item| &*item.id)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.target(name).is_ok()
    }

    pub fn is_file(&self, name: &str) -> bool {
        self.target(name).is_ok_and(|item| item.kind == Kind::File)
    }

    pub fn is_folder(&self, name: &str) -> bool {
        self.target(name).is_ok_and(|item| item.kind == Kind::Folder)
    }

    pub fn is_submodule(&self, name: &str) -> bool {
        self.item(name).is_some_and(|item| item.kind == Kind::Submodule)
    }

    /// What a checkout holds, which for a file in Git LFS is not what git does.
    pub fn content(&self, file: &str) -> Result<Vec<u8>, ReadError> {
        let bytes = self.bytes(file)?;
        match bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
            true => Err(ReadError::InLfs),
            false => Ok(bytes),
        }
    }

    pub fn bytes(&self, file: &str) -> Result<Vec<u8>, ReadError> {
        match self.target(file)? {
            Item { edited: Some(content), .. } => Ok(content.to_vec()),
            Item { kind: Kind::File, id, .. } => self.objects.blob(id),
            _ => Err(ReadError::Absent),
        }
    }

    /// Makes the reading of many files cheaper.
    pub fn read_ahead<'a>(&self, files: impl Iterator<Item = &'a str>) {
        self.objects.read_ahead(self.blobs_of(files));
    }

    pub fn has_many_unread<'a>(&self, files: impl Iterator<Item = &'a str>) -> bool {
        self.objects.not_kept(self.blobs_of(files)).len() >= MANY_BLOBS
    }

    /// Those of the files that have been read, for `unpack` in any tree.
    pub fn pack<'a>(&self, files: impl Iterator<Item = &'a str>) -> Vec<u8> {
        self.objects.pack(self.blobs_of(files))
    }

    pub fn unpack(&self, pack: &[u8]) {
        self.objects.unpack(pack);
    }

    fn blobs_of<'a>(&self, files: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &str> {
        let in_git = |item: &&Item| item.kind == Kind::File && item.edited.is_none();
        files.filter_map(|file| self.item(file)).filter(in_git).map(|item| &*item.id)
    }

    /// It rises whenever a file of this repository is read in vain, which a later fetch may bring.
    pub fn misses(&self) -> usize {
        self.objects.misses.load(Ordering::Relaxed)
    }

    /// The file as text, without a byte order mark. Line ends stay as they are.
    pub fn text(&self, file: &str) -> Result<String, ReadError> {
        self.bytes(file).map(decode)
    }

    fn under(&self, folder: &str) -> Vec<(&str, &Item)> {
        let prefix = path::child(folder, "");
        let rest = &self.items[self.items.partition_point(|name, _| *name < prefix)..];
        let mut shared = &rest[..rest.partition_point(|name, _| name.starts_with(&prefix))];
        let own =
            self.overlay.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        let mut found = Vec::with_capacity(shared.len());
        for (name, item) in own {
            let at = shared.binary_search_keys(name);
            let (Ok(end) | Err(end)) = at;
            found.extend(shared[..end].iter().map(|(name, item)| (name.as_str(), item)));
            found.extend(item.as_ref().map(|item| (name.as_str(), item)));
            shared = &shared[end + usize::from(at.is_ok())..];
        }
        found.extend(shared.iter().map(|(name, item)| (name.as_str(), item)));
        found
    }

    /// The files at any depth under `folder`, sorted. Links and submodules count as files.
    pub fn files(&self, folder: &str) -> Vec<&str> {
        self.files_with_ids(folder).into_iter().map(|(name, _)| name).collect()
    }

    pub fn files_with_ids(&self, folder: &str) -> Vec<(&str, &str)> {
        self.under(folder)
            .into_iter()
            .filter(|(_, item)| item.kind != Kind::Folder)
            .map(|(name, item)| (name, &*item.id))
            .collect()
    }

    /// Every folder but the root, sorted.
    pub fn folders(&self) -> Vec<&str> {
        self.under("")
            .into_iter()
            .filter(|(name, item)| item.kind == Kind::Folder && !name.is_empty())
            .map(|(name, _)| name)
            .collect()
    }

    /// The files that differ between two trees that come from one `load`.
    pub(super) fn files_differing_from<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let file_id = |tree: &'a Self, name: &str| {
            tree.item(name).filter(|item| item.kind != Kind::Folder).map(|item| &item.id)
        };
        let touched = self.overlay.keys().chain(other.overlay.keys()).map(String::as_str);
        let mut names: Vec<_> =
            touched.filter(|name| file_id(self, name) != file_id(other, name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The same, if the two differ in nothing but the content of files.
    pub fn files_edited_since<'a>(&'a self, earlier: &'a Self) -> Option<Vec<&'a str>> {
        let shape = |tree: &'a Self, name: &str| {
            let item = tree.item(name)?;
            Some((item.kind, (item.kind == Kind::Link).then_some(&item.id)))
        };
        let mut touched = self.overlay.keys().chain(earlier.overlay.keys());
        let is_alike = Arc::ptr_eq(&self.items, &earlier.items)
            && touched.all(|name| shape(self, name) == shape(earlier, name));
        is_alike.then(|| self.files_differing_from(earlier))
    }

    pub(super) fn objects(&self) -> &Objects {
        &self.objects
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;

    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn an_edited_tree_lists_its_files_in_order(
            [first, added, gone] in std::array::from_fn::<_, 3, _>(|_| btree_set("([a-b-]{1,2}/){0,2}[x-z]", 0..12)),
            folder in "a?",
        ) {
            let tree = Tree::of_files(first.iter().map(|name| (name.clone(), Vec::new())).collect());
            let entries = added.iter().map(|name| (name.clone(), Entry::Content(Vec::new())));
            let tree = tree.with_entries(entries.collect()).without(|name| gone.contains(name));
            let mut expected = &(&first | &added) - &gone;
            expected.retain(|name| path::within(name, &folder).is_some());
            proptest::prop_assert_eq!(tree.files(&folder), Vec::from_iter(&expected));
        }
    }
}
