//! The operators that kernels call, with their parameters in the order of the C headers.
//!
//! `Tensor` and `TensorMut` follow the header's `const`, which some outputs carry too. `Maybe` may be null.

#![allow(non_snake_case, clippy::too_many_arguments)]

use mindtorch::DType;

use super::call::{Run, call, operators, parameter};
use crate::cann::function::{Binding, Function};
use crate::cann::loader::Group;
use crate::cann::types::{
    AclBoolArray, AclIntArray, AclScalar, AclTensor, AclTensorList, Char, DataType, Executor, Status,
};
use crate::error::Result;
use crate::launch::{Launcher, Number, View};

operators! {
    aclnnInplaceCopy(out: TensorMut, source: Tensor);
    aclnnInplaceFillScalar(out: TensorMut, value: Scalar);
    aclnnArange(start: Scalar, end: Scalar, step: Scalar, out: TensorMut);

    aclnnAdd(a: Tensor, b: Tensor, alpha: Scalar, out: TensorMut);
    aclnnAdds(a: Tensor, b: Scalar, alpha: Scalar, out: TensorMut);
    aclnnInplaceAdd(a: Tensor, b: Tensor, alpha: Scalar);
    aclnnInplaceAdds(a: Tensor, b: Scalar, alpha: Scalar);
    aclnnSub(a: Tensor, b: Tensor, alpha: Scalar, out: TensorMut);
    aclnnSubs(a: Tensor, b: Scalar, alpha: Scalar, out: TensorMut);
    aclnnRsubs(a: Tensor, b: Scalar, alpha: Scalar, out: TensorMut);
    aclnnInplaceSub(a: TensorMut, b: Tensor, alpha: Scalar);
    aclnnInplaceSubs(a: TensorMut, b: Scalar, alpha: Scalar);
    aclnnMul(a: Tensor, b: Tensor, out: TensorMut);
    aclnnMuls(a: Tensor, b: Scalar, out: TensorMut);
    aclnnInplaceMul(a: TensorMut, b: Tensor);
    aclnnInplaceMuls(a: TensorMut, b: Scalar);
    aclnnDiv(a: Tensor, b: Tensor, out: TensorMut);
    aclnnDivs(a: Tensor, b: Scalar, out: TensorMut);
    aclnnInplaceDiv(a: TensorMut, b: Tensor);
    aclnnInplaceDivs(a: TensorMut, b: Scalar);
    aclnnDivMod(a: Tensor, b: Tensor, mode: i32, out: TensorMut);
    aclnnRemainderTensorTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnFmodTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnPowTensorTensor(base: Tensor, exponent: Tensor, out: TensorMut);
    aclnnPowTensorScalar(base: Tensor, exponent: Scalar, out: Tensor);
    aclnnMaximum(a: Tensor, b: Tensor, out: TensorMut);
    aclnnMinimum(a: Tensor, b: Tensor, out: TensorMut);
    aclnnBitwiseAndTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnBitwiseOrTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnBitwiseXorTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnAddcmul(input: Tensor, a: Tensor, b: Tensor, factor: Scalar, out: TensorMut);
    aclnnAddcdiv(input: Tensor, a: Tensor, b: Tensor, factor: Scalar, out: Tensor);
    aclnnClamp(input: Tensor, min: Scalar, max: Scalar, out: TensorMut);
    aclnnInplaceMaskedFillScalar(out: TensorMut, mask: Tensor, value: Scalar);
    aclnnSWhere(condition: Tensor, a: Tensor, b: Tensor, out: TensorMut);

    aclnnEqTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnEqScalar(a: Tensor, b: Scalar, out: TensorMut);
    aclnnNeTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnNeScalar(a: Tensor, b: Scalar, out: TensorMut);
    aclnnLtTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnLtScalar(a: Tensor, b: Scalar, out: TensorMut);
    aclnnLeTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnLeScalar(a: Tensor, b: Scalar, out: TensorMut);
    aclnnGtTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnGtScalar(a: Tensor, b: Scalar, out: TensorMut);
    aclnnGeTensor(a: Tensor, b: Tensor, out: TensorMut);
    aclnnGeScalar(a: Tensor, b: Scalar, out: TensorMut);

    aclnnNeg(input: Tensor, out: TensorMut);
    aclnnAbs(input: Tensor, out: TensorMut);
    aclnnSign(input: Tensor, out: TensorMut);
    aclnnExp(input: Tensor, out: TensorMut);
    aclnnLog(input: Tensor, out: TensorMut);
    aclnnSqrt(input: Tensor, out: TensorMut);
    aclnnRsqrt(input: Tensor, out: TensorMut);
    aclnnReciprocal(input: Tensor, out: TensorMut);
    aclnnLog1p(input: Tensor, out: TensorMut);
    aclnnExpm1(input: Tensor, out: TensorMut);
    aclnnFloor(input: Tensor, out: TensorMut);
    aclnnCeil(input: Tensor, out: TensorMut);
    aclnnSin(input: Tensor, out: TensorMut);
    aclnnCos(input: Tensor, out: TensorMut);
    aclnnTan(input: Tensor, out: TensorMut);
    aclnnAtan(input: Tensor, out: TensorMut);
    aclnnErf(input: Tensor, out: TensorMut);
    aclnnErfc(input: Tensor, out: TensorMut);
    aclnnTanh(input: Tensor, out: TensorMut);
    aclnnSigmoid(input: Tensor, out: TensorMut);
    aclnnRelu(input: Tensor, out: Tensor);
    aclnnBitwiseNot(input: Tensor, out: TensorMut);
    aclnnThresholdBackward(grad: Tensor, input: Tensor, threshold: Scalar, out: TensorMut);
    aclnnSigmoidBackward(grad: Tensor, output: Tensor, out: TensorMut);
    aclnnTanhBackward(grad: Tensor, output: Tensor, out: TensorMut);

    aclnnGeluV2(input: Tensor, approximate: i64, out: TensorMut);
    aclnnGeluBackwardV2(grad: Tensor, input: Tensor, approximate: Text, out: TensorMut);
    aclnnSilu(input: Tensor, out: TensorMut);
    aclnnSiluBackward(grad: Tensor, input: Tensor, out: TensorMut);
    aclnnMish(input: Tensor, out: TensorMut);
    aclnnMishBackward(grad: Tensor, input: Tensor, out: TensorMut);
    aclnnLeakyRelu(input: Tensor, slope: Scalar, out: TensorMut);
    aclnnLeakyReluBackward(grad: Tensor, input: Tensor, slope: Scalar, is_result: bool, out: TensorMut);
    aclnnElu(input: Tensor, alpha: Scalar, scale: Scalar, input_scale: Scalar, out: TensorMut);
    aclnnEluBackward(
        grad: Tensor, alpha: Scalar, scale: Scalar, input_scale: Scalar, is_result: bool, input: Tensor, out: TensorMut,
    );
    aclnnSoftplus(input: Tensor, beta: Scalar, threshold: Scalar, out: TensorMut);
    aclnnSoftplusBackward(grad: Tensor, input: Tensor, beta: Scalar, threshold: Scalar, out: TensorMut);
    aclnnDropoutGenMaskV2(shape: Ints, p: f64, seed: i64, offset: i64, p_dtype: DType, mask: TensorMut);
    aclnnDropoutGenMaskV2Tensor(
        shape: Ints, p: f64, seed: Tensor, offset: Tensor, further: i64, p_dtype: DType, mask: TensorMut,
    );
    aclnnSwiGlu(input: Tensor, dim: i64, out: Tensor);
    aclnnSwiGluGrad(grad: Tensor, input: Tensor, dim: i64, out: Tensor);
    aclnnDropoutDoMask(input: Tensor, mask: Tensor, p: f64, out: TensorMut);

    aclnnCumsum(input: Tensor, dim: i64, dtype: DType, out: TensorMut);
    aclnnSort(input: Tensor, stable: bool, dim: i64, descending: bool, out: TensorMut, indices: TensorMut);
    aclnnTopk(input: Tensor, k: i64, dim: i64, largest: bool, sorted: bool, out: TensorMut, indices: TensorMut);
    aclnnReduceSum(input: Tensor, dims: Ints, keep_dims: bool, dtype: DType, out: TensorMut);
    aclnnMean(input: Tensor, dims: Ints, keep_dims: bool, dtype: DType, out: TensorMut);
    aclnnAmax(input: Tensor, dims: Ints, keep_dims: bool, out: TensorMut);
    aclnnAmin(input: Tensor, dims: Ints, keep_dims: bool, out: TensorMut);
    aclnnMaxDim(input: Tensor, dim: i64, keep_dim: bool, out: TensorMut, indices: TensorMut);
    aclnnMinDim(input: Tensor, dim: i64, keep_dim: bool, out: TensorMut, indices: TensorMut);

    aclnnMatmul(a: Tensor, b: Tensor, out: TensorMut, cube_math: i8);
    aclnnMm(a: Tensor, b: Tensor, out: TensorMut, cube_math: i8);
    aclnnBatchMatMul(a: Tensor, b: Tensor, out: TensorMut, cube_math: i8);
    aclnnAddmm(bias: Tensor, a: Tensor, b: Tensor, beta: Scalar, alpha: Scalar, out: TensorMut, cube_math: i8);
    aclnnGroupedMatmulV4(
        a: Tensors, b: Tensors, bias: Tensors, scale: Tensors, offset: Tensors, antiquant_scale: Tensors,
        antiquant_offset: Tensors, token_scale: Tensors, ends: Tensor, activation: Tensors, activation_scale: Tensors,
        activation_offset: Tensors, split: i64, grouped_axis: i64, list_kind: i64, activation_kind: i64,
        out: TensorsMut, of_activation: TensorsMut, of_scale: TensorsMut,
    );
    aclnnWeightQuantBatchMatmulV2(
        a: Tensor, weight: Tensor, scales: Tensor, offsets: Maybe, out_scale: Maybe, out_offset: Maybe, bias: Maybe,
        group: i32, out: Tensor,
    );

    aclnnCat(inputs: Tensors, dim: i64, out: TensorMut);
    aclnnIndex(input: Tensor, indices: Tensors, out: TensorMut);
    aclnnIndexSelect(input: Tensor, dim: i64, index: Tensor, out: TensorMut);
    aclnnIndexPutImpl(out: TensorMut, indices: Tensors, values: Tensor, accumulate: bool, unchecked: bool);
    aclnnNonzero(input: Tensor, out: TensorMut);
    aclnnGather(input: Tensor, dim: i64, index: Tensor, out: TensorMut);
    aclnnInplaceScatter(out: TensorMut, dim: i64, index: Tensor, values: Tensor, combine: i64);
    aclnnEmbedding(table: Tensor, positions: Tensor, out: Tensor);
    aclnnEmbeddingDenseBackward(grad: Tensor, positions: Tensor, rows: u64, padding: u64, by_count: bool, out: Tensor);
    aclnnTril(input: Tensor, diagonal: i64, out: TensorMut);
    aclnnTriu(input: Tensor, diagonal: i64, out: TensorMut);
    aclnnFlip(input: Tensor, dims: Ints, out: TensorMut);

    aclnnConvolution(
        input: Tensor, weight: Tensor, bias: Maybe, stride: Ints, padding: Ints, dilation: Ints, transposed: bool,
        output_padding: Ints, groups: i64, out: TensorMut, cube_math: i8,
    );
    aclnnConvolutionBackward(
        grad: Tensor, input: Tensor, weight: Tensor, bias_shape: MaybeInts, stride: Ints, padding: Ints, dilation: Ints,
        transposed: bool, output_padding: Ints, groups: i32, wanted: Bools, cube_math: i8,
        of_input: MaybeMut, of_weight: MaybeMut, of_bias: MaybeMut,
    );
    aclnnMaxPool2dWithIndices(
        input: Tensor, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool,
        out: TensorMut, indices: TensorMut,
    );
    aclnnMaxPool2dWithIndicesBackward(
        grad: Tensor, input: Tensor, indices: Tensor, size: Ints, stride: Ints, padding: Ints, dilation: Ints,
        ceil: bool, out: TensorMut,
    );
    aclnnAvgPool2d(
        input: Tensor, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64,
        cube_math: i8, out: TensorMut,
    );
    aclnnAvgPool2dBackward(
        grad: Tensor, input: Tensor, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool,
        divisor: i64, cube_math: i8, out: TensorMut,
    );
    aclnnAdaptiveAvgPool2d(input: Tensor, size: Ints, out: TensorMut);
    aclnnAdaptiveAvgPool2dBackward(grad: Tensor, input: Tensor, out: TensorMut);
    aclnnAdaptiveMaxPool2d(input: Tensor, size: Ints, out: TensorMut, indices: TensorMut);
    aclnnMaxPool3dWithArgmax(
        input: Tensor, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool,
        out: TensorMut, indices: TensorMut
    );
    aclnnAvgPool3d(
        input: Tensor, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64,
        out: TensorMut
    );
    aclnnAvgPool3dBackward(
        grad: Tensor, input: Tensor, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool,
        divisor: i64, out: TensorMut
    );
    aclnnAdaptiveAvgPool3d(input: Tensor, size: Ints, out: TensorMut);
    aclnnAdaptiveAvgPool3dBackward(grad: Tensor, input: Tensor, out: TensorMut);
    aclnnAdaptiveMaxPool3d(input: Tensor, size: Ints, out: TensorMut, indices: TensorMut);
    aclnnUpsampleNearest2dV2(input: Tensor, size: Ints, scale_h: f32, scale_w: f32, out: TensorMut);
    aclnnUpsampleNearest2dBackward(grad: Tensor, size: Ints, shape: Ints, scale_h: f64, scale_w: f64, out: TensorMut);
    aclnnUpsampleBilinear2d(input: Tensor, size: Ints, aligned: bool, scale_h: f64, scale_w: f64, out: TensorMut);
    aclnnUpsampleBilinear2dBackwardV2(
        grad: Tensor, size: Ints, shape: Ints, aligned: bool, scale_h: f64, scale_w: f64, out: TensorMut,
    );
    aclnnGridSampler2D(input: Tensor, grid: Tensor, mode: i64, padding: i64, aligned: bool, out: TensorMut);
    aclnnGridSampler2DBackward(
        grad: Tensor, input: Tensor, grid: Tensor, mode: i64, padding: i64, aligned: bool, wanted: Bools,
        of_input: TensorMut, of_grid: TensorMut
    );
    aclnnGridSampler3D(input: Tensor, grid: Tensor, mode: i64, padding: i64, aligned: bool, out: TensorMut);
    aclnnGridSampler3DBackward(
        grad: Tensor, input: Tensor, grid: Tensor, mode: i64, padding: i64, aligned: bool, wanted: Bools,
        of_input: TensorMut, of_grid: TensorMut
    );

    aclnnLayerNorm(
        input: Tensor, shape: Ints, weight: Maybe, bias: Maybe, eps: f64, out: TensorMut, mean: TensorMut, rstd: TensorMut,
    );
    aclnnLayerNormBackward(
        grad: Tensor, input: Tensor, shape: Ints, mean: Tensor, rstd: Tensor, weight: Maybe, bias: Maybe, wanted: Bools,
        of_input: MaybeMut, of_weight: MaybeMut, of_bias: MaybeMut,
    );
    aclnnRmsNorm(input: Tensor, weight: Tensor, eps: f64, out: Tensor, rstd: Tensor);
    aclnnAddRmsNorm(a: Tensor, b: Tensor, weight: Tensor, eps: f64, out: Tensor, rstd: Tensor, sum: Tensor);
    aclnnRmsNormGrad(grad: Tensor, input: Tensor, rstd: Tensor, weight: Tensor, of_input: Tensor, of_weight: Tensor);
    aclnnGroupNorm(
        input: Tensor, weight: Maybe, bias: Maybe, batch: i64, channels: i64, plane: i64, groups: i64, eps: f64,
        out: TensorMut, mean: TensorMut, rstd: TensorMut,
    );
    aclnnGroupNormBackward(
        grad: Tensor, input: Tensor, mean: Tensor, rstd: Tensor, weight: Maybe, batch: i64, channels: i64, plane: i64,
        groups: i64, wanted: Bools, of_input: MaybeMut, of_weight: MaybeMut, of_bias: MaybeMut,
    );
    aclnnBatchNorm(
        input: Tensor, weight: Maybe, bias: Maybe, running_mean: MaybeMut, running_variance: MaybeMut, training: bool,
        momentum: f64, eps: f64, out: TensorMut, mean: TensorMut, variance: TensorMut,
    );
    aclnnBatchNormBackward(
        grad: Tensor, input: Tensor, weight: Maybe, running_mean: Maybe, running_variance: Maybe, mean: Maybe,
        variance: Maybe, training: bool, eps: f64, wanted: Bools,
        of_input: MaybeMut, of_weight: MaybeMut, of_bias: MaybeMut,
    );

    aclnnFlashAttentionScore(
        query: Tensor, key: Tensor, value: Tensor, shift: Maybe, dropout: Maybe, padding: Maybe, mask: Maybe,
        prefix: MaybeInts, scale: f64, keep: f64, before: i64, after: i64, heads: i64, layout: Text, precise: i64,
        sparse: i64, peaks: Tensor, sums: Tensor, softmax: Maybe, out: Tensor,
    );
    aclnnFlashAttentionScoreGrad(
        query: Tensor, key: Tensor, value: Tensor, grad: Tensor, shift: Maybe, dropout: Maybe, padding: Maybe,
        mask: Maybe, peaks: Tensor, sums: Tensor, softmax: Maybe, output: Tensor, prefix: MaybeInts, scale: f64,
        keep: f64, before: i64, after: i64, heads: i64, layout: Text, precise: i64, sparse: i64,
        of_query: Tensor, of_key: Tensor, of_value: Tensor, of_shift: Maybe,
    );
    aclnnIncreFlashAttentionV4(
        query: Tensor, key: Tensors, value: Tensors, shift: Maybe, mask: Maybe, lengths: MaybeInts,
        dequant_scale1: Maybe, quant_scale1: Maybe, dequant_scale2: Maybe, quant_scale2: Maybe, quant_offset2: Maybe,
        antiquant_scale: Maybe, antiquant_offset: Maybe, block_table: Maybe, padding: Maybe,
        heads: i64, scale: f64, layout: Text, shared_heads: i64, block_size: i64, precise: i64, out: Tensor,
    );
    aclnnRotaryPositionEmbedding(input: Tensor, cos: Tensor, sin: Tensor, mode: i64, out: TensorMut);
    aclnnRotaryPositionEmbeddingGrad(
        grad: Tensor, cos: Tensor, sin: Tensor, input: Maybe, mode: i64, of_input: Tensor, of_cos: Tensor, of_sin: Tensor,
    );

    aclnnForeachNorm(inputs: Tensors, order: Scalar, outs: Tensors);
    aclnnForeachMulScalar(inputs: Tensors, factor: Tensor, outs: Tensors);
    aclnnForeachMulScalarV2(inputs: Tensors, factor: Scalar, outs: TensorsMut);
    aclnnForeachAddListV2(a: Tensors, b: Tensors, alpha: Scalar, outs: TensorsMut);
    aclnnForeachZeroInplace(outs: Tensors);
    aclnnForeachNonFiniteCheckAndUnscale(outs: Tensors, found: Tensor, factor: Tensor);
    aclnnApplyAdamWV2(
        parameter: TensorMut, mean: TensorMut, square: TensorMut, peak: MaybeMut, grad: Tensor, steps_done: Tensor,
        lr: f32, beta1: f32, beta2: f32, weight_decay: f32, eps: f32, amsgrad: bool, maximize: bool,
    );

    aclnnSoftmax(input: Tensor, dim: i64, out: TensorMut);
    aclnnLogSoftmax(input: Tensor, dim: i64, out: TensorMut);
    aclnnSoftmaxBackward(grad: Tensor, output: Tensor, dim: i64, out: TensorMut);
    aclnnLogSoftmaxBackward(grad: Tensor, output: Tensor, dim: i64, out: TensorMut);
    aclnnCtcLoss(
        log_probs: Tensor, targets: Tensor, input_lengths: Ints, target_lengths: Ints, blank: i64, zero_infinity: bool,
        losses: TensorMut, log_alpha: TensorMut
    );
    aclnnCtcLossBackward(
        grad: Tensor, log_probs: Tensor, targets: Tensor, input_lengths: Ints, target_lengths: Ints, losses: Tensor,
        log_alpha: Tensor, blank: i64, zero_infinity: bool, out: TensorMut
    );
    aclnnNLLLoss(
        input: Tensor, target: Tensor, weight: Tensor, reduction: i64, ignore_index: i64,
        out: TensorMut, total_weight: TensorMut,
    );
    aclnnNLLLossBackward(
        grad: Tensor, input: Tensor, target: Tensor, weight: Tensor, reduction: i64, ignore_index: i64,
        total_weight: Tensor, out: TensorMut,
    );
}
