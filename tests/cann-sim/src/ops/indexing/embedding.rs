//! Embedding look-up and its gradient.

use super::index::{slices, take};
use crate::ops::prelude::*;

operators! {
    // NN index/embedding and index/embedding_dense_grad
    Nn Embedding(weight: In, indices: In, out: Out) = embedding(weight, indices, out);
    Nn EmbeddingDenseBackward(grad: In, indices: In, rows: u64, padding: u64, by_frequency: bool, out: Out) =
        backward(grad, indices, rows as usize, padding as usize, by_frequency, out);
}

fn embedding(weight: Tensor, indices: Tensor, out: Tensor) -> Result<Kernel> {
    let shape = [&indices.typed(INDICES)?.shape[..], &weight.ranked(2..=2)?.shape[1..]].concat();
    out.of_type(weight.dtype)?.shaped(&shape)?;
    kernel(move |memory| slices(memory, &weight.shape, 0, indices).and_then(|places| take(memory, weight, places, out)))
}

fn backward(
    grad: Tensor,
    indices: Tensor,
    rows: usize,
    padding: usize,
    by_frequency: bool,
    out: Tensor,
) -> Result<Kernel> {
    let (leading, last) = grad.shape.split_at(grad.typed(CORE_FLOATS)?.ranked(1..=8)?.rank() - 1);
    require!(shape::count(leading) == indices.count(), "grad must have one row per index");
    let width = out.of_type(grad.dtype)?.shaped(&[rows, last[0]])?.shape[1];
    kernel(move |memory| {
        let (mut sums, mut uses) = (vec![0.0; out.count()], vec![0.0; out.count()]);
        for (place, value) in slices(memory, &out.shape, 0, indices)?.into_iter().zip(memory.reals(grad)) {
            if place / width != padding {
                sums[place] += value;
                uses[place] += f64::from(u8::from(by_frequency));
            }
        }
        memory.write(out, sums.into_iter().zip(uses).map(|(sum, uses)| sum / f64::max(uses, 1.0)))
    })
}
