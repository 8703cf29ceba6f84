//! Products in which each run of rows has a matrix of its own, as in a mixture of experts.

use smallvec::smallvec;

use crate::base::{DType, DeviceType, Result, bail, ensure, named};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::operand::require_float;
use crate::ops::{cat, stack};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `[M, K]` times `[G, K, N]`, with the M rows in G groups; or times `[K, N]`, with K in groups, giving `[G, M, N]`.
///
/// Input 2 has the int64 end of each group. They rise to the size that is grouped.
#[derive(Clone)]
pub struct GroupedMm;

/// [`GroupedMm`], for ends that are known to be right. It does not wait for a card to read them.
pub fn grouped_mm_unchecked(left: &Tensor, right: &Tensor, ends: &Tensor) -> Result<Tensor> {
    named("grouped_mm", || call(&GroupedMm, &[left, right, ends]))
}

impl Op for GroupedMm {
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let ([left, right, ends], dtype, other) =
            ([0, 1, 2].map(|input| inputs[input].shape()), inputs[0].dtype, inputs[1].dtype);
        require_float(dtype)?;
        ensure!(dtype == other, DType, "the matrices must have one dtype, not {dtype} and {other}");
        let output = match (&left[..], &right[..], &ends[..]) {
            (&[m, k], &[g, inner, n], &[groups]) if (k, g) == (inner, groups) && g > 0 => Output::new([m, n], dtype),
            (&[m, k], &[inner, n], &[g]) if k == inner && g > 0 => Output::new([g, m, n], dtype),
            _ => bail!(Shape, "it needs [M, K], [G, K, N] or [K, N], and G offsets, not {left}, {right} and {ends}"),
        };
        Ok(output.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, left, right, ends) = (step.grad()?, step.input(0)?, step.input(1)?, step.input(2)?);
        let product = |left: &Tensor, right: &Tensor| call(self, &[left, right, &ends]);
        let turned = |matrices: &Tensor| matrices.transpose(-2, -1);
        Ok(match right.dim() {
            // Weights are kept as `[G, N, K]`, and so this gives their gradient without gaps.
            3 => smallvec![
                step.if_needed(0, || product(grad, &turned(&right)?))?,
                step.if_needed(1, || turned(&product(&turned(grad)?, &left)?))?
            ],
            _ => smallvec![
                step.if_needed(0, || turned(&product(&right, &turned(grad)?)?))?,
                step.if_needed(1, || product(&turned(&left)?, grad))?
            ],
        })
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (left, right, ends) = (inputs[0], inputs[1], inputs[2].to_vec::<i64>()?);
        let runs = [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| (start, (end - start) as usize));
        if right.dim() == 2 {
            let product = |(start, count)| left.narrow(1, start, count)?.mm(&right.narrow(0, start, count)?);
            return decomposed(stack(&runs.map(product).collect::<Result<Vec<_>>>()?, 0)?);
        }
        // Most experts get no row of a single token. The first group stays, so that there is something to join.
        let used = (0..).zip(runs).filter(|&(group, (_, count))| count > 0 || group == 0);
        let product = |(group, (start, count))| left.narrow(0, start, count)?.mm(&right.select(0, group)?);
        decomposed(cat(&used.map(product).collect::<Result<Vec<_>>>()?, 0)?)
    }
}

fn grouped_mm(left: &Tensor, right: &Tensor, offsets: &Tensor) -> Result<Tensor> {
    let dtype = offsets.dtype();
    ensure!(matches!(dtype, DType::Int32 | DType::Int64), DType, "offs must be int32 or int64, not {dtype}");
    if offsets.device().device_type() != DeviceType::Meta && left.dim() == 2 {
        let (ends, total) = (offsets.to_vec::<i64>()?, left.shape()[usize::from(right.dim() == 2)] as i64);
        let rises = [0].iter().chain(&ends).is_sorted() && ends.last() == Some(&total);
        ensure!(rises, Argument, "offs must be the end of each group, in order, of which the last is {total}");
    }
    grouped_mm_unchecked(left, right, &offsets.to_dtype(DType::Int64)?)
}

family! {
    ops: [GroupedMm = "grouped_mm"];

    /// Multiplies each group of the rows of `mat_a` by its own matrix in `mat_b`. `offs` has the end of each group.
    /// If `mat_b` is one matrix, the inner dimension is grouped, and each group gives a matrix.
    /// >>> F.grouped_mm(torch.ones(3, 2), torch.arange(4.0).view(2, 2, 1), offs=torch.tensor([1, 3]))
    [F] fn grouped_mm(mat_a: Tensor, mat_b: Tensor; offs: Tensor)
        => named("grouped_mm", || grouped_mm(&mat_a, &mat_b, &offs));
}
