//! The App's key, its JWT and the tokens that it is given.

use std::sync::OnceLock;
use std::time::Duration;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};

use super::api::{Refusal, Reply};
use super::state::{Permissions, State, Token, timestamp};
use super::{APP_ID, BOT};

const SUSPENDED: Refusal = (403, "This installation has been suspended");

pub struct Key {
    pub pem: String,
    public: DecodingKey,
}

pub fn key() -> &'static Key {
    /// GitHub hands out PKCS #1, which for this size follows a PKCS #8 header of fixed length.
    const HEADER: usize = 26;
    static KEY: OnceLock<Key> = OnceLock::new();
    KEY.get_or_init(|| {
        let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
        let encoded = BASE64_STANDARD.encode(&pair.as_der().unwrap().as_ref()[HEADER..]);
        let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        let label = "RSA PRIVATE KEY";
        Key {
            pem: format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n")),
            public: DecodingKey::from_rsa_der(pair.public_key().as_ref()),
        }
    })
}

pub fn verify_jwt(bearer: &str) -> Result<(), Refusal> {
    let mut validation = Validation::new(Algorithm::RS256);
    validation.leeway = 0;
    let decoded = jsonwebtoken::decode::<Value>(bearer, &key().public, &validation);
    let claims = decoded.map_err(|_| (401, "A JSON web token could not be decoded"))?.claims;
    let now = jsonwebtoken::get_current_timestamp();
    let ours = claims["iss"] == APP_ID || claims["iss"].as_str() == Some(&APP_ID.to_string());
    let timely = claims["iat"].as_u64().is_some_and(|at| at <= now)
        && claims["exp"].as_u64() <= Some(now + 600);
    if ours && timely {
        Ok(())
    } else {
        Err((401, "The claims of the JSON web token are not valid"))
    }
}

fn covers(granted: &Permissions, name: &str, level: &str) -> bool {
    granted.get(name).is_some_and(|has| has == level || has == "write")
}

impl Token {
    pub fn require(&self, name: &str, level: &str) -> Result<(), Refusal> {
        let refusal = (403, "Resource not accessible by integration");
        covers(&self.permissions, name, level).then_some(()).ok_or(refusal)
    }
}

impl State {
    pub fn token(&mut self, bearer: &str) -> Result<Token, Refusal> {
        const UNKNOWN: Refusal = (401, "Bad credentials");
        if let Some(left @ 1..) = self.token_refusals.get_mut(bearer) {
            *left -= 1;
            return Err(UNKNOWN);
        }
        let token = self.tokens.get(bearer).cloned().ok_or(UNKNOWN)?;
        let is_suspended = |id| self.suspended.contains(&self.repositories[id].installation);
        if token.repositories.iter().any(is_suspended) { Err(SUSPENDED) } else { Ok(token) }
    }

    pub fn add_token(&mut self, token: Token) -> String {
        let secret = format!("ghs_{}.{}", self.next_id(), "t0ken".repeat(100));
        self.tokens.insert(secret.clone(), token);
        self.token_refusals.insert(secret.clone(), self.new_token_refusals);
        secret
    }

    /// The token of a workflow job.
    pub fn job_token(&mut self, repository: u64, level: &str) -> String {
        let permissions = [("contents", "read"), ("metadata", "read"), ("pull_requests", level)]
            .map(|(name, level)| (name.to_owned(), level.to_owned()));
        let login = "github-actions[bot]".to_owned();
        self.add_token(Token {
            login,
            repositories: vec![repository],
            permissions: permissions.into(),
        })
    }

    pub(super) fn mint(&mut self, installation: u64, body: &Value) -> Reply {
        if self.suspended.contains(&installation) {
            return Err(SUSPENDED);
        }
        let installed = self
            .repositories
            .iter()
            .filter(|(_, repository)| repository.installation == installation);
        let installed: Vec<u64> = installed.map(|(&id, _)| id).collect();
        if installed.is_empty() {
            return Err((404, "Not Found"));
        }
        let repositories: Vec<u64> = serde_json::from_value(body["repository_ids"].clone())
            .unwrap_or_else(|_| installed.clone());
        let permissions: Permissions = serde_json::from_value(body["permissions"].clone())
            .unwrap_or_else(|_| self.permissions.clone());
        if !repositories.iter().all(|id| installed.contains(id))
            || !permissions.iter().all(|(name, level)| covers(&self.permissions, name, level))
        {
            return Err((
                422,
                "The repositories or permissions requested are not granted to this installation",
            ));
        }
        let token = self.add_token(Token {
            login: BOT.into(),
            repositories,
            permissions: permissions.clone(),
        });
        let expires_at = timestamp(Duration::from_secs(3600));
        Ok((201, json!({ "token": token, "expires_at": expires_at, "permissions": permissions })))
    }
}
