//! Tables and expressions are built on first use, and that is much of a small review. While git or
//! a renderer runs, a core is often free to build those that are all but sure to be needed.

use crate::model::kinds;
use crate::prose::{claims, live_writes, wording};
use crate::schema::is_built_in_group;
use crate::secrets::{self, Secrets};
use crate::settings::SchemaLocation;
use crate::{discover, rules};

/// Nothing waits for it.
pub fn start(work: fn()) {
    let _ = std::thread::Builder::new().spawn(work);
}

/// In the order in which they are needed.
pub fn for_any_change() {
    discover::examine("sample.yaml", "key: value");
    live_writes::may_be_in("");
    secrets::hide("some_key: name@v1");
    rules::prepare();
    wording::prepare();
    claims::in_sentence("It runs.", &|_| false);
}

pub fn for_objects() {
    kinds::all().next();
    is_built_in_group("k8s.io");
    SchemaLocation::public().iter().for_each(|own| _ = own.addresses("apps", "Job", "v1"));
    Secrets::default().learn("sample.yaml", "key: 'value'\ntext: |\n  set-up a hook");
}
