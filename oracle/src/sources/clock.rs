//! The watermark of a source.

use common::time::Zone;

use crate::functions::Expr;
use crate::values::{Batch, Column, NO_WATERMARK};

/// A table's `WATERMARK`, over its stored columns.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Clock {
    pub time: Expr,
    pub watermark: Expr,
    pub zone: Zone,
    /// A larger advance goes out at once. None if any advance may be held back.
    pub interval: Option<i64>,
}

/// A batch, and the watermark after it: at least `sure` and at most `possible`.
pub(crate) struct Delivery {
    pub batch: Batch,
    pub sure: i64,
    pub possible: i64,
}

/// How far the watermark has come. Flink starts both at 1970, and sends only what is later.
#[derive(Debug)]
pub(super) struct Progress {
    interval: Option<i64>,
    highest: i64,
    sent: i64,
}

fn visible(watermark: i64) -> i64 {
    if watermark > 0 {
        watermark
    } else {
        NO_WATERMARK
    }
}

impl Progress {
    pub fn new(interval: Option<i64>) -> Self {
        Self {
            interval,
            highest: 0,
            sent: 0,
        }
    }

    /// `caused` has the watermark that each row causes, if the table has one.
    pub fn deliver(&mut self, mut batch: Batch, caused: Option<&Column>) -> Delivery {
        if let Some(caused) = caused {
            self.stamp(&mut batch, caused);
        }
        Delivery {
            batch,
            sure: visible(self.sent),
            possible: visible(self.highest),
        }
    }

    /// Stamps each row with the watermark before it: a row goes out before the one that it causes.
    fn stamp(&mut self, batch: &mut Batch, caused: &Column) {
        let mut highest = self.highest;
        let mut before = |caused: i64| {
            let before = visible(highest);
            highest = highest.max(caused);
            before
        };
        batch.possible = match caused {
            Column::Ints(caused) => Column::ints(caused.iter().map(|caused| before(*caused))),
            _ => Column::ints((0..batch.len).map(|row| before(caused.int(row).unwrap_or(0)))),
        };
        self.highest = highest;

        match self.interval {
            None => {}
            Some(0) => {
                batch.sure = batch.possible.clone();
                self.sent = highest;
            }
            Some(interval) => {
                let mut send = |highest: i64| {
                    if highest > self.sent + interval {
                        self.sent = highest;
                    }
                    visible(self.sent)
                };
                batch.sure = Column::ints((0..batch.len).map(|row| send(batch.possible_at(row))));
                send(highest);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: i64 = NO_WATERMARK;

    /// The sure and the possible watermark that each row meets.
    fn stamps(caused: &[i64], interval: Option<i64>) -> Vec<[i64; 2]> {
        let rows = Batch::new(Vec::new(), caused.len(), Column::NULL);
        let caused = Column::ints(caused.iter().copied());
        let batch = Progress::new(interval).deliver(rows, Some(&caused)).batch;

        (0..batch.len)
            .map(|row| [batch.sure_at(row), batch.possible_at(row)])
            .collect()
    }

    #[test]
    fn a_row_goes_out_before_the_watermark_that_it_causes() {
        assert_eq!(
            stamps(&[5, 3, 9, 1], Some(0)),
            [[NONE, NONE], [5, 5], [5, 5], [9, 9]]
        );
    }

    #[test]
    fn there_is_no_watermark_before_1970() {
        assert_eq!(stamps(&[-5, 0, 1], Some(0)), [[NONE, NONE]; 3]);
    }

    #[test]
    fn a_small_advance_may_wait_for_the_timer() {
        assert_eq!(
            stamps(&[300, 500, 501, 0], Some(200)),
            [[NONE, NONE], [300, 300], [300, 500], [501, 501]]
        );
    }

    #[test]
    fn a_watermark_that_may_be_held_back_is_never_sure() {
        assert_eq!(stamps(&[300, 0], None), [[NONE, NONE], [NONE, 300]]);
    }
}
