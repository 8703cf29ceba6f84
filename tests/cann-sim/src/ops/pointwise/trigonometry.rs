//! The circular and hyperbolic functions, and their inverses.

use super::unary::real;
use crate::ops::prelude::*;

operators! {
    // MATH math/sin, math/cos, math/tan, math/atan and math/sinh
    Math Sin(x: In, out: Out) = real(x, ALL, out, f64::sin);
    Math InplaceSin(x: Out) = real(x, CORE_FLOATS, x, f64::sin);
    Math Cos(x: In, out: Out) = real(x, ALL, out, f64::cos);
    Math InplaceCos(x: Out) = real(x, FLOATS, x, f64::cos);
    Math Tan(x: In, out: Out) = real(x, ALL, out, f64::tan);
    Math InplaceTan(x: Out) = real(x, FLOATS, x, f64::tan);
    Math Atan(x: In, out: Out) = real(x, ALL, out, f64::atan);
    Math InplaceAtan(x: Out) = real(x, FLOATS, x, f64::atan);
    Math Sinh(x: In, out: Out) = real(x, ALL, out, f64::sinh);
    Math InplaceSinh(x: Out) = real(x, FLOATS, x, f64::sinh);
    // MATH math/asin and so on, whose sources take more dtypes than their documents list.
    Math Asin(x: In, out: Out) = real(x, ALL, out, f64::asin);
    Math InplaceAsin(x: Out) = real(x, FLOATS, x, f64::asin);
    Math Acos(x: In, out: Out) = real(x, ALL, out, f64::acos);
    Math InplaceAcos(x: Out) = real(x, FLOATS, x, f64::acos);
    Math Asinh(x: In, out: Out) = real(x, ALL, out, f64::asinh);
    Math InplaceAsinh(x: Out) = real(x, FLOATS, x, f64::asinh);
    Math Atanh(x: In, out: Out) = real(x, ALL, out, f64::atanh);
    Math InplaceAtanh(x: Out) = real(x, FLOATS, x, f64::atanh);
    Math Cosh(x: In, out: Out) = real(x, ALL, out, f64::cosh);
    Math InplaceCosh(x: Out) = real(x, FLOATS, x, f64::cosh);
    Math Acosh(x: In, out: Out) = real(x, ALL, out, f64::acosh);
    Math InplaceAcosh(x: Out) = real(x, FLOATS, x, f64::acosh);
}
