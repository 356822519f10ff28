use super::selection::{self, MONITORING, selected_by};
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown, scalar_text};
use crate::model::Placed;
use crate::model::workload::{Workload, items};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity, listed};

pub const RULE: Rule = Rule::new("reference/missing-port", include_str!("missing_port.md"), check);

const GATEWAY: &str = "gateway.networking.k8s.io";
const KINDS: [(&str, &str); 12] = [
    ("networking.istio.io", "VirtualService"),
    ("networking.k8s.io", "Ingress"),
    (GATEWAY, "HTTPRoute"),
    (GATEWAY, "GRPCRoute"),
    (GATEWAY, "TCPRoute"),
    (GATEWAY, "TLSRoute"),
    (GATEWAY, "UDPRoute"),
    ("route.openshift.io", "Route"),
    ("traefik.io", "IngressRoute"),
    (MONITORING, "ServiceMonitor"),
    (MONITORING, "PodMonitor"),
    ("", "Service"),
];
/// Ports of containers that a service mesh injects.
const INJECTED: [&str; 3] = ["envoy", "linkerd", "istio"];

/// A port that an object asks of others.
struct Wanted<'a> {
    field: FieldPath,
    of: Vec<Placed<'a>>,
}

fn check(change: &Change) -> Vec<Finding> {
    let of = |placed: Placed<'_>| -> Vec<_> {
        let concerned = wanted_by(placed).into_iter().filter(|wanted| {
            change.concerns(placed) || wanted.of.iter().any(|target| change.concerns(*target))
        });
        concerned.filter_map(|wanted| missing(placed, &wanted)).collect()
    };
    selection::nearby(change, &KINDS).into_iter().flat_map(of).collect()
}

fn wanted_by(placed: Placed<'_>) -> Vec<Wanted<'_>> {
    let (spec, at) = (&placed.body()["spec"], FieldPath::of("spec"));
    let nested = |outer: &str, inner: &'static str| {
        items(spec, &at, outer)
            .into_iter()
            .flat_map(move |(field, item)| items(item, &field, inner))
    };
    let of_service = |reference: &Value, field: FieldPath| {
        let namespace = reference.str_at("namespace").unwrap_or(placed.namespace());
        let is_service = reference.str_at("kind").is_none_or(|kind| kind == "Service")
            && reference.str_at("group").is_none_or(str::is_empty);
        let service = placed.snapshot.find(
            &placed.application.cluster,
            "",
            "Service",
            namespace,
            reference.str_at("name").filter(|_| is_service)?,
        )?;
        (!namespace.is_empty() || placed.shares_namespace_with(service))
            .then(|| Wanted { field, of: vec![service] })
    };
    let of_selected = |list: &str, key: &str| {
        let of = selected_by(placed).unwrap_or_default();
        items(spec, &at, list)
            .into_iter()
            .filter(|(_, item)| item[key].is_string() && !of.is_empty())
            .map(|(field, _)| Wanted { field: field.key(key), of: of.clone() })
            .collect()
    };
    match placed.id.kind.as_str() {
        "Ingress" => {
            let backends = nested("rules", "http.paths")
                .map(|(field, path)| (field.join("backend.service"), path.at("backend.service")));
            let backends = backends
                .chain([(at.join("defaultBackend.service"), spec.at("defaultBackend.service"))]);
            backends
                .filter_map(|(field, service)| {
                    of_service(
                        service,
                        field.join(if service["port"].get("name").is_some() {
                            "port.name"
                        } else {
                            "port.number"
                        }),
                    )
                })
                .collect()
        }
        "Route" => Vec::from_iter(of_service(&spec["to"], at.join("port.targetPort"))),
        "IngressRoute" => nested("routes", "services")
            .filter_map(|(field, service)| of_service(service, field.key("port")))
            .collect(),
        "VirtualService" => nested("http", "route")
            .filter_map(|(field, route)| {
                let service = service_at(route.str_at("destination.host")?)?;
                of_service(&service, field.join("destination.port.number"))
            })
            .collect(),
        "ServiceMonitor" => of_selected("endpoints", "port"),
        "PodMonitor" => of_selected("podMetricsEndpoints", "port"),
        "Service" => of_selected("ports", "targetPort"),
        _ => nested("rules", "backendRefs")
            .filter_map(|(field, backend)| of_service(backend, field.key("port")))
            .collect(),
    }
}

/// A reference to the Service that a host name stands for.
fn service_at(host: &str) -> Option<Value> {
    match host.strip_suffix(".svc.cluster.local").and_then(|short| short.split_once('.')) {
        Some((name, namespace)) => Some(serde_json::json!({"name": name, "namespace": namespace})),
        None => (!host.contains('.')).then(|| serde_json::json!({"name": host})),
    }
}

/// The ports that could be named in place of `port`; `None` if any can.
fn offered(asker: Placed, target: Placed, port: &Value) -> Option<Vec<Value>> {
    if let Some(workload) = Workload::of(target) {
        return Some(workload.port_names().into_iter().map(Value::from).collect());
    }
    let spec = Some(&target.body()["spec"]).filter(|spec| spec["type"] != "ExternalName")?;
    let of = |entry: &Value| match (port.is_string(), asker.id.kind.as_str()) {
        (true, _) => entry.get("name").cloned(),
        // An OpenShift route gives a number as the pods have it.
        (false, "Route") => Some(entry.get("targetPort").unwrap_or(&entry["port"]).clone()),
        (false, _) => entry.get("port").cloned(),
    };
    Some(spec.items_at("ports").iter().filter_map(of).collect::<Vec<_>>())
        .filter(|ports| port.is_string() || ports.iter().all(Value::is_number))
}

fn missing(placed: Placed, wanted: &Wanted) -> Option<Finding> {
    let port = wanted.field.get(placed.body()).filter(|port| !holds_unknown(port))?;
    let text = scalar_text(port).filter(|text| {
        !text.is_empty()
            && text != "use-annotation"
            && !INJECTED.iter().any(|mesh| text.contains(mesh))
    })?;
    // A number in quotes is the API server's to refuse, or the controller's to convert.
    let port = &text
        .parse::<i64>()
        .ok()
        .filter(|_| placed.id.kind != "ServiceMonitor" && placed.id.kind != "PodMonitor")
        .map_or(port.clone(), Value::from);
    let ports: Vec<_> = wanted
        .of
        .iter()
        .map(|target| offered(placed, *target, port))
        .collect::<Option<Vec<_>>>()?
        .concat();
    if ports.contains(port)
        || ports.iter().any(holds_unknown)
        || placed.id.kind == "Service" && port.is_number()
    {
        return None;
    }
    let consequence = match placed.id.kind.as_str() {
        "Service" => "will send no traffic to this port",
        "ServiceMonitor" | "PodMonitor" => "will scrape nothing",
        _ => "will not reach its backend",
    };
    let has = if ports.is_empty() {
        "It names none of its ports.".into()
    } else {
        format!(
            "It has {}.",
            listed(ports.iter().filter_map(scalar_text).map(|port| format!("`{port}`")))
        )
    };
    let message = format!(
        "{} {consequence}: it names the port `{text}`, which {} lacks. {has}",
        placed.title(),
        wanted.of.first()?.title()
    );
    // A selector may also pick objects that git does not render.
    let by_selector =
        matches!(placed.id.kind.as_str(), "Service" | "ServiceMonitor" | "PodMonitor");
    let finding = Finding::new(
        if by_selector { Severity::Warning } else { Severity::Error },
        Outcome::Runtime,
        placed.place(wanted.field.clone()),
        message,
    )
    .about(text);
    Some(match ports.as_slice() {
        [only] => finding.unsafe_fix([Edit::Set(wanted.field.clone(), only.clone())]),
        _ => finding,
    })
}
