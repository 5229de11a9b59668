//! `flink-lab explain`.

use clap::Args;
use verifier::Question;

use crate::console;
use crate::exit::Exit;
use crate::failure::Outcome;
use crate::options::{ScriptOptions, VersionOption};

const EXAMPLES: &str = "\
Examples:
  flink-lab explain hop.sql --line 57
  flink-lab explain tumble.sql --value revenue=1234
  flink-lab explain tumble.sql --value shop=north --value 'window_start=2026-03-01 09:10:00'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    #[command(flatten)]
    script: ScriptOptions,
    /// Where did this line of the data go?
    #[arg(long, value_name = "N", conflicts_with_all = ["row", "value"])]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    line: Option<u64>,
    /// Which lines make this row of the table that `expect` prints?
    #[arg(long, value_name = "N")]
    row: Option<usize>,
    /// Which lines make the result rows that hold this value?
    #[arg(long, value_name = "[COLUMN=]VALUE", allow_hyphen_values = true)]
    value: Vec<String>,
    #[command(flatten)]
    version: VersionOption,
}

impl Explain {
    pub fn run(&self) -> Outcome {
        let question = match self.line {
            Some(line) => Question::Line(line),
            None if self.row.is_none() && self.value.is_empty() => Question::Overview,
            None => Question::Rows {
                number: self.row,
                values: &self.value,
            },
        };

        let case = self.script.open()?;
        verifier::explain(&case, &self.version.conditions(), &question, console::print)?;
        Ok(Exit::Success)
    }
}
