//! The keys that a chart's default values and its schema declare.

use super::paths::Paths;
use crate::budget::{Bound, Budget};
use crate::limits;
use crate::manifest::{Value, ValueExt};

pub fn by_values(values: &Value, into: &mut Paths) {
    match values {
        Value::Object(map) => {
            map.iter().for_each(|(key, own)| by_values(own, into.add(&[Some(key.as_str().into())])))
        }
        Value::Array(items) => items.iter().for_each(|item| by_values(item, into.add(&[None]))),
        _ => {}
    }
}

pub fn by_schema(schema: &Value, into: &mut Paths) {
    let budget = Budget::new(limits::CHART_STEPS / 10, Bound::TemplateSteps);
    Schema { root: schema, open: Vec::new(), budget }.add(schema, into);
}

struct Schema<'a> {
    root: &'a Value,
    /// The parts that lead here, which a reference may lead back to.
    open: Vec<&'a Value>,
    budget: Budget,
}

impl<'a> Schema<'a> {
    fn add(&mut self, part: &'a Value, into: &mut Paths) {
        let is_open = self.open.iter().any(|open| std::ptr::eq(*open, part));
        if is_open || self.open.len() > limits::NESTING || self.budget.spend(1).is_err() {
            return;
        }
        self.open.push(part);
        for (key, below) in part.entries_at("properties") {
            self.add(below, into.add(&[Some(key.into())]));
        }
        let patterns = part.entries_at("patternProperties").into_iter().map(|(_, below)| below);
        let others = [&part["items"], &part["additionalProperties"]].into_iter().chain(patterns);
        others
            .filter(|below| below.is_object())
            .for_each(|below| self.add(below, into.add(&[None])));

        let named = part.str_at("$ref").and_then(|to| self.root.pointer(to.strip_prefix('#')?));
        let choices = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| part.items_at(key));
        let branches = ["then", "else"].into_iter().filter_map(|key| part.get(key));
        choices.chain(branches).chain(named).for_each(|same| self.add(same, into));
        self.open.pop();
    }
}
