//! What a job's token lets its review read of the owner's other repositories.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use secrecy::SecretString;
use tokio::runtime::Handle;

use crate::git::Address;
use crate::github::{
    Audience, Described, Host, Mirror, Repository, is_repository_name, opened_with,
    settings_repository_of,
};
use crate::render::{Sibling, Siblings};
use crate::review::Elsewhere;

pub struct JobToken {
    pub token: SecretString,
    pub host: Host,
    pub repository: Arc<Repository>,
    pub address: Address,
    /// Who sees the review.
    pub audience: Audience,
    pub runtime: Handle,
}

impl JobToken {
    /// The organisation's, fetched into `folder`.
    pub async fn settings(&self, folder: &Path) -> Result<Option<Elsewhere>> {
        let Some(name) = settings_repository_of(self.address.path()) else { return Ok(None) };
        let described = self.repository.other(&name).await?;
        let is_open = |other: &Described| self.audience.may_show(&other.audience);
        let Some(Described { remote, .. }) = described.filter(is_open) else { return Ok(None) };
        let (mirror, url) = (Mirror::in_folder(folder), self.host.clone_url(&remote.clone_url)?);
        mirror.fetch(&url, &self.token, None).await.with_context(|| format!("in {name}"))?;
        Ok(mirror.at(remote.default_branch.as_deref()).await)
    }

    pub fn siblings(self) -> Siblings {
        Siblings(Arc::new(move |address| self.open(address)))
    }

    fn open(&self, address: &Address) -> Option<Sibling> {
        let owner = |address: &Address| crate::git::path::parent(address.as_str()).to_owned();
        if owner(address) != owner(&self.address) || !is_repository_name(address.path()) {
            return None;
        }
        let other = match self.runtime.block_on(self.repository.other(address.path())) {
            Ok(described) => described?,
            Err(_) => return Some(Sibling::Closed),
        };
        let url = self.host.clone_url(&other.remote.clone_url).ok()?;
        Some(match self.audience.may_show(&other.audience) {
            true => opened_with(url, self.token.clone()),
            false => Sibling::Closed,
        })
    }
}
