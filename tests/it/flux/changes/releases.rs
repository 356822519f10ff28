//! Edits to a HelmRelease, its chart and its values.

use super::kustomizations::order_with_store;
use super::world::{World, claim};
use super::{Edit, chart};
use crate::flux::record::CHARTS;
use crate::repo::config_map;

pub const EDITS: &[(usize, &str, Edit)] = &[
    (2, "a chart in git is edited", edit_the_chart),
    (2, "a release takes another chart or version", switch_the_chart),
    (3, "a release gets a name or a namespace", edit_the_target),
    (2, "a HelmRelease is renamed or removed", rename_or_remove),
    (2, "a HelmRelease changes hands", move_the_release),
    (3, "values switch a holder off or rename it", drop_a_holder),
    (2, "a claim enters or leaves a chart", move_a_claim),
    (4, "values have a slip", slip_in_values),
    (3, "values come from a ConfigMap", take_values_from),
    (2, "a release gets a field", edit_the_declaration),
];

const RELEASE: &str = "shop/release.yaml";
const KEEP: &str = "{helm.sh/resource-policy: keep}";

fn write_chart(world: &mut World, folder: &str, name: &str, version: &str) {
    world.texts.retain(|file, _| !file.starts_with(&format!("charts/{folder}/")));
    for (file, text) in chart::files(name, version) {
        world.write(&format!("charts/{folder}/{file}"), &text);
    }
}

/// The HelmRelease `wiki` in `shop`.
fn add_release(world: &mut World, is_in_git: bool) {
    let chart = match is_in_git {
        true => {
            "{chart: ./charts/wiki, sourceRef: {kind: GitRepository, name: git, namespace: CASE}}"
        }
        false => {
            "{chart: wiki, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts, namespace: CASE}}"
        }
    };
    let release = format!(
        "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: wiki}},
          spec: {{interval: 1h, timeout: 1m, chart: {{spec: {chart}}}}}}}"
    );
    world.put_in_a(RELEASE, &release);
    if is_in_git {
        write_chart(world, "wiki", "wiki", "1.0.0");
        world.maybe(2, RELEASE, "spec/chart/spec/reconcileStrategy", &["Revision"]);
    } else {
        let source = format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository,
              metadata: {{name: charts, namespace: CASE}}, spec: {{interval: 1h, url: '{CHARTS}'}}}}"
        );
        world.put("cluster/charts.yaml", &source);
    }
}

fn add_any_release(world: &mut World) {
    let is_in_git = world.one_in(2);
    add_release(world, is_in_git);
}

fn draw_holders(world: &mut World) {
    world.maybe(
        4,
        RELEASE,
        "spec/values/claim/annotations",
        &[KEEP, KEEP, "{kustomize.toolkit.fluxcd.io/prune: disabled}"],
    );
    if world.one_in(4) {
        world.set(RELEASE, "spec/values/crd/group", "CASE");
        world.maybe(2, RELEASE, "spec/values/crd/annotations", &[KEEP]);
    }
}

fn suspend_now_and_then(world: &mut World) {
    if world.one_in(6) {
        world.deploy_first();
        world.set(RELEASE, "spec/suspend", "true");
    }
}

fn edit_the_chart(world: &mut World) {
    add_release(world, true);
    suspend_now_and_then(world);
    world.branch();
    let version = world.pick(&["1.0.0", "1.0.0", "1.0.1"]);
    write_chart(world, "wiki", "wiki", version);
    let (file, old, new) = world.pick(&[
        ("charts/wiki/values.yaml", "hello", "welcome"),
        ("charts/wiki/templates/deployment.yaml", "replicas: 2", "replicas: 3"),
    ]);
    world.write(file, &world.texts[file].replace(old, new));
}

fn switch_the_chart(world: &mut World) {
    let is_in_git = world.one_in(3);
    add_release(world, is_in_git);
    draw_holders(world);
    world.maybe(
        3,
        RELEASE,
        "spec/upgrade/chartNameChangeStrategy",
        &["InPlaceUpdate", "Reinstall"],
    );
    world.branch();
    if is_in_git {
        let (folder, name) = world.pick(&[("next", "notes"), ("next", "wiki"), ("wiki", "notes")]);
        write_chart(world, folder, name, "1.1.0");
        world.set(RELEASE, "spec/chart/spec/chart", &format!("./charts/{folder}"));
    } else {
        let (field, value) = world.pick(&[
            ("chart", "notes"),
            ("chart", "notes"),
            ("chart", "wikki"),
            ("version", "1.x"),
            ("version", "'>=1.0.0'"),
            ("version", "2.0.0"),
            ("version", "3.0.0"),
        ]);
        world.set(RELEASE, &format!("spec/chart/spec/{field}"), value);
    }
}

fn edit_the_target(world: &mut World) {
    add_any_release(world);
    draw_holders(world);
    world.maybe(3, RELEASE, "spec/releaseName", &["wiki", "docs"]);
    world.maybe(4, RELEASE, "spec/targetNamespace", &["CASE-a"]);
    world.maybe(4, RELEASE, "spec/values/claim/name", &["'{{ .Release.Name }}'"]);
    let says_where = world.one_in(2);
    let template = world.texts.get_mut("charts/wiki/templates/claim.yaml");
    if let Some(text) = template.filter(|_| says_where) {
        *text = text.replacen("metadata:", "metadata:\n  namespace: {{ .Release.Namespace }}", 1);
    }
    world.branch();
    let (field, value) = world.pick(&[
        ("releaseName", "wiki"),
        ("releaseName", "handbook"),
        ("releaseName", "CASE-a-wiki"),
        ("targetNamespace", "CASE-a"),
        ("targetNamespace", "CASE-b"),
        ("targetNamespace", "CASE-b"),
        ("targetNamespace", "CASE-b"),
        ("storageNamespace", "CASE-a"),
        ("storageNamespace", "CASE-b"),
    ]);
    world.set(RELEASE, &format!("spec/{field}"), value);
}

fn rename_or_remove(world: &mut World) {
    add_any_release(world);
    draw_holders(world);
    world.maybe(2, RELEASE, "spec/releaseName", &["wiki"]);
    world.maybe(5, &world.shop.clone(), "spec/prune", &["false"]);
    suspend_now_and_then(world);
    if world.one_in(6) {
        world.mark(RELEASE, &["prune: disabled"]);
    }
    world.branch();
    match world.pick(&["name", "name", "namespace", "remove"]) {
        "remove" => world.remove(RELEASE),
        "name" => world.set(RELEASE, "metadata/name", "handbook"),
        _ => world.set(RELEASE, "metadata/namespace", "CASE-b"),
    }
}

fn move_the_release(world: &mut World) {
    add_any_release(world);
    draw_holders(world);
    let shop = world.shop.clone();
    world.draw_deletion(&shop);
    let edit = world.pick(&["move", "move", "rename", "remove"]);
    if edit == "move" {
        order_with_store(world, &shop);
    }
    world.branch();
    match edit {
        "move" => world.rename(RELEASE, "store/release.yaml"),
        "rename" => world.set(&shop, "metadata/name", "renamed"),
        _ => world.remove(&shop),
    }
}

fn drop_a_holder(world: &mut World) {
    add_any_release(world);
    draw_holders(world);
    suspend_now_and_then(world);
    world.branch();
    let (field, value) =
        world.pick(&[("claim/enabled", "false"), ("claim/name", "media"), ("crd/group", "''")]);
    world.set(RELEASE, &format!("spec/values/{field}"), value);
    world.maybe(5, RELEASE, "spec/values/claim/annotations", &[KEEP]);
}

fn move_a_claim(world: &mut World) {
    add_any_release(world);
    let leaves = world.one_in(2);
    if leaves {
        world.maybe(3, RELEASE, "spec/values/claim/annotations", &[KEEP]);
    } else {
        world.set(RELEASE, "spec/values/claim/enabled", "false");
        world.put_in_a("shop/claim.yaml", &claim("pages"));
        if world.one_in(3) {
            world.mark("shop/claim.yaml", &["prune: disabled"]);
        }
    }
    world.branch();
    world.set(RELEASE, "spec/values/claim/enabled", &(!leaves).to_string());
    match leaves {
        true => world.put_in_a("shop/claim.yaml", &claim("pages")),
        false => world.remove("shop/claim.yaml"),
    }
}

fn slip_in_values(world: &mut World) {
    let is_new = world.one_in(3);
    if is_new {
        world.branch();
    }
    add_any_release(world);
    world.maybe(4, RELEASE, "spec/install/serverSideApply", &["false"]);
    world.maybe(2, RELEASE, "spec/upgrade/serverSideApply", &["enabled", "disabled"]);
    world.maybe(
        5,
        RELEASE,
        "spec/upgrade/remediation",
        &["{strategy: uninstall, remediateLastFailure: true}", "{retries: 1}"],
    );
    if !is_new {
        world.branch();
    }
    let (field, value) = world.pick(&[
        ("spec", "{replica: 3}"),
        ("spec", "{minReadySeconds: 5}"),
        ("spec", "{minReadySeconds: soon}"),
        ("container", "{readynessProbe: {tcpSocket: {port: 80}}}"),
        ("container", "{ports: [{containerPort: 80, name: much-too-long-a-name}]}"),
        ("container", "{env: [{name: A, value: 1}]}"),
        ("container", "{resources: {limits: {memory: 1Gi}}}"),
        ("app", "handbook"),
        ("claim/class", "fast"),
        ("note", "''"),
        ("note", "welcome"),
    ]);
    world.set(RELEASE, &format!("spec/values/{field}"), value);
}

fn take_values_from(world: &mut World) {
    const VALUES: &str = "shop/values.yaml";
    add_any_release(world);
    world.put_in_a(VALUES, &config_map("values", "values.yaml: 'note: hi'\n  note: hi"));
    world.set(RELEASE, "spec/valuesFrom", "[{kind: ConfigMap, name: values}]");
    let is_single = world.one_in(2);
    if is_single {
        world.set(RELEASE, "spec/valuesFrom/0/valuesKey", "note");
        world.set(RELEASE, "spec/valuesFrom/0/targetPath", "note");
        world.maybe(3, RELEASE, "spec/valuesFrom/0/literal", &["true"]);
    }
    world.maybe(4, RELEASE, "spec/valuesFrom/0/optional", &["true"]);
    world.maybe(5, RELEASE, "spec/values/note", &["inline"]);
    world.branch();
    let texts: &[&str] = match is_single {
        true => &["a,b", "a,b", "'a,b'", "a\\,b", "{a,b}", "a=b", "x,claim.enabled=false"],
        false => &["note: there", "note: [", "claim: {enabled: false}", "- note", ""],
    };
    match world.pick(&["text", "text", "text", "key", "name"]) {
        "text" => {
            let key = if is_single { "note" } else { "values.yaml" };
            world.object(VALUES)["data"][key] = world.pick(texts).into()
        }
        "key" => world.set(RELEASE, "spec/valuesFrom/0/valuesKey", "other"),
        _ => world.set(VALUES, "metadata/name", "wiki-values"),
    }
}

fn edit_the_declaration(world: &mut World) {
    let is_in_git = world.one_in(2);
    add_release(world, is_in_git);
    world.branch();
    let files = |names: &[&str]| {
        let folder = if is_in_git { "charts/wiki/" } else { "" };
        format!("{:?}", names.iter().map(|name| format!("{folder}{name}.yaml")).collect::<Vec<_>>())
    };
    let patch = |text: &str| {
        format!(
            "[{{kustomize: {{patches: [{{target: {{kind: Deployment}}, patch: '[{text}]'}}]}}}}]"
        )
    };
    let (field, value) = world.pick(&[
        ("chart/spec/valuesFiles", files(&["values", "values-eu"])),
        ("chart/spec/valuesFiles", files(&["values-eu"])),
        ("chart/spec/valuesFiles", files(&["values", "values-us"])),
        ("chart/spec/sourceRef/namespace", "-".into()),
        ("postRenderers", patch(r#"{"op": "replace", "path": "/spec/replicas", "value": 3}"#)),
        ("postRenderers", patch(r#"{"op": "remove", "path": "/spec/paused"}"#)),
        ("commonMetadata", "{labels: {team: wiki}}".into()),
        ("timeout", "1d".into()),
        ("upgrade/crds", "Replace".into()),
        ("upgrade/serverSideApply", "true".into()),
        ("chartRef", "{kind: HelmChart, name: wiki}".into()),
        ("dependsOn", "[{name: database}]".into()),
        ("value", "{note: hi}".into()),
    ]);
    world.set(RELEASE, &format!("spec/{field}"), &value);
}
