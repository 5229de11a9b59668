//! Cuts a query's tokens into clauses, with no need to understand them.

use crate::tokens::brackets::outermost;
use crate::tokens::{Token, TokenKind};

/// The words that end a select list or a `FROM`.
const CLAUSES: [&str; 10] = [
    "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "OFFSET", "FETCH",
];

/// The first of `words` outside brackets.
pub(super) fn find(tokens: &[Token], words: &[&str]) -> Option<usize> {
    // `IS DISTINCT FROM` and `WITHIN GROUP` start no clause.
    let is_in_phrase = |index: usize| match &tokens[..=index] {
        [.., before, word] => {
            (before.is("DISTINCT") && word.is("FROM")) || (before.is("WITHIN") && word.is("GROUP"))
        }
        _ => false,
    };
    outermost(tokens).find(|index| tokens[*index].is_any(words) && !is_in_phrase(*index))
}

pub(super) fn before<'t>(tokens: &'t [Token], words: &[&str]) -> &'t [Token] {
    &tokens[..find(tokens, words).unwrap_or(tokens.len())]
}

pub(super) fn after<'t>(tokens: &'t [Token], word: &str) -> Option<&'t [Token]> {
    Some(&tokens[find(tokens, &[word])? + 1..])
}

/// The pieces between those `words` that are outside brackets.
pub(super) fn split<'t>(mut tokens: &'t [Token], words: &[&str]) -> Vec<&'t [Token]> {
    let mut pieces = Vec::new();
    while let Some(index) = find(tokens, words) {
        pieces.push(&tokens[..index]);
        tokens = &tokens[index + 1..];
    }

    pieces.push(tokens);
    pieces
}

/// Without any of `words`, or hints, at the start.
pub(super) fn skip<'t>(tokens: &'t [Token], words: &[&str]) -> &'t [Token] {
    let is_skipped = |token: &&Token| token.kind == TokenKind::Hint || token.is_any(words);
    &tokens[tokens.iter().take_while(is_skipped).count()..]
}

/// What follows `word`, up to the next clause.
pub(super) fn clause<'t>(query: &'t [Token], word: &str) -> Option<&'t [Token]> {
    Some(before(after(query, word)?, &CLAUSES))
}

/// One entry of a select list.
pub(super) struct Item<'t> {
    pub expression: &'t [Token],
    pub name: Option<String>,
}

impl<'t> Item<'t> {
    pub fn list(tokens: &'t [Token]) -> Vec<Self> {
        split(skip(tokens, &["DISTINCT", "ALL"]), &[","])
            .into_iter()
            .map(Self::new)
            .collect()
    }

    fn new(tokens: &'t [Token]) -> Self {
        const OPERATORS: [&str; 5] = ["AND", "OR", "NOT", "LIKE", "FROM"];

        let Some((last, rest)) = tokens.split_last().filter(|(last, _)| last.is_name()) else {
            return Self {
                expression: tokens,
                name: None,
            };
        };
        let ends_value = |token: &Token| match token.kind {
            TokenKind::Symbol => token.closes_bracket(),
            _ => !token.is_any(&OPERATORS),
        };

        let expression = match rest {
            [expression @ .., keyword] if keyword.is("AS") => expression,
            [.., previous] if ends_value(previous) => rest,
            _ => tokens,
        };
        Self {
            expression,
            name: Some(last.value()),
        }
    }

    pub fn is_star(&self) -> bool {
        self.expression.last().is_some_and(|token| token.is("*"))
    }
}
