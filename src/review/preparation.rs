//! Tables and expressions are built on first use, and that is much of a small review. While git or
//! a renderer runs, a core is often free to build those that are all but sure to be needed.

use crate::model::kinds;
use crate::prose::{claims, live_writes, wording};
use crate::schema::is_built_in_group;
use crate::secrets::{self, Secrets};
use crate::settings::SchemaLocation;
use crate::{discover, rules};

/// In the order in which they are needed.
pub const FOR_ANY_CHANGE: &[fn()] = &[
    || _ = discover::examine("sample.yaml", "key: value"),
    || _ = live_writes::may_be_in(""),
    || _ = secrets::hide("key: name@v1"),
    rules::prepare,
    wording::prepare,
    || _ = claims::in_sentence("It runs.", &|_| false),
];

pub const FOR_OBJECTS: &[fn()] = &[
    || _ = kinds::all().next(),
    || _ = is_built_in_group("k8s.io"),
    || SchemaLocation::public().iter().for_each(|own| _ = own.addresses("apps", "Job", "v1")),
    || _ = Secrets::default().learn("sample.yaml", "key: 'value'\ntext: |\n  set-up"),
];

/// Nothing waits for it, so it gives way to whatever else wants its core.
pub fn start(steps: &'static [fn()]) {
    let _ = std::thread::Builder::new().spawn(move || {
        for step in steps {
            std::thread::yield_now();
            step();
        }
    });
}
