use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown, scalar_text};
use crate::model::workload::Workload;
use crate::model::{Placed, Reference};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity, listed};

pub const RULE: Rule = Rule::new("reference/missing-port", include_str!("missing_port.md"), check);

/// Ports of containers that a service mesh injects.
const INJECTED: [&str; 3] = ["envoy", "linkerd", "istio"];

/// A port that an object asks of others.
struct Wanted<'a> {
    by: Placed<'a>,
    field: FieldPath,
    port: Value,
    of: Vec<Placed<'a>>,
    of_pods: bool,
    consequence: &'a str,
    severity: Severity,
}

fn check(change: &Change) -> Vec<Finding> {
    let offers = |own: Placed| {
        let of_pods = |own: Workload| format!("{} {:?}", own.labels(), own.port_names());
        Workload::of(own).map(of_pods).or(own.is("", "Service").then(|| own.digest.to_string()))
    };
    let (namespaces, after) = (change.namespaces(), change.after);
    let (users, selecting) = match change.alters(offers) {
        true => {
            (after.users(&namespaces, |name| !name.port.is_empty()), after.selecting(&namespaces))
        }
        false => (change.edited().collect(), change.edited().collect()),
    };
    let by_name = users.into_iter().flat_map(Placed::references).filter_map(of_service);
    let by_selector = selecting.into_iter().filter_map(of_selected);
    let is_concerned =
        |wanted: &Wanted| wanted.of.iter().chain([&wanted.by]).any(|own| change.concerns(*own));
    by_name.chain(by_selector.flatten()).filter(is_concerned).filter_map(missing).collect()
}

fn of_service(reference: Reference) -> Option<Wanted> {
    let (field, port) = reference.port().filter(|_| reference.to.is("", "Service"))?;
    let service = reference.from.snapshot.in_sight(reference.to)?;
    Some(Wanted {
        by: reference.from,
        field,
        port: quoted_number(port).map_or(port.clone(), Value::from),
        of: vec![service],
        of_pods: reference.entry.port_of_pods,
        consequence: "will not reach its backend",
        severity: Severity::Error,
    })
}

fn of_selected(by: Placed) -> Option<Vec<Wanted>> {
    let selects = by.kind().selects.as_ref()?;
    let mut ports = selects.ports.as_ref()?.of(by.body());
    ports.retain(|(_, port)| port.is_string() && !(selects.plain && quoted_number(port).is_some()));
    let of = (!ports.is_empty()).then(|| by.selected())??;
    let consequence = selects.without_port.as_ref().or(selects.without.as_ref())?;
    let wanted = |(field, port): (FieldPath, &Value)| Wanted {
        by,
        field,
        port: port.clone(),
        of: of.clone(),
        of_pods: false,
        consequence,
        // A selector may also pick objects that git does not render.
        severity: Severity::Warning,
    };
    Some(ports.into_iter().map(wanted).collect())
}

/// That is the API server's to refuse, or the controller's to convert.
fn quoted_number(port: &Value) -> Option<i64> {
    port.as_str()?.parse().ok()
}

/// The ports that could be named in its place; `None` if any can.
fn offered(Wanted { port, of_pods, .. }: &Wanted, target: Placed) -> Option<Vec<Value>> {
    if let Some(workload) = Workload::of(target) {
        return Some(workload.port_names().into_iter().map(Value::from).collect());
    }
    let spec = Some(&target.body()["spec"]).filter(|spec| spec["type"] != "ExternalName")?;
    let of = |entry: &Value| match port.is_string() {
        true => entry.get("name").cloned(),
        false => entry.get("targetPort").filter(|_| *of_pods).or(entry.get("port")).cloned(),
    };
    Some(spec.items_at("ports").iter().filter_map(of).collect::<Vec<_>>())
        .filter(|ports| port.is_string() || ports.iter().all(Value::is_number))
}

fn missing(wanted: Wanted) -> Option<Finding> {
    let Wanted { by, field, port, consequence, .. } = &wanted;
    let text = scalar_text(port).filter(|text| {
        !text.is_empty()
            && text != "use-annotation"
            && !INJECTED.iter().any(|mesh| text.contains(mesh))
    })?;
    let ports = wanted.of.iter().map(|target| offered(&wanted, *target));
    let ports = ports.collect::<Option<Vec<_>>>()?.concat();
    if ports.contains(port) || ports.iter().chain([port]).any(holds_unknown) {
        return None;
    }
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
        by.title(),
        wanted.of.first()?.title()
    );
    let finding = by.finding(wanted.severity, Outcome::Runtime, field.clone(), message).about(text);
    Some(match ports.as_slice() {
        [only] => finding.unsafe_fix([Edit::Set(field.clone(), only.clone())]),
        _ => finding,
    })
}
