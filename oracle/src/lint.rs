//! Mistakes that a plan shows without any data.

use common::finding::{Code, Finding};
use common::source::Span;

use crate::aggregate::Aggregator;
use crate::expr::Expr;
use crate::plan::{Aggregate, Node, Plan, Rank, Role, Windowing};
use crate::problem::invalid;
use crate::query::Query;
use crate::time::describe_length;
use crate::window::{Window, WindowKind};

impl Query {
    /// Errors for what Flink refuses, and warnings for what it runs but is seldom meant.
    pub fn lints(&self) -> Vec<Finding> {
        let mut findings = refusals(self);
        for plan in self.plan.all_operators() {
            match &plan.node {
                Node::Window(node) => findings.extend(window_lint(&node.window)),
                Node::Aggregate(node) => findings.extend(aggregate_lint(node)),
                Node::Rank(node) => findings.extend(rank_lint(node)),
                Node::Filter(input, condition) => {
                    findings.extend(session_filter_lint(input, condition))
                }
                _ => {}
            }
        }
        let bugs = self
            .known_bugs()
            .into_iter()
            .map(|bug| bug.finding("Flink can go wrong here"));
        findings.extend(bugs.map(|finding| Finding {
            severity: common::finding::Severity::Warning,
            ..finding
        }));
        let mut seen = hashbrown::HashSet::new();
        findings.retain(|finding| {
            seen.insert((
                finding.code,
                finding.location.as_ref().map(|at| (at.line, at.column)),
            ))
        });
        findings
    }
}

pub(crate) fn refusals(query: &Query) -> Vec<Finding> {
    let mut findings = Vec::new();
    for plan in query.plan.all_operators() {
        match &plan.node {
            Node::Window(Windowing { window, .. }) => {
                findings.extend(window_refusal(window, query))
            }
            Node::Aggregate(node) if query.config.is_streaming() => {
                let window = node.input.window_keys(&node.keys).map(|keys| keys.window);
                let is_uneven = |w: &&Window| {
                    w.kind == WindowKind::Hop && !w.is_group_window && w.size % w.slice != 0
                };
                findings.extend(window.as_deref().filter(is_uneven).map(uneven));
            }
            _ => {}
        }
    }
    findings
}

fn intervals_span(window: &Window) -> Span {
    window.intervals[0].to(&window.intervals[window.kind.parameters().len() - 1])
}

fn swapped(window: &Window) -> Finding {
    let (name, part) = (window.kind.name(), window.kind.parameters()[0]);
    let (slice, size) = (describe_length(window.slice), describe_length(window.size));
    Finding::error(Code::ArgumentsSwapped, format!("{name} takes the {part} first and then the size, so this is a {part} of {slice} and a size of {size}"))
        .at(&intervals_span(window))
        .help(format!("swap them: {}, {}", window.intervals[1].text(), window.intervals[0].text()))
}

fn uneven(window: &Window) -> Finding {
    if window.slice > window.size {
        return swapped(window);
    }
    let message = format!(
        "the size must be an integral multiple of the {}",
        window.kind.parameters()[0]
    );
    invalid(message, &intervals_span(window))
}

fn window_refusal(window: &Window, query: &Query) -> Option<Finding> {
    if window.is_bare && query.config.is_before((2, 0)) {
        let name = window.kind.name();
        let message =
            format!("Flink 1 needs TABLE(…) around a window function: write FROM TABLE({name}(…))");
        return Some(Finding::error(Code::VersionSyntax, message).at(&window.span));
    }
    match window.kind {
        WindowKind::Tumble if window.offset.abs() >= window.size => Some(
            Finding::error(
                Code::OffsetNotSize,
                "TUMBLE's second interval is an offset, which must be smaller than the size",
            )
            .at(&window.intervals[1])
            .help("for overlapping windows use HOP, which takes a slide and a size"),
        ),
        WindowKind::Cumulate if window.size % window.slice != 0 => Some(uneven(window)),
        WindowKind::Session if !query.config.is_streaming() => {
            Some(invalid("SESSION does not run in batch mode", &window.span))
        }
        _ => None,
    }
}

fn window_lint(window: &Window) -> Option<Finding> {
    match window.kind {
        WindowKind::Hop if window.slice > window.size => Some(Finding { severity: common::finding::Severity::Warning, ..swapped(window) }),
        WindowKind::Tumble if window.offset > 0 && window.size % window.offset == 0 => Some(
            Finding::warning(Code::OffsetNotSize, format!("TUMBLE's second interval is an offset: it moves every window by {}, and none overlap", describe_length(window.offset)))
                .at(&window.intervals[1])
                .help("if a slide was meant, use HOP"),
        ),
        _ => None,
    }
}

/// The window whose bounds `plan` has, if `keys` leave one or both of them out.
fn window_left_out<'a>(plan: &'a Plan, keys: &[Expr]) -> Option<(&'a Window, &'static str)> {
    let window = plan.slots.iter().find_map(|slot| match &slot.role {
        Role::WindowEnd(window) | Role::WindowStart(window) => Some(&**window),
        _ => None,
    })?;
    let has = |is_it: fn(&Role) -> bool| keys.iter().any(|key| is_it(plan.role_of(key)));
    match (
        has(|role| matches!(role, Role::WindowStart(_))),
        has(|role| matches!(role, Role::WindowEnd(_))),
    ) {
        (true, true) => None,
        (true, false) => Some((window, "window_end")),
        (false, true) => Some((window, "window_start")),
        (false, false) => Some((window, "window_start and window_end")),
    }
}

fn aggregate_lint(node: &Aggregate) -> Option<Finding> {
    let rows = node.input.window_rows();
    let Some((window, missing)) = window_left_out(&node.input, &node.keys) else {
        let session = rows.filter(|rows| rows.window.kind == WindowKind::Session)?;
        let is_other = |key: &&Expr| {
            key.reads_only(0..session.input.width())
                && !key.columns().is_empty()
                && !session.partition.contains(key)
        };
        let key = node
            .keys
            .iter()
            .find(is_other)
            .filter(|_| matches!(node.input.node, Node::Window(_) | Node::Filter(..)))?;
        let name = key.span.text();
        return Some(
            Finding::warning(Code::NotPartitioned, format!("the sessions are not formed for each `{name}`: rows of any `{name}` keep one session open"))
                .at(&session.window.span)
                .help(format!("add `PARTITION BY {name}` after the table")),
        );
    };
    let adds_up = node.calls.iter().find(|call| {
        matches!(call.function, Aggregator::Sum | Aggregator::Count)
            && !call.is_distinct
            && (rows.is_some() || call.function == Aggregator::Sum)
    });
    let by_end = node.keys.iter().any(|key| {
        matches!(
            node.input.role_of(key),
            Role::WindowEnd(_) | Role::WindowTime
        )
    });
    if let Some(call) = adds_up.filter(|_| window.copies() > 1 && !by_end && rows.is_none()) {
        return Some(overlap(window, &call.span));
    }
    rows?;
    let mut finding = Finding::warning(Code::GroupByLacksWindow, format!("GROUP BY leaves out {missing}, so this is no window aggregate: it updates its result for ever"))
        .at(&node.span)
        .help("group by window_start and window_end");
    if adds_up.is_some() && window.copies() > 1 && !by_end {
        finding.details.push(format!(
            "each row also counts up to {} times, once for each of its windows",
            window.copies()
        ));
    }
    Some(finding)
}

fn overlap(window: &Window, span: &Span) -> Finding {
    let message = format!(
        "this adds up {} windows, which overlap: each row counts up to {} times",
        window.kind.name(),
        window.copies()
    );
    Finding::warning(Code::OverlappingSum, message)
        .at(span)
        .help("add up TUMBLE windows, or the rows themselves")
}

fn rank_lint(node: &Rank) -> Option<Finding> {
    // `LIMIT` is a ranking too, and is meant to span windows.
    let (_, missing) = window_left_out(&node.input, &node.partition)
        .filter(|_| node.span.range != node.limit_span.range)?;
    Some(
        Finding::warning(Code::PartitionLacksWindow, format!("PARTITION BY leaves out {missing}, so this is no window Top-N: it takes rows back as better ones arrive"))
            .at(&node.span)
            .help("write PARTITION BY window_start, window_end"),
    )
}

fn session_filter_lint(input: &Plan, condition: &Expr) -> Option<Finding> {
    let Node::Window(session) = &input.node else {
        return None;
    };
    let partition: Vec<usize> = session
        .partition
        .iter()
        .filter_map(Expr::as_column)
        .collect();
    let splits_sessions = |part: &Expr| {
        part.reads_only(0..session.input.width())
            && !part
                .columns()
                .iter()
                .all(|column| partition.contains(column))
    };
    let part = condition
        .clone()
        .conjuncts()
        .into_iter()
        .find(splits_sessions)?;
    Some(
        Finding::warning(Code::PlanDependent, "Flink applies a WHERE above SESSION before or after it forms the sessions, depending on the rest of the query")
            .at(&part.span)
            .help("to filter before, put the WHERE in a view and give that view to SESSION"),
    )
}
