//! The exit codes, which are a contract with CI scripts.

use std::process::ExitCode;

use common::finding::{Code, Finding};
use verifier::{Results, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Every step is `pass` or `pinned`.
    Success = 0,
    /// A step or a check failed.
    Failed = 1,
    /// Bad usage or bad input.
    Usage = 2,
    /// Nothing failed, but something could not be judged.
    Unverified = 3,
    /// Java, Flink or Docker could not be had.
    Environment = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn of_finding(finding: &Finding) -> Self {
        match finding {
            _ if finding.is_bad_input => Self::Usage,
            _ if oracle::cannot_judge(finding) || finding.code == Code::NoQuery => Self::Unverified,
            _ => Self::Failed,
        }
    }

    pub fn of_results(all: &[Results]) -> Self {
        match all.iter().map(Results::verdict).max() {
            _ if all
                .iter()
                .flat_map(Results::all_findings)
                .any(|finding| finding.is_bad_input) =>
            {
                Self::Usage
            }
            Some(Verdict::Pass | Verdict::Pinned) => Self::Success,
            Some(Verdict::Fail) => Self::Failed,
            Some(Verdict::Unverified) | None => Self::Unverified,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
