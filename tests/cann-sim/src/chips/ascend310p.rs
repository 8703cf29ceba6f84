//! The chip of the Atlas 300I inference cards, `DAV_2002` in the vendor's source.

use super::flaw::Effect::{Fails, ThroughFloat32, Undefined};
use super::flaw::{Flaw, of_float32, of_int64};
use crate::base::status::code::{INVALID_ARGUMENT, LAUNCH_FAILED};
use crate::card::tensor::Tensor;

pub const FLAWS: &[Flaw] = &[
    // NN pooling/max_pool3d_with_argmax_v2 and max_pool3d_grad_with_argmax: all lists of dtypes but one are empty.
    Flaw::always(
        &["MaxPool2dWithIndices", "MaxPool2dWithIndicesBackward", "MaxPool2dWithMaskBackward"],
        Fails(INVALID_ARGUMENT),
    ),
    Flaw::when(|tensors| !of_float32(tensors), &["MaxPool2dWithMask"], Fails(INVALID_ARGUMENT)),
    // MATH math/arg_max_with_value and math/arg_min_with_value
    Flaw::when(of_int64, &["MaxDim", "MinDim"], ThroughFloat32),
    // The documents of NN norm/rms_norm and norm/rms_norm_grad
    Flaw::when(has_rows_below_32_bytes, &["RmsNorm", "RmsNormGrad"], Undefined),
    // The document of NN conv/convolution_forward. The code is that of any refusal by the tiling.
    Flaw::when(has_large_planes, &["Convolution"], Fails(LAUNCH_FAILED)),
];

fn has_rows_below_32_bytes(tensors: &[Tensor]) -> bool {
    tensors[0].shape.last().is_none_or(|length| length * tensors[0].dtype.size() < 32)
}

/// Whether the input's plane exceeds 4096 in some direction, or the weight's 255.
fn has_large_planes(tensors: &[Tensor]) -> bool {
    tensors.iter().zip([4096, 255]).any(|(tensor, limit)| tensor.shape.iter().skip(2).any(|&size| size > limit))
}
