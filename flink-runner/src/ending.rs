//! How a job ended.

use std::fmt;

use common::tableau::{Cause, is_compile_error};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// Every statement ran to its end.
    Completed,
    /// Of the first statement that failed.
    Failed { stage: Stage, cause: Cause },
    /// It was stopped when its time was up.
    TimedOut,
}

/// How far a statement had come when it failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// It read no row: Flink refused it, or had no slot for it.
    BeforeStart,
    AfterStart,
}

impl Ending {
    /// `reason` is Flink's error. `stage` says whether the statement had become a Flink job.
    pub(crate) fn of_error(reason: &str, stage: Stage) -> Self {
        let cause = Cause::of(reason);

        // Flink compiles a query's generated code only once its job is on the cluster.
        let stage = if is_compile_error(reason) {
            Stage::BeforeStart
        } else {
            stage
        };
        Self::Failed { stage, cause }
    }

    pub(crate) fn lacks_resources(self) -> bool {
        matches!(
            self,
            Self::Failed {
                cause: Cause::NoResources,
                ..
            }
        )
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Completed => "completed",
            Self::TimedOut => "timed out",
            _ if self.lacks_resources() => "lacked resources",
            Self::Failed {
                stage: Stage::BeforeStart,
                ..
            } => "failed before it started",
            Self::Failed {
                stage: Stage::AfterStart,
                ..
            } => "failed after it started",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_whose_code_does_not_compile_has_not_started() {
        let ending = |reason| Ending::of_error(reason, Stage::AfterStart).to_string();

        assert_eq!(
            ending("org.codehaus.commons.compiler.CompileException: Line 3"),
            "failed before it started"
        );
        assert_eq!(
            ending("java.lang.ArithmeticException: / by zero"),
            "failed after it started"
        );
        assert_eq!(ending("java.lang.OutOfMemoryError"), "lacked resources");
    }
}
