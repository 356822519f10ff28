//! The schemas that are compiled in, and their format:
//!
//! ```text
//! kind apps/v1 Deployment namespaced apps.v1.Deployment      a kind, its scope and its type
//! type core.v1.Container [atomic]                            a type; its fields follow, indented
//!  ports []core.v1.ContainerPort keys=containerPort,protocol a field, its shape and its flags
//!  stdin,tty boolean zero-is-unset                           fields that are alike
//! ```
//!
//! A shape is a scalar, `any`, a type, `[]shape` or `{}shape`. A type that is declared again gains fields.
//! One with the flag `like=TYPE` starts with the fields that the other has so far.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::node::{Definition, Fields, GoField, ListType, Node, Parsed, Pattern, Type};

/// Each file, and whether its kinds are Go types of the API server rather than custom resources.
const FILES: [(&str, bool); 4] = [
    (include_str!("kubernetes.types"), true),
    (include_str!("other-versions.types"), true),
    (include_str!("argo-cd.types"), false),
    (include_str!("flux.types"), false),
];

static INDEX: LazyLock<Index> = LazyLock::new(Index::read);

struct Index {
    kinds: Vec<Kind>,
    types: HashMap<&'static str, Definition>,
}

pub(super) struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub namespaced: bool,
    pub built_in: bool,
    type_name: &'static str,
}

pub(super) fn kinds() -> &'static [Kind] {
    &INDEX.kinds
}

pub(super) fn object_metadata() -> &'static Node {
    static METADATA: LazyLock<Node> = LazyLock::new(|| shape("meta.v1.ObjectMeta", true));
    &METADATA
}

impl Kind {
    pub fn root(&self) -> Node {
        Node { metadata: Some(object_metadata()), ..shape(self.type_name, self.built_in) }
    }
}

impl Index {
    fn read() -> Self {
        let mut kinds = Vec::new();
        let mut written = HashMap::<_, (bool, bool, Vec<_>)>::new();
        for (text, built_in) in FILES {
            let mut lines =
                text.lines().filter(|line| !line.trim_start().starts_with('#')).peekable();
            while let Some(line) = lines.next() {
                match *line.split(' ').collect::<Vec<_>>() {
                    ["kind", api_versions, name, scope, type_name] => {
                        let namespaced = scope == "namespaced";
                        let kind = |api_version| Kind {
                            api_version,
                            name,
                            namespaced,
                            built_in,
                            type_name,
                        };
                        kinds.extend(api_versions.split(',').map(kind));
                    }
                    ["type", name, ref flags @ ..] => {
                        let like =
                            flags.iter().find_map(|flag| written.get(flag.strip_prefix("like=")?));
                        let inherited = like.map(|(.., fields)| fields.clone()).unwrap_or_default();
                        let (is_go, atomic, fields) = written.entry(name).or_default();
                        fields.extend(inherited);
                        (*is_go, *atomic) = (built_in, *atomic || flags.contains(&"atomic"));
                        fields.extend(std::iter::from_fn(|| {
                            lines.next_if(|line| line.starts_with(' '))
                        }));
                    }
                    _ => {}
                }
            }
        }
        let types = written.into_iter().map(|(name, (is_go, atomic, lines))| {
            let parsed = LazyLock::new(Box::new(move || parse(&lines, is_go)) as Box<_>);
            (name, Definition { name, atomic, parsed })
        });
        Self { kinds, types: types.collect() }
    }
}

fn parse(lines: &[&'static str], built_in: bool) -> Parsed {
    let mut parsed = Parsed::default();
    for line in lines {
        let [names, shape, ref flags @ ..] = *line.split_whitespace().collect::<Vec<_>>() else {
            continue;
        };
        for name in names.split(',') {
            parsed.fields.insert(name.to_owned(), field(shape, flags, built_in));
            parsed.required.retain(|required| required != name);
            parsed.required.extend(flags.contains(&"required").then(|| name.to_owned()));
        }
    }
    parsed
}

fn field(shape_text: &str, flags: &[&'static str], built_in: bool) -> Node {
    let mut node = shape(shape_text, built_in);
    for flag in flags {
        match (flag.split_once('=').unwrap_or((flag, "")), &mut node.go) {
            (("set", _), _) => node.list = ListType::Set,
            (("keys", keys), _) => {
                node.list = ListType::Keyed(keys.split(',').map(str::to_owned).collect())
            }
            (("atomic", _), _) => node.atomic_map = true,
            (("enum", words), _) => {
                node.constraints.allowed = words.split(',').map(Value::from).collect()
            }
            (("pattern", text), _) => node.constraints.pattern = Some(pattern(text)),
            (("max", length), _) => node.constraints.max_size = length.parse().ok(),
            (("default", json), _) => node.default = serde_json::from_str(json).ok(),
            (("merge", key), Some(go)) => go.merge_key = Some(key),
            (("zero-is-unset", _), Some(go)) => go.zero_is_unset = true,
            (("untyped", _), Some(go)) => go.untyped = true,
            (("always", _), Some(go)) => go.always = true,
            _ => {}
        }
    }
    node
}

fn pattern(text: &str) -> Pattern {
    Pattern { text: text.into(), compiled: Default::default() }
}

fn shape(text: &str, built_in: bool) -> Node {
    let mut node = Node { go: built_in.then(GoField::default), ..Node::default() };
    if let Some(items) = text.strip_prefix("[]") {
        return Node { holds: Type::List, items: Some(Box::new(shape(items, built_in))), ..node };
    }
    if let Some(values) = text.strip_prefix("{}") {
        return Node {
            holds: Type::Object,
            values: Some(Box::new(shape(values, built_in))),
            ..node
        };
    }
    if let Some(definition) = INDEX.types.get(text) {
        return Node { holds: Type::Object, fields: Fields::Named(definition), ..node };
    }
    let (holds, format) = match text {
        "duration" => {
            node.constraints.pattern = Some(pattern(r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$"));
            (Type::String, None)
        }
        "string" => (Type::String, None),
        "byte" => (Type::String, Some("byte")),
        "time" => (Type::String, Some("date-time")),
        "int32" => (Type::Integer, Some("int32")),
        "int64" => (Type::Integer, None),
        "number" => (Type::Number, None),
        "boolean" => (Type::Boolean, None),
        "int-or-string" => (Type::IntOrString, None),
        "quantity" => (Type::Quantity, None),
        _ => return Node { open: true, nullable: true, ..Node::default() },
    };
    node.constraints.format = format.map(str::to_owned);
    Node { holds, ..node }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_and_flag_in_the_files_is_understood() {
        const FLAGS: [&str; 12] = [
            "pattern",
            "max",
            "untyped",
            "set",
            "keys",
            "atomic",
            "enum",
            "default",
            "merge",
            "zero-is-unset",
            "always",
            "required",
        ];
        for (text, _) in FILES {
            for line in text
                .lines()
                .filter(|line| line.starts_with(' ') && !line.trim_start().starts_with('#'))
            {
                let words: Vec<_> = line.split_whitespace().collect();
                let inner = words[1].trim_start_matches(['[', ']', '{', '}']);
                assert!(inner == "any" || shape(inner, true).holds != Type::Any, "{line}");
                assert!(
                    words[2..].iter().all(|flag| FLAGS.contains(&flag.split('=').next().unwrap())),
                    "{line}"
                );
                assert_eq!(
                    line.contains(" default="),
                    field(words[1], &words[2..], true).default.is_some(),
                    "{line}"
                );
            }
        }
        assert!(kinds().iter().all(|kind| kind.root().fields().len() > 1));
    }
}
