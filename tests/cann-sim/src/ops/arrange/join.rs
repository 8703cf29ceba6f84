//! Joining tensors.

use crate::ops::prelude::*;

operators! {
    // MATH conversion/concat_d
    Math Cat(tensors: Tensors, dim: i64, out: Out) = cat(tensors, dim, out);
    // MATH conversion/pack
    Math Stack(tensors: Tensors, dim: i64, out: Out) = {
        let axis = out.ranked(1..=8)?.axis(dim)?;
        let slice = |tensor: Tensor| Ok(tensor.ranked(out.rank() - 1..=out.rank() - 1)?.unsqueeze(axis));
        cat(tensors.into_iter().map(slice).collect::<Result<_>>()?, dim, out)
    };
}

fn cat(mut tensors: Vec<Tensor>, dim: i64, out: Tensor) -> Result<Kernel> {
    require!(!tensors.is_empty(), "there are no tensors");
    let dtype = tensors.iter().fold(Bool, |dtype, tensor| dtype.promote(tensor.dtype));
    let axis = out.holding(dtype)?.ranked(1..=8)?.axis(dim)?;
    tensors.retain(|tensor| *tensor.shape != [0]);
    let mut length = 0;
    for tensor in &tensors {
        let size = tensor.ranked(out.rank()..=out.rank())?.shape[axis];
        length += tensor.shaped(&out.shape.with(axis, size))?.shape[axis];
    }
    out.shaped(&out.shape.with(axis, length))?;
    kernel(move |memory| {
        let mut first = 0;
        for &tensor in &tensors {
            let values = memory.read_as(tensor, dtype);
            memory.write(out.narrow(axis, first, tensor.shape[axis]), values)?;
            first += tensor.shape[axis];
        }
        Ok(())
    })
}
