//! Builds and takes apart conditions.

use common::source::Span;
use sql::DataType;
use sql::ast::{self, BinaryOperator};

use crate::functions::{Expr, Kind, call};
use crate::values::{Result, invalid, types};

/// The operands of a chain such as `a AND b AND c`, which may be far longer than the stack is deep.
pub(super) fn operands<'a>(chain: &'a ast::Expr, operator: &BinaryOperator) -> Vec<&'a ast::Expr> {
    let mut found = Vec::new();
    let mut waiting = vec![chain];

    while let Some(expr) = waiting.pop() {
        match expr {
            ast::Expr::BinaryOp { left, op, right } if op == operator => {
                waiting.push(right);
                waiting.push(left);
            }
            ast::Expr::Nested(inner) => waiting.push(inner),
            _ => found.push(expr),
        }
    }
    found
}

pub(super) fn as_boolean(expr: Expr) -> Result<Expr> {
    if matches!(expr.data_type, DataType::Boolean | DataType::Null) {
        return expr.cast(&DataType::Boolean);
    }
    let message = format!("a condition must be BOOLEAN, not {}", expr.data_type);
    Err(invalid(message, &expr.span))
}

pub(super) fn not(condition: Expr) -> Result<Expr> {
    let span = condition.span.clone();
    call("not", vec![condition], &span)
}

pub(super) fn not_if(is_negated: bool, condition: Expr) -> Result<Expr> {
    if is_negated {
        return not(condition);
    }
    Ok(condition)
}

/// `kind` is `And` or `Or`, and there is at least one operand.
pub(super) fn connective(kind: Kind, operands: Vec<Expr>) -> Expr {
    let span = operands[0].span.to(&operands[operands.len() - 1].span);
    Expr::new(kind, operands, DataType::Boolean, &span)
}

/// `branches` are pairs of a condition and a value, then the value for no match.
pub(super) fn case(mut branches: Vec<Expr>, span: &Span) -> Result<Expr> {
    let mut values = Vec::new();
    for branch in branches.chunks_mut(2) {
        if let [condition, _] = branch {
            *condition = as_boolean(condition.clone())?;
        }
        values.extend(branch.last_mut());
    }

    let data_type = Expr::unify(values.into_iter(), types::planned, span)?;
    Ok(Expr::new(Kind::Case, branches, data_type, span))
}
