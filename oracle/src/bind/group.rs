//! `GROUP BY`, with grouping sets and the older window functions.

use std::sync::Arc;

use common::source::Span;
use itertools::Itertools;
use sql::DataType;
use sqlparser::ast::{self, Spanned};

use super::Binder;
use super::scope::Scope;
use super::syntax::{arguments, plain_call};
use crate::functions;
use crate::functions::{AggregateCall, Expr, Kind, Pending};
use crate::logical::{Aggregate, LogicalPlan, Windowing};
use crate::values::{Result, Value, Window, WindowKind, invalid, unsupported};

const MAX_SETS: usize = 4096;

pub(super) struct GroupBy {
    keys: Vec<Expr>,
    /// Each set's keys, as indices into `keys`.
    sets: Vec<Vec<usize>>,
    /// The older `GROUP BY TUMBLE(…)`, with its start, end and time.
    pub window: Option<(WindowKind, Vec<Expr>)>,
    span: Span,
}

impl GroupBy {
    pub fn of_all(span: &Span) -> Self {
        Self {
            keys: Vec::new(),
            sets: vec![Vec::new()],
            window: None,
            span: span.clone(),
        }
    }

    fn index(&mut self, key: Expr) -> usize {
        self.keys
            .iter()
            .position(|known| *known == key)
            .unwrap_or_else(|| {
                self.keys.push(key);
                self.keys.len() - 1
            })
    }
}

impl Binder<'_> {
    /// Adds a group window to `plan`, if there is one.
    pub(super) fn grouping(
        &self,
        clause: &ast::GroupByExpr,
        plan: &mut Arc<LogicalPlan>,
        scope: &Scope,
    ) -> Result<Option<GroupBy>> {
        let span = self.syntax.clause("GROUP", clause.span());
        let items = match clause {
            ast::GroupByExpr::Expressions(items, _) if items.is_empty() => return Ok(None),
            ast::GroupByExpr::Expressions(items, modifiers) if modifiers.is_empty() => items,
            _ => return Err(unsupported("this GROUP BY", &span)),
        };
        let mut grouping = GroupBy::of_all(&span);
        let mut window = None;
        for item in items {
            match plain_call(item)
                .and_then(|(name, given)| Some((WindowKind::named(&name)?, given)))
            {
                Some(call) if window.is_none() => window = Some((call, self.syntax.of(item))),
                _ => self.add_item(&mut grouping, item, scope)?,
            }
        }
        if let Some(((kind, given), span)) = window {
            let given: Vec<_> = arguments(given)
                .into_iter()
                .flatten()
                .map(|(_, expr)| expr)
                .collect();
            let is_plain =
                given.len() == 1 + kind.parameters().len() && kind != WindowKind::Cumulate;
            if !is_plain || grouping.sets.len() > 1 {
                return Err(unsupported("this group window", &span));
            }
            let time = self.scalar(given[0], scope)?;
            let window = Arc::new(Window {
                is_group_window: true,
                ..self.window(kind, plan, &time, &given[1..], &span)?
            });
            let partition = if kind == WindowKind::Session {
                grouping.keys.clone()
            } else {
                Vec::new()
            };
            let width = plan.width();
            *plan = plan.window(Windowing {
                window,
                time,
                partition,
            });
            let bounds = plan.columns(&span).split_off(width);
            let indices: Vec<usize> = bounds
                .iter()
                .map(|bound| grouping.index(bound.clone()))
                .collect();
            grouping.sets[0].extend(indices);
            grouping.window = Some((kind, bounds));
        }
        Ok(Some(grouping))
    }

    /// Each item multiplies the sets so far by its own.
    fn add_item(&self, grouping: &mut GroupBy, item: &ast::Expr, scope: &Scope) -> Result<()> {
        let too_many = || {
            unsupported(
                format!("over {MAX_SETS} grouping sets"),
                &self.syntax.of(item),
            )
        };
        let mut indices = |keys: &[ast::Expr]| -> Result<Vec<usize>> {
            keys.iter()
                .map(|key| Ok(grouping.index(self.scalar(key, scope)?)))
                .collect()
        };
        let own: Vec<Vec<usize>> = match item {
            ast::Expr::GroupingSets(parts) | ast::Expr::Rollup(parts) | ast::Expr::Cube(parts) => {
                let parts: Vec<_> = parts
                    .iter()
                    .map(|keys| indices(keys))
                    .collect::<Result<_>>()?;
                match item {
                    ast::Expr::Rollup(_) => (0..=parts.len())
                        .rev()
                        .map(|count| parts[..count].concat())
                        .collect(),
                    ast::Expr::Cube(_) => parts
                        .into_iter()
                        .powerset()
                        .take(MAX_SETS + 1)
                        .map(|some| some.concat())
                        .collect(),
                    _ => parts,
                }
            }
            ast::Expr::Tuple(keys) => vec![indices(keys)?],
            key => vec![indices(std::slice::from_ref(key))?],
        };
        if grouping.sets.len() * own.len() > MAX_SETS {
            return Err(too_many());
        }
        let pairs = grouping.sets.iter().cartesian_product(&own);
        grouping.sets = pairs
            .map(|(a, b)| a.iter().chain(b).copied().sorted().dedup().collect())
            .collect();
        Ok(())
    }

    /// Plans the aggregate, and rewrites `users` to read its result.
    pub(super) fn group<'a>(
        &self,
        mut input: Arc<LogicalPlan>,
        grouping: GroupBy,
        calls: Vec<AggregateCall>,
        users: impl Iterator<Item = &'a mut Expr>,
    ) -> Result<Arc<LogicalPlan>> {
        let GroupBy {
            keys: declared,
            sets,
            span,
            ..
        } = grouping;
        let mut keys = declared.clone();
        if sets.len() > 1 {
            if !sets.iter().all_unique() {
                return Err(unsupported("a grouping set that repeats", &span));
            }
            // Each set sees the input's columns, then its own keys, then its number.
            let projection = |(number, set): (usize, &Vec<usize>)| {
                let key = |(index, key): (usize, &Expr)| match set.contains(&index) {
                    true => key.clone(),
                    false => Expr::literal(Value::Null, key.data_type.clone(), &key.span),
                };
                let own = declared
                    .iter()
                    .enumerate()
                    .map(key)
                    .chain([Expr::int(number as i64, &span)]);
                input.columns(&span).into_iter().chain(own).collect()
            };
            let width = input.width();
            input = input.expand(sets.iter().enumerate().map(projection).collect());
            keys = (width..input.width())
                .map(|index| {
                    input.column(
                        index,
                        declared.get(index - width).map_or(&span, |key| &key.span),
                    )
                })
                .collect();
        }
        let first_call = keys.len();
        let mut replace = |part: &Expr| {
            let column = |index| Ok(Some(Expr::column(index, &part.data_type, &part.span)));
            match (&part.kind, declared.iter().position(|key| key == part)) {
                (Kind::Literal(_), _) if sets.len() == 1 => Ok(None),
                (_, Some(index)) => column(index),
                (Kind::Pending(Pending::Aggregate(index)), _) => column(first_call + index),
                (Kind::Pending(Pending::Grouping), _) => {
                    grouping_value(part, &declared, &sets).map(Some)
                }
                (Kind::Column(_), _) => {
                    let name = part.span.text();
                    Err(invalid(
                        format!("`{name}` is neither grouped nor aggregated"),
                        &part.span,
                    )
                    .help(format!("add `{name}` to GROUP BY")))
                }
                _ => Ok(None),
            }
        };
        for user in users {
            *user = user.rewrite(&mut replace)?;
        }
        Ok(input.aggregate(Aggregate { keys, calls, span }))
    }
}

/// `GROUPING(a, b)`: one bit for each argument that the row's set leaves out.
fn grouping_value(call: &Expr, keys: &[Expr], sets: &[Vec<usize>]) -> Result<Expr> {
    let span = &call.span;
    let index = |argument: &Expr| {
        keys.iter()
            .position(|key| key == argument)
            .ok_or_else(|| invalid("this is not a key of GROUP BY", &argument.span))
    };
    let indices: Vec<usize> = call.arguments.iter().map(index).collect::<Result<_>>()?;
    let mut branches = Vec::new();
    for (number, set) in sets.iter().enumerate() {
        if number + 1 < sets.len() {
            let own = Expr::column(keys.len(), &DataType::Int, span);
            branches.push(functions::call(
                "=",
                vec![own, Expr::int(number as i64, span)],
                span,
            )?);
        }
        let bits = indices.iter().fold(0i64, |bits, index| {
            bits << 1 | i64::from(!set.contains(index))
        });
        branches.push(Expr::literal(Value::Int(bits), DataType::BigInt, span));
    }
    Ok(Expr::new(Kind::Case, branches, DataType::BigInt, span))
}
