//! What the server and a review's process say to each other. Both are the same build, so it may change freely.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::discover::ArgoSettings;
use crate::manifest::Resource;
use crate::render::{Account, Credential, RemotePolicy, SshKey, Statistics};
use crate::report::Report;
use crate::review::{Elsewhere, Live, Request, Stored};
use crate::schema::{Crd, Source};
use crate::settings::{Prefix, SchemaLocation};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    /// Answered with `Reviewed`.
    Review,
    /// Answered with a `Bundle` of the rendered CRDs for each cluster.
    RenderBranch,
}

#[derive(Serialize, Deserialize)]
pub struct Reviewed {
    pub report: Report,
    pub statistics: Statistics,
}

#[derive(Serialize, Deserialize)]
struct Order {
    work: Work,
    repo: PathBuf,
    cache: PathBuf,
    base: Option<String>,
    head: Option<String>,
    repo_url: Option<String>,
    base_branch: Option<String>,
    default_branch: Option<String>,
    /// A clone, and its commit.
    organisation: Option<(PathBuf, Option<String>)>,
    offline: bool,
    allowed: Vec<String>,
    public_only: bool,
    mirrors: BTreeMap<Prefix, Prefix>,
    schema_locations: Option<Vec<SchemaLocation>>,
    /// URL, user and password.
    logins: Vec<[String; 3]>,
    /// URL, key and known hosts.
    keys: Vec<[String; 3]>,
    crds: Vec<(Object, Source, Option<String>)>,
    versions: BTreeMap<String, String>,
    argo: ArgoSettings,
    applications: Vec<Object>,
}

/// A review needs few of the stored CRDs, so a body is parsed only when it is asked for.
#[derive(Serialize, Deserialize)]
struct Object(Arc<Resource>, Box<RawValue>);

impl Object {
    fn of(resource: &Arc<Resource>) -> Result<Self> {
        Ok(Self(resource.clone(), to_raw_value(resource.body())?))
    }

    fn resource(self) -> Arc<Resource> {
        let (mut resource, body) = (Arc::unwrap_or_clone(self.0), self.1);
        resource.load_body_with(move || serde_json::from_str(body.get()).unwrap_or_default());
        Arc::new(resource)
    }
}

/// One line.
pub fn write(work: Work, request: Request) -> Result<Vec<u8>> {
    let Request {
        repo,
        base,
        head,
        repo_url,
        base_branch,
        default_branch,
        stored,
        remote,
        schema_locations,
        cache,
        organisation,
        companions: _,
        has_neighbours: _,
        renders_all: _,
        fixing: _,
    } = request;
    let RemotePolicy { offline, allowed, public_only, credentials, mirrors, siblings: _ } = remote;
    let Stored { crds, live: Live { versions, argo, applications } } = stored;
    // A helper needs the server's environment, which the review does not get.
    let (mut logins, mut keys) = (Vec::new(), Vec::new());
    for credential in credentials {
        keys.extend(credential.ssh_key().map(|own| {
            [credential.url.clone(), own.private.expose_secret().into(), own.known_hosts.clone()]
        }));
        let account = credential.account().map_err(anyhow::Error::msg)?;
        logins.extend(
            account.map(|own| [credential.url, own.username, own.password.expose_secret().into()]),
        );
    }
    let crd = |Crd { resource, source, cluster }| Ok((Object::of(&resource)?, source, cluster));
    let order = Order {
        logins,
        keys,
        mirrors,
        organisation: match organisation {
            Some(Elsewhere::Local { folder, commit }) => Some((folder, commit)),
            _ => None,
        },
        crds: crds.into_iter().map(crd).collect::<Result<_>>()?,
        applications: applications.iter().map(Object::of).collect::<Result<_>>()?,
        work,
        repo,
        cache,
        base,
        head,
        repo_url,
        base_branch,
        default_branch,
        offline,
        allowed,
        public_only,
        schema_locations,
        versions,
        argo,
    };
    Ok((serde_json::to_string(&order)? + "\n").into())
}

pub fn read(line: &str) -> Result<(Work, Request)> {
    let order: Order = serde_json::from_str(line)?;
    let login = |[url, username, password]: [String; 3]| {
        Credential::given(url, Account { username, password: password.into() })
    };
    let key = |[url, private, known_hosts]: [String; 3]| {
        Credential::of_key(url, SshKey { private: private.into(), known_hosts })
    };
    let credentials = order.logins.into_iter().map(login).chain(order.keys.into_iter().map(key));
    let crd = |(object, source, cluster): (Object, _, _)| Crd {
        resource: object.resource(),
        source,
        cluster,
    };
    let applications = order.applications.into_iter().map(Object::resource).collect();
    let request = Request {
        fixing: None,
        renders_all: false,
        companions: Vec::new(),
        has_neighbours: false,
        organisation: order
            .organisation
            .map(|(folder, commit)| Elsewhere::Local { folder, commit }),
        schema_locations: order.schema_locations,
        repo: order.repo,
        cache: order.cache,
        base: order.base,
        head: order.head,
        repo_url: order.repo_url,
        base_branch: order.base_branch,
        default_branch: order.default_branch,
        remote: RemotePolicy {
            offline: order.offline,
            allowed: order.allowed,
            public_only: order.public_only,
            credentials: credentials.collect(),
            mirrors: order.mirrors,
            siblings: None,
        },
        stored: Stored {
            crds: order.crds.into_iter().map(crd).collect(),
            live: Live { versions: order.versions, argo: order.argo, applications },
        },
    };
    Ok((order.work, request))
}
