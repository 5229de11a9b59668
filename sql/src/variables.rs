//! `${VAR}` in scripts, from the manifest or else the environment.

use std::collections::{BTreeMap, BTreeSet};

use super::lexer::tokenize;
use super::token::{Token, TokenKind};
use common::finding::{Code, Finding};
use common::secrets::{Placeholders, Secrets, is_secret_name, is_variable_name};
use common::source::{SourceFile, Span};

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
    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Finding> {
        let mut expanded = Vec::with_capacity(tokens.len());
        for mut token in tokens {
            if !token.text.contains("${") {
                expanded.push(token);
                continue;
            }
            self.substitute(&mut token);
            self.note_secret_names(&token.span);
            if token.kind != TokenKind::Word || token.unset_variable.is_some() {
                expanded.push(token);
                continue;
            }
            let pieces = tokenize(&SourceFile::new("", token.text.as_str())).map_err(|_| {
                Finding::bad_input(
                    Code::BadVariable,
                    "this variable's value leaves a quote open",
                )
                .at(&token.span)
            })?;
            for (index, piece) in pieces.into_iter().enumerate() {
                let gap = if index == 0 { token.gap } else { piece.gap };
                expanded.push(Token {
                    gap,
                    span: token.span.clone(),
                    ..piece
                });
            }
        }
        Ok(expanded)
    }

    fn substitute(&mut self, token: &mut Token) {
        let mut text = String::new();
        let mut rest = token.text.as_str();
        while let Some((before, after)) = rest.split_once("${") {
            text.push_str(before);
            let Some((name, tail)) = after
                .split_once('}')
                .filter(|(name, _)| is_variable_name(name))
            else {
                text.push_str("${");
                rest = after;
                continue;
            };
            match (self.value(name), token.kind) {
                (Some(value), TokenKind::Text | TokenKind::Hint) => {
                    text.push_str(&value.replace('\'', "''"));
                }
                (Some(value), TokenKind::QuotedName) => text.push_str(&value.replace('`', "``")),
                (Some(value), _) => text.push_str(&value),
                (None, _) => {
                    token.unset_variable = Some(name.to_owned());
                    text.push_str(&reference(name));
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
