//! Why a query gives other rows than the solution, from the two plans.

use common::finding::{Code, Finding};
use itertools::Itertools;
use oracle::outline::{Grouping, Outline, Ranking, Term, WindowOutline};
use oracle::time::describe_length;
use oracle::{Query, WindowKind};

pub(super) fn causes(solution: &Query, own: &Query) -> Vec<Finding> {
    let (wanted, found) = (solution.outline(), own.outline());
    let mut causes: Vec<Finding> = wanted
        .windows
        .iter()
        .zip(&found.windows)
        .flat_map(|(wanted, found)| window(wanted, found))
        .collect();
    causes.extend(
        wanted
            .groupings
            .iter()
            .zip(&found.groupings)
            .filter_map(|(wanted, found)| grouping(wanted, found)),
    );
    causes.extend(
        wanted
            .rankings
            .iter()
            .zip(&found.rankings)
            .flat_map(|(wanted, found)| ranking(wanted, found)),
    );
    causes.extend(missing_part(&wanted, &found).map(|finding| finding.at(own.span())));
    causes.extend(filter(&wanted, &found, own));
    if causes.is_empty() {
        for (field, wanted) in solution.fields().iter().zip(&wanted.columns) {
            let column = own
                .fields()
                .iter()
                .position(|own| own.name.eq_ignore_ascii_case(&field.name));
            let Some(found) = column
                .map(|column| &found.columns[column])
                .filter(|found| found.meaning != wanted.meaning)
            else {
                continue;
            };
            let message = format!("`{}` holds {}", field.name, found.meaning);
            causes.push(
                Finding::error(Code::WrongValue, message)
                    .at(&found.span)
                    .help(format!("the step asks for {}", wanted.meaning)),
            );
        }
        causes.extend(
            own.lints()
                .into_iter()
                .filter(|lint| lint.code != Code::EngineBug),
        );
    }
    causes
}

fn listed(terms: &[Term]) -> String {
    terms.iter().map(|term| &term.meaning).join(", ")
}

/// Order and the window's own columns aside.
fn same_keys(a: &[Term], b: &[Term]) -> bool {
    let keys = |terms: &[Term]| {
        terms
            .iter()
            .map(|term| term.meaning.clone())
            .filter(|key| !key.starts_with("window_"))
            .sorted()
            .dedup()
            .collect_vec()
    };
    keys(a) == keys(b)
}

/// How a window of `kind` differs from the others.
pub(super) fn purpose(kind: WindowKind) -> &'static str {
    match kind {
        WindowKind::Tumble => "TUMBLE puts each row in exactly one window",
        WindowKind::Hop => "HOP makes windows that overlap, so each row is in several",
        WindowKind::Cumulate => "CUMULATE makes windows that share a start and grow by a step",
        WindowKind::Session => "SESSION makes windows that end after a gap with no rows",
    }
}

/// A mistake in a window, and the interval that is at fault, if one is.
pub(super) fn window_mistakes(
    wanted: &oracle::Window,
    kind: WindowKind,
    [slice, size, offset]: [i64; 3],
) -> Vec<(Finding, Option<usize>)> {
    let parameters = wanted.kind.parameters();
    if kind != wanted.kind {
        let message = format!(
            "this is {}, and the step needs {}",
            kind.name(),
            wanted.kind.name()
        );
        return vec![(
            Finding::error(Code::WrongWindowKind, message)
                .details(vec![purpose(kind).into(), purpose(wanted.kind).into()])
                .help(format!("use {wanted}")),
            None,
        )];
    }
    if parameters.len() == 2 && slice != size && (slice, size) == (wanted.size, wanted.slice) {
        let message = format!(
            "{} takes the {} first and then the size, and these are the other way round",
            kind.name(),
            parameters[0]
        );
        return vec![(
            Finding::error(Code::ArgumentsSwapped, message)
                .help(format!("swap them, to get {wanted}")),
            None,
        )];
    }
    let lengths = parameters
        .iter()
        .copied()
        .zip([(slice, wanted.slice), (size, wanted.size)])
        .chain([("offset", (offset, wanted.offset))]);
    let mistake = |(index, (name, (own, wanted))): (usize, (&str, (i64, i64)))| {
        let code = match name {
            "size" => Code::WrongSize,
            "slide" => Code::WrongSlide,
            "step" => Code::WrongStep,
            "gap" => Code::WrongGap,
            _ => Code::WrongOffset,
        };
        (
            Finding::error(code, format!("the {name} is {}", describe_length(own)))
                .help(format!("make it {}", describe_length(wanted))),
            Some(index),
        )
    };
    lengths
        .enumerate()
        .filter(|(_, (_, (own, wanted)))| own != wanted)
        .map(mistake)
        .collect()
}

pub(super) fn not_partitioned(wanted: &WindowOutline) -> Finding {
    let keys = listed(&wanted.partition);
    Finding::error(Code::NotPartitioned, format!("the sessions are not formed for each {keys}: a row of any {keys} keeps the session open"))
        .help(format!("write PARTITION BY {keys} after the table"))
}

fn window(wanted: &WindowOutline, found: &WindowOutline) -> Vec<Finding> {
    let own = &found.window;
    let locate =
        |(finding, interval): (Finding, Option<usize>)| match (finding.code, &own.intervals[..]) {
            (Code::ArgumentsSwapped, [first, second, ..]) => finding.at(&first.to(second)),
            _ => finding.at(interval
                .and_then(|index| own.intervals.get(index))
                .unwrap_or(&own.span)),
        };
    let mut causes = window_mistakes(&wanted.window, own.kind, [own.slice, own.size, own.offset])
        .into_iter()
        .map(locate)
        .collect_vec();
    if own.kind == wanted.window.kind && !same_keys(&wanted.partition, &found.partition) {
        let other = || {
            Finding::error(
                Code::WrongPartition,
                format!(
                    "the sessions are formed for each {}",
                    listed(&found.partition)
                ),
            )
            .help("partition by what the step names, and nothing more")
        };
        causes.push(
            if found.partition.is_empty() {
                not_partitioned(wanted)
            } else {
                other()
            }
            .at(&own.span),
        );
    }
    causes
}

pub(super) fn group_by_lacks_window() -> Finding {
    Finding::error(Code::GroupByLacksWindow, "GROUP BY lacks a window column, so this is no window aggregate: it updates its rows for ever")
        .help("group by both window_start and window_end")
}

pub(super) fn partition_lacks_window() -> Finding {
    Finding::error(Code::PartitionLacksWindow, "PARTITION BY lacks a window column, so this is no window Top-N: it takes rows back as better ones arrive")
        .help("write PARTITION BY window_start, window_end")
}

fn grouping(wanted: &Grouping, found: &Grouping) -> Option<Finding> {
    if wanted.is_windowed && !found.is_windowed {
        return Some(group_by_lacks_window().at(&found.span));
    }
    let finding = Finding::error(
        Code::WrongGrouping,
        format!("this groups by {}", listed(&found.keys)),
    );
    (!same_keys(&wanted.keys, &found.keys)).then(|| {
        finding
            .at(&found.span)
            .help(format!("group by {}", listed(&wanted.keys)))
    })
}

pub(super) fn wrong_order(wanted: &Ranking, message: String) -> Finding {
    Finding::error(Code::WrongOrder, message).help(format!("order by {}", listed(&wanted.order)))
}

pub(super) fn wrong_limit(wanted: u64, found: u64) -> Finding {
    Finding::error(
        Code::WrongLimit,
        format!("this keeps the first {found} of each window"),
    )
    .help(format!("keep the first {wanted}"))
}

fn ranking(wanted: &Ranking, found: &Ranking) -> Vec<Finding> {
    let mut causes = Vec::new();
    if wanted.is_windowed && !found.is_windowed {
        causes.push(partition_lacks_window().at(&found.span));
    } else if !same_keys(&wanted.partition, &found.partition) {
        let finding = Finding::error(
            Code::WrongPartition,
            format!("this ranks within each {}", listed(&found.partition)),
        );
        causes.push(
            finding
                .at(&found.span)
                .help(format!("partition by {}", listed(&wanted.partition))),
        );
    }
    if let Some((_, key)) = wanted
        .order
        .iter()
        .zip(&found.order)
        .find(|(wanted, found)| wanted.meaning != found.meaning)
    {
        causes.push(wrong_order(wanted, format!("this ranks by {}", key.meaning)).at(&key.span));
    }
    let limits = wanted
        .limit
        .zip(found.limit)
        .filter(|(wanted, found)| wanted != found);
    causes.extend(limits.map(|(wanted, own)| wrong_limit(wanted, own).at(&found.limit_span)));
    causes
}

fn missing_part(wanted: &Outline, found: &Outline) -> Option<Finding> {
    if let Some(lacking) = wanted.windows.get(found.windows.len()) {
        return Some(
            Finding::error(Code::WrongWindowKind, "this query has no window")
                .help(format!("use {}", lacking.window)),
        );
    }
    if let Some(lacking) = wanted.groupings.get(found.groupings.len()) {
        return Some(
            Finding::error(Code::WrongGrouping, "this query does not group its rows")
                .help(format!("group by {}", listed(&lacking.keys))),
        );
    }
    let lacking = wanted.rankings.get(found.rankings.len())?;
    Some(
        Finding::error(Code::NoRanking, "this query does not rank its rows").help(format!(
            "number them with ROW_NUMBER() by {}, and keep the first",
            listed(&lacking.order)
        )),
    )
}

pub(super) fn wrong_filter(wanted: &[Term], message: String) -> Finding {
    let help = match wanted {
        [] => "the step keeps every row".to_owned(),
        _ => {
            format!(
                "keep the rows where {}",
                wanted.iter().map(|term| &term.meaning).join(" AND ")
            )
        }
    };
    Finding::error(Code::WrongFilter, message).help(help)
}

fn filter(wanted: &Outline, found: &Outline, own: &Query) -> Option<Finding> {
    let other = |a: &[Term], b: &[Term]| {
        a.iter()
            .find(|term| b.iter().all(|known| known.meaning != term.meaning))
            .cloned()
    };
    match (
        other(&found.filters, &wanted.filters),
        other(&wanted.filters, &found.filters),
    ) {
        (Some(term), _) => Some(
            wrong_filter(
                &wanted.filters,
                format!("this keeps the rows where {}", term.meaning),
            )
            .at(&term.span),
        ),
        (None, Some(_)) => {
            Some(wrong_filter(&wanted.filters, "this query lacks a filter".into()).at(own.span()))
        }
        (None, None) => None,
    }
}
