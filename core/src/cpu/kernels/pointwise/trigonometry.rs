//! Kernels for the trigonometric and hyperbolic functions.

use libm::Libm;

use super::each::*;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    slice_kernels! {
        Sin: sin;
        Cos: cos;
    }
    library_kernels! {
        Tan: C::tan;
        Asin: C::asin;
        Acos: C::acos;
        Atan: C::atan;
        Sinh: C::sinh;
        Cosh: C::cosh;
        Asinh: Libm::<C>::asinh;
        Acosh: |x| if x < 1.0 { C::NAN } else { Libm::<C>::acosh(x) };
        Atanh: Libm::<C>::atanh;
    }
}
