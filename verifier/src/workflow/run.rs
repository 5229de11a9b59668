//! `run-all`, but for Flink itself, which the caller brings.

use std::fs::File;
use std::path::{Path, PathBuf};

use common::finding::Finding;
use common::secrets::Secrets;
use common::tableau::TableFacts;
use lab::fixture::Fixtures;
use lab::job::Job;
use lab::provenance::{Fingerprint, Fingerprints, Provenance};
use oracle::Conditions;

use super::conclusion::Conclusion;
use super::offline::conclude;
use super::open::{LabRequest, Opened};
use crate::case::predict;
use crate::report::store_report;
use crate::saved::{output_path, retire, save};

/// A step that is to run.
pub struct DueStep {
    pub job: Job,
    output: PathBuf,
    fingerprint: Fingerprint,
    secrets: Secrets,
}

impl DueStep {
    /// Makes the transcript its `.out`. Returns a note if that took a backup.
    pub fn save(
        &self,
        transcript: &Path,
        facts: &[Option<TableFacts>],
        flink_version: &str,
    ) -> Result<Option<Finding>, Finding> {
        let mut file =
            File::open(transcript).map_err(|error| Finding::unreadable(transcript, &error))?;
        let provenance = Provenance::new(flink_version, &self.fingerprint);
        save(&self.output, provenance, &mut file, facts, &self.secrets)
    }
}

/// `execute` runs and saves the steps, and returns notes for the results. It is not called if no
/// step can run. A cluster reads files by itself, so its fixtures are kept where it can.
pub fn run_all<E: From<Finding>>(
    request: &LabRequest,
    conditions: &Conditions,
    is_on_cluster: bool,
    execute: impl FnOnce(&[DueStep]) -> Result<Vec<Finding>, E>,
) -> Result<Conclusion, E> {
    let mut fixtures = if is_on_cluster {
        Fixtures::shared_in(request.folder())
    } else {
        Fixtures::default()
    };
    let mut opened = request.open_with_outputs(&mut fixtures)?;

    let ran = run_steps(request, &mut opened, conditions, execute);
    if ran.is_err() && opened.lab.exercise.is_none() {
        // A run that broke off leaves no report to be taken for its own.
        let _ = store_report(&opened.lab, &opened.outputs, None);
    }
    let notes = ran?;

    let mut conclusion = conclude(request, opened)?;
    conclusion.results[0].findings.extend(notes);
    Ok(conclusion)
}

fn run_steps<E: From<Finding>>(
    request: &LabRequest,
    opened: &mut Opened,
    conditions: &Conditions,
    execute: impl FnOnce(&[DueStep]) -> Result<Vec<Finding>, E>,
) -> Result<Vec<Finding>, E> {
    for case in &opened.cases {
        let output = output_path(&opened.outputs, &case.step.name);
        if output.exists() && Provenance::of_file(&output).is_none() {
            opened.inputs.protect(&output)?;
        }
    }

    // Bad data is named now, with its line, and no JVM starts for it.
    let evaluation = request.reports.evaluation(opened.cases.len());
    let cases = opened.cases.iter_mut();
    predict(cases.map(|case| (case, conditions.clone())), &evaluation);

    let mut notes = Vec::new();
    let due = due_steps(opened, &mut notes)?;
    if !due.is_empty() {
        notes.extend(execute(&due)?);
    }
    Ok(notes)
}

/// The other steps lose their earlier outputs.
fn due_steps(opened: &Opened, notes: &mut Vec<Finding>) -> Result<Vec<DueStep>, Finding> {
    let mut fingerprints = Fingerprints::default();

    let mut due = Vec::new();
    for case in &opened.cases {
        // Marking uses the lab's own data, so it would not say why a learner's step did not run.
        if opened.lab.exercise.is_some()
            && let Some(problem) = case.bad_input().or(case.program.as_ref().err())
            && problem.is_bad_input
        {
            notes.push(problem.clone());
        }

        let output = output_path(&opened.outputs, &case.step.name);
        let has_work = !case.outputs().is_empty() || case.step.expected_error.is_some();
        match (&case.program, case.job()) {
            (Ok(program), Some(job)) if has_work && case.bad_input().is_none() => {
                due.push(DueStep {
                    job,
                    output,
                    fingerprint: fingerprints.of(program)?,
                    secrets: case.secrets(),
                });
            }
            _ => notes.extend(retire(&output)?),
        }
    }
    Ok(due)
}
