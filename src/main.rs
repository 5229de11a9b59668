//! The `flink-lab` command line.

mod commands;
mod console;
mod exit;
mod failure;
mod logging;
mod options;

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser};
use failure::{Failure, usage};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "\
Start with:
  flink-lab run-all             run the built-in window lab, or the lab in this folder
  flink-lab init --exercise     get the same lab as an exercise, with a handout

Exit codes: 0 all passed, 1 a step failed, 2 bad usage or input, 3 something is unverified,
4 Java, Flink or Docker could not be had.";

/// Test and learn Flink SQL windows: real Flink, checked by an independent oracle.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Log each phase with its time, the SQL that Flink gets, and where Flink's log is; -vv adds
    /// plans
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Logging")]
    verbose: u8,
}

fn main() -> ExitCode {
    let Cli { command, verbose } = Cli::try_parse().unwrap_or_else(|error| refuse(&error));
    let wants_json = command.wants_json();

    // If no thread can listen, a signal still ends the program, only less tidily.
    let _ = common::interrupt::end_cleanly(move || {
        Failure::from(flink_runner::Error::interrupt()).report(wants_json) as i32
    });

    oracle::on_workers(|| command.run(verbose, Cli::command))
        .unwrap_or_else(|failure| failure.report(wants_json))
        .into()
}

/// Also ends the program for `--help` and `--version`, which are no failures.
fn refuse(error: &clap::Error) -> ! {
    if error.use_stderr() {
        let arguments: Vec<String> = std::env::args_os()
            .map(|argument| argument.to_string_lossy().into_owned())
            .collect();
        let problem = usage("the command line is wrong, so nothing has run");
        options::reports_named_in(&arguments).withdraw(&problem);
    }
    error.exit()
}
