//! Operations on each element by itself.

pub(crate) mod binary;
mod clamp;
mod classify;
pub(crate) mod compare;
pub(crate) mod derived;
pub(crate) mod elementwise;
mod exponential;
mod gamma;
mod integer;
mod logical;
pub(crate) mod operators;
mod pairwise;
mod rounding;
pub(crate) mod select;
mod special;
mod ternary;
mod trigonometry;
pub(crate) mod unary;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &binary::FAMILY,
    &clamp::FAMILY,
    &classify::FAMILY,
    &compare::FAMILY,
    &derived::FAMILY,
    &exponential::FAMILY,
    &gamma::FAMILY,
    &integer::FAMILY,
    &logical::FAMILY,
    &pairwise::FAMILY,
    &rounding::FAMILY,
    &select::FAMILY,
    &special::FAMILY,
    &ternary::FAMILY,
    &trigonometry::FAMILY,
    &unary::FAMILY,
];

pub(super) mod public {
    pub use super::clamp::Bound;
    pub use super::classify::{CloseOptions, NanToNumOptions};
    pub use super::select::choose;
}

pub(super) mod structs {
    pub use super::binary::{Add, Div, FloorDivide, Maximum, Minimum, Mul, Pow, Remainder, Sub, TruncDivide};
    pub use super::clamp::{Clamp, ClampBetween};
    pub use super::compare::{BitwiseAnd, BitwiseOr, BitwiseXor};
    pub use super::compare::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    pub use super::elementwise::{Binary, BinaryKind, Side};
    pub use super::exponential::{Erf, Erfc, Exp2, Expm1, Log1p, Log2, Log10, Logit};
    pub use super::gamma::Lgamma;
    pub use super::pairwise::{Atan2, Fmod, Hypot, LogAddExp, Xlogy};
    pub use super::rounding::{Ceil, Floor, Frac, Round, Trunc};
    pub use super::select::{MaskedFill, Where};
    pub use super::ternary::{Addcdiv, Addcmul, Lerp};
    pub use super::trigonometry::{Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Sin, Sinh, Tan};
    pub use super::unary::{Abs, BitwiseNot, Exp, Log, Neg, Reciprocal, Rsqrt, Sign, Sqrt};
}
