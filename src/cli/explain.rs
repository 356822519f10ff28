use std::process::ExitCode;

use anyhow::Result;

use super::output::print;
use crate::{rules, settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule's id, such as drift/pruned-field
    rule: Option<String>,
    /// Print every page, as the rule reference has them
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(id) = &arguments.rule {
        settings::known_rule(id, &rules::ids())?;
        return print(
            &rules::named(id)
                .map(|rule| format!("# {}\n\n{}", rule.id, rule.page))
                .unwrap_or_default(),
        );
    }
    print(&if arguments.all {
        reference()
    } else {
        rules::all().map(|rule| format!("{:<32}{}\n", rule.id, rule.summary())).collect()
    })
}

fn reference() -> String {
    let rows: String = rules::all()
        .map(|rule| {
            format!("| [{}](#{}) | {} |\n", rule.id, rule.id.replace('/', ""), rule.summary())
        })
        .collect();
    let pages: String = rules::all()
        .map(|rule| format!("\n## {}\n\n{}", rule.id, rule.page.replace("\n## ", "\n### ")))
        .collect();
    let opening = "# Rules\n\nThis page is the output of `presync explain --all`. In the examples an Argo CD Application,\n`argocd/app.yaml`, syncs the folder `app`, unless the example replaces it.";
    format!("{opening}\n\n| Rule | What it finds |\n|---|---|\n{rows}{pages}")
}
