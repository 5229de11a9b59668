//! `VALUES`, and other rows that the plan itself holds.

use std::sync::Arc;

use super::context::Run;
use super::operator::{Emit, Operator, Watermark};
use crate::values::{Batch, Column, ENDED, Result, Rows};

pub(super) struct Constants(pub Arc<Rows>);

impl Operator for Constants {
    fn on_rows(&mut self, _: usize, _: Batch, _: &mut Run, _: Emit) -> Result<()> {
        unreachable!("it has no input")
    }

    /// With no input, its first watermark is its last.
    fn on_watermark(&mut self, _: Watermark, run: &mut Run, emit: Emit) -> Result<i64> {
        let columns = Rows::clone(&self.0).into_columns();
        emit(Batch::new(columns, self.0.len(), Column::NULL), run)?;
        Ok(ENDED)
    }
}
