//! The operators that a chip must not be given. Every call is looked up here, and one that is listed declines.
//!
//! CANN's own answer is no substitute: on these chips it can come in the second phase, as a crash, or as wrong values.
//! `docs/ascend.md` has the evidence.

use mindtorch::DType;

use crate::chip::Family;
use crate::error::{Error, Result};
use crate::launch::View;

/// Operators, and a test of their tensor arguments that says when they are avoided.
type Exception = (&'static [&'static str], fn(&[Option<&View>]) -> bool);

const MAX_POOLING: Exception = (&["aclnnMaxPool2dWithIndices", "aclnnMaxPool2dWithIndicesBackward"], always);
/// Its document names none of the older chips.
const SIGN: Exception = (&["aclnnSign"], always);
/// They compare int64 as float32.
const INDEXED_EXTREMES: Exception = (&["aclnnMaxDim", "aclnnMinDim"], of_int64);
/// The older chips have few of these, and hardly any backward.
const VOLUMES_AND_GRIDS: Exception = (
    &[
        "aclnnMaxPool3dWithArgmax",
        "aclnnAdaptiveMaxPool3d",
        "aclnnAvgPool3d",
        "aclnnAvgPool3dBackward",
        "aclnnAdaptiveAvgPool3d",
        "aclnnAdaptiveAvgPool3dBackward",
        "aclnnGridSampler2D",
        "aclnnGridSampler2DBackward",
        "aclnnGridSampler3D",
        "aclnnGridSampler3DBackward",
    ],
    always,
);
const VOLUME_CONVOLUTION: Exception = (&["aclnnConvolution", "aclnnConvolutionBackward"], of_volumes);

/// Its document names none of the older chips either.
const FED_DROPOUT: Exception = (&["aclnnDropoutGenMaskV2Tensor"], always);

const ASCEND_910A: &[Exception] = &[MAX_POOLING, SIGN, VOLUMES_AND_GRIDS, VOLUME_CONVOLUTION];

const ASCEND_310P: &[Exception] = &[
    MAX_POOLING,
    SIGN,
    VOLUMES_AND_GRIDS,
    VOLUME_CONVOLUTION,
    FED_DROPOUT,
    INDEXED_EXTREMES,
    (&["aclnnRmsNorm", "aclnnRmsNormGrad"], has_rows_below_32_bytes),
    (&["aclnnConvolution"], has_large_planes),
];

const ASCEND_310B: &[Exception] = &[
    // The vendor's source has no kernel.
    MAX_POOLING,
    INDEXED_EXTREMES,
    (&["aclnnRmsNorm", "aclnnRmsNormGrad"], always),
    // Reported to fail, crash or go wrong on a real chip.
    (&["aclnnSWhere", "aclnnFlip", "aclnnGather", "aclnnRemainderTensorTensor", "aclnnLeTensor"], always),
    (&["aclnnMish", "aclnnSoftplus", "aclnnDropoutGenMaskV2", "aclnnDropoutDoMask"], always),
    (&["aclnnBatchNorm", "aclnnAvgPool2d", "aclnnAdaptiveAvgPool2d"], always),
    (&["aclnnLayerNorm", "aclnnMatmul", "aclnnAddmm"], of_float32),
    (&["aclnnLtTensor", "aclnnGtTensor"], of_int64),
    // Other ways into the same kernels, and their backwards.
    (&["aclnnGeTensor", "aclnnLtScalar", "aclnnLeScalar", "aclnnGtScalar", "aclnnGeScalar"], of_int64),
    (&["aclnnMm", "aclnnBatchMatMul"], of_float32),
    (&["aclnnMishBackward", "aclnnSoftplusBackward", "aclnnLayerNormBackward", "aclnnBatchNormBackward"], always),
    (&["aclnnAvgPool2dBackward", "aclnnAdaptiveAvgPool2dBackward"], always),
    // Undocumented for this chip, with no report that they work.
    SIGN,
    VOLUMES_AND_GRIDS,
    VOLUME_CONVOLUTION,
    (&["aclnnCtcLoss", "aclnnCtcLossBackward"], always),
    (&["aclnnArange", "aclnnConvolutionBackward", "aclnnAdaptiveMaxPool2d"], always),
];

/// Declines a call that the chip's table lists. `arguments` are the operator's, with `None` for all but its tensors.
#[inline]
pub(super) fn admit(family: Family, operator: &str, arguments: &[Option<&View>]) -> Result<()> {
    let table = match family {
        Family::Ascend910A => ASCEND_910A,
        Family::Ascend310P => ASCEND_310P,
        Family::Ascend310B => ASCEND_310B,
        Family::Ascend910B | Family::A3 | Family::Ascend950 | Family::Unknown => return Ok(()),
    };
    match table.iter().any(|(operators, applies)| operators.contains(&operator) && applies(arguments)) {
        true => Err(Error::Unsupported("CANN's operator does not work for such tensors on this chip")),
        false => Ok(()),
    }
}

fn always(_: &[Option<&View>]) -> bool {
    true
}

fn of_float32(arguments: &[Option<&View>]) -> bool {
    matches!(arguments, [Some(first), ..] if first.dtype == DType::Float32)
}

fn of_int64(arguments: &[Option<&View>]) -> bool {
    matches!(arguments, [Some(first), ..] if first.dtype == DType::Int64)
}

fn of_volumes(arguments: &[Option<&View>]) -> bool {
    matches!(arguments, [Some(first), ..] if first.rank() == 5)
}

fn has_rows_below_32_bytes(arguments: &[Option<&View>]) -> bool {
    matches!(arguments, [Some(first), ..] if first.shape().last().unwrap_or(&1) * first.dtype.itemsize() < 32)
}

/// Whether the input's plane exceeds 4096 in some direction, or the weight's 255.
fn has_large_planes(arguments: &[Option<&View>]) -> bool {
    let exceeds = |(view, limit): (&&View, usize)| view.shape().iter().skip(2).any(|&size| size > limit);
    arguments.iter().flatten().zip([4096, 255]).any(exceeds)
}
