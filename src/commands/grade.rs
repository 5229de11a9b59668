//! `flink-lab grade`.

use std::path::PathBuf;

use clap::Args;
use lab::builtin;
use verifier::workflow::{self, ClassRequest, ReportFile, ReportKind};

use crate::failure::Outcome;
use crate::options::{DataOptions, OnlyOption, OutputOptions};

#[derive(Args)]
pub struct Grade {
    /// Folders of saved work: NAME.sql, NAME.out and report.json
    #[arg(value_name = "SUBMISSION", required = true)]
    submissions: Vec<PathBuf>,
    /// The solved lab: a folder, or `windows` for the built-in one
    #[arg(long, default_value = builtin::NAME)]
    lab: PathBuf,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    only: OnlyOption,
    #[command(flatten)]
    pub output: OutputOptions,
    /// Also write the class table as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

impl Grade {
    pub fn run(&self) -> Outcome {
        let mut reports = self.output.reports();
        if let Some(path) = self.csv.clone() {
            reports.0.push(ReportFile {
                kind: ReportKind::ClassTable,
                path,
            });
        }
        let request = ClassRequest {
            submissions: self.submissions.clone(),
            lab: self.lab.clone(),
            steps: self.only.choice(),
            data: self.data.choice(),
            reports,
        };

        request.check_paths()?;
        self.output
            .publish(&request.reports, || workflow::grade(&request))
    }
}
