//! A repository under construction. `CASE` in any text becomes the name of the change.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::engine::generate::{Generator, documents};
use crate::flux::record::{Change, Files};
use crate::repo::{ORIGIN, config_map, deployment, namespace, service, service_account};

pub const SYNC: &str = "cluster/sync.yaml";
pub const HOLDER: &str = "shop/holder.yaml";
pub const WEB: &str = "shop/web.yaml";
pub const SETTINGS: &str = "shop/settings.yaml";

pub struct World {
    name: String,
    dice: Generator,
    manifests: BTreeMap<String, Vec<Value>>,
    /// Files that no kustomization.yaml lists.
    pub texts: Files,
    /// The folders with a kustomization.yaml, and its fields beside `resources`.
    pub listed: BTreeMap<String, Value>,
    /// The file that declares the Kustomization `shop`.
    pub shop: String,
    pub late: Option<&'static str>,
    earlier: Option<Files>,
    base: Option<Files>,
}

pub fn kustomization(name: &str, folder: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: CASE}}
spec:
  interval: 1h
  timeout: 12s
  path: ./{folder}
  prune: true
  sourceRef: {{kind: GitRepository, name: git}}
"
    )
}

pub fn claim(name: &str) -> String {
    format!(
        "apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {name}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: slow
  resources: {{requests: {{storage: 1Gi}}}}
"
    )
}

pub fn crd(plural: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.CASE.example.com
spec:
  group: CASE.example.com
  scope: Namespaced
  names: {{kind: Thing, plural: {plural}}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]
"
    )
}

impl World {
    /// The root `cluster` declares `store`, and `shop` either itself or through `apps`.
    pub fn new(name: String, seed: u64) -> Self {
        let mut world = Self {
            name,
            dice: Generator::new(seed, Vec::new()),
            manifests: BTreeMap::new(),
            texts: Files::new(),
            listed: BTreeMap::new(),
            shop: "cluster/shop.yaml".into(),
            late: None,
            earlier: None,
            base: None,
        };
        let source = format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: git, namespace: CASE}}
spec: {{interval: 1h, url: '{ORIGIN}', ref: {{branch: main}}}}\n"
        );
        world.put(SYNC, &format!("{source}---\n{}", kustomization("root", "cluster")));
        let spaces = ["CASE", "CASE-a", "CASE-b"].map(namespace).join("---\n");
        world.put("cluster/spaces.yaml", &spaces);
        let installed = "{app.kubernetes.io/part-of: flux, app.kubernetes.io/version: v2.10.3}";
        world.set("cluster/spaces.yaml", "metadata/labels", installed);
        if world.one_in(3) {
            world.nest();
        } else {
            world.put("cluster/shop.yaml", &kustomization("shop", "shop"));
        }
        world.put_in_a(WEB, &deployment("web", ""));
        world.put_in_a(SETTINGS, &config_map("settings", "level: info"));
        for folder in ["cluster", "apps", "shop", "store"] {
            if world.one_in(2) {
                world.listed.insert(folder.into(), json!({}));
            }
        }
        world
    }

    pub fn nest(&mut self) {
        let declared = self.manifests.remove(&self.shop.clone());
        self.shop = "apps/shop.yaml".into();
        let fresh = || documents(&kustomization("shop", "shop"));
        self.manifests.insert(self.shop.clone(), declared.unwrap_or_else(fresh));
        self.put("cluster/apps.yaml", &kustomization("apps", "apps"));
        self.put_in_a("apps/account.yaml", &service_account("deployer"));
    }

    pub fn add_store(&mut self) {
        self.put("cluster/store.yaml", &kustomization("store", "store"));
        self.put_in_a("store/service.yaml", &service("web", "80"));
    }

    /// Something with data in `shop`, now and then with a mark that may protect it.
    pub fn add_holder(&mut self) {
        match self.pick(&["claim", "claim", "claim", "namespace", "crd"]) {
            "claim" => self.put_in_a(HOLDER, &claim("uploads")),
            "namespace" => self.put(HOLDER, &namespace("CASE-data")),
            _ => self.put(HOLDER, &crd("things")),
        }
        if self.one_in(3) {
            self.mark(
                HOLDER,
                &["prune: disabled", "prune: Disabled", "prune: 'false'", "ssa: Merge"],
            );
        }
    }

    /// One of Flux's marks, as an annotation or a label.
    pub fn mark(&mut self, file: &str, marks: &[&str]) {
        let place = self.pick(&["metadata/annotations", "metadata/annotations", "metadata/labels"]);
        let mark = self.pick(marks);
        self.set(file, place, &format!("{{kustomize.toolkit.fluxcd.io/{mark}}}"));
    }

    /// Draws what a Kustomization does with what it loses.
    pub fn draw_deletion(&mut self, file: &str) {
        self.maybe(4, file, "spec/prune", &["false"]);
        let policies = ["Delete", "Orphan", "MirrorPrune", "WaitForTermination"];
        self.maybe(3, file, "spec/deletionPolicy", &policies);
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.dice.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.dice.pick(choices)
    }

    pub fn put(&mut self, file: &str, yaml: &str) {
        self.manifests.insert(file.into(), documents(yaml));
    }

    pub fn put_in_a(&mut self, file: &str, yaml: &str) {
        self.put(file, yaml);
        self.set(file, "metadata/namespace", "CASE-a");
    }

    pub fn write(&mut self, file: &str, text: &str) {
        self.texts.insert(file.into(), text.into());
    }

    pub fn object(&mut self, file: &str) -> &mut Value {
        &mut self.manifests.get_mut(file).unwrap_or_else(|| panic!("no {file}"))[0]
    }

    /// Sets a field of the file's first object to some YAML. `-` removes it.
    pub fn set(&mut self, file: &str, field: &str, yaml: &str) {
        let (above, key) = field.rsplit_once('/').unwrap_or(("", field));
        let steps = above.split('/').filter(|step| !step.is_empty());
        let parent = steps.fold(self.object(file), |value, step| match step.parse::<usize>() {
            Ok(index) => &mut value[index],
            Err(_) => &mut value[step],
        });
        match yaml {
            "-" => drop(parent.as_object_mut().unwrap().shift_remove(key)),
            _ => parent[key] = serde_yaml::from_str(yaml).unwrap(),
        }
    }

    pub fn set_shop(&mut self, field: &str, yaml: &str) {
        self.set(&self.shop.clone(), field, yaml);
    }

    pub fn set_any(&mut self, file: &str, field: &str, choices: &[&str]) {
        let yaml = self.pick(choices);
        self.set(file, field, yaml);
    }

    pub fn maybe(&mut self, one_in: usize, file: &str, field: &str, choices: &[&str]) {
        if self.one_in(one_in) {
            self.set_any(file, field, choices);
        }
    }

    pub fn remove(&mut self, file: &str) {
        self.manifests.remove(file).unwrap();
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        let objects = self.manifests.remove(old).unwrap();
        self.manifests.insert(new.into(), objects);
    }

    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let names =
            self.manifests.keys().filter_map(|file| file.strip_prefix(&format!("{folder}/")));
        names.map(String::from).collect()
    }

    /// Makes what there is so far a commit before the base.
    pub fn deploy_first(&mut self) {
        self.earlier = Some(self.files());
    }

    /// Makes what there is so far the base.
    pub fn branch(&mut self) {
        self.base = Some(self.files());
    }

    fn files(&self) -> Files {
        let yaml = |object: &Value| serde_yaml::to_string(object).unwrap();
        let joined = |objects: &[Value]| objects.iter().map(yaml).collect::<Vec<_>>().join("---\n");
        let mut files: Files =
            self.manifests.iter().map(|(file, own)| (file.clone(), joined(own))).collect();
        for (folder, fields) in &self.listed {
            let (mut kustomization, resources) = (fields.clone(), self.files_in(folder));
            kustomization["resources"] = json!(resources);
            let file = format!("{folder}/kustomization.yaml");
            files.extend((!resources.is_empty()).then(|| (file, yaml(&kustomization))));
        }
        files.extend(self.texts.clone());
        files.values_mut().for_each(|text| *text = text.replace("CASE", &self.name));
        files
    }

    pub fn into_change(self, about: &str) -> Change {
        Change {
            head: self.files(),
            base: self.base.expect("the edit made no base"),
            earlier: self.earlier,
            late: self.late.map(String::from),
            name: self.name,
            about: about.into(),
        }
    }
}
