//! The latest commits of a given repository.

use std::collections::HashSet;
use std::path::Path;

use crate::baseline::{self, Baseline};
use crate::subject::{Subject, git};
use crate::table::{faster, floor, median, repeated};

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
    let (subject, middle) = (Subject::new(repo), commits.len() / 2);
    let baseline = Baseline::of(&subject, commits[middle - 1], commits[middle]);
    // The three take turns, since a shared machine changes its pace within seconds.
    let round = || {
        let warming = Subject::new(repo);
        let warm = Vec::from_iter(commits.windows(2).map(|pair| timed(&warming, pair)));
        let baseline = baseline.seconds();
        let some = commits.windows(2).step_by(COLD_EVERY);
        (warm, baseline, Vec::from_iter(some.map(|pair| timed(&Subject::new(repo), pair))))
    };
    let (warm, baselines, cold): (_, Vec<_>, _) = repeated(round).into_iter().collect();
    let (warm, baseline, cold) = (steadied(warm), median(baselines), steadied(cold));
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

/// Each commit has its median over the passes.
fn steadied(mut passes: Vec<Vec<Timed>>) -> Vec<Timed> {
    let of = |at: usize| median(passes.iter().map(|pass| pass[at].seconds));
    let medians = Vec::from_iter((0..passes[0].len()).map(of));
    let first = passes.swap_remove(0).into_iter();
    first.zip(medians).map(|(own, seconds)| Timed { seconds, ..own }).collect()
}

fn timed<'a>(subject: &Subject, pair: &'a [&'a str]) -> Timed<'a> {
    let earlier = subject.cached_runs();
    let seconds = subject.review(pair[0], pair[1]).seconds;
    Timed { pair, seconds, runs: &subject.cached_runs() - &earlier }
}
