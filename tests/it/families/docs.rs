use crate::repo::{Repo, application, deployment, service};

fn is_stale(doc: &str, old: &str, new: &str) -> bool {
    let web = deployment("web", "resources: {requests: {memory: 128Mi}, limits: {memory: 512Mi}}");
    let repo = Repo::argo_app()
        .base("app/web.yaml", web)
        .base("app/other.yaml", deployment("other", ""))
        .base("docs/guide.md", doc);
    let review = repo.edit("app/web.yaml", old, new).review();
    review.places().iter().any(|place| place.starts_with("docs/stale-value"))
}

#[test]
fn a_value_is_found_however_it_is_spelt() {
    assert!(is_stale("After a failure `web` is back at 2 replicas.", "replicas: 2", "replicas: 3"));
    assert!(is_stale("`web` runs two pods.", "replicas: 2", "replicas: 3"));
    assert!(is_stale("## web\n\nIt may use 512 MiB of memory.", "512Mi", "1Gi"));
    assert!(is_stale("| App | Version |\n|---|---|\n| web | v1.27.0 |", "1.27.0", "1.28.0"));
}

#[test]
fn a_bound_another_subject_or_another_meaning_is_not_stale() {
    assert!(!is_stale("`web` needs nginx 1.27.0 or later.", "1.27.0", "1.28.0"));
    assert!(!is_stale("`other` runs 2 replicas.", "replicas: 2", "replicas: 3"));
    assert!(!is_stale("`web` waits 2 seconds.", "replicas: 2", "replicas: 3"));
    assert!(!is_stale("The limit of `web` is 128Mi.", "128Mi", "256Mi"));
}

#[test]
fn what_a_command_once_printed_is_not_stale_but_the_command_is() {
    let is_stale = |lines: &str| is_stale(&format!("```\n{lines}\n```\n"), "1.27.0", "1.28.0");
    assert!(!is_stale("$ kubectl get deploy -o wide\nNAME IMAGE\nweb nginx:1.27.0"));
    assert!(is_stale("NAME IMAGE\nweb nginx:1.27.0"));
    assert!(is_stale("$ date\nMonday\n$ scan \\\n  web nginx:1.27.0"));
    assert!(is_stale("$ scan <<END\nweb nginx:1.27.0\nEND"));
}

fn after_removal(doc: &str) -> Vec<String> {
    let declared =
        application("app").replace("path: app", "path: app\n    directory: {recurse: true}");
    Repo::argo_app()
        .base("argocd/app.yaml", declared)
        .base("app/old/service.yaml", service("web", "80"))
        .base("docs/guide.md", doc)
        .delete("app/old/service.yaml")
        .review()
        .places()
}

#[test]
fn a_removed_file_folder_or_resource_is_missed_unless_the_text_knows() {
    for doc in [
        "See `app/old/`.",
        "See https://github.com/example/gitops/blob/main/app/old/service.yaml.",
        "Run `kubectl get svc web -n app`.",
        "Call http://web.app.svc.cluster.local.",
    ] {
        assert_eq!(after_removal(doc), ["docs/dead-reference docs/guide.md:1"], "{doc}");
    }
    for doc in [
        "`app/old/service.yaml` is gone.",
        "Run `kubectl get svc web -n other`.",
        "Run `kubectl get svc web-two -n app`.",
    ] {
        assert!(after_removal(doc).is_empty(), "{doc}");
    }
}

#[test]
fn a_link_follows_its_renamed_file() {
    let repo = Repo::argo_app()
        .base("app/svc.yaml", service("web", "80"))
        .base("docs/guide.md", "See [it](../app/svc.yaml).\n");
    let repo = repo.delete("app/svc.yaml").head("app/web/service.yaml", service("web", "80")).edit(
        "argocd/app.yaml",
        "path: app",
        "path: app/web",
    );
    assert_eq!(
        repo.with_fixes_applied().read("docs/guide.md"),
        "See [it](../app/web/service.yaml).\n"
    );
}

#[test]
fn a_table_of_defaults_goes_stale_only_with_the_default_at_its_own_path() {
    let table = "# queue\n\n| Key | Default | Meaning |\n|---|---|---|\n| fast.replicas | `75` | Pods of queue |\n";
    let editing = |file: &str, old: &str, new: &str| {
        let dependency = "dependencies: [{name: db, version: 1.0.0, repository: 'https://charts.example.com'}]\n";
        let values = "port: 80\nfast:\n  replicas: 75\nslow:\n  replicas: 75\n";
        Repo::new()
            .base("argocd/queue.yaml", crate::repo::application("queue"))
            .base_chart("queue")
            .base("queue/Chart.yaml", crate::repo::chart_file("queue") + dependency)
            .base("queue/values.yaml", values)
            .base("queue/values-prod.yaml", values)
            .base("queue/README.md", table)
            .edit(file, old, new)
            .review()
            .places()
    };
    assert_eq!(
        editing("queue/values.yaml", "slow:\n  replicas: 75", "slow:\n  replicas: 50"),
        [""; 0]
    );
    assert_eq!(
        editing("queue/values-prod.yaml", "fast:\n  replicas: 75", "fast:\n  replicas: 50"),
        [""; 0]
    );
    assert_eq!(
        editing("queue/values.yaml", "fast:\n  replicas: 75", "fast:\n  replicas: 50"),
        ["docs/stale-value queue/README.md:5"]
    );
}
