//! The lengths of vectors, and the norms of matrices.

use super::parts::Lanes;
use super::reduce::Axes;
use crate::base::{DType, Ints, Result, bail, ensure, named, wrap_dims};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Saves, Tensors, call, decomposed, first_grad};
use crate::ops::linalg::namespace::svdvals;
use crate::ops::operand::require_float;
use crate::ops::pointwise::select::choose;
use crate::signature::{family, setting};
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::Value;

/// The sum of the squares of floating-point elements.
#[derive(Clone)]
pub struct SquareSum(pub Axes);

impl Op for SquareSum {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.0.float_output(&inputs[0])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let x = step.input(0)?;
        first_grad(x.mul(self.0.restore(&step.grad()?.mul(2)?, &x.shape())?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].in_wide_dtype(|x| x.mul(x)?.sum_dim(&self.0.dims[..], self.0.keepdim))?)
    }
}

/// `sum(abs(x)^ord)^(1 / ord)`, or its limit for an infinite `ord`; for 0, the number of elements that are not zero.
#[derive(Clone)]
pub struct VectorNorm {
    /// The dimensions of each vector.
    pub axes: Axes,
    /// The exponent.
    pub ord: f64,
}

impl VectorNorm {
    /// Where the norm has a corner or no finite slope, the gradient is 0.
    pub(crate) fn input_grad(&self, x: &Tensor, norm: &Tensor, grad: &Tensor) -> Result<Tensor> {
        let restore = |reduced: &Tensor| self.axes.restore(reduced, &x.shape());
        let (grad, norm) = (restore(grad)?, restore(norm)?);
        match self.ord {
            0.0 => x.zeros_like(),
            1.0 => x.sign()? * grad,
            2.0 => (x / choose(&norm.eq(0)?, f64::INFINITY, &norm))? * grad,
            ord if ord.is_infinite() => {
                let winners = (x.abs()?.eq(&norm)? | x.isnan())?;
                (x.sign()? * &winners)? * (grad / winners.sum_dim(&self.axes.dims[..], true))
            }
            ord => {
                let is_flat = (x.eq(0)? | norm.eq(0))?;
                let share = (choose(&is_flat, 1, x.abs()?)? / choose(&is_flat, 1, &norm))?;
                choose(&is_flat, 0, (x.sign()? * share.pow(ord - 1.0))?)? * grad
            }
        }
    }
}

impl Op for VectorNorm {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (ord, is_empty) = (self.ord, self.axes.count(inputs[0].shape()) == 0);
        ensure!(!is_empty || (0.0..f64::INFINITY).contains(&ord), Shape, "an empty vector has no norm of order {ord}");
        self.axes.float_output(&inputs[0])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(0))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(self.input_grad(&step.input(0)?, &step.output(0)?, step.grad()?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (dims, keepdim) = (&self.axes.dims[..], self.axes.keepdim);
        let lanes = if self.ord == 0.0 { Lanes::StayWhole } else { Lanes::CanBeCut };
        decomposed(self.axes.reduce_widened(inputs[0], lanes, &|x| match self.ord {
            0.0 => x.ne(0)?.to_dtype(x.dtype())?.sum_dim(dims, keepdim),
            _ if self.axes.count(&x.shape()) == 1 => x.abs()?.sum_dim(dims, keepdim),
            1.0 => x.abs()?.sum_dim(dims, keepdim),
            2.0 => call(&SquareSum(self.axes.clone()), &[x])?.sqrt(),
            f64::INFINITY => x.abs()?.amax(dims, keepdim),
            f64::NEG_INFINITY => x.abs()?.amin(dims, keepdim),
            ord => x.abs()?.pow(ord)?.sum_dim(dims, keepdim)?.pow(ord.recip()),
        })?)
    }

    fn node_name(&self) -> String {
        "LinalgVectorNormBackward0".into()
    }
}

impl Tensor {
    /// The Euclidean length of all elements as one vector.
    pub fn norm(&self) -> Result<Self> {
        self.vector_norm(2.0, (), false)
    }

    /// `sum(abs(x)^ord)^(1 / ord)` over `dims`, or over all if there are none.
    ///
    /// An infinite `ord` gives the largest or smallest magnitude, and 0 counts the elements that are not zero.
    pub fn vector_norm(&self, ord: f64, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        let dims = dims.into();
        named("vector_norm", || call(&VectorNorm { axes: Axes::new(&dims, keepdim, self.dim())?, ord }, &[self]))
    }

    /// The largest sum of magnitudes in a column (`ord` 1) or a row (infinity), or the largest singular value (2);
    /// with a negative `ord`, the smallest.
    pub fn matrix_norm(&self, ord: f64, [rows, columns]: [i64; 2], keepdim: bool) -> Result<Self> {
        named("matrix_norm", || {
            ensure!(self.dim() >= 2, Shape, "it needs a matrix, not shape {}", self.shape());
            wrap_dims(&[rows, columns], self.dim())?;
            let (sums, compared) = match ord.abs() {
                1.0 => (self.vector_norm(1.0, rows, true)?, columns),
                2.0 => (singular_values(self, [rows, columns])?, columns),
                f64::INFINITY => (self.vector_norm(1.0, columns, true)?, rows),
                _ => bail!(Argument, "the orders of a matrix norm are \"fro\", \"nuc\", ±1, ±2 and ±inf, not {ord}"),
            };
            let norm = match ord > 0.0 {
                true if sums.size(compared)? == 0 => sums.sum_dim(compared, true)?,
                true => sums.amax(compared, true)?,
                false => sums.amin(compared, true)?,
            };
            if keepdim { Ok(norm) } else { norm.squeeze_dim([rows, columns]) }
        })
    }
}

/// Those of the matrices in `dims`, as one row of each.
fn singular_values(input: &Tensor, dims: [i64; 2]) -> Result<Tensor> {
    svdvals(&input.movedim(dims, [-2, -1])?)?.unsqueeze(-2)?.movedim([-2, -1], dims)
}

fn is_nuclear(ord: &Value) -> bool {
    matches!(ord, Value::Str(name) if name == "nuc")
}

/// A matrix norm by a script's order.
pub(crate) fn matrix_norm_by(input: &Tensor, ord: &Value, dims: &[i64], keepdim: bool) -> Result<Tensor> {
    ensure!(input.dim() >= 2, Shape, "it needs a matrix, not shape {}", input.shape());
    let &[rows, columns] = dims else { bail!(Shape, "a matrix norm runs over two dimensions, not {}", dims.len()) };
    if is_nuclear(ord) {
        return singular_values(input, [rows, columns])?.sum_dim(dims, keepdim);
    }
    match order(ord)? {
        None => input.vector_norm(2.0, dims, keepdim),
        Some(ord) => input.matrix_norm(ord, [rows, columns], keepdim),
    }
}

/// Applies a script's `dtype=`, which may only widen.
fn widened_to(input: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    let (own, wanted) = (input.dtype(), dtype.unwrap_or(input.dtype()));
    require_float(own.to_real())?;
    ensure!(own.promote(wanted) == wanted, DType, "dtype {wanted} would narrow a {own} tensor; convert with to()");
    input.to_dtype(wanted)
}

/// A script's order as a number, or `None` for the Euclidean norm by default or by its name "fro".
fn order(ord: &Value) -> Result<Option<f64>> {
    match ord {
        Value::Str(name) if name == "fro" => Ok(None),
        Value::Str(name) => {
            bail!(Argument, "the orders with a name are \"fro\" and, of matrices, \"nuc\", not {name:?}")
        }
        _ => setting("ord", Some(ord.clone())),
    }
}

fn linalg_norm(input: &Tensor, ord: &Value, dims: Option<Ints>, keepdim: bool) -> Result<Tensor> {
    if dims.is_none() && matches!(ord, Value::None) {
        return input.vector_norm(2.0, (), keepdim);
    }
    let dims = dims.unwrap_or_else(|| (0..input.dim()).collect());
    if dims.len() == 2 {
        return matrix_norm_by(input, ord, &dims, keepdim);
    }
    match (order(ord)?, &dims[..]) {
        (None, [_]) if matches!(ord, Value::Str(_)) => bail!(Argument, "\"fro\" is a norm of matrices; use 2"),
        (ord, [_]) => input.vector_norm(ord.unwrap_or(2.0), dims, keepdim),
        _ => bail!(Shape, "it runs over one or two dimensions, not {}; use vector_norm", dims.len()),
    }
}

family! {
    ops: [SquareSum = "square_sum", VectorNorm = "vector_norm"];

    /// The `p`-norm of the elements over `dim`, or of all, as one vector; or the matrix norm "nuc".
    /// >>> torch.tensor([3.0, 4.0]).norm()
    [torch, Tensor] fn norm(
        input: Tensor, p: Value = "fro", dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None
    ) => match is_nuclear(&p) {
        true => linalg_norm(&widened_to(&input, dtype)?, &p, dim, keepdim),
        false => widened_to(&input, dtype)?.vector_norm(order(&p)?.unwrap_or(2.0), dim.unwrap_or_default(), keepdim),
    };
    /// `sum(abs(x) ** ord) ** (1 / ord)` over `dim`, or over all elements.
    /// >>> torch.linalg.vector_norm(torch.tensor([3.0, -4.0]), torch.inf)
    ["torch.linalg"] fn vector_norm(
        x: Tensor, ord: f64 = 2, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None
    ) => widened_to(&x, dtype)?.vector_norm(ord, dim.unwrap_or_default(), keepdim);
    /// A vector norm over one dimension, or `matrix_norm` over two.
    /// >>> torch.linalg.norm(torch.ones(2, 3), 1)
    ["torch.linalg"] fn norm(
        input: Tensor, ord: Value = None, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None
    ) => linalg_norm(&widened_to(&input, dtype)?, &ord, dim, keepdim);
    /// The norm "fro"; the sum of the singular values, "nuc"; or the largest column sum (1), singular value (2) or row
    /// sum (inf), or with a minus the smallest.
    /// >>> torch.linalg.matrix_norm(torch.ones(2, 3), 1)
    ["torch.linalg"] fn matrix_norm(
        input: Tensor, ord: Value = "fro", dim: Ints = [-2, -1], keepdim: bool = false; dtype: Option<DType> = None
    ) => matrix_norm_by(&widened_to(&input, dtype)?, &ord, &dim, keepdim);
}
