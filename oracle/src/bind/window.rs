//! Calls of TUMBLE, HOP, CUMULATE and SESSION.

use std::sync::Arc;

use common::finding::{Code, Finding};
use common::source::Span;
use common::time::{CALENDAR, MILLISECOND};
use sql::DataType;
use sqlparser::ast;

use super::Binder;
use super::scope::Scope;
use super::syntax::{arguments, plain_call};
use crate::functions::Expr;
use crate::logical::{LogicalPlan, Windowing, normalize};
use crate::physical::{self, Role, Updates};
use crate::values::{Result, Window, WindowKind, invalid, unsupported};

/// The most windows that one row may enter.
const MAX_COPIES: i64 = 100_000;

impl Binder<'_> {
    pub(super) fn window_function(
        &self,
        name: &str,
        given: &[ast::FunctionArg],
        is_bare: bool,
        span: &Span,
    ) -> Result<Arc<LogicalPlan>> {
        let kind = WindowKind::named(name)
            .ok_or_else(|| unsupported(format!("the table function {name}"), span))?;
        let usage = || {
            let intervals = kind.parameters().join(", ");
            invalid(
                format!(
                    "write {}(TABLE t, DESCRIPTOR(time column), {intervals})",
                    kind.name()
                ),
                span,
            )
        };
        let offset = (kind != WindowKind::Session).then_some(&"offset");
        let parameters: Vec<&str> = ["data", "timecol"]
            .iter()
            .chain(kind.parameters())
            .chain(offset)
            .copied()
            .collect();
        let mut ordered = vec![None; parameters.len()];
        for (position, (name, expr)) in arguments(given).ok_or_else(usage)?.into_iter().enumerate()
        {
            let position = name.map_or(Some(position), |name| {
                parameters.iter().position(|known| *known == name)
            });
            *position
                .and_then(|position| ordered.get_mut(position))
                .ok_or_else(usage)? = Some(expr);
        }
        let count = ordered.iter().flatten().count();
        let ordered: Vec<&ast::Expr> = ordered.into_iter().map_while(|expr| expr).collect();
        let [data, descriptor, intervals @ ..] = &ordered[..] else {
            return Err(usage());
        };
        if count != ordered.len() {
            return Err(usage());
        }
        let (input, partition) = match data {
            ast::Expr::Prefixed { value, .. } => match &**value {
                ast::Expr::Tuple(parts) => self.table_argument(parts)?,
                _ => return Err(usage()),
            },
            ast::Expr::Subquery(query) => (self.nested(|| self.query(query))?.plan, Vec::new()),
            _ => return Err(usage()),
        };
        if kind != WindowKind::Session && !partition.is_empty() {
            return Err(invalid(
                "only SESSION takes PARTITION BY",
                &partition[0].span,
            ));
        }
        let named = plain_call(descriptor)
            .filter(|call| call.0 == "DESCRIPTOR")
            .and_then(|call| arguments(call.1));
        let Some([(None, column)]) = named.as_deref() else {
            return Err(usage());
        };
        let time = self.scalar(column, &Scope::of(&input, None, span))?;
        let added = Windowing::COLUMNS;
        if let Some(slot) = input
            .slots
            .iter()
            .find(|slot| added.contains(&slot.name.as_str()))
        {
            return Err(unsupported(
                format!("a window over a table that already has `{}`", slot.name),
                span,
            ));
        }
        let window = Window {
            is_bare,
            ..self.window(kind, &input, &time, intervals, span)?
        };
        Ok(input.window(Windowing {
            window: Arc::new(window),
            time,
            partition,
        }))
    }

    fn table_argument(&self, parts: &[ast::Expr]) -> Result<(Arc<LogicalPlan>, Vec<Expr>)> {
        let Some((table @ ast::Expr::CompoundIdentifier(name), keys)) = parts.split_first() else {
            return Err(unsupported("this table argument", &self.syntax.whole()));
        };
        let (name, span): (Vec<_>, _) = (
            name.iter().map(|part| part.value.clone()).collect(),
            self.syntax.of(table),
        );
        let input = self.relation(&name, &span)?;
        let scope = Scope::of(&input, name.last().map(String::as_str), &span);
        let keys = keys
            .iter()
            .map(|key| self.scalar(key, &scope))
            .collect::<Result<_>>()?;
        Ok((input, keys))
    }

    /// Whether a column is still a time attribute depends on the operators that Flink chooses.
    fn check_time_attribute(
        &self,
        input: &Arc<LogicalPlan>,
        time: &Expr,
        span: &Span,
    ) -> Result<()> {
        let rows = physical::plan(&normalize(input), self.shared.config).properties;

        if rows.updates == Updates::Surely {
            return Err(unsupported("a window over a result that updates", span));
        }
        if !rows.role_of(time).is_event_time() {
            let name = time.span.text();
            let message = format!("`{name}` is not a time attribute: it carries no watermark");
            let help = format!(
                "declare `WATERMARK FOR {name} AS {name} - INTERVAL '1' SECOND` in the table, \
                 and pass the column on unchanged"
            );
            return Err(Finding::error(Code::NoWatermark, message)
                .at(&time.span)
                .help(help));
        }
        if *rows.role_of(time) == Role::Rowtime && rows.holds_rows_back {
            let what = "a window on the time of rows that another operator has held back";
            return Err(unsupported(what, span));
        }
        Ok(())
    }

    /// What the table functions and the older `GROUP BY` functions share.
    pub(super) fn window(
        &self,
        kind: WindowKind,
        input: &Arc<LogicalPlan>,
        time: &Expr,
        intervals: &[&ast::Expr],
        span: &Span,
    ) -> Result<Window> {
        let required = kind.parameters().len();
        if !(required..=required + 1).contains(&intervals.len()) {
            return Err(invalid(
                format!(
                    "{} takes its {}",
                    kind.name(),
                    kind.parameters().join(" and ")
                ),
                span,
            ));
        }
        if !time.data_type.is_timestamp() {
            return Err(invalid(
                format!("a window needs a timestamp, not {}", time.data_type),
                &time.span,
            ));
        }
        if self.is_streaming() {
            self.check_time_attribute(input, time, span)?;
        }

        let intervals: Vec<Expr> = intervals
            .iter()
            .map(|expr| self.constant(expr))
            .collect::<Result<_>>()?;
        let mut lengths = Vec::new();
        for (index, interval) in intervals.iter().enumerate() {
            let length = interval.as_literal().and_then(|value| value.as_int());
            lengths.push(match (length, &interval.data_type) {
                (Some(..=0), DataType::Interval) if index < required => {
                    return Err(invalid("this interval must be positive", &interval.span));
                }
                (Some(length), DataType::Interval)
                    if length.abs() < CALENDAR.end && length % MILLISECOND == 0 =>
                {
                    length
                }
                (_, DataType::IntervalMonths) => {
                    return Err(invalid(
                        "a window cannot be measured in months or years",
                        &interval.span,
                    ));
                }
                _ => return Err(unsupported("this length of a window", &interval.span)),
            });
        }
        let window = Window {
            kind,
            slice: lengths[0],
            size: lengths[required - 1],
            offset: lengths.get(required).copied().unwrap_or(0),
            zone: matches!(time.data_type, DataType::TimestampLtz(_))
                .then_some(self.shared.config.zone),
            is_group_window: false,
            span: span.clone(),
            intervals: intervals
                .into_iter()
                .map(|interval| interval.span)
                .collect(),
            is_bare: false,
        };
        if window.copies() > MAX_COPIES {
            let message = format!(
                "each row would enter {} windows, and the limit is {MAX_COPIES}",
                window.copies()
            );
            return Err(Finding::bad_input(Code::TooLarge, message).at(span));
        }
        Ok(window)
    }
}
