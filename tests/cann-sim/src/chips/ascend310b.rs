//! The chip of the Atlas 200I A2 and the Orange Pi AIpro, `DAV_3002` in the vendor's source.

use super::flaw::Effect::{Crashes, Fails, ThroughFloat32, WrongValues};
use super::flaw::{Flaw, of_float32, of_int64};
use crate::base::status::code::{INNER, INNER_NULL, INVALID_ARGUMENT, NO_KERNEL, NULL_ARGUMENT};

pub const FLAWS: &[Flaw] = &[
    // CANDLE, with the codes that it saw.
    Flaw::always(&["IsInf"], Fails(NULL_ARGUMENT)),
    Flaw::always(&["RemainderTensorTensor", "BatchNorm", "AvgPool2d"], Fails(INVALID_ARGUMENT)),
    Flaw::always(&["SWhere", "Flip"], Fails(INNER)),
    Flaw::always(
        &["Atan2", "Diag", "Dot", "DropoutDoMask", "Gather", "IsClose", "Lerps", "Mish", "Softplus", "Topk"],
        Fails(INNER_NULL),
    ),
    Flaw::when(of_float32, &["LayerNorm"], Fails(INNER_NULL)),
    Flaw::when(of_int64, &["LtTensor", "GtTensor"], Crashes),
    // CANDLE saw this crash only after other work.
    Flaw::always(&["LeTensor"], Crashes),
    // CANDLE says only that the cubeMathType of other calls contaminates it.
    Flaw::always(&["AdaptiveAvgPool2d"], WrongValues),
    // CANDLE names Matmul, Addmm and Mv, and no code. The vendor's first phases let float32 pass.
    Flaw::when(of_float32, &["Matmul", "Addmm", "Mv", "Mm", "BatchMatMul", "Baddbmm", "InplaceBaddbmm"], Fails(INNER)),
    // These launch the kernels of DropoutDoMask and LayerNorm.
    Flaw::always(&["Dropout", "DropoutBackward"], Fails(INNER_NULL)),
    Flaw::when(of_float32, &["FastLayerNorm"], Fails(INNER_NULL)),
    // NN norm/rms_norm and norm/rms_norm_grad are generated from definitions that leave this chip out.
    Flaw::always(&["RmsNorm", "RmsNormGrad"], Fails(NO_KERNEL)),
    // NN pooling/max_pool3d_with_argmax_v2 and max_pool3d_grad_with_argmax: the lists of dtypes are empty.
    Flaw::always(
        &["MaxPool2dWithIndices", "MaxPool2dWithIndicesBackward", "MaxPool2dWithMask", "MaxPool2dWithMaskBackward"],
        Fails(INVALID_ARGUMENT),
    ),
    // NN conv/convolution_forward
    Flaw::when(|tensors| tensors[0].rank() != 4, &["Convolution"], Fails(INVALID_ARGUMENT)),
    // MATH math/arg_max_with_value and math/arg_min_with_value
    Flaw::when(of_int64, &["MaxDim", "MinDim"], ThroughFloat32),
];
