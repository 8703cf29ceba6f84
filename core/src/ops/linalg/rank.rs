//! What follows from singular values: rank, condition, the pseudo-inverse and least squares.

use super::matrices::{check_info, dimensions, in_full_precision, precisely, square, with_names};
use super::spectral::{eigh, eigvalsh, qr, svd, svdvals};
use super::systems::{holds_vectors, inv_ex};
use super::triangular::{SolveTriangular, first_zero_on_diagonal};
use crate::base::{DType, Result, ensure};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad};
use crate::ops::composite::holds_anywhere;
use crate::ops::reduction::norm::matrix_norm_by;
use crate::ops::{Operand, choose};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::Value;

type Limit = Option<Operand<'static>>;

/// A singular value counts if it is above `absolute`, and above `relative` times the largest.
#[derive(Default)]
struct Cutoff {
    absolute: Limit,
    relative: Limit,
}

impl Cutoff {
    fn relative(share: impl Into<Limit>) -> Self {
        Self { absolute: None, relative: share.into() }
    }

    /// Which of the `magnitudes` of `matrices` count.
    fn passed_by(&self, magnitudes: &Tensor, matrices: &Tensor) -> Result<Tensor> {
        if magnitudes.size(-1)? == 0 {
            return magnitudes.gt(0);
        }
        let (dtype, device) = (magnitudes.dtype(), magnitudes.device());
        let given =
            |limit: &Limit| limit.as_ref().unwrap_or(&0.into()).to_tensor(dtype, device)?.to(device)?.unsqueeze(-1);
        let absolute = given(&self.absolute)?;
        let relative = match self.relative {
            Some(_) => given(&self.relative)?,
            None => {
                let epsilon = if dtype == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() };
                absolute.le(0)?.to_dtype(dtype)?.mul(epsilon * matrices.size(-1)?.max(matrices.size(-2)?) as f64)?
            }
        };
        magnitudes.gt(absolute.maximum(relative.mul(magnitudes.amax(-1, true)?)?)?)
    }

    fn rank(&self, a: &Tensor, hermitian: bool) -> Result<Tensor> {
        precisely("matrix_rank", &[&a.detach()], &|a| {
            let magnitudes = if hermitian { eigvalsh(&a[0], false)?.abs()? } else { svdvals(&a[0])? };
            self.passed_by(&magnitudes, &a[0])?.sum_dim(-1, false)
        })
    }

    /// The pseudo-inverse, the rank and the singular values.
    fn invert(&self, a: &Tensor, hermitian: bool) -> Result<[Tensor; 3]> {
        let (u, values, v) = match hermitian {
            true => eigh(&a.detach(), false).map(|(values, vectors)| (vectors.clone(), values, vectors))?,
            false => svd(&a.detach(), false).and_then(|(u, values, vh)| Ok((u, values, vh.mt()?)))?,
        };
        let counts = self.passed_by(&values.abs()?, a)?;
        let inverse = v.mul(choose(&counts, values.reciprocal()?, 0)?.unsqueeze(-2)?)?.matmul(&u.mt()?)?;
        Ok([call(&PseudoInverse, &[a, &inverse.detach()])?, counts.sum_dim(-1, false)?, values])
    }

    fn pinv(&self, a: &Tensor, hermitian: bool) -> Result<Tensor> {
        precisely("pinv", &[a], &|a| self.invert(&a[0], hermitian).map(|[inverse, ..]| inverse))
    }
}

/// Input 1, as the pseudo-inverse of input 0. Its gradient holds where singular values repeat, unlike the SVD's.
#[derive(Clone)]
pub struct PseudoInverse;

impl Op for PseudoInverse {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[1]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT.input_if(0, true))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        // It works on tall matrices, in an order in which no product is larger than they are.
        let is_wide = step.grad()?.size(-2)? > step.grad()?.size(-1)?;
        let tall = |matrices: Tensor| if is_wide { matrices.mt() } else { Ok(matrices) };
        let (a, inverse, grad) = (tall(step.input(0)?)?, tall(step.output(0)?)?, tall(step.grad()?.clone())?);
        let (mixed, gram) = (grad.matmul(&inverse.mt()?)?, inverse.matmul(&inverse.mt()?)?);
        let within = inverse.mt()?.matmul(&mixed)?;
        let off_columns = grad.mt()?.sub(a.matmul(&mixed.mt()?)?)?.matmul(&gram)?;
        let off_rows = inverse.mt()?.matmul(&mixed.mt()?.sub(mixed.mt()?.matmul(&inverse.matmul(&a)?)?)?)?;
        first_grad(tall(off_columns.add(off_rows)?.sub(within)?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[1].clone())
    }

    fn node_name(&self) -> String {
        "LinalgPinvBackward0".into()
    }
}

/// The number of singular values above the largest times the longer side times the dtype's precision.
pub fn matrix_rank(a: &Tensor) -> Result<Tensor> {
    Cutoff::default().rank(a, false)
}

/// The pseudo-inverse, from the singular values that [`matrix_rank`] counts.
pub fn pinv(a: &Tensor) -> Result<Tensor> {
    Cutoff::default().pinv(a, false)
}

fn solve_by_qr(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let is_wide = a.size(-2)? < a.size(-1)?;
    let (q, r) = qr(&if is_wide { a.mt()? } else { a.clone() }, false)?;
    check_info(&first_zero_on_diagonal(&r)?, ["does not have full rank: element", "of R's diagonal is zero"])?;
    match is_wide {
        true => q.matmul(&SolveTriangular::LOWER.on_left(&r.mt()?, b)?),
        false => SolveTriangular::UPPER.on_left(&r, &q.mt()?.matmul(b)?),
    }
}

/// The solution, the residuals, the rank and the singular values. What LAPACK's `driver` does not give is empty.
fn lstsq_by(a: &Tensor, b: &Tensor, rcond: Option<f64>, driver: &str) -> Result<[Tensor; 4]> {
    in_full_precision("lstsq", &[a, b], &|both| {
        let is_known = matches!(driver, "gels" | "gelsy" | "gelsd" | "gelss");
        ensure!(is_known, Argument, "driver is \"gels\", \"gelsy\", \"gelsd\" or \"gelss\", not {driver:?}");
        let (a, own, other) = (&both[0], a.shape(), b.shape());
        let ((_, rows, columns), as_vectors) = (dimensions(&own)?, holds_vectors(&own, &other));
        let b = if as_vectors { both[1].unsqueeze(-1)? } else { both[1].clone() };
        ensure!(b.dim() == a.dim() && b.size(-2)? == rows, Shape, "shapes {own} and {other} do not make a system");
        let nothing = || a.new_zeros(0);
        let [solution, rank, values] = if driver == "gels" {
            [solve_by_qr(a, &b)?, nothing()?.long()?, nothing()?]
        } else {
            // To LAPACK, a negative share stands for the dtype's precision.
            let epsilon = if a.dtype() == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() };
            let share = rcond.map(|share| Operand::from(if share < 0.0 { epsilon } else { share }));
            let [inverse, rank, values] = Cutoff::relative(share).invert(a, false)?;
            [inverse.matmul(&b)?, rank, if driver == "gelsy" { nothing()? } else { values }]
        };
        let residuals = match rows > columns && driver != "gelsy" && !holds_anywhere(&rank.ne(columns)?)? {
            true => a.matmul(&solution)?.sub(&b)?.square()?.sum_dim(-2, false)?,
            false => nothing()?,
        };
        Ok([if as_vectors { solution.squeeze_dim(-1)? } else { solution }, residuals, rank, values])
    })
}

/// The shortest `x` among those that bring `a @ x` nearest to `b`, which holds matrices or vectors.
pub fn lstsq(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    lstsq_by(a, b, None, "gelsy").map(|[solution, ..]| solution)
}

fn cond(a: &Tensor, order: &Value) -> Result<Tensor> {
    precisely("cond", &[a], &|a| {
        let (a, shape) = (&a[0], a[0].shape());
        let number = if matches!(order, Value::None) { Some(2.0) } else { order.as_scalar().map(|p| p.to_f64()) };
        if let Some(order @ (2.0 | -2.0)) = number {
            let values = svdvals(a)?;
            if values.size(-1)? == 0 {
                return values.sum_dim(-1, false);
            }
            let (largest, smallest) = (values.select(-1, 0)?, values.select(-1, -1)?);
            return if order > 0.0 { largest.div(smallest) } else { smallest.div(largest) };
        }
        square(&shape)?;
        let norm = |matrices: &Tensor| matrix_norm_by(matrices, order, &[-2, -1], false);
        let [inverse, info] = inv_ex("cond", a, false)?;
        let is_singular = info.ne(0)?;
        let product = norm(a)?.mul(norm(&inverse.masked_fill(&is_singular.per_matrix()?, 0)?)?)?;
        product.masked_fill(&(is_singular | product.isnan())?, f64::INFINITY)
    })
}

family! {
    ops: [PseudoInverse = "pinv"];

    /// The number of singular values above both `atol` and `rtol` times the largest. Unless one is given, `rtol` is
    /// the longer side times the dtype's precision.
    /// >>> torch.linalg.matrix_rank(torch.ones(3, 3))
    [linalg] fn matrix_rank(input: Tensor; atol: Limit = None, rtol: Limit = None, hermitian: bool = false)
        => Cutoff { absolute: atol, relative: rtol }.rank(&input, hermitian);
    /// The number of singular values above `tol`.
    /// >>> torch.linalg.matrix_rank(torch.eye(3), 2.0)
    [linalg] fn matrix_rank(input: Tensor, tol: Operand, hermitian: bool = false)
        => Cutoff { absolute: Some(tol), relative: Some(0.into()) }.rank(&input, hermitian);
    /// The pseudo-inverse, from the singular values that `matrix_rank` counts.
    /// >>> torch.linalg.pinv(torch.ones(1, 2))
    [linalg] fn pinv(input: Tensor; atol: Limit = None, rtol: Limit = None, hermitian: bool = false)
        => Cutoff { absolute: atol, relative: rtol }.pinv(&input, hermitian);
    /// The pseudo-inverse, from the singular values above `rcond` times the largest.
    /// >>> torch.linalg.pinv(torch.ones(1, 2), 1e-6)
    [linalg] fn pinv(input: Tensor, rcond: Operand, hermitian: bool = false)
        => Cutoff::relative(rcond).pinv(&input, hermitian);
    /// The pseudo-inverse, from the singular values above `rcond` times the largest.
    /// >>> torch.ones(1, 2).pinverse()
    [torch, Tensor] fn pinverse(input: Tensor, rcond: f64 = 1e-15)
        => Cutoff::relative(Operand::from(rcond)).pinv(&input, false);
    /// The shortest `solution` that brings `input @ X` nearest to `b`, and the `rank`. The drivers "gelsd" and "gelss"
    /// also give `residuals` and `singular_values`; "gels" gives `residuals`, and needs full rank.
    /// >>> torch.linalg.lstsq(torch.ones(3, 1), torch.tensor([1.0, 2.0, 6.0])).solution
    [linalg] fn lstsq(input: Tensor, b: Tensor, rcond: Option<f64> = None; driver: Option<String> = None)
        => with_names(
            "torch.return_types.linalg_lstsq", ["solution", "residuals", "rank", "singular_values"],
            lstsq_by(&input, &b, rcond, driver.as_deref().unwrap_or("gelsy"))?,
        );
    /// The condition number in the matrix norm `p`, by default the largest singular value over the smallest.
    /// >>> torch.linalg.cond(torch.tensor([[4.0, 0.0], [0.0, 2.0]]))
    [linalg] fn cond(input: Tensor, p: Value = None) => cond(&input, &p);
}
