//! The Pod Security level that a namespace's labels enforce.

use super::standards::{self, Breach};
use super::{Pod, Space};
use crate::manifest::{Value, ValueExt, is_unknown};

pub const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
pub const ENFORCE_VERSION: &str = "pod-security.kubernetes.io/enforce-version";
/// A cluster of unknown version is taken to lie between these, and both must refuse.
const RELEASES: [u32; 2] = [34, 37];

pub struct Level {
    is_restricted: bool,
    minors: [u32; 2],
}

impl Level {
    /// `None` if it lets every pod in, or is not known.
    pub fn of(space: &Space) -> Option<Self> {
        let labels = space.labels();
        let name =
            labels[ENFORCE].as_str().filter(|name| matches!(*name, "baseline" | "restricted"))?;
        let pinned = labels.get(ENFORCE_VERSION).map_or(Some(u32::MAX), minor)?;
        let running = space.cluster.snapshot.schemas.minor_of(space.address.cluster);
        let minors = running.map_or(RELEASES, |minor| [minor; 2]).map(|own| own.min(pinned));
        Some(Self { is_restricted: name == "restricted", minors })
    }

    pub fn name(&self) -> &'static str {
        if self.is_restricted { "restricted" } else { "baseline" }
    }

    pub fn breaches(&self, pod: &Pod) -> Vec<Breach> {
        let [mut all, later] =
            self.minors.map(|minor| standards::breaches(&pod.object, self.is_restricted, minor));
        all.retain(|breach| later.contains(breach));
        all
    }
}

fn minor(version: &Value) -> Option<u32> {
    let text = version.as_str()?;
    let Some(digits) = text.strip_prefix("v1.") else {
        return (text == "latest").then_some(u32::MAX);
    };
    digits.parse().ok().filter(|minor: &u32| minor.to_string() == digits)
}

/// The labels for which the server refuses a Namespace, each with what it takes there.
pub fn invalid_labels(labels: &Value) -> Vec<(&str, &'static str)> {
    let known = labels.entries_at("").into_iter();
    let known = known.filter(|(_, value)| value.is_string() && !is_unknown(value));
    let invalid = known.filter_map(|(key, value)| {
        let name = key.strip_prefix("pod-security.kubernetes.io/")?;
        let mode = name.strip_suffix("-version").unwrap_or(name);
        let (is_valid, expected) = match mode == name {
            true => (
                matches!(value.as_str()?, "privileged" | "baseline" | "restricted"),
                "`privileged`, `baseline` or `restricted`",
            ),
            false => (minor(value).is_some(), "`latest`, or a version such as `v1.34`"),
        };
        (matches!(mode, "enforce" | "warn" | "audit") && !is_valid).then_some((key, expected))
    });
    invalid.collect()
}
