//! Whether a window has fired when a row arrives.

use hashbrown::HashMap;

use super::event_time::EventTime;
use crate::operators::context::{Parting, Question, Race, Run, hash_of};
use crate::physical::KeyPart;
use crate::values::{Batch, Column, NO_WATERMARK, Origin, Value, Window};

/// Keeps the answers for one input of one operator consistent: a watermark never goes back.
pub(crate) struct Firing {
    pub time: EventTime,
    /// Tells this input's questions from all others.
    id: u64,
    parting: Parting,
    /// How many rows have come on each lane, before the current batch.
    arrived: Vec<u64>,
    /// How far each watermark is known to have come.
    reached: HashMap<u64, i64>,
    /// The last row that raced.
    racer: Option<Racer>,
}

struct Racer {
    lane: u32,
    origin: Origin,
    /// The watermark that it was found to come before.
    beat: Option<i64>,
}

/// A row as it reaches an operator.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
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
    pub fn new(id: u64, parting: Parting) -> Self {
        Self {
            time: EventTime::new(),
            id,
            parting,
            arrived: Vec::new(),
            reached: HashMap::new(),
            racer: None,
        }
    }

    #[inline]
    pub fn has_fired(
        &mut self,
        window: &Window,
        end: i64,
        arrival: Arrival,
        run: &mut Run,
    ) -> bool {
        let Arrival { batch, row, .. } = arrival;
        let fires_at = window.fires_at(end);

        let has_fired = fires_at <= batch.possible_at(row)
            && (fires_at <= batch.sure_at(row) || self.decide(window, end, arrival, run));
        if !has_fired {
            self.time.require_before(fires_at, run);
        }
        has_fired
    }

    /// Call it after the last row of each batch.
    pub fn end_batch(&mut self, batch: &Batch) {
        let lane = batch.lane as usize;
        if self.arrived.len() <= lane {
            self.arrived.resize(lane + 1, 0);
        }
        self.arrived[lane] += batch.len as u64;
    }

    #[cold]
    fn decide(&mut self, window: &Window, end: i64, arrival: Arrival, run: &mut Run) -> bool {
        let lane = arrival.batch.lane;
        let race = self.race(window, end, arrival, run);
        run.choices.races.push(race);

        // A row may race for several windows, one after the other.
        let is_same_row = |racer: &Racer| racer.lane == lane && Some(racer.origin) == race.origin;
        if !self.racer.as_ref().is_some_and(is_same_row) {
            self.racer = race.origin.map(|origin| Racer {
                lane,
                origin,
                beat: None,
            });
            run.choices.racing_rows.add(race.origin);
        }

        let reached = self.reached.entry(race.watermark).or_insert(NO_WATERMARK);
        if race.fires_at <= *reached {
            return true;
        }
        let beat = self.racer.as_ref().and_then(|racer| racer.beat);
        if beat.is_some_and(|beat| beat <= race.fires_at) {
            return false;
        }

        let id = hash_of((race.watermark, race.arrival, race.fires_at));
        let answer = run
            .choices
            .choose(Question::Timing { lane }, id, race.part, 2, &window.span);
        if answer == 0 {
            *reached = race.fires_at;
        } else if let Some(racer) = &mut self.racer {
            racer.beat = Some(race.fires_at);
        }
        answer == 0
    }

    fn race(&self, window: &Window, end: i64, arrival: Arrival, run: &Run) -> Race {
        let Arrival { batch, keys, row } = arrival;

        // Each key may have a task of its own, and so a watermark of its own.
        let task_keys = if run.config.is_parallel { keys } else { &[] };
        let task: Vec<Value> = task_keys.iter().map(|key| key.value(row)).collect();
        let earlier_rows = self.arrived.get(batch.lane as usize).unwrap_or(&0);

        Race {
            watermark: hash_of((self.id, batch.lane, task)),
            arrival: earlier_rows + row as u64,
            fires_at: window.fires_at(end),
            origin: arrival.origin(),
            part: self.parting.part(|part| match part {
                KeyPart::Key(index) => keys[index].value(row),
                KeyPart::Bound(_) => Value::Int(end),
            }),
        }
    }
}
