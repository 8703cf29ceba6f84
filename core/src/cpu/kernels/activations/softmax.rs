//! Kernels for softmax and its logarithm.

use crate::cpu::iterate::{Values, fill_output, in_slabs, with_real};
use crate::cpu::kernels::reduction::reduce::lanes_along;
use crate::cpu::{lanes, register};
use crate::ops::structs::{Softmax, SoftmaxBackward};

macro_rules! lane_kernels {
    ($($op:ty: $function:ident($($input:literal),+);)+) => {$(
        register(|op: &$op, call| in_slabs(call, call.inputs().len(), op.dim, &|call| with_real!(call.input(0).dtype, C => {
            let (inputs, lanes) = ([$(Values::<C>::of(call.input($input))?),+], lanes_along(call.input(0).shape(), op.dim));
            fill_output(call.output(), |results| {
                lanes::$function($(&inputs[$input],)+ lanes, results);
                Ok(())
            })
        })));
    )+};
}

pub(super) fn register_kernels() {
    lane_kernels! {
        Softmax<false>: softmax(0);
        Softmax<true>: log_softmax(0);
        SoftmaxBackward<false>: softmax_backward(0, 1);
        SoftmaxBackward<true>: log_softmax_backward(0, 1);
    }
}
