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

/// Where the docs rules speak after an edit to `web`, of which `page` may speak.
fn after_edit(container: &str, (page, text): (&str, &str), old: &str, new: &str) -> Vec<String> {
    let repo = Repo::argo_app().base("app/web.yaml", deployment("web", container)).base(page, text);
    let review = repo.edit("app/web.yaml", old, new).review();
    let all = review.places().into_iter().chain(review.notices());
    all.filter_map(|own| Some(own.strip_prefix("docs/")?.to_owned())).collect()
}

#[test]
fn a_name_that_no_manifest_holds_is_stale_in_any_kind_of_page() {
    let in_page = |page, text| {
        after_edit("env: [{name: PUBLIC_URL, value: a}]", (page, text), "PUBLIC_URL", "SITE_URL")
    };
    assert_eq!(in_page("notes.txt", "Set PUBLIC_URL first.\r\n"), ["stale-value notes.txt:1"]);
    assert_eq!(
        in_page("a.rst", "Title\n=====\n\n``PUBLIC_URL`` is the address.\n"),
        ["stale-value a.rst:4"]
    );
    for (page, text) in [
        ("a.md", "```sh\nexport PUBLIC_URL=x\n```\n"),
        ("a.md", "`PUBLIC_URL` is now called `SITE_URL`.\n"),
        ("docs/plans/a.md", "Add `PUBLIC_URL`.\n"),
        ("a.md", "## Migration from 1.x\n\nSet `PUBLIC_URL`.\n"),
    ] {
        assert_eq!(in_page(page, text), [""; 0], "{text}");
    }
}

#[test]
fn a_quoted_line_is_stale_without_an_owner_only_if_it_is_telling() {
    let quoting = |line: &str, old, new| {
        let container = format!("args:\n            {line}");
        after_edit(&container, ("a.md", &format!("```yaml\n{line}\n```\n")), old, new)
    };
    assert_eq!(quoting("- find /tmp/alive -mmin -10 -print", "-10", "-30"), ["stale-value a.md:2"]);
    assert_eq!(quoting("- --minutes=10", "=10", "=30"), [""; 0]);
}

#[test]
fn a_comment_is_held_to_the_words_that_left_the_lines_near_it() {
    let with = |comment: &str| {
        let container = format!("# {comment}\n          workingDir: scratch");
        after_edit(&container, ("a.md", ""), "Dir: scratch", "Dir: data")
    };
    assert_eq!(with("Uploads land in scratch."), ["stale-value app/web.yaml:14"]);
    assert_eq!(
        with("The working folder must be wiped at each start."),
        ["nearby-comment app/web.yaml:14"]
    );
    for comment in [
        "workingDir: scratch",
        "Either scratch or data.",
        "It was scratch until the disk filled.",
        "The working dir.",
    ] {
        assert_eq!(with(comment), [""; 0], "{comment}");
    }
}

#[test]
fn a_line_that_only_moves_takes_nothing_away() {
    let (first, second) =
        ("workingDir: scratch-disk", "imagePullPolicy: Always\n          tty: true");
    let (old, new) =
        (format!("{first}\n          {second}"), format!("{second}\n          {first}"));
    assert_eq!(
        after_edit(&old, ("a.md", "`web` has `workingDir: scratch-disk`."), &old, &new),
        [""; 0]
    );
}

#[test]
fn a_path_is_dead_only_if_it_can_mean_this_repository() {
    for doc in [
        "Copy it to `/old`.",
        "See `<dir>/old/`.",
        "See https://github.com/other/tool/blob/main/app/old/service.yaml.",
    ] {
        assert!(after_removal(doc).is_empty(), "{doc}");
    }
}

#[test]
fn a_list_of_applications_is_held_to_their_declarations() {
    let readme = "- **Wiki** keeps notes.\n- [App](https://example.com) runs.\n\nSee the wiki of the project.\n";
    let repo = Repo::argo_app()
        .base("argocd/wiki.yaml", application("wiki").replace("path: wiki", "path: app"));
    let review = repo.base("README.md", readme).delete("argocd/wiki.yaml").review();
    assert_eq!(review.places(), ["docs/dead-reference README.md:1"]);
}

#[test]
fn a_figure_belongs_to_the_thing_that_stands_beside_it() {
    let database = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: orders-db}\nspec: {instances: 2}\n";
    let is_stale = |page: &str, file, old, new| {
        let repo = Repo::new()
            .base("argocd/shop.yaml", application("shop"))
            .base("shop/web.yaml", deployment("web", ""))
            .base("shop/service.yaml", service("web-api", "80"))
            .base("shop/db.yaml", database);
        let places = repo.base("a.md", page).edit(file, old, new).review().places();
        places.iter().any(|place| place.starts_with("docs/"))
    };
    let counting = |page| is_stale(page, "shop/db.yaml", "instances: 2", "instances: 3");
    assert!(counting("`orders-db` runs 2 instances."));
    assert!(!counting("`shop` runs 2 replicas."));
    let calling = |page| is_stale(page, "shop/service.yaml", "port: 80", "port: 81");
    assert!(calling("## shop\n\nCall `web-api:80`."));
    assert!(!calling("## shop\n\nCall `mail-relay:80`."));
}

#[test]
fn a_file_that_nothing_deploys_answers_only_for_its_own_comments() {
    let nodes = "# The image of v1.12.4 has our drivers.\nsize: 3\n\nversion: v1.12.4\n";
    let repo = Repo::argo_app()
        .base("nodes/pool.yaml", nodes)
        .base("nodes/README.md", "The nodes run v1.12.4.");
    let review = repo.edit("nodes/pool.yaml", "n: v1.12.4", "n: v1.13.3").review();
    assert_eq!(review.places(), ["docs/stale-value nodes/pool.yaml:1"]);
}
