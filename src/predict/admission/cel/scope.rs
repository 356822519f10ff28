//! Evaluates expressions among named values, within a budget.

use std::sync::Arc;

use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, operators as sign};
use kube_cel::cel::objects::{Key, Map};
use kube_cel::cel::{IdedExpr, Value as Cel};

use super::Expression;
use super::values::{self, Evaluated, Stop, as_optional, known, optional, select, settle};
use crate::budget::{Budget, steps_for, weight};
use crate::limits;
use crate::manifest::Value;
use crate::predict::server::{cel_cost, from_go};

pub struct Scope<'a> {
    budget: &'a Budget,
    /// The later hides the earlier.
    names: Vec<(String, Evaluated)>,
    variables: Vec<(String, Evaluated)>,
    depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(budget: &'a Budget, given: &[(&str, &Value)]) -> Self {
        let mut scope = Self { budget, names: Vec::new(), variables: Vec::new(), depth: 0 };
        given.iter().for_each(|(name, value)| scope.give(name, value));
        scope
    }

    pub fn give(&mut self, name: &str, value: &Value) {
        let value = self.spend(weight(value)).and_then(|()| known(&values::of(value)));
        self.names.push((name.into(), value));
    }

    /// `variables.NAME`. An error in it counts only where it is used.
    pub fn define(&mut self, name: &str, expression: &Expression) {
        let value = self.run(expression);
        self.variables.push((name.into(), value));
    }

    pub fn holds(&mut self, expression: &Expression) -> Result<bool, Stop> {
        if let Cel::Bool(holds) = self.run(expression)? { Ok(holds) } else { Err(Stop::Unknown) }
    }

    pub fn text(&mut self, expression: &Expression) -> Option<String> {
        if let Cel::String(text) = self.run(expression).ok()? {
            Some(text.to_string())
        } else {
            None
        }
    }

    fn run(&mut self, expression: &Expression) -> Evaluated {
        self.value(expression.tree(self.budget).ok_or(Stop::Unknown)?)
    }

    fn spend(&self, steps: usize) -> Result<(), Stop> {
        self.budget.spend(steps).map_err(|_| Stop::Unknown)
    }

    fn value(&mut self, tree: &IdedExpr) -> Evaluated {
        self.spend(if self.depth < limits::CEL_DEPTH { 1 } else { usize::MAX })?;
        self.depth += 1;
        let value = self.part(tree);
        self.depth -= 1;
        if let Ok(Cel::String(text)) = &value {
            self.spend(steps_for(text.len()))?;
        }
        value
    }

    fn part(&mut self, tree: &IdedExpr) -> Evaluated {
        match &tree.expr {
            Expr::Literal(_) => {
                cel_cost::LIBRARY.with(|all| all.resolve(tree)).map_err(|_| Stop::Unknown)
            }
            Expr::Ident(name) => named(&self.names, name).unwrap_or(Err(Stop::Unknown)),
            Expr::Select(field) if name_of(&field.operand) == Some("variables") => {
                self.spend(self.variables.len() / 16)?;
                let value = named(&self.variables, &field.field).ok_or(Stop::Unknown)?;
                if field.test {
                    value.map(|_| Cel::Bool(true)).or(Err(Stop::Unknown))
                } else {
                    value
                }
            }
            Expr::Select(field) => {
                let found = self.member(&field.operand, field.field.as_str().into(), field.test)?;
                Ok(if field.test {
                    Cel::Bool(matches!(as_optional(&found), Some(Some(_))))
                } else {
                    found
                })
            }
            Expr::List(list) if list.optional_indices.is_empty() => {
                let items = list.elements.iter().map(|item| self.kept(item));
                Ok(Cel::List(Arc::new(items.collect::<Result<_, _>>()?)))
            }
            Expr::Map(map) => {
                let entries = map.entries.iter().map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) if !entry.optional => {
                        let key: Key =
                            self.kept(&entry.key)?.try_into().map_err(|_| Stop::Unknown)?;
                        Ok((key, self.kept(&entry.value)?))
                    }
                    _ => Err(Stop::Unknown),
                });
                Ok(Cel::Map(Map { map: Arc::new(entries.collect::<Result<_, _>>()?) }))
            }
            Expr::Comprehension(all) => self.fold(all),
            Expr::Call(call) => match &call.target {
                Some(target) => self.method(call, target),
                None => self.operator(call),
            },
            _ => Err(Stop::Unknown),
        }
    }

    fn member(&mut self, holder: &IdedExpr, key: Cel, is_optional: bool) -> Evaluated {
        let holder = self.value(holder)?;
        // A miss looks through the keys for an unknown one.
        if let Cel::Map(map) = &holder {
            self.spend(map.map.len() / 16)?;
        }
        select(&holder, &key, is_optional)
    }

    /// For what goes into a new value, which could otherwise grow without bounds by holding another twice.
    fn kept(&mut self, tree: &IdedExpr) -> Evaluated {
        let value = self.value(tree)?;
        values::read(&value, self.budget, 0).map(|_| value)
    }

    fn with(&mut self, names: &[(&str, Evaluated)], tree: &IdedExpr) -> Evaluated {
        self.names.extend(names.iter().map(|(name, value)| (name.to_string(), value.clone())));
        let value = self.value(tree);
        self.names.truncate(self.names.len() - names.len());
        value
    }

    fn members(&mut self, value: &Cel) -> Result<Vec<(Cel, Cel)>, Stop> {
        let members = values::members(value)?;
        self.spend(members.len()).map(|()| members)
    }

    fn fold(&mut self, all: &ComprehensionExpr) -> Evaluated {
        let range = self.value(&all.iter_range)?;
        let mut result = self.value(&all.accu_init);
        for (key, member) in self.members(&range)? {
            let item = known(if matches!(range, Cel::Map(_)) { &key } else { &member });
            let names = [(all.accu_var.as_str(), result.clone()), (&all.iter_var, item)];
            if matches!(self.with(&names, &all.loop_cond), Ok(Cel::Bool(false))) {
                break;
            }
            result = self.with(&names, &all.loop_step);
        }
        self.with(&[(&all.accu_var, result)], &all.result)
    }

    fn operator(&mut self, call: &CallExpr) -> Evaluated {
        match (call.func_name.as_str(), call.args.as_slice()) {
            (name @ (sign::LOGICAL_AND | sign::LOGICAL_OR), sides) => {
                settle(name == sign::LOGICAL_OR, sides.iter().map(|side| self.value(side)))
            }
            (sign::CONDITIONAL, [test, then, otherwise]) => match self.value(test)? {
                Cel::Bool(holds) => self.value(if holds { then } else { otherwise }),
                _ => Err(Stop::Unknown),
            },
            (sign::NOT_STRICTLY_FALSE, [test]) => {
                Ok(Cel::Bool(!matches!(self.value(test), Ok(Cel::Bool(false)))))
            }
            (name @ (sign::INDEX | sign::OPT_INDEX | sign::OPT_SELECT), [holder, key]) => {
                let key = self.value(key)?;
                self.member(holder, key, name != sign::INDEX)
            }
            (name, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|own| self.value(own)).collect::<Result<_, _>>()?;
                self.apply(name, &operands).unwrap_or_else(|| self.library(call, None, &operands))
            }
        }
    }

    /// What needs less than all of its operands to be known, or what the crate gets wrong.
    fn apply(&self, name: &str, operands: &[Cel]) -> Option<Evaluated> {
        let equal = |left, right| values::equal(left, right, self.budget);
        let answer = match (name, operands) {
            ("dyn", [value]) => return Some(Ok(value.clone())),
            ("size", [value]) => return Some(values::size(value)),
            (sign::ADD, [Cel::List(left), Cel::List(right)]) => {
                let paid = self.spend((left.len() + right.len()) / 4);
                return Some(paid.map(|()| Cel::List(Arc::new([&left[..], &right[..]].concat()))));
            }
            (sign::IN, [wanted, Cel::List(items)]) => {
                return Some(settle(
                    true,
                    items.iter().map(|own| equal(wanted, own).map(Cel::Bool)),
                ));
            }
            (sign::IN, [key, map @ Cel::Map(own)]) => self
                .spend(own.map.len() / 16)
                .and_then(|()| Ok(values::member(map, key)?.is_some())),
            (sign::LOGICAL_NOT, [Cel::Bool(holds)]) => Ok(!holds),
            (sign::EQUALS, [left, right]) => equal(left, right),
            (sign::NOT_EQUALS, [left, right]) => equal(left, right).map(|same| !same),
            (sign::LESS, [left, right]) => values::compare(left, right).map(|own| own.is_lt()),
            (sign::LESS_EQUALS, [left, right]) => {
                values::compare(left, right).map(|own| own.is_le())
            }
            (sign::GREATER, [left, right]) => values::compare(left, right).map(|own| own.is_gt()),
            (sign::GREATER_EQUALS, [left, right]) => {
                values::compare(left, right).map(|own| own.is_ge())
            }
            _ => return None,
        };
        Some(answer.map(Cel::Bool))
    }

    fn method(&mut self, call: &CallExpr, target: &IdedExpr) -> Evaluated {
        let (name, args) = (call.func_name.as_str(), call.args.as_slice());
        let variable = |index: usize| args.get(index).and_then(name_of).ok_or(Stop::Unknown);
        if let Some(library) = name_of(target).filter(|own| named(&self.names, own).is_none()) {
            return match (library, name, args) {
                ("cel", "bind", [_, value, body]) => {
                    let value = self.value(value);
                    self.with(&[(variable(0)?, value)], body)
                }
                ("optional", "of", [value]) => Ok(optional(Some(self.kept(value)?))),
                ("optional", "none", []) => Ok(optional(None)),
                _ => {
                    let operands: Vec<_> =
                        args.iter().map(|own| self.value(own)).collect::<Result<_, _>>()?;
                    self.library(call, Some(library), &operands)
                }
            };
        }
        let this = self.value(target)?;
        match (name, as_optional(&this), args) {
            ("hasValue", Some(inner), []) => Ok(Cel::Bool(inner.is_some())),
            ("value", Some(None), []) => Err(Stop::Error("`value()` of an empty optional".into())),
            ("value" | "orValue", Some(Some(inner)), _) => Ok(inner.clone()),
            ("orValue" | "or", Some(None), [other]) => self.value(other),
            ("or", Some(Some(_)), _) | ("optMap" | "optFlatMap", Some(None), _) => Ok(this),
            ("optMap" | "optFlatMap", Some(Some(inner)), [_, body]) => {
                let value = self.with(&[(variable(0)?, Ok(inner.clone()))], body)?;
                values::read(&value, self.budget, 0)?;
                Ok(if name == "optMap" { optional(Some(value)) } else { value })
            }
            ("all" | "exists", None, [_, _, test]) => {
                let (first, second, members) = (variable(0)?, variable(1)?, self.members(&this)?);
                let answers = members.into_iter().map(|(key, member)| {
                    self.with(&[(first, Ok(key)), (second, known(&member))], test)
                });
                settle(name == "exists", answers)
            }
            ("size", None, []) => values::size(&this),
            _ => {
                let operands = [Ok(this)].into_iter().chain(args.iter().map(|own| self.value(own)));
                let operands: Vec<_> = operands.collect::<Result<_, _>>()?;
                self.library(call, None, &operands)
            }
        }
    }

    /// The crate's errors do not tell a fault of the policy from a function that it lacks.
    fn library(&self, call: &CallExpr, library: Option<&str>, operands: &[Cel]) -> Evaluated {
        for operand in operands {
            values::read(operand, self.budget, 0)?.then_some(()).ok_or(Stop::Unknown)?;
        }
        let mut operands = operands.to_vec();
        if let ("matches" | "find" | "findAll", Some(Cel::String(pattern))) =
            (call.func_name.as_str(), operands.get_mut(1))
        {
            *pattern = from_go(pattern).ok_or(Stop::Unknown)?.into();
        }
        cel_cost::call(call, library, &operands, self.budget).ok_or(Stop::Unknown)
    }
}

fn named(names: &[(String, Evaluated)], wanted: &str) -> Option<Evaluated> {
    names.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.clone())
}

fn name_of(tree: &IdedExpr) -> Option<&str> {
    if let Expr::Ident(name) = &tree.expr { Some(name) } else { None }
}
