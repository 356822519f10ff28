//! What a program that fetches may see of presync's environment.

use std::ffi::OsString;
use std::process::{Command, Stdio};

/// The PATH, and what says which proxies and certificates to use.
pub fn network_variables() -> impl Iterator<Item = (OsString, OsString)> {
    const NAMES: [&str; 4] = ["PATH", "SSL_CERT_DIR", "SSL_CERT_FILE", "GIT_SSL_CAINFO"];
    let is_passed_on =
        |name: &str| NAMES.contains(&name) || name.to_lowercase().ends_with("_proxy");
    std::env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_passed_on))
}

/// git with no configuration but `settings`. They go in the environment, so that a login shows in
/// no process list.
pub fn fetching_git(settings: &[(&str, impl AsRef<str>)]) -> Command {
    let mut git = Command::new("git");
    git.stdin(Stdio::null()).env_clear();
    // git alone does not know the usual variable.
    git.envs(std::env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
    git.envs(network_variables()).envs([
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_ALLOW_PROTOCOL", "http:https"),
        ("GIT_CONFIG_COUNT", &settings.len().to_string()),
    ]);
    for (index, (key, value)) in settings.iter().enumerate() {
        git.env(format!("GIT_CONFIG_KEY_{index}"), key);
        git.env(format!("GIT_CONFIG_VALUE_{index}"), value.as_ref());
    }
    git
}
