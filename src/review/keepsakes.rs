//! What git gave the last review of a clone, so that the next one asks only for what is new.

use super::Request;
use crate::git::{Listing, Tree, path};
use crate::render::{Cache, DOCS, LISTINGS, key_of, own_identity};

pub struct Keepsakes {
    cache: Cache,
    key: String,
    /// The tree whose listing is kept.
    listed: Option<String>,
}

impl Keepsakes {
    /// With the listing of the last base.
    pub fn of(request: &Request) -> (Self, Listing) {
        let cache = Cache::new(&request.cache);
        let key =
            key_of(format!("{:?}", (request.repo.canonicalize().ok(), own_identity())).as_bytes());
        let listing =
            cache.text(LISTINGS, &key).and_then(|text| Listing::read(&text)).unwrap_or_default();
        (Self { cache, key, listed: listing.id().map(String::from) }, listing)
    }

    pub fn keep_listing(&self, base: &Tree) {
        if base.id("") != self.listed.as_deref() {
            self.cache.put(LISTINGS, &self.key, base.listing().as_bytes());
        }
    }

    /// Hands the docs to `read`, which finds most of them at hand.
    pub fn with_docs(&self, tree: &Tree, read: impl FnOnce(&[&str])) {
        let mut docs = tree.files("");
        docs.retain(|file| path::is_doc(file));
        tree.unpack(&self.cache.get(DOCS, &self.key).unwrap_or_default());
        let is_outdated = tree.has_many_unread(docs.iter().copied());
        tree.read_ahead(docs.iter().copied());
        read(&docs);
        if is_outdated {
            self.cache.put(DOCS, &self.key, &tree.pack(docs.iter().copied()));
        }
    }
}
