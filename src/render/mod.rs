//! A source becomes resources that remember where they were written.

mod result;

pub use result::{Failure, Gap, Input, Render};
