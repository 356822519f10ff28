//! Several small builds in one run of kustomize, which takes longer to start than to make one.
//!
//! A kustomization gives the same objects as a base that it gives by itself, but for what kustomize
//! leaves to the end: hashes, variables, references and the order. Builds that any of these could
//! bear on run alone.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;

use super::arguments::arguments;
use super::effects::has_only;
use super::foresight::Foresight;
use super::gather::Gathering;
use super::written::Written;
use crate::locks::lock;
use crate::manifest::{self, ResourceId};
use crate::render::Tool;
use crate::render::job::Outputs;
use crate::render::workspace::{Call, Output, Workspace};

/// They act on their own kustomization's objects alone, and rename none but a Namespace.
const FIELDS: &str =
    "apiVersion kind resources namespace labels commonLabels commonAnnotations images replicas";
/// kustomize writes the namespace of another object into kinds that end so.
const REFERRERS: [&str; 3] = ["RoleBinding", "WebhookConfiguration", "APIService"];
/// kustomize compares each object with every other, which soon costs more than starting again.
const MOST_OBJECTS: usize = 64;
/// Members wait with their files in memory, and a larger one gains little.
const MOST_BYTES: usize = 64 << 10;
/// How many parties a build tries, the latest first.
const OPEN_PARTIES: usize = 8;
const ROOT: &str = "together";

/// A group, kind and name.
type Name = [String; 3];

/// A build that may share its run.
pub struct Member {
    outputs: Arc<Outputs>,
    /// Of the run that it would have alone.
    key: String,
    root: String,
    workspace: Workspace,
    names: HashSet<Name>,
    objects: usize,
}

pub(super) fn may_join(gathering: &Gathering, foresight: &Foresight) -> bool {
    let refers = |own: &Written| REFERRERS.iter().any(|end| own.sketch.id.kind.ends_with(end));
    foresight.written.len() <= MOST_OBJECTS / 2
        && foresight.effects.0.is_empty()
        && !foresight.written.iter().any(refers)
        && gathering.kustomizations.values().all(|own| has_only(own, FIELDS))
}

impl Member {
    /// `None` if it is too large, or its output is known.
    pub(super) fn new(
        outputs: &Arc<Outputs>,
        (workspace, call): (Workspace, &Call),
        root: String,
        written: &[Written],
    ) -> Option<Self> {
        let workspace = Some(workspace).filter(|own| own.bytes() <= MOST_BYTES)?;
        let key = Some(workspace.key(call)).filter(|key| !outputs.has(key))?;
        let ids =
            written.iter().flat_map(|own| own.moved().into_iter().chain([own.sketch.id.clone()]));
        let (names, objects) = (ids.map(name_of).collect(), written.len());
        Some(Self { outputs: outputs.clone(), key, root, workspace, names, objects })
    }

    /// Their outputs must be told apart, and their files lie side by side.
    fn goes_with(&self, other: &Self) -> bool {
        let is_alike =
            |(file, content)| other.workspace.files.get(file).is_none_or(|own| own == content);
        self.root != other.root
            && self.names.is_disjoint(&other.names)
            && self.workspace.files.iter().all(is_alike)
    }
}

fn name_of(id: ResourceId) -> Name {
    [id.group, id.kind, id.name]
}

/// Afterwards each finds its output, unless something went wrong. Then it runs alone, as it would have.
pub fn run(members: Vec<Member>) {
    let most = members.len().div_ceil(rayon::current_num_threads());
    let mut parties: Vec<Vec<Member>> = Vec::new();
    for member in members {
        let has_room = |party: &&mut Vec<Member>| {
            party.len() < most
                && party.iter().map(|own| own.objects).sum::<usize>() + member.objects
                    <= MOST_OBJECTS
                && party.iter().all(|own| own.goes_with(&member))
        };
        match parties.iter_mut().rev().take(OPEN_PARTIES).find(has_room) {
            Some(party) => party.push(member),
            None => parties.push(vec![member]),
        }
    }
    parties.retain(|party| party.len() > 1);
    parties.par_iter().with_max_len(1).for_each(|party| _ = run_party(party));
}

fn run_party(party: &[Member]) -> Option<()> {
    let (outputs, mut workspace) = (&party.first()?.outputs, Workspace::default());
    for (file, content) in party.iter().flat_map(|own| &own.workspace.files) {
        workspace.add(file.clone(), content.clone()).ok()?;
    }
    let roots = Vec::from_iter(party.iter().map(|own| format!("../{}", own.root)));
    let kustomization = json!({"resources": roots}).to_string();
    workspace.add(format!("{ROOT}/kustomization.yaml"), kustomization.into()).ok()?;
    let call = Call { tool: Tool::Kustomize, args: &arguments(ROOT, false), again: None };
    let Output::Printed(printed) = workspace.run_for(outputs, &call).ok()? else { return None };

    let mut shares: HashMap<_, String> =
        party.iter().map(|own| (&own.key, String::new())).collect();
    for document in printed.split_inclusive("\n---\n") {
        let name = name_of(ResourceId::of(&manifest::parse_value(document).ok()?)?);
        let owner = party.iter().find(|own| own.names.contains(&name))?;
        shares.get_mut(&owner.key)?.push_str(document);
    }
    lock(&outputs.shares).extend(shares.into_iter().map(|(key, share)| (key.clone(), share)));
    Some(())
}
