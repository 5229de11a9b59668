//! `flink-lab run-all`.

use std::cell::RefCell;
use std::time::Duration;

use clap::Args;
use common::finding::{Finding, counted};
use flink_runner::{Event, Flink, Progress, Spec, Workload};
use itertools::Itertools;
use lab::builtin;
use verifier::workflow::{self, DueStep};

use super::verify::Verify;
use super::warm::web_ui;
use crate::console::{self, Spinner};
use crate::failure::Outcome;
use crate::options::{EngineOptions, parse_duration};

#[derive(Args)]
pub struct RunAll {
    /// Cancel a step after this long [default: 5m, and 1s more for each MB that the steps read]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub verify: Verify,
    #[command(flatten)]
    engine: EngineOptions,
}

impl RunAll {
    pub fn run(&self) -> Outcome {
        let request = self.verify.request();
        let spec = self.engine.spec();
        let conditions = self.engine.version.conditions();

        self.verify.output.publish(&request.reports, || {
            spec.check()?;
            if request.write_builtin_if_missing()? {
                let name = builtin::NAME;
                console::note(&format!(
                    "There is no lab here, so the built-in one is now in ./{name}."
                ));
            }

            let execute = |due: &[DueStep]| self.execute(&spec, due);
            workflow::run_all(&request, &conditions, spec.cluster.is_some(), execute)
        })
    }

    /// Saves each transcript as its step ends, and returns notes on the backups that this made.
    fn execute(&self, spec: &Spec, due: &[DueStep]) -> Outcome<Vec<Finding>> {
        let jobs = due.iter().map(|step| &step.job).collect_vec();
        let workload = Workload::of(&jobs);

        let spinner = Spinner::start("starting Flink");
        let flink = Flink::start(spec, workload, spinner.clone())?;
        spinner.announce(&headline(&flink, jobs.len()));

        let running = RefCell::new(Vec::new());
        let saved = RefCell::new(Vec::new());
        let on_event = |event: Event| {
            let mut running = running.borrow_mut();
            let mut saved = saved.borrow_mut();

            let (Event::Started(index) | Event::Finished(index, _)) = event;
            running.retain(|other| *other != index);
            match event {
                Event::Started(_) => running.push(index),
                Event::Finished(_, transcript) => {
                    let version = &flink.info().version;
                    saved.push(due[index].save(transcript.path, transcript.facts, version));
                }
            }

            let names = running.iter().map(|index| &jobs[*index].name).join(", ");
            spinner.update(&format!(
                "{} of {} done; running {names}",
                saved.len(),
                jobs.len()
            ));
        };
        flink.run(&jobs, self.timeout.unwrap_or(workload.timeout()), &on_event)?;

        spinner.update("stopping Flink");
        Ok(saved.into_inner().into_iter().flatten_ok().try_collect()?)
    }
}

fn headline(flink: &Flink, steps: usize) -> String {
    let info = flink.info();
    let warm = if flink.is_warm() { ", warm" } else { "" };

    format!(
        "Running {} on Flink {} ({}{warm}{}).",
        counted(steps, "step"),
        info.version,
        info.kind.name(),
        web_ui(info)
    )
}
