//! `flink-lab run-all`.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use clap::Args;
use common::finding::{Finding, counted};
use common::fixture::Fixtures;
use common::lab::Lab;
use common::program::Program;
use common::provenance::{Fingerprint, Fingerprints, Provenance};
use common::{builtin, files};
use flink_runner::{Event, Flink, Progress, Spec};
use itertools::Itertools;
use verifier::output_path;

use super::verify::Verify;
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
        let (spec, options) = (self.engine.spec()?, &self.verify.lab);
        if options.is_missing() {
            builtin::write(options.folder(), None)?;
            console::note(&format!(
                "There is no lab here, so the built-in one is now in ./{}.",
                builtin::NAME
            ));
        }
        let mut fixtures = if spec.cluster.is_some() {
            Fixtures::shared_in(options.folder())
        } else {
            Fixtures::default()
        };
        let (lab, mut cases) = options.open(&mut fixtures)?;
        let outputs = self.verify.outputs(&lab);
        // Bad data is named now, with its line, and no JVM starts for it.
        let evaluation = self.verify.output.evaluation(cases.len());
        verifier::predict(
            cases.iter_mut().map(|case| (case, self.engine.version.conditions())),
            &evaluation,
        );
        let mut notes = Vec::new();
        let (mut due, mut fingerprints) = (Vec::new(), Fingerprints::default());
        for case in &cases {
            // Marking uses the lab's own data, so it would not say why a learner's step did not run.
            let problem = case.bad_input().or(case.program.as_ref().err());
            notes.extend(
                problem.filter(|problem| problem.is_bad_input && lab.exercise.is_some()).cloned(),
            );
            let has_work = !case.outputs().is_empty() || case.step.expected_error.is_some();
            match case.program.as_ref().ok().filter(|_| has_work && case.bad_input().is_none()) {
                Some(program) => due.push((program, fingerprints.of(program)?)),
                None => notes.extend(verifier::retire(&output_path(outputs, &case.step.name))?),
            }
        }
        let ran = self.execute(&spec, &due, outputs);
        notes.extend(ran.inspect_err(|_| withdraw_report(&lab, outputs))?);
        self.verify.conclude(&lab, cases, notes)
    }

    /// Saves each transcript as its step ends, and returns notes on the backups that this made.
    fn execute(
        &self,
        spec: &Spec,
        due: &[(&Program, Fingerprint)],
        outputs: &Path,
    ) -> Outcome<Vec<Finding>> {
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let jobs = due.iter().map(|(program, _)| &program.job).collect_vec();
        let inputs =
            jobs.iter().flat_map(|job| job.inputs()).flat_map(files::source_files).flatten();
        let bytes: u64 = inputs.flat_map(|file| files::regular_file_size(&file)).sum();
        let spinner = Spinner::start("starting Flink");
        let flink = Flink::start(spec, bytes, spinner.clone())?;
        let info = flink.info();
        let web_ui =
            info.web_ui.as_ref().map(|address| format!(", web UI {address}")).unwrap_or_default();
        let warm = if flink.is_warm() { ", warm" } else { "" };
        spinner.announce(&format!(
            "Running {} on Flink {} ({}{warm}{web_ui}).",
            counted(jobs.len(), "step"),
            info.version,
            info.kind.name()
        ));
        let state = Mutex::new((Vec::new(), Vec::new()));
        let timeout = self.timeout.unwrap_or(Duration::from_secs(300 + bytes / 1_000_000));
        flink.run(&jobs, timeout, &|event| {
            let (running, saved) = &mut *state.lock().expect("no holder panics");
            match event {
                Event::Started(index) => running.push(index),
                Event::Finished(index, transcript) => {
                    running.retain(|other| *other != index);
                    let (program, fingerprint) = &due[index];
                    let (path, provenance) = (
                        output_path(outputs, &program.job.name),
                        Provenance::new(&info.version, fingerprint),
                    );
                    let file = File::open(transcript)
                        .map_err(|error| Finding::unreadable(transcript, &error));
                    saved.push(file.and_then(|mut file| {
                        verifier::save(&path, &provenance, &mut file, &program.variables)
                    }));
                }
            }
            spinner.update(&format!(
                "{} of {} done; running {}",
                saved.len(),
                jobs.len(),
                running.iter().map(|index| &jobs[*index].name).join(", ")
            ));
        })?;
        spinner.update("stopping Flink");
        let (_, saved) = state.into_inner().expect("no holder panics");
        Ok(saved.into_iter().flatten_ok().try_collect()?)
    }
}

/// A run that broke off leaves no report to be taken for its own.
fn withdraw_report(lab: &Lab, outputs: &Path) {
    if lab.exercise.is_none() {
        let _ = verifier::store_report(lab, outputs, None);
    }
}
