//! Taking each element from another place.

use crate::ops::prelude::*;

operators! {
    // NN index/reverse_v2
    Nn Flip(x: In, dims: Ints, out: Out) = flip(x, &dims, out);
}

/// `source` gives the input coordinates for an output's, or none where the filler goes.
pub fn rearrange(
    x: Tensor,
    filler: Num,
    out: Tensor,
    source: impl Fn(Dims) -> Option<Dims> + Send + Sync + 'static,
) -> Result<Kernel> {
    kernel(move |memory| {
        let values = memory.read(x);
        let fetch = |at: Dims| values[at.iter().zip(&*x.shape).fold(0, |place, (index, size)| place * size + index)];
        memory.write(
            out,
            (0..out.count()).map(|place| source(shape::coordinates(place, &out.shape)).map_or(filler, fetch)),
        )
    })
}

fn flip(x: Tensor, dims: &[i64], out: Tensor) -> Result<Kernel> {
    let axes = x.axes(dims)?;
    rearrange(x, Num::ZERO, out.like(x)?, move |at| {
        let mirror = |axis| if axes.contains(&axis) { x.shape[axis] - 1 - at[axis] } else { at[axis] };
        Some((0..x.rank()).map(mirror).collect())
    })
}
