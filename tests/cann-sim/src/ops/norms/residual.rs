//! A sum with its RMS norm.

use super::fused::Norm;
use crate::ops::prelude::*;

operators! {
    // NN norm/add_rms_norm
    Nn AddRmsNorm(x: In, other: In, weight: In, eps: f64, out: Out, rstd: Out, sum: Out) = {
        needs_910b()?;
        let norm = Norm::rms(sum.like(other.like(x)?)?, weight.of_type(x.dtype)?)?;
        let normalise = norm.forward(eps, [Some(out.like(x)?), None, Some(norm.statistic(rstd.of_type(Float32)?)?)])?;
        kernel(move |memory| {
            let pairs = memory.reals(x).into_iter().zip(memory.reals(other));
            memory.write(sum, pairs.map(|(x, other)| x + other))?;
            normalise(memory)
        })
    };
}
