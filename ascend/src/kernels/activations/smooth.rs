//! The smooth activations.

use mindtorch::internal::ops;

use super::curve::{curve, single};
use crate::aclnn::*;

pub(super) fn register() {
    curve(
        |gelu: &ops::Gelu, on, x, out| aclnnGeluV2(on, x, gelu.tanh.into(), out),
        |gelu, on, [grad, x], out| aclnnGeluBackwardV2(on, grad, x, if gelu.tanh { c"tanh" } else { c"none" }, out),
    );
    curve(
        |_: &ops::Silu, on, x, out| aclnnSilu(on, x, out),
        |_, on, [grad, x], out| aclnnSiluBackward(on, grad, x, out),
    );
    curve(
        |_: &ops::Mish, on, x, out| aclnnMish(on, x, out),
        |_, on, [grad, x], out| aclnnMishBackward(on, grad, x, out),
    );
    curve(
        |elu: &ops::Elu, on, x, out| aclnnElu(on, x, single(elu.alpha), single(elu.scale), single(1.0), out),
        |elu, on, [grad, x], out| {
            aclnnEluBackward(on, grad, single(elu.alpha), single(elu.scale), single(1.0), false, x, out)
        },
    );
    curve(
        |soft: &ops::Softplus, on, x, out| aclnnSoftplus(on, x, single(soft.beta), single(soft.threshold), out),
        |soft, on, [grad, x], out| aclnnSoftplusBackward(on, grad, x, single(soft.beta), single(soft.threshold), out),
    );
}
