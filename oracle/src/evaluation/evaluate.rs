//! Evaluates queries together, so that each file is read once.

use rayon::prelude::*;

use super::alternatives::explore;
use super::evaluator::Evaluator;
use super::inputs::Inputs;
use super::pass::Task;
use super::query::Query;
use super::settings::Evaluation;
use super::workers::on_workers;
use crate::answer::Answer;
use crate::operators::Choices;
use crate::values::{Fault, Result, Value, not_determined};

/// One answer for each query, or why there is none.
pub fn evaluate(queries: &[&Query], evaluation: &Evaluation) -> Vec<Result<Answer>> {
    let budget = match evaluation.budget() {
        Ok(budget) => budget,
        Err(finding) => return vec![Err(finding); queries.len()],
    };

    on_workers(|| {
        let mut inputs = Inputs::new(evaluation);
        let mut admitted = Vec::new();
        for query in queries {
            admitted.push(match query.refusal() {
                Some(refusal) => Err(refusal),
                None => inputs.add(query).map(|()| *query),
            });
        }

        let evaluator = Evaluator {
            inputs: &inputs,
            budget: &budget,
        };
        let mut tasks: Vec<_> = admitted
            .into_iter()
            .map(|query| task_for(query?, evaluator))
            .collect();
        let mut firsts = evaluator
            .together(&mut tasks.iter_mut().flatten().collect::<Vec<_>>())
            .into_iter();

        let with_first =
            |task: Result<_>| Ok((task?, firsts.next().expect("each task has been run")?));
        let begun: Vec<Result<_>> = tasks.into_iter().map(with_first).collect();
        begun
            .into_par_iter()
            .map(|begun| begun.and_then(|(task, first)| explore(evaluator, task, first)))
            .collect()
    })
}

/// Works out the scalar subqueries, whose values the query needs from its first row on.
fn task_for<'a>(query: &'a Query, evaluator: Evaluator<'a>) -> Result<Task<'a>> {
    let mut task = Task {
        query,
        planned: &query.main,
        subqueries: Vec::new(),
        labels_parts: false,
        delay: 0,
    };

    for (number, planned) in &query.subqueries {
        let value = only_value(
            Task {
                planned,
                ..task.clone()
            },
            evaluator,
        )?;
        task.subqueries.resize(*number, None);
        task.subqueries.push(Some(value));
    }
    Ok(task)
}

fn only_value<'a>(mut task: Task<'a>, evaluator: Evaluator<'a>) -> Result<Value> {
    let span = &task.planned.span;
    let finished = evaluator.alone(&mut task, &Choices::default())?;

    if !finished.result.ties.is_empty() || !finished.run.choices.asked.is_empty() {
        return Err(not_determined(
            "this subquery has more than one right value",
            span,
        ));
    }
    match finished.result.rows.len() {
        0 => Ok(Value::Null),
        1 => Ok(finished.result.rows.cell(0, 0).into_owned()),
        _ => Err(Fault::Fails("this subquery gives more than one row".into()).at(span)),
    }
}
