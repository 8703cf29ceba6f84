//! Quotients that are rounded to whole numbers, and remainders.

use mindtorch::DType::{Bool, Float32, Float64, Int32, Int64};

use super::elementwise::binary;
use crate::aclnn::*;
use crate::error::{Error, OrInstead, Result};
use crate::launch::{DTypes, Launcher, Number, View};
use crate::substitutes;

const TRUNCATE: i32 = 1;
const FLOOR: i32 = 2;

/// The dtypes to divide in. In 16 bits a quotient has already been rounded once.
pub(super) const WIDE: DTypes = DTypes::of(&[Float32, Int32, Int64]);

/// The floor of a quotient of integers.
pub(in crate::kernels) fn floored(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnDivMod(on, a, b, FLOOR, out)
}

/// A float32 needs no wider dtype for such a divisor, which rounds nothing. Any other declines.
pub(super) fn remainder_by_power_of_two(on: &Launcher, a: &View, divisor: f64, out: &View) -> Result<()> {
    let whole = divisor as u16;
    if out.dtype != Float32 || f64::from(whole) != divisor || !whole.is_power_of_two() {
        return Err(Error::NotApplicable);
    }
    binary(on, substitutes::remainder, WIDE, [a, &on.full([], divisor, Float32)?], out)
}

/// In 32 bits CANN goes through a float32 quotient, so 64 bits come first.
pub(super) fn remainder(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    let widest = if out.dtype.is_floating_point() { Float64 } else { Int64 };
    let exact = || {
        on.require_aclnn()?;
        let (a, b) = (on.cast(a, widest)?, on.cast(b, widest)?);
        on.writing(out, widest, &[], |out| binary(on, substitutes::remainder, DTypes::of(&[widest]), [&a, &b], out))
    };
    exact().or_instead(|| binary(on, substitutes::remainder, WIDE, [a, b], out))
}

/// CANN truncates integer quotients through float32, so they come from the floor, which it computes exactly.
pub(super) fn truncated(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    if out.dtype.is_floating_point() {
        return aclnnDivMod(on, a, b, TRUNCATE, out);
    }
    let scratch = |dtype| on.scratch(out.shape().clone(), dtype);
    let (floor, product) = (scratch(out.dtype)?, scratch(out.dtype)?);
    let (inexact, negative, rounded_away) = (scratch(Bool)?, scratch(Bool)?, scratch(Bool)?);
    floored(on, a, b, &floor)?;
    aclnnMul(on, &floor, b, &product)?;
    aclnnNeTensor(on, &product, a, &inexact)?;
    substitutes::less_than_number(on, &floor, Number::new(0, out.dtype), &negative)?;
    aclnnBitwiseAndTensor(on, &inexact, &negative, &rounded_away)?;
    aclnnAdd(on, &floor, &on.duplicate(&rounded_away, out.dtype)?, Number::new(1, out.dtype), out)
}
