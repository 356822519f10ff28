//! Stored schemas in the form that a review takes them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::{Bundle, OPERATOR, SchemaSet, SetId, Store};
use crate::discover::{ArgoSettings, DEFAULT_CLUSTER};
use crate::locks::lock;
use crate::manifest::{Origin, Resource, Value};
use crate::review::Stored;
use crate::schema::{Crd, Source};

/// About as many as ten large clusters have.
const MOST_CACHED_CRDS: usize = 3000;

/// Parsed sets, by the digest of their content.
#[derive(Default)]
pub struct SchemaCache(Mutex<HashMap<String, Arc<Parsed>>>);

struct Parsed {
    crds: Vec<Arc<Resource>>,
    version: Option<String>,
    argo: Option<(ArgoSettings, Vec<Arc<Resource>>)>,
}

impl SchemaCache {
    /// All that an installation may use. Its own come before the operator's, a live cluster's
    /// before imports, those before a repository's, and newer before older. `may_use` gets a set's repository.
    pub async fn stored(
        &self,
        store: &Store,
        installation: i64,
        may_use: impl Fn(i64) -> bool,
    ) -> Result<Stored> {
        let mut sets = store.schema_sets(Some(installation)).await?;
        sets.retain(|set| may_use(set.repository));
        sets.sort_by_key(|set| {
            (
                set.id.installation == OPERATOR,
                set.id.source != SetId::LIVE,
                set.repository != 0,
                -set.stored_at,
            )
        });
        let mut stored = Stored::default();
        for set in &sets {
            let parsed = self.parsed(store, set).await?;
            let cluster = Some(set.id.cluster.clone()).filter(|name| !name.is_empty());
            let source = Source::Supplied(origin(set));
            stored.crds.extend(parsed.crds.iter().map(|crd| Crd {
                resource: crd.clone(),
                source: source.clone(),
                cluster: cluster.clone(),
            }));
            if let Some(version) = &parsed.version {
                stored
                    .live
                    .versions
                    .entry(cluster.unwrap_or(DEFAULT_CLUSTER.into()))
                    .or_insert(version.clone());
            }
            // A review models one Argo CD.
            if let Some((settings, applications)) =
                parsed.argo.as_ref().filter(|_| stored.live.applications.is_empty())
            {
                (stored.live.argo, stored.live.applications) =
                    (settings.clone(), applications.clone());
            }
        }
        Ok(stored)
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    async fn parsed(&self, store: &Store, set: &SchemaSet) -> Result<Arc<Parsed>> {
        if let Some(parsed) = lock(&self.0).get(&set.digest) {
            return Ok(parsed.clone());
        }
        let bundle = store.schema_content(set).await?;
        let parsed = Arc::new(tokio::task::spawn_blocking(|| parse(bundle)).await?);
        let mut sets = lock(&self.0);
        if sets.values().map(|cached| cached.crds.len() + 1).sum::<usize>() > MOST_CACHED_CRDS {
            sets.clear();
        }
        sets.insert(set.digest.clone(), parsed.clone());
        Ok(parsed)
    }
}

fn parse(mut bundle: Bundle) -> Parsed {
    let resource = |object: Value| Resource::new(object, Origin::default()).map(Arc::new);
    let crds = bundle.take_crds().filter_map(resource).collect();
    let argo = bundle.argo.map(|argo| {
        (
            ArgoSettings { config: argo.config, params: argo.params },
            argo.applications.into_iter().filter_map(resource).collect(),
        )
    });
    Parsed { crds, version: bundle.kubernetes_version, argo }
}

/// How a finding names the set. The folders of an imported file are nobody else's business.
fn origin(set: &SchemaSet) -> String {
    let SetId { cluster, source, .. } = &set.id;
    match source.as_str() {
        SetId::LIVE if cluster.is_empty() => "the live cluster".into(),
        SetId::LIVE => format!("the live cluster `{cluster}`"),
        _ if set.repository != 0 => {
            format!("the default branch of {}", source.replacen(' ', " `", 1) + "`")
        }
        _ => format!("the imported `{}`", crate::git::path::name(source.trim_end_matches('/'))),
    }
}
