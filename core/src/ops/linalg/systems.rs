//! Square systems, inverses and determinants, all by elimination with row exchanges.

use smallvec::smallvec;

use super::matrices::{batch_of, check_info, dimensions, in_full_precision, precisely, square, with_names};
use super::spectral::svd;
use super::triangular::{SolveTriangular, first_zero_on_diagonal, solve_each};
use crate::base::{DType, Result, Shape};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_many, decomposed, first_grad};
use crate::ops::choose;
use crate::ops::composite::holds_anywhere;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `A[rows] = L U`, with ones on the diagonal of `L`.
///
/// It gives both triangles in one matrix, the rows, and the sign of their permutation.
#[derive(Clone)]
pub struct Lu;

impl Op for Lu {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
        let (batch, side) = square(shape)?;
        let rows = Output::new(batch_of(batch, &[side]), DType::Int64);
        Ok([Output::new(shape.clone(), dtype), rows, Output::new(batch, dtype)].into_iter().collect())
    }
}

/// Matrices beside the results of their [`Lu`]. Gradients go to the matrices, and reuse the factors.
struct Factored([Tensor; 4]);

impl Factored {
    fn new(matrices: &Tensor) -> Result<Self> {
        let [triangles, rows, sign] = call_many(&Lu, &[&matrices.detach()])?;
        Ok(Self([matrices.clone(), triangles, rows, sign]))
    }

    fn saved(step: &Backward<'_>) -> Result<Self> {
        Ok(Self([step.input(0)?, step.input(1)?, step.input(2)?, step.input(3)?]))
    }

    /// The position from 1 of the first pivot that is zero, or 0.
    fn info(&self, check: bool) -> Result<Tensor> {
        let info = first_zero_on_diagonal(&self.0[1])?.int()?;
        if check {
            check_info(&info, ["is singular: pivot", "is zero"])?;
        }
        Ok(info)
    }

    fn solve(&self, right_sides: &Tensor, transposed: bool) -> Result<Tensor> {
        let [matrices, triangles, rows, sign] = &self.0;
        call(&Solve { transposed }, &[matrices, triangles, rows, sign, right_sides])
    }

    fn inverse(&self, transposed: bool) -> Result<Tensor> {
        self.solve(&self.0[0].identities()?, transposed)
    }

    /// The sign of the determinant, and the logarithm of its magnitude.
    fn slogdet(&self) -> Result<[Tensor; 2]> {
        let sign = self.0[1].main_diagonal()?.sign()?.prod_dim(-1, false)?.mul(&self.0[3])?;
        Ok([sign, call(&Determinant { log: true }, &self.0.each_ref())?])
    }
}

/// Solves `A X = B`, or `A^T X = B`. The inputs are those of a `Factored`, and then `B`.
#[derive(Clone)]
pub struct Solve {
    transposed: bool,
}

impl Op for Solve {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[4].shape().clone(), inputs[4].dtype).into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        let saves = if needs.input(0) { Saves::OUTPUT } else { Saves::NOTHING };
        Derivative::Formula((0..4).fold(saves, |saves, input| saves.input_if(input, true)))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let right_side = Factored::saved(step)?.solve(step.grad()?, !self.transposed)?;
        let matrix = step.if_needed(0, || {
            let product = right_side.neg()?.matmul(&step.output(0)?.mt()?)?;
            if self.transposed { product.mt() } else { Ok(product) }
        })?;
        Ok(smallvec![matrix, None, None, None, Some(right_side)])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (triangles, b) = (inputs[1], inputs[4]);
        let rows = inputs[2].unsqueeze(-1)?.expand(b.shape())?;
        let step =
            |triangles: &Tensor, upper, unit, b: &Tensor| call(&SolveTriangular { upper, unit }, &[triangles, b]);
        if !self.transposed {
            return decomposed(step(triangles, true, false, &step(triangles, false, true, &b.gather(-2, &rows)?)?)?);
        }
        let triangles = triangles.mt()?;
        let permuted = step(&triangles, true, true, &step(&triangles, false, false, b)?)?;
        decomposed(permuted.scatter(-2, &rows, &permuted)?)
    }

    fn node_name(&self) -> String {
        "LinalgSolveExBackward0".into()
    }
}

/// The determinant, or the logarithm of its magnitude. The inputs are those of a `Factored`.
#[derive(Clone)]
pub struct Determinant {
    log: bool,
}

/// The gradient of the determinant, by a way that needs no inverse.
fn cofactors(matrices: &Tensor) -> Result<Tensor> {
    let (u, values, vh) = svd(matrices, false)?;
    let others = values.unsqueeze(-2)?.masked_fill(&matrices.identities()?.bool()?, 1)?.prod_dim(-1, false)?;
    let sign = det(&u.detach().matmul(&vh.detach())?)?.sign()?;
    u.mul(others.unsqueeze(-2)?)?.matmul(&vh)?.mul(sign.per_matrix()?)
}

impl Op for Determinant {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[3]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(if self.log { Saves::INPUTS } else { Saves::INPUTS.output(0) })
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (factored, grad) = (Factored::saved(step)?, step.grad()?.per_matrix()?);
        if self.log {
            return first_grad(factored.inverse(true)?.mul(grad)?);
        }
        let (matrices, determinant) = (&factored.0[0], step.output(0)?.per_matrix()?);
        let is_singular = determinant.eq(0)?;
        if !holds_anywhere(&is_singular)? {
            return first_grad(factored.inverse(true)?.mul(determinant.mul(grad)?)?);
        }
        // Each way gets harmless matrices in place of those that the other serves.
        let regular = Factored::new(&choose(&is_singular, matrices.identities()?, matrices)?)?;
        let singular = cofactors(&choose(&is_singular, matrices, 0)?)?;
        first_grad(choose(&is_singular, singular, regular.inverse(true)?.mul(determinant)?)?.mul(grad)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let pivots = inputs[1].main_diagonal()?;
        decomposed(match self.log {
            true => pivots.abs()?.log()?.sum_dim(-1, false)?,
            false => pivots.prod_dim(-1, false)?.mul(inputs[3])?,
        })
    }

    fn node_name(&self) -> String {
        if self.log { "LinalgSlogdetBackward0" } else { "LinalgDetBackward0" }.into()
    }
}

/// Whether `b` holds a vector for each of `a`'s matrices or for all, rather than matrices.
pub(super) fn holds_vectors(a: &Shape, b: &Shape) -> bool {
    b.len() == 1 || a.split_last().is_some_and(|(_, vectors)| b[..] == *vectors)
}

fn solve_ex(name: &'static str, a: &Tensor, b: &Tensor, left: bool, check: bool) -> Result<[Tensor; 2]> {
    in_full_precision(name, &[a, b], &|both| {
        let (factored, as_vectors) = (Factored::new(&both[0])?, holds_vectors(&a.shape(), &b.shape()));
        let info = factored.info(check)?;
        let b = if as_vectors { both[1].unsqueeze(-1)? } else { both[1].clone() };
        dimensions(&b.shape())?;
        let solution = solve_each(&both[0], &if left { b } else { b.mt()? }, &|matrices, b| {
            let (shape, [_, triangles, rows, sign]) = (matrices.shape(), &factored.0);
            let fitted = |part: &Tensor, shape: &[usize]| match part.dim() > shape.len() {
                true => part.reshape(shape),
                false => part.expand(shape),
            };
            let (triangles, rows) = (fitted(triangles, &shape)?, fitted(rows, &shape[..shape.len() - 1])?);
            Factored([matrices.clone(), triangles, rows, sign.clone()]).solve(b, !left)
        })?;
        let solution = if left { solution } else { solution.mt()? };
        Ok([if as_vectors { solution.squeeze_dim(-1)? } else { solution }, info])
    })
}

pub(super) fn inv_ex(name: &'static str, a: &Tensor, check: bool) -> Result<[Tensor; 2]> {
    in_full_precision(name, &[a], &|a| {
        let factored = Factored::new(&a[0])?;
        let info = factored.info(check)?;
        Ok([factored.inverse(false)?, info])
    })
}

/// Solves `a @ x = b`, where `b` holds matrices or vectors. A singular `a` is an error.
pub fn solve(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    solve_ex("solve", a, b, true, true).map(|[solution, _]| solution)
}

/// The inverse of each matrix. A singular one is an error.
pub fn inv(a: &Tensor) -> Result<Tensor> {
    inv_ex("inv", a, true).map(|[inverse, _]| inverse)
}

/// The determinant of each matrix.
pub fn det(a: &Tensor) -> Result<Tensor> {
    precisely("det", &[a], &|a| call(&Determinant { log: false }, &Factored::new(&a[0])?.0.each_ref()))
}

/// The sign of each determinant, and the logarithm of its magnitude.
pub fn slogdet(a: &Tensor) -> Result<(Tensor, Tensor)> {
    in_full_precision("slogdet", &[a], &|a| Factored::new(&a[0])?.slogdet()).map(Into::into)
}

fn logdet(a: &Tensor) -> Result<Tensor> {
    precisely("logdet", &[a], &|a| {
        let [sign, logarithm] = Factored::new(&a[0])?.slogdet()?;
        choose(&sign.lt(0)?, f64::NAN, logarithm)
    })
}

family! {
    ops: [Lu = "lu", Solve = "solve", Determinant = "det"];

    /// Solves `A @ X = B`, or unless `left`, `X @ A = B`. `B` holds matrices or vectors.
    /// >>> torch.linalg.solve(torch.tensor([[2.0, 0.0], [1.0, 1.0]]), torch.ones(2))
    [linalg] fn solve(A: Tensor, B: Tensor; left: bool = true)
        => solve_ex("solve", &A, &B, left, true).map(|[solution, _]| solution);
    /// `solve` as `result`, and in place of an error the position from 1 of a pivot that is zero as `info`.
    /// >>> torch.linalg.solve_ex(torch.ones(2, 2), torch.ones(2)).info
    [linalg] fn solve_ex(A: Tensor, B: Tensor; left: bool = true, check_errors: bool = false) => with_names(
        "torch.return_types.linalg_solve_ex", ["result", "info"], solve_ex("solve_ex", &A, &B, left, check_errors)?,
    );
    /// The inverse of each matrix.
    /// >>> torch.linalg.inv(torch.tensor([[2.0, 0.0], [1.0, 1.0]]))
    [linalg] fn inv(A: Tensor) => inv(&A);
    /// `inv` as `inverse`, and in place of an error the position from 1 of a pivot that is zero as `info`.
    /// >>> torch.linalg.inv_ex(torch.ones(2, 2)).info
    [linalg] fn inv_ex(A: Tensor; check_errors: bool = false)
        => with_names("torch.return_types.linalg_inv_ex", ["inverse", "info"], inv_ex("inv_ex", &A, check_errors)?);
    /// The inverse of each matrix.
    /// >>> torch.tensor([[2.0, 0.0], [1.0, 1.0]]).inverse()
    [torch, Tensor] fn inverse(input: Tensor) => inv(&input);
    /// The determinant of each matrix.
    /// >>> torch.linalg.det(torch.tensor([[1.0, 2.0], [3.0, 4.0]]))
    [linalg] fn det(A: Tensor) => det(&A);
    /// The determinant of each matrix.
    /// >>> torch.tensor([[1.0, 2.0], [3.0, 4.0]]).det()
    [torch, Tensor] fn det(input: Tensor) => det(&input);
    /// Each determinant's `sign`, and the logarithm of its magnitude as `logabsdet`.
    /// >>> torch.linalg.slogdet(torch.tensor([[1.0, 2.0], [3.0, 4.0]])).sign
    [linalg] fn slogdet(A: Tensor)
        => with_names("torch.return_types.linalg_slogdet", ["sign", "logabsdet"], slogdet(&A)?);
    /// Each determinant's `sign`, and the logarithm of its magnitude as `logabsdet`.
    /// >>> torch.tensor([[1.0, 2.0], [3.0, 4.0]]).slogdet().logabsdet
    [torch, Tensor] fn slogdet(input: Tensor)
        => with_names("torch.return_types.slogdet", ["sign", "logabsdet"], slogdet(&input)?);
    /// The logarithm of each determinant, or NaN if that is negative.
    /// >>> torch.logdet(2 * torch.eye(3))
    [torch, Tensor] fn logdet(input: Tensor) => logdet(&input);
}
