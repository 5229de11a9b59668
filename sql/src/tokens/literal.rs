//! Text and names in quotes, as Flink reads them.

use std::iter::Peekable;
use std::str::Chars;

use super::token::{Token, TokenKind};

pub fn quote_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn quote_identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Decodes `'a'`, `E'\x61'`, `U&'\0061'` and `N'a'`. None if `tokens` are anything else.
pub fn decode_literal(tokens: &[Token]) -> Option<String> {
    let (text, prefix) = tokens.split_last()?;
    if text.kind != TokenKind::Text {
        return None;
    }

    match prefix {
        [] => Some(text.value()),
        [national] if national.is("N") => Some(text.value()),
        [escaped] if escaped.is("E") => unescape(&text.value(), c_escape),
        [unicode, and] if unicode.is("U") && and.is("&") => unescape(&text.value(), unicode_escape),
        _ => None,
    }
}

type Rest<'a> = Peekable<Chars<'a>>;

/// `escape` reads what follows a backslash.
fn unescape(text: &str, escape: fn(&mut Rest) -> Option<char>) -> Option<String> {
    let mut rest = text.chars().peekable();
    let mut decoded = String::new();
    while let Some(next) = rest.next() {
        decoded.push(if next == '\\' {
            escape(&mut rest)?
        } else {
            next
        });
    }
    Some(decoded)
}

fn c_escape(rest: &mut Rest) -> Option<char> {
    if rest.peek()?.is_digit(8) {
        return code_point(rest, 8, 3);
    }

    match rest.next()? {
        'x' => code_point(rest, 16, 2),
        'u' => code_point(rest, 16, 4),
        'U' => code_point(rest, 16, 8),
        'b' => Some('\u{8}'),
        'f' => Some('\u{c}'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        other => Some(other),
    }
}

fn unicode_escape(rest: &mut Rest) -> Option<char> {
    rest.next_if_eq(&'\\').or_else(|| code_point(rest, 16, 4))
}

fn code_point(rest: &mut Rest, radix: u32, most_digits: usize) -> Option<char> {
    let digits = std::iter::from_fn(|| rest.next_if(|digit| digit.is_digit(radix)));
    let digits: String = digits.take(most_digits).collect();
    char::from_u32(u32::from_str_radix(&digits, radix).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::lexer::tokens_of;

    fn decode(sql: &str) -> Option<String> {
        decode_literal(&tokens_of(sql))
    }

    #[test]
    fn each_spelling_gives_the_same_text() {
        for sql in [
            "'path'",
            "N'path'",
            r"E'p\x61th'",
            r"e'\160\u0061th'",
            r"U&'p\0061th'",
        ] {
            assert_eq!(decode(sql).as_deref(), Some("path"), "{sql}");
        }
        assert_eq!(decode(r"E'it\'s'").as_deref(), Some("it's"));
    }

    #[test]
    fn what_is_quoted_reads_back() {
        let text = "it's `odd`";

        assert_eq!(tokens_of(&quote_literal(text))[0].value(), text);
        assert_eq!(tokens_of(&quote_identifier(text))[0].value(), text);
    }

    #[test]
    fn what_is_no_single_literal_is_not_guessed_at() {
        for sql in ["path", "'pa'\n'th'", "U&'p!0061th' UESCAPE '!'", r"E'\xZZ'"] {
            assert_eq!(decode(sql), None, "{sql}");
        }
    }
}
