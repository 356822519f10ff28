//! The calls about the App itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use http::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::OnceCell;

use super::client::{Auth, Client};
use super::tokens::{Grant, Permissions, Tokens};
use super::{Described, Error, Host, Remote, Repository, Transport};
use crate::locks::lock;
use crate::store::{Credentials, Scope};

/// A large installation takes many calls to list.
const LISTING_LIFE: Duration = Duration::from_mins(10);

/// By id.
type Listing = Arc<BTreeMap<i64, Described>>;

pub struct App {
    tokens: Arc<Tokens>,
    webhook_secret: SecretString,
    profile: OnceCell<Profile>,
    listings: Mutex<HashMap<i64, (Instant, Listing)>>,
}

#[derive(Deserialize)]
pub struct Profile {
    pub slug: String,
    #[serde(default)]
    pub permissions: Permissions,
    #[serde(default)]
    pub events: Vec<String>,
}

#[derive(Deserialize)]
pub struct Installation {
    pub id: i64,
    #[serde(default)]
    pub account: serde_json::Value,
    #[serde(default)]
    pub permissions: Permissions,
}

#[derive(Deserialize)]
pub struct Delivery {
    pub id: u64,
    pub guid: String,
    pub delivered_at: DateTime<Utc>,
    pub status_code: u16,
}

impl App {
    pub fn new(transport: Transport, credentials: Credentials) -> anyhow::Result<Self> {
        let tokens = Arc::new(Tokens::new(transport, &credentials)?);
        Ok(Self {
            tokens,
            webhook_secret: credentials.webhook_secret,
            profile: OnceCell::new(),
            listings: Mutex::default(),
        })
    }

    pub fn host(&self) -> &Host {
        self.tokens.transport.host()
    }

    /// Compares in constant time.
    pub fn has_signed(&self, body: &[u8], signature: &str) -> bool {
        let secret = self.webhook_secret.expose_secret();
        octocrab::models::webhook_events::verify_signature(signature, secret, body).is_ok()
    }

    pub async fn profile(&self) -> Result<&Profile, Error> {
        self.profile.get_or_try_init(|| async { self.client().get("/app").await }).await
    }

    pub async fn installations(&self) -> Result<Vec<Installation>, Error> {
        self.client().list("/app/installations").await
    }

    /// Newest first.
    pub async fn deliveries_since(&self, since: DateTime<Utc>) -> Result<Vec<Delivery>, Error> {
        let mut deliveries = Vec::new();
        let take_recent = |page: Vec<Delivery>| {
            let wanted = deliveries.len() + page.len();
            deliveries.extend(page.into_iter().filter(|delivery| delivery.delivered_at >= since));
            deliveries.len() == wanted
        };
        self.client().pages("/app/hook/deliveries", take_recent).await?;
        Ok(deliveries)
    }

    pub async fn redeliver(&self, delivery: &Delivery) -> Result<(), Error> {
        let route = format!("/app/hook/deliveries/{}/attempts", delivery.id);
        self.client().once(Method::POST, &route, &json!({})).await.map(|IgnoredAny| ())
    }

    pub async fn repository(&self, scope: Scope, full_name: &str) -> Result<Repository, Error> {
        let login = format!("{}[bot]", self.profile().await?.slug);
        Ok(Repository::new(self.client_with(Grant::Api(scope)), full_name, Some(login)))
    }

    /// What a repository is called now, and where it is fetched from.
    pub async fn locate(&self, scope: Scope) -> Result<Remote, Error> {
        Ok(self.describe(scope).await?.remote)
    }

    pub async fn describe(&self, scope: Scope) -> Result<Described, Error> {
        let mut listed = self.list_repositories(Grant::Api(scope)).await?;
        listed.remove(&scope.repository).ok_or_else(|| Error::Refused {
            status: StatusCode::NOT_FOUND,
            cause: "the App is not installed on this repository".into(),
        })
    }

    /// All of an installation's.
    pub async fn repositories(&self, installation: i64) -> Result<Listing, Error> {
        // A token may be bound to the repositories that there were when it was made.
        self.tokens.forget(Grant::Listing(installation));
        let listing = Arc::new(self.list_repositories(Grant::Listing(installation)).await?);
        let mut listings = lock(&self.listings);
        listings.retain(|_, (made, _)| made.elapsed() < LISTING_LIFE);
        listings.insert(installation, (Instant::now(), listing.clone()));
        Ok(listing)
    }

    /// The same, as of some minutes ago.
    pub async fn recent_repositories(&self, installation: i64) -> Result<Listing, Error> {
        let known = lock(&self.listings).get(&installation).cloned();
        match known.filter(|(made, _)| made.elapsed() < LISTING_LIFE) {
            Some((_, listing)) => Ok(listing),
            None => self.repositories(installation).await,
        }
    }

    async fn list_repositories(&self, grant: Grant) -> Result<BTreeMap<i64, Described>, Error> {
        #[derive(Deserialize)]
        struct Page {
            total_count: usize,
            repositories: Vec<Described>,
        }
        let (mut all, mut totals) = (BTreeMap::new(), Vec::new());
        let take = |page: Page| {
            totals.push(page.total_count);
            all.extend(page.repositories.into_iter().map(|listed| (listed.id, listed)));
            true
        };
        self.client_with(grant).pages("/installation/repositories", take).await?;
        // When pages shift one can be skipped, and its data would be deleted.
        if totals.windows(2).any(|pair| pair[0] != pair[1]) {
            return Err(Error::Unavailable(
                "the repositories changed while they were listed".into(),
            ));
        }
        Ok(all)
    }

    /// A token for git, which can read one repository and do nothing else.
    pub async fn fetch_token(&self, scope: Scope) -> Result<SecretString, Error> {
        Ok(self.tokens.token(Grant::Fetch(scope)).await?.secret)
    }

    /// git does not say why it failed, so any failure counts against its token.
    pub fn note_failed_fetch(&self, scope: Scope) {
        self.tokens.note_refusal(Grant::Fetch(scope));
    }

    fn client(&self) -> Client {
        Client { transport: self.tokens.transport.clone(), auth: Auth::App(self.tokens.clone()) }
    }

    fn client_with(&self, grant: Grant) -> Client {
        Client {
            transport: self.tokens.transport.clone(),
            auth: Auth::Installation(self.tokens.clone(), grant),
        }
    }
}
