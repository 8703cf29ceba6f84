//! What the functions of batches of matrices share.

use crate::base::{DType, Result, Shape, bail, ensure, named};
use crate::dispatch::autocast;
use crate::ops::composite::has_values;
use crate::ops::eye;
use crate::ops::operand::require_float;
use crate::tensor::Tensor;
use crate::value::{Named, Value};

/// The batch, and the rows and columns of each matrix.
pub(super) fn dimensions(shape: &Shape) -> Result<(&[usize], usize, usize)> {
    let [batch @ .., rows, columns] = &shape[..] else {
        bail!(Shape, "it needs a matrix or a batch of them, not shape {shape}");
    };
    Ok((batch, *rows, *columns))
}

/// The batch, and the side of each matrix.
pub(super) fn square(shape: &Shape) -> Result<(&[usize], usize)> {
    let (batch, rows, columns) = dimensions(shape)?;
    ensure!(rows == columns, Shape, "it needs square matrices, not shape {shape}");
    Ok((batch, rows))
}

pub(super) fn batch_of(batch: &[usize], each: &[usize]) -> Shape {
    Shape::from(&[batch, each].concat()[..])
}

impl Tensor {
    /// Python's `mT`.
    pub(super) fn mt(&self) -> Result<Self> {
        self.transpose(-2, -1)
    }

    pub(super) fn main_diagonal(&self) -> Result<Self> {
        self.diagonal(0, -2, -1)
    }

    /// A number for each matrix, in a shape that broadcasts over the matrices.
    pub(super) fn per_matrix(&self) -> Result<Self> {
        self.unsqueeze(-1)?.unsqueeze(-1)
    }

    /// A view with an identity in place of each square matrix.
    pub(super) fn identities(&self) -> Result<Self> {
        let side = self.size(-1)?;
        eye(side, side, self.options())?.expand(self.shape())
    }
}

/// Runs `compute` on real operands of one dtype, in float32 if that is narrower, and rounds its results once.
pub(super) fn in_full_precision<const N: usize>(
    name: &'static str,
    operands: &[&Tensor],
    compute: &dyn Fn(&[Tensor]) -> Result<[Tensor; N]>,
) -> Result<[Tensor; N]> {
    named(name, || {
        let (dtype, wide) = widened(operands)?;
        let _exact = autocast::suspend();
        let mut results = compute(&wide)?;
        for result in results.iter_mut().filter(|result| result.dtype().is_floating_point()) {
            *result = result.to_dtype(dtype)?;
        }
        Ok(results)
    })
}

fn widened(operands: &[&Tensor]) -> Result<(DType, Vec<Tensor>)> {
    let (dtype, mut wide) = (operands[0].autocast_float32()?.dtype(), Vec::new());
    require_float(dtype)?;
    for operand in operands {
        let operand = operand.autocast_float32()?;
        let own = operand.dtype();
        ensure!(own == dtype, DType, "the operands are {dtype} and {own}; convert one with to()");
        wide.push(operand.to_dtype(dtype.widened())?);
    }
    Ok((dtype, wide))
}

/// [`in_full_precision`] for one result.
pub(super) fn precisely(
    name: &'static str,
    operands: &[&Tensor],
    compute: &dyn Fn(&[Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    in_full_precision(name, operands, &|wide| Ok([compute(wide)?])).map(|[result]| result)
}

/// Fails if a matrix has a code other than 0 in `info`, which goes between the two halves of `problem`.
pub(super) fn check_info(info: &Tensor, problem: [&str; 2]) -> Result<()> {
    let codes = if has_values(info) { info.to_vec::<i64>()? } else { Vec::new() };
    let Some(position) = codes.iter().position(|&code| code != 0) else { return Ok(()) };
    let matrix = if info.dim() == 0 { "the matrix".into() } else { format!("matrix {position} of the batch") };
    bail!(Argument, "{matrix} {} {} {}", problem[0], codes[position], problem[1])
}

/// Results as a script gets them.
pub(super) fn with_names<const N: usize>(
    type_name: &'static str,
    names: [&'static str; N],
    results: impl Into<[Tensor; N]>,
) -> Value {
    Value::Named(Named { type_name, fields: names.into_iter().zip(results.into().map(Value::from)).collect() })
}
