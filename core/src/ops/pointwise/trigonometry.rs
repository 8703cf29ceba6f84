//! The circular and hyperbolic functions, and their inverses.

use std::f64::consts::LN_2;

use super::select::choose;
use super::unary::unary_ops;
use crate::base::Result;
use crate::tensor::Tensor;

/// `1 - x^2`, without cancellation near 1.
fn one_less_square(x: &Tensor) -> Result<Tensor> {
    (1 - x)? * (1 + x)
}

fn inverse_sinh(x: &Tensor) -> Result<Tensor> {
    let size = x.abs()?;
    let square = size.square()?;
    let moderate = (&size + (&square / (square.add(1)?.sqrt()? + 1)))?.log1p()?;
    choose(&size.gt(1e9)?, size.log()?.add(LN_2)?, moderate)? * x.sign()
}

unary_ops! {
    /// The sine of each element.
    Sin: sin, sin_, Reals, |grad, x: input| grad * x.cos();
    /// The cosine of each element.
    Cos: cos, cos_, Reals, |grad, x: input| grad * x.sin()?.neg();
    /// The tangent of each element.
    Tan: tan, tan_, Reals [Float32OnNpu], |grad, y: output| grad * (y.square()? + 1) => |x| x.sin()? / x.cos();
    /// The inverse sine of each element.
    Asin: asin | arcsin, asin_, Reals [Float32OnNpu], |grad, x: input| grad * one_less_square(x)?.rsqrt()
        => |x| (x / one_less_square(x)?.sqrt())?.atan();
    /// The inverse cosine of each element.
    Acos: acos | arccos, acos_, Reals [Float32OnNpu], |grad, x: input| grad * one_less_square(x)?.rsqrt()?.neg()
        => |x| ((1 - x)? / (1 + x))?.sqrt()?.atan()? * 2;
    /// The inverse tangent of each element.
    Atan: atan | arctan, atan_, Reals, |grad, x: input| grad / (x.square()? + 1);
    /// The hyperbolic sine of each element.
    Sinh: sinh, sinh_, Reals [Float32OnNpu], |grad, x: input| grad * x.cosh() => |x| (x.expm1()? - x.neg()?.expm1())? / 2;
    /// The hyperbolic cosine of each element.
    Cosh: cosh, cosh_, Reals [Float32OnNpu], |grad, x: input| grad * x.sinh() => |x| (x.exp()? + x.neg()?.exp())? / 2;
    /// The inverse hyperbolic sine of each element.
    Asinh: asinh | arcsinh, asinh_, Reals, |grad, x: input| grad * x.square()?.add(1)?.rsqrt() => |x| inverse_sinh(x);
    /// The inverse hyperbolic cosine of each element.
    Acosh: acosh | arccosh, acosh_, Reals, |grad, x: input| grad * x.square()?.sub(1)?.rsqrt()
        => |x| (x.sub(1)?.sqrt()? * x.add(1)?.sqrt() + x.sub(1)?)?.log1p();
    /// The inverse hyperbolic tangent of each element.
    Atanh: atanh | arctanh, atanh_, Reals, |grad, x: input| grad / one_less_square(x)
        => |x| (x.log1p()? - x.neg()?.log1p())? / 2;

    ops: [];
}
