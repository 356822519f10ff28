//! What it means that no render reads a file. Only what is plainly not deployed counts as seen.

use crate::discover::Survey;
use crate::git::{ReadError, Tree, decode, path};
use crate::render::{self, Gap};

const ENDINGS: &str = "md mdx markdown rst adoc txt pdf png jpg jpeg gif svg ico webp drawio excalidraw puml \
    sh bash zsh fish ps1 bat bats py rb pl go rs java kt c h cpp cs js mjs cjs ts tsx jsx css html mk just \
    tf tfvars tftpl hcl nix lock mod sum toml json5";
const NAMES: &str = "authors brewfile changelog codeowners containerfile contributors copying dockerfile gemfile \
    jenkinsfile justfile licence license maintainers makefile notice owners owners_aliases readme \
    security_contacts taskfile vagrantfile azure-pipelines bitbucket-pipelines catalog-info codecov compose \
    docker-compose mkdocs package package-lock renovate tsconfig";
const FOLDERS: [&str; 6] = ["bin", "ci", "hack", "script", "scripts", "tools"];

/// By its path: a document, a script, a tool's settings, CI or an example.
pub fn is_never_deployed(survey: &Survey, file: &str) -> bool {
    let name = path::name(file).to_lowercase();
    let is_manifest =
        render::is_kustomization(file) || survey.facts(file).is_some_and(|facts| facts.objects);
    let is_one_of =
        |words: &str, word: Option<&str>| words.split_whitespace().any(|known| Some(known) == word);
    survey.is_example(file)
        || is_one_of(ENDINGS, name.rsplit_once('.').map(|(_, ending)| ending))
        || !is_manifest && is_one_of(NAMES, name.split('.').next())
        || !is_manifest && path::ancestors(file).any(|folder| FOLDERS.contains(&path::name(folder)))
}

/// Why the content of a file is out of sight, whoever reads it.
pub fn unreadable(tree: &Tree, file: &str) -> Option<Gap> {
    let why = tree.content(file).err().filter(|why| *why != ReadError::Absent)?;
    Some(Gap::unreadable(file, why))
}

/// `None` if there is nothing in the file to deploy.
pub fn gap_of(tree: &Tree, survey: &Survey, file: &str) -> Option<Gap> {
    let text = match tree.content(file) {
        Ok(content) => decode(content),
        Err(_) => return unreadable(tree, file),
    };
    if text
        .lines()
        .map(str::trim)
        .all(|line| line.is_empty() || line == "---" || line.starts_with('#'))
    {
        return None;
    }
    let facts = survey.facts(file);
    let flaw = facts.filter(|facts| !facts.is_template).and_then(|_| render::flaw_of(&text));
    let (chart, kustomization) = (survey.chart_above(file), survey.kustomization_above(file));
    let is_listed = survey.is_included(file) || render::is_kustomization(file);
    let is_manifest = facts.is_some_and(|facts| facts.objects);
    Some(match (flaw, chart, kustomization) {
        (_, Some(chart), _) => Gap::Unread { root: chart.into() },
        (Some(flaw), ..) => Gap::NotAManifest(flaw),
        (_, _, Some(folder)) if is_manifest && !is_listed => {
            Gap::Unlisted { kustomization: folder.into() }
        }
        _ => {
            let own = if render::is_kustomization(file) { path::parent(file) } else { file };
            let outermost =
                survey.includers_of(own).into_iter().find(|folder| !survey.is_included(folder));
            Gap::Unread { root: outermost.unwrap_or(path::parent(file)).into() }
        }
    })
}
