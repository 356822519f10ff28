//! The Flux that a cluster runs, as far as git installs it, and what it makes of a release.

use std::collections::BTreeSet;

use super::snapshot::{Flux, Snapshot};
use super::sought::Sought;
use crate::discover::{Application, Controller, unqualified};
use crate::locks::once;
use crate::manifest::{UNKNOWN, ValueExt};
use crate::render::{Fate, Source, Substitution};

/// What `2.x` is taken for: the release that the predictions were recorded with.
const LATEST: u32 = 10;

impl Snapshot {
    /// The one that reconciles the application.
    pub fn flux_of(&self, application: &Application) -> Flux {
        self.flux_in(
            application.declaration.as_ref().map_or(&application.cluster, |own| &own.cluster),
        )
    }

    pub fn flux_in(&self, cluster: &str) -> Flux {
        once(&self.flux, unqualified(cluster), || self.read_flux(unqualified(cluster)))
    }

    fn read_flux(&self, cluster: &str) -> Flux {
        let parts: BTreeSet<_> = (self.applications().iter().map(|own| own.cluster.as_str()))
            .filter(|own| unqualified(own) == cluster)
            .collect();
        let deployed = |sought: &[Sought]| {
            let all = self.search(
                sought.iter().flat_map(|own| parts.iter().map(|part| own.in_cluster(part))),
            );
            all.into_iter().filter(|own| !own.application.is_stray())
        };
        let of_kind = |group, kind| deployed(&[Sought::kind(group, kind)]);
        let controllers = ["kustomize-controller", "helm-controller"]
            .map(|name| Sought::kind("apps", "Deployment").named(name));
        let controllers: Vec<_> = deployed(&controllers).collect();
        let instances: Vec<_> = of_kind("fluxcd.controlplane.io", "FluxInstance").collect();

        // kustomize-controller 1.9 is that of Flux 2.9.
        let by_image = controllers.iter().find_map(|own| {
            let container = own.body().items_at("spec.template.spec.containers").first()?;
            minor(container.str_at("image")?.split_once("kustomize-controller:")?.1, "1.")
        });
        let by_instance = || {
            let version = instances.first()?.body().text_at("spec.distribution.version")?;
            if version == "2.x" { Some(LATEST) } else { minor(&version, "2.") }
        };
        let by_label = || {
            let own = of_kind("", "Namespace")
                .find(|own| own.label("app.kubernetes.io/part-of") == Some("flux"))?;
            minor(own.label("app.kubernetes.io/version")?, "2.")
        };
        let minor = by_image.or_else(by_instance).or_else(by_label);
        let gate = |name: &str| {
            [true, false].into_iter().find(|state| {
                let (flag, mut all) =
                    (format!("{name}={state}"), controllers.iter().chain(&instances));
                all.any(|own| own.body().has_text(&|text| text.contains(&flag)))
            })
        };
        Flux {
            minor,
            is_strict: gate("StrictPostBuildSubstitutions").or(minor.map(|minor| minor >= 9)),
            installs_server_side: minor >= Some(8) && gate("UseHelm3Defaults") != Some(true),
        }
    }

    /// Whether the substitution stops the application's build.
    pub fn is_fatal(&self, application: &Application, substitution: &Substitution) -> bool {
        match substitution.fate {
            Fate::Unparsed | Fate::BreaksYaml => true,
            Fate::Undefined => self.flux_of(application).is_strict == Some(true),
            Fate::Unseen | Fate::Overridable => false,
        }
    }
}

fn minor(version: &str, major: &str) -> Option<u32> {
    version.trim_start_matches(['v', '~']).strip_prefix(major)?.split('.').next()?.parse().ok()
}

impl Flux {
    /// The minor version that stopped serving one of Flux's own APIs, if this is it or later.
    pub fn removed(&self, api_version: &str) -> Option<(u32, String)> {
        let (group, version) = api_version.split_once('/')?;
        let (since, successor) = match (group.strip_suffix(".toolkit.fluxcd.io")?, version) {
            ("source" | "kustomize", "v1beta1") => (7, "v1"),
            ("source" | "kustomize", "v1beta2") => (8, "v1"),
            ("helm", "v2beta1") => (7, "v2"),
            ("helm", "v2beta2") => (8, "v2"),
            _ => return None,
        };
        (self.minor? >= since).then(|| (since, format!("{group}/{successor}")))
    }
}

impl Application {
    /// What of a HelmRelease differs from `old` so that Flux uninstalls it, and then installs it anew.
    pub fn reinstalled_for(&self, old: &Self) -> Option<&'static str> {
        if self.controller != Controller::FluxHelmRelease || self.policy().suspended {
            return None;
        }
        let stays = self.manifest().at("spec.upgrade.chartNameChangeStrategy") == "InPlaceUpdate";
        let differs = |((what, was), (_, is)): ((_, Option<&str>), (_, Option<&str>))| {
            let (was, is) = was.zip(is)?;
            (was != is && !was.contains(UNKNOWN) && !is.contains(UNKNOWN)).then_some(what)
        };
        let all = old.release_target().into_iter().zip(self.release_target());
        all.take(if stays { 3 } else { 4 }).find_map(differs)
    }

    fn release_target(&self) -> [(&'static str, Option<&str>); 4] {
        let manifest = self.manifest();
        let storage =
            manifest.str_at("spec.storageNamespace").or(manifest.str_at("metadata.namespace"));
        let name = self.recipe.sources.iter().find_map(|source| match source {
            Source::Helm(helm) => Some(helm.release.as_str()),
            _ => None,
        });
        [
            ("storage namespace", storage),
            ("target namespace", self.namespace.as_deref()),
            ("release name", name),
            ("chart name", self.render.chart_name.as_deref()),
        ]
    }

    /// Whether Flux answers a failed upgrade with an uninstall.
    pub fn uninstalls_on_failure(&self) -> bool {
        let upgrade = self.manifest().at("spec.upgrade");
        let remedy = &upgrade["remediation"];
        remedy["strategy"] == "uninstall"
            && upgrade.at("strategy.name") != "RetryOnFailure"
            && (remedy["retries"].as_i64().unwrap_or(0) != 0
                || remedy["remediateLastFailure"] == true)
    }
}
