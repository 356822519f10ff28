//! The CRDs that applications put into their clusters.

use std::sync::Arc;

use super::{Crd, Shelf, Source};
use crate::discover::{Application, CrdPolicy, Deployment, is_crd, unqualified};
use crate::manifest::Resource;
use crate::render::group_defined_by;

pub fn deployed_crds(deployment: &Deployment) -> Vec<Crd> {
    let of = |own| crds_of(own).map(move |crd| in_cluster(deployment, own, crd));
    deployment.applications.iter().map(Arc::as_ref).flat_map(of).collect()
}

/// Those of each application's own cluster, and those that it lends to a wider one.
pub fn deployed_shelves(deployment: &Deployment) -> (Vec<Shelf>, Vec<Shelf>) {
    let (mut own, mut wider) = (Vec::new(), Vec::new());
    for application in &deployment.applications {
        let draft = application.render.outline().filter(|_| !application.render.is_finished());
        let Some(groups) = draft.and_then(|outline| outline.defines.listed()) else {
            for crd in crds_of(application).map(|crd| in_cluster(deployment, application, crd)) {
                wider.extend(lent(&crd).map(Shelf::of));
                own.push(Shelf::of(crd));
            }
            continue;
        };
        let (name, cluster) = (&application.name, &application.cluster);
        for group in groups {
            let load = of_draft(application.clone(), group.to_string());
            own.push(Shelf::later(
                group,
                Some(cluster.clone()),
                &Source::Rendered(name.clone()),
                load.clone(),
            ));
            wider.extend(wider_than(cluster).map(|cluster| {
                let load = move || load().iter().filter_map(lent).collect();
                Shelf::later(group, Some(cluster), &Source::File(name.clone()), load)
            }));
        }
    }
    (own, wider)
}

/// A draft is the same before and after a change, so it has no earlier CRDs.
fn of_draft(application: Arc<Application>, group: String) -> impl Fn() -> Vec<Crd> + Clone {
    move || {
        let crds = crds_of(&application).filter(|crd| group_defined_by(&crd.id.name) == group);
        crds.map(|crd| in_cluster(&Deployment::default(), &application, crd)).collect()
    }
}

fn crds_of(application: &Application) -> impl Iterator<Item = &Arc<Resource>> {
    application.render.resources.iter().filter(|resource| is_crd(resource))
}

/// Clusters that were told apart may still be one, and then share their CRDs.
fn wider_than(cluster: &str) -> Option<String> {
    Some(unqualified(cluster)).filter(|wider| *wider != cluster).map(String::from)
}

fn lent(crd: &Crd) -> Option<Crd> {
    let Source::Rendered(by) = &crd.source else { return None };
    let cluster = wider_than(crd.cluster.as_deref()?)?;
    let source = Source::File(crd.resource.origin.file.clone().unwrap_or(by.clone()));
    Some(Crd { source, cluster: Some(cluster), ..crd.clone() })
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
