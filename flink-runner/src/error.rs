//! Why Flink could not be had. A statement that Flink rejects is no such error: it is in the transcript.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error {
    pub message: String,
    /// The lines of a log that bear on it.
    pub log: Vec<String>,
    pub help: Option<String>,
    pub is_interrupt: bool,
}

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), log: Vec::new(), help: None, is_interrupt: false }
    }

    pub fn interrupt() -> Self {
        Self { is_interrupt: true, ..Self::new("interrupted") }
    }

    pub(crate) fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Keeps the last complaints of `log`, or else its last lines, and never a stack trace.
    pub(crate) fn log(self, log: &str) -> Self {
        let is_frame =
            |line: &str| ["at ", "... "].iter().any(|start| line.trim_start().starts_with(start));
        let lines: Vec<&str> =
            log.lines().filter(|line| !line.trim().is_empty() && !is_frame(line)).collect();
        let complains = |line: &&str| {
            ["ERROR", "error", "Error", "Exception", "FATAL", "SIGNAL"]
                .iter()
                .any(|word| line.contains(word))
        };
        let complaints: Vec<&str> = lines.iter().copied().filter(complains).collect();
        let shown = if complaints.is_empty() { lines } else { complaints };
        let cut = |line: &&str| line[..line.floor_char_boundary(300)].to_owned();
        Self { log: shown[shown.len().saturating_sub(6)..].iter().map(cut).collect(), ..self }
    }
}

pub(crate) trait Context<T> {
    /// `what` completes "cannot …".
    fn cannot(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, what: impl Display) -> Result<T> {
        self.map_err(|error| Error::new(format!("cannot {what}: {error}")))
    }
}

impl From<common::finding::Finding> for Error {
    fn from(finding: common::finding::Finding) -> Self {
        Self::new(finding.message)
    }
}
