use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Output};

use crate::repo::{
    Repo, application, chart_file, config_map, deployment, service, service_account,
};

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
        + "    annotations:\r\n        argocd.argoproj.io/sync-wave: \"1\"\r\n";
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

fn fix(repo: &Repo) -> Output {
    repo.run(&["fix", "--offline", "--base", "main"])
}

fn complaint(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8_lossy(&output.stderr).into()
}

fn chart(values: &str, template: &str) -> Repo {
    Repo::argo_app()
        .head("app/Chart.yaml", chart_file("web"))
        .head("app/values.yaml", values)
        .head("app/templates/all.yaml", template)
}

#[test]
fn quoting_keeps_the_spelling_in_manifests_patches_and_values() {
    let written = "a: 0755 # mode\n  b: 1.10\n  c: 1e3\n  d: yes";
    let quoted = "a: \"0755\" # mode\n  b: \"1.10\"\n  c: \"1e3\"\n  d: \"yes\"";
    let repo = Repo::argo_app().head("app/map.yaml", config_map("web", written));
    assert!(fix(&repo).status.success());
    assert_eq!(repo.read("app/map.yaml"), config_map("web", quoted));

    let repo = Repo::argo_app()
        .head("app/kustomization.yaml", "resources: [map.yaml]\npatches: [{path: patch.yaml}]\n")
        .head("app/map.yaml", config_map("web", "z: z"))
        .head("app/patch.yaml", config_map("web", "a: 0755 # mode\n  b: 1.10"));
    assert!(fix(&repo).status.success());
    assert_eq!(repo.read("app/patch.yaml"), config_map("web", "a: \"0755\" # mode\n  b: \"1.10\""));

    let template = config_map("web", "{{- toYaml .Values.data | nindent 2 }}");
    let repo = chart(&format!("data:\n  {written}\n"), &template);
    assert!(fix(&repo).status.success());
    assert_eq!(repo.read("app/values.yaml"), format!("data:\n  {quoted}\n"));
}

#[test]
fn a_fix_that_reaches_other_fields_is_not_safe() {
    let limits =
        "resources: {limits: {memory: &size 1GB}}\n          env: [{name: HEAP, value: *size}]";
    let anchored = Repo::argo_app().head("app/web.yaml", deployment("web", limits));
    let template = deployment("web", "imagePullPolicy: {{ .Values.imagePullPolicy }}");
    let own = chart("imagePullPolicy: always\n", &template);
    let also = config_map("web", "pull: is-{{ .Values.imagePullPolicy }}");
    let shared = chart("imagePullPolicy: always\n", &format!("{template}---\n{also}"));
    let is_safe = |repo: &Repo| repo.review().finding("apply/invalid")["fix"]["safe"].as_bool();
    assert_eq!([&anchored, &own, &shared].map(is_safe), [Some(false), Some(true), Some(false)]);
    fix(&shared);
    assert_eq!(shared.read("app/values.yaml"), "imagePullPolicy: always\n");
}

#[test]
fn a_value_is_not_moved_to_where_the_chart_does_not_read_it() {
    let template = service_account("web") + "  labels: {{- toYaml .Values.labels | nindent 4 }}\n";
    let repo = chart("labels:\n  team: shop\n  argocd.argoproj.io/sync-wave: \"15\"\n", &template);
    let review = repo.review();
    let finding = review.finding("wave/misplaced");
    assert!(finding["path"] == "app/values.yaml" && finding["fix"].is_null(), "{finding}");
}

#[test]
fn two_fixes_do_not_each_add_the_same_map() {
    let filler: String = (0..9).map(|n| format!("    l{n}: x\n")).collect();
    let (wave, hook) =
        ("argocd.argoproj.io/sync-wave: 010 # late", "argocd.argoproj.io/hook: Sync");
    let account = service_account("web");
    let repo = Repo::argo_app()
        .head("app/a.yaml", format!("{account}  labels:\n    {wave}\n{filler}    {hook}\n"));
    assert!(fix(&repo).status.success());
    let wave = wave.replace("010", "\"010\"");
    assert_eq!(
        repo.read("app/a.yaml"),
        format!("{account}  labels:\n{filler}  annotations:\n    {hook}\n    {wave}\n")
    );
}

#[test]
fn a_file_that_the_base_has_changed_since_is_left_alone() {
    let repo = Repo::argo_app().base("app/map.yaml", config_map("web", "a: b")).branch();
    repo.git(&["checkout", "-q", "main"]);
    repo.write("app/map.yaml", format!("# new\n# lines\n{}", config_map("web", "a: b")));
    repo.commit("move on");
    repo.git(&["checkout", "-q", "change"]);
    let own = config_map("web", "a: b\n  port: 80");
    let repo = repo.head("app/map.yaml", &own).head("app/other.yaml", config_map("other", "a: 1"));
    assert!(complaint(&fix(&repo)).contains("app/map.yaml is left as it is: it is not the text"));
    assert_eq!(repo.read("app/map.yaml"), own);
    assert_eq!(repo.read("app/other.yaml"), config_map("other", "a: \"1\""));
}

#[test]
fn a_file_that_is_not_utf_8_is_refused_by_name() {
    let text = config_map("web", "port: 80");
    let wide: Vec<_> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [wide, [b"# caf\xE9\n", text.as_bytes()].concat()] {
        let repo = Repo::argo_app().head("app/map.yaml", &content);
        assert!(complaint(&fix(&repo)).contains("app/map.yaml is left as it is: it is not UTF-8"));
        assert_eq!(std::fs::read(repo.path().join("app/map.yaml")).unwrap(), content);
    }
}

#[test]
fn a_link_a_mode_and_the_line_ends_of_the_checkout_stay() {
    let crlf = |data| config_map("web", data).replace('\n', "\r\n");
    let repo = Repo::argo_app()
        .base(".gitattributes", "shared/* text eol=crlf\n")
        .head("shared/map.yaml", crlf("port: 80"));
    let (link, file) = (repo.path().join("app/map.yaml"), repo.path().join("shared/map.yaml"));
    symlink("../shared/map.yaml", &link).unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o750)).unwrap();
    assert!(fix(&repo).status.success());
    assert_eq!(repo.read("shared/map.yaml"), crlf("port: \"80\""));
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

/// Runs presync where a write past 64 KiB fails, as on a full disk.
fn on_a_full_disk(repo: &Repo, arguments: &[&str]) -> Output {
    let presync = repo.command();
    let mut shell = Command::new("bash");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" \"$@\""]).arg(presync.get_program());
    shell.envs(presync.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(repo.path()).args(arguments).output().unwrap()
}

#[test]
fn a_failed_write_changes_no_file_and_leaves_none() {
    let large = config_map("large", "port: 80") + &"# must stay\n".repeat(10_000);
    let repo =
        Repo::argo_app().head("app/a.yaml", config_map("a", "port: 80")).head("app/b.yaml", large);
    repo.commit("change");
    let said = complaint(&on_a_full_disk(&repo, &["fix", "--offline"]));
    assert!(said.contains("app/b.yaml cannot be written") && said.contains("too large"), "{said}");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_merge_that_cannot_be_stored_is_no_conflict() {
    let noise = |n: u32| format!("{}\n", blake3::hash(&n.to_le_bytes()));
    let noise: String = (0..5000).map(noise).collect();
    let repo =
        Repo::argo_app().base("notes.txt", &noise).head("notes.txt", format!("{noise}last\n"));
    repo.commit("change");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("notes.txt", format!("first\n{noise}"));
    repo.commit("move on");
    let review = ["review", "--offline", "--base", "main", "--head", "change"];
    let said = complaint(&on_a_full_disk(&repo, &review));
    assert!(said.contains("could not merge") && said.contains("too large"), "{said}");
}

/// How many renders a review makes or recalls, among `others` applications that the change leaves alone.
fn renders_to_review(others: usize, file: &str, text: &str) -> (usize, bool) {
    let repo = (0..others).fold(Repo::argo_app(), |repo, index| {
        repo.base(&format!("argocd/{index}.yaml"), application(&format!("other-{index}")))
            .base(&format!("other-{index}/account.yaml"), service_account("web"))
    });
    let repo = repo.head(file, text);
    let has_fix = repo.review().finding("wave/misplaced")["fix"].is_object();
    let said = repo.run(&["review", "--offline", "--statistics"]).stderr;
    let said = String::from_utf8(said).unwrap();
    let numbers = said.split_whitespace().filter_map(|word| word.parse::<usize>().ok());
    (numbers.sum(), has_fix)
}

#[test]
fn a_proof_discovers_again_only_if_a_declaration_changes() {
    let for_ten_more = |file: &str, text: &str| {
        let [(few, proved), (many, _)] =
            [0, 10].map(|others| renders_to_review(others, file, text));
        assert!(proved, "{file}");
        many - few
    };
    let label = "  labels:\n    argocd.argoproj.io/sync-wave: '1'\nspec:";
    let in_account = for_ten_more("app/account.yaml", LABELLED);
    let in_declaration =
        for_ten_more("argocd/app.yaml", &application("app").replace("spec:", label));
    // Two discoveries, for the base and the head, and then a third.
    assert!(in_account > 0);
    assert_eq!(in_declaration, in_account / 2 * 3);
}
