//! Takes the candidates of ties through the filters and projections above their ranking.

use indexmap::IndexMap;

use super::compile::pruned;
use super::{Output, Run};
use crate::answer::{Candidate, Tie};
use crate::batch::Batch;
use crate::plan::{Node, Plan};
use crate::problem::Result;
use crate::value::Value;

pub(super) fn last_ranking(plan: &Plan) -> Option<&Plan> {
    match &plan.node {
        Node::Project(input, _) | Node::Filter(input, _) => last_ranking(input),
        Node::Rank(_) => Some(plan),
        _ => None,
    }
}

fn above_ranking(plan: &Plan, needed: &[bool], batch: Batch, run: &mut Run) -> Result<Batch> {
    let (Node::Project(input, _) | Node::Filter(input, _)) = &plan.node else {
        return Ok(batch);
    };
    let batch = above_ranking(input, &plan.needs(needed)[0], batch, run)?;
    Ok(match &plan.node {
        Node::Project(_, columns) => {
            batch.with_columns(run.scalars.all(&pruned(columns, needed), &batch)?)
        }
        Node::Filter(_, condition) => batch.take(&run.scalars.matching(condition, &batch)?),
        _ => batch,
    })
}

/// Returns the ties that make a difference, and adds the rows of the others to `output`.
pub(super) fn finish(plan: &Plan, output: &mut Output, run: &mut Run) -> Result<Vec<Tie>> {
    let mut ties = std::mem::take(&mut run.ties);
    let Some(ranking) = last_ranking(plan).filter(|_| !ties.is_empty()) else {
        return Ok(Vec::new());
    };
    let candidates = ties.iter_mut().flat_map(|(tie, _)| &mut tie.candidates);
    let mut rows: Vec<&mut Option<Vec<Value>>> = candidates
        .flat_map(|candidate| &mut candidate.rows)
        .collect();
    let mut all = Output::new(ranking.width());
    rows.iter_mut()
        .for_each(|row| all.push(row.take().into_iter().flatten(), Value::Null));
    // An extra column cannot pass a projection, so each row's number travels as its watermark.
    let numbered = Batch {
        sure: crate::column::Column::ints(0..rows.len() as i64),
        ..all.take()
    };
    let result = above_ranking(plan, &vec![true; plan.width()], numbered, run)?;
    for row in 0..result.len {
        *rows[result.sure.int(row).unwrap_or_default() as usize] = Some(result.row(row).collect());
    }
    let mut open = Vec::new();
    for (Tie { places, candidates }, origins) in ties {
        let mut alike: IndexMap<_, usize> = IndexMap::new();
        for Candidate { copies, mut rows } in candidates {
            if rows.iter().all(|row| *row == rows[0]) {
                rows.truncate(1);
            }
            *alike.entry(rows).or_default() += copies;
        }
        let tie = Tie {
            places,
            candidates: alike
                .into_iter()
                .map(|(rows, copies)| Candidate { copies, rows })
                .collect(),
        };
        let all_fit = tie
            .candidates
            .iter()
            .map(|candidate| candidate.copies)
            .sum::<usize>()
            == places;
        if tie.candidates.len() == 1
            || (all_fit
                && tie
                    .candidates
                    .iter()
                    .all(|candidate| candidate.rows.len() == 1))
        {
            tie.any_resolution()
                .for_each(|row| output.push(row.iter().cloned(), origins.clone()));
        } else {
            open.push(tie);
        }
    }
    Ok(open)
}
