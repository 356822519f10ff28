//! When Argo CD applies a resource, and whether it then waits for it.

use std::fmt;

use crate::discover::ArgoSettings;
use crate::manifest::{Resource, ValueExt};

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const HOOK: &str = "argocd.argoproj.io/hook";
pub const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
const PHASES: [&str; 3] = ["PreSync", "Sync", "PostSync"];

/// Steps run in this order, each after the one before is healthy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SyncStep {
    phase: usize,
    pub wave: i64,
}

impl SyncStep {
    /// `None` for a hook that a successful sync does not run.
    pub fn of(resource: &Resource) -> Option<Self> {
        let number = |key: &str| resource.annotation(key)?.parse().ok();
        let wave = number(WAVE).or_else(|| number("helm.sh/hook-weight")).unwrap_or(0);
        let hooks =
            resource.annotation(HOOK).or(resource.annotation("helm.sh/hook")).unwrap_or("Sync");
        let phases = hooks.split(',').filter_map(|hook| match hook.trim() {
            "pre-install" | "pre-upgrade" => Some(0),
            "crd-install" => Some(1),
            "post-install" | "post-upgrade" => Some(2),
            hook => PHASES.iter().position(|phase| *phase == hook),
        });
        Some(Self { phase: phases.min()?, wave })
    }

    pub fn shares_phase_with(self, other: Self) -> bool {
        self.phase == other.phase
    }
}

impl fmt::Display for SyncStep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, wave {}", PHASES[self.phase], self.wave)
    }
}

/// Whether Argo CD's own health check for the resource is in force, and has anything to wait for.
pub fn holds_its_step(resource: &Resource, argo: &ArgoSettings) -> bool {
    let is_replaced = argo.has_health_script(&resource.id.group, &resource.id.kind);
    let spec = &resource.body()["spec"];
    let is_idle = spec["replicas"] == 0
        || spec.is_true_at("paused")
        || spec.is_true_at("suspend")
        || spec.at("updateStrategy.type") == "OnDelete";
    !is_replaced && !is_idle && !matches!(resource.id.kind.as_str(), "CronJob" | "ScaledJob")
}
