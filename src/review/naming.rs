//! How the repository and its branches are called. What the request does not say, git is asked.

use anyhow::Result;

use super::Request;
use crate::git::Repository;
use crate::locks::beside;

pub struct Naming {
    pub url: Option<String>,
    /// The one that the change merges into.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
}

/// The repository, and its address.
pub fn open(request: &Request) -> Result<(Repository, Option<String>)> {
    let url = || request.repo_url.clone().or_else(|| Repository::origin_url(&request.repo));
    let (repository, url) = beside(|| Repository::open(&request.repo), url);
    Ok((repository?, url))
}

impl Naming {
    pub fn of(
        request: &Request,
        repository: &Repository,
        url: Option<String>,
        base: Option<&str>,
    ) -> Self {
        Self {
            url,
            branch: request.base_branch.clone().or_else(|| repository.branch_name(base?)),
            default_branch: request
                .default_branch
                .clone()
                .or_else(|| repository.default_branch_name()),
        }
    }
}
