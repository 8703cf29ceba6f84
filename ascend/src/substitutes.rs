//! Operators that some chip lacks and that core cannot decompose, each with an exact way round through others.
//!
//! Every function calls CANN's own operator first, and has its parameters.

use mindtorch::DType::{Bool, Float32, Float64, Int32, Int64};

use crate::aclnn::*;
use crate::error::{Error, OrInstead, Result};
use crate::launch::{DTypes, Launcher, Number, View};

type OfTensors = fn(&Launcher, &View, &View, &View) -> Result<()>;
type OfAxes = fn(&Launcher, &View, &[i64], bool, &View) -> Result<()>;

const FLOOR: i32 = 2;

/// `a` where the mask is true, and `b` elsewhere.
pub(crate) fn select(on: &Launcher, mask: &View, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnSWhere(on, mask, a, b, out).or_instead(|| blend(on, mask, a, b, out))
}

/// Weighs the operands' bits, as integers, by 1 and 0. As floats, an infinity or a NaN that is not chosen would get in.
fn blend(on: &Launcher, mask: &View, a: &View, b: &View, out: &View) -> Result<()> {
    on.require_aclnn()?;
    let wide = DTypes::of(&[Int32, Int64, Float32, Float64]).holding(out.dtype)?;
    let bits = if wide.itemsize() == Int32.itemsize() { Int32 } else { Int64 };
    let (scratch, one) = (|| on.scratch(out.shape().clone(), bits), Number::new(1, bits));
    let (of_a, of_b) = (on.duplicate(&mask.expanded(out.shape())?, bits)?, scratch()?);
    aclnnSub(on, &on.full([], 1, bits)?, &of_a, one, &of_b)?;
    aclnnInplaceMul(on, &of_a, &on.cast(a, wide)?.as_dtype(bits))?;
    aclnnInplaceMul(on, &of_b, &on.cast(b, wide)?.as_dtype(bits))?;
    on.writing(out, wide, &[], |out| aclnnAdd(on, &of_a, &of_b, one, &out.as_dtype(bits)))
}

pub(crate) fn less(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnLtTensor(on, a, b, out).or_instead(|| against_extreme(on, aclnnNeTensor, aclnnMaximum, [a, b], out))
}

pub(crate) fn greater(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnGtTensor(on, a, b, out).or_instead(|| against_extreme(on, aclnnNeTensor, aclnnMinimum, [a, b], out))
}

pub(crate) fn at_least(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnGeTensor(on, a, b, out).or_instead(|| against_extreme(on, aclnnEqTensor, aclnnMaximum, [a, b], out))
}

pub(crate) fn at_most(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnLeTensor(on, a, b, out).or_instead(|| at_least(on, b, a, out))
}

/// Orders int64 by whether `a` is the greater, or the lesser, of the two.
fn against_extreme(on: &Launcher, compare: OfTensors, pick: OfTensors, [a, b]: [&View; 2], out: &View) -> Result<()> {
    require_int64(on, a)?;
    let picked = on.scratch(out.shape().clone(), Int64)?;
    pick(on, a, b, &picked)?;
    compare(on, a, &picked, out)
}

pub(crate) fn less_than_number(on: &Launcher, a: &View, b: Number, out: &View) -> Result<()> {
    aclnnLtScalar(on, a, b, out).or_instead(|| against_tensor(on, less, a, b, out))
}

pub(crate) fn greater_than_number(on: &Launcher, a: &View, b: Number, out: &View) -> Result<()> {
    aclnnGtScalar(on, a, b, out).or_instead(|| against_tensor(on, greater, a, b, out))
}

pub(crate) fn at_least_number(on: &Launcher, a: &View, b: Number, out: &View) -> Result<()> {
    aclnnGeScalar(on, a, b, out).or_instead(|| against_tensor(on, at_least, a, b, out))
}

pub(crate) fn at_most_number(on: &Launcher, a: &View, b: Number, out: &View) -> Result<()> {
    aclnnLeScalar(on, a, b, out).or_instead(|| against_tensor(on, at_most, a, b, out))
}

fn against_tensor(on: &Launcher, compare: OfTensors, a: &View, b: Number, out: &View) -> Result<()> {
    require_int64(on, a)?;
    let tensor = on.scratch([], Int64)?;
    aclnnInplaceFillScalar(on, &tensor, b)?;
    compare(on, a, &tensor, out)
}

fn require_int64(on: &Launcher, view: &View) -> Result<()> {
    on.require_aclnn()?;
    if view.dtype == Int64 { Ok(()) } else { Err(Error::NotApplicable) }
}

/// The remainder that has the sign of `b`.
pub(crate) fn remainder(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    aclnnRemainderTensorTensor(on, a, b, out).or_instead(|| {
        on.require_aclnn()?;
        if out.dtype.is_floating_point() { float_remainder(on, a, b, out) } else { whole_remainder(on, a, b, out) }
    })
}

fn whole_remainder(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    let multiple = on.scratch(out.shape().clone(), out.dtype)?;
    aclnnDivMod(on, a, b, FLOOR, &multiple)?;
    aclnnInplaceMul(on, &multiple, b)?;
    aclnnSub(on, a, &multiple, Number::new(1, out.dtype), out)
}

/// Starts from the remainder that has the sign of `a`, since a rounded quotient would lose the result's digits.
fn float_remainder(on: &Launcher, a: &View, b: &View, out: &View) -> Result<()> {
    let scratch = |dtype| on.scratch(out.shape().clone(), dtype);
    let (rest, sum, signed, is_opposite) =
        (scratch(out.dtype)?, scratch(out.dtype)?, scratch(out.dtype)?, scratch(Bool)?);
    let (zero, is_negative) = (Number::new(0, out.dtype), on.scratch(b.shape().clone(), Bool)?);
    aclnnFmodTensor(on, a, b, &rest)?;
    aclnnLtScalar(on, b, zero, &is_negative)?;
    aclnnNeg(on, &rest, &sum)?;
    select(on, &is_negative, &sum, &rest, &signed)?;
    aclnnLtScalar(on, &signed, zero, &is_opposite)?;
    aclnnAdd(on, &rest, b, Number::new(1, out.dtype), &sum)?;
    select(on, &is_opposite, &sum, &rest, out)
}

/// The greatest values along `dim`, which is kept, and where each first occurs.
pub(crate) fn max_dim(on: &Launcher, input: &View, dim: i64, values: &View, indices: &View) -> Result<()> {
    aclnnMaxDim(on, input, dim, true, values, indices).or_instead(|| locate(on, aclnnAmax, input, dim, values, indices))
}

/// The same for the least.
pub(crate) fn min_dim(on: &Launcher, input: &View, dim: i64, values: &View, indices: &View) -> Result<()> {
    aclnnMinDim(on, input, dim, true, values, indices).or_instead(|| locate(on, aclnnAmin, input, dim, values, indices))
}

fn locate(on: &Launcher, extreme: OfAxes, input: &View, dim: i64, values: &View, indices: &View) -> Result<()> {
    require_int64(on, input)?;
    let is_extreme = on.scratch(input.shape().clone(), Bool)?;
    extreme(on, input, &[dim], true, values)?;
    aclnnEqTensor(on, input, values, &is_extreme)?;
    aclnnMaxDim(on, &is_extreme, dim, true, &on.scratch(values.shape().clone(), Bool)?, indices)
}
