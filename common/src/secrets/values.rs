//! The secrets that one step sends to Flink, and that may so come back in rows and messages.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::names::MASK;

/// A secret of up to this many bytes would turn up by chance inside other words.
const SHORT: usize = 4;

#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Secrets {
    /// From the environment, by name.
    pub variables: BTreeMap<String, String>,
    /// The values of secret options.
    pub options: BTreeSet<String>,
}

/// What stands in saved cells for the values of variables, each with its value.
#[derive(Debug, Clone, Default)]
pub struct Placeholders(pub Vec<(String, String)>);

impl Placeholders {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn restore<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut restored = Cow::Borrowed(text);
        for (placeholder, value) in &self.0 {
            if restored.contains(placeholder) {
                restored = restored.replace(placeholder, value).into();
            }
        }
        restored
    }
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.options.is_empty()
    }

    /// `${NAME#1f2a}`. The digits tell one value from the next, so that a row which was saved
    /// under one secret never passes under another. They are too few to give the value away.
    pub fn placeholders(&self) -> Placeholders {
        let placeholder = |(name, value): (&String, &String)| {
            let check = xxhash_rust::xxh3::xxh3_64(value.as_bytes()) as u16;
            // A table does not show the spaces that a text starts with.
            (format!("${{{name}#{check:04x}}}"), value.trim().to_owned())
        };
        Placeholders(self.variables.iter().map(placeholder).collect())
    }

    /// A cell that can be saved, and that [`Placeholders::restore`] turns back into `cell`.
    /// A number or a time is never changed.
    pub fn hide<'t>(&self, cell: &'t str) -> Cow<'t, str> {
        if self.variables.is_empty() || is_number_or_time(cell) {
            return cell.into();
        }

        let placeholders = self.placeholders().0;
        let swaps = placeholders
            .into_iter()
            .map(|(placeholder, value)| (value, placeholder));
        replace(cell, swaps.collect()).into()
    }

    /// A message with no secret in it, whether whole, in SQL's quotes, or line by line.
    pub fn redact(&self, message: &str) -> String {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| (value, format!("${{{name}}}")));
        let options = self.options.iter().map(|value| (value, MASK.to_owned()));

        let mut swaps = Vec::new();
        for (value, shown) in variables.chain(options) {
            swaps.push((value.replace('\'', "''"), shown.clone()));
            for line in value.lines() {
                swaps.push((line.trim().to_owned(), shown.clone()));
            }
        }
        replace(message, swaps)
    }
}

fn is_number_or_time(text: &str) -> bool {
    text.bytes().all(|byte| b"0123456789.:- E".contains(&byte))
}

/// Replaces the first of each pair by the second, in one pass and the longest first.
fn replace(text: &str, mut swaps: Vec<(String, String)>) -> String {
    swaps.retain(|(secret, _)| !secret.is_empty() && text.contains(secret));
    swaps.sort_by_key(|(secret, _)| Reverse(secret.len()));

    let mut replaced = String::new();
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        match swaps.iter().find(|(secret, _)| stands_at(text, at, secret)) {
            Some((secret, shown)) => {
                replaced += shown;
                at += secret.len();
            }
            None => {
                replaced.push(next);
                at += next.len_utf8();
            }
        }
    }
    replaced
}

/// A short secret counts only as a whole word, and one of digits only as a whole number.
fn stands_at(text: &str, at: usize, secret: &str) -> bool {
    let Some(after) = text[at..].strip_prefix(secret) else {
        return false;
    };
    let touches = |kind: fn(char) -> bool| text[..at].ends_with(kind) || after.starts_with(kind);

    if secret.len() <= SHORT {
        !touches(char::is_alphanumeric)
    } else {
        !(is_number_or_time(secret) && touches(char::is_numeric))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_token(value: &str) -> Secrets {
        Secrets {
            variables: [("TOKEN".into(), value.into())].into(),
            ..Secrets::default()
        }
    }

    #[test]
    fn a_hidden_cell_is_restored_only_under_the_same_secret() {
        let hidden = with_token("s3cr3t").hide("Bearer s3cr3t, or ${TOKEN}");

        assert!(!hidden.contains("s3cr3t"));
        assert_eq!(
            with_token("s3cr3t").placeholders().restore(&hidden),
            "Bearer s3cr3t, or ${TOKEN}"
        );
        assert_eq!(
            with_token("another").placeholders().restore(&hidden),
            hidden
        );
    }

    #[test]
    fn a_number_or_a_time_is_never_changed() {
        for cell in [
            "110000",
            "10000",
            "-10000.5",
            "1.10000E7",
            "2026-03-01 09:00:00.10000",
        ] {
            assert_eq!(with_token("10000").hide(cell), cell);
        }
        assert_eq!(
            with_token("10000").redact("110000, not 10000"),
            "110000, not ${TOKEN}"
        );
    }

    #[test]
    fn a_message_loses_each_form_of_a_secret() {
        let secrets = Secrets {
            options: ["hunter2".into()].into(),
            ..with_token("it's\nlong enough")
        };

        let redacted = secrets.redact("'it''s\nlong enough', long enough, hunter2");

        assert_eq!(redacted, "'${TOKEN}', ${TOKEN}, ******");
    }
}
