//! The triangles of a matrix.

use super::reorder::rearrange;
use crate::ops::prelude::*;

operators! {
    // MATH conversion/tril and conversion/triu
    Math Tril(x: In, diagonal: i64, out: Out) = triangle(x, out, move |above| above <= diagonal);
    Math Triu(x: In, diagonal: i64, out: Out) = triangle(x, out, move |above| above >= diagonal);
    Math InplaceTril(x: Out, diagonal: i64) = triangle(x, x, move |above| above <= diagonal);
    Math InplaceTriu(x: Out, diagonal: i64) = triangle(x, x, move |above| above >= diagonal);
}

/// `keeps` gets how far an element lies above the main diagonal.
fn triangle(x: Tensor, out: Tensor, keeps: impl Fn(i64) -> bool + Send + Sync + 'static) -> Result<Kernel> {
    let last = x.ranked(2..=8)?.rank() - 1;
    rearrange(x, Num::ZERO, out.like(x)?, move |at| keeps(at[last] as i64 - at[last - 1] as i64).then_some(at))
}
