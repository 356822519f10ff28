//! Encrypts what the set-up page stores, with a key that the operator keeps apart from the database.

use anyhow::{Context, Result, anyhow, ensure};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

/// Then, in base 64, the nonce and the text with its tag.
const PREFIX: &str = "aes-256-gcm:";
const SHORTEST_KEY: usize = 32;

/// Without a key, texts are stored as they are.
#[derive(Default)]
pub struct Seal(Option<RandomizedNonceKey>);

impl Seal {
    pub fn new(key: &str) -> Result<Self> {
        let key = key.trim();
        ensure!(
            key.len() >= SHORTEST_KEY,
            "PRESYNC_ENCRYPTION_KEY needs {SHORTEST_KEY} characters or more; `openssl rand -base64 32` makes one"
        );
        let key = blake3::derive_key("presync stored credentials", key.as_bytes());
        Ok(Self(Some(RandomizedNonceKey::new(&AES_256_GCM, &key)?)))
    }

    /// Whether this would be stored differently now.
    pub(super) fn would_close(&self, stored: &str) -> bool {
        self.0.is_some() && !stored.starts_with(PREFIX)
    }

    pub(super) fn close(&self, secret: &SecretString) -> Result<String> {
        let Some(key) = &self.0 else { return Ok(secret.expose_secret().into()) };
        let mut bytes = secret.expose_secret().as_bytes().to_vec();
        let nonce = key.seal_in_place_append_tag(Aad::empty(), &mut bytes)?;
        Ok(format!("{PREFIX}{}", BASE64_STANDARD.encode([&nonce.as_ref()[..], &bytes].concat())))
    }

    pub(super) fn open(&self, stored: &str) -> Result<SecretString> {
        let Some(sealed) = stored.strip_prefix(PREFIX) else { return Ok(stored.into()) };
        let key = self
            .0
            .as_ref()
            .context("the App's stored key is encrypted; set PRESYNC_ENCRYPTION_KEY")?;
        let opened = || {
            let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
            let (nonce, text) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            let text = key.open_in_place(Nonce::from(&*nonce), Aad::empty(), text).ok()?;
            Some(str::from_utf8(text).ok()?.into())
        };
        opened().ok_or_else(|| {
            anyhow!(
                "PRESYNC_ENCRYPTION_KEY is not the key that the App's stored key was encrypted with"
            )
        })
    }
}
