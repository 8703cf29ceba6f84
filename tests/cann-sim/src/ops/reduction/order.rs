//! Sorting.

use crate::ops::prelude::*;

operators! {
    // MATH math/sort and math/topk
    Math Sort(x: In, stable: bool, dim: i64, descending: bool, values: Out, indices: Out) =
        sort(x.typed(ALL.but(&[Float64]))?, dim, None, [descending, stable], [values, indices]);
    Math Topk(x: In, k: i64, dim: i64, largest: bool, sorted: bool, values: Out, indices: Out) = {
        require!(sorted, "only sorted results are supported");
        sort(x.typed(ALL.but(&[Bool]))?, dim, Some(k), [largest, true], [values, indices])
    };
}

/// Keeps the first `k` of each sorted line. NaN is the greatest value. An unstable sort reverses ties.
fn sort(
    x: Tensor,
    dim: i64,
    k: Option<i64>,
    [descending, stable]: [bool; 2],
    [values, indices]: [Tensor; 2],
) -> Result<Kernel> {
    let (axis, shape) = (x.axis(dim)?, x.at_least_1d().shape);
    require!(k.is_some() || x.dtype != Bfloat16 || shape[axis] != 1, "a Bfloat16 axis of size 1 cannot be sorted");
    require!(k.is_none_or(|k| (0..=shape[axis] as i64).contains(&k)), "k is outside 0..={}", shape[axis]);
    let kept = k.map_or(shape[axis], |k| k as usize);
    values.of_type(x.dtype)?.at_least_1d().shaped(&shape.with(axis, kept))?;
    indices.of_type(Int64)?.shaped(&values.shape)?;
    // op_api/aclnn_sort.cpp casts float32 to float16 on a 910A.
    let dtype = if k.is_none() && x.dtype == Float32 && is_910a() { Float16 } else { x.dtype };
    kernel(move |memory| {
        let mut sorted = Vec::new();
        for line in runs(&memory.read_as(x.axes_last(&[axis]), dtype), shape[axis]) {
            let mut pairs: Vec<_> = line.iter().copied().enumerate().collect();
            if !stable {
                pairs.reverse();
            }
            pairs.sort_by(|(_, a), (_, b)| {
                let order = a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
                if descending { order.reverse() } else { order }
            });
            sorted.extend_from_slice(&pairs[..kept]);
        }
        memory.write(indices.axes_last(&[axis]), sorted.iter().map(|pair| pair.0))?;
        memory.write(values.axes_last(&[axis]), sorted.iter().map(|pair| pair.1))
    })
}
