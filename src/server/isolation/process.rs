//! The review's own process: an order on standard input, and the answer on standard output.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

use super::order::{self, Reviewed, Work};
use super::questions;
use super::session::Session;
use crate::review::{self, Request};
use crate::store::Bundle;

/// The server must go on answering while reviews keep every core busy.
const NICENESS: i32 = 10;

pub fn review_for_server() -> Result<()> {
    // Each renderer gets a process group of its own, but all stay in this session.
    rustix::process::setsid()?;
    let _ = rustix::process::nice(NICENESS);
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    let (work, mut request) = order::read(&line)?;
    drop(line);
    let mut session = Session::of(std::process::id())?;
    let (sender, replies) = std::sync::mpsc::channel();
    request.remote.siblings = Some(questions::asking(replies));
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        // The pipe closes when the server dies, and then nobody would hold this to its limits.
        session.end();
    });
    match work {
        Work::Review => answer(
            review::review(&request)
                .map(|report| Reviewed { statistics: report.statistics, report }),
        ),
        Work::RenderBranch => answer(crds_by_cluster(&request)),
    }
}

fn crds_by_cluster(request: &Request) -> Result<BTreeMap<String, Bundle>> {
    let mut by_cluster: BTreeMap<String, Bundle> = BTreeMap::new();
    for crd in review::rendered_crds(request)? {
        by_cluster.entry(crd.cluster.unwrap_or_default()).or_default().add(crd.resource.body());
    }
    Ok(by_cluster)
}

fn answer(result: Result<impl Serialize>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer(
        &mut out,
        &result.map_err(|error| crate::secrets::hide(&format!("{error:#}"))),
    )?;
    Ok(out.flush()?)
}
