//! Queries and inserts.

use std::sync::Arc;

use common::finding::Finding;
use common::source::Span;
use sql::{Insert, Query};

use super::state::Session;
use crate::job::{Effect, JobStatement};
use crate::program::catalog::Table;
use crate::program::compiled::Output;
use crate::program::sink::{self, Sink};

/// All that the inserts of one statement give to one table.
struct Capture {
    table: Arc<Table>,
    query: Query,
    span: Span,
}

impl Session<'_> {
    pub(super) fn insert(&mut self, inserts: Vec<Insert>) -> Result<(), Finding> {
        self.push(JobStatement::set("table.dml-sync", "true"));

        let mut captures: Vec<Capture> = Vec::new();
        for insert in inserts {
            let capture = self.rehearse(insert)?;
            let is_same_sink = |other: &&mut Capture| Arc::ptr_eq(&other.table, &capture.table);
            match captures.iter_mut().find(is_same_sink) {
                Some(earlier) => earlier.query = earlier.query.union_all(&capture.query)?,
                None => captures.push(capture),
            }
        }

        for Capture { table, query, span } in captures {
            self.output(query, span, Some(Sink::new(&table.definition)))?;
            if let Some(declared) = self.declared(&table) {
                declared.is_written = true;
            }
        }
        Ok(())
    }

    fn rehearse(&mut self, mut insert: Insert) -> Result<Capture, Finding> {
        let table = self.find_table(&insert.sink)?;
        insert.query = self.without_connector_hints(insert.query)?;
        self.require(
            insert
                .partition
                .iter()
                .flat_map(|entry| entry.value.tokens()),
        )?;

        self.job
            .statements
            .extend(sink::rehearse(&insert, &table.definition));
        Ok(Capture {
            query: sink::capture(&insert, &table.definition)?,
            table,
            span: insert.span,
        })
    }

    pub(super) fn output(
        &mut self,
        query: Query,
        span: Span,
        sink: Option<Sink>,
    ) -> Result<(), Finding> {
        self.require(query.tokens())?;
        let reads = self.open_tables(&query)?;
        self.push(JobStatement::new(Effect::Queries, query.to_string()));

        self.outputs.push(Output {
            name: self.result_name(sink.as_ref()),
            query,
            span,
            settings: self.settings.clone(),
            catalog: Arc::clone(&self.catalog),
            namespace: self.namespace.clone(),
            sink,
            reads,
        });
        Ok(())
    }

    fn result_name(&self, sink: Option<&Sink>) -> String {
        let mut name = self.step.name.clone();
        let sink = sink.map(|sink| &sink.name);
        if let Some(sink) = sink {
            name += &format!(".{}", sink.replace(['/', '\\'], "_"));
        }

        let has_same_sink = |other: &&Output| other.sink.as_ref().map(|sink| &sink.name) == sink;
        match self.outputs.iter().filter(has_same_sink).count() {
            0 => name,
            earlier => format!("{name}.{}", earlier + 1),
        }
    }
}
