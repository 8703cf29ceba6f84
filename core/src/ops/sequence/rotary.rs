//! Rotary position embedding.

use crate::base::{Result, ensure, named};
use crate::dispatch::{
    Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call, decomposed, first_grad,
};
use crate::ops::operand::require_float;
use crate::ops::public::cat;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `x * cos + cat([-x2, x1], -1) * sin`, where `x1` and `x2` are the halves of the last dimension of `x`.
///
/// The inputs are `x`, `cos` and `sin`, of one dtype and one last size. The last two have one shape, which expands to
/// that of `x`. With `BACK` it is the transpose of that map, which gives the gradient.
#[derive(Clone)]
pub struct Rotary<const BACK: bool>;

/// `cat([-x2, x1], -1)`
fn quarter_turn(x: &Tensor) -> Result<Tensor> {
    let half = x.size(-1)? / 2;
    cat(&[x.narrow(-1, half as i64, half)?.neg()?, x.narrow(-1, 0, half)?], -1)
}

impl<const BACK: bool> Op for Rotary<BACK>
where
    Self: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let [shape, of_cos, of_sin] = [0, 1, 2].map(|input| inputs[input].shape());
        require_float(inputs[0].dtype)?;
        let is_even = shape.last().is_some_and(|width| width.is_multiple_of(2));
        ensure!(is_even, Shape, "the input's last size must be even, and its shape is {shape}");
        ensure!(
            of_cos == of_sin && of_cos.last() == shape.last() && of_cos.expands_to(shape),
            Shape,
            "cos and sin must have one shape that ends as the input's {shape} does and expands to it, not {of_cos} and \
             {of_sin}"
        );
        Ok(Output::new(shape.clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        match needs.input(1) || needs.input(2) {
            true => Derivative::Decomposition,
            false => Derivative::Formula(Saves::NOTHING.inputs_from(1)),
        }
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let inputs = [step.grad()?, &step.input(1)?, &step.input(2)?];
        first_grad(if BACK { call(&Rotary::<false>, &inputs) } else { call(&Rotary::<true>, &inputs) }?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[0].dtype();
        let [x, cos, sin] = [0, 1, 2].map(|input| inputs[input].to_dtype(dtype.widened()));
        let (x, cos, sin) = (x?, cos?, sin?);
        let turned = if BACK {
            x.mul(cos)?.sub(quarter_turn(&x.mul(sin)?)?)
        } else {
            x.mul(cos)?.add(quarter_turn(&x)?.mul(sin)?)
        };
        decomposed(turned?.to_dtype(dtype)?.contiguous()?)
    }
}

/// Turns each feature in the first half of the last dimension with its partner in the second, as Llama does.
///
/// It is `input * cos + cat([-second, first], -1) * sin`, for `cos` and `sin` of one shape that expands to the input's.
pub fn rotary_embedding(input: &Tensor, cos: &Tensor, sin: &Tensor) -> Result<Tensor> {
    named("rotary_embedding", || {
        let dtype = input.dtype().promote(cos.dtype()).promote(sin.dtype());
        call(&Rotary::<false>, &[&input.to_dtype(dtype)?, &cos.to_dtype(dtype)?, &sin.to_dtype(dtype)?])
    })
}

family! {
    ops: [Rotary<false> = "rotary_embedding", Rotary<true> = "rotary_embedding_backward"];

    /// `input * cos + rotate_half(input) * sin` in one pass, as torch_npu's `npu_rotary_mul`.
    /// >>> F.rotary_embedding(torch.tensor([[1.0, 0.0]]), torch.zeros(2), torch.ones(2))
    [F] fn rotary_embedding(input: Tensor, cos: Tensor, sin: Tensor) => rotary_embedding(&input, &cos, &sin);
}
