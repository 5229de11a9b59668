//! SESSION windows, which grow and merge as rows arrive.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::firing::{Arrival, Firing};
use super::fold::{Fold, key_columns};
use super::grouped::passed_on;
use super::groups::{Groups, SlotCache};
use super::rows::time_column;
use super::{ENDED, Emit, Output, Run, Stage};
use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::expr::Expr;
use crate::origin::Origin;
use crate::plan::Windowing;
use crate::problem::Result;
use crate::value::Value;
use crate::window::Window;

pub(super) struct Sessions<F: Fold> {
    fold: F,
    window: Arc<Window>,
    time: Expr,
    keys: Vec<Expr>,
    /// Each key's open sessions, in order.
    open: Groups<Open<F::State>>,
    firing: Firing,
    output: Output,
    /// Looking at every key costs as much as this many rows did, so it waits for them.
    rows_until_sweep: usize,
    swept_at: i64,
}

type Open<S> = SmallVec<[Session<S>; 1]>;

struct Session<S> {
    start: i64,
    end: i64,
    state: S,
    followed: Vec<Origin>,
}

impl<F: Fold> Sessions<F> {
    pub fn new(fold: F, node: &Windowing, width: usize) -> Self {
        Self {
            fold,
            window: Arc::clone(&node.window),
            time: node.time.clone(),
            keys: node.partition.clone(),
            open: Groups::default(),
            firing: Firing::default(),
            output: Output::new(width),
            rows_until_sweep: 0,
            swept_at: NO_WATERMARK,
        }
    }

    fn fire(&mut self, session: Session<F::State>, slot: usize, run: &mut Run) -> Result<()> {
        let Session {
            start,
            end,
            state,
            followed,
        } = session;
        run.notes.fired_at_end(&self.window, start, end);
        for origin in followed {
            run.observer
                .placed(origin, &self.window, (start, end), false, run.files);
        }
        let bounds = [start, end, self.window.time_of(end)].map(Value::Int);
        self.fold
            .finish(&state, self.open.key(slot), &bounds, &mut self.output, run)
    }

    /// The place of the session that takes in a row at `start`. None if the row is late.
    fn place(
        &mut self,
        slot: usize,
        start: i64,
        arrival: Arrival,
        run: &mut Run,
    ) -> Result<Option<usize>> {
        let end = start + self.window.size;
        let first = self.open.states[slot].partition_point(|session| session.end < start);
        // A session that has fired is forgotten, so the row cannot join it.
        while let Some(session) = self.open.states[slot]
            .get(first)
            .filter(|session| session.start <= end)
            && self
                .firing
                .has_fired(&self.window, session.end, arrival, run)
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
            if self.firing.has_fired(&self.window, end, arrival, run) {
                return Ok(None);
            }
            open.insert(
                first,
                Session {
                    start,
                    end,
                    state: self.fold.start(),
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
        (session.start, session.end) = (session.start.min(start), session.end.max(end));
        Ok(Some(first))
    }

    fn note_key(
        &self,
        origin: Origin,
        time: i64,
        Arrival { keys, row, .. }: Arrival,
        run: &mut Run,
    ) {
        let text = |(column, key): (&Column, &Expr)| column.get(row).print(&key.data_type);
        if let Some(journey) = run.observer.journey(origin) {
            journey.time = Some(time);
            journey.key =
                (!keys.is_empty()).then(|| keys.iter().zip(&self.keys).map(text).join(", "));
        }
    }
}

impl<F: Fold> Stage for Sessions<F> {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        let times = time_column(&self.window, &self.time, &batch, run)?;
        let keys = key_columns(&self.keys, &batch, run)?;
        let prepared = self.fold.prepare(&batch, run)?;
        let follows_some = !run.observer.followed(&batch, run.files).is_empty();
        let mut slots = SlotCache::new(&keys);
        for row in 0..batch.len {
            let Some(time) = times.int(row) else { continue };
            let slot = slots.slot(&mut self.open, row, Open::new);
            // Most rows only extend their key's latest session.
            if let Some(last) = self.open.states[slot].last_mut()
                && (last.start..=last.end).contains(&time)
                && self.window.fires_at(last.end) > batch.possible_at(row)
                && !follows_some
            {
                last.end = last.end.max(time + self.window.size);
                self.fold.add(&mut last.state, &prepared, &batch, row);
                continue;
            }
            let arrival = Arrival {
                batch: &batch,
                keys: &keys,
                row,
            };
            let followed = arrival
                .origin()
                .filter(|origin| follows_some && run.observer.follows(*origin));
            followed
                .into_iter()
                .for_each(|origin| self.note_key(origin, time, arrival, run));
            if let Some(place) = self.place(slot, time, arrival, run)? {
                let session = &mut self.open.states[slot][place];
                session.followed.extend(followed);
                self.fold.add(&mut session.state, &prepared, &batch, row);
            } else {
                run.notes.late(&self.window, arrival.origin());
                if let Some(origin) = followed {
                    run.observer.placed(
                        origin,
                        &self.window,
                        (time, time + self.window.size),
                        true,
                        run.files,
                    );
                }
            }
        }
        self.rows_until_sweep = self.rows_until_sweep.saturating_sub(batch.len);
        self.output.flush_if_full(run, emit)
    }

    fn advance(&mut self, watermark: i64, run: &mut Run, emit: Emit) -> Result<i64> {
        if watermark > self.swept_at && (self.rows_until_sweep == 0 || watermark == ENDED) {
            for slot in 0..self.open.states.len() {
                let open = &mut self.open.states[slot];
                let due =
                    open.partition_point(|session| self.window.fires_at(session.end) <= watermark);
                for session in open.drain(..due).collect::<Open<_>>() {
                    self.fire(session, slot, run)?;
                    self.output.flush_if_full(run, emit)?;
                }
            }
            if self
                .open
                .states
                .iter()
                .filter(|open| open.is_empty())
                .count()
                > self.open.states.len() / 2
            {
                self.open.retain(|open| !open.is_empty());
            }
            (self.swept_at, self.rows_until_sweep) = (watermark, self.open.states.len());
        }
        self.output.flush(run, emit)?;
        Ok(passed_on(Some(&self.window), self.swept_at))
    }
}
