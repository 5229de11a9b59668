//! `${VAR}` in scripts, from the manifest or else the environment.

use std::collections::{BTreeMap, BTreeSet};

use common::finding::{Code, Finding};
use common::secrets::{Placeholders, Secrets, is_secret_name, is_variable_name};
use common::source::Span;

use super::lexer::tokenize_at;
use super::token::{Token, TokenKind};

#[derive(Debug, Clone, Default)]
pub struct Variables {
    manifest: BTreeMap<String, String>,
    from_environment: BTreeMap<String, String>,
    /// Those that `lab.toml` calls secret, or that give a secret option its value.
    secret_names: BTreeSet<String>,
}

impl Variables {
    pub fn new(manifest: BTreeMap<String, String>) -> Self {
        Self {
            manifest,
            ..Self::default()
        }
    }

    pub fn with_secrets(self, names: &[String]) -> Self {
        Self {
            secret_names: names.iter().cloned().collect(),
            ..self
        }
    }

    /// Inside quotes a value stays text; outside them it is read as SQL.
    pub(crate) fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Finding> {
        let mut expanded = Vec::with_capacity(tokens.len());
        for mut token in tokens {
            if !token.text.contains("${") {
                expanded.push(token);
                continue;
            }

            self.substitute(&mut token);
            self.note_secret_names(&token.span);

            if token.kind == TokenKind::Word && token.unset_variable.is_none() {
                expanded.extend(read_as_sql(&token)?);
            } else {
                expanded.push(token);
            }
        }
        Ok(expanded)
    }

    fn substitute(&mut self, token: &mut Token) {
        let mut text = String::new();
        let mut rest = token.text.as_str();

        while let Some((before, after)) = rest.split_once("${") {
            text += before;
            let named = after.split_once('}');
            let Some((name, tail)) = named.filter(|(name, _)| is_variable_name(name)) else {
                text += "${";
                rest = after;
                continue;
            };

            match self.value(name) {
                Some(value) => text += &escaped(value, token.kind),
                None => {
                    token.unset_variable = Some(name.to_owned());
                    text += &reference(name);
                }
            }
            rest = tail;
        }

        token.text = text + rest;
    }

    fn value(&mut self, name: &str) -> Option<String> {
        if let Some(value) = self.manifest.get(name) {
            return Some(value.clone());
        }
        let value = std::env::var(name).ok()?;
        self.from_environment.insert(name.to_owned(), value.clone());
        Some(value)
    }

    fn note_secret_names(&mut self, span: &Span) {
        for value in secret_options(span) {
            let known = self.manifest.keys().chain(self.from_environment.keys());
            let used = known.filter(|name| value.contains(&reference(name)));
            self.secret_names.extend(used.cloned());
        }
    }

    /// Whether `lab.toml` calls it secret, or it gives a secret option its value.
    pub fn is_declared_secret(&self, name: &str) -> bool {
        self.secret_names.contains(name)
    }

    fn secret_variables(&self) -> impl Iterator<Item = (String, String)> {
        self.from_environment
            .iter()
            .filter(|(name, _)| self.is_declared_secret(name) || is_secret_name(name))
            .map(|(name, value)| (name.clone(), value.clone()))
    }

    /// Every secret that was taken from the environment, whether or not Flink gets it.
    pub fn all_secrets(&self) -> Secrets {
        Secrets {
            variables: self.secret_variables().collect(),
            ..Secrets::default()
        }
    }

    /// Adds the secrets that Flink gets with the text of `span`.
    pub fn collect_secrets(&self, span: &Span, secrets: &mut Secrets) {
        if span.text().contains("${") {
            let used = self
                .secret_variables()
                .filter(|(name, _)| span.text().contains(&reference(name)));
            secrets.variables.extend(used);
        }

        for written in secret_options(span) {
            let mut value = written.replace("''", "'");
            for (name, filled) in self.manifest.iter().chain(&self.from_environment) {
                value = value.replace(&reference(name), filled);
            }
            secrets.options.insert(value);
        }
    }

    /// Outputs and pins of format 1 have `${NAME}` for each value from the environment.
    pub fn format_1_placeholders(&self) -> Placeholders {
        let all = self.from_environment.iter();
        Placeholders(
            all.map(|(name, value)| (reference(name), value.clone()))
                .collect(),
        )
    }
}

fn read_as_sql(word: &Token) -> Result<Vec<Token>, Finding> {
    let Ok(mut pieces) = tokenize_at(&word.text, &word.span) else {
        let message = "this variable's value leaves a quote open";
        return Err(Finding::bad_input(Code::BadVariable, message).at(&word.span));
    };

    if let Some(first) = pieces.first_mut() {
        first.gap = word.gap;
    }
    Ok(pieces)
}

/// `value` as it must be written inside a token of this kind.
fn escaped(value: String, kind: TokenKind) -> String {
    match kind {
        TokenKind::Text | TokenKind::Hint => value.replace('\'', "''"),
        TokenKind::QuotedName => value.replace('`', "``"),
        _ => value,
    }
}

fn reference(name: &str) -> String {
    format!("${{{name}}}")
}

/// The values of the secret options that `span` touches, as they are written.
fn secret_options(span: &Span) -> impl Iterator<Item = &str> {
    let all = span.file.secret_ranges();
    let first = all.partition_point(|secret| secret.end <= span.range.start);
    all[first..]
        .iter()
        .take_while(|secret| secret.start < span.range.end)
        .map(|secret| &span.file.text[secret.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::lexer::tokens_of;
    use crate::tokens::token::render;

    fn with_x(value: &str) -> Variables {
        Variables::new([("X".into(), value.into())].into())
    }

    #[test]
    fn a_value_cannot_leave_its_quotes() {
        let tokens = with_x("'`").expand(tokens_of("'${X}' `${X}`")).unwrap();

        assert_eq!([tokens[0].value(), tokens[1].value()], ["'`", "'`"]);
    }

    #[test]
    fn outside_quotes_a_value_is_sql_that_points_at_its_variable() {
        let tokens = with_x("1 + 2").expand(tokens_of("a\n${X}")).unwrap();

        assert_eq!(render(&tokens), "a\n1 + 2");
        assert!(tokens[1..].iter().all(|token| token.span.text() == "${X}"));
    }

    #[test]
    fn a_value_that_leaves_a_quote_open_is_bad_input() {
        let finding = with_x("'").expand(tokens_of("${X}")).unwrap_err();

        assert_eq!(finding.code, Code::BadVariable);
    }

    #[test]
    fn a_variable_with_no_value_is_marked_and_other_text_is_left() {
        let sql = "'${no.such-variable}' '${1}'";

        let tokens = Variables::default().expand(tokens_of(sql)).unwrap();

        assert_eq!(render(&tokens), sql);
        assert_eq!(
            tokens[0].unset_variable.as_deref(),
            Some("no.such-variable")
        );
        assert_eq!(tokens[1].unset_variable, None);
    }

    #[test]
    fn a_variable_in_a_secret_option_is_secret() {
        let mut variables = with_x("hunter2");
        let tokens = variables.expand(tokens_of("'password' = 'a${X}'")).unwrap();

        let mut secrets = Secrets::default();
        variables.collect_secrets(&tokens[2].span, &mut secrets);

        assert!(variables.is_declared_secret("X"));
        assert_eq!(secrets.redact("ahunter2"), "******");
    }
}
