//! JSON lines as Flink reads them.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sql::{DataType, Field};

use super::cell;
use super::parsed::{BadRow, Parsed};
use crate::values::{Builder, Fault, Value};

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct JsonOptions {
    needs_every_field: bool,
    ignores_errors: bool,
    has_iso_times: bool,
}

type Object<'a> = BTreeMap<String, &'a RawValue>;

impl JsonOptions {
    pub fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let flag = || value.to_lowercase().parse::<bool>().ok();
        match (key.strip_prefix("json.")?, value) {
            ("fail-on-missing-field", _) => self.needs_every_field = flag()?,
            ("ignore-parse-errors", _) => self.ignores_errors = flag()?,
            ("timestamp-format.standard", "SQL" | "ISO-8601") => {
                self.has_iso_times = value != "SQL"
            }
            ("decode.json-parser.enabled", "true") => {}
            _ => return None,
        }
        Some(())
    }

    fn field(&self, object: &Object, field: &Field) -> Result<Value, Fault> {
        match object
            .get(&field.name)
            .map(|raw| self.convert(raw.get(), &field.data_type))
        {
            None if self.needs_every_field => Err(Fault::Fails("the field is missing".into())),
            None => Ok(Value::Null),
            Some(Err(Fault::Fails(_))) if self.ignores_errors => Ok(Value::Null),
            Some(value) => value,
        }
    }

    fn convert(&self, json: &str, data_type: &DataType) -> Result<Value, Fault> {
        const SHAPE: Fault = Fault::Unsure("a JSON value of another shape than its column");
        let read =
            |text: &str| cell::read(text, data_type, if self.has_iso_times { 'T' } else { ' ' });
        match (json.as_bytes()[0], data_type) {
            (b'n', _) => Ok(Value::Null),
            (b'{', DataType::Row(fields)) => {
                let object: Object = serde_json::from_str(json).map_err(|_| SHAPE)?;
                fields
                    .iter()
                    .map(|field| self.field(&object, field))
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            }
            (b'[', DataType::Array(element)) => {
                let items: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| SHAPE)?;
                items
                    .iter()
                    .map(|item| self.convert(item.get(), element))
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            }
            (b'{' | b'[', _) if data_type.is_text() => compact(json).map(Value::text).ok_or(SHAPE),
            (b'{' | b'[', _) | (_, DataType::Row(_) | DataType::Array(_)) => Err(SHAPE),
            (b'"', _) => read(
                &serde_json::from_str::<String>(json)
                    .map_err(|_| Fault::Unsure("half of a character"))?,
            ),
            (b'-' | b'0'..=b'9', DataType::Int | DataType::BigInt)
                if json.contains(['.', 'e', 'E']) =>
            {
                read(&json.parse::<f64>().map_err(|_| SHAPE)?.trunc().to_string())
            }
            _ => read(json),
        }
    }
}

/// None if it holds a fraction or an escape, which Java may spell another way.
fn compact(json: &str) -> Option<String> {
    let mut pieces = Vec::new();
    for (index, piece) in json.split('"').enumerate() {
        match index % 2 {
            0 if piece.contains(['.', 'E']) => return None,
            0 => pieces.push(piece.split_whitespace().collect()),
            _ if piece.contains('\\') => return None,
            _ => pieces.push(piece.to_owned()),
        }
    }
    Some(pieces.join("\""))
}

/// An array on a line is one row for each of its objects.
fn objects(line: &str) -> Option<Vec<Object<'_>>> {
    let first = serde_json::Deserializer::from_str(line)
        .into_iter::<&RawValue>()
        .next()?
        .ok()?
        .get();
    match first.starts_with('[') {
        true => serde_json::from_str(first).ok(),
        false => serde_json::from_str(first).ok().map(|object| vec![object]),
    }
}

pub(super) fn parse(
    text: &str,
    options: &JsonOptions,
    fields: &[Field],
    needed: &[bool],
) -> Result<Parsed, BadRow> {
    let mut columns = vec![Builder::default(); fields.len()];
    let (mut lines, mut start, mut line_breaks) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let at = start..start + line.trim_end().len();
        let Some(objects) = objects(line).or(options.ignores_errors.then(Vec::new)) else {
            let (problem, help) = match line.trim() {
                "" => ("this line is blank", "delete the blank line"),
                _ => (
                    "this line is not a JSON object",
                    "write each row as one object on a line of its own",
                ),
            };
            return Err(BadRow {
                at,
                fault: Fault::Fails(problem.into()),
                help: Some(help.into()),
            });
        };
        for object in objects {
            for (index, field) in fields
                .iter()
                .enumerate()
                .filter(|(index, _)| needed[*index])
            {
                columns[index].push(options.field(&object, field).map_err(|fault| {
                    let (fault, help) = cell::explain(fault, "?", field);
                    BadRow {
                        at: at.clone(),
                        fault,
                        help,
                    }
                })?);
            }
            lines.push(line_breaks);
        }
        start += line.len();
        line_breaks += 1;
    }
    let column = |(values, is_needed): (Builder, &bool)| {
        if *is_needed {
            values.finish()
        } else {
            crate::values::Column::NULL
        }
    };
    Ok(Parsed {
        columns: columns.into_iter().zip(needed).map(column).collect(),
        lines,
        consumed: text.len(),
        line_breaks,
    })
}
