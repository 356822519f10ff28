use std::sync::OnceLock;

use kube_cel::cel::IdedExpr;

use crate::budget::{Bound, Budget};
use crate::manifest::UNKNOWN;
use crate::predict::server::cel_cost;

/// Parsed on first use.
pub struct Expression<'a> {
    pub text: &'a str,
    tree: OnceLock<Result<Option<IdedExpr>, Bound>>,
}

impl<'a> Expression<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tree: OnceLock::new() }
    }

    /// `None` if it does not parse or is not known. One past a limit uses up the budget, which tells of it.
    pub(super) fn tree(&self, budget: &Budget) -> Option<&IdedExpr> {
        if self.text.is_empty() || self.text.contains(UNKNOWN) {
            return None;
        }
        budget.spend(self.text.len() / 4).ok()?;
        let tree = self.tree.get_or_init(|| parse(self.text)).as_ref();
        tree.map_err(|_| budget.spend(usize::MAX)).ok()?.as_ref()
    }
}

pub fn is_readable(text: &str) -> bool {
    matches!(parse(text), Ok(Some(_)))
}

fn parse(text: &str) -> Result<Option<IdedExpr>, Bound> {
    cel_cost::check_size(text)?;
    cel_cost::parse(text, true)
}
