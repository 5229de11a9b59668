//! What Flink may rightly print for one query.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use common::finding::Finding;
use itertools::Itertools;

use crate::column::{Builder, Column};
use crate::trace::Trace;
use crate::value::Value;

#[derive(Debug, Clone)]
pub struct Answer {
    /// At least one. There are more where timing, file order or Flink's choice of plan matters.
    pub outcomes: Vec<Outcome>,
    /// False if there were too many outcomes to list. Then an output that matches none of them
    /// may still be right.
    pub is_complete: bool,
    /// Warnings and notes that hold even when the step passes.
    pub findings: Vec<Finding>,
    /// What [`crate::Watch`] asked for, in the first outcome.
    pub trace: Trace,
}

/// One right result, as a multiset: `rows`, and the rows of one resolution of each tie.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub rows: Rows,
    pub ties: Vec<Tie>,
    digest: OnceLock<u64>,
}

/// Rows that rank equal. Each place goes to exactly one candidate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tie {
    pub places: usize,
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    /// The most places that it can take.
    pub copies: usize,
    /// The row that it gives in each place, or a single entry if the place makes no difference.
    /// None where a later filter removes the row.
    pub rows: Vec<Option<Vec<Value>>>,
}

impl Outcome {
    /// The rows of one right result.
    pub fn any_resolution(&self) -> impl Iterator<Item = Vec<Value>> {
        self.rows.iter().chain(
            self.ties
                .iter()
                .flat_map(Tie::any_resolution)
                .map(<[Value]>::to_vec),
        )
    }

    /// Whether the two differ at most in the order of their rows.
    pub fn is_same(&self, other: &Self) -> bool {
        self.digest() == other.digest()
            && self.ties == other.ties
            && self.rows.iter().sorted().eq(other.rows.iter().sorted())
    }

    fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| {
            self.rows.iter().fold(0, |sum: u64, row| {
                sum.wrapping_add(foldhash::quality::FixedState::default().hash_one(row))
            })
        })
    }

    pub fn new(rows: Rows, ties: Vec<Tie>) -> Self {
        Self {
            rows,
            ties,
            digest: OnceLock::new(),
        }
    }
}

impl Candidate {
    pub fn row_at(&self, place: usize) -> Option<&[Value]> {
        self.rows[place.min(self.rows.len() - 1)].as_deref()
    }
}

impl Tie {
    /// The rows of one right resolution.
    pub fn any_resolution(&self) -> impl Iterator<Item = &[Value]> {
        let takers = self
            .candidates
            .iter()
            .flat_map(|one| std::iter::repeat_n(one, one.copies));
        takers
            .take(self.places)
            .enumerate()
            .filter_map(|(place, taker)| taker.row_at(place))
    }
}

/// A table, stored by column.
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
        self.columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, value)| column.push(value));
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
        self.columns
            .iter_mut()
            .zip(more.columns)
            .for_each(|(own, more)| own.append(more));
        self.len += more.len;
    }

    pub(crate) fn extend(&mut self, columns: &[Column], rows: usize) {
        self.columns
            .iter_mut()
            .zip(columns)
            .for_each(|(own, more)| own.extend(more, rows));
        self.len += rows;
    }

    pub(crate) fn into_columns(self) -> Vec<Column> {
        self.columns.into_iter().map(Builder::finish).collect()
    }
}
