use proptest::prelude::*;
use serde_json::json;

use super::KeyUse::{Covered, Named, Unread};
use super::{ChartKeys, KeyUse, Reading, file_reads};
use crate::manifest::{FieldPath, Value};

fn chart(files: &[(&str, &str)], values: &Value) -> ChartKeys {
    let files = files.iter().map(|(name, text)| (name.to_string(), text.as_bytes().into()));
    Reading::of(&files.collect(), false).given(values)
}

fn use_in(template: &str, key: &str) -> KeyUse {
    chart(&[("templates/a.yaml", template)], &Value::Null).use_of(&FieldPath::of(key))
}

#[test]
fn a_path_is_followed_however_it_is_spelt() {
    for template in [
        "{{ .Values.a.b }}",
        "{{ if false }}{{ $.Values.a.b }}{{ end }}",
        "{{ with .Values.a }}{{ .b }}{{ end }}",
        r#"{{ if kindIs "string" .Values.a }}{{ .Values.a }}{{ else }}{{ .Values.a.b }}{{ end }}"#,
        "{{ $v := .Values.a | default dict }}{{ $v.b }}",
        "{{ $v := dict }}{{ if .X }}{{ $v = .Values.a }}{{ end }}{{ $v.b }}",
        r#"{{ index .Values "a" "b" }}"#,
        r#"{{ dig "a" "b" 1 .Values }}"#,
        r#"{{ (get .Values "a").b }}"#,
        r#"{{ pick .Values.a "b" | toYaml }}"#,
        r#"{{ range list "a" "z" }}{{ (index $.Values .).b }}{{ end }}"#,
        r#"{{ define "h" }}{{ .own.b }}{{ end }}{{ include "h" (dict "own" .Values.a) }}"#,
        r#"{{ define "h" }}{{ (index . 1).b }}{{ end }}{{ template "h" list $ .Values.a }}"#,
        r#"{{ define "h" }}{{ .top.Values.a.b }}{{ end }}{{ include .X (dict "top" $) }}"#,
        "{{ $v := dict }}{{ $_ := mustMergeOverwrite $v .Values.a }}{{ $v.b }}",
        r#"{{ tpl "{{ .Values.a.b }}" . }}"#,
    ] {
        let uses = ["a.b", "a.c", "b"].map(|key| use_in(template, key));
        assert_eq!(uses, [Named, Unread, Unread], "{template}");
    }
}

#[test]
fn what_cannot_be_followed_may_be_read() {
    for template in [
        "{{ toYaml .Values.a }}",
        "{{ .Values.a }}",
        "{{ toJson . }}",
        "{{ range $key, $_ := .Values.a }}{{ $key }}{{ end }}",
        "{{ index .Values.a .X }}",
        "{{ if .Values.a }}on{{ end }}",
        "{{ .Values.a.z }}{{ include .X .Values.a }}",
        r#"{{ .Values.a.z }}{{ $_ := set $ "mine" .Values.a }}"#,
        r#"{{ define "h" }}{{ include "h" .z }}{{ end }}{{ include "h" .Values }}{{ novel .Values }}"#,
        "{{ broken",
    ] {
        assert_eq!(use_in(template, "a.b"), Covered, "{template}");
    }
    let template = r#"{{ omit .Values "a" | toYaml }}{{ range .Values.a }}{{ .name }}{{ end }}"#;
    let uses = ["b", "a.one.name", "a.one.b"].map(|key| use_in(template, key));
    assert_eq!(uses, [Covered, Named, Unread]);
}

#[test]
fn subcharts_go_by_their_aliases_and_share_globals() {
    let list = "dependencies: [{name: db, alias: store, condition: with.store, tags: [data]}]";
    let files = [
        ("Chart.yaml", list),
        ("values.schema.json", r##"{"properties": {"x": {"$ref": "#"}, "y": {}}}"##),
        ("charts/db/Chart.yaml", "name: db"),
        ("charts/db/templates/a.yaml", "{{ .Values.size }}{{ .Values.global.zone }}"),
    ];
    let keys = chart(&files, &json!({"note": "{{ .Values.quoted }}"}));
    for key in ["store.size", "global.zone", "with.store", "tags.data", "quoted"] {
        assert_eq!(keys.use_of(&FieldPath::of(key)), Named, "{key}");
    }
    for key in ["db", "size", "global.region", "store.zone"] {
        assert_eq!(keys.use_of(&FieldPath::of(key)), Unread, "{key}");
    }
    assert!(keys.declares(&FieldPath::of("y")) && !keys.declares(&FieldPath::of("z")));
}

#[test]
fn a_template_that_doubles_its_work_ends() {
    let doubling = r#"{{ $a = dict "x" $a "y" $a }}"#.repeat(500);
    let helper = |n| {
        let call = |key| format!(r#"{{{{ include "h{}" .{key} }}}}"#, n + 1);
        format!(r#"{{{{ define "h{n}" }}}}{}{}{{{{ end }}}}"#, call("a"), call("b"))
    };
    let helpers: String = (0..60).map(helper).collect();
    let template =
        format!(r#"{{{{ $a := .Values.a }}}}{doubling}{helpers}{{{{ include "h0" .Values }}}}"#);
    assert_eq!(use_in(&template, "c"), Covered);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(14),
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_other_action_hides_a_value_that_is_read(
        noise in r#"(\{\{ (\$v :?= )?(set|merge|omit|index|dict|list|dig|include|tpl|pick|toYaml)( (\$v|\.|\.Values|\.Values\.a|"a"|"b"|0)){0,4} \}\}){0,6}"#,
    ) {
        let template = format!("{{{{ $v := dict }}}}{noise}{{{{ .Values.a.b }}}}");
        prop_assert_ne!(use_in(&template, "a.b"), Unread);
    }
}

const FILES: [&str; 5] = ["a.txt", "env/prod/a", "env/prod/b", "env/test/a", "other/a"];

fn files_read(template: &str) -> Vec<&'static str> {
    let value_at = |keys: &[&str]| (keys == ["env"]).then(|| "prod".to_owned());
    let paths = file_reads([template.as_bytes()].into_iter()).given(&value_at);
    FILES.into_iter().filter(|file| paths.has(file)).collect()
}

#[test]
fn a_name_is_known_as_far_as_texts_and_values_spell_it() {
    let of_any_environment = &FILES[1..4];
    for (template, expected) in [
        ("{{ toYaml .Values }}", &[][..]),
        (r#"{{ .Files.Get "a.txt" }}"#, &["a.txt"]),
        (
            r#"{{ range list "a.txt" "other/a" }}{{ $.Files.Get . }}{{ end }}"#,
            &["a.txt", "other/a"],
        ),
        (r#"{{ .Files.Lines (printf "env/%s/a" .Values.env) }}"#, &["env/prod/a"]),
        (r#"{{ .Files.Get (printf "env/%s/%s" .Values.env .Release.Name) }}"#, &FILES[1..3]),
        (r#"{{ .Files.Get (printf "env/%s/a" .Values.unset) }}"#, of_any_environment),
        (r#"{{ .Files.Get (printf "env/%.2s/a" .Values.env) }}"#, of_any_environment),
        (
            r#"{{ range $name, $_ := .Files.Glob "env/**" }}{{ $.Files.Get $name }}{{ end }}"#,
            of_any_environment,
        ),
        (
            r#"{{ $_ := set .Values "env" "test" }}{{ .Files.Get (printf "env/%s/a" .Values.env) }}"#,
            of_any_environment,
        ),
        (
            r#"{{ define "h" }}{{ .Files.Get (printf "env/%s/a" $.Values.env) }}{{ end }}
            {{ $_ := merge (deepCopy .Values) (dict "a" 1) }}{{ $_ := set . "a" 1 }}{{ include "h" . }}"#,
            &["env/prod/a"],
        ),
    ] {
        assert_eq!(files_read(template), expected, "{template}");
    }
}

#[test]
fn files_that_cannot_be_followed_may_all_be_read() {
    for template in [
        "{{ toYaml . | sha256sum }}",
        "{{ len .Files }}",
        "{{ range . }}{{ end }}",
        "{{ tpl .Values.text . }}",
        "{{ .Files.Get .Release.Name }}",
        "{{ .Files.AsConfig }}",
        r#"{{ "a.txt" | .Files.Get }}"#,
        r#"{{ (index . "Files").Get "a.txt" }}"#,
        r#"{{ include "of.a.library" (dict "top" $) }}"#,
        r#"{{ .Files.Glob "env/[" }}"#,
        "{{ $all := dict }}{{ range .Values.a }}{{ toJson $all }}{{ $all = $ }}{{ end }}",
        "{{ broken",
    ] {
        assert_eq!(files_read(template), FILES, "{template}");
    }
}
