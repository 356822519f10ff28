//! Whatever file of a generated repository is broken, the review has a finding or is not complete.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::repo::{
    ORIGIN, Repo, application, application_set, artifact_generator, chart_file, config_map,
    kustomization, service, service_account, syncing,
};

type Files = Vec<(String, String)>;

/// What a folder can hold.
fn content(kind: usize, folder: &str) -> Files {
    let files = match kind {
        0 => vec![
            ("service.yaml", service("web", "80")),
            ("settings.yml", config_map("web", "a: b")),
        ],
        1 => vec![
            ("kustomization.yaml", "resources: [base]\npatches: [{path: patch.yaml}]\n".into()),
            ("patch.yaml", service("web", "81")),
            ("base/kustomization.yaml", "resources: [service.yaml, account.yaml]\n".into()),
            ("base/service.yaml", service("web", "80")),
            ("base/account.yaml", service_account("web")),
        ],
        _ => vec![
            ("Chart.yaml", chart_file("web")),
            ("values.yaml", "port: 80\n".into()),
            ("values-prod.yaml", "port: 443\n".into()),
            ("templates/service.yaml", service("web", "{{ .Values.port }}")),
        ],
    };
    files.into_iter().map(|(file, text)| (format!("{folder}/{file}"), text)).collect()
}

/// How a folder can be deployed. Flux's come first, since they take no chart.
fn deployer(way: usize, name: &str) -> Files {
    let at = |file: &str| file.replace("NAME", name);
    let git_files = format!(
        "git: {{repoURL: '{ORIGIN}', revision: main, files: [{{path: 'targets/{name}.json'}}]}}"
    );
    let listed = "merge: {mergeKeys: [name], generators: [{clusters: {}}, {list: {elements: [{name: east}]}}]}";
    let from_artifact = kustomization(name)
        .replace("GitRepository, name: flux-system", &format!("ExternalArtifact, name: {name}"));
    match way {
        0 => vec![(at("clusters/prod/NAME.yaml"), kustomization(name))],
        1 => vec![
            (at("clusters/prod/NAME.yaml"), from_artifact),
            (
                at("clusters/prod/NAME-copy.yaml"),
                artifact_generator(name, &at("[{from: '@repo/NAME', to: '@artifact/'}]")),
            ),
        ],
        2 => vec![(at("argocd/NAME.yaml"), application(name))],
        3 => vec![
            (at("argocd/NAME.yaml"), syncing(&at("NAME-root"), &at("NAME-apps"))),
            (at("NAME-apps/app.yaml"), application(name)),
        ],
        4 => vec![
            (at("argocd/NAME.yaml"), application_set(name, &git_files, "{{team}}", name)),
            (at("targets/NAME.json"), r#"{"team": "a", "server": "https://a.example.com"}"#.into()),
        ],
        5 => vec![(at("argocd/NAME.yaml"), application_set(name, listed, "{{name}}", name))],
        6 => vec![
            (at("NAME-apps/Chart.yaml"), chart_file("apps")),
            (at("NAME-apps/values-east.yaml"), at("folder: NAME\n")),
            (at("NAME-apps/values-west.yaml"), at("folder: NAME\n")),
            (at("NAME-apps/templates/app.yaml"), syncing(name, "{{ .Values.folder }}")),
        ],
        _ => Vec::new(),
    }
}

/// `None` if the file cannot be broken in that way.
fn broken(how: usize, text: &str) -> Option<String> {
    let has_head = text.contains("metadata");
    match how {
        0 => Some(format!("{text}\nlist: [1, {{{{\n")),
        1 => Some(format!("<<<<<<< ours\n{text}\n=======\n{text}\n>>>>>>> theirs\n")),
        2 => {
            Some("version https://git-lfs.github.com/spec/v1\noid sha256:1a2b\nsize 1804\n".into())
        }
        3 => Some("not: yaml: at all\n".into()),
        4 => has_head.then(|| text.replacen("apiVersion", "apiversion", 1)),
        _ => has_head.then(|| text.replacen("kind", "Kind", 1)),
    }
}

#[test]
fn a_broken_file_gives_a_finding_or_an_incomplete_review() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[11; 32]);
    let mut tried = 0;
    for round in 0..8 {
        // Each way to deploy has its turn, beside a second that is drawn.
        let ways = [round, random.random_range(0..8)];
        let mut files = Files::new();
        for (way, name) in ways.into_iter().zip(["web", "api"]) {
            files.extend(deployer(way, name));
            files.extend(content(random.random_range(0..if way < 2 { 2 } else { 3 }), name));
        }
        let repo =
            files.iter().fold(Repo::new(), |repo, (file, text)| repo.base(file, text)).branch();
        for (file, text) in &files {
            let damaged = std::iter::repeat_with(|| broken(random.random_range(0..6), text))
                .flatten()
                .next()
                .unwrap();
            repo.write(file, &damaged);
            let review = repo.review();
            assert!(
                !review.places().is_empty() || !review.is_complete(),
                "{ways:?} {file}:\n{damaged}\n{:#}",
                review.0
            );
            // The same edit without the damage shows that it is the damage that was noticed.
            repo.write(file, format!("{text}\n"));
            assert_eq!(repo.review().places(), [""; 0], "{ways:?} {file}");
            repo.write(file, text);
            tried += 1;
        }
    }
    assert!(tried > 60);
}
