//! Charts from a Helm repository, and Helm's version ranges.

use std::collections::HashMap;

use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use super::{DOWNLOADS, Remote, parse, policy, unpack, verify};
use crate::git::Tree;
use crate::render::{Gap, Stop, Unreachable};

#[derive(Serialize, Deserialize)]
struct Index {
    #[serde(default)]
    entries: HashMap<String, Vec<Release>>,
}

#[derive(Serialize, Deserialize)]
struct Release {
    version: String,
    #[serde(default)]
    urls: Vec<String>,
    digest: Option<String>,
}

impl Remote {
    pub(super) fn chart_from_index(
        &self,
        repository: &str,
        name: &str,
        wanted: &str,
    ) -> Result<Tree, Stop> {
        let index_url = parse(&format!("{}/index.yaml", repository.trim_end_matches('/')))?;
        let read_index = |fixed: bool, label: &str| {
            // Kept as the few fields that matter, since an index can run to tens of megabytes.
            let content =
                self.cached(&index_url, &format!("{index_url} {label}"), fixed, || {
                    let index: Index = serde_yaml::from_slice(&self.download(&index_url)?)
                        .map_err(|_| policy::unreachable(&index_url, &"it is not a chart index"))?;
                    Ok(serde_json::to_vec(&index).unwrap_or_default())
                })?;
            Ok::<_, Stop>(
                serde_json::from_slice::<Index>(&content)
                    .ok()
                    .and_then(|mut index| index.entries.remove(name))
                    .unwrap_or_default(),
            )
        };
        let choose = |releases: Vec<Release>| {
            let version =
                best_version(releases.iter().map(|release| release.version.as_str()), wanted)?
                    .to_owned();
            releases.into_iter().find(|release| release.version == version)
        };
        let mut release = choose(read_index(exact(wanted).is_some(), "")?);
        if release.is_none() {
            // The version may have been published since the index was cached.
            if self.is_online() {
                let _ = std::fs::remove_file(
                    self.cache
                        .path(DOWNLOADS, &self.cache_key(&index_url, &format!("{index_url} "))),
                );
            }
            release = choose(read_index(false, &format!("{name} {wanted}"))?);
        }
        let Some(release) = release else {
            let cause = format!(
                "`{}` has no chart `{name}` in a version that matches `{wanted}`",
                policy::display(&index_url)
            );
            return Err(if exact(wanted).is_some() {
                Stop::declared(wanted, cause)
            } else {
                Gap::Remote {
                    address: policy::display(&index_url),
                    why: Unreachable::NoVersion(wanted.into()),
                }
                .into()
            });
        };
        let url =
            release.urls.first().and_then(|url| index_url.join(url).ok()).ok_or_else(|| {
                policy::unreachable(&index_url, &"it gives no address for the chart")
            })?;
        if url.scheme() == "oci" {
            let (address, tag) = url
                .as_str()
                .rsplit_once(':')
                .filter(|(_, tag)| !tag.contains('/'))
                .unwrap_or((url.as_str(), &release.version));
            return Ok(self.artifact(address, tag)?);
        }
        let digest = release.digest.as_deref().filter(|digest| !digest.is_empty());
        let archive = self.cached(&url, &format!("{url} {digest:?}"), true, || {
            verify(&url, self.download(&url)?, digest)
        })?;
        Ok(unpack(&archive)?)
    }
}

pub fn exact(version: &str) -> Option<Version> {
    Version::parse(version.trim_start_matches('v')).ok()
}

/// The version that is written just so, or else the highest in the range.
pub fn best_version<'a>(
    versions: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<&'a str> {
    let ranges: Vec<_> = wanted.split("||").filter_map(range).collect();
    let in_range = versions
        .clone()
        .filter_map(|text| Some((exact(text)?, text)))
        .filter(|(version, _)| ranges.iter().any(|range| range.matches(version)));
    versions
        .clone()
        .find(|version| *version == wanted)
        .or_else(|| in_range.max().map(|(_, text)| text))
}

/// Helm separates conditions by spaces too, and reads a bare version as "exactly", not "compatible".
fn range(text: &str) -> Option<VersionReq> {
    let text = text
        .split_once(" - ")
        .map_or_else(|| text.to_owned(), |(low, high)| format!(">={low} <={high}"));
    let (mut conditions, mut operator) = (Vec::new(), "");
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        let version = word.trim_start_matches(['<', '>', '=', '~', '^']);
        let own = word.strip_suffix(version).filter(|own| !own.is_empty()).unwrap_or(operator);
        operator = if version.is_empty() { own } else { "" };
        if !matches!(version, "" | "*" | "x") {
            conditions.push(format!(
                "{}{}",
                if own.is_empty() { "=" } else { own },
                version.trim_start_matches('v')
            ));
        }
    }
    if conditions.is_empty() {
        Some(VersionReq::STAR)
    } else {
        VersionReq::parse(&conditions.join(",")).ok()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ranges_mean_what_they_mean_to_helm() {
        let versions = ["1.2.0", "v1.2.7", "1.3.0", "2.0.0", "2.1.0-rc.1"];
        for (wanted, best) in [
            ("1.2.0", "1.2.0"),
            ("1.2.7", "v1.2.7"),
            ("1.2.x", "v1.2.7"),
            (">= 1.0 <2", "1.3.0"),
            ("*", "2.0.0"),
            ("", "2.0.0"),
            ("~1.2 || 3.x", "v1.2.7"),
        ] {
            assert_eq!(super::best_version(versions.into_iter(), wanted), Some(best), "{wanted}");
        }
    }
}
