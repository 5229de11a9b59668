//! Why an output is wrong, from its shape alone.

use common::finding::Finding;
use common::tableau::refuses_lengths;
use itertools::Itertools;
use oracle::outline::{Ranking, WindowOutline};
use oracle::time::MILLISECOND;
use oracle::{Answer, Query, WindowKind};

use super::diagnose::{self, WindowShape};
use crate::compare::Difference;
use crate::seen::Seen;

pub(super) fn of_error(solution: &Query, message: &str) -> Option<Finding> {
    let window = solution.outline().windows.pop()?.window;
    let lengths = [window.slice, window.size].map(|length| length / MILLISECOND);
    if !refuses_lengths(message, lengths) {
        return None;
    }

    let swapped = WindowShape::of(&window).swapped();
    Some(diagnose::window_mistakes(&window, swapped).pop()?.finding)
}

/// The output takes rows back, and the solution's does not.
pub(super) fn of_updates(solution: &Query, names: &[&str]) -> Finding {
    let outline = solution.outline();
    let has_bounds = ["window_start", "window_end"]
        .iter()
        .all(|bound| names.contains(bound));
    let partitioned = outline
        .windows
        .iter()
        .find(|window| !window.partition.is_empty());

    if !outline.rankings.is_empty() {
        diagnose::partition_lacks_window()
    } else if has_bounds && let Some(session) = partitioned {
        diagnose::not_partitioned(session)
    } else {
        diagnose::group_by_lacks_window()
    }
}

pub(super) fn of_rows(
    solution: &Query,
    expected: &Answer,
    seen: &Seen,
    difference: &Difference,
) -> Option<Finding> {
    let outline = solution.outline();
    let column = |meaning: &str| {
        outline
            .columns
            .iter()
            .position(|term| term.meaning == meaning)
    };
    let right = Seen::of_rows(solution.fields(), expected.outcomes[0].any_resolution());

    let in_window = || {
        let start = column("window_start")?;
        let end = column("window_end")?;
        let bounds = |seen| {
            integers(seen, start, end)
                .map(|(start, end)| Bounds { start, end })
                .collect_vec()
        };
        of_bounds(outline.windows.last()?, &bounds(&right), &bounds(seen))
    };
    let in_ranking = || {
        let ranking = outline.rankings.last()?;
        let (key, direction) = ranking.order.first()?.meaning.rsplit_once(' ')?;
        let ranks = integers(seen, column("ROW_NUMBER()")?, column(key)?);
        let ranks = ranks.map(|(place, key)| Rank { place, key }).collect_vec();
        of_ranks(ranking, &ranks, direction == "DESC")
    };
    let in_filter = || {
        let is_part_or_more = difference.missing.is_empty() || difference.extra.is_empty();
        if outline.filters.is_empty() || !is_part_or_more {
            return None;
        }

        let message = format!(
            "the output has {} rows, and the lab's has {}",
            seen.rows.len(),
            right.rows.len()
        );
        Some(diagnose::wrong_filter(&outline.filters, message))
    };
    in_window().or_else(in_ranking).or_else(in_filter)
}

/// Two columns of each row that holds a whole number or a time in both.
fn integers(seen: &Seen, a: usize, b: usize) -> impl Iterator<Item = (i64, i64)> {
    let cell = |row, column| seen.rows.cell(row, column).as_int();
    (0..seen.rows.len()).filter_map(move |row| cell(row, a).zip(cell(row, b)))
}

#[derive(PartialEq, Eq, Hash)]
struct Bounds {
    start: i64,
    end: i64,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn of_bounds(wanted: &WindowOutline, right: &[Bounds], seen: &[Bounds]) -> Option<Finding> {
    let shape = guess_window(WindowShape::of(&wanted.window), right, seen)?;

    let is_shared = !seen.iter().all_unique() && right.iter().all_unique();
    if shape.kind == WindowKind::Session && is_shared && !wanted.partition.is_empty() {
        return Some(diagnose::not_partitioned(wanted));
    }

    let mistakes = diagnose::window_mistakes(&wanted.window, shape);
    Some(mistakes.into_iter().next()?.finding)
}

/// The window that gives `seen`, where `wanted` gives `right`.
fn guess_window(wanted: WindowShape, right: &[Bounds], seen: &[Bounds]) -> Option<WindowShape> {
    let lengths = || seen.iter().map(|bounds| bounds.end - bounds.start);
    let (shortest, size) = lengths().minmax().into_option()?;
    let ends = seen
        .iter()
        .map(|bounds| bounds.end)
        .sorted_unstable()
        .dedup()
        .collect_vec();
    let slide = ends
        .windows(2)
        .fold(0, |slide, pair| gcd(pair[1] - pair[0], slide));
    let shape = |kind, slice| {
        Some(WindowShape {
            kind,
            slice,
            size,
            offset: wanted.offset,
        })
    };

    let grows_by_steps =
        slide > 0 && shortest == slide && lengths().all(|length| length % slide == 0);
    let shares_starts = !seen.iter().map(|bounds| bounds.start).all_unique();
    if shortest < size && grows_by_steps && shares_starts {
        return shape(WindowKind::Cumulate, slide);
    }

    if shortest < size || (wanted.kind == WindowKind::Session && ends.len() == 1) {
        let first_start = |all: &[Bounds]| all.iter().map(|bounds| bounds.start).min();
        if first_start(seen) != first_start(right) {
            return shape(WindowKind::Session, wanted.slice);
        }

        // The data is the lab's, and the last session ends one gap after its last row.
        let last_row = right.iter().map(|bounds| bounds.end).max()? - wanted.slice;
        return shape(WindowKind::Session, ends.last()? - last_row);
    }

    let is_swapped = slide == wanted.size && size == wanted.slice;
    if slide == 0 || slide == size || (slide % size.max(1) == 0 && !is_swapped) {
        shape(WindowKind::Tumble, size)
    } else {
        shape(WindowKind::Hop, slide)
    }
}

struct Rank {
    place: i64,
    /// The value that should rank the row.
    key: i64,
}

fn of_ranks(wanted: &Ranking, ranks: &[Rank], is_descending: bool) -> Option<Finding> {
    let goes_wrong_way = |(above, below): (&Rank, &Rank)| {
        below.place == above.place + 1
            && below.key != above.key
            && (below.key > above.key) == is_descending
    };
    if ranks.iter().tuple_windows().any(goes_wrong_way) {
        let message = "the rows of a window are not ranked in the order that the step asks for";
        return Some(diagnose::wrong_order(wanted, message.into()));
    }

    let last = ranks.iter().map(|rank| rank.place).max()? as u64;
    let limit = wanted.limit?;
    (limit != last).then(|| diagnose::wrong_limit(limit, last))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kind and the slice, where the lab has sessions with a gap of 5, from 0 to 25.
    fn guess(seen: &[(i64, i64)]) -> (WindowKind, i64) {
        let wanted = WindowShape {
            kind: WindowKind::Session,
            slice: 5,
            size: 5,
            offset: 0,
        };
        let seen = seen
            .iter()
            .map(|&(start, end)| Bounds { start, end })
            .collect_vec();

        let shape = guess_window(wanted, &[Bounds { start: 0, end: 25 }], &seen).unwrap();
        (shape.kind, shape.slice)
    }

    #[test]
    fn each_kind_of_window_is_known_by_its_bounds() {
        assert_eq!(guess(&[(0, 10), (20, 30)]), (WindowKind::Tumble, 10));
        assert_eq!(guess(&[(0, 10), (5, 15)]), (WindowKind::Hop, 5));
        assert_eq!(guess(&[(0, 5), (0, 10)]), (WindowKind::Cumulate, 5));
        assert_eq!(guess(&[(0, 4), (11, 23)]), (WindowKind::Session, 3));
    }
}
