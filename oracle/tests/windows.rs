//! Seeded property tests of the windows, against the plainest model of their rules.

use std::collections::BTreeMap;

use common::source::SourceFile;
use flink_lab_oracle::time::{SECOND, describe};
use flink_lab_oracle::{Conditions, Evaluation, Query, evaluate};
use lab::fixture::Fixtures;
use lab::program::Program;
use lab::project::Step;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Each row's key, and its time in seconds.
type Rows = [(i64, i64)];
/// The rows of each key, start and end.
type Counts = BTreeMap<[i64; 3], i64>;

fn oracle(rows: &Rows, delay: i64, window: &str, piece_bytes: usize) -> Counts {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        rows.iter()
            .map(|(key, time)| format!("{key},\"a\nb\",{}\n", describe(time * SECOND)))
            .collect::<String>(),
    )
    .unwrap();
    let sql = format!(
        "CREATE TABLE t (k INT, note STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '{delay}' SECOND)
         WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{}');
         SELECT k, window_start, window_end, COUNT(note) FROM {window} GROUP BY k, window_start, window_end",
        file.path().display()
    );
    let program = Program::compile(
        &Step::default(),
        SourceFile::new("q.sql", sql),
        &mut Fixtures::default(),
    )
    .unwrap();
    let query = Query::bind(&program.outputs[0], &Conditions::lab(None)).unwrap();
    let answer = evaluate(
        &[&query],
        &Evaluation {
            piece_bytes,
            ..Evaluation::default()
        },
    )
    .remove(0)
    .unwrap();
    assert_eq!(answer.outcomes.len(), 1);
    let numbers = answer.outcomes[0].rows.iter().map(|row| {
        row.iter()
            .map(|value| value.as_int().unwrap())
            .collect::<Vec<_>>()
    });
    numbers
        .map(|row| ([row[0], row[1] / SECOND, row[2] / SECOND], row[3]))
        .collect()
}

/// Each row with the watermark at its arrival. In whole seconds, a window has fired at its end.
fn arrivals(rows: &Rows, delay: i64) -> impl Iterator<Item = (i64, i64, i64)> {
    let watermark = move |before: &Rows| {
        before
            .iter()
            .map(|row| row.1 - delay)
            .filter(|mark| *mark > 0)
            .max()
            .unwrap_or(i64::MIN)
    };
    rows.iter()
        .enumerate()
        .map(move |(index, row)| (row.0, row.1, watermark(&rows[..index])))
}

fn rows() -> impl Strategy<Value = Vec<(i64, i64)>> {
    prop::collection::vec((0..3i64, -20..20i64), 0..40).prop_map(|rows| {
        (0..)
            .zip(rows)
            .map(|(index, (key, jitter))| (key, 3 * index + jitter))
            .collect()
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_row_counts_in_each_of_its_windows_that_has_not_fired(
        rows in rows(), delay in 0..15i64, slice in 1..12i64, slices in 1..5i64, offset in -9..9i64, is_hop: bool, piece_bytes in 1..300usize,
    ) {
        let size = slice * slices;
        let mut expected = Counts::new();
        for (key, time, watermark) in arrivals(&rows, delay) {
            for end in (time + 1..=time + size).filter(|end| (end - offset) % slice == 0 && *end > watermark) {
                let start = if is_hop { end - size } else { end - 1 - (end - 1 - offset).rem_euclid(size) };
                if start <= time {
                    *expected.entry([key, start, end]).or_default() += 1;
                }
            }
        }
        let kind = if is_hop { "HOP" } else { "CUMULATE" };
        let window = format!("{kind}(TABLE t, DESCRIPTOR(ts), INTERVAL '{slice}' SECOND, INTERVAL '{size}' SECOND, INTERVAL '{offset}' SECOND)");
        prop_assert_eq!(oracle(&rows, delay, &window, piece_bytes), expected);
    }

    #[test]
    fn a_row_merges_the_open_sessions_that_it_touches(rows in rows(), delay in 0..15i64, gap in 1..15i64, piece_bytes in 1..300usize) {
        let mut expected = Counts::new();
        for (key, time, watermark) in arrivals(&rows, delay) {
            let touches = |[own, start, end]: &[i64; 3], _: &mut i64| *own == key && *end > watermark && *start <= time + gap && time <= *end;
            let merge = |(all, count): ([i64; 3], i64), (one, more): ([i64; 3], i64)| ([key, all[1].min(one[1]), all[2].max(one[2])], count + more);
            let (session, count) = expected.extract_if(.., touches).fold(([key, time, time + gap], 1), merge);
            if session[2] > watermark {
                expected.insert(session, count);
            }
        }
        let window = format!("SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '{gap}' SECOND)");
        prop_assert_eq!(oracle(&rows, delay, &window, piece_bytes), expected);
    }
}
