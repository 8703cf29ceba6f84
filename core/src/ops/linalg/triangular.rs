//! Triangular systems, and Cholesky's factorisation.

use smallvec::smallvec;

use super::matrices::{batch_of, check_info, dimensions, in_full_precision, precisely, square, with_names};
use crate::base::{DType, Result, Shape, ensure};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_many, decomposed, first_grad};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Solves `A X = B` for a triangle of input 0, and input 1 of the same batch.
#[derive(Clone, Copy)]
pub struct SolveTriangular {
    /// Whether the triangle is the upper one.
    pub upper: bool,
    /// Whether the diagonal counts as ones.
    pub unit: bool,
}

impl Op for SolveTriangular {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[1].shape().clone(), inputs[1].dtype).into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        let saves = if needs.input(0) { Saves::OUTPUT } else { Saves::NOTHING };
        Derivative::Formula(saves.input_if(0, true))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let right_side = call(&Self { upper: !self.upper, ..*self }, &[&step.input(0)?.mt()?, step.grad()?])?;
        let triangle = step.if_needed(0, || {
            let (whole, skipped) = (right_side.neg()?.matmul(&step.output(0)?.mt()?)?, i64::from(self.unit));
            if self.upper { whole.triu(skipped) } else { whole.tril(-skipped) }
        })?;
        Ok(smallvec![triangle, Some(right_side)])
    }
}

/// Gives `solve` square matrices and right sides that have one batch.
///
/// The right sides of a single matrix become the columns of one, so that neither it nor its gradient is repeated.
pub(super) fn solve_each(a: &Tensor, b: &Tensor, solve: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let (own, other) = (a.shape(), b.shape());
    let ((batch, side), (other_batch, rows, columns)) = (square(&own)?, dimensions(&other)?);
    ensure!(side == rows, Shape, "matrices of side {side} need right sides of that length, not {rows}");
    let common = Shape::from(batch).broadcast(&other_batch.into())?;
    let (b, count) = (b.expand(batch_of(&common, &[rows, columns]))?, common.numel());
    if count < 2 || batch.iter().any(|&size| size != 1) {
        return solve(&a.expand(batch_of(&common, &[side, side]))?, &b);
    }
    let joined = b.reshape([count, rows, columns])?.transpose(0, 1)?.flatten(1, 2)?;
    let solutions = solve(&a.reshape([side, side])?, &joined)?;
    solutions.reshape([rows, count, columns])?.transpose(0, 1)?.contiguous()?.reshape(b.shape())
}

impl SolveTriangular {
    pub(super) const LOWER: Self = Self { upper: false, unit: false };
    pub(super) const UPPER: Self = Self { upper: true, unit: false };

    /// `inverse(a) @ b`
    pub(super) fn on_left(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        solve_each(a, b, &|a, b| call(&self, &[a, b]))
    }

    /// `b @ inverse(a)`
    pub(super) fn on_right(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        square(&a.shape())?;
        dimensions(&b.shape())?;
        Self { upper: !self.upper, ..self }.on_left(&a.mt()?, &b.mt()?)?.mt()
    }
}

/// The lower factor of each matrix's lower triangle, and the order of the first minor that is not positive, or 0.
#[derive(Clone)]
pub struct Cholesky;

impl Op for Cholesky {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
        Ok([Output::new(shape.clone(), dtype), Output::new(square(shape)?.0, DType::Int32)].into_iter().collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT)
    }

    /// The gradient is that among symmetric matrices.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let lower = step.output(0)?;
        let half = lower.mt()?.matmul(step.grad()?)?.tril(0)?.mul(0.5)?;
        let inner = SolveTriangular::UPPER.on_left(&lower.mt()?, &half.add(half.tril(-1)?.mt()?)?)?;
        first_grad(SolveTriangular::LOWER.on_right(&lower, &inner)?)
    }

    fn node_name(&self) -> String {
        "LinalgCholeskyExBackward0".into()
    }
}

/// Solves `L L^T X = B` for the lower triangle of input 0, and input 1 of the same batch.
#[derive(Clone)]
pub struct CholeskySolve;

impl Op for CholeskySolve {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        SolveTriangular::LOWER.infer(inputs)
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        SolveTriangular::LOWER.derivative(needs)
    }

    /// As in PyTorch, the factor's gradient is that of a whole matrix in `L L^T`, not of a triangle.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let lower = step.input(0)?;
        let right_side = call(self, &[&lower, step.grad()?])?;
        let factor = step.if_needed(0, || {
            let half = right_side.neg()?.matmul(&step.output(0)?.mt()?)?;
            half.add(half.mt()?)?.matmul(&lower)
        })?;
        Ok(smallvec![factor, Some(right_side)])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let halfway = call(&SolveTriangular::LOWER, inputs)?;
        decomposed(call(&SolveTriangular::UPPER, &[&inputs[0].mt()?, &halfway])?)
    }
}

fn transposed_if(wanted: bool, matrices: &Tensor) -> Result<Tensor> {
    square(&matrices.shape())?;
    if wanted { matrices.mt() } else { Ok(matrices.clone()) }
}

fn cholesky_ex(name: &'static str, a: &Tensor, upper: bool, check: bool) -> Result<[Tensor; 2]> {
    in_full_precision(name, &[a], &|a| {
        let [lower, info] = call_many(&Cholesky, &[&transposed_if(upper, &a[0])?])?;
        if check {
            check_info(&info, ["is not positive-definite: its leading minor of order", "is not positive"])?;
        }
        Ok([transposed_if(upper, &lower)?, info])
    })
}

/// The lower triangle `L` with `a = L @ L.mT`, or with `upper` its transpose. It reads that triangle of `a` alone.
///
/// A matrix that is not positive-definite is an error.
pub fn cholesky(a: &Tensor, upper: bool) -> Result<Tensor> {
    cholesky_ex("cholesky", a, upper, true).map(|[factor, _]| factor)
}

/// Solves `a @ x = b`, or unless `left`, `x @ a = b`, for the `upper` or lower triangle of `a`.
///
/// With `unitriangular` its diagonal counts as ones. A zero there gives infinities, not an error.
pub fn solve_triangular(a: &Tensor, b: &Tensor, upper: bool, left: bool, unitriangular: bool) -> Result<Tensor> {
    let op = SolveTriangular { upper, unit: unitriangular };
    precisely("solve_triangular", &[a, b], &|both| match left {
        true => op.on_left(&both[0], &both[1]),
        false => op.on_right(&both[0], &both[1]),
    })
}

/// Solves `a @ x = b`, given the [`cholesky`] `factor` of `a`.
pub fn cholesky_solve(b: &Tensor, factor: &Tensor, upper: bool) -> Result<Tensor> {
    precisely("cholesky_solve", &[b, factor], &|both| {
        solve_each(&transposed_if(upper, &both[1])?, &both[0], &|lower, b| call(&CholeskySolve, &[lower, b]))
    })
}

/// For each triangle, the position from 1 of the first zero on its diagonal, or 0.
pub(super) fn first_zero_on_diagonal(triangles: &Tensor) -> Result<Tensor> {
    let is_zero = triangles.detach().main_diagonal()?.eq(0)?;
    is_zero.cumsum(-1)?.eq(0)?.sum_dim(-1, false)?.add(1)?.mul(is_zero.any_dim(-1, false)?)
}

/// The inverse of a matrix, given its [`cholesky`] `factor`.
pub fn cholesky_inverse(factor: &Tensor, upper: bool) -> Result<Tensor> {
    precisely("cholesky_inverse", &[factor], &|factor| {
        let lower = transposed_if(upper, &factor[0])?;
        check_info(&first_zero_on_diagonal(&lower)?, ["is singular: element", "of its diagonal is zero"])?;
        call(&CholeskySolve, &[&lower, &lower.identities()?])
    })
}

family! {
    ops: [SolveTriangular = "solve_triangular", Cholesky = "cholesky", CholeskySolve = "cholesky_solve"];

    /// The lower triangle `L` with `input = L @ L.mT`, or with `upper` its transpose.
    /// >>> torch.linalg.cholesky(torch.tensor([[4.0, 2.0], [2.0, 5.0]]))
    [linalg] fn cholesky(input: Tensor; upper: bool = false) => cholesky(&input, upper);
    /// `cholesky` as `L`, and in place of an error the order of the first minor that is not positive as `info`.
    /// Where that is not 0, `L` is NaN.
    /// >>> torch.linalg.cholesky_ex(torch.ones(2, 2)).info
    [linalg] fn cholesky_ex(input: Tensor; upper: bool = false, check_errors: bool = false) => with_names(
        "torch.return_types.linalg_cholesky_ex", ["L", "info"], cholesky_ex("cholesky_ex", &input, upper, check_errors)?,
    );
    /// Solves `input @ X = B`, or unless `left`, `X @ input = B`, for one triangle of `input`.
    /// >>> torch.linalg.solve_triangular(torch.ones(2, 2), torch.eye(2), upper=True)
    [linalg] fn solve_triangular(
        input: Tensor, B: Tensor; upper: bool, left: bool = true, unitriangular: bool = false
    ) => solve_triangular(&input, &B, upper, left, unitriangular);
    /// Solves `A @ X = input`, given the Cholesky factor of `A` as `input2`.
    /// >>> torch.cholesky_solve(torch.ones(2, 1), 2 * torch.eye(2))
    [torch, Tensor] fn cholesky_solve(input: Tensor, input2: Tensor, upper: bool = false)
        => cholesky_solve(&input, &input2, upper);
    /// The inverse of a matrix, given its Cholesky factor.
    /// >>> torch.cholesky_inverse(2 * torch.eye(2))
    [torch, Tensor] fn cholesky_inverse(input: Tensor, upper: bool = false) => cholesky_inverse(&input, upper);
}
