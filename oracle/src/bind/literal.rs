//! Numbers, times and intervals as SQL writes them.

use common::source::Span;
use common::time::{self, DAY, HOUR, MINUTE, SECOND};
use sql::DataType;
use sqlparser::ast;

use crate::functions::Expr;
use crate::values::{self, Result, Value, invalid, unsupported};

pub(super) fn value(value: &ast::Value, span: &Span) -> Result<Expr> {
    match value {
        ast::Value::Null => Ok(Expr::null(span)),
        ast::Value::Boolean(flag) => Ok(Expr::literal(
            Value::boolean(*flag),
            DataType::Boolean,
            span,
        )),
        ast::Value::SingleQuotedString(text) => Ok(Expr::text(text, span)),
        ast::Value::Number(digits, _) => number(digits, span),
        _ => Err(unsupported("this literal", span)),
    }
}

pub(super) fn number(text: &str, span: &Span) -> Result<Expr> {
    let read = || {
        if text.contains(['e', 'E']) {
            return Some((Value::Double(text.parse().ok()?), DataType::Double));
        }
        if let Ok(whole) = text.parse::<i64>() {
            let fits = i32::try_from(whole).is_ok();
            return Some((
                Value::Int(whole),
                if fits {
                    DataType::Int
                } else {
                    DataType::BigInt
                },
            ));
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let whole = whole.trim_start_matches(['-', '0']).len().max(1);
        let precision = u8::try_from(whole + fraction.len())
            .ok()
            .filter(|digits| *digits <= 38)?;
        let digits = values::parse_decimal(text, fraction.len() as u8)?.0?;
        Some((
            Value::exact(digits),
            DataType::Decimal(precision, fraction.len() as u8),
        ))
    };
    let (value, data_type) = read().ok_or_else(|| invalid("this number is out of range", span))?;
    Ok(Expr::literal(value, data_type, span))
}

pub(super) fn typed(literal: &ast::TypedString, span: &Span) -> Result<Expr> {
    let read = || {
        let ast::Value::SingleQuotedString(text) = &literal.value.value else {
            return None;
        };
        let precision = text
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len().min(9) as u8);
        let data_type = match literal.data_type.to_string().as_str() {
            "DATE" => DataType::Date,
            "TIME" => DataType::Time(precision),
            "TIMESTAMP" => DataType::Timestamp(precision),
            _ => return None,
        };
        Some(Expr::literal(
            Value::parse(text, &data_type)?,
            data_type,
            span,
        ))
    };
    read().ok_or_else(|| unsupported("this literal", span))
}

pub(super) fn interval(interval: &ast::Interval, span: &Span) -> Result<Expr> {
    const UNITS: [(&str, i64); 8] = [
        ("YEAR", 12),
        ("MONTH", 1),
        ("QUARTER", 3),
        ("WEEK", 7 * DAY),
        ("DAY", DAY),
        ("HOUR", HOUR),
        ("MINUTE", MINUTE),
        ("SECOND", SECOND),
    ];
    let unit = |field: &ast::DateTimeField| {
        UNITS
            .iter()
            .position(|unit| unit.0 == field.to_string().to_uppercase().trim_end_matches('S'))
    };
    let read = || {
        let ast::Expr::Value(ast::ValueWithSpan {
            value: ast::Value::SingleQuotedString(text),
            ..
        }) = &*interval.value
        else {
            return None;
        };
        let first = unit(interval.leading_field.as_ref()?)?;
        let units = UNITS.get(first..=interval.last_field.as_ref().map_or(Some(first), unit)?)?;
        let text = text.trim();
        let parts: Vec<&str> = text
            .trim_start_matches(['-', '+'])
            .split([' ', ':', '-'])
            .collect();
        if parts.len() != units.len() {
            return None;
        }
        let mut total = 0i64;
        for (part, (name, length)) in parts.into_iter().zip(units) {
            let amount = match *name {
                "SECOND" => time::truncate(
                    values::parse_decimal(part, 9)?
                        .0?
                        .checked_div(1000)?
                        .try_into()
                        .ok()?,
                    3,
                ),
                _ => part.parse::<i64>().ok()?.checked_mul(*length)?,
            };
            total = total.checked_add(amount)?;
        }
        let data_type = if first < 3 {
            DataType::IntervalMonths
        } else {
            DataType::Interval
        };
        Some(Expr::literal(
            Value::Int(if text.starts_with('-') { -total } else { total }),
            data_type,
            span,
        ))
    };
    read().ok_or_else(|| unsupported("this interval", span))
}
