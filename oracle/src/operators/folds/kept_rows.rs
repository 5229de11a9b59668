//! Keeps the rows as they are, for a SESSION on its own.

use super::fold::{Fold, Group};
use crate::operators::context::Run;
use crate::operators::state::Gatherer;
use crate::values::{Batch, Column, Result, Value, bytes_of};

pub(crate) struct KeptRows;

#[derive(Clone)]
pub(crate) struct KeptRow {
    values: Box<[Value]>,
    origins: Value,
}

impl Fold for KeptRows {
    type State = Vec<KeptRow>;

    fn prepare(&self, _: &Batch, _: &mut Run) -> Result<Vec<Column>> {
        Ok(Vec::new())
    }

    fn start(&self) -> Self::State {
        Vec::new()
    }

    fn add(&self, rows: &mut Self::State, _: &[Column], batch: &Batch, row: usize) {
        rows.push(KeptRow {
            values: batch.row(row).collect(),
            origins: batch.origins.value(row),
        });
    }

    fn merge(&self, rows: &mut Self::State, other: &Self::State) {
        rows.extend_from_slice(other);
    }

    fn finish(
        &self,
        rows: &Self::State,
        group: Group,
        output: &mut Gatherer,
        _: &mut Run,
    ) -> Result<()> {
        for KeptRow { values, origins } in rows {
            output.push(values.iter().chain(group.bounds).cloned(), origins.clone());
        }
        Ok(())
    }

    fn bytes(&self, rows: &Self::State) -> usize {
        let values_at = |row: usize| rows[row].values.iter().map(Value::bytes).sum();
        size_of_val(&rows[..]) + bytes_of(rows.len(), values_at)
    }
}
