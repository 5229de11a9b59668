//! Writes the DDL that Flink gets in place of the user's.

use std::path::{Path, PathBuf};

use common::finding::Finding;
use sql::{
    Column, ColumnKind, TableDefinition, Token, ViewDefinition, quote_identifier, quote_literal,
    render,
};

use super::catalog::Table;
use crate::fixture::Feed;
use crate::job::{Effect, JobStatement, Part};

pub(super) fn absolute(path: &Path) -> Result<PathBuf, Finding> {
    path.canonicalize()
        .map_err(|error| Finding::unreadable(path, &error))
}

/// The tokens of `table` that reach Flink, options aside.
pub(super) fn schema_tokens(table: &TableDefinition) -> Vec<&Token> {
    let mut tokens: Vec<&Token> = table.name.tokens.iter().collect();
    for column in &table.columns {
        tokens.push(&column.token);
        tokens.extend(column.definition_tokens());
    }

    if let Some(watermark) = &table.watermark {
        tokens.extend(watermark.expression.tokens());
    }
    tokens
}

/// A table that no result needs gets a path that does not exist, so that views over it can be
/// declared, and a read that we overlooked fails.
pub(super) fn create_unread_table(table: &TableDefinition, temporary: bool) -> JobStatement {
    let options = [
        option("connector", "filesystem"),
        option("format", "json"),
        option("path", "file:///dev/null/this-table-has-no-fixture"),
    ];
    statement(
        schema(table, temporary, Connector::Replaced),
        &options,
        None,
    )
}

pub(super) fn create_read_table(table: &Table, temporary: bool) -> Result<JobStatement, Finding> {
    let definition = &table.definition;
    let with_own_options = |path| {
        let own = definition.options.iter().filter(|own| own.key != "path");
        let options: Vec<_> = own
            .map(|own| option(&own.key, &own.value.value()))
            .collect();
        statement(
            schema(definition, temporary, Connector::Own),
            &options,
            path,
        )
    };

    Ok(match &table.feed {
        Feed::Direct(path) => with_own_options(Some(absolute(path)?)),
        Feed::Generated => with_own_options(None),
        Feed::Fixture(file) => {
            let mut options = vec![option("connector", "filesystem")];
            options.extend(file.options.iter().map(|(key, value)| option(key, value)));

            let schema = schema(definition, temporary, Connector::Replaced);
            statement(schema, &options, Some(absolute(&file.path)?))
        }
        Feed::Unavailable(_) => create_unread_table(definition, temporary),
    })
}

/// Metadata and partitions come only from a table's own connector.
#[derive(Clone, Copy, PartialEq)]
enum Connector {
    Own,
    Replaced,
}

/// All of `CREATE TABLE` before its options.
fn schema(table: &TableDefinition, temporary: bool, connector: Connector) -> String {
    let mut elements = Vec::new();
    for column in &table.columns {
        elements.push(match connector {
            Connector::Own => column_with_metadata(column),
            Connector::Replaced => plain_column(column),
        });
    }
    if let Some(watermark) = &table.watermark {
        let column = render(&watermark.column.tokens);
        elements.push(format!(
            "WATERMARK FOR {column} AS {}",
            watermark.expression
        ));
    }
    if !table.primary_key.is_empty() {
        elements.push(format!(
            "PRIMARY KEY{} NOT ENFORCED",
            name_list(&table.primary_key)
        ));
    }

    let name = render(&table.name.tokens);
    let mut sql = format!(
        "CREATE {}TABLE {name} (\n{}\n)",
        lifetime(temporary),
        elements.join(",\n")
    );
    if connector == Connector::Own && !table.partitioned_by.is_empty() {
        sql += &format!(" PARTITIONED BY{}", name_list(&table.partitioned_by));
    }
    sql
}

fn statement(schema: String, options: &[String], path: Option<PathBuf>) -> JobStatement {
    let sql = format!("{schema} WITH ({}", options.join(", "));
    let Some(path) = path else {
        return JobStatement::new(Effect::Declares, sql + ")");
    };

    JobStatement {
        parts: vec![
            Part::Sql(sql + ", 'path' = "),
            Part::Input(path),
            Part::Sql(")".into()),
        ],
        effect: Effect::Declares,
    }
}

fn option(key: &str, value: &str) -> String {
    format!("{} = {}", quote_literal(key), quote_literal(value))
}

/// A metadata column becomes an ordinary one.
pub(super) fn plain_column(column: &Column) -> String {
    let name = &column.token.text;
    match &column.kind {
        ColumnKind::Computed(expression) => format!("{name} AS {expression}"),
        _ => format!("{name} {}", render(column.definition_tokens())),
    }
}

fn column_with_metadata(column: &Column) -> String {
    let mut sql = plain_column(column);
    if let ColumnKind::Metadata {
        key, is_virtual, ..
    } = &column.kind
    {
        sql += &format!(" METADATA FROM {}", quote_literal(key));
        if *is_virtual {
            sql += " VIRTUAL";
        }
    }
    sql
}

pub(super) fn create_view(view: &ViewDefinition, temporary: bool) -> String {
    let name = render(&view.name.tokens);
    let columns = name_list(&view.columns);
    format!(
        "CREATE {}VIEW {name}{columns} AS\n{}",
        lifetime(temporary),
        view.query
    )
}

fn lifetime(temporary: bool) -> &'static str {
    if temporary { "TEMPORARY " } else { "" }
}

/// ` (a, b)`, or nothing if there are no names.
pub(super) fn name_list(names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }

    let quoted: Vec<_> = names.iter().map(|name| quote_identifier(name)).collect();
    format!(" ({})", quoted.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Program;

    fn table() -> std::sync::Arc<Table> {
        let sql = "CREATE TABLE t (
            a INT PRIMARY KEY NOT ENFORCED, ts TIMESTAMP(3) METADATA VIRTUAL, b AS a + 1, WATERMARK FOR ts AS ts
        ) PARTITIONED BY (a) WITH ('connector' = 'datagen', 'x' = 'it''s')";
        Program::of(sql).unwrap().tables.remove(0)
    }

    #[test]
    fn a_table_with_its_own_connector_keeps_all_its_parts() {
        let statement = create_read_table(&table(), true).unwrap();

        assert_eq!(
            statement.render(|_| String::new()),
            "CREATE TEMPORARY TABLE t (\na INT,\nts TIMESTAMP(3) METADATA FROM 'ts' VIRTUAL,\nb AS a + 1,\n\
             WATERMARK FOR ts AS ts,\nPRIMARY KEY (`a`) NOT ENFORCED\n) PARTITIONED BY (`a`) \
             WITH ('connector' = 'datagen', 'x' = 'it''s')"
        );
    }

    #[test]
    fn an_unread_table_loses_its_options_metadata_and_partitions() {
        let sql = create_unread_table(&table().definition, false).render(|_| String::new());

        assert!(sql.contains("ts TIMESTAMP(3),\nb AS a + 1"));
        assert!(!sql.contains("datagen") && !sql.contains("PARTITIONED"));
    }
}
