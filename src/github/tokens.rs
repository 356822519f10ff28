//! The App's JWT, and the narrow tokens that it mints.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use chrono::{DateTime, TimeDelta, Utc};
use http::{Method, StatusCode};
use jsonwebtoken::EncodingKey;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::Error;
use super::transport::{Transport, repeat};
use crate::git::decode;
use crate::locks::lock;
use crate::store::{Credentials, Scope};

/// A token is replaced this long before it ends, which must outlast a fetch.
const TOKEN_MARGIN: TimeDelta = TimeDelta::minutes(15);
/// A token this young may not have reached all of GitHub's servers, and nor would another.
const FRESH_TOKEN: Duration = Duration::from_secs(10);
const REFUSALS_OF_FRESH_TOKEN: u32 = 3;

pub type Permissions = BTreeMap<String, String>;

pub struct Tokens {
    id: u64,
    key: EncodingKey,
    pub transport: Transport,
    minted: Mutex<HashMap<Grant, Token>>,
}

/// What a token is good for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grant {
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
pub struct Token {
    pub secret: SecretString,
    pub permissions: Permissions,
    expires_at: DateTime<Utc>,
    minted_at: Instant,
    refusals: u32,
}

impl Tokens {
    pub fn new(transport: Transport, credentials: &Credentials) -> anyhow::Result<Self> {
        let pem = decode(credentials.private_key.expose_secret());
        let id = credentials.id.try_into().context("the App id must be positive")?;
        let key = EncodingKey::from_rsa_pem(pem.as_bytes())
            .context("the private key is not an RSA key in PEM form")?;
        let tokens = Self { id, key, transport, minted: Mutex::default() };
        tokens.jwt()?;
        Ok(tokens)
    }

    pub fn forget(&self, grant: Grant) {
        lock(&self.minted).remove(&grant);
    }

    pub fn jwt(&self) -> Result<SecretString, Error> {
        let signed = octocrab::auth::create_jwt(self.id.into(), &self.key);
        signed.map(SecretString::from).map_err(|error| Error::Refused {
            status: StatusCode::UNAUTHORIZED,
            cause: format!("cannot sign with the App's private key: {error}"),
        })
    }

    pub async fn token(&self, grant: Grant) -> Result<Token, Error> {
        let needed_until = DateTime::<Utc>::from(SystemTime::now()) + TOKEN_MARGIN;
        let lasts = |token: &Token| token.expires_at > needed_until;
        if let Some(token) = lock(&self.minted).get(&grant).filter(|token| lasts(token)) {
            return Ok(token.clone());
        }
        let token = repeat(|| self.mint(grant)).await?;
        let mut tokens = lock(&self.minted);
        tokens.retain(|_, token| lasts(token));
        tokens.insert(grant, token.clone());
        Ok(token)
    }

    /// Returns how often the token has been refused, if it is worth another try. Otherwise it ran
    /// out or was revoked, and is dropped.
    pub fn note_refusal(&self, grant: Grant) -> Option<u32> {
        let mut tokens = lock(&self.minted);
        let token = tokens.get_mut(&grant)?;
        token.refusals += 1;
        if token.minted_at.elapsed() < FRESH_TOKEN && token.refusals <= REFUSALS_OF_FRESH_TOKEN {
            return Some(token.refusals);
        }
        tokens.remove(&grant);
        None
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
            .transport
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
