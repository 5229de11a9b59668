//! Guards an interval join, whose treatment of rows behind the watermark is not modelled.

use common::source::Span;

use super::context::Run;
use super::operator::{Emit, Operator};
use crate::values::{Batch, Origin, Result, unsupported};

pub(super) struct InTime {
    /// The column with the event time.
    pub time: usize,
    pub span: Span,
}

impl Operator for InTime {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let Some(row) = (0..batch.len).find(|row| batch.is_behind(*row, &batch.columns[self.time]))
        else {
            return emit(batch, run);
        };

        let finding = unsupported(
            "an interval join with a row behind the watermark",
            &self.span,
        );
        Err(run
            .files
            .blame(finding, Origin::first(&batch.origins.get(row))))
    }
}
