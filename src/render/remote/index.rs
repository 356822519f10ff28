//! Charts from a Helm repository.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Remote, policy, unpack, verify};
use crate::git::Tree;
use crate::render::{Client, Gap, Selector};

/// Helm passes over an entry that lacks something, so that it spoils no other.
#[derive(Serialize, Deserialize)]
struct Index {
    entries: HashMap<String, Option<Vec<Option<Release>>>>,
}

#[derive(Serialize, Deserialize)]
struct Release {
    version: Option<String>,
    urls: Option<Vec<String>>,
    digest: Option<String>,
}

impl Remote {
    pub(super) fn chart_from_index(
        &self,
        repository: &str,
        name: &str,
        wanted: &Selector,
    ) -> Result<Tree, Gap> {
        let index_url = self.url_of(&format!("{}/index.yaml", repository.trim_end_matches('/')))?;
        let fetch = || self.fetch_index(&index_url);
        let release = self
            .find_in_list(&index_url, name, wanted, fetch, |index| choose(index, name, wanted))?
            .ok_or_else(|| policy::lacks(&index_url, wanted))?;
        let url = (release.urls.iter().flatten().next())
            .and_then(|url| index_url.join(url).ok())
            .ok_or_else(|| {
            policy::unreachable(&index_url, &"it gives no address for the chart")
        })?;
        if url.scheme() == "oci" {
            let (address, tag) = url
                .as_str()
                .rsplit_once(':')
                .filter(|(_, tag)| !tag.contains('/'))
                .unwrap_or((url.as_str(), release.version.as_deref().unwrap_or_default()));
            return self.artifact(address, &Selector::new(tag, Client::Helm));
        }
        let url = self.policy.mirrored(url);
        let digest = release.digest.as_deref().filter(|digest| !digest.is_empty());
        let archive = self.cached(&url, &format!("{url} {digest:?}"), true, || {
            verify(&url, self.download(&url)?, digest)
        })?;
        unpack(&archive)
    }

    /// As the few fields that matter, since an index can run to tens of megabytes.
    fn fetch_index(&self, url: &Url) -> Result<Vec<u8>, Gap> {
        let index: Index = serde_yaml::from_slice(&self.download(url)?)
            .map_err(|_| policy::unreachable(url, &"it is not a chart index"))?;
        Ok(serde_json::to_vec(&index).unwrap_or_default())
    }
}

fn choose(index: &[u8], name: &str, wanted: &Selector) -> Option<Release> {
    let listed = serde_json::from_slice::<Index>(index).ok()?.entries.remove(name)??;
    let releases: Vec<_> = listed.into_iter().flatten().collect();
    let versions: Vec<_> = releases.iter().filter_map(|own| own.version.as_deref()).collect();
    let version = wanted.choose(&versions)?.to_owned();
    releases.into_iter().find(|release| release.version.as_ref() == Some(&version))
}
