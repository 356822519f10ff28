//! The texts that `review` hands to the rules.

use std::sync::Arc;

use crate::manifest::{self, Node, Resource};
use crate::prose::Document;
use crate::prose::edits::Swap;
use crate::settings::Invalid;

/// Files are named as they are after the change.
pub trait Texts: Sync {
    /// `None` for a file that is not in scope.
    fn changed(&self, file: &str) -> Option<ChangedText>;

    /// What an edit does to the words of some YAML.
    fn swaps(&self, before: &str, after: &str) -> Arc<[Swap]>;

    /// A doc, a script, or YAML for its comments.
    fn prose(&self, file: &str) -> Option<Arc<Document>>;

    /// Says that the prose of all these is about to be asked for.
    fn expect(&self, files: &[&str]);

    fn is_this_repository(&self, url: &str) -> bool;

    /// The objects in the files that `policies` names, from the base branch.
    fn own_policies(&self) -> &[Arc<Resource>];

    /// What cannot be read of presync's own settings.
    fn settings_faults(&self) -> Vec<Invalid>;
}

#[derive(Default)]
pub struct ChangedText {
    /// `None` if the file is new.
    pub before: Option<String>,
    pub after: String,
}

impl ChangedText {
    /// Before and after. A text that does not parse has none.
    pub fn documents(&self) -> [Vec<Node>; 2] {
        [self.before.as_deref().unwrap_or_default(), &self.after]
            .map(|text| manifest::parse(text).unwrap_or_default())
    }

    /// Whether more than its comments and layout differ.
    pub fn has_new_content(&self) -> bool {
        let values = |text: &str| {
            Some(manifest::parse(text).ok()?.iter().map(Node::to_value).collect::<Vec<_>>())
        };
        self.before.as_deref().is_none_or(|before| {
            before != self.after
                && values(before).is_none_or(|old| Some(old) != values(&self.after))
        })
    }
}
