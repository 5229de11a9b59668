//! Functions of numbers.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use sql::DataType;

use super::expr::Expr;
use super::function::Parameter::{Double, Integer, Number};
use super::function::Returns::Rule;
use super::function::{Arguments, DOUBLE, Evaluated, FIRST, Function, entry};
use crate::values::{Fault, Value, types};

pub(super) const FUNCTIONS: &[Function] = &[
    entry("ABS", &[Number], FIRST, |a| {
        match a.call.data_type.is_floating() {
            true => a.floating_result(a.double(0).abs()),
            false => a.exact_result(Some(a.exact(0).digits.abs())),
        }
    }),
    entry("SIGN", &[Number], FIRST, |a| {
        match a.call.data_type.is_floating() {
            true if a.double(0) == 0.0 => Ok(a.values[0].clone()),
            true => a.floating_result(a.double(0).signum()),
            false => a.exact_result(Some(a.exact(0).digits.signum() * a.exact(0).unit())),
        }
    }),
    entry("FLOOR", &[Number], Rule(whole_type), |a| {
        match a.call.data_type.is_floating() {
            true => a.floating_result(a.double(0).floor()),
            false => a.exact_result(Some(a.exact(0).digits.div_euclid(a.exact(0).unit()))),
        }
    }),
    entry("CEIL CEILING", &[Number], Rule(whole_type), |a| {
        match a.call.data_type.is_floating() {
            true => a.floating_result(a.double(0).ceil()),
            false => a.exact_result(Some(-(-a.exact(0).digits).div_euclid(a.exact(0).unit()))),
        }
    }),
    entry(
        "ROUND",
        &[Number, Integer],
        Rule(|a| rounded_type(a, 1)),
        |a| round(a, RoundingMode::HalfUp),
    )
    .optional(1),
    entry(
        "TRUNCATE",
        &[Number, Integer],
        Rule(|a| rounded_type(a, 0)),
        |a| round(a, RoundingMode::Down),
    )
    .optional(1),
    entry("POWER", &[Double, Double], DOUBLE, |a| {
        power(a.double(0), a.double(1))
    }),
    entry("SQRT", &[Double], DOUBLE, |a| power(a.double(0), 0.5)),
    entry("EXP", &[Double], DOUBLE, |a| about(a.double(0).exp())),
    entry("LN LOG", &[Double], DOUBLE, |a| about(a.double(0).ln())),
    entry("LOG", &[Double, Double], DOUBLE, |a| {
        about(a.double(1).ln() / a.double(0).ln())
    }),
    entry("LOG2", &[Double], DOUBLE, |a| {
        about(a.double(0).ln() / 2f64.ln())
    }),
    entry("LOG10", &[Double], DOUBLE, |a| about(a.double(0).log10())),
    entry("SIN", &[Double], DOUBLE, |a| about(a.double(0).sin())),
    entry("COS", &[Double], DOUBLE, |a| about(a.double(0).cos())),
    entry("TAN", &[Double], DOUBLE, |a| about(a.double(0).tan())),
    entry("ASIN", &[Double], DOUBLE, |a| about(a.double(0).asin())),
    entry("ACOS", &[Double], DOUBLE, |a| about(a.double(0).acos())),
    entry("ATAN", &[Double], DOUBLE, |a| about(a.double(0).atan())),
    entry("ATAN2", &[Double, Double], DOUBLE, |a| {
        about(a.double(0).atan2(a.double(1)))
    }),
    entry("DEGREES", &[Double], DOUBLE, |a| {
        about(a.double(0).to_degrees())
    }),
    entry("RADIANS", &[Double], DOUBLE, |a| {
        about(a.double(0).to_radians())
    }),
    entry("PI", &[], DOUBLE, |_| {
        Ok(Value::Double(std::f64::consts::PI))
    }),
    entry("E", &[], DOUBLE, |_| Ok(Value::Double(std::f64::consts::E))),
];

fn whole_type(arguments: &mut [Expr]) -> Option<DataType> {
    Some(match arguments[0].data_type {
        DataType::Decimal(precision, _) => DataType::Decimal(precision, 0),
        ref other => other.clone(),
    })
}

/// `carry` is the digit that rounding up can add.
fn rounded_type(arguments: &[Expr], carry: u8) -> Option<DataType> {
    let DataType::Decimal(precision, scale) = arguments[0].data_type else {
        return Some(arguments[0].data_type.clone());
    };
    let places = arguments
        .get(1)
        .map_or(Some(0), |places| places.as_literal()?.as_int())?;
    let kept = places.clamp(0, scale.into()) as u8;
    Some(match places < scale.into() {
        true => DataType::Decimal((precision - scale + kept + 1).min(38).max(carry), kept),
        false => DataType::Decimal(precision, scale),
    })
}

fn round(a: &Arguments, mode: RoundingMode) -> Evaluated {
    let places = a.int(1).clamp(-400, 400);
    let data_type = &a.call.data_type;
    if !data_type.is_floating() {
        let number = BigDecimal::new(a.exact(0).digits.into(), a.exact(0).scale.into());
        let rounded = number
            .with_scale_round(places, mode)
            .with_scale(types::scale(data_type).into());
        return a.exact_result(rounded.as_bigint_and_scale().0.to_i128());
    }
    // Java rounds the digits that it would print.
    let number: BigDecimal = format!("{:e}", a.double(0))
        .parse()
        .map_err(|_| Fault::Fails(format!("{} cannot be rounded", a.double(0))))?;
    let (digits, scale) = number
        .with_scale_round(places, mode)
        .into_bigint_and_scale();
    a.floating_result(format!("{digits}e{}", -scale).parse().unwrap_or(f64::NAN))
}

/// Java's powers of whole numbers and its square roots are exact.
fn power(base: f64, exponent: f64) -> Evaluated {
    let result = base.powf(exponent);
    let is_whole = [base, exponent, result]
        .iter()
        .all(|x| x.fract() == 0.0 && x.abs() < 9e15);
    if is_whole || exponent == 0.5 {
        Ok(Value::Double(result))
    } else {
        about(result)
    }
}

/// Maths libraries may differ in the last bits.
fn about(value: f64) -> Evaluated {
    let slack = value.abs() * 4.0 * f64::EPSILON;
    Ok(Value::between(value, value - slack, value + slack))
}
