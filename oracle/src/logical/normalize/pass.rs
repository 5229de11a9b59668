//! Applies the rules from the leaves up.

use std::sync::Arc;

use super::filters::{filter, join};
use super::projections::{aggregate, normal, project, rank};
use crate::logical::node::LogicalNode;
use crate::logical::plan::LogicalPlan;

/// The result has the same columns.
pub(crate) fn normalize(plan: &Arc<LogicalPlan>) -> Arc<LogicalPlan> {
    if plan.is_normal {
        return Arc::clone(plan);
    }
    let inputs: Vec<_> = plan.inputs.iter().map(normalize).collect();
    let slots = plan.slots.clone();

    match plan.node.clone() {
        LogicalNode::Project(projection) => project(&inputs[0], projection, slots),
        LogicalNode::Filter(condition) => filter(&inputs[0], condition.conjuncts()),
        LogicalNode::Aggregate(node) => aggregate(&inputs[0], node, slots),
        LogicalNode::Rank(node) => rank(&inputs[0], node, slots),
        LogicalNode::Join(node) => join(inputs, node, slots),
        node @ (LogicalNode::Scan(_)
        | LogicalNode::Values(_)
        | LogicalNode::Expand(_)
        | LogicalNode::Window(_)
        | LogicalNode::Union) => normal(node, inputs, slots),
    }
}
