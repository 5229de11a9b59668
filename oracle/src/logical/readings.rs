//! A WHERE above SESSION may act before or after the sessions form, depending on the plan that
//! Flink's optimizer chooses. Both readings are right.

use std::sync::Arc;

use common::source::Span;

use super::node::{Aggregate, LogicalNode};
use super::normalize::normalize;
use super::plan::LogicalPlan;
use crate::functions::Expr;

/// One reading of a normal plan. For each such WHERE, `is_usual` says whether to take the reading
/// that Flink most likely takes.
pub(crate) fn reread(
    plan: &Arc<LogicalPlan>,
    is_usual: &mut impl FnMut(&Span) -> bool,
) -> Arc<LogicalPlan> {
    let aggregate = match &plan.node {
        LogicalNode::Aggregate(aggregate) => Some(aggregate),
        _ => None,
    };

    let mut inputs = Vec::new();
    for input in &plan.inputs {
        let moved = filter_first(input, aggregate, is_usual);
        inputs.push(reread(moved.as_ref().unwrap_or(input), is_usual));
    }
    plan.with_inputs(inputs)
}

/// `plan` with its WHERE below its SESSION, if it has them and that is the reading. `above` is the
/// aggregate that reads it.
fn filter_first(
    plan: &LogicalPlan,
    above: Option<&Aggregate>,
    is_usual: &mut impl FnMut(&Span) -> bool,
) -> Option<Arc<LogicalPlan>> {
    let (condition, session) = plan.as_filtered_session()?;
    let rows = plan.input().input();
    let (before, after): (Vec<_>, Vec<_>) = condition
        .clone()
        .conjuncts()
        .into_iter()
        .partition(|one| one.reads_only(0..rows.width()));

    let fixes_key = |condition: &Expr| {
        let is_key = |side: &Expr| session.partition.contains(side);
        condition.function_name() == Some("=") && condition.arguments.iter().any(is_key)
    };
    let is_session_aggregate = above.is_some_and(|aggregate| {
        aggregate.groups_by_session(session, rows.width())
            && aggregate.only_groups_by_bounds(rows.width())
    });
    let usually_first = is_session_aggregate && after.is_empty() && !before.iter().any(fixes_key);

    let before = Expr::all(before)?;
    if is_usual(&before.span) != usually_first {
        return None;
    }

    let mut moved = rows.filter(before).window(session.clone());
    if let Some(after) = Expr::all(after) {
        moved = moved.filter(after);
    }
    Some(normalize(&moved))
}
