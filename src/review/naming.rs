//! How the repository and its branches are called. What the request does not say, the clone does.

use super::Request;
use crate::git::Repository;

pub struct Naming {
    pub url: Option<String>,
    /// The one that the change merges into.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
}

impl Naming {
    pub fn of(request: &Request, repository: &Repository, base: Option<&str>) -> Self {
        Self {
            url: request.repo_url.clone().or_else(|| repository.origin_url()),
            branch: request.base_branch.clone().or_else(|| repository.branch_name(base?)),
            default_branch: request
                .default_branch
                .clone()
                .or_else(|| repository.default_branch_name()),
        }
    }
}
