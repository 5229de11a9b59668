//! `flink-lab check`.

use clap::Args;
use lab::fixture::Fixtures;
use verifier::Results;

use crate::failure::Outcome;
use crate::options::{LabOptions, Opened, OutputOptions, VersionOption};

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
        self.output.reports().around(|| self.check())
    }

    fn check(&self) -> Outcome {
        let Opened {
            lab,
            mut cases,
            inputs,
        } = self.lab.open(&mut Fixtures::default())?;
        self.output
            .reports()
            .protect(&verifier::with_stored_files(&inputs, &lab, &lab.folder))?;

        let evaluation = self.output.evaluation(cases.len());
        verifier::predict(
            cases
                .iter_mut()
                .map(|case| (case, self.version.conditions())),
            &evaluation,
        );
        self.output.publish(
            &lab.folder,
            &[Results {
                steps: cases.iter().map(verifier::check).collect(),
                ..Results::default()
            }],
            &cases,
        )
    }
}
