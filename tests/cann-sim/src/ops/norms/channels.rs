//! The norms over channels.

use super::fused::Norm;
use crate::ops::prelude::*;

operators! {
    // NN norm/group_norm and norm/group_norm_grad
    Nn GroupNorm(
        x: In, weight: Maybe<In>, bias: Maybe<In>, batch: i64, channels: i64, plane: i64, groups: i64, eps: f64,
        out: Out, mean: Out, rstd: Out
    ) = {
        require!(eps > 0.0, "eps must be positive");
        let norm = Norm::group(x, [batch, channels, plane, groups], [weight, bias])?;
        norm.forward(eps, [out.like(x)?, norm.statistic(mean.of_type(x.dtype)?)?, rstd.like(mean)?].map(Some))
    };
    Nn GroupNormBackward(
        grad: In, x: In, mean: In, rstd: In, weight: Maybe<In>, batch: i64, channels: i64, plane: i64, groups: i64,
        mask: Bools, grad_x: Maybe<Out>, grad_weight: Maybe<Out>, grad_bias: Maybe<Out>
    ) = {
        let norm = Norm::group(x, [batch, channels, plane, groups], [weight, None])?;
        require!(!is_910b() || channels / groups <= 8000, "a group has more than 8000 channels");
        require!(mean.count() == norm.groups.count, "mean must have N * group elements");
        let statistics = (Some(mean.of_type(x.dtype)?), rstd.like(mean)?);
        norm.backward(grad, statistics, Types::of(&[x.dtype]), wanted(&mask, [grad_x, grad_weight, grad_bias])?)
    };
    // NN norm/batch_norm_v3 and norm/batch_norm_grad_v3. `saveInvstd` is the variance, except on a 950.
    Nn BatchNorm(
        x: In, weight: Maybe<In>, bias: Maybe<In>, running_mean: Maybe<Out>, running_variance: Maybe<Out>,
        training: bool, momentum: f64, eps: f64, out: Out, mean: Maybe<Out>, variance: Maybe<Out>
    ) = {
        let saved = training.then_some([mean, variance]);
        Norm::batch(x, [weight, bias])?.batch_forward([running_mean, running_variance], saved, momentum, eps, out)
    };
    Nn BatchNormBackward(
        grad: In, x: In, weight: Maybe<In>, running_mean: Maybe<In>, running_variance: Maybe<In>, mean: Maybe<In>,
        variance: Maybe<In>, training: bool, eps: f64, mask: Bools, grad_x: Maybe<Out>, grad_weight: Maybe<Out>,
        grad_bias: Maybe<Out>
    ) = {
        let statistics = if training { [mean, variance] } else { [running_mean, running_variance] };
        let outputs = wanted(&mask, [grad_x, grad_weight, grad_bias])?;
        Norm::batch(x, [weight, None])?.batch_backward(grad, statistics, training, eps, outputs)
    };
}
