//! ApplicationSet templates, in both syntaxes.
#![no_main]

use presync_fuzz::appset::go_template::Unfilled;
use presync_fuzz::appset::sprig;
use presync_fuzz::appset::template::Filler;
use presync_fuzz::limits;
use serde_json::{Value, json};

/// The result, and the steps that it took.
fn filled(is_go: bool, text: &str, parameters: &Value) -> (Result<Value, Unfilled>, usize) {
    let filler = Filler::of(&json!({ "goTemplate": is_go }));
    (filler.fill(&text.into(), parameters), filler.budget.used())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parameters =
        json!({"name": "wéb", "n": 3, "list": ["a", 1.5, null], "map": {"a": {"b": true}}});
    let (result, steps) = filled(true, text, &parameters);
    let (again, steps_again) = filled(true, text, &parameters);
    assert!(result == again && steps == steps_again, "two runs differ");
    assert!(steps <= limits::TEMPLATE_STEPS + limits::TEMPLATE_BYTES);

    // Counting steps changes nothing. Within the limits the engine may be left to run by itself.
    if !matches!(result, Err(Unfilled::Past(_))) && !text.contains('\0') {
        let engine = gotmpl::Template::new("").parse(text);
        match (
            engine.and_then(|own| own.execute_to_string(&sprig::to_template(&parameters))),
            result,
        ) {
            (Ok(expected), result) => assert_eq!(result, Ok(expected.into())),
            (Err(gotmpl::TemplateError::UndefinedFunction(_)), _) | (Err(_), Err(_)) => {}
            (Err(error), Ok(given)) => panic!("{given} in place of {error}"),
        }
    }

    assert_eq!(filled(false, text, &json!({})).0, Ok(text.into()));
    // A value is put in once, and is not read as a template itself.
    let (once, _) = filled(false, "<{{ a }}>", &json!({"a": text, "b": "no"}));
    assert_eq!(once, Ok(format!("<{text}>").into()));
});
