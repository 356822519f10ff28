use std::collections::HashSet;
use std::sync::Arc;

use crate::discover::{Application, Controller, DEFAULT_CLUSTER, OWN_SERVER};
use crate::manifest::{FieldPath, UNKNOWN, Value, ValueExt, holds_unknown};
use crate::model::workload::items;
use crate::model::{Gap, Placed, Sought};
use crate::patterns::glob_matches;
use crate::rules::{Change, Finding, Outcome, Rule, Severity};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("apply/outside-project", include_str!("outside_project.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let projects = change.after.of_kind("argoproj.io", "AppProject");
    if projects.is_empty() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for application in change
        .after
        .synced_by(Controller::Argo)
        .filter(|application| !application.argo.has_global_projects())
    {
        let Some(declaration) = change.after.declaration_of(application) else { continue };
        let Some(name) = application
            .manifest()
            .str_at("spec.project")
            .filter(|name| !name.is_empty() && !name.contains(UNKNOWN))
        else {
            continue;
        };
        // Several Argo CDs may each have a project of this name, and any of them may be the one.
        let own: Vec<_> = projects.iter().filter(|project| project.id.name == name).collect();
        let spec = FieldPath::of(if declaration.id.kind == "ApplicationSet" {
            "spec.template.spec"
        } else {
            "spec"
        });
        let subject = Subject {
            application,
            declaration,
            spec,
            name,
            projects: own.iter().map(|project| project.body().at("spec")).collect(),
        };
        if own.is_empty() {
            findings.extend(subject.missing_project(change, &projects));
        } else if own
            .iter()
            .map(|project| project.application)
            .chain([application])
            .any(|owner| change.scope.contains(&owner.key))
            && !subject.projects.iter().any(|spec| holds_unknown(spec))
        {
            findings.extend(subject.forbidden_ends());
            findings.extend(subject.forbidden_resources());
        }
    }
    findings
}

struct Subject<'a> {
    application: &'a Arc<Application>,
    declaration: Placed<'a>,
    /// Where the Application's spec is in `declaration`.
    spec: FieldPath,
    name: &'a str,
    projects: Vec<&'a Value>,
}

impl Subject<'_> {
    fn missing_project(&self, change: &Change, projects: &[Placed]) -> Option<Finding> {
        let was_there = change
            .before
            .of_kind("argoproj.io", "AppProject")
            .iter()
            .any(|project| project.id.name == self.name);
        if self.name == "default" || !was_there && !change.scope.contains(&self.application.key) {
            return None;
        }
        let meant = spelling::nearest(
            self.name,
            projects.iter().map(|project| project.id.name.as_str()).chain(["default"]),
        );
        // A project that was made by hand, or by something that was not rendered, serves other applications already.
        let uses_it = |other: &Arc<Application>| other.manifest().at("spec.project") == self.name;
        // A published chart makes a project only if its values name one.
        let may_supply_it = |other: &Application| {
            let lacks_only_charts = other.failure().is_none()
                && other.gaps().iter().all(|gap| matches!(gap, Gap::Chart { .. }));
            !lacks_only_charts
                || change.after.configuration_of(other).has_text(&|text| text.contains(self.name))
        };
        let is_beside = |other: &Application| {
            other.cluster == self.declaration.cluster() && other.key != self.application.key
        };
        let is_unseen = !was_there
            && (change.before.applications().iter().any(uses_it)
                || meant.is_none()
                    && change.after.not_seen_whole(is_beside).into_iter().any(may_supply_it));
        let remedy = meant.map_or_else(
            || "Add it, or name another.".to_owned(),
            |meant| format!("Did you mean `{meant}`?"),
        );
        let message = format!(
            "`{}` will not sync while its project is missing, and this repository has no AppProject `{}`. {remedy}",
            self.application.name, self.name
        );
        let severity = if is_unseen { Severity::Notice } else { Severity::Warning };
        Some(
            self.declaration
                .finding(severity, Outcome::SyncFails, self.spec.join("project"), message)
                .about(self.name),
        )
    }

    fn forbidden_ends(&self) -> Vec<Finding> {
        let (spec, mut findings) = (self.application.manifest().at("spec"), Vec::new());
        if self.has_scoped_secret() {
            return findings;
        }
        let mut sources = items(spec, &self.spec, "sources");
        sources.extend(sources.is_empty().then(|| (self.spec.key("source"), &spec["source"])));
        for (field, source) in sources {
            if let Some(url) = source.str_at("repoURL").filter(|url| {
                !url.contains(UNKNOWN)
                    && !self.projects.iter().any(|project| allows_source(project, url))
            }) {
                findings.push(self.finding(
                    self.declaration,
                    field.key("repoURL"),
                    &format!("the source `{}`", without_credentials(url)),
                    "sourceRepos",
                ));
            }
        }
        let namespace = spec.str_at("destination.namespace").unwrap_or_default();
        if !self.allows_namespace(namespace) {
            let what = format!(
                "the namespace `{namespace}` of the cluster `{}`",
                self.application.cluster
            );
            findings.push(self.finding(
                self.declaration,
                self.spec.join("destination.namespace"),
                &what,
                "destinations",
            ));
        }
        findings
    }

    fn forbidden_resources(&self) -> Vec<Finding> {
        let (snapshot, mut told, mut findings) =
            (self.declaration.snapshot, HashSet::new(), Vec::new());
        for placed in snapshot.resources_of(self.application) {
            let id = &placed.resource.id;
            let Some(cluster_wide) =
                snapshot.schemas.is_cluster_scoped(&self.application.cluster, &id.group, &id.kind)
            else {
                continue;
            };
            let (allow, deny) = if cluster_wide {
                ("clusterResourceWhitelist", "clusterResourceBlacklist")
            } else {
                ("namespaceResourceWhitelist", "namespaceResourceBlacklist")
            };
            let lists = |project: &Value, list: &str| {
                let covers = |entry: &Value, key: &str, text: &str| {
                    glob_matches(
                        entry.str_at(key).unwrap_or(if key == "name" { "*" } else { "" }),
                        text,
                    )
                };
                project.items_at(list).iter().any(|entry| {
                    covers(entry, "group", &id.group)
                        && covers(entry, "kind", &id.kind)
                        && covers(entry, "name", &id.name)
                })
            };
            let allows = |project: &&Value| {
                (lists(project, allow) || !cluster_wide && project[allow].is_null())
                    && !lists(project, deny)
            };
            let elsewhere =
                !cluster_wide && Some(placed.namespace()) != self.application.namespace.as_deref();
            let (field, what, list) = if !self.projects.iter().any(allows) {
                (
                    "kind",
                    format!("the kind {}", id.kind),
                    if self.projects.iter().any(|project| lists(project, deny)) {
                        deny
                    } else {
                        allow
                    },
                )
            } else if elsewhere
                && !self.allows_namespace(placed.namespace())
                && !self.has_scoped_secret()
            {
                (
                    "metadata.namespace",
                    format!("the namespace `{}`", placed.namespace()),
                    "destinations",
                )
            } else {
                continue;
            };
            if !placed.deliveries().is_empty() && told.insert(what.clone()) {
                findings.push(self.finding(placed, FieldPath::of(field), &what, list));
            }
        }
        findings
    }

    fn finding(&self, placed: Placed, field: FieldPath, what: &str, list: &str) -> Finding {
        let message = format!(
            "`{}` will fail to sync. Its AppProject `{}` does not allow {what}. Change `{list}` of the project, or use another project.",
            self.application.name, self.name
        );
        placed.error(Outcome::SyncFails, field, message).about(what)
    }

    fn allows_namespace(&self, namespace: &str) -> bool {
        let destination = self.application.manifest().at("spec.destination");
        let is_own = destination["server"] == OWN_SERVER || destination["name"] == DEFAULT_CLUSTER;
        let server = destination
            .str_at("server")
            .filter(|server| !server.is_empty())
            .or(is_own.then_some(OWN_SERVER));
        let name = destination.str_at("name").filter(|name| !name.is_empty());
        // Git gives a cluster's name or its address, and the other could be anything.
        let fits = |entry: &Value, key: &str, text: Option<&str>| {
            entry
                .str_at(key)
                .filter(|pattern| !pattern.is_empty())
                .is_some_and(|pattern| text.is_none_or(|text| matches_or_denies(pattern, text)))
        };
        let allows = |project: &&Value| {
            let entries = project
                .items_at("destinations")
                .iter()
                .filter(|entry| fits(entry, "server", server) || fits(entry, "name", name));
            let patterns: Vec<_> =
                entries.map(|entry| entry.str_at("namespace").unwrap_or_default()).collect();
            let denied = patterns
                .iter()
                .any(|pattern| pattern.starts_with('!') && !matches_or_denies(pattern, namespace));
            patterns.iter().any(|pattern| matches_or_denies(pattern, namespace)) && !denied
        };
        holds_unknown(destination)
            || namespace.contains(UNKNOWN)
            || self.projects.iter().any(allows)
    }

    /// A repository or cluster Secret that names the project adds itself to it.
    fn has_scoped_secret(&self) -> bool {
        let Placed { snapshot, .. } = self.declaration;
        let namespace = Some(self.declaration.namespace());
        let secrets = snapshot.search([Sought { namespace, ..Sought::kind("", "Secret") }]);
        let names_one = |secret: &Placed, map| secret.body()[map].get("project").is_some();
        secrets.into_iter().any(|secret| {
            secret.label("argocd.argoproj.io/secret-type").is_some()
                && (names_one(&secret, "data") || names_one(&secret, "stringData"))
        })
    }
}

fn matches_or_denies(pattern: &str, text: &str) -> bool {
    pattern
        .strip_prefix('!')
        .map_or_else(|| glob_matches(pattern, text), |denied| !glob_matches(denied, text))
}

fn allows_source(project: &Value, url: &str) -> bool {
    let normal = |url: &str| {
        let url = url.trim().to_lowercase();
        let url = url.trim_end_matches(".git");
        url.strip_prefix("ssh://").map_or_else(
            || if url.contains("://") { url.to_owned() } else { url.replacen(':', "/", 1) },
            str::to_owned,
        )
    };
    // Here `*` stops at a slash, and `**` does not.
    let matches = |pattern: &str| {
        let glob =
            crate::patterns::glob(&normal(pattern).replace("**", "*"), !pattern.contains("**"));
        pattern == "*" || glob.is_ok_and(|glob| glob.is_match(normal(url)))
    };
    let patterns = project.strings_at("sourceRepos");
    let denied = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches);
    !denied && patterns.iter().any(|pattern| pattern.starts_with('!') || matches(pattern))
}

fn without_credentials(url: &str) -> String {
    match url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)))
    {
        Some((scheme, host)) => format!("{scheme}://{host}"),
        None => url.to_owned(),
    }
}
