//! The command line of a build.

use crate::render::Tool;

/// The workspace is the boundary, so files outside a kustomization's folder may always be read.
/// Whether the controller allows that is for a rule to say.
pub fn arguments(root: &str, with_charts: bool) -> Vec<String> {
    let mut args =
        ["build", root, "--load-restrictor=LoadRestrictionsNone"].map(String::from).to_vec();
    if with_charts {
        args.extend([
            "--enable-helm".into(),
            format!("--helm-command={}", Tool::Helm.path().unwrap_or("helm".as_ref()).display()),
        ]);
    }
    args
}
