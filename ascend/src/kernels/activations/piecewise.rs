//! The activations that are made of straight pieces.
//!
//! Hardtanh and its kin decompose: at their corners CANN's gradients are not PyTorch's.

use mindtorch::internal::ops;

use super::curve::{curve, single};
use crate::aclnn::*;

pub(super) fn register() {
    curve(
        |leaky: &ops::LeakyRelu, on, x, out| aclnnLeakyRelu(on, x, single(leaky.slope), out),
        |leaky, on, [grad, x], out| aclnnLeakyReluBackward(on, grad, x, single(leaky.slope), false, out),
    );
}
