//! The latest commits of a given repository.

use std::collections::HashSet;
use std::path::Path;

use crate::baseline;
use crate::subject::{Subject, git};
use crate::table::{faster, floor, median};

const COMMITS: usize = 25;
const COLD_EVERY: usize = 5;

struct Timed<'a> {
    pair: &'a [&'a str],
    seconds: f64,
    /// The renderer runs that it could not take from the cache.
    runs: HashSet<String>,
}

pub fn rows(given: &str) {
    let (folder, tip) = given.rsplit_once('@').unwrap_or((given, "HEAD"));
    let repo = Path::new(folder);
    let count = format!("-{}", COMMITS + 1);
    let listing = git(repo, &["rev-list", "--first-parent", "--reverse", &count, tip]);
    let commits: Vec<_> = listing.lines().collect();
    let subject = Subject::new(repo);
    let warm: Vec<_> = commits.windows(2).map(|pair| timed(&subject, pair)).collect();
    let some = commits.windows(2).step_by(COLD_EVERY);
    let cold: Vec<_> = some.map(|pair| timed(&Subject::new(repo), pair)).collect();
    let middle = commits.len() / 2;
    let baseline = baseline::seconds(&subject, commits[middle - 1], commits[middle]);
    for (work, all, target) in
        [(&*format!("{folder}, warm"), warm, 20.0), ("The same, cold", cold, 4.0)]
    {
        let own = median(all.iter().map(|own| own.seconds));
        faster(work, own, baseline, target);
        if baseline / own < target {
            let alone = |own: &Timed| baseline::renderers_alone(&subject, own.pair, &own.runs);
            floor("Its renderer runs alone", median(all.iter().map(alone)), baseline);
        }
    }
}

fn timed<'a>(subject: &Subject, pair: &'a [&'a str]) -> Timed<'a> {
    let earlier = subject.cached_runs();
    let seconds = subject.review(pair[0], pair[1]).seconds;
    Timed { pair, seconds, runs: &subject.cached_runs() - &earlier }
}
