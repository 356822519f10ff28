//! Webhooks: their payloads, their signature and the log of deliveries.

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use super::api::{NOT_FOUND, Reply, Request};
use super::state::{Delivery, State, lock, timestamp};
use super::{Files, GitHub, Repo, WEBHOOK_SECRET, git};

const SENT_TO_EVERY_APP: [&str; 4] =
    ["check_run", "check_suite", "installation", "installation_repositories"];

#[derive(Clone)]
pub struct Event {
    pub name: &'static str,
    pub guid: String,
    pub payload: Value,
}

impl Event {
    pub fn signature(secret: &str, body: &[u8]) -> String {
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap();
        mac.update(body);
        format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
    }

    /// Returns the status, which is 0 if the server did not answer.
    pub fn post_raw(&self, server: &str, body: Vec<u8>, signature: &str) -> u16 {
        static CLIENT: LazyLock<reqwest::blocking::Client> = LazyLock::new(|| {
            reqwest::blocking::Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .timeout(Duration::from_secs(10))
                .build()
                .unwrap()
        });
        let request = CLIENT
            .post(format!("{server}/webhook"))
            .header("content-type", "application/json")
            .header("x-github-event", self.name)
            .header("x-github-delivery", &self.guid)
            .header("x-hub-signature-256", signature);
        request.body(body).send().map_or(0, |response| response.status().as_u16())
    }

    pub fn post(&self, server: &str) -> u16 {
        let body = self.payload.to_string().into_bytes();
        let signature = Self::signature(WEBHOOK_SECRET, &body);
        self.post_raw(server, body, &signature)
    }
}

fn deliver(shared: &Mutex<State>, event: &Event, server: &str) -> u16 {
    let status = event.post(server);
    let mut state = lock(shared);
    let json = json!({
        "id": state.next_id(), "guid": event.guid, "event": event.name,
        "delivered_at": timestamp(Duration::ZERO), "status_code": status,
    });
    state.deliveries.push(Delivery { event: event.clone(), json });
    status
}

pub fn redeliver(state: &mut State, request: &Request) -> Reply {
    let id = request.number(0)?;
    let event =
        state.deliveries.iter().find(|sent| sent.json["id"] == id).ok_or(NOT_FOUND)?.event.clone();
    let (shared, server) = (request.shared.clone(), state.server.clone());
    std::thread::spawn(move || deliver(&shared, &event, &server));
    Ok((202, json!({})))
}

impl GitHub {
    pub fn event(&self, name: &'static str, payload: Value) -> Event {
        Event { name, guid: format!("delivery-{}", self.state().next_id()), payload }
    }

    /// Like GitHub, this tries once, and notes how it went.
    pub fn deliver(&self, event: &Event, server: &str) -> u16 {
        let subscribed = self.state().events.iter().any(|name| name == event.name);
        assert!(
            subscribed || SENT_TO_EVERY_APP.contains(&event.name),
            "app.yml does not ask for {}",
            event.name
        );
        deliver(&self.shared, event, server)
    }

    /// Suspends an installation, or ends its suspension, and tells the App.
    pub fn set_suspended(&self, installation: u64, suspended: bool) {
        let action = if suspended {
            self.state().suspended.insert(installation);
            "suspend"
        } else {
            self.state().suspended.remove(&installation);
            "unsuspend"
        };
        let payload = json!({ "action": action, "installation": { "id": installation } });
        self.send(&self.event("installation", payload));
    }

    #[track_caller]
    pub fn send(&self, event: &Event) {
        let server = self.state().server.clone();
        let status = self.deliver(event, &server);
        assert!((200..300).contains(&status), "the server answered {status} to {}", event.name);
    }
}

impl Repo<'_> {
    pub fn event(&self, name: &'static str, mut payload: Value) -> Event {
        let state = self.github.state();
        payload["repository"] = state.repository_json(self.id);
        payload["installation"] = json!({ "id": state.repositories[&self.id].installation });
        drop(state);
        self.github.event(name, payload)
    }

    pub fn pull_event(&self, action: &str, number: u64) -> Event {
        let pull = self.github.state().pull_json(self.id, number);
        self.event(
            "pull_request",
            json!({ "action": action, "number": number, "pull_request": pull }),
        )
    }

    pub fn change_base(&self, number: u64, branch: &str) {
        let from = self.pull(number).base;
        self.edit_pull(number, |pull| pull.base = branch.to_owned());
        let mut event = self.pull_event("edited", number);
        event.payload["changes"] = json!({ "base": { "ref": { "from": from } } });
        self.github.send(&event);
    }

    pub fn push_to_main(&self, files: Files) {
        let after = self.commit("refs/heads/main", Some("refs/heads/main"), files);
        self.github.send(
            &self.event(
                "push",
                json!({ "ref": "refs/heads/main", "after": after, "deleted": false }),
            ),
        );
    }

    /// Comments in the conversation, and returns the comment's id.
    pub fn comment(&self, number: u64, login: &str, body: &str) -> u64 {
        let comment = self.github.state().new_comment(login, body);
        self.edit_pull(number, |pull| pull.conversation.push(comment.clone()));
        let issue = json!({ "number": number, "pull_request": {} });
        let payload = json!({ "action": "created", "issue": issue, "comment": comment.json });
        self.github.send(&self.event("issue_comment", payload));
        comment.id()
    }

    pub fn reply(&self, number: u64, thread: u64, login: &str, body: &str) -> u64 {
        let first =
            self.pull(number).inline.into_iter().find(|comment| comment.id() == thread).unwrap();
        let reply = self.github.state().new_reply(login, body, &first);
        self.edit_pull(number, |pull| pull.inline.push(reply.clone()));
        let payload = json!({ "action": "created", "pull_request": { "number": number }, "comment": reply.json });
        self.github.send(&self.event("pull_request_review_comment", payload));
        reply.id()
    }

    pub fn rerun(&self, check: &Value) {
        self.github
            .send(&self.event("check_run", json!({ "action": "rerequested", "check_run": check })));
    }

    /// Puts a pull request, whose change is `files`, into the merge queue. Returns the group's head.
    pub fn enqueue(&self, number: u64, files: Files) -> String {
        let base = git::tip(&self.git_dir(), "main");
        let head_ref = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{base}");
        let head = self.commit(&head_ref, Some(&base), files);
        let group = json!({ "head_sha": head, "head_ref": head_ref, "base_sha": base, "base_ref": "refs/heads/main" });
        self.github.send(
            &self.event(
                "merge_group",
                json!({ "action": "checks_requested", "merge_group": group }),
            ),
        );
        head
    }
}
