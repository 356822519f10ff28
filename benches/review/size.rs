//! A change to one application of many.

use crate::baseline::Baseline;
use crate::generate;
use crate::subject::Subject;
use crate::table::{faster, median, repeated, slower};

const REPEATS: usize = 9;
const MOST_MIB: u64 = 512;

pub fn rows() {
    let small = generate::applications(500, REPEATS + 1);
    let cold = median((0..3).map(|_| Subject::new(small.path()).review("main", "one-0").seconds));
    let subject = Subject::new(small.path());
    let large = generate::applications(5000, REPEATS + 1);
    let larger = Subject::new(large.path());
    let all = larger.review("main", "shared");
    assert_eq!(all.affected, 4999);
    let [warm, warm_of_larger] = with_base_seen([&subject, &larger]);
    let baseline = Baseline::of(&subject, "main", "one-0");
    let baseline = median(repeated(|| baseline.seconds()));
    faster("One application of 500, cold", cold, baseline, 20.0);
    faster("The same, warm", warm, baseline, 100.0);
    slower("One of 5,000 against one of 500, warm", warm_of_larger, warm, 3.0);
    let verdict = if all.resident_mib < MOST_MIB { "" } else { ", **missed**" };
    println!(
        "| Memory when 5,000 applications change, without the renderers | {} MiB | | under {MOST_MIB}{verdict} |",
        all.resident_mib
    );
}

/// Each is a push that has not been seen. They take turns, since the machine's speed drifts.
fn with_base_seen(subjects: [&Subject; 2]) -> [f64; 2] {
    subjects.iter().for_each(|subject| _ = subject.review("main", "one-0"));
    let timed = |push| {
        subjects.map(|subject| {
            let run = subject.review("main", &format!("one-{push}"));
            assert!(run.affected == 1 && run.renderer_runs > 0);
            run.seconds
        })
    };
    let all = Vec::from_iter((1..=REPEATS).map(timed));
    [0, 1].map(|side| median(all.iter().map(|own| own[side])))
}
