//! Whether any or all elements are true.

use super::reduce::reduce;
use crate::ops::prelude::*;

operators! {
    // MATH math/reduce_any and math/reduce_all
    Math Any(x: In, dims: Ints, keep: bool, out: Out) =
        reduce(x, &dims, keep, Bool, out.of_type(Bool)?, |run| run.contains(&Num::ONE).into());
    Math All(x: In, dims: Ints, keep: bool, out: Out) =
        reduce(x, &dims, keep, Bool, out.typed(Types::of(&[Bool, Uint8]))?, |run| (!run.contains(&Num::ZERO)).into());
}
