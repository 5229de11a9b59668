//! Measures what holds rows against the memory budget.
//!
//! Measuring takes time, so it waits until the holder may have grown by a quarter. A row can cost
//! many times its own size, as when it starts a group. So the wait is worked out from what the rows
//! before the last measurement have cost.

use common::source::Span;

use super::context::Run;
use crate::values::{Batch, Result};

#[derive(Default)]
pub(super) struct Meter {
    /// At the last measurement.
    held: usize,
    /// The bytes of the rows since then.
    arrived: usize,
    /// How many may arrive before the next.
    allowance: usize,
}

impl Meter {
    pub fn count(&mut self, batch: &Batch) {
        self.arrived += batch.bytes();
    }

    pub fn check(
        &mut self,
        measure: impl FnOnce() -> usize,
        span: Option<&Span>,
        run: &mut Run,
    ) -> Result<()> {
        if self.arrived <= self.allowance {
            return Ok(());
        }

        let before = self.held;
        self.record(measure(), run.memory.grain());
        run.memory
            .change(before, self.held, span.unwrap_or(run.span))
    }

    fn record(&mut self, held: usize, grain: usize) {
        let growth = held.saturating_sub(self.held);
        let cost_per_byte = growth.div_ceil(self.arrived).max(1);

        self.allowance = grain.max(held / 4) / cost_per_byte;
        self.held = held;
        self.arrived = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_more_a_row_costs_the_sooner_its_holder_is_measured_again() {
        let allowance_after = |arrived, held| {
            let mut meter = Meter {
                arrived,
                ..Meter::default()
            };
            meter.record(held, 100);
            meter.allowance
        };

        assert_eq!(allowance_after(8000, 0), 100);
        assert_eq!(allowance_after(8000, 8000), 2000);
        assert_eq!(allowance_after(80, 8000), 20);
    }
}
