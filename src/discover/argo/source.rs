//! An Application's sources and their options, in Argo CD's precedence.

use serde_json::json;

use super::value_patterns;
use super::variables::Variables;
use crate::discover::{Scene, implied};
use crate::git::{ReadError, Tree, decode, path};
use crate::manifest::{self, Map, Value, ValueExt};
use crate::render::{
    self, Chart, Client, Directory, Gap, Helm, Kustomize, Location, Parameter, Selector, Source,
    Stop, Unreachable, Values,
};
use crate::settings::Wrapped;

struct Reading<'a> {
    scene: &'a Scene<'a>,
    manifest: &'a Value,
    cluster: &'a str,
    is_applied_by_hand: bool,
}

pub fn all(
    scene: &Scene,
    manifest: &Value,
    cluster: &str,
    is_applied_by_hand: bool,
) -> Vec<Source> {
    let reading = Reading { scene, manifest, cluster, is_applied_by_hand };
    let sources = sources_of(manifest);
    if sources.is_empty() {
        return vec![Source::stopped(Gap::NoSource)];
    }
    if reading.name().contains("{{") {
        return vec![Source::stopped(placeholder(sources[0].str_at("path").unwrap_or_default()))];
    }
    let only_lends_values = |source: &&Value| {
        source.get("ref").is_some()
            && source.text_at("path").is_none()
            && source.get("chart").is_none()
    };
    sources
        .iter()
        .filter(|source| !only_lends_values(source))
        .map(|source| reading.source(source).unwrap_or_else(Source::stopped))
        .collect()
}

fn is_open(text: &str) -> bool {
    text.contains(manifest::UNKNOWN) || text.contains("{{")
}

/// helm-secrets decrypts a file of git, whose keys can be read without it.
pub(super) fn without_decryption(entry: &str) -> &str {
    match entry.split_once("://") {
        Some(("secrets", file)) => file.trim_start_matches('?'),
        Some((scheme, rest)) if scheme.starts_with("secrets+") => {
            rest.split_once('?').map_or(entry, |(_, file)| file)
        }
        _ => entry,
    }
}

fn placeholder(written: &str) -> Gap {
    Gap::Placeholder { folder: implied::fixed_folder(written) }
}

impl Reading<'_> {
    fn name(&self) -> &str {
        self.manifest.str_at("metadata.name").unwrap_or_default()
    }

    fn locate(&self, source: &Value, relative: &str) -> Result<Location, Stop> {
        let folder = path::join("", relative).ok_or_else(|| {
            Stop::declared(relative, format!("the path `{relative}` is outside the repository"))
        })?;
        let (url, revision) = (
            source.str_at("repoURL").unwrap_or_default(),
            source.text_at("targetRevision").unwrap_or_default(),
        );
        if url.starts_with("oci://") {
            let version = Selector::new(revision, Client::Argo);
            return Ok(Location::Artifact { url: url.into(), version, path: folder });
        }
        Ok(self.scene.home().locate(url, &revision, folder))
    }

    fn source(&self, source: &Value) -> Result<Source, Stop> {
        let has_placeholder =
            |key: &str| source.str_at(key).is_some_and(|text| is_open(text) || text.contains("${"));
        if ["repoURL", "path", "chart", "targetRevision"].into_iter().any(has_placeholder) {
            return Err(placeholder(source.str_at("path").unwrap_or_default()).into());
        }
        let url = source.str_at("repoURL").unwrap_or_default();
        if let Some(name) = source.text_at("chart").or_else(|| {
            let is_chart = || source.get("helm").is_some() || self.holds_a_chart(url, source);
            (url.starts_with("oci://") && is_chart()).then(|| path::name(url).into())
        }) {
            let repository =
                if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
            let repository = repository
                .strip_suffix(&format!("/{name}"))
                .filter(|_| url.starts_with("oci://"))
                .unwrap_or(&repository)
                .into();
            return self.helm(
                source,
                Chart::Published {
                    repository,
                    name,
                    version: Selector::new(
                        source.text_at("targetRevision").unwrap_or_default(),
                        Client::Argo,
                    ),
                },
            );
        }
        let at = self.locate(source, source.str_at("path").unwrap_or_default())?;
        let tree = match &at {
            Location::Git { url, revision, .. } => {
                self.scene.other_trees().tree_at(url, revision)?
            }
            Location::Artifact { url, version, .. } => {
                self.scene.other_trees().remote.artifact(url, version)?
            }
            _ => self.scene.tree.clone(),
        };
        let overridden = self.with_overrides(source, &tree, &at)?;
        let source = overridden.as_ref().unwrap_or(source);
        let is_chart = tree.is_file(&path::child(at.path(), "Chart.yaml"));
        let is_kustomized = render::kustomization_in(&tree, at.path()).is_some();
        let tool = match ["plugin", "helm", "kustomize", "directory"]
            .into_iter()
            .find(|tool| source[tool].is_object() && !is_zero(tool, &source[tool]))
        {
            Some("plugin") => return self.plugin(source, at),
            Some(named) => named,
            None if is_kustomized => "kustomize",
            None if is_chart => "helm",
            None => "directory",
        };
        match tool {
            "helm" => self.helm(source, Chart::Folder(at)),
            "kustomize" => Ok(Source::Kustomize(Kustomize {
                at,
                listing: None,
                edits: kustomize_edits(&source["kustomize"], &self.variables(source)),
                optional_components: source.is_true_at("kustomize.ignoreMissingComponents"),
            })),
            _ => {
                let options = &source["directory"];
                let libraries = options.strings_at("jsonnet.libs").into_iter();
                Ok(Source::Directory(Directory {
                    at,
                    libraries: libraries.filter_map(|folder| path::join("", folder)).collect(),
                    recurse: options.is_true_at("recurse"),
                    include: options.text_at("include"),
                    exclude: options.text_at("exclude"),
                }))
            }
        }
    }

    fn with_overrides(
        &self,
        source: &Value,
        tree: &Tree,
        at: &Location,
    ) -> Result<Option<Value>, Stop> {
        let mut merged = None;
        for name in [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", self.name())] {
            let file = path::child(at.path(), &name);
            let content = match tree.content(&file) {
                Err(ReadError::Absent) => continue,
                content => content,
            };
            at.here().filter(|_| tree.is_file(&file)).inspect(|_| self.scene.consult(&file));
            let text = decode(content.map_err(|why| Gap::unreadable(&file, why))?);
            let overrides = manifest::parse_value(&text).map_err(|error| {
                let cause = format!("`{file}` does not parse at {error}");
                if at.here().is_some() {
                    Stop::at(&file, error.line, cause)
                } else {
                    Stop::declared("", cause)
                }
            })?;
            if overrides.is_object() {
                manifest::merge(merged.get_or_insert_with(|| source.clone()), &overrides);
            }
        }
        Ok(merged)
    }

    fn plugin(&self, source: &Value, at: Location) -> Result<Source, Stop> {
        let name = source.str_at("plugin.name").unwrap_or_default();
        match self.scene.context.settings.plugins.get(name).or(self
            .scene
            .installation
            .plugins
            .get(name))
        {
            Some(Wrapped::Kustomize) => Ok(Source::Kustomize(Kustomize::new(at))),
            Some(Wrapped::Helm) => self.helm(source, Chart::Folder(at)),
            None => {
                let gap = Gap::ArgoPlugin(name.into());
                Ok(Source::Stopped { stop: gap.into(), folder: at.here().map(String::from) })
            }
        }
    }

    fn helm(&self, source: &Value, chart: Chart) -> Result<Source, Stop> {
        let (options, variables) = (&source["helm"], self.variables(source));
        let mut helm = Helm::new(
            chart,
            options.str_at("releaseName").filter(|name| !name.is_empty()).unwrap_or(self.name()),
        );
        helm.namespace =
            options.text_at("namespace").or(self.manifest.text_at("spec.destination.namespace"));
        // A plugin builds the dependencies in its own way.
        helm.client = if source["plugin"].is_object() { Client::Helm } else { Client::Argo };
        helm.skip_crds = options.is_true_at("skipCrds");
        helm.skip_schema = options.is_true_at("skipSchemaValidation");
        helm.kube_version =
            options.text_at("kubeVersion").or_else(|| self.scene.kubernetes_version(self.cluster));
        helm.api_versions =
            options.strings_at("apiVersions").into_iter().map(String::from).collect();
        for file in options.strings_at("valueFiles") {
            let optional = options.is_true_at("ignoreMissingValueFiles");
            let file = variables.expand_path(file);
            let file = without_decryption(&file);
            let needs_plugin = file
                .split_once("://")
                .is_some_and(|(scheme, _)| !matches!(scheme, "http" | "https"));
            let lender = sources_of(self.manifest).iter().find(|lender| {
                lender.str_at("ref").is_some_and(|name| file.starts_with(&format!("${name}/")))
            });
            let is_elsewhere =
                lender.and_then(|lender| lender.str_at("repoURL")).is_some_and(is_open);
            if needs_plugin || is_elsewhere || is_open(file) {
                let shown =
                    implied::fill(file.split('?').next().unwrap_or(file), |_| Some("*".into()));
                helm.values.extend(
                    (needs_plugin || is_elsewhere || !optional)
                        .then(|| Values::Unseen(crate::secrets::hide(&shown))),
                );
                continue;
            }
            helm.values.push(Values::File { at: self.values_file(file, &helm.chart)?, optional });
        }
        helm.values = value_patterns::expand(self.scene, &helm.chart, helm.values);
        if let Some(object) = options.get("valuesObject").filter(|object| object.is_object()) {
            helm.values.push(Values::Inline(object.clone()));
        } else if let Some(text) = options.str_at("values") {
            let values = manifest::parse_value(text).map_err(|error| {
                Stop::declared(text, format!("`helm.values` does not parse at its {error}"))
            })?;
            helm.values.extend(values.is_object().then_some(Values::Inline(values)));
        }
        for parameter in options.items_at("parameters") {
            let (name, value) = (
                parameter.text_at("name").unwrap_or_default(),
                variables.expand(&parameter.text_at("value").unwrap_or_default()),
            );
            helm.parameters.push(if parameter.is_true_at("forceString") {
                Parameter::SetString(name, value)
            } else {
                Parameter::Set(name, value)
            });
        }
        for parameter in options.items_at("fileParameters") {
            let name = parameter.text_at("name").unwrap_or_default();
            let file = variables.expand_path(parameter.str_at("path").unwrap_or_default());
            helm.parameters.push(match is_open(&file) {
                true => Parameter::SetString(name, manifest::UNKNOWN.into()),
                false => Parameter::SetFile(name, self.values_file(&file, &helm.chart)?),
            });
        }
        Ok(Source::Helm(Box::new(helm)))
    }

    /// Argo CD knows a chart in a registry by itself. For a tag that is missing, the latest tells.
    fn holds_a_chart(&self, url: &str, source: &Value) -> bool {
        let remote = &self.scene.other_trees().remote;
        let fetch = |version: &str| remote.artifact(url, &Selector::new(version, Client::Argo));
        let found = match fetch(&source.text_at("targetRevision").unwrap_or_default()) {
            Err(Gap::Remote { why: Unreachable::NoVersion(_), .. }) => fetch("*"),
            found => found,
        };
        let folder = path::join("", source.str_at("path").unwrap_or_default());
        folder.is_some_and(|folder| folder.is_empty())
            && found.is_ok_and(|tree| is_packaged_chart(&tree))
    }

    fn variables<'a>(&'a self, source: &'a Value) -> Variables<'a> {
        let may_be_filled_in = self.is_applied_by_hand || source["plugin"].is_object();
        Variables { application: self.manifest, source, may_be_filled_in }
    }

    fn values_file(&self, entry: &str, chart: &Chart) -> Result<Location, Stop> {
        if entry.starts_with("http://") || entry.starts_with("https://") {
            return Ok(self.scene.home().locate_url(entry));
        }
        if entry.contains("://") {
            return Err(
                Gap::ArgoPlugin(entry.split("://").next().unwrap_or_default().into()).into()
            );
        }
        if let Some((name, file)) = entry.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            let lender = sources_of(self.manifest).iter().find(|source| source["ref"] == name);
            return self.locate(
                lender
                    .ok_or_else(|| Stop::declared(entry, format!("no source has `ref: {name}`")))?,
                file,
            );
        }
        match chart {
            Chart::Published { .. } => Ok(Location::InChart(entry.into())),
            Chart::Folder(at) => {
                let file = path::join(if entry.starts_with('/') { "" } else { at.path() }, entry);
                Ok(at.with_path(file.ok_or_else(|| {
                    Stop::declared(
                        entry,
                        format!("the values file `{entry}` is outside the repository"),
                    )
                })?))
            }
        }
    }
}

/// All of it lies in one folder, which has a Chart.yaml.
fn is_packaged_chart(archive: &Tree) -> bool {
    let files = archive.files("");
    files.first().and_then(|file| file.split_once('/')).is_some_and(|(folder, _)| {
        archive.is_file(&path::child(folder, "Chart.yaml"))
            && files.iter().all(|file| path::within(file, folder).is_some())
    })
}

/// Argo CD drops a tool's options when all are at their zero values, so they then choose nothing.
fn is_zero(tool: &str, options: &Value) -> bool {
    let is_empty = |value: &Value| {
        value.is_null()
            || *value == false
            || *value == ""
            || *value == json!([])
            || *value == json!({})
    };
    tool != "plugin" && options.entries_at("").iter().all(|(_, value)| is_empty(value))
}

fn kustomize_edits(options: &Value, variables: &Variables) -> Map<String, Value> {
    let mut edits = Map::new();
    for key in
        ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches", "components"]
    {
        edits.extend(
            options
                .get(key)
                .filter(|value| !value.is_null())
                .map(|value| (key.to_owned(), value.clone())),
        );
    }
    let annotations = edits.get_mut("commonAnnotations");
    if let Some(annotations) =
        annotations.filter(|_| options.is_true_at("commonAnnotationsEnvsubst"))
    {
        *annotations = variables.expand_values(annotations);
    }
    if options["commonLabels"].is_object() {
        let pairs = variables.expand_values(&options["commonLabels"]);
        let selectors = !options.is_true_at("labelWithoutSelector");
        edits.insert("labels".into(), json!([{"pairs": pairs, "includeSelectors": selectors, "includeTemplates": options.is_true_at("labelIncludeTemplates")}]));
    }
    let count =
        |replica: &Value| replica.text_at("count").and_then(|count| count.parse::<i64>().ok());
    let replicas = options
        .items_at("replicas")
        .iter()
        .map(|replica| json!({"name": replica["name"], "count": count(replica)}));
    let images =
        options.strings_at("images").into_iter().map(|own| image_entry(&variables.expand(own)));
    let lists = [("images", images.collect::<Vec<_>>()), ("replicas", replicas.collect())];
    edits.extend(
        lists
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(key, items)| (key.to_owned(), items.into())),
    );
    edits
}

/// `[old=]new[:tag][@digest]`, as `kustomize edit set image` takes it.
pub fn image_entry(text: &str) -> Value {
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) =
        new.split_once('@').map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = new
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or((new, None), |(new, tag)| (new, Some(tag)));
    let fields = [
        ("name", old.or(Some(new))),
        ("newName", old.map(|_| new)),
        ("newTag", tag),
        ("digest", digest),
    ];
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// With a hydrator, what is rendered is the dry source: the branch that is synced only holds the result.
pub fn sources_of(manifest: &Value) -> &[Value] {
    let spec = &manifest["spec"];
    match (spec["sourceHydrator"].get("drySource"), spec.items_at("sources")) {
        (Some(dry), _) => std::slice::from_ref(dry),
        (None, []) => spec.get("source").map_or(&[], std::slice::from_ref),
        (None, several) => several,
    }
}
