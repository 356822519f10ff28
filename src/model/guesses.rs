//! Names in fields that `kinds.yaml` does not list: by their keys, and as addresses in any text.

use std::sync::LazyLock;

use regex::Regex;

use super::identity::{Namespace, ObjectKey};
use super::kinds::{Name, Role, TABLE};
use super::references::Reference;
use super::snapshot::Placed;
use crate::manifest::{FieldPath, Step, Value, ValueExt};

static UNLISTED: LazyLock<Name> = LazyLock::new(Name::default);
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    crate::patterns::fixed(
        r"(?:^|[^[:word:]${}-])([a-z][a-z0-9-]*)\.([a-z0-9][a-z0-9-]*)\.svc(?:$|[^[:word:]-])",
    )
});

impl<'a> Placed<'a> {
    /// What the fields of a custom resource name, going by their keys.
    pub fn guessed_references(self) -> Vec<Reference<'a>> {
        if !self.is_custom() || self.kind().templates {
            return Vec::new();
        }
        let (body, listed) = (self.body(), self.references());
        if body["spec"].get("targetNamespace").is_some_and(|own| own != self.namespace()) {
            return Vec::new();
        }
        let guess = |(field, name): (FieldPath, &'a Value)| {
            let beside = field.parent()?.get(body)?;
            let namespace =
                beside.str_at("namespace").map_or(self.key().namespace, Namespace::Named);
            let is_new = listed.iter().all(|known| known.field != field);
            let kind = kind_by_convention(&field, beside).filter(|_| is_new)?;
            Some(self.unlisted(field, Role::Guessed, kind, namespace, name.as_str()?))
        };
        let in_spec = FieldPath::leaves(&body["spec"]).into_iter();
        let whole = |field: FieldPath| FieldPath([FieldPath::of("spec").0, field.0].concat());
        in_spec.filter_map(|(field, value)| guess((whole(field), value))).collect()
    }

    /// The Services that it gives as `NAME.NAMESPACE.svc`, outside comments and metadata.
    pub fn addresses(self) -> Vec<Reference<'a>> {
        let mut found = Vec::new();
        if self.kind().templates || !self.body().has_text(&|text| text.contains(".svc")) {
            return found;
        }
        for (field, value) in FieldPath::leaves(self.body()) {
            let is_said = |line: &&str| {
                !line.trim_start().starts_with('#')
                    && !field.starts_with(&FieldPath::of("metadata"))
            };
            let lines = value.as_str().unwrap_or_default().lines().filter(is_said);
            for address in lines.flat_map(|line| ADDRESS.captures_iter(line)) {
                let (_, [name, namespace]) = address.extract();
                let namespace = Namespace::Named(namespace);
                found.push(self.unlisted(field.clone(), Role::Address, "Service", namespace, name));
            }
        }
        found
    }

    /// The Namespace that it is created in.
    pub fn namespace_reference(self) -> Option<Reference<'a>> {
        let Namespace::Named(name) = self.key().namespace else { return None };
        let field = FieldPath::of("metadata.namespace");
        Some(self.unlisted(field, Role::Home, "Namespace", Namespace::ClusterScoped, name))
    }

    fn unlisted(
        self,
        field: FieldPath,
        role: Role,
        kind: &'a str,
        namespace: Namespace<'a>,
        name: &'a str,
    ) -> Reference<'a> {
        let to = ObjectKey { cluster: self.cluster(), group: "", kind, namespace, name };
        Reference { from: self, field, to, role, key: None, key_field: None, entry: &UNLISTED }
    }
}

fn kind_by_convention(field: &FieldPath, beside: &Value) -> Option<&'static str> {
    let keys = field.0.iter().filter_map(|step| match step {
        Step::Key(key) => Some(key.to_lowercase()),
        Step::Index(_) => None,
    });
    let keys = keys.collect::<Vec<_>>().join(".");
    let fits = |(kind, endings): &(&String, &Vec<String>)| match beside.str_at("kind") {
        Some(given) if keys.ends_with(".name") => given == *kind,
        _ => endings.iter().any(|ending| keys.ends_with(ending)),
    };
    TABLE.conventions.iter().find(fits).map(|(kind, _)| kind.as_str())
}
