//! Scalar functions and operators. Each is one entry in a table.

mod arithmetic;
mod cast;
mod logic;
mod numeric;
mod pattern;
mod text;
mod time;

use std::cell::Cell;
use std::fmt;

pub(crate) use cast::cast;
use common::source::Span;
use itertools::Itertools;
use sql::DataType;

use crate::batch::Batch;
use crate::column::Column;
use crate::decimal::{self, Exact};
use crate::expr::{Expr, Kind, Scalars};
use crate::problem::{Fault, Result, not_determined, unsupported};
use crate::time::Zone;
use crate::value::Value;

const TABLES: [&[Function]; 6] = [
    arithmetic::FUNCTIONS,
    logic::FUNCTIONS,
    numeric::FUNCTIONS,
    pattern::FUNCTIONS,
    text::FUNCTIONS,
    time::FUNCTIONS,
];

/// Functions of the clock or of chance.
const UNREPEATABLE: &str = "CURRENT_DATE CURRENT_ROW_TIMESTAMP CURRENT_TIME CURRENT_TIMESTAMP \
    CURRENT_WATERMARK LOCALTIME LOCALTIMESTAMP NOW PROCTIME RAND RAND_INTEGER UUID";

type Evaluated = Result<Value, Fault>;
/// A shortcut for whole columns, which may decline.
type Kernel = fn(&Expr, &[Column]) -> Option<Column>;

pub(crate) struct Function {
    /// Its spellings, with spaces between. Several entries may share one.
    names: &'static str,
    parameters: &'static [Parameter],
    optional: usize,
    repeats_last: bool,
    returns: Returns,
    /// Otherwise a NULL argument gives NULL.
    pub takes_nulls: bool,
    pub compares: bool,
    pub evaluate: fn(&Arguments) -> Evaluated,
    pub kernel: Option<Kernel>,
}

#[derive(Debug, Clone, Copy)]
enum Parameter {
    Any,
    Boolean,
    Text,
    Integer,
    Number,
    /// Any number, cast to DOUBLE.
    Double,
    /// A date, time or timestamp, as the session's wall clock shows it.
    WallClock,
}

enum Returns {
    Type(&'static DataType),
    /// Works out the type, and may cast the arguments. None refuses them.
    Rule(fn(&mut [Expr]) -> Option<DataType>),
}

const BOOLEAN: Returns = Returns::Type(&DataType::Boolean);
const INT: Returns = Returns::Type(&DataType::Int);
const BIGINT: Returns = Returns::Type(&DataType::BigInt);
const DOUBLE: Returns = Returns::Type(&DataType::Double);
const STRING: Returns = Returns::Type(&DataType::STRING);
const FIRST: Returns = Returns::Rule(|arguments| Some(arguments[0].data_type.clone()));
const COMMON: Returns = Returns::Rule(|arguments| {
    let span = arguments[0].span.clone();
    Expr::unify(arguments.iter_mut(), crate::types::common, &span).ok()
});

const fn entry(
    names: &'static str,
    parameters: &'static [Parameter],
    returns: Returns,
    evaluate: fn(&Arguments) -> Evaluated,
) -> Function {
    Function {
        names,
        parameters,
        optional: 0,
        repeats_last: false,
        returns,
        takes_nulls: false,
        compares: false,
        evaluate,
        kernel: None,
    }
}

impl Function {
    const fn optional(self, optional: usize) -> Self {
        Self { optional, ..self }
    }

    const fn repeating(self) -> Self {
        Self {
            repeats_last: true,
            ..self
        }
    }

    const fn taking_nulls(self) -> Self {
        Self {
            takes_nulls: true,
            ..self
        }
    }

    const fn comparing(self) -> Self {
        Self {
            compares: true,
            ..self
        }
    }

    const fn kernel(self, kernel: Kernel) -> Self {
        Self {
            kernel: Some(kernel),
            ..self
        }
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    fn accepts(&self, arguments: &[Expr]) -> bool {
        let most = if self.repeats_last {
            usize::MAX
        } else {
            self.parameters.len()
        };
        (self.parameters.len() - self.optional..=most).contains(&arguments.len())
            && arguments
                .iter()
                .enumerate()
                .all(|(index, Expr { data_type, .. })| {
                    *data_type == DataType::Null
                        || match self.parameter(index) {
                            Parameter::Any => true,
                            Parameter::Boolean => *data_type == DataType::Boolean,
                            Parameter::Text => data_type.is_text(),
                            Parameter::Integer => data_type.is_integer(),
                            Parameter::Number | Parameter::Double => data_type.is_number(),
                            Parameter::WallClock => crate::types::is_datetime(data_type),
                        }
                })
    }

    fn parameter(&self, index: usize) -> Parameter {
        self.parameters[index.min(self.parameters.len() - 1)]
    }

    /// The type of the result, once `arguments` have been cast to what the function takes.
    fn resolve(&self, arguments: &mut [Expr]) -> Option<DataType> {
        for (index, argument) in arguments.iter_mut().enumerate() {
            match (self.parameter(index), &argument.data_type) {
                (Parameter::Double, _) => cast_in_place(argument, &DataType::Double)?,
                (Parameter::WallClock, &DataType::TimestampLtz(precision)) => {
                    cast_in_place(argument, &DataType::Timestamp(precision))?;
                }
                _ => {}
            }
        }
        match self.returns {
            Returns::Type(data_type) => Some(data_type.clone()),
            Returns::Rule(rule) => rule(arguments),
        }
    }
}

fn cast_in_place(expr: &mut Expr, data_type: &DataType) -> Option<()> {
    if expr.data_type != *data_type {
        *expr = expr.clone().cast(data_type).ok()?;
    }
    Some(())
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The names of the scalar functions that SQL can call.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    let names = TABLES
        .into_iter()
        .flatten()
        .flat_map(|function| function.names.split(' '));
    names
        .filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase()))
        .unique()
}

pub(crate) fn is_unrepeatable(name: &str) -> bool {
    UNREPEATABLE.split(' ').any(|known| known == name)
}

/// `name` is in upper case for a function that SQL can call, and in lower case for syntax.
pub(crate) fn call(name: &str, mut arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
    if is_unrepeatable(name) || (name == "UNIX_TIMESTAMP" && arguments.is_empty()) {
        let help = "put its column in `ignore_columns`, and pin the others with `flink-lab bless`";
        return Err(
            not_determined(format!("{name} depends on the clock or on chance"), span).help(help),
        );
    }
    let is_named = |function: &&Function| function.names.split(' ').any(|known| known == name);
    let mut entries = TABLES.into_iter().flatten().filter(is_named).peekable();
    if entries.peek().is_none() {
        return Err(unsupported(format!("the function {name}"), span));
    }
    for function in entries {
        if function.accepts(&arguments)
            && let Some(data_type) = function.resolve(&mut arguments)
        {
            return Ok(fold(Expr::new(
                Kind::Call(function),
                arguments,
                data_type,
                span,
            )));
        }
    }
    let types = arguments
        .iter()
        .map(|argument| &argument.data_type)
        .join(", ");
    Err(unsupported(
        format!("{} for ({types})", name.to_uppercase()),
        span,
    ))
}

/// Works out a call on literals at once, unless the time zone or a warning has a part in it.
fn fold(expr: Expr) -> Expr {
    let is_plain = |expr: &Expr| !matches!(expr.data_type, DataType::TimestampLtz(_));
    let is_constant = |argument: &Expr| argument.as_literal().is_some() && is_plain(argument);
    let uses_zone = matches!(
        expr.function_name(),
        Some("UNIX_TIMESTAMP" | "FROM_UNIXTIME")
    );
    if uses_zone || !is_plain(&expr) || !expr.arguments.iter().all(is_constant) {
        return expr;
    }
    let mut scalars = Scalars::new(Zone::UTC);
    match scalars.evaluate(&expr, &Batch::unit()) {
        Ok(column) if scalars.overflows.is_empty() => {
            Expr::literal(column.value(0), expr.data_type, &expr.span)
        }
        _ => expr,
    }
}

/// The arguments of one call on one row.
pub(crate) struct Arguments<'a> {
    values: &'a [Value],
    call: &'a Expr,
    zone: Zone,
    overflowed: Cell<bool>,
}

impl<'a> Arguments<'a> {
    pub fn new(values: &'a [Value], call: &'a Expr, zone: Zone) -> Self {
        Self {
            values,
            call,
            zone,
            overflowed: Cell::new(false),
        }
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed.get()
    }

    fn type_of(&self, index: usize) -> &DataType {
        &self.call.arguments[index].data_type
    }

    fn text(&self, index: usize) -> &'a str {
        self.text_or(index, "")
    }

    fn text_or(&self, index: usize, default: &'a str) -> &'a str {
        self.values
            .get(index)
            .and_then(Value::as_text)
            .unwrap_or(default)
    }

    fn int(&self, index: usize) -> i64 {
        self.int_or(index, 0)
    }

    fn int_or(&self, index: usize, default: i64) -> i64 {
        self.values
            .get(index)
            .and_then(Value::as_int)
            .unwrap_or(default)
    }

    fn double(&self, index: usize) -> f64 {
        match self.values[index].as_range() {
            Some(range) => range.value,
            None => self.exact(index).to_double(),
        }
    }

    fn exact(&self, index: usize) -> Exact {
        Exact::of(&self.values[index], self.type_of(index)).unwrap_or(Exact::whole(0))
    }

    /// An exact result: an integer that is too large wraps, and such a decimal is NULL.
    fn exact_result(&self, digits: Option<i128>) -> Evaluated {
        let data_type = &self.call.data_type;
        let value = match digits {
            Some(digits) if data_type.is_integer() => {
                Value::Int(crate::types::wrap(digits, data_type))
            }
            _ => decimal::fit(digits, data_type).unwrap_or_default(),
        };
        self.overflowed
            .set(value.is_null() || value.as_exact() != digits);
        Ok(value)
    }

    fn floating_result(&self, value: f64) -> Evaluated {
        let is_float = self.call.data_type == DataType::Float;
        Ok(Value::Double(if is_float {
            (value as f32).into()
        } else {
            value
        }))
    }

    fn time_result(&self, micros: Option<i64>) -> Evaluated {
        let micros = micros.filter(|micros| crate::time::CALENDAR.contains(micros));
        micros
            .map(Value::Int)
            .ok_or(Fault::Unsure("a time outside the years 0 to 9999"))
    }
}

fn text(text: impl AsRef<str>) -> Evaluated {
    Ok(Value::text(text))
}

fn text_or_null(text: Option<impl AsRef<str>>) -> Evaluated {
    Ok(text.map_or(Value::Null, Value::text))
}

fn int(value: impl TryInto<i64>) -> Evaluated {
    Ok(value.try_into().map_or(Value::Null, Value::Int))
}

fn boolean(value: bool) -> Evaluated {
    Ok(Value::boolean(value))
}

/// Applies `operation` to two integer columns, of which the second may be a constant.
#[inline]
fn zip_ints(columns: &[Column], mut operation: impl FnMut(i64, i64) -> i64) -> Option<Column> {
    Some(match columns {
        [Column::Ints(a), Column::Ints(b)] => {
            Column::ints(a.iter().zip(b.iter()).map(|(a, b)| operation(*a, *b)))
        }
        [Column::Ints(a), Column::Constant(Value::Int(b))] => {
            Column::ints(a.iter().map(|a| operation(*a, *b)))
        }
        _ => return None,
    })
}
