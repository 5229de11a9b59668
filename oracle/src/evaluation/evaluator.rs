//! Runs tasks to their end.

use super::feed::feed;
use super::inputs::Inputs;
use super::pass::{Finished, Pass, Task};
use crate::operators::{Budget, Choices};
use crate::values::Result;

#[derive(Clone, Copy)]
pub(super) struct Evaluator<'a> {
    pub inputs: &'a Inputs<'a>,
    pub budget: &'a Budget,
}

impl<'a> Evaluator<'a> {
    /// Gives each question its first answer. The tasks share their scans.
    pub fn together(self, tasks: &mut [&mut Task<'a>]) -> Vec<Result<Finished<'a>>> {
        let mut demands = Vec::new();
        let mut passes = Vec::new();
        for task in tasks.iter() {
            passes.push(Pass::start(
                task,
                Choices::default(),
                self.inputs,
                self.budget,
                &mut demands,
            ));
        }

        let is_shared = passes.len() > 1;
        let mut started: Vec<_> = passes.iter_mut().flatten().collect();
        let failed = feed(&mut started, &demands, self.inputs);

        let mut results = Vec::new();
        let mut numbers = 0..;
        for (pass, task) in passes.into_iter().zip(tasks) {
            results.push(pass.and_then(|pass| {
                // A bad value may stand in a column that only another query reads.
                let has_bad_source = numbers
                    .next()
                    .is_some_and(|number| failed.contains(&number));
                if is_void(&pass, task) || (has_bad_source && is_shared) {
                    drop(pass);
                    return self.alone(task, &Choices::default());
                }
                pass.finish()
            }));
        }
        results
    }

    pub fn alone(self, task: &mut Task<'a>, choices: &Choices) -> Result<Finished<'a>> {
        loop {
            let mut demands = Vec::new();
            let mut pass = Pass::start(
                task,
                choices.again(),
                self.inputs,
                self.budget,
                &mut demands,
            )?;
            feed(&mut [&mut pass], &demands, self.inputs);

            if !is_void(&pass, task) {
                return pass.finish();
            }
        }
    }
}

/// Whether an operator has acted on a watermark too soon. If so, the task gets more delay.
fn is_void(pass: &Pass, task: &mut Task) -> bool {
    let lacking = pass.run.overtaken_by;
    if lacking == 0 {
        return false;
    }

    // At least doubling it keeps the number of tries small.
    task.delay = task.delay.saturating_add(lacking.max(task.delay));
    true
}
