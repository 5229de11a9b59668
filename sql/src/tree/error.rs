//! Why some SQL has no tree.

use common::finding::{Code, Finding};
use common::source::Span;

use crate::tokens::Token;

#[derive(Debug, Clone, PartialEq)]
pub enum ParseError {
    /// Every version of Flink refuses it.
    Wrong(Finding),
    /// The parser got no further than this token. Flink may well run it.
    Unsupported(Span),
}

/// Only what is wrong whatever the grammar: any other doubt is left to Flink.
pub(super) fn certain_mistake(tokens: &[Token]) -> Option<Finding> {
    // Some dialects have text in double quotes, which may hold anything.
    if tokens.iter().any(|token| token.is("\"")) {
        return None;
    }
    unbalanced_bracket(tokens).or_else(|| early_end(tokens))
}

fn unbalanced_bracket(tokens: &[Token]) -> Option<Finding> {
    let never_closed = |open: &Token| wrong(format!("this `{}` is never closed", open.text), open);

    let mut opened: Vec<&Token> = Vec::new();
    for token in tokens {
        if token.opens_bracket() {
            opened.push(token);
        } else if token.closes_bracket() {
            match opened.pop() {
                Some(open) if open.is("(") == token.is(")") => {}
                Some(open) => return Some(never_closed(open)),
                None => {
                    return Some(wrong(
                        format!("this `{}` closes nothing", token.text),
                        token,
                    ));
                }
            }
        }
    }
    opened.pop().map(never_closed)
}

fn early_end(tokens: &[Token]) -> Option<Finding> {
    const OPERATORS: &[&str] = &[
        "+", "-", "/", "%", "=", "<", ">", "<=", ">=", "<>", "!=", "||", ",", ".",
    ];
    // All are reserved, so none can be a name.
    const KEYWORDS: &[&str] = &[
        "AND",
        "AS",
        "BETWEEN",
        "BY",
        "ELSE",
        "EXCEPT",
        "FROM",
        "GROUP",
        "HAVING",
        "IN",
        "INTERSECT",
        "IS",
        "JOIN",
        "LIKE",
        "NOT",
        "ON",
        "OR",
        "ORDER",
        "SELECT",
        "THEN",
        "UNION",
        "WHEN",
        "WHERE",
    ];

    let last = tokens.last()?;
    if !last.is_any(OPERATORS) && !last.is_any(KEYWORDS) {
        return None;
    }
    Some(wrong(
        "the SQL ends here, and something must follow".into(),
        last,
    ))
}

fn wrong(message: String, token: &Token) -> Finding {
    Finding::error(Code::Syntax, message).at(&token.span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::tokens_of;

    /// The message and the column.
    fn mistake(sql: &str) -> Option<(String, u64)> {
        let finding = certain_mistake(&tokens_of(sql))?;
        Some((finding.message, finding.location?.column))
    }

    #[test]
    fn a_bracket_with_no_partner_is_pointed_at() {
        for (sql, message, column) in [
            ("SELECT f(g(a) FROM t", "this `(` is never closed", 9),
            ("SELECT f(a[1) FROM t", "this `[` is never closed", 11),
            ("SELECT f(a)) FROM t", "this `)` closes nothing", 12),
        ] {
            assert_eq!(mistake(sql), Some((message.into(), column)), "{sql}");
        }
    }

    #[test]
    fn sql_that_ends_early_is_pointed_at_its_last_token() {
        assert_eq!(mistake("SELECT a +").unwrap().1, 10);
        assert_eq!(mistake("SELECT a FROM t where").unwrap().1, 17);
    }

    #[test]
    fn what_only_looks_unfinished_is_no_mistake() {
        for sql in [
            "SELECT *",
            "SELECT '(', `)` FROM `where` -- (",
            "SELECT 1.",
            "SELECT \"(\"",
            "SELECT * FROM t MATCH_RECOGNIZE (PATTERN (A+ [^B] C{1,}) DEFINE A AS TRUE)",
        ] {
            assert_eq!(mistake(sql), None, "{sql}");
        }
    }
}
