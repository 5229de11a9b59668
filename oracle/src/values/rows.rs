//! A table that grows.

use std::borrow::Cow;

use super::column::{Builder, Column};
use super::value::Value;

/// Stored by column.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rows {
    columns: Vec<Builder>,
    len: usize,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self {
            columns: vec![Builder::default(); width],
            len: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// `row` has one value for each column.
    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = Value>) {
        for (column, value) in self.columns.iter_mut().zip(row) {
            column.push(value);
        }
        self.len += 1;
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cow<'_, Value> {
        self.columns[column].get(row)
    }

    #[inline]
    pub fn is_same_row(&self, row: usize, other: &Self, other_row: usize) -> bool {
        self.columns
            .iter()
            .zip(&other.columns)
            .all(|pair| match pair {
                (Builder::Ints(own), Builder::Ints(others)) => own[row] == others[other_row],
                (own, others) => own.get(row) == others.get(other_row),
            })
    }

    pub fn row(&self, row: usize) -> Vec<Value> {
        self.columns
            .iter()
            .map(|column| column.get(row).into_owned())
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = Vec<Value>> {
        (0..self.len).map(|row| self.row(row))
    }

    pub fn append(&mut self, more: Self) {
        for (own, more) in self.columns.iter_mut().zip(more.columns) {
            own.append(more);
        }
        self.len += more.len;
    }

    /// Each column is allocated once, since growing a long one copies it to fresh memory.
    pub fn concat(width: usize, parts: Vec<Self>) -> Self {
        let total: usize = parts.iter().map(Self::len).sum();

        let mut all = Self::new(width);
        for part in parts {
            all.append(part);
            for column in &mut all.columns {
                column.reserve(total - all.len);
            }
        }
        all
    }

    pub(crate) fn extend(&mut self, columns: &[Column], rows: usize) {
        for (own, more) in self.columns.iter_mut().zip(columns) {
            own.extend(more, rows);
        }
        self.len += rows;
    }

    /// Those with these numbers, in that order.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::new(self.width());
        for row in rows {
            selected.push(
                self.columns
                    .iter()
                    .map(|column| column.get(row).into_owned()),
            );
        }
        selected
    }

    /// The columns that hold more than whole numbers.
    pub(crate) fn columns_of_values(&self) -> impl Iterator<Item = &[Value]> {
        self.columns.iter().filter_map(|column| match column {
            Builder::Values(values) => Some(&values[..]),
            Builder::Nulls(_) | Builder::Ints(_) => None,
        })
    }

    /// About how much memory the rows take.
    pub(crate) fn bytes(&self) -> usize {
        self.columns.iter().map(Builder::bytes).sum()
    }

    pub(crate) fn into_columns(self) -> Vec<Column> {
        self.columns.into_iter().map(Builder::finish).collect()
    }
}
