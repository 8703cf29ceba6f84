//! The kernel for the logarithm of the gamma function, which is exactly 0 at 1 and at 2.

use libm::Libm;

use super::each::*;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    library_kernels! {
        Lgamma: |x| Libm::<f64>::lgamma(x as _) as _;
    }
}
