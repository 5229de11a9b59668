//! Assertions on a command that has ended.

use std::fmt;
use std::process::{Child, Command, Output};

use super::results::{Results, Step};

/// What it printed can be had only by saying which exit status it must have.
#[must_use]
pub struct Ran(Output);

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        match command.output() {
            Ok(output) => Self(output),
            Err(error) => panic!("this test needs {:?}: {error}", command.get_program()),
        }
    }

    /// Waits for the child to end.
    pub fn after(child: Child) -> Self {
        Self(child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Printed {
        let printed = Printed {
            stdout: String::from_utf8_lossy(&self.0.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&self.0.stderr).into_owned(),
        };
        assert_eq!(self.0.status.code(), Some(status), "{printed}");
        printed
    }
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl fmt::Display for Printed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{}\n{}", self.stdout, self.stderr)
    }
}

impl Printed {
    fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.contains(text), "no {text:?} in{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.contains(text), "{text:?} in{self}");
        self
    }

    #[track_caller]
    pub fn results(&self) -> Results {
        match serde_json::from_str(&self.stdout) {
            Ok(results) => results,
            Err(error) => panic!("{error} in{self}"),
        }
    }

    #[track_caller]
    pub fn step(&self, name: &str) -> Step {
        let mut steps = self.results().steps.into_iter();
        match steps.find(|step| step.name == name) {
            Some(step) => step,
            None => panic!("no step {name} in{self}"),
        }
    }

    #[track_caller]
    pub fn judges(self, step: &str, verdict: &str) -> Self {
        assert_eq!(self.step(step).verdict, verdict, "{step} in{self}");
        self
    }

    /// The step has this verdict, and a finding with this code.
    #[track_caller]
    pub fn gives(self, step: &str, verdict: &str, code: &str) -> Self {
        let has_code = self.step(step).codes().contains(&code);
        assert!(has_code, "{step} has no {code} in{self}");
        self.judges(step, verdict)
    }

    #[track_caller]
    pub fn never_gives(self, code: &str) -> Self {
        let results = self.results();
        let has_code = results.all_findings().any(|found| found.code == code);
        assert!(!has_code, "{code} in{self}");
        self
    }
}
