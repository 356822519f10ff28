//! What the rules are all but sure to need. While a renderer runs, a core is often free for it.

use crate::git::Tree;
use crate::model::kinds;
use crate::prose::Document;
use crate::prose::passages::is_doc;
use crate::schema::is_built_in_group;
use crate::secrets::Secrets;
use crate::settings::SchemaLocation;

/// Reads the docs, and has the tables and expressions built that are built on first use.
pub fn for_rules(tree: &Tree) {
    tree.read_ahead(tree.files("").into_iter().filter(|file| is_doc(file)));
    kinds::all().next();
    is_built_in_group("k8s.io");
    SchemaLocation::public().iter().for_each(|own| _ = own.addresses("apps", "Job", "v1"));
    Secrets::default().learn("sample.yaml", "key: value");
    if let Some(sample) = Document::of("sample.md", "It runs kubectl.".into()) {
        sample.statements();
        sample.live_writes();
    }
}
