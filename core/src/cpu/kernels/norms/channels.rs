//! The kernels of the norms over channels.

use super::fused::register_kind;
use crate::ops::structs::{BatchNorm, GroupNorm};

pub(super) fn register_kernels() {
    register_kind::<BatchNorm>();
    register_kind::<GroupNorm>();
}
