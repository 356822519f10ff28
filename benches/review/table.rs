//! One row for each ratio.

pub fn median(seconds: impl IntoIterator<Item = f64>) -> f64 {
    let mut seconds = Vec::from_iter(seconds);
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

pub fn faster(work: &str, own: f64, other: f64, least: f64) {
    let verdict = if other / own >= least { "" } else { ", **missed**" };
    row(
        work,
        &format!("{:.1} times faster", other / own),
        [own, other],
        &format!("at least {least}{verdict}"),
    );
}

/// What no work around the renderers could better.
pub fn floor(work: &str, own: f64, other: f64) {
    let result =
        if own < 0.001 { "none".into() } else { format!("{:.1} times faster", other / own) };
    row(work, &result, [own, other], "");
}

pub fn slower(work: &str, own: f64, other: f64, most: f64) {
    let verdict = if own / other <= most { "" } else { ", **missed**" };
    row(
        work,
        &format!("{:.1} times as long", own / other),
        [own, other],
        &format!("at most {most}{verdict}"),
    );
}

fn row(work: &str, result: &str, seconds: [f64; 2], target: &str) {
    let [own, other] = seconds.map(|own| match own < 1.0 {
        true => format!("{:.0} ms", own * 1000.0),
        false => format!("{own:.1} s"),
    });
    println!("| {work} | {result} | {own}, {other} | {target} |");
}

/// Short work is done several times, since one run of it can be off by half.
pub fn repeated<T>(work: impl Fn() -> T) -> Vec<T> {
    const MOST: usize = 9;
    const ENOUGH: std::time::Duration = std::time::Duration::from_secs(20);
    let start = std::time::Instant::now();
    (0..MOST).take_while(|_| start.elapsed() < ENOUGH).map(|_| work()).collect()
}
