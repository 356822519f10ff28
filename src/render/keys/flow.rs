//! Follows the values through a chart's templates, down both sides of every branch. So it finds
//! what a feature would read even while that is switched off.

use std::collections::{BTreeSet, HashMap};

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Number, Parser, PipeNode, SmolStr};

use super::functions::{self, only_text};
use super::paths::{Names, Paths, Segment};
use super::reads::Reads;
use super::thing::{Thing, Things, any_of, other};
use crate::limits;

/// Named templates. Where charts define one name twice, either may win.
pub type Helpers = HashMap<SmolStr, Vec<ListNode>>;

/// `None` for a text that is no template.
pub fn parse(text: &str, helpers: &mut Helpers) -> Option<ListNode> {
    // The parser recurses at each `else if`, and does not count that as depth.
    if text.matches("else if").count() + text.matches("else with").count()
        > limits::TEMPLATE_BRANCHES
    {
        return None;
    }
    let (main, defines) = Parser::new(text, "{{", "}}").ok()?.parse().ok()?;
    defines.into_iter().for_each(|own| helpers.entry(own.name).or_default().push(own.body));
    Some(main)
}

pub struct Flow<'a> {
    reads: Reads,
    helpers: &'a Helpers,
    called: BTreeSet<(SmolStr, Vec<Segment>, Things)>,
    /// Those that are running, outermost first.
    callers: Vec<SmolStr>,
    variables: Vec<(SmolStr, Things)>,
    depth: usize,
}

impl<'a> Flow<'a> {
    pub fn new(known: Paths, helpers: &'a Helpers) -> Self {
        let (callers, variables) = (Vec::new(), Vec::new());
        let reads = Reads::new(known);
        Self { reads, helpers, called: BTreeSet::new(), callers, variables, depth: 0 }
    }

    /// `chart` is where the values of the template's chart lie.
    pub fn template(&mut self, chart: &[Segment], body: &ListNode) {
        self.reads.chart = chart.into();
        self.run(body, [Thing::Top(chart.into())].into());
    }

    /// For a helper that is called by a name that is worked out, or from a value.
    pub fn helper_if_uncalled(&mut self, chart: &[Segment], name: &SmolStr) {
        let mut calls = self.called.range((name.clone(), Vec::new(), Things::new())..);
        if calls.next().is_none_or(|(called, ..)| called != name) {
            self.reads.chart = chart.into();
            self.include(name, &other());
        }
    }

    /// If the budget ran out, any value may be read.
    pub fn finish(mut self) -> Paths {
        if self.reads.budget.check().is_err() {
            self.reads.paths.take_whole(&Names::new());
        }
        self.reads.paths
    }

    fn run(&mut self, body: &ListNode, dot: Things) {
        let outer = std::mem::replace(&mut self.variables, vec![("$".into(), dot.clone())]);
        self.block(body, &dot);
        self.variables = outer;
    }

    fn block(&mut self, block: &ListNode, dot: &Things) {
        let known = self.variables.len();
        self.deeper(|flow| block.nodes.iter().for_each(|node| flow.node(node, dot)));
        self.variables.truncate(known);
    }

    fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let steps = if self.depth < limits::TEMPLATE_DEPTH { 1 } else { usize::MAX };
        if self.reads.budget.spend(steps).is_err() {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn node(&mut self, node: &Node, dot: &Things) {
        let _ = self.reads.budget.spend(1 + self.variables.len() / 16);
        let known = self.variables.len();
        match node {
            Node::Action(action) => {
                let value = self.assigning(&action.pipe, dot);
                if action.pipe.decl.is_empty() && !is_bare_value(&action.pipe) {
                    self.reads.use_up(&value);
                }
            }
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                let inner = match node {
                    Node::Range(_) => self.each_of(&branch.pipe, dot),
                    _ => self.assigning(&branch.pipe, dot),
                };
                self.block(&branch.body, if matches!(node, Node::If(_)) { dot } else { &inner });
                branch.else_body.iter().for_each(|body| self.block(body, dot));
                self.variables.truncate(known);
            }
            Node::Template(call) => {
                let given = call.pipe.as_ref().map_or_else(other, |pipe| self.pipe(pipe, dot));
                self.include(&call.name, &given);
            }
            Node::List(list) => self.block(list, dot),
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }

    fn each_of(&mut self, pipe: &PipeNode, dot: &Things) -> Things {
        let all = self.pipe(pipe, dot);
        let item = self.reads.field(&all, &None);
        let values = [item.clone(), other()];
        self.variables.extend(pipe.decl.iter().rev().cloned().zip(values));
        item
    }

    fn assigning(&mut self, pipe: &PipeNode, dot: &Things) -> Things {
        let value = self.pipe(pipe, dot);
        for name in &pipe.decl {
            match pipe.is_assign {
                true => self.widen(name, &value),
                false => self.variables.push((name.clone(), value.clone())),
            }
        }
        value
    }

    /// The variable keeps what it had, since this branch may not be taken.
    fn widen(&mut self, name: &str, value: &Things) {
        if let Some((_, held)) = self.variables.iter_mut().rfind(|(own, _)| own == name) {
            *held = self.reads.bounded(any_of([&*held, value]));
        }
    }

    fn pipe(&mut self, pipe: &PipeNode, dot: &Things) -> Things {
        let next = |flow: &mut Self, piped, command| {
            let value = flow.command(command, piped, dot);
            Some(flow.reads.bounded(value))
        };
        let all =
            |flow: &mut Self| pipe.commands.iter().fold(None, |piped, own| next(flow, piped, own));
        self.deeper(all).unwrap_or_default()
    }

    fn command(&mut self, command: &CommandNode, piped: Option<Things>, dot: &Things) -> Things {
        let Some((first, rest)) = command.args.split_first() else { return other() };
        let args: Vec<_> = rest.iter().map(|arg| self.value(arg, dot)).chain(piped).collect();
        let Expr::Identifier(_, name) = first else {
            self.reads.use_up(&any_of(&args));
            return self.value(first, dot);
        };
        match (functions::plain_name(name).as_str(), args.as_slice()) {
            ("include", [name, given]) => match only_text(name) {
                Some(name) => self.include(&name.into(), given),
                None => self.reads.hand_over(given),
            },
            ("tpl", [text, given]) => {
                self.reads.hand_over(given);
                let mut helpers = Helpers::new();
                let written = text.iter().filter_map(|own| parse(own.text()?, &mut helpers));
                written.for_each(|body| self.run(&body, given.clone()));
                text.clone()
            }
            ("set", [map, key, value]) => {
                let added = functions::dict(&mut self.reads, &[key.clone(), value.clone()]);
                let there = self.reads.entry(map, key);
                let brought = value.difference(&there).cloned().collect();
                self.write_into(rest.first(), map, &added, &brought);
                any_of([map, &added])
            }
            ("merge" | "mergeoverwrite", [map, others @ ..]) => {
                let added = any_of(others);
                self.write_into(
                    rest.first(),
                    map,
                    &added,
                    &added.difference(map).cloned().collect(),
                );
                any_of([map, &added])
            }
            (name, args) => functions::call(&mut self.reads, name, args),
        }
    }

    /// `set` and `merge` change their first argument, which others may hold too.
    fn write_into(
        &mut self,
        target: Option<&Expr>,
        map: &Things,
        added: &Things,
        brought: &Things,
    ) {
        let is_shared = map.iter().any(|thing| matches!(thing, Thing::Top(_)));
        match target {
            Some(Expr::Variable(_, name, fields))
                if fields.is_empty() && name != "$" && !is_shared =>
            {
                self.widen(name, added)
            }
            Some(Expr::Pipe(..) | Expr::Identifier(..)) => {}
            _ => drop(self.reads.hand_over(brought)),
        }
    }

    fn value(&mut self, expression: &Expr, dot: &Things) -> Things {
        let (start, fields) = match expression {
            Expr::Dot(_) => (dot.clone(), &[][..]),
            Expr::Field(_, fields) => (dot.clone(), &fields[..]),
            Expr::Variable(_, name, fields) => {
                let held = self.variables.iter().rfind(|(own, _)| own == name);
                (held.map_or_else(other, |(_, held)| held.clone()), &fields[..])
            }
            Expr::Chain(_, inner, fields) => (self.value(inner, dot), &fields[..]),
            Expr::Pipe(_, pipe) => return self.assigning(pipe, dot),
            Expr::String(_, text) => return [Thing::Text(text.clone())].into(),
            Expr::Number(_, Number::Int(number)) => {
                return [usize::try_from(*number).map_or(Thing::Other, Thing::Position)].into();
            }
            Expr::Identifier(_, name) => return functions::call(&mut self.reads, name, &[]),
            _ => return other(),
        };
        let found =
            fields.iter().fold(start, |of, key| self.reads.field(&of, &Some(key.as_str().into())));
        self.reads.bounded(found)
    }

    fn include(&mut self, name: &SmolStr, given: &Things) -> Things {
        let Some(bodies) = self.helpers.get(name) else { return self.reads.hand_over(given) };
        if self.callers.contains(name) {
            return self.reads.hand_over(given);
        }
        if self.called.insert((name.clone(), self.reads.chart.clone(), given.clone())) {
            self.callers.push(name.clone());
            bodies.iter().for_each(|body| self.run(body, given.clone()));
            self.callers.pop();
        }
        other()
    }
}

/// A value that is printed as it is must be a text. Where it is also taken apart, the chart takes either form.
fn is_bare_value(pipe: &PipeNode) -> bool {
    let [command] = &pipe.commands[..] else { return false };
    match &command.args[..] {
        [Expr::Field(_, fields) | Expr::Variable(_, _, fields)] => {
            matches!(&fields[..], [first, _, ..] if first == "Values")
        }
        _ => false,
    }
}
