//! `LIKE`, `SIMILAR TO`, and Java's regular expressions as far as Rust's mean the same.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use regex::Regex;

use super::function::Parameter::{Integer, Text};
use super::function::{
    Arguments, BOOLEAN, Evaluated, Function, INT, STRING, boolean, entry, int, text, text_or_null,
};
use crate::values::Fault;

const UNSURE: Fault = Fault::Unsure("this pattern");
/// What `.` matches in Java.
const ANY_BUT_LINE_END: &str = r"[^\n\r\x{85}\x{2028}\x{2029}]";

pub(super) const FUNCTIONS: &[Function] = &[
    entry("like", &[Text, Text, Text], BOOLEAN, |a| matches(a, like)).optional(1),
    entry("similar", &[Text, Text, Text], BOOLEAN, |a| {
        matches(a, similar)
    })
    .optional(1),
    entry("REGEXP", &[Text, Text], BOOLEAN, |a| {
        boolean(java(a)?.is_match(a.text(0)))
    }),
    entry("REGEXP_EXTRACT", &[Text, Text, Integer], STRING, |a| {
        let group = usize::try_from(a.int(2)).unwrap_or(usize::MAX);
        let found = java(a)?
            .captures(a.text(0))
            .and_then(|groups| groups.get(group));
        text_or_null(found.map(|group| group.as_str()))
    })
    .optional(1),
    entry("REGEXP_SUBSTR", &[Text, Text], STRING, |a| {
        text_or_null(java(a)?.find(a.text(0)).map(|found| found.as_str()))
    }),
    entry("REGEXP_COUNT", &[Text, Text], INT, |a| {
        int(find_all(&*java(a)?, a.text(0)).count())
    }),
    entry("REGEXP_REPLACE", &[Text, Text, Text], STRING, |a| {
        let (mut replaced, mut end) = (String::new(), 0);
        for found in find_all(&*java(a)?, a.text(0)) {
            replaced.extend([&a.text(0)[end..found.start], a.text(2)]);
            end = found.end;
        }
        text(replaced + &a.text(0)[end..])
    }),
];

type Translation = fn(&str, Option<char>) -> Option<String>;

fn matches(a: &Arguments, translate: Translation) -> Evaluated {
    let pattern = translate(a.text(1), a.text(2).chars().next()).ok_or(UNSURE)?;
    boolean(compiled(&pattern)?.is_match(a.text(0)))
}

fn java(a: &Arguments) -> Result<Rc<Regex>, Fault> {
    let (text, pattern) = (a.text(0), a.text(1));
    if is_doubtful(pattern, text) {
        return Err(UNSURE);
    }
    compiled(&from_java(pattern).ok_or(UNSURE)?)
}

fn compiled(pattern: &str) -> Result<Rc<Regex>, Fault> {
    thread_local! {
        static CACHE: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return Ok(Rc::clone(regex));
        }
        if cache.len() >= 256 {
            cache.clear();
        }
        let regex = Rc::new(Regex::new(pattern).map_err(|_| UNSURE)?);
        cache.insert(pattern.to_owned(), Rc::clone(&regex));
        Ok(regex)
    })
}

/// Unlike Rust, Java finds an empty match right after another match.
fn find_all(regex: &Regex, text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        if from > text.len() {
            return None;
        }
        let found = regex.find_at(text, from)?.range();

        let step = text[found.end..].chars().next().map_or(1, char::len_utf8);
        from = found.end + if found.is_empty() { step } else { 0 };
        Some(found)
    })
}

fn push_literal(regex: &mut String, character: char) {
    regex.push_str(&regex::escape(character.encode_utf8(&mut [0; 4])));
}

fn like(pattern: &str, escape: Option<char>) -> Option<String> {
    let mut regex = String::from("^");
    let mut characters = pattern.chars();

    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => {
                let escaped = characters
                    .next()
                    .filter(|c| ['%', '_', character].contains(c))?;
                push_literal(&mut regex, escaped);
            }
            '%' => regex.push_str("(?s:.*)"),
            '_' => regex.push_str(ANY_BUT_LINE_END),
            _ => push_literal(&mut regex, character),
        }
    }
    Some(regex + "$")
}

fn similar(pattern: &str, escape: Option<char>) -> Option<String> {
    let mut regex = String::from("^(?:");
    let mut characters = pattern.chars();
    let mut in_class = false;

    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => push_literal(&mut regex, characters.next()?),
            '[' | ':' | '&' | '~' | '%' | '_' | '\\' if in_class => return None,
            '[' | ']' => {
                in_class = character == '[';
                regex.push(character);
            }
            _ if in_class => regex.push(character),
            '%' => regex.push_str(&format!("{ANY_BUT_LINE_END}*")),
            // Flink hands a dot on to Java, for which it is a wildcard.
            '_' | '.' => regex.push_str(ANY_BUT_LINE_END),
            '\\' | '$' => push_literal(&mut regex, character),
            _ => regex.push(character),
        }
    }
    Some(regex + ")$")
}

/// Whether Java and Rust could disagree on `text`, however the pattern is translated.
fn is_doubtful(pattern: &str, text: &str) -> bool {
    let has_flags = pattern
        .split("(?")
        .skip(1)
        .any(|rest| !rest.starts_with([':', '<']));
    let depends_on_unicode = has_flags || pattern.contains("\\b") || pattern.contains("\\B");
    let depends_on_lines = has_flags || pattern.contains('$');
    let is_possessive = ["*+", "++", "?+", "}+"].iter().any(|pair| {
        pattern
            .match_indices(pair)
            .any(|(at, _)| !pattern[..at].ends_with('\\'))
    });

    is_possessive
        || (depends_on_unicode && !text.is_ascii())
        || (depends_on_lines && text.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']))
}

/// None if Rust has no pattern that means the same.
fn from_java(pattern: &str) -> Option<String> {
    let mut regex = String::new();
    let mut characters = pattern.chars();
    let mut in_class = false;

    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                'd' => regex.push_str("[0-9]"),
                'D' => regex.push_str("[^0-9]"),
                'w' => regex.push_str("[0-9A-Za-z_]"),
                'W' => regex.push_str("[^0-9A-Za-z_]"),
                's' => regex.push_str(r"[\x20\t-\r]"),
                'S' => regex.push_str(r"[^\x20\t-\r]"),
                same @ ('b' | 'B' | 'A' | 'z' | 't' | 'n' | 'r' | 'f' | 'x' | 'u') => {
                    regex.extend(['\\', same]);
                }
                other if other.is_alphanumeric() => return None,
                other => push_literal(&mut regex, other),
            },
            '[' if in_class => return None,
            '~' | '-' if in_class && regex.ends_with(character) => return None,
            '.' if !in_class => regex.push_str(ANY_BUT_LINE_END),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                regex.push(character);
            }
        }
    }
    Some(regex)
}

#[cfg(test)]
mod tests {
    use common::finding::Code;

    use crate::testing::{assert_refused, assert_values};

    #[test]
    fn like_has_only_its_own_wildcards() {
        assert_values(&[
            ("'a.c' LIKE 'a_%'", "TRUE"),
            ("'abc' LIKE 'a.c'", "FALSE"),
            ("'5%' LIKE '5!%' ESCAPE '!'", "TRUE"),
        ]);
    }

    #[test]
    fn a_pattern_means_what_it_does_in_java() {
        assert_values(&[
            ("REGEXP_REPLACE('ab', 'a*', '-')", "--b-"),
            ("REGEXP('é', '\\w')", "FALSE"),
        ]);
    }

    #[test]
    fn a_pattern_that_rust_reads_otherwise_is_not_judged() {
        assert_refused(
            "SELECT REGEXP('aa', 'a*+a')",
            Code::Unsupported,
            "the oracle cannot judge this pattern",
        );
    }
}
