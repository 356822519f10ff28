//! A render that is made when it is first looked at.

use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::kustomize::together::{self, Member};
use super::{Outline, Render};
use crate::locks::{STACK_BYTES, beside};

/// Drafts that may share a run are prepared together, which takes memory.
const AT_A_TIME: usize = 256;

/// It reads as the finished render, so code that knows nothing of drafts is slow, and never wrong.
#[derive(Clone)]
pub struct Rendering {
    known: Arc<Render>,
    rest: Option<Arc<Rest>>,
}

pub(super) trait Unfinished: Send + Sync {
    fn finish(&self) -> Arc<Render>;

    /// Its run, if that can be shared.
    fn as_member(&self) -> Option<Member>;
}

struct Rest {
    /// As the renderer remembers it, which is the same for the same inputs.
    draft: Arc<Render>,
    work: Box<dyn Unfinished>,
    finished: OnceLock<Arc<Render>>,
}

impl Rendering {
    pub(super) fn later(
        known: Arc<Render>,
        draft: Arc<Render>,
        work: impl Unfinished + 'static,
    ) -> Self {
        let rest = Rest { draft, work: Box::new(work), finished: OnceLock::new() };
        Self { known, rest: Some(Arc::new(rest)) }
    }

    /// What it takes no renderer to know: the inputs, and the pieces that are out of reach.
    pub fn known(&self) -> &Render {
        &self.known
    }

    /// `None` if it never was a draft.
    pub fn outline(&self) -> Option<&Outline> {
        self.known.outline.as_ref()
    }

    pub fn is_finished(&self) -> bool {
        self.finished().is_some()
    }

    fn finished(&self) -> Option<&Arc<Render>> {
        self.rest.as_ref().map_or(Some(&self.known), |rest| rest.finished.get())
    }

    fn finish(&self) -> &Arc<Render> {
        self.rest
            .as_ref()
            .map_or(&self.known, |rest| rest.finished.get_or_init(|| rest.work.finish()))
    }

    /// No draft any more.
    pub fn settled(&self) -> Self {
        self.finish().clone().into()
    }

    /// Whether both are sure to be alike. Nothing is rendered to find out.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (one, another) = (&self.known, &other.known);
        let drafts = self.rest.as_ref().zip(other.rest.as_ref());
        self.finished().zip(other.finished()).is_some_and(|(own, its)| Arc::ptr_eq(own, its))
            || drafts.is_some_and(|(own, its)| Arc::ptr_eq(&own.draft, &its.draft))
                && (Arc::ptr_eq(one, another)
                    || (&one.inputs, &one.gaps) == (&another.inputs, &another.gaps))
    }

    /// On all cores.
    pub fn finish_all<'a>(all: impl IntoIterator<Item = &'a Self>) {
        // A thread of the common pool takes other work while it waits, which may need a lock that it holds.
        static POOL: LazyLock<Option<ThreadPool>> =
            LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());
        let drafts: Vec<_> = all.into_iter().filter(|own| !own.is_finished()).collect();
        // A thread that met one a second time would only wait for it.
        let mut seen = HashSet::new();
        let is_first =
            |own: &&&Self| seen.insert(own.rest.as_ref().map(|rest| Arc::as_ptr(&rest.draft)));
        let distinct = Vec::from_iter(drafts.iter().filter(is_first));
        if let Some(pool) = (distinct.len() > 1).then(|| POOL.as_ref()).flatten() {
            let finish = |some: &[&&Self]| {
                if some.len() > pool.current_num_threads() {
                    let members =
                        some.par_iter().filter_map(|own| own.rest.as_ref()?.work.as_member());
                    together::run(members.collect());
                }
                some.par_iter().with_max_len(1).for_each(|own| _ = own.finish());
            };
            beside(|| (), || pool.install(|| distinct.chunks(AT_A_TIME).for_each(finish)));
        }
        drafts.iter().for_each(|own| _ = own.finish());
    }
}

impl Default for Rendering {
    fn default() -> Self {
        static NOTHING: LazyLock<Arc<Render>> = LazyLock::new(Arc::default);
        NOTHING.clone().into()
    }
}

impl From<Arc<Render>> for Rendering {
    fn from(known: Arc<Render>) -> Self {
        Self { known, rest: None }
    }
}

impl Deref for Rendering {
    type Target = Render;

    fn deref(&self) -> &Render {
        self.finish()
    }
}

impl fmt::Debug for Rendering {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.known.fmt(out)
    }
}
