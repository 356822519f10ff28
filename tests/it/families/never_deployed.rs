//! Edits that Flux will not apply.

use crate::repo::{Repo, config_map, helm_release, kustomization};

const RULE: &str = "apply/never-deployed";
const RELEASE: &str = "clusters/prod/web.yaml";

fn released(chart: &str, spec: &str) -> Repo {
    Repo::new().base(RELEASE, helm_release(chart, spec)).base_chart("web")
}

#[test]
fn a_chart_in_git_waits_for_a_version_unless_flux_builds_it_anyway() {
    let edited = |repo: Repo| repo.edit("web/values.yaml", "80", "81");
    assert_eq!(edited(released("", "")).review().places(), [format!("{RULE} web/values.yaml:1")]);
    for repo in [
        edited(released("reconcileStrategy: Revision", "")),
        edited(released("", "")).edit("web/Chart.yaml", "1.0.0", "1.0.1"),
        edited(released("interval: 1m", "")).edit(RELEASE, "interval: 1m", "interval: 2m"),
        released("", "").edit("web/values.yaml", "80", "80 # HTTP"),
        released("", "values: {port: 80}").edit(RELEASE, "80", "81").head("web/README.md", "Web\n"),
    ] {
        repo.review().assert_quiet();
    }
}

#[test]
fn a_values_file_is_part_of_the_chart() {
    let review = released("valuesFiles: [values/web.yaml]", "")
        .base("values/web.yaml", "port: 80\n")
        .edit("values/web.yaml", "80", "81")
        .review();
    assert_eq!(review.places(), [format!("{RULE} values/web.yaml:1")]);
}

#[test]
fn a_suspended_release_is_a_notice_until_the_change_resumes_it() {
    let repo = released("", "suspend: true\n  values: {port: 80}").edit(RELEASE, "80", "81");
    let review = repo.review();
    assert_eq!((review.places(), review.notices()), (vec![], vec![format!("{RULE} {RELEASE}:11")]));
    assert_eq!(repo.edit(RELEASE, "true", "false").review().notices(), [""; 0]);
}

fn marked(mark: &str) -> String {
    let annotated = format!("metadata:\n  annotations: {{kustomize.toolkit.fluxcd.io/{mark}}}");
    config_map("seed", "a: old").replace("metadata:", &annotated)
}

fn applied(manifest: String) -> Repo {
    Repo::new().base("clusters/prod/app.yaml", kustomization("app")).base("app/seed.yaml", manifest)
}

#[test]
fn an_object_that_flux_only_creates_misses_every_later_edit() {
    let (once, place) = (marked("ssa: IfNotPresent"), [format!("{RULE} app/seed.yaml:7")]);
    let edited = |manifest| applied(manifest).edit("app/seed.yaml", "old", "new");
    assert_eq!(edited(once.clone()).review().places(), place);
    assert_eq!(edited(marked("reconcile: disabled")).review().notices(), place);
    for repo in [
        edited(once.clone()).edit("app/seed.yaml", "IfNotPresent", "Override"),
        applied(marked("ssa: Override")).head("app/seed.yaml", &once),
        applied(once.clone()).edit("app/seed.yaml", "seed", "other"),
    ] {
        let review = repo.review();
        review.assert_quiet();
        assert_eq!(review.notices(), [""; 0]);
    }
}
