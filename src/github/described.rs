//! A repository as GitHub describes it, and who may see it.

use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::render::{Account, Sibling};

const SETTINGS_REPOSITORY: &str = ".github";

/// Queued jobs hold this as JSON across upgrades.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    pub full_name: String,
    pub clone_url: String,
    pub default_branch: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Described {
    pub id: i64,
    #[serde(flatten)]
    pub remote: Remote,
    #[serde(flatten)]
    pub audience: Audience,
}

/// The default is everyone.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Audience {
    private: bool,
    visibility: Option<String>,
}

impl Audience {
    pub fn is_public(&self) -> bool {
        self.width() == 2
    }

    pub fn is_private(&self) -> bool {
        self.width() == 0
    }

    /// Whether a review here may show what the other holds.
    pub fn may_show(&self, other: &Self) -> bool {
        self.width() <= other.width()
    }

    fn width(&self) -> u8 {
        match (self.visibility.as_deref(), self.private) {
            (Some("internal"), _) => 1,
            (None | Some("public"), false) => 2,
            _ => 0,
        }
    }
}

pub fn is_repository_name(full_name: &str) -> bool {
    let part = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    full_name.split_once('/').is_some_and(|(owner, name)| part(owner) && part(name))
}

/// `owner/.github`, unless that is the repository itself.
pub fn settings_repository_of(full_name: &str) -> Option<String> {
    let (owner, name) = full_name.split_once('/')?;
    (name != SETTINGS_REPOSITORY).then(|| format!("{owner}/{SETTINGS_REPOSITORY}"))
}

pub fn opened_with(url: url::Url, token: SecretString) -> Sibling {
    let account = Account { username: "x-access-token".into(), password: token };
    Sibling::Open { url: url.into(), account }
}
