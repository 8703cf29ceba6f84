//! Norms for inputs of shape `[N, C, ...]`, with a weight per channel.

use super::fused::{NormKind, NormOptions, Normalize, NormalizeBackward, Partition, Statistics, check_parameter, run};
use crate::base::{Result, Shape, bail, ensure, named, options};
use crate::dispatch::Autocast;
use crate::signature::family;
use crate::tensor::{Tensor, is_grad_enabled, no_grad};

/// Standardises each channel over all samples.
#[derive(Clone)]
pub struct BatchNorm {
    /// Whether the statistics are the input's own, not given ones.
    pub training: bool,
}

/// Standardises each group of channels of each sample.
#[derive(Clone)]
pub struct GroupNorm {
    /// How many groups there are. It is positive, and divides the channels.
    pub groups: usize,
}

impl NormKind for BatchNorm {
    const NODE_NAME: &str = "NativeBatchNormBackward0";

    fn partition(&self, shape: &Shape) -> Partition {
        let [samples, channels, plane] = shape.split_at_dim(1);
        Partition {
            sizes: [samples, channels, 1, plane],
            statistics: if self.training { Statistics::Batch } else { Statistics::Given },
            statistic_shape: [channels].into(),
            weight_shape: [channels].into(),
        }
    }
}

impl NormKind for GroupNorm {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;
    const NODE_NAME: &str = "NativeGroupNormBackward0";

    fn partition(&self, shape: &Shape) -> Partition {
        let [samples, channels, plane] = shape.split_at_dim(1);
        Partition {
            sizes: [samples, self.groups, channels / self.groups, plane],
            statistics: Statistics::Sample,
            statistic_shape: [samples, self.groups].into(),
            weight_shape: [channels].into(),
        }
    }
}

options! {
    /// The options of [`batch_norm`] and [`instance_norm`].
    pub struct RunningNormOptions {
        /// A mean per channel. It is updated in place when the input's own statistics are used.
        running_mean: Option<Tensor> = None,
        /// An unbiased variance per channel, likewise.
        running_var: Option<Tensor> = None,
        /// Scales each standardised channel.
        weight: Option<Tensor> = None,
        /// Is added to each channel last.
        bias: Option<Tensor> = None,
        /// The share of the input's statistics in the updated running ones.
        momentum: f64 = 0.1,
        /// Is added to the variance.
        eps: f64 = 1e-5,
    }
}

/// The samples, the channels and the elements in each channel of a sample.
fn sizes(input: &Tensor) -> Result<[usize; 3]> {
    let shape = input.shape();
    ensure!(shape.len() >= 2, Shape, "the input must have shape [N, C, ...], not {shape}");
    Ok(shape.split_at_dim(1))
}

impl RunningNormOptions {
    fn affine(&self) -> NormOptions {
        NormOptions { weight: self.weight.clone(), bias: self.bias.clone(), eps: self.eps }
    }

    /// The running mean and variance, checked against the input.
    fn running(&self, input: &Tensor) -> Result<Option<[&Tensor; 2]>> {
        let running = match (&self.running_mean, &self.running_var) {
            (Some(mean), Some(variance)) => [mean, variance],
            (None, None) => return Ok(None),
            _ => bail!(Argument, "give both running_mean and running_var, or neither"),
        };
        let channels = Shape::from([input.size(1)?]);
        for (name, tensor) in ["running_mean", "running_var"].into_iter().zip(running) {
            check_parameter(name, (&tensor.shape(), tensor.dtype()), (&channels, input.dtype()))?;
            ensure!(!(tensor.requires_grad() && is_grad_enabled()), Autograd, "{name} has no gradient; detach() it");
        }
        Ok(Some(running))
    }

    fn normalize_by_running(&self, input: &Tensor) -> Result<Tensor> {
        let Some(running) = self.running(input)? else {
            bail!(Argument, "running_mean and running_var are needed unless the input's own statistics are used");
        };
        let [output, ..] = run(BatchNorm { training: false }, input, &self.affine(), &running)?;
        Ok(output)
    }

    /// Moves the running statistics toward a mean and a biased variance, which were taken over `count` elements.
    fn update(&self, running: [&Tensor; 2], observed: [Tensor; 2], count: usize) -> Result<()> {
        let _unrecorded = no_grad();
        let corrections = [1.0, count as f64 / (count as f64 - 1.0)];
        for ((running, observed), correction) in running.into_iter().zip(observed).zip(corrections) {
            let kept = running.to_dtype(observed.dtype())?.mul(1.0 - self.momentum)?;
            running.copy_(&kept.add_scaled(observed, self.momentum * correction)?)?;
        }
        Ok(())
    }
}

/// Gives each channel of `[N, C, ...]` mean 0 and variance 1 over the batch, then scales and shifts it.
///
/// If `training`, it uses the batch's statistics and updates any running ones; if not, it uses the running ones.
/// Parameters and statistics may be float32 beside a float16 or bfloat16 input.
pub fn batch_norm(input: &Tensor, training: bool, options: RunningNormOptions) -> Result<Tensor> {
    named("batch_norm", || {
        let (shape, eps) = (input.shape(), options.eps);
        if shape == [0] {
            return batch_norm(&input.view([0, 0])?, training, options)?.view(0);
        }
        let [samples, _, plane] = sizes(input)?;
        ensure!(
            eps > 0.0 || (eps == 0.0 && !training),
            Argument,
            "eps must be positive, or 0 in evaluation, not {eps}"
        );
        if !training {
            return options.normalize_by_running(input);
        }
        ensure!(
            samples * plane != 1,
            Shape,
            "training needs more than one value per channel, which shape {shape} lacks; \
             call eval(), or give the DataLoader drop_last=True"
        );
        let running = options.running(input)?;
        let [output, mean, variance] = run(BatchNorm { training }, input, &options.affine(), &[])?;
        if let Some(running) = running.filter(|_| shape.numel() > 0) {
            options.update(running, [mean, variance], samples * plane)?;
        }
        Ok(output)
    })
}

/// Gives each channel of each sample of `[N, C, ...]` mean 0 and variance 1, then scales and shifts it.
///
/// If `use_input_stats`, any running statistics are updated; if not, they are used instead of the samples' own.
pub fn instance_norm(input: &Tensor, use_input_stats: bool, options: RunningNormOptions) -> Result<Tensor> {
    named("instance_norm", || {
        let ([_, channels, plane], shape) = (sizes(input)?, input.shape());
        if !use_input_stats {
            return options.normalize_by_running(input);
        }
        ensure!(plane != 1, Shape, "each channel of a sample needs more than one value, which shape {shape} lacks");
        let running = options.running(input)?;
        let [output, means, inverse_deviations] =
            run(GroupNorm { groups: channels.max(1) }, input, &options.affine(), &[])?;
        if let Some(running) = running.filter(|_| shape.numel() > 0) {
            let variance = inverse_deviations.pow(-2)?.mean_dim(0, false)?.sub(options.eps)?.maximum(0)?;
            options.update(running, [means.mean_dim(0, false)?, variance], plane)?;
        }
        Ok(output)
    })
}

pub(crate) fn check_groups(groups: usize, channels: usize) -> Result<()> {
    let divides = groups > 0 && channels.is_multiple_of(groups);
    ensure!(divides, Argument, "{channels} channels do not divide into {groups} equal groups");
    Ok(())
}

/// Gives each group of channels of each sample of `[N, C, ...]` mean 0 and variance 1, then scales and shifts each
/// channel.
pub fn group_norm(input: &Tensor, num_groups: usize, options: NormOptions) -> Result<Tensor> {
    named("group_norm", || {
        let ([samples, channels, plane], shape) = (sizes(input)?, input.shape());
        check_groups(num_groups, channels)?;
        ensure!(channels * plane > 0, Shape, "only the batch may be empty, not the samples as in shape {shape}");
        let values = samples * (channels / num_groups) * plane;
        ensure!(values != 1, Shape, "{num_groups} groups of shape {shape} have one value each; use fewer groups");
        let [output, ..] = run(GroupNorm { groups: num_groups }, input, &options, &[])?;
        Ok(output)
    })
}

family! {
    ops: [
        Normalize<BatchNorm> = "batch_norm", NormalizeBackward<BatchNorm> = "batch_norm_backward",
        Normalize<GroupNorm> = "group_norm", NormalizeBackward<GroupNorm> = "group_norm_backward",
    ];

    /// Gives each channel mean 0 and variance 1 over the batch, or by running statistics, which training updates.
    /// >>> F.batch_norm(torch.tensor([[1.0, 2.0], [3.0, 8.0]]), torch.zeros(2), torch.ones(2), training=True)
    [F] fn batch_norm(
        input: Tensor, running_mean: Option<Tensor>, running_var: Option<Tensor>, weight: Option<Tensor> = None,
        bias: Option<Tensor> = None, training: bool = false, momentum: f64 = 0.1, eps: f64 = 1e-5,
    ) => batch_norm(&input, training, RunningNormOptions { running_mean, running_var, weight, bias, momentum, eps });
    /// Gives each channel of each sample mean 0 and variance 1, then scales and shifts it.
    /// >>> F.instance_norm(torch.tensor([[[1.0, 2.0, 6.0]]]))
    [F] fn instance_norm(
        input: Tensor, running_mean: Option<Tensor> = None, running_var: Option<Tensor> = None,
        weight: Option<Tensor> = None, bias: Option<Tensor> = None, use_input_stats: bool = true, momentum: f64 = 0.1,
        eps: f64 = 1e-5,
    ) => {
        let options = RunningNormOptions { running_mean, running_var, weight, bias, momentum, eps };
        instance_norm(&input, use_input_stats, options)
    };
    /// Gives each group of channels of each sample mean 0 and variance 1, then scales and shifts each channel.
    /// >>> F.group_norm(torch.tensor([[1.0, 2.0, 6.0, 0.0]]), 2)
    [torch, F] fn group_norm(
        input: Tensor, num_groups: usize, weight: Option<Tensor> = None, bias: Option<Tensor> = None, eps: f64 = 1e-5,
    ) => group_norm(&input, num_groups, NormOptions { weight, bias, eps });
}
