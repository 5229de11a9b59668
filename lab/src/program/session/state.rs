//! What a session has gathered so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use common::finding::{Code, Finding};
use common::secrets::Secrets;
use common::source::SourceFile;
use sql::{Name, Token, Variables, render};
use xxhash_rust::xxh3::Xxh3;

use crate::fixture::Fixtures;
use crate::job::{Effect, Job, JobStatement};
use crate::program::catalog::{Catalog, Namespace, Relation, Table};
use crate::program::compiled::{Output, Program};
use crate::program::ddl;
use crate::program::settings::{LAB_DEFAULTS, Settings};
use crate::project::Step;

pub(super) struct Session<'a> {
    pub step: &'a Step,
    pub fixtures: &'a mut Fixtures,
    pub job: Job,
    pub outputs: Vec<Output>,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub namespace: Namespace,
    /// Of the catalogs that the script has made.
    pub default_databases: BTreeMap<String, String>,
    pub has_namespaces: bool,
    pub composes_accents: bool,
    pub tables: Vec<Declared>,
    pub sources: Vec<Arc<Table>>,
    pub warnings: Vec<Finding>,
    variables: &'a Variables,
    secrets: Secrets,
    sql_hash: Xxh3,
}

pub(super) struct Declared {
    pub table: Arc<Table>,
    pub temporary: bool,
    /// The place of its `CREATE TABLE` in the job, which is rewritten when the table is read.
    pub statement: usize,
    pub is_read: bool,
    pub is_written: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        step: &'a Step,
        variables: &'a Variables,
        fixtures: &'a mut Fixtures,
    ) -> Result<Self, Finding> {
        let defaults = LAB_DEFAULTS.map(|(key, value)| JobStatement::set(key, value));
        let jars = step.jars.iter().map(|jar| ddl::absolute(jar));
        let job = Job {
            name: step.name.clone(),
            statements: defaults.into(),
            jars: jars.collect::<Result<_, _>>()?,
            parallelism: 1,
            ..Job::default()
        };

        Ok(Self {
            step,
            fixtures,
            job,
            outputs: Vec::new(),
            settings: Settings::new(),
            catalog: Arc::default(),
            namespace: Namespace::default(),
            default_databases: BTreeMap::new(),
            has_namespaces: false,
            composes_accents: true,
            tables: Vec::new(),
            sources: Vec::new(),
            warnings: Vec::new(),
            variables,
            secrets: Secrets::default(),
            sql_hash: Xxh3::new(),
        })
    }

    pub fn finish(mut self, script: Arc<SourceFile>) -> Program {
        let can_be_undone =
            !self.has_namespaces && self.job.jars.is_empty() && self.catalog.functions.is_empty();
        if can_be_undone {
            self.job.undo = Some(self.catalog.drop_statements());
        }

        let tables = self.tables.into_iter().map(|declared| declared.table);
        Program {
            script,
            job: self.job,
            outputs: self.outputs,
            sources: self.sources,
            tables: tables.collect(),
            variables: self.variables.clone(),
            secrets: self.secrets,
            warnings: self.warnings,
            sql_hash: self.sql_hash.digest(),
        }
    }

    pub fn hash(&mut self, text: &str) {
        self.sql_hash.update(text.as_bytes());
        self.sql_hash.update(&[0]);
    }

    /// Marks tokens as needed: their variables must have values, which the SQL's hash then covers.
    pub fn require<'t>(
        &mut self,
        tokens: impl IntoIterator<Item = &'t Token>,
    ) -> Result<(), Finding> {
        for token in tokens {
            if let Some(name) = &token.unset_variable {
                let message = format!("`{name}` has no value");
                return Err(Finding::bad_input(Code::UnsetVariable, message)
                    .at(&token.span)
                    .help("set it under [vars] in lab.toml, or in the environment"));
            }

            if token.span.text().contains("${") {
                self.hash(&token.text);
            }
            self.variables
                .collect_secrets(&token.span, &mut self.secrets);
        }
        Ok(())
    }

    pub fn push(&mut self, statement: JobStatement) {
        self.job.statements.push(statement);
    }

    pub fn declare(&mut self, sql: String) {
        self.push(JobStatement::new(Effect::Declares, sql));
    }

    /// Passes a statement on as the user wrote it.
    pub fn send(&mut self, tokens: &[Token]) -> Result<(), Finding> {
        self.require(tokens)?;
        self.declare(render(tokens));
        Ok(())
    }

    /// Notes a parallelism that the script asks for.
    pub fn widen(&mut self, parallelism: &str) {
        self.job.parallelism = self.job.parallelism.max(parallelism.parse().unwrap_or(1));
    }

    pub fn find_table(&self, name: &Name) -> Result<Arc<Table>, Finding> {
        if let Some(Relation::Table(table)) = self.catalog.find(&self.namespace, &name.parts) {
            return Ok(Arc::clone(table));
        }

        let message = format!("there is no table `{}`", name.last());
        Err(Finding::error(Code::InvalidSql, message)
            .at(&name.span)
            .help("declare it in the script or an init script: an outside catalog is never opened")
            .suggest(name.last(), self.catalog.names()))
    }

    pub fn declared(&mut self, table: &Arc<Table>) -> Option<&mut Declared> {
        let mut tables = self.tables.iter_mut();
        tables.find(|declared| Arc::ptr_eq(&declared.table, table))
    }
}
