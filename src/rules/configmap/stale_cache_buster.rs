use std::sync::Arc;

use url::Url;

use crate::discover::{Application, Controller, sources_of};
use crate::manifest::{Value, ValueExt, parse_value};
use crate::model::Snapshot;
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};

pub const RULE: Rule =
    Rule::new("configmap/stale-cache-buster", include_str!("stale_cache_buster.md"), check);

/// Parameters that mean something to the server, and so are not there to defeat a cache.
const FUNCTIONAL: [&str; 8] =
    ["ref", "ref_type", "at", "raw", "inline", "token", "private_token", "access_token"];

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.after.synced_by(Controller::Argo).filter(|own| own.may_have_values())
    {
        let Some(old) = change.before.application(&application.key) else { continue };
        // Argo CD caches under the whole source, so any edit to it renders afresh.
        let (old, new) = (sources_of(old.manifest()), sources_of(application.manifest()));
        let has_files = |source: &&Value| !source.items_at("helm.valueFiles").is_empty();
        for source in new.iter().filter(has_files).filter(|source| old.contains(source)) {
            let addresses = source.strings_at("helm.valueFiles").into_iter();
            findings.extend(addresses.filter_map(|address| stale(change, application, address)));
        }
    }
    findings
}

fn stale(change: &Change, application: &Arc<Application>, address: &str) -> Option<Finding> {
    let url = Url::parse(address).ok()?;
    let (key, version) = url.query_pairs().find(|(key, _)| !FUNCTIONAL.contains(&&**key))?;
    let is_loaded = |file: &&String| {
        let Some(revision) =
            url.path().strip_suffix(file.as_str()).and_then(|rest| rest.strip_suffix('/'))
        else {
            return false;
        };
        // With the chart out of reach nothing was read, and only the address tells.
        let follows_branch =
            ["/main", "/master", "/HEAD"].iter().any(|branch| revision.ends_with(branch));
        application.reads(file) || (!application.is_seen_whole() && follows_branch)
    };
    let file = change.files.iter().filter(|file| change.diff.touches(file)).find(is_loaded)?;
    let text = change.texts.changed(file)?;
    if parse_value(text.before.as_ref()?).ok()? == parse_value(&text.after).ok()? {
        return None;
    }
    let query = if version.is_empty() { key.to_string() } else { format!("{key}={version}") };
    let written = written_at(change.after, application, address, file, &query);
    let place =
        written.as_ref().map_or(String::new(), |(path, line)| format!(" at `{path}:{line}`"));
    let message = format!(
        "`{}` will keep its old values: it loads this file by a URL that still ends in `{query}`, and \
         Argo CD serves its cached render while that stays the same. Raise the version{place}.",
        application.name
    );
    let finding = Finding::warning(Outcome::NoEffect, Place::line(file, 0), message)
        .about(&query)
        .concerning(application);
    let next = version.parse::<u64>().ok().and_then(|number| number.checked_add(1));
    Some(match written.zip(next) {
        Some(((path, line), next)) => {
            finding.fix([Edit::Text { path, line, old: query, new: format!("{key}={next}") }])
        }
        None => finding,
    })
}

/// The line that holds the address, or failing that its end, in the file that declares the application.
fn written_at(
    snapshot: &Snapshot,
    application: &Application,
    address: &str,
    file: &str,
    query: &str,
) -> Option<(String, usize)> {
    let path = application.declaration.as_ref()?.resource.origin.file.clone()?;
    let line_with = |wanted: &str| snapshot.line_in(&path, |line| line.contains(wanted));
    let line = line_with(address)
        .or_else(|| line_with(&format!("{}?{query}", crate::git::path::name(file))))?;
    Some((path, line))
}
