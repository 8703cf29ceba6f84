//! Convolution layers.

use super::settings::{for_each_axis, shown_tuples};
use crate::base::{DType, Device, Ints, Result, bail, ensure, named, options};
use crate::nn::layers::builtin::{Builtin, layer};
use crate::nn::{Module, parameter};
use crate::ops::image::conv_functions::{conv, conv_transpose, group_count};
use crate::ops::image::volume_conv::{KernelAxis, convolve, convolve_transposed};
use crate::ops::{ConvOptions, ConvTransposeOptions, PadMode, Padding, TensorOptions, pad, zeros};
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

options! {
    /// The options of [`Conv1d`], [`Conv2d`] and [`Conv3d`]. Ints are one for all spatial dimensions, or one for each.
    pub struct ConvLayerOptions {
        /// The distance between the kernel's positions.
        stride: Ints = 1.into(),
        /// How much is added around the input.
        padding: Padding = 0.into(),
        /// The distance between the kernel's taps.
        dilation: Ints = 1.into(),
        /// The number of blocks of channels that are convolved apart.
        groups: i64 = 1,
        /// Whether the layer has a bias.
        bias: bool = true,
        /// What is added: "zeros", "reflect", "replicate" or "circular".
        padding_mode: String = "zeros".into(),
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

options! {
    /// The options of [`ConvTranspose2d`] and its kin, which mirror [`ConvLayerOptions`].
    pub struct ConvTransposeLayerOptions {
        /// The distance in the output between neighbours of the input.
        stride: Ints = 1.into(),
        /// What is cut from both sides of the output.
        padding: Ints = 0.into(),
        /// What is added to the end of the output.
        output_padding: Ints = 0.into(),
        /// The number of blocks of channels that are convolved apart.
        groups: i64 = 1,
        /// Whether the layer has a bias.
        bias: bool = true,
        /// The distance between the kernel's taps.
        dilation: Ints = 1.into(),
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

/// What a layer is made from. Only a transposed one has an output padding.
struct Recipe {
    channels: [usize; 2],
    kernel_size: Ints,
    output_padding: Option<Ints>,
    options: ConvLayerOptions,
}

impl ConvLayerOptions {
    fn recipe(self, channels: [usize; 2], kernel_size: Ints) -> Recipe {
        Recipe { channels, kernel_size, output_padding: None, options: self }
    }
}

impl ConvTransposeLayerOptions {
    fn recipe(self, channels: [usize; 2], kernel_size: Ints) -> Recipe {
        let Self { stride, padding, output_padding, groups, bias, dilation, device, dtype } = self;
        let options = ConvLayerOptions { stride, dilation, groups, bias, device, dtype, ..Default::default() };
        Recipe { channels, kernel_size, output_padding: Some(output_padding), options: options.padding(padding) }
    }
}

impl Recipe {
    fn create(self, kind: &'static Builtin, axes: usize) -> Result<Module> {
        let Self { channels: [inputs, outputs], kernel_size, output_padding, options } = self;
        let ConvLayerOptions { stride, padding, dilation, groups, bias, padding_mode, device, dtype } = options;
        let (count, transposed) = (group_count(groups)?, output_padding.is_some());
        let divides = inputs.is_multiple_of(count) && outputs.is_multiple_of(count);
        ensure!(divides, Argument, "groups={groups} must divide in_channels={inputs} and out_channels={outputs}");
        pad_mode(&padding_mode)?;
        let options = ConvOptions { stride, padding, dilation, groups };
        let size: Vec<_> = options.kernel_axes(axes, &kernel_size)?.iter().map(|axis| axis.size).collect();
        let padding = match &options.padding {
            Padding::Each(amounts) => for_each_axis(amounts, axes),
            Padding::Valid => "valid".into(),
            Padding::Same => "same".into(),
        };
        let layer = kind.create(&[
            ("in_channels", inputs.into()),
            ("out_channels", outputs.into()),
            ("kernel_size", for_each_axis(&kernel_size, axes)),
            ("stride", for_each_axis(&options.stride, axes)),
            ("padding", padding),
            ("dilation", for_each_axis(&options.dilation, axes)),
            ("transposed", transposed.into()),
            ("output_padding", for_each_axis(output_padding.as_deref().unwrap_or(&[0]), axes)),
            ("groups", groups.into()),
            ("padding_mode", padding_mode.into()),
        ])?;
        let leading = if transposed { [inputs, outputs / count] } else { [outputs, inputs / count] };
        let fan_in = size.iter().fold(leading[1] as f64, |fan, &size| fan * size as f64);
        let (bound, place) = (fan_in.max(1.0).sqrt().recip(), TensorOptions::from(device).dtype(dtype));
        let drawn = |shape: &[usize]| parameter(&zeros(shape, place.clone())?.uniform_(-bound, bound)?);
        layer.register_parameter("weight", drawn(&[&leading, &size[..]].concat())?)?;
        layer.register_parameter("bias", bias.then(|| drawn(&[outputs])).transpose()?)?;
        Ok(layer)
    }
}

/// `None` for zeros, which the convolution adds itself.
fn pad_mode(name: &str) -> Result<Option<PadMode>> {
    match name {
        "zeros" => Ok(None),
        "reflect" | "replicate" | "circular" => PadMode::from_name(name, None).map(Some),
        _ => bail!(Argument, "padding_mode is \"zeros\", \"reflect\", \"replicate\" or \"circular\", not {name:?}"),
    }
}

fn plain(axes: usize, layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let ([input], weight) = (arguments.tensors(["input"])?, layer.tensor("weight")?);
    let (stride, dilation, bias) = (layer.get("stride")?, layer.get("dilation")?, layer.get::<Option<Tensor>>("bias")?);
    let options = ConvOptions { stride, padding: layer.get("padding")?, dilation, groups: layer.get("groups")? };
    let apply = |input: &Tensor, options: &ConvOptions| match axes {
        3 => convolve(input, &weight, bias.as_ref(), options),
        _ => conv(axes, input, &weight, bias.as_ref(), options),
    };
    let Some(mode) = pad_mode(&layer.get::<String>("padding_mode")?)? else {
        return apply(input, &options);
    };
    let kernel = options.kernel_axes(axes, &layer.get::<Ints>("kernel_size")?)?;
    let widths: Ints = kernel.iter().rev().flat_map(|axis| axis.margins).collect();
    apply(&pad(input, widths, mode)?, &options.padding(0))
}

fn transposed(axes: usize, layer: &Module, arguments: Arguments<'_>) -> Result<Tensor> {
    let [input, output_size] = arguments.bind(["input", "output_size"])?;
    let input: Tensor = setting("input", input.cloned())?;
    let (stride, padding, dilation): (Ints, Ints, Ints) =
        (layer.get("stride")?, layer.get("padding")?, layer.get("dilation")?);
    let output_padding = match setting::<Option<Ints>>("output_size", Some(output_size.cloned().unwrap_or_default()))? {
        Some(size) => {
            let plain =
                ConvOptions::default().stride(stride.clone()).padding(padding.clone()).dilation(dilation.clone());
            padding_to_reach(&size, &plain.kernel_axes(axes, &layer.get::<Ints>("kernel_size")?)?, &input)?
        }
        None => layer.get("output_padding")?,
    };
    let options = ConvTransposeOptions { stride, padding, output_padding, groups: layer.get("groups")?, dilation };
    let (weight, bias) = (layer.tensor("weight")?, layer.get::<Option<Tensor>>("bias")?);
    match axes {
        3 => convolve_transposed(&input, &weight, bias.as_ref(), &options),
        _ => conv_transpose(axes, &input, &weight, bias.as_ref(), &options),
    }
}

/// The output padding that gives `size`, which lists the spatial dimensions or all of them.
fn padding_to_reach(size: &[i64], kernel: &[KernelAxis], input: &Tensor) -> Result<Ints> {
    let axes = kernel.len();
    let counted = size.len() == axes || size.len() == input.dim().max(axes);
    ensure!(counted, Argument, "output_size must list {axes} or {} sizes, not {size:?}", input.dim());
    let extra = |(dim, (axis, &wanted)): (i64, (&KernelAxis, &i64))| {
        let [len, stride, extent, padding] =
            [input.size(dim)?, axis.stride, axis.extent, axis.margins[0]].map(|n| n as i128);
        let least = (len - 1) * stride + extent - 2 * padding;
        let (extra, most) = (i128::from(wanted) - least, least + stride - 1);
        ensure!((0..stride).contains(&extra), Argument, "an output_size of {wanted} is not from {least} to {most}");
        Ok(extra as i64)
    };
    (-(axes as i64)..).zip(kernel.iter().zip(&size[size.len() - axes..])).map(extra).collect()
}

fn describe(layer: &Module) -> String {
    let differs = |name: &str, usual: i64| !layer.get::<Ints>(name).is_ok_and(|all| all.iter().all(|&n| n == usual));
    let optional = [("padding", 0), ("dilation", 1), ("output_padding", 0), ("groups", 1)];
    let mut names = vec!["kernel_size", "stride"];
    names.extend(optional.into_iter().filter(|&(name, usual)| differs(name, usual)).map(|(name, _)| name));
    let [inputs, outputs] = ["in_channels", "out_channels"].map(|name| layer.attribute(name).unwrap_or_default());
    let bias = if layer.tensor("bias").is_ok() { "" } else { ", bias=False" };
    let mode = match layer.attribute("padding_mode") {
        Some(Value::Str(mode)) if mode != "zeros" => format!(", padding_mode={mode}"),
        _ => String::new(),
    };
    format!("{inputs}, {outputs}, {}{bias}{mode}", shown_tuples(layer, &names))
}

macro_rules! layers {
    ($($(#[$doc:meta])* pub struct $name:ident($options:ty) = $forward:ident($axes:literal);)+) => {$(
        layer! {
            $(#[$doc])*
            pub struct $name;
            forward: |layer, ..arguments| $forward($axes, layer, arguments);
            extra_repr: describe;
        }

        impl $name {
            /// A float32 layer on the CPU, with a bias, a stride of 1 and no padding.
            pub fn new(in_channels: usize, out_channels: usize, kernel_size: impl Into<Ints>) -> Result<Self> {
                Self::with_options(in_channels, out_channels, kernel_size, <$options>::default())
            }

            /// A layer with the given options.
            pub fn with_options(
                in_channels: usize,
                out_channels: usize,
                kernel_size: impl Into<Ints>,
                options: $options,
            ) -> Result<Self> {
                let recipe = options.recipe([in_channels, out_channels], kernel_size.into());
                named(stringify!($name), || recipe.create(Self::KIND, $axes)).map(Self)
            }
        }
    )+};
}

layers! {
    /// [`conv1d`](crate::ops::conv1d) as a module, with PyTorch's initial values.
    pub struct Conv1d(ConvLayerOptions) = plain(1);
    /// [`conv2d`](crate::ops::conv2d) as a module, with PyTorch's initial values.
    pub struct Conv2d(ConvLayerOptions) = plain(2);
    /// [`conv3d`](crate::ops::conv3d) as a module, with PyTorch's initial values.
    pub struct Conv3d(ConvLayerOptions) = plain(3);
    /// [`conv_transpose1d`](crate::ops::conv_transpose1d) as a module. A call may also name an `output_size`.
    pub struct ConvTranspose1d(ConvTransposeLayerOptions) = transposed(1);
    /// [`conv_transpose2d`](crate::ops::conv_transpose2d) as a module. A call may also name an `output_size`.
    pub struct ConvTranspose2d(ConvTransposeLayerOptions) = transposed(2);
    /// [`conv_transpose3d`](crate::ops::conv_transpose3d) as a module. A call may also name an `output_size`.
    pub struct ConvTranspose3d(ConvTransposeLayerOptions) = transposed(3);
}

fn require_zeros(padding_mode: &str) -> Result<()> {
    ensure!(padding_mode == "zeros", Argument, "the only padding_mode of a transposed convolution is \"zeros\"");
    Ok(())
}

family! {
    /// A learnt convolution of `[N, in_channels, L]`. `padding` may be "same" or "valid".
    /// >>> nn.Conv1d(2, 4, 3, padding=1)(torch.ones(1, 2, 5)).shape
    [nn] fn Conv1d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1, bias: bool = true, padding_mode: String = "zeros",
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => Conv1d::with_options(in_channels, out_channels, kernel_size, ConvLayerOptions {
        stride, padding, dilation, groups, bias, padding_mode,
        device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
    });
    /// A learnt transposed convolution of `[N, in_channels, L]`. A call may also name an `output_size`.
    /// >>> nn.ConvTranspose1d(2, 4, 2, stride=2)(torch.ones(1, 2, 5)).shape
    [nn] fn ConvTranspose1d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, bias: bool = true, dilation: Ints = 1,
        padding_mode: String = "zeros", device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        require_zeros(&padding_mode)?;
        ConvTranspose1d::with_options(in_channels, out_channels, kernel_size, ConvTransposeLayerOptions {
            stride, padding, output_padding, groups, bias, dilation,
            device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
        })
    };
    /// A learnt convolution of `[N, in_channels, H, W]`. `padding` may be "same" or "valid".
    /// >>> nn.Conv2d(2, 4, 3, padding=1)(torch.ones(1, 2, 5, 5)).shape
    [nn] fn Conv2d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1, bias: bool = true, padding_mode: String = "zeros",
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => Conv2d::with_options(in_channels, out_channels, kernel_size, ConvLayerOptions {
        stride, padding, dilation, groups, bias, padding_mode,
        device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
    });
    /// A learnt transposed convolution of `[N, in_channels, H, W]`. A call may also name an `output_size`.
    /// >>> nn.ConvTranspose2d(2, 4, 2, stride=2)(torch.ones(1, 2, 5, 5)).shape
    [nn] fn ConvTranspose2d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, bias: bool = true, dilation: Ints = 1,
        padding_mode: String = "zeros", device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        require_zeros(&padding_mode)?;
        ConvTranspose2d::with_options(in_channels, out_channels, kernel_size, ConvTransposeLayerOptions {
            stride, padding, output_padding, groups, bias, dilation,
            device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
        })
    };
    /// A learnt convolution of `[N, in_channels, D, H, W]`. `padding` may be "same" or "valid".
    /// >>> nn.Conv3d(2, 4, 3, padding=1)(torch.ones(1, 2, 3, 5, 5)).shape
    [nn] fn Conv3d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1, bias: bool = true, padding_mode: String = "zeros",
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => Conv3d::with_options(in_channels, out_channels, kernel_size, ConvLayerOptions {
        stride, padding, dilation, groups, bias, padding_mode,
        device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
    });
    /// A learnt transposed convolution of `[N, in_channels, D, H, W]`. A call may also name an `output_size`.
    /// >>> nn.ConvTranspose3d(2, 4, 2, stride=2)(torch.ones(1, 2, 3, 5, 5)).shape
    [nn] fn ConvTranspose3d(
        in_channels: usize, out_channels: usize, kernel_size: Ints, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, bias: bool = true, dilation: Ints = 1,
        padding_mode: String = "zeros", device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        require_zeros(&padding_mode)?;
        ConvTranspose3d::with_options(in_channels, out_channels, kernel_size, ConvTransposeLayerOptions {
            stride, padding, output_padding, groups, bias, dilation,
            device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default(),
        })
    };
}
