//! The other repositories of the host that the review runs for.

use std::fmt;
use std::sync::Arc;

use super::Account;
use crate::git::Address;

#[derive(Clone)]
pub enum Sibling {
    /// The login is good for this repository alone.
    Open { url: String, account: Account },
    /// Some who see the review may not see this, so no login is used for it.
    Closed,
}

type Ask = dyn Fn(&Address) -> Option<Sibling> + Send + Sync;

/// Asked when a repository is first needed.
#[derive(Clone)]
pub struct Siblings(pub Arc<Ask>);

impl fmt::Debug for Siblings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Siblings")
    }
}
