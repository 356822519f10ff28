//! Counts and lists in sentences.

pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed(names: &[String], show: impl Fn(&str) -> String) -> String {
    const SHOWN: usize = 6;
    let shown = names.iter().take(SHOWN).map(|name| show(name)).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
