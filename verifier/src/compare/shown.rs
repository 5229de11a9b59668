//! The oracle's answer as a padded table would show it.

use common::tableau::{NULL, as_shown, is_hidden};
use itertools::Itertools;
use oracle::{Answer, Outcome, Rows, Value};
use rayon::prelude::*;
use sql::Field;

pub(crate) fn is_hidden_value(value: &Value) -> bool {
    value.as_text().is_some_and(is_hidden)
}

pub(crate) fn shown_value(value: Value) -> Value {
    match value.as_text().filter(|text| is_hidden(text)).map(as_shown) {
        Some(NULL) => Value::Null,
        Some(text) => Value::text(text),
        None => value,
    }
}

/// Whether a padded table would hide any of the answer's texts.
pub(crate) fn hides_text(answer: &Answer, fields: &[Field]) -> bool {
    let texts = fields
        .iter()
        .positions(|field| field.data_type.is_text())
        .collect_vec();
    answer.outcomes.iter().any(|outcome| {
        let hides = |row: usize| {
            texts
                .iter()
                .any(|column| is_hidden_value(&outcome.rows.cell(row, *column)))
        };
        let candidates = outcome.ties.iter().flat_map(|tie| &tie.candidates);
        let mut tied = candidates.flat_map(|candidate| candidate.rows.iter().flatten().flatten());

        tied.any(is_hidden_value)
            || (0..outcome.rows.len())
                .into_par_iter()
                .with_min_len(1 << 14)
                .any(hides)
    })
}

/// The same answer with `change` made to each of its rows.
pub(crate) fn with_rows(answer: &Answer, change: impl Fn(Vec<Value>) -> Vec<Value>) -> Answer {
    let outcome = |outcome: &Outcome| {
        let mut rows = Rows::new(outcome.rows.width());
        outcome.rows.iter().for_each(|row| rows.push(change(row)));

        let mut ties = outcome.ties.clone();
        for candidate in ties.iter_mut().flat_map(|tie| &mut tie.candidates) {
            candidate
                .rows
                .iter_mut()
                .for_each(|row| *row = row.take().map(&change));
        }
        Outcome::new(rows, ties)
    };

    Answer {
        outcomes: answer.outcomes.iter().map(outcome).collect(),
        is_complete: answer.is_complete,
        findings: Vec::new(),
        trace: oracle::Trace::default(),
    }
}
