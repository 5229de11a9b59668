//! Cuts text into tokens by Flink's rules.
//!
//! sqlparser's tokenizer would not do: it knows no `${VAR}`, counts lines and columns in place of
//! bytes, and does not keep a token as it was written, which is how Flink must get it.

use std::sync::Arc;

use common::finding::{Code, Finding};
use common::source::{SourceFile, Span};

use super::token::{Gap, Token, TokenKind};

const MAX_SCRIPT_TOKENS: usize = 2_000_000;

pub fn tokenize(file: &Arc<SourceFile>) -> Result<Vec<Token>, Finding> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut gap = Gap::Space;
    let mut start = 0;

    while start < file.text.len() {
        let has_escapes = gap == Gap::None && tokens.last().is_some_and(|prefix| prefix.is("E"));
        let lexeme = next_lexeme(&file.text[start..], has_escapes).map_err(|unclosed| {
            Finding::error(
                Code::Syntax,
                format!("this {} is never closed", unclosed.what),
            )
            .at(&file.span(start..start + unclosed.opener_length))
        })?;
        let range = start..start + lexeme.length;
        let text = &file.text[range.clone()];
        start = range.end;

        let Some(kind) = lexeme.kind else {
            if text.contains('\n') {
                gap = Gap::Line;
            } else if gap == Gap::None {
                gap = Gap::Space;
            }
            continue;
        };

        let span = file.span(range);
        if tokens.len() == MAX_SCRIPT_TOKENS {
            let message = format!("a script may have at most {MAX_SCRIPT_TOKENS} tokens");
            return Err(Finding::bad_input(Code::TooLarge, message).at(&span));
        }

        tokens.push(Token {
            kind,
            text: text.to_owned(),
            gap,
            span,
            unset_variable: None,
        });
        gap = Gap::None;
    }
    Ok(tokens)
}

/// The tokens of SQL that is in no script. They all point at `span`.
pub fn tokenize_at(sql: &str, span: &Span) -> Result<Vec<Token>, Finding> {
    let mut tokens = tokenize(&SourceFile::new("", sql)).map_err(|finding| finding.at(span))?;
    for token in &mut tokens {
        token.span = span.clone();
    }
    Ok(tokens)
}

#[cfg(test)]
pub fn tokens_of(sql: &str) -> Vec<Token> {
    tokenize(&SourceFile::new("q.sql", sql)).unwrap()
}

struct Lexeme {
    /// None for blanks and comments.
    kind: Option<TokenKind>,
    length: usize,
}

struct Unclosed {
    what: &'static str,
    opener_length: usize,
}

/// What `text` starts with. `has_escapes` is true after the `E` of `E'…'`.
fn next_lexeme(text: &str, has_escapes: bool) -> Result<Lexeme, Unclosed> {
    const PAIRS: [&str; 6] = ["<=", ">=", "<>", "!=", "||", "=>"];

    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let blank = |length| Lexeme { kind: None, length };
    let token = |kind, length| Lexeme {
        kind: Some(kind),
        length,
    };
    let unclosed = |what, opener_length| Unclosed {
        what,
        opener_length,
    };

    let first = text.chars().next().unwrap_or(' ');
    Ok(match first {
        _ if is_blank(first) => blank(run(is_blank)),
        '-' | '/' if text[1..].starts_with(first) => blank(run(|c| c != '\n' && c != '\r')),
        '/' if text.starts_with("/*") => {
            let length = text[2..].find("*/").ok_or(unclosed("comment", 2))? + 4;
            if text.starts_with("/*+") {
                token(TokenKind::Hint, length)
            } else {
                blank(length)
            }
        }
        '\'' => {
            let length = if has_escapes {
                escaped_length(text)
            } else {
                quoted_length(text, '\'')
            };
            token(TokenKind::Text, length.ok_or(unclosed("string", 1))?)
        }
        '`' => {
            let length = quoted_length(text, '`').ok_or(unclosed("name", 1))?;
            token(TokenKind::QuotedName, length)
        }
        '0'..='9' => token(TokenKind::Number, number_length(text)),
        '.' if text[1..].starts_with(|c: char| c.is_ascii_digit()) => {
            token(TokenKind::Number, number_length(text))
        }
        _ if is_word(first) => {
            let length = word_length(text).ok_or(unclosed("variable", first.len_utf8()))?;
            token(TokenKind::Word, length)
        }
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => token(TokenKind::Symbol, 2),
        _ => token(TokenKind::Symbol, first.len_utf8()),
    })
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// A `${VAR}` counts as part of the word around it.
fn word_length(text: &str) -> Option<usize> {
    let mut length = 0;
    loop {
        length += text[length..]
            .find(|c| !is_word(c))
            .unwrap_or(text.len() - length);
        if !(text[..length].ends_with('$') && text[length..].starts_with('{')) {
            return Some(length);
        }
        length += text[length..].find('}')? + 1;
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut length = 0;
    // A doubled quote reads as two quoted runs that touch.
    while text[length..].starts_with(quote) {
        length += text[length + 1..].find(quote)? + 2;
    }
    Some(length)
}

/// Here a backslash also takes the quote after it.
fn escaped_length(text: &str) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.as_bytes().get(length..)? {
            [b'\\', ..] | [b'\'', b'\'', ..] => length += 2,
            [b'\'', ..] => return Some(length + 1),
            _ => length += 1,
        }
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_from = |at: usize| {
        let digits = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit());
        at + digits.count()
    };

    let mut length = digits_from(0);
    if bytes.get(length) == Some(&b'.') {
        length = digits_from(length + 1);
    }
    match bytes[length..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_from(length + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(length + 2),
        _ => length,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tokens::token::render;

    fn texts(sql: &str) -> Vec<String> {
        tokens_of(sql).into_iter().map(|token| token.text).collect()
    }

    #[test]
    fn each_of_these_is_one_token_of_its_kind() {
        for (sql, kind) in [
            ("é_1$", TokenKind::Word),
            ("t_${A.b-c}_x", TokenKind::Word),
            ("`a``;b`", TokenKind::QuotedName),
            ("'it''s -- \n'", TokenKind::Text),
            ("1.5e-3", TokenKind::Number),
            (".5", TokenKind::Number),
            ("=>", TokenKind::Symbol),
            ("/*+ A */", TokenKind::Hint),
        ] {
            let tokens = tokens_of(sql);

            assert_eq!(tokens.len(), 1, "{sql}");
            assert_eq!((tokens[0].kind, tokens[0].span.text()), (kind, sql));
        }
    }

    #[test]
    fn a_token_ends_where_flink_ends_it() {
        assert_eq!(texts("1e+x"), ["1", "e", "+", "x"]);
        assert_eq!(texts("a>>b"), ["a", ">", ">", "b"]);
        assert_eq!(texts(r"E'\'' '\'"), ["E", r"'\''", r"'\'"]);
    }

    #[test]
    fn rendering_drops_comments_and_keeps_line_breaks() {
        let tokens = tokens_of("\u{feff} a/* x */b -- y\n\n\tc(d) // z");

        assert_eq!(render(&tokens), "a b\nc(d)");
    }

    #[test]
    fn what_is_never_closed_is_named_at_its_start() {
        for (opener, what) in [
            ("'", "string"),
            ("`", "name"),
            ("/*", "comment"),
            ("${", "variable"),
        ] {
            let finding = tokenize(&SourceFile::new("", format!("a\n {opener}b"))).unwrap_err();
            let location = finding.location.unwrap();

            assert_eq!(finding.message, format!("this {what} is never closed"));
            assert_eq!((location.line, location.column), (2, 2));
        }
    }

    const SOUP: &str =
        r"(SELECT|E|a|é\$\{|`b;`|'c;''d'|-- e;\n|/\* f; \*/|[;(),=<>. \n\t-]|\$\{X\}|1\.5){0,25}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn rendered_tokens_read_back_the_same(sql in SOUP) {
            if let Ok(tokens) = tokenize(&SourceFile::new("", sql.as_str())) {
                prop_assert_eq!(texts(&render(&tokens)), texts(&sql));
            }
        }
    }
}
