//! What becomes of the rows of one group. Windows of every kind work with every fold.

use smallvec::SmallVec;

use super::{Output, Run};
use crate::aggregate::{Accumulator, AggregateCall};
use crate::batch::Batch;
use crate::column::Column;
use crate::expr::Expr;
use crate::origin::{Lineage, Origin};
use crate::problem::Result;
use crate::value::Value;

pub(super) trait Fold: Send {
    type State: Clone + Send;

    /// What `add` needs of a batch.
    fn prepare(&self, batch: &Batch, run: &mut Run) -> Result<Vec<Column>>;
    fn start(&self) -> Self::State;
    fn add(&self, state: &mut Self::State, prepared: &[Column], batch: &Batch, row: usize);
    /// Adds the rows from `first` on, each to the state of its slot.
    fn add_all(
        &self,
        states: &mut [Self::State],
        slots: &[u32],
        first: usize,
        prepared: &[Column],
        batch: &Batch,
    ) {
        (first..)
            .zip(slots)
            .for_each(|(row, slot)| self.add(&mut states[*slot as usize], prepared, batch, row));
    }
    fn merge(&self, state: &mut Self::State, other: &Self::State);
    /// `bounds` has the three window columns, unless the rows brought their own.
    fn finish(
        &self,
        state: &Self::State,
        key: &[Value],
        bounds: &[Value],
        output: &mut Output,
        run: &mut Run,
    ) -> Result<()>;
}

/// Where a key column of an aggregate's result comes from.
pub(super) enum KeyPart {
    Key(usize),
    Bound(usize),
}

pub(super) struct Totals {
    pub layout: Vec<KeyPart>,
    /// The calls that something needs, with their places among all calls.
    pub calls: Vec<(usize, AggregateCall)>,
    pub call_count: usize,
    pub is_in_order: bool,
    pub keeps_lineage: bool,
}

#[derive(Clone)]
pub(super) struct Total {
    accumulators: SmallVec<[Accumulator; 2]>,
    first: Option<Origin>,
    lineage: Option<Box<Lineage>>,
}

impl Fold for Totals {
    type State = Total;

    /// Each call's argument, with NULL where its FILTER refuses the row.
    fn prepare(&self, batch: &Batch, run: &mut Run) -> Result<Vec<Column>> {
        let argument = |(_, call): &(usize, AggregateCall)| {
            let values = run.scalars.evaluate(&call.argument, batch)?;
            let Some(filter) = &call.filter else {
                return Ok(values);
            };
            let mut kept = vec![Value::Null; batch.len];
            for row in run.scalars.matching(filter, batch)? {
                kept[row as usize] = values.value(row as usize);
            }
            Ok(kept.into_iter().collect())
        };
        self.calls.iter().map(argument).collect()
    }

    fn start(&self) -> Total {
        let accumulators = self.calls.iter().map(|(_, call)| call.start()).collect();
        Total {
            accumulators,
            first: None,
            lineage: self.keeps_lineage.then(Box::default),
        }
    }

    #[inline]
    fn add(&self, total: &mut Total, prepared: &[Column], batch: &Batch, row: usize) {
        if total.first.is_none() {
            total.first = Origin::first(&batch.origins.get(row));
        }
        if let Some(lineage) = &mut total.lineage {
            lineage.add(&batch.origins.get(row));
        }
        for ((state, column), (_, call)) in
            total.accumulators.iter_mut().zip(prepared).zip(&self.calls)
        {
            match (state, column) {
                (Accumulator::Count(count), Column::Ints(_) | Column::Constant(Value::Int(_))) => {
                    *count += 1
                }
                (state @ Accumulator::Exact { .. }, Column::Ints(values)) => {
                    state.add_exact(values[row].into(), 1)
                }
                (state, _) => {
                    let value = column.get(row);
                    if !value.is_null() {
                        call.add(state, &value, || batch.origins.int(row).unwrap_or(0));
                    }
                }
            }
        }
    }

    /// Counts and sums go a column at a time, through a small table that stays in the cache.
    fn add_all(
        &self,
        totals: &mut [Total],
        slots: &[u32],
        first: usize,
        prepared: &[Column],
        batch: &Batch,
    ) {
        let is_plain = |(state, column): (&Accumulator, &Column)| {
            matches!(
                (state, column),
                (
                    Accumulator::Count(_),
                    Column::Ints(_) | Column::Constant(Value::Int(_))
                ) | (Accumulator::Exact { .. }, Column::Ints(_))
            )
        };
        if self.keeps_lineage
            || totals.len() * 4 > slots.len()
            || !totals[0].accumulators.iter().zip(prepared).all(is_plain)
        {
            return (first..).zip(slots).for_each(|(row, slot)| {
                self.add(&mut totals[*slot as usize], prepared, batch, row)
            });
        }
        let mut counts = vec![0; totals.len()];
        match &mut counts[..] {
            [only] => *only = slots.len() as i64,
            counts => slots.iter().for_each(|slot| counts[*slot as usize] += 1),
        }
        if totals.iter().any(|total| total.first.is_none()) {
            for (row, slot) in (first..).zip(slots) {
                let total = &mut totals[*slot as usize];
                total.first = total
                    .first
                    .or_else(|| Origin::first(&batch.origins.get(row)));
            }
        }
        for (call, column) in prepared.iter().enumerate() {
            let mut sums = vec![0; totals.len()];
            match (column, &mut sums[..]) {
                (Column::Ints(values), [only]) => {
                    *only = values[first..][..slots.len()]
                        .iter()
                        .map(|value| i128::from(*value))
                        .sum()
                }
                (Column::Ints(values), sums) => slots
                    .iter()
                    .zip(&values[first..])
                    .for_each(|(slot, value)| sums[*slot as usize] += i128::from(*value)),
                _ => {}
            }
            for ((total, sum), rows) in totals.iter_mut().zip(sums).zip(&counts) {
                match &mut total.accumulators[call] {
                    Accumulator::Count(count) => *count += rows,
                    state => state.add_exact(sum, *rows),
                }
            }
        }
    }

    fn merge(&self, total: &mut Total, other: &Total) {
        total.first = total.first.into_iter().chain(other.first).min();
        if let Some((lineage, more)) = total.lineage.as_mut().zip(other.lineage.as_ref()) {
            lineage.merge(more);
        }
        for ((state, more), (_, call)) in total
            .accumulators
            .iter_mut()
            .zip(&other.accumulators)
            .zip(&self.calls)
        {
            call.merge(state, more);
        }
    }

    fn finish(
        &self,
        total: &Total,
        key: &[Value],
        bounds: &[Value],
        output: &mut Output,
        run: &mut Run,
    ) -> Result<()> {
        let mut results: SmallVec<[Value; 4]> = smallvec::smallvec![Value::Null; self.call_count];
        for (state, (place, call)) in total.accumulators.iter().zip(&self.calls) {
            let (value, overflowed) = call
                .finish(state, self.is_in_order)
                .map_err(|fault| fault.at(&call.span))?;
            if overflowed {
                run.scalars
                    .note_overflow(&call.span, &call.data_type, total.first);
            }
            results[*place] = value;
        }
        let keys = self.layout.iter().map(|part| match part {
            KeyPart::Key(index) => key[*index].clone(),
            KeyPart::Bound(index) => bounds[*index].clone(),
        });
        output.push(
            keys.chain(results),
            total
                .lineage
                .as_ref()
                .map_or(Value::Null, |lineage| lineage.to_value()),
        );
        Ok(())
    }
}

/// Keeps the rows as they are, for the bare rows of a SESSION.
pub(super) struct Keep;

impl Fold for Keep {
    /// Each row's values, then its origins.
    type State = Vec<Box<[Value]>>;

    fn prepare(&self, _: &Batch, _: &mut Run) -> Result<Vec<Column>> {
        Ok(Vec::new())
    }

    fn start(&self) -> Self::State {
        Vec::new()
    }

    fn add(&self, rows: &mut Self::State, _: &[Column], batch: &Batch, row: usize) {
        rows.push(batch.row(row).chain([batch.origins.value(row)]).collect());
    }

    fn merge(&self, rows: &mut Self::State, other: &Self::State) {
        rows.extend_from_slice(other);
    }

    fn finish(
        &self,
        rows: &Self::State,
        _: &[Value],
        bounds: &[Value],
        output: &mut Output,
        _: &mut Run,
    ) -> Result<()> {
        for (origins, values) in rows.iter().filter_map(|row| row.split_last()) {
            output.push(values.iter().chain(bounds).cloned(), origins.clone());
        }
        Ok(())
    }
}

/// Evaluates the keys of a grouping, which must be exact.
pub(super) fn key_columns(keys: &[Expr], batch: &Batch, run: &mut Run) -> Result<Vec<Column>> {
    let columns = run.scalars.all(keys, batch)?;
    match keys
        .iter()
        .zip(&columns)
        .find(|(key, column)| key.data_type.is_floating() && column.holds_near())
    {
        Some((key, _)) => Err(crate::problem::unsupported(
            "a key that is a rounded floating-point result",
            &key.span,
        )),
        None => Ok(columns),
    }
}
