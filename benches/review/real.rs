//! The latest commits of a given repository.

use std::collections::HashSet;
use std::path::Path;

use crate::baseline;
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
    let warm = steadied(|| {
        let subject = Subject::new(repo);
        commits.windows(2).map(|pair| timed(&subject, pair)).collect()
    });
    let cold = steadied(|| {
        let some = commits.windows(2).step_by(COLD_EVERY);
        some.map(|pair| timed(&Subject::new(repo), pair)).collect()
    });
    let subject = Subject::new(repo);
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

/// Each commit has its median over the passes.
fn steadied<'a>(pass: impl Fn() -> Vec<Timed<'a>>) -> Vec<Timed<'a>> {
    let mut passes = repeated(pass);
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
