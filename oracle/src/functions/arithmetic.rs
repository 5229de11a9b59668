//! `+ - * / %` on numbers.

use sql::DataType;

use super::expr::Expr;
use super::function::Parameter::Number;
use super::function::Returns::Rule;
use super::function::{Arguments, Evaluated, FIRST, Function, Returns, entry, zip_ints};
use crate::values::decimal::Exact;
use crate::values::types::{self, fitted_decimal};
use crate::values::{Column, Fault};

pub(super) const FUNCTIONS: &[Function] = &[
    entry("+", &[Number, Number], SUM, add)
        .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_add)),
    entry("-", &[Number, Number], SUM, subtract)
        .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_sub)),
    entry("*", &[Number, Number], PRODUCT, multiply)
        .kernel(|call, columns| unless_overflow(call, columns, i64::overflowing_mul)),
    entry("/", &[Number, Number], QUOTIENT, divide),
    entry("MOD %", &[Number, Number], Rule(remainder_type), remainder)
        .kernel(|call, columns| unless_overflow(call, columns, remainder_or_overflow)),
    entry("negate", &[Number], FIRST, |a| {
        a.map_number(|x| -x, |x| -x.digits)
    }),
];

const SUM: Returns = Rule(|arguments| result_type(arguments, sum_type));
const PRODUCT: Returns = Rule(|arguments| result_type(arguments, product_type));
const QUOTIENT: Returns = Rule(|arguments| result_type(arguments, quotient_type));

fn add(a: &Arguments) -> Evaluated {
    apply(a, |x, y| x + y, Exact::plus)
}

fn subtract(a: &Arguments) -> Evaluated {
    apply(a, |x, y| x - y, Exact::minus)
}

fn multiply(a: &Arguments) -> Evaluated {
    apply(a, |x, y| x * y, Exact::times)
}

/// Integers drop the rest, where decimals round it.
fn divide(a: &Arguments) -> Evaluated {
    check_divisor(a)?;
    if a.call.data_type.is_integer() {
        return a.exact_result(Some(a.exact(0).digits / a.exact(1).digits));
    }
    apply(a, |x, y| x / y, Exact::over)
}

fn remainder(a: &Arguments) -> Evaluated {
    check_divisor(a)?;
    if a.call.data_type.is_integer() {
        return a.exact_result(Some(a.exact(0).digits % a.exact(1).digits));
    }
    apply(a, |x, y| x % y, Exact::remainder)
}

/// Unlike `i64::overflowing_rem`, it takes a divisor of zero.
fn remainder_or_overflow(x: i64, y: i64) -> (i64, bool) {
    match x.checked_rem(y) {
        Some(rest) => (rest, false),
        None => (0, true),
    }
}

/// A precision and a scale.
type Digits = (u8, u8);

fn result_type(arguments: &[Expr], decimal: fn(Digits, Digits) -> DataType) -> Option<DataType> {
    let (a, b) = (&arguments[0].data_type, &arguments[1].data_type);
    let common = types::planned(a, b)?;

    match (&common, types::digits(a), types::digits(b)) {
        (DataType::Decimal(..), Some(a), Some(b)) => Some(decimal(a, b)),
        _ => Some(common),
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

    let scale = s1.max(s2);
    Some(fitted_decimal((p1 - s1).min(p2 - s2) + scale, scale))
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
    if overflowed { None } else { column }
}

#[cfg(test)]
mod tests {
    use common::finding::Code;

    use crate::testing::{assert_refused, assert_values};

    #[test]
    fn integers_drop_the_rest_and_keep_the_sign_of_the_dividend() {
        assert_values(&[("-7 / 2", "-3"), ("MOD(-7, 2)", "-1"), ("7 % -2", "1")]);
    }

    #[test]
    fn decimals_have_the_scale_that_flink_derives() {
        assert_values(&[
            ("1.50 - 0.255", "1.245"),
            ("1.5 * 0.20", "0.300"),
            ("2.0 / 3", "0.666666666667"),
        ]);
    }

    #[test]
    fn a_zero_divisor_fails_the_job() {
        assert_refused(
            "SELECT 1.5 / 0",
            Code::JobFails,
            "the job fails: division by zero",
        );
    }
}
