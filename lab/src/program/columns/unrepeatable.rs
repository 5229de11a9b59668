//! Follows the clock and chance through views and subqueries to the columns of a result.

use std::collections::HashMap;
use std::sync::Arc;

use super::clauses::{Item, after, before, bracketed, clause, find, skip, split};
use super::functions::{draws_by_chance, is_draw, reads_clock};
use crate::program::{Catalog, Feed, Namespace, Output, Relation, Table, View};
use common::source::Span;
use sql::{ColumnKind, Token};

/// A column that may be another in the next run.
#[derive(Debug, Clone)]
pub struct Unrepeatable {
    /// None if it could not be placed among the result's columns.
    pub column: Option<usize>,
    /// The call of `NOW()`, `RAND()` or their kin, or the option that generates a table.
    pub cause: Span,
}

impl Output {
    /// `names` are the result's columns.
    pub fn unrepeatable_columns(&self, names: &[&str]) -> Vec<Unrepeatable> {
        let mut tracer = Tracer {
            catalog: &self.catalog,
            views: HashMap::new(),
        };
        let columns = tracer.query(&self.query, &Scope::new(&self.namespace));

        let place = |index: usize, column: &Column| match columns.len() == names.len() {
            true => Some(index),
            false => names
                .iter()
                .position(|name| column.name.as_deref() == Some(name)),
        };
        let unrepeatable = |(index, column): (usize, &Column)| {
            Some(Unrepeatable {
                column: place(index, column),
                cause: column.cause.clone()?,
            })
        };
        columns
            .iter()
            .enumerate()
            .filter_map(unrepeatable)
            .collect()
    }
}

#[derive(Debug, Clone, Default)]
struct Column {
    table: Option<String>,
    name: Option<String>,
    cause: Option<Span>,
}

impl Column {
    fn named(name: impl Into<String>, cause: Option<Span>) -> Self {
        Self {
            table: None,
            name: Some(name.into()),
            cause,
        }
    }
}

/// What the name of a table means at one place.
#[derive(Clone)]
struct Scope<'a> {
    namespace: &'a Namespace,
    /// What `WITH` has defined.
    local: HashMap<String, Vec<Column>>,
}

impl<'a> Scope<'a> {
    fn new(namespace: &'a Namespace) -> Self {
        Self {
            namespace,
            local: HashMap::new(),
        }
    }
}

struct Tracer<'a> {
    catalog: &'a Catalog,
    /// Each view is traced once, however often it is read.
    views: HashMap<*const View, Vec<Column>>,
}

impl Tracer<'_> {
    fn query(&mut self, tokens: &[Token], scope: &Scope) -> Vec<Column> {
        if let [with, rest @ ..] = tokens
            && with.is("WITH")
        {
            return self.with(rest, scope.clone());
        }

        let mut sides = split(tokens, &["UNION", "INTERSECT", "EXCEPT"]).into_iter();
        let mut columns = self.select(sides.next().unwrap_or_default(), scope);
        for side in sides {
            merge(
                &mut columns,
                self.select(skip(side, &["ALL", "DISTINCT"]), scope),
            );
        }
        columns
    }

    fn with(&mut self, mut tokens: &[Token], mut scope: Scope) -> Vec<Column> {
        while let [name, rest @ ..] = tokens {
            let Some((body, next)) = after(rest, "AS").and_then(bracketed) else {
                break;
            };
            let mut columns = self.query(body, &scope);
            if let Some((names, _)) = bracketed(rest) {
                rename(&mut columns, names_in(names));
            }
            scope.local.insert(name.value(), columns);

            match next {
                [comma, more @ ..] if comma.is(",") => tokens = more,
                _ => return self.query(next, &scope),
            }
        }
        Vec::new()
    }

    fn select(&mut self, tokens: &[Token], scope: &Scope) -> Vec<Column> {
        if let Some((inside, _)) = bracketed(tokens) {
            return self.query(inside, scope);
        }

        match tokens {
            [first, rows @ ..] if first.is("VALUES") => self.values(rows, scope),
            [first, ..] if first.is("SELECT") => {
                let inputs = self.from(clause(tokens, "FROM").unwrap_or_default(), scope);
                self.items(clause(tokens, "SELECT").unwrap_or_default(), &inputs, scope)
            }
            _ => self.from(tokens, scope),
        }
    }

    fn values(&mut self, rows: &[Token], scope: &Scope) -> Vec<Column> {
        let mut columns = Vec::new();
        for row in split(rows, &[","]) {
            let cells = bracketed(skip(row, &["ROW"])).map_or(row, |(cells, _)| cells);
            merge(&mut columns, self.items(cells, &[], scope));
        }
        columns
    }

    fn items(&mut self, list: &[Token], inputs: &[Column], scope: &Scope) -> Vec<Column> {
        let mut columns = Vec::new();
        for item in Item::list(list) {
            if item.is_star() {
                let table = item.expression.iter().rfind(|token| token.is_name());
                columns.extend(of_table(inputs, table).cloned());
            } else {
                let cause = self.cause(item.expression, inputs, scope);
                columns.push(Column {
                    table: None,
                    name: item.name,
                    cause,
                });
            }
        }
        columns
    }

    fn from(&mut self, tokens: &[Token], scope: &Scope) -> Vec<Column> {
        const AFTER_TABLE: [&str; 8] = [
            "ON", "USING", "CROSS", "FULL", "INNER", "LEFT", "NATURAL", "RIGHT",
        ];

        let mut inputs = Vec::new();
        for item in split(tokens, &[",", "JOIN"]) {
            let item = before(item, &AFTER_TABLE);
            let (mut columns, mut rest) = self.table(item, &inputs, scope);
            if let Some((pattern, more)) = after(rest, "MATCH_RECOGNIZE").and_then(bracketed) {
                (columns, rest) = (self.matches(pattern, &columns, scope), more);
            }

            if let Some((names, _)) = find(rest, &["("]).and_then(|open| bracketed(&rest[open..])) {
                rename(&mut columns, names_in(names));
            }
            let alias = before(rest, &["("])
                .last()
                .or(item.last())
                .map(Token::value);
            inputs.extend(columns.into_iter().map(|column| Column {
                table: alias.clone(),
                ..column
            }));
        }
        inputs
    }

    /// The columns of the table that `tokens` start with, and what follows it. `left` are the
    /// columns that a lateral call can read.
    fn table<'t>(
        &mut self,
        tokens: &'t [Token],
        left: &[Column],
        scope: &Scope,
    ) -> (Vec<Column>, &'t [Token]) {
        let tokens = skip(tokens, &["LATERAL", "TABLE"]);
        if let Some((inside, rest)) = bracketed(tokens) {
            let is_call = matches!(inside, [name, open, ..] if open.is("(") && !starts_query(name));
            return match is_call {
                true => (self.table(inside, left, scope).0, rest),
                false => (self.query(inside, scope), rest),
            };
        }

        let is_part = |(index, token): &(usize, &Token)| match index % 2 {
            0 => token.is_name(),
            _ => token.is("."),
        };
        let (name, rest) = tokens.split_at(tokens.iter().enumerate().take_while(is_part).count());
        let Some((arguments, rest)) = bracketed(rest) else {
            return (self.relation(names_in(name).collect(), scope), rest);
        };

        let Some(time) = after(arguments, "DESCRIPTOR").and_then(bracketed) else {
            let cause = self.cause(arguments, left, scope);
            return (
                vec![Column {
                    cause,
                    ..Column::default()
                }],
                rest,
            );
        };
        let source = after(arguments, "TABLE").unwrap_or(arguments);
        let mut columns = self.table(source, left, scope).0;
        let cause = self.cause(time.0, &columns, scope);
        let bounds = ["window_start", "window_end", "window_time"];
        columns.extend(bounds.map(|name| Column::named(name, cause.clone())));
        (columns, rest)
    }

    fn matches(&mut self, pattern: &[Token], inputs: &[Column], scope: &Scope) -> Vec<Column> {
        const PARTS: [&str; 6] = ["ORDER", "MEASURES", "ONE", "ALL", "AFTER", "PATTERN"];

        let mut columns = Vec::new();
        for list in [after(pattern, "PARTITION"), after(pattern, "MEASURES")]
            .into_iter()
            .flatten()
        {
            columns.extend(self.items(before(skip(list, &["BY"]), &PARTS), inputs, scope));
        }
        columns
    }

    fn relation(&mut self, name: Vec<String>, scope: &Scope) -> Vec<Column> {
        if let [only] = &name[..]
            && let Some(columns) = scope.local.get(only)
        {
            return columns.clone();
        }

        match self.catalog.find(scope.namespace, &name) {
            Some(Relation::Table(table)) => self.declared(table, scope),
            Some(Relation::View(view)) => self.view(view),
            None => Vec::new(),
        }
    }

    fn view(&mut self, view: &Arc<View>) -> Vec<Column> {
        let key = Arc::as_ptr(view);
        if let Some(columns) = self.views.get(&key) {
            return columns.clone();
        }

        // A temporary view may read the table whose name it hides, and so seem to read itself.
        self.views.insert(key, Vec::new());
        let mut columns = self.query(&view.definition.query, &Scope::new(&view.namespace));
        rename(&mut columns, view.definition.columns.iter().cloned());
        self.views.insert(key, columns.clone());
        columns
    }

    fn declared(&mut self, table: &Table, scope: &Scope) -> Vec<Column> {
        let definition = &table.definition;
        let generated = |name: &str| {
            let kind = definition.option_value(&format!("fields.{name}.kind"));
            match table.feed {
                Feed::Generated if kind.as_deref() != Some("sequence") => definition
                    .option("connector")
                    .map(|option| option.span.clone()),
                _ => None,
            }
        };

        let stored = |column: &sql::Column| match column.kind {
            ColumnKind::Computed(_) => Column::named(&column.name, None),
            _ => Column::named(&column.name, generated(&column.name)),
        };
        let mut columns: Vec<Column> = definition.columns.iter().map(stored).collect();
        for (index, column) in definition.columns.iter().enumerate() {
            if let ColumnKind::Computed(expression) = &column.kind {
                columns[index].cause = self.cause(expression, &columns, scope);
            }
        }
        columns
    }

    /// Why `expression` may have another value in the next run.
    fn cause(
        &mut self,
        mut expression: &[Token],
        inputs: &[Column],
        scope: &Scope,
    ) -> Option<Span> {
        let mut table = None;
        while let [token, rest @ ..] = expression {
            if reads_clock(token, rest) || is_draw(token, rest) {
                return Some(token.span.clone());
            }

            if let Some((inside, next)) = bracketed(expression)
                && inside.first().is_some_and(starts_query)
            {
                let cause = self
                    .query(inside, scope)
                    .into_iter()
                    .find_map(|column| column.cause);
                if cause.is_some() {
                    return cause;
                }
                expression = next;
                continue;
            }

            // An order by processing time is the order of arrival, which is the same in each run.
            if let Some((window, next)) = bracketed(rest).filter(|_| token.is("OVER"))
                && find(window, &["RANGE"]).is_none()
                && !draws_by_chance(window)
            {
                expression = next;
                continue;
            }

            let is_column = token.is_name() && !rest.first().is_some_and(|next| next.is("("));
            if is_column {
                let name = Some(token.value());
                let mut named = of_table(inputs, table).filter(|column| column.name == name);
                if let Some(cause) = named.find_map(|column| column.cause.clone()) {
                    return Some(cause);
                }
            }

            (table, expression) = match rest {
                [dot, member @ ..] if dot.is(".") => (Some(token), member),
                _ => (None, rest),
            };
        }
        None
    }
}

fn starts_query(token: &Token) -> bool {
    ["SELECT", "WITH", "VALUES", "("]
        .iter()
        .any(|word| token.is(word))
}

/// The columns of the table of this name, or all of them if there is no such table.
fn of_table<'c>(inputs: &'c [Column], table: Option<&Token>) -> impl Iterator<Item = &'c Column> {
    let table = table.map(Token::value);
    let is_known = table.is_some() && inputs.iter().any(|column| column.table == table);
    inputs
        .iter()
        .filter(move |column| !is_known || column.table == table)
}

fn names_in(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens
        .iter()
        .filter(|token| token.is_name())
        .map(Token::value)
}

/// A call stands for any number of columns, so names past the last column repeat it.
fn rename(columns: &mut Vec<Column>, names: impl Iterator<Item = String>) {
    for (index, name) in names.enumerate() {
        if index == columns.len() {
            columns.push(columns.last().cloned().unwrap_or_default());
        }
        columns[index].name = Some(name);
    }
}

/// Puts the rows of `more` below those of `columns`.
fn merge(columns: &mut Vec<Column>, more: Vec<Column>) {
    for (index, column) in more.into_iter().enumerate() {
        match columns.get_mut(index) {
            Some(known) => known.cause = known.cause.take().or(column.cause),
            None => columns.push(column),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixtures;
    use crate::program::Program;
    use crate::project::Step;
    use common::source::SourceFile;

    const TABLES: &str = "
        CREATE TABLE t (n INT, pt AS PROCTIME()) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence');
        CREATE TABLE dice (n INT) WITH ('connector' = 'datagen');
        CREATE VIEW v (n, stamp) AS SELECT n, CAST(NOW() AS STRING) FROM t;";

    /// For a result of two columns.
    fn unrepeatable(query: &str) -> Vec<usize> {
        let script = SourceFile::new("q.sql", format!("{TABLES}{query}"));
        let program = Program::compile(&Step::default(), script, &mut Fixtures::default()).unwrap();
        let found = program.outputs[0].unrepeatable_columns(&["first", "second"]);
        found
            .into_iter()
            .map(|found| found.column.unwrap())
            .collect()
    }

    #[test]
    fn the_clock_and_chance_are_followed_to_their_column() {
        for query in [
            "SELECT n, CURRENT_TIMESTAMP FROM t",
            "SELECT n, 1 + RAND_INTEGER(6) d FROM t",
            "SELECT * FROM t",
            "TABLE v",
            "SELECT t.n, dice.n FROM t JOIN dice ON t.n = dice.n",
            "WITH a (x, y) AS (SELECT * FROM v), b AS (SELECT y, x FROM a) SELECT x, UPPER(y) FROM b",
            "SELECT n, 'a' FROM t UNION ALL SELECT n, UUID() FROM t",
            "SELECT * FROM (VALUES (1, 2), (3, UNIX_TIMESTAMP())) AS r (a, b)",
            "SELECT n, (SELECT MAX(stamp) FROM v) FROM t",
            "SELECT n, e FROM t CROSS JOIN UNNEST(ARRAY[pt]) AS u (e)",
            "SELECT n, w FROM t, LATERAL TABLE(split(UUID())) AS u (i, w)",
            "SELECT n, window_end FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(pt), INTERVAL '1' DAY))",
            "SELECT n, ROW_NUMBER() OVER (ORDER BY RAND()) FROM t",
            "SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY n ORDER BY pt MEASURES A.pt AS seen PATTERN (A) DEFINE A AS TRUE)",
            "CREATE TABLE s (a STRING, b STRING) WITH ('connector' = 'print'); INSERT INTO s (b, a) SELECT stamp, 'x' FROM v",
        ] {
            assert_eq!(unrepeatable(query), [1], "{query}");
        }
    }

    #[test]
    fn a_clock_that_reaches_no_column_does_not_count() {
        for query in [
            "SELECT n, 'NOW()' AS stamp FROM v",
            "SELECT n, RAND(7) + RAND_INTEGER(7, 6) + UNIX_TIMESTAMP('2026-01-01 00:00:00') FROM t",
            "SELECT n, ROW_NUMBER() OVER (PARTITION BY n ORDER BY pt) FROM t",
            "SELECT t.n, d.n FROM t LEFT JOIN v FOR SYSTEM_TIME AS OF t.pt AS d ON t.n = d.n",
        ] {
            assert_eq!(unrepeatable(query), [0; 0], "{query}");
        }
    }
}
