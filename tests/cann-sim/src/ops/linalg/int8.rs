//! Products with a weight of integers, which the operator scales as it reads them.

use crate::ops::prelude::*;

operators! {
    // NN matmul/weight_quant_batch_matmul_v2
    Nn WeightQuantBatchMatmulV2(
        x: In, weight: In, scale: In, offset: Maybe<In>, out_scale: Maybe<In>, out_offset: Maybe<In>, bias: Maybe<In>,
        group: i32, out: Out
    ) = {
        require!(is_910b(), UNSUPPORTED, "this chip is not supported");
        let is_plain = [offset, out_scale, out_offset, bias].iter().all(Option::is_none) && group != 0;
        require!(is_plain, UNSUPPORTED, "only groups without offsets or a bias are simulated");
        in_groups(x, weight, scale, group, out)
    };
}

const LONGEST: usize = 65535;

/// Whether a matrix is stored transposed. It must be dense one way or the other.
fn is_turned(matrix: Tensor) -> Result<bool> {
    if matrix.is_contiguous() { Ok(false) } else { matrix.transposed().contiguous().map(|_| true) }
}

fn in_groups(x: Tensor, weight: Tensor, scale: Tensor, group: i64, out: Tensor) -> Result<Kernel> {
    require!(matches!(x.dtype, Float16 | Bfloat16), "x cannot be {:?}", x.dtype);
    x.ranked(2..=2)?.filled().and(weight.of_type(Int8)?.ranked(2..=2)?.filled())?;
    let ([rows, inner], columns) = ([x.shape[0], x.shape[1]], weight.shape[1]);
    require!(inner.max(columns) <= LONGEST && (rows <= LONGEST || !is_turned(x)?), "a size is above {LONGEST}");
    let size = usize::try_from(group).unwrap_or(0);
    require!((32..inner).contains(&size) && size % 32 == 0, "antiquantGroupSize cannot be {group} for a k of {inner}");
    weight.shaped(&[inner, columns]).and(scale.of_type(x.dtype)?.shaped(&[inner.div_ceil(size), columns]))?;
    out.of_type(x.dtype)?.shaped(&[rows, columns])?.contiguous().and(is_turned(x))?;
    // op_api/aclnn_weight_quant_batch_matmul_v2.cpp reads the scale as transposed whenever the weight is.
    require!(is_turned(weight)? == is_turned(scale)?, "weight and antiquantScale must be transposed alike");
    kernel(move |memory| {
        let (left, scales, mut right) = (memory.reals(x), memory.reals(scale), memory.reals(weight));
        for (at, value) in right.iter_mut().enumerate() {
            *value = x.dtype.convert((*value * scales[at / columns / size * columns + at % columns]).into()).real();
        }
        let sum = |at: usize| {
            (0..inner).map(|term| left[at / columns * inner + term] * right[term * columns + at % columns]).sum::<f64>()
        };
        memory.write(out, (0..rows * columns).map(sum))
    })
}
