//! Edits to Kustomizations, and to what they read and apply.

use serde_json::json;

use super::Edit;
use super::world::{HOLDER, SETTINGS, SYNC, WEB, World, claim, kustomization};
use crate::repo::{config_map, deployment, service};

pub const EDITS: &[(usize, &str, Edit)] = &[
    (2, "a setting is edited", edit_a_setting),
    (3, "a holder is dropped or renamed", drop_a_holder),
    (3, "a holder moves to another Kustomization", move_a_holder),
    (3, "a Kustomization is renamed", rename),
    (3, "a Kustomization is removed", remove),
    (2, "a Kustomization moves to another parent", move_a_declaration),
    (2, "a Kustomization is emptied", empty),
    (1, "a folder is moved", move_a_folder),
    (2, "every object is renamed", rename_all),
    (3, "an immutable field is edited", edit_what_is_immutable),
    (3, "the source leaves files out", ignore),
    (3, "a stray file is added", add_a_stray_file),
    (1, "a generator reads a file", generate),
    (4, "an object has a slip", slip_in_an_object),
    (1, "a Secret is encrypted", encrypt),
    (2, "a dependency is added", depend),
    (3, "a Kustomization gets a field", edit_the_declaration),
    (1, "a checked Deployment is renamed", check_health),
];

const CONTAINER: &str = "spec/template/spec/containers/0";

fn suspend_now_and_then(world: &mut World) {
    if world.one_in(8) {
        world.deploy_first();
        world.set_shop("spec/suspend", "true");
    }
}

fn edit_a_setting(world: &mut World) {
    suspend_now_and_then(world);
    if !world.one_in(3) {
        let marks = [
            "ssa: IfNotPresent",
            "ssa: Merge",
            "ssa: Ignore",
            "reconcile: disabled",
            "force: enabled",
        ];
        world.mark(SETTINGS, &marks);
    }
    world.branch();
    world.set(SETTINGS, "data/level", "debug");
}

fn drop_a_holder(world: &mut World) {
    world.add_holder();
    world.draw_deletion(&world.shop.clone());
    if world.one_in(6) {
        world.deploy_first();
        world.mark(HOLDER, &["reconcile: disabled", "ssa: Ignore"]);
    } else {
        suspend_now_and_then(world);
    }
    world.branch();
    match world.object(HOLDER)["kind"] == "CustomResourceDefinition" || world.one_in(2) {
        true => world.remove(HOLDER),
        false => world.set(HOLDER, "metadata/name", "CASE-media"),
    }
    if world.one_in(5) {
        world.set_shop("spec/prune", "false");
        world.late = Some(if world.shop.starts_with("apps") { "apps" } else { "root" });
    }
}

/// Draws the order of the old owner and of `store`. With none, the old one is the faster.
pub fn order_with_store(world: &mut World, file: &str) {
    world.add_store();
    let old = world.object(file)["metadata"]["name"].clone();
    match world.pick(&["store waits", "store is first", "store is first", "none"]) {
        "store waits" => {
            world.set("cluster/store.yaml", "spec/dependsOn", &format!("[{{name: {old}}}]"))
        }
        "store is first" => world.set(file, "spec/dependsOn", "[{name: store}]"),
        _ => world.late = Some("store"),
    }
}

fn move_a_holder(world: &mut World) {
    world.add_holder();
    world.draw_deletion(&world.shop.clone());
    order_with_store(world, &world.shop.clone());
    world.branch();
    world.rename(HOLDER, "store/holder.yaml");
}

/// The file of `shop` or of its parent, with drawn options on both.
fn shop_or_its_parent(world: &mut World) -> String {
    world.add_holder();
    if world.one_in(4) {
        world.put_in_a("shop/logs.yaml", &claim("logs"));
    }
    let shop = world.shop.clone();
    world.draw_deletion(&shop);
    if world.one_in(8) {
        world.mark(&shop, &["prune: disabled"]);
    }
    let is_nested = shop.starts_with("apps");
    if is_nested {
        world.draw_deletion("cluster/apps.yaml");
    }
    suspend_now_and_then(world);
    if is_nested && !world.one_in(3) { "cluster/apps.yaml".into() } else { shop }
}

fn rename(world: &mut World) {
    let file = shop_or_its_parent(world);
    world.branch();
    world.set(&file, "metadata/name", "renamed");
}

fn remove(world: &mut World) {
    let file = shop_or_its_parent(world);
    world.branch();
    world.remove(&file);
    if world.one_in(2) && file == "cluster/shop.yaml" {
        world.files_in("shop").iter().for_each(|name| world.remove(&format!("shop/{name}")));
    }
}

fn move_a_declaration(world: &mut World) {
    world.nest();
    world.add_holder();
    world.draw_deletion("apps/shop.yaml");
    world.maybe(5, "cluster/apps.yaml", "spec/prune", &["false"]);
    order_with_store(world, "cluster/apps.yaml");
    world.branch();
    world.rename("apps/shop.yaml", "store/shop.yaml");
}

fn empty(world: &mut World) {
    world.add_holder();
    world.draw_deletion(&world.shop.clone());
    world.write("docs/README.md", "The shop.\n");
    world.branch();
    let texts = [
        "resources: []\n",
        "# resources:\n",
        "resource: [holder.yaml]\n",
        "kind: Kustomization\n",
        "",
    ];
    match world.pick(&texts) {
        "" => world.set_shop("spec/path", "./docs"),
        text => world.write("shop/kustomization.yaml", text),
    }
}

fn move_a_folder(world: &mut World) {
    world.add_holder();
    world.branch();
    for name in world.files_in("shop") {
        world.rename(&format!("shop/{name}"), &format!("retail/{name}"));
    }
    if !world.one_in(3) {
        world.set_shop("spec/path", "./retail");
    }
}

fn rename_all(world: &mut World) {
    world.add_holder();
    if world.object(HOLDER)["kind"] == "Namespace" {
        world.put_in_a(HOLDER, &claim("uploads"));
    }
    world.draw_deletion(&world.shop.clone());
    world.branch();
    let (field, value) = world.pick(&[
        ("spec/targetNamespace", "CASE-b"),
        ("spec/targetNamespace", "CASE-a"),
        ("spec/namePrefix", "eu-"),
        ("spec/nameSuffix", "-eu"),
    ]);
    world.set_shop(field, value);
}

fn edit_what_is_immutable(world: &mut World) {
    world.put_in_a(HOLDER, &claim("uploads"));
    world.put_in_a("shop/service.yaml", &service("web", "80"));
    let (file, field, value) = world.pick(&[
        (HOLDER, "spec/storageClassName", "fast"),
        (HOLDER, "spec/storageClassName", "fast"),
        (HOLDER, "spec/accessModes", "[ReadWriteMany]"),
        (HOLDER, "spec/resources/requests/storage", "lots"),
        (HOLDER, "spec/resources/requests/storage", "2Gi"),
        (HOLDER, "metadata/labels", "{tier: no way}"),
        (WEB, "spec/selector", "{matchExpressions: [{key: app, operator: Exists}]}"),
        ("shop/service.yaml", "spec/clusterIP", "None"),
    ]);
    match world.pick(&["force", "force", "mark", "none"]) {
        "force" => world.set_shop("spec/force", "true"),
        "mark" => world.mark(
            file,
            &["force: enabled", "force: 'true'", "ssa: IfNotPresent", "prune: disabled"],
        ),
        _ => {}
    }
    world.branch();
    world.set(file, field, value);
}

fn ignore(world: &mut World) {
    world.put_in_a("shop/data/claim.yaml", &claim("uploads"));
    world.branch();
    let (file, patterns) = world.pick(&[
        (".sourceignore", "data/\n"),
        (".sourceignore", "/data\n"),
        (".sourceignore", "claim.*\n"),
        (".sourceignore", "data\n!claim.yaml\n"),
        (".sourceignore", "/*\n!/cluster\n!/apps\n"),
        (".sourceignore", "*.md\n"),
        ("shop/.sourceignore", "/data/**\n"),
        ("apps/.sourceignore", "data\n"),
        (SYNC, "**/data/*.yaml\n"),
        (SYNC, "/*\n!/cluster/\n!/apps/\n!/shop/\n"),
        (SYNC, "/*\n!/cluster/\n!/apps/\n"),
    ]);
    match file {
        SYNC => world.object(SYNC)["spec"]["ignore"] = patterns.into(),
        _ => world.write(file, patterns),
    }
}

fn add_a_stray_file(world: &mut World) {
    if world.one_in(2) {
        world.listed.remove("shop");
    }
    if world.one_in(4) {
        world.write(".sourceignore", "drafts/\n");
    }
    world.branch();
    let in_a = |text: String| text.replacen("metadata:", "metadata:\n  namespace: CASE-a", 1);
    let (file, text) = world.pick(&[
        ("shop/values.yaml", "replicas: 3\n".into()),
        ("shop/ci/list.yml", "- one\n- two\n".into()),
        ("shop/.old/web.yaml", in_a(deployment("web", ""))),
        ("shop/.more.yaml", in_a(config_map("more", "a: b"))),
        ("shop/more.yml", in_a(config_map("more", "a: b"))),
        ("shop/more.json", "{\"a\": 1}\n".into()),
        ("shop/parked.yaml", "# kind: Service\n---\n".into()),
        ("shop/.sops.yaml", "creation_rules: []\n".into()),
        ("shop/.github/ci.yaml", "jobs: {}\n".into()),
        ("shop/drafts/idea.yaml", "kind: [\n".into()),
        ("shop/nameless.yaml", "apiVersion: v1\nkind: ConfigMap\n".into()),
    ]);
    world.write(file, &text);
}

fn generate(world: &mut World) {
    if world.one_in(3) {
        world.write(".sourceignore", "*.md\n");
    }
    world.branch();
    let file = world.pick(&["logo.png", "logo.svg", "site.zip", "site.conf"]);
    world.write(&format!("shop/{file}"), "bytes\n");
    let generator = json!({"name": "site", "namespace": "CASE-a", "files": [file]});
    world.listed.insert("shop".into(), json!({"configMapGenerator": [generator]}));
}

fn slip_in_an_object(world: &mut World) {
    const ROLE: &str = "shop/role.yaml";
    const SERVICE: &str = "shop/service.yaml";
    const SECRET: &str = "shop/secret.yaml";
    let add = |world: &mut World| {
        let role =
            "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader},
            rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}";
        world.put_in_a(ROLE, role);
        world.put_in_a(SERVICE, &service("web", "80"));
        world.put_in_a(
            SECRET,
            "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: shop}}",
        );
    };
    let is_new = world.one_in(2);
    if !is_new {
        add(world);
    }
    world.branch();
    if is_new {
        add(world);
    }
    let inner = |field: &str| format!("{CONTAINER}/{field}");
    let (file, field, value) = world.pick(&[
        (WEB, inner("readynessProbe"), "{tcpSocket: {port: 80}}"),
        (WEB, "spec/replica".into(), "3"),
        (WEB, "spec/Paused".into(), "true"),
        (WEB, "spec/replicas".into(), "'3'"),
        (WEB, inner("resources"), "null"),
        (WEB, inner("env"), "[{name: A, value: a}, {name: A, value: b}]"),
        (WEB, inner("env"), "[{name: A, value: 1}]"),
        (WEB, inner("ports"), "[{containerPort: 80}, {containerPort: 80, protocol: UDP}]"),
        (WEB, inner("ports"), "[{containerPort: 80, name: a}, {containerPort: 80, name: b}]"),
        (WEB, inner("image"), "-"),
        (WEB, "spec/strategy".into(), "{type: Recreate}"),
        (WEB, "metadata/lables".into(), "{team: shop}"),
        (ROLE, "rules/0/resourceName".into(), "[web]"),
        (ROLE, "rules/0/verbs".into(), "[get, list]"),
        (SERVICE, "metadata/namespace".into(), "-"),
        (SERVICE, "metadata/namespace".into(), "CASE-b"),
        (SERVICE, "spec/ports/0/targetport".into(), "8080"),
        (SERVICE, "spec/ports/0/port".into(), "70000"),
        (SECRET, "metadata/namespace".into(), "-"),
        (SECRET, "stringData/port".into(), "5432"),
        (SECRET, "stringdata".into(), "{a: b}"),
        (SETTINGS, "data/debug".into(), "true"),
        (SETTINGS, "data/note".into(), "null"),
    ]);
    world.set(file, &field, value);
}

fn encrypt(world: &mut World) {
    world.branch();
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, sops: {version: 3.9.0}}";
    world.put_in_a("shop/secret.yaml", secret);
    let field = world.pick(&["data/user", "stringData/user"]);
    world.set("shop/secret.yaml", field, "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]");
    let off = "{kustomize.toolkit.fluxcd.io/decrypt: disabled}";
    world.maybe(3, "shop/secret.yaml", "metadata/annotations", &[off]);
}

fn depend(world: &mut World) {
    world.nest();
    world.add_store();
    world.maybe(2, "cluster/store.yaml", "spec/dependsOn", &["[{name: shop}]"]);
    world.maybe(2, "cluster/apps.yaml", "spec/wait", &["true"]);
    world.branch();
    let file = world.pick(&["apps/shop.yaml", "apps/blog.yaml"]);
    let mut names = vec!["[{name: store}]", "[{name: stor}]", "[{name: store, namespace: CASE-a}]"];
    if file == "apps/blog.yaml" {
        world.put(file, &kustomization("blog", "blog"));
        world.put_in_a("blog/settings.yaml", &config_map("blog", "a: b"));
        names.extend(["[{name: apps}]"; 3]);
    }
    world.set_any(file, "spec/dependsOn", &names);
}

fn edit_the_declaration(world: &mut World) {
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {a: b}\n";
    world.write("parts/notes/kustomization.yaml", component);
    world.maybe(3, &world.shop.clone(), "spec/ignoreMissingComponents", &["true"]);
    world.branch();
    let patch = |text: &str| format!("[{{target: {{kind: Deployment}}, patch: '[{text}]'}}]");
    let (field, value) = world.pick(&[
        ("interval", "1d".into()),
        ("interval", "1h30m".into()),
        ("retryInterval", "'60'".into()),
        ("deletionPolicy", "Keep".into()),
        ("prune", "-".into()),
        ("purge", "true".into()),
        ("patchesStrategicMerge", "[]".into()),
        ("sourceRef/name", "gti".into()),
        ("sourceRef/kind", "GitRepo".into()),
        ("path", "./shops".into()),
        ("components", "[../parts/notes]".into()),
        ("components", "[../parts/note]".into()),
        ("images", "[{name: nginx, newTag: 1.28.0}]".into()),
        ("commonMetadata", "{labels: {team: shop}}".into()),
        ("commonMetadata", "{labels: {team: a b}}".into()),
        ("patches", patch(r#"{"op": "replace", "path": "/spec/replicas", "value": 3}"#)),
        ("patches", patch(r#"{"op": "remove", "path": "/spec/paused"}"#)),
        ("patches", "[{patch: '{apiVersion: v1, kind: Service, metadata: {name: none}}'}]".into()),
        ("helmCharts", String::new()),
    ]);
    if field == "helmCharts" {
        world.write("shop/charts/cache/Chart.yaml", &crate::repo::chart_file("cache"));
        world.listed.insert("shop".into(), json!({"helmCharts": [{"name": "cache"}]}));
    } else {
        world.set_shop(&format!("spec/{field}"), &value);
    }
}

fn check_health(world: &mut World) {
    let check = "[{apiVersion: apps/v1, kind: Deployment, name: web, namespace: CASE-a}]";
    let shop = world.shop.clone();
    world.set(&shop, "spec/healthChecks", check);
    world.maybe(3, &shop, "spec/wait", &["true"]);
    world.maybe(4, &shop, "spec/prune", &["false"]);
    world.branch();
    world.set(WEB, "metadata/name", "front");
    world.maybe(3, &shop, "spec/healthChecks/0/name", &["front"]);
}
