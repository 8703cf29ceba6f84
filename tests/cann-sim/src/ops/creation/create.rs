//! Copying, casting, filling and counting.

use crate::ops::prelude::*;

operators! {
    // MATH conversion/view_copy
    Math InplaceCopy(x: Out, source: In) = copy(source.broadcast_to(&x.shape)?, x);
    // MATH math/cast
    Math Cast(x: In, dtype: aclDataType, out: Out) =
        copy(if x.dtype == Bool { x.contiguous()? } else { x }, out.of_type(dtype)?.shaped(&x.shape)?.contiguous()?);
    // MATH conversion/fill, math/zero_op and math/ones_like
    Math InplaceFillScalar(x: Out, value: Value) = fill(x, value.value);
    Math InplaceZero(x: Out) = fill(x, Num::ZERO);
    Math InplaceOne(x: Out) = fill(x, Num::ONE);
    // MATH math/range
    Math Arange(start: Value, end: Value, step: Value, out: Out) = arange([start, end, step], out);
}

fn copy(source: Tensor, out: Tensor) -> Result<Kernel> {
    kernel(move |memory| {
        let values = memory.read(source);
        memory.write(out, values)
    })
}

fn fill(x: Tensor, value: Num) -> Result<Kernel> {
    kernel(move |memory| memory.fill(x, value))
}

fn arange(bounds: [Scalar; 3], out: Tensor) -> Result<Kernel> {
    let dtype = out.typed(FLOATS | INDICES)?.ranked(1..=1)?.dtype;
    let [start, end, step] =
        bounds.map(|bound| if dtype.is_float() { bound.value } else { dtype.convert(bound.value) });
    require!(step.is_true() && (end - start).real() * step.real() >= 0.0, "the step does not lead from start to end");
    // The document has the length worked out in float32, which can differ by one from the exact length.
    let exact = ((end - start).real() / step.real()).ceil();
    let single = ((end.real() as f32 - start.real() as f32) / step.real() as f32).ceil();
    let length = out.count();
    require!(length as f64 == exact || length as f32 == single, "out has {length} elements, and the range {exact}");
    kernel(move |memory| memory.write(out, (0..length).map(|index| start + step * index.into())))
}
