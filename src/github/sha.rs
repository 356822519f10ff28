use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// A commit id, which is safe in a route and as an argument of git.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha(String);

impl TryFrom<String> for Sha {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let valid =
            matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(valid, "expected a commit id");
        Ok(Self(text))
    }
}

impl std::ops::Deref for Sha {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Sha {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}
