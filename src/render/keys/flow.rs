//! Follows the values through a chart's templates, down both sides of every branch. So it finds
//! what a feature would read even while that is switched off.

use std::collections::{BTreeSet, HashMap};

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Number, Parser, PipeNode, SmolStr};

use super::files::{self, FileReads, Part};
use super::functions::{self, only_text};
use super::paths::{Names, Paths, Segment};
use super::reads::Reads;
use super::syntax::{as_printf, fields_of, is_bare_value, is_fresh};
use super::thing::{Thing, Things, any_of, holds_top, other};
use crate::git::decode;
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

/// Of a chart's own templates. A subchart has its own files, and a helper that is not among these
/// may read any.
pub fn file_reads<'a>(templates: impl Iterator<Item = &'a [u8]>) -> FileReads {
    let mut helpers = Helpers::new();
    let bodies = Vec::from_iter(templates.map(|content| parse(&decode(content), &mut helpers)));
    let mut flow = Flow::new(Paths::default(), &helpers);
    bodies.iter().flatten().for_each(|body| flow.template(&[], body));
    let Reads { mut files, budget, .. } = flow.reads;
    files.are_unbounded |= bodies.iter().any(Option::is_none) || budget.check().is_err();
    files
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
        let are_files = all == [Thing::MatchedFiles].into();
        let values = [item.clone(), if are_files { [Thing::MatchedFile].into() } else { other() }];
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
        self.reads.files.has_writes = true;
        self.reads.files.are_unbounded |= holds_top(value);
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
        if let ([.., holder, method], [name], None) = (fields_of(first), rest, &piped)
            && holder == "Files"
        {
            return self.read_file(first, method, name, dot);
        }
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
            (name, args) => {
                self.reads.files.has_writes |= name == "unset";
                functions::call(&mut self.reads, name, args)
            }
        }
    }

    /// Any other use of `.Files` than such a call may read every file.
    fn read_file(&mut self, call: &Expr, method: &SmolStr, name: &Expr, dot: &Things) -> Things {
        let fields = fields_of(call);
        self.follow(call, &fields[..fields.len().saturating_sub(2)], dot);
        let parts = match (name, as_printf(name)) {
            (Expr::String(_, text), _) => vec![Part::Written(text.to_string())],
            (_, Some((format, rest))) => {
                files::formatted(format, rest.iter().map(|own| self.used_up(own, dot)).collect())
            }
            (_, None) => vec![Part::WorkedOut(self.used_up(name, dot))],
        };
        self.reads.files.note(method, parts);
        if method == "Glob" { [Thing::MatchedFiles].into() } else { other() }
    }

    fn used_up(&mut self, expression: &Expr, dot: &Things) -> Things {
        let value = self.value(expression, dot);
        self.reads.use_up(&value);
        value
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
        let spares_values =
            |own: &Thing| matches!(own, Thing::Dict(entries) if !entries.contains_key("Values"));
        let is_beside_values =
            map.iter().all(|own| matches!(own, Thing::Top(_))) && added.iter().all(spares_values);
        self.reads.files.has_writes |= !is_beside_values && !target.is_some_and(is_fresh);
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
        self.follow(expression, fields_of(expression), dot)
    }

    /// With these fields in place of its own.
    fn follow(&mut self, expression: &Expr, fields: &[SmolStr], dot: &Things) -> Things {
        let start = match expression {
            Expr::Dot(_) | Expr::Field(..) => dot.clone(),
            Expr::Variable(_, name, _) => {
                let held = self.variables.iter().rfind(|(own, _)| own == name);
                held.map_or_else(other, |(_, held)| held.clone())
            }
            Expr::Chain(_, inner, _) => self.value(inner, dot),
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
