//! `flink-lab run-all`.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use common::finding::{Finding, counted};
use common::secrets::Secrets;
use flink_runner::{Event, Flink, Progress, Spec, Transcript, Workload};
use itertools::Itertools;
use lab::builtin;
use lab::fixture::Fixtures;
use lab::job::Job;
use lab::provenance::Provenance;
use lab::provenance::{Fingerprint, Fingerprints};
use verifier::output_path;

use super::verify::Verify;
use crate::console::{self, Spinner};
use crate::failure::Outcome;
use crate::options::{EngineOptions, Opened, parse_duration};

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

/// A step that is to run.
struct Due {
    job: Job,
    fingerprint: Fingerprint,
    secrets: Secrets,
}

impl Due {
    /// Returns a note if it made a backup.
    fn save(
        &self,
        transcript: &Transcript,
        version: &str,
        outputs: &Path,
    ) -> Result<Option<Finding>, Finding> {
        let mut file = File::open(transcript.path)
            .map_err(|error| Finding::unreadable(transcript.path, &error))?;
        let provenance = Provenance::new(version, &self.fingerprint);
        verifier::save(
            &output_path(outputs, &self.job.name),
            provenance,
            &mut file,
            transcript.facts,
            &self.secrets,
        )
    }
}

impl RunAll {
    pub fn run(&self) -> Outcome {
        self.verify.output.reports().around(|| self.run_lab())
    }

    fn run_lab(&self) -> Outcome {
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
        let mut opened = self.verify.open(&mut fixtures)?;

        let ran = self.run_steps(&spec, &mut opened);
        let Opened { lab, cases, .. } = opened;
        if ran.is_err() && lab.exercise.is_none() {
            // A run that broke off leaves no report to be taken for its own.
            let _ = verifier::store_report(&lab, self.verify.outputs(&lab), None);
        }
        self.verify.conclude(&lab, cases, ran?)
    }

    /// Returns notes for the results.
    fn run_steps(
        &self,
        spec: &Spec,
        Opened { lab, cases, inputs }: &mut Opened,
    ) -> Outcome<Vec<Finding>> {
        let outputs = self.verify.outputs(lab);
        for case in &*cases {
            let path = output_path(outputs, &case.step.name);
            if path.exists() && Provenance::of_file(&path).is_none() {
                inputs.protect(&path)?;
            }
        }

        // Bad data is named now, with its line, and no JVM starts for it.
        let evaluation = self.verify.output.evaluation(cases.len());
        verifier::predict(
            cases
                .iter_mut()
                .map(|case| (case, self.engine.version.conditions())),
            &evaluation,
        );

        let mut notes = Vec::new();
        let (mut due, mut fingerprints) = (Vec::new(), Fingerprints::default());
        for case in &*cases {
            // Marking uses the lab's own data, so it would not say why a learner's step did not run.
            let problem = case.bad_input().or(case.program.as_ref().err());
            notes.extend(
                problem
                    .filter(|problem| problem.is_bad_input && lab.exercise.is_some())
                    .cloned(),
            );

            let has_work = !case.outputs().is_empty() || case.step.expected_error.is_some();
            match (&case.program, case.job()) {
                (Ok(program), Some(job)) if has_work && case.bad_input().is_none() => {
                    due.push(Due {
                        job,
                        fingerprint: fingerprints.of(program)?,
                        secrets: case.secrets(),
                    });
                }
                _ => notes.extend(verifier::retire(&output_path(outputs, &case.step.name))?),
            }
        }

        notes.extend(self.execute(spec, &due, outputs)?);
        Ok(notes)
    }

    /// Saves each transcript as its step ends, and returns notes on the backups that this made.
    fn execute(&self, spec: &Spec, due: &[Due], outputs: &Path) -> Outcome<Vec<Finding>> {
        if due.is_empty() {
            return Ok(Vec::new());
        }

        let jobs = due.iter().map(|step| &step.job).collect_vec();
        let workload = Workload::of(&jobs);
        let spinner = Spinner::start("starting Flink");
        let flink = Flink::start(spec, workload, spinner.clone())?;
        let info = flink.info();
        let web_ui = info
            .web_ui
            .as_ref()
            .map(|address| format!(", web UI {address}"))
            .unwrap_or_default();
        let warm = if flink.is_warm() { ", warm" } else { "" };
        spinner.announce(&format!(
            "Running {} on Flink {} ({}{warm}{web_ui}).",
            counted(jobs.len(), "step"),
            info.version,
            info.kind.name()
        ));

        let state = RefCell::new((Vec::new(), Vec::new()));
        let timeout = self
            .timeout
            .unwrap_or(Duration::from_secs(300 + workload.input_bytes / 1_000_000));
        flink.run(&jobs, timeout, &|event| {
            let (running, saved) = &mut *state.borrow_mut();
            match event {
                Event::Started(index) => {
                    running.retain(|other| *other != index);
                    running.push(index);
                }
                Event::Finished(index, transcript) => {
                    running.retain(|other| *other != index);
                    saved.push(due[index].save(&transcript, &info.version, outputs));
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
        let (_, saved) = state.into_inner();
        Ok(saved.into_iter().flatten_ok().try_collect()?)
    }
}
