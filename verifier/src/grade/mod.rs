//! Marks saved work against a lab. Nothing here runs Flink or writes to a submission.

mod diagnose;
mod report;
mod shape;

use std::collections::BTreeMap;
use std::path::Path;

use common::finding::{Code, Finding, Severity};
use common::secrets::Placeholders;
use common::tableau::{Entry, read_transcript};
use itertools::Itertools;
use lab::fixture::Fixtures;
use lab::program::{Feed, Program};
use lab::project::{Lab, Step};
use lab::provenance::Fingerprints;
use oracle::{Answer, Conditions, Evaluation, Query, Updates};

use crate::case::{Case, predict};
use crate::compare::{Comparison, Difference, compare};
use crate::judge::{damaged, no_query, not_a_run, rejection, wrong_rows};
use crate::saved::{Saved, output_path};
use crate::seen::{SavedTable, Seen, read_cell};
use crate::verdict::{Results, StepResult, Verdict};

/// A lab, and the rows that its own SQL gives.
pub struct Reference {
    lab: Lab,
    cases: Vec<Case>,
}

impl Reference {
    pub fn new(
        lab: Lab,
        fixtures: &mut Fixtures,
        evaluation: &Evaluation,
    ) -> Result<Self, Finding> {
        let steps = lab
            .steps
            .iter()
            .filter(|step| step.expected_error.is_none());
        let mut cases = steps
            .map(|step| Case::load(step.clone(), fixtures))
            .collect_vec();
        predict(
            cases.iter_mut().map(|case| (case, Conditions::lab(None))),
            evaluation,
        );
        for case in &cases {
            let program = case.program.as_ref().map_err(Finding::clone);
            let answered = program.and_then(|program| {
                case.predictions
                    .last()
                    .ok_or_else(|| no_query(program))?
                    .answer
                    .as_ref()
                    .map_err(Finding::clone)
            });
            answered.map_err(|finding| Finding {
                severity: Severity::Error,
                message: format!(
                    "the lab's own step `{}` gives no rows to mark against: {}",
                    case.step.name, finding.message
                ),
                ..finding
            })?;
        }
        Ok(Self { lab, cases })
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }
}

/// The query that a step is marked by, which is its last.
fn solution(case: &Case) -> (&Query, &Answer) {
    case.predictions
        .last()
        .and_then(|prediction| prediction.known().ok())
        .expect("a reference has an answer for each step")
}

/// The scripts and the report are in `folder`, and `is_chosen` picks steps by name.
pub fn grade(
    reference: &Reference,
    folder: &Path,
    outputs: &Path,
    is_chosen: &dyn Fn(&str) -> bool,
) -> Results {
    let mut results = Results {
        submission: Some(folder.display().to_string()),
        ..Results::default()
    };
    let solutions = reference
        .cases
        .iter()
        .filter(|case| is_chosen(&case.step.name))
        .collect_vec();
    let mut attempts = solutions
        .iter()
        .map(|solution| attempt(solution, folder))
        .collect_vec();
    let differing = attempts
        .iter_mut()
        .zip(&solutions)
        .filter_map(|(attempt, solution)| {
            attempt
                .as_mut()
                .filter(|attempt| !has_same_plan(attempt, solution))
        });
    predict(
        differing.map(|case| (case, Conditions::lab(None))),
        &Evaluation::default(),
    );
    for (solution, attempt) in solutions.into_iter().zip(&attempts) {
        let mut marker = Marker {
            solution,
            attempt: attempt.as_ref(),
            result: StepResult::new(&solution.step.name),
        };
        marker.mark(Saved::read(output_path(outputs, &solution.step.name)));
        let secrets = attempt.as_ref().map(Case::secrets).unwrap_or_default();
        let findings = marker.result.findings.into_iter().map(|finding| Finding {
            is_bad_input: false,
            ..finding.redacted(&secrets)
        });
        results.steps.push(StepResult {
            findings: findings.collect(),
            ..marker.result
        });
    }
    if !reference.lab.report.is_empty() && is_chosen("report") {
        results.steps.push(report::mark(reference, folder, outputs));
    }
    results
}

/// Such SQL is right, and the data need not be read again to show it.
fn has_same_plan(attempt: &Case, solved: &Case) -> bool {
    let query = attempt
        .outputs()
        .last()
        .and_then(|output| Query::bind(output, &Conditions::lab(None)).ok());
    query.is_some_and(|query| query.is_same(solution(solved).0))
}

/// The learner's script, fed with the lab's data.
fn attempt(solution: &Case, folder: &Path) -> Option<Case> {
    let script = ["sql", "SQL"]
        .iter()
        .map(|end| folder.join(format!("{}.{end}", solution.step.name)))
        .find(|path| path.exists())?;
    let tables = solution
        .program
        .iter()
        .flat_map(|program| &program.tables)
        .filter(|table| !matches!(table.feed, Feed::Unavailable(_)));
    let stand_ins = tables
        .map(|table| (table.definition.name.last().to_owned(), table.feed.clone()))
        .collect();
    let step = Step {
        script,
        stand_ins,
        fixtures: BTreeMap::new(),
        ..solution.step.clone()
    };
    Some(Case::load(step, &mut Fixtures::default()))
}

/// The last thing that a transcript holds: by hand, a learner may have tried more than once.
fn last_table<'a>(
    saved: &'a Saved,
    placeholders: &'a Placeholders,
) -> Result<SavedTable<'a>, Finding> {
    let mut entries = read_transcript(&saved.text);
    let last = entries.pop();
    let tables_before = entries
        .iter()
        .filter(|entry| matches!(entry, Entry::Table(_)))
        .count();
    let mark = entries
        .into_iter()
        .find(|entry| matches!(entry, Entry::Predicted { .. }));

    match mark.or(last) {
        Some(Entry::Table(table)) => Ok(SavedTable {
            table,
            facts: saved.facts_of(tables_before),
            path: &saved.path,
            placeholders,
        }),
        Some(Entry::Predicted { line }) => Err(not_a_run(saved, line)),
        Some(Entry::Error { line, reason }) => Err(rejection(&reason, saved, line)),
        Some(Entry::Damaged { line, problem }) => Err(damaged(&problem, saved, line)),
        None => Err(
            Finding::error(Code::MissingOutput, "this file holds no table")
                .at_line(&saved.path, 1)
                .help("SET 'sql-client.execution.result-mode' = 'tableau'"),
        ),
    }
}

/// Where `names` has each of the solution's columns.
fn match_columns(solution: &Query, names: &[&str]) -> Result<Vec<usize>, Finding> {
    let place = |wanted: &str| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(wanted))
    };
    let wanted = || solution.fields().iter().map(|field| field.name.as_str());
    wanted().map(place).collect::<Option<_>>().ok_or_else(|| {
        let message = format!(
            "the result has no column {}",
            wanted().filter(|name| place(name).is_none()).join(", ")
        );
        Finding::error(Code::WrongColumns, message)
            .help(format!("name its columns {}, with AS", wanted().join(", ")))
    })
}

struct Marker<'a> {
    solution: &'a Case,
    attempt: Option<&'a Case>,
    result: StepResult,
}

impl Marker<'_> {
    fn mark(&mut self, saved: Result<Saved, Finding>) {
        if let Some(attempt) = self.attempt {
            self.mark_sql(attempt);
        }
        if saved.is_err()
            && self
                .result
                .findings
                .iter()
                .any(|finding| finding.code == Code::NoQuery)
        {
            self.result.verdict = Verdict::Fail;
            return;
        }
        let is_explained = self.result.verdict == Verdict::Fail;
        match saved.and_then(|saved| self.mark_output(&saved, is_explained)) {
            Err(finding)
                if !(is_explained
                    && self
                        .result
                        .findings
                        .iter()
                        .any(|known| known.code == finding.code)) =>
            {
                self.result.fail(finding)
            }
            _ => {}
        }
    }

    fn mark_sql(&mut self, attempt: &Case) {
        let prediction = match (&attempt.program, attempt.predictions.last()) {
            (Err(finding), _) => return self.result.fail(finding.clone()),
            // It was not evaluated, because it has the solution's plan.
            (Ok(program), None) if !program.outputs.is_empty() => return,
            (Ok(program), None) => {
                return self.result.add(
                    Verdict::Unverified,
                    no_query(program).help("write the query at the end of the file"),
                );
            }
            (_, Some(prediction)) => prediction,
        };
        let (query, answer) = match prediction.known() {
            Ok(known) => known,
            Err(finding) if oracle::cannot_judge(finding) => {
                return self.result.add(Verdict::Unverified, finding.clone());
            }
            Err(finding) => return self.result.fail(finding.clone()),
        };
        let (wanted, expected) = solution(self.solution);
        let names = query
            .fields()
            .iter()
            .map(|field| field.name.as_str())
            .collect_vec();
        let symptom = match_columns(wanted, &names).and_then(|columns| {
            let retype = |row: Vec<oracle::Value>| {
                let cell = |(column, field): (&usize, &sql::Field)| match &query.fields()[*column]
                    .data_type
                {
                    own if *own == field.data_type && !own.is_floating() => row[*column].clone(),
                    own => read_cell(&row[*column].print(own), &field.data_type),
                };
                columns.iter().zip(wanted.fields()).map(cell).collect()
            };
            let seen = Seen::of_rows(
                wanted.fields(),
                answer.outcomes[0].any_resolution().map(retype),
            );
            match compare(expected, &seen) {
                Comparison::Differs(difference) | Comparison::Undecided(difference) => {
                    Err(wrong_rows(
                        &difference,
                        wanted,
                        &seen,
                        "this SQL does not give the lab's rows",
                    ))
                }
                Comparison::Same
                    if query.updates() == Updates::Surely && wanted.updates() == Updates::Never =>
                {
                    Err(takes_back())
                }
                Comparison::Same => Ok(()),
            }
        });
        if let Err(symptom) = symptom {
            diagnose::causes(wanted, query)
                .into_iter()
                .for_each(|cause| self.result.fail(cause));
            self.result.fail(if self.result.findings.is_empty() {
                symptom.at(query.span())
            } else {
                symptom
            });
        }
    }

    /// `is_explained` says that the saved SQL has already shown the mistake.
    fn mark_output(&mut self, saved: &Saved, is_explained: bool) -> Result<(), Finding> {
        let (wanted, expected) = solution(self.solution);
        let guess = |result: &mut StepResult, cause: Option<Finding>| {
            cause
                .filter(|_| !is_explained)
                .map(|cause| result.fail(cause.at_line(&saved.path, 1)))
                .is_some()
        };
        let placeholders = self.solution.secrets().placeholders();
        let last = last_table(saved, &placeholders).inspect_err(|rejection| {
            guess(
                &mut self.result,
                shape::of_error(wanted, &rejection.message),
            );
        })?;
        let table = &last.table;
        let has_updates = table
            .rows
            .iter()
            .any(|row| row.op != common::tableau::Op::Insert)
            && wanted.updates() == Updates::Never;
        guess(
            &mut self.result,
            has_updates.then(|| shape::of_updates(wanted, &table.names)),
        );
        let columns = if table.names.is_empty() {
            Vec::new()
        } else {
            match_columns(wanted, &table.names)
                .map_err(|finding| finding.at_line(&saved.path, table.line + 1))?
        };
        let seen = last.read(&columns, wanted.fields())?;
        self.result.rows = Some(seen.rows.len());
        match compare(expected, &seen) {
            Comparison::Same if has_updates => {
                Err(takes_back().at_line(&saved.path, seen.first_update.unwrap_or(1)))
            }
            Comparison::Same => Ok(()),
            Comparison::Differs(difference) | Comparison::Undecided(difference) => {
                if !is_explained && !has_updates {
                    let cause = self
                        .mismatched_origin(saved)
                        .or_else(|| shape::of_rows(wanted, expected, &seen, &difference));
                    guess(
                        &mut self.result,
                        cause.or_else(|| looks_foreign(&difference, &seen)),
                    );
                }
                Err(
                    wrong_rows(&difference, wanted, &seen, "these are not the lab's rows")
                        .at_line(&saved.path, table.line),
                )
            }
        }
    }

    /// Whether the output was made from other data or other SQL, as far as the files tell.
    fn mismatched_origin(&self, saved: &Saved) -> Option<Finding> {
        let mut fingerprints = Fingerprints::default();
        let lab = fingerprints.of(self.solution.program.as_ref().ok()?).ok()?;
        let as_written = self.attempt.and_then(|attempt| {
            let step = Step {
                stand_ins: BTreeMap::new(),
                ..attempt.step.clone()
            };
            let program = Program::load(&step, &mut Fixtures::default()).ok();
            // A path outside the submission is the learner's machine's, and not ours to read.
            let folder = Path::new(".")
                .join(step.script.parent()?)
                .canonicalize()
                .ok()?;
            let is_inside = |path: &Path| {
                path.canonicalize()
                    .is_ok_and(|path| path.starts_with(&folder))
            };
            fingerprints
                .of(&program.filter(|program| {
                    program.data_paths().next().is_some() && program.data_paths().all(is_inside)
                })?)
                .ok()
        });
        let data = saved
            .provenance
            .as_ref()
            .map(|made| &made.data)
            .or(as_written.as_ref().map(|now| &now.data));
        if data.is_some_and(|data| *data != lab.data) {
            return Some(
                Finding::error(
                    Code::OtherData,
                    "this output was made from other data than the lab's",
                )
                .help(
                    "put the lab's data back and run the step again, or name the data with --data",
                ),
            );
        }
        let is_stale = saved
            .provenance
            .as_ref()
            .zip(as_written)
            .is_some_and(|(made, now)| made.sql != now.sql);
        is_stale.then(|| {
            Finding::error(
                Code::Stale,
                "the SQL has changed since this output was made",
            )
            .help("run the step again")
        })
    }
}

fn takes_back() -> Finding {
    Finding::error(
        Code::WrongRows,
        "this result takes rows back, where the lab's only adds them",
    )
}

fn looks_foreign(difference: &Difference, seen: &Seen) -> Option<Finding> {
    let message = "the windows are the right ones but most rows are not, as when the output is made from other data";
    (difference.extra.len() * 2 > seen.rows.len()).then(|| {
        Finding::error(Code::OtherData, message)
            .help("check that the table's 'path' names the lab's data")
    })
}
