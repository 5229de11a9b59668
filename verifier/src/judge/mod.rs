//! The verdict on one step, from its transcript, the oracle's answers and its pins.

mod empty;
mod output;

use std::path::Path;

use common::finding::{Code, Finding, Severity};
use common::tableau::{Cause, Entry, read_transcript};
use itertools::Itertools;
use lab::program::Program;
use lab::provenance::Fingerprint;
use oracle::Query;

use crate::case::Case;
use crate::compare::Difference;
use crate::saved::Saved;
use crate::seen::{SavedTable, Seen};
use crate::verdict::{StepResult, Verdict};

pub struct Judged {
    pub result: StepResult,
    /// The results that could be read.
    pub(crate) tables: Vec<JudgedTable>,
    /// Nothing but a pin stands between these rows and a good verdict.
    pub(crate) can_be_pinned: bool,
}

pub(crate) struct JudgedTable {
    pub name: String,
    /// For a sink with a key, its final rows.
    pub seen: Seen,
    /// The oracle vouches for the rows.
    pub is_judged: bool,
}

/// `now` is the step's present fingerprint, and `pins` the folder of its pinned rows.
pub fn judge(
    case: &Case,
    saved: Result<&Saved, &Finding>,
    now: Option<&Fingerprint>,
    pins: Option<&Path>,
) -> Judged {
    let judged = Judged {
        result: StepResult::new(&case.step.name),
        tables: Vec::new(),
        can_be_pinned: true,
    };
    let mut judge = Judge { case, pins, judged };
    match (&case.program, saved) {
        (Err(finding), _) => judge.reject(Verdict::Fail, finding.clone()),
        (Ok(program), Ok(saved)) => judge.transcript(program, saved, now),
        (Ok(program), Err(_))
            if program.outputs.is_empty() && case.step.expected_error.is_none() =>
        {
            judge.reject(Verdict::Unverified, no_query(program))
        }
        (Ok(_), Err(missing)) => {
            judge.reject(Verdict::Fail, case.bad_input().unwrap_or(missing).clone())
        }
    }
    let mut judged = judge.judged;
    judged.result.warn(
        case.program
            .iter()
            .flat_map(|program| program.warnings.clone()),
    );
    judged.result = judged.result.redacted(&case.secrets());
    judged
        .result
        .findings
        .sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    judged.result.rows = judged
        .tables
        .iter()
        .map(|table| table.seen.rows.len())
        .sum1();
    judged
}

pub fn no_query(program: &Program) -> Finding {
    Finding::warning(
        Code::NoQuery,
        "this script has no query and no INSERT, so there is nothing to check",
    )
    .at_line(&program.script.path, 1)
    .help("add a query, or list the file under `init` in lab.toml")
}

/// The error in a transcript, without the names of Java's classes and without a stack trace.
pub(crate) fn rejection(reason: &str, saved: &Saved, line: u64) -> Finding {
    let mut lines = reason
        .lines()
        .filter(|line| !line.trim_start().starts_with("at "));
    let mut first = lines.next().unwrap_or_default();
    while let Some((_, rest)) = first
        .split_once(": ")
        .filter(|(class, _)| class.matches('.').count() > 1 && !class.contains(' '))
    {
        first = rest;
    }

    let finding = match Cause::of(reason) {
        Cause::Rejected => Finding::error(Code::Rejected, format!("Flink reported an error: {first}")),
        Cause::TimedOut => Finding::error(Code::TimedOut, first),
        Cause::Crashed => Finding::error(Code::EngineCrashed, first).help("look for a function that ends the JVM or fills its memory"),
        Cause::NoResources => Finding::warning(Code::NoResources, format!("Flink lacks the resources to run this step: {first}"))
            .help("this says nothing about the SQL: lower the step's parallelism, or run it with --cluster on more slots"),
        Cause::Unreachable | Cause::Unreadable => Finding::error(Code::MissingOutput, first),
    };
    finding
        .at_line(&saved.path, line)
        .details(lines.take(8).map(str::to_owned).collect())
}

pub(crate) fn not_a_run(saved: &Saved, line: u64) -> Finding {
    Finding::error(
        Code::NotARun,
        "this is what `flink-lab expect` printed, and Flink has not run",
    )
    .at_line(&saved.path, line)
    .help("`flink-lab run-all` runs the step and writes this file")
}

pub(crate) fn damaged(problem: &str, saved: &Saved, line: u64) -> Finding {
    Finding::error(Code::Truncated, problem).at_line(&saved.path, line)
}

pub(crate) fn wrong_rows(
    difference: &Difference,
    query: &Query,
    seen: &Seen,
    what: &str,
) -> Finding {
    let described = difference.describe(&seen.fields, &query.key_columns(), &seen.lines);
    Finding::error(Code::WrongRows, format!("{what}: {}", described.summary))
        .details(described.details)
}

struct Judge<'a> {
    case: &'a Case,
    pins: Option<&'a Path>,
    judged: Judged,
}

impl Judge<'_> {
    /// No pin can make up for this.
    fn reject(&mut self, verdict: Verdict, finding: Finding) {
        self.judged.can_be_pinned = false;
        self.judged.result.add(verdict, finding);
    }

    fn transcript(&mut self, program: &Program, saved: &Saved, now: Option<&Fingerprint>) {
        if let Some(what) = saved
            .provenance
            .as_ref()
            .zip(now)
            .and_then(|(then, now)| then.changed(now))
        {
            let stale = Finding::warning(
                Code::Stale,
                format!("{what} changed since this output was made"),
            )
            .at_line(&saved.path, 1);
            self.judged.result.warn(self.case.bad_input().cloned());
            return self.reject(
                Verdict::Unverified,
                stale.help("run `flink-lab run-all` again"),
            );
        }
        let (mut tables, mut error) = (Vec::new(), None);
        for entry in read_transcript(&saved.text) {
            match entry {
                Entry::Table(table) => tables.push(table),
                Entry::Error { line, reason } => {
                    error = error.or(Some((line, reason, tables.len())))
                }
                Entry::Damaged { line, problem } => {
                    return self.reject(Verdict::Fail, damaged(&problem, saved, line));
                }
                Entry::Predicted { line } => {
                    return self.reject(Verdict::Fail, not_a_run(saved, line));
                }
            }
        }
        match (&error, &self.case.step.expected_error) {
            // It is not Flink's answer to the SQL, so it is never the error that a step expects.
            (Some((line, reason, _)), _) if Cause::of(reason) != Cause::Rejected => {
                let is_starved = Cause::of(reason) == Cause::NoResources;
                let verdict = if is_starved {
                    Verdict::Unverified
                } else {
                    Verdict::Fail
                };
                self.reject(verdict, rejection(reason, saved, *line));
            }
            (Some((_, reason, _)), Some(expected)) if expected.matches(reason) => {}
            (Some((line, reason, before)), _) => {
                self.error(rejection(reason, saved, *line), *before)
            }
            (None, Some(expected)) => self.reject(
                Verdict::Fail,
                Finding::error(Code::NoError, "Flink had to reject this step, and did not")
                    .at(&expected.span),
            ),
            (None, None) if program.outputs.is_empty() => {
                self.reject(Verdict::Unverified, no_query(program))
            }
            (None, None) => {}
        }
        let due = error.as_ref().map_or(program.outputs.len(), |error| {
            error.2.min(program.outputs.len())
        });
        if let Some(extra) = tables.get(program.outputs.len()) {
            let finding =
                Finding::error(Code::ExtraOutput, "the script has no query for this table");
            self.reject(Verdict::Fail, finding.at_line(&saved.path, extra.line));
        } else if let Some(output) = program.outputs[..due].get(tables.len()) {
            let message = format!("{} has no table for this statement", saved.path.display());
            self.reject(
                Verdict::Fail,
                Finding::error(Code::Truncated, message).at(&output.span),
            );
        }

        let placeholders = match saved.provenance.as_ref().map(|made| made.format) {
            Some(1) => self.case.format_1_placeholders(),
            _ => program.secrets.placeholders(),
        };
        let results = program.outputs[..due].iter().zip(&self.case.predictions);
        for (index, ((output, prediction), table)) in results.zip(tables).enumerate() {
            let table = SavedTable {
                table,
                facts: saved.facts_of(index),
                path: &saved.path,
                placeholders: &placeholders,
            };
            if let Err(finding) = self.output(output, prediction, &table, saved) {
                self.reject(Verdict::Fail, finding);
            }
        }
    }

    /// Flink names no line of the SQL or the data, but the oracle may.
    fn error(&mut self, rejection: Finding, tables_before: usize) {
        self.reject(Verdict::Fail, rejection);
        if let Some(expected) = &self.case.step.expected_error {
            self.reject(
                Verdict::Fail,
                Finding::error(Code::OtherError, "Flink's message does not match this")
                    .at(&expected.span),
            );
        }
        let causes = self
            .case
            .predictions
            .iter()
            .skip(tables_before)
            .filter_map(|prediction| prediction.answer.as_ref().err());
        let cause = causes
            .into_iter()
            .find(|cause| cause.severity == Severity::Error);
        self.judged.result.warn(cause.map(|cause| Finding {
            is_bad_input: false,
            ..cause.clone()
        }));
        let query = self
            .case
            .predictions
            .get(tables_before)
            .and_then(|prediction| prediction.query.as_ref());
        let crashes = query
            .filter(|_| cause.is_none())
            .into_iter()
            .flat_map(Query::known_bugs)
            .filter(|bug| bug.can_crash);
        self.judged
            .result
            .warn(crashes.map(|bug| bug.finding("this may be why the job failed")));
    }
}
