//! `+ - * / %` on numbers.

use sql::DataType;

use super::expr::Expr;
use super::function::Parameter::Number;
use super::function::Returns::Rule;
use super::function::{Arguments, Evaluated, FIRST, Function, entry, zip_ints};
use crate::values::decimal::Exact;
use crate::values::types::{self, fitted_decimal};
use crate::values::{Column, Fault};

pub(super) const FUNCTIONS: &[Function] = &[
    entry(
        "+",
        &[Number, Number],
        Rule(|a| result_type(a, sum_type)),
        |a| apply(a, |x, y| x + y, Exact::plus),
    )
    .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_add)),
    entry(
        "-",
        &[Number, Number],
        Rule(|a| result_type(a, sum_type)),
        |a| {
            apply(
                a,
                |x, y| x - y,
                |x, y, scale| {
                    x.plus(
                        Exact {
                            digits: -y.digits,
                            ..y
                        },
                        scale,
                    )
                },
            )
        },
    )
    .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_sub)),
    entry(
        "*",
        &[Number, Number],
        Rule(|a| result_type(a, product_type)),
        |a| apply(a, |x, y| x * y, Exact::times),
    )
    .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_mul)),
    entry(
        "/",
        &[Number, Number],
        Rule(|a| result_type(a, quotient_type)),
        |a| {
            check_divisor(a)?;
            match a.call.data_type.is_integer() {
                true => a.exact_result(Some(a.exact(0).digits / a.exact(1).digits)),
                false => apply(a, |x, y| x / y, Exact::over),
            }
        },
    ),
    entry("MOD %", &[Number, Number], Rule(remainder_type), |a| {
        check_divisor(a)?;
        match a.call.data_type.is_integer() {
            true => a.exact_result(Some(a.exact(0).digits % a.exact(1).digits)),
            false => apply(a, |x, y| x % y, Exact::remainder),
        }
    })
    .kernel(|call, columns| {
        unless_overflow(call, columns, |x, y| {
            x.checked_rem(y).map_or((0, true), |r| (r, false))
        })
    }),
    entry("negate", &[Number], FIRST, |a| {
        match a.call.data_type.is_floating() {
            true => a.floating_result(-a.double(0)),
            false => a.exact_result(Some(-a.exact(0).digits)),
        }
    }),
];

type Digits = (u8, u8);

fn result_type(arguments: &[Expr], decimal: fn(Digits, Digits) -> DataType) -> Option<DataType> {
    let (a, b) = (&arguments[0].data_type, &arguments[1].data_type);
    match (
        types::planned(a, b)?,
        types::digits(a).zip(types::digits(b)),
    ) {
        (DataType::Decimal(..), Some((a, b))) => Some(decimal(a, b)),
        (common, _) => Some(common),
    }
}

fn sum_type((p1, s1): Digits, (p2, s2): Digits) -> DataType {
    fitted_decimal((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2))
}

fn product_type((p1, s1): Digits, (p2, s2): Digits) -> DataType {
    fitted_decimal(p1 + p2 + 1, s1 + s2)
}

fn quotient_type((p1, s1): Digits, (p2, s2): Digits) -> DataType {
    let scale = (s1 + p2 + 1).max(6);
    fitted_decimal(p1 - s1 + s2 + scale, scale)
}

fn remainder_type(arguments: &mut [Expr]) -> Option<DataType> {
    let (a, b) = (&arguments[0].data_type, &arguments[1].data_type);
    let ((p1, s1), (p2, s2)) = types::digits(a).zip(types::digits(b))?;
    if s1 == 0 && s2 == 0 {
        return (a.is_integer() == b.is_integer()).then(|| b.clone());
    }
    Some(fitted_decimal(
        (p1 - s1).min(p2 - s2) + s1.max(s2),
        s1.max(s2),
    ))
}

fn check_divisor(arguments: &Arguments) -> Result<(), Fault> {
    if !arguments.call.data_type.is_floating() && arguments.exact(1).digits == 0 {
        return Err(Fault::Fails("division by zero".into()));
    }
    Ok(())
}

fn apply(
    a: &Arguments,
    floating: fn(f64, f64) -> f64,
    exact: fn(Exact, Exact, u8) -> Option<i128>,
) -> Evaluated {
    let float = |index| f64::from(a.double(index) as f32);
    match &a.call.data_type {
        DataType::Float => a.floating_result(floating(float(0), float(1))),
        DataType::Double => a.floating_result(floating(a.double(0), a.double(1))),
        data_type => a.exact_result(exact(a.exact(0), a.exact(1), types::scale(data_type))),
    }
}

/// Declines if any row overflows, so that the general path can name its line.
#[inline]
fn unless_overflow(
    call: &Expr,
    columns: &[Column],
    operation: impl Fn(i64, i64) -> (i64, bool),
) -> Option<Column> {
    if !call.data_type.is_integer() {
        return None;
    }
    let mut overflowed = false;
    let column = zip_ints(columns, |a, b| {
        let (result, wrapped) = operation(a, b);
        overflowed |= wrapped || types::wrap(result.into(), &call.data_type) != result;
        result
    });
    column.filter(|_| !overflowed)
}
