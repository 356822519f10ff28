//! Forms of a template's expressions that mean something by themselves.

use gotmpl::parse::{Expr, PipeNode, SmolStr};

pub fn fields_of(expression: &Expr) -> &[SmolStr] {
    match expression {
        Expr::Field(_, fields) | Expr::Variable(_, _, fields) | Expr::Chain(_, _, fields) => fields,
        _ => &[],
    }
}

/// A value that is printed as it is must be a text. Where it is also taken apart, the chart takes either form.
pub fn is_bare_value(pipe: &PipeNode) -> bool {
    let [command] = &pipe.commands[..] else { return false };
    match &command.args[..] {
        [Expr::Field(_, fields) | Expr::Variable(_, _, fields)] => {
            matches!(&fields[..], [first, _, ..] if first == "Values")
        }
        _ => false,
    }
}

/// The format and its arguments.
pub fn as_printf(expression: &Expr) -> Option<(&str, &[Expr])> {
    match as_call(expression)? {
        ("printf", [Expr::String(_, format), rest @ ..]) => Some((format, rest)),
        _ => None,
    }
}

/// Whether it is a map that shares nothing with another.
pub fn is_fresh(expression: &Expr) -> bool {
    matches!(as_call(expression), Some(("deepCopy" | "mustDeepCopy", _)))
}

/// One function in brackets, and its arguments.
fn as_call(expression: &Expr) -> Option<(&str, &[Expr])> {
    let Expr::Pipe(_, pipe) = expression else { return None };
    match (&pipe.decl[..], &pipe.commands[..]) {
        ([], [command]) => match command.args.split_first()? {
            (Expr::Identifier(_, name), rest) => Some((name, rest)),
            _ => None,
        },
        _ => None,
    }
}
