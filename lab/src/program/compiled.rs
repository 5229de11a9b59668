//! What a step compiles to.

use std::path::Path;
use std::sync::Arc;

use common::finding::Finding;
use common::secrets::Secrets;
use common::source::{SourceFile, Span};
use sql::{Query, Variables};

use super::catalog::{Catalog, Namespace, Relation, Table};
use super::settings::Settings;
use super::sink::Sink;
use crate::job::Job;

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
    pub query: Query,
    pub span: Span,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub namespace: Namespace,
    pub sink: Option<Sink>,
    /// The tables and views that it reads, directly or through views.
    pub reads: Vec<Relation>,
}

impl Program {
    /// The user's files and folders that the outputs read.
    pub fn data_paths(&self) -> impl Iterator<Item = &Path> {
        self.sources
            .iter()
            .filter_map(|table| table.feed.original_path())
    }
}
