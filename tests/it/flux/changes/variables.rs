//! Edits to `postBuild`, and to what it substitutes.

use super::Edit;
use super::world::{SETTINGS, WEB, World, claim};
use crate::repo::config_map;

pub const EDITS: &[(usize, &str, Edit)] = &[
    (5, "a variable is used", use_a_variable),
    (3, "the variables are edited", edit_the_variables),
];

const VARIABLES: &str = "cluster/variables.yaml";

/// `VALUE`, in the declaration or in a ConfigMap, or in both.
fn define(world: &mut World, value: &str) {
    let place = world.pick(&["inline", "listed", "both"]);
    if place != "inline" {
        world.put(VARIABLES, &config_map("variables", "STAGE: prod"));
        world.set(VARIABLES, "metadata/namespace", "CASE");
        world.object(VARIABLES)["data"]["VALUE"] = if place == "both" { "*" } else { value }.into();
        world.set_shop("spec/postBuild/substituteFrom", "[{kind: ConfigMap, name: variables}]");
    }
    if place != "listed" {
        world.object(&world.shop.clone())["spec"]["postBuild"]["substitute"]["VALUE"] =
            value.into();
    }
}

fn use_a_variable(world: &mut World) {
    let values =
        ["3", "3", "true", "blue", "v1.2", "", "a: b", "*/5", "\"3\"", "it's", "[a", "a #b", "@b"];
    match world.pick(&["defined", "defined", "defined", "defined", "always", "none"]) {
        "defined" => {
            let value = world.pick(&values);
            define(world, value)
        }
        "always" => world.set_shop("spec/postBuild", "{substituteStrategy: Always}"),
        _ => {}
    }
    world.branch();
    let expression = world.pick(&[
        "${VALUE}",
        "${VALUE}",
        "${VALUE}",
        "${VALUE}",
        "x-${VALUE}",
        "${VALUE:=2}",
        "${OTHER:=2}",
        "${OTHER:-${VALUE}}",
        "${OTHER}",
        "$${OTHER}",
        "$OTHER",
        "${VALUE#v}",
        "${VALUE:0:1}",
        "${VALUE/./-}",
        "${#VALUE}",
        "${VALUE^}",
        "${list[0]}",
        "${VALUE-x}",
        "say: ${VALUE}",
        "one\n${VALUE}\n",
    ]);
    let (file, field) = world.pick(&[
        (SETTINGS, "/data/level"),
        (SETTINGS, "/data/level"),
        (WEB, "/spec/replicas"),
        (WEB, "/spec/template/spec/containers/0/name"),
    ]);
    *world.object(file).pointer_mut(field).unwrap() = expression.into();
    if world.one_in(8) {
        world.mark(file, &["substitute: disabled"]);
    }
}

fn edit_the_variables(world: &mut World) {
    world.put(VARIABLES, &config_map("variables", "STAGE: prod\n  DISK: uploads"));
    world.set(VARIABLES, "metadata/namespace", "CASE");
    world.set_shop("spec/postBuild/substituteFrom", "[{kind: ConfigMap, name: variables}]");
    let shop = world.shop.clone();
    world.maybe(2, &shop, "spec/postBuild/substituteFrom/0/optional", &["true"]);
    world.set(&shop, "spec/postBuild/substitute", "{REGION: eu}");
    world.set(SETTINGS, "data/level", "${STAGE}-${REGION}");
    world.put_in_a("shop/claim.yaml", &claim("${DISK}"));
    world.branch();
    match world.pick(&["key", "inline", "value", "disk", "drop", "remove", "own", "override"]) {
        "key" => world.set_any(
            VARIABLES,
            "data",
            &[
                "{STAGE: prod, DISK: uploads, time-zone: UTC}",
                "{STAGE: prod, DISK: uploads, app.conf: x}",
                "{STAGE: prod, DISK: uploads, _zone2: UTC}",
            ],
        ),
        "inline" => world.set_any(
            &shop,
            "spec/postBuild/substitute",
            &["{REGION: eu, 2nd: x}", "{REGION: 1}", "{ZONE: eu}"],
        ),
        "value" => world.set(VARIABLES, "data/STAGE", "test"),
        "disk" => world.set(VARIABLES, "data/DISK", "media"),
        "drop" => world.set(VARIABLES, "data/STAGE", "-"),
        "remove" => world.remove(VARIABLES),
        "override" => world.set(&shop, "spec/postBuild/substitute/DISK", "media"),
        _ => {
            let file = world.pick(&["shop/more.yaml", "cluster/more.yaml"]);
            world.put(file, &config_map("more", "MORE: x"));
            world.set(file, "metadata/namespace", "CASE");
            world.late = Some("shop");
            let both = "[{kind: ConfigMap, name: variables}, {kind: ConfigMap, name: more}]";
            world.set(&shop, "spec/postBuild/substituteFrom", both);
        }
    }
}
