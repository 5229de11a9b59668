//! Operators hold only their state, and stop at the budget.

use common::finding::{Code, Finding};
use flink_lab_oracle::Evaluation;
use itertools::Itertools;

use crate::support::{Numbers, Tables, events, only_result};

/// The values of one such table take twice the budget.
const ROWS: i64 = 40_000;
const BUDGET: usize = 640 << 10;

fn within_budget(sql: &str, counts: [i64; 2]) -> Result<Vec<Numbers>, Finding> {
    let [a, b] = counts.map(|count| events(1, count, 10, 0));
    let evaluation = Evaluation {
        piece_bytes: 16 << 10,
        memory_bytes: Some(BUDGET),
        ..Evaluation::default()
    };

    let answer = Tables::new(&a, &b, 0).answer(sql, &evaluation)?;
    Ok(only_result(&answer))
}

#[test]
fn an_interval_join_holds_only_the_rows_in_its_interval() {
    let sql = "SELECT COUNT(*) FROM a JOIN b
               ON a.id = b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MINUTE";

    assert_eq!(within_budget(sql, [ROWS; 2]).unwrap(), [[Some(ROWS)]]);
}

#[test]
fn a_regular_join_holds_only_the_side_that_ends_first() {
    for tables in ["a, b", "b, a"] {
        let sql = format!("SELECT COUNT(a.ts) FROM {tables} WHERE MOD(a.id, 100) = b.id");

        assert_eq!(within_budget(&sql, [ROWS, 100]).unwrap(), [[Some(ROWS)]]);
    }
}

#[test]
fn a_window_above_a_union_holds_only_its_open_windows() {
    let sql = "CREATE VIEW all_rows AS SELECT id, ts FROM a UNION ALL SELECT id, ts FROM b;
               SELECT COUNT(*) FROM (
                 SELECT id FROM TUMBLE(TABLE all_rows, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
                 GROUP BY id, window_start, window_end)";

    assert_eq!(within_budget(sql, [ROWS; 2]).unwrap(), [[Some(ROWS)]]);
}

#[test]
fn past_the_budget_there_is_no_answer() {
    for sql in [
        "SELECT COUNT(a.ts), COUNT(b.ts) FROM a JOIN b USING (id)",
        "SELECT COUNT(*) FROM (SELECT DISTINCT id, ts FROM a)",
        "SELECT * FROM a",
    ] {
        let finding = within_budget(sql, [ROWS; 2]).expect_err(sql);

        assert_eq!(finding.code, Code::Unsupported);
        assert_eq!(
            finding.message,
            "the oracle cannot judge this within its memory budget of 640.0 KiB"
        );
    }
}

#[test]
fn groups_that_cost_far_more_than_their_rows_are_stopped_too() {
    let sums = (0..50)
        .map(|number| format!("SUM(id + {number})"))
        .join(" + ");
    let sql = format!("SELECT id FROM a GROUP BY id HAVING {sums} < 0");

    let finding = within_budget(&sql, [2000, 0]).unwrap_err();

    assert!(finding.message.contains("memory budget"), "{finding:?}");
}
