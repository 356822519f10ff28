//! The CRDs that applications put into their clusters.

use std::sync::Arc;

use super::{Crd, Source};
use crate::discover::{Application, CrdPolicy, Deployment, is_crd};
use crate::manifest::Resource;

pub fn deployed_crds(deployment: &Deployment) -> Vec<Crd> {
    let of = |application: &Arc<Application>| -> Vec<_> {
        let crds = application.render.resources.iter().filter(|resource| is_crd(resource));
        crds.map(|crd| in_cluster(deployment, application, crd)).collect()
    };
    deployment.applications.iter().flat_map(of).collect()
}

fn in_cluster(deployment: &Deployment, application: &Application, crd: &Arc<Resource>) -> Crd {
    let name = application.name.clone();
    let (resource, source) = match deployment.earlier_crds.of(application, crd) {
        None => (crd, Source::Rendered(name)),
        Some(old) if application.crd_policy(crd) == Some(CrdPolicy::Skip) => {
            (old, Source::Kept(name))
        }
        Some(_) => (crd, Source::Offered(name)),
    };
    Crd { resource: resource.clone(), source, cluster: Some(application.cluster.clone()) }
}
