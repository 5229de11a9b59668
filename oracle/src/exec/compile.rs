//! Chooses an operator for each node of a plan.

use std::sync::Arc;

use common::source::Span;

use super::choices::Question;
use super::flow::Loss;
use super::fold::{Keep, KeyPart, Totals};
use super::grouped::{Grouped, Placement};
use super::join::Join;
use super::rank::Ranking;
use super::rows::{Assign, Constants, Filter, InTime, Project, Read, Union};
use super::session::Sessions;
use super::{Chain, Operator, Run, Stage};
use crate::aggregate::AggregateCall;
use crate::batch::NO_WATERMARK;
use crate::expr::Expr;
use crate::plan::{Aggregate, Node, Plan, Rank, Windowing};
use crate::problem::{Result, unsupported};
use crate::source::Source;
use crate::window::WindowKind;

/// A source, and the columns of it that something needs.
pub(super) type Demand = (Arc<Source>, Vec<bool>);

pub(super) struct Compiler<'a, 'b> {
    pub run: &'a mut Run<'b>,
    /// Shared by the queries that are evaluated together.
    pub scans: &'a mut Vec<Demand>,
    /// This query's scans, one for each time that it reads one.
    pub reads: Vec<usize>,
    /// The windows that copy each row of a scan, and how often.
    pub expansions: Vec<(Arc<Source>, i64, Span)>,
    /// The ranking that only filters and projections follow.
    pub last_ranking: Option<&'a Plan>,
}

fn chain(input: Box<dyn Operator>, stage: impl Stage + 'static) -> Box<dyn Operator> {
    Box::new(Chain(input, stage))
}

/// `columns`, with NULL for those that nothing needs.
pub(super) fn pruned(columns: &[Expr], needed: &[bool]) -> Vec<Expr> {
    let column = |(expr, is_needed): (&Expr, &bool)| {
        if *is_needed {
            expr.clone()
        } else {
            Expr::null(&expr.span)
        }
    };
    columns.iter().zip(needed).map(column).collect()
}

impl Compiler<'_, '_> {
    pub fn compile(&mut self, plan: &Plan, needed: &[bool]) -> Result<Box<dyn Operator>> {
        let mark = self.run.notes.flow.mark();
        let operator = self.operator(plan, needed)?;
        Ok(chain(
            operator,
            self.run.notes.flow.gate(mark, Loss::at(&plan.node)),
        ))
    }

    fn operator(&mut self, plan: &Plan, needed: &[bool]) -> Result<Box<dyn Operator>> {
        let needs = plan.needs(needed);
        Ok(match &plan.node {
            Node::Scan(source) => self.read(source, needed),
            Node::Values(rows) => Box::new(Constants(Some(Arc::clone(rows)))),
            Node::Project(input, columns) => chain(
                self.compile(input, &needs[0])?,
                Project(vec![pruned(columns, needed)]),
            ),
            Node::Expand(input, all) => chain(
                self.compile(input, &needs[0])?,
                Project(all.iter().map(|columns| pruned(columns, needed)).collect()),
            ),
            Node::Filter(input, condition) => match self.filter_first(plan, false) {
                Some(moved) => self.compile(&moved, needed)?,
                None => chain(self.compile(input, &needs[0])?, Filter(condition.clone())),
            },
            Node::Window(node) => {
                let input = self.compile(&node.input, &needs[0])?;
                if node.window.kind == WindowKind::Session {
                    return Ok(chain(input, Sessions::new(Keep, node, plan.width())));
                }
                if let Some(source) = unfiltered(&node.input) {
                    let copies = if node.window.kind == WindowKind::Hop {
                        node.window.copies()
                    } else {
                        node.window.copies() / 2
                    };
                    self.expansions
                        .push((Arc::clone(source), copies, node.window.span.clone()));
                }
                chain(
                    input,
                    Assign {
                        window: Arc::clone(&node.window),
                        time: node.time.clone(),
                    },
                )
            }
            Node::Aggregate(node) => self.aggregate(node, needed, &needs[0])?,
            Node::Rank(node) => self.rank(node, plan, needed, &needs[0])?,
            Node::Union(inputs) => Box::new(Union(
                inputs
                    .iter()
                    .map(|input| self.compile(input, needed))
                    .collect::<Result<_>>()?,
            )),
            Node::Join(node) => {
                let what = node.is_interval_join().then_some("an interval join");
                let left = self.guarded(&node.left, &needs[0], what, &node.span)?;
                Box::new(Join::new(
                    node,
                    [
                        left,
                        self.guarded(&node.right, &needs[1], what, &node.span)?,
                    ],
                ))
            }
        })
    }

    fn read(&mut self, source: &Arc<Source>, needed: &[bool]) -> Box<dyn Operator> {
        let scan = self
            .scans
            .iter()
            .position(|(known, _)| known == source)
            .unwrap_or_else(|| {
                self.scans
                    .push((Arc::clone(source), vec![false; needed.len()]));
                self.scans.len() - 1
            });
        self.scans[scan]
            .1
            .iter_mut()
            .zip(needed)
            .for_each(|(all, own)| *all |= own);
        let lane = self.reads.len() as u32;
        self.reads.push(scan);
        Box::new(Read {
            scan,
            lane,
            source: Arc::clone(source),
            sure: NO_WATERMARK,
            possible: NO_WATERMARK,
        })
    }

    /// `what` names an operator that must not get a row from behind the watermark.
    fn guarded(
        &mut self,
        plan: &Plan,
        needed: &[bool],
        what: Option<&'static str>,
        span: &Span,
    ) -> Result<Box<dyn Operator>> {
        let input = self.compile(plan, needed)?;
        let time = (0..needed.len())
            .find(|index| needed[*index] && plan.slots[*index].role.is_event_time());
        Ok(match what.zip(time) {
            Some((what, time)) => chain(
                input,
                InTime {
                    time,
                    what,
                    span: span.clone(),
                },
            ),
            None => input,
        })
    }

    /// A WHERE above SESSION may act before the sessions form. This is the plan if it does.
    fn filter_first(&mut self, plan: &Plan, is_expected: bool) -> Option<Arc<Plan>> {
        let Node::Filter(input, condition) = &plan.node else {
            return None;
        };
        let Node::Window(node) = &input.node else {
            return None;
        };
        let is_movable = |condition: &Expr| condition.reads_only(0..node.input.width());
        let (before, after): (Vec<_>, Vec<_>) = condition
            .clone()
            .conjuncts()
            .into_iter()
            .partition(is_movable);
        let fixes_key = |condition: &Expr| {
            condition.function_name() == Some("=")
                && condition
                    .arguments
                    .iter()
                    .any(|side| node.partition.contains(side))
        };
        let is_expected = is_expected && after.is_empty() && !before.iter().any(fixes_key);
        let before = Expr::all(before)?;
        if (self.run.choices.choose(Question::Reading, 2, &before.span) == 0) != is_expected {
            return None;
        }
        let moved = Plan::window(Windowing {
            input: node.input.filter(before),
            ..node.clone()
        });
        Some(Expr::all(after).map_or(Arc::clone(&moved), |after| moved.filter(after)))
    }

    fn aggregate(
        &mut self,
        node: &Aggregate,
        needed: &[bool],
        needs: &[bool],
    ) -> Result<Box<dyn Operator>> {
        let rows = node.input.window_rows();
        let width = rows.map_or(usize::MAX, |rows| rows.input.width());
        let bound = |key: &Expr| key.as_column().and_then(|index| index.checked_sub(width));
        let ignores_bounds = node
            .keys
            .iter()
            .all(|key| bound(key).is_some() || key.reads_only(0..width))
            && node
                .calls
                .iter()
                .flat_map(AggregateCall::inputs)
                .all(|input| input.reads_only(0..width));
        let by_session = rows.is_some_and(|rows| {
            rows.window.kind == WindowKind::Session && node.groups_by_session(rows)
        });
        let (input, filter) = match (
            self.filter_first(&node.input, by_session && ignores_bounds),
            &node.input.node,
        ) {
            (Some(moved), _) => (moved, None),
            (None, Node::Filter(input, condition)) => (Arc::clone(input), Some(condition)),
            (None, _) => (Arc::clone(&node.input), None),
        };
        let window_keys = node.input.window_keys(&node.keys);
        let calls = node
            .calls
            .iter()
            .cloned()
            .enumerate()
            .filter(|(index, _)| needed[node.keys.len() + index]);
        let mut totals = Totals {
            layout: (0..node.keys.len()).map(KeyPart::Key).collect(),
            calls: calls.collect(),
            call_count: node.calls.len(),
            is_in_order: self.is_in_order(&node.input)
                && window_keys
                    .as_ref()
                    .is_none_or(|keys| keys.window.kind == WindowKind::Tumble),
            keeps_lineage: self.run.observer.watch.lineage,
        };
        if let (Node::Window(rows), None, Some(_), true) =
            (&input.node, filter, &window_keys, ignores_bounds)
            && (by_session || rows.window.kind != WindowKind::Session)
        {
            let plain = || {
                node.keys
                    .iter()
                    .filter(|key| bound(key).is_none())
                    .cloned()
                    .collect()
            };
            let keys: Vec<Expr> = if by_session {
                rows.partition.clone()
            } else {
                plain()
            };
            let part = |key: &Expr| match keys.iter().position(|known| known == key) {
                Some(index) => KeyPart::Key(index),
                None => KeyPart::Bound(bound(key).unwrap_or_default()),
            };
            totals.layout = node.keys.iter().map(part).collect();
            let below = self.compile(&rows.input, &input.needs(needs)[0])?;
            let placement = Placement::ByTime(Arc::clone(&rows.window), rows.time.clone());
            return Ok(match by_session {
                true => chain(below, Sessions::new(totals, rows, needed.len())),
                false => chain(below, Grouped::new(totals, keys, placement, needed.len())),
            });
        }
        let below = match filter {
            Some(condition) => {
                let mark = self.run.notes.flow.mark();
                let rows = self.compile(&input, &node.input.needs(needs)[0])?;
                let count = self
                    .run
                    .notes
                    .flow
                    .gate(mark, Some(Loss::at_filter(&condition.span)));
                chain(chain(rows, Filter(condition.clone())), count)
            }
            None => self.compile(&input, needs)?,
        };
        let placement = window_keys.map_or(Placement::Unwindowed, Placement::ByBounds);
        let grouped = Grouped::new(totals, node.keys.clone(), placement, needed.len());
        let has_row_for_nothing = node.keys.is_empty() && !self.run.config.is_streaming();
        Ok(chain(
            below,
            if has_row_for_nothing {
                grouped.with_one_group()
            } else {
                grouped
            },
        ))
    }

    fn is_in_order(&self, plan: &Plan) -> bool {
        let config = self.run.config;
        config.is_streaming()
            && !config.is_parallel
            && plan
                .in_order_of()
                .is_some_and(|source| source.path.is_file())
    }

    fn rank(
        &mut self,
        node: &Rank,
        plan: &Plan,
        needed: &[bool],
        needs: &[bool],
    ) -> Result<Box<dyn Operator>> {
        let is_streaming = self.run.config.is_streaming();
        if is_streaming && node.limit.is_none() {
            return Err(unsupported(
                "a streaming ROW_NUMBER without a limit such as `rownum <= 3`",
                &node.span,
            ));
        }
        let mut directions: Vec<_> = node.order.iter().map(|key| key.direction).collect();
        if node.is_deduplication() && self.is_in_order(&node.input) {
            directions.push(directions[0]);
        }
        let ranking = Ranking {
            keys: node.order.iter().map(|key| key.expr.clone()).collect(),
            directions,
            limit: node.limit.map_or(usize::MAX, |limit| limit as usize),
            needed: needed.to_vec(),
            shows_place: needed[node.input.width()],
            keeps_ties: self
                .last_ranking
                .is_some_and(|last| std::ptr::eq(last, plan)),
            span: node.span.clone(),
        };
        let window_keys = node.input.window_keys(&node.partition);
        if let (Node::Window(rows), Some(_)) = (&node.input.node, &window_keys)
            && rows.window.kind != WindowKind::Session
        {
            let width = rows.input.width();
            let keys: Vec<Expr> = node
                .partition
                .iter()
                .filter(|key| key.as_column().is_none_or(|i| i < width))
                .cloned()
                .collect();
            if keys
                .iter()
                .chain(&ranking.keys)
                .all(|key| key.reads_only(0..width))
            {
                let below = self.compile(&rows.input, &node.input.needs(needs)[0])?;
                let placement = Placement::ByTime(Arc::clone(&rows.window), rows.time.clone());
                return Ok(chain(
                    below,
                    Grouped::new(ranking, keys, placement, needed.len()),
                ));
            }
        }
        let keeps_first = is_streaming
            && window_keys.is_none()
            && node.is_deduplication()
            && !node.order[0].direction.descending;
        let below = self.guarded(
            &node.input,
            needs,
            keeps_first.then_some("a deduplication outside a window"),
            &node.span,
        )?;
        let placement = window_keys.map_or(Placement::Unwindowed, Placement::ByBounds);
        Ok(chain(
            below,
            Grouped::new(ranking, node.partition.clone(), placement, needed.len()),
        ))
    }
}

/// The source, if every row of it comes through.
fn unfiltered(plan: &Plan) -> Option<&Arc<Source>> {
    match &plan.node {
        Node::Scan(source) => Some(source),
        Node::Project(input, _) => unfiltered(input),
        _ => None,
    }
}
