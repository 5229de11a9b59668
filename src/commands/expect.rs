//! `flink-lab expect`.

use clap::Args;
use verifier::render::terminal;

use crate::console;
use crate::exit::Exit;
use crate::failure::Outcome;
use crate::options::{ScriptOptions, VersionOption};

#[derive(Args)]
pub struct Expect {
    #[command(flatten)]
    script: ScriptOptions,
    #[command(flatten)]
    version: VersionOption,
}

impl Expect {
    pub fn run(&self) -> Outcome {
        let mut case = self.script.open()?;
        let note = |finding| console::note(&terminal::finding(&finding));

        verifier::expect(
            &mut case,
            self.version.conditions(),
            std::io::stdout(),
            note,
        )?;
        Ok(Exit::Success)
    }
}
