//! Decides what feeds a table, and writes the `CREATE TABLE` that Flink gets in its place.

use std::path::{Path, PathBuf};

use super::catalog::{Feed, Table};
use crate::job::{Effect, JobStatement, Part};
use common::finding::{Code, Finding};
use sql::{Column, ColumnKind, TableDefinition, Token, render};
use sql::{quote_identifier, quote_literal};

/// The feed of a table that has no fixture.
pub(super) fn own_feed(table: &TableDefinition) -> Feed {
    let connector = table.option_value("connector").unwrap_or_default();
    let path = table.option("path").map(|option| &option.value);
    match (connector.as_str(), path.and_then(local_path)) {
        ("datagen", _) => Feed::Generated,
        ("filesystem", Some(path)) => Feed::Direct(path),
        _ => Feed::Unavailable(needs_fixture(table, &connector)),
    }
}

fn needs_fixture(table: &TableDefinition, connector: &str) -> Finding {
    let name = table.name.last();
    let source = match connector {
        "" => "names no connector".to_owned(),
        "filesystem" => "names no path on this machine".to_owned(),
        _ => format!("uses the `{connector}` connector"),
    };
    let is_bare_key = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let key = if is_bare_key {
        name.to_owned()
    } else {
        toml::Value::from(name).to_string()
    };
    let data = toml::Value::from(format!("data/{name}.csv"));
    let option = table.option(if connector == "filesystem" {
        "path"
    } else {
        "connector"
    });
    Finding::bad_input(
        Code::NoFixture,
        format!("table `{name}` {source}, and has no fixture"),
    )
    .at(option.map_or(&table.name.span, |option| &option.span))
    .help(format!(
        "a test never reaches a real system: pass `--data {name}=FILE`, or add to lab.toml\n\n\
             [tables.{key}]\ndata = {data}"
    ))
}

/// The file that a string literal names, unless it is on another file system.
pub(crate) fn local_path(literal: &Token) -> Option<PathBuf> {
    let text = literal.value();
    let path = text
        .strip_prefix("file://")
        .or(text.strip_prefix("file:"))
        .unwrap_or(&text);
    (!path.is_empty() && !path.contains("://")).then(|| literal.span.file.folder().join(path))
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf, Finding> {
    path.canonicalize()
        .map_err(|error| Finding::unreadable(path, &error))
}

/// The tokens of `table` that reach Flink, options aside.
pub(super) fn schema_tokens(table: &TableDefinition) -> impl Iterator<Item = &Token> {
    let columns = table.columns.iter().flat_map(|column| {
        let (ColumnKind::Physical {
            type_tokens: tokens,
            ..
        }
        | ColumnKind::Metadata {
            type_tokens: tokens,
            ..
        }
        | ColumnKind::Computed(tokens)) = &column.kind;
        std::iter::once(&column.token).chain(tokens)
    });
    let watermark = table
        .watermark
        .iter()
        .flat_map(|watermark| &watermark.expression);
    table.name.tokens.iter().chain(columns).chain(watermark)
}

/// `is_read` is false for a table that no result needs. It gets a path that does not exist, so
/// that views over it can be declared, and a read that we overlooked fails.
pub(super) fn create_table(
    table: &Table,
    temporary: bool,
    is_read: bool,
) -> Result<JobStatement, Finding> {
    let definition = &table.definition;
    let own_options = || {
        let options = definition
            .options
            .iter()
            .filter(|option| option.key != "path");
        options
            .map(|option| (option.key.clone(), option.value.value()))
            .collect()
    };
    let pair = |key: &str, value: &str| (key.to_owned(), value.to_owned());
    let filesystem = pair("connector", "filesystem");
    let (options, path, is_original): (Vec<_>, _, _) = match &table.feed {
        Feed::Direct(path) if is_read => (own_options(), Some(path), true),
        Feed::Generated if is_read => (own_options(), None, true),
        Feed::Fixture(file) if is_read => (
            [&[filesystem], &file.options[..]].concat(),
            Some(&file.path),
            false,
        ),
        _ => {
            let nowhere = pair("path", "file:///dev/null/this-table-has-no-fixture");
            (
                vec![filesystem, pair("format", "json"), nowhere],
                None,
                false,
            )
        }
    };
    let mut elements: Vec<_> = definition
        .columns
        .iter()
        .map(|c| column(c, is_original))
        .collect();
    if let Some(watermark) = &definition.watermark {
        let (column, expression) = (
            render(&watermark.column.tokens),
            render(&watermark.expression),
        );
        elements.push(format!("WATERMARK FOR {column} AS {expression}"));
    }
    elements.extend(primary_key(&definition.primary_key));
    let mut sql = format!(
        "CREATE {}TABLE {} (\n{}\n)",
        if temporary { "TEMPORARY " } else { "" },
        render(&definition.name.tokens),
        elements.join(",\n"),
    );
    if is_original && !definition.partitioned_by.is_empty() {
        sql += &format!(
            " PARTITIONED BY ({})",
            name_list(&definition.partitioned_by)
        );
    }
    let option = |(key, value): &(String, String)| {
        format!("{} = {}", quote_literal(key), quote_literal(value))
    };
    sql += &format!(
        " WITH ({}",
        options.iter().map(option).collect::<Vec<_>>().join(", ")
    );
    let parts = match path {
        Some(path) => {
            vec![
                Part::Sql(sql + ", 'path' = "),
                Part::Input(absolute(path)?),
                Part::Sql(")".into()),
            ]
        }
        None => vec![Part::Sql(sql + ")")],
    };
    Ok(JobStatement {
        parts,
        effect: Effect::Declares,
    })
}

/// Without its own connector, a metadata column is an ordinary one.
pub(super) fn column(column: &Column, keeps_metadata: bool) -> String {
    let name = &column.token.text;
    match &column.kind {
        ColumnKind::Metadata {
            type_tokens,
            key,
            is_virtual,
            ..
        } if keeps_metadata => {
            let suffix = if *is_virtual { " VIRTUAL" } else { "" };
            format!(
                "{name} {} METADATA FROM {}{suffix}",
                render(type_tokens),
                quote_literal(key)
            )
        }
        ColumnKind::Physical { type_tokens, .. } | ColumnKind::Metadata { type_tokens, .. } => {
            format!("{name} {}", render(type_tokens))
        }
        ColumnKind::Computed(expression) => format!("{name} AS {}", render(expression)),
    }
}

fn primary_key(columns: &[String]) -> Option<String> {
    (!columns.is_empty()).then(|| format!("PRIMARY KEY ({}) NOT ENFORCED", name_list(columns)))
}

pub(super) fn name_list(names: &[String]) -> String {
    names
        .iter()
        .map(|name| quote_identifier(name))
        .collect::<Vec<_>>()
        .join(", ")
}
