//! Kernels for the activations that are differentiated from their output.

use crate::cpu::kernels::pointwise::each::*;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    pointwise_kernels! {
        Relu: |x| if x < 0.0 { 0.0 } else { x }, integers: x.max(0);
        ReluBackward: |grad, y| if y <= 0.0 { 0.0 } else { grad };
        SigmoidBackward: |grad, y| grad * (1.0 - y) * y;
        TanhBackward: |grad, y| grad * (1.0 - y * y);
    }
    slice_kernels! {
        Tanh: tanh;
        Sigmoid: sigmoid;
    }
}
