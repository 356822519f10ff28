//! Runs a Go template within a budget.
//!
//! The engine cannot be interrupted, so the template is made to pay as it goes: each block starts
//! with a call that pays for the block, and each function pays for its arguments before it runs.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use gotmpl::parse::{
    ActionNode, CommandNode, Expr, ListNode, Node, Number, Parser, PipeNode, SmolStr,
};
use gotmpl::{MissingKey, Template, TemplateError, Value as Go, ValueFunc};

use super::sprig;
use crate::budget::{Bound, Budget, steps_for};
use crate::limits;

/// Names that no template can spell.
const PAY: &str = "pay for block";
const MAIN: &str = "\0";
/// Those of Go's own functions whose work grows with their arguments.
const BUILT_IN: [&str; 14] = [
    "print", "println", "printf", "html", "js", "urlquery", "eq", "ne", "lt", "le", "gt", "ge",
    "slice", "index",
];
const STEPS_PER_BLOCK: usize = 8;
const STEPS_PER_CALL: usize = 20;
const LONGEST_CAUSE: usize = 300;

/// Why a template gave no text.
#[derive(Debug, PartialEq)]
pub enum Unfilled {
    Missing { key: String, text: String },
    Past(Bound),
    Broken(String),
}

impl From<Bound> for Unfilled {
    fn from(bound: Bound) -> Self {
        Self::Past(bound)
    }
}

pub struct Dialect {
    pub delimiters: [&'static str; 2],
    pub missing: MissingKey,
    /// What the function `inputs` gives, if there is one.
    pub inputs: Option<Go>,
}

/// What one run has used, and the first limit that it passed.
#[derive(Clone)]
struct Meter {
    budget: Budget,
    passed: Arc<OnceLock<Bound>>,
}

impl Meter {
    fn note<T>(&self, result: Result<T, Bound>) -> Result<T, TemplateError> {
        result.map_err(|bound| {
            self.passed.get_or_init(|| bound);
            TemplateError::Write
        })
    }

    fn spend(&self, steps: usize) -> Result<(), TemplateError> {
        self.note(self.budget.spend(steps))
    }
}

/// `whole` is the budget of the set that the template belongs to.
pub fn run(text: &str, dot: &Go, dialect: &Dialect, whole: &Budget) -> Result<String, Unfilled> {
    // The parser recurses at each `else if`, and does not count that as depth.
    if text.matches("else").count() > limits::TEMPLATE_BRANCHES {
        return Err(Bound::TemplateBranches.into());
    }
    whole.spend(STEPS_PER_CALL + text.len() / 4)?;
    let budget = Budget::new(limits::TEMPLATE_STEPS, Bound::TemplateSteps);
    let meter = Meter { budget, passed: Arc::default() };
    let mut output = Output { text: String::new(), meter: &meter };
    let result = metered(text, dialect, &meter)
        .and_then(|template| template.execute_template_fmt(&mut output, MAIN, dot));
    whole.spend(meter.budget.used())?;
    match (result, meter.passed.get()) {
        (_, Some(bound)) => Err((*bound).into()),
        (Ok(()), _) => Ok(output.text),
        (Err(TemplateError::RecursionLimit), _) => Err(Bound::TemplateDepth.into()),
        (Err(TemplateError::MissingKey { key, .. }), _) => {
            Err(Unfilled::Missing { key, text: text.into() })
        }
        (Err(error), _) => {
            Err(Unfilled::Broken(error.to_string().chars().take(LONGEST_CAUSE).collect()))
        }
    }
}

fn metered(text: &str, dialect: &Dialect, meter: &Meter) -> Result<Template, TemplateError> {
    let [left, right] = dialect.delimiters;
    let (main, defines) = Parser::new(text, left, right)?.parse()?;
    let mut template = Template::new("").missing_key(dialect.missing).max_range_iters(0);
    let mut called = BTreeSet::new();
    let mut defined = BTreeSet::new();
    let trees = defines.into_iter().map(|define| (define.name, define.body));
    for (name, mut tree) in trees.chain([(MAIN.into(), main)]) {
        if tree.is_empty_tree() && name != MAIN && template.lookup(&name).is_some() {
            continue;
        }
        if !tree.is_empty_tree() && !defined.insert(name.clone()) {
            return Err(TemplateError::Exec(format!("`{name}` is defined twice")));
        }
        charge_blocks(&mut tree, 0, &mut called);
        template = template.add_parse_tree(&name, tree);
    }
    let functions = called.iter().filter_map(|name| {
        Some((name.to_string(), function(name.clone(), dialect, meter.clone())?))
    });
    let meter = meter.clone();
    Ok(template.funcs(functions.collect()).func(PAY, move |steps| {
        meter.spend(steps.first().and_then(Go::as_int).unwrap_or_default() as usize)?;
        Ok(Go::String("".into()))
    }))
}

/// Starts this block, and each inside it, with a call that pays for one pass through it.
fn charge_blocks(block: &mut ListNode, depth: usize, called: &mut BTreeSet<SmolStr>) {
    let mut steps = STEPS_PER_BLOCK;
    for node in &mut block.nodes {
        steps += match node {
            Node::Action(action) => steps_of(&action.pipe, depth, called),
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                for inner in [&mut branch.body].into_iter().chain(&mut branch.else_body) {
                    charge_blocks(inner, depth + 1, called);
                }
                steps_of(&branch.pipe, depth, called)
            }
            Node::Template(call) => {
                let argument = call.pipe.as_ref().map_or(0, |pipe| steps_of(pipe, depth, called));
                steps_for(call.name.len()) + argument
            }
            Node::List(inner) => {
                charge_blocks(inner, depth, called);
                1
            }
            _ => 1,
        };
    }
    let pos = block.pos;
    let args =
        vec![Expr::Identifier(pos, PAY.into()), Expr::Number(pos, Number::Int(steps as i64))];
    let commands = vec![CommandNode { pos, args }];
    let pipe = PipeNode { pos, decl: Vec::new(), commands, is_assign: false };
    block.nodes.insert(0, Node::Action(ActionNode { pos, pipe }));
}

fn steps_of(pipe: &PipeNode, depth: usize, called: &mut BTreeSet<SmolStr>) -> usize {
    fn of_names(names: &[SmolStr]) -> usize {
        names.iter().map(|name| steps_for(name.len())).sum()
    }
    fn of_term(term: &Expr, depth: usize, called: &mut BTreeSet<SmolStr>) -> usize {
        match term {
            Expr::Identifier(_, name) => {
                called.insert(name.clone());
                1
            }
            Expr::Field(_, fields) => of_names(fields),
            // It is looked for in each block around it.
            Expr::Variable(_, name, fields) => {
                steps_for(name.len()) * (1 + depth / 4) + of_names(fields)
            }
            Expr::Pipe(_, pipe) => steps_of(pipe, depth, called),
            Expr::Chain(_, inner, fields) => of_term(inner, depth, called) + of_names(fields),
            _ => 1,
        }
    }
    let terms = pipe.commands.iter().flat_map(|command| &command.args);
    of_names(&pipe.decl) * (1 + depth / 4)
        + terms.map(|term| of_term(term, depth, called)).sum::<usize>()
}

/// `None` leaves the name to the engine.
fn function(name: SmolStr, dialect: &Dialect, meter: Meter) -> Option<ValueFunc> {
    if name == "inputs" {
        let inputs = dialect.inputs.clone()?;
        return Some(Arc::new(move |_| Ok(inputs.clone())));
    }
    let is_built_in = BUILT_IN.contains(&name.as_str());
    if !is_built_in && !sprig::has(&name) {
        return None;
    }
    Some(Arc::new(move |arguments| {
        meter.spend(STEPS_PER_CALL)?;
        // `index` shares what it looks into, and what it finds.
        let is_lookup = name == "index";
        let mut read = arguments.iter().skip(usize::from(is_lookup));
        read.try_for_each(|argument| meter.spend(weight(argument)))?;
        let result = if is_built_in {
            meter.spend(if name == "printf" { steps_to_format(arguments) } else { 0 })?;
            built_in(&name, arguments)?
        } else {
            let result = meter.note(sprig::call_within(&name, arguments, &meter.budget))?;
            result.ok_or_else(|| TemplateError::Exec(format!("`{name}` cannot be evaluated")))?
        };
        if !is_lookup {
            meter.spend(weight(&result))?;
            meter.note(fits(result.as_str().map_or(0, str::len)))?;
        }
        Ok(result)
    }))
}

pub fn fits(bytes: usize) -> Result<(), Bound> {
    if bytes > limits::TEMPLATE_BYTES { Err(Bound::TemplateBytes) } else { Ok(()) }
}

/// The engine lends its own functions only to a template, so this makes one that calls `name`.
fn built_in(name: &str, arguments: &[Go]) -> Result<Go, TemplateError> {
    let result = Arc::new(OnceLock::new());
    let slot = result.clone();
    let keep = move |found: &[Go]| {
        slot.get_or_init(|| found.first().cloned());
        Ok(Go::Nil)
    };
    let field = |index: usize| format!("a{index}");
    let fields: String = (0..arguments.len()).map(|index| format!(" .{}", field(index))).collect();
    let named = arguments.iter().enumerate().map(|(index, own)| (field(index).into(), own.clone()));
    let dot = named.chain([("keep".into(), Go::Function(Arc::new(keep)))]).collect();
    Template::new("")
        .parse(&format!("{{{{call .keep ({name}{fields})}}}}"))?
        .execute_to_string(&Go::Map(Arc::new(dot)))?;
    Ok(result.get().cloned().flatten().unwrap_or(Go::Nil))
}

/// A verb may name any argument, and pad each value in it to its width.
fn steps_to_format(arguments: &[Go]) -> usize {
    const WIDEST: usize = u16::MAX as usize;
    let Some((Some(format), values)) = arguments.split_first().map(|(a, b)| (a.as_str(), b)) else {
        return 0;
    };
    let heaviest = values.iter().map(weight).max().unwrap_or(1);
    let of_verb = |verb: &str| {
        let flags = verb.split(char::is_alphabetic).next().unwrap_or_default();
        let numbers = flags.split(|c: char| !c.is_ascii_digit()).filter(|own| !own.is_empty());
        let widths = numbers.map(|number| number.parse().unwrap_or(WIDEST).min(WIDEST));
        let width = if flags.contains('*') { WIDEST } else { widths.max().unwrap_or(0) };
        steps_for(width).saturating_mul(heaviest)
    };
    format.split('%').skip(1).map(of_verb).fold(0, usize::saturating_add)
}

/// Taking a value apart and building it again costs more than copying text.
fn weight(value: &Go) -> usize {
    match value {
        Go::String(text) => steps_for(text.len()),
        Go::List(items) => 1 + items.iter().map(|item| 1 + weight(item)).sum::<usize>(),
        Go::Map(map) => {
            1 + map.iter().map(|(key, value)| 2 + key.len() / 64 + weight(value)).sum::<usize>()
        }
        _ => 1,
    }
}

struct Output<'a> {
    text: String,
    meter: &'a Meter,
}

impl Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        let paid = self.meter.spend(text.len() / 64);
        let fits = paid.and_then(|()| self.meter.note(fits(self.text.len() + text.len())));
        fits.map(|()| self.text.push_str(text)).map_err(|_| std::fmt::Error)
    }
}
