//! presync's renders against those of the `flux` program.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::engine::generate::{Generator, documents, setting};
use crate::repo::{ORIGIN, Repo, Review, config_map, deployment, kustomization, service};

const UNKNOWN: &str = "presync-unknown-value";
const MASK: &str = "***";

fn flux() -> Command {
    let mut flux = Command::new("flux");
    flux.env("KUBECONFIG", "/dev/null");
    flux
}

fn with_source() -> Repo {
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}\nspec: {{interval: 1m, url: '{ORIGIN}'}}\n"
    );
    Repo::new().base("cluster/source.yaml", source)
}

#[test]
fn expressions_expand_as_in_flux_envsubst() {
    const VALUES: [(&str, &str); 4] =
        [("HOST", "www.Example.com"), ("DIR", "/srv/a/b"), ("NONE", ""), ("N", "2")];
    const SIGNS: &str = ":= :- = - :+ + :? : # ## % %% / // /# /% ^ ^^ , ,,";
    const PARTS: &str = "x . a w 1 3 -2 : / * *. .* /* */ ? $ $$ ${N} ${GONE} ${GONE:=y} com [0]";
    let mut dice = Generator::new(setting("PRESYNC_TEST_SEED", 1), Vec::new());
    let mut word = |words: &'static str| dice.pick(&words.split(' ').collect::<Vec<_>>());
    let mut expression = |index: u64| {
        let (start, name) = (word("${ ${ ${ ${ ${ ${ $${ ${#"), word("HOST HOST DIR NONE GONE"));
        let parts: String = (0..index % 4).map(|_| word(PARTS)).collect();
        let sign = if index.is_multiple_of(10) { "" } else { word(SIGNS) };
        format!("<{start}{name}{sign}{parts}}}>\n")
    };
    let texts: Vec<_> = (0..setting("PRESYNC_TEST_COUNT", 150)).map(&mut expression).collect();

    let mut declaration = documents(&kustomization("shop")).remove(0);
    declaration["spec"]["postBuild"]["substitute"] = json!(BTreeMap::from(VALUES));
    let object =
        json!({"apiVersion": "v1", "kind": "Texts", "metadata": {"name": "a"}, "texts": texts});
    let repo = with_source()
        .base("cluster/shop.yaml", declaration.to_string())
        .base("shop/texts.yaml", object.to_string());
    let rows = repo.apps(&["--offline"]);
    let ours = &rows.iter().find(|row| row["name"] == "shop").unwrap()["manifests"][0]["texts"];

    let differs = |(index, text): (usize, &String)| {
        let mut command = flux();
        command.arg("envsubst").envs(VALUES).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let theirs = output.status.success().then(|| String::from_utf8(output.stdout).unwrap());
        let ours = ours[index].as_str().filter(|own| !own.contains(UNKNOWN));
        (ours != theirs.as_deref()).then(|| format!("{text:?}: {ours:?}, and in Flux {theirs:?}"))
    };
    let differences: Vec<_> = texts.par_iter().enumerate().filter_map(differs).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn kustomizations_render_as_in_flux_build() {
    const OF_THE_DECLARATION: [&str; 11] = [
        "targetNamespace: other",
        "namePrefix: eu-",
        "nameSuffix: -b",
        "components: [../notes]",
        "images: [{name: nginx, newName: mirror/nginx}]",
        "images: [{name: nginx, newTag: '1.28'}]",
        "commonMetadata: {labels: {team: shop}, annotations: {owner: '${TEAM}'}}",
        "patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/replicas, value: \"${COUNT:=4}\"}'}]",
        "patches: [{target: {kind: Service}, patch: '{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: all}}'}]",
        "postBuild: {substitute: {TEAM: shop, COUNT: '3'}}",
        "postBuild: {substitute: {TEAM: '\"7\"', LEVEL: 'true'}}",
    ];
    const OF_THE_FOLDER: [&str; 9] = [
        "namespace: inner",
        "namePrefix: own-",
        "nameSuffix: -own",
        "images: [{name: nginx, newName: own/nginx, newTag: '1.26'}]",
        "labels: [{pairs: {team: own}, includeTemplates: true}]",
        "replicas: [{name: web, count: 5}]",
        "patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/replicas, value: 9}'}]",
        "configMapGenerator: [{name: made, literals: ['team=${TEAM}']}]",
        "namespaces: [misspelt]",
    ];
    let mut dice = Generator::new(setting("PRESYNC_TEST_SEED", 1), Vec::new());
    let mut drawn = |all: &[&str], fields: &mut Value| {
        for _ in 0..dice.below(5) {
            let field: Map<_, _> = serde_yaml::from_str(dice.pick(all)).unwrap();
            fields.as_object_mut().unwrap().extend(field);
        }
    };
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {a: b}\n";
    let repo = with_source().base("notes/kustomization.yaml", component);
    let count = setting("PRESYNC_TEST_COUNT", 30) as usize;
    for index in 0..count {
        let name = format!("shop{index}");
        let mut declaration = documents(&kustomization(&name)).remove(0);
        declaration["spec"].as_object_mut().unwrap().shift_remove("targetNamespace");
        drawn(&OF_THE_DECLARATION, &mut declaration["spec"]);
        repo.write(&format!("cluster/{name}.yaml"), declaration.to_string());
        let put = |file: &str, text: &str| repo.write(&format!("{name}/{file}"), text);
        put("web.yaml", &deployment("web", "envFrom: [{configMapRef: {name: settings}}]"));
        put("data/settings.yml", &config_map("settings", "level: '${LEVEL}'\n  by: 'a: ${TEAM}'"));
        put("net/kustomization.yaml", "resources: [service.yaml]\n");
        put("net/service.yaml", &service("web", "80"));
        put("net/unlisted.yaml", &service("unlisted", "80"));
        put(".hidden.yaml", &config_map("hidden", "a: b"));
        if !index.is_multiple_of(3) {
            let mut own = json!({"resources": ["web.yaml", "data/settings.yml", "net"]});
            drawn(&OF_THE_FOLDER, &mut own);
            put("kustomization.yaml", &own.to_string());
        }
    }
    assert_eq!(compare(&repo.path(), &repo.apps(&["--offline"])), count);
}

#[test]
#[ignore = "needs a checkout in PRESYNC_TEST_REPOSITORY"]
fn a_real_repository_renders_as_in_flux_build() {
    let checkout = PathBuf::from(std::env::var_os("PRESYNC_TEST_REPOSITORY").unwrap());
    let scratch = Repo::new();
    let mut presync = scratch.command();
    presync.current_dir(&checkout).args(["apps", "--offline", "--manifests", "--format", "json"]);
    let report = Review::from(presync.output().unwrap()).0;
    assert!(compare(&checkout, report["applications"].as_array().unwrap()) > 0);
}

/// The number of Kustomizations compared. Those that presync did not render whole are named.
fn compare(checkout: &Path, rows: &[Value]) -> usize {
    let all = rows.iter().filter(|row| row["declaration"]["kind"] == "Kustomization");
    let (whole, others): (Vec<_>, Vec<_>) = all.partition(|row| row["status"] == "rendered");
    others.iter().for_each(|row| println!("not compared: {} {}", row["name"], row["reason"]));
    let names = Names::of(checkout);
    let differs = |row: &&Value| {
        let theirs = build(checkout, row, with_variables(row, rows, &names));
        let ours = by_identity(row["manifests"].as_array().unwrap().clone());
        let difference = match theirs {
            Err(why) => Some(why),
            Ok(theirs) => difference(&ours, &by_identity(theirs)),
        };
        difference.map(|what| format!("{} in {}: {what}", row["name"], row["cluster"]))
    };
    let differences: Vec<_> = whole.iter().filter_map(differs).collect();
    let objects: usize = whole.iter().map(|row| row["manifests"].as_array().unwrap().len()).sum();
    println!("{} Kustomizations, {objects} objects", whole.len());
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    whole.len()
}

/// The variables that the files use, and the keys of their Secrets, which a report leaves out.
struct Names {
    used: BTreeSet<String>,
    secret: BTreeMap<String, BTreeSet<String>>,
}

impl Names {
    fn of(checkout: &Path) -> Self {
        let search = |arguments: [&str; 2]| {
            let mut git = Command::new("git");
            git.current_dir(checkout).args(["grep", "--untracked", "-I"]).args(arguments);
            String::from_utf8_lossy(&git.output().unwrap().stdout).into_owned()
        };
        let (name, lines) = (Regex::new(r"\$\{(\w+)").unwrap(), search(["-hF", "${"]));
        let used = name.captures_iter(&lines).map(|found| found[1].to_owned());
        let mut secret = BTreeMap::<_, BTreeSet<_>>::new();
        for file in search(["-l", "^kind: Secret$"]).lines() {
            let text = std::fs::read_to_string(checkout.join(file)).unwrap();
            let Ok(own) = serde_yaml::from_str::<Value>(&text) else { continue };
            let data = ["data", "stringData"].into_iter().filter_map(|key| own[key].as_object());
            let keys = data.flat_map(Map::keys).cloned();
            secret.entry(own["metadata"]["name"].to_string()).or_default().extend(keys);
        }
        Self { used: used.filter(|own| !own.starts_with(char::is_numeric)).collect(), secret }
    }
}

/// A dry run reads no `substituteFrom`, so those values are written into the declaration. One that
/// is secret, or may come from a source that git does not show, gets presync's placeholder.
fn with_variables(row: &Value, rows: &[Value], names: &Names) -> Value {
    let mut declaration = row["declaration"].clone();
    let Some(post_build) = declaration["spec"].get_mut("postBuild") else { return declaration };
    let in_cluster = rows.iter().filter(|other| other["cluster"] == row["cluster"]);
    let objects: Vec<_> = in_cluster.flat_map(|own| own["manifests"].as_array().unwrap()).collect();
    let unknown = |name: &String| (name.clone(), Value::from(UNKNOWN));
    let mut variables = Map::new();
    for source in post_build["substituteFrom"].take().as_array().into_iter().flatten() {
        let is_it = |own: &&&Value| {
            own["kind"] == source["kind"] && own["metadata"]["name"] == source["name"]
        };
        match objects.iter().find(is_it) {
            Some(own) if own["kind"] == "Secret" => {
                variables.extend(names.secret[&source["name"].to_string()].iter().map(unknown))
            }
            Some(own) => variables.extend(own["data"].as_object().cloned().unwrap_or_default()),
            None => variables = names.used.iter().map(unknown).chain(variables).collect(),
        }
    }
    variables.extend(post_build["substitute"].as_object().cloned().unwrap_or_default());
    post_build["substitute"] = variables.into();
    declaration
}

fn build(checkout: &Path, row: &Value, declaration: Value) -> Result<Vec<Value>, String> {
    // `flux build` writes into the folder, so only one runs at a time.
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, declaration.to_string()).unwrap();
    let metadata = &declaration["metadata"];
    let output = flux()
        .current_dir(checkout)
        .args(["build", "kustomization", metadata["name"].as_str().unwrap(), "--dry-run"])
        .args(["--namespace", metadata["namespace"].as_str().unwrap_or("flux-system")])
        .args(["--path", &format!("./{}", row["paths"][0].as_str().unwrap())])
        .arg("--kustomization-file")
        .arg(file.path())
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(documents(&String::from_utf8(output.stdout).unwrap())),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

/// Without the labels by which Flux knows its own, and without what a Secret holds.
fn by_identity(objects: Vec<Value>) -> Value {
    let entry = |mut object: Value| {
        if object["kind"] == "Secret" {
            let fields = object.as_object_mut().unwrap();
            fields.retain(|key, _| !["data", "stringData", "sops"].contains(&key.as_str()));
        }
        let metadata = object["metadata"].as_object_mut().unwrap();
        if let Some(Value::Object(labels)) = metadata.get_mut("labels") {
            labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/name"));
        }
        metadata.retain(|_, value| !value.is_null() && *value != json!({}));
        let parts = ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"];
        let identity = parts.map(|part| object.pointer(part).and_then(Value::as_str).unwrap_or(""));
        (identity.join(" "), object)
    };
    Value::Object(objects.into_iter().filter(Value::is_object).map(entry).collect())
}

/// The first, with the path to it. What presync masks as secret may be anything.
fn difference(ours: &Value, theirs: &Value) -> Option<String> {
    match (ours, theirs) {
        (Value::Object(one), Value::Object(other)) => {
            one.keys().chain(other.keys()).find_map(|key| match (one.get(key), other.get(key)) {
                (Some(one), Some(other)) => Some(format!("/{key}{}", difference(one, other)?)),
                (Some(_), None) => Some(format!("/{key} is not in Flux's")),
                (None, _) => Some(format!("/{key} is only in Flux's")),
            })
        }
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).find_map(|(one, other)| difference(one, other))
        }
        (Value::String(text), _) if text.contains(MASK) => None,
        _ => (ours != theirs).then(|| {
            format!(": {:.200}, and in Flux {:.200}", ours.to_string(), theirs.to_string())
        }),
    }
}
