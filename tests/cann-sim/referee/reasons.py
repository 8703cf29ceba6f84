"""Why a case fails through torch_npu, and why torch_npu does not reach an operator that the backend binds."""

INTEGER = r"(Int32|Int64|Uint8)"

# A pattern for a line of `sweep.summary`, and the reason. A refusal gets one only once the operator's source in
# hicann/ops-math or hicann/ops-nn, or its document there, is seen to refuse the call too.
FAILURES = {
    rf"aclnn(Mm|Addmm|BatchMatMul|Baddbmm|Mv) refused: \w+ cannot be {INTEGER}": "CANN's products take only floats",
    rf"aclnn(Convolution|AvgPool2d|MaxPool2dWithIndices) refused: x cannot be {INTEGER}": (
        "CANN convolves and pools only floats"
    ),
    r"aclnn(Exp|Expm1|Erf|Erfc|MaxDim|MinDim) refused: x cannot be (Int32|Uint8)": (
        "the operator takes int64 and no other integer"
    ),
    rf"aclnnCeil refused: x cannot be {INTEGER}": "Ceil takes only floats",
    r"aclnn(Arange|Neg|Sign|RemainderTensorTensor|InplaceMaskedFill\w+) refused: (x|out) cannot be Uint8": (
        "the operator's list of dtypes lacks uint8"
    ),
    r"aclnnGather refused: index cannot be Uint8": "Gather refuses uint8 indices, even if there are none",
    r"aclnnMaxPool2dWithIndices refused: dilation must be 1": "CANN's max pooling has no dilation",
    r"aclnnGroupNorm refused: eps must be positive": "GroupNorm refuses a negative eps",
    r"^div\.floor_rounding/b?float16/\d+: out0: element": (
        "the simulator rounds a 16-bit quotient before its floor, as a 910B may: that kernel is not published"
    ),
    r"^max_pool[12]d/.*: out1: it is int32 (\[.*\]), expected int64 \1$": "torch_npu gives int32 pooling indices",
    r"^arange/int64/\d+: out0: it is int64 \[\d+\], expected": (
        "torch_npu truncates the bounds of an integer arange before it works out the length"
    ),
    r"^clamp_m(in|ax)/float32/6: RuntimeError: Mismatch in shape": "torch_npu's fallback does not broadcast the input",
    r"'(clamp|dot)_npu' not implemented for|Var Mean only support": "torch_npu refuses the dtype itself",
    r"tensor_split expected tensor_indices_or_sections to be on cpu": "PyTorch wants these indices on the CPU",
}

UNREACHED: dict[str, str] = {
    "aclnnForeachMulScalar": "torch_npu calls it only on a toolkit that lacks aclnnForeachMulScalarV2",
}
