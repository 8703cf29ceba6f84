//! Relatives of `exp` and `log`, and the error function.

use super::unary::{FLOATS_INT64_BOOL, real};
use crate::ops::prelude::*;

operators! {
    // MATH math/log1p, math/expm1, math/log and math/pow
    Math Log1p(x: In, out: Out) = real(x, ALL, out, f64::ln_1p);
    Math InplaceLog1p(x: Out) = real(x, FLOATS, x, f64::ln_1p);
    Math Log2(x: In, out: Out) = real(x, ALL, out, f64::log2);
    Math InplaceLog2(x: Out) = real(x, FLOATS, x, f64::log2);
    Math Log10(x: In, out: Out) = real(x, ALL, out.typed(CORE_FLOATS)?, f64::log10);
    Math InplaceLog10(x: Out) = real(x, FLOATS, x, f64::log10);
    Math Exp2(x: In, out: Out) = real(x, ALL, out, f64::exp2);
    Math InplaceExp2(x: Out) = real(x, FLOATS, x, f64::exp2);
    Math Expm1(x: In, out: Out) = real(x, FLOATS_INT64_BOOL.but(&[Float64]), out, f64::exp_m1);
    Math InplaceExpm1(x: Out) = real(x, CORE_FLOATS, x, f64::exp_m1);
    // MATH math/erf and math/erfc, whose sources take bfloat16 though their documents do not.
    Math Erf(x: In, out: Out) = real(x, FLOATS_INT64_BOOL, out, |x| erf(x));
    Math InplaceErf(x: Out) = real(x, FLOATS, x, |x| erf(x));
    Math Erfc(x: In, out: Out) = real(x, FLOATS_INT64_BOOL, out, |x| erfc(x));
    Math InplaceErfc(x: Out) = real(x, FLOATS, x, |x| erfc(x));
}

// From the C library, which Rust's standard library links.
unsafe extern "C" {
    pub safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
}
