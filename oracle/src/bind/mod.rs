//! Turns SQL into a plan: resolves names, and works out types. sqlparser's types stop here.

mod call;
mod from;
mod group;
mod literal;
mod scalar;
mod scope;
mod select;
mod subquery;
mod syntax;
mod table;
mod window;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use common::source::Span;
use lab::program::{Catalog, Namespace};
use sql::Token;
use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};
use syntax::Syntax;

use crate::functions;
use crate::functions::{AggregateCall, Aggregator, Expr, Scalars};
use crate::logical::{
    Aggregate, Config, Direction, LogicalPlan, Projection, Rank, Slot, SortKey, normalize,
};
use crate::sources::StorageKind;
use crate::values::{Batch, Result, Rows, invalid, types, unsupported};

/// The deepest that expressions, subqueries and views may nest, all counted together.
const MAX_DEPTH: usize = 1000;
/// The most operators in a plan, with each use of a view counted.
const MAX_OPERATORS: usize = 2000;

/// A plan, and the order that its rows must have.
pub(crate) struct Bound {
    pub plan: Arc<LogicalPlan>,
    /// The keys of an outermost `ORDER BY`.
    pub order: Vec<ResultOrder>,
}

pub(crate) struct ResultOrder {
    /// None if the result does not show the key.
    pub column: Option<usize>,
    pub direction: Direction,
    pub span: Span,
}

/// A query that gives one value.
#[derive(Debug)]
pub(crate) struct ScalarSubquery {
    pub plan: Arc<LogicalPlan>,
    pub span: Span,
}

/// What the names in a query can mean, and the settings that it runs under.
pub(crate) struct Surroundings<'a> {
    pub catalog: &'a Catalog,
    pub namespace: &'a Namespace,
    /// Tables that are in no catalog.
    pub tables: Vec<(String, Arc<LogicalPlan>)>,
    pub storage: StorageKind,
    pub config: &'a Config,
}

/// Also gives the scalar subqueries, by the numbers that expressions know them by.
pub(crate) fn bind(
    query: &[Token],
    surroundings: Surroundings,
) -> Result<(Bound, Vec<ScalarSubquery>)> {
    let shared = Shared {
        catalog: surroundings.catalog,
        config: surroundings.config,
        storage: surroundings.storage,
        depth: Cell::new(0),
        relations: RefCell::default(),
        subqueries: RefCell::default(),
    };
    let binder = Binder {
        shared: &shared,
        namespace: surroundings.namespace,
        syntax: Syntax(query),
        named: surroundings.tables,
    };

    let bound = binder.query(&*binder.syntax.query()?)?;
    Ok((bound, shared.subqueries.take()))
}

struct Shared<'a> {
    catalog: &'a Catalog,
    config: &'a Config,
    storage: StorageKind,
    depth: Cell<usize>,
    /// Tables and views by their address, so that each is bound once.
    relations: RefCell<Vec<(usize, Arc<LogicalPlan>)>>,
    subqueries: RefCell<Vec<ScalarSubquery>>,
}

#[derive(Clone)]
struct Binder<'a> {
    shared: &'a Shared<'a>,
    namespace: &'a Namespace,
    syntax: Syntax<'a>,
    /// What `WITH` has named so far.
    named: Vec<(String, Arc<LogicalPlan>)>,
}

impl Binder<'_> {
    fn is_streaming(&self) -> bool {
        self.shared.config.is_streaming()
    }

    fn nested<T>(&self, bind: impl FnOnce() -> Result<T>) -> Result<T> {
        let depth = &self.shared.depth;
        if depth.get() == MAX_DEPTH {
            return Err(unsupported(
                format!("SQL that is nested over {MAX_DEPTH} deep"),
                &self.syntax.whole(),
            ));
        }
        depth.set(depth.get() + 1);
        let bound = bind();
        depth.set(depth.get() - 1);
        bound
    }

    /// The number of a scalar subquery. The same query twice has one number.
    fn subquery_number(&self, plan: Arc<LogicalPlan>, span: Span) -> usize {
        let mut subqueries = self.shared.subqueries.borrow_mut();
        let known = subqueries.iter().position(|known| known.plan == plan);

        known.unwrap_or_else(|| {
            subqueries.push(ScalarSubquery { plan, span });
            subqueries.len() - 1
        })
    }

    /// Normalises a plan, since the limit on its size is for that form.
    fn checked(&self, plan: Arc<LogicalPlan>) -> Result<Arc<LogicalPlan>> {
        let plan = normalize(&plan);
        let subqueries = self.shared.subqueries.borrow();
        let inner: usize = subqueries.iter().map(|subquery| subquery.plan.size).sum();

        if plan.size + inner > MAX_OPERATORS {
            let what = format!("a plan of over {MAX_OPERATORS} operators");
            return Err(unsupported(what, &self.syntax.whole()));
        }
        Ok(plan)
    }

    fn query(&self, query: &ast::Query) -> Result<Bound> {
        let mut binder = self.clone();
        let is_plain = query.locks.is_empty()
            && query.for_clause.is_none()
            && query.with.as_ref().is_none_or(|with| !with.recursive);
        if !is_plain {
            return Err(unsupported("this kind of query", &self.syntax.of(query)));
        }
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            let plan = binder.nested(|| binder.query(&table.query))?.plan;
            binder.named.push((
                table.alias.name.value.clone(),
                self.renamed(plan, &table.alias)?,
            ));
        }
        let order = match &query.order_by {
            None => &[][..],
            Some(ast::OrderBy {
                kind: ast::OrderByKind::Expressions(keys),
                ..
            }) => keys,
            Some(order) => return Err(unsupported("this order", &self.syntax.of(order))),
        };
        let span = query
            .order_by
            .as_ref()
            .map_or_else(|| self.syntax.whole(), |o| self.syntax.of(o));
        let (plan, keys, width) = match &*query.body {
            SetExpr::Select(select) => binder.select(select, order)?,
            body => {
                let plan = binder.body(body)?;
                let keys = order.iter().map(|key| binder.output_key(key, &plan));
                (
                    Arc::clone(&plan),
                    keys.collect::<Result<_>>()?,
                    plan.width(),
                )
            }
        };
        let order = |key: &SortKey| ResultOrder {
            column: key.expr.as_column().filter(|index| *index < width),
            direction: key.direction,
            span: key.span.clone(),
        };
        let order = keys.iter().map(order).collect();
        let plan = binder.limit(query, plan, keys, &span)?;
        let shown = Projection {
            columns: plan.columns(&span).into_iter().take(width).collect(),
            rowtimes: Vec::new(),
        };
        let slots = plan.slots[..width].to_vec();
        Ok(Bound {
            plan: self.checked(plan.project_as(shown, slots))?,
            order,
        })
    }

    /// `LIMIT` is a ranking of all rows.
    fn limit(
        &self,
        query: &ast::Query,
        input: Arc<LogicalPlan>,
        order: Vec<SortKey>,
        span: &Span,
    ) -> Result<Arc<LogicalPlan>> {
        let (limit, offset) = match &query.limit_clause {
            None => (None, None),
            Some(ast::LimitClause::LimitOffset {
                limit,
                offset,
                limit_by,
            }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(clause) => return Err(unsupported("this limit", &self.syntax.of(clause))),
        };
        let limit = match &query.fetch {
            None => limit,
            Some(ast::Fetch {
                with_ties: false,
                percent: false,
                quantity: Some(count),
            }) => Some(count),
            Some(_) => return Err(unsupported("this FETCH", span)),
        };
        if limit.is_none() && offset.is_none() {
            if self.is_streaming() && !order.is_empty() {
                return Err(unsupported(
                    "ORDER BY without LIMIT in streaming mode",
                    span,
                ));
            }
            return Ok(input);
        }
        let count = |expr: &ast::Expr| {
            let count = self.constant(expr)?;
            let number = count.as_literal().and_then(|value| value.as_int());
            number
                .filter(|_| count.data_type.is_integer())
                .ok_or_else(|| invalid("this must be a whole number", &count.span))
        };
        let skipped = offset.map_or(Ok(0), count)?;
        let last = limit
            .map(count)
            .transpose()?
            .map(|limit| limit.saturating_add(skipped).max(0) as u64);
        let span = limit
            .or(offset)
            .map_or_else(|| span.clone(), |expr| self.syntax.of(expr));
        let width = input.width();
        let rank = Rank {
            partition: Vec::new(),
            order,
            limit: last,
            limit_span: span.clone(),
            span: span.clone(),
        };
        let ranked = input.rank(rank, "place");
        if skipped == 0 {
            return Ok(ranked);
        }
        let place = ranked.column(width, &span);
        Ok(ranked.filter(functions::call(
            ">",
            vec![place, Expr::int(skipped, &span)],
            &span,
        )?))
    }

    fn body(&self, body: &SetExpr) -> Result<Arc<LogicalPlan>> {
        let plan = self.nested(|| match body {
            SetExpr::Select(select) => Ok(self.select(select, &[])?.0),
            SetExpr::Query(query) => Ok(self.query(query)?.plan),
            SetExpr::Values(values) => self.values(values),
            SetExpr::SetOperation {
                left,
                op,
                set_quantifier,
                right,
            } => {
                let inputs = [self.body(left)?, self.body(right)?];
                self.set_operation(inputs, *op, *set_quantifier, &self.syntax.of(&**right))
            }
            _ => Err(unsupported("this kind of query", &self.syntax.whole())),
        });
        self.checked(plan?)
    }

    fn set_operation(
        &self,
        inputs: [Arc<LogicalPlan>; 2],
        operator: SetOperator,
        quantifier: SetQuantifier,
        span: &Span,
    ) -> Result<Arc<LogicalPlan>> {
        if inputs[0].width() != inputs[1].width() {
            return Err(invalid(
                format!("the two sides of {operator} differ in their number of columns"),
                span,
            ));
        }
        let mut sides = inputs.each_ref().map(|input| input.columns(span));
        for index in 0..inputs[0].width() {
            Expr::unify(
                sides.iter_mut().map(|columns| &mut columns[index]),
                crate::values::types::planned,
                span,
            )?;
        }
        let names = || inputs[0].slots.iter().map(|slot| slot.name.clone());
        let side = |index: usize, tag: Option<Expr>| {
            let tag = tag.map(|tag| (String::new(), tag));
            inputs[index].project(names().zip(sides[index].clone()).chain(tag).collect())
        };
        match (operator, quantifier) {
            (SetOperator::Union, SetQuantifier::All) => {
                Ok(LogicalPlan::union(vec![side(0, None), side(1, None)]))
            }
            (SetOperator::Union, SetQuantifier::None | SetQuantifier::Distinct) => {
                distinct(LogicalPlan::union(vec![side(0, None), side(1, None)]), span)
            }
            (_, SetQuantifier::None | SetQuantifier::Distinct) => {
                // Groups both sides together, and looks at which of them each group has.
                let both = LogicalPlan::union(
                    [0, 1]
                        .map(|i| side(i, Some(Expr::int(i as i64, span))))
                        .into(),
                );
                let mut keys = known_columns(&both, span)?;
                let tag = keys.remove(keys.len() - 1);
                let calls = [Aggregator::Min, Aggregator::Max]
                    .map(|function| AggregateCall::plain(function, tag.clone()));
                let width = keys.len();
                let groups = both.aggregate(Aggregate {
                    keys,
                    calls: calls.into(),
                    span: span.clone(),
                });
                let is = |column, side| {
                    functions::call(
                        "=",
                        vec![groups.column(column, span), Expr::int(side, span)],
                        span,
                    )
                };
                let kept = groups
                    .filter(is(width, 0)?)
                    .filter(is(width + 1, (operator == SetOperator::Intersect).into())?);
                Ok(kept.project(names().zip(kept.columns(span)).collect()))
            }
            _ => Err(unsupported(format!("{operator} {quantifier}"), span)),
        }
    }

    fn values(&self, values: &ast::Values) -> Result<Arc<LogicalPlan>> {
        let span = self.syntax.of(values);
        let row = |row: &[ast::Expr]| row.iter().map(|cell| self.constant(cell)).collect();
        let mut rows: Vec<Vec<Expr>> = values
            .rows
            .iter()
            .map(|cells| row(&cells.content))
            .collect::<Result<_>>()?;
        let width = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != width) {
            return Err(invalid("the rows of VALUES differ in length", &span));
        }
        let mut slots = Vec::new();
        for index in 0..width {
            let data_type = Expr::unify(
                rows.iter_mut().map(|row| &mut row[index]),
                crate::values::types::planned,
                &span,
            )?;
            slots.push(Slot::new(format!("EXPR${index}"), &data_type));
        }
        let (mut table, mut scalars) = (Rows::new(width), Scalars::new(self.shared.config.zone));
        for row in rows {
            table.push(
                scalars
                    .all(&row, &Batch::unit())?
                    .iter()
                    .map(|column| column.value(0)),
            );
        }
        Ok(LogicalPlan::values(Arc::new(table), slots))
    }

    /// Applies the column names of `AS t (a, b)`.
    fn renamed(&self, plan: Arc<LogicalPlan>, alias: &ast::TableAlias) -> Result<Arc<LogicalPlan>> {
        let names: Vec<String> = alias
            .columns
            .iter()
            .map(|column| column.name.value.clone())
            .collect();
        with_names(plan, &names, &self.syntax.at(alias.name.span))
    }
}

fn with_names(plan: Arc<LogicalPlan>, names: &[String], span: &Span) -> Result<Arc<LogicalPlan>> {
    match names.len() {
        0 => Ok(plan),
        count if count == plan.width() => {
            Ok(plan.project(names.iter().cloned().zip(plan.columns(span)).collect()))
        }
        count => Err(invalid(
            format!(
                "the query gives {} columns, where {count} are named",
                plan.width()
            ),
            span,
        )),
    }
}

/// All columns, for a use that needs their values.
pub(crate) fn known_columns(plan: &LogicalPlan, span: &Span) -> Result<Vec<Expr>> {
    for slot in &plan.slots {
        if let Some(why) = &slot.unknown {
            return Err((**why).clone());
        }
        if !types::is_modelled(&slot.data_type) {
            return Err(unsupported(format!("the type {}", slot.data_type), span));
        }
    }
    Ok(plan.columns(span))
}

fn distinct(input: Arc<LogicalPlan>, span: &Span) -> Result<Arc<LogicalPlan>> {
    let keys = known_columns(&input, span)?;
    Ok(input.aggregate(Aggregate {
        keys,
        calls: Vec::new(),
        span: span.clone(),
    }))
}
