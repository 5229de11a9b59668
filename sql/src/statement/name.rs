//! The name of a table, a view or another object of a catalog.

use common::finding::Finding;
use common::source::Span;

use crate::tokens::{Cursor, Token, span_of};

/// `a`, `a.b` or `a.b.c`.
#[derive(Debug, Clone)]
pub struct Name {
    pub parts: Vec<String>,
    pub tokens: Vec<Token>,
    pub span: Span,
}

impl Name {
    pub fn last(&self) -> &str {
        &self.parts[self.parts.len() - 1]
    }

    pub(super) fn read(cursor: &mut Cursor) -> Result<Self, Finding> {
        let start = cursor.position;
        let mut parts = vec![cursor.identifier()?.value()];
        while parts.len() < 3 && cursor.eat(".") {
            parts.push(cursor.identifier()?.value());
        }

        let tokens = cursor.since(start);
        Ok(Self {
            parts,
            span: span_of(tokens),
            tokens: tokens.to_vec(),
        })
    }
}
