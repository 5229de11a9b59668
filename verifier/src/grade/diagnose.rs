//! Why a query gives other rows than the solution, from the two plans.

use common::finding::{Code, Finding};
use itertools::Itertools;
use oracle::outline::{Grouping, Outline, Ranking, Term, WindowOutline};
use oracle::time::describe_length;
use oracle::{Query, Window, WindowKind};

pub(super) fn causes(solution: &Query, own: &Query) -> Vec<Finding> {
    let wanted = solution.outline();
    let found = own.outline();

    let mut causes = Vec::new();
    for (wanted, found) in wanted.windows.iter().zip(&found.windows) {
        causes.extend(window(wanted, found));
    }
    for (wanted, found) in wanted.groupings.iter().zip(&found.groupings) {
        causes.extend(grouping(wanted, found));
    }
    for (wanted, found) in wanted.rankings.iter().zip(&found.rankings) {
        causes.extend(ranking(wanted, found));
    }
    causes.extend(missing_part(&wanted, &found).map(|finding| finding.at(own.span())));
    causes.extend(filter(&wanted, &found, own));
    if !causes.is_empty() {
        return causes;
    }

    for (field, wanted) in solution.fields().iter().zip(&wanted.columns) {
        let mut columns = own.fields().iter().zip(&found.columns);
        if let Some((_, found)) =
            columns.find(|(own, _)| own.name.eq_ignore_ascii_case(&field.name))
            && found.meaning != wanted.meaning
        {
            let message = format!("`{}` holds {}", field.name, found.meaning);
            let finding = Finding::error(Code::WrongValue, message).at(&found.span);
            causes.push(finding.help(format!("the step asks for {}", wanted.meaning)));
        }
    }

    let lints = own.lints().into_iter();
    causes.extend(lints.filter(|lint| lint.code != Code::EngineBug));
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

/// What a window is called with. Lengths are in microseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct WindowShape {
    pub kind: WindowKind,
    pub slice: i64,
    pub size: i64,
    pub offset: i64,
}

impl WindowShape {
    pub fn of(window: &Window) -> Self {
        Self {
            kind: window.kind,
            slice: window.slice,
            size: window.size,
            offset: window.offset,
        }
    }

    pub fn swapped(self) -> Self {
        Self {
            slice: self.size,
            size: self.slice,
            ..self
        }
    }

    /// In the order of the call.
    fn arguments(self) -> Vec<Argument> {
        let argument = |name, code, length| Argument { name, code, length };
        let size = argument("size", Code::WrongSize, self.size);
        let offset = argument("offset", Code::WrongOffset, self.offset);

        match self.kind {
            WindowKind::Tumble => vec![size, offset],
            WindowKind::Hop => vec![
                argument("slide", Code::WrongSlide, self.slice),
                size,
                offset,
            ],
            WindowKind::Cumulate => {
                vec![argument("step", Code::WrongStep, self.slice), size, offset]
            }
            WindowKind::Session => vec![argument("gap", Code::WrongGap, self.slice), offset],
        }
    }
}

struct Argument {
    name: &'static str,
    /// That of a mistake in it.
    code: Code,
    length: i64,
}

pub(super) struct WindowMistake {
    pub finding: Finding,
    /// The interval that is at fault, if one alone is.
    interval: Option<usize>,
}

pub(super) fn window_mistakes(wanted: &Window, own: WindowShape) -> Vec<WindowMistake> {
    let right = WindowShape::of(wanted);
    let name = own.kind.name();
    let whole = |finding| {
        vec![WindowMistake {
            finding,
            interval: None,
        }]
    };

    if own.kind != right.kind {
        let message = format!("this is {name}, and the step needs {}", right.kind.name());
        let details = vec![purpose(own.kind).into(), purpose(right.kind).into()];
        let finding = Finding::error(Code::WrongWindowKind, message).details(details);
        return whole(finding.help(format!("use {wanted}")));
    }

    let is_swapped = own.slice != own.size && own.slice == right.size && own.size == right.slice;
    if let [first, _] = own.kind.parameters()
        && is_swapped
    {
        let message = format!(
            "{name} takes the {first} first and then the size, and these are the other way round"
        );
        let finding = Finding::error(Code::ArgumentsSwapped, message);
        return whole(finding.help(format!("swap them, to get {wanted}")));
    }

    let mut mistakes = Vec::new();
    for (index, (own, right)) in own
        .arguments()
        .into_iter()
        .zip(right.arguments())
        .enumerate()
    {
        if own.length != right.length {
            let message = format!("the {} is {}", own.name, describe_length(own.length));
            let help = format!("make it {}", describe_length(right.length));
            mistakes.push(WindowMistake {
                finding: Finding::error(own.code, message).help(help),
                interval: Some(index),
            });
        }
    }
    mistakes
}

pub(super) fn not_partitioned(wanted: &WindowOutline) -> Finding {
    let keys = listed(&wanted.partition);
    let message = format!(
        "the sessions are not formed for each {keys}: a row of any {keys} keeps the session open"
    );
    Finding::error(Code::NotPartitioned, message)
        .help(format!("write PARTITION BY {keys} after the table"))
}

fn window(wanted: &WindowOutline, found: &WindowOutline) -> Vec<Finding> {
    let own = &found.window;

    let mut causes = Vec::new();
    for WindowMistake { finding, interval } in window_mistakes(&wanted.window, WindowShape::of(own))
    {
        let interval = interval.and_then(|index| own.intervals.get(index));
        causes.push(match (finding.code, &own.intervals[..]) {
            (Code::ArgumentsSwapped, [first, second, ..]) => finding.at(&first.to(second)),
            _ => finding.at(interval.unwrap_or(&own.span)),
        });
    }

    if own.kind == wanted.window.kind && !same_keys(&wanted.partition, &found.partition) {
        let finding = if found.partition.is_empty() {
            not_partitioned(wanted)
        } else {
            let message = format!(
                "the sessions are formed for each {}",
                listed(&found.partition)
            );
            Finding::error(Code::WrongPartition, message)
                .help("partition by what the step names, and nothing more")
        };
        causes.push(finding.at(&own.span));
    }
    causes
}

pub(super) fn group_by_lacks_window() -> Finding {
    let message = "GROUP BY lacks a window column, so this is no window aggregate: \
                   it updates its rows for ever";
    Finding::error(Code::GroupByLacksWindow, message)
        .help("group by both window_start and window_end")
}

pub(super) fn partition_lacks_window() -> Finding {
    let message = "PARTITION BY lacks a window column, so this is no window Top-N: \
                   it takes rows back as better ones arrive";
    Finding::error(Code::PartitionLacksWindow, message)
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
