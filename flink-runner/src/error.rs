//! Why Flink could not be had. A statement that Flink rejects is no such error: it is in the
//! transcript.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error {
    pub message: String,
    /// The lines of a log that bear on it.
    pub log: Vec<String>,
    pub help: Option<String>,
    pub(crate) fault: Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Fault {
    /// Something outside the run, which ends it.
    Environment,
    Interrupt,
    /// The engine has ended, and a job may have made it.
    Crash,
    /// A job goes on although it was cancelled.
    Stuck,
}

impl Fault {
    /// For a JVM that has ended with this code, in which a signal counts as 128 more than its
    /// number.
    pub fn of_exit(code: i64) -> Self {
        const HUP_INT_KILL_TERM: [i64; 4] = [129, 130, 137, 143];

        if HUP_INT_KILL_TERM.contains(&code) {
            Self::Environment
        } else {
            Self::Crash
        }
    }
}

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            log: Vec::new(),
            help: None,
            fault: Fault::Environment,
        }
    }

    pub fn interrupt() -> Self {
        Self::new("interrupted").fault(Fault::Interrupt)
    }

    pub(crate) fn stuck() -> Self {
        Self::new("a job cannot be cancelled").fault(Fault::Stuck)
    }

    pub(crate) fn fault(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    pub fn is_interrupt(&self) -> bool {
        self.fault == Fault::Interrupt
    }

    /// Whether another engine could go on where this one cannot.
    pub(crate) fn breaks_engine(&self) -> bool {
        matches!(self.fault, Fault::Crash | Fault::Stuck)
    }

    pub(crate) fn help(self, help: impl Display) -> Self {
        Self {
            help: Some(help.to_string()),
            ..self
        }
    }

    /// Keeps the last complaints of `log`, or else its last lines, and never a stack trace.
    pub(crate) fn log(self, log: &str) -> Self {
        let is_frame = |line: &str| {
            ["at ", "... "]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
        };
        let lines: Vec<&str> = log
            .lines()
            .filter(|line| !line.trim().is_empty() && !is_frame(line))
            .collect();

        let complains = |line: &&str| {
            ["ERROR", "error:", "Error", "Exception", "FATAL", "SIGNAL"]
                .iter()
                .any(|word| line.contains(word))
        };
        let complaints: Vec<&str> = lines.iter().copied().filter(complains).collect();
        let shown = if complaints.is_empty() {
            lines
        } else {
            complaints
        };

        let cut = |line: &&str| line[..line.floor_char_boundary(300)].to_owned();
        Self {
            log: shown[shown.len().saturating_sub(6)..]
                .iter()
                .map(cut)
                .collect(),
            ..self
        }
    }
}

pub(crate) trait Cannot<T> {
    /// `what` completes "cannot …".
    fn cannot(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Cannot<T> for Result<T, E> {
    fn cannot(self, what: impl Display) -> Result<T> {
        self.map_err(|error| Error::new(format!("cannot {what}: {error}")))
    }
}

impl From<common::finding::Finding> for Error {
    fn from(finding: common::finding::Finding) -> Self {
        Self::new(finding.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_down_to_its_complaints() {
        let log = "starting\njava.lang.Error: full\n\tat a.B.exceptional(Exception.java)\nbye";

        assert_eq!(Error::new("").log(log).log, ["java.lang.Error: full"]);
        assert_eq!(Error::new("").log("one\n\ntwo").log, ["one", "two"]);
    }

    #[test]
    fn a_kill_from_outside_is_blamed_on_no_job() {
        assert_eq!(Fault::of_exit(137), Fault::Environment);
        assert_eq!(Fault::of_exit(3), Fault::Crash);
    }
}
