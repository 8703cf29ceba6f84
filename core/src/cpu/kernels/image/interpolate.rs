//! The kernels of `interpolate`.

use super::resample::register_kind;
use crate::ops::structs::Interpolation;

pub(super) fn register_kernels() {
    register_kind::<Interpolation>();
}
