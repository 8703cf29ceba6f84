//! The norms over trailing dimensions.

use super::fused::Norm;
use crate::ops::prelude::*;

operators! {
    // NN norm/layer_norm_v4 and norm/layer_norm_grad_v3
    Nn LayerNorm(
        x: In, sizes: Ints, weight: Maybe<In>, bias: Maybe<In>, eps: f64, out: Out, mean: Maybe<Out>, rstd: Maybe<Out>
    ) = layer_norm(x, &sizes, [weight, bias], eps, out, [mean, rstd]);
    Nn FastLayerNorm(
        x: In, sizes: Ints, weight: Maybe<In>, bias: Maybe<In>, eps: f64, out: Out, mean: Maybe<Out>, rstd: Maybe<Out>
    ) = layer_norm(x, &sizes, [weight, bias], eps, out, [mean, rstd]);
    Nn LayerNormBackward(
        grad: In, x: In, sizes: Ints, mean: In, rstd: In, weight: Maybe<In>, bias: Maybe<In>, mask: Bools,
        grad_x: Maybe<Out>, grad_weight: Maybe<Out>, grad_bias: Maybe<Out>
    ) = {
        let norm = Norm::layer(x, &Dims::from_c(&sizes, "normalizedShape")?, [weight, bias])?;
        let outputs = wanted(&mask, [grad_x, grad_weight, grad_bias])?;
        // op_api/aclnn_layer_norm_backward.cpp then only zeroes the gradients.
        if x.is_empty() {
            return kernel(move |memory| outputs.into_iter().flatten().try_for_each(|out| memory.fill(out, Num::ZERO)));
        }
        let statistics = (Some(norm.statistic(mean)?), rstd.like(mean)?);
        norm.backward(grad, statistics, CORE_FLOATS, outputs)
    };
    // NN norm/rms_norm and norm/rms_norm_grad, which lists rstd without the ones that the forward pass leaves.
    Nn RmsNorm(x: In, weight: In, eps: f64, out: Out, rstd: Out) = {
        let norm = Norm::rms(x, weight)?;
        norm.forward(eps, [Some(out.like(x)?), None, Some(norm.statistic(rstd.of_type(Float32)?)?)])
    };
    Nn RmsNormGrad(grad: In, x: In, rstd: In, weight: In, grad_x: Out, grad_weight: Out) = {
        let norm = Norm::rms(x.ranked(2..=8)?, weight)?;
        rstd.of_type(Float32)?.shaped(&x.shape[..x.rank() - weight.rank()]).or(norm.statistic(rstd))?;
        norm.backward(grad, (None, rstd), Types::of(&[Float32]), [Some(grad_x), Some(grad_weight), None])
    };
}

fn layer_norm(
    x: Tensor,
    sizes: &[i64],
    affine: [Option<Tensor>; 2],
    eps: f64,
    out: Tensor,
    [mean, rstd]: [Option<Tensor>; 2],
) -> Result<Kernel> {
    let (norm, out) = (Norm::layer(x, &Dims::from_c(sizes, "normalizedShape")?, affine)?, out.like(x)?);
    // Without rows the operator returns at once, and torch_npu gives it statistics of shape [0].
    if norm.groups.count == 0 {
        return kernel(|_| Ok(()));
    }
    check(mean, |mean| norm.statistic(mean)).and(check(rstd, |rstd| norm.statistic(rstd)))?;
    norm.forward(eps, [Some(out), mean, rstd])
}
