//! Which lab, which of its steps, and which data.

use std::path::PathBuf;

use clap::Args;
use common::finding::Finding;
use globset::{Glob, GlobMatcher};
use verifier::Case;
use verifier::workflow::{self, DataChoice, LabRequest, ReportFiles, StepChoice, TableData};

fn parse_data(text: &str) -> Result<TableData, &'static str> {
    let (table, file) = text
        .split_once('=')
        .ok_or("write TABLE=FILE, such as orders=data/orders.csv")?;
    Ok(TableData {
        table: table.to_owned(),
        file: file.into(),
    })
}

fn parse_glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(Glob::new(text.trim_end_matches(".sql"))?.compile_matcher())
}

#[derive(Args)]
pub struct DataOptions {
    /// Feed a table from this CSV, TSV or JSON file, whatever its connector
    #[arg(long, value_name = "TABLE=FILE", value_parser = parse_data)]
    data: Vec<TableData>,
}

impl DataOptions {
    pub fn choice(&self) -> DataChoice {
        DataChoice(self.data.clone())
    }
}

#[derive(Args)]
pub struct OnlyOption {
    /// Only the steps whose names match, such as 'top-*'
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    only: Vec<GlobMatcher>,
}

impl OnlyOption {
    pub fn choice(&self) -> StepChoice {
        StepChoice(self.only.clone())
    }
}

#[derive(Args)]
pub struct LabOptions {
    /// The lab's folder [default: this one if it holds lab.toml or .sql files, else ./windows]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    only: OnlyOption,
    #[command(flatten)]
    data: DataOptions,
}

impl LabOptions {
    pub fn request(&self, outputs: Option<PathBuf>, reports: ReportFiles) -> LabRequest {
        LabRequest {
            folder: self.folder.clone(),
            steps: self.only.choice(),
            data: self.data.choice(),
            outputs,
            reports,
        }
    }
}

#[derive(Args)]
pub struct ScriptOptions {
    /// A step's script; a lab.toml beside it applies. LAB/NAME is a step whose script is elsewhere
    #[arg(value_name = "FILE.sql")]
    script: PathBuf,
    #[command(flatten)]
    data: DataOptions,
}

impl ScriptOptions {
    pub fn open(&self) -> Result<Case, Finding> {
        workflow::open_script(&self.script, &self.data.choice())
    }
}
