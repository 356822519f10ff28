//! A Kubernetes object and its identity.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FieldPath, Repeat, ValueExt};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ResourceId {
    /// Empty for the core group.
    pub group: String,
    pub kind: String,
    /// Empty when the object names none.
    pub namespace: String,
    pub name: String,
}

impl ResourceId {
    /// `None` unless the value has an `apiVersion` and a `kind`.
    pub fn of(body: &Value) -> Option<Self> {
        Some(Self {
            group: body.str_at("apiVersion")?.rsplit_once('/').unwrap_or_default().0.into(),
            kind: body.str_at("kind")?.into(),
            namespace: body.text_at("metadata.namespace").unwrap_or_default(),
            name: body
                .text_at("metadata.name")
                .or_else(|| body.text_at("metadata.generateName"))
                .unwrap_or_default(),
        })
    }
}

impl fmt::Display for ResourceId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.group.is_empty() {
            write!(out, "{}/", self.group)?;
        }
        write!(out, "{}/{}", self.kind, self.name)
    }
}

/// What produced a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The manifest, chart template or generating kustomization, if it is in this repository.
    pub file: Option<String>,
    /// Made by a kustomize generator or chart entry in `file`, not written out there.
    pub generated: bool,
    /// Which of its application's sources rendered it.
    pub source: usize,
}

type LoadBody = Arc<dyn Fn() -> Value + Send + Sync>;

/// A rendered object. Its identity is at hand; its body may have to be read from the cache, so
/// code that looks at every resource filters by `id` first.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resource {
    pub id: ResourceId,
    pub version: String,
    pub origin: Origin,
    /// Fields that differ from one render to the next. The body holds unknown values there.
    pub unstable: Vec<FieldPath>,
    /// The keys that a chart printed more than once. The body holds the last of each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Repeat>,
    /// Equal for equal bodies.
    pub digest: u64,
    #[serde(skip)]
    body: OnceLock<Value>,
    #[serde(skip)]
    load: Option<LoadBody>,
}

impl Resource {
    /// `None` unless the value has an `apiVersion` and a `kind`.
    pub fn new(body: Value, origin: Origin) -> Option<Self> {
        let (id, version) =
            (ResourceId::of(&body)?, body.str_at("apiVersion")?.rsplit('/').next()?);
        let digest = u64::from_le_bytes(
            *blake3::hash(body.to_string().as_bytes()).as_bytes().first_chunk()?,
        );
        Some(Self {
            id,
            version: version.into(),
            origin,
            unstable: Vec::new(),
            repeats: Vec::new(),
            digest,
            body: body.into(),
            load: None,
        })
    }

    pub fn body(&self) -> &Value {
        self.body.get_or_init(|| self.load.as_ref().map_or(Value::Null, |load| load()))
    }

    /// Forgets the body, which `load` brings back when it is needed.
    pub fn load_body_with(&mut self, load: impl Fn() -> Value + Send + Sync + 'static) {
        self.body = OnceLock::new();
        self.load = Some(Arc::new(load));
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.id.kind == kind && self.id.group == group
    }

    /// Its name without the hash that kustomize gives to what it generates.
    pub fn lasting_name(&self) -> &str {
        if self.origin.generated { without_hash(&self.id.name) } else { &self.id.name }
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body()["metadata"]["annotations"][key].as_str()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.body()["metadata"]["labels"][key].as_str()
    }
}

/// Less an ending that could be a hash of kustomize's.
pub fn without_hash(name: &str) -> &str {
    let is_hash = |ending: &str| {
        ending.len() == 10 && ending.bytes().all(|letter| b"2456789bcdfghkmt".contains(&letter))
    };
    name.rsplit_once('-').filter(|(_, ending)| is_hash(ending)).map_or(name, |(stem, _)| stem)
}

impl fmt::Debug for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Never the body: it may be a Secret's.
        write!(out, "Resource({})", self.id)
    }
}
