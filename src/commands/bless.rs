//! `flink-lab bless`.

use clap::Args;
use verifier::workflow;

use super::verify::Verify;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Bless {
    /// Replace pinned rows that differ, and pin an empty result or a column of the clock or of
    /// chance
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub verify: Verify,
}

impl Bless {
    pub fn run(&self) -> Outcome {
        let request = self.verify.request();
        let bless = || workflow::bless(&request, self.force);
        self.verify.output.publish(&request.reports, bless)
    }
}
