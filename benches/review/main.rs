//! Review time against a script of `kustomize build` and `helm template`. See `docs/performance.md`.
//!
//!     cargo bench --bench review                    generated repositories of 50, 500 and 5,000 applications
//!     cargo bench --bench review -- 50 500          of these sizes
//!     cargo bench --bench review -- PATH [COMMITS]  the latest commits of a repository
//!
//! `PRESYNC_BENCH_BINARY` names another build of presync to measure.

mod baseline;
mod generate;
mod subject;

use std::path::Path;

use baseline::Baseline;
use subject::Subject;

const REPEATS: usize = 9;
/// On a given repository the baseline is the same work at every commit, so it is timed at a few.
const BASELINE_SAMPLES: usize = 3;

fn main() {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    match args.iter().map(|arg| arg.parse()).collect::<Result<Vec<usize>, _>>() {
        Ok(sizes) if sizes.is_empty() => generated(&[50, 500, 5000]),
        Ok(sizes) => generated(&sizes),
        Err(_) => given(
            Path::new(&args[0]),
            args.get(1).map_or(100, |count| count.parse().expect("a number of commits")),
        ),
    }
}

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

fn generated(sizes: &[usize]) {
    let mut smaller: Option<(usize, f64)> = None;
    for &size in sizes {
        let folder = tempfile::tempdir().unwrap();
        let repo = folder.path();
        generate::repository(repo, size, REPEATS + 1);
        let subject = Subject::new(repo);
        let cold = subject.review("main", "one-0");
        // Each is a push that has not been seen, on a base that has.
        let warm: Vec<_> =
            (1..=REPEATS).map(|push| subject.review("main", &format!("one-{push}"))).collect();
        assert!(warm.iter().all(|run| run.affected == 1 && run.renderer_runs > 0));
        let one = median(warm.iter().map(|run| run.seconds).collect());
        let shared = subject.review("main", "shared");
        let inert = Subject::new(repo).review("main", "inert");
        let (at_base, at_head) =
            (Baseline::of(&subject, repo, "main"), Baseline::of(&subject, repo, "shared"));
        let (base_seconds, head_seconds) = (at_base.render(), at_head.render());
        let baseline = base_seconds + head_seconds + at_base.diff(&at_head);

        println!("{size} applications (baseline {baseline:.1} s)");
        println!(
            "  one application, base seen: {:.0} times faster ({:.0} ms)",
            baseline / one,
            one * 1000.0
        );
        println!("  nothing cached: {:.2} of the baseline", cold.seconds / baseline);
        println!(
            "  a base of all {}: {:.2} of the bare renderer calls",
            shared.affected,
            shared.seconds / head_seconds
        );
        println!("  no manifest and no doc, nothing cached: {} renderer runs", inert.renderer_runs);
        println!("  most resident: {} MiB", cold.resident_mib.max(shared.resident_mib));
        if let Some((fewer, time)) = smaller.replace((size, one)) {
            println!(
                "  one application, against {fewer} applications: {:.1} times the time",
                one / time
            );
        }
    }
}

fn given(repo: &Path, count: usize) {
    let listing = subject::git(
        repo,
        &["rev-list", "--first-parent", "--reverse", &format!("-{}", count + 1), "HEAD"],
    );
    let commits: Vec<_> = listing.lines().collect();
    let subject = Subject::new(repo);
    let runs: Vec<_> =
        commits.windows(2).map(|pair| subject.review(pair[0], pair[1]).seconds).collect();
    let sample = |pair: &[&str]| {
        let (at_base, at_head) =
            (Baseline::of(&subject, repo, pair[0]), Baseline::of(&subject, repo, pair[1]));
        at_base.render() + at_head.render() + at_base.diff(&at_head)
    };
    let baselines: Vec<_> =
        commits.windows(2).step_by(runs.len().div_ceil(BASELINE_SAMPLES)).map(sample).collect();
    let (cold, baseline, usual) = (runs[0] / baselines[0], median(baselines), median(runs));
    println!("{} commits (baseline {baseline:.1} s)", commits.len() - 1);
    println!(
        "  median commit, base seen: {:.1} times faster ({:.0} ms)",
        baseline / usual,
        usual * 1000.0
    );
    println!("  nothing cached: {cold:.2} of the baseline");
}
