//! What a reader should know of a change before its diff, a line for each topic.

use serde::{Deserialize, Serialize};

use super::words::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Chart,
    Image,
    Removed,
    Added,
    Crd,
    Rights,
    Default,
    Restart,
}

/// Those of one topic stand together, the weightiest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Highlight {
    pub topic: Topic,
    /// Names go in backticks.
    pub text: String,
    pub applications: Vec<String>,
}

/// Resources of one kind in which the same fields change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LikeChanges {
    /// Names go in backticks.
    pub text: String,
    pub applications: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageChange {
    pub before: Option<String>,
    pub after: String,
    pub applications: Vec<String>,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Chart => "Charts",
            Self::Image => "Images",
            Self::Removed => "Removed",
            Self::Added => "Added",
            Self::Crd => "Gone from CRDs",
            Self::Rights => "New rights",
            Self::Default => "Changed defaults that you do not override",
            Self::Restart => "Restarts",
        }
    }
}

/// As many as fit into `bytes`, and how many more there are.
pub fn line(highlights: &[Highlight], bytes: usize, show: impl Fn(&str) -> String) -> String {
    let mut size = 0;
    let texts = highlights.iter().map(|highlight| show(&highlight.text));
    let shown: Vec<_> = texts
        .take_while(|text| {
            size += text.len() + 2;
            size <= bytes
        })
        .collect();
    match (shown.join("; "), highlights.len() - shown.len()) {
        (shown, 0) => shown,
        (shown, all) if shown.is_empty() => format!("{all}, too long to show"),
        (shown, more) => format!("{shown}; and {more} more"),
    }
}

impl LikeChanges {
    pub fn told(&self) -> String {
        match self.applications.len() {
            ..=3 => format!(
                "{} (in {})",
                self.text,
                listed(&self.applications, |name| format!("`{name}`"))
            ),
            many => format!("{} (in {many} applications)", self.text),
        }
    }
}

impl ImageChange {
    /// Without what both sides have in common, and without digests where the tags differ.
    pub fn told(&self) -> String {
        let parts = |image| {
            let (tagged, digest) = str::split_once(image, '@').unwrap_or((image, ""));
            let split = tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
            let (name, tag) = split.unwrap_or((tagged, ""));
            (tagged, name, tag, digest)
        };
        let (after, name, tag, digest) = parts(self.after.as_str());
        match self.before.as_deref().map(parts) {
            None => format!("`{after}` is new"),
            Some((before, .., old)) if before == after && old != digest => {
                format!("`{after}` has another digest")
            }
            Some((_, same, old, _)) if same == name && !old.is_empty() && !tag.is_empty() => {
                format!("`{name}` from `{old}` to `{tag}`")
            }
            Some((before, ..)) => format!("`{before}` to `{after}`"),
        }
    }
}
