//! Databases, tables and views.

use std::sync::Arc;

use super::{Declared, Session};
use crate::fixture::Locale;
use crate::program::{Feed, Namespace, Relation, Sink, Table, View, ddl};
use common::finding::{Code, Finding};
use sql::quote_identifier;
use sql::{Like, Name, TableDefinition, Token, ViewDefinition, render};

impl Session<'_> {
    /// The stand-in for an outside catalog starts empty, so its databases are made on demand.
    pub(super) fn ensure_database(&mut self, parts: &[String]) -> Namespace {
        let [catalog, database, _] = self.namespace.qualify(&[parts, &[String::new()]].concat());
        let (quoted_catalog, quoted) = (quote_identifier(&catalog), quote_identifier(&database));
        self.push(format!(
            "CREATE DATABASE IF NOT EXISTS {quoted_catalog}.{quoted}"
        ));
        self.has_namespaces = true;
        Namespace { catalog, database }
    }

    pub(super) fn is_new(
        &mut self,
        name: &Name,
        temporary: bool,
        if_not_exists: bool,
    ) -> Result<bool, Finding> {
        let key = (self.namespace.qualify(&name.parts), temporary);
        let exists = self.catalog.relations.contains_key(&key);
        if exists && !if_not_exists {
            let message = format!("`{}` already exists", name.last());
            return Err(Finding::error(Code::InvalidSql, message).at(&name.span));
        }
        if !temporary && self.default_databases.contains_key(&key.0[0]) {
            self.ensure_database(&key.0[..2]);
        }
        Ok(!exists)
    }

    fn define(&mut self, name: &Name, temporary: bool, relation: Relation) {
        let key = (self.namespace.qualify(&name.parts), temporary);
        Arc::make_mut(&mut self.catalog)
            .relations
            .insert(key, relation);
    }

    pub(super) fn find_table(&self, name: &Name) -> Result<Arc<Table>, Finding> {
        match self.catalog.find(&self.namespace, &name.parts) {
            Some(Relation::Table(table)) => Ok(Arc::clone(table)),
            _ => Err(Finding::error(
                Code::InvalidSql,
                format!("there is no table `{}`", name.last()),
            )
            .at(&name.span)
            .help("declare it in the script or an init script: an outside catalog is never opened")
            .suggest(name.last(), self.catalog.names())),
        }
    }

    pub(super) fn create_table(
        &mut self,
        mut definition: TableDefinition,
        temporary: bool,
        like: Option<Like>,
    ) -> Result<(), Finding> {
        if let Some(like) = like {
            definition.inherit(&self.find_table(&like.base)?.definition, &like);
        }
        self.require(ddl::schema_tokens(&definition))?;
        let full_name = self.namespace.qualify(&definition.name.parts);
        let fixture = (0..3).find_map(|skip| self.step.fixtures.get(&full_name[skip..].join(".")));
        let feed = match fixture {
            Some(fixture) => {
                let zone = self
                    .settings
                    .get("table.local-time-zone")
                    .map_or("UTC", |zone| &zone.value);
                let locale = Locale {
                    zone: zone.to_owned(),
                    composes_accents: self.composes_accents,
                };
                let clean = self.fixtures.clean(fixture, &definition, locale);
                clean.map_or_else(Feed::Unavailable, Feed::Fixture)
            }
            None => {
                let stand_ins = &self.step.stand_ins;
                let only = stand_ins.values().next().filter(|_| stand_ins.len() == 1);
                stand_ins
                    .get(&full_name[2])
                    .or(only)
                    .cloned()
                    .unwrap_or_else(|| ddl::own_feed(&definition))
            }
        };
        let table = Arc::new(Table { definition, feed });
        self.define(
            &table.definition.name,
            temporary,
            Relation::Table(Arc::clone(&table)),
        );
        let statement = self.job.statements.len();
        self.job
            .statements
            .push(ddl::create_table(&table, temporary, false)?);
        self.tables.push(Declared {
            table,
            temporary,
            statement,
            is_read: false,
            is_written: false,
        });
        Ok(())
    }

    /// The table becomes a view of its query, so that later statements can read it.
    pub(super) fn create_table_as(
        &mut self,
        table: TableDefinition,
        temporary: bool,
        query: Vec<Token>,
    ) -> Result<(), Finding> {
        if let Some(column) = table.columns.first() {
            return Err(Finding::error(
                Code::RefusedStatement,
                "AS SELECT cannot be captured with columns",
            )
            .at(&column.token.span)
            .help("write a CREATE TABLE and an INSERT INTO"));
        }
        let query = self.without_connector_hints(query)?;
        self.output(
            query.clone(),
            table.name.span.clone(),
            Some(Sink::new(&table)),
        )?;
        self.create_view(
            ViewDefinition {
                name: table.name,
                columns: Vec::new(),
                query,
            },
            temporary,
        )
    }

    pub(super) fn create_view(
        &mut self,
        definition: ViewDefinition,
        temporary: bool,
    ) -> Result<(), Finding> {
        self.require(definition.name.tokens.iter().chain(&definition.query))?;
        let columns = match definition.columns.is_empty() {
            true => String::new(),
            false => format!(" ({})", ddl::name_list(&definition.columns)),
        };
        self.push(format!(
            "CREATE {}VIEW {}{columns} AS\n{}",
            if temporary { "TEMPORARY " } else { "" },
            render(&definition.name.tokens),
            render(&definition.query),
        ));
        let name = definition.name.clone();
        let view = View {
            definition,
            namespace: self.namespace.clone(),
        };
        self.define(&name, temporary, Relation::View(Arc::new(view)));
        Ok(())
    }
}
