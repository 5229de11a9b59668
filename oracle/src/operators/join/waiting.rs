//! The rows that wait in a join.

use crate::logical::Side;
use crate::operators::state::Gatherer;
use crate::values::{Batch, ENDED};

pub(super) struct Waiting {
    sides: [Gatherer; 2],
    /// How many rows were put back after the last look at them.
    put_back: usize,
}

impl Waiting {
    pub fn new(widths: [usize; 2]) -> Self {
        Self {
            sides: widths.map(Gatherer::new),
            put_back: 0,
        }
    }

    pub fn add(&mut self, side: Side, batch: &Batch) {
        self.sides[side].extend(batch);
    }

    pub fn len(&self, side: Side) -> usize {
        self.sides[side].len()
    }

    pub fn bytes(&self) -> usize {
        self.sides.iter().map(Gatherer::bytes).sum()
    }

    /// A look at all the rows waits until their number has doubled, so that each row costs the same
    /// however many others wait with it.
    pub fn is_worth_a_look(&self, watermark: i64) -> bool {
        let rows = self.len(Side::Left) + self.len(Side::Right);
        watermark == ENDED || rows >= Batch::ROWS.max(2 * self.put_back)
    }

    pub fn take(&mut self) -> [Batch; 2] {
        self.put_back = 0;
        self.sides.each_mut().map(Gatherer::take)
    }

    /// Of rows that were taken, returns those that are due, and puts the others back.
    pub fn keep_unless_due(
        &mut self,
        side: Side,
        rows: Batch,
        is_due: impl Fn(&Batch, usize) -> bool,
    ) -> Batch {
        let (due, staying): (Vec<u32>, Vec<u32>) =
            (0..rows.len as u32).partition(|row| is_due(&rows, *row as usize));
        if staying.is_empty() {
            return rows;
        }

        self.put_back += staying.len();
        self.add(side, &rows.take(&staying));
        rows.take(&due)
    }
}
