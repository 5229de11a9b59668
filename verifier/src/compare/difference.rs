//! How two sets of rows differ, in words.

use std::collections::VecDeque;

use common::finding::counted;
use common::tableau::NULL;
use hashbrown::HashMap;
use itertools::Itertools;
use oracle::Value;
use sql::{DataType, Field};

const SHOWN: usize = 12;

#[derive(Debug, Clone, Default)]
pub(crate) struct Difference {
    pub missing: Vec<Vec<Value>>,
    /// With their indexes among the printed rows.
    pub extra: Vec<(usize, Vec<Value>)>,
}

pub(crate) struct Description {
    pub summary: String,
    pub details: Vec<String>,
}

impl Difference {
    pub fn size(&self) -> usize {
        self.missing.len() + self.extra.len()
    }

    /// The timestamps in the rows that differ.
    pub fn times(&self, fields: &[Field]) -> Vec<i64> {
        let rows = self
            .missing
            .iter()
            .chain(self.extra.iter().map(|(_, row)| row));
        rows.flat_map(|row| row.iter().zip(fields))
            .filter(|(_, field)| field.data_type.is_timestamp())
            .filter_map(|(value, _)| value.as_int())
            .collect()
    }

    /// Pairs each missing row with a printed one of the same `keys`, or else with one that differs
    /// in one cell. `lines` has the line of each printed row, or 0.
    pub fn describe(&self, fields: &[Field], keys: &[usize], lines: &[u64]) -> Description {
        let mut partners: Vec<Option<usize>> = vec![None; self.extra.len()];
        let mut is_paired = vec![false; self.missing.len()];
        let all_but = |left_out: usize| {
            (0..fields.len())
                .filter(|column| *column != left_out)
                .collect_vec()
        };
        let guesses = (0..fields.len())
            .rev()
            .filter(|_| self.size() < 10_000)
            .map(all_but);
        for keys in guesses
            .chain([keys.to_vec()])
            .filter(|keys| !keys.is_empty())
        {
            let key = |row: &[Value]| keys.iter().map(|column| row[*column].clone()).collect_vec();
            let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
            for index in (0..self.missing.len()).filter(|index| !is_paired[*index]) {
                waiting
                    .entry(key(&self.missing[index]))
                    .or_default()
                    .push_back(index);
            }
            for (partner, (_, row)) in partners
                .iter_mut()
                .zip(&self.extra)
                .filter(|(partner, _)| partner.is_none())
            {
                *partner = waiting
                    .get_mut(&key(row))
                    .and_then(VecDeque::pop_front)
                    .inspect(|index| is_paired[*index] = true);
            }
        }
        let cell = |row: &[Value], column: usize| shown(&row[column], &fields[column]);
        let whole = |row: &[Value]| {
            (0..fields.len())
                .map(|column| cell(row, column))
                .join(" | ")
        };
        let printed = self
            .extra
            .iter()
            .zip(&partners)
            .map(|((index, row), partner)| {
                let place = if lines[*index] == 0 {
                    String::new()
                } else {
                    format!(" (line {})", lines[*index])
                };
                let Some(expected) = partner.map(|partner| &self.missing[partner]) else {
                    return format!("unexpected  {}{place}", whole(row));
                };
                let wrong =
                    (0..fields.len()).filter(|column| !expected[*column].admits(&row[*column]));
                format!(
                    "differs     {}{place}: {}",
                    whole(row),
                    wrong
                        .map(|column| format!(
                            "{} should be {}",
                            fields[column].name,
                            cell(expected, column)
                        ))
                        .join(", ")
                )
            });
        let lost = self
            .missing
            .iter()
            .zip(&is_paired)
            .filter(|(_, is_paired)| !**is_paired)
            .map(|(row, _)| format!("missing     {}", whole(row)));
        let paired = partners.iter().flatten().count();
        let mut details = vec![format!(
            "columns     {}",
            fields.iter().map(|field| &field.name).join(" | ")
        )];
        details.extend(lost.take(SHOWN - self.extra.len().min(SHOWN / 2)));
        details.extend(printed.take(SHOWN + 1 - details.len()));
        if let more @ 1.. = self.size() - paired + 1 - details.len() {
            details.push(format!("… and {more} more"));
        }
        let counts = [
            (self.missing.len() - paired, "missing"),
            (self.extra.len() - paired, "unexpected"),
            (paired, "different"),
        ];
        let summary = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, how)| format!("{} {how}", counted(*count, "row")))
            .join(", ");
        Description { summary, details }
    }
}

/// In quotes, a text that could not otherwise be told from another value.
fn shown(value: &Value, field: &Field) -> String {
    match value.as_text() {
        Some(text) if text.is_empty() || text.trim() != text || text == NULL => format!("{text:?}"),
        Some(text) if field.data_type.is_number() || field.data_type == DataType::Boolean => {
            format!("{text:?}")
        }
        _ => value.print(&field.data_type),
    }
}
