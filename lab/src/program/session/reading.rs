//! Connects the tables that a query reads to their feeds, and to nothing else.

use std::collections::HashSet;
use std::sync::Arc;

use common::finding::{Code, Finding};
use common::source::Span;
use sql::{Query, TokenKind, span_of};

use super::state::Session;
use crate::fixture::Feed;
use crate::program::catalog::{Relation, Table};
use crate::program::{ddl, hints};

impl Session<'_> {
    /// Opens each table that `query` reads, through any views. Returns those tables and views.
    pub(super) fn open_tables(&mut self, query: &Query) -> Result<Vec<Relation>, Finding> {
        let catalog = Arc::clone(&self.catalog);
        let namespace = self.namespace.clone();
        let mut seen = HashSet::new();
        let mut reads = Vec::new();

        let mut pending = vec![(query, &namespace)];
        while let Some((query, namespace)) = pending.pop() {
            for reference in query.tables() {
                let Some(relation) = catalog.find(namespace, &reference.parts) else {
                    continue;
                };
                if !seen.insert(relation.identity()) {
                    continue;
                }

                match relation {
                    Relation::View(view) => pending.push((&view.definition.query, &view.namespace)),
                    Relation::Table(table) => {
                        self.open_table(table, &span_of(&query.tokens()[reference.tokens]))?;
                    }
                }
                reads.push(relation.clone());
            }
        }
        Ok(reads)
    }

    fn open_table(&mut self, table: &Arc<Table>, span: &Span) -> Result<(), Finding> {
        let has_fixture = matches!(table.feed, Feed::Fixture(_));
        let Some(declared) = self.declared(table) else {
            return Ok(());
        };

        if declared.is_written && !has_fixture {
            let message = "this step reads a table that it writes, and a test never writes to it";
            return Err(Finding::bad_input(Code::NoFixture, message)
                .at(span)
                .help("read a view of the inserted query, or give the table a fixture"));
        }
        if let Feed::Unavailable(reason) = &table.feed {
            return Err(reason.clone());
        }
        if declared.is_read {
            return Ok(());
        }

        declared.is_read = true;
        let place = declared.statement;
        let statement = ddl::create_read_table(table, declared.temporary);
        self.sources.push(Arc::clone(table));

        let definition = &table.definition;
        if !has_fixture {
            self.require(definition.options.iter().map(|option| &option.value))?;
            self.widen(
                &definition
                    .option_value("scan.parallelism")
                    .unwrap_or_default(),
            );
        }

        let path = definition
            .option("path")
            .map_or(span, |option| &option.span);
        self.job.statements[place] = statement.map_err(|finding| finding.at(path))?;
        Ok(())
    }

    /// An `OPTIONS` hint could point a table at a real system. It is dropped where the table's
    /// connector is replaced, and elsewhere may change only how rows are read.
    pub(super) fn without_connector_hints(&self, query: Query) -> Result<Query, Finding> {
        if query.hints().next().is_none() {
            return Ok(query);
        }

        let mut tables = query.tables();
        tables.retain(|table| self.is_replaced(&table.parts));
        let after_replaced: HashSet<usize> = tables.iter().map(|table| table.tokens.end).collect();

        let mut kept = Vec::new();
        for (index, token) in query.tokens().iter().enumerate() {
            if token.kind != TokenKind::Hint {
                kept.push(token.clone());
                continue;
            }

            let is_options = token.text.to_lowercase().contains("options");
            if !(is_options && after_replaced.contains(&index)) {
                kept.push(hints::checked(token)?);
            }
        }
        Ok(Query::new(kept))
    }

    fn is_replaced(&self, name: &[String]) -> bool {
        match self.catalog.find(&self.namespace, name) {
            Some(Relation::Table(table)) => {
                !matches!(table.feed, Feed::Direct(_) | Feed::Generated)
            }
            _ => false,
        }
    }
}
