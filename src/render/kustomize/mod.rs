//! `kustomize build`, on a copy of just the files that it needs.

mod arguments;
mod charts;
mod edits;
mod effects;
mod flux;
mod foresight;
mod gather;
mod lists;
mod origins;
pub(super) mod outline;
mod references;
mod site;
#[cfg(test)]
mod tests;
pub(super) mod together;
mod written;

use std::collections::BTreeSet;

use arguments::arguments;
use foresight::Foresight;
use gather::{Gathering, Manner};
use lists::Lists;
use origins::Origins;
pub use references::{is_kustomization, kustomization_in, local_references};
use together::Member;

use super::directory::syntax_fault;
use super::job::{HERE, Job};
use super::objects::{self, Object};
use super::workspace::{Call, Output, Workspace, wants_plain_runs};
use super::{Fault, Gap, Kustomize, Stop, Tool};
use crate::git::{Tree, decode, path};
use crate::manifest::{self, Map, Origin, Value};

pub(super) fn render(job: &mut Job, source: &Kustomize) -> Result<Vec<Object>, Stop> {
    let (mount, folder) = job.open_folder(&source.at)?;
    let mut gathering = Gathering::new(job);
    gathering.add_root(&mount, &folder, source)?;
    let root = mount.in_workspace(&folder);
    let may_wait = gathering.job.is_draft && !gathering.may_configure_argo();
    let may_cut_short = gathering.charts.by_folder.is_empty();
    let foresight = (may_wait || may_cut_short).then(|| Foresight::of(&gathering, &root)).flatten();
    let outline =
        foresight.as_ref().filter(|_| may_wait).and_then(|own| outline::of(&gathering, own));
    if gathering.job.outlines(outline) {
        return Ok(Vec::new());
    }
    let foresight = foresight.filter(|_| may_cut_short);
    let origins = foresight.as_ref().and_then(Origins::of);
    let lists = Lists::of(&gathering.kustomizations, &gathering.resources);
    let first = first_manner(&gathering, &root, foresight.as_ref(), &lists);
    let manner = Manner { notes_origins: origins.is_none(), ..first };
    let mut found = build(&mut gathering, &root, manner)?;
    let Some(origins) = origins else { return Ok(found) };
    let tree = &gathering.job.here.tree;
    let trace = |own: &mut Object| origins.find(&own.body, tree).map(|origin| own.origin = origin);
    match found.iter_mut().try_for_each(trace) {
        Some(()) => Ok(found),
        None => build(&mut gathering, &root, Manner { notes_origins: true, ..manner }),
    }
}

fn first_manner<'a>(
    gathering: &Gathering,
    root: &str,
    foresight: Option<&Foresight>,
    lists: &'a Lists,
) -> Manner<'a> {
    let is_plain = wants_plain_runs();
    Manner {
        spells_out: Some(lists).filter(|own| !is_plain && own.has_any_but(root)),
        is_tolerant: false,
        notes_origins: false,
        skips_schema: !is_plain
            && foresight.is_some_and(Foresight::loads_schema_in_vain)
            && gathering.kustomizations.values().all(|own| own["openapi"].is_null()),
    }
}

/// The run that `render` would start with, if other builds may share it.
pub(super) fn member(job: &mut Job, source: &Kustomize) -> Option<Member> {
    let (mount, folder) = job.open_folder(&source.at).ok()?;
    let (root, mut gathering) = (mount.in_workspace(&folder), Gathering::new(job));
    gathering.add_root(&mount, &folder, source).ok()?;
    let foresight = Foresight::of(&gathering, &root)?;
    (together::may_join(&gathering, &foresight) && Origins::of(&foresight).is_some())
        .then_some(())?;
    let lists = Lists::of(&gathering.kustomizations, &gathering.resources);
    let manner = first_manner(&gathering, &root, Some(&foresight), &lists);
    let call = Call { tool: Tool::Kustomize, args: &arguments(&root, false), again: None };
    let workspace = gathering.workspace(&root, manner).ok()?;
    Member::new(gathering.job.outputs, (workspace, &call), root, &foresight.written)
}

fn build(gathering: &mut Gathering, root: &str, manner: Manner) -> Result<Vec<Object>, Stop> {
    let args = arguments(root, !gathering.charts.by_folder.is_empty());
    let call = Call { tool: Tool::Kustomize, args: &args, again: None };
    let workspace = gathering.workspace(root, manner)?;
    let printed = match workspace.run(gathering.job, &call)? {
        Output::Printed(printed) => printed,
        Output::Refused(_) if gathering.is_partial() && !manner.is_tolerant => {
            return build(gathering, root, Manner { is_tolerant: true, ..manner });
        }
        // The complaint must name the entries as they are written.
        Output::Refused(_) if manner.spells_out.is_some() => {
            return build(gathering, root, Manner { spells_out: None, ..manner });
        }
        Output::Refused(complaint) => return Err(blame(gathering, &workspace, &complaint)),
    };
    let mut found = read_output(&printed)?;
    if let Some(Output::Printed(again)) = gathering
        .charts
        .chance()
        .second_call(&call)
        .map(|call| workspace.run(gathering.job, &call))
        .transpose()?
    {
        objects::blur(&mut found, &read_output(&again)?, true);
    }
    for object in &mut found {
        let noted = origins::take_noted(&mut object.body, root, &gathering.job.here.tree);
        object.origin = noted.unwrap_or_default();
    }
    Ok(found)
}

/// Applies kustomization fields to rendered objects, as a Flux post-renderer does.
pub(super) fn post_render(
    job: &mut Job,
    objects: Vec<Object>,
    fields: &Map<String, Value>,
) -> Result<Vec<Object>, Stop> {
    let mut workspace = Workspace::default();
    let mut kustomization = Value::Object(fields.clone());
    kustomization["resources"] = ["objects.yaml"].as_slice().into();
    let documents: Vec<_> = objects.iter().map(|object| object.body.to_string()).collect();
    workspace
        .add("post/objects.yaml".into(), format!("---\n{}", documents.join("\n---\n")).into())?;
    workspace.add("post/kustomization.yaml".into(), kustomization.to_string().into())?;
    match workspace
        .run(job, &Call { tool: Tool::Kustomize, args: &arguments("post", false), again: None })?
    {
        Output::Printed(printed) => {
            let restore = |new: Object| match objects.iter().find(|old| old.has_identity_of(&new)) {
                Some(old) => Object { body: new.body, ..old.clone() },
                None => new,
            };
            Ok(read_output(&printed)?.into_iter().map(restore).collect())
        }
        Output::Refused(complaint) => Err(Stop::declared(
            "postRenderers",
            format!("a post-renderer fails: `{}`", workspace.for_display(&complaint)),
        )),
    }
}

/// Makes a render depend on a folder that it cannot build, and on all that a build might read.
pub(super) fn note_reachable(job: &mut Job, folder: &str) {
    let here = job.here.clone();
    reachable(&here.tree, folder).iter().for_each(|place| job.note_whole(&here, place));
}

/// Makes a render depend on what the kustomization in a folder names, at any depth.
pub(super) fn note_named(job: &mut Job, folder: &str) {
    let here = job.here.clone();
    for place in reachable(&here.tree, folder) {
        match kustomization_in(&here.tree, &place) {
            Some(file) => job.note(&here, &file),
            None => job.note_whole(&here, &place),
        }
    }
}

fn reachable(tree: &Tree, folder: &str) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let mut waiting = vec![folder.to_owned()];
    while let Some(next) = waiting.pop() {
        if let Some(file) = kustomization_in(tree, &next).filter(|_| !seen.contains(&next)) {
            waiting.extend(local_references(&file, &tree.text(&file).unwrap_or_default()));
        }
        seen.insert(next);
    }
    seen
}

fn read_output(printed: &str) -> Result<Vec<Object>, Gap> {
    objects::parse(printed, &Origin::default())
        .map_err(|error| Gap::UnreadableOutput { tool: Tool::Kustomize, cause: error.to_string() })
}

/// Finds the line behind kustomize's complaint.
fn blame(gathering: &Gathering, workspace: &Workspace, complaint: &str) -> Stop {
    let here = &gathering.job.here;
    let local = |file: &'_ String| Some(path::within(file, HERE)?.to_owned());
    let mut has_repeats = false;
    for file in &gathering.manifests {
        let (Some(name), Some(content)) = (local(file), workspace.files.get(file)) else {
            continue;
        };
        match manifest::parse(&decode(content)) {
            Ok(documents) => {
                has_repeats |= documents.iter().any(|own| !own.repeats().is_empty());
                let is_listed = gathering.listed.contains(file);
                if let Some((line, key)) = flux::stray_document(&documents).filter(|_| is_listed) {
                    let cause = format!(
                        "Flux builds every YAML file of a folder without a kustomization.yaml, and a document in `{name}` has no `{key}`. Move the file, or list it in `.sourceignore`"
                    );
                    return Stop::at(&name, line, cause);
                }
            }
            Err(error) => return syntax_fault(here, &name, &error),
        }
    }
    let cause = workspace.for_display(without_helm_command(innermost(complaint)));
    if has_repeats && complaint.contains("already defined at line") {
        return at_entry(gathering, complaint, &cause).of_kind(Fault::RepeatedKey);
    }
    match gathering.is_partial() {
        true => Gap::RefusedInPart { tool: Tool::Kustomize, complaint: cause }.into(),
        false => at_entry(gathering, complaint, &cause),
    }
}

fn at_entry(gathering: &Gathering, complaint: &str, cause: &str) -> Stop {
    let (here, cause) = (&gathering.job.here, format!("kustomize fails: `{cause}`"));
    let kustomizations = &gathering.job.render.kustomizations;
    let named_last = kustomizations
        .iter()
        .filter_map(|file| {
            Some((complaint.rfind(&format!("{HERE}/{}'", path::parent(file)))?, file))
        })
        .max();
    let Some(file) = named_last.map(|(_, file)| file).or(kustomizations.first()) else {
        return Stop::declared("", cause);
    };
    let text = here.tree.text(file).unwrap_or_default();
    // The entry that the complaint names last is the one that it is about.
    let mention = |line: &str| {
        let line = line.trim().trim_start_matches("- ");
        let (key, value) =
            line.split_once(':').map_or(("", line), |(key, value)| (key, value.trim()));
        complaint.rfind(&format!("\"{key}\"")).or_else(|| {
            complaint
                .rfind(value)
                .filter(|_| value.len() > 3 && !matches!(key, "kind" | "apiVersion"))
        })
    };
    let line = text
        .lines()
        .enumerate()
        .filter_map(|(index, line)| Some((mention(line)?, index + 1)))
        .max();
    Stop::at(file, line.map_or(0, |(_, line)| line), cause)
}

/// kustomize follows Helm's own error with the whole command, and a guess that helm is missing.
fn without_helm_command(complaint: &str) -> &str {
    let by_helm = complaint.rsplit_once(": unable to run: '").map(|(said, _)| said);
    by_helm.filter(|said| !said.trim().is_empty()).unwrap_or(complaint)
}

/// kustomize wraps a cause once for each folder on the way, beside an attempt to read that as a file.
fn innermost(complaint: &str) -> &str {
    let after = |text: &'static str| {
        complaint
            .rsplit_once(text)
            .and_then(|(_, rest)| rest.split_once("': "))
            .map(|(_, rest)| rest)
    };
    after("recursed accumulation of path '")
        .unwrap_or(complaint)
        .trim_start_matches("accumulating resources: ")
        .trim_start_matches("accumulation err='")
}
