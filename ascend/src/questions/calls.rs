//! The calls that mindtorch makes and torch_npu does not, so that no card is known to have run them.

use std::f32::consts::PI;

use mindtorch::DType::{BFloat16, Float16, Float32, Int32};
use mindtorch::autograd::BackwardOptions;
use mindtorch::internal::samples::{Results, weights_like};
use mindtorch::nn::functional::{
    self as F, AttentionOptions, ConvOptions, MaxPoolOptions, NormOptions, RunningNormOptions,
};
use mindtorch::optim::AdamW;
use mindtorch::{DType, Device, Tensor, tensor};

use super::question::{Answer, Question, Subject, numbers};
use crate::error::Result;

const fn call(
    text: &'static str,
    operators: &'static [&'static str],
    probe: fn(&Subject) -> Result<Answer>,
) -> Question {
    Question { must_hold: true, operators, ..Question::new(text, probe) }
}

pub(super) static QUESTIONS: &[Question] = &[
    call("Does dropout draw the same mask again for its gradient?", &["aclnnDropout"], dropout),
    call(
        "Is attention right for one query, and for one that may see no key?",
        &["aclnnFlashAttentionScore", "aclnnFlashAttentionScoreGrad"],
        attention,
    ),
    call("Is group norm right in float16?", &["aclnnGroupNorm", "aclnnGroupNormBackward"], group_norm),
    call(
        "Does batch norm keep the right running variance, with few channels and many?",
        &["aclnnBatchNorm"],
        batch_norm,
    ),
    call("Are remainders and floor divisions with large quotients exact?", &["aclnnRemainder"], remainders),
    call("Do float16 sums and means add up in float32?", &["aclnnReduceSum"], half_sums),
    call("Do 0-dim tensors pass as vectors of one, and do copies convert?", &["aclnnMul", "aclnnInplaceCopy"], casts),
    call(
        "Is max pooling with indices right?",
        &["aclnnMaxPool2dWithIndices", "aclnnMaxPool2dWithIndicesBackward"],
        max_pool,
    ),
    call("Is GELU the exact one, not its tanh form?", &["aclnnGelu"], gelu),
    call("Does fused AdamW count its steps as mindtorch does?", &["aclnnApplyAdamW"], adam),
    call(
        "Is a convolution's backward right when only one gradient is wanted?",
        &["aclnnConvolutionBackward"],
        one_gradient,
    ),
    call("Does a float32 convolution keep every bit?", &["aclnnConvolution"], exact_convolution),
];

/// How the outputs and gradients of `function` on the card differ from the CPU's, beyond the rounding of `precision`.
///
/// Most questions are about meaning, not rounding, and so allow bfloat16's.
fn difference<const N: usize>(
    card: &Subject,
    precision: DType,
    inputs: [Tensor; N],
    function: impl Fn(&[Tensor]) -> mindtorch::Result<Vec<Tensor>>,
) -> Result<Option<String>> {
    let run = |device: Device| -> mindtorch::Result<Results> {
        let leaf = |input: &Tensor| input.detach().copy()?.to(device)?.requires_grad_(input.requires_grad());
        let leaves = inputs.iter().map(leaf).collect::<mindtorch::Result<Vec<_>>>()?;
        let outputs = function(&leaves)?;
        for output in outputs.iter().filter(|output| output.requires_grad()) {
            output.backward_with(BackwardOptions::default().gradient(weights_like(output)?).retain_graph(true))?;
        }
        let outputs = outputs.iter().map(Tensor::detach).collect();
        Ok(Results { dtype: precision, cancels: false, outputs, gradients: leaves.iter().map(Tensor::grad).collect() })
    };
    Ok(run(card.device)?.difference(&run(Device::CPU)?)?)
}

fn learnt<const N: usize>(shape: [i64; N], dtype: DType) -> mindtorch::Result<Tensor> {
    numbers(shape, dtype)?.requires_grad_(true)
}

fn dropout(card: &Subject) -> Result<Answer> {
    const COUNT: usize = 4099;
    for dtype in
        [Float32, Float16, BFloat16].into_iter().filter(|&dtype| dtype != BFloat16 || card.on.card.chip.bfloat16)
    {
        let ones = card.full([COUNT], 1, dtype)?.requires_grad_(true)?;
        let out = ones.dropout(0.5, true)?;
        out.backward_with(BackwardOptions::default().gradient(ones.detach()))?;
        let (out, grad) = (out.detach().to_vec::<f32>()?, ones.grad().map(|grad| grad.to_vec::<f32>()).transpose()?);
        let count = |value| out.iter().filter(|&&element| element == value).count();
        let (kept, dropped) = (count(2.0), count(0.0));
        // A fair draw is this uneven less than once in a billion times.
        if kept + dropped != COUNT || kept.abs_diff(dropped) > COUNT / 10 {
            return Ok(Answer::No(format!("of {COUNT} ones in {dtype}, {kept} became 2 and {dropped} became 0")));
        }
        if grad != Some(out) {
            return Ok(Answer::No(format!("in {dtype} the gradient has another mask")));
        }
    }
    Ok(Answer::unless(None))
}

fn attention(card: &Subject) -> Result<Answer> {
    // The second batch hides every key.
    let visible: Vec<bool> = (0..32).map(|key| key < 11).collect();
    let mask = Tensor::from_slice(&visible, [2, 1, 1, 16])?;
    let [query, key] = [1, 16].map(|length| numbers([2, 2, length, 16], Float16)?.mul(0.5)?.requires_grad_(true));
    let inputs = [query?, key?, learnt([2, 2, 16, 16], Float16)?, mask];
    let options = |mask: &Tensor| AttentionOptions::default().attn_mask(mask.clone());
    let attend = |x: &[Tensor]| Ok(vec![F::scaled_dot_product_attention(&x[0], &x[1], &x[2], options(&x[3]))?]);
    difference(card, BFloat16, inputs, attend).map(Answer::unless)
}

fn group_norm(card: &Subject) -> Result<Answer> {
    let inputs = [learnt([2, 6, 3, 5], Float16)?, learnt([6], Float16)?, learnt([6], Float16)?];
    let options = |x: &[Tensor]| NormOptions::default().weight(x[1].clone()).bias(x[2].clone());
    difference(card, BFloat16, inputs, |x| Ok(vec![F::group_norm(&x[0], 2, options(x))?])).map(Answer::unless)
}

fn batch_norm(card: &Subject) -> Result<Answer> {
    // With four values to a channel, the biased variance is far from the unbiased one. Another kernel takes 64 channels.
    let statistics = |channels: i64| -> Result<Option<String>> {
        let zeros = || mindtorch::zeros([channels], Float32);
        difference(card, BFloat16, [learnt([2, channels, 2, 1], Float32)?, zeros()?, zeros()?], |x| {
            let options = RunningNormOptions::default().running_mean(x[1].clone()).running_var(x[2].clone());
            Ok(vec![F::batch_norm(&x[0], true, options)?, x[1].clone(), x[2].clone()])
        })
    };
    Ok(Answer::unless(statistics(3)?.or(statistics(64)?)))
}

fn remainders(card: &Subject) -> Result<Answer> {
    let floats = [tensor([1e9_f32, 1.0, -7.5])?, tensor([PI, 0.1, 2.0])?];
    let integers = [tensor([(1 << 24) + 1, i32::MAX, -7])?.to(Int32)?, tensor([2, 1000, 3])?.to(Int32)?];
    let both =
        |x: &[Tensor]| Ok(vec![x[0].remainder(&x[1])?, x[0].narrow(0, 1, 2)?.floor_divide(&x[1].narrow(0, 1, 2)?)?]);
    Ok(Answer::unless(difference(card, Float32, floats, both)?.or(difference(card, Int32, integers, both)?)))
}

fn half_sums(card: &Subject) -> Result<Answer> {
    // In float16 a running sum of the ones would stop at 2048, and one of the others would overflow.
    let inputs = [mindtorch::ones([2, 5000], Float16)?, mindtorch::full([2, 5000], 100, Float16)?];
    let reduce = |x: &[Tensor]| Ok(vec![x[0].sum_dim(1, false)?, x[1].mean_dim(1, false)?]);
    difference(card, Float16, inputs, reduce).map(Answer::unless)
}

fn casts(card: &Subject) -> Result<Answer> {
    let inputs = [mindtorch::full((), -2.75, Float32)?, numbers([2, 3], Float32)?];
    let convert = |x: &[Tensor]| Ok(vec![x[0].mul(&x[0])?, x[1].mul(&x[0])?, x[0].to(Int32)?, x[1].to(Float16)?]);
    difference(card, Float32, inputs, convert).map(Answer::unless)
}

fn max_pool(card: &Subject) -> Result<Answer> {
    let pool = |x: &[Tensor]| {
        let (values, indices) = F::max_pool2d_with_indices(&x[0], 3, MaxPoolOptions::default().stride(2).padding(1))?;
        Ok(vec![values, indices])
    };
    difference(card, Float16, [learnt([2, 3, 7, 8], Float32)?], pool).map(Answer::unless)
}

fn gelu(card: &Subject) -> Result<Answer> {
    // The two forms differ by a tenth here.
    let tail = tensor([-3.0_f32, -3.25])?.requires_grad_(true)?;
    difference(card, BFloat16, [tail], |x| Ok(vec![x[0].gelu()?])).map(Answer::unless)
}

fn adam(card: &Subject) -> Result<Answer> {
    let train = |x: &[Tensor]| {
        let weight = x[0].zeros_like()?.requires_grad_(true)?;
        let optimizer = AdamW::default().lr(0.1).build(vec![weight.clone()])?;
        weight.set_grad(Some(&x[0]))?;
        (0..2).try_for_each(|_| optimizer.step())?;
        Ok(vec![weight.detach()])
    };
    difference(card, Float16, [numbers([3, 5], Float32)?], train).map(Answer::unless)
}

fn convolve(x: &[Tensor]) -> mindtorch::Result<Vec<Tensor>> {
    Ok(vec![F::conv2d(&x[0], &x[1], None, ConvOptions::default())?])
}

fn one_gradient(card: &Subject) -> Result<Answer> {
    let (image, weight) = ([2, 3, 6, 5], [4, 3, 3, 2]);
    let first_layer = difference(card, BFloat16, [numbers(image, Float32)?, learnt(weight, Float32)?], convolve)?;
    let frozen = difference(card, BFloat16, [learnt(image, Float32)?, numbers(weight, Float32)?], convolve)?;
    Ok(Answer::unless(first_layer.or(frozen)))
}

fn exact_convolution(card: &Subject) -> Result<Answer> {
    if !card.on.card.chip.float32_cube {
        return Ok(Answer::NotAsked("this chip multiplies in float16".into()));
    }
    // HF32 would drop the last bit of each pixel, which moves the sum by thirty times the tolerance.
    let image = mindtorch::full([1, 4, 5, 5], 1.0 + 1.0 / 8192.0, Float32)?;
    difference(card, Float32, [image, mindtorch::ones([2, 4, 3, 3], Float32)?], convolve).map(Answer::unless)
}
