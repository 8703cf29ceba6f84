//! Kernels that round.

use super::each::*;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    pointwise_kernels! {
        Floor: |x| x.floor(), integers: x;
        Ceil: |x| x.ceil(), integers: x;
        Trunc: |x| x.trunc(), integers: x;
        Round: |x| x.round_ties_even(), integers: x;
        Frac: |x| x - x.trunc();
    }
}
