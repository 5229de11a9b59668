//! Evaluates an expression for all the rows of a batch.

use std::sync::Arc;

use common::source::Span;
use common::time::Zone;
use sql::DataType;

use super::expr::{Expr, Kind};
use super::function::{Arguments, Function};
use crate::values::{Batch, Builder, Column, Fault, NamedRows, Origin, Result, Value, unsupported};

/// What expressions need, and what they notice on the way.
#[derive(Debug, Clone)]
pub(crate) struct Scalars {
    pub zone: Zone,
    /// The value of each scalar subquery, by its number. None for one that is not used.
    pub subqueries: Vec<Option<Value>>,
    pub overflows: Vec<Overflow>,
    pub failure: Option<Failure>,
}

/// Why an expression gave no value, and on which row.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub fault: Fault,
    pub origin: Option<Origin>,
}

#[derive(Debug, Clone)]
pub(crate) struct Overflow {
    pub span: Span,
    pub data_type: DataType,
    pub rows: NamedRows,
}

impl Scalars {
    pub fn new(zone: Zone) -> Self {
        Self {
            zone,
            subqueries: Vec::new(),
            overflows: Vec::new(),
            failure: None,
        }
    }

    pub fn note_overflow(&mut self, span: &Span, data_type: &DataType, origin: Option<Origin>) {
        let known = self.overflows.iter().position(|known| known.span == *span);
        let index = known.unwrap_or_else(|| {
            self.overflows.push(Overflow {
                span: span.clone(),
                data_type: data_type.clone(),
                rows: NamedRows::default(),
            });
            self.overflows.len() - 1
        });
        self.overflows[index].rows.add(origin);
    }

    pub fn all(&mut self, exprs: &[Expr], batch: &Batch) -> Result<Vec<Column>> {
        exprs
            .iter()
            .map(|expr| self.evaluate(expr, batch))
            .collect()
    }

    /// The rows for which `condition` is true.
    pub fn matching(&mut self, condition: &Expr, batch: &Batch) -> Result<Vec<u32>> {
        let column = self.evaluate(condition, batch)?;
        let rows = 0..batch.len as u32;
        Ok(match &column {
            Column::Ints(flags) => rows
                .zip(&**flags)
                .filter(|f| *f.1 != 0)
                .map(|f| f.0)
                .collect(),
            _ => rows
                .filter(|row| column.int(*row as usize) == Some(1))
                .collect(),
        })
    }

    pub fn evaluate(&mut self, expr: &Expr, batch: &Batch) -> Result<Column> {
        match &expr.kind {
            _ if batch.len == 0 => Ok(Column::NULL),
            Kind::Column(index) => Ok(batch.columns[*index].clone()),
            Kind::Literal(value) => Ok(Column::Constant(value.clone())),
            Kind::Call(function) => self.call(function, expr, batch),
            Kind::And | Kind::Or => self.connective(expr, batch),
            Kind::Case | Kind::Coalesce => self.first_match(expr, batch),
            Kind::Subquery(number) => match self.subqueries.get(*number) {
                Some(Some(value)) => Ok(Column::Constant(value.clone())),
                _ => Err(unsupported("a subquery here", &expr.span)),
            },
            Kind::Pending(_) => Err(unsupported("an aggregate here", &expr.span)),
        }
    }

    /// Evaluates for some rows only, so that the others can neither fail nor overflow.
    fn at(&mut self, expr: &Expr, batch: &Batch, rows: &[u32]) -> Result<Column> {
        if rows.len() == batch.len {
            return self.evaluate(expr, batch);
        }
        let mut columns = vec![Column::NULL; batch.columns.len()];
        expr.columns()
            .into_iter()
            .for_each(|i| columns[i] = batch.columns[i].take(rows));
        self.evaluate(
            expr,
            &Batch::new(columns, rows.len(), batch.origins.take(rows)),
        )
    }

    fn connective(&mut self, expr: &Expr, batch: &Batch) -> Result<Column> {
        let decisive = i64::from(expr.kind == Kind::Or);
        let mut results = vec![Some(1 - decisive); batch.len];
        let mut open: Vec<u32> = (0..batch.len as u32).collect();
        for argument in &expr.arguments {
            let column = self.at(argument, batch, &open)?;
            let mut places = 0..;
            open.retain(|row| {
                let value = places.next().and_then(|place| column.int(place));
                if value != Some(1 - decisive) {
                    results[*row as usize] = value;
                }
                value != Some(decisive)
            });
        }
        Ok(results
            .into_iter()
            .map(|value| value.map_or(Value::Null, Value::Int))
            .collect())
    }

    fn first_match(&mut self, expr: &Expr, batch: &Batch) -> Result<Column> {
        let mut results = vec![Value::Null; batch.len];
        let mut open: Vec<u32> = (0..batch.len as u32).collect();
        for branch in expr
            .arguments
            .chunks(if expr.kind == Kind::Case { 2 } else { 1 })
        {
            let mut taken = std::mem::take(&mut open);
            if let [condition, _] = branch {
                let column = self.at(condition, batch, &taken)?;
                let mut places = 0..;
                let mut holds = || places.next().and_then(|place| column.int(place)) == Some(1);
                (taken, open) = taken.iter().partition(|_| holds());
            }
            let column = self.at(&branch[branch.len() - 1], batch, &taken)?;
            for (place, row) in taken.into_iter().enumerate() {
                match column.value(place) {
                    Value::Null if expr.kind == Kind::Coalesce => open.push(row),
                    value => results[row as usize] = value,
                }
            }
        }
        Ok(results.into_iter().collect())
    }

    fn call(&mut self, function: &Function, expr: &Expr, batch: &Batch) -> Result<Column> {
        let columns = self.all(&expr.arguments, batch)?;
        if let Some(column) = function.kernel.and_then(|kernel| kernel(expr, &columns)) {
            return Ok(column);
        }
        let mut values = Vec::with_capacity(columns.len());
        let mut at_row = |row: usize| -> Result<Value> {
            values.clear();
            values.extend(columns.iter().map(|column| column.value(row)));
            let origin = || Origin::first(&batch.origins.get(row));
            match apply(function, expr, &values, self.zone) {
                Ok((value, overflowed)) => {
                    if overflowed {
                        self.note_overflow(&expr.span, &expr.data_type, origin());
                    }
                    Ok(value)
                }
                Err(fault) => {
                    let finding = fault.clone().at(&expr.span);
                    self.failure = Some(Failure {
                        fault,
                        origin: origin(),
                    });
                    Err(finding)
                }
            }
        };
        let mut varying = columns
            .iter()
            .filter(|column| !matches!(column, Column::Constant(_)));
        match (varying.next(), varying.next()) {
            (None, _) => at_row(0).map(Column::Constant),
            // Text repeats, so each distinct value is worked on once.
            (
                Some(Column::Coded {
                    codes,
                    values: distinct,
                }),
                None,
            ) if distinct.len() < batch.len => {
                let mut results = vec![None; distinct.len()];
                for (row, code) in codes.iter().enumerate() {
                    if results[*code as usize].is_none() {
                        results[*code as usize] = Some(at_row(row)?);
                    }
                }
                let values = Arc::new(results.into_iter().map(Option::unwrap_or_default).collect());
                Ok(Column::Coded {
                    codes: Arc::clone(codes),
                    values,
                })
            }
            _ => {
                let mut results = Builder::default();
                (0..batch.len).try_for_each(|row| at_row(row).map(|value| results.push(value)))?;
                Ok(results.finish())
            }
        }
    }
}

/// The result, and whether it overflowed. A range of doubles is tried at each of its corners.
fn apply(
    function: &Function,
    expr: &Expr,
    values: &[Value],
    zone: Zone,
) -> Result<(Value, bool), Fault> {
    const UNSURE: Fault =
        Fault::Unsure("what depends on the last digits of a floating-point value");
    if !function.takes_nulls && values.iter().any(Value::is_null) {
        return Ok((Value::Null, false));
    }
    let once = |values: &[Value]| {
        let arguments = Arguments::new(values, expr, zone);
        (function.evaluate)(&arguments).map(|value| (value, arguments.has_overflowed()))
    };
    let is_near = |index: &usize| matches!(values[*index], Value::Near(_));
    let ranges: Vec<usize> = (0..values.len()).filter(is_near).collect();
    if ranges.is_empty() {
        return once(values);
    }
    if ranges.len() > 4 {
        return Err(UNSURE);
    }
    let at = |corner: Option<usize>| {
        let mut point = values.to_vec();
        for (bit, index) in ranges.iter().enumerate() {
            if let Value::Near(near) = values[*index] {
                let end = corner.map(|corner| [near.low, near.high][corner >> bit & 1]);
                point[*index] = Value::Double(end.unwrap_or(near.value));
            }
        }
        once(&point)
    };
    let (mut result, overflowed) = at(None)?;
    // Both ends of a range differ from a value inside it, which may yet be the true one.
    if let [a, b] = values
        && function.compares
        && let Some((a, b)) = a.as_range().zip(b.as_range())
        && a.low <= b.high
        && b.low <= a.high
    {
        return Err(UNSURE);
    }
    for corner in 0..1 << ranges.len() {
        let (other, _) = at(Some(corner))?;
        match result.as_range().zip(other.as_range()) {
            _ if result == other => {}
            Some((a, b)) if !a.value.is_nan() && !b.value.is_nan() => {
                result = Value::between(a.value, a.low.min(b.low), a.high.max(b.high));
            }
            _ => return Err(UNSURE),
        }
    }
    Ok((result, overflowed))
}

/// Works out a call on literals at once, unless the time zone or a warning has a part in it.
pub(super) fn fold(expr: Expr) -> Expr {
    let is_constant = |argument: &Expr| argument.as_literal().is_some() && !argument.uses_zone();
    if expr.uses_zone() || !expr.arguments.iter().all(is_constant) {
        return expr;
    }

    let mut scalars = Scalars::new(Zone::UTC);
    match scalars.evaluate(&expr, &Batch::unit()) {
        Ok(column) if scalars.overflows.is_empty() => {
            Expr::literal(column.value(0), expr.data_type, &expr.span)
        }
        _ => expr,
    }
}
