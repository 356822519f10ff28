//! Runs the layers above on base and head, keeps what is new, merges repeats and proves fixes.

mod ahead;
mod applications;
mod catalogs;
mod churn;
mod companions;
mod configured;
mod coverage;
mod edit;
mod effect;
mod elsewhere;
mod findings;
mod fixes;
mod highlights;
mod history;
mod in_head;
mod keepsakes;
mod like_changes;
mod lineage;
mod locate;
mod masking;
mod members;
mod naming;
mod order;
mod preparation;
mod probes;
mod prove;
mod rendered_diff;
mod request;
mod rewrite;
mod scope;
mod session;
mod settings_notes;
mod sides;
mod silence;
mod texts;

use std::sync::Arc;

use anyhow::{Context, Result};
pub use applications::{controller_name, status_of};
use history::History;
use keepsakes::Keepsakes;
use naming::Naming;
pub use request::{Elsewhere, Fixing, Request, Stored};
use scope::Scope;
use session::{Extent, Session};
use sides::Sides;

use crate::discover::Deployment;
pub use crate::discover::Live;
use crate::git::{Comparison, Diff, Repository, Tree};
use crate::locks::beside;
use crate::model::{Coverage, Snapshot};
use crate::report::{Report, inferences};
use crate::rules::Run;
use crate::schema::Crd;
use crate::secrets::Secrets;

/// What the change from `base` to `head` will do.
pub fn review(request: &Request) -> Result<Report> {
    preparation::start(preparation::FOR_ANY_CHANGE);
    let (repository, comparison, naming, keepsakes) = open(request)?;
    let diff = Diff::between(&comparison.base, &comparison.merged)?;
    let extent = if request.renders_all { Extent::All } else { Extent::OnDemand };
    let work = |session: &Session| {
        let finish = |report, secrets: Secrets| {
            masking::masked(
                settings_notes::added(report, &session.settings, &session.settings_faults, &diff),
                secrets,
            )
        };
        if !scope::may_matter(&diff, &comparison, session.survey()) {
            let mut coverage = Coverage::default();
            diff.files
                .iter()
                .filter_map(|file| file.after.as_ref())
                .for_each(|file| coverage.add_inert_file(file));
            let files = coverage::files(&coverage);
            return finish(
                Report { files, ..empty_report(session, &comparison) },
                Secrets::default(),
            );
        }
        let meanwhile = || {
            session.library.compare_ahead(&comparison.base, &comparison.merged, &diff);
            keepsakes.with_docs(&comparison.merged, |docs| {
                session.library.read_ahead(&comparison.merged, &diff, docs);
            });
            keepsakes.keep_listing(&comparison.base);
        };
        let (compared, ()) =
            beside(|| compare(session, &repository, &comparison, &diff), meanwhile);
        compared.and_then(|(report, secrets)| finish(report, secrets))
    };
    Session::run(request, &repository, &comparison.base, &naming, extent, work)
}

fn open(request: &Request) -> Result<(Repository, Comparison, Naming, Keepsakes)> {
    let (repository, (keepsakes, listing)) =
        beside(|| Repository::open(&request.repo), || Keepsakes::of(request));
    let repository = repository?;
    let base = request.base.clone().map_or_else(|| repository.default_branch(), Ok)?;
    let comparison = repository.compare(&base, request.head.as_deref(), listing)?;
    let naming = Naming::of(request, &repository, Some(&base));
    Ok((repository, comparison, naming, keepsakes))
}

fn compare(
    session: &Session,
    repository: &Repository,
    comparison: &Comparison,
    diff: &Diff,
) -> Result<(Report, Secrets)> {
    let mut history = History::new(repository, &comparison.base_commit);
    let while_rendering = |files: &[&str]| {
        preparation::start(preparation::FOR_OBJECTS);
        if files.iter().all(|file| session.survey().facts(file).is_some_and(|own| own.objects)) {
            history.expect(files);
        }
    };
    let (before, after) =
        session.snapshots(&comparison.base, &comparison.merged, diff, while_rendering)?;
    let scope = Scope::between(&before, &after, diff);
    let sides = Sides { run: Run::Review, before: &before, after: &after, diff, scope: &scope };
    let described = || (rendered_diff::of(&sides), order::affected(&sides), history.of(&sides));
    let ((report, secrets), ((changes, like_changes, images, in_changes), sync_orders, history)) =
        beside(|| judge(session, &sides, comparison), described);
    let highlights = highlights::of(session, &sides, &images);
    let report =
        Report { highlights, like_changes, changes, images, sync_orders, history, ..report };
    beside(|| drop(before), || drop(after));
    Ok((report, secrets.merged(in_changes)))
}

/// Everything that is wrong in `head`, new or not.
pub fn audit(request: &Request) -> Result<Report> {
    with_head(request, |session, after| {
        let tree = &after.tree;
        let comparison = Comparison {
            base: Tree::of_files(Vec::new()),
            base_commit: String::new(),
            merged: tree.clone(),
            head: tree.clone(),
            conflict: false,
        };
        let before = session.empty_snapshot();
        let scope = Scope::everything(after);
        let sides = Sides {
            run: Run::Audit,
            before: &before,
            after,
            diff: &Diff::default(),
            scope: &scope,
        };
        let (report, secrets) = judge(session, &sides, &comparison);
        masking::masked(Report { audit: true, ..report }, secrets)
    })?
}

/// What `head` deploys.
pub fn deployment(request: &Request) -> Result<Deployment> {
    with_sound_settings(request, |head| head.deployment.clone())
}

/// The same, and the secrets that must not be shown of it. Without `with_objects` these are only the
/// ones that the reason for a missing render could quote.
pub fn deployment_and_secrets(
    request: &Request,
    with_objects: bool,
) -> Result<(Deployment, Secrets)> {
    with_sound_settings(request, |head| {
        let shown =
            head.applications().iter().filter(|own| with_objects || !own.render.is_complete());
        let resources = shown.clone().flat_map(|application| &application.render.resources);
        let secrets = masking::going_into(
            shown.map(|application| (application.as_ref(), &head.tree)),
            resources.map(|resource| resource.body()),
        );
        (head.deployment.clone(), secrets)
    })
}

fn with_sound_settings<T>(request: &Request, work: impl Fn(&Snapshot) -> T) -> Result<T> {
    with_head(request, |session, head| match session.settings_faults.first() {
        Some(fault) => Err(fault.clone().into()),
        None => Ok(work(head)),
    })?
}

/// The CRDs that `head` renders. It leaves the cache warm for reviews against that commit.
pub fn rendered_crds(request: &Request) -> Result<Vec<Crd>> {
    with_head(request, |_, head| {
        let mut own = head.deployment.clone();
        own.applications.retain(|application| !application.is_foreign);
        let crds = crate::schema::deployed_crds(&own);
        // Read now, while a damaged cache can still be noticed.
        crds.into_iter().filter(|crd| crd.resource.body().is_object()).collect()
    })
}

fn with_head<T>(request: &Request, work: impl Fn(&Session, &Snapshot) -> T) -> Result<T> {
    let repository = Repository::open(&request.repo)?;
    let tree = repository.tree(request.head.as_deref()).context("the repository cannot be read")?;
    let naming = Naming::of(request, &repository, None);
    Session::run(request, &repository, &tree, &naming, Extent::All, |session| {
        Ok(work(session, &session.snapshot(&tree)?))
    })
}

fn empty_report(session: &Session, comparison: &Comparison) -> Report {
    Report {
        version: 1,
        complete: true,
        findings: Vec::new(),
        applications: Vec::new(),
        dismissed: Vec::new(),
        not_checked: Vec::new(),
        unseen: Vec::new(),
        assumed: Vec::new(),
        not_evaluated: Vec::new(),
        files: Vec::new(),
        highlights: Vec::new(),
        like_changes: Vec::new(),
        changes: Vec::new(),
        images: Vec::new(),
        sync_orders: Vec::new(),
        history: Vec::new(),
        secrets: Secrets::default(),
        conflict: comparison.conflict,
        base_commit: comparison.base_commit.clone(),
        audit: false,
        fail_on: session.settings.fail_on.unwrap_or_default(),
        strict: session.settings.strict.unwrap_or_default(),
        rewrites: Vec::new(),
        statistics: session.renderer.statistics(),
    }
}

fn judge(session: &Session, sides: &Sides, comparison: &Comparison) -> (Report, Secrets) {
    catalogs::stock(session, sides);
    let (mut judged, not_evaluated) =
        beside(|| findings::new_in(session, sides), || findings::not_evaluated(session, sides));
    let unjudged: Vec<_> = judged.extract_if(.., |own| own.finding.gap.is_some()).collect();
    let mut located = findings::locate(session, sides, &judged);
    let mut dismissed = silence::take_ignored(&mut located, &sides.after.tree);
    let rewrites = fixes::offered(session, sides, &judged, &mut located);
    let mut findings: Vec<_> = located.into_iter().map(|located| located.shown).collect();
    let mut secrets = masking::secrets_of(sides, &judged);
    let mut all: Vec<_> =
        findings.iter_mut().chain(dismissed.iter_mut().map(|own| &mut own.finding)).collect();
    masking::quote(&mut all, &sides.after.tree, &mut secrets);
    in_head::place(&mut all, comparison);
    let rows = applications::affected(sides);
    let labels = applications::labels(&rows);
    let affected = sides.scope.applications.iter().filter_map(|key| sides.after.application(key));
    let assumed = inferences::grouped(
        affected.flat_map(|application| &application.inferences).map(Arc::as_ref),
    );
    let applications = rows.into_iter().map(|(_, row)| row).collect();
    let report = Report {
        findings,
        dismissed,
        applications,
        assumed,
        not_evaluated,
        rewrites,
        ..empty_report(session, comparison)
    };
    (coverage::told(report, &coverage::of(session, sides, &unjudged), sides, &labels), secrets)
}
