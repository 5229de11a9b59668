//! `flink-lab verify`.

use std::path::PathBuf;

use clap::Args;
use verifier::workflow::{self, LabRequest};

use crate::failure::Outcome;
use crate::options::{LabOptions, OutputOptions};

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    lab: LabOptions,
    /// The folder of the .out files and report.json [default: the lab's]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputOptions,
}

impl Verify {
    pub fn run(&self) -> Outcome {
        let request = self.request();
        self.output
            .publish(&request.reports, || workflow::verify(&request))
    }

    pub fn request(&self) -> LabRequest {
        self.lab.request(self.out.clone(), self.output.reports())
    }
}
