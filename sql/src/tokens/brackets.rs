//! Finds tokens outside brackets, with no need to understand what the brackets hold.

use super::token::Token;

/// The places of the tokens that are in no brackets. An outermost bracket itself is one of them.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..tokens.len()).filter(move |index| {
        let token = &tokens[*index];
        if token.closes_bracket() {
            depth = depth.saturating_sub(1);
        }

        let is_outermost = depth == 0;
        if token.opens_bracket() {
            depth += 1;
        }
        is_outermost
    })
}

/// How many tokens stand before the first of `words` outside brackets, or before the bracket that
/// closes around them all.
pub fn length_before(tokens: &[Token], words: &[&str]) -> usize {
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate() {
        if depth == 0 && (token.closes_bracket() || token.is_any(words)) {
            return index;
        }

        if token.opens_bracket() {
            depth += 1;
        } else if token.closes_bracket() {
            depth -= 1;
        }
    }
    tokens.len()
}

/// If `tokens` start with `(`: what it holds, and what follows it.
pub fn bracketed(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    if !tokens.first()?.is("(") {
        return None;
    }

    let close = outermost(tokens).nth(1)?;
    Some((&tokens[1..close], &tokens[close + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::lexer::tokens_of;
    use crate::tokens::token::render;

    #[test]
    fn a_run_ends_at_a_word_outside_brackets_or_at_its_own_bracket() {
        assert_eq!(length_before(&tokens_of("f(a, b[1, 2]), c"), &[","]), 11);
        assert_eq!(length_before(&tokens_of("(a) b) , c"), &[","]), 4);
        assert_eq!(length_before(&tokens_of("(a, b"), &[","]), 4);
    }

    #[test]
    fn a_bracket_holds_all_up_to_its_partner() {
        let tokens = tokens_of("(a (b)) c");

        let (inside, rest) = bracketed(&tokens).unwrap();

        assert_eq!([render(inside), render(rest)], ["a (b)", "c"]);
        assert!(bracketed(&tokens[..4]).is_none());
    }
}
