//! Tables and views.

use std::sync::Arc;

use common::finding::{Code, Finding};
use sql::{CreateTable, Name, Query, TableDefinition, Token, ViewDefinition};

use super::state::{Declared, Session};
use crate::fixture::{Feed, Locale};
use crate::program::catalog::{Relation, RelationKey, Table, View};
use crate::program::ddl;
use crate::program::sink::Sink;

impl Session<'_> {
    pub(super) fn create_table(&mut self, create: CreateTable) -> Result<(), Finding> {
        let CreateTable {
            mut table,
            temporary,
            ..
        } = create;
        if !self.is_new(&table.name, temporary, create.if_not_exists)? {
            return Ok(());
        }
        if let Some(query) = create.query {
            return self.create_table_as(table, temporary, query);
        }

        if let Some(like) = create.like {
            like.inherit(&mut table, &self.find_table(&like.base)?.definition);
        }
        self.require(ddl::schema_tokens(&table))?;

        let key = self.key(&table.name, temporary);
        let table = Arc::new(Table {
            feed: self.feed(&table),
            definition: table,
        });
        self.define(key, Relation::Table(Arc::clone(&table)));

        let statement = self.job.statements.len();
        self.push(ddl::create_unread_table(&table.definition, temporary));
        self.tables.push(Declared {
            table,
            temporary,
            statement,
            is_read: false,
            is_written: false,
        });
        Ok(())
    }

    fn feed(&mut self, table: &TableDefinition) -> Feed {
        // The manifest may name it with its catalog, with its database, or alone.
        let full_name = self.namespace.qualify(&table.name.parts);
        let fixture = (0..3).find_map(|skip| self.step.fixtures.get(&full_name[skip..].join(".")));

        let Some(fixture) = fixture else {
            let stand_in = self.step.stand_in(table.name.last()).cloned();
            return stand_in.unwrap_or_else(|| Feed::of(table));
        };

        let zone = self.settings.get("table.local-time-zone");
        let locale = Locale {
            zone: zone.map_or("UTC", |zone| &zone.value).to_owned(),
            composes_accents: self.composes_accents,
        };
        match self.fixtures.clean(fixture, table, locale) {
            Ok(file) => Feed::Fixture(file),
            Err(finding) => Feed::Unavailable(finding),
        }
    }

    /// The table becomes a view of its query, so that later statements can read it.
    fn create_table_as(
        &mut self,
        table: TableDefinition,
        temporary: bool,
        query: Query,
    ) -> Result<(), Finding> {
        if let Some(column) = table.columns.first() {
            let message = "AS SELECT cannot be captured with columns";
            return Err(Finding::error(Code::RefusedStatement, message)
                .at(&column.token.span)
                .help("write a CREATE TABLE and an INSERT INTO"));
        }

        let query = self.without_connector_hints(query)?;
        self.output(
            query.clone(),
            table.name.span.clone(),
            Some(Sink::new(&table)),
        )?;

        let view = ViewDefinition {
            name: table.name,
            columns: Vec::new(),
            query,
        };
        self.define_view(view, temporary)
    }

    pub(super) fn create_view(
        &mut self,
        mut view: ViewDefinition,
        temporary: bool,
        if_not_exists: bool,
    ) -> Result<(), Finding> {
        if !self.is_new(&view.name, temporary, if_not_exists)? {
            return Ok(());
        }

        view.query = self.without_connector_hints(view.query)?;
        self.define_view(view, temporary)
    }

    fn define_view(&mut self, definition: ViewDefinition, temporary: bool) -> Result<(), Finding> {
        self.require(&definition.name.tokens)?;
        self.require(definition.query.tokens())?;
        self.declare(ddl::create_view(&definition, temporary));

        let key = self.key(&definition.name, temporary);
        let view = View {
            definition,
            namespace: self.namespace.clone(),
        };
        self.define(key, Relation::View(Arc::new(view)));
        Ok(())
    }

    pub(super) fn drop_relation(
        &mut self,
        name: &Name,
        temporary: bool,
        tokens: &[Token],
    ) -> Result<(), Finding> {
        let key = self.key(name, temporary);
        Arc::make_mut(&mut self.catalog).relations.remove(&key);
        self.send(tokens)
    }

    fn is_new(
        &mut self,
        name: &Name,
        temporary: bool,
        if_not_exists: bool,
    ) -> Result<bool, Finding> {
        let key = self.key(name, temporary);
        let exists = self.catalog.relations.contains_key(&key);
        if exists && !if_not_exists {
            let message = format!("`{}` already exists", name.last());
            return Err(Finding::error(Code::InvalidSql, message).at(&name.span));
        }

        let [catalog, database, _] = key.name;
        if !temporary && self.default_databases.contains_key(&catalog) {
            self.ensure_database(&[catalog, database]);
        }
        Ok(!exists)
    }

    fn key(&self, name: &Name, temporary: bool) -> RelationKey {
        RelationKey {
            name: self.namespace.qualify(&name.parts),
            temporary,
        }
    }

    fn define(&mut self, key: RelationKey, relation: Relation) {
        Arc::make_mut(&mut self.catalog)
            .relations
            .insert(key, relation);
    }
}
