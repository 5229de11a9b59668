//! The evaluator: batches flow through a tree of operators in the order of their arrival.

mod choices;
mod compile;
mod firing;
mod flow;
mod fold;
mod grouped;
mod groups;
mod join;
mod notes;
mod rank;
mod rows;
mod run;
mod session;
mod sliding;
mod ties;

pub use run::{Evaluation, evaluate};

use crate::answer::{Rows, Tie};
use crate::batch::Batch;
use crate::column::Builder;
use crate::conditions::Config;
use crate::expr::Scalars;
use crate::origin::Files;
use crate::problem::Result;
use crate::source::Delivery;
use crate::trace::Observer;
use crate::value::Value;

/// The watermark of an input that has ended, which fires every window.
const ENDED: i64 = i64::MAX;
const BATCH_ROWS: usize = 4096;

enum Event<'a> {
    Start,
    Rows { scan: usize, delivery: &'a Delivery },
    End { scan: usize },
}

/// What the operators share during one way through a query.
struct Run<'a> {
    config: &'a Config,
    files: &'a Files,
    scalars: Scalars,
    choices: choices::Choices,
    notes: notes::Notes,
    observer: Observer,
    /// Rows that rank equal, before the operators above the ranking.
    ties: Vec<(Tie, Value)>,
}

type Emit<'a> = &'a mut dyn FnMut(Batch, &mut Run) -> Result<()>;

trait Operator: Send {
    /// Returns a watermark: no later row can change a window that fires at it.
    fn step(&mut self, event: &Event, run: &mut Run, emit: Emit) -> Result<i64>;
}

/// An operator with one input.
trait Stage: Send {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()>;

    fn advance(&mut self, watermark: i64, _: &mut Run, _: Emit) -> Result<i64> {
        Ok(watermark)
    }
}

struct Chain<S>(Box<dyn Operator>, S);

impl<S: Stage> Operator for Chain<S> {
    fn step(&mut self, event: &Event, run: &mut Run, emit: Emit) -> Result<i64> {
        let Self(input, stage) = self;
        let watermark = input.step(event, run, &mut |batch, run| stage.push(batch, run, emit))?;
        stage.advance(watermark, run, emit)
    }
}

/// Gathers the rows that an operator makes into batches.
struct Output {
    rows: Rows,
    origins: Builder,
}

impl Output {
    fn new(width: usize) -> Self {
        Self {
            rows: Rows::new(width),
            origins: Builder::default(),
        }
    }

    #[inline]
    fn push(&mut self, row: impl IntoIterator<Item = Value>, origins: Value) {
        self.rows.push(row);
        self.origins.push(origins);
    }

    fn take(&mut self) -> Batch {
        let Self { rows, origins } = std::mem::replace(self, Self::new(self.rows.width()));
        let len = rows.len();
        Batch::new(rows.into_columns(), len, origins.finish())
    }

    fn flush(&mut self, run: &mut Run, emit: Emit) -> Result<()> {
        if self.rows.is_empty() {
            Ok(())
        } else {
            emit(self.take(), run)
        }
    }

    #[inline]
    fn flush_if_full(&mut self, run: &mut Run, emit: Emit) -> Result<()> {
        if self.rows.len() < BATCH_ROWS {
            Ok(())
        } else {
            self.flush(run, emit)
        }
    }
}
