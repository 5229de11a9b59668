//! Whether a window has fired when a row arrives.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::Run;
use super::choices::Question;
use crate::batch::{Batch, NO_WATERMARK};
use crate::column::Column;
use crate::origin::Origin;
use crate::window::Window;

/// Keeps one operator's answers consistent: a watermark never goes back.
#[derive(Default)]
pub(super) struct Firing {
    /// By lane, and by key where each key may have a task of its own.
    reached: HashMap<(u32, u64), i64>,
    /// The last row that was found in time, and for which watermark.
    in_time: Option<(Option<i64>, i64)>,
}

/// A row as it reaches an operator.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub batch: &'a Batch,
    pub keys: &'a [Column],
    pub row: usize,
}

impl Arrival<'_> {
    pub fn origin(self) -> Option<Origin> {
        self.batch.origins.int(self.row).map(Origin)
    }
}

impl Firing {
    #[inline]
    pub fn has_fired(
        &mut self,
        window: &Window,
        end: i64,
        arrival: Arrival,
        run: &mut Run,
    ) -> bool {
        let (at, Arrival { batch, row, .. }) = (window.fires_at(end), arrival);
        at <= batch.possible_at(row)
            && (at <= batch.sure.int(row).unwrap_or(NO_WATERMARK)
                || self.decide(window, at, arrival, run))
    }

    #[cold]
    fn decide(&mut self, window: &Window, at: i64, arrival: Arrival, run: &mut Run) -> bool {
        let Arrival { batch, keys, row } = arrival;
        let key: Vec<_> = keys
            .iter()
            .filter(|_| run.config.is_parallel)
            .map(|key| key.value(row))
            .collect();
        let reached = self
            .reached
            .entry((batch.lane, FixedState::default().hash_one(key)))
            .or_insert(NO_WATERMARK);
        let origin = batch.origins.int(row);
        if at <= *reached {
            return true;
        }
        if self
            .in_time
            .is_some_and(|(same, earlier)| same.is_some() && same == origin && earlier <= at)
        {
            return false;
        }
        let (named, count) = &mut run.choices.racing;
        *count += 1;
        named.extend(arrival.origin().filter(|_| *count <= Origin::SHOWN));
        let has_fired = run
            .choices
            .choose(Question::Timing { lane: batch.lane }, 2, &window.span)
            == 0;
        if has_fired {
            *reached = at;
        } else {
            self.in_time = Some((origin, at));
        }
        has_fired
    }
}
