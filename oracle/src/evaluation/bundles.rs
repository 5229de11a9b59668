//! Which parts of a result hang together.
//!
//! Two parts are independent unless their rows race with the same watermark in such a way that one
//! being late makes the other late too.

use std::collections::BTreeSet;

use disjoint::DisjointSet;
use hashbrown::HashMap;

use crate::operators::{Choices, PartId, Race};

/// The parts in which Flink has a choice, and their races, from all the runs so far.
#[derive(Default)]
pub(super) struct Doubts {
    parts: BTreeSet<PartId>,
    races: BTreeSet<Race>,
}

/// Sets of parts that have nothing to do with each other, numbered from 0.
#[derive(PartialEq)]
pub(super) struct Bundles {
    numbers: HashMap<PartId, usize>,
    pub count: usize,
}

impl Doubts {
    /// Returns whether any was new.
    pub fn add(&mut self, choices: &Choices) -> bool {
        let before = self.parts.len() + self.races.len();

        self.races.extend(&choices.races);
        self.parts
            .extend(choices.races.iter().map(|race| race.part));
        self.parts
            .extend(choices.asked.iter().filter_map(|asked| asked.part));
        self.parts.len() + self.races.len() > before
    }

    pub fn bundles(&self) -> Bundles {
        let places: HashMap<PartId, usize> = self.parts.iter().copied().zip(0..).collect();
        let mut sets = DisjointSet::with_len(places.len());

        // The races for one watermark that hang together so far, each set by its latest window.
        let mut latest: Vec<&Race> = Vec::new();
        let mut previous: Option<&Race> = None;

        for race in &self.races {
            match previous.replace(race) {
                Some(previous) if previous.watermark != race.watermark => latest.clear(),
                // A row that is in time for one window is in time for the later ones.
                Some(previous) if race.origin.is_some() && previous.origin == race.origin => {
                    sets.join(places[&previous.part], places[&race.part]);
                }
                _ => {}
            }

            // If a window has fired for an earlier row, all windows up to it have for this one.
            let mut last = race;
            while let Some(earlier) = latest.pop_if(|earlier| earlier.fires_at >= race.fires_at) {
                sets.join(places[&earlier.part], places[&race.part]);
                if earlier.fires_at > last.fires_at {
                    last = earlier;
                }
            }
            latest.push(last);
        }

        let mut by_leader = HashMap::new();
        let mut numbers = HashMap::new();
        for (place, part) in self.parts.iter().enumerate() {
            let next = by_leader.len();
            numbers.insert(*part, *by_leader.entry(sets.root_of(place)).or_insert(next));
        }
        Bundles {
            numbers,
            count: by_leader.len(),
        }
    }
}

impl Bundles {
    /// None for a part that has only one result.
    pub fn number_of(&self, part: Option<PartId>) -> Option<usize> {
        self.numbers.get(&part?).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::Origin;

    /// Each race is a watermark, a row and a window, and is a part of its own.
    fn bundle_numbers(races: &[(u64, u64, i64)]) -> Vec<usize> {
        let mut choices = Choices::default();
        for (&(watermark, arrival, fires_at), part) in races.iter().zip(0..) {
            let origin = Some(Origin(arrival as i64));
            choices.races.push(Race {
                watermark,
                arrival,
                fires_at,
                origin,
                part: PartId(part),
            });
        }

        let mut doubts = Doubts::default();
        doubts.add(&choices);
        let bundles = doubts.bundles();
        choices
            .races
            .iter()
            .flat_map(|race| bundles.number_of(Some(race.part)))
            .collect()
    }

    #[test]
    fn races_for_ever_later_windows_are_independent() {
        assert_eq!(
            bundle_numbers(&[(0, 1, 10), (0, 2, 20), (0, 3, 30)]),
            [0, 1, 2]
        );
    }

    #[test]
    fn a_race_hangs_on_earlier_ones_for_the_same_or_a_later_window() {
        let races = [
            (0, 1, 10),
            (0, 2, 30),
            (0, 3, 40),
            (0, 4, 20),
            (0, 5, 40),
            (0, 6, 50),
        ];
        assert_eq!(bundle_numbers(&races), [0, 1, 1, 1, 1, 2]);
    }

    #[test]
    fn the_races_of_one_row_hang_together() {
        assert_eq!(bundle_numbers(&[(0, 1, 10), (0, 1, 20)]), [0, 0]);
    }

    #[test]
    fn races_for_different_watermarks_are_independent() {
        assert_eq!(bundle_numbers(&[(0, 1, 10), (1, 2, 10)]), [0, 1]);
    }
}
