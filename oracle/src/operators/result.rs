//! Collects a result, and takes the candidates of its open ties through the filters and projections
//! above their ranking.

use indexmap::IndexMap;

use super::context::{OpenTie, PartId, Run};
use super::state::Gatherer;
use crate::answer::{Candidate, Tie};
use crate::functions::Expr;
use crate::values::{Batch, Builder, Result, Rows, Value};

/// An operator between the last ranking and the result.
pub(super) enum TailStep {
    Project(Vec<Expr>),
    Filter(Expr),
}

/// The result of one run.
pub(crate) struct Collected {
    pub rows: Rows,
    /// For each row, if lineage is watched.
    pub origins: Builder,
    parts: Builder,
    pub ties: Vec<Tie>,
    pub tie_parts: Vec<PartId>,
}

impl Collected {
    pub(super) fn new(width: usize) -> Self {
        Self {
            rows: Rows::new(width),
            origins: Builder::default(),
            parts: Builder::default(),
            ties: Vec::new(),
            tie_parts: Vec::new(),
        }
    }

    /// None if no choice can change the row.
    pub fn part_of(&self, row: usize) -> Option<PartId> {
        self.parts.get(row).as_int().map(PartId)
    }

    pub(super) fn bytes(&self) -> usize {
        self.rows.bytes() + self.origins.bytes() + self.parts.bytes()
    }

    pub(super) fn extend(&mut self, batch: &Batch, run: &Run) {
        self.rows.extend(&batch.columns, batch.len);
        self.parts.extend(&batch.parts, batch.len);
        if run.observer.watch.lineage {
            self.origins.extend(&batch.origins, batch.len);
        }
    }

    /// Adds the ties that make a difference, and the rows of the others. `tail` starts at the
    /// ranking.
    pub(super) fn add_open_ties(&mut self, tail: &[TailStep], run: &mut Run) -> Result<()> {
        let mut open = std::mem::take(&mut run.ties);
        apply_tail(tail, &mut open, run)?;

        for OpenTie { tie, origins, part } in open {
            let tie = merge_alike(tie);
            if has_several_results(&tie) {
                self.ties.push(tie);
                self.tie_parts.push(part);
                continue;
            }

            for row in tie.any_resolution() {
                self.rows.push(row.iter().cloned());
                self.origins.push(origins.clone());
                self.parts.push_int(part.0);
            }
        }
        Ok(())
    }
}

/// Replaces each row of each candidate by what the tail makes of it.
fn apply_tail(tail: &[TailStep], ties: &mut [OpenTie], run: &mut Run) -> Result<()> {
    let candidates = ties.iter_mut().flat_map(|open| &mut open.tie.candidates);
    let mut rows: Vec<_> = candidates
        .flat_map(|candidate| &mut candidate.rows)
        .collect();
    let Some(Some(first)) = rows.first() else {
        return Ok(());
    };

    let mut gatherer = Gatherer::new(first.len());
    for row in &mut rows {
        gatherer.push(row.take().into_iter().flatten(), Value::Null);
    }
    let mut batch = gatherer.take();

    // Which of `rows` each row of the batch is.
    let mut numbers: Vec<usize> = (0..batch.len).collect();
    for step in tail {
        match step {
            TailStep::Project(columns) => batch.columns = run.scalars.all(columns, &batch)?,
            TailStep::Filter(condition) => {
                let kept = run.scalars.matching(condition, &batch)?;
                numbers = kept.iter().map(|row| numbers[*row as usize]).collect();
                batch = batch.take(&kept);
            }
        }
    }

    for (row, number) in numbers.into_iter().enumerate() {
        *rows[number] = Some(batch.row(row).collect());
    }
    Ok(())
}

/// Candidates that give the same rows become one.
fn merge_alike(Tie { places, candidates }: Tie) -> Tie {
    let mut alike: IndexMap<_, usize> = IndexMap::new();
    for Candidate { copies, mut rows } in candidates {
        if rows.iter().all(|row| *row == rows[0]) {
            rows.truncate(1);
        }
        *alike.entry(rows).or_default() += copies;
    }

    let candidates = alike
        .into_iter()
        .map(|(rows, copies)| Candidate { copies, rows });
    Tie {
        places,
        candidates: candidates.collect(),
    }
}

fn has_several_results(tie: &Tie) -> bool {
    let copies: usize = tie
        .candidates
        .iter()
        .map(|candidate| candidate.copies)
        .sum();
    let ignores_places = tie
        .candidates
        .iter()
        .all(|candidate| candidate.rows.len() == 1);

    tie.candidates.len() > 1 && (copies != tie.places || !ignores_places)
}
