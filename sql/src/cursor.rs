//! Steps through the tokens of one statement.

use super::statement::Name;
use super::token::{Token, TokenKind, span_of};
use common::finding::{Code, Finding};

pub(super) struct Cursor<'a> {
    tokens: &'a [Token],
    pub position: usize,
}

impl<'a> Cursor<'a> {
    /// `tokens` is never empty.
    pub fn new(tokens: &'a [Token]) -> Self {
        Self {
            tokens,
            position: 0,
        }
    }

    pub fn rest(&self) -> &'a [Token] {
        &self.tokens[self.position..]
    }

    pub fn since(&self, start: usize) -> &'a [Token] {
        &self.tokens[start..self.position]
    }

    /// Whether the space-separated `words` come next.
    pub fn sees(&self, words: &str) -> bool {
        let mut rest = self.rest().iter();
        words
            .split(' ')
            .all(|word| rest.next().is_some_and(|token| token.is(word)))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let seen = self.sees(words);
        if seen {
            self.position += words.split(' ').count();
        }
        seen
    }

    pub fn expect(&mut self, words: &str) -> Result<(), Finding> {
        if self.eat(words) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{words}`")))
        }
    }

    pub fn expect_end(&self) -> Result<(), Finding> {
        if self.rest().is_empty() {
            Ok(())
        } else {
            Err(self.expected("`;`"))
        }
    }

    pub fn expected(&self, what: &str) -> Finding {
        let (place, token) = match self.rest().first() {
            Some(token) => ("here", token),
            None => ("after this", &self.tokens[self.tokens.len() - 1]),
        };
        Finding::error(Code::Syntax, format!("expected {what} {place}")).at(&token.span)
    }

    pub fn take_if(&mut self, fits: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        let token = self.rest().first().filter(|token| fits(token))?;
        self.position += 1;
        Some(token)
    }

    pub fn identifier(&mut self) -> Result<&'a Token, Finding> {
        self.take_if(Token::is_name)
            .ok_or_else(|| self.expected("a name"))
    }

    pub fn text(&mut self) -> Result<&'a Token, Finding> {
        self.take_if(|token| token.kind == TokenKind::Text)
            .ok_or_else(|| self.expected("a string in single quotes"))
    }

    pub fn number(&mut self) -> Result<u32, Finding> {
        let number = self
            .rest()
            .first()
            .and_then(|token| token.text.parse().ok());
        let number = number.ok_or_else(|| self.expected("a whole number"))?;
        self.position += 1;
        Ok(number)
    }

    /// `a`, `a.b` or `a.b.c`.
    pub fn name(&mut self) -> Result<Name, Finding> {
        let start = self.position;
        let mut parts = vec![self.identifier()?.value()];
        while parts.len() < 3 && self.eat(".") {
            parts.push(self.identifier()?.value());
        }
        let tokens = self.since(start);
        Ok(Name {
            parts,
            span: span_of(tokens),
            tokens: tokens.to_vec(),
        })
    }

    /// `(item, item, …)`.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Finding>,
    ) -> Result<Vec<T>, Finding> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn names(&mut self) -> Result<Vec<String>, Finding> {
        self.list(|cursor| cursor.identifier().map(Token::value))
    }

    /// The tokens up to the next `,`, `)` or `COMMENT` that is outside brackets.
    pub fn expression(&mut self) -> Result<Vec<Token>, Finding> {
        let start = self.position;
        let mut depth = 0usize;
        for token in self.rest() {
            let closes = token.is(")") || token.is("]");
            if depth == 0 && (closes || token.is(",") || token.is("COMMENT")) {
                break;
            }
            depth = depth + usize::from(token.is("(") || token.is("[")) - usize::from(closes);
            self.position += 1;
        }
        if self.position == start {
            return Err(self.expected("an expression"));
        }
        Ok(self.since(start).to_vec())
    }

    /// All that is left, which must be something.
    pub fn query(&mut self) -> Result<Vec<Token>, Finding> {
        if self.rest().is_empty() {
            return Err(self.expected("a query"));
        }
        let query = self.rest().to_vec();
        self.position = self.tokens.len();
        Ok(query)
    }

    pub fn skip_comment(&mut self) -> Result<(), Finding> {
        if self.eat("COMMENT") {
            self.text().map(drop)
        } else {
            Ok(())
        }
    }
}
