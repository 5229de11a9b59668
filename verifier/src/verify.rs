//! Verifies a lab's saved outputs, and writes its report.

use std::path::Path;

use common::finding::{Code, Finding};
use lab::project::{Inputs, Lab};
use lab::provenance::Fingerprints;
use lab::provenance::Provenance;
use oracle::Evaluation;
use rayon::prelude::*;

use crate::case::{Case, predict};
use crate::judge::{Judged, judge};
use crate::pin::pin_paths;
use crate::report::{self, Evidence, REPORT};
use crate::saved::{self, Saved, output_path};
use crate::verdict::Results;

/// `inputs`, and what we store for the lab: its pins, and its outputs and report in `folder`.
pub fn with_stored_files(inputs: &Inputs, lab: &Lab, folder: &Path) -> Inputs {
    let outputs = lab.steps.iter().map(|step| output_path(folder, &step.name));
    let report = (!lab.report.is_empty() || lab.exercise.is_some()).then(|| folder.join(REPORT));

    let mut all = inputs.clone();
    outputs
        .chain(pin_paths(&lab.folder))
        .chain(report)
        .for_each(|path| all.add(&path));
    all
}

/// Judges each case by its `.out` in `folder`, and by its pins in `pins`.
pub fn judge_saved(
    cases: &mut [Case],
    folder: &Path,
    pins: Option<&Path>,
    evaluation: &Evaluation,
) -> Vec<Judged> {
    let paths: Vec<_> = cases
        .iter()
        .map(|case| output_path(folder, &case.step.name))
        .collect();
    let made: Vec<_> = paths.iter().map(|path| Provenance::of_file(path)).collect();
    let programs: Vec<_> = cases
        .iter()
        .zip(&made)
        .map(|(case, made)| made.as_ref().and_then(|_| case.program.clone().ok()))
        .collect();
    let fingerprint = || {
        let mut fingerprints = Fingerprints::default();
        programs
            .iter()
            .map(|program| {
                program
                    .as_ref()
                    .map(|program| fingerprints.of(program))
                    .transpose()
            })
            .collect::<Vec<_>>()
    };
    let conditions = made.into_iter().map(saved::conditions);
    let ((), fingerprints) = rayon::join(
        || predict(cases.iter_mut().zip(conditions), evaluation),
        fingerprint,
    );
    let one = |((case, path), now): ((&Case, _), Result<Option<_>, Finding>)| match now {
        Ok(now) => judge(case, Saved::read(path).as_ref(), now.as_ref(), pins),
        Err(unreadable) => judge(case, Err(&unreadable), None, pins),
    };
    cases
        .par_iter()
        .zip(paths)
        .zip(fingerprints)
        .map(one)
        .collect()
}

/// Works out `[report]` and `[checks]` from the steps that passed, and stores the report in `folder`.
pub fn verify(lab: &Lab, cases: &[Case], mut judged: Vec<Judged>, folder: &Path) -> Results {
    let mut results = Results::default();
    for (step, finding) in crate::pin::orphans(lab, cases) {
        match judged
            .iter_mut()
            .find(|judged| Some(judged.result.name.as_str()) == step)
        {
            Some(judged) => judged.result.fail(finding),
            None => results.findings.push(finding),
        }
    }
    let lacking = lab.steps.iter().map(|step| step.name.clone()).collect();
    let mut evidence = Evidence {
        tables: Vec::new(),
        lacking,
        keys: Vec::new(),
    };
    for Judged { result, tables, .. } in judged {
        if result.verdict.is_good() {
            evidence.lacking.retain(|step| *step != result.name);
            evidence.tables.extend(
                tables
                    .into_iter()
                    .map(|table| report::relation(table.name, table.seen)),
            );
        }
        results.steps.push(result);
    }
    match evidence.report(lab) {
        Ok(report) => results.report = report,
        Err(finding) => results.findings.push(finding),
    }
    let mut skipped: Vec<String> = Vec::from_iter(
        (results.report.is_none() && !lab.report.is_empty() && results.findings.is_empty())
            .then(|| REPORT.into()),
    );
    for entry in &lab.checks {
        match evidence.check(lab, entry) {
            Some(result) => results.checks.push(result),
            None => skipped.push(format!("the check `{}`", entry.name)),
        }
    }
    if !skipped.is_empty() {
        results.findings.push(Finding::note(
            Code::Skipped,
            format!(
                "left out, for a step that did not pass or was not chosen: {}",
                skipped.join(", ")
            ),
        ));
    }

    for secrets in cases
        .iter()
        .map(Case::secrets)
        .filter(|secrets| !secrets.is_empty())
    {
        for value in results
            .report
            .iter_mut()
            .flat_map(|report| report.values_mut())
        {
            if let serde_json::Value::String(text) = value {
                *text = secrets.hide(text).into_owned();
            }
        }

        let of_checks = results
            .checks
            .iter_mut()
            .flat_map(|check| &mut check.findings);
        for finding in of_checks.chain(&mut results.findings) {
            *finding = finding.clone().redacted(&secrets);
        }
    }

    results
        .findings
        .extend(report::store_report(lab, folder, results.report.as_ref()).unwrap_or_else(Some));
    results
}
