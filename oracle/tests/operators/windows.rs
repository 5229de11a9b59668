//! Which windows a row counts in, with late rows among them.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::support::{Event, Numbers, Tables, events, micros, seeded};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    key: Option<i64>,
    start: i64,
    end: i64,
}

type Counts = BTreeMap<Group, i64>;

/// Some are before 1970.
fn disordered(seed: u64, count: i64) -> Vec<Event> {
    let mut events = events(seed, count, 3, 40);
    for event in &mut events {
        event.time += 2 * event.id - 20;
    }
    events
}

/// The watermark when each event arrives. In whole seconds, a window has fired at its end.
fn watermarks(events: &[Event], delay: i64) -> Vec<i64> {
    let mut watermark = i64::MIN;
    let mut at_arrival = Vec::new();

    for event in events {
        at_arrival.push(watermark);
        // Flink sends no watermark before 1970.
        if event.time - delay > 0 {
            watermark = watermark.max(event.time - delay);
        }
    }
    at_arrival
}

fn assert_counts(tables: &Tables, window: &str, piece_bytes: usize, expected: Counts) {
    let sql = format!(
        "SELECT k, window_start, window_end, COUNT(*) FROM {window}
         GROUP BY k, window_start, window_end"
    );

    let mut rows: Vec<Numbers> = Vec::new();
    for (Group { key, start, end }, count) in expected {
        rows.push(vec![key, micros(start), micros(end), Some(count)]);
    }
    assert_eq!(tables.rows(&sql, piece_bytes), rows);
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_row_counts_in_each_of_its_windows_that_has_not_fired(
        seed: u64,
        count in 0..40i64,
        delay in 0..15i64,
        slice in 1..12i64,
        slices in 1..5i64,
        offset in -9..9i64,
        is_hop: bool,
        piece_bytes in 1..300usize,
    ) {
        let events = disordered(seed, count);
        let size = slice * slices;

        let mut expected = Counts::new();
        for (event, watermark) in events.iter().zip(watermarks(&events, delay)) {
            for end in event.time + 1..=event.time + size {
                let cycle_start = end - 1 - (end - 1 - offset).rem_euclid(size);
                let start = if is_hop { end - size } else { cycle_start };

                if (end - offset) % slice == 0 && end > watermark && start <= event.time {
                    *expected.entry(Group { key: event.key, start, end }).or_default() += 1;
                }
            }
        }

        let kind = if is_hop { "HOP" } else { "CUMULATE" };
        let window = format!(
            "{kind}(TABLE a, DESCRIPTOR(ts), INTERVAL '{slice}' SECOND, INTERVAL '{size}' SECOND,
               INTERVAL '{offset}' SECOND)"
        );
        assert_counts(&Tables::new(&events, &[], delay), &window, piece_bytes, expected);
    }

    #[test]
    fn a_row_merges_the_open_sessions_that_it_touches(
        seed: u64,
        count in 0..40i64,
        delay in 0..15i64,
        gap in 1..15i64,
        piece_bytes in 1..300usize,
    ) {
        let events = disordered(seed, count);

        let mut expected = Counts::new();
        for (event, watermark) in events.iter().zip(watermarks(&events, delay)) {
            let own = Group { key: event.key, start: event.time, end: event.time + gap };
            let touches = |other: &Group, _: &mut i64| {
                let is_open = other.key == own.key && other.end > watermark;
                is_open && other.start <= own.end && own.start <= other.end
            };

            let mut merged = own;
            let mut rows = 1;
            for (other, more) in expected.extract_if(.., touches) {
                merged.start = merged.start.min(other.start);
                merged.end = merged.end.max(other.end);
                rows += more;
            }
            if merged.end > watermark {
                expected.insert(merged, rows);
            }
        }

        let window =
            format!("SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '{gap}' SECOND)");
        assert_counts(&Tables::new(&events, &[], delay), &window, piece_bytes, expected);
    }
}
