//! The short cuts of a build change nothing: real kustomize, asked for origins, says the same.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;
use crate::render::{
    Cache, Home, Location, Memory, Recipe, Remote, RemotePolicy, Renderer, Source, Trees,
};

/// `NAME` and `SPACE` come from small pools, so that objects of different files meet.
const OBJECTS: [&str; 8] = [
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: SPACE}, data: {a: b}}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, finalizers: [one]}}",
    "{apiVersion: v1, kind: Namespace, metadata: {name: SPACE}}",
    "{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {ports: [{port: 80}]}}",
    "{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME, namespace: SPACE}}",
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME}}",
    "{apiVersion: example.com/v1, kind: Thing, metadata: {name: NAME}, spec: {ports: [{port: 80}]}}",
    "{apiVersion: example.com/v1, kind: Thing, metadata: {name: NAME}, inner: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}}",
];

/// Where the strategic merges start among the edits.
const MERGES: usize = 11;
const EDITS: [&str; 17] = [
    "namespace: SPACE",
    "namePrefix: big-",
    "nameSuffix: -2",
    "components: [../part]",
    "configMapGenerator: [{name: NAME, literals: [c=d]}]",
    "secretGenerator: [{name: NAME, namespace: SPACE, literals: [c=d]}]",
    "transformers: ['{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: a, namespace: SPACE}}']",
    "patches: [{target: {kind: ConfigMap, name: web}, patch: '- {op: replace, path: /metadata/name, value: big-web}'}]",
    "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /metadata/namespace, value: SPACE}'}]",
    "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /metadata/finalizers, value: [one, one]}'}]",
    "patches: [{target: {name: NAME}, patch: '{$patch: delete, kind: Any, metadata: {name: a}}'}]",
    "patches: [{target: {kind: ConfigMap}, patch: '{kind: ConfigMap, metadata: {name: a}, data: {e: f}}'}]",
    "patches: [{target: {kind: ServiceAccount}, patch: '{kind: Any, metadata: {name: a, labels: {e: f}}}'}]",
    "patches: [{target: {name: NAME}, patch: '{kind: Any, metadata: {name: a, finalizers: [two]}}'}]",
    "patches: [{target: {kind: Service}, patch: '{kind: Service, metadata: {name: a}, spec: {ports: [{port: 81}]}}'}]",
    "patches: [{target: {kind: Thing}, patch: '{kind: Thing, metadata: {name: a}, spec: {ports: [{port: 81}]}}'}]",
    "patches: [{target: {kind: Thing}, patch: '{kind: Thing, metadata: {name: a}, inner: {spec: {ports: [{port: 81}]}}}'}]",
];

fn one_of(random: &mut TestRng, texts: &[&str]) -> Value {
    let mut pick = |all: &[&str]| all[random.random_range(0..all.len())].to_owned();
    let text = pick(texts).replace("NAME", &pick(&["web", "big-web", "db"]));
    manifest::parse_value(&text.replace("SPACE", &pick(&["shop", "lab"]))).unwrap()
}

/// Two bases, a component, and `top`, which builds on them.
fn drawn(random: &mut TestRng) -> Vec<(String, Value)> {
    let mut component = one_of(random, &EDITS[..2]);
    component["kind"] = "Component".into();
    let mut files = vec![("part/kustomization.yaml".to_owned(), component)];
    for (folder, resources) in
        [("a", ["1.yaml", "2.yaml"]), ("b", ["1.yaml", "2.yaml"]), ("top", ["../a", "../b"])]
    {
        let only_lists = folder != "top" && random.random_ratio(1, 3);
        let mut kustomization =
            one_of(random, if only_lists { &["kind: Kustomization"] } else { &EDITS });
        if folder == "top" {
            manifest::merge(&mut kustomization, &one_of(random, &EDITS[MERGES..]));
        }
        kustomization["resources"] = resources.as_slice().into();
        files.push((format!("{folder}/kustomization.yaml"), kustomization));
        for name in resources.iter().filter(|name| path::is_yaml(name)) {
            files.push((format!("{folder}/{name}"), one_of(random, &OBJECTS)));
        }
    }
    files
}

type Built = Option<Vec<(Value, Origin)>>;

fn by_kustomize(files: &[(String, Value)], tree: &Tree) -> Built {
    let folder = tempfile::tempdir().unwrap();
    for (name, mut content) in files.iter().cloned() {
        if name.starts_with("top/") {
            content["buildMetadata"] = ["originAnnotations"].as_slice().into();
        }
        fs::create_dir_all(folder.path().join(path::parent(&name))).unwrap();
        fs::write(folder.path().join(name), content.to_string()).unwrap();
    }
    let output = Command::new("kustomize").arg("build").arg(folder.path().join("top")).output();
    let output =
        Some(output.expect("kustomize is on the PATH")).filter(|own| own.status.success())?;
    let told = |Object { mut body, .. }| {
        let origin = origins::take_noted(&mut body, "repo/top", tree).unwrap();
        (body, origin)
    };
    Some(read_output(&decode(output.stdout)).unwrap().into_iter().map(told).collect())
}

fn renderer_in(folder: &Path) -> Renderer {
    let cache = Cache::new(folder);
    let home = Home { addresses: Vec::new(), branches: Vec::new() };
    let trees = Trees::new(home, None, Vec::new(), Remote::new(RemotePolicy::default(), &cache));
    Renderer::new(trees, &cache, Memory::open(&cache, "", false))
}

/// With whether it did without origins, without the schema, and without a mere list.
fn by_presync(tree: &Tree) -> (Built, [bool; 3]) {
    let folder = tempfile::tempdir().unwrap();
    let renderer = renderer_in(folder.path());
    let (mut job, source) =
        (renderer.job(tree, &|_| false), Kustomize::new(Location::Here("top".into())));
    let built = render(&mut job, &source).ok();

    let here = job.here.clone();
    let mut gathering = Gathering::new(&mut job);
    gathering.add_root(&here, "top", &source).ok().unwrap();
    let foresight = Foresight::of(&gathering, "repo/top");
    let is_traced = foresight.as_ref().and_then(Origins::of).is_some()
        && renderer.statistics().renderer_runs == 1;
    let built = built.map(|all| all.into_iter().map(|own| (own.body, own.origin)).collect());
    let lists = Lists::of(&gathering.kustomizations, &gathering.resources);
    (
        built,
        [
            is_traced,
            foresight.is_some_and(|own| own.loads_schema_in_vain()),
            lists.has_any_but("repo/top"),
        ],
    )
}

/// The short cuts that were taken. `None` if both refuse the build.
fn compared(files: &[(String, Value)]) -> Option<[bool; 3]> {
    let texts = files.iter().map(|(name, own)| (name.clone(), own.to_string().into()));
    let tree = Tree::of_files(texts.collect());
    let (built, short_cuts) = by_presync(&tree);
    assert_eq!(built, by_kustomize(files, &tree), "{files:#?}");
    built.map(|_| short_cuts)
}

/// Chance seldom brings these about. The first object is `web` in `shop`.
#[test]
fn no_short_cut_is_taken_where_it_would_mislead() {
    let patch = |aim: &str, patch: &str| {
        format!("{{target: {{kind: ConfigMap, {aim}}}, patch: '{patch}'}}")
    };
    let set = |field: &str, value: &str| {
        patch("name: web", &format!("- {{op: add, path: /metadata/{field}, value: {value}}}"))
    };
    let merge =
        |fields: &str| patch("", &format!("{{kind: ConfigMap, metadata: {{name: a, {fields}}}}}"));
    let delete = patch("namespace: lab", "{$patch: delete, kind: ConfigMap, metadata: {name: a}}");
    let generator = |behavior| {
        format!(
            "configMapGenerator: [{{name: web, namespace: shop, behavior: {behavior}, literals: [a=b]}}]"
        )
    };
    for (second, edit) in [
        ("name: db, finalizers: [one, one]", format!("patches: [{}]", merge("labels: {a: b}"))),
        (
            "name: db",
            format!("patches: [{}, {}]", set("finalizers", "[one]"), merge("finalizers: [two]")),
        ),
        ("name: db, namespace: lab", format!("patches: [{delete}, {}]", set("name", "db"))),
        ("name: web, namespace: lab", format!("patches: [{delete}, {}]", set("namespace", "lab"))),
        ("name: db", generator("merge")),
        ("name: db", generator("replace")),
    ] {
        let map =
            |metadata| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{{metadata}}}}}");
        let files = [
            ("top/kustomization.yaml", format!("{{resources: [../a], {edit}}}")),
            ("a/kustomization.yaml", "resources: [1.yaml, 2.yaml]".into()),
            ("a/1.yaml", map("name: web, namespace: shop")),
            ("a/2.yaml", map(second)),
        ];
        let files =
            files.map(|(name, text)| (name.to_owned(), manifest::parse_value(&text).unwrap()));
        assert!(compared(&files).is_some(), "{edit}");
    }
}

#[test]
fn a_list_that_kustomize_refuses_is_not_passed_over() {
    let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}";
    for (base, list, is_built) in [
        ("a", "resources: [1.yaml]", true),
        ("a", "{apiVersion: v1, resources: [1.yaml]}", false),
        ("a", "{kind: Component, resources: [1.yaml]}", false),
        ("a", "{unheard: of, resources: [1.yaml]}", false),
        ("a", "resources: [1.yaml, 1.yaml]", false),
        // It lies above the folder that names it.
        ("b", "resources: [1.yaml]", false),
    ] {
        let files = [
            ("top/kustomization.yaml".into(), "resources: [../b/inner]"),
            ("b/inner/kustomization.yaml".into(), &*format!("resources: [../../{base}]")),
            (format!("{base}/kustomization.yaml"), list),
            (format!("{base}/1.yaml"), object),
        ]
        .map(|(name, text): (String, &str)| (name, manifest::parse_value(text).unwrap()));
        assert_eq!(compared(&files).is_some(), is_built, "{base}: {list}");
    }
}

/// `PRESYNC_TEST_SEEDS` asks for more builds.
#[test]
fn random_builds_have_the_objects_and_origins_that_kustomize_gives() {
    let count = std::env::var("PRESYNC_TEST_SEEDS").map_or(100, |count| count.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut taken = [0; 3];
    for _ in 0..count {
        let short_cuts = compared(&drawn(&mut random));
        for (count, is_taken) in taken.iter_mut().zip(short_cuts.unwrap_or_default()) {
            *count += usize::from(is_taken);
        }
    }
    assert!(taken.iter().all(|own| *own > count / 20), "{taken:?} of {count} took a short cut");
}

#[test]
fn a_draft_is_not_taken_for_one_that_was_dropped() {
    let names = Vec::from_iter((0..50).map(|index| format!("app-{index}")));
    let files = names.iter().flat_map(|name| {
        let own = OBJECTS[1].replace("NAME", name);
        let list = "resources: [own.yaml]".into();
        [(format!("{name}/kustomization.yaml"), list), (format!("{name}/own.yaml"), own.into())]
    });
    let (tree, folder) = (Tree::of_files(files.collect()), tempfile::tempdir().unwrap());
    let renderer = Arc::new(renderer_in(folder.path()));
    let draft = |name: &String| {
        let sources = vec![Source::Kustomize(Kustomize::new(Location::Here(name.clone())))];
        renderer.on_demand(&tree, &Arc::new(Recipe { sources, ..Recipe::default() }), &|_| false)
    };
    // Each is then remembered, so that little else takes the place of one that is dropped.
    names.iter().for_each(|name| assert!(!draft(name).is_finished()));
    for some in names.chunks(10) {
        let drafts = Vec::from_iter(some.iter().map(draft));
        assert_eq!(Vec::from_iter(drafts.iter().map(|own| own.resources[0].id.name.clone())), some);
    }
}
