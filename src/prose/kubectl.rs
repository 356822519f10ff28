//! What a `kubectl` or `oc` command writes.

use std::collections::HashMap;

use super::shell::Command;
use crate::manifest::{FieldPath, Node, Value, ValueExt, parse, parse_value, pointer_steps};

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub verb: String,
    /// In lower case and as written, but for short names, which are spelt out.
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    /// The fields that it sets; `None` if that may be any.
    pub fields: Option<Vec<FieldPath>>,
}

pub const SHORT_NAMES: [(&str, &str); 15] = [
    ("cm", "configmap"),
    ("deploy", "deployment"),
    ("sts", "statefulset"),
    ("ds", "daemonset"),
    ("svc", "service"),
    ("ing", "ingress"),
    ("cj", "cronjob"),
    ("sa", "serviceaccount"),
    ("ns", "namespace"),
    ("pvc", "persistentvolumeclaim"),
    ("hpa", "horizontalpodautoscaler"),
    ("app", "application"),
    ("hr", "helmrelease"),
    ("ks", "kustomization"),
    ("cpol", "clusterpolicy"),
];

/// Flags whose value may be the next word.
const WITH_VALUE: [&str; 24] = [
    "-n",
    "--namespace",
    "--context",
    "--kubeconfig",
    "--cluster",
    "--as",
    "--user",
    "-s",
    "--server",
    "-p",
    "--patch",
    "--patch-file",
    "--type",
    "-o",
    "--output",
    "-f",
    "--filename",
    "-l",
    "--selector",
    "-c",
    "--replicas",
    "--from-file",
    "--from-literal",
    "--from-env-file",
];

/// Words that may stand before a command without making it an argument.
const LEAD_INS: [&str; 20] = [
    "$", ">", "%", "-", "!", "{", "sudo", "exec", "time", "env", "if", "then", "else", "do",
    "until", "while", "run:", "cmd:", "k3s", "microk8s",
];

struct Invocation<'a> {
    arguments: Vec<&'a str>,
    flags: HashMap<&'a str, &'a str>,
}

/// The writes among `commands`, each with the command that makes it.
pub fn writes(commands: &[Command]) -> Vec<(&Command, Write)> {
    let mut found = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let Some(invocation) = Invocation::of(command) else { continue };
        let pipeline = commands.iter().skip(index).take(8);
        let downstream = pipeline.clone().zip(pipeline.skip(1)).take_while(|(from, _)| from.piped);
        let is_applied =
            downstream.filter_map(|(_, to)| Invocation::of(to)).any(|to| to.applies_input());
        let upstream = index
            .checked_sub(1)
            .and_then(|before| commands.get(before))
            .filter(|before| before.piped);
        let document = command
            .here_document
            .as_ref()
            .or(upstream.and_then(|before| before.here_document.as_ref()));
        let written = match document {
            Some(document) if invocation.applies_input() => invocation.objects_in(document),
            _ if invocation.is_trial() && !is_applied => Vec::new(),
            _ => Vec::from_iter(invocation.write(is_applied)),
        };
        found.extend(written.into_iter().map(|write| (command, write)));
    }
    found
}

impl Write {
    pub fn may_be_in(&self, namespace: &str) -> bool {
        let is_it = |own: &String| own.contains(['$', '<', '{']) || own == namespace;
        namespace.is_empty() || self.namespace.as_ref().is_none_or(is_it)
    }

    pub fn is_of_kind(&self, kind: &str) -> bool {
        let kind = kind.to_lowercase();
        let plural = kind.strip_suffix('y').map(|stem| format!("{stem}ies"));
        self.kind.strip_prefix(&kind).is_some_and(|rest| matches!(rest, "" | "s" | "es"))
            || plural.as_ref() == Some(&self.kind)
    }
}

impl<'a> Invocation<'a> {
    fn of(command: &'a Command) -> Option<Self> {
        let is_lead_in = |word: &&str| LEAD_INS.contains(word) || word.contains('=');
        let mut words = command.words.iter().map(String::as_str).skip_while(is_lead_in);
        let program = words.next()?.trim_matches(['@', '$', '{', '}']).rsplit('/').next()?;
        if !matches!(program, "kubectl" | "oc" | "k" | "KUBECTL") {
            return None;
        }
        let mut invocation = Self { arguments: Vec::new(), flags: HashMap::new() };
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if !word.starts_with('-') {
                invocation.arguments.push(word);
                continue;
            }
            let attached = || {
                ["-n", "-p", "-f"]
                    .into_iter()
                    .find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
            };
            let (flag, value) = match word.split_once('=') {
                _ if WITH_VALUE.contains(&word) => (word, words.next().unwrap_or_default()),
                Some((flag, value)) if flag.starts_with("--") || flag.len() == 2 => (flag, value),
                _ => attached().unwrap_or((word, "")),
            };
            invocation.flags.insert(flag, value);
        }
        Some(invocation)
    }

    fn flag(&self, short: &str, long: &str) -> Option<&'a str> {
        self.flags.get(short).or(self.flags.get(long)).copied()
    }

    fn is_trial(&self) -> bool {
        self.flags.get("--dry-run").is_some_and(|mode| *mode != "none")
            || self.flags.contains_key("--local")
    }

    fn applies_input(&self) -> bool {
        matches!(self.arguments.first(), Some(&("apply" | "replace")))
            && self.flag("-f", "--filename") == Some("-")
            && !self.is_trial()
    }

    fn objects_in(&self, document: &str) -> Vec<Write> {
        let objects = parse(document).unwrap_or_default();
        let write = |object: Value| {
            Some(Write {
                verb: "apply".into(),
                kind: object.str_at("kind")?.to_lowercase(),
                name: object.text_at("metadata.name")?,
                namespace: object
                    .str_at("metadata.namespace")
                    .or(self.flag("-n", "--namespace"))
                    .map(String::from),
                fields: None,
            })
        };
        objects.iter().map(Node::to_value).filter_map(write).collect()
    }

    /// Deleting and restarting are left out: the controller puts back exactly what git says.
    fn write(&self, is_applied: bool) -> Option<Write> {
        let (verb, target): (&str, Vec<&str>) = match *self.arguments.as_slice() {
            ["create", "secret", _, name, ..] if is_applied => ("apply", vec!["secret", name]),
            ["create", kind @ ("configmap" | "cm"), name, ..] => {
                (if is_applied { "apply" } else { "create" }, vec![kind, name])
            }
            ["get", ref target @ ..] if is_applied => ("apply", target.to_vec()),
            ["rollout", "undo", ref target @ ..] => ("rollout undo", target.to_vec()),
            ["set", _, ref target @ ..] if !self.flags.contains_key("--list") => {
                ("set", target.to_vec())
            }
            [verb @ ("patch" | "edit" | "scale" | "label" | "annotate"), ref target @ ..] => {
                (verb, target.to_vec())
            }
            _ => return None,
        };
        let (kind, name) = target
            .first()?
            .split_once('/')
            .or_else(|| Some((*target.first()?, *target.get(1)?)))?;
        let kind = kind.split('.').next()?.to_lowercase();
        let keys_in = |map: &str| {
            let keys = target.iter().filter_map(|word| {
                word.split_once('=').map(|(key, _)| key).or(word.strip_suffix('-'))
            });
            keys.map(|key| FieldPath::of(map).key(key)).collect()
        };
        let fields = match verb {
            "patch" => self.flag("-p", "--patch").and_then(patched_fields),
            "scale" => Some(vec![FieldPath::of("spec.replicas")]),
            "label" => Some(keys_in("metadata.labels")),
            "annotate" => Some(keys_in("metadata.annotations")),
            _ => None,
        };
        Some(Write {
            verb: verb.into(),
            kind: SHORT_NAMES
                .iter()
                .find(|(short, _)| *short == kind)
                .map_or(kind, |(_, long)| long.to_string()),
            name: name.trim_end_matches(['.', ',', ':']).into(),
            namespace: self.flag("-n", "--namespace").map(String::from),
            fields,
        })
    }
}

fn patched_fields(patch: &str) -> Option<Vec<FieldPath>> {
    let step = |path: FieldPath, part: String| match part.parse() {
        Ok(index) => path.index(index),
        Err(_) if part == "-" => path,
        Err(_) => path.key(&part),
    };
    match parse_value(patch).ok()? {
        Value::Array(operations) => {
            let pointer = |operation: &Value| {
                Some(
                    pointer_steps(operation.str_at("path")?)?
                        .into_iter()
                        .fold(FieldPath::default(), step),
                )
            };
            operations.iter().map(pointer).collect()
        }
        merged @ Value::Object(_) => {
            Some(FieldPath::leaves(&merged).into_iter().map(|(field, _)| field).collect())
        }
        _ => None,
    }
}
