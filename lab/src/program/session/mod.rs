//! Walks a step's statements as a Flink session would, and keeps what is safe to send.

mod declarations;
mod results;

use std::collections::BTreeMap;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::catalog::{Catalog, Namespace, Table};
use super::settings::{LAB_DEFAULTS, Reach, Setting, Settings};
use super::{Output, Program, ddl};
use crate::fixture::{Fixtures, compose};
use crate::job::{Effect, Job, JobStatement};
use crate::project::Step;
use common::finding::{Code, Finding};
use common::secrets::Secrets;
use common::source::{SourceFile, Span};
use sql::{Statement, StatementKind, Token, TokenKind, Variables, render, span_of};
use sql::{quote_identifier, quote_literal};

pub(super) struct Session<'a> {
    step: &'a Step,
    variables: &'a Variables,
    fixtures: &'a mut Fixtures,
    job: Job,
    outputs: Vec<Output>,
    settings: Settings,
    catalog: Arc<Catalog>,
    namespace: Namespace,
    default_databases: BTreeMap<String, String>,
    has_namespaces: bool,
    composes_accents: bool,
    tables: Vec<Declared>,
    sources: Vec<Arc<Table>>,
    secrets: Secrets,
    warnings: Vec<Finding>,
    sql_hash: Xxh3,
}

struct Declared {
    table: Arc<Table>,
    temporary: bool,
    /// The place of its `CREATE TABLE` in the job, which is rewritten when the table is read.
    statement: usize,
    is_read: bool,
    is_written: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        step: &'a Step,
        variables: &'a Variables,
        fixtures: &'a mut Fixtures,
    ) -> Result<Self, Finding> {
        let statements = LAB_DEFAULTS
            .map(|(key, value)| JobStatement::set(key, value))
            .into();
        let jars = step
            .jars
            .iter()
            .map(|jar| ddl::absolute(jar))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            step,
            variables,
            fixtures,
            job: Job {
                name: step.name.clone(),
                statements,
                jars,
                undo: None,
                parallelism: 1,
                needs_exact_cells: false,
            },
            outputs: Vec::new(),
            settings: Settings::new(),
            catalog: Arc::default(),
            namespace: Namespace::default(),
            default_databases: BTreeMap::new(),
            has_namespaces: false,
            composes_accents: true,
            tables: Vec::new(),
            sources: Vec::new(),
            secrets: Secrets::default(),
            warnings: Vec::new(),
            sql_hash: Xxh3::new(),
        })
    }

    pub fn run(
        mut self,
        statements: Vec<Statement>,
        script: Arc<SourceFile>,
    ) -> Result<Program, Finding> {
        let mut tokens = statements.iter().flat_map(|statement| &statement.tokens);
        self.composes_accents =
            tokens.all(|token| token.kind != TokenKind::Text || compose(&token.text) == token.text);

        statements
            .into_iter()
            .try_for_each(|statement| self.execute(statement))?;
        Ok(self.finish(script))
    }

    fn finish(self, script: Arc<SourceFile>) -> Program {
        let can_be_undone =
            !self.has_namespaces && self.job.jars.is_empty() && self.catalog.functions.is_empty();
        Program {
            script,
            job: Job {
                undo: can_be_undone.then(|| self.catalog.drop_statements()),
                ..self.job
            },
            outputs: self.outputs,
            sources: self.sources,
            tables: self
                .tables
                .into_iter()
                .map(|declared| declared.table)
                .collect(),
            variables: self.variables.clone(),
            secrets: self.secrets,
            warnings: self.warnings,
            sql_hash: self.sql_hash.digest(),
        }
    }

    fn execute(&mut self, Statement { kind, tokens }: Statement) -> Result<(), Finding> {
        for token in &tokens {
            self.hash(token.span.text());
        }
        let span = span_of(&tokens);
        match kind {
            StatementKind::Set { key, value } => self.set(key, value, &tokens, span)?,
            StatementKind::Reset { key } => self.reset(key.as_deref()),
            StatementKind::CreateTable {
                table,
                temporary,
                if_not_exists,
                like,
                query,
            } => {
                if self.is_new(&table.name, temporary, if_not_exists)? {
                    match query {
                        Some(query) => self.create_table_as(*table, temporary, query)?,
                        None => self.create_table(*table, temporary, like)?,
                    }
                }
            }
            StatementKind::CreateView {
                mut view,
                temporary,
                if_not_exists,
            } => {
                if self.is_new(&view.name, temporary, if_not_exists)? {
                    view.query = self.without_connector_hints(view.query)?;
                    self.create_view(view, temporary)?;
                }
            }
            StatementKind::Drop { name, temporary } => {
                self.send(&tokens)?;
                let key = (self.namespace.qualify(&name.parts), temporary);
                Arc::make_mut(&mut self.catalog).relations.remove(&key);
            }
            StatementKind::Function { name, jars } => {
                jars.iter().try_for_each(|jar| self.add_jar(jar))?;
                let end = tokens.iter().position(|token| token.is("USING"));
                self.send(&tokens[..end.unwrap_or(tokens.len())])?;
                let functions = &mut Arc::make_mut(&mut self.catalog).functions;
                functions.extend(name.map(|name| name.last().to_uppercase()));
            }
            StatementKind::AddJar(jar) => self.add_jar(&jar)?,
            StatementKind::CreateCatalog { name, options } => {
                let database = options
                    .iter()
                    .find(|option| option.key == "default-database");
                let database = database.map_or("default".into(), |option| option.value.value());
                self.push(format!(
                    "CREATE CATALOG {} WITH ('type' = 'generic_in_memory', 'default-database' = {})",
                    quote_identifier(name.last()),
                    quote_literal(&database),
                ));
                self.has_namespaces = true;
                self.default_databases
                    .insert(name.last().to_owned(), database);
            }
            StatementKind::CreateDatabase(name) => drop(self.ensure_database(&name.parts)),
            StatementKind::UseCatalog(name) => {
                self.send(&tokens)?;
                self.namespace = Namespace {
                    catalog: name.last().into(),
                    ..Namespace::default()
                };
                if let Some(database) = self.default_databases.get(name.last()) {
                    self.namespace.database.clone_from(database);
                }
            }
            StatementKind::UseDatabase(name) => {
                self.namespace = self.ensure_database(&name.parts);
                self.send(&tokens)?;
            }
            StatementKind::Query => {
                let query = self.without_connector_hints(tokens)?;
                self.output(query, span, None)?;
            }
            StatementKind::Inserts(inserts) => self.insert(inserts)?,
        }
        Ok(())
    }

    fn hash(&mut self, text: &str) {
        self.sql_hash.update(text.as_bytes());
        self.sql_hash.update(&[0]);
    }

    /// Marks tokens as needed: their variables must have values, which the SQL's hash then covers.
    fn require<'t>(&mut self, tokens: impl IntoIterator<Item = &'t Token>) -> Result<(), Finding> {
        for token in tokens {
            if let Some(name) = &token.unset_variable {
                return Err(Finding::bad_input(
                    Code::UnsetVariable,
                    format!("`{name}` has no value"),
                )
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

    fn push(&mut self, sql: String) {
        self.job
            .statements
            .push(JobStatement::new(Effect::Declares, sql));
    }

    fn send(&mut self, tokens: &[Token]) -> Result<(), Finding> {
        self.require(tokens)?;
        self.push(render(tokens));
        Ok(())
    }

    fn set(
        &mut self,
        key: String,
        value: String,
        tokens: &[Token],
        span: Span,
    ) -> Result<(), Finding> {
        let reach = Reach::of(&key);
        if reach == Reach::Deployment {
            return Ok(());
        }

        self.require(tokens)?;
        if reach == Reach::Local {
            self.job.statements.push(JobStatement::set(&key, &value));
        } else {
            let message = format!(
                "`{key}` is not sent to Flink, because it is not known to stay on this machine"
            );
            self.warnings
                .push(Finding::warning(Code::SettingNotSent, message).at(&span));
        }

        if matches!(
            &*key,
            "parallelism.default" | "table.exec.resource.default-parallelism"
        ) {
            self.widen(&value);
        }
        self.settings.insert(key, Setting { value, span });
        Ok(())
    }

    /// Notes a parallelism that the script asks for.
    fn widen(&mut self, parallelism: &str) {
        self.job.parallelism = self.job.parallelism.max(parallelism.parse().unwrap_or(1));
    }

    /// Resets keys one by one, because a bare `RESET` would also undo the engine's own settings.
    fn reset(&mut self, only: Option<&str>) {
        let keys = self
            .settings
            .keys()
            .filter(|key| only.is_none_or(|only| only == *key));
        for key in keys.cloned().collect::<Vec<_>>() {
            self.settings.remove(&key);
            if Reach::of(&key) != Reach::Local {
                continue;
            }

            self.job
                .statements
                .push(match LAB_DEFAULTS.iter().find(|default| default.0 == key) {
                    Some((key, value)) => JobStatement::set(key, value),
                    None => JobStatement::reset(&key),
                });
        }
    }

    fn add_jar(&mut self, literal: &Token) -> Result<(), Finding> {
        self.require([literal])?;
        let Some(path) = ddl::local_path(literal).filter(|path| path.is_file()) else {
            // A production script names the jar where it is deployed; the lab supplies its own.
            if !self.step.jars.is_empty() {
                return Ok(());
            }
            return Err(Finding::bad_input(
                Code::Unreadable,
                "this jar is not a file on this machine",
            )
            .at(&literal.span)
            .help("name a local copy in lab.toml: jars = [\"lib/functions.jar\"]"));
        };
        let path = ddl::absolute(&path)?;
        if !self.job.jars.contains(&path) {
            self.job.jars.push(path);
        }
        Ok(())
    }
}
