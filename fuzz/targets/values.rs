//! Quantities, repository addresses, Flux variables and secrets.
#![no_main]

use presync_fuzz::git::{address::Address, path};
use presync_fuzz::secrets::Secrets;
use presync_fuzz::substitute::{self, Variables};

libfuzzer_sys::fuzz_target!(|text: &str| {
    presync_fuzz::read_quantity(text);
    Address::new(text).raw_file(text);
    assert!(path::join("a", text).is_none_or(|inside| inside.split('/').all(|part| part != "..")));
    let mut secrets = Secrets::default();
    assert_eq!(secrets.learn("a.yaml", text).matches('\n').count(), text.matches('\n').count());
    secrets.hide(text);
    let variables =
        Variables { defined: [("A".into(), "1".into())].into(), ..Variables::default() };
    substitute::apply(&mut serde_json::json!({ "a": text }), &variables, 0, &substitute::budget());
});
