//! What the stand-in holds. Comments and check runs are kept as the JSON that the API returns.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

use super::{BOT, Event, Fault, git};

pub type Permissions = BTreeMap<String, String>;

#[derive(Default)]
pub struct State {
    pub url: String,
    pub root: PathBuf,
    /// Where the App's webhooks go.
    pub server: String,
    pub permissions: Permissions,
    pub events: Vec<String>,
    pub repositories: BTreeMap<u64, Repository>,
    pub pulls: BTreeMap<(u64, u64), Pull>,
    pub checks: Vec<Check>,
    /// Everyone else may only read.
    pub roles: HashMap<String, &'static str>,
    pub tokens: HashMap<String, Token>,
    pub deliveries: Vec<Delivery>,
    pub manifests: HashMap<String, Value>,
    pub calls: Vec<Call>,
    /// The bytes of each answer to a fetch.
    pub packs: Vec<usize>,
    pub page_size: usize,
    /// Each entry spoils the next call whose method and route end in its text.
    pub faults: Vec<(&'static str, Fault)>,
    /// Fails one call in this many, half of them after taking effect.
    pub fail_one_in: Option<u64>,
    /// Calls that `Fault::Hold` keeps waiting. Set it to 0 to let them go.
    pub held: usize,
    /// Files whose patch the diff leaves out, as it does for large ones.
    pub without_patch: Vec<&'static str>,
    /// Files on which an inline comment is refused, although the diff shows them.
    pub without_comments: Vec<&'static str>,
    /// While this is set, the list of a commit's check runs is empty, as it can be for new ones.
    pub check_list_lags: bool,
    /// How often each new token is refused before it works.
    pub new_token_refusals: usize,
    pub(super) token_refusals: HashMap<String, usize>,
    pub suspended: HashSet<u64>,
    pub(super) former_names: HashMap<String, u64>,
    /// The origin that redirects name.
    pub redirects_to: String,
    /// Why each GraphQL request that GitHub's schema does not allow was refused.
    pub(super) invalid_graphql: Vec<String>,
    counter: u64,
    random: u64,
}

pub struct Repository {
    pub installation: u64,
    pub full_name: String,
    pub git_dir: PathBuf,
    pub visibility: &'static str,
}

#[derive(Clone, Default)]
pub struct Pull {
    pub number: u64,
    pub head: String,
    pub base: String,
    pub closed: bool,
    pub fork: bool,
    pub updated_at: String,
    pub conversation: Vec<Comment>,
    pub inline: Vec<Comment>,
    pub reviews: Vec<Value>,
}

#[derive(Clone, Default)]
pub struct Comment {
    pub json: Value,
    pub reactions: Vec<String>,
    pub folded: bool,
    pub resolved: bool,
    /// The line that an inline comment was made on.
    pub source: String,
    /// GitHub cannot apply a suggestion on such lines.
    pub spans_deletion: bool,
}

pub struct Check {
    pub repository: u64,
    pub json: Value,
    pub annotations: Vec<Value>,
    pub statuses: Vec<String>,
}

#[derive(Clone)]
pub struct Token {
    pub login: String,
    pub repositories: Vec<u64>,
    pub permissions: Permissions,
}

pub struct Delivery {
    pub event: Event,
    pub json: Value,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The method and the route as GitHub's API description writes it.
    pub route: String,
    pub query: Vec<(String, String)>,
    pub request: Value,
    pub status: u16,
    pub response: Value,
    pub at: std::time::Instant,
}

pub fn lock(shared: &Mutex<State>) -> MutexGuard<'_, State> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn timestamp(ahead: Duration) -> String {
    DateTime::<Utc>::from(SystemTime::now() + ahead).to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn user(login: &str) -> Value {
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

impl State {
    pub fn new(url: &str, root: &Path) -> Self {
        let app: Value = serde_yaml::from_str(include_str!("../../../../app.yml")).unwrap();
        Self {
            url: url.to_owned(),
            redirects_to: url.to_owned(),
            root: root.to_owned(),
            permissions: serde_json::from_value(app["default_permissions"].clone()).unwrap(),
            events: serde_json::from_value(app["default_events"].clone()).unwrap(),
            roles: HashMap::from([("maintainer".to_owned(), "write")]),
            page_size: 100,
            counter: 1000,
            random: 0x2545_f491_4f6c_dd1d,
            ..Self::default()
        }
    }

    pub fn next_id(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// A time later than every one before it.
    pub fn tick(&mut self) -> String {
        timestamp(Duration::from_secs(self.next_id()))
    }

    /// A seeded xorshift.
    pub fn random(&mut self, below: u64) -> u64 {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        (self.random >> 16) % below
    }

    pub fn add_repository(&mut self, installation: u64, full_name: &str) -> u64 {
        let git_dir = self.root.join(format!("{full_name}-{}.git", self.repositories.len()));
        self.former_names.remove(full_name);
        git::init(&git_dir);
        let id = self.next_id();
        let (full_name, visibility) = (full_name.to_owned(), "private");
        self.repositories.insert(id, Repository { installation, full_name, git_dir, visibility });
        id
    }

    pub fn add_pull(&mut self, repository: u64) -> u64 {
        let number = self.pulls.keys().filter(|(owner, _)| *owner == repository).count() as u64 + 1;
        self.pulls
            .insert((repository, number), Pull { number, base: "main".into(), ..Pull::default() });
        number
    }

    pub fn checks_of(&self, head: &str) -> Vec<Value> {
        let runs = self.checks.iter().map(|check| &check.json);
        runs.filter(|run| run["head_sha"] == head).cloned().collect()
    }

    /// The conclusions that branch protection may go by: of the run made last, and of the one
    /// completed last.
    pub fn verdicts_of(&self, head: &str) -> [String; 2] {
        ["started_at", "completed_at"].map(|time| {
            let newest = self
                .checks_of(head)
                .into_iter()
                .max_by_key(|run| run[time].as_str().map(str::to_owned));
            newest.unwrap()["conclusion"].as_str().unwrap_or("none").to_owned()
        })
    }

    pub fn repository_json(&self, id: u64) -> Value {
        let Repository { full_name, visibility, .. } = &self.repositories[&id];
        let clone_url = format!("{}/{full_name}.git", self.url);
        json!({
            "id": id, "full_name": full_name, "clone_url": clone_url, "default_branch": "main",
            "private": *visibility != "public", "visibility": visibility,
        })
    }

    pub fn pull_json(&self, repository: u64, number: u64) -> Value {
        let pull = &self.pulls[&(repository, number)];
        let base = git::tip(&self.repositories[&repository].git_dir, &pull.base);
        json!({
            "number": number,
            "state": if pull.closed { "closed" } else { "open" },
            "updated_at": pull.updated_at,
            "head": { "ref": "change", "sha": pull.head, "repo": { "id": repository + u64::from(pull.fork) } },
            "base": { "ref": pull.base, "sha": base, "repo": self.repository_json(repository) },
            "comments": pull.conversation.len(),
            "review_comments": pull.inline.len(),
        })
    }

    pub fn comments_mut(&mut self) -> impl Iterator<Item = &mut Comment> {
        self.pulls
            .values_mut()
            .flat_map(|pull| pull.conversation.iter_mut().chain(&mut pull.inline))
    }
}

impl Pull {
    /// What the App has said in the conversation.
    pub fn said(&self) -> Vec<&str> {
        self.conversation
            .iter()
            .filter(|comment| comment.author() == BOT)
            .map(Comment::body)
            .collect()
    }
}

impl Comment {
    pub fn id(&self) -> u64 {
        self.json["id"].as_u64().unwrap()
    }

    pub fn author(&self) -> &str {
        self.json["user"]["login"].as_str().unwrap()
    }

    pub fn body(&self) -> &str {
        self.json["body"].as_str().unwrap()
    }

    /// As `path:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.json["path"].as_str().unwrap(), self.json["line"])
    }
}
