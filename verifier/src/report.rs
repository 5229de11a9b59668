//! `[report]` and `[checks]`: queries over the steps' results.

use std::path::Path;
use std::sync::Arc;

use common::files;
use common::finding::{Code, Finding};
use common::source::SourceFile;
use lab::project::{Lab, NamedSql};
use oracle::{Evaluation, Query, Relation, Rows, Value};
use serde_json::{Map, Value as Json};
use sql::{DataType, Field, tokenize};

use crate::case::is_result_of;
use crate::seen::Seen;
use crate::verdict::{StepResult, Verdict};

pub const REPORT: &str = "report.json";
const MAX_BYTES: u64 = 1 << 20;

/// Integers are widened, so that no sum of them wraps.
pub(crate) fn relation(name: String, seen: Seen) -> Relation {
    let widen = |field: Field| {
        if field.data_type.is_integer() {
            Field::new(field.name, DataType::BigInt)
        } else {
            field
        }
    };
    Relation {
        name,
        fields: seen.fields.into_iter().map(widen).collect(),
        rows: Arc::new(seen.rows),
    }
}

fn words(entry: &NamedSql) -> Vec<sql::Token> {
    tokenize(&SourceFile::new("", entry.sql.as_str())).unwrap_or_default()
}

/// Whether `entry` reads a result of this step.
pub(crate) fn reads(entry: &NamedSql, step: &str) -> bool {
    sql::table_names(&entry.sql)
        .iter()
        .any(|table| is_result_of(table, step))
}

/// The one value that `sql` gives.
pub(crate) fn evaluate(
    sql: &str,
    entry: &NamedSql,
    tables: &[Relation],
) -> Result<(Value, DataType), Finding> {
    let query = Query::over_tables(sql, &entry.span, tables)?;
    let answer = oracle::evaluate(&[&query], &Evaluation::default()).swap_remove(0)?;
    match (&answer.outcomes[..], query.fields()) {
        ([only], [field]) if only.ties.is_empty() && only.rows.len() <= 1 => Ok((
            only.rows.iter().flatten().next().unwrap_or_default(),
            field.data_type.clone(),
        )),
        _ => Err(Finding::error(
            Code::Manifest,
            "this must give one value: one column, at most one row, and no tie",
        )
        .at(&entry.span)),
    }
}

pub(crate) fn to_json((value, data_type): &(Value, DataType)) -> Json {
    let text = value.print(data_type);
    match data_type {
        _ if value.is_null() => Json::Null,
        DataType::Boolean => value.is_true().into(),
        // A JSON number would drop the digits of a long DECIMAL.
        _ if data_type.is_number() => {
            let is_whole = |number: &Json| {
                matches!(value, Value::Near(_))
                    || Value::parse(&number.to_string(), data_type).as_ref() == Some(value)
            };
            serde_json::from_str(&text)
                .ok()
                .filter(is_whole)
                .unwrap_or(Json::String(text))
        }
        _ => text.into(),
    }
}

fn in_manifest(finding: Finding) -> Finding {
    Finding {
        severity: common::finding::Severity::Error,
        is_bad_input: true,
        ..finding
    }
}

/// The results that passed, and the steps that did not or were left out.
pub(crate) struct Evidence {
    pub tables: Vec<Relation>,
    pub lacking: Vec<String>,
    /// The report's keys that could be worked out.
    pub keys: Vec<(String, (Value, DataType))>,
}

impl Evidence {
    fn lacks(&self, entry: &NamedSql) -> Option<&String> {
        self.lacking.iter().find(|step| reads(entry, step))
    }

    /// None unless every key has a value.
    pub fn report(&mut self, lab: &Lab) -> Result<Option<Map<String, Json>>, Finding> {
        for entry in &lab.report {
            if self.lacks(entry).is_none() {
                self.keys.push((
                    entry.name.clone(),
                    evaluate(&entry.sql, entry, &self.tables).map_err(in_manifest)?,
                ));
            }
        }
        let is_whole = self.keys.len() == lab.report.len() && !self.keys.is_empty();
        Ok(is_whole.then(|| {
            self.keys
                .iter()
                .map(|(name, value)| (name.clone(), to_json(value)))
                .collect()
        }))
    }

    /// None if it needs a step that is lacking.
    pub fn check(&self, lab: &Lab, entry: &NamedSql) -> Option<StepResult> {
        let words = words(entry);
        let uses = |name: &str| {
            words
                .iter()
                .any(|word| word.is_name() && word.value() == name)
        };
        if self.lacks(entry).is_some()
            || lab
                .report
                .iter()
                .any(|key| uses(&key.name) && self.keys.iter().all(|known| known.0 != key.name))
        {
            return None;
        }
        let mut rows = Rows::new(self.keys.len());
        rows.push(self.keys.iter().map(|(_, (value, _))| value.clone()));
        let fields = self
            .keys
            .iter()
            .map(|(name, (_, data_type))| Field::new(name, data_type.clone()))
            .collect();
        let tables = [
            &self.tables[..],
            &[Relation {
                name: REPORT.into(),
                fields,
                rows: Arc::new(rows),
            }],
        ]
        .concat();
        let is_query = words
            .first()
            .is_some_and(|word| word.is("SELECT") || word.is("WITH"));
        let sql = if is_query {
            entry.sql.clone()
        } else {
            format!("SELECT ({}\n) FROM `{REPORT}`", entry.sql)
        };
        let mut result = StepResult::new(&entry.name);
        match evaluate(&sql, entry, &tables) {
            Ok((value, DataType::Boolean)) if value.is_true() => {}
            Ok((value, DataType::Boolean | DataType::Null)) => {
                let used = self
                    .keys
                    .iter()
                    .filter(|(name, _)| uses(name))
                    .map(|(name, value)| format!("{name} = {}", to_json(value)));
                let message = format!(
                    "the check `{}` is {}",
                    entry.name,
                    if value.is_null() { "NULL" } else { "false" }
                );
                result.fail(
                    Finding::error(Code::CheckFailed, message)
                        .at(&entry.span)
                        .details(used.collect()),
                );
            }
            Ok(_) => result.fail(
                Finding::bad_input(
                    Code::Manifest,
                    "a check must be a condition, such as `orders > 0`",
                )
                .at(&entry.span),
            ),
            Err(finding) if oracle::cannot_judge(&finding) => {
                result.add(Verdict::Unverified, finding)
            }
            Err(finding) => result.fail(in_manifest(finding)),
        }
        Some(result)
    }
}

/// Writes `report`, or takes an outdated one away. Returns a note if it made a backup.
///
/// Only a file with exactly the keys of the lab's own `[report]` is surely one that we wrote.
pub fn store_report(
    lab: &Lab,
    folder: &Path,
    report: Option<&Map<String, Json>>,
) -> Result<Option<Finding>, Finding> {
    let path = folder.join(REPORT);
    let present = files::read_text(&path, MAX_BYTES)
        .ok()
        .and_then(|text| serde_json::from_str::<Map<_, _>>(&text).ok());
    if lab.report.is_empty() || (report.is_some() && present.as_ref() == report) {
        return Ok(None);
    }

    let present = present.unwrap_or_default();
    let shared_keys = lab
        .report
        .iter()
        .filter(|entry| present.contains_key(&entry.name))
        .count();
    let is_ours =
        lab.has_manifest && shared_keys == lab.report.len() && shared_keys == present.len();
    let is_unrelated = lab.has_manifest && shared_keys == 0;

    match report {
        Some(report) => {
            let backup = if is_ours {
                None
            } else {
                files::back_up(&path)?
            };
            files::write_text(&path, &format!("{:#}\n", Json::Object(report.clone())))?;
            Ok(backup)
        }
        None if is_ours => files::remove(&path).map(|()| None),
        None if is_unrelated => Ok(None),
        None => files::back_up(&path),
    }
}
