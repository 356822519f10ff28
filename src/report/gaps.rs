//! Gaps in words, and grouped by their cause.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::counted;
use super::settings_text::entry_points;
use crate::budget::Bound;
use crate::git::ReadError;
use crate::limits;
use crate::manifest::UNKNOWN;
use crate::render::{Flaw, Gap, Limit, Unreachable};
use crate::settings::EntryPoint;

/// Of a group's different remedies, and of the folders in one.
const SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    RenderFails,
    ParentNotRendered,
    NotAManifest,
    Unread,
    Unlisted,
    Unreadable,
    Remote,
    Source,
    Values,
    Plugin,
    Generator,
    Limit,
    Renderer,
    NoSchema,
    Settings,
}

/// All that was not seen for one cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unseen {
    pub cause: Cause,
    pub subjects: Vec<String>,
    pub reason: String,
    pub remedy: String,
}

pub fn grouped<'a>(gaps: impl IntoIterator<Item = (String, &'a Gap)>) -> Vec<Unseen> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    gaps.into_iter()
        .for_each(|(subject, gap)| groups.entry(cause(gap)).or_default().push((subject, gap)));
    let told = |(cause, members): (Cause, Vec<(String, &Gap)>)| {
        let subjects: BTreeSet<_> = members.iter().map(|(subject, _)| subject.clone()).collect();
        let mut reasons: Vec<_> = members.iter().map(|(_, gap)| reason(gap)).collect();
        reasons.sort();
        reasons.dedup();
        let others = reasons.split_off(reasons.len().min(2)).len();
        reasons.extend(
            (others > 0).then(|| format!("and {} of this kind", counted(others, "more reason"))),
        );
        let remedy = remedies(members.iter().map(|(_, gap)| *gap));
        Unseen {
            cause,
            subjects: subjects.into_iter().collect(),
            reason: reasons.join("; "),
            remedy,
        }
    };
    groups.into_iter().map(told).collect()
}

/// Each once, and the folders to declare in one list.
pub fn remedies<'a>(gaps: impl IntoIterator<Item = &'a Gap>) -> String {
    let (mut roots, mut others) = (BTreeSet::new(), BTreeSet::new());
    for gap in gaps {
        match gap {
            Gap::Unread { root } => roots.insert(root.as_str()),
            other => others.insert(remedy(other)),
        };
    }
    let roots: Vec<_> = roots.into_iter().take(SHOWN).collect();
    let declaring = (!roots.is_empty()).then(|| declare(&roots));
    declaring.into_iter().chain(others.into_iter().take(SHOWN)).collect::<Vec<_>>().join(" ")
}

pub fn cause(gap: &Gap) -> Cause {
    match gap {
        Gap::Chart { .. }
        | Gap::Image { .. }
        | Gap::Companion(_)
        | Gap::Remote { .. }
        | Gap::BadArchive(_)
        | Gap::BadRevision(_) => Cause::Remote,
        Gap::RevisionNotInClone(_) | Gap::Unreadable { .. } => Cause::Unreadable,
        Gap::Limit(_) | Gap::Prose { .. } => Cause::Limit,
        Gap::ToolMissing(_) | Gap::ToolBroken { .. } | Gap::UnreadableOutput { .. } => {
            Cause::Renderer
        }
        Gap::RefusedInPart { .. }
        | Gap::ValuesFrom { .. }
        | Gap::ValuesFile(_)
        | Gap::ChartVersion
        | Gap::Placeholder { .. } => Cause::Values,
        Gap::ArgoPlugin(_) | Gap::KustomizePlugin(_) | Gap::Jsonnet(_) => Cause::Plugin,
        Gap::InPublishedChart(_) | Gap::ChartEntry | Gap::NoSource | Gap::FluxSource { .. } => {
            Cause::Source
        }
        Gap::Generator { .. } | Gap::Template { .. } => Cause::Generator,
        Gap::RenderFails(_) => Cause::RenderFails,
        Gap::ParentNotRendered(_) => Cause::ParentNotRendered,
        Gap::NoSchema | Gap::Catalog(_) => Cause::NoSchema,
        Gap::Unread { .. } | Gap::Pinned(_) => Cause::Unread,
        Gap::Unlisted { .. } => Cause::Unlisted,
        Gap::NotAManifest(_) => Cause::NotAManifest,
        Gap::EntryPointGone(_) | Gap::NoOwnAddress => Cause::Settings,
    }
}

pub fn reason(gap: &Gap) -> String {
    match gap {
        Gap::Chart { name, why } => format!("the chart `{name}` is out of reach: {}", reason(why)),
        Gap::Image { name, why } => {
            format!("it is not known whether `{name}` exists: {}", reason(why))
        }
        Gap::Remote { address, why } => match why {
            Unreachable::Refused(status) => {
                format!("`{address}` answered with the status {status}")
            }
            Unreachable::Offline => format!("`{address}` is remote, and the review is offline"),
            Unreachable::NotAUrl => format!("`{address}` is not a URL"),
            Unreachable::NotHttp => format!("`{address}` is not served over HTTP(S)"),
            Unreachable::NotAllowed => {
                format!("`{address}` is not on the list of allowed addresses")
            }
            Unreachable::NotPublic => format!("`{address}` is not at a public address"),
            Unreachable::NoVersion(wanted) => {
                format!("`{address}` has no version that matches `{wanted}`")
            }
            Unreachable::Failed(cause) => format!("`{address}` could not be fetched: {cause}"),
        },
        Gap::BadArchive(cause) => format!("an archive cannot be unpacked: {cause}"),
        Gap::BadRevision(revision) => format!("`{revision}` is not a branch, tag or commit"),
        Gap::RevisionNotInClone(revision) => {
            format!("it is pinned to `{revision}`, which this clone lacks")
        }
        Gap::Unreadable { file, why } => format!("`{file}` {why}"),
        Gap::InPublishedChart(file) => format!("`{file}` is inside a published chart"),
        Gap::Limit(limit) => passed(limit),
        Gap::Prose { bound: bound @ Bound::ReplacedValues, .. } => overdrawn(*bound),
        Gap::Prose { line, bound } => format!("at line {line}, {}", overdrawn(*bound)),
        Gap::ToolMissing(tool) => format!("{} is not installed", tool.name()),
        Gap::ToolBroken { tool, cause } => format!("{} could not run: {cause}", tool.name()),
        Gap::UnreadableOutput { tool, cause } => {
            format!("{}'s output cannot be read at {cause}", tool.name())
        }
        Gap::RefusedInPart { tool, complaint } => {
            format!("{} fails on what git shows: `{complaint}`", tool.name())
        }
        Gap::ArgoPlugin(name) => {
            format!("the plugin `{name}` renders it, and presync runs no plugins")
        }
        Gap::KustomizePlugin(kind) => {
            format!("it uses the kustomize plugin `{kind}`, and presync runs no plugins")
        }
        Gap::Jsonnet(file) => format!("`{file}` is jsonnet, which presync does not evaluate"),
        Gap::ChartEntry => {
            "a chart entry has no `name`, or its `chartHome` is outside the repository".into()
        }
        Gap::NoSource => "it names no source".into(),
        Gap::Placeholder { .. } => {
            "its name or source holds a placeholder that git does not fill".into()
        }
        Gap::Generator { kind, .. } if kind.is_empty() => {
            "its generator is empty, so something else must fill it in".into()
        }
        Gap::Generator { kind, .. } => {
            format!("its `{kind}` generator asks a remote service, or is not evaluated")
        }
        Gap::Template { cause, .. } => format!("presync cannot evaluate its template: {cause}"),
        Gap::FluxSource { kind, name } => {
            format!("git does not show what the {kind} `{name}` holds")
        }
        Gap::ChartVersion => "its chart's version is a variable that git does not fill".into(),
        Gap::ValuesFrom { kind, name } => {
            format!(
                "git does not show its values in the {kind} `{name}`, so it was rendered without them"
            )
        }
        Gap::ValuesFile(entry) => {
            format!(
                "a plugin or a placeholder gives its values `{}`, so it was rendered without them",
                entry.replace(UNKNOWN, "*")
            )
        }
        Gap::EntryPointGone(path) => {
            format!("the settings name the entry point `{path}`, which does not exist")
        }
        Gap::Companion(why) => format!("what it deploys is unknown, since {}", reason(why)),
        Gap::NoOwnAddress => "its address does not follow from this repository's".into(),
        Gap::RenderFails(cause) => cause.clone(),
        Gap::ParentNotRendered(parent) => {
            format!("what declares it, `{parent}`, was not rendered in full")
        }
        Gap::NoSchema => {
            "no schema for this kind is known, so only its metadata was checked".into()
        }
        Gap::Catalog(fault) => format!("only its metadata was checked, because {fault}"),
        Gap::Unread { .. } => "no application that follows this branch reads it".into(),
        Gap::Pinned(revision) => {
            format!("the application that deploys its folder is pinned to `{revision}`")
        }
        Gap::Unlisted { .. } => "no kustomization lists it".into(),
        Gap::NotAManifest(Flaw::Syntax { line }) => {
            format!("it does not parse at line {line}, and no render reads it")
        }
        Gap::NotAManifest(Flaw::Lacks { key, line }) => {
            format!("the object at line {line} has no `{key}`, so it is not read as a manifest")
        }
    }
}

fn passed(limit: &Limit) -> String {
    let (files, mebibytes) = (limits::RENDER_FILES, limits::RENDER_BYTES >> 20);
    match limit {
        Limit::Work(bound) => overdrawn(*bound),
        Limit::Applications => {
            format!("it generates more than the limit of {} applications", limits::APPLICATIONS)
        }
        Limit::Resources => format!(
            "it renders more than the limit of {} resources",
            limits::RESOURCES_PER_APPLICATION
        ),
        Limit::Images => {
            format!("the change brings more than the limit of {} images", limits::IMAGES)
        }
        Limit::Input => format!("it reads more than the limit of {files} files or {mebibytes} MiB"),
        Limit::KustomizationDepth => {
            format!("kustomizations nest past the limit of {}", limits::NESTING)
        }
        Limit::ChartDepth { folder, levels } => {
            format!("charts and links nest past the limit of {levels} at `{folder}`")
        }
        Limit::Time(tool) => {
            format!("{} passed the limit of {} seconds", tool.name(), limits::RENDER_TIME.as_secs())
        }
        Limit::Output(tool) => {
            format!("{} passed the limit of {mebibytes} MiB of output", tool.name())
        }
        Limit::Memory(tool) => {
            format!(
                "{} passed the limit of {} GiB of memory",
                tool.name(),
                limits::RENDER_MEMORY_BYTES >> 30
            )
        }
    }
}

fn overdrawn(bound: Bound) -> String {
    let (what, limit) = match bound {
        Bound::TemplateBytes => {
            ("a template or what it gives", format!("{} MiB", limits::TEMPLATE_BYTES >> 20))
        }
        Bound::TemplateBranches => {
            ("a template", format!("{} `else` branches", limits::TEMPLATE_BRANCHES))
        }
        Bound::TemplateDepth => ("a template", format!("{} levels", limits::TEMPLATE_DEPTH)),
        Bound::TemplateSteps => ("a template", format!("{} steps", limits::TEMPLATE_STEPS)),
        Bound::SetSteps => ("generating it", format!("{} steps", limits::SET_STEPS)),
        Bound::CelSize => (
            "a CEL rule of its CRD or of a policy",
            format!(
                "{} KiB, {} operators, {} open brackets or {} levels",
                limits::CEL_BYTES >> 10,
                limits::CEL_OPERATORS,
                limits::CEL_BRACKETS,
                limits::CEL_DEPTH
            ),
        ),
        Bound::CelSteps(steps) => ("checking it against CEL rules", format!("{steps} steps")),
        Bound::Jq => (
            "a jq expression that may ignore its fields",
            format!(
                "{} bytes, {} operators or {} steps, or may never end",
                limits::JQ_BYTES,
                limits::JQ_OPERATORS,
                limits::JQ_STEPS
            ),
        ),
        Bound::Regex => (
            "a regular expression",
            format!("{} KiB or {} steps", limits::PATTERN_BYTES >> 10, limits::REGEX_STEPS),
        ),
        Bound::Glob => (
            "a glob",
            format!("{} KiB or {} groups", limits::PATTERN_BYTES >> 10, limits::GLOB_GROUPS),
        ),
        Bound::PatternSteps => {
            ("matching its schema's patterns", format!("{} steps", limits::PATTERN_STEPS))
        }
        Bound::SubstitutionSteps => {
            ("substituting its variables", format!("{} steps", limits::SUBSTITUTION_STEPS))
        }
        Bound::LostVariables => {
            ("its application", format!("{} undefined variables", limits::LOST_VARIABLES))
        }
        Bound::ProseBytes => ("its text", format!("{} MiB", limits::PROSE_BYTES >> 20)),
        Bound::SentenceBytes => {
            ("a sentence, row or line", format!("{} KiB", limits::SENTENCE_BYTES >> 10))
        }
        Bound::ProseSteps => ("reading its text", format!("{} steps", limits::PROSE_STEPS)),
        Bound::ReplacedValues => {
            ("the change", format!("{} values to look for in docs", limits::REPLACED_VALUES))
        }
    };
    format!("{what} passes the limit of {limit}")
}

pub fn remedy(gap: &Gap) -> String {
    let fixed = match gap {
        Gap::Chart { why, .. } => return remedy(why),
        Gap::Companion(why) => {
            return remedy(why)
                + " The App must be installed on it too, and the command line takes a clone with `--companion`.";
        }
        Gap::NoOwnAddress => "Write its whole address in `companions`.",
        Gap::Image { .. } => {
            "Give presync credentials for the registry, or turn `reference/missing-image` off."
        }
        Gap::Unread { root } => return declare(&[root]),
        Gap::Unlisted { kustomization } => {
            return format!(
                "List it in `{}`, or delete it.",
                crate::git::path::child(kustomization, "kustomization.yaml")
            );
        }
        Gap::Placeholder { folder }
        | Gap::Generator { folder, .. }
        | Gap::Template { folder, .. } => {
            let pattern = crate::git::path::child(folder, "*");
            return format!(
                "Name the folders that it deploys in `.github/presync.yml`, as in `roots: ['{pattern}']`."
            );
        }
        Gap::ArgoPlugin(name) => {
            return format!(
                "If it only wraps kustomize, add `plugins: {{'{name}': kustomize}}` to `.github/presync.yml`; if Helm, write `helm`."
            );
        }
        Gap::ToolMissing(tool) => return format!("Put `{}` on the PATH.", tool.name()),
        Gap::Remote { why, .. } => match why {
            Unreachable::Offline => "Review without `--offline`.",
            Unreachable::NotAUrl => "Write the whole address.",
            Unreachable::NotHttp => "Use an HTTPS address.",
            Unreachable::NotAllowed => "Add it with `--allow-remote`.",
            Unreachable::NotPublic => "The operator can allow it with `--allow-remote`.",
            Unreachable::NoVersion(_) => "Publish that version, or name one that exists.",
            Unreachable::Failed(_) | Unreachable::Refused(_) => {
                "Check the address. If it is private, the operator can give credentials, a CA or a mirror for it."
            }
        },
        Gap::Unreadable { why: ReadError::NotInClone, .. } => "Review a full clone.",
        Gap::Unreadable { why: ReadError::TooLarge, .. } => "Split the file.",
        Gap::Unreadable { why: ReadError::Malformed, .. } => "Save it as UTF-8.",
        Gap::Unreadable { .. } | Gap::InPublishedChart(_) => {
            "Keep the file itself in this repository."
        }
        Gap::BadArchive(_) => "Publish it again.",
        Gap::BadRevision(_) => "Pin one.",
        Gap::Pinned(_) => "It is reviewed when the pin moves.",
        Gap::RevisionNotInClone(_) => "Fetch that revision.",
        Gap::Limit(Limit::KustomizationDepth | Limit::ChartDepth { .. }) => {
            "Flatten them, or break the cycle."
        }
        Gap::Limit(Limit::Applications | Limit::Resources | Limit::Input) => "Split it.",
        Gap::Limit(Limit::Work(Bound::CelSize | Bound::CelSteps(_) | Bound::PatternSteps)) => {
            "`kubectl apply --dry-run=server` checks it in full."
        }
        Gap::Limit(Limit::Work(Bound::Jq)) => "Simplify it, or name the fields in `jsonPointers`.",
        Gap::Limit(Limit::Work(_)) => "Simplify it, or split it.",
        Gap::Prose { .. } => "Split it, to have it held against what is deployed.",
        Gap::Limit(_) => "Split the application, or mend the loop in its templates.",
        Gap::ToolBroken { .. } => "Run `presync doctor`.",
        Gap::UnreadableOutput { .. } => "Simplify the template or manifest.",
        Gap::RefusedInPart { .. } => {
            "Make the missing pieces available, or give the values or the cluster's version in git or under `entryPoints` and `clusters` in `.github/presync.yml`."
        }
        Gap::KustomizePlugin(_) => "What the plugin makes or changes is not checked.",
        Gap::Jsonnet(_) => "Commit the rendered manifests to have them checked.",
        Gap::ChartEntry => {
            "List the chart under `helmCharts` with its `name`, `repo` and `version`."
        }
        Gap::NoSource => "Give it `spec.source`.",
        Gap::FluxSource { .. } => "Declare the source in this repository.",
        Gap::ChartVersion => "Define the variable in git.",
        Gap::ValuesFrom { .. } | Gap::ValuesFile(_) => {
            "Keep the values that are not secret in git."
        }
        Gap::EntryPointGone(_) => "Correct `entryPoints` in `.github/presync.yml`.",
        Gap::RenderFails(_) => "Nothing else in it can be checked until it renders.",
        Gap::ParentNotRendered(_) => "It keeps running, and is checked again when that renders.",
        Gap::NoSchema => "Store its CRD with `presync schemas sync` or `presync schemas import`.",
        Gap::Catalog(_) => {
            "Name a mirror in `schemaLocations`, or store its CRD with `presync schemas import`."
        }
        Gap::NotAManifest(_) => "Correct it, or list it under `exclude` in `.github/presync.yml`.",
    };
    fixed.into()
}

fn declare(roots: &[&str]) -> String {
    let points: Vec<_> = roots.iter().map(|root| EntryPoint::at(root)).collect();
    format!(
        "If something else deploys it, add `{}` to `.github/presync.yml`; if nothing does, list it under `exclude`.",
        entry_points(&points)
    )
}
