//! Reviews and comments, and the diff that decides where they may stand.

use std::path::Path;

use serde_json::{Value, json};

use super::api::{Access, NOT_FOUND, Refusal, Reply};
use super::git;
use super::state::{Comment, Pull, State, user};

const OUTSIDE_DIFF: Refusal = (422, "Line could not be resolved");

fn body_of(json: &Value) -> Result<&str, Refusal> {
    match json["body"].as_str() {
        None | Some("") => Err((422, "Body cannot be blank")),
        Some(body) if body.chars().count() > 65_536 => {
            Err((422, "Body is too long (maximum is 65536 characters)"))
        }
        Some(body) => Ok(body),
    }
}

/// The lines of the new file in each hunk, counted from the lines themselves. `None` is a line
/// that was deleted.
fn hunks(patch: &str) -> Vec<Vec<Option<u64>>> {
    let mut hunks: Vec<Vec<Option<u64>>> = Vec::new();
    let mut next = 0;
    for line in patch.lines().filter(|line| !line.starts_with('\\')) {
        if line.starts_with("@@") {
            next =
                line.split('+').nth(1).unwrap().split([',', ' ']).next().unwrap().parse().unwrap();
            hunks.push(Vec::new());
        } else {
            let stands = !line.starts_with('-');
            hunks.last_mut().unwrap().push(stands.then_some(next));
            next += u64::from(stands);
        }
    }
    hunks
}

/// After a push a comment moves with its line, and is outdated if the line is gone.
pub fn follow_lines(git_dir: &Path, pull: &mut Pull) {
    for comment in &mut pull.inline {
        let file = git::file(git_dir, &pull.head, comment.json["path"].as_str().unwrap());
        let was = comment.json["original_line"].as_u64().unwrap();
        let same = (1_u64..).zip(file.lines()).filter(|(_, text)| *text == comment.source);
        let json = comment.json.as_object_mut().unwrap();
        match same.map(|(line, _)| line).min_by_key(|line| line.abs_diff(was)) {
            Some(line) => {
                let start = json["original_start_line"].as_u64().map(|start| line + start - was);
                json.extend([("line".into(), json!(line)), ("start_line".into(), json!(start))]);
            }
            None => json.retain(|key, _| key != "line" && key != "start_line"),
        }
    }
}

impl State {
    pub(super) fn pull_mut(&mut self, access: &Access) -> Result<&mut Pull, Refusal> {
        self.pulls.get_mut(&(access.repository, access.request.number(0)?)).ok_or(NOT_FOUND)
    }

    pub(super) fn new_comment(&mut self, login: &str, body: &str) -> Comment {
        let id = self.next_id();
        let json = json!({
            "id": id, "node_id": format!("C_{id}"), "body": body, "user": user(login),
            "created_at": self.tick(),
        });
        Comment { json, ..Comment::default() }
    }

    pub(super) fn new_reply(&mut self, login: &str, body: &str, first: &Comment) -> Comment {
        let mut reply = Comment {
            json: first.json.clone(),
            source: first.source.clone(),
            ..Comment::default()
        };
        let own = self.new_comment(login, body).json;
        reply.json.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        reply.json["in_reply_to_id"] = json!(first.id());
        reply
    }

    fn patches(
        &mut self,
        access: &Access,
        head: Option<&str>,
    ) -> Result<Vec<(String, String)>, Refusal> {
        let git_dir = self.repositories[&access.repository].git_dir.clone();
        let pull = self.pull_mut(access)?;
        Ok(git::patches(&git_dir, &pull.base, head.unwrap_or(&pull.head)))
    }

    pub(super) fn files(&mut self, access: &Access) -> Reply {
        let patches = self.patches(access, None)?;
        let entry = |(filename, patch): (String, String)| match self
            .without_patch
            .contains(&filename.as_str())
        {
            true => json!({ "filename": filename }),
            false => json!({ "filename": filename, "patch": patch }),
        };
        Ok((200, patches.into_iter().take(3000).map(entry).collect()))
    }

    /// All of the comments, or none of them.
    fn add_inline(&mut self, access: &Access, drafts: &[Value]) -> Result<Vec<Value>, Refusal> {
        let commit =
            access.request.body["commit_id"].as_str().ok_or((422, "commit_id is missing"))?;
        let patches = self.patches(access, Some(commit))?;
        let mut comments = Vec::new();
        for draft in drafts {
            let path = draft["path"].as_str().ok_or((422, "Path could not be resolved"))?;
            let patch = &patches.iter().find(|(name, _)| name == path).ok_or(OUTSIDE_DIFF)?.1;
            let line = draft["line"].as_u64().ok_or(OUTSIDE_DIFF)?;
            let start = draft["start_line"].as_u64();
            let barred =
                self.without_patch.contains(&path) || self.without_comments.contains(&path);
            if barred || start >= Some(line) || draft["side"] != "RIGHT" {
                return Err(OUTSIDE_DIFF);
            }
            let span = |hunk: Vec<Option<u64>>| {
                let at = |line| hunk.iter().position(|shown| *shown == Some(line));
                Some(hunk[at(start.unwrap_or(line))?..=at(line)?].to_vec())
            };
            let span = hunks(patch).into_iter().find_map(span).ok_or(OUTSIDE_DIFF)?;
            let mut comment = self.new_comment(&access.token.login, body_of(draft)?);
            comment.spans_deletion = span.contains(&None);
            let file = git::file(&self.repositories[&access.repository].git_dir, commit, path);
            comment.source = file.lines().nth(line as usize - 1).unwrap().to_owned();
            let place = json!({
                "path": path, "commit_id": commit,
                "line": line, "start_line": start, "original_line": line, "original_start_line": start,
            });
            comment.json.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
            comments.push(comment);
        }
        let added = comments.iter().map(|comment| comment.json.clone()).collect();
        self.pull_mut(access)?.inline.extend(comments);
        Ok(added)
    }

    pub(super) fn create_review(&mut self, access: &Access) -> Reply {
        let request = &access.request.body;
        if request["event"] != "COMMENT" {
            return Err((422, "Only a submitted review that comments is supported"));
        }
        let mut review = self.new_comment(&access.token.login, body_of(request)?).json;
        review.as_object_mut().unwrap().remove("created_at");
        self.add_inline(access, request["comments"].as_array().map_or(&[], Vec::as_slice))?;
        self.pull_mut(access)?.reviews.push(review.clone());
        Ok((200, review))
    }

    pub(super) fn create_inline(&mut self, access: &Access) -> Reply {
        Ok((201, self.add_inline(access, std::slice::from_ref(&access.request.body))?.remove(0)))
    }

    pub(super) fn create_reply(&mut self, access: &Access) -> Reply {
        let id = access.request.number(1)?;
        let starts_thread =
            |comment: &&Comment| comment.id() == id && comment.json["in_reply_to_id"].is_null();
        let first =
            self.pull_mut(access)?.inline.iter().find(starts_thread).ok_or(NOT_FOUND)?.clone();
        let reply = self.new_reply(&access.token.login, body_of(&access.request.body)?, &first);
        self.pull_mut(access)?.inline.push(reply.clone());
        Ok((201, reply.json))
    }

    pub(super) fn create_comment(&mut self, access: &Access) -> Reply {
        let comment = self.new_comment(&access.token.login, body_of(&access.request.body)?);
        self.pull_mut(access)?.conversation.push(comment.clone());
        Ok((201, comment.json))
    }

    pub(super) fn list_inline(&mut self, access: &Access) -> Reply {
        Ok((
            200,
            self.pull_mut(access)?.inline.iter().map(|comment| comment.json.clone()).collect(),
        ))
    }

    pub(super) fn list_conversation(&mut self, access: &Access) -> Reply {
        Ok((
            200,
            self.pull_mut(access)?
                .conversation
                .iter()
                .map(|comment| comment.json.clone())
                .collect(),
        ))
    }

    fn comment_mut(&mut self, access: &Access) -> Result<&mut Comment, Refusal> {
        let id = access.request.number(0)?;
        self.comments_mut().find(|comment| comment.id() == id).ok_or(NOT_FOUND)
    }

    pub(super) fn edit_comment(&mut self, access: &Access) -> Reply {
        let comment = self.comment_mut(access)?;
        comment.json["body"] = json!(body_of(&access.request.body)?);
        Ok((200, comment.json.clone()))
    }

    pub(super) fn react(&mut self, access: &Access) -> Reply {
        let content = access.request.body["content"].as_str().ok_or((422, "content is missing"))?;
        let reactions = &mut self.comment_mut(access)?.reactions;
        let new = !reactions.iter().any(|reaction| reaction == content);
        reactions.extend(new.then(|| content.to_owned()));
        Ok((if new { 201 } else { 200 }, json!({ "content": content })))
    }
}
