use crate::repo::{Repo, config_map, service, service_account};

const LABELLED: &str = "\u{FEFF}# why\r\napiVersion: v1\r\nkind: ServiceAccount\r\nmetadata:\r\n    name: 'web' # who\r\n    labels:\r\n        argocd.argoproj.io/sync-wave: \"1\"\r\n        team: shop\r\n";

#[test]
fn a_fix_keeps_the_form_of_the_file_and_a_second_run_changes_nothing() {
    let repo = Repo::argo_app().head("app/account.yaml", LABELLED);
    let diff = String::from_utf8(repo.run(&["fix", "--offline", "--diff"]).stdout).unwrap();
    assert!(
        diff.contains("+    annotations:") && repo.read("app/account.yaml") == LABELLED,
        "{diff}"
    );

    assert!(repo.run(&["fix", "--offline"]).status.success());
    let fixed = repo.read("app/account.yaml");
    let moved = LABELLED.replace("        argocd.argoproj.io/sync-wave: \"1\"\r\n", "")
        + "    annotations:\r\n      argocd.argoproj.io/sync-wave: \"1\"\r\n";
    assert_eq!(fixed, moved);
    repo.review().assert_quiet();
    assert!(
        String::from_utf8(repo.run(&["fix", "--offline"]).stdout)
            .unwrap()
            .starts_with("Fixed 0 findings")
    );
    assert_eq!(repo.read("app/account.yaml"), fixed);
}

#[test]
fn an_unsafe_fix_waits_to_be_asked_for() {
    let listed = "resources:\n  - account.yaml\n";
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", listed)
        .base("app/account.yaml", service_account("web"))
        .head("app/settings.yaml", config_map("settings", "a: b"));
    assert!(
        String::from_utf8(repo.run(&["fix", "--offline"]).stdout)
            .unwrap()
            .contains("`--unsafe` would fix 1 more")
    );
    assert_eq!(repo.read("app/kustomization.yaml"), listed);
    assert_eq!(
        repo.with_fixes_applied().read("app/kustomization.yaml"),
        format!("{listed}  - settings.yaml\n")
    );
}

#[test]
fn a_fix_that_brings_a_new_finding_is_not_offered() {
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", "resources:\n  - account.yaml\n")
        .base("app/account.yaml", service_account("web"));
    let review = repo.head("app/service.yaml", service("web", "0")).review();
    assert!(review.finding("apply/unreferenced-file")["fix"].is_null());
}

#[test]
fn old_faults_are_fixed_only_with_all() {
    let repo = Repo::argo_app()
        .base("app/service.yaml", service("web", "80\n      targetport: 81"))
        .branch();
    repo.run(&["fix", "--offline"]);
    assert!(repo.read("app/service.yaml").contains("targetport"));
    repo.run(&["fix", "--offline", "--all"]);
    assert!(repo.read("app/service.yaml").contains("targetPort: 81"));
}
