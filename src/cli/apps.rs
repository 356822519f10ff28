use std::collections::{HashMap, HashSet};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::options::Options;
use super::output::{print, with_progress};
use crate::discover::Application;
use crate::model::Reach;
use crate::report::escape::printable;
use crate::report::{Status, counted, inferences};
use crate::review::{self, controller_name, status_of};
use crate::secrets::Secrets;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The commit to read [default: the working tree]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// With JSON: add each application's declaration and rendered objects, with secrets masked or left out
    #[arg(long)]
    manifests: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let request = arguments.options.request(None, arguments.head.as_ref())?;
    let (deployment, secrets) =
        with_progress(|| review::deployment_and_secrets(&request, arguments.manifests))?;
    let applications: Vec<_> = deployment.applications.iter().map(AsRef::as_ref).collect();
    let reach = Reach::of(&deployment);
    match arguments.format {
        Format::Text => {
            print(&printable(&(tree(&applications, &secrets) + &describe_reach(&reach))))
        }
        Format::Json => {
            let names: HashMap<_, _> = applications
                .iter()
                .map(|application| (application.key.as_str(), application.name.as_str()))
                .collect();
            let rows: Vec<_> = applications
                .iter()
                .map(|application| row(application, &names, arguments.manifests, &secrets))
                .collect();
            print(
                &(serde_json::to_string_pretty(
                    &json!({"version": 1, "applications": rows, "reach": reach}),
                )? + "\n"),
            )
        }
    }
}

fn parent_of(application: &Application) -> Option<&str> {
    application.declaration.as_ref().map(|declared| declared.parent.as_str())
}

fn row(
    application: &Application,
    names: &HashMap<&str, &str>,
    with_manifests: bool,
    secrets: &Secrets,
) -> Value {
    let (status, reason, remedy) = status_of(&application.render);
    let mut row = json!({
        "name": application.name,
        "parent": parent_of(application).and_then(|parent| names.get(parent)),
        "controller": controller_name(application.controller),
        "cluster": application.cluster,
        "paths": application.recipe.folders(),
        "inferred": inferences::sentence(&application.inferences),
        "status": status,
        "reason": reason.map(|reason| secrets.hide(&reason)),
        "remedy": remedy.map(|remedy| secrets.hide(&remedy)),
    });
    if with_manifests {
        let shown = |body: &Value| {
            let mut body = body.clone();
            let is_secret = body["kind"] == "Secret";
            body.as_object_mut().into_iter().for_each(|fields| {
                fields.retain(|key, _| !is_secret || !matches!(key.as_str(), "data" | "stringData"))
            });
            secrets.hide_in(&mut body, "");
            body
        };
        row["declaration"] = shown(application.manifest());
        row["manifests"] =
            application.render.resources.iter().map(|resource| shown(resource.body())).collect();
    }
    row
}

fn tree(applications: &[&Application], secrets: &Secrets) -> String {
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    applications.iter().for_each(|application| {
        children.entry(parent_of(application)).or_default().push(*application)
    });
    children
        .values_mut()
        .for_each(|siblings| siblings.sort_by_key(|application| &application.name));
    let (mut text, mut shown) = (String::new(), HashSet::new());
    // After the roots come those that deploy themselves, which no root leads to.
    for root in children.get(&None).into_iter().flatten().chain(applications) {
        let mut waiting = vec![(*root, String::new(), String::new(), 0)];
        while let Some((application, branch, indent, inherited)) = waiting.pop() {
            if !shown.insert(&application.key) {
                continue;
            }
            text += &format!("{branch}{}\n", describe(application, inherited, secrets));
            let below: Vec<_> = children
                .get(&Some(application.key.as_str()))
                .into_iter()
                .flatten()
                .filter(|child| !shown.contains(&child.key))
                .collect();
            for (position, child) in below.into_iter().rev().enumerate() {
                let (branch, more) =
                    if position == 0 { ("└── ", "    ") } else { ("├── ", "│   ") };
                waiting.push((
                    child,
                    format!("{indent}{branch}"),
                    format!("{indent}{more}"),
                    application.inferences.len(),
                ));
            }
        }
    }
    let declared: Vec<_> =
        applications.iter().filter(|application| !application.is_entry_file).collect();
    let rendered = declared.iter().filter(|application| application.render.is_complete()).count();
    text + &format!("{rendered} of {} rendered in full.\n", counted(declared.len(), "application"))
}

fn describe_reach(reach: &Reach) -> String {
    const SHOWN: usize = 10;
    let mut text = format!(
        "{} of {} read by some application.\n",
        reach.read,
        counted(reach.manifests, "manifest")
    );
    if !reach.unread.is_empty() {
        text +=
            "The largest folders of those that are not; `entryPoints` in the settings adds one:\n";
    }
    reach
        .unread
        .iter()
        .take(SHOWN)
        .fold(text, |text, unread| text + &format!("{:>6}  {}\n", unread.manifests, unread.folder))
}

/// The first `inherited` of its inferences are its parent's.
fn describe(application: &Application, inherited: usize, secrets: &Secrets) -> String {
    let size = counted(application.render.resources.len(), "resource");
    let about = match application.is_entry_file {
        true => "applied by hand".into(),
        false => {
            format!("{}, {}, {size}", controller_name(application.controller), application.cluster)
        }
    };
    let about = match application.inferences.get(inherited..).unwrap_or_default() {
        [] => about,
        own => format!(
            "{about}; inferred: {}",
            own.iter()
                .map(|inference| inferences::clause(inference))
                .collect::<Vec<_>>()
                .join(", ")
        ),
    };
    match status_of(&application.render) {
        (Status::Rendered, ..) => format!("{} ({about})", application.name),
        (status, reason, remedy) => format!(
            "{} ({about}): {}: {}. {}",
            application.name,
            status.name(),
            secrets.hide(&reason.unwrap_or_default()),
            secrets.hide(&remedy.unwrap_or_default())
        ),
    }
}
