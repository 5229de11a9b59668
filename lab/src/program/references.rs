//! Finds the tables that a query reads from its tokens, so that it works on any SQL.

use std::ops::Range;

use sql::Token;

/// A name in a place where a table may stand.
pub(super) struct Reference {
    pub parts: Vec<String>,
    pub tokens: Range<usize>,
}

/// The last part of each table name in `query`.
pub fn table_names(query: &[Token]) -> Vec<String> {
    references(query)
        .into_iter()
        .filter_map(|mut reference| reference.parts.pop())
        .collect()
}

/// Names that the query's own `WITH` defines are left out once they are defined.
pub(super) fn references(query: &[Token]) -> Vec<Reference> {
    const ENDS_FROM: &[&str] = &[
        "SELECT",
        "WHERE",
        "GROUP",
        "HAVING",
        "ORDER",
        "WINDOW",
        "QUALIFY",
        "LIMIT",
        "UNION",
        "INTERSECT",
        "EXCEPT",
        "PARTITION",
    ];
    #[derive(Default)]
    struct Level {
        has_select: bool,
        in_from: bool,
        defines: Option<String>,
    }
    let mut found = Vec::new();
    let mut local_names = Vec::new();
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut table_follows = false;
    for (index, token) in query.iter().enumerate() {
        let at_table = std::mem::take(&mut table_follows);
        if token.is("(") {
            let defines = match &query[..index] {
                [.., name, keyword] if keyword.is("AS") && name.is_name() => Some(name.value()),
                _ => None,
            };
            outer.push(std::mem::replace(
                &mut level,
                Level {
                    defines,
                    ..Level::default()
                },
            ));
            table_follows = at_table;
        } else if token.is(")") {
            local_names
                .extend(std::mem::replace(&mut level, outer.pop().unwrap_or_default()).defines);
        } else if token.is("FROM") {
            // Not `EXTRACT(… FROM …)` or `IS DISTINCT FROM`.
            table_follows = level.has_select && !query[index - 1].is("DISTINCT");
            level.in_from |= table_follows;
        } else if token.is("JOIN") || token.is("TABLE") || (token.is(",") && level.in_from) {
            table_follows = true;
        } else if ENDS_FROM.iter().any(|word| token.is(word)) {
            level.has_select |= token.is("SELECT");
            level.in_from = false;
        } else if at_table && token.is_name() {
            let mut parts = vec![token.value()];
            let mut end = index + 1;
            while let [dot, name, ..] = &query[end..]
                && dot.is(".")
                && name.is_name()
            {
                parts.push(name.value());
                end += 2;
            }
            if !(parts.len() == 1 && local_names.contains(&parts[0])) {
                found.push(Reference {
                    parts,
                    tokens: index..end,
                });
            }
        }
    }
    found
}
