//! Every kind of join, against a loop over all pairs.

use std::collections::HashSet;

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::{Event, Numbers, Tables, events, micros, seeded};

const DISORDER: i64 = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

const KINDS: [Kind; 6] = [
    Kind::Inner,
    Kind::Left,
    Kind::Right,
    Kind::Full,
    Kind::Semi,
    Kind::Anti,
];

/// What a pair must meet, besides having equal keys.
#[derive(Debug, Clone, Copy)]
enum Condition {
    None,
    OddSum,
    /// How many seconds the right row may be later.
    Interval {
        least: i64,
        most: i64,
    },
    SameWindow {
        size: i64,
    },
}

impl Condition {
    fn holds(self, left: &Event, right: &Event) -> bool {
        match self {
            Self::None => true,
            Self::OddSum => (left.id + right.id) % 2 == 1,
            Self::Interval { least, most } => (least..=most).contains(&(right.time - left.time)),
            Self::SameWindow { size } => left.time / size == right.time / size,
        }
    }

    fn sql(self) -> String {
        match self {
            Self::None => "l.k = r.k".into(),
            Self::OddSum => "l.k = r.k AND MOD(l.id + r.id, 2) = 1".into(),
            Self::Interval { least, most } => format!(
                "l.k = r.k AND r.ts >= l.ts + INTERVAL '{least}' SECOND
                 AND l.ts >= r.ts - INTERVAL '{most}' SECOND"
            ),
            Self::SameWindow { .. } => {
                "l.k = r.k AND l.window_start = r.window_start AND l.window_end = r.window_end"
                    .into()
            }
        }
    }

    fn input(self, table: &str) -> String {
        match self {
            Self::SameWindow { size } => format!(
                "(SELECT * FROM TUMBLE(TABLE {table}, DESCRIPTOR(ts), INTERVAL '{size}' SECOND))"
            ),
            _ => table.into(),
        }
    }
}

fn query(kind: Kind, condition: Condition) -> String {
    let (left, right) = (condition.input("a"), condition.input("b"));
    let on = condition.sql();
    let exists = format!("EXISTS (SELECT 1 FROM {right} r WHERE {on})");

    match kind {
        Kind::Semi => format!("SELECT l.id FROM {left} l WHERE {exists}"),
        Kind::Anti => format!("SELECT l.id FROM {left} l WHERE NOT {exists}"),
        _ => format!("SELECT l.id, r.id FROM {left} l {kind:?} JOIN {right} r ON {on}"),
    }
}

fn pairs(a: &[Event], b: &[Event], condition: Condition) -> Vec<(Event, Event)> {
    let by_key = b.iter().into_group_map_by(|right| right.key);

    let mut pairs = Vec::new();
    for left in a.iter().filter(|left| left.key.is_some()) {
        for right in by_key.get(&left.key).into_iter().flatten() {
            if condition.holds(left, right) {
                pairs.push((*left, **right));
            }
        }
    }
    pairs
}

fn model(a: &[Event], b: &[Event], kind: Kind, condition: Condition) -> Vec<Numbers> {
    let pairs = pairs(a, b, condition);
    let matched_left: HashSet<i64> = pairs.iter().map(|(left, _)| left.id).collect();
    let matched_right: HashSet<i64> = pairs.iter().map(|(_, right)| right.id).collect();

    let mut rows = Vec::new();
    if !matches!(kind, Kind::Semi | Kind::Anti) {
        rows.extend(pairs.iter().map(|(l, r)| vec![Some(l.id), Some(r.id)]));
    }
    for left in a {
        match (kind, matched_left.contains(&left.id)) {
            (Kind::Left | Kind::Full, false) => rows.push(vec![Some(left.id), None]),
            (Kind::Semi, true) | (Kind::Anti, false) => rows.push(vec![Some(left.id)]),
            _ => {}
        }
    }
    for right in b {
        if matches!(kind, Kind::Right | Kind::Full) && !matched_right.contains(&right.id) {
            rows.push(vec![None, Some(right.id)]);
        }
    }

    rows.sort();
    rows
}

/// The tables are large enough that a join lets go of rows before they end.
fn assert_large_joins(condition: Condition, counts: [i64; 2], keys: i64) {
    let a = events(1, counts[0], keys, DISORDER);
    let b = events(2, counts[1], keys, DISORDER);
    let tables = Tables::new(&a, &b, DISORDER);

    for kind in KINDS {
        let rows = tables.rows(&query(kind, condition), 4 << 10);
        assert!(rows == model(&a, &b, kind, condition), "{kind:?}");
    }
}

#[test]
fn either_side_of_a_regular_join_streams_past_the_other() {
    assert_large_joins(Condition::OddSum, [500, 9000], 700);
    assert_large_joins(Condition::None, [9000, 500], 700);
}

#[test]
fn an_interval_join_keeps_each_row_for_as_long_as_it_can_match() {
    assert_large_joins(
        Condition::Interval {
            least: -70,
            most: 90,
        },
        [7000, 6000],
        150,
    );
    assert_large_joins(
        Condition::Interval {
            least: 200,
            most: 300,
        },
        [5000, 6000],
        150,
    );
}

#[test]
fn a_window_join_meets_window_by_window() {
    assert_large_joins(Condition::SameWindow { size: 90 }, [6000, 7000], 150);
}

#[test]
fn a_window_above_an_interval_join_loses_no_row() {
    let condition = Condition::Interval {
        least: -70,
        most: 90,
    };
    let (a, b) = (
        events(3, 7000, 150, DISORDER),
        events(4, 7000, 150, DISORDER),
    );
    let sql = format!(
        "CREATE VIEW joined AS SELECT r.ts FROM a l JOIN b r ON {};
         SELECT window_start, COUNT(*) FROM TUMBLE(TABLE joined, DESCRIPTOR(ts), INTERVAL '9' SECOND)
         GROUP BY window_start, window_end",
        condition.sql()
    );

    let rows = Tables::new(&a, &b, DISORDER).rows(&sql, 4 << 10);

    let pairs = pairs(&a, &b, condition).into_iter();
    let counts = pairs.counts_by(|(_, right)| right.time / 9 * 9).into_iter();
    let expected = counts.map(|(start, count)| vec![micros(start), Some(count as i64)]);
    assert_eq!(rows, expected.sorted().collect_vec());
}

fn conditions() -> impl Strategy<Value = Condition> {
    prop_oneof![
        Just(Condition::None),
        Just(Condition::OddSum),
        (-9..9i64, 0..9i64).prop_map(|(least, length)| Condition::Interval {
            least,
            most: least + length
        }),
        (1..15i64).prop_map(|size| Condition::SameWindow { size }),
    ]
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_join_gives_what_a_loop_over_all_pairs_gives(
        seed: u64,
        counts in [0..25i64, 0..25i64],
        kind in prop::sample::select(&KINDS),
        condition in conditions(),
        piece_bytes in 1..300usize,
    ) {
        let a = events(seed, counts[0], 3, DISORDER);
        let b = events(!seed, counts[1], 3, DISORDER);

        let rows = Tables::new(&a, &b, DISORDER).rows(&query(kind, condition), piece_bytes);

        prop_assert_eq!(rows, model(&a, &b, kind, condition));
    }
}
