//! The factorisations with orthogonal factors: QR, singular values, and the eigenvalues of symmetric matrices.

use super::matrices::{batch_of, dimensions, in_full_precision, precisely, square, with_names};
use super::triangular::SolveTriangular;
use crate::base::{Result, bail, ensure};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, call_many, first_grad};
use crate::ops::cat;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData, is_grad_enabled};

/// How many orthogonal vectors a factorisation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// None.
    Omitted,
    /// As many as the matrix's shorter side.
    Reduced,
    /// A whole basis.
    Complete,
}

impl Vectors {
    /// How many there are of `length`, for a matrix whose shorter side is `least`.
    pub(crate) fn count(self, length: usize, least: usize) -> usize {
        match self {
            Self::Omitted => 0,
            Self::Reduced => least,
            Self::Complete => length,
        }
    }

    /// Those that the gradient of the values needs.
    fn for_gradient_of(matrices: &Tensor) -> Self {
        if matrices.requires_grad() && is_grad_enabled() { Self::Reduced } else { Self::Omitted }
    }
}

/// A batch of each of `shapes`, in the dtype of `input`.
fn outputs(input: &TensorData, batch: &[usize], shapes: &[&[usize]]) -> Result<Inferred> {
    Ok(shapes.iter().map(|each| Output::new(batch_of(batch, each), input.dtype)).collect())
}

fn grad_or_zeros(step: &Backward<'_>, output: usize) -> Result<Tensor> {
    step.grad_of(output).map_or_else(|| step.output(output)?.zeros_like(), |grad| Ok(grad.clone()))
}

/// `A = Q R`
#[derive(Clone)]
pub struct Qr(pub Vectors);

impl Op for Qr {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (batch, rows, columns) = dimensions(inputs[0].shape())?;
        let (least, count) = (rows.min(columns), self.0.count(rows, rows.min(columns)));
        outputs(&inputs[0], batch, &[&[rows, count], &[count.max(least), columns]])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (q, r, (_, rows, columns)) = (step.output(0)?, step.output(1)?, dimensions(&step.inputs()[0].shape)?);
        let is_reduced = self.0 == Vectors::Reduced || (self.0 == Vectors::Complete && rows <= columns);
        ensure!(is_reduced, Autograd, "this mode has no derivative; use mode=\"reduced\"");
        let (of_q, of_r) = (grad_or_zeros(step, 0)?, grad_or_zeros(step, 1)?);
        let inner = of_r.matmul(&r.mt()?)?.sub(q.mt()?.matmul(&of_q)?)?;
        if rows >= columns {
            let symmetric = inner.triu(0)?.add(inner.triu(1)?.mt()?)?;
            return first_grad(SolveTriangular::LOWER.on_right(&r.mt()?, &q.matmul(&symmetric)?.add(of_q)?)?);
        }
        let turn = q.matmul(&inner.mt()?.sub(&inner)?.tril(-1)?)?;
        let leading = SolveTriangular::LOWER.on_right(&r.narrow(-1, 0, rows)?.mt()?, &turn)?;
        let rest = r.narrow(-1, rows as i64, columns - rows)?.zeros_like()?;
        first_grad(cat(&[leading, rest], -1)?.add(q.matmul(&of_r)?)?)
    }

    fn node_name(&self) -> String {
        "LinalgQrBackward0".into()
    }
}

/// `values[j] - values[i]` in row `i` and column `j`, and ones on the diagonal.
fn gaps(values: &Tensor) -> Result<Tensor> {
    let gaps = values.unsqueeze(-2)?.sub(values.unsqueeze(-1)?)?;
    gaps.masked_fill(&gaps.identities()?.bool()?, 1)
}

/// `(X - X^T) / 2` for `X = vectors^T grad`: the part of a gradient that turns the vectors among themselves.
fn turn(vectors: &Tensor, grad: &Tensor) -> Result<Tensor> {
    let product = vectors.mt()?.matmul(grad)?;
    product.sub(product.mt()?)?.mul(0.5)
}

/// `A = V diag(L) V^T` for the lower triangle of `A`. It gives `L`, ascending, and `V`.
#[derive(Clone)]
pub struct Eigh(pub Vectors);

impl Op for Eigh {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (batch, side) = square(inputs[0].shape())?;
        outputs(&inputs[0], batch, &[&[side], &[side, self.0.count(side, side)]])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT.output(1))
    }

    /// The gradient is that among symmetric matrices.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let vectors = step.output(1)?;
        let mut left = vectors.mul(grad_or_zeros(step, 0)?.unsqueeze(-2)?)?;
        if let Some(grad) = step.grad_of(1) {
            left = left.add(vectors.matmul(&turn(&vectors, grad)?.div(gaps(&step.output(0)?)?)?)?)?;
        }
        first_grad(left.matmul(&vectors.mt()?)?)
    }

    fn node_name(&self) -> String {
        "LinalgEighBackward0".into()
    }
}

/// `A = U diag(S) V^T`. It gives `U`, `S`, descending, and `V`.
#[derive(Clone)]
pub struct Svd(pub Vectors);

impl Op for Svd {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (batch, rows, columns) = dimensions(inputs[0].shape())?;
        let least = rows.min(columns);
        let [u, v] = [rows, columns].map(|length| [length, self.0.count(length, least)]);
        outputs(&inputs[0], batch, &[&u, &[least], &v])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT.output(1).output(2))
    }

    /// As in PyTorch, the vectors that only complete a basis pass no gradient.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let values = step.output(1)?;
        let (least, row, column) = (values.size(-1)?, values.unsqueeze(-2)?, values.unsqueeze(-1)?);
        let (u, v) = (step.output(0)?.narrow(-1, 0, least)?, step.output(2)?.narrow(-1, 0, least)?);
        let mut total = u.mul(grad_or_zeros(step, 1)?.unsqueeze(-2)?)?.matmul(&v.mt()?)?;
        for (output, own, other) in [(0, &u, &v), (2, &v, &u)] {
            let Some(grad) = step.grad_of(output) else { continue };
            let grad = grad.narrow(-1, 0, least)?;
            // Two divisions, because the difference of the squares can leave the dtype's range.
            let sums = row.add(&column)?;
            let shares = row.mul(2)?.div(sums.masked_fill(&sums.identities()?.bool()?, 1)?)?;
            let mut left = own.matmul(&turn(own, &grad)?.mul(shares)?.div(gaps(&values)?)?)?;
            if own.size(-2)? > least {
                left = left.add(grad.sub(own.matmul(&own.mt()?.matmul(&grad)?)?)?.div(&row)?)?;
            }
            total = total.add(if output == 0 { left.matmul(&other.mt()?) } else { other.matmul(&left.mt()?) }?)?;
        }
        first_grad(total)
    }

    fn node_name(&self) -> String {
        "LinalgSvdBackward0".into()
    }
}

fn reduced_unless(complete: bool) -> Vectors {
    if complete { Vectors::Complete } else { Vectors::Reduced }
}

fn qr_with(a: &Tensor, vectors: Vectors) -> Result<[Tensor; 2]> {
    in_full_precision("qr", &[a], &|a| {
        let [q, r] = call_many(&Qr(vectors), &[&a[0]])?;
        Ok([if vectors == Vectors::Omitted { r.new_zeros(0)? } else { q }, r])
    })
}

/// `Q` with orthonormal columns and the upper triangle `R`, with `a = Q @ R`. If `complete`, `Q` is square.
pub fn qr(a: &Tensor, complete: bool) -> Result<(Tensor, Tensor)> {
    qr_with(a, reduced_unless(complete)).map(Into::into)
}

/// `U`, `S` and `Vh` with `a = U @ diag(S) @ Vh`, and `S` descending. With `full_matrices`, `U` and `Vh` are square.
///
/// Each pair of vectors is fixed only up to its sign. An element that is not finite is an error.
pub fn svd(a: &Tensor, full_matrices: bool) -> Result<(Tensor, Tensor, Tensor)> {
    let factors = in_full_precision("svd", &[a], &|a| call_many(&Svd(reduced_unless(full_matrices)), &[&a[0]]));
    factors.and_then(|[u, values, v]| Ok((u, values, v.mt()?)))
}

/// The singular values of [`svd`].
pub fn svdvals(a: &Tensor) -> Result<Tensor> {
    precisely("svdvals", &[a], &|a| {
        call_many(&Svd(Vectors::for_gradient_of(&a[0])), &[&a[0]]).map(|[_, values, _]| values)
    })
}

fn eigh_with(name: &'static str, a: &Tensor, upper: bool, vectors: Vectors) -> Result<[Tensor; 2]> {
    in_full_precision(name, &[a], &|a| {
        square(&a[0].shape())?;
        call_many(&Eigh(vectors), &[&if upper { a[0].mt()? } else { a[0].clone() }])
    })
}

/// The ascending eigenvalues of symmetric matrices, and the eigenvectors as columns, from the lower or `upper` triangle.
///
/// Each vector is fixed only up to its sign. An element that is not finite is an error.
pub fn eigh(a: &Tensor, upper: bool) -> Result<(Tensor, Tensor)> {
    eigh_with("eigh", a, upper, Vectors::Reduced).map(Into::into)
}

/// The eigenvalues of [`eigh`].
pub fn eigvalsh(a: &Tensor, upper: bool) -> Result<Tensor> {
    eigh_with("eigvalsh", a, upper, Vectors::for_gradient_of(a)).map(|[values, _]| values)
}

fn names_upper(triangle: &str) -> Result<bool> {
    ensure!(matches!(triangle, "L" | "l" | "U" | "u"), Argument, "UPLO is \"L\" or \"U\", not {triangle:?}");
    Ok(triangle.eq_ignore_ascii_case("U"))
}

fn vectors_of(mode: &str) -> Result<Vectors> {
    Ok(match mode {
        "reduced" => Vectors::Reduced,
        "complete" => Vectors::Complete,
        "r" => Vectors::Omitted,
        other => bail!(Argument, "mode is \"reduced\", \"complete\" or \"r\", not {other:?}"),
    })
}

fn older_svd(a: &Tensor, some: bool, compute_uv: bool) -> Result<[Tensor; 3]> {
    if compute_uv {
        return svd(a, !some).and_then(|(u, values, vh)| Ok([u, values, vh.mt()?]));
    }
    let (values, shape) = (svdvals(a)?, a.shape());
    let (batch, rows, columns) = dimensions(&shape)?;
    let [u, v] = [rows, columns].map(|side| values.new_zeros(batch_of(batch, &[side, side])));
    Ok([u?, values, v?])
}

family! {
    ops: [Qr = "qr", Eigh = "eigh", Svd = "svd"];

    /// `Q` with orthonormal columns and the upper triangle `R`. `mode` is "reduced", "complete" or "r".
    /// >>> torch.linalg.qr(torch.tensor([[3.0, 1.0], [4.0, 2.0]])).R
    [linalg] fn qr(A: Tensor, mode: String = "reduced")
        => with_names("torch.return_types.linalg_qr", ["Q", "R"], qr_with(&A, vectors_of(&mode)?)?);
    /// `U`, the descending `S` and `Vh`, with `A = U @ S.diag() @ Vh`. The sign of each pair of vectors is free.
    /// >>> torch.linalg.svd(torch.ones(3, 2), full_matrices=False).U.shape
    [linalg] fn svd(A: Tensor, full_matrices: bool = true)
        => with_names("torch.return_types.linalg_svd", ["U", "S", "Vh"], svd(&A, full_matrices)?);
    /// `torch.linalg.svd` in its older form, which gives `V` for `Vh`, and reduced matrices if `some`.
    /// >>> torch.ones(3, 2).svd().V.shape
    [torch, Tensor] fn svd(input: Tensor, some: bool = true, compute_uv: bool = true)
        => with_names("torch.return_types.svd", ["U", "S", "V"], older_svd(&input, some, compute_uv)?);
    /// The singular values, in descending order.
    /// >>> torch.linalg.svdvals(torch.tensor([[0.0, 2.0], [-3.0, 0.0]]))
    [linalg] fn svdvals(A: Tensor) => svdvals(&A);
    /// The ascending `eigenvalues` of a symmetric matrix, from one triangle, and as columns its `eigenvectors`,
    /// whose signs are free.
    /// >>> torch.linalg.eigh(torch.tensor([[2.0, 1.0], [1.0, 2.0]])).eigenvalues
    [linalg] fn eigh(input: Tensor, UPLO: String = "L") => with_names(
        "torch.return_types.linalg_eigh", ["eigenvalues", "eigenvectors"], eigh(&input, names_upper(&UPLO)?)?,
    );
    /// The ascending eigenvalues of a symmetric matrix, from one triangle.
    /// >>> torch.linalg.eigvalsh(torch.tensor([[2.0, 1.0], [1.0, 2.0]]))
    [linalg] fn eigvalsh(input: Tensor, UPLO: String = "L") => eigvalsh(&input, names_upper(&UPLO)?);
}
