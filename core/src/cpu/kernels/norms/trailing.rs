//! The kernels of the norms over the last dimensions.

use super::fused::register_kind;
use crate::ops::structs::{LayerNorm, RmsNorm};

pub(super) fn register_kernels() {
    register_kind::<LayerNorm>();
    register_kind::<RmsNorm>();
}
