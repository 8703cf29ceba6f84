//! What element-wise kernels share: dtypes that an operator lacks, strided outputs and high ranks.

use crate::error::Result;
use crate::launch::{DTypes, Launcher, View};

pub(in crate::kernels) type UnaryOperator = fn(&Launcher, &View, &View) -> Result<()>;
pub(in crate::kernels) type BinaryOperator = fn(&Launcher, &View, &View, &View) -> Result<()>;

/// Runs an operator that takes `dtypes`, widening the operands if theirs is not among them.
///
/// The last input sets the dtype. Operands of another dtype, such as a mask or a comparison's result, stay as they are.
#[inline]
pub(in crate::kernels) fn pointwise<const N: usize>(
    on: &Launcher,
    dtypes: DTypes,
    inputs: [&View; N],
    out: &View,
    operator: impl Fn([&View; N], &View) -> Result<()>,
) -> Result<()> {
    let dtype = inputs[N - 1].dtype;
    let wide = dtypes.holding(dtype)?;
    let widened = |view: &View| if view.dtype == dtype { wide } else { view.dtype };
    on.within_rank(inputs, out, &|inputs, out| {
        on.writing(out, widened(out), &inputs, |out| {
            if wide == dtype {
                return operator(inputs, out);
            }
            let cast = inputs.iter().map(|input| on.cast(input, widened(input))).collect::<Result<Vec<_>>>()?;
            operator(std::array::from_fn(|position| &*cast[position]), out)
        })
    })
}

pub(in crate::kernels) fn unary(
    on: &Launcher,
    operator: UnaryOperator,
    dtypes: DTypes,
    input: &View,
    out: &View,
) -> Result<()> {
    pointwise(on, dtypes, [input], out, |[input], out| operator(on, input, out))
}

pub(in crate::kernels) fn binary(
    on: &Launcher,
    operator: BinaryOperator,
    dtypes: DTypes,
    [a, b]: [&View; 2],
    out: &View,
) -> Result<()> {
    pointwise(on, dtypes, [a, b], out, |[a, b], out| operator(on, a, b, out))
}
