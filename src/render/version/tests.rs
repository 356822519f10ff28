use proptest::prelude::*;
use proptest::sample::select;

use super::{Client, Range, Selector, parse};

fn admits(range: &str, version: &str) -> bool {
    Range::parse(range).expect(range).admits(&parse(version).expect(version))
}

#[test]
fn a_range_picks_what_helm_picks() {
    let versions = ["0.0.3", "0.2.1", "1.2.0", "v1.2.7", "1.3", "2.0.0+b2", "2.1.0-rc.1"];
    for (wanted, best) in [
        ("1.2.0", Some("1.2.0")),
        ("1.2.7", Some("v1.2.7")),
        ("1.2", Some("v1.2.7")),
        ("1.X", Some("1.3")),
        ("2.0.0", Some("2.0.0+b2")),
        (">= 1.0 <2", Some("1.3")),
        ("=> 1, =< 1.2", Some("v1.2.7")),
        ("", Some("2.0.0+b2")),
        ("~> 1.2 || 3.x", Some("v1.2.7")),
        ("0.1 - 1.2", Some("v1.2.7")),
        ("1.x, != 1.3", Some("v1.2.7")),
        ("^0.0", Some("0.0.3")),
        (">=1.0.0-0", Some("2.1.0-rc.1")),
        (">=1.0.0-0 <3", Some("2.1.0-rc.1")),
        (">2", None),
        ("latest", None),
        (">=1<2", None),
        ("1.x ||", None),
    ] {
        assert_eq!(Selector::new(wanted, Client::Helm).choose(&versions), best, "{wanted}");
    }
}

/// Helm's `semverCompare` is the very library that reads a range.
#[test]
fn every_operator_and_shape_admits_what_it_does_in_helm() {
    let operators = ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~> ", "^"];
    let shapes = "* x.2 0 0.0 0.0.0 0.0.2 0.1 0.1.2 v1 1.X 1.x.2 1.2 1.2.* 1.2.3 1.2.3+b 1.2.3-rc.1 1.2-0 1-0 *-0";
    let mut ranges: Vec<_> = (operators.iter())
        .flat_map(|operator| shapes.split(' ').map(move |shape| format!("{operator}{shape}")))
        .collect();
    let lists =
        ["0.1 - 1.2", "1 - 2.0.0-rc.1", "0 - 0.1 || 1.2.3 - 2", ">=1-0, <2", "1.2.3-0 || 2"];
    ranges.extend(lists.map(String::from));
    let versions = "0.0.0 0.0.2 0.0.3-a 0.1.0 0.1.5 0.2.0 v1 1.2.0-0 1.2.0 1.2.3-rc.1 1.2.3-rc.10 1.2.3+c 1.2.4 1.3 2.0.0-a 2.0.0";
    let versions: Vec<_> = versions.split(' ').collect();

    let chart = tempfile::tempdir().unwrap();
    let values = serde_json::json!({"ranges": ranges, "versions": versions}).to_string();
    let template = "answers: x{{ range $range := .Values.ranges }}{{ range $.Values.versions }}{{ semverCompare $range . | ternary 1 0 }}{{ end }}{{ end }}";
    std::fs::create_dir(chart.path().join("templates")).unwrap();
    for (file, text) in [
        ("Chart.yaml", "{apiVersion: v2, name: ask, version: 1.0.0}"),
        ("values.yaml", &values),
        ("templates/answers.yaml", template),
    ] {
        std::fs::write(chart.path().join(file), text).unwrap();
    }
    let output = std::process::Command::new("helm").arg("template").arg(chart.path()).output();
    let printed = String::from_utf8(output.expect("helm is on PATH").stdout).unwrap();
    let mut answers = printed.split_once("answers: x").expect("helm answers").1.chars();
    for range in &ranges {
        for version in &versions {
            assert_eq!(admits(range, version), answers.next() == Some('1'), "{range} of {version}");
        }
    }
}

#[test]
fn flux_takes_a_short_version_only_by_its_name() {
    let choose = |wanted| Selector::new(wanted, Client::Flux).choose(&["1.2.5", "1.3"]);
    assert_eq!([choose("^1.0.0"), choose("1.3")], [Some("1.2.5"), Some("1.3")]);
}

fn version() -> impl Strategy<Value = String> {
    ([0..4u8, 0..4, 0..4], select(&["", "", "-0", "-rc.1", "+b5"][..]))
        .prop_map(|([major, minor, patch], rest)| format!("{major}.{minor}.{patch}{rest}"))
}

fn condition() -> impl Strategy<Value = String> {
    let operator = select(&["", "=", ">", "<", ">=", "<=", "~", "^"][..]);
    (operator, prop::collection::vec(1..4u8, 1..=3)).prop_map(|(operator, numbers)| {
        let numbers: Vec<_> = numbers.iter().map(u8::to_string).collect();
        format!("{operator}{}", numbers.join("."))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn without_prereleases_a_condition_means_what_it_means_to_cargo(own in condition(), version in version()) {
        let explicit = if own.starts_with(char::is_numeric) { format!("={own}") } else { own.clone() };
        let by_cargo = semver::VersionReq::parse(&explicit).unwrap().matches(&version.parse().unwrap());
        prop_assert_eq!(admits(&own, &version), by_cargo);
    }

    #[test]
    fn conditions_combine(one in condition(), other in condition(), version in version()) {
        let (first, second) = (admits(&one, &version), admits(&other, &version));
        prop_assert_eq!(admits(&format!("{one} || {other}"), &version), first || second);
        for between in [" ", ",", " , "] {
            prop_assert_eq!(admits(&format!("{one}{between}{other}"), &version), first && second);
        }
    }

    #[test]
    fn a_prerelease_needs_one_in_its_own_alternative(version in version()) {
        prop_assert!(admits(&version, &version) && admits(">=0.0.0-0 <9", &version));
        prop_assert_eq!(admits("* || 9.0.0-0", &version), !version.contains('-'));
    }

    #[test]
    fn whatever_is_chosen_is_listed(text in "[-+0-9xv*.,|<>=~^! é]{0,24}", versions in prop::collection::vec(version(), 0..5)) {
        let versions: Vec<_> = versions.iter().map(String::as_str).collect();
        let chosen = Selector::new(text, Client::Helm).choose(&versions);
        prop_assert!(chosen.is_none_or(|chosen| versions.contains(&chosen)));
    }
}
