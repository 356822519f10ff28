//! Where published schemas are looked for, written as for kubeconform or flux-schema.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::patterns::fixed;

const ECOSYSTEM: &str = "https://schemas.fluxoperator.dev/catalog";
const OF_FLUX_SCHEMA: &str =
    "https://raw.githubusercontent.com/fluxcd/flux-schema/main/catalog/latest";
const OF_DATREE: &str = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main";

const BY_GROUP: &str = "{{.Group}}/{{.Kind}}_{{.Version}}.json";
const BY_RELEASE: &str =
    "{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.Kind}}{{.KindSuffix}}.json";

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"\{\{\s*\.([[:word:][:^ascii:]]+)\s*\}\}"));
static NAME: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[a-z0-9]+([.-]+[a-z0-9]+)*$"));

/// The templates that one entry stands for, in the order in which they are tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SchemaLocation {
    written: String,
    templates: Vec<String>,
}

impl SchemaLocation {
    pub fn public() -> Vec<Self> {
        let by_group = |base| format!("{base}/{BY_GROUP}");
        [ECOSYSTEM, OF_DATREE].into_iter().flat_map(|base| by_group(base).try_into()).collect()
    }

    /// URLs or paths. None for a name that no API has, which might lead out of the location.
    pub fn addresses(&self, group: &str, kind: &str, version: &str) -> Vec<String> {
        let names = [group, kind, version].map(str::to_lowercase);
        if !names.iter().all(|name| name.len() <= 253 && NAME.is_match(name)) {
            return Vec::new();
        }
        let filled = self.templates.iter().flat_map(|template| {
            ["-strict", ""].map(|strictness| fill(template, &names, strictness))
        });
        let mut addresses: Vec<_> = filled.collect();
        addresses.dedup();
        addresses
    }
}

/// An unknown variable is left as it is.
fn fill(template: &str, [group, kind, version]: &[String; 3], strictness: &str) -> String {
    let prefix = group.split('.').next().unwrap_or_default();
    let value = |found: &Captures| match &found[1] {
        "Group" => group.clone(),
        "GroupPrefix" => prefix.into(),
        "Kind" | "ResourceKind" => kind.clone(),
        "Version" | "ResourceAPIVersion" => version.clone(),
        "KindSuffix" => format!("-{prefix}-{version}"),
        "StrictSuffix" => strictness.into(),
        "NormalizedKubernetesVersion" => "master".into(),
        _ => found[0].into(),
    };
    VARIABLE.replace_all(template, value).into_owned()
}

impl TryFrom<String> for SchemaLocation {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let (start, query) = written.split_at(written.find('?').unwrap_or(written.len()));
        let below = |base: &str, layout| format!("{}/{layout}{query}", base.trim_end_matches('/'));
        let templates = match written.to_lowercase().as_str() {
            "" => return Err("a schema location must not be empty".into()),
            "ecosystem" => vec![below(ECOSYSTEM, BY_GROUP)],
            "default" => vec![below(OF_FLUX_SCHEMA, BY_GROUP)],
            _ if start.ends_with(".json") || written.contains("{{") => vec![written.clone()],
            _ => vec![below(start, BY_GROUP), below(start, BY_RELEASE)],
        };
        let filled = fill(&written, &Default::default(), "");
        match filled.find("{{") {
            None => Ok(Self { written, templates }),
            Some(at) => Err(format!(
                "`{}` in a schema location is no variable of kubeconform or flux-schema",
                filled[at..].split_inclusive("}}").next().unwrap_or_default()
            )),
        }
    }
}

impl From<SchemaLocation> for String {
    fn from(location: SchemaLocation) -> Self {
        location.written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(location: &str) -> Vec<String> {
        let location = SchemaLocation::try_from(location.to_owned()).unwrap();
        location.addresses("cert-manager.io", "ClusterIssuer", "v1")
    }

    #[test]
    fn the_forms_of_both_validators_are_read() {
        let file = "cert-manager.io/clusterissuer_v1.json";
        assert_eq!(addresses("Ecosystem"), [format!("{ECOSYSTEM}/{file}")]);
        assert_eq!(
            addresses("{{.Group}}/{{ .ResourceKind }}_{{.ResourceAPIVersion}}.json"),
            [file]
        );
        assert_eq!(
            addresses("https://mirror.example/crds/?ref=a"),
            [
                file,
                "master-standalone-strict/clusterissuer-cert-manager-v1.json",
                "master-standalone/clusterissuer-cert-manager-v1.json"
            ]
            .map(|file| format!("https://mirror.example/crds/{file}?ref=a"))
        );
        assert_eq!(SchemaLocation::public().len(), 2);
    }

    #[test]
    fn an_unknown_variable_is_named() {
        let error = SchemaLocation::try_from("a/{{.Knd}}.json".to_owned()).unwrap_err();
        assert!(error.starts_with("`{{.Knd}}` in"), "{error}");
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn no_name_leads_out_of_its_location(group in r"(a|\.|/|%|\?|-){0,5}", kind in r"(K|\.|/|#){0,3}") {
            let location = SchemaLocation::try_from("https://a.example/crds".to_owned()).unwrap();
            for address in location.addresses(&group, &kind, "v1") {
                let url = url::Url::parse(&address).unwrap();
                proptest::prop_assert_eq!(url.path(), &address[17..]);
            }
        }
    }
}
