//! Which columns matter. Flink neither converts nor computes the others, so they cannot fail.

use super::{JoinKind, Node, Plan};
use crate::expr::Expr;

impl Plan {
    /// For each input, the columns that it must give so that this operator can give `needed`.
    pub fn needs(&self, needed: &[bool]) -> Vec<Vec<bool>> {
        let inputs = self.node.inputs();
        let mut all = vec![false; inputs.iter().map(|input| input.width()).sum()];
        let mut mark = |expr: &Expr, base: usize| {
            expr.columns()
                .into_iter()
                .for_each(|index| all[base + index] = true);
        };
        let wanted = |index: &usize| needed[*index];
        let mut passed = 0;
        match &self.node {
            Node::Union(inputs) => return vec![needed.to_vec(); inputs.len()],
            Node::Project(_, columns) => {
                (0..columns.len())
                    .filter(wanted)
                    .for_each(|index| mark(&columns[index], 0));
            }
            Node::Expand(_, projections) => {
                for columns in projections {
                    (0..columns.len())
                        .filter(wanted)
                        .for_each(|index| mark(&columns[index], 0));
                }
            }
            Node::Aggregate(node) => {
                let calls = node.calls.iter().zip(&needed[node.keys.len()..]);
                let inputs = calls
                    .filter(|(_, is_needed)| **is_needed)
                    .flat_map(|(call, _)| call.inputs());
                node.keys
                    .iter()
                    .chain(inputs)
                    .for_each(|expr| mark(expr, 0));
            }
            Node::Join(node) => {
                for (left, right) in &node.keys {
                    mark(left, 0);
                    mark(right, node.left.width());
                }
                node.residual.iter().for_each(|residual| mark(residual, 0));
                let is_filter = matches!(node.kind, JoinKind::Semi | JoinKind::Anti);
                passed = if is_filter {
                    node.left.width()
                } else {
                    needed.len()
                };
            }
            node => {
                node.expressions()
                    .into_iter()
                    .for_each(|expr| mark(expr, 0));
                passed = inputs.first().map_or(0, |input| input.width());
            }
        }
        (0..passed)
            .filter(wanted)
            .for_each(|index| all[index] = true);
        inputs
            .iter()
            .map(|input| all.drain(..input.width()).collect())
            .collect()
    }
}
