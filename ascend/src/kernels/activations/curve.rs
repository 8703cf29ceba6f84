//! What the activations that are differentiated from their input share.

use mindtorch::DType;
use mindtorch::internal::Op;
use mindtorch::internal::ops::{Activation, ActivationBackward};

use crate::error::Result;
use crate::kernels::pointwise::elementwise::pointwise;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, Number, View};

pub(super) fn single(value: f64) -> Number {
    Number::new(value, DType::Float32)
}

#[track_caller]
pub(super) fn curve<K: 'static>(
    forward: fn(&K, &Launcher, &View, &View) -> Result<()>,
    backward: fn(&K, &Launcher, [&View; 2], &View) -> Result<()>,
) where
    Activation<K>: Op,
    ActivationBackward<K>: Op,
{
    kernel(move |Activation(curve): &Activation<K>, on, inputs, [out]| {
        pointwise(on, DTypes::NARROW_FLOATS, [&inputs[0]], out, |[x], out| forward(curve, on, x, out))
    });
    kernel(move |ActivationBackward(curve): &ActivationBackward<K>, on, inputs, [out]| {
        pointwise(on, DTypes::NARROW_FLOATS, [&inputs[0], &inputs[1]], out, |pair, out| backward(curve, on, pair, out))
    });
}
