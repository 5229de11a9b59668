//! A run of rows on its way through the operators.

use crate::column::Column;
use crate::value::Value;

/// The watermark of an input that has had none.
pub(crate) const NO_WATERMARK: i64 = i64::MIN;

#[derive(Debug, Clone)]
pub(crate) struct Batch {
    pub columns: Vec<Column>,
    pub len: usize,
    /// Each row's source line as an `Origin`. A row that was made of many has a list, or NULL.
    pub origins: Column,
    /// The watermark when each row arrives is at least `sure` and at most `possible`.
    pub sure: Column,
    pub possible: Column,
    /// Rows of one lane arrive in order, and lanes race with each other.
    pub lane: u32,
}

impl Batch {
    pub const NEVER_LATE: Column = Column::Constant(Value::Int(NO_WATERMARK));

    pub fn new(columns: Vec<Column>, len: usize, origins: Column) -> Self {
        Self {
            columns,
            len,
            origins,
            sure: Self::NEVER_LATE,
            possible: Self::NEVER_LATE,
            lane: 0,
        }
    }

    /// One row with no columns, to evaluate constants on.
    pub fn unit() -> Self {
        Self::new(Vec::new(), 1, Column::NULL)
    }

    pub fn with_columns(&self, columns: Vec<Column>) -> Self {
        let (origins, sure, possible) = (&self.origins, &self.sure, &self.possible);
        let (origins, sure, possible) = (origins.clone(), sure.clone(), possible.clone());
        Self {
            columns,
            origins,
            sure,
            possible,
            ..*self
        }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self {
            columns: self
                .columns
                .iter()
                .map(|column| column.take(rows))
                .collect(),
            len: rows.len(),
            origins: self.origins.take(rows),
            sure: self.sure.take(rows),
            possible: self.possible.take(rows),
            lane: self.lane,
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = Value> {
        self.columns.iter().map(move |column| column.value(row))
    }

    #[inline]
    pub fn possible_at(&self, row: usize) -> i64 {
        self.possible.int(row).unwrap_or(NO_WATERMARK)
    }
}
