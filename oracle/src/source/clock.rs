//! The watermark of a source.

use std::sync::Arc;

use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::expr::Expr;
use crate::time::Zone;

/// A table's `WATERMARK`, over the columns of its file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Clock {
    pub time: Expr,
    pub watermark: Expr,
    pub zone: Zone,
    /// A larger advance goes out at once. None if any advance may be held back.
    pub interval: Option<i64>,
}

/// How far the watermark has come. Flink starts both at 1970, and sends only what is later.
#[derive(Debug, Default)]
pub(super) struct Progress {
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
    pub fn sure(&self) -> i64 {
        visible(self.sent)
    }

    pub fn possible(&self) -> i64 {
        visible(self.highest)
    }

    /// Stamps each row with the watermark before it: a row goes out before the one that it causes.
    pub fn stamp(&mut self, batch: &mut Batch, caused: &Column, interval: Option<i64>) {
        let mut highest = self.highest;
        let mut before = |caused: i64| {
            let before = visible(highest);
            highest = highest.max(caused);
            before
        };
        let possible: Vec<i64> = match caused {
            Column::Ints(caused) => caused.iter().map(|caused| before(*caused)).collect(),
            _ => (0..batch.len)
                .map(|row| before(caused.int(row).unwrap_or(0)))
                .collect(),
        };
        self.highest = highest;
        let possible = Arc::new(possible);
        batch.possible = Column::Ints(Arc::clone(&possible));
        match interval {
            None => {}
            Some(0) => (batch.sure, self.sent) = (batch.possible.clone(), self.highest),
            Some(interval) => {
                let mut send = |highest: i64| {
                    if highest > self.sent + interval {
                        self.sent = highest;
                    }
                    visible(self.sent)
                };
                batch.sure = Column::ints(possible.iter().map(|highest| send(*highest)));
                send(highest);
            }
        }
    }
}
