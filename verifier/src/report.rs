//! `[report]` and `[checks]`: queries over the steps' results.

use std::path::Path;
use std::sync::Arc;

use common::files;
use common::finding::{Code, Finding};
use common::source::SourceFile;
use indexmap::IndexMap;
use lab::project::{Lab, NamedSql};
use oracle::{Evaluation, Query, Relation, Rows, Value};
use serde_json::{Map, Value as Json};
use sql::{DataType, Field, tokenize};

use crate::case::is_result_of;
use crate::seen::Seen;
use crate::verdict::{StepResult, Verdict};

pub(crate) const REPORT: &str = "report.json";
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

/// The one value that an entry gives.
pub(crate) struct Scalar {
    value: Value,
    data_type: DataType,
}

pub(crate) fn evaluate(
    sql: &str,
    entry: &NamedSql,
    tables: &[Relation],
) -> Result<Scalar, Finding> {
    let query = Query::over_tables(sql, &entry.span, tables)?;
    let answer = oracle::evaluate(&[&query], &Evaluation::default()).swap_remove(0)?;

    match (&answer.outcomes[..], query.fields()) {
        ([only], [field]) if only.is_certain() && only.rows.len() <= 1 => Ok(Scalar {
            value: only.rows.iter().flatten().next().unwrap_or_default(),
            data_type: field.data_type.clone(),
        }),
        _ => {
            let message = "this must give one value: one column, at most one row, and no tie";
            Err(Finding::error(Code::Manifest, message).at(&entry.span))
        }
    }
}

impl Scalar {
    pub fn to_json(&self) -> Json {
        let Self { value, data_type } = self;
        if value.is_null() {
            return Json::Null;
        } else if *data_type == DataType::Boolean {
            return value.is_true().into();
        }

        // A JSON number would drop the digits of a long DECIMAL.
        let is_whole = |number: &Json| {
            matches!(value, Value::Near(_))
                || Value::parse(&number.to_string(), data_type).as_ref() == Some(value)
        };
        let text = value.print(data_type);
        match serde_json::from_str(&text) {
            Ok(number) if data_type.is_number() && is_whole(&number) => number,
            _ => text.into(),
        }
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
    tables: Vec<Relation>,
    lacking: Vec<String>,
    /// The report's keys that could be worked out.
    keys: IndexMap<String, Scalar>,
}

impl Evidence {
    pub fn new(lab: &Lab) -> Self {
        Self {
            tables: Vec::new(),
            lacking: lab.steps.iter().map(|step| step.name.clone()).collect(),
            keys: IndexMap::new(),
        }
    }

    pub fn add_step(&mut self, name: &str, results: impl Iterator<Item = Relation>) {
        self.lacking.retain(|step| step != name);
        self.tables.extend(results);
    }

    fn lacks_step_of(&self, entry: &NamedSql) -> bool {
        self.lacking.iter().any(|step| reads(entry, step))
    }

    /// None unless every key has a value.
    pub fn report(&mut self, lab: &Lab) -> Result<Option<Map<String, Json>>, Finding> {
        for entry in &lab.report {
            if !self.lacks_step_of(entry) {
                let value = evaluate(&entry.sql, entry, &self.tables).map_err(in_manifest)?;
                self.keys.insert(entry.name.clone(), value);
            }
        }
        if self.keys.is_empty() || self.keys.len() < lab.report.len() {
            return Ok(None);
        }

        let entries = self
            .keys
            .iter()
            .map(|(name, value)| (name.clone(), value.to_json()));
        Ok(Some(entries.collect()))
    }

    /// The steps' results, and the report as a table of one row.
    fn tables_with_report(&self) -> Vec<Relation> {
        let mut rows = Rows::new(self.keys.len());
        rows.push(self.keys.values().map(|key| key.value.clone()));
        let fields = self
            .keys
            .iter()
            .map(|(name, key)| Field::new(name, key.data_type.clone()));

        let mut tables = self.tables.clone();
        tables.push(Relation {
            name: REPORT.into(),
            fields: fields.collect(),
            rows: Arc::new(rows),
        });
        tables
    }

    /// None if it needs a step that is lacking.
    pub fn check(&self, lab: &Lab, entry: &NamedSql) -> Option<StepResult> {
        let words = words(entry);
        let uses = |name: &str| {
            words
                .iter()
                .any(|word| word.is_name() && word.value() == name)
        };
        let is_lacking = |key: &NamedSql| uses(&key.name) && !self.keys.contains_key(&key.name);
        if self.lacks_step_of(entry) || lab.report.iter().any(is_lacking) {
            return None;
        }

        let is_query = words
            .first()
            .is_some_and(|word| word.is("SELECT") || word.is("WITH"));
        let sql = if is_query {
            entry.sql.clone()
        } else {
            format!("SELECT ({}\n) FROM `{REPORT}`", entry.sql)
        };

        let mut result = StepResult::new(&entry.name);
        match evaluate(&sql, entry, &self.tables_with_report()) {
            Ok(Scalar {
                value,
                data_type: DataType::Boolean,
            }) if value.is_true() => {}
            Ok(Scalar {
                value,
                data_type: DataType::Boolean | DataType::Null,
            }) => {
                let truth = if value.is_null() { "NULL" } else { "false" };
                let message = format!("the check `{}` is {truth}", entry.name);
                let used = self.keys.iter().filter(|(name, _)| uses(name));
                let details = used.map(|(name, value)| format!("{name} = {}", value.to_json()));

                let finding = Finding::error(Code::CheckFailed, message).at(&entry.span);
                result.fail(finding.details(details.collect()));
            }
            Ok(_) => {
                let message = "a check must be a condition, such as `orders > 0`";
                result.fail(Finding::bad_input(Code::Manifest, message).at(&entry.span));
            }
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
pub(crate) fn store_report(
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
            let _phase = tracing::info_span!("writing", file = %path.display());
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

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str, data_type: DataType) -> String {
        let value = Value::parse(text, &data_type).unwrap();
        Scalar { value, data_type }.to_json().to_string()
    }

    #[test]
    fn a_value_is_a_json_number_only_if_it_is_a_number_and_keeps_its_digits() {
        assert_eq!(json("12.5", DataType::Decimal(5, 1)), "12.5");
        assert_eq!(json("12", DataType::STRING), r#""12""#);
        assert_eq!(
            json("1234567890123456789.01", DataType::Decimal(30, 2)),
            r#""1234567890123456789.01""#
        );
    }
}
