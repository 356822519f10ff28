//! The calls about one repository's pull requests and their comments.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use http::Method;
use secrecy::SecretString;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::client::{Auth, Client};
use super::hunks::Hunks;
use super::transport::repeat;
use super::{
    Audience, Described, Error, Sha, Transport, unless_denied, unless_missing, unless_refused,
};

const VIEWER: &str = "query { viewer { login } }";
/// The owner of a workflow job's own token.
const ACTIONS_LOGIN: &str = "github-actions[bot]";

pub struct Repository {
    pub(super) client: Client,
    full_name: String,
    /// Who our comments are from.
    login: OnceCell<String>,
}

#[derive(Deserialize)]
pub struct Pull {
    pub number: i64,
    state: String,
    pub head: Branch,
    pub base: Branch,
    pub updated_at: Option<DateTime<Utc>>,
    pub(super) comments: Option<u64>,
    pub(super) review_comments: Option<u64>,
}

#[derive(Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Sha,
    /// Missing once a fork is deleted.
    repo: Option<Owner>,
}

/// The repository that a branch is in.
#[derive(Deserialize)]
struct Owner {
    id: i64,
    clone_url: Option<String>,
    #[serde(flatten)]
    audience: Audience,
}

#[derive(Deserialize)]
pub(super) struct Id {
    pub id: i64,
}

#[derive(Deserialize)]
pub(super) struct User {
    pub login: String,
    #[serde(rename = "type", default)]
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: i64,
    #[serde(default)]
    pub(super) node_id: String,
    #[serde(default)]
    pub body: String,
    user: Option<User>,
    #[serde(default)]
    pub(super) path: String,
    /// Where an inline comment stands now; nowhere once its line has changed.
    pub(super) line: Option<u32>,
    pub(super) start_line: Option<u32>,
}

/// A pull request has two kinds of comment, with the same calls under different routes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Conversation,
    Diff,
}

pub(super) struct Draft<'a> {
    pub path: &'a str,
    pub lines: RangeInclusive<u32>,
    pub body: String,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn belongs_to(&self, repository: i64) -> bool {
        self.base.repo.as_ref().is_none_or(|base| base.id == repository)
    }

    /// Unlike the one in an event, this is not from before a rename.
    pub fn clone_url(&self) -> Option<&str> {
        self.base.repo.as_ref()?.clone_url.as_deref()
    }

    /// Of the repository that it is in.
    pub fn audience(&self) -> Audience {
        self.base.repo.as_ref().map(|base| base.audience.clone()).unwrap_or_default()
    }

    /// The id of the fork that it comes from, which is 0 once that is deleted.
    pub fn fork(&self) -> Option<i64> {
        let [head, base] = [&self.head, &self.base].map(|branch| Some(branch.repo.as_ref()?.id));
        (head.is_none() || head != base).then(|| head.unwrap_or(0))
    }
}

impl Place {
    fn segment(self) -> &'static str {
        match self {
            Self::Conversation => "issues",
            Self::Diff => "pulls",
        }
    }
}

impl Draft<'_> {
    fn to_json(&self) -> Value {
        let mut comment = json!({ "path": self.path, "body": self.body, "line": self.lines.end(), "side": "RIGHT" });
        if self.lines.start() < self.lines.end() {
            comment["start_line"] = json!(self.lines.start());
            comment["start_side"] = json!("RIGHT");
        }
        comment
    }
}

impl Repository {
    pub(super) fn new(client: Client, full_name: &str, login: Option<String>) -> Self {
        Self { client, full_name: full_name.to_owned(), login: OnceCell::new_with(login) }
    }

    /// Without a login, GitHub is asked whose token it is.
    pub fn with_token(
        transport: Transport,
        token: SecretString,
        full_name: &str,
        login: Option<String>,
    ) -> Self {
        Self::new(Client { transport, auth: Auth::Token(token) }, full_name, login)
    }

    pub fn web_url(&self) -> String {
        format!("{}/{}", self.client.transport.host().web(), self.full_name)
    }

    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.full_name)
    }

    /// Another repository, if the token can see it.
    pub async fn other(&self, full_name: &str) -> Result<Option<Described>, Error> {
        unless_denied(self.client.get(&format!("/repos/{full_name}")).await)
    }

    pub async fn pull(&self, number: i64) -> Result<Pull, Error> {
        self.client.get(&self.route(&format!("pulls/{number}"))).await
    }

    pub async fn open_pulls(&self) -> Result<Vec<Pull>, Error> {
        self.client.list(&self.route("pulls?state=open")).await
    }

    pub async fn may_write(&self, login: &str) -> Result<bool, Error> {
        let login: String = url::form_urlencoded::byte_serialize(login.as_bytes()).collect();
        let route = self.route(&format!("collaborators/{login}/permission"));
        let answer = unless_missing(self.client.get::<Value>(&route).await)?.unwrap_or_default();
        Ok(matches!(answer["permission"].as_str(), Some("admin" | "write")))
    }

    /// `None` if GitHub keeps failing to list the files, as it does for a very large change.
    pub(super) async fn hunks(&self, pull: i64) -> Result<Option<Hunks>, Error> {
        let route = self.route(&format!("pulls/{pull}/files"));
        for retry_delays in [0, 1, 3] {
            self.client.transport.wait(retry_delays).await;
            match self.client.list(&route).await {
                Err(Error::Unavailable(cause)) => tracing::warn!("{cause}"),
                listed => return Ok(unless_refused(listed)?.map(Hunks::of)),
            }
        }
        Ok(None)
    }

    /// Anyone can copy a hidden marker, so only the author makes a comment ours.
    pub async fn our_comments(&self, place: Place, pull: i64) -> Result<Vec<Comment>, Error> {
        let route = self.route(&format!("{}/{pull}/comments", place.segment()));
        let login = self.login.get_or_try_init(|| self.owner_of_token()).await?;
        let mut comments: Vec<Comment> = self.client.list(&route).await?;
        comments.retain(|comment| comment.user.as_ref().is_some_and(|user| user.login == *login));
        Ok(comments)
    }

    async fn owner_of_token(&self) -> Result<String, Error> {
        let data =
            unless_refused(self.client.graphql(VIEWER, json!({})).await)?.unwrap_or_default();
        Ok(data["viewer"]["login"].as_str().unwrap_or(ACTIONS_LOGIN).to_owned())
    }

    pub(super) async fn edit_comment(
        &self,
        place: Place,
        id: i64,
        body: &str,
    ) -> Result<(), Error> {
        let route = self.route(&format!("{}/comments/{id}", place.segment()));
        self.client.edit(&route, &json!({ "body": body })).await
    }

    /// GitHub keeps one reaction of a kind from each user, so this is safe to repeat.
    pub async fn react(&self, place: Place, comment: i64) -> Result<(), Error> {
        let route = self.route(&format!("{}/comments/{comment}/reactions", place.segment()));
        repeat(|| self.create(&route, json!({ "content": "eyes" }))).await
    }

    pub async fn comment(&self, pull: i64, body: &str) -> Result<(), Error> {
        self.create(&self.route(&format!("issues/{pull}/comments")), json!({ "body": body })).await
    }

    pub async fn reply(&self, pull: i64, thread: i64, body: &str) -> Result<(), Error> {
        let route = self.route(&format!("pulls/{pull}/comments/{thread}/replies"));
        self.create(&route, json!({ "body": body })).await
    }

    pub(super) async fn review(
        &self,
        pull: &Pull,
        body: &str,
        drafts: &[Draft<'_>],
    ) -> Result<(), Error> {
        let comments: Vec<Value> = drafts.iter().map(Draft::to_json).collect();
        let review = json!({ "commit_id": pull.head.sha, "event": "COMMENT", "body": body, "comments": comments });
        self.create(&self.route(&format!("pulls/{}/reviews", pull.number)), review).await
    }

    pub(super) async fn comment_inline(&self, pull: &Pull, draft: &Draft<'_>) -> Result<(), Error> {
        let mut comment = draft.to_json();
        comment["commit_id"] = json!(pull.head.sha);
        self.create(&self.route(&format!("pulls/{}/comments", pull.number)), comment).await
    }

    async fn create(&self, route: &str, body: Value) -> Result<(), Error> {
        self.client.once(Method::POST, route, &body).await.map(|IgnoredAny| ())
    }

    pub(super) fn owner_and_name(&self) -> (&str, &str) {
        self.full_name.split_once('/').unwrap_or_default()
    }
}
