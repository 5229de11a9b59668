//! Why an output is wrong, from its shape alone.

use common::finding::Finding;
use itertools::Itertools;
use oracle::outline::{Ranking, WindowOutline};
use oracle::{Answer, Query, WindowKind};

use super::diagnose;
use crate::compare::Difference;
use crate::seen::Seen;

pub(super) fn of_error(solution: &Query, message: &str) -> Option<Finding> {
    let window = solution.outline().windows.pop()?.window;
    let quotes = |length: i64| message.contains(&format!(" {} ms", length / 1000));
    let is_swapped =
        message.contains("integral multiple") && quotes(window.slice) && quotes(window.size);
    let mut mistakes = diagnose::window_mistakes(
        &window,
        window.kind,
        [window.size, window.slice, window.offset],
    );
    mistakes
        .pop()
        .filter(|_| is_swapped)
        .map(|mistake| mistake.0)
}

/// The output takes rows back, and the solution's does not.
pub(super) fn of_updates(solution: &Query, names: &[&str]) -> Finding {
    let outline = solution.outline();
    let has_bounds = ["window_start", "window_end"]
        .iter()
        .all(|bound| names.contains(bound));
    match outline
        .windows
        .iter()
        .find(|window| has_bounds && !window.partition.is_empty())
    {
        _ if !outline.rankings.is_empty() => diagnose::partition_lacks_window(),
        Some(session) => diagnose::not_partitioned(session),
        None => diagnose::group_by_lacks_window(),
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
    let bounds = column("window_start").zip(column("window_end"));
    let in_window = bounds
        .zip(outline.windows.last())
        .and_then(|(bounds, window)| {
            of_bounds(window, &pairs(&right, bounds), &pairs(seen, bounds))
        });
    let in_ranking = || {
        let ranking = outline.rankings.last()?;
        let key = ranking.order.first()?.meaning.rsplit_once(' ')?;
        of_ranks(
            ranking,
            &pairs(seen, (column("ROW_NUMBER()")?, column(key.0)?)),
            key.1 == "DESC",
        )
    };
    let in_filter = || {
        let is_part_or_more = !outline.filters.is_empty()
            && (difference.missing.is_empty() || difference.extra.is_empty());
        is_part_or_more.then(|| {
            diagnose::wrong_filter(
                &outline.filters,
                format!(
                    "the output has {} rows, and the lab's has {}",
                    seen.rows.len(),
                    right.rows.len()
                ),
            )
        })
    };
    in_window.or_else(in_ranking).or_else(in_filter)
}

fn pairs(seen: &Seen, (a, b): (usize, usize)) -> Vec<(i64, i64)> {
    (0..seen.rows.len())
        .filter_map(|row| {
            seen.rows
                .cell(row, a)
                .as_int()
                .zip(seen.rows.cell(row, b).as_int())
        })
        .collect()
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn of_bounds(wanted: &WindowOutline, right: &[(i64, i64)], seen: &[(i64, i64)]) -> Option<Finding> {
    let window = &wanted.window;
    let (shortest, size) = seen
        .iter()
        .map(|(start, end)| end - start)
        .minmax()
        .into_option()?;
    let ends = seen
        .iter()
        .map(|bounds| bounds.1)
        .sorted_unstable()
        .dedup()
        .collect_vec();
    let slide = ends
        .windows(2)
        .fold(0, |slide, pair| gcd(pair[1] - pair[0], slide));
    let (kind, slice) = match slide {
        _ if shortest < size
            && slide > 0
            && seen.iter().all(|(start, end)| (end - start) % slide == 0)
            && !seen.iter().map(|bounds| bounds.0).all_unique()
            && shortest == slide =>
        {
            (WindowKind::Cumulate, slide)
        }
        _ if shortest < size || (window.kind == WindowKind::Session && ends.len() == 1) => {
            // The last session ends one gap after the last row, if the data is the lab's.
            let is_same_data = seen.iter().map(|bounds| bounds.0).min()
                == right.iter().map(|bounds| bounds.0).min();
            (
                WindowKind::Session,
                if is_same_data {
                    ends.last()? - right.iter().map(|bounds| bounds.1).max()? + window.slice
                } else {
                    window.slice
                },
            )
        }
        _ if slide == 0
            || slide == size
            || (slide % size.max(1) == 0 && (slide, size) != (window.size, window.slice)) =>
        {
            (WindowKind::Tumble, size)
        }
        _ => (WindowKind::Hop, slide),
    };
    let is_shared = seen.iter().unique().count() < seen.len() && right.iter().all_unique();
    if kind == WindowKind::Session && is_shared && !wanted.partition.is_empty() {
        return Some(diagnose::not_partitioned(wanted));
    }
    diagnose::window_mistakes(window, kind, [slice, size, window.offset])
        .into_iter()
        .next()
        .map(|mistake| mistake.0)
}

/// `ranks` has each row's place, and the value that should rank it.
fn of_ranks(wanted: &Ranking, ranks: &[(i64, i64)], is_descending: bool) -> Option<Finding> {
    let goes_wrong_way = |pair: &[(i64, i64)]| {
        pair[1].0 == pair[0].0 + 1
            && pair[1].1 != pair[0].1
            && (pair[1].1 > pair[0].1) == is_descending
    };
    if ranks.windows(2).any(goes_wrong_way) {
        return Some(diagnose::wrong_order(
            wanted,
            "the rows of a window are not ranked in the order that the step asks for".into(),
        ));
    }
    let last = ranks.iter().map(|rank| rank.0).max()? as u64;
    wanted
        .limit
        .filter(|limit| *limit != last)
        .map(|limit| diagnose::wrong_limit(limit, last))
}
