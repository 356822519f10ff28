//! The App's identity: its JWT, the narrow tokens that it mints, and calls about the App itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use chrono::{DateTime, TimeDelta, Utc};
use http::{Method, StatusCode};
use jsonwebtoken::EncodingKey;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::OnceCell;

use super::client::{Auth, Client, repeat};
use super::{Error, Host, Remote, Repository, Transport};
use crate::store::{Credentials, Scope};

/// A token is replaced this long before it ends, which must outlast a fetch.
const TOKEN_MARGIN: TimeDelta = TimeDelta::minutes(15);
/// A token this young may not have reached all of GitHub's servers, and nor would another.
const FRESH_TOKEN: Duration = Duration::from_secs(10);
const REFUSALS_OF_FRESH_TOKEN: u32 = 3;

pub type Permissions = BTreeMap<String, String>;

pub struct App {
    id: u64,
    key: EncodingKey,
    webhook_secret: SecretString,
    transport: Transport,
    profile: OnceCell<Profile>,
    tokens: Mutex<HashMap<Grant, Token>>,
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

/// What a token is good for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Grant {
    Api(Scope),
    Fetch(Scope),
    /// The only one for more than one repository, of which it reads nothing but metadata.
    Listing(i64),
}

impl Grant {
    pub fn installation(self) -> i64 {
        match self {
            Self::Api(scope) | Self::Fetch(scope) => scope.installation,
            Self::Listing(installation) => installation,
        }
    }
}

#[derive(Clone)]
pub(super) struct Token {
    pub secret: SecretString,
    pub permissions: Permissions,
    expires_at: DateTime<Utc>,
    minted_at: Instant,
    refusals: u32,
}

impl App {
    pub fn new(transport: Transport, credentials: Credentials) -> anyhow::Result<Arc<Self>> {
        let pem = credentials.private_key.expose_secret().trim_start_matches('\u{feff}');
        let app = Self {
            id: credentials.id.try_into().context("the App id must be positive")?,
            key: EncodingKey::from_rsa_pem(pem.as_bytes())
                .context("the private key is not an RSA key in PEM form")?,
            webhook_secret: credentials.webhook_secret,
            transport,
            profile: OnceCell::new(),
            tokens: Mutex::default(),
        };
        app.jwt()?;
        Ok(Arc::new(app))
    }

    pub fn host(&self) -> &Host {
        self.transport.host()
    }

    /// Compares in constant time.
    pub fn has_signed(&self, body: &[u8], signature: &str) -> bool {
        let secret = self.webhook_secret.expose_secret();
        octocrab::models::webhook_events::verify_signature(signature, secret, body).is_ok()
    }

    pub async fn profile(self: &Arc<Self>) -> Result<&Profile, Error> {
        self.profile.get_or_try_init(|| async { self.client().get("/app").await }).await
    }

    pub async fn installations(self: &Arc<Self>) -> Result<Vec<Installation>, Error> {
        self.client().list("/app/installations").await
    }

    /// Newest first.
    pub async fn deliveries_since(
        self: &Arc<Self>,
        since: DateTime<Utc>,
    ) -> Result<Vec<Delivery>, Error> {
        let mut deliveries = Vec::new();
        let take_recent = |page: Vec<Delivery>| {
            let wanted = deliveries.len() + page.len();
            deliveries.extend(page.into_iter().filter(|delivery| delivery.delivered_at >= since));
            deliveries.len() == wanted
        };
        self.client().pages("/app/hook/deliveries", take_recent).await?;
        Ok(deliveries)
    }

    pub async fn redeliver(self: &Arc<Self>, delivery: &Delivery) -> Result<(), Error> {
        let route = format!("/app/hook/deliveries/{}/attempts", delivery.id);
        self.client().once(Method::POST, &route, &json!({})).await.map(|IgnoredAny| ())
    }

    pub async fn repository(
        self: &Arc<Self>,
        scope: Scope,
        full_name: &str,
    ) -> Result<Repository, Error> {
        let login = format!("{}[bot]", self.profile().await?.slug);
        Ok(Repository::new(self.client_with(Grant::Api(scope)), full_name, Some(login)))
    }

    /// What a repository is called now, and where it is fetched from.
    pub async fn locate(self: &Arc<Self>, scope: Scope) -> Result<Remote, Error> {
        let mut listed = self.list_repositories(Grant::Api(scope)).await?;
        listed.remove(&scope.repository).ok_or_else(|| Error::Refused {
            status: StatusCode::NOT_FOUND,
            cause: "the App is not installed on this repository".into(),
        })
    }

    /// All of an installation's, by id.
    pub async fn repositories(
        self: &Arc<Self>,
        installation: i64,
    ) -> Result<BTreeMap<i64, Remote>, Error> {
        // A token may be bound to the repositories that there were when it was made.
        self.tokens().remove(&Grant::Listing(installation));
        self.list_repositories(Grant::Listing(installation)).await
    }

    async fn list_repositories(
        self: &Arc<Self>,
        grant: Grant,
    ) -> Result<BTreeMap<i64, Remote>, Error> {
        #[derive(Deserialize)]
        struct Page {
            total_count: usize,
            repositories: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            id: i64,
            #[serde(flatten)]
            remote: Remote,
        }
        let (mut all, mut totals) = (BTreeMap::new(), Vec::new());
        let take = |page: Page| {
            totals.push(page.total_count);
            all.extend(page.repositories.into_iter().map(|listed| (listed.id, listed.remote)));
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
        Ok(self.token(Grant::Fetch(scope)).await?.secret)
    }

    /// git does not say why it failed, so any failure counts against its token.
    pub fn note_failed_fetch(&self, scope: Scope) {
        self.note_refusal(Grant::Fetch(scope));
    }

    fn client(self: &Arc<Self>) -> Client {
        Client { transport: self.transport.clone(), auth: Auth::App(self.clone()) }
    }

    fn client_with(self: &Arc<Self>, grant: Grant) -> Client {
        Client { transport: self.transport.clone(), auth: Auth::Installation(self.clone(), grant) }
    }

    pub(super) fn jwt(&self) -> Result<SecretString, Error> {
        let signed = octocrab::auth::create_jwt(self.id.into(), &self.key);
        signed.map(SecretString::from).map_err(|error| Error::Refused {
            status: StatusCode::UNAUTHORIZED,
            cause: format!("cannot sign with the App's private key: {error}"),
        })
    }

    pub(super) async fn token(&self, grant: Grant) -> Result<Token, Error> {
        let needed_until = DateTime::<Utc>::from(SystemTime::now()) + TOKEN_MARGIN;
        let lasts = |token: &Token| token.expires_at > needed_until;
        if let Some(token) = self.tokens().get(&grant).filter(|token| lasts(token)) {
            return Ok(token.clone());
        }
        let token = repeat(|| self.mint(grant)).await?;
        let mut tokens = self.tokens();
        tokens.retain(|_, token| lasts(token));
        tokens.insert(grant, token.clone());
        Ok(token)
    }

    /// Returns how often the token has been refused, if it is worth another try. Otherwise it ran
    /// out or was revoked, and is dropped.
    pub(super) fn note_refusal(&self, grant: Grant) -> Option<u32> {
        let mut tokens = self.tokens();
        let token = tokens.get_mut(&grant)?;
        token.refusals += 1;
        if token.minted_at.elapsed() < FRESH_TOKEN && token.refusals <= REFUSALS_OF_FRESH_TOKEN {
            return Some(token.refusals);
        }
        tokens.remove(&grant);
        None
    }

    fn tokens(&self) -> std::sync::MutexGuard<'_, HashMap<Grant, Token>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn mint(&self, grant: Grant) -> Result<Token, Error> {
        #[derive(Deserialize)]
        struct Minted {
            token: String,
            expires_at: DateTime<Utc>,
            #[serde(default)]
            permissions: Permissions,
        }
        let body = match grant {
            Grant::Api(scope) => json!({ "repository_ids": [scope.repository] }),
            Grant::Fetch(scope) => {
                json!({ "repository_ids": [scope.repository], "permissions": { "contents": "read" } })
            }
            Grant::Listing(_) => json!({ "permissions": { "metadata": "read" } }),
        };
        let path = self
            .host()
            .rest_path(&format!("/app/installations/{}/access_tokens", grant.installation()));
        let answer =
            self.transport.send(Method::POST, &path, Some(&self.jwt()?), Some(&body)).await?;
        let Minted { token, expires_at, permissions } = answer.parse()?;
        Ok(Token {
            secret: token.into(),
            permissions,
            expires_at,
            minted_at: Instant::now(),
            refusals: 0,
        })
    }
}
