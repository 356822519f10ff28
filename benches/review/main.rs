//! Prints the table of `docs/performance.md`, which has the method.
//!
//!     cargo bench --bench review                         all the rows of generated repositories
//!     cargo bench --bench review -- size peers growth    some of them
//!     cargo bench --bench review -- PATH[@COMMIT]...     the rows of real ones
//!
//! `PRESYNC_BENCH_BINARY` names another build of presync to measure.

mod baseline;
mod generate;
mod growth;
mod peers;
mod real;
mod size;
mod subject;
mod table;

fn main() {
    let mut parts: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    if parts.is_empty() {
        parts = ["size", "peers", "growth"].map(String::from).into();
    }
    println!("| Work | Result | Times | Target |\n|---|---|---|---|");
    for part in &parts {
        match part.as_str() {
            "size" => size::rows(),
            "peers" => peers::rows(),
            "growth" => growth::rows(),
            repository => real::rows(repository),
        }
    }
}
