//! Turns an `INSERT` into a query for the rows that its sink would receive.

use common::finding::{Code, Finding};
use sql::{Column, Insert, Query, TableDefinition, quote_identifier};

use super::ddl;
use crate::job::{Effect, JobStatement};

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
        let only_appends = |connector: &String| match connector.as_str() {
            "kafka" | "filesystem" | "kinesis" => !table.is_changelog(),
            "jdbc" => table.primary_key.is_empty(),
            _ => false,
        };

        Self {
            name: table.name.last().to_owned(),
            primary_key: table.primary_key.clone(),
            append_only_connector: table.option_value("connector").filter(only_appends),
        }
    }
}

fn persisted(sink: &TableDefinition) -> impl Iterator<Item = &Column> {
    sink.columns.iter().filter(|column| column.is_persisted())
}

/// The columns that the query fills, in its own order.
fn targets(insert: &Insert, sink: &TableDefinition) -> Result<Vec<String>, Finding> {
    let mut known: Vec<String> = persisted(sink).map(|column| column.name.clone()).collect();

    let partition = insert.partition.iter().map(|entry| &entry.column);
    let mut named = insert.columns.iter().chain(partition);
    if let Some(unknown) = named.find(|name| !known.contains(name)) {
        let message = format!(
            "`{}` has no column `{unknown}` to insert into",
            sink.name.last()
        );
        return Err(Finding::error(Code::InvalidSql, message)
            .at(&insert.span)
            .suggest(unknown, known.iter().map(String::as_str)));
    }

    if !insert.columns.is_empty() {
        return Ok(insert.columns.clone());
    }
    known.retain(|name| insert.constant(name).is_none());
    Ok(known)
}

/// The query's rows with the sink's column names and types.
pub(super) fn capture(insert: &Insert, sink: &TableDefinition) -> Result<Query, Finding> {
    let targets = targets(insert, sink)?;

    let mut columns = Vec::new();
    for column in persisted(sink) {
        let name = quote_identifier(&column.name);
        let value = match insert.constant(&column.name) {
            Some(constant) => constant.to_string(),
            None if targets.contains(&column.name) => name.clone(),
            None => "NULL".to_owned(),
        };

        columns.push(match column.data_type() {
            // A sink does not pad or trim text unless it is told to.
            Some(data_type) if data_type.is_text() => format!("CAST({value} AS STRING) AS {name}"),
            Some(data_type) => format!("CAST({value} AS {data_type}) AS {name}"),
            None => name,
        });
    }

    let before = format!("SELECT {} FROM (", columns.join(", "));
    let after = format!(") AS `captured`{}", ddl::name_list(&targets));
    insert.query.between(&before, &after, &insert.span)
}

/// Runs the `INSERT` into a black hole of the sink's shape. The capturing query casts freely, so
/// only this shows whether Flink accepts the query's types and NULLs.
pub(super) fn rehearse(insert: &Insert, sink: &TableDefinition) -> [JobStatement; 3] {
    let mut columns = Vec::new();
    for column in persisted(sink).filter(|column| insert.constant(&column.name).is_none()) {
        let mut sql = ddl::plain_column(column);
        if sink.primary_key.contains(&column.name) && !sql.to_uppercase().ends_with("NULL") {
            sql += " NOT NULL";
        }
        columns.push(sql);
    }

    let table = quote_identifier(&format!("{} (test)", sink.name.last()));
    let columns = columns.join(", ");
    let create =
        format!("CREATE TEMPORARY TABLE {table} ({columns}) WITH ('connector' = 'blackhole')");
    let fill = format!(
        "INSERT INTO {table}{}\n{}",
        ddl::name_list(&insert.columns),
        insert.query
    );

    [
        JobStatement::new(Effect::Declares, create),
        JobStatement::new(Effect::Inserts, fill),
        JobStatement::new(Effect::Declares, format!("DROP TEMPORARY TABLE {table}")),
    ]
}

#[cfg(test)]
mod tests {
    use crate::program::Program;

    #[test]
    fn a_sink_takes_only_new_rows_where_its_connector_is_known_to() {
        for (key, options, only_appends) in [
            ("", "'connector' = 'kafka'", true),
            (
                "",
                "'connector' = 'kafka', 'format' = 'debezium-json'",
                false,
            ),
            ("", "'connector' = 'jdbc'", true),
            ("PRIMARY KEY NOT ENFORCED", "'connector' = 'jdbc'", false),
            ("", "'connector' = 'unheard-of'", false),
        ] {
            let sql =
                format!("CREATE TABLE s (a INT {key}) WITH ({options}); INSERT INTO s SELECT 1");

            let sink = Program::of(&sql).unwrap().outputs.remove(0).sink.unwrap();

            assert_eq!(sink.append_only_connector.is_some(), only_appends, "{sql}");
        }
    }

    #[test]
    fn a_column_that_the_sink_does_not_store_is_refused() {
        let sql = "CREATE TABLE s (a INT, b AS a); INSERT INTO s (b) SELECT 1";

        assert_eq!(
            Program::of(sql).unwrap_err().message,
            "`s` has no column `b` to insert into"
        );
    }
}
