//! What each of Argo CD's declarations comes to. One ApplicationSet can take longer than a render,
//! and it is met twice on each side of a change, and again in the next review.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pending::Pending;
use super::planned::Planned;
use crate::git::Tree;
use crate::locks::{LIGHT_ITEMS, discard, lock};
use crate::render::lines_of;

/// They are shared by the trees that have the same paths, survey and installation.
#[derive(Default)]
pub struct Plans {
    by_declaration: Mutex<HashMap<Key, Arc<Plan>>>,
    /// The name of the text that they were read from.
    source: Option<String>,
    has_grown: AtomicBool,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    digest: u64,
    cluster: String,
    namespace: String,
    is_applied_by_hand: bool,
}

#[derive(Default)]
pub struct Plan {
    pub applications: Vec<Planned>,
    /// Each file whose content it rests on, with its id.
    pub consulted: Vec<(String, Option<String>)>,
    /// It rests on another tree too, or on a file that the clone lacks.
    pub is_volatile: bool,
    pub is_used: AtomicBool,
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
        let known = lock(&self.by_declaration).get(&key).cloned().filter(holds);
        let plan = known.unwrap_or_else(|| {
            let plan = Arc::new(make());
            self.has_grown.fetch_or(!plan.is_volatile, Ordering::Relaxed);
            lock(&self.by_declaration).insert(key, plan.clone());
            plan
        });
        plan.is_used.store(true, Ordering::Relaxed);
        plan
    }

    /// The name of a text that has them all.
    pub fn stored_as(&self) -> Option<&str> {
        self.source.as_deref().filter(|_| !self.has_grown.load(Ordering::Relaxed))
    }

    /// Of those that were used: a paragraph for each, and in it a line for each application.
    pub fn write(&self) -> serde_json::Result<String> {
        let mut text = String::new();
        for (key, plan) in lock(&self.by_declaration).iter() {
            if plan.is_used.load(Ordering::Relaxed) && !plan.is_volatile {
                let heading = serde_json::to_string(&(key, &plan.consulted));
                let lines = plan.applications.iter().map(Planned::write);
                for line in [heading].into_iter().chain(lines) {
                    text += &(line? + "\n");
                }
                text.push('\n');
            }
        }
        Ok(text)
    }

    pub fn read(name: String, text: String) -> Self {
        let text = Arc::new(text);
        let plan = |paragraph: &[Range<usize>]| {
            let (heading, lines) = paragraph.split_first()?;
            let (key, consulted) = serde_json::from_str(&text[heading.clone()]).ok()?;
            let applications = lines
                .par_iter()
                .with_min_len(LIGHT_ITEMS)
                .map(|line| Planned::read(&text, line.clone()));
            let applications = applications.collect::<Option<_>>()?;
            Some((key, Arc::new(Plan { applications, consulted, ..Plan::default() })))
        };
        let lines = Vec::from_iter(lines_of(&text));
        let all: HashMap<_, _> = lines.par_split(|line| line.is_empty()).filter_map(plan).collect();
        Self { by_declaration: all.into(), source: Some(name), has_grown: false.into() }
    }
}

impl Drop for Plans {
    fn drop(&mut self) {
        let all = std::mem::take(&mut *lock(&self.by_declaration));
        if !all.is_empty() {
            discard(all);
        }
    }
}
