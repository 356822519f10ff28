//! The latest commits of a given repository.

use std::path::Path;

use crate::baseline;
use crate::subject::{Subject, git};
use crate::table::{faster, median};

const COMMITS: usize = 25;
const COLD_EVERY: usize = 5;

pub fn rows(given: &str) {
    let (folder, tip) = given.rsplit_once('@').unwrap_or((given, "HEAD"));
    let repo = Path::new(folder);
    let count = format!("-{}", COMMITS + 1);
    let listing = git(repo, &["rev-list", "--first-parent", "--reverse", &count, tip]);
    let commits: Vec<_> = listing.lines().collect();
    let subject = Subject::new(repo);
    let warm = median(commits.windows(2).map(|pair| subject.review(pair[0], pair[1]).seconds));
    let some = commits.windows(2).step_by(COLD_EVERY);
    let cold = median(some.map(|pair| Subject::new(repo).review(pair[0], pair[1]).seconds));
    let middle = commits.len() / 2;
    let baseline = baseline::seconds(&subject, commits[middle - 1], commits[middle]);
    faster(&format!("{folder}, warm"), warm, baseline, 20.0);
    faster("The same, cold", cold, baseline, 4.0);
}
