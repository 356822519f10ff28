//! Services, Ingresses and NetworkPolicies.

use std::collections::HashSet;

use super::super::formats;
use super::names::{self, Name};
use super::{Refusals, Spot, exactly_one_of, metadata, one_word_of, unique, within};
use crate::manifest::{holds_unknown, is_unknown};

pub(super) fn service(spec: &Spot, refusals: &mut Refusals) {
    let (kind, address) = (spec.key("type"), spec.key("clusterIP"));
    let headless = address.is("None") || spec.value["clusterIPs"][0] == "None";
    one_word_of(&kind, &["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"], refusals);
    one_word_of(&spec.key("sessionAffinity"), &["None", "ClientIP"], refusals);
    one_word_of(&spec.key("externalTrafficPolicy"), &["Cluster", "Local"], refusals);
    one_word_of(&spec.key("internalTrafficPolicy"), &["Cluster", "Local"], refusals);
    metadata::labels(&spec.key("selector"), refusals);
    service_ports(spec, refusals);
    if kind.is("ExternalName") {
        refusals.require(&spec.key("externalName"));
        if spec
            .key("externalName")
            .text()
            .is_some_and(|name| !Name::Subdomain.fits(name.trim_end_matches('.')))
        {
            refusals.expected(
                &spec.key("externalName"),
                "a host name in lower case, without scheme, port or path",
            );
        }
    } else if kind.is_given() && !headless && !is_unknown(address.value) {
        refusals.require(&spec.key("ports"));
    }
    if headless && (kind.is("NodePort") || kind.is("LoadBalancer")) {
        refusals.invalid(&address, "can be `None` only in a Service of type `ClusterIP`");
    }
    for address in spec.key("externalIPs").items().iter().chain((!headless).then_some(&address)) {
        if address.text().is_some_and(|text| !formats::is_ip(text)) {
            refusals.expected(address, "an IP address");
        }
    }
    if kind.is_not(&["LoadBalancer"]) {
        for key in spec.given(&[
            "loadBalancerSourceRanges",
            "loadBalancerClass",
            "allocateLoadBalancerNodePorts",
        ]) {
            refusals.invalid(&spec.key(key), "needs `type: LoadBalancer`");
        }
    }
    if kind.is("ClusterIP")
        && spec.key("externalIPs").is_missing()
        && spec.key("externalTrafficPolicy").is_given()
    {
        refusals.invalid(
            &spec.key("externalTrafficPolicy"),
            "needs `type: NodePort` or `type: LoadBalancer`",
        );
    }
    spec.key("loadBalancerSourceRanges").items().iter().for_each(|range| cidr(range, refusals));
}

fn service_ports(spec: &Spot, refusals: &mut Refusals) {
    let (ports, mut seen) = (spec.key("ports").items(), HashSet::new());
    unique(&ports, "name", refusals);
    for port in &ports {
        if ports.iter().any(|other| other.value != port.value) && port.key("name").is_missing() {
            refusals.invalid(&port.key("name"), "is required when a Service has several ports");
        }
        Name::Label.check(&port.key("name"), refusals);
        within(&port.key("port"), 1, 65535, refusals);
        within(&port.key("nodePort"), 1, 65535, refusals);
        one_word_of(&port.key("protocol"), &["TCP", "UDP", "SCTP"], refusals);
        // By default it repeats `port`, and that fault has been told.
        if port.value["targetPort"] != port.value["port"] {
            names::port(&port.key("targetPort"), refusals);
        }
        if spec.key("type").is("ClusterIP") && port.key("nodePort").is_given() {
            refusals
                .invalid(&port.key("nodePort"), "needs `type: NodePort` or `type: LoadBalancer`");
        }
        for key in ["port", "nodePort"] {
            if port
                .key(key)
                .int()
                .zip(port.key("protocol").text())
                .is_some_and(|pair| !seen.insert((key, pair)))
            {
                refusals.expected(
                    &port.key(key),
                    "different from every earlier one of the same protocol",
                );
            }
        }
    }
}

fn cidr(spot: &Spot, refusals: &mut Refusals) {
    if spot.text().is_some_and(|text| !formats::is_cidr(text.trim())) {
        refusals.expected(spot, "a range such as `10.0.0.0/8` or `10.0.0.1/32`");
    }
}

pub(super) fn ingress(spec: &Spot, refusals: &mut Refusals) {
    if spec.key("rules").is_missing() && spec.key("defaultBackend").is_missing() {
        refusals.invalid(spec, "needs `rules` or `defaultBackend`");
    }
    Name::Subdomain.check(&spec.key("ingressClassName"), refusals);
    for tls in spec.key("tls").items() {
        Name::Subdomain.check(&tls.key("secretName"), refusals);
        tls.key("hosts").items().iter().for_each(|host| Name::Host.check(host, refusals));
    }
    for rule in spec.key("rules").items() {
        Name::Host.check(&rule.key("host"), refusals);
        if rule.key("host").text().is_some_and(formats::is_ip) {
            refusals.expected(&rule.key("host"), "a host name, not an IP address");
        }
        if rule.key("http").is_given() {
            refusals.require(&rule.get("http.paths"));
        }
        for entry in rule.get("http.paths").items() {
            let (path, kind) = (entry.key("path"), entry.key("pathType"));
            if path.text().is_some_and(|path| !path.starts_with('/')) {
                refusals.expected(&path, "a path that starts with `/`");
            } else if kind.is("Prefix") || kind.is("Exact") {
                refusals.require(&path);
            }
        }
    }
}

pub(super) fn backend(backend: &Spot, refusals: &mut Refusals) {
    exactly_one_of(backend, &["service", "resource"], refusals);
    let service = backend.key("service");
    if service.is_given() {
        refusals.require(&service.key("name"));
        Name::Label.check(&service.key("name"), refusals);
        exactly_one_of(&service.key("port"), &["name", "number"], refusals);
        Name::Port.check(&service.get("port.name"), refusals);
        within(&service.get("port.number"), 1, 65535, refusals);
    }
}

pub(super) fn policy(spec: &Spot, refusals: &mut Refusals) {
    spec.key("policyTypes")
        .items()
        .iter()
        .for_each(|direction| one_word_of(direction, &["Ingress", "Egress"], refusals));
}

pub(super) fn peer(peer: &Spot, refusals: &mut Refusals) {
    let block = peer.key("ipBlock");
    match (block.is_given(), peer.given(&["podSelector", "namespaceSelector"]).first()) {
        (true, Some(selector)) => {
            refusals.invalid(&block, format!("cannot share an item with `{selector}`"))
        }
        (false, None) if !holds_unknown(peer.value) => {
            refusals.invalid(peer, "needs `podSelector`, `namespaceSelector` or `ipBlock`")
        }
        _ => {}
    }
    block
        .key("except")
        .items()
        .iter()
        .chain([&block.key("cidr")])
        .for_each(|range| cidr(range, refusals));
}

pub(super) fn policy_port(entry: &Spot, refusals: &mut Refusals) {
    let (port, end) = (entry.key("port"), entry.key("endPort"));
    names::port(&port, refusals);
    if let Some(first) = port.int() {
        within(&end, first, 65535, refusals);
    } else if end.is_given() && !holds_unknown(port.value) {
        refusals.invalid(&end, "needs a `port` that is a number");
    }
}
