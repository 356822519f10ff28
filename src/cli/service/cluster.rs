//! Reads from a live cluster what a review needs to know of it. It writes nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, WatchParams};
use kube::config::KubeConfigOptions;
use serde_json::{Value, json};

use crate::manifest::ValueExt;
use crate::store::{Argo, Bundle};

/// A CRD can be a megabyte.
const PAGE: u32 = 50;
/// An operator installs its CRDs one after another.
const SETTLING: Duration = Duration::from_secs(2);

pub struct Cluster {
    client: kube::Client,
    argo_namespace: String,
}

impl Cluster {
    /// Without a context: the kubeconfig's current one, or the pod's own cluster.
    pub async fn connect(context: Option<String>, argo_namespace: String) -> Result<Self> {
        let config = match context {
            None => {
                kube::Config::infer().await.context("found no kubeconfig, and this is not a pod")?
            }
            context => {
                kube::Config::from_kubeconfig(&KubeConfigOptions { context, ..Default::default() })
                    .await?
            }
        };
        Ok(Self { client: config.try_into()?, argo_namespace })
    }

    /// Also returns the resource version from which to watch.
    pub async fn read(&self) -> Result<(Bundle, String)> {
        let mut bundle = Bundle::default();
        let version = self.client.apiserver_version().await.context("cannot reach the cluster")?;
        // Some providers write the minor version as `34+`.
        bundle.kubernetes_version =
            Some(format!("{}.{}", version.major, version.minor.trim_end_matches('+')));
        let add = |crd: DynamicObject| {
            let (metadata, spec) = (json!({ "name": crd.metadata.name }), &crd.data["spec"]);
            bundle.add(&json!({ "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec }));
        };
        let seen = each(&self.crds(), add).await.context("cannot list the cluster's CRDs")?;
        bundle.argo = self.argo().await.context("cannot read Argo CD's settings")?;
        Ok((bundle, seen))
    }

    /// Returns when a CRD changes, or after some minutes in any case.
    pub async fn wait_for_change(&self, seen: &str) -> Result<()> {
        let parameters = WatchParams::default().disable_bookmarks();
        let events = self
            .crds()
            .watch_metadata(&parameters, seen)
            .await
            .context("cannot watch the cluster's CRDs")?;
        std::pin::pin!(events).next().await;
        tokio::time::sleep(SETTLING).await;
        Ok(())
    }

    fn crds(&self) -> Api<DynamicObject> {
        let kind = GroupVersionKind::gvk("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
        Api::all_with(self.client.clone(), &ApiResource::from_gvk(&kind))
    }

    /// `None` where there is no Argo CD, or no right to read it.
    async fn argo(&self) -> kube::Result<Option<Argo>> {
        let kind =
            ApiResource::from_gvk(&GroupVersionKind::gvk("argoproj.io", "v1alpha1", "Application"));
        let api = Api::namespaced_with(self.client.clone(), &self.argo_namespace, &kind);
        let mut applications = Vec::new();
        if if_visible(
            each(&api, |application| applications.extend(essentials(&application))).await,
        )?
        .is_none()
        {
            return Ok(None);
        }
        let config = self.settings("argocd-cm", &["resource.", "kustomize.buildOptions"]).await?;
        let params = self.settings("argocd-cmd-params-cm", &["controller.diff."]).await?;
        Ok(Some(Argo { config, params, applications }))
    }

    /// Only the keys asked for: others hold the settings of single sign-on.
    async fn settings(
        &self,
        name: &str,
        prefixes: &[&str],
    ) -> kube::Result<BTreeMap<String, String>> {
        let maps: Api<ConfigMap> = Api::namespaced(self.client.clone(), &self.argo_namespace);
        let mut data =
            if_visible(maps.get(name).await)?.and_then(|map| map.data).unwrap_or_default();
        data.retain(|key, _| prefixes.iter().any(|prefix| key.starts_with(prefix)));
        Ok(data)
    }
}

async fn each(
    api: &Api<DynamicObject>,
    mut take: impl FnMut(DynamicObject),
) -> kube::Result<String> {
    let mut parameters = ListParams::default().limit(PAGE);
    loop {
        let page = api.list(&parameters).await?;
        page.items.into_iter().for_each(&mut take);
        match page.metadata.continue_.filter(|token| !token.is_empty()) {
            Some(token) => parameters = parameters.continue_token(&token),
            None => return Ok(page.metadata.resource_version.unwrap_or_default()),
        }
    }
}

fn if_visible<T>(result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => Ok(None),
        other => other.map(Some),
    }
}

/// What an Application deploys and how. `None` if it has values of its own: they may be secret,
/// and without them it would be rendered wrongly.
fn essentials(application: &DynamicObject) -> Option<Value> {
    const OWN_VALUES: [&str; 6] = [
        "helm.values",
        "helm.valuesObject",
        "helm.parameters",
        "kustomize.patches",
        "plugin.env",
        "plugin.parameters",
    ];
    let spec = &application.data["spec"];
    let mut sources = spec.items_at("sources").iter().chain(spec.get("source"));
    if sources.any(|source| OWN_VALUES.iter().any(|field| !source.at(field).is_null())) {
        return None;
    }
    let pick = |object: &Value, keys: &[&str]| -> Value {
        keys.iter().filter_map(|key| Some((key.to_string(), object.get(key)?.clone()))).collect()
    };
    let spec = pick(
        spec,
        &["project", "source", "sources", "destination", "syncPolicy", "ignoreDifferences"],
    );
    let about = &application.metadata;
    let annotations = pick(&json!(about.annotations), &["argocd.argoproj.io/compare-options"]);
    let metadata =
        json!({ "name": about.name, "namespace": about.namespace, "annotations": annotations });
    Some(
        json!({ "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec }),
    )
}
