//! The order that a query promises for its rows.

use common::tableau::Mode;

use super::clauses::{Item, before, clause, find, split};
use super::functions::draws_by_chance;
use crate::tokens::Token;
use crate::tokens::brackets::bracketed;
use crate::tree::Query;

/// One key of the outermost `ORDER BY`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SortKey {
    Column(usize),
    /// The result does not show it.
    Hidden,
}

impl Query {
    /// Empty if the rows may come in any order. `names` are the result's columns.
    pub fn sort_keys(&self, names: &[&str], mode: Mode) -> Vec<SortKey> {
        sort_keys(self.tokens(), names, mode)
    }
}

fn sort_keys(mut query: &[Token], names: &[&str], mode: Mode) -> Vec<SortKey> {
    while let Some((inside, [])) = bracketed(query) {
        query = inside;
    }

    // In a stream, a limit makes it a Top-N, whose rows come as they win their places.
    let is_top_n = mode == Mode::Streaming && find(query, &["LIMIT", "FETCH"]).is_some();
    let keys = match clause(query, "ORDER") {
        Some([_by, keys @ ..]) if !is_top_n => split(keys, &[","]),
        _ => return Vec::new(),
    };

    let items = clause(query, "SELECT").map(Item::list).unwrap_or_default();
    keys.into_iter()
        .map(|key| before(key, &["ASC", "DESC", "NULLS"]))
        .take_while(|key| !draws_by_chance(key))
        .map(|key| column_of(key, &items, names).map_or(SortKey::Hidden, SortKey::Column))
        .collect()
}

fn column_of(key: &[Token], items: &[Item], names: &[&str]) -> Option<usize> {
    let named = |name: &str| names.iter().position(|known| *known == name);
    if let [only] = key {
        if let Ok(number) = only.text.parse::<usize>()
            && (1..=names.len()).contains(&number)
        {
            return Some(number - 1);
        }
        if let Some(column) = named(&only.value()) {
            return Some(column);
        }
    }

    let is_same = |(a, b): (&Token, &Token)| a.value() == b.value() || a.is(&b.text);
    let is_key = |item: &Item| {
        item.expression.len() == key.len() && item.expression.iter().zip(key).all(is_same)
    };
    // In `SELECT 0 AS a … ORDER BY t.a`, the result's `a` is another column.
    let is_shadowed = |name: &Token| {
        items
            .iter()
            .any(|item| item.name == Some(name.value()) && !is_just(item, name))
    };
    match (items.iter().position(is_key), key) {
        (Some(index), _) if items.len() == names.len() => Some(index),
        (Some(index), _) => named(items[index].name.as_ref()?),
        (None, [_table, dot, name]) if dot.is(".") && !is_shadowed(name) => named(&name.value()),
        (None, _) => None,
    }
}

fn is_just(item: &Item, name: &Token) -> bool {
    matches!(item.expression, [only] if only.value() == name.value())
}

#[cfg(test)]
mod tests {
    use super::SortKey::{Column, Hidden};
    use super::*;
    use crate::tokens::tokens_of;

    fn keys(sql: &str, mode: Mode) -> Vec<SortKey> {
        sort_keys(&tokens_of(sql), &["a", "b"], mode)
    }

    #[test]
    fn each_way_to_name_a_key_finds_its_column() {
        for (sql, expected) in [
            (
                "SELECT a, b FROM t ORDER BY b DESC NULLS LAST, `a`",
                vec![Column(1), Column(0)],
            ),
            (
                "(SELECT * FROM t ORDER BY 2, t.a LIMIT 3)",
                vec![Column(1), Column(0)],
            ),
            (
                "SELECT x a, SUM(y) AS b FROM t GROUP BY x ORDER BY sum(y), x",
                vec![Column(1), Column(0)],
            ),
            (
                "SELECT 0 AS a, b FROM t ORDER BY t.a, t.b",
                vec![Hidden, Column(1)],
            ),
            (
                "SELECT t.a, b FROM t, u ORDER BY u.a, t.a",
                vec![Hidden, Column(0)],
            ),
            ("SELECT a, b FROM t ORDER BY a, c", vec![Column(0), Hidden]),
            ("SELECT a, b FROM t ORDER BY a, RAND(), b", vec![Column(0)]),
        ] {
            assert_eq!(keys(sql, Mode::Batch), expected, "{sql}");
        }
    }

    #[test]
    fn an_inner_order_or_a_streaming_top_n_promises_nothing() {
        assert_eq!(
            keys(
                "SELECT a, RANK() OVER (ORDER BY a) b FROM (TABLE t ORDER BY a)",
                Mode::Batch
            ),
            []
        );
        assert_eq!(
            keys("SELECT a, b FROM t ORDER BY a LIMIT 3", Mode::Streaming),
            []
        );
        assert_eq!(
            keys("SELECT a, b FROM t ORDER BY a", Mode::Streaming),
            [Column(0)]
        );
    }
}
