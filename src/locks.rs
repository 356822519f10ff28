//! Threads, and the state that they share. A panic elsewhere leaves it whole, so poisoning is passed over.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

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
