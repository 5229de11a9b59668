//! The tables that a query reads.

use std::ops::Range;

use common::source::SourceFile;

use crate::tokens::{Token, tokenize};
use crate::tree::Query;

/// A name in a place where a table may stand.
#[derive(Debug)]
pub struct TableReference {
    pub parts: Vec<String>,
    /// The places of its tokens in the query.
    pub tokens: Range<usize>,
}

impl Query {
    /// Names that the query's own `WITH` defines are left out once they are defined.
    pub fn tables(&self) -> Vec<TableReference> {
        references(self.tokens())
    }
}

/// The last part of each table name in `sql`.
pub fn table_names(sql: &str) -> Vec<String> {
    let tokens = tokenize(&SourceFile::new("", sql)).unwrap_or_default();
    let tables = references(&tokens).into_iter();
    tables.filter_map(|mut table| table.parts.pop()).collect()
}

const ENDS_FROM: &[&str] = &[
    "SELECT",
    "WHERE",
    "GROUP",
    "HAVING",
    "ORDER",
    "WINDOW",
    "QUALIFY",
    "LIMIT",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "PARTITION",
];

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Level {
    has_select: bool,
    is_in_from: bool,
    /// The name in `name AS (`.
    defines: Option<String>,
}

fn references(query: &[Token]) -> Vec<TableReference> {
    let mut found = Vec::new();
    let mut local_names = Vec::new();
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut table_follows = false;

    for (index, token) in query.iter().enumerate() {
        let is_at_table = std::mem::take(&mut table_follows);
        if token.is("(") {
            outer.push(std::mem::take(&mut level));
            level.defines = defined_name(&query[..index]);
            table_follows = is_at_table;
        } else if token.is(")") {
            local_names.extend(level.defines);
            level = outer.pop().unwrap_or_default();
        } else if token.is("FROM") {
            // Not `EXTRACT(… FROM …)` or `IS DISTINCT FROM`.
            table_follows = level.has_select && !query[index - 1].is("DISTINCT");
            level.is_in_from |= table_follows;
        } else if token.is("JOIN") || token.is("TABLE") || (token.is(",") && level.is_in_from) {
            table_follows = true;
        } else if token.is_any(ENDS_FROM) {
            level.has_select |= token.is("SELECT");
            level.is_in_from = false;
        } else if is_at_table && token.is_name() {
            let reference = name_at(query, index);
            let is_local = matches!(&reference.parts[..], [name] if local_names.contains(name));
            if !is_local {
                found.push(reference);
            }
        }
    }
    found
}

fn defined_name(before_bracket: &[Token]) -> Option<String> {
    match before_bracket {
        [.., name, keyword] if keyword.is("AS") && name.is_name() => Some(name.value()),
        _ => None,
    }
}

fn name_at(query: &[Token], start: usize) -> TableReference {
    let mut parts = vec![query[start].value()];
    let mut end = start + 1;
    while let [dot, name, ..] = &query[end..]
        && dot.is(".")
        && name.is_name()
    {
        parts.push(name.value());
        end += 2;
    }

    TableReference {
        parts,
        tokens: start..end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_found_wherever_it_stands() {
        for sql in [
            "SELECT * FROM t, cat.db.`u`",
            "SELECT * FROM (t JOIN u ON TRUE)",
            "SELECT (SELECT 1 FROM t) FROM u",
            "TABLE t UNION TABLE u",
            "SELECT * FROM t /*+ A */ LEFT JOIN u FOR SYSTEM_TIME AS OF t.pt ON TRUE",
            "SELECT * FROM t WHERE a IN (SELECT a FROM u MATCH_RECOGNIZE (PARTITION BY b, c))",
            "WITH t AS (SELECT * FROM t) SELECT * FROM t, u",
        ] {
            assert_eq!(table_names(sql), ["t", "u"], "{sql}");
        }
        assert!(table_names("SELECT * FROM TUMBLE(DATA => TABLE t)").contains(&"t".into()));
    }

    #[test]
    fn a_column_is_not_taken_for_a_table() {
        let sql = "SELECT EXTRACT(DAY FROM a), b IS DISTINCT FROM c FROM t GROUP BY d, e";

        assert_eq!(table_names(sql), ["t"]);
    }
}
