//! Why a hunt broke off.

use common::finding::Finding;

#[derive(Debug)]
pub enum HuntError {
    /// The script or a file is at fault.
    Input(Finding),
    Engine(flink_runner::Error),
}

impl From<Finding> for HuntError {
    fn from(finding: Finding) -> Self {
        Self::Input(finding)
    }
}

impl From<flink_runner::Error> for HuntError {
    fn from(error: flink_runner::Error) -> Self {
        Self::Engine(error)
    }
}
