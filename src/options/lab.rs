//! Which lab, which of its steps, and which data.

use std::path::{Path, PathBuf};

use clap::Args;
use common::finding::{Code, Finding};
use globset::{Glob, GlobMatcher};
use itertools::Itertools;
use lab::builtin;
use lab::fixture::Fixtures;
use lab::project::{Inputs, Lab, Step};
use verifier::Case;

use crate::failure::{Outcome, usage};

fn parse_data(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (table, file) = text
        .split_once('=')
        .ok_or("write TABLE=FILE, such as orders=data/orders.csv")?;
    Ok((table.to_owned(), file.into()))
}

#[derive(Args)]
pub struct DataOptions {
    /// Feed a table from this CSV, TSV or JSON file, whatever its connector
    #[arg(long, value_name = "TABLE=FILE", value_parser = parse_data)]
    data: Vec<(String, PathBuf)>,
}

impl DataOptions {
    /// Returns the lab's files, both those that it names and those that take their place.
    pub fn apply_to_lab(&self, lab: &mut Lab) -> Inputs {
        let mut inputs = Inputs::of(lab);
        self.data.iter().for_each(|(_, file)| inputs.add(file));

        lab.steps.iter_mut().for_each(|step| self.apply(step));
        inputs
    }

    fn apply(&self, step: &mut Step) {
        for (table, file) in &self.data {
            step.fixtures
                .entry(table.clone())
                .or_default()
                .data
                .clone_from(file);
        }
    }

    /// A fixture for a table that no step has would be ignored, and the test would read other data.
    pub fn check_used(&self, cases: &[Case], is_whole_lab: bool) -> Result<(), Finding> {
        let Ok(programs) = cases
            .iter()
            .map(|case| case.program.as_ref())
            .collect::<Result<Vec<_>, _>>()
        else {
            return Ok(());
        };
        let tables = || {
            programs
                .iter()
                .flat_map(|program| &program.tables)
                .map(|table| table.definition.name.last())
        };
        let in_manifest = cases
            .iter()
            .filter(|_| is_whole_lab)
            .flat_map(|case| case.step.fixtures.keys());
        let is_unknown = |name: &&String| {
            !tables().any(|table| *name == table || name.ends_with(&format!(".{table}")))
        };
        match self
            .data
            .iter()
            .map(|entry| &entry.0)
            .chain(in_manifest)
            .find(is_unknown)
        {
            Some(name) => Err(usage(format!(
                "there is a fixture for `{name}`, but no step declares that table"
            ))
            .suggest(name, tables())),
            None => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct OnlyOption {
    /// Only the steps whose names match, such as 'top-*'
    #[arg(long, value_name = "GLOB", value_parser = |glob: &str| Glob::new(glob.trim_end_matches(".sql")).map(|glob| glob.compile_matcher()))]
    only: Vec<GlobMatcher>,
}

impl OnlyOption {
    pub fn is_chosen(&self, step: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|glob| glob.is_match(step))
    }

    pub fn check_matches(&self, lab: &Lab) -> Result<(), Finding> {
        let names = || {
            lab.steps
                .iter()
                .map(|step| step.name.as_str())
                .chain(lab.exercise.as_ref().map(|_| "report"))
        };
        match self
            .only
            .iter()
            .find(|glob| !names().any(|name| glob.is_match(name)))
        {
            Some(glob) => Err(usage(format!("--only {} matches no step", glob.glob()))
                .help(format!("the steps are {}", names().join(", ")))),
            None => Ok(()),
        }
    }
}

pub struct Opened {
    pub lab: Lab,
    /// One for each chosen step.
    pub cases: Vec<Case>,
    /// Those of all steps.
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct LabOptions {
    /// The lab's folder [default: this one if it holds lab.toml or .sql files, else ./windows]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    pub only: OnlyOption,
    #[command(flatten)]
    pub data: DataOptions,
}

impl LabOptions {
    pub fn folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or_else(|| {
            Path::new(if Lab::exists_in(Path::new("")) {
                ""
            } else {
                builtin::NAME
            })
        })
    }

    /// True if no folder was named, and there is no lab to take in its place.
    pub fn is_missing(&self) -> bool {
        self.folder.is_none() && !Path::new(".").join(self.folder()).exists()
    }

    pub fn open(&self, fixtures: &mut Fixtures) -> Outcome<Opened> {
        if self.is_missing() {
            return Err(
                usage("there is no lab here: no lab.toml, no .sql file and no ./windows")
                    .help("name a lab's folder, or make the built-in one with `flink-lab run-all`")
                    .into(),
            );
        } else if self.folder().is_file() {
            return Err(usage(format!(
                "{} is a file, and a lab is a folder",
                self.folder().display()
            ))
            .help("name its folder, and pick the step with --only")
            .into());
        }
        let mut lab = Lab::load(self.folder())?;
        if lab.steps.is_empty() {
            return Err(Finding::bad_input(
                Code::NoSteps,
                format!(
                    "{} holds no steps",
                    Path::new(".").join(self.folder()).display()
                ),
            )
            .help("a step is a .sql file, or an entry under [steps] in lab.toml")
            .into());
        }
        self.only.check_matches(&lab)?;
        let inputs = self.data.apply_to_lab(&mut lab);
        let chosen = lab
            .steps
            .iter()
            .filter(|step| self.only.is_chosen(&step.name));
        let cases = chosen
            .map(|step| Case::load(step.clone(), fixtures))
            .collect_vec();
        self.data
            .check_used(&cases, cases.len() == lab.steps.len())?;
        Ok(Opened { lab, cases, inputs })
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
    /// Its program has been loaded, and has a result.
    pub fn open(&self, fixtures: &mut Fixtures) -> Outcome<Case> {
        let mut step = Lab::step_at(&self.script)?;
        self.data.apply(&mut step);
        let case = Case::load(step, fixtures);
        let program = case.program.as_ref().map_err(Finding::clone)?;
        self.data.check_used(std::slice::from_ref(&case), false)?;
        if program.outputs.is_empty() {
            Err(verifier::no_query(program).into())
        } else {
            Ok(case)
        }
    }
}
