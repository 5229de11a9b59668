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

use crate::aggregate::{AggregateCall, Aggregator};
use crate::answer::Rows;
use crate::batch::Batch;
use crate::conditions::Config;
use crate::expr::{Expr, Scalars};
use crate::functions;
use crate::plan::{Aggregate, Direction, Node, Plan, Rank, Role, Slot, SortKey, Updates};
use crate::problem::{Result, invalid, unsupported};
use crate::types;

/// The deepest that expressions, subqueries and views may nest, all counted together.
const MAX_DEPTH: usize = 1000;
/// The most operators in a plan, with each use of a view counted.
const MAX_OPERATORS: usize = 2000;

/// A plan, and the order that its rows must have.
pub(crate) struct Bound {
    pub plan: Arc<Plan>,
    /// The keys of an outermost `ORDER BY`, by output column. None for one that is no output.
    pub order: Vec<(Option<usize>, Direction, Span)>,
}

pub(crate) fn bind(
    query: &[Token],
    catalog: &Catalog,
    namespace: &Namespace,
    tables: Vec<(String, Arc<Plan>)>,
    config: &Config,
) -> Result<Bound> {
    let shared = Shared {
        catalog,
        config,
        depth: Cell::new(0),
        relations: RefCell::default(),
    };
    let binder = Binder {
        shared: &shared,
        namespace,
        syntax: Syntax(query),
        named: tables,
    };
    binder.query(&*binder.syntax.query()?)
}

struct Shared<'a> {
    catalog: &'a Catalog,
    config: &'a Config,
    depth: Cell<usize>,
    /// Tables and views by their address, so that each is bound once.
    relations: RefCell<Vec<(usize, Arc<Plan>)>>,
}

#[derive(Clone)]
struct Binder<'a> {
    shared: &'a Shared<'a>,
    namespace: &'a Namespace,
    syntax: Syntax<'a>,
    /// What `WITH` has named so far.
    named: Vec<(String, Arc<Plan>)>,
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

    fn checked(&self, plan: Arc<Plan>) -> Result<Arc<Plan>> {
        if plan.size > MAX_OPERATORS {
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
        let order = |key: &SortKey| {
            (
                key.expr.as_column().filter(|index| *index < width),
                key.direction,
                key.span.clone(),
            )
        };
        let order = keys.iter().map(order).collect();
        let plan = binder.limit(query, plan, keys, &span)?;
        let columns = plan.columns(&span).into_iter().take(width).collect();
        let slots = plan.slots[..width].to_vec();
        Ok(Bound {
            plan: self.checked(plan.project_as(columns, slots))?,
            order,
        })
    }

    /// `LIMIT` is a ranking of all rows.
    fn limit(
        &self,
        query: &ast::Query,
        input: Arc<Plan>,
        order: Vec<SortKey>,
        span: &Span,
    ) -> Result<Arc<Plan>> {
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
            input,
            partition: Vec::new(),
            order,
            limit: last,
            limit_span: span.clone(),
            span: span.clone(),
        };
        let ranked = Plan::rank(rank, "place");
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

    fn body(&self, body: &SetExpr) -> Result<Arc<Plan>> {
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
        inputs: [Arc<Plan>; 2],
        operator: SetOperator,
        quantifier: SetQuantifier,
        span: &Span,
    ) -> Result<Arc<Plan>> {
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
                crate::types::planned,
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
                Ok(Plan::union(vec![side(0, None), side(1, None)]))
            }
            (SetOperator::Union, SetQuantifier::None | SetQuantifier::Distinct) => {
                distinct(Plan::union(vec![side(0, None), side(1, None)]), span)
            }
            (_, SetQuantifier::None | SetQuantifier::Distinct) => {
                // Groups both sides together, and looks at which of them each group has.
                let both = Plan::union(
                    [0, 1]
                        .map(|i| side(i, Some(Expr::int(i as i64, span))))
                        .into(),
                );
                let mut keys = known_columns(&both, span)?;
                let tag = keys.remove(keys.len() - 1);
                let calls = [Aggregator::Min, Aggregator::Max]
                    .map(|function| AggregateCall::plain(function, tag.clone()));
                let width = keys.len();
                let groups = Plan::aggregate(Aggregate {
                    input: both,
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

    fn values(&self, values: &ast::Values) -> Result<Arc<Plan>> {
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
                crate::types::planned,
                &span,
            )?;
            slots.push(Slot::plain(format!("EXPR${index}"), &data_type));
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
        Ok(Plan::new(
            Node::Values(Arc::new(table)),
            slots,
            Updates::Never,
        ))
    }

    /// Applies the column names of `AS t (a, b)`.
    fn renamed(&self, plan: Arc<Plan>, alias: &ast::TableAlias) -> Result<Arc<Plan>> {
        let names: Vec<String> = alias
            .columns
            .iter()
            .map(|column| column.name.value.clone())
            .collect();
        with_names(plan, &names, &self.syntax.at(alias.name.span))
    }
}

fn with_names(plan: Arc<Plan>, names: &[String], span: &Span) -> Result<Arc<Plan>> {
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
pub(crate) fn known_columns(plan: &Plan, span: &Span) -> Result<Vec<Expr>> {
    for slot in &plan.slots {
        if let Role::Unknown(why) = &slot.role {
            return Err((**why).clone());
        }
        if !types::is_modelled(&slot.data_type) {
            return Err(unsupported(format!("the type {}", slot.data_type), span));
        }
    }
    Ok(plan.columns(span))
}

fn distinct(input: Arc<Plan>, span: &Span) -> Result<Arc<Plan>> {
    let keys = known_columns(&input, span)?;
    Ok(Plan::aggregate(Aggregate {
        input,
        keys,
        calls: Vec::new(),
        span: span.clone(),
    }))
}
