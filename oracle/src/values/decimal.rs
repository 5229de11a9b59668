//! Exact numbers, as digits and a scale.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, ToPrimitive};
use sql::DataType;

use super::types;
use super::value::Value;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Exact {
    pub digits: i128,
    pub scale: u8,
}

impl Exact {
    pub fn of(value: &Value, data_type: &DataType) -> Option<Self> {
        Some(Self {
            digits: value.as_exact()?,
            scale: types::scale(data_type),
        })
    }

    pub fn whole(digits: i128) -> Self {
        Self { digits, scale: 0 }
    }

    pub fn unit(self) -> i128 {
        10i128.pow(self.scale.into())
    }

    fn widened(self, scale: u8) -> BigInt {
        BigInt::from(self.digits) * power(scale - self.scale)
    }

    fn narrowly_widened(self, scale: u8) -> Option<i128> {
        self.digits
            .checked_mul(10i128.checked_pow(scale.checked_sub(self.scale)?.into())?)
    }

    pub fn compare(self, other: Self) -> std::cmp::Ordering {
        let scale = self.scale.max(other.scale);
        match self
            .narrowly_widened(scale)
            .zip(other.narrowly_widened(scale))
        {
            Some((a, b)) => a.cmp(&b),
            None => self.widened(scale).cmp(&other.widened(scale)),
        }
    }

    /// Each of these gives the digits at `scale`, rounded half up, unless they are too many.
    pub fn at(self, scale: u8) -> Option<i128> {
        self.narrowly_widened(scale)
            .or_else(|| rescale(self.digits.into(), self.scale, scale))
    }

    pub fn plus(self, other: Self, scale: u8) -> Option<i128> {
        let quickly = || {
            self.narrowly_widened(scale)?
                .checked_add(other.narrowly_widened(scale)?)
        };
        let own = self.scale.max(other.scale);
        quickly().or_else(|| rescale(self.widened(own) + other.widened(own), own, scale))
    }

    pub fn minus(self, other: Self, scale: u8) -> Option<i128> {
        let digits = -other.digits;
        self.plus(Self { digits, ..other }, scale)
    }

    pub fn times(self, other: Self, scale: u8) -> Option<i128> {
        let own = self.scale + other.scale;
        match self.digits.checked_mul(other.digits) {
            Some(digits) => Self { digits, scale: own }.at(scale),
            None => rescale(BigInt::from(self.digits) * other.digits, own, scale),
        }
    }

    /// `other` is not zero.
    pub fn over(self, other: Self, scale: u8) -> Option<i128> {
        divide(
            self.digits * power(scale + other.scale),
            other.digits * power(self.scale),
        )
    }

    /// `other` is not zero.
    pub fn remainder(self, other: Self, scale: u8) -> Option<i128> {
        let own = self.scale.max(other.scale);
        rescale(self.widened(own) % other.widened(own), own, scale)
    }

    pub fn to_double(self) -> f64 {
        if self.digits.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            return self.digits as f64 / self.unit() as f64;
        }
        format!("{}e-{}", self.digits, self.scale)
            .parse()
            .unwrap_or(f64::NAN)
    }
}

fn power(exponent: u8) -> BigInt {
    BigInt::from(10).pow(exponent.into())
}

fn rescale(digits: BigInt, from: u8, to: u8) -> Option<i128> {
    divide(
        digits * power(to.saturating_sub(from)),
        power(from.saturating_sub(to)),
    )
}

fn divide(dividend: BigInt, divisor: BigInt) -> Option<i128> {
    let size: BigInt = (dividend.abs() * 2 + divisor.abs()) / (divisor.abs() * 2);
    (size * dividend.signum() * divisor.signum()).to_i128()
}

/// The value, or None if `data_type` has too few digits for it.
pub(crate) fn fit(digits: Option<i128>, data_type: &DataType) -> Option<Value> {
    let (precision, _) = types::digits(data_type)?;
    digits
        .filter(|digits| digits.unsigned_abs() < 10u128.pow(precision.into()))
        .map(Value::exact)
}
