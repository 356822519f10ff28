//! `tests/it/flux/rendering.rs` holds the results to those of the `flux` program.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn given(values: &[(&str, &str)]) -> Variables {
    let defined = values.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Variables { defined: defined.collect(), ..Variables::default() }
}

fn fates(body: &mut Value, variables: &Variables) -> Vec<(String, Fate)> {
    let all = apply(body, variables, 0, &budget()).into_iter();
    all.map(|own| (own.expression, own.fate)).collect()
}

#[test]
fn tells_what_goes_wrong() {
    let mut body = json!({"a": "${PORT}", "b": "$${PORT} $PORT", "c": "${GONE:=x${PORT}}",
        "d": "echo ${GONE}\n", "e": "${list[0]}", "f": "${WHEN}", "g": "at: ${WHEN}"});
    let told = fates(&mut body, &given(&[("PORT", "80"), ("WHEN", "*/5")]));
    let expected = json!({"a": 80, "b": "${PORT} $PORT", "c": "x80", "d": "echo \n",
        "e": UNKNOWN, "f": UNKNOWN, "g": "at: */5"});
    assert_eq!(body, expected);
    let expected = [
        ("${GONE}", Fate::Undefined),
        ("${list[0]}", Fate::Unparsed),
        ("${WHEN}", Fate::BreaksYaml),
    ];
    assert_eq!(told, expected.map(|(written, fate)| (written.to_owned(), fate)));
}

#[test]
fn what_an_unseen_source_may_set_breaks_nothing() {
    let variables =
        Variables { open: true, overridable: ["WHEN".into()].into(), ..given(&[("WHEN", "*/5")]) };
    let told = fates(&mut json!(["${WHEN}", "${HOST}", "${PORT:=80}"]), &variables);
    assert_eq!(told, [("${WHEN}".into(), Fate::Overridable), ("${HOST}".into(), Fate::Unseen)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_and_comes_back_whole_when_escaped(
        text in r#"(\$\{A|[${}#%/:^,=*'" \n\\é1-]){0,12}"#,
        value in r#"[é/*'" a]{0,4}"#,
    ) {
        let variables = given(&[("A", &value)]);
        fates(&mut json!([text]), &variables);
        let mut escaped = json!([text.replace('$', "$$")]);
        prop_assert_eq!(fates(&mut escaped, &variables), []);
        prop_assert_eq!(escaped, json!([text]));
    }
}
