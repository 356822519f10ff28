//! ConfigMaps, Secrets, claims and volumes.

use super::names::Name;
use super::{Problem, Quantity, Refusals, Spot, one_word_of};

pub(super) fn config_map(object: &Spot, refusals: &mut Refusals) {
    for (key, entry) in [object.key("data").entries(), object.key("binaryData").entries()].concat()
    {
        Name::DataKey.check_key(key, &entry, refusals);
    }
    for (_, entry) in object
        .key("binaryData")
        .entries()
        .iter()
        .filter(|(key, _)| object.value["data"].get(key).is_some())
    {
        refusals.invalid(entry, "is also a key of `data`");
    }
}

pub(super) fn secret(object: &Spot, refusals: &mut Refusals) {
    let data = object.key("data");
    for (key, entry) in data.entries() {
        Name::DataKey.check_key(key, &entry, refusals);
    }
    let kind = object.key("type").text().unwrap_or_default();
    let lacks = |key: &&str| data.key(key).value.is_null();
    let missing = match kind {
        "kubernetes.io/tls" => ["tls.crt", "tls.key"].into_iter().find(lacks),
        "kubernetes.io/dockerconfigjson" => Some(".dockerconfigjson").filter(lacks),
        "kubernetes.io/dockercfg" => Some(".dockercfg").filter(lacks),
        "kubernetes.io/ssh-auth" => Some("ssh-privatekey").filter(lacks),
        "kubernetes.io/basic-auth" => {
            Some("password").filter(|key| lacks(key) && lacks(&"username"))
        }
        "kubernetes.io/service-account-token" => {
            return refusals.require(
                &object.get("metadata.annotations").key("kubernetes.io/service-account.name"),
            );
        }
        _ => None,
    };
    if let Some(key) = missing {
        refusals.invalid(
            &object.key("type"),
            Problem::of_value(kind, &format!("which needs the key `{key}`")),
        );
    }
}

pub(super) fn claim(spec: &Spot, refusals: &mut Refusals) {
    storage(spec, &spec.get("resources.requests.storage"), refusals);
}

pub(super) fn volume(spec: &Spot, refusals: &mut Refusals) {
    storage(spec, &spec.get("capacity.storage"), refusals);
    for (key, source) in spec.entries().iter().filter(|(_, source)| source.is_given()) {
        super::pod::required_in_source(key, source, refusals);
    }
    if spec.key("local").is_given() && spec.key("nodeAffinity").is_missing() {
        refusals.invalid(&spec.key("local"), "needs `nodeAffinity` beside it");
    }
}

fn storage(spec: &Spot, size: &Spot, refusals: &mut Refusals) {
    refusals.require(&spec.key("accessModes"));
    for mode in spec.key("accessModes").items() {
        one_word_of(
            &mode,
            &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"],
            refusals,
        );
    }
    refusals.require(size);
    if Quantity::of(size.value).is_some_and(|size| size.nanos <= 0) {
        refusals.expected(size, "above 0");
    }
    Name::Subdomain.check(&spec.key("storageClassName"), refusals);
}
