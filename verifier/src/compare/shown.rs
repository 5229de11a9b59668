//! Values as a padded table would show it.

use common::tableau::{NULL, as_shown, is_hidden};
use oracle::Value;

pub(crate) fn is_hidden_value(value: &Value) -> bool {
    value.as_text().is_some_and(is_hidden)
}

pub(crate) fn shown_value(value: Value) -> Value {
    match value.as_text().filter(|text| is_hidden(text)).map(as_shown) {
        Some(NULL) => Value::Null,
        Some(text) => Value::text(text),
        None => value,
    }
}
