use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::*;

fn field(dotted: &str) -> FieldPath {
    let step = |path: FieldPath, name: &str| name.parse().map_or(path.key(name), |n| path.index(n));
    dotted.split('.').fold(FieldPath::default(), step)
}

fn set(dotted: &str, value: Value) -> Edit {
    Edit::Set(field(dotted), value)
}

fn moved(from: &str, to: &str) -> Edit {
    Edit::Move(field(from), field(to))
}

fn remove(dotted: &str) -> Edit {
    Edit::Remove(field(dotted))
}

fn quote(dotted: &str) -> Edit {
    Edit::Quote(field(dotted))
}

/// Each holds with either line end. An empty `after` says that the edit is not made.
#[track_caller]
fn check(cases: &[(&str, Edit, &str)]) {
    let mut faults = Vec::new();
    for (before, edit, after) in cases {
        for end in ["\n", "\r\n"] {
            let (before, after) = (before.replace('\n', end), after.replace('\n', end));
            let made = apply(&before, 0, std::slice::from_ref(edit)).unwrap_or_default();
            faults.extend(
                (made != after).then(|| format!("{before:?} gave {made:?}, not {after:?}")),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_new_value_takes_the_form_of_the_old() {
    check(&[
        ("a: 'x' # why\nb: 1\n", set("a", json!("y")), "a: 'y' # why\nb: 1\n"),
        ("a: x\n", set("a", json!("on")), "a: \"on\"\n"),
        ("a: \"1.10\"\n", set("a", json!(1.1)), "a: 1.10\n"),
        ("a: '010'\n", set("a", json!(10)), "a: 10\n"),
        ("a: # why\nb: 1\n", set("a", json!(true)), "a: true # why\nb: 1\n"),
        ("a: &n 1\nb: *n\n", set("a", json!(2)), "a: &n 2\nb: *n\n"),
        ("a: &n 1\nb: *n\n", set("b", json!(2)), ""),
        (
            "a: >- # why\n  x=1,\n  y=2\n",
            set("a", json!("z=1, y=2")),
            "a: >- # why\n  z=1,\n  y=2\n",
        ),
        ("a: | # why\n  x\nb: 1\n", set("a", json!(1)), "# why\na: 1\nb: 1\n"),
        ("a:\n b: |2\n    x(\n", set("a.b", json!("on")), "a:\n b: \"on\"\n"),
        ("a: 0755 # mode\n", quote("a"), "a: \"0755\" # mode\n"),
        ("a: [&v 1.10, *v]\n", quote("a.0"), "a: [&v \"1.10\", *v]\n"),
        ("x: &x {a: 1}\nb:\n  <<: *x\n", set("x", json!(1)), ""),
        ("a: !!int 5\n", quote("a"), ""),
        ("x: &x {a: yes}\nb:\n  <<: *x\n", quote("b.a"), "x: &x {a: \"yes\"}\nb:\n  <<: *x\n"),
    ]);
}

#[test]
fn a_new_field_takes_the_form_of_its_neighbours() {
    check(&[
        (
            "a:\n  b: |\n    t\nc: 1",
            set("a.d.e", json!("1")),
            "a:\n  b: |\n    t\n  d:\n    e: \"1\"\nc: 1",
        ),
        (
            "a:\n  b: |+\n    t\n\nc: 1\n",
            set("a.d", json!(1)),
            "a:\n  b: |+\n    t\n\n  d: 1\nc: 1\n",
        ),
        ("a:\n    b: 1", set("c.d", json!(1)), "a:\n    b: 1\nc:\n    d: 1"),
        ("a: {} # none\nb: ~\n", set("a.c", json!(1)), "a: # none\n  c: 1\nb: ~\n"),
        (
            "l:\n- name: a # why\n  x: 1\n",
            set("l.0.z", json!([{"p": 1, "q": 2}])),
            "l:\n- name: a # why\n  z:\n    - p: 1\n      q: 2\n  x: 1\n",
        ),
        ("l:\n- {a: 1}\n", set("l.0.b", json!(2)), "l:\n- {a: 1, b: 2}\n"),
        ("l:\n  - a\nm: 1\n", set("l.1", json!("b")), "l:\n  - a\n  - b\nm: 1\n"),
        ("{\n\t\"a\": 1\n}\n", set("b", json!("c")), "{\n\t\"a\": 1,\n\t\"b\": \"c\"\n}\n"),
        (">\n  a: 1\n", set("b", json!(1)), ""),
        ("a: 1\n---\na: 2\n", set("b", json!(1)), "a: 1\nb: 1\n---\na: 2\n"),
    ]);
}

#[test]
fn a_removal_leaves_comments_and_maps_that_mean_something() {
    check(&[
        ("l:\n- a: 1 # one\n  b: 2\n", remove("l.0.a"), "l:\n# one\n- b: 2\n"),
        ("l:\n- a: 1\n- b: 2\n", remove("l.0.a"), "l:\n- {}\n- b: 2\n"),
        (
            "a: # all\n  b:\n    # in\n    c: 1 # on\n",
            remove("a.b"),
            "a: {} # all\n  # in\n  # on\n",
        ),
        ("labels: # ours\n  b: 1\nc: 1\n", remove("labels.b"), "# ours\nc: 1\n"),
        ("l:\n- a\nc: 1\n", remove("l.0"), "c: 1\n"),
        ("c: {d: 1, e: 2}\n", remove("c.e"), "c: {d: 1}\n"),
        ("c: {d: 1, e: 2}\n", remove("c.d"), "c: {e: 2}\n"),
        ("c: [\n  a, # one\n  b # two\n ]\n", remove("c.1"), "c: [\n  a # one\n  # two\n ]\n"),
        ("a: 1\nb:\nc: 2", remove("b"), "a: 1\nc: 2"),
        ("a: 1\nb: 2", remove("b"), "a: 1"),
        ("a: &n 1\nb: *n\n", remove("a"), ""),
    ]);
}

#[test]
fn a_move_takes_text_and_comments_along() {
    check(&[
        ("\"a\": 1 # why\n", moved("a", "b"), "\"b\": 1 # why\n"),
        ("a: 1\nb: 2\n", moved("a", "b"), ""),
        (
            "a: 1\n# above\nb: &b # on\n  c: | # head\n    x\n\n     y\n  # below\nd: *b\n",
            moved("b", "a2.b"),
            "",
        ),
        (
            "a:\n  z: 1\n# above\nb: &b # on\n  c: | # head\n    x\n\n     y\n  # below\nd: *b\n",
            moved("b", "a.b"),
            "a:\n  z: 1\n  # above\n  b: &b # on\n    c: | # head\n      x\n\n       y\n    # below\nd: *b\n",
        ),
        (
            "a: {b: 010, c: 1}\nd:\n  e: 1\n",
            moved("a.b", "d.b"),
            "a: {c: 1}\nd:\n  e: 1\n  b: 010\n",
        ),
        ("a: {c: 1}\nb: 1e3 # why\n", moved("b", "a.d.b"), "# why\na: {c: 1, d: {b: 1e3}}\n"),
        ("a: {c: 1}\nb:\n", moved("b", "a.b"), ""),
        ("a: {c: 1}\nb: x, y\n", moved("b", "a.b"), ""),
        (
            "{\n  \"a\": {\n    \"c\": 1\n  },\n  \"b\": [\n    1.10\n  ]\n}",
            moved("b", "a.b"),
            "{\n  \"a\": {\n    \"c\": 1,\n    \"b\": [\n      1.10\n    ]\n  }\n}",
        ),
    ]);
}

const SCALARS: [&str; 22] = [
    "0755",
    "010",
    "1.10",
    "1e3",
    "0x1F",
    "1_000",
    "+1",
    "-0",
    ".5",
    "yes",
    "Off",
    "~",
    "null",
    "2024-01-01",
    "12:30",
    "'it''s'",
    "\"\\u00e9 # no\"",
    "é",
    "!!str 1.0",
    "&own 1.50",
    "*shared",
    "[010, {k: 1.0}]",
];

/// An entry called `key`, as lines without ends. Each comment is another.
fn entry(key: &'static str) -> impl Strategy<Value = Vec<String>> {
    let blocks = select(&["|", ">-", "|+", ""][..]);
    (select(&SCALARS[..]), proptest::option::weighted(0.3, blocks), any::<[bool; 3]>()).prop_map(
        move |(scalar, block, [above, beside, below])| {
            let comment = |is_there: bool, place| is_there.then(|| format!("# {place} {key}"));
            let beside =
                comment(beside, "beside").map_or(String::new(), |text| format!("  {text}"));
            let mut lines = Vec::from_iter(comment(above, "above"));
            match block {
                None => lines.push(format!("{key}: {scalar}{beside}")),
                Some("") => {
                    lines.extend([format!("{key}:{beside}"), format!("  in-{key}: {scalar}")])
                }
                Some(sign) => {
                    lines.extend([format!("{key}: {sign}{beside}"), format!("  {key} text")])
                }
            }
            lines.extend(comment(below, "below").map(|text| format!("  {text}")));
            lines
        },
    )
}

prop_compose! {
    /// A text, and the lines of its entry `from.meant`.
    fn document()(
        others in [entry("first"), entry("last"), entry("there")],
        meant in entry("meant"),
        kept in any::<[bool; 3]>(),
        indent in select(&["  ", "    ", " "][..]),
        crlf in prop_oneof![Just(0), Just(u64::MAX), any::<u64>()],
        last_break: bool,
    ) -> (String, Vec<String>) {
        let inside = |lines: &[String]| lines.iter().map(|line| format!("{indent}{line}")).collect();
        let other = |n: usize| if kept[n] { inside(&others[n]) } else { Vec::new() };
        let top = |line: &str| vec![line.to_owned()];
        let parts = [
            top("# head"), top("x: &shared 1.20"), top("from: # from"), other(0), inside(&meant),
            other(1), top("to: # to"), other(2), top("end: 1"),
        ];
        let lines = parts.concat().into_iter().enumerate();
        let text: String =
            lines.map(|(n, line)| line + if crlf >> n & 1 == 1 { "\r\n" } else { "\n" }).collect();
        (if last_break { text } else { text.trim_end().into() }, meant)
    }
}

/// Without their indentation, with their ends.
fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.split_inclusive('\n').map(str::trim_start).collect();
    lines.sort_unstable();
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_move_keeps_every_line_but_for_its_indentation((text, meant) in document()) {
        let after = apply(&text, 0, &[moved("from.meant", "to.meant")]).expect(&text);
        let unemptied = after.replace("from: {}", "from:");
        prop_assert_eq!(sorted_lines(&unemptied), sorted_lines(&text));
        let arrived: Vec<_> = after.lines().skip_while(|line| !line.starts_with("to:")).map(str::trim).collect();
        prop_assert!(meant.iter().all(|line| arrived.contains(&line.trim())), "{}", after);
        let (old, new) = (parse::parse_value(&text).unwrap(), parse::parse_value(&after).unwrap());
        prop_assert_eq!(&new["to"]["meant"], &old["from"]["meant"]);
    }

    #[test]
    fn quoting_adds_two_quotes_and_nothing_else((text, _) in document()) {
        let value = parse::parse_value(&text).unwrap()["from"]["meant"].take();
        let after = apply(&text, 0, &[quote("from.meant")]).unwrap_or(text.clone());
        let is_meant = (value.is_number() || value.is_boolean()) && !text.contains("meant: *");
        prop_assert_eq!(after.len(), text.len() + if is_meant { 2 } else { 0 });
        prop_assert_eq!(after.replace('"', ""), text.replace('"', ""));
    }

    #[test]
    fn a_removal_keeps_the_comments_and_all_other_lines((text, meant) in document()) {
        let after = apply(&text, 0, &[remove("from.meant")]).expect(&text).replace("from: {}", "from:");
        prop_assert!(parse::parse_value(&after).unwrap()["from"].get("meant").is_none());
        let kept = sorted_lines(&after);
        for line in sorted_lines(&text).into_iter().filter(|line| !line.contains("meant")) {
            prop_assert!(kept.contains(&line), "{:?} left {:?}", line, after);
        }
        for place in ["above", "beside"].map(|place| format!("# {place} meant")) {
            prop_assert_eq!(after.contains(&place), meant.concat().contains(&place));
        }
    }
}
