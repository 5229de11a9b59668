//! Turns an `INSERT` into a query for the rows that its sink would receive.

use super::ddl;
use crate::job::{Effect, JobStatement};
use common::finding::{Code, Finding};
use common::source::{SourceFile, Span};
use sql::quote_identifier;
use sql::{Column, Gap, Insert, TableDefinition, Token, render, tokenize};

#[derive(Debug, Clone)]
pub struct Sink {
    pub name: String,
    /// With a key, the sink ends up with the last row of each key.
    pub primary_key: Vec<String>,
    /// The connector, if it is known to refuse updates.
    pub append_only_connector: Option<String>,
}

impl Sink {
    pub(super) fn new(table: &TableDefinition) -> Self {
        let appends = |connector: &String| {
            matches!(connector.as_str(), "kafka" | "filesystem" | "kinesis")
                && !table.is_changelog()
                || (connector == "jdbc" && table.primary_key.is_empty())
        };
        let append_only_connector = table.option_value("connector").filter(appends);
        Self {
            name: table.name.last().to_owned(),
            primary_key: table.primary_key.clone(),
            append_only_connector,
        }
    }
}

/// Tokens for SQL of our own, which point at the user's statement.
pub(super) fn synthetic(sql: &str, span: &Span) -> Result<Vec<Token>, Finding> {
    let tokens = tokenize(&SourceFile::new("", sql))?;
    Ok(tokens
        .into_iter()
        .map(|token| Token {
            span: span.clone(),
            ..token
        })
        .collect())
}

fn persisted(sink: &TableDefinition) -> impl Iterator<Item = &Column> {
    sink.columns.iter().filter(|column| column.is_persisted())
}

/// The columns that the query fills, in its own order.
fn targets(insert: &Insert, sink: &TableDefinition) -> Result<Vec<String>, Finding> {
    let names = || persisted(sink).map(|column| column.name.as_str());
    let constants = || insert.constants.iter().map(|(name, _)| name);
    let mut named = insert.columns.iter().chain(constants());
    if let Some(unknown) = named.find(|name| !names().any(|known| known == *name)) {
        let message = format!(
            "`{}` has no column `{unknown}` to insert into",
            sink.name.last()
        );
        return Err(Finding::error(Code::InvalidSql, message)
            .at(&insert.span)
            .suggest(unknown, names()));
    }
    if !insert.columns.is_empty() {
        return Ok(insert.columns.clone());
    }
    Ok(names()
        .filter(|name| !constants().any(|c| c == name))
        .map(str::to_owned)
        .collect())
}

/// The query's rows with the sink's column names and types.
pub(super) fn capture(insert: &Insert, sink: &TableDefinition) -> Result<Vec<Token>, Finding> {
    let targets = targets(insert, sink)?;
    let select = |column: &Column| {
        let name = quote_identifier(&column.name);
        let value = match insert
            .constants
            .iter()
            .find(|(name, _)| *name == column.name)
        {
            Some((_, literal)) => render(literal),
            None if targets.contains(&column.name) => name.clone(),
            None => "NULL".to_owned(),
        };
        match column.data_type() {
            // A sink does not pad or trim text unless it is told to.
            Some(data_type) if data_type.is_text() => format!("CAST({value} AS STRING) AS {name}"),
            Some(data_type) => format!("CAST({value} AS {data_type}) AS {name}"),
            None => name,
        }
    };
    let columns = persisted(sink).map(select).collect::<Vec<_>>().join(", ");
    let mut tokens = synthetic(&format!("SELECT {columns} FROM ("), &insert.span)?;
    tokens.extend_from_slice(&insert.query);
    let alias = format!(") AS `captured` ({})", ddl::name_list(&targets));
    tokens.extend(synthetic(&alias, &insert.span)?);
    Ok(tokens)
}

pub(super) fn union_all(
    mut left: Vec<Token>,
    mut right: Vec<Token>,
) -> Result<Vec<Token>, Finding> {
    right[0].gap = Gap::Line;
    left.extend(synthetic("UNION ALL", &right[0].span)?);
    left.extend(right);
    Ok(left)
}

/// Runs the `INSERT` into a black hole of the sink's shape. The capturing query casts freely, so
/// only this shows whether Flink accepts the query's types and NULLs.
pub(super) fn rehearse(
    insert: &Insert,
    sink: &TableDefinition,
) -> Result<[JobStatement; 3], Finding> {
    let table = quote_identifier(&format!("{} (test)", sink.name.last()));
    let is_constant = |name: &str| {
        insert
            .constants
            .iter()
            .any(|(constant, _)| constant == name)
    };
    let column = |column: &Column| {
        let sql = ddl::column(column, false);
        let is_key = sink.primary_key.contains(&column.name);
        if is_key && !sql.to_uppercase().ends_with("NULL") {
            sql + " NOT NULL"
        } else {
            sql
        }
    };
    let columns: Vec<_> = persisted(sink)
        .filter(|c| !is_constant(&c.name))
        .map(column)
        .collect();
    let targets = match insert.columns.is_empty() {
        true => String::new(),
        false => format!(" ({})", ddl::name_list(&targets(insert, sink)?)),
    };
    let create = format!(
        "CREATE TEMPORARY TABLE {table} ({}) WITH ('connector' = 'blackhole')",
        columns.join(", ")
    );
    Ok([
        JobStatement::new(Effect::Declares, create),
        JobStatement::new(
            Effect::Inserts,
            format!("INSERT INTO {table}{targets}\n{}", render(&insert.query)),
        ),
        JobStatement::new(Effect::Declares, format!("DROP TEMPORARY TABLE {table}")),
    ])
}
