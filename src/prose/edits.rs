//! What an edit does to the words of some code. Comments and indentation do not count.

use std::collections::{HashMap, HashSet};

use super::code::{Code, Word};
use crate::git::LineChanges;

/// A word that went, came, or gave way to another.
#[derive(Clone, Debug)]
pub struct Swap {
    pub old: Option<Word>,
    pub new: Option<Word>,
    /// In the new text. For a word that only went, the line of code that now stands there.
    pub line: usize,
}

pub fn between(old: &Code, new: &Code) -> Vec<Swap> {
    let of = |code: &Code| -> (Vec<_>, Vec<_>) {
        let lines = code.lines.iter().enumerate().filter(|(_, line)| !line.code.is_empty());
        lines.map(|(index, line)| (index, format!("{}\n", line.code))).unzip()
    };
    let ((old_lines, old_text), (new_lines, new_text)) = (of(old), of(new));
    let words = |code: &Code, lines: Option<&[usize]>| -> Vec<_> {
        lines.into_iter().flatten().flat_map(|index| code.words_at(*index)).collect()
    };
    let changes = LineChanges::between(&old_text.concat(), &new_text.concat());
    let swaps = changes.runs().flat_map(|(was, is)| {
        let line = new_lines.get(is.start).or(new_lines.last()).map_or(1, |index| index + 1);
        paired(words(old, old_lines.get(was)), words(new, new_lines.get(is)), line)
    });
    without_moves(swaps.collect())
}

fn without_moves(mut swaps: Vec<Swap>) -> Vec<Swap> {
    let alone = |swap: &Swap| {
        let word = swap.old.as_ref().xor(swap.new.as_ref())?;
        Some((swap.old.is_some(), word.keys.clone(), word.text.clone()))
    };
    let all: HashSet<_> = swaps.iter().filter_map(alone).collect();
    swaps.retain(|swap| {
        alone(swap).is_none_or(|(went, keys, text)| !all.contains(&(!went, keys, text)))
    });
    swaps
}

/// A value has a successor if its setting loses as many words as it gains.
fn paired(old: Vec<Word>, new: Vec<Word>, line: usize) -> Vec<Swap> {
    let only_in = |one: &[Word], other: &[Word]| -> Vec<_> {
        let others: HashSet<_> = other.iter().map(|word| (word.key(), &word.text)).collect();
        one.iter().filter(|word| !others.contains(&(word.key(), &word.text))).cloned().collect()
    };
    let (gone, come) = (only_in(&old, &new), only_in(&new, &old));
    let mut settings: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
    for (side, words) in [&gone, &come].into_iter().enumerate() {
        for (index, word) in words.iter().enumerate().filter(|(_, word)| !word.is_key) {
            settings.entry(word.key()).or_default()[side].push(index);
        }
    }
    let even = settings.into_values().filter(|[old, new]| old.len() == new.len());
    let successors: HashMap<_, _> = even.flat_map(|[old, new]| old.into_iter().zip(new)).collect();

    let mut come: Vec<_> = come.into_iter().map(Some).collect();
    let mut swaps = Vec::new();
    for (index, old) in gone.into_iter().enumerate() {
        let new = successors.get(&index).and_then(|own| come.get_mut(*own)?.take());
        swaps.push(Swap { line: new.as_ref().map_or(line, |new| new.line), old: Some(old), new });
    }
    swaps.extend(come.into_iter().flatten().map(|new| Swap {
        line: new.line,
        old: None,
        new: Some(new),
    }));
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_are_swapped() {
        let old = Code::of("m: 1\na:\n  image: x/web:1.0 # note\n  b: 2\nc: 3\n");
        let new = Code::of("# new\na:\n    image: x/web:1.1\nc: 3\nm: 1\n");
        let text = |word: Option<Word>| word.map(|word| word.text).unwrap_or_default();
        let swaps = between(&old, &new).into_iter();
        let swaps: Vec<_> =
            swaps.map(|own| format!("{}>{} {}", text(own.old), text(own.new), own.line)).collect();
        assert_eq!(swaps, ["1.0>1.1 3", "b> 3", "2> 3"]);
    }
}
