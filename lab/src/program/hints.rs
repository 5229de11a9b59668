//! `OPTIONS` hints, which could point a table at a real system.

use std::ops::Range;

use common::finding::{Code, Finding};
use common::source::SourceFile;
use sql::quote_literal;
use sql::{Token, TokenKind, decode_literal, render, tokenize};

/// The options of the `filesystem` and `datagen` connectors and of their formats that say how rows
/// are read, and not from where.
const LOCAL_OPTIONS: &[&str] = &[
    "avro.",
    "canal-json.",
    "csv.",
    "debezium-json.",
    "fields.",
    "format",
    "json.",
    "maxwell-json.",
    "number-of-rows",
    "ogg-json.",
    "orc.",
    "parquet.",
    "partition.",
    "protobuf.",
    "raw.",
    "rows-per-second",
    "scan.",
    "source.",
];

/// The hint that Flink gets in place of `hint`. Each key of an `OPTIONS` is written out plainly,
/// so that Flink reads the very key that was checked here.
pub(super) fn checked(hint: &Token) -> Result<Token, Finding> {
    let refuse = |message: String| Finding::error(Code::RefusedStatement, message).at(&hint.span);
    let unreadable = || {
        refuse("this hint cannot be read".into()).help("write it as /*+ NAME('key' = 'value') */")
    };

    let inside = &hint.text["/*+".len()..hint.text.len() - "*/".len()];
    let mut tokens = tokenize(&SourceFile::new("", inside)).map_err(|_| unreadable())?;
    // Flink would end such a hint at another place, or take what is in quotes for a name.
    let is_unclear = |token: &Token| token.kind == TokenKind::Hint || token.is("\"");
    if inside.contains("*/") || tokens.iter().any(is_unclear) {
        return Err(unreadable());
    }

    for place in option_keys(&tokens).into_iter().rev() {
        let key = match &tokens[place.clone()] {
            [name] if name.is_name() => name.value(),
            literal => decode_literal(literal).ok_or_else(unreadable)?,
        };
        if !LOCAL_OPTIONS.iter().any(|family| key.starts_with(family)) {
            return Err(refuse(format!("a hint may not change a table's `{key}`"))
                .help("put it in the CREATE TABLE, or give the table a fixture"));
        }

        let first = tokens[place.start].clone();
        tokens.splice(
            place,
            [Token {
                kind: TokenKind::Text,
                text: quote_literal(&key),
                ..first
            }],
        );
    }

    Ok(Token {
        text: format!("/*+ {} */", render(&tokens)),
        ..hint.clone()
    })
}

/// Where the keys of each `OPTIONS(key = value, …)` stand.
fn option_keys(tokens: &[Token]) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut is_inside = false;
    let mut key_start = 0;

    for (index, token) in tokens.iter().enumerate() {
        if token.is_name() && token.value().eq_ignore_ascii_case("OPTIONS") {
            is_inside = true;
        } else if token.is(")") {
            is_inside = false;
        } else if token.is("(") || token.is(",") {
            key_start = index + 1;
        } else if token.is("=") && is_inside {
            keys.push(key_start..index);
            key_start = index;
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(hint: &str) -> Result<String, String> {
        let tokens = tokenize(&SourceFile::new("", hint)).unwrap();
        checked(&tokens[0])
            .map(|hint| hint.text)
            .map_err(|finding| finding.message)
    }

    #[test]
    fn no_spelling_of_a_key_moves_a_table() {
        for key in [
            "'path'",
            r"E'p\x61th'",
            r"U&'p\0061th'",
            "path",
            "`path`",
            "' path'",
            "'connector'",
        ] {
            let refusal = sent(&format!(
                "/*+ `options`('csv.x' = 'y', {key} = '/elsewhere') */"
            ));
            assert!(refusal.unwrap_err().contains("may not change"), "{key}");
        }
    }

    #[test]
    fn a_hint_that_flink_might_read_otherwise_is_refused() {
        for hint in [
            "/*+ OPTIONS('pa'\n'th' = 'x') */",
            "/*+ OPTIONS('csv.x' = '*/",
            r#"/*+ U&"OPTI\004FNS"('path' = 'x') */"#,
        ] {
            assert_eq!(sent(hint).unwrap_err(), "this hint cannot be read");
        }
    }

    #[test]
    fn other_hints_and_local_options_go_through() {
        assert_eq!(
            sent(r"/*+ STATE_TTL('path' = '1d'), OPTIONS(E'csv.n\x75ll-literal' = 'path') */")
                .unwrap(),
            "/*+ STATE_TTL('path' = '1d'), OPTIONS('csv.null-literal' = 'path') */"
        );
    }
}
