//! The files that a command's results are also written to. None of them outlives its run, and none
//! takes the place of a lab's own file.

use std::path::Path;

use common::files::{self, Destination};
use common::finding::{Code, Finding};
use lab::project::Inputs;
use verifier::render::{class, html, junit};
use verifier::{Case, Results};

use crate::failure::{Outcome, usage};

#[derive(Clone, Copy)]
pub enum Kind {
    Junit,
    Page,
    ClassTable,
}

pub struct Report<'a> {
    pub kind: Kind,
    pub path: &'a Path,
}

impl Report<'_> {
    fn write(&self, title: &str, all: &[Results], cases: &[Case]) -> Result<(), Finding> {
        let text = match self.kind {
            Kind::Junit => junit::document(title, all),
            Kind::Page => html::page(title, &all[0], cases),
            Kind::ClassTable => class::csv(all),
        };
        files::write_text(self.path, &text)
    }

    /// An error in writing it would only hide `failure`.
    fn write_failure(&self, failure: Finding) {
        let results = [Results {
            findings: vec![failure],
            ..Results::default()
        }];
        let all = if matches!(self.kind, Kind::ClassTable) {
            &[]
        } else {
            &results[..]
        };
        let _ = self.write("flink-lab", all, &[]);
    }

    /// Whether the file holds the report of an earlier run.
    fn is_earlier(&self) -> bool {
        let head = files::head(self.path, 1024).unwrap_or_default();
        let head = String::from_utf8_lossy(&head);
        match self.kind {
            Kind::Junit => head.starts_with('<') && head.contains("<testsuite"),
            Kind::Page => head.starts_with("<!doctype html>") && head.contains("flink-lab</title>"),
            Kind::ClassTable => head
                .trim_start_matches('\u{feff}')
                .starts_with("submission,passed,steps"),
        }
    }
}

/// For a command line that does not parse: marks the earlier reports that it names as failed.
pub fn withdraw_named(arguments: &[String], problem: &str) {
    let words: Vec<&str> = arguments
        .iter()
        .flat_map(|argument| match argument.split_once('=') {
            Some((option, value)) if option.starts_with("--") => vec![option, value],
            _ => vec![argument.as_str()],
        })
        .collect();

    for pair in words.windows(2) {
        let kind = match pair[0] {
            "--junit" => Kind::Junit,
            "--html" => Kind::Page,
            "--csv" => Kind::ClassTable,
            _ => continue,
        };
        let report = Report {
            kind,
            path: Path::new(pair[1]),
        };
        if report.is_earlier() {
            report.write_failure(usage(problem));
        }
    }
}

pub struct Reports<'a>(pub Vec<Report<'a>>);

impl Reports<'_> {
    /// Runs `command`, and leaves no earlier report in place however it ends, even by a kill.
    pub fn around(&self, command: impl FnOnce() -> Outcome) -> Outcome {
        for report in self.0.iter().filter(|report| report.is_earlier()) {
            report.write_failure(Finding::error(
                Code::Interrupted,
                "this run has not come to its end",
            ));
        }

        command().inspect_err(|failure| {
            // The lab may not have opened, so any other file could be one of its own.
            let is_refusal = failure.finding().code == Code::Unwritable;
            let is_free = |report: &&Report| match Destination::of(report.path) {
                Destination::File(target) => {
                    report.is_earlier() || !(target.exists() || is_refusal)
                }
                Destination::Stream => true,
            };
            for report in self.0.iter().filter(is_free) {
                report.write_failure(failure.finding().clone());
            }
        })
    }

    /// Refuses a report that would replace one of `inputs`, or another report.
    pub fn protect(&self, inputs: &Inputs) -> Result<(), Finding> {
        let mut taken = Vec::new();
        for report in &self.0 {
            let path = report.path.display();
            inputs.protect(report.path)?;
            if inputs.may_hold(report.path) && !report.is_earlier() {
                let message =
                    format!("{path} may be one of the lab's data files, and is not replaced");
                return Err(Finding::bad_input(Code::Unwritable, message)
                    .help("delete it, or write to another path"));
            }

            let destination = Destination::of(report.path);
            if destination != Destination::Stream && taken.contains(&destination) {
                return Err(usage(format!("two reports would be written to {path}")));
            }
            taken.push(destination);
        }
        Ok(())
    }

    pub fn write(&self, title: &str, all: &[Results], cases: &[Case]) -> Result<(), Finding> {
        self.0
            .iter()
            .try_for_each(|report| report.write(title, all, cases))
    }
}
