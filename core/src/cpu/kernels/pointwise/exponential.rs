//! Kernels for exponentials, logarithms and the error function.

use libm::Libm;

use super::each::*;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    slice_kernels! {
        Erf: erf;
        Expm1: expm1;
        Log1p: log1p;
    }
    library_kernels! {
        Erfc: Libm::<C>::erfc;
        Exp2: C::exp2;
        Log2: C::log2;
        Log10: C::log10;
    }
}
