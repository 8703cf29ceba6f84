//! Norms of vectors.

use super::reduce::reduce;
use crate::ops::prelude::*;

operators! {
    // NN norm/lp_norm_v2
    Nn LinalgVectorNorm(x: In, order: Value, dims: Ints, keep: bool, dtype: aclDataType, out: Out) = {
        require!([x.dtype, Float32].contains(&dtype), "dtype must be the input's, or Float32");
        norm(x.typed(CORE_FLOATS)?, order.real(), &dims, keep, out.of_type(dtype)?)
    };
}

pub fn norm(x: Tensor, order: f64, dims: &[i64], keep: bool, out: Tensor) -> Result<Kernel> {
    reduce(x, dims, keep, out.dtype, out, move |run| {
        let sizes = run.iter().map(|value| value.real().abs());
        match order {
            0.0 => sizes.filter(|&size| size != 0.0).count().into(),
            f64::INFINITY => sizes.map(Num::from).fold(Num::ZERO, Num::max),
            f64::NEG_INFINITY => sizes.map(Num::from).fold(f64::INFINITY.into(), Num::min),
            _ => sizes.map(|size| size.powf(order)).sum::<f64>().powf(order.recip()).into(),
        }
    })
}
