//! Queries and inserts, and the tables that they read.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Declared, Session};
use crate::job::{Effect, JobStatement};
use crate::program::references::references;
use crate::program::{Feed, Output, Relation, Sink, Table, ddl, hints, sink};
use common::finding::{Code, Finding};
use common::source::Span;
use sql::{Insert, Token, TokenKind, render, span_of};

impl Session<'_> {
    pub(super) fn insert(&mut self, inserts: Vec<Insert>) -> Result<(), Finding> {
        let mut captures: Vec<(Arc<Table>, Vec<Token>, Span)> = Vec::new();
        self.job
            .statements
            .push(JobStatement::set("table.dml-sync", "true"));
        for mut insert in inserts {
            let table = self.find_table(&insert.sink)?;
            insert.query = self.without_connector_hints(insert.query)?;
            self.require(insert.constants.iter().flat_map(|(_, literal)| literal))?;
            self.job
                .statements
                .extend(sink::rehearse(&insert, &table.definition)?);
            let query = sink::capture(&insert, &table.definition)?;
            match captures
                .iter_mut()
                .find(|(other, ..)| Arc::ptr_eq(other, &table))
            {
                Some((_, earlier, _)) => {
                    *earlier = sink::union_all(std::mem::take(earlier), query)?
                }
                None => captures.push((table, query, insert.span)),
            }
        }
        for (table, query, span) in captures {
            self.output(query, span, Some(Sink::new(&table.definition)))?;
            self.declared(&table)
                .for_each(|declared| declared.is_written = true);
        }
        Ok(())
    }

    fn declared(&mut self, table: &Arc<Table>) -> impl Iterator<Item = &mut Declared> {
        self.tables
            .iter_mut()
            .filter(move |declared| Arc::ptr_eq(&declared.table, table))
    }

    pub(super) fn output(
        &mut self,
        query: Vec<Token>,
        span: Span,
        sink: Option<Sink>,
    ) -> Result<(), Finding> {
        self.require(&query)?;
        let reads = self.open_tables(&query)?;
        self.job
            .statements
            .push(JobStatement::new(Effect::Queries, render(&query)));
        let stem = match &sink {
            Some(sink) => format!("{}.{}", self.step.name, sink.name.replace(['/', '\\'], "_")),
            None => self.step.name.clone(),
        };
        let same_sink = |other: &&Output| {
            other.sink.as_ref().map(|sink| &sink.name) == sink.as_ref().map(|sink| &sink.name)
        };
        let name = match self.outputs.iter().filter(same_sink).count() {
            0 => stem,
            earlier => format!("{stem}.{}", earlier + 1),
        };
        let (settings, catalog) = (self.settings.clone(), Arc::clone(&self.catalog));
        let namespace = self.namespace.clone();
        self.outputs.push(Output {
            name,
            query,
            span,
            settings,
            catalog,
            namespace,
            sink,
            reads,
        });
        Ok(())
    }

    /// Connects each table that `query` reads, through any views, to its feed. Returns those
    /// tables and views.
    fn open_tables(&mut self, query: &[Token]) -> Result<Vec<Relation>, Finding> {
        let (catalog, namespace) = (Arc::clone(&self.catalog), self.namespace.clone());
        let (mut seen_views, mut seen_tables) = (HashSet::new(), HashSet::new());
        let mut reads = Vec::new();

        let mut pending = vec![(query, &namespace)];
        while let Some((query, namespace)) = pending.pop() {
            for reference in references(query) {
                let Some(relation) = catalog.find(namespace, &reference.parts) else {
                    continue;
                };
                match relation {
                    Relation::View(view) if seen_views.insert(Arc::as_ptr(view)) => {
                        pending.push((&view.definition.query, &view.namespace));
                    }
                    Relation::Table(table) if seen_tables.insert(Arc::as_ptr(table)) => {
                        self.open_table(table, &span_of(&query[reference.tokens]))?;
                    }
                    _ => continue,
                }
                reads.push(relation.clone());
            }
        }
        Ok(reads)
    }

    fn open_table(&mut self, table: &Arc<Table>, span: &Span) -> Result<(), Finding> {
        let Some(declared) = self.declared(table).next() else {
            return Ok(());
        };
        if declared.is_written && !matches!(table.feed, Feed::Fixture(_)) {
            let message = "this step reads a table that it writes, and a test never writes to it";
            return Err(Finding::bad_input(Code::NoFixture, message)
                .at(span)
                .help("read a view of the inserted query, or give the table a fixture"));
        }
        if std::mem::replace(&mut declared.is_read, true) {
            return Ok(());
        }
        let (statement, temporary) = (declared.statement, declared.temporary);
        let definition = &table.definition;
        if let Feed::Unavailable(reason) = &table.feed {
            return Err(reason.clone());
        }

        self.sources.push(Arc::clone(table));
        if !matches!(table.feed, Feed::Fixture(_)) {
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
        self.job.statements[statement] =
            ddl::create_table(table, temporary, true).map_err(|finding| finding.at(path))?;
        Ok(())
    }

    /// An `OPTIONS` hint could point a table at a real system. It is dropped where the table's
    /// connector is replaced, and elsewhere may change only how rows are read.
    pub(super) fn without_connector_hints(&self, query: Vec<Token>) -> Result<Vec<Token>, Finding> {
        let is_replaced = |parts: &[String]| match self.catalog.find(&self.namespace, parts) {
            Some(Relation::Table(table)) => {
                !matches!(table.feed, Feed::Direct(_) | Feed::Generated)
            }
            _ => false,
        };
        let replaced = references(&query)
            .into_iter()
            .filter(|table| is_replaced(&table.parts));
        let after_replaced: HashSet<usize> = replaced.map(|table| table.tokens.end).collect();
        let mut kept = Vec::with_capacity(query.len());
        for (index, token) in query.into_iter().enumerate() {
            if token.kind != TokenKind::Hint {
                kept.push(token);
            } else if !(after_replaced.contains(&index)
                && token.text.to_lowercase().contains("options"))
            {
                kept.push(hints::checked(&token)?);
            }
        }
        Ok(kept)
    }
}
