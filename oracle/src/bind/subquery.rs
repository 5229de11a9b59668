//! Subqueries in expressions. In a `WHERE`, `EXISTS` and `IN` become semi and anti joins.

use std::sync::Arc;

use common::source::Span;
use sql::ast::{self, BinaryOperator, InTarget, SelectItem, SetExpr, UnaryOperator};

use super::binder::{Binder, ScalarSubquery};
use super::columns::known_columns;
use super::conditions::{connective, operands};
use super::scope::Scope;
use crate::functions::{Expr, Kind, call};
use crate::logical::{JoinKind, LogicalPlan};
use crate::values::{Result, invalid, unsupported};

/// `[NOT] EXISTS (query)`, or `operand [NOT] IN (query)`.
struct Membership<'a> {
    operand: Option<&'a ast::Expr>,
    query: &'a ast::Query,
    is_negated: bool,
}

/// The subquery of a [`Membership`]. Its expressions are over the outer columns and then its own.
struct InnerQuery {
    plan: Arc<LogicalPlan>,
    columns: Vec<Expr>,
    conditions: Vec<Expr>,
}

impl<'a> Membership<'a> {
    fn of(expr: &'a ast::Expr) -> Option<Self> {
        match expr {
            ast::Expr::Nested(inner) => Self::of(inner),
            ast::Expr::UnaryOp {
                op: UnaryOperator::Not,
                expr,
            } => {
                let mut inner = Self::of(expr)?;
                inner.is_negated = !inner.is_negated;
                Some(inner)
            }
            ast::Expr::Exists { subquery, negated } => Some(Self {
                operand: None,
                query: subquery,
                is_negated: *negated,
            }),
            ast::Expr::In {
                expr,
                target: InTarget::Subquery(query),
                negated,
                ..
            } => Some(Self {
                operand: Some(expr),
                query,
                is_negated: *negated,
            }),
            _ => None,
        }
    }
}

impl Binder<'_> {
    pub(super) fn scalar_subquery(&self, query: &ast::Query, span: &Span) -> Result<Expr> {
        let mut inside = self.clone();
        inside.scalar_subquery = Some(span.clone());
        let plan = inside.query(query)?;

        let [only] = &known_columns(&plan, span)?[..] else {
            return Err(invalid("this subquery must give one column", span));
        };
        let kind = Kind::Subquery(self.subquery_number(plan, span));
        Ok(Expr::new(kind, Vec::new(), only.data_type.clone(), span))
    }

    /// The same query twice has one number.
    fn subquery_number(&self, plan: Arc<LogicalPlan>, span: &Span) -> usize {
        let mut subqueries = self.shared.subqueries.borrow_mut();
        if let Some(number) = subqueries.iter().position(|known| known.plan == plan) {
            return number;
        }

        let span = span.clone();
        subqueries.push(ScalarSubquery { plan, span });
        subqueries.len() - 1
    }

    pub(super) fn where_clause(
        &self,
        mut plan: Arc<LogicalPlan>,
        scope: &Scope,
        condition: &ast::Expr,
    ) -> Result<Arc<LogicalPlan>> {
        let mut plain = Vec::new();
        let mut memberships = Vec::new();
        for conjunct in operands(condition, &BinaryOperator::And) {
            match Membership::of(conjunct) {
                Some(membership) => memberships.push(membership),
                None => plain.push(self.condition(conjunct, scope)?),
            }
        }

        if let Some(condition) = Expr::all(plain) {
            plan = plan.filter(condition);
        }
        for membership in &memberships {
            plan = self.nested(|| self.semi_join(&plan, scope, membership))?;
        }
        Ok(plan)
    }

    fn semi_join(
        &self,
        outer: &Arc<LogicalPlan>,
        scope: &Scope,
        membership: &Membership,
    ) -> Result<Arc<LogicalPlan>> {
        let span = self.span(membership.query);
        let mut inner = self.inner_query(membership, scope, outer.width(), &span)?;

        let compared = match membership.operand {
            None => &[],
            Some(ast::Expr::Tuple(parts)) => &parts[..],
            Some(operand) => std::slice::from_ref(operand),
        };
        if membership.operand.is_some() && compared.len() != inner.columns.len() {
            let message = "the two sides of IN differ in their number of columns";
            return Err(invalid(message, &span));
        }

        for (part, column) in compared.iter().zip(inner.columns) {
            let mut matches = call("=", vec![self.scalar(part, scope)?, column], &span)?;

            // NOT IN holds only if every comparison is false, and none is unknown.
            if membership.is_negated {
                let is_unknown = call("is-null", vec![matches.clone()], &span)?;
                matches = connective(Kind::Or, vec![matches, is_unknown]);
            }
            inner.conditions.push(matches);
        }

        let kind = if membership.is_negated {
            JoinKind::Anti
        } else {
            JoinKind::Semi
        };
        self.checked(outer.join(&inner.plan, kind, Expr::all(inner.conditions), &span))
    }

    /// The outer query has `base` columns.
    fn inner_query(
        &self,
        membership: &Membership,
        outer: &Scope,
        base: usize,
        span: &Span,
    ) -> Result<InnerQuery> {
        // A query that binds on its own is not correlated.
        let plan = match (self.query(membership.query), plain_select(membership.query)) {
            (Ok(plan), _) => plan,
            (Err(_), Some(select)) => return self.correlated(select, outer, base),
            (Err(why), None) => {
                return Err(unsupported(format!("this subquery: {}", why.message), span));
            }
        };

        let mut columns = Vec::new();
        if membership.operand.is_some() {
            for column in known_columns(&plan, span)? {
                columns.push(column.renumber(|index| index + base));
            }
        }
        Ok(InnerQuery {
            plan,
            columns,
            conditions: Vec::new(),
        })
    }

    fn correlated(&self, select: &ast::Select, outer: &Scope, base: usize) -> Result<InnerQuery> {
        let own = self.from(&select.from)?;
        let both = outer.to_outer().and(own.scope.moved_to(base));

        let mut columns = Vec::new();
        for item in &select.projection {
            if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = item {
                columns.push(self.scalar(expr, &both)?);
            }
        }
        let conditions = match &select.selection {
            Some(condition) => self.condition(condition, &both)?.conjuncts(),
            None => Vec::new(),
        };

        Ok(InnerQuery {
            plan: own.plan,
            columns,
            conditions,
        })
    }
}

/// A `SELECT … FROM … WHERE …` and no more.
fn plain_select(query: &ast::Query) -> Option<&ast::Select> {
    let SetExpr::Select(select) = &*query.body else {
        return None;
    };

    let is_plain = query.with.is_none()
        && query.limit_clause.is_none()
        && query.fetch.is_none()
        && matches!(&select.group_by, ast::GroupByExpr::Expressions(keys, _) if keys.is_empty())
        && select.having.is_none()
        && select.qualify.is_none();
    is_plain.then_some(select)
}
