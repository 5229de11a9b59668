//! TUMBLE, HOP and CUMULATE on their own: each row comes out once for each of its windows, however
//! late it is.

use super::context::Run;
use super::operator::{Emit, Operator};
use super::state::{note_placements, time_column};
use crate::logical::Windowing;
use crate::values::{Batch, Column, Result};

pub(super) struct WindowTable(pub Windowing);

impl Operator for WindowTable {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let window = &self.0.window;
        let times = time_column(&self.0, &batch, run)?;
        note_placements(window, &times, &batch, run);

        let mut rows = Vec::new();
        let mut ends = Vec::new();
        for row in 0..batch.len {
            if let Some(time) = times.int(row) {
                ends.extend(window.each_end(window.ends(time).0));
                rows.resize(ends.len(), row as u32);
            }

            let is_last = row + 1 == batch.len;
            if rows.len() >= Batch::ROWS || (is_last && !rows.is_empty()) {
                run.count_made(rows.len(), &window.span)?;
                emit(self.with_bounds(batch.take(&rows), &ends), run)?;
                rows.clear();
                ends.clear();
            }
        }
        Ok(())
    }
}

impl WindowTable {
    fn with_bounds(&self, mut copies: Batch, ends: &[i64]) -> Batch {
        let window = &self.0.window;
        copies.columns.extend([
            Column::ints(ends.iter().map(|end| window.start_of(*end))),
            Column::ints(ends.iter().copied()),
            Column::ints(ends.iter().map(|end| window.time_of(*end))),
        ]);
        copies
    }
}
