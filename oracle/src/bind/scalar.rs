//! Expressions.

use std::cell::RefCell;

use common::source::Span;
use sql::DataType;
use sqlparser::ast::{self, BinaryOperator, CeilFloorKind, InTarget, UnaryOperator};

use super::group::GroupBy;
use super::scope::{Scope, field};
use super::{Binder, known_columns, literal};
use crate::functions::{self, AggregateCall, Expr, Kind, call};
use crate::logical::SortKey;
use crate::values::{Result, invalid, unsupported};

/// What an expression may refer to.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub scope: &'a Scope,
    /// None where aggregates and rankings may not stand.
    pub pendings: Option<&'a RefCell<Pendings>>,
    pub grouping: Option<&'a GroupBy>,
}

/// The aggregates and the ranking that a `SELECT` has used so far.
#[derive(Default)]
pub(super) struct Pendings {
    pub calls: Vec<AggregateCall>,
    pub ranking: Option<PendingRank>,
}

#[derive(derive_more::PartialEq)]
pub(super) struct PendingRank {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    #[partial_eq(skip)]
    pub span: Span,
}

/// The operands of a chain such as `a AND b AND c`, which may be far longer than the stack is deep.
pub(super) fn operands<'a>(expr: &'a ast::Expr, operator: &BinaryOperator) -> Vec<&'a ast::Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match expr {
            ast::Expr::BinaryOp { left, op, right } if op == operator => {
                pending.extend([&**right, &**left])
            }
            ast::Expr::Nested(inner) => pending.push(inner),
            _ => found.push(expr),
        }
    }
    found
}

impl Binder<'_> {
    pub(super) fn scalar(&self, expr: &ast::Expr, scope: &Scope) -> Result<Expr> {
        self.expr(
            expr,
            Context {
                scope,
                pendings: None,
                grouping: None,
            },
        )
    }

    pub(super) fn constant(&self, expr: &ast::Expr) -> Result<Expr> {
        self.scalar(expr, &Scope::default())
    }

    pub(super) fn condition(&self, expr: &ast::Expr, scope: &Scope) -> Result<Expr> {
        self.boolean(
            expr,
            Context {
                scope,
                pendings: None,
                grouping: None,
            },
        )
    }

    pub(super) fn boolean(&self, expr: &ast::Expr, context: Context) -> Result<Expr> {
        as_boolean(self.expr(expr, context)?)
    }

    pub(super) fn expr(&self, expr: &ast::Expr, context: Context) -> Result<Expr> {
        const MAX_SIZE: usize = 1_000_000;
        let bound = self.nested(|| self.operator(expr, context))?;
        // BETWEEN, IN and CASE copy their operand, which would double at each level of nesting.
        let copies = matches!(bound.kind, Kind::And | Kind::Or | Kind::Case);
        if copies && bound.size() > MAX_SIZE {
            return Err(unsupported(
                format!("an expression of over {MAX_SIZE} parts"),
                &bound.span,
            ));
        }
        Ok(bound)
    }

    fn operator(&self, node: &ast::Expr, context: Context) -> Result<Expr> {
        let bind = |expr: &ast::Expr| self.expr(expr, context);
        let span = || self.syntax.of(node);
        let test = |name: &str, operands: &[&ast::Expr], is_negated: bool| {
            let operands = operands
                .iter()
                .map(|operand| bind(operand))
                .collect::<Result<_>>()?;
            negated(call(name, operands, &span())?, is_negated)
        };
        match node {
            ast::Expr::BinaryOp {
                op: op @ (BinaryOperator::And | BinaryOperator::Or),
                ..
            } => {
                let all = operands(node, op)
                    .into_iter()
                    .map(|operand| self.boolean(operand, context));
                let kind = if *op == BinaryOperator::And {
                    Kind::And
                } else {
                    Kind::Or
                };
                Ok(connective(kind, all.collect::<Result<_>>()?))
            }
            ast::Expr::BinaryOp { left, op, right } => {
                let (left, right) = (bind(left)?, bind(right)?);
                let span = left.span.to(&right.span);
                call(&op.to_string(), vec![left, right], &span)
            }
            ast::Expr::UnaryOp { op, expr } => match (op, &**expr) {
                (
                    UnaryOperator::Minus,
                    ast::Expr::Value(ast::ValueWithSpan {
                        value: ast::Value::Number(digits, _),
                        ..
                    }),
                ) => literal::number(&format!("-{digits}"), &span()),
                (UnaryOperator::Minus, _) => test("negate", &[expr], false),
                (UnaryOperator::Not, _) => test("not", &[expr], false),
                (UnaryOperator::Plus, _) => bind(expr),
                _ => Err(unsupported("this operator", &span())),
            },
            ast::Expr::IsNull(operand) | ast::Expr::IsUnknown(operand) => {
                test("is-null", &[operand], false)
            }
            ast::Expr::IsNotNull(operand) | ast::Expr::IsNotUnknown(operand) => {
                test("is-null", &[operand], true)
            }
            ast::Expr::IsTrue(operand) => test("is-true", &[operand], false),
            ast::Expr::IsNotTrue(operand) => test("is-true", &[operand], true),
            ast::Expr::IsFalse(operand) | ast::Expr::IsNotFalse(operand) => {
                let is_false = call("is-true", vec![test("not", &[operand], false)?], &span())?;
                negated(is_false, matches!(node, ast::Expr::IsNotFalse(_)))
            }
            ast::Expr::IsDistinctFrom(a, b) => test("not-distinct", &[a, b], true),
            ast::Expr::IsNotDistinctFrom(a, b) => test("not-distinct", &[a, b], false),
            ast::Expr::Like {
                negated,
                any: false,
                expr,
                pattern,
                escape_char,
            }
            | ast::Expr::SimilarTo {
                negated,
                expr,
                pattern,
                escape_char,
            } => {
                let operands: Vec<&ast::Expr> = [expr, pattern]
                    .into_iter()
                    .chain(escape_char)
                    .map(|e| &**e)
                    .collect();
                test(
                    if matches!(node, ast::Expr::Like { .. }) {
                        "like"
                    } else {
                        "similar"
                    },
                    &operands,
                    *negated,
                )
            }
            ast::Expr::Between {
                expr,
                negated: is_negated,
                low,
                high,
            } => {
                let (operand, low, high) = (bind(expr)?, bind(low)?, bind(high)?);
                let span = operand.span.to(&high.span);
                let bounds = vec![
                    call(">=", vec![operand.clone(), low], &span)?,
                    call("<=", vec![operand, high], &span)?,
                ];
                negated(connective(Kind::And, bounds), *is_negated)
            }
            ast::Expr::In {
                expr,
                target: InTarget::List(list),
                negated: is_negated,
                ..
            } if !list.is_empty() => {
                let (operand, span) = (bind(expr)?, span());
                let tests = list
                    .iter()
                    .map(|item| call("=", vec![operand.clone(), bind(item)?], &span));
                negated(
                    connective(Kind::Or, tests.collect::<Result<_>>()?),
                    *is_negated,
                )
            }
            _ => self.primary(node, context),
        }
    }

    fn primary(&self, node: &ast::Expr, context: Context) -> Result<Expr> {
        let bind = |expr: &ast::Expr| self.expr(expr, context);
        let span = || self.syntax.of(node);
        let unit = |field: &ast::DateTimeField, span: &Span| {
            Expr::text(&field.to_string().to_uppercase(), span)
        };
        let special = |name: &str, first: &ast::Expr, operands: &[Option<&ast::Expr>]| {
            let operands = operands
                .iter()
                .flatten()
                .map(|operand| bind(operand))
                .collect::<Result<_>>()?;
            call(name, operands, &self.syntax.call_around(first))
        };
        match node {
            ast::Expr::Nested(inner) => bind(inner),
            ast::Expr::Identifier(name) => {
                let upper = name.value.to_uppercase();
                context
                    .scope
                    .resolve(&[&name.value], &span())
                    .or_else(|error| {
                        let is_function = name.quote_style.is_none()
                            && (upper == "PI" || functions::is_unrepeatable(&upper));
                        if is_function {
                            call(&upper, Vec::new(), &span())
                        } else {
                            Err(error)
                        }
                    })
            }
            ast::Expr::CompoundIdentifier(parts) => context.scope.resolve(
                &parts
                    .iter()
                    .map(|part| part.value.as_str())
                    .collect::<Vec<_>>(),
                &span(),
            ),
            ast::Expr::CompoundFieldAccess { root, access_chain } => {
                self.access(root, access_chain, context, &span())
            }
            ast::Expr::Value(value) => literal::value(&value.value, &span()),
            ast::Expr::TypedString(typed) => literal::typed(typed, &span()),
            ast::Expr::Interval(interval) => literal::interval(interval, &span()),
            ast::Expr::Cast {
                kind: kind @ (ast::CastKind::Cast | ast::CastKind::TryCast),
                expr,
                data_type,
                format: None,
            } => {
                let (operand, span) = (bind(expr)?, self.syntax.call_around(&**expr));
                let target = DataType::parse(&data_type.to_string())
                    .ok_or_else(|| unsupported("this type", &span))?;
                functions::cast(operand, &target, *kind == ast::CastKind::TryCast, &span)
            }
            ast::Expr::Case {
                operand,
                conditions,
                else_result,
                ..
            } => {
                let operand = operand.as_deref().map(bind).transpose()?;
                let mut branches = Vec::new();
                for branch in conditions {
                    let condition = bind(&branch.condition)?;
                    let at = condition.span.clone();
                    branches.push(match &operand {
                        Some(operand) => call("=", vec![operand.clone(), condition], &at)?,
                        None => condition,
                    });
                    branches.push(bind(&branch.result)?);
                }
                branches.push(
                    else_result
                        .as_deref()
                        .map_or_else(|| Ok(Expr::null(&span())), bind)?,
                );
                case(branches, &span())
            }
            ast::Expr::Extract { field, expr, .. } => {
                let span = self.syntax.call_around(&**expr);
                call("extract", vec![unit(field, &span), bind(expr)?], &span)
            }
            ast::Expr::Floor {
                expr,
                field: CeilFloorKind::DateTimeField(field),
            }
            | ast::Expr::Ceil {
                expr,
                field: CeilFloorKind::DateTimeField(field),
            } => {
                let names = if matches!(node, ast::Expr::Floor { .. }) {
                    ["FLOOR", "floor-to"]
                } else {
                    ["CEIL", "ceil-to"]
                };
                let span = self.syntax.call_around(&**expr);
                match field {
                    ast::DateTimeField::NoDateTime => call(names[0], vec![bind(expr)?], &span),
                    _ => call(names[1], vec![bind(expr)?, unit(field, &span)], &span),
                }
            }
            ast::Expr::Position { expr, r#in } => {
                special("LOCATE", expr, &[Some(expr), Some(r#in)])
            }
            ast::Expr::Substring {
                expr,
                substring_from: Some(start),
                substring_for,
                ..
            } => special(
                "SUBSTRING",
                expr,
                &[Some(expr), Some(start), substring_for.as_deref()],
            ),
            ast::Expr::Overlay {
                expr,
                overlay_what,
                overlay_from,
                overlay_for,
            } => special(
                "overlay",
                expr,
                &[
                    Some(expr),
                    Some(overlay_what),
                    Some(overlay_from),
                    overlay_for.as_deref(),
                ],
            ),
            ast::Expr::Trim {
                trim_where,
                trim_what,
                expr,
                trim_characters: None,
            } => {
                let name = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "LTRIM",
                    Some(ast::TrimWhereField::Trailing) => "RTRIM",
                    _ => "BTRIM",
                };
                special(name, expr, &[Some(expr), trim_what.as_deref()])
            }
            ast::Expr::Function(function) => self.function(function, context, &span()),
            ast::Expr::Subquery(query) => {
                let plan = self.query(query).map_err(|error| {
                    match error.message.starts_with("there is no column") {
                        true => unsupported(format!("this subquery: {}", error.message), &span()),
                        false => error,
                    }
                })?;
                match &known_columns(&plan.plan, &span())?[..] {
                    [only] => Ok(Expr::new(
                        Kind::Subquery(self.subquery_number(plan.plan, span())),
                        Vec::new(),
                        only.data_type.clone(),
                        &span(),
                    )),
                    _ => Err(invalid("this subquery must give one column", &span())),
                }
            }
            _ => Err(unsupported("this expression", &span())),
        }
    }

    /// `a.b[1].c`.
    fn access(
        &self,
        root: &ast::Expr,
        chain: &[ast::AccessExpr],
        context: Context,
        span: &Span,
    ) -> Result<Expr> {
        let name = |step: &ast::AccessExpr| match step {
            ast::AccessExpr::Dot(ast::Expr::Identifier(name)) => Some(name.clone()),
            _ => None,
        };
        let (mut expr, chain) = match root {
            ast::Expr::Identifier(first) => {
                let parts: Vec<_> = std::iter::once(first.clone())
                    .chain(chain.iter().map_while(name))
                    .collect();
                let rest = &chain[parts.len() - 1..];
                (
                    self.expr(&ast::Expr::CompoundIdentifier(parts), context)?,
                    rest,
                )
            }
            _ => (self.expr(root, context)?, chain),
        };
        for step in chain {
            expr = match (step, name(step)) {
                (_, Some(name)) => field(expr, &name.value, span)?,
                (ast::AccessExpr::Subscript(ast::Subscript::Index { index }), _) => {
                    call("element", vec![expr, self.expr(index, context)?], span)?
                }
                _ => return Err(unsupported("this expression", span)),
            };
        }
        Ok(expr)
    }
}

fn as_boolean(expr: Expr) -> Result<Expr> {
    match expr.data_type {
        DataType::Boolean | DataType::Null => expr.cast(&DataType::Boolean),
        _ => Err(invalid(
            format!("a condition must be BOOLEAN, not {}", expr.data_type),
            &expr.span,
        )),
    }
}

fn negated(expr: Expr, is_negated: bool) -> Result<Expr> {
    let span = expr.span.clone();
    if is_negated {
        call("not", vec![expr], &span)
    } else {
        Ok(expr)
    }
}

fn connective(kind: Kind, operands: Vec<Expr>) -> Expr {
    let span = operands[0].span.to(&operands[operands.len() - 1].span);
    Expr::new(kind, operands, DataType::Boolean, &span)
}

/// `branches` are pairs of a condition and a value, then the value for no match.
pub(super) fn case(branches: Vec<Expr>, span: &Span) -> Result<Expr> {
    let last = branches.len() - 1;
    let is_value = |index: usize| index % 2 == 1 || index == last;
    let checked = branches.into_iter().enumerate().map(|(i, expr)| {
        if is_value(i) {
            Ok(expr)
        } else {
            as_boolean(expr)
        }
    });
    let mut branches: Vec<Expr> = checked.collect::<Result<_>>()?;
    let values = branches
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| is_value(*index));
    let data_type = Expr::unify(
        values.map(|(_, value)| value),
        crate::values::types::planned,
        span,
    )?;
    Ok(Expr::new(Kind::Case, branches, data_type, span))
}
