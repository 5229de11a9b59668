//! Functions of strings. Positions count from 1.

use itertools::Itertools;

use super::function::Parameter::{Integer, Text};
use super::function::{
    Arguments, BOOLEAN, Evaluated, Function, INT, STRING, boolean, entry, int, text, text_or_null,
};
use crate::values::{Fault, Value};

const MAX_CHARACTERS: usize = 1 << 24;
const TOO_LONG: Fault = Fault::Unsure("a string of over 16 million characters");

pub(super) const FUNCTIONS: &[Function] = &[
    entry("CONCAT ||", &[Text], STRING, |a| joined(a.values, "")).repeating(),
    entry("CONCAT_WS", &[Text], STRING, |a| {
        match a.values[0].as_text() {
            Some(separator) => joined(&a.values[1..], separator),
            None => Ok(Value::Null),
        }
    })
    .repeating()
    .taking_nulls(),
    entry("UPPER", &[Text], STRING, |a| text(a.text(0).to_uppercase())),
    entry("LOWER", &[Text], STRING, |a| text(a.text(0).to_lowercase())),
    entry("INITCAP", &[Text], STRING, |a| text(capitalised(a.text(0)))),
    entry("CHAR_LENGTH CHARACTER_LENGTH", &[Text], INT, |a| {
        int(a.text(0).chars().count())
    }),
    entry("SUBSTRING SUBSTR", &[Text, Integer, Integer], STRING, |a| {
        text_or_null(substring(a.text(0), a.int(1), a.int_or(2, i64::MAX)))
    })
    .optional(1),
    entry("LEFT", &[Text, Integer], STRING, |a| {
        text_or_null(substring(a.text(0), 1, a.int(1).max(0)))
    }),
    entry("RIGHT", &[Text, Integer], STRING, |a| {
        let length = a.int(1).clamp(0, a.text(0).chars().count() as i64);
        text_or_null(substring(a.text(0), -length, length))
    }),
    entry("BTRIM", &[Text, Text], STRING, |a| {
        text(a.text(0).trim_matches(trimmed(a)))
    })
    .optional(1),
    entry("LTRIM", &[Text, Text], STRING, |a| {
        text(a.text(0).trim_start_matches(trimmed(a)))
    })
    .optional(1),
    entry("RTRIM", &[Text, Text], STRING, |a| {
        text(a.text(0).trim_end_matches(trimmed(a)))
    })
    .optional(1),
    entry("LPAD", &[Text, Integer, Text], STRING, |a| pad(a, true)),
    entry("RPAD", &[Text, Integer, Text], STRING, |a| pad(a, false)),
    entry("REPEAT", &[Text, Integer], STRING, |a| {
        let times = a.int(1).max(0) as usize;
        check_length(a.text(0).len().saturating_mul(times))?;
        text(a.text(0).repeat(times))
    }),
    entry("MD5", &[Text], STRING, hex_digest::<md5::Md5>),
    entry("SHA256", &[Text], STRING, hex_digest::<sha2::Sha256>),
    entry("REVERSE", &[Text], STRING, |a| {
        text(a.text(0).chars().rev().collect::<String>())
    }),
    entry("REPLACE", &[Text, Text, Text], STRING, |a| {
        check_length(
            a.text(0)
                .matches(a.text(1))
                .count()
                .saturating_mul(a.text(2).len()),
        )?;
        text(a.text(0).replace(a.text(1), a.text(2)))
    }),
    entry("overlay", &[Text, Text, Integer, Integer], STRING, overlay).optional(1),
    entry("INSTR", &[Text, Text], INT, |a| {
        position(a.text(1), a.text(0), 1)
    }),
    entry("LOCATE", &[Text, Text, Integer], INT, |a| {
        position(a.text(0), a.text(1), a.int_or(2, 1))
    })
    .optional(1),
    entry("SPLIT_INDEX", &[Text, Text, Integer], STRING, |a| {
        if a.text(1).is_empty() {
            return Err(Fault::Unsure("SPLIT_INDEX with an empty separator"));
        }
        let index = usize::try_from(a.int(2))
            .ok()
            .filter(|_| !a.text(0).is_empty());
        text_or_null(index.and_then(|index| a.text(0).split(a.text(1)).nth(index)))
    }),
    entry("STARTSWITH", &[Text, Text], BOOLEAN, |a| {
        boolean(a.text(0).starts_with(a.text(1)))
    }),
    entry("ENDSWITH", &[Text, Text], BOOLEAN, |a| {
        boolean(a.text(0).ends_with(a.text(1)))
    }),
    entry("ASCII", &[Text], INT, |a| {
        int(a.text(0).bytes().next().unwrap_or(0) as i8)
    }),
    entry("CHR", &[Integer], STRING, |a| match a.int(0) {
        ..0 => text(""),
        code => text(char::from(code as u8).to_string()),
    }),
];

fn check_length(length: usize) -> Result<(), Fault> {
    if length > MAX_CHARACTERS {
        Err(TOO_LONG)
    } else {
        Ok(())
    }
}

fn joined(values: &[Value], separator: &str) -> Evaluated {
    let joined = values.iter().filter_map(Value::as_text).join(separator);
    check_length(joined.len())?;
    text(joined)
}

fn trimmed<'a>(arguments: &'a Arguments) -> impl Fn(char) -> bool + 'a {
    |character| arguments.text_or(1, " ").contains(character)
}

/// Only ASCII letters and digits make words.
fn capitalised(text: &str) -> String {
    let mut in_word = false;
    let change = |character: char| match std::mem::replace(
        &mut in_word,
        character.is_ascii_alphanumeric(),
    ) {
        true => character.to_ascii_lowercase(),
        false => character.to_ascii_uppercase(),
    };
    text.chars().map(change).collect()
}

/// A negative start counts from the end.
fn substring(text: &str, start: i64, length: i64) -> Option<String> {
    let length = usize::try_from(length).ok()?;
    let skipped = if start < 0 {
        text.chars().count() as i64 + start
    } else {
        (start - 1).max(0)
    };
    Some(
        text.chars()
            .skip(skipped.try_into().unwrap_or(usize::MAX))
            .take(length)
            .collect(),
    )
}

/// Java counts in UTF-16 units here, and may cut a character in two.
fn units(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn from_units(units: &[u16]) -> Evaluated {
    String::from_utf16(units)
        .map(Value::text)
        .map_err(|_| Fault::Unsure("half of a character"))
}

fn pad(a: &Arguments, on_left: bool) -> Evaluated {
    let (mut base, filler) = (units(a.text(0)), units(a.text(2)));
    let Some(length) = usize::try_from(a.int(1))
        .ok()
        .filter(|_| !filler.is_empty())
    else {
        return Ok(Value::Null);
    };
    check_length(length)?;
    base.truncate(length);
    let padding = filler
        .into_iter()
        .cycle()
        .take(length - base.len())
        .collect();
    from_units(
        &if on_left {
            [padding, base]
        } else {
            [base, padding]
        }
        .concat(),
    )
}

fn overlay(a: &Arguments) -> Evaluated {
    let (base, insert) = (units(a.text(0)), units(a.text(1)));
    let (start, length) = (a.int(2), a.int_or(3, insert.len() as i64));
    if !(1..=base.len() as i64).contains(&start) {
        return Ok(a.values[0].clone());
    }
    let resumes = start.saturating_add(length);
    let has_tail = length > 0 && resumes <= base.len() as i64;
    let tail = if has_tail {
        &base[resumes as usize - 1..]
    } else {
        &[]
    };
    from_units(&[&base[..start as usize - 1], &insert, tail].concat())
}

fn position(needle: &str, text: &str, from: i64) -> Evaluated {
    if from < 1 {
        return Err(Fault::Unsure(
            "a search that starts before the first character",
        ));
    }
    if needle.is_empty() {
        return int(1);
    }
    let start = text
        .char_indices()
        .nth(from as usize - 1)
        .map_or(text.len(), |(at, _)| at);
    int(text[start..]
        .find(needle)
        .map_or(0, |at| text[..start + at].chars().count() + 1))
}

fn hex_digest<D: sha2::Digest>(a: &Arguments) -> Evaluated {
    text(
        D::digest(a.text(0))
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>(),
    )
}
