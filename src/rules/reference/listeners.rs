//! Which routes a Gateway's listener takes. What git does not show is taken to pass.

use serde::Deserialize;

use crate::discover::selects;
use crate::manifest::{UNKNOWN, Value, holds_unknown};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listener {
    pub name: String,
    pub port: Value,
    /// Empty for all.
    pub hostname: String,
    protocol: String,
    allowed_routes: AllowedRoutes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AllowedRoutes {
    namespaces: Namespaces,
    kinds: Vec<RouteKind>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Namespaces {
    from: Option<String>,
    selector: Value,
}

#[derive(Deserialize)]
struct RouteKind {
    kind: String,
}

impl Listener {
    pub fn is_called(&self, section: Option<&str>) -> bool {
        section.is_none_or(|name| name == self.name || is_open(name) || is_open(&self.name))
    }

    pub fn takes_kind(&self, kind: &str) -> bool {
        match (self.allowed_routes.kinds.as_slice(), self.protocol.as_str()) {
            ([], "HTTP" | "HTTPS") => matches!(kind, "HTTPRoute" | "GRPCRoute"),
            ([], "TLS") => matches!(kind, "TLSRoute" | "TCPRoute"),
            ([], "TCP") => kind == "TCPRoute",
            ([], "UDP") => kind == "UDPRoute",
            ([], _) => true,
            (kinds, _) => kinds.iter().any(|own| own.kind == kind || is_open(&own.kind)),
        }
    }

    /// `is_beside` says whether the route is in the Gateway's namespace, and `labels` are those of the route's.
    pub fn takes_namespace(&self, is_beside: Option<bool>, labels: Option<&Value>) -> bool {
        let Namespaces { from, selector } = &self.allowed_routes.namespaces;
        match from.as_deref().unwrap_or("Same") {
            "Same" => is_beside != Some(false),
            "Selector" if !holds_unknown(selector) => {
                labels.and_then(|labels| selects(selector, labels)) != Some(false)
            }
            _ => true,
        }
    }
}

/// Whether some request can have both. A wildcard stands for one label or more.
pub fn overlap(one: &str, other: &str) -> bool {
    let covers = |wide: &str, host: &str| {
        wide.is_empty()
            || is_open(wide)
            || wide.strip_prefix('*').is_some_and(|end| host.ends_with(end))
    };
    one == other || covers(one, other) || covers(other, one)
}

fn is_open(text: &str) -> bool {
    text.contains(UNKNOWN) || text.contains(['$', '{'])
}
