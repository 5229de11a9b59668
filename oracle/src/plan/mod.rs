//! What a query means, as a tree of relational operators.
//!
//! The constructors keep plans in one normal form, so that the same query in other words gives
//! nearly the same tree.

mod build;
mod needs;

use std::sync::Arc;

use common::finding::Finding;
use common::source::Span;
use sql::DataType;

use crate::aggregate::AggregateCall;
use crate::answer::Rows;
use crate::expr::Expr;
use crate::source::Source;
use crate::window::Window;

#[derive(Debug, PartialEq)]
pub(crate) struct Plan {
    pub node: Node,
    pub slots: Vec<Slot>,
    pub updates: Updates,
    /// The number of operators, with shared inputs counted each time.
    pub size: usize,
    pub depth: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Node {
    Scan(Arc<Source>),
    Values(Arc<Rows>),
    Project(Arc<Plan>, Vec<Expr>),
    Filter(Arc<Plan>, Expr),
    /// Adds `window_start`, `window_end` and `window_time`.
    Window(Windowing),
    Aggregate(Aggregate),
    /// Adds each row's place, and keeps the first few.
    Rank(Rank),
    /// Gives each row once for each projection.
    Expand(Arc<Plan>, Vec<Vec<Expr>>),
    Join(Join),
    Union(Vec<Arc<Plan>>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Windowing {
    pub input: Arc<Plan>,
    pub window: Arc<Window>,
    pub time: Expr,
    pub partition: Vec<Expr>,
}

#[derive(Debug, Clone, derive_more::PartialEq)]
pub(crate) struct Aggregate {
    pub input: Arc<Plan>,
    pub keys: Vec<Expr>,
    pub calls: Vec<AggregateCall>,
    #[partial_eq(skip)]
    pub span: Span,
}

#[derive(Debug, Clone, derive_more::PartialEq)]
pub(crate) struct Rank {
    pub input: Arc<Plan>,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub limit: Option<u64>,
    #[partial_eq(skip)]
    pub limit_span: Span,
    #[partial_eq(skip)]
    pub span: Span,
}

#[derive(Debug, Clone, derive_more::PartialEq)]
pub(crate) struct SortKey {
    pub expr: Expr,
    pub direction: Direction,
    #[partial_eq(skip)]
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Debug, Clone, derive_more::PartialEq)]
pub(crate) struct Join {
    pub left: Arc<Plan>,
    pub right: Arc<Plan>,
    pub kind: JoinKind,
    /// Pairs that must be equal, each over its own side.
    pub keys: Vec<(Expr, Expr)>,
    /// Over the left columns and then the right ones.
    pub residual: Option<Expr>,
    #[partial_eq(skip)]
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

/// Whether a streaming result takes rows back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Updates {
    Never,
    /// It depends on Flink's version or plan.
    Maybe,
    Surely,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Slot {
    pub name: String,
    pub data_type: DataType,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Role {
    Plain,
    /// The column that carries the watermark.
    Rowtime,
    WindowStart(Arc<Window>),
    WindowEnd(Arc<Window>),
    WindowTime,
    /// The oracle has no values for it, which matters only if the query uses it.
    Unknown(Arc<Finding>),
}

impl Role {
    pub fn is_event_time(&self) -> bool {
        matches!(self, Self::Rowtime | Self::WindowTime)
    }
}

impl Slot {
    pub fn plain(name: impl Into<String>, data_type: &DataType) -> Self {
        Self {
            name: name.into(),
            data_type: data_type.clone(),
            role: Role::Plain,
        }
    }
}

/// Keys that hold both bounds of a window, which makes their operator a windowed one.
#[derive(Debug, Clone)]
pub(crate) struct WindowKeys {
    pub window: Arc<Window>,
    /// Columns of the input.
    pub start: usize,
    pub end: usize,
}

impl Node {
    pub fn inputs(&self) -> Vec<&Arc<Plan>> {
        match self {
            Self::Scan(_) | Self::Values(_) => Vec::new(),
            Self::Project(input, _)
            | Self::Filter(input, _)
            | Self::Expand(input, _)
            | Self::Window(Windowing { input, .. })
            | Self::Aggregate(Aggregate { input, .. })
            | Self::Rank(Rank { input, .. }) => vec![input],
            Self::Join(join) => vec![&join.left, &join.right],
            Self::Union(inputs) => inputs.iter().collect(),
        }
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Union(_) => Vec::new(),
            Self::Project(_, columns) => columns.iter().collect(),
            Self::Filter(_, condition) => vec![condition],
            Self::Expand(_, projections) => projections.iter().flatten().collect(),
            Self::Window(node) => node.partition.iter().chain([&node.time]).collect(),
            Self::Aggregate(node) => node
                .keys
                .iter()
                .chain(node.calls.iter().flat_map(AggregateCall::inputs))
                .collect(),
            Self::Rank(node) => node
                .partition
                .iter()
                .chain(node.order.iter().map(|key| &key.expr))
                .collect(),
            Self::Join(node) => {
                let keys = node.keys.iter().flat_map(|(left, right)| [left, right]);
                keys.chain(&node.residual).collect()
            }
        }
    }
}

impl Plan {
    pub fn width(&self) -> usize {
        self.slots.len()
    }

    pub fn column(&self, index: usize, span: &Span) -> Expr {
        Expr::column(index, &self.slots[index].data_type, span)
    }

    pub fn columns(&self, span: &Span) -> Vec<Expr> {
        (0..self.width())
            .map(|index| self.column(index, span))
            .collect()
    }

    pub fn role_of(&self, expr: &Expr) -> &Role {
        expr.as_column()
            .map_or(&Role::Plain, |index| &self.slots[index].role)
    }

    /// Every operator, from the root down.
    pub fn operators(&self) -> Vec<&Plan> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(plan) = all.get(next) {
            all.extend(plan.node.inputs().into_iter().map(|input| &**input));
            next += 1;
        }
        all
    }

    /// As [`Plan::operators`], with those of subqueries.
    pub fn all_operators(&self) -> Vec<&Plan> {
        let mut all = self.operators();
        for plan in self.operators() {
            all.extend(
                plan.subqueries()
                    .into_iter()
                    .flat_map(|(plan, _)| plan.all_operators()),
            );
        }
        all
    }

    /// The scalar subqueries of this operator alone.
    pub fn subqueries(&self) -> Vec<(&Arc<Plan>, &Span)> {
        let mut found = Vec::new();
        for expr in self.node.expressions() {
            expr.visit(&mut |part| {
                if let crate::expr::Kind::Subquery(plan) = &part.kind {
                    found.push((plan, &part.span));
                }
            });
        }
        found
    }

    /// The window whose bounds are both among `keys`, which are over this plan's columns.
    pub fn window_keys<'a>(&self, keys: impl IntoIterator<Item = &'a Expr>) -> Option<WindowKeys> {
        let (mut start, mut end) = (None, None);
        for index in keys.into_iter().filter_map(Expr::as_column) {
            match &self.slots[index].role {
                Role::WindowStart(_) => start = Some(index),
                Role::WindowEnd(window) => end = Some((index, Arc::clone(window))),
                _ => {}
            }
        }
        let (start, (end, window)) = start.zip(end).filter(|_| self.updates != Updates::Surely)?;
        Some(WindowKeys { window, start, end })
    }

    /// The window function whose rows these are, if nothing has grouped them since.
    pub fn window_rows(&self) -> Option<&Windowing> {
        match &self.node {
            Node::Window(windowing) => Some(windowing),
            Node::Project(input, _) | Node::Filter(input, _) | Node::Expand(input, _) => {
                input.window_rows()
            }
            _ => None,
        }
    }

    /// The source whose lines these rows are, in the order of its file.
    pub fn in_order_of(&self) -> Option<&Source> {
        match &self.node {
            Node::Scan(source) => Some(source),
            Node::Window(node) if node.window.kind != crate::WindowKind::Session => {
                node.input.in_order_of()
            }
            Node::Project(input, _) | Node::Filter(input, _) | Node::Expand(input, _) => {
                input.in_order_of()
            }
            _ => None,
        }
    }
}

impl Rank {
    /// Keeps the first or last row of each key by event time.
    pub fn is_deduplication(&self) -> bool {
        self.limit == Some(1)
            && matches!(&self.order[..], [key] if self.input.role_of(&key.expr).is_event_time())
    }
}

impl Join {
    pub fn window_keys(&self) -> Option<(WindowKeys, WindowKeys)> {
        let left = self.left.window_keys(self.keys.iter().map(|key| &key.0))?;
        let right = self.right.window_keys(self.keys.iter().map(|key| &key.1))?;
        let pairs = |a: usize, b: usize| {
            self.keys
                .iter()
                .any(|(l, r)| l.as_column() == Some(a) && r.as_column() == Some(b))
        };
        (pairs(left.start, right.start) && pairs(left.end, right.end)).then_some((left, right))
    }

    /// Whether the condition compares the event times of the two sides.
    pub fn is_interval_join(&self) -> bool {
        let sides = self
            .keys
            .iter()
            .flat_map(|(l, r)| [(l, 0), (r, self.left.width())]);
        let conditions = sides.chain(self.residual.iter().map(|residual| (residual, 0)));
        let mut timed = [false; 2];
        for (expr, base) in conditions {
            for index in expr.columns().into_iter().map(|index| index + base) {
                let on_right = index.checked_sub(self.left.width());
                let slot =
                    on_right.map_or_else(|| &self.left.slots[index], |i| &self.right.slots[i]);
                timed[usize::from(on_right.is_some())] |= slot.role.is_event_time();
            }
        }
        timed == [true; 2] && self.window_keys().is_none()
    }
}
