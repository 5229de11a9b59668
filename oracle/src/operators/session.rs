//! SESSION windows, which grow and merge as rows arrive.

use itertools::Itertools;
use smallvec::SmallVec;

use super::context::Run;
use super::folds::{Fold, Group};
use super::operator::{Emit, Operator, Watermark};
use super::state::{
    Arrival, Firing, Gatherer, Groups, SlotCache, key_columns, passed_on, time_column,
};
use crate::functions::Expr;
use crate::logical::Windowing;
use crate::values::{Batch, Column, ENDED, NO_WATERMARK, Origin, Result, Value};

pub(super) struct Sessions<F: Fold> {
    fold: F,
    windowing: Windowing,
    /// Each key's open sessions, in order.
    open: Groups<OpenSessions<F::State>>,
    firing: Firing,
    output: Gatherer,
    /// Looking at every key costs as much as this many rows did, so it waits for them.
    rows_until_sweep: usize,
    swept_at: i64,
}

type OpenSessions<S> = SmallVec<[Session<S>; 1]>;

struct Session<S> {
    start: i64,
    end: i64,
    state: S,
    followed: Vec<Origin>,
}

impl<F: Fold> Operator for Sessions<F> {
    fn on_rows(&mut self, _: usize, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let times = time_column(&self.windowing, &batch, run)?;
        let keys = key_columns(&self.windowing.partition, &batch, run)?;
        let prepared = self.fold.prepare(&batch, run)?;
        let follows_some = !run.observer.followed(&batch, run.files).is_empty();
        let mut slots = SlotCache::new(&keys);

        for row in 0..batch.len {
            let Some(time) = times.int(row) else { continue };
            let slot = slots.slot(&mut self.open, row, OpenSessions::new);
            let window = &self.windowing.window;

            // Most rows only extend their key's latest session.
            if let Some(last) = self.open.states[slot].last_mut()
                && (last.start..=last.end).contains(&time)
                && window.fires_at(last.end) > batch.possible_at(row)
                && !follows_some
            {
                last.end = last.end.max(time + window.size);
                self.fold.add(&mut last.state, &prepared, &batch, row);
                continue;
            }

            let arrival = Arrival {
                batch: &batch,
                keys: &keys,
                row,
            };
            self.add(slot, time, arrival, &prepared, run)?;
        }

        self.firing.end_batch(&batch);
        self.rows_until_sweep = self.rows_until_sweep.saturating_sub(batch.len);
        self.output.flush_if_full(run, emit)
    }

    fn on_watermark(&mut self, watermark: Watermark, run: &mut Run, emit: Emit) -> Result<i64> {
        let now = self.firing.time.advance(watermark, run);
        if now > self.swept_at && (self.rows_until_sweep == 0 || now == ENDED) {
            self.sweep(now, run, emit)?;
        }

        self.output.flush(run, emit)?;
        Ok(passed_on(Some(&self.windowing.window), self.swept_at))
    }

    fn held_bytes(&self) -> usize {
        let bytes =
            |session: &Session<F::State>| size_of_val(session) + self.fold.bytes(&session.state);
        self.open.bytes(|sessions| sessions.iter().map(bytes).sum())
    }
}

impl<F: Fold> Sessions<F> {
    pub fn new(fold: F, windowing: Windowing, firing: Firing, width: usize) -> Self {
        Self {
            fold,
            windowing,
            open: Groups::default(),
            firing,
            output: Gatherer::new(width),
            rows_until_sweep: 0,
            swept_at: NO_WATERMARK,
        }
    }

    fn add(
        &mut self,
        slot: usize,
        time: i64,
        arrival: Arrival,
        prepared: &[Column],
        run: &mut Run,
    ) -> Result<()> {
        let Arrival { batch, row, .. } = arrival;

        // The row touches a session that ends at its time. Flink may not have fired that yet.
        if batch.sure_at(row) < self.firing.time.now() {
            let touched_fires_at = self.windowing.window.fires_at(time);
            self.firing.time.require_before(touched_fires_at, run);
        }

        let followed = arrival
            .origin()
            .filter(|origin| run.observer.follows(*origin));
        if let Some(origin) = followed {
            self.note_key(origin, time, arrival, run);
        }

        match self.place(slot, time, arrival, run)? {
            Some(place) => {
                let session = &mut self.open.states[slot][place];
                session.followed.extend(followed);
                self.fold.add(&mut session.state, prepared, batch, row);
            }
            None => {
                let window = &self.windowing.window;
                run.note_late(window, (time, time + window.size), arrival.origin());
            }
        }
        Ok(())
    }

    /// The place of the session that takes in a row at `start`. None if the row is late.
    fn place(
        &mut self,
        slot: usize,
        start: i64,
        arrival: Arrival,
        run: &mut Run,
    ) -> Result<Option<usize>> {
        let end = start + self.windowing.window.size;
        let first = self.open.states[slot].partition_point(|session| session.end < start);

        // A session that has fired is forgotten, so the row cannot join it.
        while let Some(session) = self.open.states[slot].get(first)
            && session.start <= end
            && self
                .firing
                .has_fired(&self.windowing.window, session.end, arrival, run)
        {
            let fired = self.open.states[slot].remove(first);
            self.fire(fired, slot, run)?;
        }

        let open = &mut self.open.states[slot];
        let touched = open[first..]
            .iter()
            .take_while(|session| session.start <= end)
            .count();
        if touched == 0 {
            if self
                .firing
                .has_fired(&self.windowing.window, end, arrival, run)
            {
                return Ok(None);
            }
            let state = self.fold.start();
            open.insert(
                first,
                Session {
                    start,
                    end,
                    state,
                    followed: Vec::new(),
                },
            );
        }

        for _ in 1..touched {
            let next = open.remove(first + 1);
            self.fold.merge(&mut open[first].state, &next.state);
            open[first].followed.extend(next.followed);
            open[first].end = next.end;
        }

        let session = &mut open[first];
        session.start = session.start.min(start);
        session.end = session.end.max(end);
        Ok(Some(first))
    }

    /// Fires the sessions of every key that are due.
    fn sweep(&mut self, now: i64, run: &mut Run, emit: Emit) -> Result<()> {
        for slot in 0..self.open.states.len() {
            let open = &mut self.open.states[slot];
            let due = open.partition_point(|one| self.windowing.window.fires_at(one.end) <= now);

            for session in open.drain(..due).collect::<OpenSessions<_>>() {
                self.fire(session, slot, run)?;
                self.output.flush_if_full(run, emit)?;
            }
        }

        let idle_keys = self
            .open
            .states
            .iter()
            .filter(|open| open.is_empty())
            .count();
        if idle_keys > self.open.states.len() / 2 {
            self.open.retain(|open| !open.is_empty());
        }

        self.swept_at = now;
        self.rows_until_sweep = self.open.states.len();
        Ok(())
    }

    fn fire(&mut self, session: Session<F::State>, slot: usize, run: &mut Run) -> Result<()> {
        let Session {
            start,
            end,
            state,
            followed,
        } = session;
        let window = &self.windowing.window;

        self.firing.time.note_fired(window, start, end, run);
        for origin in followed {
            run.observer
                .placed(origin, window, (start, end), false, run.files);
        }

        let group = Group {
            key: self.open.key(slot),
            bounds: &[start, end, window.time_of(end)].map(Value::Int),
        };
        self.fold.finish(&state, group, &mut self.output, run)
    }

    fn note_key(
        &self,
        origin: Origin,
        time: i64,
        Arrival { keys, row, .. }: Arrival,
        run: &mut Run,
    ) {
        let Some(journey) = run.observer.journey(origin) else {
            return;
        };

        journey.time = Some(time);
        if !keys.is_empty() {
            let text = |(column, key): (&Column, &Expr)| column.get(row).print(&key.data_type);
            journey.key = Some(
                keys.iter()
                    .zip(&self.windowing.partition)
                    .map(text)
                    .join(", "),
            );
        }
    }
}
