//! Finds the values of secret options in a script or a manifest.
//!
//! It reads text and not tokens, because the lines that get quoted most are those that do not
//! parse.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::names::{MASK, SENSITIVE_KEYS, is_secret_name, is_variable_name};

/// What a URL may call its password, beside the sensitive keys.
const URL_KEYS: [&str; 3] = ["pwd=", "pass=", "passwd="];

/// In each of its alternatives, the one group is the value.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let word = SENSITIVE_KEYS.map(regex::escape).join("|");
    let key = format!(r"[\w.-]*(?:{word})[\w.-]*");
    let url_key = URL_KEYS.join("|");
    let gap = r"(?:\s|/\*(?s:.)*?\*/|--[^\n]*\n)*";
    let quote = r#"(?:['"`]|‘|’|“|”)"#;
    let quoted = r#"(?:E'((?:[^'\\]|\\.|'')*)|(?:U&)?'((?:[^']|'')*)|"((?:[^"\\\n]|\\.)*))"#;
    let bare = r#"([^\s,;)]+)"#;

    let alternatives = [
        // 'password' = 'value', also with the wrong quotes or with no sign between the two.
        format!(r"{quote} *{key} *{quote}{gap}(?:[=:]+{gap}(?:{quoted}|{bare})|{quoted})"),
        // SET password = value
        format!(r"\bSET\s+{key}\s*=\s*(?:{quoted}|{bare})"),
        // PASSWORD = "value" in lab.toml
        format!(r#"{key} *= *"((?:[^"\\\n]|\\.)*)"#),
        // jdbc:mysql://host/db?password=value
        format!(r#"[?&;](?:{key}=|{url_key})(\{{[^}}'\n]*\}}|[^'"&;\s]+)"#),
        // mongodb://user:value@host, where digits before a slash are a port
        r#"://[^/\s:@'"]*:([^/\s'"]+|[0-9]*[^0-9/\s'"][^\s'"]*)@"#.to_owned(),
        // jdbc:oracle:thin:user/value@host
        r#"jdbc:oracle:[a-z]+:[^/\s:@']+/([^\s']+)@"#.to_owned(),
    ];

    // Words of ASCII only, which compile much faster than those of all Unicode.
    let pattern = format!("(?i){}", alternatives.join("|"))
        .replace(r"\w", "a-z0-9_")
        .replace(r"\b", r"(?-u:\b)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// `SET 'pipeline.global-job-parameters' = 'key:value,key:value'`. The group holds the entries.
static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"global-job-parameters\s*'?\s*=\s*(?:'((?:[^']|'')*)|([^;]*))")
        .expect("the pattern is valid")
});

/// In the order of the text, and none inside another.
pub fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();

    // Most files have none, and are then spared the time that the patterns take to compile.
    let lower = text.to_ascii_lowercase();
    let has_login = (lower.contains("://") || lower.contains("jdbc:")) && lower.contains('@');
    let mut keys = SENSITIVE_KEYS.iter().chain(&URL_KEYS);
    if has_login || keys.any(|key| lower.contains(key)) {
        ranges.extend(groups(&SECRET, text));
    }
    if text.contains("global-job-parameters") {
        ranges.extend(groups(&PARAMETERS, text).flat_map(|list| secret_parameters(text, list)));
    }

    ranges.retain(|range| !range.is_empty());
    merged(ranges)
}

/// Sorts the ranges, and makes one of those that overlap.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, earlier| {
        let overlaps = next.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// The first group of each match.
fn groups<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    pattern
        .captures_iter(text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// The values in `text[list]` whose names say that they are secret.
fn secret_parameters(text: &str, list: Range<usize>) -> Vec<Range<usize>> {
    // A value in quotes may hold a comma.
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([^,:]+):\s*(?:''(.*?)''|"([^"]*)"|([^,]*))"#).expect("the pattern is valid")
    });

    let entries = ENTRY.captures_iter(&text[list.clone()]);
    entries
        .filter(|entry| is_secret_name(entry[1].trim_matches(|c: char| !c.is_alphanumeric())))
        .filter_map(|entry| entry.iter().skip(2).flatten().next())
        .map(|value| list.start + value.start()..list.start + value.end())
        .collect()
}

/// `text[range]` with each secret masked. Its line breaks stay, so that lines keep their numbers.
pub fn mask(text: &str, secrets: &[Range<usize>], range: Range<usize>) -> String {
    let mut masked = String::new();
    let mut at = range.start;

    for secret in secrets {
        let start = secret.start.max(at);
        let end = secret.end.min(range.end);
        if start >= end || is_one_variable(&text[secret.clone()]) {
            continue;
        }

        masked += &text[at..start];
        masked += MASK;
        masked.extend(text[start..end].matches('\n'));
        at = end;
    }

    masked + &text[at..range.end]
}

/// `${NAME}` gives nothing away.
fn is_one_variable(value: &str) -> bool {
    let name = value
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(is_variable_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(text: &str) -> String {
        mask(text, &secret_ranges(text), 0..text.len())
    }

    #[test]
    fn a_secret_is_masked_however_it_is_written() {
        for (text, expected) in [
            (
                "('password'='hunter2', 'a' = 'b')",
                "('password'='******', 'a' = 'b')",
            ),
            (
                "'x.PassWord' = /* old */ 'it''s'",
                "'x.PassWord' = /* old */ '******'",
            ),
            (
                "'sasl.jaas.config' =\n'one\ntwo'",
                "'sasl.jaas.config' =\n'******\n'",
            ),
            ("-- 'password' = 'old'", "-- 'password' = '******'"),
            ("\"password\": \"hunter2\",", "\"password\": \"******\","),
            ("'password' 'hunter2'", "'password' '******'"),
            ("'password' = hunter2)", "'password' = ******)"),
            ("'password' = 'never closed", "'password' = '******"),
            ("'token' = E'a\\'b' ,", "'token' = E'******' ,"),
            ("SET s3.secret-key=hunter2;", "SET s3.secret-key=******;"),
            ("DB_PASSWORD = \"hunter2", "DB_PASSWORD = \"******"),
            (
                "'jdbc:x://h/d?password=hunter2&a=b'",
                "'jdbc:x://h/d?password=******&a=b'",
            ),
            (
                "'mongodb://ann:hunter2@h:1/d'",
                "'mongodb://ann:******@h:1/d'",
            ),
            ("'amqp://bob:hun/ter2@h'", "'amqp://bob:******@h'"),
            ("'jdbc:x://h?pwd=hunter2'", "'jdbc:x://h?pwd=******'"),
            (
                "'jdbc:x://h;password={a;b};c=d'",
                "'jdbc:x://h;password=******;c=d'",
            ),
            (
                "'jdbc:oracle:thin:ann/hunter2@h:1/d'",
                "'jdbc:oracle:thin:ann/******@h:1/d'",
            ),
            (
                "'pipeline.global-job-parameters' = 'db.pwd:hunter2,a:b, token: ''c,d'''",
                "'pipeline.global-job-parameters' = 'db.pwd:******,a:b, token: ''******'''",
            ),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn other_text_stays() {
        for text in [
            "SELECT token FROM t WHERE token = 'abc' AND kind IN ('password', 'pin')",
            "'password' = '${DB_PASSWORD}'",
            "'url' = 'http://host:80/users/a@b'",
            "'url' = 'jdbc:mysql://host:3306/db', 'user' = 'a@b'",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
