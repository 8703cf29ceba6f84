//! The operators on lists of tensors. Each has a folder in NN foreach.

use crate::ops::pointwise::elementwise::map;
use crate::ops::prelude::*;
use crate::ops::reduction::norm::norm;

const WITH_INT32: Types = Types::of(&[Float16, Bfloat16, Float32, Int32]);

operators! {
    Nn ForeachAddListV2(x: Tensors, other: Tensors, alpha: Value, out: Outs) =
        each([x, other], WITH_INT32, out, move |_, [x, other]| x + single(alpha) * other);
    Nn ForeachSubListV2(x: Tensors, other: Tensors, alpha: Value, out: Outs) =
        each([x, other], WITH_INT32, out, move |_, [x, other]| x - single(alpha) * other);
    Nn ForeachMulList(x: Tensors, other: Tensors, out: Outs) = each([x, other], WITH_INT32, out, |_, [x, y]| x * y);
    Nn ForeachDivList(x: Tensors, other: Tensors, out: Outs) = each([x, other], CORE_FLOATS, out, |_, [x, y]| over(x, y));
    Nn ForeachMaximumList(x: Tensors, other: Tensors, out: Outs) =
        each([x, other], WITH_INT32, out, |_, [x, y]| x.max(y));
    Nn ForeachAddScalarV2(x: Tensors, other: Value, out: Outs) = each([x], WITH_INT32, out, move |_, [x]| x + single(other));
    Nn ForeachSubScalarV2(x: Tensors, other: Value, out: Outs) = each([x], WITH_INT32, out, move |_, [x]| x - single(other));
    Nn ForeachMulScalarV2(x: Tensors, other: Value, out: Outs) = each([x], WITH_INT32, out, move |_, [x]| x * single(other));
    Nn ForeachDivScalarV2(x: Tensors, other: Value, out: Outs) =
        each([x], CORE_FLOATS, out, move |_, [x]| over(x, single(other)));
    Nn ForeachDivScalarList(x: Tensors, others: Values, out: Outs) = {
        require!(others.len() == x.len(), "there are {} scalars for {} tensors", others.len(), x.len());
        each([x], CORE_FLOATS, out, move |at, [x]| over(x, single(others[at])))
    };
    Nn ForeachAddcmulScalarV2(x: Tensors, first: Tensors, second: Tensors, value: Value, out: Outs) =
        each([x, first, second], WITH_INT32, out, move |_, [x, first, second]| x + single(value) * first * second);
    Nn ForeachAddcdivScalarV2(x: Tensors, first: Tensors, second: Tensors, value: Value, out: Outs) =
        each([x, first, second], CORE_FLOATS, out, move |_, [x, first, second]| x + single(value) * over(first, second));
    Nn ForeachLerpScalar(x: Tensors, end: Tensors, weight: Value, out: Outs) =
        each([x, end], CORE_FLOATS, out, move |_, [x, end]| x + single(weight) * (end - x));
    Nn ForeachSqrt(x: Tensors, out: Outs) = each([x], CORE_FLOATS, out, |_, [x]| x.real().sqrt().into());
    Nn ForeachNeg(x: Tensors, out: Outs) = each([x], WITH_INT32, out, |_, [x]| x * Num::Int(-1));
    Nn ForeachMulScalar(x: Tensors, other: In, out: Outs) = {
        check_lists(&[&x], WITH_INT32, &out)?;
        other.single()?.of_type(if x[0].dtype == Bfloat16 { Float32 } else { x[0].dtype })?;
        require!(!is_950() || x.len() <= 50, TILING, "the list has more than 50 tensors");
        x.iter().zip(&out).try_for_each(|(x, out)| out.like(*x).map(drop))?;
        kernel(move |memory| {
            let factor = memory.read(other)[0];
            each([x.clone()], WITH_INT32, out.clone(), move |_, [x]| x * factor)?(memory)
        })
    };
    Nn ForeachZeroInplace(x: Outs) = each([x.clone()], WITH_INT32, x, |_, _| Num::ZERO);
    Nn ForeachNonFiniteCheckAndUnscale(x: Outs, found: Out, factor: In) = {
        check_lists(&[&x], CORE_FLOATS, &x)?;
        require!(x.len() <= 256, TILING, "the list has more than 256 tensors");
        x.iter().try_for_each(|tensor| tensor.filled().map(drop))?;
        found.of_type(Float32)?.single().and(factor.of_type(Float32)?.single())?;
        kernel(move |memory| {
            let factor = memory.reals(factor)[0];
            x.iter().try_for_each(|&tensor| {
                let values = memory.reals(tensor);
                if values.iter().any(|value| !value.is_finite()) {
                    memory.fill(found, Num::ONE)?;
                }
                memory.write(tensor, values.into_iter().map(|value| value * factor))
            })
        })
    };
    Nn ForeachNorm(x: Tensors, order: Value, out: Outs) = {
        check_lists(&[&x], CORE_FLOATS, &out)?;
        in_turn(x.into_iter().zip(out).map(|(x, out)| norm(x, order.real(), &[], false, out)))
    };
}

/// A kernel gets a float attribute as a float32.
fn single(scalar: Scalar) -> Num {
    if scalar.dtype.is_float() { Float32.convert(scalar.value) } else { scalar.value }
}

fn over(x: Num, y: Num) -> Num {
    (x.real() / y.real()).into()
}

/// The lists must have one length and one dtype, and the outputs no gaps.
fn check_lists(inputs: &[&Vec<Tensor>], types: Types, outputs: &[Tensor]) -> Result<()> {
    needs_910b()?;
    let fits = !outputs.is_empty() && inputs.iter().all(|list| list.len() == outputs.len());
    require!(fits, "the lists are empty, or differ in length");
    let dtype = outputs[0].typed(types)?.dtype;
    inputs.iter().copied().flatten().try_for_each(|tensor| tensor.of_type(dtype).map(drop))?;
    outputs.iter().try_for_each(|out| out.of_type(dtype)?.contiguous().map(drop))
}

/// The function gets a position in the lists, and one element of each tensor there.
fn each<const N: usize>(
    inputs: [Vec<Tensor>; N],
    types: Types,
    outputs: Vec<Tensor>,
    function: impl Fn(usize, [Num; N]) -> Num + Clone + Send + Sync + 'static,
) -> Result<Kernel> {
    check_lists(&inputs.each_ref(), types, &outputs)?;
    in_turn(outputs.into_iter().enumerate().map(|(at, out)| {
        let (operands, function) = (inputs.each_ref().map(|list| list[at]), function.clone());
        operands.iter().try_for_each(|operand| operand.like(out).map(drop))?;
        map(operands, out.dtype, out, move |values| function(at, values))
    }))
}

fn in_turn(kernels: impl Iterator<Item = Result<Kernel>>) -> Result<Kernel> {
    let kernels = kernels.collect::<Result<Vec<_>>>()?;
    kernel(move |memory| kernels.iter().try_for_each(|kernel| kernel(memory)))
}
