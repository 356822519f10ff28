//! `app.yml`, and the flow that turns it into an App.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Permissions, Transport};
use crate::store::Credentials;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    name: String,
    description: String,
    public: bool,
    pub default_permissions: Permissions,
    pub default_events: Vec<String>,
}

pub struct NewApp {
    pub credentials: Credentials,
    /// Its page on GitHub.
    pub page: String,
}

impl Manifest {
    pub fn bundled() -> Result<Self> {
        Ok(serde_yaml::from_str(include_str!("../../app.yml"))?)
    }

    /// What the browser posts to GitHub. `page` is the server as the browser reaches it, which
    /// through a port forward is not where GitHub does.
    pub fn for_server(&self, public_url: &str, page: &str) -> Value {
        let mut manifest = json!(self);
        manifest["url"] = json!(public_url);
        manifest["hook_attributes"] = json!({ "url": format!("{public_url}/webhook") });
        manifest["redirect_url"] = json!(format!("{page}/setup/done"));
        manifest
    }

    /// The permissions of the manifest that `granted` lacks, as `name: level`.
    pub fn lacking(&self, granted: &Permissions) -> Vec<String> {
        let covered = |name: &str, level: &str| {
            granted.get(name).is_some_and(|has| has == level || has == "write")
        };
        let missing = self.default_permissions.iter().filter(|(name, level)| !covered(name, level));
        missing.map(|(name, level)| format!("{name}: {level}")).collect()
    }

    /// Trades the code from GitHub's redirect for the new App.
    pub async fn convert(transport: &Transport, code: &str) -> Result<NewApp> {
        #[derive(Deserialize)]
        struct Created {
            id: i64,
            html_url: String,
            pem: String,
            webhook_secret: Option<String>,
        }
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        ensure!(!code.is_empty() && code.chars().all(plain), "this is not a code from GitHub");
        let path = transport.host().rest_path(&format!("/app-manifests/{code}/conversions"));
        let answer = transport.send(Method::POST, &path, None, None).await;
        // Until it is used, the code is worth as much as the key.
        let answer =
            answer.map_err(|error| anyhow::anyhow!(error.to_string().replace(code, "CODE")))?;
        let created: Created = answer.parse()?;
        let secret = created.webhook_secret.context("GitHub gave the App no webhook secret")?;
        let credentials = Credentials {
            id: created.id,
            private_key: created.pem.into(),
            webhook_secret: secret.into(),
        };
        Ok(NewApp { credentials, page: created.html_url })
    }
}
