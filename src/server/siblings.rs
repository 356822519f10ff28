//! What a review may read of the other repositories of its installation.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use secrecy::SecretString;
use url::Url;

use super::faults::Final;
use super::run::Run;
use crate::git::Address;
use crate::github::{
    Audience, Described, Mirror, Pull, Remote, opened_with, settings_repository_of, unless_denied,
};
use crate::render::Sibling;
use crate::review::Elsewhere;
use crate::store::Scope;

pub struct Siblings<'a> {
    run: &'a Run,
    /// Who sees the review.
    pub audience: Audience,
    listed: Arc<BTreeMap<i64, Described>>,
}

impl<'a> Siblings<'a> {
    /// A pull request says who sees it, which saves asking.
    pub async fn of(run: &'a Run, pull: Option<&Pull>) -> Result<Self> {
        let (app, scope) = (run.app()?, run.job.scope);
        let audience = match pull {
            Some(pull) => pull.audience(),
            None => unless_denied(app.describe(scope).await)?
                .map(|own| own.audience)
                .unwrap_or_default(),
        };
        let listed = unless_denied(app.recent_repositories(scope.installation).await)?;
        Ok(Self { run, audience, listed: listed.unwrap_or_default() })
    }

    /// Whether the review may use the schemas that were stored from a repository, or with 0 from none.
    pub fn may_use_schemas_of(&self, repository: i64) -> bool {
        let is_as_open = |other: &Described| self.audience.may_show(&other.audience);
        [0, self.run.job.scope.repository].contains(&repository)
            || self.listed.get(&repository).map_or(self.audience.is_private(), is_as_open)
    }

    pub async fn open(&self, address: String) -> Result<Option<Sibling>> {
        let is_meant = |own: &&Described| Address::new(&own.remote.clone_url).as_str() == address;
        let Some(listed) = self.listed.values().find(is_meant) else { return Ok(None) };
        Ok(match self.access(listed).await? {
            None => Some(Sibling::Closed),
            Some(_) if !self.run.server.config.reads_siblings => None,
            Some((_, url, token)) => Some(opened_with(url, token)),
        })
    }

    /// The server fetches these itself, so that they hold for a fork too.
    pub async fn settings(&self, own: &Remote, workspace: &Path) -> Result<Option<Elsewhere>> {
        let name = settings_repository_of(&own.full_name).unwrap_or_default();
        let is_meant = |other: &&Described| other.remote.full_name.eq_ignore_ascii_case(&name);
        let Some(listed) = self.listed.values().find(is_meant) else { return Ok(None) };
        let Some((remote, url, token)) = self.access(listed).await? else {
            tracing::warn!("the settings in {name} do not hold here, since fewer may see them");
            return Ok(None);
        };
        let (mirror, app) = (Mirror::in_folder(&workspace.join("organisation")), self.run.app()?);
        let fetched = mirror.fetch(&url, &token, None).await;
        fetched.inspect_err(|_| app.note_failed_fetch(self.scope_of(listed)))?;
        Ok(mirror.at(remote.default_branch.as_deref()).await)
    }

    /// GitHub is asked again, since it may have been made private after it was listed.
    async fn access(&self, listed: &Described) -> Result<Option<(Remote, Url, SecretString)>> {
        let (app, scope) = (self.run.app()?, self.scope_of(listed));
        let described = unless_denied(app.describe(scope).await)?;
        let is_open = |now: &Described| self.audience.may_show(&now.audience);
        let Some(Described { remote, .. }) = described.filter(is_open) else {
            return Ok(None);
        };
        let url = app.host().clone_url(&remote.clone_url).map_err(Final)?;
        Ok(Some((remote, url, app.fetch_token(scope).await?)))
    }

    fn scope_of(&self, other: &Described) -> Scope {
        Scope { repository: other.id, ..self.run.job.scope }
    }
}
