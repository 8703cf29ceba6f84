//! Cross-entropy over so many classes that the logits are made a chunk of samples at a time.

use crate::autograd::checkpoint;
use crate::base::{DType, Result, ensure, named};
use crate::ops::functional::{CrossEntropyOptions, Reduction, cross_entropy, linear};
use crate::ops::public::{cat, stack};
use crate::signature::family;
use crate::tensor::Tensor;

/// The most logits in a chunk: 256 MiB of float32.
const CHUNK: usize = 1 << 26;

/// The cross-entropy, in at least float32, of the logits that `project` makes of `samples`, against classes.
///
/// Beyond one chunk no logits are kept: the backward pass makes each chunk's again.
pub fn chunked_cross_entropy(
    samples: &Tensor,
    project: impl Fn(&Tensor) -> Result<Tensor> + Clone + Send + Sync + 'static,
    classes: usize,
    target: &Tensor,
    options: CrossEntropyOptions,
) -> Result<Tensor> {
    in_chunks(samples, project, (CHUNK / classes.max(1)).max(1), target, options)
}

fn in_chunks(
    samples: &Tensor,
    project: impl Fn(&Tensor) -> Result<Tensor> + Clone + Send + Sync + 'static,
    rows: usize,
    target: &Tensor,
    options: CrossEntropyOptions,
) -> Result<Tensor> {
    let loss_of = move |samples: &Tensor, target: &Tensor, mut options: CrossEntropyOptions| {
        let logits = project(samples)?;
        let dtype = logits.dtype().widened();
        options.weight = options.weight.map(|weight| weight.to_dtype(dtype)).transpose()?;
        cross_entropy(&logits.to_dtype(dtype)?, target, options)
    };
    if samples.dim() != 2 || samples.size(0)? <= rows || target.shape() != [samples.size(0)?] {
        return loss_of(samples, target, options);
    }
    let of_chunk = if options.reduction == Reduction::None { Reduction::None } else { Reduction::Sum };
    let run = |(samples, target): (Tensor, Tensor)| {
        let (loss_of, options) = (loss_of.clone(), options.clone().reduction(of_chunk));
        checkpoint(move |inputs| loss_of(&inputs[0], &inputs[1], options.clone()), &[samples, target])
    };
    let losses =
        samples.split(rows, 0)?.into_iter().zip(target.split(rows, 0)?).map(run).collect::<Result<Vec<_>>>()?;
    if options.reduction == Reduction::None {
        return cat(&losses, 0);
    }
    let total = stack(&losses, 0)?.sum()?;
    if options.reduction == Reduction::Sum {
        return Ok(total);
    }
    let counts = target.ne(options.ignore_index)?;
    let shares = match &options.weight {
        Some(weight) => weight.index_select(0, &target.to_dtype(DType::Int64)?.mul(&counts)?)?.mul(&counts)?,
        None => counts,
    };
    total.div(shares.to_dtype(total.dtype())?.sum()?)
}

/// `cross_entropy(linear(input, linear_weight, linear_bias), target)`, which never holds more than 2^26 logits.
///
/// The input is `[N, E]` or `[E]`, and the weight `[C, E]`. A target of probabilities is not worked through in chunks.
pub fn linear_cross_entropy(
    input: &Tensor,
    linear_weight: &Tensor,
    linear_bias: Option<&Tensor>,
    target: &Tensor,
    options: CrossEntropyOptions,
) -> Result<Tensor> {
    named("linear_cross_entropy", || {
        let (ours, theirs) = (input.shape(), linear_weight.shape());
        let fits = matches!(ours.len(), 1 | 2) && theirs.len() == 2;
        ensure!(fits, Shape, "the input must be (N, E) or (E) and the weight (C, E), not {ours} and {theirs}");
        let (weight, bias) = (linear_weight.clone(), linear_bias.cloned());
        let project = move |samples: &Tensor| linear(samples, &weight, bias.as_ref());
        let dtype = input.new_zeros(0)?.autocast_float32()?.dtype();
        chunked_cross_entropy(input, project, theirs[0], target, options)?.to_dtype(dtype)
    })
}

family! {
    /// `cross_entropy(linear(input, linear_weight, linear_bias), target)`, made in chunks if the logits would be many.
    /// >>> F.linear_cross_entropy(torch.ones(2, 3), torch.eye(4, 3), torch.tensor([0, 3]))
    [F] fn linear_cross_entropy(
        input: Tensor, linear_weight: Tensor, target: Tensor; linear_bias: Option<Tensor> = None,
        weight: Option<Tensor> = None, reduction: Reduction = "mean", ignore_index: Option<i64> = None,
        label_smoothing: f64 = 0.0,
    ) => {
        let options = CrossEntropyOptions { weight, ignore_index: ignore_index.unwrap_or(-100), reduction, label_smoothing };
        linear_cross_entropy(&input, &linear_weight, linear_bias.as_ref(), &target, options)
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{GradOptions, grad};

    #[test]
    fn chunks_give_the_loss_and_the_gradients_of_the_whole() -> Result<()> {
        let draw = |shape: &[usize]| crate::randn(shape, DType::Float64);
        let (x, weight) = (draw(&[7, 3])?.requires_grad_(true)?, draw(&[5, 3])?.requires_grad_(true)?);
        let (target, shares) = (crate::tensor([0_i64, 4, -100, -100, 2, 2, 1])?, draw(&[5])?.abs()?);
        for reduction in [Reduction::Mean, Reduction::Sum, Reduction::None] {
            for (shares, smoothing) in [(None, 0.0), (Some(shares.clone()), 0.2)] {
                let options =
                    CrossEntropyOptions::default().reduction(reduction).weight(shares).label_smoothing(smoothing);
                let own = weight.clone();
                let chunked = in_chunks(&x, move |x| linear(x, &own, None), 2, &target, options.clone())?;
                let whole = cross_entropy(&linear(&x, &weight, None)?, &target, options)?;
                let with_grads = |loss: Tensor| {
                    let grads = grad(&[loss.mul(&loss)?.sum()?], &[&x, &weight], GradOptions::default())?;
                    cat(&[loss.ravel()?, grads[0].ravel()?, grads[1].ravel()?], 0)
                };
                assert!(with_grads(chunked)?.sub(with_grads(whole)?)?.abs()?.max()?.item::<f64>()? < 1e-9);
            }
        }
        Ok(())
    }
}
