//! Products that are a few steps of the basic ones.

use smallvec::smallvec;

use super::products::tensordot;
use crate::base::{DeviceType, Result, Scalar, bail, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, autocast, call, decomposed};
use crate::ops::operand::Domain;
use crate::ops::pointwise::binary::scaled;
use crate::ops::{broadcast_tensors, cat};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

fn require_ranks(operands: [&Tensor; 2], ranks: [usize; 2], wanted: &str) -> Result<()> {
    let [left, right] = operands.map(Tensor::shape);
    ensure!([left.len(), right.len()] == ranks, Shape, "it needs {wanted}, not shapes {left} and {right}");
    Ok(())
}

fn addmv(input: &Tensor, matrix: &Tensor, vector: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
    require_ranks([matrix, vector], [2, 1], "a matrix and a vector")?;
    // Autocast lowers it only on a card.
    let _exact = (matrix.device().device_type() == DeviceType::Cpu).then(autocast::suspend);
    input.unsqueeze(-1)?.addmm(matrix, &vector.unsqueeze(1)?, beta, alpha)?.squeeze_dim(1)
}

/// The sum over the batch is part of one longer product.
fn addbmm(input: &Tensor, left: &Tensor, right: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
    require_ranks([left, right], [3, 3], "two batches of matrices")?;
    let (own, other) = (left.shape(), right.shape());
    ensure!([own[0], own[2]] == other[..2], Shape, "batches of shapes {own} and {other} cannot be multiplied");
    input.addmm(&left.transpose(0, 1)?.flatten(1, 2)?, &right.flatten(0, 1)?, beta, alpha)
}

fn addr(input: &Tensor, left: &Tensor, right: &Tensor, beta: Scalar, alpha: Scalar) -> Result<Tensor> {
    let product = left.outer(right)?;
    let (dtype, input) = (input.dtype().promote(product.dtype()), input.expand(product.shape())?);
    let is_fraction = |factor| matches!(factor, Scalar::Float(_)) && !dtype.is_inexact();
    ensure!(!is_fraction(beta) && !is_fraction(alpha), DType, "beta and alpha must be ints for {dtype} tensors");
    // As in the other products, a beta of 0 keeps a NaN in the input out of the result.
    let input = input.masked_fill(&input.bool()?.new_full((), !beta.to_bool())?, 0)?;
    let term =
        |tensor: &Tensor, factor: Scalar| scaled(&tensor.to_dtype(dtype.widened())?, factor.cast(dtype.widened()));
    term(&input, beta)?.add(term(&product, alpha)?)?.to_dtype(dtype)
}

fn inner(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    if left.dim() == 0 || right.dim() == 0 {
        return left.mul(right);
    }
    let (own, other) = (left.size(-1)?, right.size(-1)?);
    ensure!(own == other, Shape, "the last dimensions must be equally long, not {own} and {other}");
    tensordot(left, right, -1, -1)
}

fn cross(left: &Tensor, right: &Tensor, dim: Option<i64>) -> Result<Tensor> {
    let (own, other, dtype) = (left.shape(), right.shape(), Domain::Numbers.resolve(left.dtype())?);
    let Some(dim) = dim.or_else(|| own.iter().position(|&size| size == 3).map(|dim| dim as i64)) else {
        bail!(Shape, "shape {own} has no dimension of size 3");
    };
    let fits = own.len() == other.len() && left.size(dim)? == 3 && right.size(dim)? == 3;
    ensure!(fits, Shape, "shapes {own} and {other} must have one rank, and size 3 in dimension {dim}");
    ensure!(right.dtype() == dtype, DType, "the operands are {dtype} and {}; convert one with to()", right.dtype());
    let both = broadcast_tensors(&[left.to_dtype(dtype.widened())?, right.to_dtype(dtype.widened())?])?;
    let term = |first: usize| both[first].roll(-1, dim)? * both[1 - first].roll(1, dim);
    term(0)?.sub(term(1)?)?.to_dtype(dtype)
}

fn kron(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let rank = left.dim().max(right.dim());
    let [own, other] = [left, right].map(|tensor| [&vec![1; rank - tensor.dim()][..], &tensor.shape()[..]].concat());
    let outer: Vec<_> = own.iter().flat_map(|&size| [size, 1]).collect();
    let inner: Vec<_> = other.iter().flat_map(|&size| [1, size]).collect();
    let shape: Vec<_> = own.iter().zip(other).map(|(own, other)| own.saturating_mul(other)).collect();
    left.reshape(outer)?.mul(right.reshape(inner)?)?.reshape(shape)
}

/// For each row of the matrices input 0 and input 1, their products through each matrix of input 2.
#[derive(Clone)]
pub struct Bilinear;

impl Bilinear {
    /// Blocks of rows whose temporary, `[rows, outputs, second]`, is no larger than a fixed size or than the weight.
    fn blocks(rows: &Tensor, [outputs, first, second]: [usize; 3]) -> Result<Vec<Tensor>> {
        const BLOCK_ELEMENTS: usize = 1 << 20;
        rows.split((BLOCK_ELEMENTS / outputs.saturating_mul(second).max(1)).max(first).max(1), 0)
    }

    fn weight_grad(grad: &Tensor, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        let (sizes, wide) = ([grad.size(1)?, left.size(1)?, right.size(1)?], grad.dtype().widened());
        let (lefts, rights) = (Self::blocks(left, sizes)?, Self::blocks(right, sizes)?);
        let mut sum = grad.new_zeros(())?.to_dtype(wide)?;
        for ((grad, left), right) in Self::blocks(grad, sizes)?.iter().zip(lefts).zip(rights) {
            let pairs = grad.unsqueeze(2)?.mul(right.unsqueeze(1)?)?.flatten(1, 2)?;
            sum = sum.add(left.t()?.mm(&pairs)?.to_dtype(wide)?)?;
        }
        sum.reshape([sizes[1], sizes[0], sizes[2]])?.transpose(0, 1)
    }
}

impl Op for Bilinear {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let dtype = Domain::Numbers.resolve(inputs[0].dtype)?;
        let same = inputs.iter().all(|input| input.dtype == dtype);
        ensure!(same, DType, "the inputs and the weight must have one dtype; convert with to()");
        Ok(Output::new([inputs[0].shape()[0], inputs[2].shape()[0]], dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, left, right, weight) = (step.grad()?, step.input(0)?, step.input(1)?, step.input(2)?);
        Ok(smallvec![
            step.if_needed(0, || call(self, &[grad, &right, &weight.transpose(0, 1)?]))?,
            step.if_needed(1, || call(self, &[&left, grad, &weight.transpose(0, 2)?]))?,
            step.if_needed(2, || Self::weight_grad(grad, &left, &right))?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (shape, flat) = (inputs[2].shape(), inputs[2].transpose(0, 1)?.flatten(1, 2)?);
        let (sizes, mut results) = ([shape[0], shape[1], shape[2]], Vec::new());
        for (left, right) in Self::blocks(inputs[0], sizes)?.iter().zip(Self::blocks(inputs[1], sizes)?) {
            let partial = left.mm(&flat)?.reshape([left.size(0)?, sizes[0], sizes[2]])?;
            results.push(partial.bmm(&right.unsqueeze(2)?)?.squeeze_dim(2)?);
        }
        decomposed(cat(&results, 0)?)
    }
}

pub(crate) fn bilinear(left: &Tensor, right: &Tensor, weight: &Tensor, bias: Option<Tensor>) -> Result<Tensor> {
    named("bilinear", || {
        let (own, other, sizes) = (left.shape(), right.shape(), weight.shape());
        let (Some((&width, batch)), &[outputs, first, second]) = (own.split_last(), &sizes[..]) else {
            bail!(Shape, "it needs inputs [..., in1] and [..., in2], and a weight [out, in1, in2]");
        };
        let fits = width == first && other.split_last() == Some((&second, batch));
        ensure!(fits, Shape, "inputs of shapes {own} and {other} do not fit a weight of shape {sizes}");
        let rows = batch.iter().product();
        let is_mixed = [left, right].into_iter().chain(&bias).any(|operand| operand.dtype() != weight.dtype());
        let widest = |operand: &Tensor| if is_mixed { operand.autocast_float32() } else { Ok(operand.clone()) };
        let (left, right) = (widest(left)?.reshape([rows, first])?, widest(right)?.reshape([rows, second])?);
        let result = call(&Bilinear, &[&left, &right, &widest(weight)?])?;
        let result = result.reshape([batch, &[outputs]].concat())?;
        let Some(bias) = bias else { return Ok(result) };
        ensure!(bias.shape() == [outputs], Shape, "the bias must be of shape [{outputs}], not {}", bias.shape());
        result.add(widest(&bias)?)
    })
}

family! {
    ops: [Bilinear = "bilinear"];

    /// `beta * input + alpha * (mat @ vec)`.
    /// >>> torch.addmv(torch.ones(2), torch.ones(2, 3), torch.ones(3))
    [torch, Tensor] fn addmv(input: Tensor, mat: Tensor, vec: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => named("addmv", || addmv(&input, &mat, &vec, beta, alpha));
    /// `beta * input + alpha * (batch1 @ batch2).sum(0)`.
    /// >>> torch.addbmm(torch.ones(2), torch.ones(4, 2, 3), torch.ones(4, 3, 2))
    [torch, Tensor] fn addbmm(input: Tensor, batch1: Tensor, batch2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => named("addbmm", || addbmm(&input, &batch1, &batch2, beta, alpha));
    /// `beta * input + alpha * vec1.outer(vec2)`.
    /// >>> torch.addr(torch.ones(2), torch.ones(3), torch.ones(2))
    [torch, Tensor] fn addr(input: Tensor, vec1: Tensor, vec2: Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        => named("addr", || addr(&input, &vec1, &vec2, beta, alpha));
    /// `dot` with the conjugate of the first vector.
    /// >>> torch.ones(3).vdot(torch.ones(3))
    [torch, Tensor] fn vdot(input: Tensor, other: Tensor) => named("vdot", || input.conj()?.dot(&other));
    /// The sums of products along the last dimension of both.
    /// >>> torch.ones(2, 3).inner(torch.ones(4, 3)).shape
    [torch, Tensor] fn inner(input: Tensor, other: Tensor) => named("inner", || inner(&input, &other));
    /// The cross product of the vectors along `dim`, by default the first dimension of size 3.
    /// >>> torch.tensor([1, 0, 0]).cross(torch.tensor([0, 1, 0]), 0)
    [torch, Tensor] fn cross(input: Tensor, other: Tensor, dim: Option<i64> = None)
        => named("cross", || cross(&input, &other, dim));
    /// The cross product of the vectors along `dim`.
    /// >>> torch.linalg.cross(torch.tensor([1, 0, 0]), torch.tensor([0, 1, 0]))
    ["torch.linalg"] fn cross(input: Tensor, other: Tensor; dim: i64 = -1)
        => named("cross", || cross(&input, &other, Some(dim)));
    /// The Kronecker product: a copy of `other` for each element, multiplied by it.
    /// >>> torch.eye(2).kron(torch.ones(1, 2))
    [torch, Tensor] fn kron(input: Tensor, other: Tensor) => named("kron", || kron(&input, &other));
    /// `input1 @ weight[k] @ input2 + bias[k]` for each output `k`.
    /// >>> F.bilinear(torch.ones(5, 2), torch.ones(5, 3), torch.ones(4, 2, 3)).shape
    [torch, F] fn bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Option<Tensor> = None)
        => bilinear(&input1, &input2, &weight, bias);
}
