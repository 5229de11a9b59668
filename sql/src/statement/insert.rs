//! `INSERT`.

use common::finding::Finding;
use common::source::Span;

use super::name::Name;
use crate::tokens::{Cursor, Token, TokenKind, span_of};
use crate::tree::{Expression, Query};

#[derive(Debug, Clone)]
pub struct Insert {
    pub sink: Name,
    pub partition: Vec<PartitionValue>,
    pub columns: Vec<String>,
    pub query: Query,
    /// Of `INSERT INTO sink`.
    pub span: Span,
}

/// One entry of `PARTITION (day = '…')`.
#[derive(Debug, Clone)]
pub struct PartitionValue {
    pub column: String,
    pub value: Expression,
}

impl Insert {
    /// The value that `PARTITION` gives this column.
    pub fn constant(&self, column: &str) -> Option<&Expression> {
        let entry = self.partition.iter().find(|entry| entry.column == column)?;
        Some(&entry.value)
    }

    pub(super) fn read(cursor: &mut Cursor) -> Result<Self, Finding> {
        let start = cursor.position;
        if !cursor.eat("INSERT OVERWRITE") {
            cursor.expect("INSERT INTO")?;
        }
        let sink = Name::read(cursor)?;
        // The sink is never opened, so its options do not matter.
        cursor.take_kind(TokenKind::Hint);
        let span = span_of(cursor.since(start));

        let mut partition = Vec::new();
        if cursor.eat("PARTITION") {
            partition = cursor.list(PartitionValue::read)?;
        }

        let mut columns = Vec::new();
        if starts_with_columns(cursor.rest()) {
            columns = cursor.names()?;
        }

        Ok(Self {
            sink,
            partition,
            columns,
            query: Query::new(cursor.query()?),
            span,
        })
    }
}

/// And not with a query in brackets.
fn starts_with_columns(tokens: &[Token]) -> bool {
    match tokens {
        [open, name, next, ..] => open.is("(") && name.is_name() && next.is_any(&[",", ")"]),
        _ => false,
    }
}

impl PartitionValue {
    fn read(cursor: &mut Cursor) -> Result<Self, Finding> {
        let column = cursor.identifier()?.value();
        cursor.expect("=")?;
        let value = Expression::new(cursor.expression()?);
        Ok(Self { column, value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::tokens_of;

    fn insert(sql: &str) -> Insert {
        Insert::read(&mut Cursor::new(&tokens_of(sql))).unwrap()
    }

    #[test]
    fn each_part_of_an_insert_is_kept() {
        let insert = insert("INSERT OVERWRITE db.s /*+ A */ PARTITION (d = '1') (b, a) TABLE t");

        assert_eq!(insert.sink.parts, ["db", "s"]);
        assert_eq!(insert.constant("d").unwrap().to_string(), "'1'");
        assert_eq!(insert.columns, ["b", "a"]);
        assert_eq!(insert.query.to_string(), "TABLE t");
    }

    #[test]
    fn a_query_in_brackets_is_no_list_of_columns() {
        let insert = insert("INSERT INTO s (SELECT a, b FROM t)");

        assert!(insert.columns.is_empty());
        assert_eq!(insert.query.to_string(), "(SELECT a, b FROM t)");
    }
}
