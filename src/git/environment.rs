//! What a program that fetches may see of presync's environment.

use std::ffi::OsString;

/// The PATH, and what says which proxies and certificates to use.
pub fn network_variables() -> impl Iterator<Item = (OsString, OsString)> {
    const NAMES: [&str; 4] = ["PATH", "SSL_CERT_DIR", "SSL_CERT_FILE", "GIT_SSL_CAINFO"];
    let is_passed_on =
        |name: &str| NAMES.contains(&name) || name.to_lowercase().ends_with("_proxy");
    std::env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_passed_on))
}
