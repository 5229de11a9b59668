//! `WHERE`, whose `EXISTS` and `IN` become semi and anti joins.

use std::sync::Arc;

use sqlparser::ast::{self, BinaryOperator, InTarget, SetExpr, UnaryOperator};

use super::scalar::operands;
use super::scope::Scope;
use super::{Binder, known_columns};
use crate::functions;
use crate::functions::{Expr, Kind};
use crate::logical::{JoinKind, LogicalPlan};
use crate::values::{Result, invalid};

/// `[NOT] EXISTS (query)`, or `operand [NOT] IN (query)`.
struct Membership<'a> {
    operand: Option<&'a ast::Expr>,
    query: &'a ast::Query,
    is_negated: bool,
}

fn membership(expr: &ast::Expr) -> Option<Membership<'_>> {
    match expr {
        ast::Expr::Nested(inner) => membership(inner),
        ast::Expr::UnaryOp {
            op: UnaryOperator::Not,
            expr,
        } => membership(expr).map(|inner| Membership {
            is_negated: !inner.is_negated,
            ..inner
        }),
        ast::Expr::Exists { subquery, negated } => Some(Membership {
            operand: None,
            query: subquery,
            is_negated: *negated,
        }),
        ast::Expr::In {
            expr,
            target: InTarget::Subquery(query),
            negated,
            ..
        } => Some(Membership {
            operand: Some(expr),
            query,
            is_negated: *negated,
        }),
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn where_clause(
        &self,
        mut plan: Arc<LogicalPlan>,
        scope: &Scope,
        condition: &ast::Expr,
    ) -> Result<Arc<LogicalPlan>> {
        let (mut plain, mut memberships) = (Vec::new(), Vec::new());
        for conjunct in operands(condition, &BinaryOperator::And) {
            match membership(conjunct) {
                Some(found) => memberships.push(found),
                None => plain.push(self.condition(conjunct, scope)?),
            }
        }
        if let Some(condition) = Expr::all(plain) {
            plan = plan.filter(condition);
        }
        memberships.iter().try_fold(plan, |plan, found| {
            self.nested(|| self.semi_join(&plan, scope, found))
        })
    }

    fn semi_join(
        &self,
        outer: &Arc<LogicalPlan>,
        scope: &Scope,
        found: &Membership,
    ) -> Result<Arc<LogicalPlan>> {
        let span = self.syntax.of(found.query);
        let base = outer.width();
        // A query that binds on its own is not correlated.
        let (inner, columns, mut conditions) = match self.query(found.query) {
            Ok(bound) if found.operand.is_none() => (bound.plan, Vec::new(), Vec::new()),
            Ok(bound) => {
                let columns = known_columns(&bound.plan, &span)?;
                (
                    bound.plan,
                    columns
                        .iter()
                        .map(|column| column.renumber(|i| i + base))
                        .collect(),
                    Vec::new(),
                )
            }
            Err(error) => {
                let Some(select) = simple_select(found.query) else {
                    return Err(crate::values::unsupported(
                        format!("this subquery: {}", error.message),
                        &span,
                    ));
                };
                let (inner, own) = self.from(&select.from)?;
                let both = scope.as_outer().and(own, base);
                let mut columns = Vec::new();
                for item in &select.projection {
                    if let ast::SelectItem::UnnamedExpr(expr)
                    | ast::SelectItem::ExprWithAlias { expr, .. } = item
                    {
                        columns.push(self.scalar(expr, &both)?);
                    }
                }
                let condition = select
                    .selection
                    .as_ref()
                    .map(|condition| self.condition(condition, &both));
                (
                    inner,
                    columns,
                    condition.transpose()?.map_or(Vec::new(), Expr::conjuncts),
                )
            }
        };
        if let Some(operand) = found.operand {
            let parts = if let ast::Expr::Tuple(parts) = operand {
                parts
            } else {
                std::slice::from_ref(operand)
            };
            if parts.len() != columns.len() {
                return Err(invalid(
                    "the two sides of IN differ in their number of columns",
                    &span,
                ));
            }
            for (part, column) in parts.iter().zip(columns) {
                let equal = functions::call("=", vec![self.scalar(part, scope)?, column], &span)?;
                // NOT IN holds only if every comparison is false, and none is unknown.
                conditions.push(match found.is_negated {
                    true => {
                        let unknown = functions::call("is-null", vec![equal.clone()], &span)?;
                        Expr::new(
                            Kind::Or,
                            vec![equal, unknown],
                            sql::DataType::Boolean,
                            &span,
                        )
                    }
                    false => equal,
                });
            }
        }
        let kind = if found.is_negated {
            JoinKind::Anti
        } else {
            JoinKind::Semi
        };
        self.checked(outer.join(&inner, kind, Expr::all(conditions), &span))
    }
}

/// A `SELECT … FROM … WHERE …` and no more.
fn simple_select(query: &ast::Query) -> Option<&ast::Select> {
    let SetExpr::Select(select) = &*query.body else {
        return None;
    };
    let is_ungrouped =
        matches!(&select.group_by, ast::GroupByExpr::Expressions(keys, _) if keys.is_empty());
    let is_whole = query.with.is_none() && query.limit_clause.is_none() && query.fetch.is_none();
    (is_ungrouped && is_whole && select.having.is_none() && select.qualify.is_none())
        .then_some(select)
}
