//! The admission rules against a real API server. `docs/predictions.md` has the method and the figures.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::cluster::{Cluster, wait_for};
use super::generate::{Generator, setting};
use crate::repo::Repo;

const BATCH: usize = 400;
const GROUP: &str = "admissionregistration.k8s.io/v1";

#[test]
fn a_slice_of_workloads_is_admitted_as_on_a_real_api_server() {
    compare(200);
}

#[test]
#[ignore = "long"]
fn thousands_of_workloads_are_admitted_as_on_a_real_api_server() {
    compare(setting("PRESYNC_TEST_COUNT", 4000) as usize);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    PodSecurity,
    Quota,
    Policy,
}

/// One namespace: what the base has in it, and what the change writes there.
struct Case {
    family: Family,
    name: String,
    base: Vec<Value>,
    written: Vec<Value>,
    is_update: bool,
}

#[derive(Debug, Default)]
struct Tally {
    sent: usize,
    refused: usize,
    false_refusals: usize,
    missed: usize,
}

fn compare(count: usize) {
    let parts = serde_yaml::from_str(include_str!("admission.yaml")).unwrap();
    let mut draw =
        Draw { dice: Generator::new(setting("PRESYNC_TEST_SEED", 1), Vec::new()), parts };
    let mut tallies = BTreeMap::<_, Tally>::new();
    for first in (0..count).step_by(BATCH) {
        let cluster = Cluster::without_plugins("");
        let shared = prepare(&cluster);
        let cases: Vec<_> =
            (first..count.min(first + BATCH)).map(|number| draw.case(&cluster, number)).collect();
        wait_for_policies(&cluster);
        let findings = review(&shared, &cases);
        for case in &cases {
            let Some(real) = case.verdict(&cluster) else { continue };
            let predicted = findings.get(&format!("app/written-{}.yaml", case.name));
            let tally = tallies.entry(case.family).or_default();
            tally.sent += 1;
            tally.refused += usize::from(real.is_err());
            tally.false_refusals += usize::from(real.is_ok() && predicted.is_some());
            tally.missed += usize::from(real.is_err() && predicted.is_none());
            if real.is_err() != predicted.is_some() {
                println!(
                    "{}: {real:?}, predicted {predicted:?}\n  {}\n  {}",
                    case.name,
                    json!(case.base),
                    json!(case.written)
                );
            }
        }
    }
    println!("{tallies:#?}");
    for tally in tallies.values() {
        assert_eq!(tally.false_refusals, 0);
        assert!(
            (tally.sent / 10..tally.sent * 9 / 10).contains(&tally.refused),
            "the cases are too alike"
        );
    }
    let missed: usize = tallies.values().map(|tally| tally.missed).sum();
    let sent: usize = tallies.values().map(|tally| tally.sent).sum();
    assert!(missed * 1000 <= sent * 5, "agreement is below 99.5%");
}

/// The message of an error or warning about admission, by file.
fn review(shared: &[Value], cases: &[Case]) -> BTreeMap<String, String> {
    let text = |objects: &[Value]| {
        objects
            .iter()
            .map(|own| format!("---\n{}", serde_yaml::to_string(own).unwrap()))
            .collect::<String>()
    };
    let mut repo = Repo::argo_app()
        .base(".github/presync.yml", "clusters: {in-cluster: {kubernetesVersion: '1.34'}}\n")
        .base("app/shared.yaml", text(shared));
    for case in cases {
        let (earlier, rules) = case.base.split_at(usize::from(case.is_update));
        repo = repo.base(&format!("app/rules-{}.yaml", case.name), text(rules));
        repo = repo.base(&format!("app/written-{}.yaml", case.name), text(earlier));
    }
    for case in cases {
        repo = repo.head(&format!("app/written-{}.yaml", case.name), text(&case.written));
    }
    let report = repo.review().0;
    let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    let findings = report["findings"].as_array().unwrap().iter();
    let refusals = findings
        .filter(|own| text(own, "rule").starts_with("admission/") && own["severity"] != "notice");
    let refusals: BTreeMap<_, _> =
        refusals.map(|own| (text(own, "path"), text(own, "message"))).collect();
    assert!(refusals.keys().all(|path| path.starts_with("app/written-")), "{refusals:#?}");
    refusals
}

fn object(version: &str, kind: &str, namespace: &str, name: &str, mut rest: Value) -> Value {
    (rest["apiVersion"], rest["kind"], rest["metadata"]["name"]) =
        (version.into(), kind.into(), name.into());
    if !namespace.is_empty() {
        rest["metadata"]["namespace"] = namespace.into();
    }
    rest
}

fn collection(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let plural = (object["kind"].as_str().unwrap().to_lowercase() + "s")
        .replace("ys", "ies")
        .replace("sss", "sses");
    let namespace =
        object["metadata"]["namespace"].as_str().map(|name| format!("namespaces/{name}/"));
    format!(
        "/{}/{version}/{}{plural}",
        if version == "v1" { "api" } else { "apis" },
        namespace.unwrap_or_default()
    )
}

fn create(cluster: &Cluster, object: &Value) -> Result<Value, String> {
    cluster.create(&collection(object), object)
}

fn replace(cluster: &Cluster, object: &Value, more: &str) -> Result<Value, String> {
    let path =
        format!("{}/{}{more}", collection(object), object["metadata"]["name"].as_str().unwrap());
    cluster.send(Method::PUT, &path, "application/json", object)
}

/// No controller runs, so this makes the accounts. Git has only the second.
fn add_accounts(cluster: &Cluster, namespace: &str) -> Value {
    create(cluster, &object("v1", "ServiceAccount", namespace, "default", json!({}))).unwrap();
    let quiet = object(
        "v1",
        "ServiceAccount",
        namespace,
        "quiet",
        json!({"automountServiceAccountToken": false}),
    );
    create(cluster, &quiet).map(|_| quiet).unwrap()
}

fn prepare(cluster: &Cluster) -> Vec<Value> {
    add_accounts(cluster, "default");
    let class =
        |name| object("scheduling.k8s.io/v1", "PriorityClass", "", name, json!({"value": 1}));
    let shared = vec![class("high"), class("low"), parameters("default")];
    shared.iter().for_each(|own| drop(create(cluster, own).unwrap()));
    shared
}

fn parameters(namespace: &str) -> Value {
    let content = json!({"metadata": {"labels": {"limits": "true"}}, "data": {"most": "1", "registry": "registry."}});
    object("v1", "ConfigMap", namespace, "limits", content)
}

/// The server takes up policies in its own time, so one more is added and tried until it holds.
fn wait_for_policies(cluster: &Cluster) {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]});
    let spec = json!({
        "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": "in force"}],
    });
    create(cluster, &object(GROUP, "ValidatingAdmissionPolicy", "", "last", json!({"spec": spec})))
        .unwrap();
    let spec = json!({"policyName": "last", "validationActions": ["Deny"], "paramRef": {"name": "limits", "parameterNotFoundAction": "Deny"}});
    create(
        cluster,
        &object(GROUP, "ValidatingAdmissionPolicyBinding", "", "last", json!({"spec": spec})),
    )
    .unwrap();
    let probe = object("v1", "Secret", "default", "probe", json!({}));
    let refusal = || cluster.create(&format!("{}?dryRun=All", collection(&probe)), &probe).err();
    wait_for(120, || refusal().filter(|reason| reason.contains("in force"))).unwrap();
}

impl Case {
    /// `None` for an update of something that is refused already, which a review does not repeat.
    fn verdict(&self, cluster: &Cluster) -> Option<Result<(), String>> {
        if self.is_update {
            replace(cluster, &self.base[0], "?dryRun=All").ok()?;
            return Some(replace(cluster, &self.written[0], "?dryRun=All").map(drop));
        }
        Some(self.written.iter().try_for_each(|written| {
            made_from(&create(cluster, written)?)
                .iter()
                .try_for_each(|own| create(cluster, own).map(drop))
        }))
    }
}

/// The claims and pods that a workload's controller would make.
fn made_from(stored: &Value) -> Vec<Value> {
    let (spec, namespace) = (&stored["spec"], stored["metadata"]["namespace"].as_str().unwrap());
    let mut made = Vec::new();
    for number in
        (0..spec["replicas"].as_u64().unwrap_or(1)).filter(|_| spec["template"].is_object())
    {
        for claim in spec["volumeClaimTemplates"].as_array().into_iter().flatten() {
            let claim = json!({"spec": claim["spec"]});
            made.push(object(
                "v1",
                "PersistentVolumeClaim",
                namespace,
                &format!("files-web-{number}"),
                claim,
            ));
        }
        let mut pod =
            object("v1", "Pod", namespace, &format!("web-{number}"), spec["template"].clone());
        pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": stored["metadata"]["uid"]}]);
        made.push(pod);
    }
    made
}

struct Draw {
    dice: Generator,
    parts: Value,
}

impl Draw {
    fn part(&mut self, name: &str) -> Value {
        self.fill(&self.parts[name].clone())
    }

    fn fill(&mut self, template: &Value) -> Value {
        let Value::Object(fields) = template else {
            return template
                .as_array()
                .map_or(template.clone(), |all| all.iter().map(|own| self.fill(own)).collect());
        };
        let mut kept = Map::new();
        for (key, value) in fields {
            let choices = value.as_array().map_or(&[][..], Vec::as_slice);
            let (key, odds) = key
                .split_once('?')
                .map_or((key.as_str(), 1), |(key, odds)| (key, odds.parse().unwrap()));
            match key {
                "LIKE" => return self.part(value.as_str().unwrap()),
                "ONE" => {
                    let index = self.dice.below(choices.len());
                    return self.fill(&choices[index]);
                }
                "SOME" => {
                    let chosen =
                        choices.iter().filter(|_| self.dice.below(3) > 0).cloned().collect();
                    return self.fill(&chosen);
                }
                "JOIN" => {
                    return choices
                        .iter()
                        .map(|own| self.fill(own).as_str().unwrap().to_owned())
                        .collect::<String>()
                        .into();
                }
                _ if self.dice.below(odds) == 0 => drop(kept.insert(key.into(), self.fill(value))),
                _ => {}
            }
        }
        kept.retain(|_, value| !value.is_null());
        kept.into()
    }

    /// One that the server takes where no rule holds, and so do its pods.
    fn workload(&mut self, cluster: &Cluster, kind: &str, part: &str, namespace: &str) -> Value {
        loop {
            let mut pod = self.part(part);
            pod["metadata"]["labels"]["app"] = "web".into();
            let mut spec = json!({"replicas": 1 + self.dice.below(3), "selector": {"matchLabels": {"app": "web"}}, "template": pod});
            let mut workload = match kind {
                "Pod" => object("v1", kind, "default", "web", pod.clone()),
                "Job" => {
                    pod["spec"]["restartPolicy"] = "Never".into();
                    object("batch/v1", kind, "default", "web", json!({"spec": {"template": pod}}))
                }
                _ => {
                    if kind == "StatefulSet" {
                        spec["volumeClaimTemplates"] =
                            json!([{"metadata": {"name": "files"}, "spec": self.part("claim")}]);
                    }
                    object(
                        "apps/v1",
                        kind,
                        "default",
                        "web",
                        json!({"metadata": pod["metadata"], "spec": spec}),
                    )
                }
            };
            let is_valid = |own: &Value| {
                cluster.create(&format!("{}?dryRun=All", collection(own)), own).is_ok()
            };
            if is_valid(&workload) && is_valid(&object("v1", "Pod", "default", "web", pod)) {
                workload["metadata"]["namespace"] = namespace.into();
                return workload;
            }
        }
    }

    /// Creates a rule, drawn again until the server takes it.
    fn rule(&mut self, cluster: &Cluster, make: impl Fn(&mut Self) -> Value) -> Value {
        let mut drawn = std::iter::repeat_with(|| make(self)).take(100);
        drawn.find(|own| create(cluster, own).is_ok()).expect("no rule is valid")
    }

    fn case(&mut self, cluster: &Cluster, number: usize) -> Case {
        let family = [Family::PodSecurity, Family::Quota, Family::Policy][number % 3];
        let name = format!("case-{number}");
        let labels = match family {
            Family::PodSecurity => self.part("level"),
            _ => self.part("plain")["metadata"]["labels"].take(),
        };
        let namespace =
            object("v1", "Namespace", "", &name, json!({"metadata": {"labels": labels}}));
        create(cluster, &namespace).unwrap();
        let base = vec![namespace, add_accounts(cluster, &name)];
        let mut case = Case { family, name, base, written: Vec::new(), is_update: false };
        let kind = ["Pod", "Deployment", "Job", "StatefulSet"][self.dice.below(4)];
        match family {
            Family::PodSecurity => {
                case.written.push(self.workload(cluster, kind, "guarded", &case.name))
            }
            Family::Quota => self.add_quotas(cluster, kind, &mut case),
            Family::Policy => self.add_policy(cluster, &mut case),
        }
        case
    }

    fn add_quotas(&mut self, cluster: &Cluster, kind: &str, case: &mut Case) {
        let (name, which) = (case.name.as_str(), self.dice.below(3));
        if which != 0 {
            case.base.push(self.rule(cluster, |own| {
                object("v1", "LimitRange", name, "range", json!({"spec": own.part("range")}))
            }));
        }
        if which != 1 {
            let mut quota = self.rule(cluster, |own| {
                object("v1", "ResourceQuota", name, "quota", json!({"spec": own.part("quota")}))
            });
            case.base.push(quota.clone());
            // The server goes by the status, which a controller would write.
            let hard = quota["spec"]["hard"].as_object().unwrap().clone();
            quota["status"] = json!({"used": Value::from_iter(hard.keys().map(|key| (key.clone(), 0))), "hard": hard});
            replace(cluster, &quota, "/status").unwrap();
        }
        case.written.push(self.workload(cluster, kind, "sized", name));
        for (kind, part) in [("PersistentVolumeClaim", "claim"), ("Service", "service")] {
            for number in (0..self.dice.below(6)).skip(3) {
                let mut spec = self.part(part);
                if spec["type"] != "LoadBalancer" {
                    spec.as_object_mut().unwrap().remove("allocateLoadBalancerNodePorts");
                }
                case.written.push(object(
                    "v1",
                    kind,
                    name,
                    &format!("own-{number}"),
                    json!({"spec": spec}),
                ));
            }
        }
    }

    fn add_policy(&mut self, cluster: &Cluster, case: &mut Case) {
        let (name, way) = (case.name.as_str(), self.dice.below(4));
        let (group, plural, pod) = if way < 2 {
            ("", "pods", "object.spec")
        } else {
            ("apps", "deployments", "object.spec.template.spec")
        };
        let kind = if way == 0 { "Pod" } else { "Deployment" };
        case.written.push(self.workload(cluster, kind, "plain", name));
        case.is_update = way == 3;
        if case.is_update {
            case.base.insert(0, self.workload(cluster, kind, "plain", name));
            create(cluster, &case.base[0]).unwrap();
        }
        if self.dice.below(4) > 0 {
            case.base.push(self.rule(cluster, |_| parameters(name)));
        }
        case.base.push(self.rule(cluster, |own| {
            let spec = own
                .part("policy")
                .to_string()
                .replace("GROUP", group)
                .replace("PLURAL", plural)
                .replace("POD.", &format!("{pod}."));
            object(
                GROUP,
                "ValidatingAdmissionPolicy",
                "",
                name,
                json!({"spec": spec.parse::<Value>().unwrap()}),
            )
        }));
        case.base.push(self.rule(cluster, |own| {
            let mut spec = own.part("binding");
            spec["policyName"] = name.into();
            spec["matchResources"]["namespaceSelector"] =
                json!({"matchLabels": {"kubernetes.io/metadata.name": name}});
            object(GROUP, "ValidatingAdmissionPolicyBinding", "", name, json!({"spec": spec}))
        }));
    }
}

/// Kubernetes' own examples of what each level and version allows, from the `test/testdata` of
/// kubernetes/pod-security-admission.
#[test]
#[ignore = "needs PRESYNC_TEST_POD_SECURITY"]
fn kubernetes_own_pod_security_fixtures_pass_and_fail_as_they_should() {
    let root = std::env::var("PRESYNC_TEST_POD_SECURITY")
        .expect("PRESYNC_TEST_POD_SECURITY names no folder");
    let entries =
        |folder: &std::path::Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut repo = Repo::argo_app()
        .base(".github/presync.yml", "clusters: {in-cluster: {kubernetesVersion: '1.37'}}\n");
    let mut files = Vec::new();
    for folder in
        entries(root.as_ref()).filter(|own| own.is_dir()).flat_map(|level| entries(&level))
    {
        let [version, level] = [&folder, folder.parent().unwrap()]
            .map(|own| own.file_name().unwrap().to_str().unwrap());
        let name = format!("{level}-{}", version.replace('.', "-"));
        let labels = json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        let namespace =
            object("v1", "Namespace", "", &name, json!({"metadata": {"labels": labels}}));
        repo = repo.base(&format!("app/{name}.yaml"), namespace.to_string());
        for verdict in ["pass", "fail"] {
            for file in entries(&folder.join(verdict)) {
                let mut pod: Value =
                    serde_yaml::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();
                let stem = format!("{verdict}-{}", file.file_stem().unwrap().display());
                (pod["metadata"]["namespace"], pod["metadata"]["name"]) =
                    (name.clone().into(), stem.clone().into());
                files.push((format!("app/{name}-{stem}.yaml"), verdict == "fail"));
                repo = repo.base(&files.last().unwrap().0, pod.to_string());
            }
        }
    }
    repo.commit("fixtures");
    let report = crate::repo::Review::from(repo.run(&["check", "--offline", "--format", "json"])).0;
    let refused = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|own| own["rule"] == "admission/pod-security");
    let refused: std::collections::HashSet<_> =
        refused.map(|own| own["path"].as_str().unwrap()).collect();
    let wrong: Vec<_> =
        files.iter().filter(|(file, fails)| refused.contains(file.as_str()) != *fails).collect();
    println!(
        "{} of {} agree, and {} are refused",
        files.len() - wrong.len(),
        files.len(),
        refused.len()
    );
    assert!(!files.is_empty() && wrong.is_empty(), "{wrong:?}");
}
