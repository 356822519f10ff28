//! Inferences in words, each with the settings that would make it a fact.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::listed;
use super::settings_text::{clusters, entry_points};
use crate::discover::Inference;
use crate::manifest::{FieldPath, UNKNOWN, Value};
use crate::settings::EntryPoint;

/// The settings for more than this many are too long for a sentence.
const SHOWN: usize = 4;

/// The inferences of one kind that the affected applications rest on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assumed {
    pub assumption: String,
    pub remedy: String,
}

/// To follow "assumes that".
pub fn clause(inference: &Inference) -> String {
    match inference {
        Inference::Installed(point) if with_values(point).is_empty() => {
            format!("`{}` is installed with its default values", point.path)
        }
        Inference::Installed(point) => {
            format!("`{}` is installed{}", point.path, with_values(point))
        }
        Inference::Alone(point) => {
            format!(
                "something outside this repository deploys `{}`{}",
                point.path,
                with_values(point)
            )
        }
        Inference::Cluster(cluster) if cluster.name.is_some() => {
            format!("Argo CD knows a cluster `{}`", cluster.title())
        }
        Inference::Cluster(cluster) => {
            format!("Argo CD knows a cluster that fits `{}`", cluster.title())
        }
        Inference::Folder(folder) => format!("a variable picks `{folder}`"),
        Inference::Source { kind, name, folder } => format!("the {kind} `{name}` holds `{folder}`"),
    }
}

/// `None` without inferences.
pub fn sentence(inferences: &[impl AsRef<Inference>]) -> Option<String> {
    let clauses: Vec<_> = inferences.iter().map(|inference| clause(inference.as_ref())).collect();
    // Those of the nearest ancestors say most.
    let nearest = &clauses[clauses.len().saturating_sub(2)..];
    (!nearest.is_empty()).then(|| format!("This assumes that {}.", nearest.join(", and that ")))
}

fn with_values(point: &EntryPoint) -> String {
    let values = Value::Object(point.values.clone());
    let known = FieldPath::leaves(&values).into_iter().filter_map(|(field, value)| {
        Some(match value.as_str()? {
            UNKNOWN => format!("some `{field}`"),
            value => format!("`{field}: {value}`"),
        })
    });
    let known = known.chain(point.has_switches().then(|| "all its switches on".into()));
    let all: Vec<_> =
        point.value_files.iter().map(|file| format!("`{file}`")).chain(known).collect();
    if all.is_empty() { String::new() } else { format!(" with {}", all.join(" and ")) }
}

pub fn grouped<'a>(inferences: impl IntoIterator<Item = &'a Inference>) -> Vec<Assumed> {
    let (mut points, mut assumed) = (Vec::new(), Vec::new());
    let mut clauses: [BTreeSet<String>; 4] = Default::default();
    for inference in inferences {
        let group = match inference {
            Inference::Installed(point) | Inference::Alone(point) => {
                points.extend((!points.contains(point)).then(|| point.clone()));
                0
            }
            Inference::Cluster(cluster) => {
                assumed.push(cluster);
                1
            }
            Inference::Folder(_) => 2,
            Inference::Source { .. } => 3,
        };
        clauses[group].insert(match inference {
            Inference::Cluster(cluster) => format!("`{}`", cluster.title()),
            _ => clause(inference),
        });
    }
    let declare = |count: usize, lines: String| match count {
        ..=SHOWN => format!("To confirm or correct that, add `{lines}` to `.github/presync.yml`."),
        _ => "`presync init` prints the settings that confirm or correct that.".into(),
    };
    let assumed = clusters(assumed);
    let remedies = [
        declare(points.len(), entry_points(&points)),
        declare(assumed.len(), format!("clusters: {{{}}}", assumed.join(", "))),
        "Define it in git, or under `variables` of the root's entry in `entryPoints`.".into(),
        "Declare the source in git, with this repository's address.".into(),
    ];
    let starts = ["", "Argo CD knows clusters that git does not hold: ", "", ""];
    let told = |((clauses, remedy), start): ((BTreeSet<String>, String), &str)| {
        let assumption = start.to_owned() + &listed(&Vec::from_iter(clauses), str::to_owned);
        Assumed { assumption, remedy }
    };
    let groups = clauses.into_iter().zip(remedies).zip(starts);
    groups.filter(|((clauses, _), _)| !clauses.is_empty()).map(told).collect()
}
