//! Each `NAME.sql` here is a test: its physical plan must be the one in `NAME.plan`.
//!
//! The queries read the tables of `tables.ddl`. `UPDATE_EXPECT=1` rewrites the plans.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::source::SourceFile;
use expect_test::expect_file;
use flink_lab_oracle::{Conditions, Query};
use lab::fixture::Fixtures;
use lab::program::Program;
use lab::project::Step;
use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans");

    let mut trials = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "sql") {
            trials.push(trial(path));
        }
    }
    assert!(!trials.is_empty());

    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(path: PathBuf) -> Trial {
    let name = format!("plans::{}", path.file_stem().unwrap().display());

    Trial::test(name, move || {
        let sql = include_str!("tables.ddl").to_owned() + &fs::read_to_string(&path)?;
        let script = SourceFile::new("q.sql", sql);
        let program = Program::compile(&Step::default(), script, &mut Fixtures::default()).unwrap();

        let query = Query::bind_to_memory(&program.outputs[0], &Conditions::lab(None)).unwrap();

        expect_file![path.with_extension("plan")].assert_eq(&query.physical_plan());
        Ok(())
    })
}
