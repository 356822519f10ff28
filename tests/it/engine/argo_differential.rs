//! presync's verdicts against those of a real Argo CD. `docs/predictions.md` has the method and the figures.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::argo::Argo;
use super::cluster::Cluster;
use super::generate::{Generator, crds, setting};
use crate::repo::{ORIGIN, Repo, Review};

const MODES: [&str; 3] = ["csa", "ssa", "ssd"];

/// One manifest in one mode, in an application of its own.
struct Case {
    name: String,
    mode: &'static str,
    created: Value,
    updated: Option<Value>,
}

#[test]
#[ignore = "long, and needs argocd and redis-server on PATH"]
fn verdicts_agree_with_a_real_argo_cd() {
    let crds: Vec<_> =
        crds().into_iter().filter(|crd| crd["spec"]["group"] != "argoproj.io").collect();
    let cluster = Cluster::start();
    cluster.install(&crds);
    let cases = cases(&cluster, &crds);

    let mut repo = Repo::new();
    let schemas = repo.scratch().join("crds.yaml");
    std::fs::write(&schemas, crds.iter().map(|crd| format!("---\n{crd}\n")).collect::<String>())
        .unwrap();
    for case in &cases {
        let declared = application(case, ORIGIN, "main").to_string();
        repo = repo
            .base(&format!("argocd/{}.yaml", case.name), declared)
            .base(&format!("{}/.keep", case.name), "");
    }
    repo.commit("applications");
    let argo = Argo::start(&cluster, repo.scratch());

    let mut rows = Vec::new();
    let mut pending: Vec<_> = cases.iter().map(|case| (case, &case.created)).collect();
    for phase in ["creation", "update"] {
        pending.iter().for_each(|(case, manifest)| {
            repo.write(&format!("{}/manifest.json", case.name), format!("{manifest:#}"))
        });
        repo.commit(phase);
        let (url, commit) =
            (format!("file://{}", repo.path().display()), repo.git(&["rev-parse", "HEAD"]));
        let real = argo.sync(
            &pending.iter().map(|(case, _)| application(case, &url, &commit)).collect::<Vec<_>>(),
        );
        for (case, manifest) in &pending {
            let (verdict, said) = &real[&case.name];
            rows.push(json!({"name": case.name, "phase": phase, "commit": commit, "real": verdict, "said": said, "manifest": manifest}));
        }
        // A review reports only what is new, so an update starts from an application that is in sync.
        pending = pending
            .iter()
            .filter(|(case, _)| real[&case.name].0 == "synced")
            .filter_map(|(case, _)| Some((*case, case.updated.as_ref()?)))
            .collect();
    }
    if let Some(folder) = std::env::var_os("PRESYNC_TEST_KEEP") {
        repo.git(&["clone", "-q", ".", folder.to_str().unwrap()]);
        std::fs::write(
            std::path::Path::new(&folder).join(".git/verdicts.json"),
            json!(rows).to_string(),
        )
        .unwrap();
    }

    let mut reviews = BTreeMap::new();
    let (mut table, mut wrong, mut false_alarms) = (BTreeMap::<_, usize>::new(), 0, 0);
    for row in &rows {
        let text = |key: &str| row[key].as_str().unwrap();
        let review = reviews.entry(text("commit")).or_insert_with(|| {
            let (head, base) = (text("commit"), format!("{}~", text("commit")));
            Review::from(repo.run(&[
                "review",
                "--offline",
                "--format",
                "json",
                "--base",
                &base,
                "--head",
                head,
                "--schemas",
                schemas.to_str().unwrap(),
            ]))
        });
        let predicted = prediction(review, text("name"));
        *table.entry((text("phase"), text("real"), predicted)).or_default() += 1;
        if predicted != text("real") {
            println!("predicted {predicted}: {row}");
            wrong += 1;
            false_alarms += usize::from(text("real") == "synced");
        }
    }
    table.iter().for_each(|((phase, real, predicted), count)| {
        println!("{phase}: {real}, predicted {predicted}: {count}")
    });
    println!(
        "{} manifests, {} syncs, {wrong} disagreements, {false_alarms} false alarms",
        cases.len() / MODES.len(),
        rows.len()
    );
    assert_eq!(false_alarms, 0);
    assert!(wrong * 100 <= rows.len(), "agreement is below 99%");
}

/// Manifests that the API server accepts, each in every mode. Two in three have a slip, and half get an update.
fn cases(cluster: &Cluster, crds: &[Value]) -> Vec<Case> {
    let mut generator = Generator::new(setting("PRESYNC_TEST_SEED", 1), crds.to_vec());
    let (wanted, mut cases) = (setting("PRESYNC_TEST_COUNT", 300) as usize, Vec::new());
    while cases.len() < wanted * MODES.len() {
        let stem = format!("case-{}-x", cases.len() / MODES.len());
        let mut sample = generator.sample(&stem);
        if generator.below(3) > 0 {
            generator.mutate(&mut sample.object);
        }
        if cluster.create(&format!("{}?dryRun=All", sample.collection), &sample.object).is_err() {
            continue;
        }
        let mut updated = sample.object.clone();
        generator.mutate(&mut updated);
        let updated = (generator.below(2) == 0).then_some(updated);
        for mode in MODES {
            let name = format!("{}{mode}", stem.trim_end_matches('x'));
            let renamed = |object: &Value| {
                serde_json::from_str(&object.to_string().replace(&stem, &name)).unwrap()
            };
            cases.push(Case {
                mode,
                created: renamed(&sample.object),
                updated: updated.as_ref().map(renamed),
                name,
            });
        }
    }
    cases
}

fn application(case: &Case, url: &str, revision: &str) -> Value {
    let options = if case.mode == "csa" { json!([]) } else { json!(["ServerSideApply=true"]) };
    let annotations = json!({"argocd.argoproj.io/compare-options": format!("ServerSideDiff={}", case.mode == "ssd")});
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": case.name, "namespace": "argocd", "annotations": annotations},
        "spec": {
            "project": "default",
            "source": {"repoURL": url, "targetRevision": revision, "path": case.name},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "default"},
            "syncPolicy": {"syncOptions": options},
        },
    })
}

fn prediction(review: &Review, name: &str) -> &'static str {
    let is_own = |finding: &&Value| {
        finding["severity"] != "notice"
            && finding["applications"].as_array().unwrap().contains(&json!(name))
    };
    let outcomes: Vec<_> = review.0["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_own)
        .map(|finding| &finding["outcome"])
        .collect();
    ["sync-fails", "out-of-sync"]
        .into_iter()
        .find(|outcome| outcomes.contains(&&json!(outcome)))
        .unwrap_or("synced")
}
