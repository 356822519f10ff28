//! A review renders only what it needs, and reports what it would with everything rendered.

use crate::repo::{
    ORIGIN, Repo, Review, application, application_set, chart_file, config_map, deployment,
    kustomization, service, service_account, syncing,
};

/// Objects that name, select, admit or define each other. `NAME` and `SPACE` come from small pools,
/// so that those of different applications meet, and `#` is a digit.
const OBJECTS: [&str; 16] = [
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: SPACE}, data: {key#: x}}",
    "{apiVersion: v1, kind: Namespace, metadata: {name: SPACE, labels: {pod-security.kubernetes.io/enforce: restricted, tier: '#'}}}",
    "{apiVersion: v1, kind: Service, metadata: {name: NAME, namespace: SPACE, labels: {tier: '#'}}, spec: {selector: {tier: '#'}, ports: [{name: p#, port: 8#}]}}",
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, namespace: SPACE}, spec: {replicas: 2, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b, tier: '#'}}, spec: {serviceAccountName: NAME, containers: [{name: a, image: 'a:#', env: [{name: A, valueFrom: {configMapKeyRef: {name: NAME, key: key#}}}]}]}}}}",
    "{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME, namespace: SPACE}}",
    "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: NAME, namespace: SPACE}, spec: {defaultBackend: {service: {name: NAME, port: {number: 8#}}}}}",
    "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: NAME, namespace: SPACE}, spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}}}",
    "{apiVersion: v1, kind: ResourceQuota, metadata: {name: NAME, namespace: SPACE}, spec: {hard: {count/configmaps: '#', limits.cpu: '1'}}}",
    "{apiVersion: v1, kind: LimitRange, metadata: {name: NAME, namespace: SPACE}, spec: {limits: [{type: Container, default: {cpu: #00m}}]}}",
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.NAME.io}, spec: {group: NAME.io, scope: Namespaced, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: #}}}}}]}}",
    "{apiVersion: NAME.io/v1, kind: Thing, metadata: {name: NAME, namespace: SPACE}, size: 2, colour#: red}",
    "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: NAME, namespace: SPACE}, spec: {gatewayClassName: a, listeners: [{name: l#, port: 80, protocol: HTTP}]}}",
    "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: NAME}, spec: {parentRefs: [{name: NAME, namespace: SPACE, sectionName: l#}], rules: [{backendRefs: [{name: NAME, namespace: SPACE, port: 8#}]}]}}",
    "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: NAME}, spec: {namespaceSelector: {matchNames: [SPACE]}, selector: {matchLabels: {tier: '#'}}, endpoints: [{port: p#}]}}",
    "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME, namespace: SPACE}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: #Gi}}}}",
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME}, rules: []}",
];

/// What a kustomization does to the identities of its objects. The last fails to build.
const EDITS: [&str; 8] = [
    "",
    "namespace: SPACE",
    "namePrefix: big-",
    "configMapGenerator: [{name: NAME, namespace: SPACE, literals: [key#=x], options: {disableNameSuffixHash: true}}]",
    "patches: [{target: {kind: Service}, patch: '- {op: replace, path: /metadata/name, value: NAME}'}]",
    "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /metadata/namespace, value: SPACE}'}]",
    "components: [../moves]",
    "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: none}}'}]",
];

const APPLICATIONS: usize = 10;

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn one_of(&mut self, texts: &[&str]) -> String {
        let text = texts[self.below(texts.len())].replace('#', &(1 + self.below(2)).to_string());
        let text = text.replace("NAME", ["web", "big-web"][self.below(2)]);
        text.replace("SPACE", ["shop", "app-1"][self.below(2)]) + "\n"
    }
}

/// Every third is a chart, which takes one of its objects from its values.
fn write_part(repo: &Repo, dice: &mut Dice, application: usize, part: usize) {
    let (file, text) = match (application.is_multiple_of(3), part) {
        (true, 0) => ("values.yaml".into(), format!("extra: {}", dice.one_of(&OBJECTS))),
        (true, _) => (format!("templates/{part}.yaml"), dice.one_of(&OBJECTS)),
        (false, 0) => (
            "kustomization.yaml".into(),
            format!("resources: [1.yaml, 2.yaml, 3.yaml]\n{}", dice.one_of(&EDITS)),
        ),
        (false, _) => (format!("{part}.yaml"), dice.one_of(&OBJECTS)),
    };
    repo.write(&format!("app-{application}/{file}"), text);
}

/// The kinds stay as they are, so the head is not discovered again.
fn rename_in(repo: &Repo, dice: &mut Dice, application: usize) {
    let folder = if application.is_multiple_of(3) { "templates/" } else { "" };
    let file = format!("app-{application}/{folder}{}.yaml", 1 + dice.below(3));
    let text = repo.read(&file);
    let swapped = text.split("name: big-web").map(|own| own.replace("name: web", "name: big-web"));
    repo.write(&file, Vec::from_iter(swapped).join("name: web") + "# renamed\n");
}

fn drawn(dice: &mut Dice) -> Repo {
    let component =
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamespace: shop\n";
    let repo = Repo::new().base("moves/kustomization.yaml", component);
    for index in 0..APPLICATIONS {
        let name = format!("app-{index}");
        repo.write(&format!("argocd/{name}.yaml"), application(&name));
        if index % 3 == 0 {
            repo.write(&format!("{name}/Chart.yaml"), chart_file(&name));
            repo.write(&format!("{name}/templates/extra.yaml"), "{{ toYaml .Values.extra }}\n");
        }
        (0..4).for_each(|part| write_part(&repo, dice, index, part));
    }
    repo.branch()
}

/// With the number of renderer runs. The cache `full` has everything rendered.
pub fn review(repo: &Repo, cache: &str) -> (Review, usize) {
    let mut presync = repo.command();
    presync.args(["review", "--base", "HEAD", "--statistics", "--offline", "--format", "json"]);
    presync.args((cache == "full").then_some("--render-all"));
    // The cores decide how many runs small builds share.
    presync.env("RAYON_NUM_THREADS", "2");
    let output = presync.env("XDG_CACHE_HOME", repo.scratch().join(cache)).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    let runs = said.strip_prefix("renderer runs: ").and_then(|rest| rest.split(',').next());
    (output.into(), runs.unwrap_or_else(|| panic!("{said}")).parse().unwrap())
}

/// `PRESYNC_TEST_SEEDS` asks for more repositories.
#[test]
fn random_changes_get_the_report_of_a_full_render() {
    let seeds = std::env::var("PRESYNC_TEST_SEEDS").map_or(3, |count| count.parse().unwrap());
    let (mut findings, mut sparing) = (0, 0);
    for seed in 0..seeds {
        let mut dice = Dice(seed);
        let repo = drawn(&mut dice);
        for step in 0..12 {
            let (application, part) = (dice.below(APPLICATIONS), dice.below(4));
            match step % 3 {
                2 => rename_in(&repo, &mut dice, application),
                _ => write_part(&repo, &mut dice, application, part),
            }
            let (on_demand, runs) = review(&repo, &format!("empty-{step}"));
            assert_eq!(on_demand, review(&repo, "full").0, "seed {seed}, step {step}");
            findings += on_demand.places().len();
            sparing += usize::from((2..=APPLICATIONS).contains(&runs));
            repo.commit("step");
        }
    }
    assert!(findings > 8 && sparing > 4, "{findings} findings, {sparing} reviews spared a render");
}

fn three_applications() -> Repo {
    ["a", "b", "c"]
        .iter()
        .fold(Repo::new().base_chart("chart"), |repo, name| {
            repo.base(&format!("argocd/{name}.yaml"), application(name))
                .base(&format!("{name}/kustomization.yaml"), "resources: [all.yaml]\n")
                .base(&format!("{name}/all.yaml"), service("web", "80"))
        })
        .base("argocd/chart.yaml", application("chart"))
}

#[test]
fn only_the_changed_application_is_rendered() {
    let repo = three_applications().edit("a/all.yaml", "80", "81");
    let (report, runs) = review(&repo, "empty");
    assert_eq!((report.applications(), runs), (vec!["a rendered".to_owned()], 2));
    assert_eq!(review(&repo, "full"), (report, 5));
}

#[test]
fn another_is_rendered_when_it_may_hold_what_is_looked_up() {
    let map = config_map("settings", "a: b");
    let moved = "resources: [all.yaml]\nnamespace: a\n";
    let repo = three_applications().base("b/all.yaml", &map).base("b/kustomization.yaml", moved);
    let both = format!("{map}---\n{}", service("web", "80"));
    let (report, runs) = review(&repo.head("a/all.yaml", both), "empty");
    assert_eq!((report.places(), runs), (vec!["drift/shared-resource a/all.yaml:4".to_owned()], 3));
}

#[test]
fn a_new_image_asks_nothing_of_the_neighbours() {
    let pods = deployment("{{ .Release.Name }}", "envFrom: [{secretRef: {name: by-hand}}]");
    let beside = [
        "{apiVersion: v1, kind: Secret, metadata: {name: '{{ .Release.Name }}'}}",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: '{{ .Release.Name }}', annotations: {argocd.argoproj.io/sync-wave: '1'}}}",
        "{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: '{{ .Release.Name }}'}, spec: {selector: {matchLabels: {a: b}}}}",
        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: '{{ .Release.Name }}'}, spec: {maxReplicas: 2, scaleTargetRef: {kind: Deployment, name: other}}}",
    ];
    let repo = ["a", "b", "c"].iter().fold(Repo::new(), |repo, name| {
        let declared =
            application(name).replace(&format!("namespace: {name}}}"), "namespace: shop}");
        let own = beside.iter().filter(|own| *name != "a" || !own.contains("Secret"));
        repo.base(&format!("argocd/{name}.yaml"), declared)
            .base(&format!("{name}/Chart.yaml"), chart_file(name))
            .base(&format!("{name}/templates/pods.yaml"), &pods)
            .base(
                &format!("{name}/templates/rest.yaml"),
                own.fold(String::new(), |all, own| all + own + "\n---\n"),
            )
    });
    let repo = repo.edit("a/templates/pods.yaml", "1.27.0", "1.27.1");
    let (report, runs) = review(&repo, "empty");
    assert_eq!((report.applications(), runs), (vec!["a rendered".to_owned()], 2));
}

#[test]
fn a_cluster_that_the_change_leaves_alone_is_not_asked() {
    let policy = "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: a}, spec: {background: true}}";
    let role =
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}";
    let part = "kind: Component\npatches: [{target: {name: flags}, patch: '- {op: add, path: /data/c, value: d}'}]\n";
    let doc = "To stop web, run `kubectl -n far patch cm flags -p '{\"data\":{\"a\":\"c\"}}'`.\n";
    let with_part = "resources: [all.yaml]\ncomponents: [../part]\n";
    let mut runs = Vec::new();
    for (near, (old, new), more) in [
        (policy, ("true", "false"), None),
        (role, ("reader", "viewer"), None),
        (&service("web", "80"), ("80", "81"), Some(("docs/outage.md", doc))),
        (&service("web", "80"), ("80", "81"), Some(("near/kustomization.yaml", with_part))),
    ] {
        let repo = Repo::new()
            .base("argocd/near.yaml", application("near"))
            .base("argocd/far.yaml", application("far").replace("kubernetes.default.svc", "far"))
            .base("part/kustomization.yaml", part)
            .base("far/kustomization.yaml", with_part)
            .base("far/all.yaml", format!("{}---\n{policy}", config_map("flags", "a: b")))
            .base("near/kustomization.yaml", "resources: [all.yaml]\n")
            .base("near/all.yaml", near);
        let repo = more.into_iter().fold(repo, |repo, (file, text)| repo.base(file, text));
        let repo = repo.edit("near/all.yaml", old, new);
        let (report, count) = review(&repo, "empty");
        assert_eq!(review(&repo, "full"), (report, 3), "{near} {more:?}");
        runs.push(count);
    }
    assert_eq!(runs, [2; 4]);
}

#[test]
fn clusters_that_share_their_folders_have_only_the_changed_one_rendered() {
    let generator =
        format!("git: {{repoURL: '{ORIGIN}', revision: main, directories: [{{path: apps/*}}]}}");
    let repo = ["east", "west"].iter().fold(Repo::new(), |repo, name| {
        let set = application_set(name, &generator, "{{path.basename}}", "{{path}}");
        let set = set.replace("{{server}}", &format!("https://{name}"));
        repo.base(&format!("argocd/{name}.yaml"), set)
    });
    for name in (0..200).map(|index| format!("web-{index}")) {
        repo.write(&format!("apps/{name}/kustomization.yaml"), "resources: [all.yaml]\n");
        repo.write(&format!("apps/{name}/all.yaml"), service_account(&name));
    }
    let (report, runs) = review(
        &repo.edit("apps/web-1/all.yaml", "kind:", "automountServiceAccountToken: false\nkind:"),
        "empty",
    );
    assert_eq!((report.applications().len(), runs), (2, 2));
}

/// `chart` declares `declared`, and has values for one environment.
fn with_chart_of(repo: Repo, chart: &str, declared: &str) -> Repo {
    repo.base(&format!("{chart}/Chart.yaml"), chart_file(chart))
        .base(&format!("{chart}/values.yaml"), "owner: nobody\n")
        .base(&format!("{chart}/values-prod.yaml"), "name: web\n")
        .base(&format!("{chart}/templates/declared.yaml"), declared)
}

/// With values that are not the ones to guess.
fn deploying(chart: &str) -> String {
    let source = format!("    path: {chart}");
    let values = "\n    helm: {valueFiles: [values-prod.yaml], values: 'owner: root'}";
    application(chart).replace(&source, &(source.clone() + values))
}

fn reviewed_with_fleet(repo: Repo, beside: &str) -> (Vec<String>, usize) {
    let web = syncing("{{ .Values.owner }}-{{ .Values.name }}", "web");
    let repo = with_chart_of(repo, "fleet", &format!("{web}---\n{beside}"));
    let repo = repo.base("web/all.yaml", service("web", "80")).edit("web/all.yaml", "80", "81");
    let (report, runs) = review(&repo, "empty");
    (report.applications(), runs)
}

#[test]
fn a_chart_of_applications_that_a_root_deploys_is_rendered_only_as_deployed() {
    let root = |chart| Repo::new().base("argocd/root.yaml", deploying(chart));
    let deployed = vec!["root-web rendered".to_owned()];
    assert_eq!(reviewed_with_fleet(root("fleet"), ""), (deployed.clone(), 1));
    let through_another = with_chart_of(root("outer"), "outer", &deploying("fleet"));
    assert_eq!(reviewed_with_fleet(through_another, ""), (deployed, 2));
}

#[test]
fn one_that_deploys_its_own_root_may_still_be_applied_by_hand() {
    let repo = Repo::new().base("zone/root.yaml", deploying("fleet"));
    let (applications, _) = reviewed_with_fleet(repo, &application("zone"));
    assert_eq!(applications, ["nobody-web rendered", "root-web rendered"]);
}

#[test]
fn neither_a_blank_nor_a_deployment_that_fails_has_it_tried_on_guesses() {
    let repo = Repo::new()
        .base("argocd/root.yaml", deploying("fleet"))
        .base("argocd/bare.yaml", syncing("bare", "fleet"));
    let beside =
        "{{ $blank := .Values.region }}{{ if not .Values.name }}{{ fail `no name` }}{{ end }}";
    assert_eq!(reviewed_with_fleet(repo, beside), (vec!["root-web rendered".to_owned()], 2));
}

#[test]
fn an_edit_that_only_discovery_reads_is_not_taken_for_one_to_a_render() {
    let data = kustomization("data").replace("  targetNamespace: data\n", "");
    let variables = "  postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}\n";
    let map =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: variables, namespace: flux-system}}";
    let patch = "patches: [{target: {name: variables}, patch: '- {op: add, path: /data, value: {PORT: \"80\"}}'}]";
    let repo = || {
        Repo::new()
            .base(
                "clusters/one/all.yaml",
                data.clone() + "---\n" + &kustomization("web") + variables,
            )
            .base("data/kustomization.yaml", format!("resources: [map.yaml]\n{patch}\n"))
            .base("data/map.yaml", map)
            .base("web/one.yaml", service("one", "${PORT}"))
            .base("web/two.yaml", service("two", "80"))
            .base(".sourceignore", "nothing\n")
    };
    for (file, old, new) in
        [("data/kustomization.yaml", "80", "81"), (".sourceignore", "nothing", "two.yaml")]
    {
        let repo = repo().edit(file, old, new);
        let (report, _) = review(&repo, "empty");
        assert!(report.applications().contains(&"web rendered".to_owned()), "{file}: {report:?}");
        assert_eq!(report, review(&repo, "full").0, "{file}");
    }
}

#[test]
fn a_kustomization_rendered_before_its_turn_goes_by_the_source_that_comes_later() {
    let data = kustomization("data").replace("  targetNamespace: data\n", "");
    let web = kustomization("web").replace("name: flux-system", "name: team");
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}";
    let reviewed = |url: &str| {
        let source = format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, \
             metadata: {{name: team, namespace: flux-system}}, spec: {{url: '{url}'}}}}"
        );
        let repo = Repo::new()
            .base(
                "clusters/one/all.yaml",
                format!("{data}---\n{web}  dependsOn: [{{name: data}}]\n"),
            )
            .base("data/source.yaml", source)
            .base("web/release.yaml", release)
            .base("web/service.yaml", service("web", "80"))
            .edit("web/service.yaml", "80", "81");
        let (report, _) = review(&repo, "empty");
        assert_eq!(report, review(&repo, "full").0, "{url}");
        report.applications().contains(&"web rendered".to_owned())
    };
    assert!(reviewed(ORIGIN));
    assert!(!reviewed("https://example.com/another"));
}

#[test]
fn an_edit_to_what_a_set_reads_is_planned_again() {
    let files =
        format!("git: {{repoURL: '{ORIGIN}', revision: main, files: [{{path: sites/*.json}}]}}");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: far, labels: {argocd.argoproj.io/secret-type: cluster, site: a}}, stringData: {name: far, server: 'https://far'}}";
    let clusters = "clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}";
    let repo = || {
        Repo::new()
            .base("argocd/one.yaml", application_set("one", &files, "{{site}}", "web"))
            .base(
                "argocd/two.yaml",
                application_set("two", clusters, "{{metadata.labels.site}}", "web"),
            )
            .base("argocd/far.yaml", secret)
            .base("sites/own.json", r#"{"site": "a", "server": "https://near"}"#)
            .base("web/all.yaml", service("web", "80"))
    };
    let added = |repo: Repo| {
        let all = repo.review().applications();
        Vec::from_iter(all.into_iter().filter(|own| own.contains("-b ")))
    };
    assert_eq!(added(repo().edit("sites/own.json", "\"a\"", "\"b\"")), ["one-b rendered"]);
    assert_eq!(added(repo().edit("argocd/far.yaml", "site: a", "site: b")), ["two-b rendered"]);
}

#[test]
fn an_outline_that_proves_too_narrow_has_everything_rendered() {
    let hidden = |name: &str| {
        let key = "{{ print \"name\" \"space\" }}";
        config_map(name, "a: b").replace("data:\n  a", &format!("  {key}: a\ndata:\n  a"))
    };
    let repo = three_applications()
        .base("chart/templates/map.yaml", hidden("settings"))
        .base_chart("other")
        .base("argocd/other.yaml", application("other"))
        .head("other/templates/map.yaml", hidden("settings"));
    let (report, _) = review(&repo, "empty");
    assert_eq!(report.places(), ["drift/shared-resource other/templates/map.yaml:4"]);
}
