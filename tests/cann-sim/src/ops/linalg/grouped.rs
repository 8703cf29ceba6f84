//! Products of matrices that a list on the card cuts into groups.

use super::matmul::{Precision, Product};
use crate::ops::prelude::*;

operators! {
    // TR gmm/grouped_matmul
    Transformer GroupedMatmulV4(
        x: Tensors, weight: Tensors, bias: Maybe<Tensors>, scale: Maybe<Tensors>, offset: Maybe<Tensors>,
        antiquant_scale: Maybe<Tensors>, antiquant_offset: Maybe<Tensors>, token_scale: Maybe<Tensors>, groups: In,
        activation: Maybe<Tensors>, activation_scale: Maybe<Tensors>, activation_offset: Maybe<Tensors>, split: i64,
        group_type: i64, list_type: i64, activation_type: i64, out: Outs, of_activation: Maybe<Tensors>,
        of_scale: Maybe<Tensors>
    ) = {
        let extras = [
            bias, scale, offset, antiquant_scale, antiquant_offset, token_scale, activation, activation_scale,
            activation_offset, of_activation, of_scale,
        ];
        let is_plain = extras.iter().flatten().all(Vec::is_empty) && list_type == 0 && activation_type == 0;
        let is_single = [&x, &weight, &out].iter().all(|list| list.len() == 1);
        require!(is_plain && is_single, UNSUPPORTED, "only plain products of single tensors are simulated");
        require!((2..=3).contains(&split), "splitItem must be 2 or 3 for a single output");
        grouped(x[0], weight[0], groups, group_type, out[0])
    };
}

const BY_ROWS: i64 = 0;
const BY_INNER: i64 = 2;

/// The length of the dimension that is adjacent in memory. A matrix is dense, or else its transpose is.
fn adjacent(matrices: Tensor) -> Result<usize> {
    let dense = if matrices.is_contiguous() { matrices } else { matrices.transposed().contiguous()? };
    Ok(dense.shape[dense.rank() - 1])
}

/// The document does not say what an empty group gives, so nothing is written for one.
fn grouped(x: Tensor, weight: Tensor, ends: Tensor, group_type: i64, out: Tensor) -> Result<Kernel> {
    needs_910b()?;
    x.typed(CORE_FLOATS)?.ranked(2..=2)?.filled()?;
    weight.of_type(x.dtype)?.filled().and(out.of_type(x.dtype)?.contiguous())?;
    let count = ends.of_type(Int64)?.ranked(1..=1)?.count();
    require!((2..=1024).contains(&count), "groupList cannot have {count} entries");
    let ([rows, inner], columns) = ([x.shape[0], x.shape[1]], weight.ranked(2..=3)?.shape[weight.rank() - 1]);
    match group_type {
        BY_ROWS => x.contiguous().and(weight.shaped(&[count, inner, columns])).and(out.shaped(&[rows, columns]))?,
        _ => {
            require!(group_type == BY_INNER, "groupType cannot be {group_type}");
            x.transposed().contiguous().and(weight.contiguous()?.shaped(&[inner, columns]))?;
            out.shaped(&[count, rows, columns])?
        }
    };
    require!(adjacent(x)?.max(adjacent(weight)?) < 65536, "the last dimensions must be below 65536");
    kernel(move |memory| {
        let (total, mut start) = (if group_type == BY_ROWS { rows } else { inner }, 0);
        for (group, end) in memory.reals(ends).into_iter().enumerate() {
            require!((start as f64..=total as f64).contains(&end), "groupList must rise to {total}");
            let length = end as usize - start;
            let (left, right, out) = match group_type {
                BY_ROWS => (x.narrow(0, start, length), weight.narrow(0, group, 1), out.narrow(0, start, length)),
                _ => (x.narrow(1, start, length), weight.narrow(0, start, length), out.narrow(0, group, 1)),
            };
            if length > 0 {
                let values = Product::new(left, right, Precision::Full)?.compute(memory);
                memory.write(out, values)?;
            }
            start += length;
        }
        require!(start == total, "groupList must end at {total}");
        Ok(())
    })
}
