//! `UNION ALL`.

use super::context::Run;
use super::operator::{Emit, Operator};
use crate::values::{Batch, Result};

pub(super) struct Union;

impl Operator for Union {
    fn on_rows(&mut self, _: usize, mut batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        // Another input may hold the watermark back, so no row is surely late.
        batch.sure = Batch::NEVER_LATE;
        emit(batch, run)
    }
}
