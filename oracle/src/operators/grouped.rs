//! Groups rows by key and by TUMBLE, HOP or CUMULATE window, and folds each group.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::context::Run;
use super::folds::{Fold, Group};
use super::operator::{Emit, Operator, Watermark};
use super::state::{
    Arrival, Firing, Gatherer, Groups, Sliding, SlotCache, key_columns, note_placements, passed_on,
    time_column,
};
use crate::physical::{Grouper, Windows};
use crate::values::{Batch, Column, ENDED, Ends, NO_WATERMARK, Result, Value, Window, WindowKind};

pub(super) struct Grouped<F: Fold> {
    fold: F,
    grouper: Grouper,
    /// A row is added once, to the piece that all its windows share.
    pieces: BTreeMap<Ends, Groups<F::State>>,
    sliding: Sliding<F::State>,
    /// The end of the last window that has fired.
    fired: i64,
    firing: Firing,
    output: Gatherer,
}

/// The piece for rows that wait for the end of the input.
const UNTIL_THE_END: Ends = Ends {
    first: ENDED,
    last: ENDED,
};

/// Neighbouring rows that go to one piece.
struct Stretch {
    /// None if they are in no window.
    ends: Option<Ends>,
    times: Range<i64>,
    /// Below this watermark, none of them is late.
    safe_below: i64,
}

impl<F: Fold> Operator for Grouped<F> {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, _: Emit) -> Result<()> {
        let times = match &self.grouper.windows {
            Windows::ByTime(windowing) => {
                let times = time_column(windowing, &batch, run)?;
                note_placements(&windowing.window, &times, &batch, run);
                times
            }
            Windows::ByBounds(bounds) => batch.columns[bounds.end].clone(),
            Windows::None => Column::Constant(Value::Int(0)),
        };
        let keys = key_columns(&self.grouper.keys, &batch, run)?;
        let prepared = self.fold.prepare(&batch, run)?;
        let mut slots = SlotCache::new(&keys);

        let mut first = 0;
        while first < batch.len {
            let arrival = Arrival {
                batch: &batch,
                keys: &keys,
                row: first,
            };
            let stretch = self.stretch(times.int(first), arrival, run);
            let rows = first..first + 1 + stretch.count_from(first + 1, &times, &batch);

            if let Some(ends) = stretch.ends {
                let groups = self.pieces.entry(ends).or_default();
                let slots = slots.of_rows(groups, rows.clone(), || self.fold.start());
                self.fold
                    .add_all(&mut groups.states, slots, first, &prepared, &batch);
            }
            first = rows.end;
        }

        self.firing.end_batch(&batch);
        Ok(())
    }

    fn on_watermark(&mut self, watermark: Watermark, run: &mut Run, emit: Emit) -> Result<i64> {
        let now = self.firing.time.advance(watermark, run);
        let window = self.grouper.window().map(Arc::clone);

        match (&self.grouper.windows, &window) {
            (Windows::ByTime(_), Some(window)) => self.slide(window, now, run, emit)?,
            _ => self.fire_pieces(window.as_deref(), now, run, emit)?,
        }

        self.output.flush(run, emit)?;
        Ok(passed_on(window.as_deref(), now))
    }

    fn held_bytes(&self) -> usize {
        let all = self.pieces.values().chain(self.sliding.all_groups());
        all.map(|groups| groups.bytes(|state| self.fold.bytes(state)))
            .sum()
    }
}

impl<F: Fold> Grouped<F> {
    pub fn new(fold: F, grouper: Grouper, firing: Firing, width: usize) -> Self {
        Self {
            fold,
            grouper,
            pieces: BTreeMap::new(),
            sliding: Sliding::new(),
            fired: NO_WATERMARK,
            firing,
            output: Gatherer::new(width),
        }
    }

    /// A batch aggregate with no keys gives a row even for no input.
    pub fn with_one_group(mut self) -> Self {
        let groups = self.pieces.entry(UNTIL_THE_END).or_default();
        groups.slot(&[], 0, || self.fold.start());
        self
    }

    /// The stretch that starts with this row. `time` is the row's time, or its window's end.
    fn stretch(&mut self, time: Option<i64>, arrival: Arrival, run: &mut Run) -> Stretch {
        let (window, (mut ends, mut times)) = match (&self.grouper.windows, time) {
            (Windows::ByTime(windowing), Some(time)) => {
                (&windowing.window, windowing.window.ends(time))
            }
            (Windows::ByBounds(bounds), Some(end)) => {
                (&bounds.window, (Ends::only(end), end..end + 1))
            }
            (Windows::ByTime(_), None) => {
                return Stretch {
                    ends: None,
                    times: 0..0,
                    safe_below: ENDED,
                };
            }
            (Windows::ByBounds(_), None) => {
                return Stretch {
                    ends: Some(UNTIL_THE_END),
                    times: 0..0,
                    safe_below: ENDED,
                };
            }
            (Windows::None, _) => {
                return Stretch {
                    ends: Some(UNTIL_THE_END),
                    times: 0..1,
                    safe_below: ENDED,
                };
            }
        };

        while ends.first <= ends.last && self.firing.has_fired(window, ends.first, arrival, run) {
            run.note_late(
                window,
                (window.start_of(ends.first), ends.first),
                arrival.origin(),
            );
            ends.first += window.slice;
            times = 0..0;
        }

        Stretch {
            ends: (ends.first <= ends.last).then_some(ends),
            times,
            safe_below: window.fires_at(ends.first),
        }
    }

    /// Fires each window in turn, for as long as pieces are in it.
    fn slide(&mut self, window: &Window, now: i64, run: &mut Run, emit: Emit) -> Result<()> {
        while let Some(end) = self.next_end(window)
            && window.fires_at(end) <= now
        {
            while let Some(entry) = self.pieces.first_entry()
                && entry.key().first <= end
            {
                let (ends, piece) = entry.remove_entry();
                self.sliding.enter(ends.last, piece, &merger(&self.fold));
            }

            let start = window.start_of(end);
            self.firing.time.note_fired(window, start, end, run);

            let bounds = [start, end, window.time_of(end)].map(Value::Int);
            let total = self.sliding.total(&merger(&self.fold));
            run.count_made(total.states.len(), &window.span)?;
            finish_groups(&self.fold, &total, &bounds, &mut self.output, run, emit)?;

            if let copies @ 2.. = self.sliding.copies_made_by_leaving(end) {
                let bytes = total.bytes(|state| self.fold.bytes(state));
                run.memory
                    .check_room(bytes.saturating_mul(copies) / 2, &window.span)?;
            }
            self.sliding.leave(end, &merger(&self.fold));
            self.fired = end;
        }
        Ok(())
    }

    fn next_end(&self, window: &Window) -> Option<i64> {
        if self.sliding.is_empty() {
            self.pieces.first_key_value().map(|(ends, _)| ends.first)
        } else {
            Some(self.fired + window.slice)
        }
    }

    /// For pieces that are each a whole window, or in none.
    fn fire_pieces(
        &mut self,
        window: Option<&Window>,
        now: i64,
        run: &mut Run,
        emit: Emit,
    ) -> Result<()> {
        while let Some(entry) = self.pieces.first_entry() {
            let end = entry.key().first;
            let window = if end == ENDED { None } else { window };
            if window.map_or(ENDED, |window| window.fires_at(end)) > now {
                break;
            }

            // A session has been noted by the operator that formed it.
            if let Some(window) = window.filter(|window| window.kind != WindowKind::Session) {
                self.firing
                    .time
                    .note_fired(window, window.start_of(end), end, run);
            }
            finish_groups(
                &self.fold,
                &entry.remove(),
                &[],
                &mut self.output,
                run,
                emit,
            )?;
        }
        Ok(())
    }
}

fn merger<F: Fold>(fold: &F) -> impl Fn(&mut F::State, &F::State) {
    |state, other| fold.merge(state, other)
}

fn finish_groups<F: Fold>(
    fold: &F,
    groups: &Groups<F::State>,
    bounds: &[Value],
    output: &mut Gatherer,
    run: &mut Run,
    emit: Emit,
) -> Result<()> {
    for (key, state) in groups.iter() {
        fold.finish(state, Group { key, bounds }, output, run)?;
        output.flush_if_full(run, emit)?;
    }
    Ok(())
}

impl Stretch {
    /// How many rows from `first` on belong to it.
    fn count_from(&self, first: usize, times: &Column, batch: &Batch) -> usize {
        let belongs =
            |time: i64, watermark: i64| self.times.contains(&time) && watermark < self.safe_below;

        match (times, &batch.possible) {
            (Column::Ints(times), Column::Ints(marks)) => {
                let rows = times[first..].iter().zip(&marks[first..]);
                rows.take_while(|(time, mark)| belongs(**time, **mark))
                    .count()
            }
            _ => {
                let row_belongs = |row: &usize| {
                    times
                        .int(*row)
                        .is_some_and(|time| belongs(time, batch.possible_at(*row)))
                };
                (first..batch.len).take_while(row_belongs).count()
            }
        }
    }
}
