//! Holds the stand-in, and what presync sends it, to GitHub's published API description.
//!
//! Requests must be valid in full. The stand-in's answers and webhooks leave out the fields that
//! presync does not read, so for them each field present must be declared, with that type.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::fixtures::fetched;
use super::standin::{Call, Event, GitHub, validate_graphql};

static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_slice(&std::fs::read(fetched("api.github.com.json")).unwrap()).unwrap()
});

fn resolve(value: &Value) -> &Value {
    value["$ref"]
        .as_str()
        .map_or(value, |pointer| resolve(DESCRIPTION.pointer(&pointer[1..]).unwrap()))
}

pub fn operation(route: &str) -> &'static Value {
    let (method, path) = route.split_once(' ').unwrap();
    &DESCRIPTION["paths"][path][method.to_lowercase()]
}

/// OpenAPI 3.0 as JSON Schema, as far down as `value` reaches.
fn json_schema(schema: &Value, value: &Value, partial: bool) -> Value {
    let schema = resolve(schema);
    let mut converted = Map::new();
    for (key, part) in schema.as_object().into_iter().flatten() {
        let each = || {
            part.as_array()
                .unwrap()
                .iter()
                .map(|option| json_schema(option, value, partial))
                .collect()
        };
        let (key, part) = match key.as_str() {
            "properties" => {
                let present = value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(name, _)| part.get(name).is_some());
                (
                    "properties",
                    present
                        .map(|(name, field)| {
                            (name.clone(), json_schema(&part[name], field, partial))
                        })
                        .collect(),
                )
            }
            "items" => (
                "items",
                value
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|item| json_schema(part, item, partial))
                    .collect(),
            ),
            "oneOf" | "anyOf" => ("anyOf", each()),
            "allOf" => ("allOf", each()),
            "required" if partial => continue,
            key @ ("type" | "enum" | "required" | "maxItems" | "maxLength") => (key, part.clone()),
            _ => continue,
        };
        if part != json!([]) {
            converted.insert(key.into(), part);
        }
    }
    if schema["nullable"] == true {
        json!({ "anyOf": [{ "type": "null" }, converted] })
    } else {
        converted.into()
    }
}

/// The schema and all that it is composed of.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let schema = resolve(schema);
    let parts = ["allOf", "anyOf", "oneOf"].iter().flat_map(|key| schema[key].as_array()).flatten();
    parts.flat_map(alternatives).chain([schema]).collect()
}

fn undeclared(schemas: &[&Value], value: &Value, path: &str) -> Vec<String> {
    let schemas: Vec<&Value> = schemas.iter().flat_map(|schema| alternatives(schema)).collect();
    let inner = |pick: &dyn Fn(&Value) -> Option<&Value>| {
        schemas.iter().filter_map(|schema| pick(schema)).collect::<Vec<_>>()
    };
    match value {
        Value::Array(items) => items
            .iter()
            .flat_map(|item| undeclared(&inner(&|schema| schema.get("items")), item, path))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| {
                let path = format!("{path}/{name}");
                let declared = inner(&|schema| {
                    schema["properties"]
                        .get(name)
                        .or(schema.get("additionalProperties").filter(|extra| extra.is_object()))
                });
                if declared.is_empty() {
                    vec![format!("{path} is not declared")]
                } else {
                    undeclared(&declared, field, &path)
                }
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn faults(schema: &Value, value: &Value, partial: bool) -> Vec<String> {
    let validator = jsonschema::draft4::new(&json_schema(schema, value, partial)).unwrap();
    let invalid =
        validator.iter_errors(value).map(|error| format!("{}: {error}", error.instance_path()));
    invalid.chain(undeclared(&[schema], value, "")).collect()
}

fn body_schema(holder: &Value) -> &Value {
    &resolve(holder)["content"]["application/json"]["schema"]
}

pub fn faults_of_call(call: &Call) -> Vec<String> {
    let operation = operation(&call.route);
    let parameters: Vec<_> =
        operation["parameters"].as_array().into_iter().flatten().map(resolve).collect();
    let unknown = call
        .query
        .iter()
        .filter(|(name, _)| !parameters.iter().any(|known| known["name"] == *name));
    let mut found: Vec<String> =
        unknown.map(|(name, _)| format!("?{name} is not declared")).collect();
    if let Some(request) = operation.get("requestBody") {
        found.extend(faults(body_schema(request), &call.request, false));
    }
    match operation["responses"].get(call.status.to_string()) {
        Some(response) => found.extend(faults(body_schema(response), &call.response, true)),
        None => found.push(format!("{} is not a declared status", call.status)),
    }
    found
}

fn faults_of_event(event: &Event) -> Vec<String> {
    let name = [Some(event.name), event.payload["action"].as_str()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("-");
    let schema =
        body_schema(&DESCRIPTION["x-webhooks"][name.replace('_', "-")]["post"]["requestBody"]);
    faults(schema, &event.payload, true)
}

/// Checks every successful REST call and every webhook so far. The stand-in itself checks GraphQL.
#[track_caller]
pub fn assert_conforms(github: &GitHub) {
    let state = github.state();
    let calls =
        state.calls.iter().filter(|call| call.status < 300 && call.route != "POST /graphql");
    let by_call = calls.map(|call| (call.route.as_str(), faults_of_call(call)));
    let by_event =
        state.deliveries.iter().map(|sent| (sent.event.name, faults_of_event(&sent.event)));
    let faults: HashMap<_, _> =
        by_call.chain(by_event).filter(|(_, faults)| !faults.is_empty()).collect();
    assert!(!state.calls.is_empty() && faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_route_of_the_stand_in_is_one_of_githubs() {
    for route in super::standin::routes().filter(|route| *route != "POST /graphql") {
        assert!(operation(route).is_object(), "{route}");
    }
}

#[test]
fn a_call_that_github_does_not_describe_is_noticed() {
    let call = |request: Value, response: Value| Call {
        route: "PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}".into(),
        query: Vec::new(),
        request,
        status: 200,
        response,
        at: std::time::Instant::now(),
    };
    let good = json!({ "status": "completed", "conclusion": "neutral" });
    assert_eq!(faults_of_call(&call(good.clone(), json!({ "id": 1 }))), [""; 0]);
    for (request, response) in [
        (json!({ "conclusion": "fine" }), json!({})),
        (json!({ "output": { "title": "no summary" } }), json!({})),
        (json!({ "verdict": "success" }), json!({})),
        (good.clone(), json!({ "id": "1" })),
        (good, json!({ "output": { "count": 1 } })),
    ] {
        assert!(
            !faults_of_call(&call(request.clone(), response.clone())).is_empty(),
            "{request} {response}"
        );
    }
}

#[test]
fn graphql_that_githubs_schema_does_not_allow_is_noticed() {
    let good = "mutation($id: ID!) {
      minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { clientMutationId } }";
    let variables = json!({ "id": "C_1" });
    assert_eq!(validate_graphql(good, &variables), Ok(()));
    assert!(validate_graphql(good, &json!({})).is_err());
    for (right, wrong) in
        [("subjectId", "id"), ("OUTDATED", "FIXED"), ("ID!", "Int!"), ("clientMutationId", "done")]
    {
        assert!(validate_graphql(&good.replace(right, wrong), &variables).is_err(), "{wrong}");
    }
}
