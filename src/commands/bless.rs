//! `flink-lab bless`.

use clap::Args;
use lab::fixture::Fixtures;
use verifier::{Blessing, Results};

use super::verify::Verify;
use crate::failure::Outcome;
use crate::options::Opened;

#[derive(Args)]
pub struct Bless {
    /// Replace pinned rows that differ, and pin an empty result or a column of the clock or of chance
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub verify: Verify,
}

impl Bless {
    pub fn run(&self) -> Outcome {
        self.verify.output.reports().around(|| self.bless())
    }

    fn bless(&self) -> Outcome {
        let Opened {
            lab,
            mut cases,
            inputs,
        } = self.verify.open(&mut Fixtures::default())?;
        let evaluation = self.verify.output.evaluation(cases.len());
        let judged =
            verifier::judge_saved(&mut cases, self.verify.outputs(&lab), None, &evaluation);

        let blessing = Blessing {
            folder: &lab.folder,
            inputs: &inputs,
            force: self.force,
        };
        let steps = cases
            .iter()
            .zip(judged)
            .map(|(case, judged)| blessing.step(case, judged));
        self.verify.output.publish(
            &lab.folder,
            &[Results {
                steps: steps.collect(),
                ..Results::default()
            }],
            &cases,
        )
    }
}
