//! Takes back an assumed cluster where the tree speaks against it.

use std::collections::HashSet;

use crate::discover::{Application, AssumedCluster, Inference, Scene};
use crate::render::{Fault, Gap};

/// A list is often shared by Argo CDs that each have only some of its clusters, so a missing folder
/// usually means that the cluster is not there. It is a fault if the folder was there before, if
/// the set would deploy nothing at all, or if the cluster has folders of its own for other sets and
/// no other Argo CD serves it with this one.
pub fn drop_refuted(scene: &Scene, applications: &mut Vec<Application>) {
    let lacks_target = |application: &Application| {
        let render = application.render.known();
        let has_no_path = || render.gaps.iter().any(|gap| matches!(gap, Gap::Placeholder { .. }));
        assumed(application).is_some_and(|cluster| {
            render.failure.as_ref().is_some_and(|failure| failure.fault == Fault::NoTarget)
                || !cluster.is_listed && has_no_path()
        })
    };
    if !applications.iter().any(lacks_target) {
        return;
    }
    let set_of = |application: &Application| {
        application
            .declaration
            .as_ref()
            .map(|declared| (declared.parent.clone(), declared.resource.id.clone()))
    };
    let has_own_folder = |application: &&Application| {
        let name = assumed(application).and_then(|cluster| cluster.name.as_deref());
        application
            .recipe
            .folders()
            .iter()
            .any(|folder| folder.split('/').any(|part| Some(part) == name))
    };
    let sound = || applications.iter().filter(|application| !lacks_target(application));
    let clusters: HashSet<_> =
        sound().filter(has_own_folder).map(|application| application.cluster.clone()).collect();
    let sets: HashSet<_> = sound().map(set_of).collect();
    let served: HashSet<_> = sound().map(|application| application.name.clone()).collect();
    let earlier = scene.earlier.into_iter().flat_map(|earlier| &earlier.applications);
    let earlier: HashSet<_> = earlier.map(|application| application.key.as_str()).collect();
    applications.retain(|application| {
        !lacks_target(application)
            || earlier.contains(application.key.as_str())
            || assumed(application).is_some_and(|cluster| cluster.is_listed)
                && clusters.contains(&application.cluster)
                && !served.contains(&application.name)
            || !sets.contains(&set_of(application))
    });
}

fn assumed(application: &Application) -> Option<&AssumedCluster> {
    let is_generated = application.declaration.as_ref()?.generated.is_some();
    match application.inferences.last()?.as_ref() {
        Inference::Cluster(cluster) if is_generated => Some(cluster),
        _ => None,
    }
}
