//! Rounding to whole numbers.

use super::elementwise::map;
use crate::ops::prelude::*;

operators! {
    // MATH math/floor and math/trunc
    Math Floor(x: In, out: Out) = round(x, ALL.but(&[Bool]), out, f64::floor);
    Math InplaceFloor(x: Out) = round(x, ALL.but(&[Bool]), x, f64::floor);
    Math Trunc(x: In, out: Out) = round(x, CORE_FLOATS, out, f64::trunc);
    Math InplaceTrunc(x: Out) = round(x, CORE_FLOATS, x, f64::trunc);
    // MATH math/ceil and math/round, whose document turns -0 into 0.
    Math Ceil(x: In, out: Out) = round(x, FLOATS, out, f64::ceil);
    Math InplaceCeil(x: Out) = round(x, FLOATS, x, f64::ceil);
    Math Round(x: In, out: Out) = round(x, FLOATS | INDICES, out, |x| x.round_ties_even() + 0.0);
    Math InplaceRound(x: Out) = round(x, FLOATS | INDICES, x, |x| x.round_ties_even() + 0.0);
}

/// A function that keeps the dtype, and leaves integers as they are.
fn round(x: Tensor, types: Types, out: Tensor, function: fn(f64) -> f64) -> Result<Kernel> {
    map([x.typed(types)?], x.dtype, out.like(x)?, move |[x]| x.combine(x, |x, _| x, |x, _| function(x)))
}
