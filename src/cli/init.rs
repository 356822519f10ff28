use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use super::output::{print, with_progress};
use crate::discover::{self, Application, Deployment, Inference};
use crate::model::Reach;
use crate::report::escape::printable;
use crate::report::{counted, settings_text};
use crate::settings::{self, EntryPoint};
use crate::{review, rules};

/// Of the folders that nothing reads.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The commit to read [default: the working tree]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Print the JSON Schema of the settings instead, for an editor
    #[arg(long)]
    json_schema: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.json_schema {
        return print(&format!("{:#}\n", settings::json_schema(&rules::ids())));
    }
    let request = arguments.options.request(None, arguments.head.as_ref())?;
    let deployment = with_progress(|| review::deployment(&request))?;
    let inferences = own_applications(&deployment).flat_map(|application| &application.inferences);
    let clusters = inferences.filter_map(|inference| match inference.as_ref() {
        Inference::Cluster(cluster) => Some(cluster),
        _ => None,
    });
    let points = entry_points(&deployment)
        .into_iter()
        .map(|point| format!("- {}", settings_text::entry_point(&point)));
    let reach = Reach::of(&deployment);
    let unread = reach.unread.iter().take(SHOWN).map(|unread| {
        let point = settings_text::entry_point(&EntryPoint::at(&unread.folder));
        format!("# - {point}  # no application reads its {}", counted(unread.manifests, "manifest"))
    });
    let sections = [
        ("entryPoints", points.chain(unread).collect()),
        ("clusters", settings_text::clusters(clusters)),
    ];
    let section = |(key, lines): (&str, Vec<String>)| {
        let is_empty = lines.iter().all(|line| line.starts_with('#'));
        format!("{}{key}:\n  {}\n", if is_empty { "# " } else { "" }, lines.join("\n  "))
    };
    let sections: String =
        sections.into_iter().filter(|(_, lines)| !lines.is_empty()).map(section).collect();
    print(&printable(&match sections.is_empty() {
        true => {
            "# Git says how all of this repository is deployed, so it needs no settings.\n".into()
        }
        false => format!(
            "# What presync infers. Correct it, and add it to .github/presync.yml.\n{sections}"
        ),
    }))
}

/// What is inferred of a companion belongs in its settings.
fn own_applications(deployment: &Deployment) -> impl Iterator<Item = &Application> {
    deployment.applications.iter().map(AsRef::as_ref).filter(|own| own.companion.is_none())
}

/// Less the loose files of declarations whose cluster is plain from their path.
fn entry_points(deployment: &Deployment) -> Vec<EntryPoint> {
    let is_telling = |point: &&EntryPoint| {
        deployment.survey.facts(&point.path).is_none()
            || point
                .cluster
                .as_deref()
                .is_some_and(|cluster| discover::unqualified(cluster) != cluster)
    };
    let mut points: Vec<_> = deployment
        .start
        .entries
        .iter()
        .map(|entry| &entry.point)
        .filter(is_telling)
        .cloned()
        .collect();
    let is_entry = |key: &str| deployment.start.entries.iter().any(|entry| entry.key == key);
    for root in own_applications(deployment).filter(|root| !is_entry(&root.key)) {
        let Some(place) = &root.place else { continue };
        points.push(match root.inferences.first().map(AsRef::as_ref) {
            Some(Inference::Installed(point)) => point.clone(),
            _ => EntryPoint { cluster: Some(root.cluster.clone()), ..EntryPoint::at(place) },
        });
    }
    points
}
