//! Why a command stopped before it had verdicts to give.

use common::finding::{Code, Finding};
use hunter::HuntError;
use verifier::Results;
use verifier::render::terminal;

use crate::console;
use crate::exit::Exit;

#[derive(Debug)]
pub struct Failure {
    exit: Exit,
    finding: Box<Finding>,
}

pub type Outcome<T = Exit> = Result<T, Failure>;

pub fn usage(message: impl Into<String>) -> Finding {
    Finding::bad_input(Code::Usage, message)
}

impl Failure {
    pub fn report(self, as_json: bool) -> Exit {
        console::note(&terminal::finding(&self.finding));
        if as_json {
            console::print_json(&Results::of_failure(*self.finding));
        }
        self.exit
    }
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self {
            exit: Exit::of_finding(&finding),
            finding: finding.into(),
        }
    }
}

impl From<flink_runner::Error> for Failure {
    fn from(error: flink_runner::Error) -> Self {
        let (exit, code) = if error.is_interrupt() {
            (Exit::Interrupted, Code::Interrupted)
        } else {
            (Exit::Environment, Code::Environment)
        };
        Self {
            exit,
            finding: Finding {
                help: error.help,
                ..Finding::error(code, error.message).details(error.log)
            }
            .into(),
        }
    }
}

impl From<HuntError> for Failure {
    fn from(error: HuntError) -> Self {
        match error {
            HuntError::Input(finding) => finding.into(),
            HuntError::Engine(error) => error.into(),
        }
    }
}

impl AsRef<Finding> for Failure {
    fn as_ref(&self) -> &Finding {
        &self.finding
    }
}
