//! A highlight, before those of all applications are merged and put in order.

use crate::report::Topic;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub topic: Topic,
    /// The lowest is told first.
    pub rank: usize,
    pub text: String,
}
