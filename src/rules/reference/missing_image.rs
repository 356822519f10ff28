use std::collections::HashSet;

use indexmap::IndexMap;

use crate::discover::Controller;
use crate::manifest::{FieldPath, Image, UNKNOWN, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Gap, Placed};
use crate::rules::{Change, Finding, Outcome, Place, Probe, Rule};

pub const RULE: Rule =
    Rule::probing("reference/missing-image", include_str!("missing_image.md"), probe);

type Use<'a> = (Placed<'a>, FieldPath);

fn probe<'a>(change: &'a Change) -> Vec<Probe<'a>> {
    let mut introduced: IndexMap<&str, Vec<Use>> = IndexMap::new();
    for placed in
        change.resources().filter(|own| own.kind().pods.is_some() || own.kind().image.is_some())
    {
        let earlier = change.earlier(placed);
        if earlier.is_some_and(|old| old.digest == placed.digest) {
            continue;
        }
        let old: HashSet<_> =
            earlier.into_iter().flat_map(images).map(|(_, image)| image).collect();
        for (field, image) in images(placed).into_iter().filter(|(_, image)| !old.contains(image)) {
            introduced.entry(image).or_default().push((placed, field));
        }
    }
    let probe = |(position, (text, uses)): (usize, (&'a str, Vec<Use<'a>>))| match text
        .parse::<Image>()
    {
        Err(fault) => {
            Probe::Done(each(&uses, text, Finding::error, &format!("is no image name: {fault}")))
        }
        // An audit would ask for every image of the repository.
        Ok(_) if change.is_audit() => Probe::Done(Vec::new()),
        Ok(image) => {
            let judge = move |answer| Probe::Done(judged(&uses, text, answer));
            Probe::Asking { image, position, judge: Box::new(judge) }
        }
    };
    introduced.into_iter().enumerate().map(probe).collect()
}

/// Those that a node will pull as they are written.
fn images(placed: Placed<'_>) -> Vec<(FieldPath, &str)> {
    let containers = Workload::of(placed).into_iter().flat_map(|own| own.containers());
    let pulled = containers.filter(|(_, container)| container["imagePullPolicy"] != "Never");
    let of_pods = pulled.map(|(field, container)| (field.key("image"), &container["image"]));
    let own = placed.kind().image.iter().flat_map(|field| field.of(placed.body()));
    // Istio and OpenShift's triggers put in an image of their own.
    let is_replaced = placed.annotation("image.openshift.io/triggers").is_some()
        || !placed.body().items_at("spec.triggers").is_empty();
    // Without a controller in sight, a bare word may be for something unseen to replace.
    let is_in_sight =
        placed.application.controller != Controller::Unknown && !placed.application.is_stray();
    let is_final = |image: &&str| {
        !matches!(image.trim(), "" | "auto")
            && !is_replaced
            && !image.contains(UNKNOWN)
            && !image.contains(['$', '{', '<'])
            && (is_in_sight || image.contains('/') && !image.ends_with(':'))
    };
    of_pods
        .chain(own)
        .filter_map(|(field, image)| Some((field, image.as_str().filter(is_final)?)))
        .collect()
}

fn judged(uses: &[Use], image: &str, answer: Result<bool, Gap>) -> Vec<Finding> {
    match answer {
        Ok(true) => Vec::new(),
        Ok(false) => each(
            uses,
            image,
            Finding::warning,
            "is not in its registry. Correct it, or wait until it is pushed",
        ),
        Err(why) => {
            let gap = Gap::Image { name: image.into(), why: why.into() };
            let unseen =
                |(placed, field): &Use| Finding::unseen(placed.place(field.clone()), gap.clone());
            uses.iter().map(unseen).collect()
        }
    }
}

fn each(
    uses: &[Use],
    image: &str,
    finding: fn(Outcome, Place, String) -> Finding,
    cause: &str,
) -> Vec<Finding> {
    let of = |(placed, field): &Use| {
        let message = format!("New pods of {} will not start: `{image}` {cause}.", placed.title());
        finding(Outcome::Runtime, placed.place(field.clone()), message).about(image)
    };
    uses.iter().map(of).collect()
}
