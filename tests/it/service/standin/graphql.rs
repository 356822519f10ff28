//! The few GraphQL operations that presync sends, told apart by name. Each request is first held
//! to GitHub's published schema.

use std::sync::LazyLock;

use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::validation::Valid;
use apollo_compiler::{ExecutableDocument, Schema};
use serde_json::{Value, json};

use super::api::{Reply, Request};
use super::fetched;
use super::state::{Comment, State};

type Edit = fn(&mut Comment);

/// Each mutation, with the permission that it needs.
const MUTATIONS: [(&str, &str, Edit); 4] = [
    (" minimizeComment(", "pull_requests", |comment| comment.folded = true),
    (" unminimizeComment(", "pull_requests", |comment| comment.folded = false),
    (" resolveReviewThread(", "contents", |comment| comment.resolved = true),
    (" unresolveReviewThread(", "contents", |comment| comment.resolved = false),
];

static SCHEMA: LazyLock<Valid<Schema>> = LazyLock::new(|| {
    let text = std::fs::read_to_string(fetched("schema.graphql")).unwrap();
    Schema::parse_and_validate(text, "schema.graphql")
        .unwrap_or_else(|invalid| panic!("{}", invalid.errors))
});

pub fn validate_graphql(query: &str, variables: &Value) -> Result<(), String> {
    let document = ExecutableDocument::parse_and_validate(&SCHEMA, query, "query")
        .map_err(|invalid| invalid.errors.to_string())?;
    let operation = document.operations.get(None).map_err(|error| error.message().to_string())?;
    let variables = serde_json::from_value(variables.clone()).unwrap_or_default();
    coerce_variable_values(&SCHEMA, operation, &variables)
        .map(drop)
        .map_err(|error| error.message().to_string())
}

fn failure(kind: &str, message: &str) -> Reply {
    Ok((200, json!({ "data": null, "errors": [{ "type": kind, "message": message }] })))
}

impl State {
    pub(super) fn graphql(&mut self, request: &Request) -> Reply {
        let token = self.token(&request.bearer)?;
        let (query, variables) =
            (request.body["query"].as_str().unwrap_or_default(), &request.body["variables"]);
        if let Err(fault) = validate_graphql(query, variables) {
            self.invalid_graphql.push(fault.clone());
            return Ok((200, json!({ "errors": [{ "message": fault }] })));
        }
        if query.contains(" viewer ") {
            return Ok((200, json!({ "data": { "viewer": { "login": token.login } } })));
        }
        if let Some((name, permission, edit)) =
            MUTATIONS.iter().find(|(name, ..)| query.contains(name))
        {
            if let Err((_, message)) = token.require(permission, "write") {
                return failure("FORBIDDEN", message);
            }
            let prefix = if name.contains("Thread") { "T" } else { "C" };
            let named =
                |comment: &&mut Comment| variables["id"] == format!("{prefix}_{}", comment.id());
            return match self.comments_mut().find(named).map(edit) {
                Some(()) => Ok((200, json!({ "data": {} }))),
                None => failure("NOT_FOUND", "Could not resolve to a node"),
            };
        }
        if !query.contains("reviewThreads(") {
            return failure("UNKNOWN", "Unknown operation");
        }
        let full_name = format!(
            "{}/{}",
            variables["owner"].as_str().unwrap(),
            variables["name"].as_str().unwrap()
        );
        let pull = &self.pulls
            [&(self.visible_repository(&token, &full_name)?, variables["pull"].as_u64().unwrap())];
        let thread = |first: &Comment| json!({ "id": format!("T_{}", first.id()), "comments": { "nodes": [{ "id": first.json["node_id"] }] } });
        let firsts = pull.inline.iter().filter(|comment| comment.json["in_reply_to_id"].is_null());
        let threads: Vec<Value> = firsts.map(thread).collect();
        let start: usize = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let end = threads.len().min(start + self.page_size);
        let page = json!({
            "nodes": threads[start..end],
            "pageInfo": { "hasNextPage": end < threads.len(), "endCursor": end.to_string() },
        });
        Ok((200, json!({ "data": { "repository": { "pullRequest": { "reviewThreads": page } } } })))
    }
}
