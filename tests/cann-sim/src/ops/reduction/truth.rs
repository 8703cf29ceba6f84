//! Whether any or all elements are true.

use super::reduce::reduce;
use crate::ops::prelude::*;

const TRUTHS: Types = Types::of(&[Bool, Uint8]);

operators! {
    // MATH math/reduce_any and math/reduce_all
    Math Any(x: In, dims: Ints, keep: bool, out: Out) =
        reduce(x, &dims, keep, Bool, out.typed(TRUTHS)?, |run| run.contains(&Num::ONE).into());
    Math All(x: In, dims: Ints, keep: bool, out: Out) =
        reduce(x, &dims, keep, Bool, out.typed(TRUTHS)?, |run| (!run.contains(&Num::ZERO)).into());
}
