//! Matrix products.

use smallvec::smallvec;

use crate::base::{DType, Ints, Result, Scalar, Shape, ensure, error, named};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, overwrite_with,
};
use crate::ops::pointwise::binary::scaled;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The shape of `left @ right`, by PyTorch's rules for vectors and batches.
fn product_shape(left: &TensorData, right: &TensorData) -> Result<Shape> {
    let (dtype, other) = (left.dtype, right.dtype);
    ensure!(dtype == other, DType, "the operands must have one dtype, not {dtype} and {other}; convert one with to()");
    ensure!(dtype != DType::Bool, DType, "bool tensors have no matrix product; convert with float()");
    let (left, right) = (left.shape(), right.shape());
    let refuse = |why: String| error!(Shape, "shapes {left} and {right} cannot be multiplied: {why}");
    let (Some(&inner), false) = (left.last(), right.is_empty()) else {
        return Err(refuse("each needs a dimension; scale with `*`".into()));
    };
    let rows = right[right.len().saturating_sub(2)];
    if inner != rows {
        return Err(refuse(format!("the first has {inner} columns and the second {rows} rows")));
    }
    let batch = |shape: &Shape| Shape::from(&shape[..shape.len().saturating_sub(2)]);
    let mut shape = batch(left).broadcast(&batch(right)).map_err(|_| refuse("the batches do not broadcast".into()))?;
    shape.0.extend(left.len().checked_sub(2).map(|dim| left[dim]));
    shape.0.extend((right.len() > 1).then(|| right[right.len() - 1]));
    Ok(shape)
}

/// As [`product_shape`], for operands that must have `rank` dimensions and equal batches.
fn strict_shape(left: &TensorData, right: &TensorData, rank: usize) -> Result<Shape> {
    let (a, b) = (left.shape(), right.shape());
    let fits = a.len() == rank && b.len() == rank && a[..rank - 2] == b[..rank - 2];
    let wanted = if rank == 2 { "two matrices" } else { "two equal batches of matrices" };
    ensure!(fits, Shape, "it takes {wanted}, not shapes {a} and {b}; matmul() broadcasts");
    product_shape(left, right)
}

/// Each factor's gradient reads the other factor.
fn saves_for_factors(needs: Needs<'_>, left: u32) -> Derivative {
    let needed = |input: u32| needs.input(input as usize);
    Derivative::Formula(Saves::NOTHING.input_if(left, needed(left + 1)).input_if(left + 1, needed(left)))
}

/// The gradients of the two factors, which are the inputs from `left` on.
fn factor_grads(
    step: &Backward<'_>,
    grad: &Tensor,
    left: usize,
    transposed_right: bool,
) -> Result<[Option<Tensor>; 2]> {
    let flipped = |tensor: &Tensor| tensor.transpose(-2, -1);
    let right_grad = || match transposed_right {
        // A layer's weight arrives transposed. This order gives its gradient the same strides, which saves a copy.
        true => flipped(&product(&flipped(grad)?, &step.input(left)?)?),
        false => product(&flipped(&step.input(left)?)?, grad),
    };
    Ok([
        step.if_needed(left, || product(grad, &flipped(&step.input(left + 1)?)?))?,
        step.if_needed(left + 1, right_grad)?,
    ])
}

/// The product of two operands that have at least two dimensions each, by the simplest op that takes them.
fn product(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    match (left.dim(), right.dim()) {
        (2, 2) => left.mm(right),
        (3, 3) if left.size(0)? == right.size(0)? => left.bmm(right),
        _ => left.matmul(right),
    }
}

fn is_column_major(tensor: &Tensor) -> bool {
    matches!(tensor.state().data.layout.strides[..], [.., 1, columns] if columns > 1)
}

/// A product from multiplications and sums, for dtypes that a device's matrix unit lacks.
fn multiply_and_sum(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    /// Bounds the temporary, which holds every product of a block of the inner dimension.
    const BLOCK_ELEMENTS: usize = 1 << 24;
    let (dtype, inner) = (left.dtype(), left.size(-1)?);
    let (left, right) =
        (left.to_dtype(dtype.widened())?.unsqueeze(-1)?, right.to_dtype(dtype.widened())?.unsqueeze(-3)?);
    let block = (BLOCK_ELEMENTS / (left.numel() / inner.max(1) * right.size(-1)?).max(1)).max(1);
    let partial = |start: usize| {
        let part = |factor: &Tensor| factor.narrow(-2, start as i64, block.min(inner - start));
        part(&left)?.mul(part(&right)?)?.sum_dim(-2, false)
    };
    (block..inner).step_by(block).try_fold(partial(0)?, |total, start| total.add(partial(start)?))?.to_dtype(dtype)
}

/// The product of two matrices (`RANK` 2), or of two equal batches of them (`RANK` 3).
#[derive(Clone)]
pub struct Product<const RANK: usize> {
    transposed_right: bool,
}

/// The product of two matrices.
pub type Mm = Product<2>;
/// The products of two equal batches of matrices.
pub type Bmm = Product<3>;

impl<const RANK: usize> Op for Product<RANK>
where
    Self: crate::dispatch::Registered,
{
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(strict_shape(&inputs[0], &inputs[1], RANK)?, inputs[0].dtype).into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        saves_for_factors(needs, 0)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        Ok(factor_grads(step, step.grad()?, 0, self.transposed_right)?.into_iter().collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(multiply_and_sum(inputs[0], inputs[1])?)
    }
}

/// `beta * input 0 + alpha * (input 1 @ input 2)`. Input 0 broadcasts. A term whose factor is 0 is not read.
#[derive(Clone)]
pub struct AddProduct<const RANK: usize> {
    /// Scales input 0. An int for integer tensors.
    pub beta: Scalar,
    /// Scales the product. An int for integer tensors.
    pub alpha: Scalar,
    transposed_right: bool,
}

/// [`AddProduct`] of two matrices.
pub type Addmm = AddProduct<2>;
/// [`AddProduct`] of two equal batches of matrices.
pub type Baddbmm = AddProduct<3>;

impl<const RANK: usize> AddProduct<RANK> {
    fn new(right: &Tensor, beta: Scalar, alpha: Scalar) -> Self {
        let wide = if right.dtype().is_inexact() { DType::Float64 } else { DType::Int64 };
        Self { beta: beta.cast(wide), alpha: alpha.cast(wide), transposed_right: is_column_major(right) }
    }
}

impl<const RANK: usize> Op for AddProduct<RANK>
where
    Self: crate::dispatch::Registered,
{
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype, addend) = (strict_shape(&inputs[1], &inputs[2], RANK)?, inputs[1].dtype, &inputs[0]);
        ensure!(addend.dtype == dtype, DType, "a {} tensor cannot be added to a {dtype} product", addend.dtype);
        let fits = addend.shape().expands_to(&shape);
        ensure!(fits, Shape, "shape {} cannot be added to a product of shape {shape}", addend.shape());
        Ok(Output::new(shape, dtype).into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        saves_for_factors(needs, 1)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = step.grad()?;
        let [left, right] = factor_grads(step, &scaled(grad, self.alpha)?, 1, self.transposed_right)?;
        Ok(smallvec![step.if_needed(0, || scaled(grad, self.beta))?, left, right])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (left, right) = (inputs[1], inputs[2]);
        let product = match self.alpha.to_bool() {
            true => scaled(&product(left, right)?, self.alpha)?,
            false => left.new_zeros(&[&left.shape()[..RANK - 1], &[right.size(-1)?]].concat()[..])?,
        };
        decomposed(if self.beta.to_bool() { product.add_scaled(inputs[0], self.beta)? } else { product })
    }
}

/// PyTorch's `matmul`: vectors, matrices and broadcast batches.
#[derive(Clone)]
pub struct Matmul;

impl Op for Matmul {
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(product_shape(&inputs[0], &inputs[1])?, inputs[0].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (left, right) = (inputs[0], inputs[1]);
        decomposed(match (left.dim(), right.dim()) {
            (2, 2) => left.mm(right),
            (_, 1) => left.matmul(&right.unsqueeze(1)?)?.squeeze_dim(-1),
            (1, _) => left.unsqueeze(0)?.matmul(right)?.squeeze_dim(-2),
            (_, 2) => with_rows_folded(left, |rows| rows.mm(right)),
            (3, 3) if left.size(0)? == right.size(0)? => left.bmm(right),
            _ => call(&BroadcastBmm { transposed_right: is_column_major(right) }, inputs),
        }?)
    }
}

/// The products of batches of matrices that broadcast, and that a kernel reads where they lie.
#[derive(Clone)]
pub struct BroadcastBmm {
    transposed_right: bool,
}

impl Op for BroadcastBmm {
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Matmul.infer(inputs)
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        saves_for_factors(needs, 0)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, flipped) = (step.grad()?, |tensor: &Tensor| tensor.transpose(-2, -1));
        let [left, right] = [0, 1].map(|input| &step.inputs()[input].shape);
        let right_grad = || match self.transposed_right {
            true => {
                let mut shape = right.clone();
                shape.swap(right.len() - 2, right.len() - 1);
                flipped(&summed_product(&flipped(grad)?, &step.input(0)?, &shape)?)
            }
            false => summed_product(&flipped(&step.input(0)?)?, grad, right),
        };
        Ok(smallvec![
            step.if_needed(0, || summed_product(grad, &flipped(&step.input(1)?)?, left))?,
            step.if_needed(1, right_grad)?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(batched(inputs[0], inputs[1])?)
    }

    /// PyTorch folds the batches, and ends with this view.
    fn node_name(&self) -> String {
        "UnsafeViewBackward0".into()
    }
}

/// `left @ right`, for a caller that will sum it to `shape`.
///
/// Where a product for each batch item would be larger than the factors, the batches that are to be summed become part
/// of the inner dimension.
fn summed_product(left: &Tensor, right: &Tensor, shape: &Shape) -> Result<Tensor> {
    let whole = product_shape(&left.snapshot(), &right.snapshot())?;
    let rank = whole.len();
    if whole.numel() == shape.numel() || whole.numel() <= left.numel() + right.numel() || left.size(-1)? == 0 {
        return product(left, right);
    }
    let padded = |shape: &Shape| [&vec![1; rank - shape.len()][..], &shape[..]].concat();
    let wanted = padded(shape);
    let (summed, kept): (Vec<_>, Vec<_>) = (0..rank - 2).partition(|&dim| wanted[dim] != whole[dim]);
    // Gives the kept batches, the dimension `outer`, and all the rest as one.
    let folded = |factor: &Tensor, outer: usize, inner: usize| {
        let mut sizes = padded(&factor.shape());
        let factor = factor.reshape(sizes.clone())?;
        summed.iter().for_each(|&dim| sizes[dim] = whole[dim]);
        let size_of = |&dim: &usize| sizes[dim];
        let (leading, trailing) = ([&kept[..], &[outer]].concat(), [&summed[..], &[inner]].concat());
        let result: Vec<usize> = leading.iter().map(size_of).chain([trailing.iter().map(size_of).product()]).collect();
        factor.expand(sizes.clone())?.permute([leading, trailing].concat())?.reshape(result)
    };
    let (rows, columns) = (rank - 2, rank - 1);
    product(&folded(left, rows, columns)?, &folded(right, columns, rows)?.transpose(-2, -1)?)?.reshape(shape)
}

/// Applies a function of matrices to all the rows of `input` at once.
pub(super) fn with_rows_folded(input: &Tensor, function: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let mut shape = input.shape();
    let last = shape.len().checked_sub(1).ok_or_else(|| error!(Shape, "the input needs a dimension"))?;
    let result = function(&input.reshape([shape[..last].iter().product(), shape[last]])?)?;
    shape[last] = result.size(1)?;
    result.reshape(shape)
}

fn batched(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let shape = product_shape(&left.snapshot(), &right.snapshot())?;
    let batch = &shape[..shape.len() - 2];
    let stacked = |factor: &Tensor| {
        let matrix = [factor.size(-2)?, factor.size(-1)?];
        let folded = Ints::from([batch.iter().product(), matrix[0], matrix[1]]);
        factor.expand([batch, &matrix].concat())?.reshape(folded)
    };
    stacked(left)?.bmm(&stacked(right)?)?.reshape(&shape)
}

impl Tensor {
    /// The matrix product, with PyTorch's rules for vectors and for broadcasting batches.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        call(&Matmul, &[self, other])
    }

    /// The product of two matrices.
    pub fn mm(&self, other: &Self) -> Result<Self> {
        call(&Mm { transposed_right: is_column_major(other) }, &[self, other])
    }

    /// The products of two equal batches of matrices.
    pub fn bmm(&self, other: &Self) -> Result<Self> {
        call(&Bmm { transposed_right: is_column_major(other) }, &[self, other])
    }

    /// `beta * self + alpha * (left @ right)`. If `beta` is 0, a NaN in `self` does not spread.
    pub fn addmm(&self, left: &Self, right: &Self, beta: impl Into<Scalar>, alpha: impl Into<Scalar>) -> Result<Self> {
        call(&Addmm::new(right, beta.into(), alpha.into()), &[self, left, right])
    }

    /// [`Tensor::addmm`] for two equal batches of matrices.
    pub fn baddbmm(
        &self,
        left: &Self,
        right: &Self,
        beta: impl Into<Scalar>,
        alpha: impl Into<Scalar>,
    ) -> Result<Self> {
        call(&Baddbmm::new(right, beta.into(), alpha.into()), &[self, left, right])
    }

    /// [`Tensor::addmm`] in place.
    pub fn addmm_(&self, left: &Self, right: &Self, beta: impl Into<Scalar>, alpha: impl Into<Scalar>) -> Result<Self> {
        named("addmm", || overwrite_with(&[self, left, right], |x| x[0].addmm(x[1], x[2], beta, alpha)))
    }

    /// [`Tensor::baddbmm`] in place.
    pub fn baddbmm_(
        &self,
        left: &Self,
        right: &Self,
        beta: impl Into<Scalar>,
        alpha: impl Into<Scalar>,
    ) -> Result<Self> {
        named("baddbmm", || overwrite_with(&[self, left, right], |x| x[0].baddbmm(x[1], x[2], beta, alpha)))
    }
}

/// `input @ weight.T + bias`, over any number of leading dimensions.
pub fn linear(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    named("linear", || {
        let (shape, weight_shape) = (input.shape(), weight.shape());
        let fits = shape.last().is_some_and(|features| weight_shape.last() == Some(features));
        ensure!(
            fits,
            Shape,
            "an input of shape {shape} does not fit a weight of shape {weight_shape}: \
                              their last sizes must be equal"
        );
        let weight = weight.t()?;
        match bias {
            None => input.matmul(&weight),
            Some(bias) if weight_shape.len() != 2 || bias.dim() > 1 => input.matmul(&weight)?.add(bias),
            Some(bias) if shape.len() == 2 => bias.addmm(input, &weight, 1, 1),
            Some(bias) => with_rows_folded(input, |rows| bias.addmm(rows, &weight, 1, 1)),
        }
    })
}

family! {
    ops: [Matmul = "matmul", Mm = "mm", Bmm = "bmm", Addmm = "addmm", Baddbmm = "baddbmm", BroadcastBmm = "broadcast_bmm"];

    /// The matrix product of vectors, matrices or broadcast batches; also written `a @ b`.
    /// >>> torch.matmul(torch.ones(5, 2, 3), torch.ones(3)).shape
    [torch, Tensor] fn matmul(input: Tensor, other: Tensor) => input.matmul(&other);
    /// The product of two matrices.
    /// >>> torch.ones(2, 3).mm(torch.ones(3, 2))
    [torch, Tensor] fn mm(input: Tensor, mat2: Tensor) => input.mm(&mat2);
    /// The products of two equal batches of matrices.
    /// >>> torch.ones(4, 2, 3).bmm(torch.ones(4, 3, 5)).shape
    [torch, Tensor] fn bmm(input: Tensor, mat2: Tensor) => input.bmm(&mat2);
    /// `beta * input + alpha * (mat1 @ mat2)`.
    /// >>> torch.addmm(torch.ones(2), torch.ones(2, 3), torch.ones(3, 2))
    [torch, Tensor] fn addmm(input: Tensor, mat1: Tensor, mat2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => input.addmm(&mat1, &mat2, beta, alpha);
    /// `addmm` in place.
    /// >>> torch.ones(2, 2).addmm_(torch.ones(2, 3), torch.ones(3, 2))
    [Tensor] fn addmm_(input: Tensor, mat1: Tensor, mat2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => input.addmm_(&mat1, &mat2, beta, alpha);
    /// `beta * input + alpha * (batch1 @ batch2)`, for two equal batches of matrices.
    /// >>> torch.baddbmm(torch.ones(2), torch.ones(4, 2, 3), torch.ones(4, 3, 2)).shape
    [torch, Tensor] fn baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => input.baddbmm(&batch1, &batch2, beta, alpha);
    /// `baddbmm` in place.
    /// >>> torch.ones(1, 2, 2).baddbmm_(torch.ones(1, 2, 3), torch.ones(1, 3, 2))
    [Tensor] fn baddbmm_(input: Tensor, batch1: Tensor, batch2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => input.baddbmm_(&batch1, &batch2, beta, alpha);
    /// `input @ weight.T + bias`.
    /// >>> F.linear(torch.ones(4, 3), torch.ones(2, 3), torch.zeros(2))
    [F] fn linear(input: Tensor, weight: Tensor, bias: Option<Tensor> = None) => linear(&input, &weight, bias.as_ref());
}
