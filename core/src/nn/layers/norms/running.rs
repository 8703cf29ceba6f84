//! Norms that can keep running statistics in training, for use in evaluation.

use super::stateless::{bare, register_affine, shown_bias};
use crate::base::{DType, Device, Result, ensure, options, warn_once};
use crate::nn::Module;
use crate::nn::layers::builtin::{layer, shown};
use crate::ops::{RunningNormOptions, TensorOptions, batch_norm, full, instance_norm};
use crate::signature::family;
use crate::tensor::Tensor;

/// Each buffer and the value that it starts with. The last is a 0-dim count.
const BUFFERS: [(&str, i64); 3] = [("running_mean", 0), ("running_var", 1), (COUNT, 0)];
const COUNT: &str = "num_batches_tracked";

/// Declares the options of one kind of norm. The kinds differ in whether they have parameters and buffers by default.
macro_rules! running_options {
    ($($(#[$meta:meta])* pub struct $name:ident: $stateful:literal;)+) => {$(
        options! {
            $(#[$meta])*
            pub struct $name {
                /// Is added to the variance.
                eps: f64 = 1e-5,
                /// The share of each batch in the running statistics. With `None`, a batch norm averages all
                /// batches equally, and an instance norm leaves its statistics as they are.
                momentum: Option<f64> = Some(0.1),
                /// Whether the layer has parameters for each channel.
                affine: bool = $stateful,
                /// Whether those include a bias.
                bias: bool = true,
                /// Whether the layer keeps running statistics. If not, evaluation uses the input's own.
                track_running_stats: bool = $stateful,
                /// Where the parameters and buffers are.
                device: Device = Device::CPU,
                /// The dtype of the parameters and statistics.
                dtype: DType = DType::Float32,
            }
        }

        impl $name {
            fn build(self, layer: Module, num_features: usize) -> Result<Module> {
                layer.set_attribute("num_features", num_features)?;
                layer.set_attribute("eps", self.eps)?;
                layer.set_attribute("momentum", self.momentum)?;
                layer.set_attribute("affine", self.affine)?;
                layer.set_attribute("track_running_stats", self.track_running_stats)?;
                let place = TensorOptions::from(self.device).dtype(self.dtype);
                register_affine(&layer, &[num_features].into(), &[self.affine, self.affine && self.bias], &place)?;
                register_buffers(&layer, self.track_running_stats.then_some(num_features), &place)?;
                Ok(layer)
            }
        }
    )+};
}

running_options! {
    /// The options of [`BatchNorm1d`], [`BatchNorm2d`] and [`BatchNorm3d`].
    pub struct BatchNormOptions: true;
    /// The options of [`InstanceNorm1d`], [`InstanceNorm2d`] and [`InstanceNorm3d`].
    pub struct InstanceNormOptions: false;
}

fn register_buffers(layer: &Module, channels: Option<usize>, place: &TensorOptions) -> Result<()> {
    for (name, value) in BUFFERS {
        let buffer = channels.map(|channels| match name {
            COUNT => full((), value, place.clone().dtype(DType::Int64)),
            _ => full(channels, value, place.clone()),
        });
        layer.register_buffer(name, buffer.transpose()?, true)?;
    }
    Ok(())
}

pub(in crate::nn::layers) fn reset_running_stats(layer: &Module) -> Result<()> {
    for (name, value) in BUFFERS {
        layer.get::<Option<Tensor>>(name)?.map(|buffer| buffer.fill_(value)).transpose()?;
    }
    Ok(())
}

fn extra_repr(layer: &Module) -> String {
    let (before, after) = (shown(layer, &["eps", "momentum", "affine"]), shown(layer, &["track_running_stats"]));
    format!("{}, {before}, {}, {after}", bare(layer, "num_features"), shown_bias(layer))
}

/// The layer's settings, once the input has one of the `ranks`.
fn settings(layer: &Module, input: &Tensor, ranks: &[usize]) -> Result<RunningNormOptions> {
    let expected = || ranks.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
    let shape = input.shape();
    ensure!(ranks.contains(&shape.len()), Shape, "the input must have {} dimensions, not shape {shape}", expected());
    Ok(RunningNormOptions {
        running_mean: layer.get("running_mean")?,
        running_var: layer.get("running_var")?,
        weight: layer.get("weight")?,
        bias: layer.get("bias")?,
        momentum: layer.get::<Option<f64>>("momentum")?.unwrap_or(0.0),
        eps: layer.get("eps")?,
    })
}

fn over_batch(layer: &Module, input: &Tensor, ranks: &[usize]) -> Result<Tensor> {
    let mut options = settings(layer, input, ranks)?;
    if !layer.training() {
        return batch_norm(input, options.running_mean.is_none() && options.running_var.is_none(), options);
    }
    if !layer.get::<bool>("track_running_stats")? {
        return batch_norm(input, true, options.running_mean(None).running_var(None));
    }
    let Some(count) = layer.get::<Option<Tensor>>(COUNT)? else { return batch_norm(input, true, options) };
    if layer.get::<Option<f64>>("momentum")?.is_none() {
        options.momentum = (count.item::<f64>()? + 1.0).recip();
    }
    // A batch that is refused is not counted.
    let output = batch_norm(input, true, options)?;
    count.add_(1)?;
    Ok(output)
}

/// The first of the `ranks` is that of an input without a batch.
fn over_instances(layer: &Module, input: &Tensor, ranks: &[usize]) -> Result<Tensor> {
    let (options, batched) = (settings(layer, input, ranks)?, input.dim() != ranks[0]);
    let (channels, expected) = (input.size(batched.into())?, layer.get::<usize>("num_features")?);
    if channels != expected && options.weight.is_none() {
        warn_once(format!("{} was made for {expected} channels, and is given {channels}", layer.class_name()));
    }
    let use_input_stats = layer.training() || !layer.get::<bool>("track_running_stats")?;
    match batched {
        true => instance_norm(input, use_input_stats, options),
        false => instance_norm(&input.unsqueeze(0)?, use_input_stats, options)?.squeeze_dim(0),
    }
}

macro_rules! running_norms {
    ($(
        #[doc = $doc:literal]
        pub struct $name:ident: $options:ident, $stateful:literal, $forward:ident $ranks:tt, $example:literal;
    )+) => {
        $(
            layer! {
                #[doc = $doc]
                pub struct $name;
                forward: |layer, input| $forward(layer, input, &$ranks);
                extra_repr: extra_repr;
            }

            impl $name {
                /// A float32 layer on the CPU, for inputs with `num_features` channels.
                pub fn new(num_features: usize) -> Result<Self> {
                    Self::with_options(num_features, $options::default())
                }

                /// A layer with the given options.
                pub fn with_options(num_features: usize, options: $options) -> Result<Self> {
                    options.build(Self::KIND.create(&[])?, num_features).map(Self)
                }

                /// Returns the running statistics, if there are any, to what they were at first.
                pub fn reset_running_stats(&self) -> Result<()> {
                    reset_running_stats(self)
                }
            }
        )+

        family! {
            $(
                #[doc = $doc]
                #[doc = concat!(">>> nn.", stringify!($name), "(2)(torch.randn(", $example, ")).shape")]
                [nn] fn $name(
                    num_features: usize, eps: f64 = 1e-5, momentum: Option<f64> = 0.1, affine: bool = $stateful,
                    track_running_stats: bool = $stateful, device: Option<Device> = None, dtype: Option<DType> = None;
                    bias: bool = true
                ) => {
                    let (device, dtype) = (device.unwrap_or_default(), dtype.unwrap_or_default());
                    let options = $options { eps, momentum, affine, bias, track_running_stats, device, dtype };
                    $name::with_options(num_features, options)
                };
            )+
            /// Returns the running statistics of a batch or instance norm to what they were at first.
            /// >>> nn.BatchNorm1d(2).reset_running_stats()
            [Module] fn reset_running_stats(module: Module) => reset_running_stats(&module);
        }
    };
}

running_norms! {
    /// Standardises each channel of `[N, C]` or `[N, C, L]` over the batch, or in evaluation by running statistics.
    pub struct BatchNorm1d: BatchNormOptions, true, over_batch [2, 3], "4, 2";
    /// Standardises each channel of `[N, C, H, W]` over the batch, or in evaluation by running statistics.
    pub struct BatchNorm2d: BatchNormOptions, true, over_batch [4], "4, 2, 3, 3";
    /// Standardises each channel of `[N, C, D, H, W]` over the batch, or in evaluation by running statistics.
    pub struct BatchNorm3d: BatchNormOptions, true, over_batch [5], "4, 2, 3, 3, 3";
    /// Standardises each channel of each sample of `[N, C, L]` or `[C, L]`.
    pub struct InstanceNorm1d: InstanceNormOptions, false, over_instances [2, 3], "4, 2, 3";
    /// Standardises each channel of each sample of `[N, C, H, W]` or `[C, H, W]`.
    pub struct InstanceNorm2d: InstanceNormOptions, false, over_instances [3, 4], "4, 2, 3, 3";
    /// Standardises each channel of each sample of `[N, C, D, H, W]` or `[C, D, H, W]`.
    pub struct InstanceNorm3d: InstanceNormOptions, false, over_instances [4, 5], "4, 2, 3, 3, 3";
}
