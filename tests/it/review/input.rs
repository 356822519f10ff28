//! Files as people save them, and files past the limits.

use crate::repo::{Repo, service};

#[test]
fn the_form_of_a_file_changes_neither_the_finding_nor_its_line() {
    let clean = service("web", "0");
    let utf16: Vec<u8> =
        format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{FEFF}{clean}").into(),
        utf16,
        clean.trim_end().into(),
        format!("{clean}---\n# nothing\n---\n").into(),
    ];
    for content in forms {
        let repo = Repo::argo_app().head("app/wéb 1.yml", &content);
        assert_eq!(repo.review().places(), ["apply/invalid app/wéb 1.yml:8"]);
        let repo = repo.head("app/kustomization.yml", "\u{FEFF}resources:\r\n- wéb 1.yml\r\n");
        assert_eq!(repo.review().places(), ["apply/invalid app/wéb 1.yml:8"]);
    }
}

#[test]
fn broken_yaml_is_a_finding_on_its_line() {
    let broken = service("web", "80").replace("  ports:", "   ports:");
    let repo = Repo::argo_app().head("app/service.yaml", broken);
    assert_eq!(repo.review().places(), ["apply/render-failed app/service.yaml:7"]);
    let repo = repo.head("app/kustomization.yaml", "resources: [service.yaml]\n");
    assert_eq!(repo.review().places(), ["apply/render-failed app/service.yaml:7"]);
    assert_eq!(
        Repo::argo_app().edit("argocd/app.yaml", "  project", "   project").review().places().len(),
        1
    );
}

#[test]
fn a_file_past_a_limit_is_refused_by_the_name_of_the_limit() {
    let reason = |content: String| {
        Repo::argo_app().head("app/big.yaml", content).review().0["applications"][0]["reason"]
            .to_string()
    };
    assert!(
        reason(service("web", &("[".repeat(150) + &"]".repeat(150))))
            .contains("limit of 120 levels")
    );
    assert!(reason(service("web", "80") + &"#".repeat(33 << 20)).contains("limit of 32 MiB"));
    assert!(
        reason("---\n{apiVersion: v1, kind: A}\n".repeat(20_001))
            .contains("limit of 20000 resources")
    );
}

#[test]
fn malformed_bytes_are_told_of_and_the_rest_is_still_judged() {
    let content = [service("web", "0").as_bytes(), b"# caf\xE9\n"].concat();
    let review = Repo::argo_app().head("app/service.yaml", content).review();
    assert_eq!(review.places(), ["apply/invalid app/service.yaml:8"]);
    assert_eq!(review.0["complete"], false);
    assert!(review.0["unseen"][0]["reason"].as_str().unwrap().contains("neither UTF-8 nor UTF-16"));
}
