//! What each of Argo CD's declarations comes to. One ApplicationSet can take longer than a render,
//! and it is met twice on each side of a change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::pending::Pending;
use super::{Application, Declaration};
use crate::git::Tree;
use crate::locks::{discard, lock};

/// They are shared by the trees that have the same paths, survey and installation.
#[derive(Default)]
pub struct Plans(Mutex<HashMap<Key, Arc<Plan>>>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    digest: u64,
    cluster: String,
    namespace: String,
    is_applied_by_hand: bool,
}

pub struct Plan {
    pub applications: Vec<Application>,
    /// Each file whose content it rests on, with its id.
    pub consulted: Vec<(String, Option<String>)>,
}

impl Plans {
    pub fn recall(&self, tree: &Tree, pending: &Pending, make: impl FnOnce() -> Plan) -> Arc<Plan> {
        let key = Key {
            digest: pending.resource.digest,
            cluster: pending.cluster.clone(),
            namespace: pending.namespace.clone(),
            is_applied_by_hand: pending.is_applied_by_hand,
        };
        let holds = |plan: &Arc<Plan>| {
            plan.consulted.iter().all(|(file, id)| tree.id(file) == id.as_deref())
        };
        let known = lock(&self.0).get(&key).cloned().filter(holds);
        known.unwrap_or_else(|| {
            let plan = Arc::new(make());
            lock(&self.0).insert(key, plan.clone());
            plan
        })
    }
}

impl Drop for Plans {
    fn drop(&mut self) {
        let all = std::mem::take(&mut *lock(&self.0));
        if !all.is_empty() {
            discard(all);
        }
    }
}

impl Plan {
    /// It may have been made for the same object in another render.
    pub fn declared_by(&self, pending: &Pending) -> Vec<Application> {
        let declared = |planned: &Application| {
            let generated = planned.declaration.as_ref().and_then(|own| own.generated.clone());
            let declaration = Some(Declaration { generated, ..pending.declaration() });
            Application { declaration, ..planned.clone() }
        };
        self.applications.iter().map(declared).collect()
    }
}
