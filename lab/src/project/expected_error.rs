//! `error = "…"`: a step that Flink must reject.

use common::finding::{Code, Finding};
use common::source::Span;
use regex::Regex;

/// What Flink's message must hold: the text itself, or a match of it as a regular expression.
#[derive(Debug, Clone)]
pub struct ExpectedError {
    text: String,
    pattern: Option<Regex>,
    pub span: Span,
}

impl ExpectedError {
    pub(super) fn new(text: &str, span: Span) -> Result<Self, Finding> {
        let expected = Self {
            text: text.to_owned(),
            pattern: Regex::new(text).ok(),
            span,
        };
        if !text.trim().is_empty() && !expected.matches("") {
            return Ok(expected);
        }

        let help = match text.trim() {
            "" => "write a part of the message that Flink must give".to_owned(),
            _ => format!(
                "it is also read as a regular expression; for the text itself, write error = {}",
                toml::Value::from(regex::escape(text))
            ),
        };
        let message = "this pattern matches empty text, and so would match every error";
        Err(Finding::bad_input(Code::Manifest, message)
            .at(&expected.span)
            .help(help))
    }

    pub fn matches(&self, message: &str) -> bool {
        let pattern = self.pattern.as_ref();
        message.contains(&self.text) || pattern.is_some_and(|pattern| pattern.is_match(message))
    }
}

#[cfg(test)]
mod tests {
    use common::source::SourceFile;

    use super::*;

    fn expect(text: &str) -> Result<ExpectedError, Finding> {
        ExpectedError::new(text, SourceFile::new("lab.toml", "").span(0..0))
    }

    #[test]
    fn a_pattern_that_matches_every_error_is_bad_input() {
        for text in ["", " ", "Cannot apply '||'", ".*", "(found)?", "^"] {
            assert!(expect(text).unwrap_err().is_bad_input, "{text:?}");
        }
    }

    #[test]
    fn text_and_patterns_match_only_their_own_message() {
        for (text, message) in [
            (r"Cannot apply '\|\|'", "Cannot apply '||' to arguments"),
            ("SUM(<CHAR", "Cannot apply SUM(<CHAR(1)>)"),
            ("x.*not found", "Object 'x' not found"),
        ] {
            let expected = expect(text).unwrap();
            assert!(
                expected.matches(message) && !expected.matches("another error"),
                "{text}"
            );
        }
    }
}
