//! Rows that are late or not, depending on when the watermark arrives.

use std::collections::BTreeSet;

use flink_lab_oracle::{Answer, Evaluation};
use itertools::Itertools;
use proptest::prelude::*;

use crate::support::{Event, Numbers, Tables, events, micros, numbers, seeded};

const SIZE: i64 = 4;

/// With mini-batch, a watermark may be held back for any time.
fn answer(events: &[Event]) -> Answer {
    let sql = format!(
        "SET 'table.exec.mini-batch.enabled' = 'true';
         SELECT k, window_end, COUNT(*) FROM TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '{SIZE}' SECOND)
         GROUP BY k, window_start, window_end"
    );
    let tables = Tables::new(events, &[], 0);
    tables.answer(&sql, &Evaluation::default()).unwrap()
}

/// Every result that the answer allows.
fn allowed(answer: &Answer) -> BTreeSet<Vec<Numbers>> {
    let mut results = BTreeSet::new();

    for outcome in &answer.outcomes {
        let mut parts = vec![vec![numbers(&outcome.without_forks().rows)]];
        for fork in &outcome.forks {
            let mut ways = vec![numbers(&outcome.usual_way(fork).rows)];
            ways.extend(fork.others.iter().map(|way| numbers(&way.rows)));
            parts.push(ways);
        }

        for chosen in parts.into_iter().multi_cartesian_product() {
            results.insert(chosen.into_iter().flatten().sorted().collect());
        }
    }
    results
}

/// Tries every timing: the watermark never goes back, and is never ahead of the rows so far.
fn possible(events: &[Event]) -> BTreeSet<Vec<Numbers>> {
    let end_of = |event: &Event| event.time / SIZE * SIZE + SIZE;
    let latest = |rows: usize| {
        events[..rows]
            .iter()
            .map(|event| event.time)
            .max()
            .unwrap_or(0)
    };

    let watermarks = (0..=latest(events.len())).step_by(SIZE as usize);
    let mut results = BTreeSet::new();
    for timing in watermarks.combinations_with_replacement(events.len()) {
        if (0..events.len()).any(|row| timing[row] > latest(row)) {
            continue;
        }

        let mut counted = Vec::new();
        for (event, watermark) in events.iter().zip(timing) {
            if watermark < end_of(event) {
                counted.push((event.key, end_of(event)));
            }
        }

        let counts = counted.into_iter().counts().into_iter().sorted();
        let rows = counts.map(|((key, end), count)| vec![key, micros(end), Some(count as i64)]);
        results.insert(rows.collect());
    }
    results
}

#[test]
fn independent_races_stay_apart_however_many_there_are() {
    let mut events = Vec::new();
    for window in 0..500 {
        for time in [(2 * window + 1) * SIZE, 2 * window * SIZE] {
            let (id, key) = (time, Some(0));
            events.push(Event { id, key, time });
        }
    }

    let answer = answer(&events);

    assert!(answer.is_complete);
    let ways = answer.outcomes[0]
        .forks
        .iter()
        .map(|fork| fork.others.len());
    assert_eq!(ways.collect_vec(), [1; 500]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_results_are_just_those_of_some_timing(seed: u64, count in 1..8i64) {
        let events = events(seed, count, 2, 14);

        let answer = answer(&events);

        prop_assert!(answer.is_complete);
        prop_assert_eq!(allowed(&answer), possible(&events));
    }
}
