//! A step made ready for Flink: the only thing that an engine is ever given.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sql::quote_literal;

/// Statements to run in order in one fresh session, stopping at the first that fails.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub statements: Vec<JobStatement>,
    /// Connector and UDF jars that the session needs, as absolute paths.
    pub jars: Vec<PathBuf>,
    /// Drops all that the job declared, so that its session can be used again. None if the job
    /// leaves more than tables and views behind.
    pub undo: Option<Vec<String>>,
    /// The greatest that it asks for, which is also the number of slots that it needs.
    pub parallelism: usize,
    /// Its tables, as printed, do not say enough to judge it by. An engine that only gets to see
    /// those must then ask Flink for more.
    pub needs_exact_cells: bool,
}

/// One statement with no comments and no closing `;`. Only a quoted token may hold a tab.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobStatement {
    pub parts: Vec<Part>,
    pub effect: Effect,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// Sets a key, or resets it.
    Configures(String, Option<String>),
    Declares,
    /// Runs a job that prints nothing.
    Inserts,
    /// Prints a table of rows.
    Queries,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Sql(String),
    /// The absolute path of a source file or folder, which an engine may have to move.
    Input(PathBuf),
}

impl Job {
    /// Every source file or folder that the job names.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let parts = self
            .statements
            .iter()
            .flat_map(|statement| &statement.parts);
        parts.filter_map(|part| match part {
            Part::Input(path) => Some(path.as_path()),
            Part::Sql(_) => None,
        })
    }
}

impl JobStatement {
    /// A statement that names no file.
    pub fn new(effect: Effect, sql: impl Into<String>) -> Self {
        Self {
            parts: vec![Part::Sql(sql.into())],
            effect,
        }
    }

    pub fn reset(key: &str) -> Self {
        Self::new(
            Effect::Configures(key.into(), None),
            format!("RESET {}", quote_literal(key)),
        )
    }

    pub fn set(key: &str, value: &str) -> Self {
        Self::new(
            Effect::Configures(key.into(), Some(value.into())),
            format!("SET {} = {}", quote_literal(key), quote_literal(value)),
        )
    }

    /// The SQL, with each input at the place where `locate` says that Flink finds it.
    pub fn render(&self, mut locate: impl FnMut(&Path) -> String) -> String {
        let mut sql = String::new();
        for part in &self.parts {
            match part {
                Part::Sql(text) => sql.push_str(text),
                Part::Input(path) => sql.push_str(&quote_literal(&locate(path))),
            }
        }
        sql
    }
}
