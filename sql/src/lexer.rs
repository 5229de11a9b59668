//! Cuts a script into tokens and statements by Flink's rules.

use std::sync::Arc;

use super::token::{Gap, Token, TokenKind};
use common::finding::{Code, Finding};
use common::source::SourceFile;

/// The deepest that brackets may nest.
pub const MAX_NESTING: usize = 200;
pub const MAX_STATEMENT_TOKENS: usize = 200_000;
const MAX_SCRIPT_TOKENS: usize = 2_000_000;

pub fn tokenize(file: &Arc<SourceFile>) -> Result<Vec<Token>, Finding> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut gap = Gap::Space;
    let mut start = 0;
    while start < file.text.len() {
        let rest = &file.text[start..];
        let has_escapes = gap == Gap::None && tokens.last().is_some_and(|prefix| prefix.is("E"));
        let (kind, length) = next_lexeme(rest, has_escapes).map_err(|(what, opener)| {
            Finding::error(Code::Syntax, format!("this {what} is never closed"))
                .at(&file.span(start..start + opener))
        })?;
        let text = &rest[..length];
        match kind {
            None if text.contains('\n') => gap = Gap::Line,
            None if gap == Gap::None => gap = Gap::Space,
            None => {}
            Some(kind) => {
                let span = file.span(start..start + length);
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
        }
        start += length;
    }
    Ok(tokens)
}

/// The kind (none for blanks and comments) and length of what `text` starts with. The error
/// names what is left open, with the length of its opener. `has_escapes` is true after the `E` of
/// `E'…'`.
fn next_lexeme(
    text: &str,
    has_escapes: bool,
) -> Result<(Option<TokenKind>, usize), (&'static str, usize)> {
    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let first = text.chars().next().unwrap_or(' ');
    Ok(match first {
        _ if is_blank(first) => (None, run(is_blank)),
        '-' | '/' if text[1..].starts_with(first) => (None, run(|c| c != '\n' && c != '\r')),
        '/' if text.starts_with("/*") => {
            let length = text[2..].find("*/").ok_or(("comment", 2))? + 4;
            (text.starts_with("/*+").then_some(TokenKind::Hint), length)
        }
        '\'' if has_escapes => (
            Some(TokenKind::Text),
            escaped_length(text).ok_or(("string", 1))?,
        ),
        '\'' => (
            Some(TokenKind::Text),
            quoted_length(text, '\'').ok_or(("string", 1))?,
        ),
        '`' => (
            Some(TokenKind::QuotedName),
            quoted_length(text, '`').ok_or(("name", 1))?,
        ),
        '0'..='9' => (Some(TokenKind::Number), number_length(text)),
        '.' if text[1..].starts_with(|c: char| c.is_ascii_digit()) => {
            (Some(TokenKind::Number), number_length(text))
        }
        _ if is_word(first) => (
            Some(TokenKind::Word),
            word_length(text).ok_or(("variable", first.len_utf8()))?,
        ),
        _ => {
            let pair = ["<=", ">=", "<>", "!=", "||", "=>"]
                .iter()
                .any(|pair| text.starts_with(pair));
            (
                Some(TokenKind::Symbol),
                if pair { 2 } else { first.len_utf8() },
            )
        }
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
        at + bytes[at..]
            .iter()
            .take_while(|b| b.is_ascii_digit())
            .count()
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

/// Splits at each `;`, and refuses a statement past the limits of size and nesting.
pub fn split_statements(tokens: &[Token]) -> Result<Vec<&[Token]>, Finding> {
    let statements = tokens
        .split(|token| token.is(";"))
        .filter(|tokens| !tokens.is_empty());
    statements
        .map(|statement| check_limits(statement).map(|()| statement))
        .collect()
}

fn check_limits(statement: &[Token]) -> Result<(), Finding> {
    let mut depth = 0usize;
    for token in statement {
        if token.is("(") || token.is("[") || token.is("CASE") {
            depth += 1;
        } else if token.is(")") || token.is("]") || token.is("END") {
            depth = depth.saturating_sub(1);
        }
        if depth > MAX_NESTING {
            let message = format!("SQL may be nested at most {MAX_NESTING} deep");
            return Err(Finding::bad_input(Code::TooDeep, message).at(&token.span));
        }
    }
    match statement.get(MAX_STATEMENT_TOKENS) {
        Some(token) => {
            let message = format!("a statement may have at most {MAX_STATEMENT_TOKENS} tokens");
            Err(Finding::bad_input(Code::TooLarge, message).at(&token.span))
        }
        None => Ok(()),
    }
}
