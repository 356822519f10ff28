//! The spec of a pod, apart from its containers.

use super::names::Name;
use super::{Problem, Refusals, Spot, metadata, one_word_of, positive, unique, within};
use crate::manifest::{holds_unknown, is_unknown};

pub(super) fn spec(pod: &Spot, refusals: &mut Refusals) {
    refusals.require(&pod.key("containers"));
    let containers = containers(pod);
    unique(&containers, "name", refusals);
    unique(&pod.key("volumes").items(), "name", refusals);
    for init in pod
        .key("initContainers")
        .items()
        .iter()
        .filter(|init| init.key("restartPolicy").is_missing())
    {
        for key in init.given(&["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"]) {
            refusals.invalid(
                &init.key(key),
                "cannot be set on an init container without `restartPolicy: Always`",
            );
        }
    }
    for port in containers
        .iter()
        .flat_map(|container| container.key("ports").items())
        .filter(|_| pod.value["hostNetwork"] == true)
    {
        let (host, own) = (port.key("hostPort"), port.key("containerPort"));
        if host.int().zip(own.int()).is_some_and(|(host, own)| host != own) {
            refusals.expected(&host, "equal to `containerPort` when `hostNetwork` is on");
        }
    }
    if pod.key("dnsPolicy").is("None") && pod.get("dnsConfig.nameservers").is_missing() {
        refusals.invalid(
            &pod.key("dnsPolicy"),
            Problem::of_value("None", "which needs `dnsConfig.nameservers`"),
        );
    }
    metadata::labels(&pod.key("nodeSelector"), refusals);
    for key in ["serviceAccountName", "priorityClassName", "runtimeClassName", "nodeName"] {
        Name::Subdomain.check(&pod.key(key), refusals);
    }
    for key in ["hostname", "subdomain"] {
        Name::Label.check(&pod.key(key), refusals);
    }
    for key in ["runAsUser", "runAsGroup", "fsGroup"] {
        within(&pod.key("securityContext").key(key), 0, i32::MAX.into(), refusals);
    }
    for constraint in pod.key("topologySpreadConstraints").items() {
        positive(&constraint.key("maxSkew"), refusals);
    }
}

/// The pods of a StatefulSet also get a volume for each claim template.
pub(super) fn template_mounts(workload: &Spot, refusals: &mut Refusals) {
    let templates = workload.key("volumeClaimTemplates");
    let claims: Vec<_> = templates.items().iter().map(|claim| claim.get("metadata.name")).collect();
    if !is_unknown(templates.value) {
        mounts(&workload.get("template.spec"), &claims, refusals);
    }
}

pub(super) fn pod(object: &Spot, refusals: &mut Refusals) {
    mounts(&object.key("spec"), &[], refusals);
}

fn containers<'a>(pod: &Spot<'a>) -> Vec<Spot<'a>> {
    [pod.key("containers").items(), pod.key("initContainers").items()].concat()
}

fn mounts(pod: &Spot, claims: &[Spot], refusals: &mut Refusals) {
    let volumes = pod.key("volumes");
    let names: Vec<_> = volumes
        .items()
        .iter()
        .map(|volume| volume.key("name"))
        .chain(claims.iter().cloned())
        .collect();
    if is_unknown(volumes.value) || names.iter().any(|name| holds_unknown(name.value)) {
        return;
    }
    let names: Vec<_> = names.iter().filter_map(Spot::text).collect();
    let uses = containers(pod).into_iter().flat_map(|container| {
        [container.key("volumeMounts").items(), container.key("volumeDevices").items()].concat()
    });
    for name in uses.map(|mount| mount.key("name")).filter(|name| name.is_not(&names)) {
        let choices = if names.is_empty() {
            "it has none".to_owned()
        } else {
            format!("`{}`", names.join("`, `"))
        };
        refusals.expected(&name, &format!("the name of one of the pod's volumes ({choices})"));
    }
}

/// `key` says which kind of source it is, in a pod or a PersistentVolume.
pub(super) fn required_in_source(key: &str, source: &Spot, refusals: &mut Refusals) {
    let required: &[&str] = match key {
        "secret" => &["secretName"],
        "configMap" => &["name"],
        "persistentVolumeClaim" => &["claimName"],
        "hostPath" => &["path"],
        "nfs" => &["server", "path"],
        "csi" => &["driver"],
        "ephemeral" => &["volumeClaimTemplate"],
        _ => &[],
    };
    required.iter().for_each(|key| refusals.require(&source.key(key)));
}

pub(super) fn volume(volume: &Spot, refusals: &mut Refusals) {
    refusals.require(&volume.key("name"));
    Name::Label.check(&volume.key("name"), refusals);
    let sources: Vec<_> = volume
        .entries()
        .into_iter()
        .filter(|(key, source)| *key != "name" && source.is_given())
        .collect();
    if let [(first, _), (_, second), ..] = &sources[..] {
        return refusals.invalid(
            second,
            format!("cannot be set together with `{first}`: a volume has one source"),
        );
    }
    for (key, source) in &sources {
        required_in_source(key, source, refusals);
        file_mode(&source.key("defaultMode"), refusals);
    }
    let types = [
        "DirectoryOrCreate",
        "Directory",
        "FileOrCreate",
        "File",
        "Socket",
        "CharDevice",
        "BlockDevice",
    ];
    one_word_of(&volume.get("hostPath.type"), &types, refusals);
    if volume.get("nfs.path").text().is_some_and(|path| !path.starts_with('/')) {
        refusals.expected(&volume.get("nfs.path"), "an absolute path");
    }
}

pub(super) fn projected_key(item: &Spot, refusals: &mut Refusals) {
    refusals.require(&item.key("key"));
    refusals.require(&item.key("path"));
    relative_path(&item.key("path"), refusals);
    file_mode(&item.key("mode"), refusals);
}

pub(super) fn relative_path(spot: &Spot, refusals: &mut Refusals) {
    if spot
        .text()
        .is_some_and(|path| path.starts_with('/') || path.split('/').any(|part| part == ".."))
    {
        refusals.expected(spot, "a relative path without `..`");
    }
}

fn file_mode(mode: &Spot, refusals: &mut Refusals) {
    if mode.int().is_some_and(|mode| !(0..=0o777).contains(&mode)) {
        refusals
            .expected(mode, "at most 511, which is `0777`: an octal mode needs its leading zero");
    }
}

pub(super) fn toleration(toleration: &Spot, refusals: &mut Refusals) {
    let (key, operator, value) =
        (toleration.key("key"), toleration.key("operator"), toleration.key("value"));
    Name::Qualified.check(&key, refusals);
    Name::LabelValue.check(&value, refusals);
    if operator.is("Exists") && value.is_given() {
        refusals.invalid(&value, "cannot be set with `operator: Exists`");
    }
    if key.is_missing() && (operator.is_missing() || operator.is("Equal")) {
        refusals.invalid(&operator, "must be `Exists` in a toleration without a key");
    }
    let (seconds, effect) = (toleration.key("tolerationSeconds"), toleration.key("effect"));
    if seconds.is_given() && (effect.is_missing() || effect.is_not(&["NoExecute"])) {
        refusals.invalid(&seconds, "needs `effect: NoExecute`");
    }
}

pub(super) fn node_selector(selector: &Spot, refusals: &mut Refusals) {
    refusals.require(&selector.key("nodeSelectorTerms"));
}

pub(super) fn node_requirement(requirement: &Spot, refusals: &mut Refusals) {
    Name::Qualified.check(&requirement.key("key"), refusals);
    metadata::operands(requirement, refusals);
}

pub(super) fn weighted_term(term: &Spot, refusals: &mut Refusals) {
    within(&term.key("weight"), 1, 100, refusals);
}
