//! The renders of a repository's latest review, so that the next one parses nothing untouched.
//!
//! The index lists every render with its inputs and resource identities. Bodies are in files of
//! their own, and are read when a rule asks for one. A supplement to the index holds the latest
//! renders while they are few, which spares writing all of it again.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::cache::{BODIES, INDEX, key_of, lines_of};
use super::{Cache, Render, tool, workspace};
use crate::locks::{LIGHT_ITEMS, discard, lock};
use crate::manifest::Value;

/// The index is written again once one row in so many is missing from it, or of no use.
const ROWS_PER_FLAW: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Index,
    Supplement,
}

struct Variant {
    render: Arc<Render>,
    /// Where its row is, if it has one.
    row: Option<(Part, Range<usize>)>,
    used: AtomicBool,
}

pub struct Memory {
    cache: Cache,
    key: String,
    /// Of the renderer. It is the first line of each part.
    identity: String,
    /// By part.
    texts: [String; 2],
    variants: Mutex<HashMap<String, SmallVec<[Arc<Variant>; 2]>>>,
    damaged: Arc<AtomicBool>,
}

impl Memory {
    /// `name` tells the repository from others. Without `recall` it starts empty.
    pub fn open(cache: &Cache, name: &str, recall: bool) -> Self {
        let mut memory = Self {
            cache: cache.clone(),
            key: key_of(format!("{name} {:?}", tool::own_identity()).as_bytes()),
            identity: String::new(),
            texts: Default::default(),
            variants: Mutex::default(),
            damaged: Arc::default(),
        };
        if recall && workspace::kept_runs().is_none() {
            memory.load();
        }
        memory
    }

    /// Forgets all unless it was rendered under the same identity.
    pub(super) fn under(mut self, identity: &str) -> Self {
        if self.identity != identity {
            lock(&self.variants).clear();
            self.identity = identity.into();
        }
        self
    }

    fn load(&mut self) {
        let parts = [Part::Index, Part::Supplement];
        self.texts =
            parts.map(|part| self.cache.text(INDEX, &self.key_of(part)).unwrap_or_default());
        self.identity = self.texts[0].lines().next().unwrap_or_default().into();
        let text = |part: Part| &self.texts[part as usize];
        let sound =
            parts.into_iter().filter(|own| text(*own).lines().next() == Some(&self.identity));
        let rows =
            sound.flat_map(|part| lines_of(text(part)).skip(1).map(move |line| (part, line)));
        let rows: Vec<_> = Vec::from_iter(rows)
            .into_par_iter()
            .with_min_len(LIGHT_ITEMS)
            .filter_map(|row| self.read_row(row))
            .collect();
        let mut variants = HashMap::<_, SmallVec<_>>::with_capacity(rows.len());
        rows.into_iter().for_each(|(recipe, own)| variants.entry(recipe).or_default().push(own));
        self.variants = variants.into();
    }

    fn key_of(&self, part: Part) -> String {
        format!("{}-{}", self.key, part as usize)
    }

    fn text_of(&self, (part, range): &(Part, Range<usize>)) -> &str {
        &self.texts[*part as usize][range.clone()]
    }

    fn read_row(&self, row: (Part, Range<usize>)) -> Option<(String, Arc<Variant>)> {
        let (recipe, rest) = self.text_of(&row).split_once(' ')?;
        let (bodies, render) = rest.split_once(' ')?;
        let mut render: Render = serde_json::from_str(render).ok()?;
        let file = LazyCell::new(|| {
            Arc::new(BodyFile {
                cache: self.cache.clone(),
                key: bodies.into(),
                lines: OnceLock::new(),
                damaged: self.damaged.clone(),
            })
        });
        for (index, resource) in render.resources.iter_mut().enumerate() {
            let file = Arc::clone(&file);
            Arc::get_mut(resource)?.load_body_with(move || file.body(index));
        }
        let variant = Variant { render: Arc::new(render), row: Some(row), used: false.into() };
        Some((recipe.into(), variant.into()))
    }

    pub(super) fn find(
        &self,
        recipe: &str,
        holds: impl Fn(&Render) -> bool,
    ) -> Option<Arc<Render>> {
        let mut variants = lock(&self.variants).get(recipe)?.clone();
        variants.sort_by_key(|variant| variant.render.outline.is_some());
        let variant = variants.into_iter().find(|variant| holds(&variant.render))?;
        variant.used.store(true, Ordering::Relaxed);
        Some(variant.render.clone())
    }

    /// Of two that were made at once, the first counts, so that both sides of a change hold the same.
    pub(super) fn add(&self, recipe: String, render: Render) -> Arc<Render> {
        let is_its_twin =
            |own: &&Arc<Variant>| own.row.is_none() && grounds(&own.render) == grounds(&render);
        let mut all = lock(&self.variants);
        let variants = all.entry(recipe).or_default();
        if let Some(twin) = variants.iter().find(is_its_twin) {
            return twin.render.clone();
        }
        let render = Arc::new(render);
        variants.push(Variant { render: render.clone(), row: None, used: true.into() }.into());
        render
    }

    /// Whether a body was asked for and could not be read. Nothing learnt since can be trusted.
    pub(super) fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Relaxed)
    }

    /// Keeps the renders that were used.
    pub(super) fn save(&self) {
        let variants = lock(&self.variants);
        let all = variants
            .iter()
            .flat_map(|(recipe, variants)| variants.iter().map(move |variant| (recipe, variant)));
        let is_indexed = |own: &Variant| matches!(own.row, Some((Part::Index, _)));
        let indexed = all.clone().filter(|(_, own)| is_indexed(own)).count();
        let mut kept: Vec<_> = all
            .filter(|(_, variant)| variant.used.load(Ordering::Relaxed) && !variant.render.volatile)
            .collect();
        if kept.iter().all(|(_, variant)| variant.row.is_some()) {
            return;
        }
        let sound = kept.iter().filter(|(_, own)| is_indexed(own)).count();
        let flaws = (indexed - sound) + (kept.len() - sound);
        let part = if flaws * ROWS_PER_FLAW < indexed { Part::Supplement } else { Part::Index };
        match part {
            Part::Supplement => kept.retain(|(_, own)| !is_indexed(own)),
            Part::Index => self.cache.put(INDEX, &self.key_of(Part::Supplement), b""),
        }
        let rows = kept.into_par_iter().map(|(recipe, variant)| match &variant.row {
            Some(row) => Cow::from(self.text_of(row)),
            None => self.write_row(recipe, &variant.render).unwrap_or_default().into(),
        });
        let mut lines = vec![Cow::from(&self.identity)];
        lines.par_extend(rows);
        self.cache.put(INDEX, &self.key_of(part), lines.join("\n").as_bytes());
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
        let mut fields = serde_json::to_value(render)?;
        let is_default = |own: &Value| {
            own.is_null() || own == false || own.as_array().is_some_and(Vec::is_empty)
        };
        fields.as_object_mut().into_iter().for_each(|all| all.retain(|_, own| !is_default(own)));
        Ok(format!("{recipe} {key} {fields}"))
    }
}

/// All that two renders of one recipe can differ by.
fn grounds(render: &Render) -> impl PartialEq {
    (&render.inputs, &render.capabilities, &render.not_in_clone, render.outline.is_some())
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
