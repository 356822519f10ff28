//! Threads, and the state that they share. A panic elsewhere leaves it whole, so poisoning is passed over.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Duration;

/// Deeply nested manifests are walked recursively.
pub const STACK_BYTES: usize = 16 << 20;

/// Of items that take microseconds, fewer are not worth waking another thread.
pub const LIGHT_ITEMS: usize = 32;

/// Results by key. Whoever asks for one that is being worked on waits for it.
pub type Done<T> = Mutex<HashMap<String, Arc<OnceLock<T>>>>;

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn once<T: Clone>(done: &Done<T>, key: &str, work: impl FnOnce() -> T) -> T {
    let cell = lock(done).entry(key.into()).or_default().clone();
    cell.get_or_init(work).clone()
}

/// Does two things at once, outside the pool: its threads must stay free for the work that these hand to it.
pub fn beside<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let there = scope.spawn(there);
        (here(), there.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Frees it a little later, by when most processes have ended. So it must hold nothing but memory.
pub fn discard(large: impl Send + 'static) {
    static BIN: LazyLock<mpsc::Sender<Box<dyn Send>>> = LazyLock::new(|| {
        let (bin, contents) = mpsc::channel();
        let _ = std::thread::Builder::new().spawn(move || {
            for first in &contents {
                std::thread::sleep(Duration::from_millis(100));
                contents.try_iter().chain([first]).for_each(drop);
            }
        });
        bin
    });
    let _ = BIN.send(Box::new(large));
}

/// Works through the items on all cores, likewise outside the pool. The results keep their order.
pub fn on_threads<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) =
        (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for at in turns.take_while(|at| *at < items.len()) {
            results[at].get_or_init(|| work(&items[at]));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(items.len().saturating_sub(1)) {
            // Without this thread the others do more.
            let _ =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
