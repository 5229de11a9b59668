//! The operators that hold no rows back.

use std::sync::Arc;

use common::finding::{Code, Finding};
use common::source::Span;

use super::{BATCH_ROWS, ENDED, Emit, Event, Operator, Run, Stage};
use crate::answer::Rows;
use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::expr::Expr;
use crate::origin::Origin;
use crate::problem::{Result, unsupported};
use crate::source::Source;
use crate::time::Zone;
use crate::trace::Journey;
use crate::value::Value;
use crate::window::Window;

/// The most rows that windows and joins may make in one query.
pub(crate) const MAX_MADE_ROWS: u64 = 100_000_000;

pub(super) fn too_many_rows(span: &Span) -> Finding {
    Finding::bad_input(
        Code::TooLarge,
        format!("this would make over {MAX_MADE_ROWS} rows, which is the limit"),
    )
    .at(span)
}

pub(super) fn count_made(rows: usize, span: &Span, run: &mut Run) -> Result<()> {
    run.notes.made += rows as u64;
    if run.notes.made > MAX_MADE_ROWS {
        Err(too_many_rows(span))
    } else {
        Ok(())
    }
}

pub(super) struct Read {
    pub scan: usize,
    pub lane: u32,
    pub source: Arc<Source>,
    pub sure: i64,
    pub possible: i64,
}

impl Read {
    fn observe(&self, batch: &Batch, run: &mut Run) -> Result<()> {
        run.observer.note_watermarks(self.scan, batch, run.files);
        let followed = batch.take(&run.observer.followed(batch, run.files));
        let clock = self.source.clock.as_ref();
        let times = clock.map_or(Ok(Column::NULL), |clock| {
            run.scalars.evaluate(&clock.time, &followed)
        })?;
        let is_instant = |time: &Expr| matches!(time.data_type, sql::DataType::TimestampLtz(_));
        let zone = clock
            .filter(|clock| is_instant(&clock.time))
            .map_or(Zone::UTC, |clock| clock.zone);
        for row in 0..followed.len {
            let origin = Origin(followed.origins.int(row).unwrap_or_default());
            let time = times.int(row).map(|time| zone.local(time));
            let watermark = Some(followed.possible_at(row))
                .filter(|mark| *mark != NO_WATERMARK)
                .map(|mark| zone.local(mark));
            let journey = Journey {
                line: run.files.locate(origin),
                time,
                watermark,
                key: None,
                windows: Vec::new(),
            };
            run.observer.arrived(self.scan, origin, journey);
        }
        Ok(())
    }
}

impl Operator for Read {
    fn step(&mut self, event: &Event, run: &mut Run, emit: Emit) -> Result<i64> {
        match *event {
            Event::Rows { scan, delivery } if scan == self.scan => {
                if !run.observer.watch.lines.is_empty() {
                    self.observe(&delivery.batch, run)?;
                }
                emit(
                    Batch {
                        lane: self.lane,
                        ..delivery.batch.clone()
                    },
                    run,
                )?;
                (self.sure, self.possible) = (delivery.sure, delivery.possible);
            }
            Event::End { scan } if scan == self.scan => {
                if self.source.fixture.is_some() && self.source.clock.is_some() {
                    let last = run.notes.last_watermark.get_or_insert(self.possible);
                    *last = self.possible.min(*last);
                }
                self.sure = ENDED;
            }
            _ => {}
        }
        Ok(self.sure)
    }
}

pub(super) struct Constants(pub Option<Arc<Rows>>);

impl Operator for Constants {
    fn step(&mut self, _: &Event, run: &mut Run, emit: Emit) -> Result<i64> {
        if let Some(rows) = self.0.take() {
            emit(
                Batch::new(Rows::clone(&rows).into_columns(), rows.len(), Column::NULL),
                run,
            )?;
        }
        Ok(ENDED)
    }
}

/// Gives the rows once for each list of columns.
pub(super) struct Project(pub Vec<Vec<Expr>>);

impl Stage for Project {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        self.0.iter().try_for_each(|columns| {
            emit(batch.with_columns(run.scalars.all(columns, &batch)?), run)
        })
    }
}

pub(super) struct Filter(pub Expr);

impl Stage for Filter {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        match run.scalars.matching(&self.0, &batch)? {
            rows if rows.is_empty() => Ok(()),
            rows if rows.len() == batch.len => emit(batch, run),
            rows => emit(batch.take(&rows), run),
        }
    }
}

/// The rows' times on the wall clock that cuts `window`.
pub(super) fn time_column(
    window: &Window,
    time: &Expr,
    batch: &Batch,
    run: &mut Run,
) -> Result<Column> {
    let times = run.scalars.evaluate(time, batch)?;
    let local = |row| {
        times
            .int(row)
            .map_or(Value::Null, |time| Value::Int(window.local(time)))
    };
    Ok(if window.zone.is_none_or(|zone| zone == Zone::UTC) {
        times
    } else {
        (0..batch.len).map(local).collect()
    })
}

/// Tells the observer which windows hold the rows that it follows.
pub(super) fn note_placements(window: &Window, times: &Column, batch: &Batch, run: &mut Run) {
    for row in run.observer.followed(batch, run.files) {
        let Some((origin, time)) = batch
            .origins
            .int(row as usize)
            .map(Origin)
            .zip(times.int(row as usize))
        else {
            continue;
        };
        run.observer
            .journey(origin)
            .into_iter()
            .for_each(|journey| journey.time = journey.time.or(Some(time)));
        for end in window.each_end(window.ends(time).0) {
            run.observer.placed(
                origin,
                window,
                (window.start_of(end), end),
                false,
                run.files,
            );
        }
    }
}

/// Gives each row once for each of its windows, however late it is.
pub(super) struct Assign {
    pub window: Arc<Window>,
    pub time: Expr,
}

impl Stage for Assign {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let window = &self.window;
        let times = time_column(window, &self.time, &batch, run)?;
        note_placements(window, &times, &batch, run);
        let (mut rows, mut ends) = (Vec::new(), Vec::new());
        for row in 0..batch.len {
            ends.extend(
                times
                    .int(row)
                    .into_iter()
                    .flat_map(|time| window.each_end(window.ends(time).0)),
            );
            rows.resize(ends.len(), row as u32);
            if rows.len() >= BATCH_ROWS || (row + 1 == batch.len && !rows.is_empty()) {
                count_made(rows.len(), &window.span, run)?;
                let mut copies = batch.take(&std::mem::take(&mut rows));
                copies.columns.extend([
                    Column::ints(ends.iter().map(|end| window.start_of(*end))),
                    Column::ints(ends.iter().copied()),
                    Column::ints(ends.drain(..).map(|end| window.time_of(end))),
                ]);
                emit(copies, run)?;
            }
        }
        Ok(())
    }
}

/// Guards an operator whose treatment of rows behind the watermark is not modelled.
pub(super) struct InTime {
    pub time: usize,
    pub what: &'static str,
    pub span: Span,
}

impl Stage for InTime {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let is_behind = |row: &usize| {
            batch.columns[self.time]
                .int(*row)
                .is_some_and(|time| time < batch.possible_at(*row))
        };
        match (0..batch.len).find(is_behind) {
            Some(row) => {
                let line = Origin::first(&batch.origins.get(row))
                    .map(|origin| format!(" ({})", run.files.locate(origin)));
                Err(unsupported(
                    format!(
                        "{} with a row behind the watermark{}",
                        self.what,
                        line.unwrap_or_default()
                    ),
                    &self.span,
                ))
            }
            None => emit(batch, run),
        }
    }
}

/// The watermark is the least of the inputs', so any of them may hold it back.
pub(super) struct Union(pub Vec<Box<dyn Operator>>);

impl Operator for Union {
    fn step(&mut self, event: &Event, run: &mut Run, emit: Emit) -> Result<i64> {
        let mut has_ended = true;
        for input in &mut self.0 {
            let mut racing = |batch: Batch, run: &mut Run| {
                emit(
                    Batch {
                        sure: Batch::NEVER_LATE,
                        ..batch
                    },
                    run,
                )
            };
            has_ended &= input.step(event, run, &mut racing)? == ENDED;
        }
        Ok(if has_ended { ENDED } else { NO_WATERMARK })
    }
}
