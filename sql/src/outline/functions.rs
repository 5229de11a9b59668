//! Flink's functions of the clock and of chance. In each, `rest` is what follows `token`.

use super::clauses::find;
use crate::tokens::Token;
use crate::tokens::brackets::bracketed;

pub(super) fn reads_clock(token: &Token, rest: &[Token]) -> bool {
    const KEYWORDS: [&str; 5] = [
        "CURRENT_DATE",
        "CURRENT_TIME",
        "CURRENT_TIMESTAMP",
        "LOCALTIME",
        "LOCALTIMESTAMP",
    ];
    const CALLS: [&str; 5] = [
        "CURRENT_ROW_TIMESTAMP",
        "MATCH_PROCTIME",
        "NOW",
        "PROCTIME",
        "UNIX_TIMESTAMP",
    ];

    token.is_any(&KEYWORDS) || (token.is_any(&CALLS) && matches!(bracketed(rest), Some(([], _))))
}

/// With a seed, the same numbers come in each run.
pub(super) fn is_draw(token: &Token, rest: &[Token]) -> bool {
    let arguments = || bracketed(rest).map(|(arguments, _)| arguments);
    if token.is("RAND") || token.is("UUID") {
        return arguments().is_some_and(<[Token]>::is_empty);
    }
    token.is("RAND_INTEGER") && arguments().is_some_and(|bound| find(bound, &[","]).is_none())
}

pub(super) fn draws_by_chance(tokens: &[Token]) -> bool {
    (0..tokens.len()).any(|index| is_draw(&tokens[index], &tokens[index + 1..]))
}
