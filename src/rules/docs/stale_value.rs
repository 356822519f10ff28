use std::collections::HashSet;

use super::search::Mention;
use super::taken::{self, Holder, Taken};
use super::{lost_objects, stale};
use crate::prose::wording::quote;
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("docs/stale-value", include_str!("stale_value.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    if change.diff.files.is_empty() {
        return Vec::new();
    }
    let (_, taken) = taken::by(change, &lost_objects::of(change));
    let (mentions, unjudged) = stale::mentions(change, &taken);
    let (mut lines, mut values) = (HashSet::new(), HashSet::new());
    let firsts = mentions.iter().filter(|own| {
        values.insert((own.file, own.of.word.text.trim_start_matches('v')))
            && lines.insert((own.file, own.line))
    });
    firsts.map(finding).chain(unjudged).collect()
}

fn finding(mention: &Mention<Taken>) -> Finding {
    let (Taken { word, successor, holder, .. }, text) = (mention.of, &mention.statement().text);
    let (key, old) = (word.key(), &word.text);
    let deed = match successor {
        Some(new) => format!("takes `{key}` of {holder} from `{old}` to `{}`", new.text),
        None => format!("removes `{old}` from `{key}` of {holder}"),
    };
    let message = format!(
        "This will be out of date: it says {}, and the change {deed}. Update it too.",
        quote(text)
    );
    let is_quoted_whole = key != "image" && word.value.contains(old) && text.contains(&word.value);
    let (path, line) = (mention.file.to_owned(), mention.line);
    let mut finding = Finding::warning(Outcome::Misleads, Place::line(&path, line), message)
        .about(if is_quoted_whole { &word.value } else { old });
    if let Holder::Objects(all) = holder {
        let deployed = all.iter().take(1).filter(|own| !own.application.is_entry_file);
        finding.applications.extend(deployed.map(|own| own.application.clone()));
    }
    match successor.as_ref().filter(|_| text.matches(old.as_str()).count() == 1) {
        Some(new) => {
            finding.unsafe_fix([Edit::Text { path, line, old: old.clone(), new: new.text.clone() }])
        }
        None => finding,
    }
}
