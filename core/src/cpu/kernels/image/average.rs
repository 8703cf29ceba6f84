//! The kernels of the pools that take means.

use super::resample::register_kind;
use crate::ops::structs::{Adaptive, Average};

pub(super) fn register_kernels() {
    register_kind::<Adaptive>();
    register_kind::<Average>();
}
