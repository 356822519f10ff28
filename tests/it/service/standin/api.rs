//! The REST routes, written as GitHub's API description writes them.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::state::{State, Token, user};
use super::{APP_ID, WEBHOOK_SECRET, auth, events};

pub type Refusal = (u16, &'static str);
pub type Reply = Result<(u16, Value), Refusal>;

pub const NOT_FOUND: Refusal = (404, "Not Found");

pub struct Request {
    pub shared: Arc<Mutex<State>>,
    pub bearer: String,
    /// The values of the route's placeholders, after the owner and the repository.
    pub parameters: Vec<String>,
    pub query: Vec<(String, String)>,
    pub body: Value,
}

/// A request to a repository that its token may use.
pub struct Access<'a> {
    pub request: &'a Request,
    pub token: Token,
    pub repository: u64,
}

enum Handler {
    Open(fn(&mut State, &Request) -> Reply),
    App(fn(&mut State, &Request) -> Reply),
    /// With the permission that it needs, at `read` for a GET and otherwise at `write`.
    Repository(&'static str, fn(&mut State, &Access) -> Reply),
}

pub struct Route(pub &'static str, Handler);

macro_rules! repository {
    ($method:literal, $path:literal, $permission:literal, $handler:expr) => {
        Route(
            concat!($method, " /repos/{owner}/{repo}/", $path),
            Handler::Repository($permission, $handler),
        )
    };
}

pub static ROUTES: &[Route] = &[
    Route("GET /app", Handler::App(|state, _| Ok((200, state.app_json())))),
    Route("GET /app/installations", Handler::App(installations)),
    Route(
        "POST /app/installations/{installation_id}/access_tokens",
        Handler::App(|state, request| state.mint(request.number(0)?, &request.body)),
    ),
    Route(
        "GET /app/hook/deliveries",
        Handler::App(|state, _| {
            Ok((200, state.deliveries.iter().rev().map(|sent| sent.json.clone()).collect()))
        }),
    ),
    Route("POST /app/hook/deliveries/{delivery_id}/attempts", Handler::App(events::redeliver)),
    Route("POST /app-manifests/{code}/conversions", Handler::Open(convert_manifest)),
    Route("GET /installation/repositories", Handler::Open(repositories)),
    Route("POST /graphql", Handler::Open(State::graphql)),
    Route(
        "GET /repos/{owner}/{repo}",
        Handler::Repository("metadata", |state, access| {
            Ok((200, state.repository_json(access.repository)))
        }),
    ),
    repository!("GET", "collaborators/{username}/permission", "metadata", permission),
    repository!("GET", "pulls", "pull_requests", pulls),
    repository!("GET", "pulls/{pull_number}", "pull_requests", pull),
    repository!("GET", "pulls/{pull_number}/files", "pull_requests", State::files),
    repository!("GET", "pulls/{pull_number}/comments", "pull_requests", State::list_inline),
    repository!("POST", "pulls/{pull_number}/comments", "pull_requests", State::create_inline),
    repository!(
        "POST",
        "pulls/{pull_number}/comments/{comment_id}/replies",
        "pull_requests",
        State::create_reply
    ),
    repository!("POST", "pulls/{pull_number}/reviews", "pull_requests", State::create_review),
    repository!("PATCH", "pulls/comments/{comment_id}", "pull_requests", State::edit_comment),
    repository!("POST", "pulls/comments/{comment_id}/reactions", "pull_requests", State::react),
    repository!("GET", "issues/{issue_number}/comments", "pull_requests", State::list_conversation),
    repository!("POST", "issues/{issue_number}/comments", "pull_requests", State::create_comment),
    repository!("PATCH", "issues/comments/{comment_id}", "pull_requests", State::edit_comment),
    repository!("POST", "issues/comments/{comment_id}/reactions", "pull_requests", State::react),
    repository!("POST", "check-runs", "checks", State::create_check),
    repository!("GET", "check-runs/{check_run_id}", "checks", State::get_check),
    repository!("PATCH", "check-runs/{check_run_id}", "checks", State::update_check),
    repository!("GET", "commits/{ref}/check-runs", "checks", State::list_checks),
];

impl Route {
    /// The values of the placeholders, if `call` is a method and path of this route.
    pub fn matches(&self, call: &str) -> Option<Vec<String>> {
        let (wanted, given): (Vec<_>, Vec<_>) =
            (self.0.split('/').collect(), call.split('/').collect());
        let pairs = || wanted.iter().zip(&given);
        let fits = wanted.len() == given.len()
            && pairs().all(|(want, got)| want.starts_with('{') || want == got);
        fits.then(|| {
            pairs()
                .filter(|(want, _)| want.starts_with('{'))
                .map(|(_, got)| got.to_string())
                .collect()
        })
    }

    /// The name and the level of the permission that it needs.
    pub fn permission(&self) -> Option<(&'static str, &'static str)> {
        let Handler::Repository(name, _) = self.1 else { return None };
        Some((name, if self.0.starts_with("GET") { "read" } else { "write" }))
    }

    pub fn answer(&self, state: &mut State, mut request: Request) -> Reply {
        match self.1 {
            Handler::Open(handler) => handler(state, &request),
            Handler::App(handler) => {
                auth::verify_jwt(&request.bearer).and_then(|()| handler(state, &request))
            }
            Handler::Repository(_, handler) => {
                let token = state.token(&request.bearer)?;
                let full_name = request.parameters.drain(..2).collect::<Vec<_>>().join("/");
                let repository = state.visible_repository(&token, &full_name)?;
                let (name, level) = self.permission().unwrap();
                token.require(name, level)?;
                handler(state, &Access { request: &request, token, repository })
            }
        }
    }
}

impl Request {
    pub fn number(&self, index: usize) -> Result<u64, Refusal> {
        self.parameters[index].parse().map_err(|_| NOT_FOUND)
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl State {
    pub(super) fn visible_repository(
        &self,
        token: &Token,
        full_name: &str,
    ) -> Result<u64, Refusal> {
        let named = |id: &u64| self.repositories[id].full_name == full_name;
        token.repositories.iter().copied().find(named).ok_or(NOT_FOUND)
    }

    fn app_json(&self) -> Value {
        json!({ "id": APP_ID, "slug": "presync", "permissions": self.permissions, "events": self.events })
    }
}

fn installations(state: &mut State, _: &Request) -> Reply {
    let mut installations: Vec<Value> = Vec::new();
    for repository in state.repositories.values() {
        let account = user(repository.full_name.split('/').next().unwrap());
        installations.push(json!({ "id": repository.installation, "account": account, "permissions": state.permissions }));
    }
    installations.dedup();
    Ok((200, installations.into()))
}

/// Those that the token is good for.
fn repositories(state: &mut State, request: &Request) -> Reply {
    let mut ids = state.token(&request.bearer)?.repositories;
    ids.retain(|id| state.repositories[id].installation != 0);
    let repositories: Vec<Value> = ids.into_iter().map(|id| state.repository_json(id)).collect();
    Ok((200, json!({ "total_count": repositories.len(), "repositories": repositories })))
}

fn convert_manifest(state: &mut State, request: &Request) -> Reply {
    let manifest = state.manifests.remove(&request.parameters[0]).ok_or(NOT_FOUND)?;
    state.server = manifest["hook_attributes"]["url"]
        .as_str()
        .unwrap()
        .trim_end_matches("/webhook")
        .to_owned();
    state.permissions = serde_json::from_value(manifest["default_permissions"].clone()).unwrap();
    state.events = serde_json::from_value(manifest["default_events"].clone()).unwrap();
    let mut app = state.app_json();
    app["html_url"] = json!(format!("{}/github-apps/presync", state.url));
    app["pem"] = json!(auth::key().pem);
    app["webhook_secret"] = json!(WEBHOOK_SECRET);
    Ok((201, app))
}

fn permission(state: &mut State, access: &Access) -> Reply {
    let login = &access.request.parameters[0];
    Ok((
        200,
        json!({ "permission": state.roles.get(login).unwrap_or(&"read"), "user": user(login) }),
    ))
}

/// The open ones, which in a list come without their numbers of comments.
fn pulls(state: &mut State, access: &Access) -> Reply {
    let open =
        state.pulls.iter().filter(|((id, _), pull)| *id == access.repository && !pull.closed);
    let listed = open.map(|(_, pull)| {
        let mut json = state.pull_json(access.repository, pull.number);
        json.as_object_mut().unwrap().retain(|name, _| !name.ends_with("comments"));
        json
    });
    Ok((200, listed.collect()))
}

fn pull(state: &mut State, access: &Access) -> Reply {
    let number = state.pull_mut(access)?.number;
    Ok((200, state.pull_json(access.repository, number)))
}
