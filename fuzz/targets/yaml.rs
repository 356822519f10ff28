//! Manifests: values, positions and comments.
#![no_main]

use presync_fuzz::manifest::{self, FieldPath, Origin, Resource};

libfuzzer_sys::fuzz_target!(|text: &str| {
    manifest::comments(text);
    for document in manifest::parse(text).unwrap_or_default() {
        let value = document.to_value();
        for (field, _) in FieldPath::leaves(&value).into_iter().take(50) {
            let span = document.span_of(&document.follow(&field, &value));
            assert!(text.get(span.start..span.end).is_some());
        }
        Resource::new(value, Origin::default());
    }
});
