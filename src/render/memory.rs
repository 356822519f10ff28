//! The renders of a repository's latest review, so that the next one parses nothing untouched.
//!
//! One file lists every render with its inputs and resource identities. Bodies are in files of
//! their own, and are read when a rule asks for one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::cache::key_of;
use super::cache::{BODIES, INDEX};
use super::{Cache, Render};
use crate::locks::{discard, lock};
use crate::manifest::Value;

struct Variant {
    render: Arc<Render>,
    /// Its row in the index, if it came from there.
    row: Option<String>,
    used: AtomicBool,
}

pub struct Memory {
    cache: Cache,
    key: String,
    variants: Mutex<HashMap<String, Vec<Arc<Variant>>>>,
    damaged: Arc<AtomicBool>,
}

impl Memory {
    pub fn empty(cache: &Cache, key: String) -> Self {
        Self { cache: cache.clone(), key, variants: Mutex::default(), damaged: Arc::default() }
    }

    pub fn load(cache: &Cache, key: String) -> Self {
        let index = cache
            .get(INDEX, &key)
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .unwrap_or_default();
        let memory = Self::empty(cache, key);
        let rows: Vec<_> = index.par_lines().filter_map(|line| memory.read_row(line)).collect();
        let mut variants = HashMap::<_, Vec<_>>::with_capacity(rows.len());
        rows.into_iter().for_each(|(recipe, own)| variants.entry(recipe).or_default().push(own));
        *lock(&memory.variants) = variants;
        memory
    }

    fn read_row(&self, line: &str) -> Option<(String, Arc<Variant>)> {
        let (recipe, rest) = line.split_once(' ')?;
        let (bodies, render) = rest.split_once(' ')?;
        let mut render: Render = serde_json::from_str(render).ok()?;
        let file = Arc::new(BodyFile {
            cache: self.cache.clone(),
            key: bodies.into(),
            lines: OnceLock::new(),
            damaged: self.damaged.clone(),
        });
        for (index, resource) in render.resources.iter_mut().enumerate() {
            let file = file.clone();
            Arc::get_mut(resource)?.load_body_with(move || file.body(index));
        }
        Some((
            recipe.into(),
            Variant { render: Arc::new(render), row: Some(line.into()), used: false.into() }.into(),
        ))
    }

    pub fn find(&self, recipe: &str, holds: impl Fn(&Render) -> bool) -> Option<Arc<Render>> {
        let mut variants = lock(&self.variants).get(recipe)?.clone();
        variants.sort_by_key(|variant| variant.render.outline.is_some());
        let variant = variants.into_iter().find(|variant| holds(&variant.render))?;
        variant.used.store(true, Ordering::Relaxed);
        Some(variant.render.clone())
    }

    pub fn add(&self, recipe: String, render: Arc<Render>) {
        let variant = Variant { render, row: None, used: true.into() };
        lock(&self.variants).entry(recipe).or_default().push(variant.into());
    }

    /// Whether a body was asked for and could not be read. Nothing learnt since can be trusted.
    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Relaxed)
    }

    /// Keeps the renders that were used.
    pub fn save(&self) {
        let variants = lock(&self.variants);
        let all = variants
            .iter()
            .flat_map(|(recipe, variants)| variants.iter().map(move |variant| (recipe, variant)));
        let kept: Vec<_> = all
            .filter(|(_, variant)| variant.used.load(Ordering::Relaxed) && !variant.render.volatile)
            .collect();
        if kept.iter().all(|(_, variant)| variant.row.is_some()) {
            return;
        }
        let rows = kept.into_par_iter().map(|(recipe, variant)| match &variant.row {
            Some(row) => Cow::from(row),
            None => self.write_row(recipe, &variant.render).unwrap_or_default().into(),
        });
        self.cache.put(INDEX, &self.key, rows.collect::<Vec<_>>().join("\n").as_bytes());
    }

    fn write_row(&self, recipe: &str, render: &Render) -> serde_json::Result<String> {
        let bodies: Vec<_> = render
            .resources
            .iter()
            .map(|resource| serde_json::to_string(resource.body()))
            .collect::<Result<_, _>>()?;
        let bodies = bodies.join("\n");
        let key = key_of(bodies.as_bytes());
        if !bodies.is_empty() {
            self.cache.put(BODIES, &key, bodies.as_bytes());
        }
        Ok(format!("{recipe} {key} {}", serde_json::to_string(render)?))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        discard(std::mem::take(&mut self.variants));
    }
}

struct BodyFile {
    cache: Cache,
    key: String,
    lines: OnceLock<Vec<String>>,
    damaged: Arc<AtomicBool>,
}

impl BodyFile {
    fn body(&self, index: usize) -> Value {
        let lines = self.lines.get_or_init(|| {
            let content = self.cache.get(BODIES, &self.key).unwrap_or_default();
            String::from_utf8_lossy(&content).lines().map(String::from).collect()
        });
        lines.get(index).and_then(|line| serde_json::from_str(line).ok()).unwrap_or_else(|| {
            self.damaged.store(true, Ordering::Relaxed);
            Value::Null
        })
    }
}
