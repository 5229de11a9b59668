//! Gathers rows into batches.

use crate::operators::context::Run;
use crate::operators::operator::Emit;
use crate::values::{Batch, Builder, Result, Rows, Value};

pub(crate) struct Gatherer {
    rows: Rows,
    origins: Builder,
}

impl Gatherer {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Rows::new(width),
            origins: Builder::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes() + self.origins.bytes()
    }

    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = Value>, origins: Value) {
        self.rows.push(row);
        self.origins.push(origins);
    }

    pub fn extend(&mut self, batch: &Batch) {
        self.rows.extend(&batch.columns, batch.len);
        self.origins.extend(&batch.origins, batch.len);
    }

    /// All the rows so far, as inserts that are never late.
    pub fn take(&mut self) -> Batch {
        let Self { rows, origins } = std::mem::replace(self, Self::new(self.rows.width()));
        let len = rows.len();
        Batch::new(rows.into_columns(), len, origins.finish())
    }

    pub fn flush(&mut self, run: &mut Run, emit: Emit) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        emit(self.take(), run)
    }

    #[inline]
    pub fn flush_if_full(&mut self, run: &mut Run, emit: Emit) -> Result<()> {
        if self.rows.len() < Batch::ROWS {
            return Ok(());
        }
        emit(self.take(), run)
    }
}
