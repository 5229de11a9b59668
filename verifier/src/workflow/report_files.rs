//! The files that a command's results are also written to. None of them outlives its run, and none
//! takes the place of a lab's own file.

use std::path::PathBuf;

use common::files::{self, Destination};
use common::finding::{Code, Finding};
use lab::project::Inputs;
use oracle::Evaluation;

use crate::case::Case;
use crate::render::{class, html, junit};
use crate::verdict::Results;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReportKind {
    Junit,
    Page,
    ClassTable,
}

pub struct ReportFile {
    pub kind: ReportKind,
    pub path: PathBuf,
}

impl ReportFile {
    fn write(&self, title: &str, all: &[Results], cases: &[Case]) -> Result<(), Finding> {
        let _phase = tracing::info_span!("writing", file = %self.path.display());

        let text = match self.kind {
            ReportKind::Junit => junit::document(title, all),
            ReportKind::Page => html::page(title, &all[0], cases),
            ReportKind::ClassTable => class::csv(all),
        };
        files::write_text(&self.path, &text)
    }

    /// An error in writing it would only hide `failure`.
    fn write_failure(&self, failure: &Finding) {
        let mut all = Vec::new();
        if self.kind != ReportKind::ClassTable {
            all.push(Results::of_failure(failure.clone()));
        }
        let _ = self.write("flink-lab", &all, &[]);
    }

    /// Whether the file holds the report of an earlier run.
    fn is_earlier(&self) -> bool {
        let head = files::head(&self.path, 1024).unwrap_or_default();
        let head = String::from_utf8_lossy(&head);

        match self.kind {
            ReportKind::Junit => head.starts_with('<') && head.contains("<testsuite"),
            ReportKind::Page => {
                head.starts_with("<!doctype html>") && head.contains("flink-lab</title>")
            }
            ReportKind::ClassTable => head
                .trim_start_matches('\u{feff}')
                .starts_with("submission,passed,steps"),
        }
    }
}

#[derive(Default)]
pub struct ReportFiles(pub Vec<ReportFile>);

impl ReportFiles {
    pub(super) fn has(&self, kind: ReportKind) -> bool {
        self.0.iter().any(|report| report.kind == kind)
    }

    /// What the steps must be predicted with, so that these reports can be made.
    pub(super) fn evaluation(&self, steps: usize) -> Evaluation {
        if self.has(ReportKind::Page) {
            html::evaluation(steps)
        } else {
            Evaluation::default()
        }
    }

    /// Puts `failure` in the place of each earlier report.
    pub fn withdraw(&self, failure: &Finding) {
        for report in self.0.iter().filter(|report| report.is_earlier()) {
            report.write_failure(failure);
        }
    }

    /// Runs `command`, and leaves no earlier report in place however it ends, even by a kill.
    pub fn around<T, E: AsRef<Finding>>(
        &self,
        command: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let unfinished = Finding::error(Code::Interrupted, "this run has not come to its end");
        self.withdraw(&unfinished);

        command().inspect_err(|failure| self.write_failure(failure.as_ref()))
    }

    fn write_failure(&self, failure: &Finding) {
        // The lab may not have opened, so any other file could be one of its own.
        let is_refusal = failure.code == Code::Unwritable;

        for report in &self.0 {
            let is_free = match Destination::of(&report.path) {
                Destination::File(target) => {
                    report.is_earlier() || !(target.exists() || is_refusal)
                }
                Destination::Stream => true,
            };
            if is_free {
                report.write_failure(failure);
            }
        }
    }

    /// Refuses a report that would replace one of `inputs`, or another report.
    pub(super) fn protect(&self, inputs: &Inputs) -> Result<(), Finding> {
        let mut taken = Vec::new();
        for report in &self.0 {
            let path = report.path.display();
            inputs.protect(&report.path)?;
            if inputs.may_hold(&report.path) && !report.is_earlier() {
                let message =
                    format!("{path} may be one of the lab's data files, and is not replaced");
                return Err(Finding::bad_input(Code::Unwritable, message)
                    .help("delete it, or write to another path"));
            }

            let destination = Destination::of(&report.path);
            if destination != Destination::Stream && taken.contains(&destination) {
                let message = format!("two reports would be written to {path}");
                return Err(Finding::bad_input(Code::Usage, message));
            }
            taken.push(destination);
        }
        Ok(())
    }

    /// Writes the report of this kind, if one is wanted.
    pub(super) fn write(
        &self,
        kind: ReportKind,
        title: &str,
        all: &[Results],
        cases: &[Case],
    ) -> Result<(), Finding> {
        match self.0.iter().find(|report| report.kind == kind) {
            Some(report) => report.write(title, all, cases),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use common::scratch::Scratch;

    use super::*;

    #[test]
    fn a_failure_replaces_an_earlier_report_and_no_other_file() {
        let folder = Scratch::private_folder().unwrap();
        let paths = ["earlier.xml", "data.csv"].map(|name| folder.path().join(name));
        std::fs::write(&paths[0], "<testsuites/>").unwrap();
        std::fs::write(&paths[1], "1,2").unwrap();
        let reports = paths.clone().map(|path| ReportFile {
            kind: ReportKind::Junit,
            path,
        });

        ReportFiles(reports.into()).write_failure(&Finding::error(Code::Usage, "it broke off"));

        let [earlier, data] = paths.map(|path| std::fs::read_to_string(path).unwrap());
        assert!(earlier.contains("it broke off"), "{earlier}");
        assert_eq!(data, "1,2");
    }
}
