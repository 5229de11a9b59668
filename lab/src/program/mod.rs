//! A step made ready: the job that Flink runs, and the results that it must print.
//!
//! Both come from one walk through the statements, so Flink and the oracle see the same tables,
//! files and settings.

mod catalog;
mod columns;
mod ddl;
mod hints;
mod references;
mod session;
mod settings;
mod sink;

use std::path::Path;
use std::sync::Arc;

pub use catalog::{Catalog, Feed, Namespace, Relation, Table, View};
pub use columns::{SortKey, Unrepeatable};
pub(crate) use ddl::local_path;
pub use references::table_names;
pub use settings::{LAB_DEFAULTS, Setting, Settings};
pub use sink::Sink;

use crate::fixture::Fixtures;
use crate::job::Job;
use crate::project::Step;
use common::finding::Finding;
use common::secrets::Secrets;
use common::source::{SourceFile, Span};
use sql::{Token, Variables, parse_script};

#[derive(Debug, Clone)]
pub struct Program {
    pub script: Arc<SourceFile>,
    pub job: Job,
    /// In the order in which their tables are printed.
    pub outputs: Vec<Output>,
    /// The tables that the outputs read, in the order of their first use.
    pub sources: Vec<Arc<Table>>,
    /// Every table that the step declares, read or not.
    pub tables: Vec<Arc<Table>>,
    pub variables: Variables,
    pub secrets: Secrets,
    /// What the job leaves out of the script.
    pub warnings: Vec<Finding>,
    pub(crate) sql_hash: u64,
}

/// One result of a step: the rows of a query, or those that a sink would receive.
#[derive(Debug, Clone)]
pub struct Output {
    /// `STEP`, `STEP.2` or `STEP.SINK`.
    pub name: String,
    pub query: Vec<Token>,
    pub span: Span,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub namespace: Namespace,
    pub sink: Option<Sink>,
    /// The tables and views that it reads, directly or through views.
    pub reads: Vec<Relation>,
}

impl Program {
    pub fn load(step: &Step, fixtures: &mut Fixtures) -> Result<Self, Finding> {
        Self::compile(step, common::files::read_source(&step.script)?, fixtures)
    }

    /// As [`Program::load`], with `script` in place of the step's own.
    pub fn compile(
        step: &Step,
        script: Arc<SourceFile>,
        fixtures: &mut Fixtures,
    ) -> Result<Self, Finding> {
        let mut variables = Variables::new(step.variables.clone()).with_secrets(&step.secrets);
        let mut compile = || {
            let mut statements = Vec::new();
            for init in &step.init {
                statements.extend(parse_script(
                    &common::files::read_source(init)?,
                    &mut variables,
                )?);
            }
            statements.extend(parse_script(&script, &mut variables)?);
            session::Session::new(step, &variables, fixtures)?.run(statements, Arc::clone(&script))
        };
        compile().map_err(|finding| finding.redacted(&variables.all_secrets()))
    }

    /// The user's files and folders that the outputs read.
    pub fn data_paths(&self) -> impl Iterator<Item = &Path> {
        self.sources
            .iter()
            .filter_map(|table| table.feed.original_path())
    }
}
