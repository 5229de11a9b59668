//! Keeps the rows that meet a condition.

use super::context::Run;
use super::operator::{Emit, Operator};
use crate::functions::Expr;
use crate::values::{Batch, Result};

pub(super) struct Filter(pub Expr);

impl Operator for Filter {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        match run.scalars.matching(&self.0, &batch)? {
            rows if rows.is_empty() => Ok(()),
            rows if rows.len() == batch.len => emit(batch, run),
            rows => emit(batch.take(&rows), run),
        }
    }
}
