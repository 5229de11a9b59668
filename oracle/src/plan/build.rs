//! Constructors that merge projections, push filters down, and work out each column's role.

use std::sync::Arc;

use common::source::Span;
use sql::DataType;

use super::{Aggregate, Join, JoinKind, Node, Plan, Rank, Role, Slot, SortKey, Updates, Windowing};
use crate::aggregate::AggregateCall;
use crate::expr::Expr;
use crate::window::WindowKind;

/// Past this, copying a projection's expressions into their users could grow without bound.
const MAX_INLINED: usize = 2000;

impl Plan {
    pub fn new(node: Node, slots: Vec<Slot>, updates: Updates) -> Arc<Self> {
        let inputs = node.inputs();
        let updates = inputs
            .iter()
            .map(|input| input.updates)
            .fold(updates, Updates::max);
        let size = inputs
            .iter()
            .fold(1usize, |size, input| size.saturating_add(input.size));
        let depth = 1 + inputs.iter().map(|input| input.depth).max().unwrap_or(0);
        let mut plan = Self {
            node,
            slots,
            updates,
            size,
            depth,
        };
        let subqueries = plan.subqueries().into_iter().map(|(inner, _)| inner.size);
        if let Some(inner) = subqueries.reduce(usize::saturating_add) {
            plan.size = size.saturating_add(inner);
            plan.updates = plan.updates.max(Updates::Maybe);
        }
        Arc::new(plan)
    }

    /// The input and columns of this projection, if `users` can read through it.
    fn inlined<'a>(
        &self,
        users: impl IntoIterator<Item = &'a Expr>,
    ) -> Option<(&Arc<Plan>, &[Expr])> {
        let Node::Project(input, columns) = &self.node else {
            return None;
        };
        let used = users.into_iter().flat_map(Expr::columns);
        let is_known = |index: &usize| !matches!(self.slots[*index].role, Role::Unknown(_));
        let copied: usize = used
            .filter(is_known)
            .map(|index| columns[index].size() - 1)
            .sum();
        (copied <= MAX_INLINED).then_some((input, columns))
    }

    pub fn project(self: &Arc<Self>, columns: Vec<(String, Expr)>) -> Arc<Self> {
        let slot = |(name, expr): &(String, Expr)| Slot {
            role: self.role_of(expr).clone(),
            ..Slot::plain(name, &expr.data_type)
        };
        let slots = columns.iter().map(slot).collect();
        self.project_as(columns.into_iter().map(|(_, expr)| expr).collect(), slots)
    }

    pub fn project_as(self: &Arc<Self>, columns: Vec<Expr>, slots: Vec<Slot>) -> Arc<Self> {
        let node = match self.inlined(&columns) {
            Some((input, inner)) => Node::Project(
                Arc::clone(input),
                columns.iter().map(|c| c.through(inner)).collect(),
            ),
            None => Node::Project(Arc::clone(self), columns),
        };
        Self::new(node, slots, Updates::Never)
    }

    pub fn filter(self: &Arc<Self>, condition: Expr) -> Arc<Self> {
        if let Some((input, columns)) = self.inlined([&condition]) {
            let filtered = input.filter(condition.through(columns));
            return filtered.project_as(columns.to_vec(), self.slots.clone());
        }
        let mut conditions = condition.conjuncts();
        let mut take = |belongs: &dyn Fn(&Expr) -> bool| {
            Expr::all(
                conditions
                    .extract_if(.., |condition| belongs(condition))
                    .collect(),
            )
        };
        let plan = match &self.node {
            Node::Filter(input, earlier) => {
                conditions.splice(0..0, earlier.clone().conjuncts());
                match input.node {
                    Node::Rank(_) => input.limited(&mut conditions),
                    _ => Arc::clone(input),
                }
            }
            Node::Window(node) if node.window.kind != WindowKind::Session => {
                match take(&|condition| condition.reads_only(0..node.input.width())) {
                    Some(below) => Self::window(Windowing {
                        input: node.input.filter(below),
                        ..node.clone()
                    }),
                    None => Arc::clone(self),
                }
            }
            // Flink moves such a HAVING down to the WHERE, which decides when that acts.
            Node::Aggregate(node) if node.input.is_filtered_session() && !node.keys.is_empty() => {
                match take(&|condition| condition.reads_only(0..node.keys.len())) {
                    Some(below) => {
                        let input = node.input.filter(below.through(&node.keys));
                        Self::new(
                            Node::Aggregate(Aggregate {
                                input,
                                ..node.clone()
                            }),
                            self.slots.clone(),
                            self.updates,
                        )
                    }
                    None => Arc::clone(self),
                }
            }
            // A join condition may stand in WHERE.
            Node::Join(node) if node.kind == JoinKind::Inner => {
                let keys = node.keys.iter().filter_map(|(left, right)| {
                    let right = right.renumber(|index| index + node.left.width());
                    crate::functions::call("=", vec![left.clone(), right], &left.span).ok()
                });
                let all = keys
                    .chain(node.residual.clone())
                    .chain(conditions)
                    .collect();
                return Self::join(
                    &node.left,
                    &node.right,
                    node.kind,
                    Expr::all(all),
                    &node.span,
                );
            }
            _ => self.limited(&mut conditions),
        };
        match Expr::all(conditions) {
            Some(rest) => Self::new(
                Node::Filter(Arc::clone(&plan), rest),
                plan.slots.clone(),
                Updates::Never,
            ),
            None => plan,
        }
    }

    fn is_filtered_session(&self) -> bool {
        matches!(&self.node, Node::Filter(input, _)
            if matches!(&input.node, Node::Window(node) if node.window.kind == WindowKind::Session))
    }

    /// A ranking learns its limit from the conditions on its last column, which it then replaces.
    fn limited(self: &Arc<Self>, conditions: &mut Vec<Expr>) -> Arc<Self> {
        let Node::Rank(rank) = &self.node else {
            return Arc::clone(self);
        };
        let bound = |condition: &Expr| {
            let is_place = |expr: &Expr| expr.as_column() == Some(rank.input.width());
            let number = |expr: &Expr| {
                expr.as_literal()?
                    .as_int()
                    .filter(|_| expr.data_type.is_integer())
            };
            let limit = match (condition.function_name()?, &condition.arguments[..]) {
                ("=" | "<=", [place, n]) | ("=" | ">=", [n, place]) if is_place(place) => {
                    number(n)?
                }
                ("<", [place, n]) | (">", [n, place]) if is_place(place) => {
                    number(n)?.saturating_sub(1)
                }
                _ => return None,
            };
            Some((limit.max(0) as u64, condition.span.clone()))
        };
        let tightest = conditions
            .iter()
            .filter_map(bound)
            .min_by_key(|bound| bound.0);
        conditions.retain(|condition| {
            bound(condition)
                .is_none_or(|(limit, _)| limit > 1 && condition.function_name() == Some("="))
        });
        match tightest {
            Some((limit, limit_span)) if rank.limit.is_none_or(|old| limit < old) => Self::rank(
                Rank {
                    limit: Some(limit),
                    limit_span,
                    ..rank.clone()
                },
                &self.slots[rank.input.width()].name,
            ),
            _ => Arc::clone(self),
        }
    }

    pub fn window(node: Windowing) -> Arc<Self> {
        let (window, bound) = (&node.window, DataType::Timestamp(3));
        let time = if window.zone.is_some() {
            DataType::TimestampLtz(3)
        } else {
            bound.clone()
        };
        let mut slots = node.input.slots.clone();
        for slot in &mut slots {
            if matches!(slot.role, Role::WindowStart(_) | Role::WindowEnd(_)) {
                slot.role = Role::Plain;
            }
        }
        slots.extend([
            Slot {
                role: Role::WindowStart(Arc::clone(window)),
                ..Slot::plain("window_start", &bound)
            },
            Slot {
                role: Role::WindowEnd(Arc::clone(window)),
                ..Slot::plain("window_end", &bound)
            },
            Slot {
                role: Role::WindowTime,
                ..Slot::plain("window_time", &time)
            },
        ]);
        Self::new(Node::Window(node), slots, Updates::Never)
    }

    pub fn aggregate(mut node: Aggregate) -> Arc<Self> {
        let name = |key: &Expr| match key.as_column() {
            Some(index) => node.input.slots[index].name.clone(),
            None => key.span.text().to_owned(),
        };
        let names: Vec<String> = node.keys.iter().map(name).collect();
        let users = node
            .keys
            .iter()
            .chain(node.calls.iter().flat_map(AggregateCall::inputs));
        if let Some((input, columns)) = node.input.inlined(users) {
            node = Aggregate {
                input: Arc::clone(input),
                keys: node.keys.iter().map(|key| key.through(columns)).collect(),
                calls: node
                    .calls
                    .iter()
                    .map(|call| call.map(|expr| expr.through(columns)))
                    .collect(),
                span: node.span.clone(),
            };
        }
        let is_windowed = node.input.window_keys(&node.keys).is_some();
        let updates = match node
            .input
            .window_rows()
            .filter(|rows| rows.window.kind == WindowKind::Session)
        {
            _ if !is_windowed && node.calls.is_empty() => Updates::Maybe,
            _ if !is_windowed => Updates::Surely,
            Some(session) if !node.groups_by_session(session) => Updates::Maybe,
            None if node.input.has_sessions() => Updates::Maybe,
            _ => Updates::Never,
        };
        let key = |(name, key): (String, &Expr)| match node.input.role_of(key) {
            role if is_windowed && *role != Role::Rowtime => Slot {
                role: role.clone(),
                ..Slot::plain(name, &key.data_type)
            },
            _ => Slot::plain(name, &key.data_type),
        };
        let results = node
            .calls
            .iter()
            .map(|call| Slot::plain(call.span.text(), &call.data_type));
        let slots = names
            .into_iter()
            .zip(&node.keys)
            .map(key)
            .chain(results)
            .collect();
        Self::new(Node::Aggregate(node), slots, updates)
    }

    fn has_sessions(&self) -> bool {
        let is_session =
            |slot: &Slot| matches!(&slot.role, Role::WindowEnd(w) if w.kind == WindowKind::Session);
        self.slots.iter().any(is_session)
    }

    pub fn rank(node: Rank, name: &str) -> Arc<Self> {
        let mut slots = node.input.slots.clone();
        slots.push(Slot::plain(name, &DataType::BigInt));
        let users = node
            .partition
            .iter()
            .chain(node.order.iter().map(|key| &key.expr));
        if let Some((input, columns)) = node.input.inlined(users) {
            let order = |key: &SortKey| SortKey {
                expr: key.expr.through(columns),
                ..key.clone()
            };
            let inner = Rank {
                input: Arc::clone(input),
                partition: node
                    .partition
                    .iter()
                    .map(|key| key.through(columns))
                    .collect(),
                order: node.order.iter().map(order).collect(),
                ..node.clone()
            };
            let place = Expr::column(input.width(), &DataType::BigInt, &node.span);
            return Self::rank(inner, name).project_as([columns, &[place]].concat(), slots);
        }
        let updates = match node.input.window_keys(&node.partition) {
            Some(_) if !node.input.has_sessions() => Updates::Never,
            // Until its limit is known, this may yet become a deduplication that only appends.
            _ if node.limit.is_none() || node.is_deduplication() || node.order.is_empty() => {
                Updates::Maybe
            }
            Some(_) => Updates::Maybe,
            None => Updates::Surely,
        };
        Self::new(Node::Rank(node), slots, updates)
    }

    pub fn expand(self: &Arc<Self>, projections: Vec<Vec<Expr>>) -> Arc<Self> {
        let slot = |(index, expr): (usize, &Expr)| {
            let is_kept = projections.iter().all(|columns| columns[index] == *expr);
            let role = if is_kept {
                self.role_of(expr).clone()
            } else {
                Role::Plain
            };
            Slot {
                role,
                ..Slot::plain(expr.span.text(), &expr.data_type)
            }
        };
        let slots = projections[0].iter().enumerate().map(slot).collect();
        Self::new(
            Node::Expand(Arc::clone(self), projections),
            slots,
            Updates::Never,
        )
    }

    /// The inputs have equal types.
    pub fn union(inputs: Vec<Arc<Self>>) -> Arc<Self> {
        let mut slots = inputs[0].slots.clone();
        for (slot, other) in inputs
            .iter()
            .flat_map(|input| input.slots.iter().enumerate())
        {
            let own = &mut slots[slot].role;
            match &other.role {
                _ if matches!(own, Role::Unknown(_)) || *own == other.role => {}
                Role::Unknown(_) => *own = other.role.clone(),
                role if role.is_event_time() && own.is_event_time() => *own = Role::Rowtime,
                _ => *own = Role::Plain,
            }
        }
        Self::new(Node::Union(inputs), slots, Updates::Never)
    }

    pub fn join(
        left: &Arc<Self>,
        right: &Arc<Self>,
        kind: JoinKind,
        condition: Option<Expr>,
        span: &Span,
    ) -> Arc<Self> {
        let split = left.width();
        let (mut keys, mut rest) = (Vec::new(), Vec::new());
        for condition in condition.into_iter().flat_map(Expr::conjuncts) {
            match equal_keys(&condition, split) {
                Some(pair) => keys.push(pair),
                None => rest.push(condition),
            }
        }
        let (left, right, span) = (Arc::clone(left), Arc::clone(right), span.clone());
        let node = Join {
            left,
            right,
            kind,
            keys,
            residual: Expr::all(rest),
            span,
        };
        let (is_windowed, is_interval) = (node.window_keys().is_some(), node.is_interval_join());
        let mut slots = node.left.slots.clone();
        if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            slots.extend_from_slice(&node.right.slots);
        }
        for (index, slot) in slots.iter_mut().enumerate() {
            let pads = [
                JoinKind::Full,
                if index < split {
                    JoinKind::Right
                } else {
                    JoinKind::Left
                },
            ];
            let is_kept = match slot.role {
                Role::Unknown(_) => true,
                _ if pads.contains(&kind) => false,
                Role::Rowtime => is_interval,
                _ => is_windowed,
            };
            if !is_kept {
                slot.role = Role::Plain;
            }
        }
        let only_appends = matches!(kind, JoinKind::Inner | JoinKind::Semi)
            || (is_windowed && !node.left.has_sessions());
        Self::new(
            Node::Join(node),
            slots,
            if only_appends {
                Updates::Never
            } else {
                Updates::Maybe
            },
        )
    }
}

/// The two sides of an equality, if each reads one input and equal values are equal keys.
fn equal_keys(condition: &Expr, split: usize) -> Option<(Expr, Expr)> {
    let ("=", [a, b]) = (condition.function_name()?, &condition.arguments[..]) else {
        return None;
    };
    let scale = |expr: &Expr| crate::types::scale(&expr.data_type);
    let is_key = |left: &Expr, right: &Expr| {
        left.reads_only(0..split)
            && right.reads_only(split..usize::MAX)
            && scale(left) == scale(right)
    };
    let (left, right) = [(a, b), (b, a)]
        .into_iter()
        .find(|(left, right)| is_key(left, right))?;
    Some((left.clone(), right.renumber(|index| index - split)))
}

impl Aggregate {
    /// Whether the groups are just the sessions.
    pub fn groups_by_session(&self, session: &Windowing) -> bool {
        let width = session.input.width();
        let is_direct = match &self.input.node {
            Node::Filter(input, _) => matches!(input.node, Node::Window(_)),
            node => matches!(node, Node::Window(_)),
        };
        let is_bound = |key: &Expr| key.as_column().is_some_and(|index| index >= width);
        is_direct
            && self.input.window_keys(&self.keys).is_some()
            && self
                .keys
                .iter()
                .all(|key| is_bound(key) || session.partition.contains(key))
            && session.partition.iter().all(|key| self.keys.contains(key))
    }
}
