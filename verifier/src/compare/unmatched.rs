//! The difference of two multisets of rows.

use std::hash::{BuildHasher, Hash, Hasher};

use itertools::{EitherOrBoth, Itertools};
use oracle::Rows;
use rayon::prelude::*;

/// The numbers of the expected rows that were not seen, and of the seen rows that were not
/// expected.
pub(crate) fn unmatched(expected: &Rows, seen: &Rows) -> (Vec<usize>, Vec<usize>) {
    // Rows that stand in the same place need no search.
    let shared = expected.len().min(seen.len());
    let has_moved = |row: &usize| !expected.is_same_row(*row, seen, *row);
    let moved: Vec<usize> = (0..shared).into_par_iter().filter(has_moved).collect();

    let by_hash = |rows: &Rows| {
        let others = moved.par_iter().copied().chain(shared..rows.len());
        let mut hashes: Vec<_> = others.map(|row| (hash(rows, row), row)).collect();
        hashes.par_sort_unstable_by_key(|entry| entry.0);
        hashes
    };
    let (wanted, found) = rayon::join(|| by_hash(expected), || by_hash(seen));

    let mut missing = Vec::new();
    let mut extra = Vec::new();
    let mut partners = vec![None; seen.len()];
    for pair in wanted
        .into_iter()
        .merge_join_by(found, |a, b| a.0.cmp(&b.0))
    {
        match pair {
            EitherOrBoth::Both((_, wanted), (_, found)) => partners[found] = Some(wanted),
            EitherOrBoth::Left((_, row)) => missing.push(row),
            EitherOrBoth::Right((_, row)) => extra.push(row),
        }
    }

    // A hash only proposes a partner. In the order of the rows, partners lie close together.
    let is_false = |(row, partner): (usize, Option<usize>)| {
        partner.is_some_and(|partner| !expected.is_same_row(partner, seen, row))
    };
    if partners.into_par_iter().enumerate().any(is_false) {
        return unmatched_slowly(expected, seen);
    }

    missing.sort_unstable();
    extra.sort_unstable();
    (missing, extra)
}

fn hash(rows: &Rows, row: usize) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    for column in 0..rows.width() {
        rows.cell(row, column).hash(&mut hasher);
    }
    hasher.finish()
}

fn unmatched_slowly(expected: &Rows, seen: &Rows) -> (Vec<usize>, Vec<usize>) {
    let mut waiting = (0..expected.len()).into_group_map_by(|row| expected.row(*row));

    let has_no_partner = |row: &usize| {
        waiting
            .get_mut(&seen.row(*row))
            .and_then(Vec::pop)
            .is_none()
    };
    let extra = (0..seen.len()).filter(has_no_partner).collect();
    let missing = waiting.into_values().flatten().sorted_unstable().collect();
    (missing, extra)
}
