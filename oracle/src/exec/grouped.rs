//! Groups rows by key and by TUMBLE, HOP or CUMULATE window, and folds each group.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::firing::{Arrival, Firing};
use super::fold::{Fold, key_columns};
use super::groups::{Groups, SlotCache};
use super::rows::{note_placements, time_column};
use super::sliding::Sliding;
use super::{ENDED, Emit, Output, Run, Stage};
use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::expr::Expr;
use crate::plan::WindowKeys;
use crate::problem::Result;
use crate::time::DAY;
use crate::value::Value;
use crate::window::{Ends, Window};

pub(super) enum Placement {
    /// Each row is added once, to the piece that all its windows share.
    ByTime(Arc<Window>, Expr),
    /// The rows carry their window's bounds, which are among the keys.
    ByBounds(WindowKeys),
    Unwindowed,
}

pub(super) struct Grouped<F: Fold> {
    fold: F,
    keys: Vec<Expr>,
    placement: Placement,
    pieces: BTreeMap<Ends, Groups<F::State>>,
    sliding: Sliding<F::State>,
    /// The end of the last window that has fired.
    fired: i64,
    firing: Firing,
    output: Output,
}

/// Rows in a row that go to one piece.
struct Stretch {
    /// None if they are in no window.
    ends: Option<Ends>,
    times: Range<i64>,
    /// Below this watermark, none of them is late.
    safe_below: i64,
}

impl<F: Fold> Grouped<F> {
    pub fn new(fold: F, keys: Vec<Expr>, placement: Placement, width: usize) -> Self {
        let (pieces, sliding, output) = (BTreeMap::new(), Sliding::new(), Output::new(width));
        Self {
            fold,
            keys,
            placement,
            pieces,
            sliding,
            fired: NO_WATERMARK,
            firing: Firing::default(),
            output,
        }
    }

    /// A batch aggregate with no keys gives a row even for no input.
    pub fn with_one_group(mut self) -> Self {
        self.pieces
            .entry(Ends::only(ENDED))
            .or_default()
            .slot(&[], 0, || self.fold.start());
        self
    }

    fn stretch(&mut self, time: Option<i64>, arrival: Arrival, run: &mut Run) -> Stretch {
        let (window, (mut ends, mut times)) = match (&self.placement, time) {
            (Placement::ByTime(window, _), Some(time)) => (window, window.ends(time)),
            (Placement::ByBounds(keys), Some(end)) => {
                (&keys.window, (Ends::only(end), end..end + 1))
            }
            (Placement::ByTime(..), None) => {
                return Stretch {
                    ends: None,
                    times: 0..0,
                    safe_below: ENDED,
                };
            }
            _ => {
                return Stretch {
                    ends: Some(Ends::only(ENDED)),
                    times: 0..1,
                    safe_below: ENDED,
                };
            }
        };
        while ends.first <= ends.last && self.firing.has_fired(window, ends.first, arrival, run) {
            run.notes.late(window, arrival.origin());
            if let Some(origin) = arrival
                .origin()
                .filter(|origin| run.observer.follows(*origin))
            {
                run.observer.placed(
                    origin,
                    window,
                    (window.start_of(ends.first), ends.first),
                    true,
                    run.files,
                );
            }
            ends.first += window.slice;
            times = 0..0;
        }
        Stretch {
            ends: (ends.first <= ends.last).then_some(ends),
            times,
            safe_below: window.fires_at(ends.first),
        }
    }

    fn finish(
        &mut self,
        groups: &Groups<F::State>,
        bounds: &[Value],
        run: &mut Run,
        emit: Emit,
    ) -> Result<()> {
        finish_groups(&self.fold, groups, bounds, &mut self.output, run, emit)
    }

    /// Fires each window in turn, for as long as pieces are in it.
    fn slide(&mut self, window: &Window, watermark: i64, run: &mut Run, emit: Emit) -> Result<()> {
        loop {
            let waiting = self.pieces.first_key_value().map(|(ends, _)| ends.first);
            let next = if self.sliding.is_empty() {
                waiting
            } else {
                Some(self.fired + window.slice)
            };
            let Some(end) = next.filter(|end| window.fires_at(*end) <= watermark) else {
                return Ok(());
            };
            while let Some(entry) = self
                .pieces
                .first_entry()
                .filter(|entry| entry.key().first <= end)
            {
                let (ends, piece) = entry.remove_entry();
                self.sliding.enter(ends.last, piece, &self.fold);
            }
            let start = window.start_of(end);
            run.notes.fired_at_end(window, start, end);
            let bounds = [start, end, window.time_of(end)].map(Value::Int);
            let total = self.sliding.total(&self.fold);
            super::rows::count_made(total.states.len(), &window.span, run)?;
            finish_groups(&self.fold, &total, &bounds, &mut self.output, run, emit)?;
            self.sliding.leave(end, &self.fold);
            self.fired = end;
        }
    }
}

fn finish_groups<F: Fold>(
    fold: &F,
    groups: &Groups<F::State>,
    bounds: &[Value],
    output: &mut Output,
    run: &mut Run,
    emit: Emit,
) -> Result<()> {
    for (key, state) in groups.iter() {
        fold.finish(state, key, bounds, output, run)?;
        output.flush_if_full(run, emit)?;
    }
    Ok(())
}

impl<F: Fold> Stage for Grouped<F> {
    fn push(&mut self, batch: Batch, run: &mut Run, _: Emit) -> Result<()> {
        let times = match &self.placement {
            Placement::ByTime(window, time) => {
                let times = time_column(window, time, &batch, run)?;
                note_placements(window, &times, &batch, run);
                times
            }
            Placement::ByBounds(keys) => batch.columns[keys.end].clone(),
            Placement::Unwindowed => Column::Constant(Value::Int(0)),
        };
        let keys = key_columns(&self.keys, &batch, run)?;
        let prepared = self.fold.prepare(&batch, run)?;
        let mut slots = SlotCache::new(&keys);
        let mut first = 0;
        while first < batch.len {
            let stretch = self.stretch(
                times.int(first),
                Arrival {
                    batch: &batch,
                    keys: &keys,
                    row: first,
                },
                run,
            );
            let rest = first + 1..batch.len;
            let alike = match (&times, &batch.possible) {
                (Column::Ints(times), Column::Ints(marks)) => {
                    let pairs = times[rest.clone()].iter().zip(&marks[rest]);
                    pairs
                        .take_while(|(time, mark)| {
                            stretch.times.contains(time) && **mark < stretch.safe_below
                        })
                        .count()
                }
                _ => {
                    let is_in = |row: &usize| {
                        times
                            .int(*row)
                            .is_some_and(|time| stretch.times.contains(&time))
                    };
                    rest.take_while(|row| {
                        is_in(row) && batch.possible_at(*row) < stretch.safe_below
                    })
                    .count()
                }
            };
            if let Some(ends) = stretch.ends {
                let groups = self.pieces.entry(ends).or_default();
                let slots = slots.of_rows(groups, first..first + alike + 1, || self.fold.start());
                self.fold
                    .add_all(&mut groups.states, slots, first, &prepared, &batch);
            }
            first += alike + 1;
        }
        Ok(())
    }

    fn advance(&mut self, watermark: i64, run: &mut Run, emit: Emit) -> Result<i64> {
        let window = match &self.placement {
            Placement::ByTime(window, _) | Placement::ByBounds(WindowKeys { window, .. }) => {
                Some(Arc::clone(window))
            }
            Placement::Unwindowed => None,
        };
        match (&self.placement, &window) {
            (Placement::ByTime(..), Some(window)) => self.slide(window, watermark, run, emit)?,
            _ => {
                let is_due = |end: i64| match &window {
                    Some(window) if end != ENDED => window.fires_at(end) <= watermark,
                    _ => watermark == ENDED,
                };
                while let Some(entry) = self
                    .pieces
                    .first_entry()
                    .filter(|entry| is_due(entry.key().first))
                {
                    let (Ends { first: end, .. }, groups) = entry.remove_entry();
                    if let Some(window) = window
                        .as_ref()
                        .filter(|w| end != ENDED && w.kind != crate::WindowKind::Session)
                    {
                        run.notes.fired_at_end(window, window.start_of(end), end);
                    }
                    self.finish(&groups, &[], run, emit)?;
                }
            }
        }
        self.output.flush(run, emit)?;
        Ok(passed_on(window.as_deref(), watermark))
    }
}

/// The watermark for the operators above. Where clocks change, `window_time` can lie before the
/// watermark that fired its window.
pub(super) fn passed_on(window: Option<&Window>, watermark: i64) -> i64 {
    match window {
        _ if watermark == ENDED => ENDED,
        Some(Window { zone: Some(_), .. }) => watermark.saturating_sub(DAY),
        Some(_) => watermark,
        None => NO_WATERMARK,
    }
}
