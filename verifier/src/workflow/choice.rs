//! Which of a lab's steps the user wants, and with which data.

use std::path::PathBuf;

use common::finding::{Code, Finding};
use globset::GlobMatcher;
use lab::project::{Inputs, Lab, Step};

use crate::case::Case;

#[derive(Debug, Clone)]
pub struct TableData {
    pub table: String,
    pub file: PathBuf,
}

/// Files that feed tables, whatever the lab says.
#[derive(Default)]
pub struct DataChoice(pub Vec<TableData>);

impl DataChoice {
    /// Returns the lab's files, both those that it names and those that take their place.
    pub(super) fn apply_to_lab(&self, lab: &mut Lab) -> Inputs {
        let mut inputs = Inputs::of(lab);
        for data in &self.0 {
            inputs.add(&data.file);
        }

        for step in &mut lab.steps {
            self.apply(step);
        }
        inputs
    }

    pub(super) fn apply(&self, step: &mut Step) {
        for data in &self.0 {
            let fixture = step.fixtures.entry(data.table.clone()).or_default();
            fixture.data.clone_from(&data.file);
        }
    }

    /// A fixture for a table that no step has would be ignored, and the test would read other data.
    pub(super) fn check_used(&self, cases: &[Case], is_whole_lab: bool) -> Result<(), Finding> {
        let mut tables = Vec::new();
        for case in cases {
            let Ok(program) = &case.program else {
                return Ok(());
            };
            tables.extend(
                program
                    .tables
                    .iter()
                    .map(|table| table.definition.name.last()),
            );
        }

        let mut fed: Vec<&String> = self.0.iter().map(|data| &data.table).collect();
        if is_whole_lab {
            fed.extend(cases.iter().flat_map(|case| case.step.fixtures.keys()));
        }

        for name in fed {
            let is_meant = |table: &&str| name == table || name.ends_with(&format!(".{table}"));
            if !tables.iter().any(is_meant) {
                let message =
                    format!("there is a fixture for `{name}`, but no step declares that table");
                return Err(Finding::bad_input(Code::Usage, message).suggest(name, tables));
            }
        }
        Ok(())
    }
}

/// The steps whose names match one of these, or all if there is none.
#[derive(Default)]
pub struct StepChoice(pub Vec<GlobMatcher>);

impl StepChoice {
    pub(super) fn has(&self, step: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.is_match(step))
    }

    pub(super) fn check_matches(&self, lab: &Lab) -> Result<(), Finding> {
        let mut names: Vec<&str> = lab.steps.iter().map(|step| step.name.as_str()).collect();
        if lab.exercise.is_some() {
            names.push("report");
        }

        for glob in &self.0 {
            if !names.iter().any(|name| glob.is_match(name)) {
                let message = format!("--only {} matches no step", glob.glob());
                let help = format!("the steps are {}", names.join(", "));
                return Err(Finding::bad_input(Code::Usage, message).help(help));
            }
        }
        Ok(())
    }
}
