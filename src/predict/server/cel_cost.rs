//! Evaluates CEL within a budget.
//!
//! An evaluation cannot be interrupted, so each part of a rule is wrapped in a call that pays for
//! its result, and a function pays for what its arguments will cost before it runs.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, EntryExpr, Expr, operators};
use kube_cel::cel::objects::{Key, OptionalValue};
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{
    Context, ExecutionError, FunctionContext, IdedExpr, ResolveResult, Value as Cel,
};

use crate::budget::{Bound, Budget, steps_for};
use crate::limits;
use crate::patterns::{self, Refused};

/// A name that no rule can spell.
const PAY: &str = "@pay";

thread_local! {
    pub static LIBRARY: Context<'static> = {
        let mut library = Context::default().with_all();
        library.add_function(PAY, pay);
        library
    };
    /// That of the evaluation on this thread. The crate hands a function nothing of its caller's.
    static BUDGET: RefCell<Option<Budget>> = const { RefCell::new(None) };
}

/// The parser and the evaluator recurse at each bracket and operator.
pub fn check_size(rule: &str) -> Result<(), Bound> {
    let operators = rule.matches(|sign| "+-*/%?!.&|<>=([{".contains(sign)).count()
        + rule.split(|letter: char| !letter.is_alphabetic()).filter(|word| *word == "in").count();
    let fits = rule.len() <= limits::CEL_BYTES && operators <= limits::CEL_OPERATORS;
    if fits { Ok(()) } else { Err(Bound::CelSize) }
}

/// `None` if the rule does not parse.
pub fn compile(rule: &str) -> Result<Option<IdedExpr>, Bound> {
    let Some(mut tree) = parse(rule, false)? else { return Ok(None) };
    Ok(wrap(&mut tree, 0)?.then_some(tree))
}

/// The crate parses `a.?b`, but fails on it where `b` is missing.
pub fn parse(rule: &str, with_optionals: bool) -> Result<Option<IdedExpr>, Bound> {
    let most = limits::CEL_BRACKETS;
    let parser = || Parser::new().max_recursion_depth(most).enable_optional_syntax(with_optionals);
    match catch_unwind(|| parser().parse(rule)) {
        Ok(Ok(tree)) => Ok(Some(tree)),
        Ok(Err(errors)) if format!("{errors:?}").contains("Recursion limit") => Err(Bound::CelSize),
        // In a chain of conditions the parser panics at its limit.
        Err(_) if rule.matches('?').count() >= most.into() => Err(Bound::CelSize),
        _ => Ok(None),
    }
}

/// `None` if the rule gives an error. The caller asks the budget whether it was the cause.
pub fn evaluate(tree: &IdedExpr, scope: &Context, budget: &Budget) -> Option<Cel> {
    result_of(tree, scope, budget)?.ok()
}

/// `None` if the crate panics.
pub fn result_of(tree: &IdedExpr, scope: &Context, budget: &Budget) -> Option<ResolveResult> {
    BUDGET.set(Some(budget.clone()));
    catch_unwind(AssertUnwindSafe(|| scope.resolve(tree))).ok()
}

/// Makes a call with these values for its target, unless that is a `library`, and its arguments.
pub fn call(
    call: &CallExpr,
    library: Option<&str>,
    operands: &[Cel],
    budget: &Budget,
) -> Option<Cel> {
    let name = |name: String| IdedExpr { id: 0, expr: Expr::Ident(name) };
    let mut names = (0..operands.len()).map(|index| name(format!("@{index}")));
    let target = library
        .map(|own| name(own.into()))
        .or_else(|| call.target.as_ref().and_then(|_| names.next()));
    let call = CallExpr {
        func_name: call.func_name.clone(),
        target: target.map(Box::new),
        args: names.collect(),
    };
    budget.spend(steps_to_call(&call.func_name, operands)).ok()?;
    LIBRARY.with(|all| {
        let mut scope = all.new_inner_scope();
        for (index, operand) in operands.iter().enumerate() {
            scope.add_variable_from_value(format!("@{index}"), operand.clone());
        }
        let result = evaluate(&IdedExpr { id: 0, expr: Expr::Call(call) }, &scope, budget)?;
        budget.spend(weight(&result)).ok().map(|()| result)
    })
}

/// False if it holds something that the crate cannot evaluate.
fn wrap(tree: &mut IdedExpr, depth: usize) -> Result<bool, Bound> {
    if depth > limits::CEL_DEPTH {
        return Err(Bound::CelSize);
    }
    // A variable that is only looked into is not copied, and before a function it may be a library's name.
    let is_more_than_a_name = |operand: &&mut IdedExpr| !matches!(operand.expr, Expr::Ident(_));
    let parts: Vec<_> = match &mut tree.expr {
        Expr::Call(call) => {
            let mut args = call.args.iter_mut();
            let is_index = call.func_name == operators::INDEX;
            let target = if is_index { args.next() } else { call.target.as_deref_mut() };
            target.filter(is_more_than_a_name).into_iter().chain(args).collect()
        }
        Expr::Select(select) => {
            Vec::from_iter(Some(&mut *select.operand).filter(is_more_than_a_name))
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let pairs = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                EntryExpr::StructField(_) => None,
            });
            pairs.flatten().collect()
        }
        Expr::Comprehension(all) => {
            vec![&mut all.iter_range, &mut all.loop_cond, &mut all.loop_step]
        }
        Expr::Ident(_) | Expr::Literal(_) => Vec::new(),
        Expr::Struct(_) | Expr::Unspecified => return Ok(false),
    };
    for part in parts {
        if !wrap(part, depth + 1)? {
            return Ok(false);
        }
    }
    let args = vec![std::mem::take(tree)];
    tree.expr = Expr::Call(CallExpr { func_name: PAY.into(), target: None, args });
    Ok(true)
}

fn spend(steps: usize) -> Result<(), ExecutionError> {
    let is_paid =
        BUDGET.with_borrow(|own| own.as_ref().is_some_and(|own| own.spend(steps).is_ok()));
    if is_paid { Ok(()) } else { Err(ExecutionError::NoSuchOverload) }
}

fn pay(context: &FunctionContext) -> ResolveResult {
    spend(1)?;
    let (scope, part) = (context.ptx, context.args.first().ok_or(ExecutionError::NoSuchOverload)?);
    let result = match &part.expr {
        // The names of operators start with a sign.
        Expr::Call(call) if call.func_name.starts_with(char::is_alphabetic) => called(call, scope),
        _ => scope.resolve(part),
    }?;
    spend(weight(&result))?;
    Ok(result)
}

/// Evaluates the operands, pays for the call, and makes it with their values.
fn called(call: &CallExpr, outer: &Context) -> ResolveResult {
    let (mut scope, mut operands) = (outer.new_inner_scope(), Vec::new());
    let mut evaluated = |operand: &IdedExpr| -> Result<IdedExpr, ExecutionError> {
        if matches!(operand.expr, Expr::Ident(_)) {
            operands.extend(outer.resolve(operand).ok());
            return Ok(operand.clone());
        }
        let (name, value) = (format!("@{}", operands.len()), outer.resolve(operand)?);
        scope.add_variable_from_value(&name, value.clone());
        operands.push(value);
        Ok(IdedExpr { id: operand.id, expr: Expr::Ident(name) })
    };
    let target = call.target.as_deref().map(&mut evaluated).transpose()?.map(Box::new);
    let args = call.args.iter().map(evaluated).collect::<Result<_, _>>()?;
    spend(operands.iter().map(weight).sum())?;
    spend(steps_to_call(&call.func_name, &operands))?;
    let func_name = call.func_name.clone();
    scope.resolve(&IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name, target, args }) })
}

/// For the functions that do more than read their operands once.
fn steps_to_call(name: &str, operands: &[Cel]) -> usize {
    let text = |index: usize| match operands.get(index) {
        Some(Cel::String(text)) => text.as_str(),
        _ => "",
    };
    let size = |index: usize| operands.get(index).map_or(1, weight);
    match (name, operands.first()) {
        ("matches" | "find" | "findAll", _) => match patterns::regex(text(1)) {
            Ok(own) if name == "findAll" => own.steps_on_all_of(text(0)).saturating_add(own.size),
            Ok(own) => own.steps_on(text(0)).saturating_add(own.size),
            Err(Refused::Invalid(_)) => limits::REGEX_STEPS / 10,
            Err(Refused::Past(_)) => usize::MAX,
        },
        ("range", _) => match operands.last() {
            Some(Cel::Int(count)) => usize::try_from(*count).unwrap_or(0),
            _ => 0,
        },
        ("split", _) => text(0).matches(text(1)).count(),
        ("replace", _) => text(0).matches(text(1)).count().saturating_mul(size(2)),
        ("format", _) => {
            text(0).split("%.").skip(1).map(steps_for_precision).fold(0, usize::saturating_add)
        }
        ("distinct", _) => size(0).saturating_mul(size(0)) / 8,
        ("indexOf" | "lastIndexOf", Some(Cel::String(_))) => {
            text(0).len().saturating_mul(size(1)) / 8
        }
        ("join" | "equivalent" | "intersects", _) | ("contains", Some(Cel::List(_))) => {
            size(0).saturating_mul(size(1))
        }
        _ => 0,
    }
}

/// Rust panics at a precision that does not fit 16 bits.
fn steps_for_precision(after_point: &str) -> usize {
    let digits = after_point.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    format!("0{digits}").parse::<u16>().map_or(usize::MAX, |places| steps_for(places.into()))
}

fn weight(value: &Cel) -> usize {
    match value {
        Cel::String(text) => steps_for(text.len()),
        Cel::Bytes(bytes) => steps_for(bytes.len()),
        Cel::List(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Cel::Map(map) => {
            let entry = |(key, value): (&Key, &Cel)| weight(&key.into()) + weight(value);
            1 + map.map.iter().map(entry).sum::<usize>()
        }
        // An optional or a URL may hold a value of any size.
        Cel::Opaque(inner) => match inner.downcast_ref::<OptionalValue>() {
            Some(optional) => 1 + optional.value().map_or(0, weight),
            None => steps_for(format!("{value:?}").len()),
        },
        _ => 1,
    }
}
