//! The order of a sync as a Mermaid flowchart.

use super::SyncOrder;

const SHOWN_PER_STEP: usize = 6;

pub fn picture(order: &SyncOrder) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    for (index, step) in order.steps.iter().enumerate() {
        let all = step
            .arrivals
            .iter()
            .map(|name| format!("<b>{}</b>", label(name)))
            .chain(step.others.iter().map(|name| label(name)));
        let mut rows: Vec<_> = [format!("<i>{}</i>", label(&step.title))]
            .into_iter()
            .chain(all.take(SHOWN_PER_STEP))
            .collect();
        let more = (step.arrivals.len() + step.others.len()).saturating_sub(SHOWN_PER_STEP);
        rows.extend((more > 0).then(|| format!("and {more} more")));
        lines.push(format!("  step{index}[\"{}\"]", rows.join("<br>")));
        lines
            .extend(index.checked_sub(1).map(|earlier| format!("  step{earlier} --> step{index}")));
        lines.extend(
            (!step.arrivals.is_empty()).then(|| format!("  style step{index} stroke-width:3px")),
        );
    }
    lines.join("\n")
}

/// Only characters that mean nothing to Mermaid or HTML.
fn label(name: &str) -> String {
    name.chars()
        .take(80)
        .map(
            |letter| {
                if letter.is_ascii_alphanumeric() || " -./,".contains(letter) {
                    letter
                } else {
                    '-'
                }
            },
        )
        .collect()
}
