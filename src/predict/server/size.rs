//! The limits on annotations and on the object as a whole.

use serde_json::Value;

use super::Method;
use super::refusal::{Ground, Refusals};
use crate::manifest::Step;
use crate::schema::Schema;

const ANNOTATIONS: usize = 262_144;
const DATA: usize = 1_048_576;
/// etcd's default limit on a request.
const STORED: usize = 1_572_864;
const REQUEST: usize = 3_145_728;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(super) fn validate(schema: &Schema, manifest: &Value, method: Method, refusals: &mut Refusals) {
    let key = |key: &str| Step::Key(key.to_owned());
    let annotations = text_size(&manifest["metadata"]["annotations"], |key, text| {
        if key == LAST_APPLIED { 0 } else { key.len() + text.len() }
    });
    let plain = |field: &str| text_size(&manifest[field], |_, text| text.len());
    let decoded = |field: &str| {
        text_size(&manifest[field], |_, text| {
            text.bytes().filter(|c| !b"=\r\n".contains(c)).count() * 3 / 4
        })
    };
    let data = match manifest["kind"].as_str().filter(|_| schema.is_built_in()) {
        Some("ConfigMap") => plain("data") + decoded("binaryData"),
        Some("Secret") => plain("stringData") + decoded("data"),
        _ => 0,
    };
    let json = go_json_size(manifest);
    // Built-in kinds are stored as protobuf, which is smaller than their JSON by an amount that varies.
    let most = if schema.is_built_in() { REQUEST } else { STORED };
    if data > DATA {
        refusals.push(
            Ground::TooLarge,
            &[],
            format!("holds {} bytes of data, and the limit is {}", grouped(data), grouped(DATA)),
        );
    } else if json > most {
        refusals.push(
            Ground::TooLarge,
            &[],
            format!("is {} bytes as JSON, and the limit is {}", grouped(json), grouped(most)),
        );
    } else if annotations > ANNOTATIONS {
        let problem = format!(
            "has {} bytes of annotations, and the limit is {}",
            grouped(annotations),
            grouped(ANNOTATIONS)
        );
        refusals.push(Ground::TooLarge, &[key("metadata"), key("annotations")], problem);
    } else if method == Method::ClientSide && annotations + LAST_APPLIED.len() + json > ANNOTATIONS
    {
        let problem = format!(
            "is {} bytes as JSON, and annotations may hold {}",
            grouped(json),
            grouped(ANNOTATIONS)
        );
        refusals.push(Ground::LastAppliedTooLarge, &[], problem);
    }
}

fn text_size(map: &Value, size: impl Fn(&str, &str) -> usize) -> usize {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| size(key, value.as_str().unwrap_or_default()))
        .sum()
}

/// Go writes `<`, `>` and `&` as six-byte escapes.
fn go_json_size(value: &Value) -> usize {
    let json = value.to_string();
    json.len() + 5 * json.bytes().filter(|c| b"<>&".contains(c)).count()
}

fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}
