//! One file for each command.

mod bless;
mod check;
mod describe;
mod expect;
mod explain;
mod grade;
mod hunt;
mod init;
mod run_all;
mod verify;
mod warm;

use clap::Subcommand;
use flink_runner::Relay;

use crate::exit::Exit;
use crate::failure::Outcome;
use crate::logging;

#[derive(Subcommand)]
pub enum Command {
    /// Run each step on real Flink, save NAME.out, verify it, and write report.json
    RunAll(run_all::RunAll),
    /// Verify the saved .out files and write report.json, without Flink
    Verify(verify::Verify),
    /// Print what Flink must print for a script, without Flink
    Expect(expect::Expect),
    /// Show where a source line went, or which lines make a result row
    Explain(explain::Explain),
    /// Find mistakes in SQL and data before anything runs
    Check(check::Check),
    /// Mark saved work against a lab, without running or changing it
    Grade(grade::Grade),
    /// Pin the present rows as NAME.expected.csv, which later runs must match
    Bless(bless::Bless),
    /// Try awkward data on real Flink, and shrink a disagreement with the oracle
    Hunt(hunt::Hunt),
    /// Write the built-in lab, solved or as an exercise
    Init(init::Init),
    /// Start an engine that stays warm between runs
    Up(warm::Up),
    /// Stop the warm engines, and remove what killed runs left in Docker
    Down(warm::Down),
    /// Show the warm engines
    Status,
    /// Open the real sql-client on the warm Docker cluster, with the lab's data in reach
    Shell(warm::Shell),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print a JSON schema
    Schema { of: describe::Schema },
    #[command(name = flink_runner::warm::SERVE, hide = true)]
    Serve { orders: String },
}

impl Command {
    /// `verbose` counts the `-v`, and `interface` gives the whole command line.
    pub fn run(self, verbose: u8, interface: fn() -> clap::Command) -> Outcome {
        if !matches!(self, Self::Serve { .. }) {
            logging::to_stderr(verbose);
        }

        match self {
            Self::RunAll(command) => return command.run(),
            Self::Verify(command) => return command.run(),
            Self::Expect(command) => return command.run(),
            Self::Explain(command) => return command.run(),
            Self::Check(command) => return command.run(),
            Self::Grade(command) => return command.run(),
            Self::Bless(command) => return command.run(),
            Self::Hunt(command) => return command.run(),
            Self::Init(command) => command.run()?,
            Self::Up(command) => command.run()?,
            Self::Down(command) => command.run()?,
            Self::Status => warm::status()?,
            Self::Shell(command) => command.run()?,
            Self::Completions { shell } => describe::completions(shell, interface()),
            Self::Schema { of } => describe::schema(of),
            Self::Serve { orders } => {
                let relay = Relay::default();
                logging::to_relay(relay.clone());
                flink_runner::warm::serve(&orders, relay)?;
            }
        }
        Ok(Exit::Success)
    }

    pub fn wants_json(&self) -> bool {
        match self {
            Self::RunAll(run_all::RunAll { verify, .. })
            | Self::Verify(verify)
            | Self::Bless(bless::Bless { verify, .. }) => verify.output.wants_json(),
            Self::Check(check::Check { output, .. }) | Self::Grade(grade::Grade { output, .. }) => {
                output.wants_json()
            }
            _ => false,
        }
    }
}
