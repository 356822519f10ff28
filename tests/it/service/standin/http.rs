//! The stand-in's HTTP side: faults, paging, the record of calls, git and the manifest form.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::form_urlencoded;

use super::api::{NOT_FOUND, ROUTES, Refusal, Request};
use super::state::{Call, State, lock};
use super::{BOT, Fault, git};

type Shared = Arc<Mutex<State>>;

pub fn router(shared: Shared) -> Router {
    Router::new().fallback(async move |parts: Parts, body: Bytes| {
        let answer = move || dispatch(&shared, &parts, &body).unwrap_or_else(refuse);
        tokio::task::spawn_blocking(answer)
            .await
            .unwrap_or_else(|_| refuse((500, "The stand-in panicked")))
    })
}

fn refuse((status, message): Refusal) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(json!({ "message": message })))
        .into_response()
}

fn header<'a>(parts: &'a Parts, name: &str) -> &'a str {
    parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn pairs(encoded: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

fn dispatch(shared: &Shared, parts: &Parts, body: &[u8]) -> Result<Response, Refusal> {
    let path = parts.uri.path();
    if let Some((full_name, rest)) = path[1..].split_once(".git/") {
        return fetch(shared, parts, full_name, rest, body);
    }
    match path.strip_prefix("/api/v3") {
        Some(route) if route != "/graphql" => api(shared, parts, route, body),
        _ if path == "/api/graphql" => api(shared, parts, "/graphql", body),
        _ if path.ends_with("/settings/apps/new") => create_app(shared, parts, body),
        _ => Err(NOT_FOUND),
    }
}

fn api(shared: &Shared, parts: &Parts, path: &str, body: &[u8]) -> Result<Response, Refusal> {
    if header(parts, "user-agent").is_empty() {
        return Err((403, "A User-Agent header is required"));
    }
    if let Some(moved) = redirect(&lock(shared), parts, path) {
        return Ok(moved);
    }
    let call = format!("{} {}", parts.method, by_name(&lock(shared), path).unwrap_or(path.into()));
    let found = ROUTES.iter().find_map(|route| Some((route, route.matches(&call)?)));
    let (route, parameters) = found.ok_or(NOT_FOUND)?;
    let query = pairs(parts.uri.query().unwrap_or_default().as_bytes());
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let bearer = header(parts, "authorization").trim_start_matches("Bearer ").to_owned();
    let request = Request {
        shared: shared.clone(),
        bearer,
        parameters,
        query: query.clone(),
        body: body.clone(),
    };

    let mut state = lock(shared);
    let fault = state.fault_for(route.0);
    let mut headers = HeaderMap::new();
    let mut set = |name: &'static str, value: String| headers.insert(name, value.parse().unwrap());
    set("x-ratelimit-remaining", 5000_usize.saturating_sub(state.calls.len()).max(1).to_string());
    for (name, value) in fault.into_iter().flat_map(Fault::headers) {
        set(name, value.to_string());
    }
    let (status, mut response) = match fault.and_then(Fault::answer) {
        Some(spoilt) => {
            if fault == Some(Fault::AfterTakingEffect) {
                let _ = route.answer(&mut state, request);
            }
            spoilt
        }
        None => route
            .answer(&mut state, request)
            .unwrap_or_else(|(status, message)| (status, json!({ "message": message }))),
    };
    if let Some((name, level)) = route.permission() {
        set("x-accepted-github-permissions", format!("{name}={level}"));
    }
    if let Some(next) = cut_page(&mut response, &query, state.page_size) {
        set("link", format!("<{}{}?{next}>; rel=\"next\"", state.url, parts.uri.path()));
    }
    let answer =
        (StatusCode::from_u16(status).unwrap(), headers, axum::Json(&response)).into_response();
    state.calls.push(Call {
        route: route.0.to_owned(),
        query,
        request: body,
        status,
        response,
        at: Instant::now(),
    });
    drop(state);
    hold(shared, fault);
    Ok(answer)
}

/// A call under a repository's former name is sent to its id.
fn redirect(state: &State, parts: &Parts, path: &str) -> Option<Response> {
    let (id, rest) = state
        .former_names
        .iter()
        .find_map(|(name, id)| Some((id, path.strip_prefix(&format!("/repos/{name}/"))?)))?;
    let query = parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let location = format!("{}/api/v3/repositories/{id}/{rest}{query}", state.redirects_to);
    let status = if parts.method == "GET" {
        StatusCode::MOVED_PERMANENTLY
    } else {
        StatusCode::TEMPORARY_REDIRECT
    };
    Some((status, [("location", location)]).into_response())
}

fn by_name(state: &State, path: &str) -> Option<String> {
    let (id, rest) = path.strip_prefix("/repositories/")?.split_once('/')?;
    Some(format!("/repos/{}/{rest}", state.repositories.get(&id.parse().ok()?)?.full_name))
}

fn hold(shared: &Shared, fault: Option<Fault>) {
    if fault == Some(Fault::Hold) {
        lock(shared).held += 1;
        while lock(shared).held > 0 {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Leaves one page of a list, and returns the query of the next.
fn cut_page(response: &mut Value, query: &[(String, String)], most: usize) -> Option<String> {
    let is_list = |pointer: &&str| response.pointer(pointer).is_some_and(Value::is_array);
    let pointer = ["", "/check_runs", "/repositories"].into_iter().find(is_list)?;
    let items = response.pointer_mut(pointer)?.as_array_mut()?;
    let by_cursor = items.first().is_some_and(|item| item.get("guid").is_some());
    let position = if by_cursor { "cursor" } else { "page" };
    let number = |name: &str| {
        query.iter().find(|(key, _)| key == name).and_then(|(_, value)| value.parse().ok())
    };
    let (size, page): (usize, usize) =
        (number("per_page").unwrap_or(30).min(most), number(position).unwrap_or(1));
    let more = items.len() > page * size;
    *items = items.iter().skip((page - 1) * size).take(size).cloned().collect();
    let mut next = form_urlencoded::Serializer::new(String::new());
    next.extend_pairs(query.iter().filter(|(key, _)| key != position));
    more.then(|| next.append_pair(position, &(page + 1).to_string()).finish())
}

fn fetch(
    shared: &Shared,
    parts: &Parts,
    full_name: &str,
    rest: &str,
    body: &[u8],
) -> Result<Response, Refusal> {
    let basic = BASE64_STANDARD.decode(header(parts, "authorization").trim_start_matches("Basic "));
    let basic = String::from_utf8(basic.unwrap_or_default()).unwrap_or_default();
    let mut state = lock(shared);
    if let Some(id) = state.former_names.get(full_name) {
        let (name, query) =
            (&state.repositories[id].full_name, parts.uri.query().unwrap_or_default());
        let location = format!("{}/{name}.git/{rest}?{query}", state.redirects_to);
        return Ok((StatusCode::MOVED_PERMANENTLY, [("location", location)]).into_response());
    }
    let token = state.token(basic.trim_start_matches("x-access-token:"))?;
    token.require("contents", "read")?;
    assert!(token.login != BOT || token.permissions.len() == 1, "git was given more than it needs");
    let git_dir = state.repositories[&state.visible_repository(&token, full_name)?].git_dir.clone();
    let fault = if rest == "info/refs" { state.fault_for("git fetch") } else { None };
    drop(state);
    hold(shared, fault);
    if fault.is_some_and(|fault| fault != Fault::Hold) {
        return Err((503, "Service Unavailable"));
    }
    let variables = [
        ("REQUEST_METHOD", parts.method.as_str()),
        ("PATH_INFO", &format!("/{rest}")),
        ("QUERY_STRING", parts.uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header(parts, "content-type")),
        ("HTTP_CONTENT_ENCODING", header(parts, "content-encoding")),
        ("GIT_PROTOCOL", header(parts, "git-protocol")),
    ];
    let (kind, answer) = git::serve(&git_dir, &variables, body);
    if answer.windows(4).any(|bytes| bytes == b"PACK") {
        lock(shared).packs.push(answer.len());
    }
    Ok(([("content-type", kind)], answer).into_response())
}

/// Acts as if the user had confirmed the form at once.
fn create_app(shared: &Shared, parts: &Parts, body: &[u8]) -> Result<Response, Refusal> {
    let form = pairs(body).into_iter().find(|(name, _)| name == "manifest");
    let manifest: Value =
        form.and_then(|(_, json)| serde_json::from_str(&json).ok()).unwrap_or_default();
    let required =
        [&manifest["url"], &manifest["hook_attributes"]["url"], &manifest["redirect_url"]];
    let [Some(_), Some(_), Some(back)] = required.map(Value::as_str) else {
        return Err((422, "Invalid GitHub App configuration"));
    };
    let mut state = lock(shared);
    let code = format!("code{}", state.next_id());
    let back = format!("{back}?code={code}&{}", parts.uri.query().unwrap_or_default());
    state.manifests.insert(code, manifest);
    Ok(Redirect::to(&back).into_response())
}
