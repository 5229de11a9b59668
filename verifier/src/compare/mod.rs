//! Whether the rows that Flink printed are one of the oracle's outcomes.

mod difference;
mod shown;
mod ties;

use std::hash::{BuildHasher, Hash, Hasher};

pub(crate) use difference::Difference;
use itertools::{EitherOrBoth, Itertools};
use oracle::{Answer, Outcome, Rows, Value};
use rayon::prelude::*;
pub(crate) use shown::{hides_text, is_hidden_value, shown_value, with_rows};

use crate::seen::{Fidelity, Seen};

pub(crate) enum Comparison {
    Same,
    /// From the nearest outcome.
    Differs(Difference),
    /// It may be an outcome that was not listed or not tried.
    Undecided(Difference),
}

/// Texts are compared exactly, or else as far as the table shows them.
pub(crate) fn compare(answer: &Answer, seen: &Seen) -> Comparison {
    if seen.fidelity != Fidelity::Exact && hides_text(answer, &seen.fields) {
        let shown = with_rows(answer, |row| row.into_iter().map(shown_value).collect());
        return compare_rows(&shown, &seen.rows);
    }
    compare_rows(answer, &seen.rows)
}

fn compare_rows(answer: &Answer, seen: &Rows) -> Comparison {
    let mut is_decided = answer.is_complete;
    let mut nearest: Option<Difference> = None;
    for outcome in &answer.outcomes {
        let (difference, is_sure) = subtract(outcome, seen);
        if difference.size() == 0 && is_sure {
            return Comparison::Same;
        }
        is_decided &= is_sure;
        nearest = nearest
            .filter(|known| known.size() <= difference.size())
            .or(Some(difference));
    }
    (if is_decided {
        Comparison::Differs
    } else {
        Comparison::Undecided
    })(nearest.unwrap_or_default())
}

/// The rows of each side that the other lacks.
pub(crate) fn unmatched(expected: &Rows, seen: &Rows) -> (Vec<usize>, Vec<usize>) {
    let is_same = |a: usize, b: usize| expected.is_same_row(a, seen, b);
    let shared = expected.len().min(seen.len());
    // Rows that stand in the same place need no search.
    let moved: Vec<usize> = (0..shared)
        .into_par_iter()
        .filter(|row| !expected.is_same_row(*row, seen, *row))
        .collect();
    let by_hash = |rows: &Rows| {
        let hash = |row: usize| {
            let mut hasher = foldhash::quality::FixedState::default().build_hasher();
            (0..rows.width()).for_each(|column| rows.cell(row, column).hash(&mut hasher));
            (hasher.finish(), row)
        };
        let mut hashes: Vec<_> = moved
            .par_iter()
            .copied()
            .chain(shared..rows.len())
            .map(hash)
            .collect();
        hashes.par_sort_unstable_by_key(|entry| entry.0);
        hashes
    };
    let (wanted, found) = rayon::join(|| by_hash(expected), || by_hash(seen));
    let (mut missing, mut extra, mut partners) = (Vec::new(), Vec::new(), vec![None; seen.len()]);
    for pair in wanted
        .into_iter()
        .merge_join_by(found, |a, b| a.0.cmp(&b.0))
    {
        match pair {
            EitherOrBoth::Both((_, a), (_, b)) => partners[b] = Some(a),
            EitherOrBoth::Left((_, row)) => missing.push(row),
            EitherOrBoth::Right((_, row)) => extra.push(row),
        }
    }
    // A hash only proposes a partner. In the order of the rows, partners lie close together.
    if partners
        .into_par_iter()
        .enumerate()
        .any(|(row, partner)| partner.is_some_and(|partner| !is_same(partner, row)))
    {
        return unmatched_slowly(expected, seen);
    }
    missing.sort_unstable();
    extra.sort_unstable();
    (missing, extra)
}

fn unmatched_slowly(expected: &Rows, seen: &Rows) -> (Vec<usize>, Vec<usize>) {
    let mut waiting = (0..expected.len()).into_group_map_by(|row| expected.row(*row));
    let extra = (0..seen.len())
        .filter(|row| {
            waiting
                .get_mut(&seen.row(*row))
                .and_then(Vec::pop)
                .is_none()
        })
        .collect();
    (
        waiting.into_values().flatten().sorted_unstable().collect(),
        extra,
    )
}

/// Also says whether the search through the ties came to an end.
fn subtract(outcome: &Outcome, seen: &Rows) -> (Difference, bool) {
    let (missing, extra) = unmatched(&outcome.rows, seen);
    let missing = missing.into_iter().map(|row| outcome.rows.row(row));
    let (inexact, exact): (Vec<_>, Vec<_>) =
        missing.partition(|row| row.iter().any(|value| matches!(value, Value::Near(_))));
    let extra = extra.into_iter().map(|row| (row, seen.row(row))).collect();
    let (mut difference, is_sure) = ties::resolve(&outcome.ties, inexact, extra);
    difference.missing.splice(0..0, exact);
    (difference, is_sure)
}
