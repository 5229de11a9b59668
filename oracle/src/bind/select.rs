//! One `SELECT`: its filter, groups, ranking and columns.

use std::cell::RefCell;
use std::sync::Arc;

use common::source::Span;
use sql::DataType;
use sqlparser::ast::{self, SelectItem, SelectItemQualifiedWildcardKind};

use super::group::GroupBy;
use super::scalar::{Context, Pendings};
use super::scope::Scope;
use super::syntax::name_parts;
use super::{Binder, distinct};
use crate::functions::{Expr, Kind, Pending};
use crate::logical::{Direction, LogicalPlan, Rank, Slot, SortKey};
use crate::values::{Result, invalid, unsupported};

impl Binder<'_> {
    /// The plan, the keys of `order` over it, and how many of its columns are the result's.
    pub(super) fn select(
        &self,
        select: &ast::Select,
        order: &[ast::OrderByExpr],
    ) -> Result<(Arc<LogicalPlan>, Vec<SortKey>, usize)> {
        let span = self.syntax.at(select.select_token.0.span);
        self.check_clauses(select, &span)?;
        let (mut plan, scope) = self.from(&select.from)?;
        if let Some(condition) = &select.selection {
            plan = self.where_clause(plan, &scope, condition)?;
        }
        let grouping = self.grouping(&select.group_by, &mut plan, &scope)?;
        let pendings = RefCell::new(Pendings::default());
        let context = Context {
            scope: &scope,
            pendings: Some(&pendings),
            grouping: grouping.as_ref(),
        };
        let (names, mut columns) = self.projection(&select.projection, context, &span)?;
        let width = columns.len();
        let mut keys = Vec::new();
        for key in order {
            let index = match output_index(&key.expr, &names) {
                Some(index) => index,
                None => {
                    let expr = self.expr(&key.expr, context)?;
                    columns
                        .iter()
                        .position(|column| *column == expr)
                        .unwrap_or_else(|| {
                            columns.push(expr);
                            columns.len() - 1
                        })
                }
            };
            keys.push(self.sort_key(key, Expr::column(index, &columns[index].data_type, &span))?);
        }
        let mut having = select
            .having
            .as_ref()
            .map(|having| self.boolean(having, context))
            .transpose()?;
        let mut qualify = select
            .qualify
            .as_ref()
            .map(|q| self.qualify(q, context, &names, &columns))
            .transpose()?;
        let Pendings { calls, mut ranking } = pendings.take();
        if grouping.is_some() || !calls.is_empty() || having.is_some() {
            let ranked_by = ranking.iter_mut().flat_map(|ranking| {
                ranking
                    .partition
                    .iter_mut()
                    .chain(ranking.order.iter_mut().map(|key| &mut key.expr))
            });
            let users = columns
                .iter_mut()
                .chain(&mut having)
                .chain(&mut qualify)
                .chain(ranked_by);
            plan = self.group(
                plan,
                grouping.unwrap_or_else(|| GroupBy::of_all(&span)),
                calls,
                users,
            )?;
        }
        if let Some(having) = having {
            plan = plan.filter(having);
        }
        if let Some(ranking) = ranking {
            let place = Expr::column(plan.width(), &DataType::BigInt, &ranking.span);
            let (partition, order, span) = (ranking.partition, ranking.order, ranking.span);
            plan = plan.rank(
                Rank {
                    partition,
                    order,
                    limit: None,
                    limit_span: span.clone(),
                    span,
                },
                "ROW_NUMBER()",
            );
            for expr in columns.iter_mut().chain(&mut qualify) {
                *expr = expr.rewrite(&mut |part| {
                    Result::<_>::Ok((part.kind == Kind::Pending(Pending::RowNumber)).then(|| {
                        Expr {
                            span: part.span.clone(),
                            ..place.clone()
                        }
                    }))
                })?;
            }
        }
        if let Some(qualify) = qualify {
            plan = plan.filter(qualify);
        }
        let names = names.into_iter().chain(std::iter::repeat(String::new()));
        plan = plan.project(names.zip(columns).collect());
        if select.distinct == Some(ast::Distinct::Distinct) {
            if plan.width() > width {
                return Err(invalid(
                    "with DISTINCT, ORDER BY may name only selected columns",
                    &span,
                ));
            }
            plan = distinct(plan, &span)?;
        }
        Ok((plan, keys, width))
    }

    fn check_clauses(&self, select: &ast::Select, span: &Span) -> Result<()> {
        let is_plain = select.top.is_none()
            && select.into.is_none()
            && select.prewhere.is_none()
            && select.lateral_views.is_empty()
            && select.connect_by.is_empty()
            && select.cluster_by.is_empty()
            && select.distribute_by.is_empty()
            && select.sort_by.is_empty()
            && select.named_window.is_empty()
            && !select.projection.is_empty()
            && !matches!(select.distinct, Some(ast::Distinct::On(_)));
        if is_plain {
            Ok(())
        } else {
            Err(unsupported("a clause of this SELECT", span))
        }
    }

    fn projection(
        &self,
        items: &[SelectItem],
        context: Context,
        span: &Span,
    ) -> Result<(Vec<String>, Vec<Expr>)> {
        let (mut names, mut columns) = (Vec::<String>::new(), Vec::new());
        let mut taken = hashbrown::HashSet::new();
        for item in items {
            let all = |table: Option<&str>| {
                let span = self.syntax.of(item);
                let entries = context.scope.all(table).filter(|entry| !entry.is_outer);
                let found: Vec<_> = entries
                    .map(|e| {
                        (
                            e.slot.name.clone(),
                            Expr {
                                span: span.clone(),
                                ..e.expr.clone()
                            },
                        )
                    })
                    .collect();
                if found.is_empty() {
                    Err(unsupported("this `*`", &span))
                } else {
                    Ok(found)
                }
            };
            let found = match item {
                SelectItem::ExprWithAlias { expr, alias } => {
                    vec![(alias.value.clone(), self.expr(expr, context)?)]
                }
                SelectItem::UnnamedExpr(expr) => {
                    let name = own_name(expr).unwrap_or_else(|| format!("EXPR${}", names.len()));
                    vec![(name, self.expr(expr, context)?)]
                }
                SelectItem::Wildcard(_) => all(None)?,
                SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(name),
                    _,
                ) => all(name_parts(name).last().map(String::as_str))?,
                _ => return Err(unsupported("this column", span)),
            };
            for (name, expr) in found {
                // Flink tells equal names apart by a number: `id`, `id0`, `id1`.
                let mut candidates =
                    std::iter::once(name.clone()).chain((0..).map(|n| format!("{name}{n}")));
                names.extend(candidates.find(|candidate| taken.insert(candidate.clone())));
                columns.push(expr);
            }
        }
        Ok((names, columns))
    }

    /// `QUALIFY` may name the selected columns too.
    fn qualify(
        &self,
        condition: &ast::Expr,
        context: Context,
        names: &[String],
        columns: &[Expr],
    ) -> Result<Expr> {
        let mut scope = context.scope.as_outer();
        scope.entries.extend(
            names
                .iter()
                .zip(columns)
                .map(|(name, expr)| super::scope::Entry {
                    table: None,
                    slot: Slot::new(name, &expr.data_type),
                    expr: expr.clone(),
                    is_hidden: false,
                    is_outer: false,
                }),
        );
        self.boolean(
            condition,
            Context {
                scope: &scope,
                ..context
            },
        )
    }

    /// A key of the `ORDER BY` after a set operation.
    pub(super) fn output_key(&self, key: &ast::OrderByExpr, plan: &LogicalPlan) -> Result<SortKey> {
        let names: Vec<String> = plan.slots.iter().map(|slot| slot.name.clone()).collect();
        let span = self.syntax.of(&key.expr);
        let expr = match output_index(&key.expr, &names) {
            Some(index) => plan.column(index, &span),
            None => self.scalar(&key.expr, &Scope::of(plan, None, &span))?,
        };
        self.sort_key(key, expr)
    }

    pub(super) fn sort_key(&self, key: &ast::OrderByExpr, expr: Expr) -> Result<SortKey> {
        let span = self.syntax.of(&key.expr);
        let descending = match key.options.sort {
            Some(ast::OrderBySort::Using(_)) => return Err(unsupported("this order", &span)),
            ref sort => *sort == Some(ast::OrderBySort::Desc),
        };
        if matches!(expr.data_type, DataType::Row(_) | DataType::Array(_)) {
            return Err(unsupported(
                format!("an order by {}", expr.data_type),
                &span,
            ));
        }
        let nulls_first = key.options.nulls_first.unwrap_or(!descending);
        Ok(SortKey {
            expr,
            direction: Direction {
                descending,
                nulls_first,
            },
            span,
        })
    }
}

fn own_name(expr: &ast::Expr) -> Option<String> {
    match expr {
        ast::Expr::Identifier(name) => Some(name.value.clone()),
        ast::Expr::CompoundIdentifier(parts) => parts.last().map(|name| name.value.clone()),
        ast::Expr::Nested(inner) => own_name(inner),
        _ => None,
    }
}

/// The selected column that a key names, by its name or its number.
fn output_index(key: &ast::Expr, names: &[String]) -> Option<usize> {
    match key {
        ast::Expr::Identifier(name) => names.iter().position(|known| *known == name.value),
        ast::Expr::Value(_) => key
            .to_string()
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|i| *i < names.len()),
        _ => None,
    }
}
