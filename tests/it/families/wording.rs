//! The many ways in which a doc asks for, forbids or denies a thing.

use super::incidents::{WEB, deployed, places_of};

const EDIT: &str = "kubectl edit cm flags";

/// The texts that a review reports, when each is a file of its own.
fn reported<'a>(
    texts: &[&'a str],
    review: impl Fn(&[(&str, &str)]) -> Vec<String>,
) -> Vec<&'a str> {
    let names: Vec<_> = (0..texts.len()).map(|index| format!("docs/{index}.md")).collect();
    let texts_in_full: Vec<_> = texts
        .iter()
        .map(|text| text.replace("BLOCK", "\n\n```sh\nEDIT\n```\n\n").replace("EDIT", EDIT))
        .collect();
    let files: Vec<_> =
        names.iter().zip(&texts_in_full).map(|(name, text)| (&**name, &**text)).collect();
    let places = review(&files);
    let is_reported = |name: &String| places.iter().any(|place| place.starts_with(name));
    names.iter().zip(texts).filter(|(name, _)| is_reported(name)).map(|(_, text)| *text).collect()
}

#[test]
fn a_negation_counts_only_if_it_is_about_the_command() {
    let prescribed = [
        "If the logs don't show enough, raise the level:BLOCK",
        "Do not forget to raise the level:BLOCK",
        "To switch without a pull request:BLOCKDo not forget to restart.",
        "## Bad gateway errorsBLOCK",
        "After the merge, run EDIT and set the mode.",
    ];
    let not_prescribed = [
        "Never do any of these:\n\n- `EDIT`\n",
        "## Things you must never do in productionBLOCK",
        "| Don't | Do |\n|---|---|\n| `EDIT` | edit git |\n",
        "A quick way isBLOCK**Do not do this** in production.",
        "Do not run the following. It is shown for reference.BLOCK",
        "`EDIT` has no lasting effect.",
        "Instead of `EDIT`, open a pull request.",
        "Editing it with EDIT is discouraged.",
        "During the March outage the on-call engineer patched it:BLOCK",
    ];
    let all = [&prescribed[..], &not_prescribed].concat();
    let found = reported(&all, |files| places_of("configmap/manual-patch", deployed(), files));
    assert_eq!(found, prescribed);
}

#[test]
fn a_doc_is_held_against_what_a_workload_gains_and_loses() {
    let denied = [
        "`web` is not autoscaled.",
        "There is no HPA for the web deployment.",
        "web doesn't have a CPU limit yet.",
        "Tracing is not enabled for `web`.",
        "`web` uses the host network.",
        "`web` is not exposed to the internet.",
        "`web` is internal.",
    ];
    let still_true = [
        "`web` has no memory limit.",
        "`other` is not autoscaled.",
        "If `web` is not autoscaled, scale it in git.",
        "`web` is not autoscaled on weekends.",
    ];
    let with = |pod: &str, container: &str| {
        WEB.replace(
            "containers: [{name: web,",
            &format!("{pod}containers: [{{name: web, {container},"),
        )
    };
    let old = with("hostNetwork: true\n      ", "env: [{name: TRACING_ENABLED, value: 'false'}]");
    let new =
        with("", "env: [{name: TRACING_ENABLED, value: 'true'}], resources: {limits: {cpu: 1}}");
    let autoscaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: by-load}\n\
                      spec: {maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n";
    let route = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: front}\n\
                 spec: {rules: [{backendRefs: [{name: web, port: 80}]}]}\n";
    let found = reported(&[&denied[..], &still_true].concat(), |docs| {
        let repo = docs.iter().fold(deployed().base("app/web.yaml", &old), |repo, (file, text)| {
            repo.base(file, text)
        });
        let files =
            [("app/web.yaml", &*new), ("app/scale.yaml", autoscaler), ("app/in.yaml", route)];
        places_of("docs/contradiction", repo, &files)
    });
    assert_eq!(found, denied);
}

#[test]
fn an_old_value_is_stale_only_where_it_is_stated_of_its_owner() {
    let stale = ["`web` runs as a single replica.", "`web` gets a 30s grace period."];
    let still_true = [
        "If `web` has 1 replica and it fails, nothing is served.",
        "`web` needs at least 1 replica.",
        "Unlike `web`, the worker runs 1 replica.",
    ];
    let web = |replicas: u8, grace: u8| {
        WEB.replace("replicas: 2", &format!("replicas: {replicas}"))
            + &format!("      terminationGracePeriodSeconds: {grace}\n")
    };
    let found = reported(&[&stale[..], &still_true].concat(), |docs| {
        let repo = deployed()
            .base("app/web.yaml", web(1, 30))
            .base("app/worker.yaml", WEB.replace("web", "worker"));
        let repo = docs.iter().fold(repo, |repo, (file, text)| repo.base(file, text));
        places_of("docs/stale-value", repo, &[("app/web.yaml", &web(4, 90))])
    });
    assert_eq!(found, stale);
}

#[test]
fn a_reference_is_dead_only_if_it_meant_what_is_gone() {
    let dead = [
        "If `nightly-export` fails, page the data team.",
        "See https://github.com/example/gitops/blob/main/app/export.yaml",
    ];
    let alive = [
        "`nightly-export` no longer exists.",
        "See https://github.com/other/project/blob/main/app/export.yaml",
    ];
    let found = reported(&[&dead[..], &alive].concat(), |docs| {
        let repo = deployed().base("app/export.yaml", WEB.replace("web", "nightly-export"));
        let repo = docs.iter().fold(repo, |repo, (file, text)| repo.base(file, text));
        places_of("docs/dead-reference", repo.delete("app/export.yaml"), &[])
    });
    assert_eq!(found, dead);
}
