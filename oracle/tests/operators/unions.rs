//! Time flows through `UNION ALL`.

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::{Tables, events, micros, seeded};

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn a_window_above_a_union_waits_for_the_slower_input(
        seed: u64,
        counts in [0..60i64, 0..60i64],
        head_start in 0..100i64,
        size in 1..12i64,
        piece_bytes in 1..300usize,
    ) {
        let a = events(seed, counts[0], 3, 5);
        let mut b = events(!seed, counts[1], 3, 5);
        for event in &mut b {
            event.time += head_start;
        }
        let sql = format!(
            "CREATE VIEW all_rows AS SELECT k, ts FROM a UNION ALL SELECT k, ts FROM b;
             SELECT k, window_start, COUNT(*)
             FROM TUMBLE(TABLE all_rows, DESCRIPTOR(ts), INTERVAL '{size}' SECOND)
             GROUP BY k, window_start, window_end"
        );

        let rows = Tables::new(&a, &b, 5).rows(&sql, piece_bytes);

        let counts = a.iter().chain(&b).counts_by(|event| (event.key, event.time / size * size));
        let mut expected = Vec::new();
        for ((key, start), count) in counts.into_iter().sorted() {
            expected.push(vec![key, micros(start), Some(count as i64)]);
        }
        prop_assert_eq!(rows, expected);
    }
}
