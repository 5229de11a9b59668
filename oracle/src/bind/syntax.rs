//! Parses a query's tokens, and finds where its parts were written.

use common::source::Span;
use sql::{Token, TokenKind, span_of};
use sqlparser::ast::{self, Spanned};
use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{self, Location, TokenWithSpan, Tokenizer};

use crate::values::{Result, unsupported};

#[derive(Debug)]
struct Flink;

impl Dialect for Flink {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || character == '_'
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_group_by_expr(&self) -> bool {
        true
    }

    fn supports_values_as_table_factor(&self) -> bool {
        true
    }

    fn require_interval_qualifier(&self) -> bool {
        true
    }

    /// `TABLE t PARTITION BY (a, b)` becomes `TABLE` before the tuple `(t, a, b)`.
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<ast::Expr, ParserError>> {
        if !parser.peek_keyword(Keyword::TABLE) {
            return None;
        }
        let prefix = ast::Ident::with_span(parser.next_token().span, "TABLE");
        let mut table = || {
            let mut parts = vec![ast::Expr::CompoundIdentifier(
                parser.parse_multipart_name()?,
            )];
            if parser.parse_keywords(&[Keyword::PARTITION, Keyword::BY]) {
                match parser.parse_expr()? {
                    ast::Expr::Tuple(keys) => parts.extend(keys),
                    key => parts.push(key),
                }
            }
            Ok(Box::new(ast::Expr::Tuple(parts)))
        };
        Some(table().map(|value| ast::Expr::Prefixed { prefix, value }))
    }
}

trait MultipartName {
    fn parse_multipart_name(&mut self) -> Result<Vec<ast::Ident>, ParserError>;
}

impl MultipartName for Parser<'_> {
    fn parse_multipart_name(&mut self) -> Result<Vec<ast::Ident>, ParserError> {
        let mut parts = vec![self.parse_identifier()?];
        while self.consume_token(&tokenizer::Token::Period) {
            parts.push(self.parse_identifier()?);
        }
        Ok(parts)
    }
}

/// The tokens of one query or expression. To sqlparser, a token's column is its number.
#[derive(Clone, Copy)]
pub(super) struct Syntax<'a>(pub &'a [Token]);

impl Syntax<'_> {
    pub fn query(self) -> Result<Box<ast::Query>> {
        self.parse(|parser| parser.parse_query())
    }

    pub fn expression(self) -> Result<ast::Expr> {
        self.parse(|parser| parser.parse_expr())
    }

    fn parse<T>(self, parse: impl FnOnce(&mut Parser) -> Result<T, ParserError>) -> Result<T> {
        let tokens = self.0.iter().zip(1..).map(|(token, column)| {
            let at = Location::new(1, column);
            Ok(TokenWithSpan::new(
                convert(token)?,
                tokenizer::Span::new(at, at),
            ))
        });
        let mut parser = Parser::new(&Flink)
            .with_recursion_limit(sql::MAX_NESTING * 4)
            .with_tokens_with_locations(tokens.collect::<Result<_>>()?);
        let column = match parse(&mut parser) {
            Ok(parsed) if parser.peek_token().token == tokenizer::Token::EOF => return Ok(parsed),
            Ok(_) => Some(parser.peek_token().span.start.column as usize),
            Err(error) => error
                .to_string()
                .rsplit_once("Column: ")
                .and_then(|(_, n)| n.parse().ok()),
        };
        let token = column.and_then(|column: usize| self.0.get(column.wrapping_sub(1)));
        Err(unsupported(
            "this syntax",
            &token.map_or_else(|| self.whole(), |t| t.span.clone()),
        ))
    }

    pub fn whole(self) -> Span {
        span_of(self.0)
    }

    pub fn of(self, node: &impl Spanned) -> Span {
        self.at(node.span())
    }

    pub fn at(self, span: tokenizer::Span) -> Span {
        self.indices(span)
            .map_or_else(|| self.whole(), |(first, last)| self.balanced(first, last))
    }

    /// The call that a node is the first argument of, as in `CAST(node AS …)`.
    pub fn call_around(self, node: &impl Spanned) -> Span {
        let Some((first, last)) = self.indices(node.span()) else {
            return self.whole();
        };
        let open = self.0[..first]
            .iter()
            .rposition(|token| token.is("("))
            .unwrap_or(first);
        self.balanced(open.saturating_sub(1), last)
    }

    /// From the last `keyword` before a node to its end.
    pub fn clause(self, keyword: &str, span: tokenizer::Span) -> Span {
        let Some((first, last)) = self.indices(span) else {
            return self.whole();
        };
        self.balanced(
            self.0[..first]
                .iter()
                .rposition(|t| t.is(keyword))
                .unwrap_or(first),
            last,
        )
    }

    fn indices(self, span: tokenizer::Span) -> Option<(usize, usize)> {
        let index = |at: Location| {
            (at.column as usize)
                .checked_sub(1)
                .filter(|i| *i < self.0.len())
        };
        index(span.start)
            .zip(index(span.end))
            .filter(|(first, last)| first <= last)
    }

    /// sqlparser leaves keywords and closing brackets out of its spans.
    fn balanced(self, mut first: usize, mut last: usize) -> Span {
        let tokens = self.0;
        let is_any = |index: usize, words: &[&str]| {
            tokens
                .get(index)
                .is_some_and(|token| words.iter().any(|word| token.is(word)))
        };
        if tokens[last].kind == TokenKind::Text && is_any(last.wrapping_sub(1), &["INTERVAL"]) {
            last += if is_any(last + 2, &["TO"]) { 3 } else { 1 };
        }
        if tokens[first].kind == TokenKind::Text
            && is_any(
                first.wrapping_sub(1),
                &["INTERVAL", "TIMESTAMP", "DATE", "TIME"],
            )
        {
            first -= 1;
        }
        let step = |token: &Token| i32::from(token.is("(")) - i32::from(token.is(")"));
        last = last.min(tokens.len() - 1);
        let (mut depth, mut lowest) = (0, 0);
        for token in &tokens[first..=last] {
            depth += step(token);
            lowest = lowest.min(depth);
        }
        depth -= lowest;
        while lowest < 0 && first > 0 {
            first -= 1;
            lowest += step(&tokens[first]);
        }
        while last + 1 < tokens.len()
            && (depth > 0 || (tokens[last].is_name() && is_any(last + 1, &["("])))
        {
            last += 1;
            depth += step(&tokens[last]);
        }
        last += usize::from(is_any(last + 1, &["ASC", "DESC"]));
        span_of(&tokens[first..=last])
    }
}

fn convert(token: &Token) -> Result<tokenizer::Token> {
    Ok(match token.kind {
        TokenKind::Word => tokenizer::Token::make_word(&token.text, None),
        TokenKind::QuotedName => tokenizer::Token::make_word(&token.value(), Some('`')),
        TokenKind::Text => tokenizer::Token::SingleQuotedString(token.value()),
        TokenKind::Number => tokenizer::Token::Number(token.text.clone(), false),
        TokenKind::Hint => return Err(unsupported("a hint", &token.span)),
        TokenKind::Symbol => {
            let symbol = Tokenizer::new(&Flink, &token.text)
                .tokenize()
                .ok()
                .and_then(|mut all| all.pop());
            symbol.ok_or_else(|| unsupported("this syntax", &token.span))?
        }
    })
}

/// The parts of a name, if it is a plain one.
pub(super) fn name_parts(name: &ast::ObjectName) -> Vec<String> {
    name.0
        .iter()
        .filter_map(|part| Some(part.as_ident()?.value.clone()))
        .collect()
}

/// The arguments of a call, with their names where they have any.
pub(super) fn arguments(all: &[ast::FunctionArg]) -> Option<Vec<(Option<String>, &ast::Expr)>> {
    use ast::FunctionArg::{Named, Unnamed};
    use ast::FunctionArgExpr::Expr;
    let pairs = all.iter().map(|argument| match argument {
        Unnamed(Expr(expr)) => Some((None, expr)),
        Named {
            name,
            arg: Expr(expr),
            ..
        } => Some((Some(name.value.to_lowercase()), expr)),
        _ => None,
    });
    pairs.collect()
}

/// The upper-case name and the arguments of a call such as `f(a, b)`.
pub(super) fn plain_call(expr: &ast::Expr) -> Option<(String, &[ast::FunctionArg])> {
    let ast::Expr::Function(function) = expr else {
        return None;
    };
    let ast::FunctionArguments::List(list) = &function.args else {
        return None;
    };
    Some((
        name_parts(&function.name).join(".").to_uppercase(),
        &list.args,
    ))
}
