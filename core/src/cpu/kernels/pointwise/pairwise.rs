//! Kernels for functions of two operands beyond arithmetic.

use super::pairs::*;
use crate::base::Result;
use crate::cpu::iterate::{Compute, Source, with_real};
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::*;

/// Registers kernels from scalar functions, which share one loop.
macro_rules! library_kernels {
    ($($kind:ty: $function:expr;)+) => {$(
        register(|op: &Binary<$kind>, call| {
            let (dtype, sources) = operands(op, call);
            with_real!(dtype, C => apply_to_pairs::<C>(call, sources, $function))
        });
    )+};
}

fn apply_to_pairs<C: Compute>(call: &mut Call<'_>, sources: [Source<'_>; 2], function: fn(C, C) -> C) -> Result<()> {
    pointwise(call, sources, LIBRARY_CALL, |[a, b]| function(a, b))
}

pub(super) fn register_kernels() {
    library_kernels! {
        Atan2: C::atan2;
        Hypot: C::hypot;
        LogAddExp: |a, b| if a == b && a.is_infinite() { a } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() };
        Xlogy: |a, b| if a == 0.0 && !b.is_nan() { 0.0 } else { a * b.ln() };
    }
    division_kernels! {
        Fmod: |a, b| a % b, integers: a.wrapping_rem(b);
    }
}
