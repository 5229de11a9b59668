//! Says which independent part of the result each row is in.

use super::context::{PartId, Run};
use super::operator::{Emit, Operator};
use crate::values::{Batch, Column, Result};

pub(super) struct Label {
    pub branch: usize,
    /// The columns that separate the parts.
    pub columns: Vec<usize>,
}

impl Operator for Label {
    fn on_rows(&mut self, _: usize, mut batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let part_of = |row: usize| {
            let values = self
                .columns
                .iter()
                .map(|column| batch.columns[*column].value(row));
            PartId::of(self.branch, values).0
        };
        batch.parts = Column::ints((0..batch.len).map(part_of));
        emit(batch, run)
    }
}
