//! Webhook payloads, reduced to the work that they ask for. Only the fields needed are read, so
//! that events and actions which GitHub adds later are passed over rather than refused.

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::repository::{Id, User};
use super::{Command, Place, Remote, Sha, is_repository_name};
use crate::store::Scope;

pub struct Event {
    pub scope: Scope,
    pub task: Task,
    /// Whether a head that was already reviewed is to be reviewed again.
    pub forced: bool,
}

/// Queued jobs hold this as JSON across upgrades: add to it, but rename nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Task {
    Pull {
        remote: Remote,
        number: i64,
        seen: Option<Seen>,
    },
    MergeGroup {
        remote: Remote,
        pull: i64,
        head: Sha,
        base: Sha,
        branch: String,
    },
    Rerun {
        remote: Remote,
        head: Sha,
    },
    Commands {
        remote: Remote,
        request: Request,
    },
    DefaultBranch {
        remote: Remote,
        branch: String,
    },
    Uninstall,
    /// Those named, and any other that the installation no longer has.
    RemoveRepositories {
        ids: Vec<i64>,
    },
    Redeliver,
    /// Waits out a suspension, and then looks for what happened meanwhile.
    CatchUp,
    /// Reviews the open pull requests whose head has no verdict.
    OpenPulls {
        remote: Remote,
    },
    /// Gives a commit the worst verdict of its open pull requests.
    SharedHead {
        head: Sha,
    },
    /// Ends the check runs that an earlier job of the same id left open.
    Sweep,
}

/// A pull request as an event showed it. Events come in any order, so it is no more than a hint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub head: Sha,
    pub base: String,
    pub at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub pull: i64,
    pub place: Place,
    pub comment: i64,
    /// The first comment of the thread, for a comment on the diff.
    pub thread: i64,
    pub author: String,
    pub commands: Vec<Command>,
    pub written_at: Option<DateTime<Utc>>,
}

struct Payload(Value);

impl Event {
    /// `None` for an event that asks nothing of presync.
    pub fn parse(name: &str, body: &[u8]) -> Result<Option<Self>> {
        let payload = Payload::parse(body)?;
        let action = payload.0["action"].as_str().unwrap_or_default();
        let Some(task) = payload.task(name, action)? else {
            return Ok(None);
        };
        let repository = payload.field::<Option<i64>>("/repository/id")?.unwrap_or(0);
        let installation = payload.field("/installation/id")?;
        ensure!(installation > 0, "/installation/id must be positive");
        // The base branch may have moved far while the pull request was closed or a draft.
        let forced = matches!(action, "reopened" | "ready_for_review");
        Ok(Some(Self { scope: Scope { installation, repository }, task, forced }))
    }
}

impl Task {
    /// The review that the event of a workflow run is about, whatever its action.
    pub fn of_workflow(body: &[u8]) -> Result<Self> {
        let payload = Payload::parse(body)?;
        let group =
            payload.has("/merge_group").then(|| payload.task("merge_group", "checks_requested"));
        group.transpose()?.flatten().map_or_else(|| payload.pull(), Ok)
    }
}

impl Payload {
    fn parse(body: &[u8]) -> Result<Self> {
        let value: Value = serde_json::from_slice(body).context("the body is not JSON")?;
        ensure!(value.is_object(), "the body is not a JSON object");
        Ok(Self(value))
    }

    fn task(&self, name: &str, action: &str) -> Result<Option<Task>> {
        Ok(Some(match (name, action) {
            (
                "pull_request",
                "opened" | "synchronize" | "reopened" | "ready_for_review" | "closed",
            ) => self.pull()?,
            ("pull_request", "edited") if self.has("/changes/base") => self.pull()?,
            ("merge_group", "checks_requested") => Task::MergeGroup {
                remote: self.remote()?,
                pull: queued_pull(&self.field::<String>("/merge_group/head_ref")?).unwrap_or(0),
                head: self.field("/merge_group/head_sha")?,
                base: self.field("/merge_group/base_sha")?,
                branch: self
                    .field::<String>("/merge_group/base_ref")?
                    .trim_start_matches("refs/heads/")
                    .into(),
            },
            ("check_run" | "check_suite", "rerequested") => Task::Rerun {
                remote: self.remote()?,
                head: self.field(&format!("/{name}/head_sha"))?,
            },
            ("issue_comment", "created") if self.has("/issue/pull_request") => {
                return self.commands(Place::Conversation, "/issue/number");
            }
            ("pull_request_review_comment", "created") => {
                return self.commands(Place::Diff, "/pull_request/number");
            }
            ("push", _) => return self.push(),
            ("installation", "deleted") => Task::Uninstall,
            // These can come in either order, so GitHub's answers decide which holds.
            ("installation", "suspend" | "unsuspend") => Task::CatchUp,
            ("installation_repositories", "added" | "removed") => {
                let removed: Option<Vec<Id>> = self.field("/repositories_removed")?;
                Task::RemoveRepositories {
                    ids: removed.iter().flatten().map(|repository| repository.id).collect(),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn pull(&self) -> Result<Task> {
        let seen = Seen {
            head: self.field("/pull_request/head/sha")?,
            base: self.field("/pull_request/base/ref")?,
            at: self.field("/pull_request/updated_at")?,
        };
        Ok(Task::Pull {
            remote: self.remote()?,
            number: self.field("/pull_request/number")?,
            seen: Some(seen),
        })
    }

    fn commands(&self, place: Place, number: &str) -> Result<Option<Task>> {
        let commands =
            Command::all_in(&self.field::<Option<String>>("/comment/body")?.unwrap_or_default());
        let author: Option<User> = self.field("/comment/user")?;
        let is_person = |user: &User| user.kind != "Bot" && !user.login.ends_with("[bot]");
        let Some(author) = author.filter(|user| is_person(user) && !commands.is_empty()) else {
            return Ok(None);
        };
        let comment = self.field("/comment/id")?;
        let thread = self.field::<Option<i64>>("/comment/in_reply_to_id")?.unwrap_or(comment);
        let request = Request {
            pull: self.field(number)?,
            place,
            comment,
            thread,
            author: author.login,
            commands,
            written_at: self.field("/comment/created_at")?,
        };
        Ok(Some(Task::Commands { remote: self.remote()?, request }))
    }

    fn push(&self) -> Result<Option<Task>> {
        let pushed = self.0["ref"].as_str().and_then(|name| name.strip_prefix("refs/heads/"));
        let default = |branch: &&str| self.0["repository"]["default_branch"] == *branch;
        match pushed.filter(default) {
            Some(branch) if self.0["deleted"] != true => {
                Ok(Some(Task::DefaultBranch { remote: self.remote()?, branch: branch.to_owned() }))
            }
            _ => Ok(None),
        }
    }

    fn remote(&self) -> Result<Remote> {
        self.field::<Id>("/repository")?;
        let remote: Remote = self.field("/repository")?;
        ensure!(is_repository_name(&remote.full_name), "/repository/full_name is not OWNER/NAME");
        Ok(remote)
    }

    fn has(&self, pointer: &str) -> bool {
        self.0.pointer(pointer).is_some_and(|value| !value.is_null())
    }

    fn field<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        T::deserialize(self.0.pointer(pointer).unwrap_or(&Value::Null))
            .with_context(|| format!("{pointer} is missing or malformed"))
    }
}

/// Reads the number from `refs/heads/gh-readonly-queue/main/pr-12-<commit>`.
fn queued_pull(head_ref: &str) -> Option<i64> {
    head_ref.rsplit('/').next()?.strip_prefix("pr-")?.split('-').next()?.parse().ok()
}
