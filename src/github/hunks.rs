//! Which lines GitHub lets a comment stand on: those inside a hunk of its own diff.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct ChangedFile {
    filename: String,
    /// Missing when the file is binary or too large.
    patch: Option<String>,
}

/// By file, the stretches of the head's lines that the diff shows with nothing between them.
pub(super) struct Hunks(HashMap<String, Vec<RangeInclusive<u32>>>);

impl Hunks {
    pub fn of(files: Vec<ChangedFile>) -> Self {
        let shown = |file: ChangedFile| Some((file.filename, stretches(&file.patch?)));
        Self(files.into_iter().filter_map(shown).collect())
    }

    /// Whether these lines of the head commit are in one hunk, with no deleted line among them:
    /// GitHub could not apply a suggestion across one.
    pub fn hold(&self, path: &str, lines: &RangeInclusive<u32>) -> bool {
        let holds = |stretch: &RangeInclusive<u32>| {
            stretch.contains(lines.start()) && stretch.contains(lines.end())
        };
        self.0.get(path).is_some_and(|stretches| stretches.iter().any(holds))
    }
}

fn stretches(patch: &str) -> Vec<RangeInclusive<u32>> {
    let mut stretches = Vec::new();
    let (mut numbers, mut first) = (None, None);
    for line in patch.split('\n') {
        match line.bytes().next() {
            Some(b'@') => (numbers, first) = (head_lines(line), None),
            Some(b'-') => first = None,
            Some(b'\\') => {}
            _ => {
                let Some(number) = numbers.as_mut().and_then(Iterator::next) else { continue };
                if first.is_some() {
                    stretches.pop();
                }
                stretches.push(*first.get_or_insert(number)..=number);
            }
        }
    }
    stretches
}

/// Reads `+start,count` from a header such as `@@ -1,4 +1,5 @@`.
fn head_lines(line: &str) -> Option<RangeInclusive<u32>> {
    let range = line.strip_prefix("@@ -")?.split_once(" +")?.1.split(' ').next()?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    Some(start..=start.checked_add(count.checked_sub(1)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_must_lie_within_one_hunk() {
        let patch = "@@ -1,2 +1,3 @@ spec:\n a\n+@@ -50 +50 @@\n b\n@@ -9 +10 @@\n-c\n+d\n@@ -20,2 +20,0 @@\n-e\n-f";
        let hunks = Hunks::of(vec![
            ChangedFile { filename: "a.yaml".into(), patch: Some(patch.into()) },
            ChangedFile { filename: "large.yaml".into(), patch: None },
        ]);
        let held: Vec<u32> = (0..60).filter(|&line| hunks.hold("a.yaml", &(line..=line))).collect();
        assert_eq!(held, [1, 2, 3, 10]);
        assert!(hunks.hold("a.yaml", &(1..=3)));
        assert!(!hunks.hold("a.yaml", &(3..=10)));
        assert!(!hunks.hold("large.yaml", &(1..=1)));
    }

    #[test]
    fn a_range_may_touch_a_deletion_but_not_span_it() {
        let patch = "@@ -1,5 +1,4 @@\n a\n b\n-c\n-d\n+e\n f\n\\ No newline at end of file";
        assert_eq!(stretches(patch), [1..=2, 3..=4]);
    }

    proptest::proptest! {
        #[test]
        fn no_header_panics(line in "@@ -[0-9,]{0,12} \\+[0-9]{0,11}(,[0-9]{0,11})? @@.{0,5}") {
            if let Some(lines) = head_lines(&line) {
                proptest::prop_assert!(lines.start() <= lines.end());
            }
        }
    }
}
