//! How the repository and its branches are called. What the request does not say, git is asked.

use super::Request;
use crate::git::Repository;

pub struct Naming {
    pub url: Option<String>,
    pub branches: Branches,
}

pub struct Branches {
    /// The one that the change merges into.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
}

pub fn url(request: &Request) -> Option<String> {
    request.repo_url.clone().or_else(|| Repository::origin_url(&request.repo))
}

impl Branches {
    pub fn of(request: &Request, repository: &Repository, base: Option<&str>) -> Self {
        Self {
            branch: request.base_branch.clone().or_else(|| repository.branch_name(base?)),
            default_branch: request
                .default_branch
                .clone()
                .or_else(|| repository.default_branch_name()),
        }
    }
}
