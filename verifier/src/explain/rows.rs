//! Which lines of the data make a result row.

use common::finding::counted;
use itertools::Itertools;
use oracle::time::describe;
use oracle::{Answer, Query, Rows, Value};
use sql::Field;

use super::draw::{Axis, quote};
use crate::render::printable;

/// `[COLUMN=]VALUE`, as each column that it may mean would hold it.
pub(super) struct WantedValue {
    by_column: Vec<Option<Value>>,
}

impl WantedValue {
    pub fn parse(text: &str, fields: &[Field]) -> Self {
        let named = text.split_once('=').and_then(|(name, value)| {
            let column = fields
                .iter()
                .position(|field| field.name.eq_ignore_ascii_case(name))?;
            Some((column, value))
        });

        let read = |(column, field): (usize, &Field)| {
            let text = match named {
                Some((wanted, _)) if wanted != column => return None,
                Some((_, value)) => value,
                None => text,
            };
            if field.data_type.is_number() {
                Value::parse(&text.replace(',', ""), &field.data_type)
            } else {
                Value::parse(text, &field.data_type)
            }
        };
        Self {
            by_column: fields.iter().enumerate().map(read).collect(),
        }
    }

    pub fn is_in(&self, rows: &Rows, row: usize) -> bool {
        self.by_column.iter().enumerate().any(|(column, wanted)| {
            wanted
                .as_ref()
                .is_some_and(|value| rows.cell(row, column).admits(value))
        })
    }
}

/// `row` is of the first outcome, and `answer` was evaluated with lineage.
pub(super) fn tell(query: &Query, answer: &Answer, row: usize) -> String {
    let values = answer.outcomes[0].rows.row(row);
    let sources = &answer.trace.sources[row];

    let cell = |(field, value): (&Field, &Value)| {
        format!("{} = {}", field.name, value.print(&field.data_type))
    };
    let cells = query.fields().iter().zip(&values).map(cell).join(", ");
    let mut text = format!("Row {}: {}\n\n", row + 1, printable(&cells));

    let columns = query.window_columns();
    let bounds = columns.iter().map(|column| values[*column].as_int());
    if let [Some(start), Some(end)] = bounds.sorted().collect_vec()[..] {
        let journeys = answer.trace.journeys.iter();
        let own = journeys.filter(|journey| sources.first.contains(&journey.line));
        let times = own.filter_map(|journey| journey.time);

        let axis = Axis::over(times.clone().chain([start, end]));
        let bar = axis.bar(start, end, '=');
        text += &format!(
            "  window  {bar}  {} to {}\n",
            describe(start),
            describe(end)
        );
        text += &format!("  rows    {}\n\n", axis.points(times, '●').trim_end());
    }

    text += &format!(
        "It is made of {}:\n",
        counted(sources.count as usize, "source row")
    );
    for line in quote(&sources.first) {
        text += &format!("  {line}\n");
    }
    let more = sources.count - sources.first.len() as u64;
    if more > 0 {
        text += &format!("  … and {more} more\n");
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use sql::DataType;

    use super::*;

    #[test]
    fn a_value_is_looked_for_in_its_column_or_else_in_all() {
        let fields = [
            Field::new("note", DataType::STRING),
            Field::new("total", DataType::Int),
        ];
        let mut rows = Rows::new(2);
        rows.push([Value::text("a=b"), Value::Int(1234)]);
        let is_found = |text| WantedValue::parse(text, &fields).is_in(&rows, 0);

        assert!(is_found("1,234") && is_found("TOTAL=1234") && is_found("a=b"));
        assert!(!is_found("note=1234"));
    }
}
