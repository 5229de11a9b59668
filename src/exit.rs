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
        if finding.is_bad_input {
            Self::Usage
        } else if oracle::cannot_judge(finding) || finding.code == Code::NoQuery {
            Self::Unverified
        } else {
            Self::Failed
        }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass | Verdict::Pinned => Self::Success,
            Verdict::Unverified => Self::Unverified,
            Verdict::Fail => Self::Failed,
        }
    }

    pub fn of_results(all: &[Results]) -> Self {
        let mut findings = all.iter().flat_map(Results::all_findings);
        if findings.any(|finding| finding.is_bad_input) {
            return Self::Usage;
        }

        let worst = all.iter().map(Results::verdict).max();
        worst.map_or(Self::Unverified, Self::of_verdict)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
