//! Reads for the rules, which read nothing themselves.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::configured::Configured;
use crate::budget::{Bound, Budget};
use crate::git::{Diff, Tree, path};
use crate::locks::{Done, discard, lock, once};
use crate::manifest::Resource;
use crate::prose::Document;
use crate::prose::code::Code;
use crate::prose::edits::{self, Swap};
use crate::render::{Home, key_of};
use crate::rules::{ChangedText, Texts};
use crate::settings::Invalid;

/// Of more text than this, the rest is read each time that it is asked for.
const KEPT_BYTES: usize = 32 << 20;
/// A file may turn out to be of no interest, so only a few small ones are compared on a guess.
const COMPARED_AHEAD: usize = 16;
const COMPARED_AHEAD_BYTES: usize = 128 << 10;

/// The prose of one review, by name and content, so that all rules and proofs read a file once.
pub struct Library {
    home: Home,
    documents: Mutex<HashMap<String, SmallVec<[Version; 1]>>>,
    room: Budget,
    /// By the hashes of both texts.
    swaps: Done<Arc<[Swap]>>,
}

/// A file with one content, and the id of that.
type Version = (String, Arc<Document>);

impl Library {
    pub fn new(home: Home) -> Self {
        let room = Budget::new(KEPT_BYTES, Bound::ProseBytes);
        Self { home, documents: Mutex::default(), room, swaps: Done::default() }
    }

    /// Three rules wait for these.
    pub fn compare_ahead(&self, before: &Tree, after: &Tree, diff: &Diff) {
        let names = diff.files.iter().filter_map(|own| own.before.as_ref().zip(own.after.as_ref()));
        for (old, new) in names.filter(|(_, new)| path::is_yaml(new)).take(COMPARED_AHEAD) {
            if let (Ok(old), Ok(new)) = (before.text(old), after.text(new))
                && old.len() + new.len() <= COMPARED_AHEAD_BYTES
            {
                self.swaps(&old, &new);
            }
        }
    }

    fn swaps(&self, before: &str, after: &str) -> Arc<[Swap]> {
        let key = key_of(before.as_bytes()) + &key_of(after.as_bytes());
        once(&self.swaps, &key, || edits::between(&Code::of(before), &Code::of(after)).into())
    }

    /// As many as there is room for. Rules read the changed files in full, and only search the docs.
    pub fn read_ahead(&self, tree: &Tree, diff: &Diff, docs: &[&str]) {
        let fitting = |file| self.room.check().ok().map(|()| self.document(tree, file));
        let changed = diff.files.iter().filter_map(|file| file.after.as_deref());
        for document in changed.map_while(fitting).flatten() {
            document.reading();
            document.live_writes();
        }
        docs.iter().copied().map_while(fitting).flatten().for_each(|own| _ = own.lower());
    }

    fn document(&self, tree: &Tree, file: &str) -> Option<Arc<Document>> {
        let (id, kept) = (tree.id(file)?, || lock(&self.documents));
        let among = |all: &[Version]| Some(all.iter().find(|(own, _)| own == id)?.1.clone());
        if let Some(known) = kept().get(file).and_then(|versions| among(versions)) {
            return Some(known);
        }
        let document = Arc::new(Document::of(file, tree.text(file).ok()?)?);
        if self.room.spend(document.text.len()).is_err() {
            return Some(document);
        }
        let mut kept = kept();
        let versions = kept.entry(file.into()).or_default();
        // Another rule may have read it meanwhile.
        versions.push((id.into(), document));
        among(versions)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        discard(std::mem::take(&mut self.documents));
    }
}

pub struct Reader<'a> {
    library: &'a Library,
    policies: &'a [Arc<Resource>],
    before: &'a Tree,
    after: &'a Tree,
    diff: &'a Diff,
    in_scope: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(
        library: &'a Library,
        policies: &'a [Arc<Resource>],
        before: &'a Tree,
        after: &'a Tree,
        diff: &'a Diff,
        files: &'a [String],
    ) -> Self {
        Self {
            library,
            policies,
            before,
            after,
            diff,
            in_scope: files.iter().map(String::as_str).collect(),
        }
    }
}

impl Texts for Reader<'_> {
    fn swaps(&self, before: &str, after: &str) -> Arc<[Swap]> {
        self.library.swaps(before, after)
    }

    fn changed(&self, file: &str) -> Option<ChangedText> {
        let after = self.after.text(self.in_scope.get(file)?).ok()?;
        let before = self.diff.old_name(file).and_then(|old| self.before.text(old).ok());
        Some(ChangedText { before, after })
    }

    fn prose(&self, file: &str) -> Option<Arc<Document>> {
        self.library.document(self.after, file)
    }

    fn expect(&self, files: &[&str]) {
        self.after.read_ahead(files.iter().copied());
    }

    fn is_this_repository(&self, url: &str) -> bool {
        self.library.home.is_at(url)
    }

    fn settings_faults(&self) -> Vec<Invalid> {
        Configured::in_tree(self.after).faults
    }

    fn own_policies(&self) -> &[Arc<Resource>] {
        self.policies
    }
}
