//! The greatest and the least, and where they are.

use super::reduce::{Reduction, reduce};
use crate::ops::prelude::*;

const WITH_INDICES: Types = Types::of(&[Float32, Float16, Bfloat16, Int64, Bool]);

operators! {
    // MATH math/reduce_max and math/reduce_min
    Math Max(x: In, out: Out) = extreme(x, &[], false, out, Num::max);
    Math Min(x: In, out: Out) = extreme(x, &[], false, out, Num::min);
    Math Amax(x: In, dims: Ints, keep: bool, out: Out) = extreme(x, &dims, keep, out, Num::max);
    Math Amin(x: In, dims: Ints, keep: bool, out: Out) = extreme(x, &dims, keep, out, Num::min);
    // MATH math/arg_max_with_value and math/arg_min_with_value, whose source casts the indices to either width.
    Math MaxDim(x: In, dim: i64, keep: bool, out: Out, indices: Out) =
        locate(x.typed(WITH_INDICES)?, dim, keep, Some(out), indices, Num::gt);
    Math MinDim(x: In, dim: i64, keep: bool, out: Out, indices: Out) =
        locate(x.typed(WITH_INDICES)?, dim, keep, Some(out), indices, Num::lt);
    // MATH math/arg_max_v2 and math/arg_min
    Math ArgMax(x: In, dim: i64, keep: bool, out: Out) =
        locate(x.typed(ALL.but(&[Bool]))?, dim, keep, None, out, Num::gt);
    Math ArgMin(x: In, dim: i64, keep: bool, out: Out) =
        locate(x.typed(ALL.but(&[Bool]))?, dim, keep, None, out, Num::lt);
}

fn extreme(x: Tensor, dims: &[i64], keep: bool, out: Tensor, pick: fn(Num, Num) -> Num) -> Result<Kernel> {
    require!(Reduction::new(x, dims, keep)?.length > 0, "an axis to reduce is empty");
    reduce(x, dims, keep, x.dtype, out.of_type(x.dtype)?, move |run| run.iter().copied().fold(run[0], pick))
}

/// The position of the first value that no other beats; NaN beats any number.
fn best(run: &[Num], beats: fn(&Num, &Num) -> bool) -> usize {
    let wins = |new: usize, old: usize| !run[old].is_nan() && (run[new].is_nan() || beats(&run[new], &run[old]));
    (1..run.len()).fold(0, |old, new| if wins(new, old) { new } else { old })
}

fn locate(
    x: Tensor,
    dim: i64,
    keep: bool,
    out: Option<Tensor>,
    indices: Tensor,
    beats: fn(&Num, &Num) -> bool,
) -> Result<Kernel> {
    let reduction = Reduction::new(x, &[dim], keep)?;
    require!(reduction.length > 0, "the axis to reduce is empty");
    let indices = reduction.output(indices.typed(INDICES)?)?;
    let out = out.map(|out| reduction.output(out.of_type(x.dtype)?)).transpose()?;
    kernel(move |memory| {
        let found = reduction.fold(memory, x.dtype, |run| {
            let place = best(run, beats);
            (place, run[place])
        });
        memory.write(indices, found.iter().map(|pair| pair.0))?;
        out.map_or(Ok(()), |out| memory.write(out, found.iter().map(|pair| pair.1)))
    })
}
