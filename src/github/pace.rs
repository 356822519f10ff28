//! Spaces out writes, of which GitHub takes about one a second from an installation.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::locks::lock;

/// This many may go at once after a quiet time, so that an ordinary review does not wait.
const BURST: u32 = 5;

pub(super) struct Pace {
    interval: Duration,
    /// When each installation's writes so far would be over, had they come one at a time.
    busy_until: Mutex<HashMap<i64, Instant>>,
}

impl Pace {
    pub fn new(interval: Duration) -> Self {
        Self { interval, busy_until: Mutex::default() }
    }

    /// Books a write, and returns how long it must wait.
    pub fn book(&self, installation: i64, now: Instant) -> Duration {
        let mut busy_until = lock(&self.busy_until);
        busy_until.retain(|_, until| *until > now);
        let until = busy_until.entry(installation).or_insert(now);
        *until += self.interval;
        until.duration_since(now).saturating_sub(self.interval * BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_installation_has_a_pace_of_its_own() {
        let (pace, now) = (Pace::new(Duration::from_secs(1)), Instant::now());
        let waits =
            [1, 1, 1, 1, 1, 1, 1, 2].map(|installation| pace.book(installation, now).as_secs());
        assert_eq!(waits, [0, 0, 0, 0, 0, 1, 2, 0]);
        assert_eq!(pace.book(1, now + Duration::from_secs(3)), Duration::ZERO);
    }
}
