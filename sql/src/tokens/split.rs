//! Cuts a script's tokens into statements, and keeps each within the limits.

use common::finding::{Code, Finding};

use super::token::Token;

/// The deepest that brackets and `CASE` may nest.
pub const MAX_NESTING: usize = 200;
const MAX_STATEMENT_TOKENS: usize = 200_000;

/// Splits at each `;`. No statement is empty.
pub fn split_statements(tokens: &[Token]) -> Result<Vec<&[Token]>, Finding> {
    let mut statements = Vec::new();
    for statement in tokens.split(|token| token.is(";")) {
        if !statement.is_empty() {
            check_nesting(statement)?;
            check_length(statement)?;
            statements.push(statement);
        }
    }
    Ok(statements)
}

fn check_nesting(statement: &[Token]) -> Result<(), Finding> {
    // Counted apart, so that a stray `END` does not close a bracket.
    let mut brackets = 0usize;
    let mut cases = 0usize;

    for token in statement {
        if token.opens_bracket() {
            brackets += 1;
        } else if token.closes_bracket() {
            brackets = brackets.saturating_sub(1);
        } else if token.is("CASE") {
            cases += 1;
        } else if token.is("END") {
            cases = cases.saturating_sub(1);
        }

        if brackets + cases > MAX_NESTING {
            let message = format!("SQL may be nested at most {MAX_NESTING} deep");
            return Err(Finding::bad_input(Code::TooDeep, message).at(&token.span));
        }
    }
    Ok(())
}

fn check_length(statement: &[Token]) -> Result<(), Finding> {
    let Some(token) = statement.get(MAX_STATEMENT_TOKENS) else {
        return Ok(());
    };
    let message = format!("a statement may have at most {MAX_STATEMENT_TOKENS} tokens");
    Err(Finding::bad_input(Code::TooLarge, message).at(&token.span))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::lexer::tokens_of;
    use crate::tokens::token::render;

    fn split(sql: &str) -> Result<Vec<String>, Code> {
        let tokens = tokens_of(sql);
        let statements = split_statements(&tokens).map_err(|finding| finding.code)?;
        Ok(statements.into_iter().map(render).collect())
    }

    #[test]
    fn only_a_semicolon_outside_quotes_and_comments_ends_a_statement() {
        let statements = split("a ';' `;` /* ; */ b;; -- ;\n c").unwrap();

        assert_eq!(statements, ["a ';' `;` b", "c"]);
    }

    #[test]
    fn brackets_and_case_count_towards_one_depth() {
        let deepest = "( CASE ".repeat(MAX_NESTING / 2);

        assert!(split(&deepest).is_ok());
        assert_eq!(split(&(deepest + "[")), Err(Code::TooDeep));
        assert_eq!(split(&"( END ".repeat(201)), Err(Code::TooDeep));
    }

    #[test]
    fn a_statement_past_the_limit_of_tokens_is_refused() {
        let tokens = vec![tokens_of("a").remove(0); MAX_STATEMENT_TOKENS + 1];

        assert!(split_statements(&tokens[1..]).is_ok());
        assert_eq!(split_statements(&tokens).unwrap_err().code, Code::TooLarge);
    }
}
