//! Element types and their values.

use std::cmp::Ordering;
use std::ops::{Add, BitOr, Mul, Sub};

use DType::*;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum DType {
    Bool,
    Uint8,
    Int8,
    Int16,
    Int32,
    Int64,
    Float16,
    Bfloat16,
    Float32,
    Float64,
}

/// A set of dtypes.
#[derive(Clone, Copy)]
pub struct Types(u16);

pub const ALL: Types = Types(0x3ff);
pub const FLOATS: Types = Types::of(&[Float16, Bfloat16, Float32, Float64]);
/// What most AI Core kernels take.
pub const CORE_FLOATS: Types = FLOATS.but(&[Float64]);
pub const INTEGRAL: Types = Types(ALL.0 & !FLOATS.0);
pub const INDICES: Types = Types::of(&[Int32, Int64]);

impl Types {
    pub const fn of(types: &[DType]) -> Self {
        match types {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    pub const fn but(self, types: &[DType]) -> Self {
        Self(self.0 & !Self::of(types).0)
    }

    pub fn has(self, dtype: DType) -> bool {
        self.0 & 1 << dtype as u16 != 0
    }
}

impl BitOr for Types {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl DType {
    pub fn from_acl(value: i32) -> Option<Self> {
        let table = [(0, Float32), (1, Float16), (2, Int8), (3, Int32), (4, Uint8), (6, Int16), (9, Int64)];
        let mut table = table.into_iter().chain([(11, Float64), (12, Bool), (27, Bfloat16)]);
        table.find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    pub fn size(self) -> usize {
        [1, 1, 1, 2, 4, 8, 2, 2, 4, 8][self as usize]
    }

    pub fn is_float(self) -> bool {
        self >= Float16
    }

    /// MATH docs/zh/context/deduction_relationship.md, table 1.
    pub fn promote(self, other: Self) -> Self {
        match if self < other { (self, other) } else { (other, self) } {
            (Uint8, Int8) => Int16,
            (Float16, Bfloat16) => Float32,
            (_, wider) => wider,
        }
    }

    /// The same document, table 2.
    pub fn promote_with_scalar(self, scalar: Self) -> Self {
        match self {
            _ if scalar.is_float() && !self.is_float() => Float32,
            Bool => scalar,
            _ => self,
        }
    }

    /// MATH docs/zh/context/conversion_relationship.md.
    pub fn converts_to(self, target: Self) -> bool {
        target != Bool || self == Bool
    }

    /// The nearest value of this type. NaN becomes the integer 0, as aclnnCast's document says.
    pub fn convert(self, value: Num) -> Num {
        match self {
            Bool => value.is_true().into(),
            Uint8 => Num::Int((value.int() as u8).into()),
            Int8 => Num::Int((value.int() as i8).into()),
            Int16 => Num::Int((value.int() as i16).into()),
            Int32 => Num::Int((value.int() as i32).into()),
            Int64 => Num::Int(value.int()),
            Float32 => Num::Real((value.real() as f32).into()),
            Float64 => Num::Real(value.real()),
            Float16 => Num::Real(from_half(to_half(value.real(), 10), 10)),
            Bfloat16 => Num::Real(from_half(to_half(value.real(), 7), 7)),
        }
    }

    pub fn load(self, bytes: &[u8]) -> Num {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            *bytes.first_chunk().expect("accesses are checked at launch")
        }
        match self {
            Bool => (bytes[0] != 0).into(),
            Uint8 => Num::Int(bytes[0].into()),
            Int8 => Num::Int((bytes[0] as i8).into()),
            Int16 => Num::Int(i16::from_le_bytes(first(bytes)).into()),
            Int32 => Num::Int(i32::from_le_bytes(first(bytes)).into()),
            Int64 => Num::Int(i64::from_le_bytes(first(bytes))),
            Float16 => Num::Real(from_half(u16::from_le_bytes(first(bytes)), 10)),
            Bfloat16 => Num::Real(from_half(u16::from_le_bytes(first(bytes)), 7)),
            Float32 => Num::Real(f32::from_le_bytes(first(bytes)).into()),
            Float64 => Num::Real(f64::from_le_bytes(first(bytes))),
        }
    }

    pub fn store(self, value: Num, bytes: &mut [u8]) {
        match self {
            Bool => bytes[0] = value.is_true().into(),
            Float16 => bytes[..2].copy_from_slice(&to_half(value.real(), 10).to_le_bytes()),
            Bfloat16 => bytes[..2].copy_from_slice(&to_half(value.real(), 7).to_le_bytes()),
            Float32 => bytes[..4].copy_from_slice(&(value.real() as f32).to_le_bytes()),
            Float64 => bytes[..8].copy_from_slice(&value.real().to_le_bytes()),
            _ => bytes[..self.size()].copy_from_slice(&value.int().to_le_bytes()[..self.size()]),
        }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Rounds to a 16-bit float with that many fraction bits; ties go to even.
fn to_half(value: f64, fraction: i32) -> u16 {
    if value.is_nan() {
        return 0x7fff;
    }
    let bias = (1 << (14 - fraction)) - 1;
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - bias, bias + 1);
    let steps = (value.abs() / power_of_two(exponent - fraction)).round_ties_even().min(65536.0) as i32;
    let infinity = (2 * bias + 1) << fraction;
    (((exponent + bias - 1) << fraction) + steps).min(infinity) as u16 | u16::from(value.is_sign_negative()) << 15
}

fn from_half(bits: u16, fraction: i32) -> f64 {
    let bias = (1 << (14 - fraction)) - 1;
    let (exponent, steps) = (i32::from(bits & 0x7fff) >> fraction, i32::from(bits) & ((1 << fraction) - 1));
    let magnitude = match exponent {
        0 => f64::from(steps) * power_of_two(1 - bias - fraction),
        _ if exponent <= 2 * bias => f64::from(steps + (1 << fraction)) * power_of_two(exponent - bias - fraction),
        _ if steps == 0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// One element: every integer and bool is exact as an `Int`, every float as a `Real`.
#[derive(Clone, Copy, Debug)]
pub enum Num {
    Int(i64),
    Real(f64),
}

impl Num {
    pub const ZERO: Self = Self::Int(0);
    pub const ONE: Self = Self::Int(1);

    pub fn real(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    pub fn int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Real(value) => value as i64,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }

    pub fn is_nan(self) -> bool {
        self.real().is_nan()
    }

    pub fn combine(self, other: Self, ints: impl Fn(i64, i64) -> i64, reals: impl Fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Self::Int(ints(left, right)),
            _ => Self::Real(reals(self.real(), other.real())),
        }
    }

    /// The greater value; NaN wins.
    pub fn max(self, other: Self) -> Self {
        if self.is_nan() || self >= other { self } else { other }
    }

    /// The lesser value; NaN wins.
    pub fn min(self, other: Self) -> Self {
        if self.is_nan() || self <= other { self } else { other }
    }
}

impl Add for Num {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_add, f64::add)
    }
}

impl Sub for Num {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_sub, f64::sub)
    }
}

impl Mul for Num {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_mul, f64::mul)
    }
}

impl PartialEq for Num {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Num {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.partial_cmp(right),
            _ => self.real().partial_cmp(&other.real()),
        }
    }
}

impl From<f64> for Num {
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

impl From<bool> for Num {
    fn from(value: bool) -> Self {
        Self::Int(value.into())
    }
}

impl From<usize> for Num {
    fn from(value: usize) -> Self {
        Self::Int(value as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_value_survives_a_round_trip() {
        for (bits, fraction) in (0..=u16::MAX).flat_map(|bits| [(bits, 10), (bits, 7)]) {
            let value = from_half(bits, fraction);
            assert!(value.is_nan() || to_half(value, fraction) == bits, "{bits:#x}");
        }
    }

    #[test]
    fn halves_round_to_even_and_overflow() {
        for (value, bits) in [(1.0, 0x3c00), (2049.0, 0x6800), (2051.0, 0x6802), (65519.0, 0x7bff), (65520.0, 0x7c00)] {
            assert_eq!(to_half(value, 10), bits, "{value}");
        }
        assert_eq!((to_half(6e-8, 10), to_half(-1e300, 10), to_half(-2.5, 7)), (1, 0xfc00, 0xc020));
    }
}
