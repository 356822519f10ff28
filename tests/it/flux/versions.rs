//! What depends on the Flux that a repository installs. The recordings are of one version only.

use crate::repo::{Repo, config_map, deployment, helm_release, kustomization};

const FLUX: &str = "clusters/prod/flux.yaml";

/// kustomize-controller 1.9 is that of Flux 2.9.
fn with_flux(minor: u32, gates: &str) -> Repo {
    let controller =
        deployment("kustomize-controller", &format!("args: [--feature-gates={gates}]"))
            .replace("nginx:1.27.0", &format!("fluxcd/kustomize-controller:v1.{minor}.0"));
    let root = kustomization("flux-system").replace("./flux-system", "./clusters/prod");
    Repo::new().base("clusters/prod/root.yaml", root).base(FLUX, controller)
}

fn with_variables(repo: Repo, text: &str) -> Repo {
    let shop = kustomization("shop") + "  postBuild: {substitute: {STAGE: prod}}\n";
    repo.base("clusters/prod/shop.yaml", shop)
        .base("shop/settings.yaml", config_map("settings", &format!("url: www.{text}")))
}

#[test]
fn an_undefined_variable_is_fatal_from_2_9_on_unless_a_gate_says_otherwise() {
    let outcome = |minor, gates| {
        let repo = with_variables(with_flux(minor, gates), "${STAGE}");
        let review = repo.edit("shop/settings.yaml", "STAGE", "DOMAIN").review();
        review.finding("configmap/lost-to-substitution")["outcome"].clone()
    };
    assert_eq!([outcome(8, ""), outcome(9, "")], ["runtime", "sync-fails"]);
    let by_gate = [
        outcome(8, "StrictPostBuildSubstitutions=true"),
        outcome(9, "StrictPostBuildSubstitutions=false"),
    ];
    assert_eq!(by_gate, ["sync-fails", "runtime"]);
}

#[test]
fn an_upgrade_of_flux_is_told_what_it_breaks() {
    let review = with_variables(with_flux(8, ""), "${DOMAIN}").edit(FLUX, "v1.8", "v1.9").review();
    assert_eq!(review.finding("configmap/lost-to-substitution")["outcome"], "sync-fails");
}

#[test]
fn a_new_release_is_applied_server_side_from_2_8_on() {
    let outcome = |minor, gates| {
        let review = with_flux(minor, gates)
            .base_chart("web")
            .base("web/templates/web.yaml", deployment("web", "imagePullpolicy: Always"))
            .head("clusters/prod/web.yaml", helm_release("", ""))
            .review();
        review.finding("drift/pruned-field")["outcome"].clone()
    };
    let outcomes = [outcome(7, ""), outcome(8, ""), outcome(8, "UseHelm3Defaults=true")];
    assert_eq!(outcomes, ["no-effect", "sync-fails", "no-effect"]);
}

#[test]
fn an_api_that_the_installed_flux_has_removed_is_refused() {
    let places = |minor| {
        let release = helm_release("", "").replace("io/v2", "io/v2beta2");
        let repo = with_flux(minor, "").base_chart("web");
        repo.head("clusters/prod/web.yaml", release).review().places()
    };
    assert_eq!(places(7), [""; 0]);
    assert_eq!(places(8), ["apply/unserved-version clusters/prod/web.yaml:1"]);
}

#[test]
fn a_misspelt_field_is_found_deep_in_a_kind_of_flux() {
    let places = |key: &str| {
        let remote = format!("  kubeConfig: {{secretRef: {{name: edge, {key}: value}}}}\n");
        let repo = with_flux(8, "").base("shop/settings.yaml", config_map("settings", "a: b"));
        repo.head("clusters/prod/shop.yaml", kustomization("shop") + &remote).review().places()
    };
    assert_eq!(places("key"), [""; 0]);
    assert_eq!(places("kee"), ["drift/pruned-field clusters/prod/shop.yaml:10"]);
}
