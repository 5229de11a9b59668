//! Counts the rows that leave each operator, to say where they went if none reaches the result.

use common::finding::{Code, Finding, counted};
use common::source::Span;
use itertools::Itertools;

use super::{Emit, Run, Stage};
use crate::batch::Batch;
use crate::plan::{JoinKind, Node};
use crate::problem::Result;

/// The operators in the order of their making, so each comes after its inputs.
#[derive(Debug, Default)]
pub(super) struct Flow {
    gates: Vec<Gate>,
    /// The gates that are no other's input yet.
    open: Vec<usize>,
}

#[derive(Debug)]
struct Gate {
    inputs: Vec<usize>,
    loss: Option<Loss>,
    rows: usize,
}

/// How an operator can lose all its rows.
#[derive(Debug)]
pub(super) struct Loss {
    what_happens: &'static str,
    span: Span,
}

impl Loss {
    pub fn at_filter(span: &Span) -> Self {
        Self {
            what_happens: "none meets this condition",
            span: span.clone(),
        }
    }

    pub fn at(node: &Node) -> Option<Self> {
        const NO_WINDOW: &str = "each is late, has no time, or falls between two windows";

        let (what_happens, span) = match node {
            Node::Filter(_, condition) => return Some(Self::at_filter(&condition.span)),
            Node::Window(node) => (NO_WINDOW, &node.window.span),
            Node::Aggregate(node) => (NO_WINDOW, &node.span),
            Node::Rank(node) => ("none gets a place that is kept", &node.limit_span),
            Node::Join(node) if node.kind == JoinKind::Anti => {
                ("each has a match, which rules it out", &node.span)
            }
            Node::Join(node) => ("no pair of them matches", &node.span),
            Node::Scan(_)
            | Node::Values(_)
            | Node::Project(..)
            | Node::Expand(..)
            | Node::Union(_) => return None,
        };
        Some(Self {
            what_happens,
            span: span.clone(),
        })
    }
}

impl Flow {
    /// Take it before an operator's inputs are made, and give it to [`Flow::gate`] after.
    pub fn mark(&self) -> usize {
        self.open.len()
    }

    pub fn gate(&mut self, mark: usize, loss: Option<Loss>) -> Count {
        let inputs = self.open.split_off(mark);
        self.open.push(self.gates.len());
        self.gates.push(Gate {
            inputs,
            loss,
            rows: 0,
        });
        Count(self.gates.len() - 1)
    }

    /// For a result with no rows. None if its sources had none either.
    pub fn explain_empty(&self) -> Option<Finding> {
        let gate = self.first_to_lose_all(self.gates.last()?)?;
        let loss = gate.loss.as_ref()?;

        let arrived = gate
            .inputs
            .iter()
            .map(|input| counted(self.gates[*input].rows, "row"))
            .join(" and ");
        let message = format!(
            "the result has no rows: {arrived} got this far, and {}",
            loss.what_happens
        );
        Some(
            Finding::warning(Code::NoRows, message)
                .at(&loss.span)
                .help("an empty result tests little: add rows that get through"),
        )
    }

    fn first_to_lose_all<'a>(&'a self, gate: &'a Gate) -> Option<&'a Gate> {
        let inputs = || gate.inputs.iter().map(|input| &self.gates[*input]);
        let earlier = inputs()
            .filter(|input| input.rows == 0)
            .find_map(|input| self.first_to_lose_all(input));
        earlier.or(inputs().any(|input| input.rows > 0).then_some(gate))
    }
}

pub(super) struct Count(usize);

impl Stage for Count {
    fn push(&mut self, batch: Batch, run: &mut Run, emit: Emit) -> Result<()> {
        run.notes.flow.gates[self.0].rows += batch.len;
        emit(batch, run)
    }
}
