//! Labels and annotations that change with every chart version or every edit of a ConfigMap.

use crate::manifest::{FieldPath, Step};

pub fn is_churn(field: &FieldPath) -> bool {
    let [.., Step::Key(metadata), Step::Key(map), Step::Key(key)] = field.0.as_slice() else {
        return false;
    };
    let is_version = map == "labels"
        && matches!(key.as_str(), "helm.sh/chart" | "chart" | "app.kubernetes.io/version");
    metadata == "metadata" && (is_version || map == "annotations" && key.contains("checksum"))
}
