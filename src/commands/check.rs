//! `flink-lab check`.

use clap::Args;
use verifier::workflow;

use crate::failure::Outcome;
use crate::options::{LabOptions, OutputOptions, VersionOption};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    lab: LabOptions,
    #[command(flatten)]
    version: VersionOption,
    #[command(flatten)]
    pub output: OutputOptions,
}

impl Check {
    pub fn run(&self) -> Outcome {
        let request = self.lab.request(None, self.output.reports());
        let check = || workflow::check(&request, &self.version.conditions());
        self.output.publish(&request.reports, check)
    }
}
