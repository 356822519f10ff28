//! Where a Flux HelmRelease gets its chart.

use super::{Placed, Snapshot};
use crate::discover::Application;
use crate::manifest::{Value, ValueExt};
use crate::render::HeldByLock;

impl Application {
    pub fn held_by_lock(&self) -> &[HeldByLock] {
        &self.render.held_by_lock
    }
}

impl Snapshot {
    /// The OCIRepository or HelmChart that a release's `chartRef` names.
    pub fn chart_source_of<'a>(&'a self, release: &'a Application) -> Option<Placed<'a>> {
        let declared = self.declaration_of(release)?;
        let reference = declared.body().at("spec.chartRef");
        let namespace = reference.str_at("namespace").unwrap_or(declared.namespace());
        let sources = self.in_cluster(
            declared.cluster(),
            "source.toolkit.fluxcd.io",
            reference.str_at("kind")?,
        );
        sources
            .into_iter()
            .find(|own| reference["name"] == own.id.name && own.namespace() == namespace)
    }

    /// The spec of a release's HelmChart, whether that is declared or made from the release.
    pub fn chart_spec_of<'a>(&'a self, release: &'a Application) -> &'a Value {
        match self.chart_source_of(release) {
            Some(source) => &source.body()["spec"],
            None => release.manifest().at("spec.chart.spec"),
        }
    }
}
