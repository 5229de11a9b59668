//! The secrets that must stay out of every log.
//!
//! A log mixes all the steps of a run, so they are kept for the whole process.

use std::sync::{LazyLock, PoisonError, RwLock};

use crate::secrets::{Secrets, mask, secret_ranges};

/// A shorter part of a secret gives little away, and would turn up in other text by chance.
const SHORTEST_PART: usize = 5;

static CONCEALED: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

/// From this call on, [`masked`] hides these too.
pub fn conceal(secrets: &Secrets) {
    let mut all = CONCEALED.write().unwrap_or_else(PoisonError::into_inner);
    add(&mut all, secrets);
}

/// All that [`conceal`] has been given, for another process that logs the same steps.
pub fn concealed() -> Secrets {
    let all = CONCEALED.read().unwrap_or_else(PoisonError::into_inner);
    all.clone()
}

/// `text` without the concealed values, and without the value of any secret option.
pub fn masked(text: &str) -> String {
    let all = CONCEALED.read().unwrap_or_else(PoisonError::into_inner);
    without(&all, text)
}

fn add(all: &mut Secrets, secrets: &Secrets) {
    for (name, value) in &secrets.variables {
        let earlier = all.variables.insert(name.clone(), value.clone());
        all.options.extend(earlier.filter(|known| known != value));
    }
    all.options.extend(secrets.options.iter().cloned());

    // SQL, Flink's plans and `Debug` each escape these characters in their own way, and leave the
    // rest.
    let is_escaped = |c: char| c == '`' || c.escape_default().len() > 1;
    for value in secrets.variables.values().chain(&secrets.options) {
        if value.contains(is_escaped) {
            let parts = value.split(is_escaped);
            let telling = parts.filter(|part| part.len() >= SHORTEST_PART);
            all.options.extend(telling.map(str::to_owned));
        }
    }
}

fn without(secrets: &Secrets, text: &str) -> String {
    let text = secrets.redact(text);
    mask(&text, &secret_ranges(&text), 0..text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_tokens(values: &[&str]) -> Secrets {
        let mut all = Secrets::default();
        for value in values {
            let secrets = Secrets {
                variables: [("TOKEN".into(), (*value).into())].into(),
                ..Secrets::default()
            };
            add(&mut all, &secrets);
        }
        all
    }

    #[test]
    fn a_variable_that_gets_another_value_keeps_both_secret() {
        let all = with_tokens(&["first-one", "second-one"]);

        assert_eq!(without(&all, "first-one second-one"), "****** ${TOKEN}");
    }

    #[test]
    fn an_escaped_secret_is_masked() {
        let secret = "before\t\"after\\closing";

        let shown = without(&with_tokens(&[secret]), &format!("{secret:?}"));

        assert_eq!(shown, r#""******\t\"******\\******""#);
    }

    #[test]
    fn a_secret_option_is_masked_without_being_known() {
        let shown = without(&Secrets::default(), "SET 's3.secret-key' = 'hunter2'");

        assert_eq!(shown, "SET 's3.secret-key' = '******'");
    }
}
