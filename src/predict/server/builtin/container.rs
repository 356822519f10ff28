//! A container: its ports, mounts, variables, probes and resources.

use super::names::{self, Name};
use super::{
    Problem, Quantity, Refusals, Spot, exactly_one_of, not_negative, one_word_of, pod, unique,
    within,
};

pub(super) fn container(container: &Spot, refusals: &mut Refusals) {
    Name::Label.check(&container.key("name"), refusals);
    refusals.require(&container.key("image"));
    let ports = container.key("ports").items();
    unique(&ports, "name", refusals);
    for port in &ports {
        Name::Port.check(&port.key("name"), refusals);
        within(&port.key("containerPort"), 1, 65535, refusals);
        within(&port.key("hostPort"), 1, 65535, refusals);
    }
    let mounts = container.key("volumeMounts").items();
    unique(&mounts, "mountPath", refusals);
    for mount in &mounts {
        refusals.require(&mount.key("name"));
        refusals.require(&mount.key("mountPath"));
        pod::relative_path(&mount.key("subPath"), refusals);
        one_word_of(
            &mount.key("mountPropagation"),
            &["None", "HostToContainer", "Bidirectional"],
            refusals,
        );
        let privileged = container.get("securityContext.privileged");
        if mount.key("mountPropagation").is("Bidirectional")
            && (privileged.is_missing() || privileged.value == false)
        {
            refusals.invalid(
                &mount.key("mountPropagation"),
                Problem::of_value("Bidirectional", "which needs a privileged container"),
            );
        }
    }
    for threshold in ["livenessProbe.successThreshold", "startupProbe.successThreshold"]
        .map(|key| container.get(key))
    {
        if threshold.int().is_some_and(|count| count != 1) {
            refusals.expected(&threshold, "1");
        }
    }
    for hook in ["lifecycle.postStart", "lifecycle.preStop"] {
        exactly_one_of(&container.get(hook), &["exec", "httpGet", "tcpSocket", "sleep"], refusals);
    }
}

pub(super) fn variable(variable: &Spot, refusals: &mut Refusals) {
    let (name, source) = (variable.key("name"), variable.key("valueFrom"));
    if name
        .text()
        .is_some_and(|name| name.contains(|c: char| c == '=' || !c.is_ascii() || c.is_control()))
    {
        refusals.expected(&name, "printable ASCII without `=`");
    }
    if variable.key("value").is_given() && source.is_given() {
        refusals.invalid(&source, "cannot be set together with `value`");
    }
    exactly_one_of(
        &source,
        &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
        refusals,
    );
    for reference in ["configMapKeyRef", "secretKeyRef"]
        .map(|key| source.key(key))
        .iter()
        .filter(|reference| reference.is_given())
    {
        refusals.require(&reference.key("name"));
        Name::Subdomain.check(&reference.key("name"), refusals);
        Name::DataKey.check(&reference.key("key"), refusals);
    }
    let field = source.get("fieldRef.fieldPath");
    if !field.text().is_some_and(|path| {
        path.starts_with("metadata.labels['")
            || path.starts_with("metadata.annotations['")
            || path == "spec.host"
    }) {
        let fields = [
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "spec.nodeName",
            "spec.serviceAccountName",
            "status.hostIP",
            "status.hostIPs",
            "status.podIP",
            "status.podIPs",
        ];
        one_word_of(&field, &fields, refusals);
    }
}

pub(super) fn variable_source(source: &Spot, refusals: &mut Refusals) {
    exactly_one_of(source, &["configMapRef", "secretRef"], refusals);
    for key in source.given(&["configMapRef", "secretRef"]) {
        refusals.require(&source.key(key).key("name"));
        Name::Subdomain.check(&source.key(key).key("name"), refusals);
    }
}

pub(super) fn probe(probe: &Spot, refusals: &mut Refusals) {
    exactly_one_of(probe, &["exec", "httpGet", "tcpSocket", "grpc"], refusals);
    for handler in probe.given(&["httpGet", "tcpSocket", "grpc"]) {
        names::port(&probe.key(handler).key("port"), refusals);
    }
    if probe.key("exec").is_given() {
        refusals.require(&probe.get("exec.command"));
    }
    one_word_of(&probe.get("httpGet.scheme"), &["HTTP", "HTTPS"], refusals);
    not_negative(
        probe,
        &[
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold",
        ],
        refusals,
    );
}

pub(super) fn resources(resources: &Spot, refusals: &mut Refusals) {
    let (requests, limits) = (resources.key("requests"), resources.key("limits"));
    let amount = |spot: &Spot| Quantity::of(spot.value).map(|quantity| quantity.nanos);
    for (name, spot) in [requests.entries(), limits.entries()].concat() {
        if !name.contains('/')
            && !name.starts_with("hugepages-")
            && !["cpu", "memory", "ephemeral-storage"].contains(&name)
        {
            refusals.invalid(&spot, "is not a resource: a container has `cpu`, `memory`, `ephemeral-storage`, huge pages, and names with a domain");
        }
        if amount(&spot).is_some_and(i128::is_negative) {
            refusals.expected(&spot, "0 or more");
        }
    }
    for (name, request) in requests.entries() {
        let limit = limits.key(name);
        let exclusive = name.starts_with("hugepages-")
            || name.contains('/') && !name.contains("kubernetes.io/");
        match (amount(&request), amount(&limit), limit.text()) {
            (Some(asked), Some(most), Some(text)) if exclusive && asked != most => {
                refusals.expected(&request, &format!("equal to its limit of {text}"))
            }
            (Some(asked), Some(most), Some(text)) if asked > most => {
                refusals.expected(&request, &format!("at most its limit of {text}"))
            }
            _ if exclusive && limit.is_missing() => {
                refusals.invalid(&request, "needs a limit of the same amount")
            }
            _ => {}
        }
    }
}

pub(super) fn security(context: &Spot, refusals: &mut Refusals) {
    within(&context.key("runAsUser"), 0, i32::MAX.into(), refusals);
    within(&context.key("runAsGroup"), 0, i32::MAX.into(), refusals);
    let escalates = context.value["privileged"] == true
        || context.get("capabilities.add").items().iter().any(|added| added.is("CAP_SYS_ADMIN"));
    if escalates && context.value["allowPrivilegeEscalation"] == false {
        refusals.invalid(
            &context.key("allowPrivilegeEscalation"),
            "cannot be false in a container that is privileged or has `CAP_SYS_ADMIN`",
        );
    }
}
