//! `FROM` and its joins.

use std::sync::Arc;

use common::source::Span;
use sqlparser::ast::{self, JoinConstraint, JoinOperator, TableFactor};

use super::Binder;
use super::scope::{Entry, Scope};
use super::syntax::{name_parts, plain_call};
use crate::functions;
use crate::functions::{Expr, Kind};
use crate::logical::{JoinKind, LogicalPlan, Slot};
use crate::values::{Result, Rows, unsupported};

pub(super) type Input = (Arc<LogicalPlan>, Scope);

impl Binder<'_> {
    pub(super) fn from(&self, tables: &[ast::TableWithJoins]) -> Result<Input> {
        let Some((first, rest)) = tables.split_first() else {
            let mut one_row = Rows::new(0);
            one_row.push([]);
            return Ok((
                LogicalPlan::values(Arc::new(one_row), Vec::new()),
                Scope::default(),
            ));
        };
        rest.iter().try_fold(self.joined(first)?, |left, table| {
            let span = self.syntax.of(&table.relation);
            self.join(
                left,
                self.joined(table)?,
                JoinKind::Inner,
                &JoinConstraint::None,
                &span,
            )
        })
    }

    fn joined(&self, table: &ast::TableWithJoins) -> Result<Input> {
        table
            .joins
            .iter()
            .try_fold(self.factor(&table.relation)?, |left, join| {
                let span = self.syntax.of(join);
                let (kind, constraint) = match &join.join_operator {
                    JoinOperator::Join(on)
                    | JoinOperator::Inner(on)
                    | JoinOperator::CrossJoin(on) => (JoinKind::Inner, on),
                    JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinKind::Left, on),
                    JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinKind::Right, on),
                    JoinOperator::FullOuter(on) => (JoinKind::Full, on),
                    _ => return Err(unsupported("this kind of join", &span)),
                };
                self.join(left, self.factor(&join.relation)?, kind, constraint, &span)
            })
    }

    fn join(
        &self,
        (left, left_scope): Input,
        (right, right_scope): Input,
        kind: JoinKind,
        constraint: &JoinConstraint,
        span: &Span,
    ) -> Result<Input> {
        let right_scope = Scope::default().and(right_scope, left.width());
        let mut scope = left_scope.clone().and(right_scope.clone(), 0);
        let mut conditions = Vec::new();
        let shared: Vec<String> = match constraint {
            JoinConstraint::On(condition) => {
                conditions.push(self.condition(condition, &scope)?);
                Vec::new()
            }
            JoinConstraint::None => Vec::new(),
            JoinConstraint::Using(names) => names.iter().flat_map(name_parts).collect(),
            JoinConstraint::Natural => {
                let names = left_scope.all(None).map(|entry| entry.slot.name.clone());
                names
                    .filter(|name| right_scope.all(None).any(|entry| entry.slot.name == *name))
                    .collect()
            }
            JoinConstraint::UsingAlias(..) => return Err(unsupported("this kind of join", span)),
        };
        for (position, name) in shared.iter().enumerate() {
            let mut pair = vec![
                left_scope.resolve(&[name], span)?,
                right_scope.resolve(&[name], span)?,
            ];
            conditions.push(functions::call("=", pair.clone(), span)?);
            let data_type = Expr::unify(pair.iter_mut(), crate::values::types::common, span)?;
            let expr = match kind {
                JoinKind::Full => Expr::new(Kind::Coalesce, pair, data_type.clone(), span),
                _ => pair.swap_remove(usize::from(kind == JoinKind::Right)),
            };
            scope
                .entries
                .iter_mut()
                .for_each(|entry| entry.is_hidden |= entry.slot.name == *name);
            let slot = Slot::new(name, &data_type);
            scope.entries.insert(
                position,
                Entry {
                    table: None,
                    slot,
                    expr,
                    is_hidden: false,
                    is_outer: false,
                },
            );
        }
        Ok((
            self.checked(left.join(&right, kind, Expr::all(conditions), span))?,
            scope,
        ))
    }

    fn factor(&self, factor: &TableFactor) -> Result<Input> {
        let unknown = || unsupported("this kind of table", &self.syntax.of(factor));
        let mut own_name = None;
        let (plan, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                version: None,
                sample: None,
                with_hints,
                ..
            } if with_hints.is_empty() => {
                let (parts, span) = (name_parts(name), self.syntax.of(name));
                match args {
                    Some(call) => (
                        self.window_function(&parts.join("."), &call.args, true, &span)?,
                        alias,
                    ),
                    None => {
                        own_name = parts.last().cloned();
                        (self.relation(&parts, &span)?, alias)
                    }
                }
            }
            TableFactor::TableFunction { expr, alias } => {
                let (name, arguments) = plain_call(expr).ok_or_else(unknown)?;
                (
                    self.window_function(&name, arguments, false, &self.syntax.of(expr))?,
                    alias,
                )
            }
            TableFactor::Derived {
                lateral: false,
                subquery,
                alias,
                sample: None,
            } => (self.nested(|| self.query(subquery))?.plan, alias),
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => {
                return self.nested(|| self.joined(table_with_joins));
            }
            _ => return Err(unknown()),
        };
        let plan = match alias {
            Some(alias) => self.renamed(plan, alias)?,
            None => plan,
        };
        let name = alias
            .as_ref()
            .map(|alias| alias.name.value.clone())
            .or(own_name);
        let scope = Scope::of(&plan, name.as_deref(), &self.syntax.whole());
        Ok((plan, scope))
    }
}
