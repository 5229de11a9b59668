//! The tables that every test query can read.

use common::time::SECOND;

use crate::values::{Rows, Value};

/// `a`, `b` and `c` have the same columns, and `changes` has them as a changelog.
pub(super) fn declarations() -> String {
    let columns = "k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts";
    let formats = [
        ("a", "json"),
        ("b", "json"),
        ("c", "json"),
        ("changes", "debezium-json"),
    ];

    let mut sql = String::new();
    for (name, format) in formats {
        sql += &format!(
            "CREATE TABLE {name} ({columns})
             WITH ('connector' = 'filesystem', 'path' = '.', 'format' = '{format}');"
        );
    }
    sql
}

/// Each row has `k`, `v`, and `ts` in seconds.
pub(crate) fn table(rows: &[[i64; 3]]) -> Rows {
    let mut table = Rows::new(3);
    for [key, value, seconds] in rows {
        table.push([*key, *value, seconds * SECOND].map(Value::Int));
    }
    table
}
